"""Mistakes that a statistical package could plausibly make. The suite must catch every one."""

from . import methods, studies

FAULTS = (*methods.FAULTS, *studies.FAULTS)
