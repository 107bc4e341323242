"""Every built-in case, in the order of the report."""

from importlib import import_module

from ..case import Case
from . import methods, path, studies


def built_in_cases() -> list[Case]:
    return [
        case
        for group in (methods, studies, path)
        for name in group.MODULES
        for case in import_module(f".{name}", group.__name__).case
    ]
