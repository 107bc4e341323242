"""The package's public functions, found by inspection, and which of them the cases really call."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import cached_property, wraps
from types import FunctionType
from typing import Any
from unittest import mock

import hdlssstat as hs
from hdlssstat import api
from hdlssstat import sklearn as estimators

# Members that compute no statistic of their own, by pattern.
EXEMPT = {
    "They draw or lay out figures that other functions compute": (
        "*.plot*",
        "*.summary",
        "Summary.*",
        "Results.report",
    ),
    "It only refuses, for the methods that have no formula": ("Results.formula",),
    "They hold or name what the user gave": (
        "Results.method",
        "Results.rule",
        "Results.params",
        "Results.model",
        "Results.classes",
        "Results.feature_names",
    ),
}


def statistical_functions() -> dict[str, tuple[Any, str]]:
    """Each one's name, with the class or module that holds it and its attribute there."""
    found: dict[str, tuple[Any, str]] = {}
    for prefix, module in (("hs", api), ("hs.simulate", hs.simulate), ("hs.datasets", hs.datasets)):
        names = (name for name in module.__all__ if inspect.isfunction(getattr(module, name)))
        found |= {f"{prefix}.{name}": (module, name) for name in names}
    # Bases come first, so that of two members with one name the overriding one is watched.
    for owner in sorted(_public_classes(), key=lambda kind: len(kind.__mro__)):
        title = _title(owner)
        prefix = "sklearn." if owner.__module__ == estimators.__name__ else ""
        for name, member in vars(owner).items():
            is_code = isinstance(member, FunctionType | property | cached_property | classmethod)
            if is_code and not name.startswith("_"):
                found[f"{prefix}{title}.{name}"] = owner, name
    patterns = [pattern for group in EXEMPT.values() for pattern in group]
    return {
        name: found[name]
        for name in sorted(found, key=str.lower)
        if not any(fnmatchcase(name, pattern) for pattern in patterns)
    }


def _title(owner: type) -> str:
    """Some classes are put together from several, and users see only the whole."""
    whole = next((kind for kind in (hs.Results, hs.Assessment) if issubclass(kind, owner)), owner)
    return whole.__name__.lstrip("_")


def _public_classes() -> set[type]:
    """The classes that the package exports, and their own bases."""
    exported = (getattr(module, name) for module in (api, estimators) for name in module.__all__)
    bases = (base for kind in exported if inspect.isclass(kind) for base in kind.__mro__)
    return {base for base in bases if base.__module__.startswith("hdlssstat.")}


@contextmanager
def watching() -> Iterator[set[str]]:
    """A set that gains a function's name whenever the suite's own code uses that function."""
    called: set[str] = set()
    with ExitStack() as patches:
        for name, (owner, attribute) in statistical_functions().items():
            if inspect.isclass(owner):
                watcher: Any = _WatchedMember(vars(owner)[attribute], name, called)
            else:
                watcher = _watched_function(getattr(owner, attribute), name, called)
            patches.enter_context(mock.patch.object(owner, attribute, watcher))
        yield called


class _WatchedMember:
    def __init__(self, member: Any, name: str, called: set[str]) -> None:
        self.member, self.name, self.called = member, name, called

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        # A model's `fit` is what `hs.fit` is asked to call, so it counts from there too.
        if _used_by_suite() or (instance is not None and self.name.endswith(".fit")):
            self.called.add(self.name)
        return self.member.__get__(instance, owner)


def _watched_function(function: Callable[..., Any], name: str, called: set[str]) -> Any:
    @wraps(function)
    def watched(*args: Any, **options: Any) -> Any:
        if _used_by_suite():
            called.add(name)
        return function(*args, **options)

    return watched


def _used_by_suite() -> bool:
    return str(sys._getframe(2).f_globals.get("__name__")).startswith(f"{__package__}.")
