"""Mistakes that a statistical package could plausibly make. The suite must catch every one."""

from . import methods, path, studies

FAULTS = (*methods.FAULTS, *studies.FAULTS, *path.FAULTS)
