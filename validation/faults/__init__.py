"""Mistakes that a statistical package could plausibly make. The suite must catch every one."""

from ..seeding import listed
from . import methods, path, studies

FAULTS = listed(methods.FAULTS | studies.FAULTS | path.FAULTS)
