"""Every built-in case, in the order of the report."""

from importlib import import_module

from ..case import Case

AREAS = ("methods", "studies", "path")


def cases_of(area: str) -> list[Case]:
    package = import_module(f".{area}", __name__)
    modules = (import_module(f".{name}", package.__name__) for name in package.MODULES)
    return [case for module in modules for case in module.case]


def built_in_cases() -> list[Case]:
    return [case for area in AREAS for case in cases_of(area)]
