"""Putting a fault into the package from outside, in memory, and taking it out again."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from typing import Any
from unittest import mock


class MissingTargetError(LookupError):
    """The function that a fault should replace no longer exists."""


@dataclass(frozen=True)
class Fault:
    """`wrong` stands in for `target`, and gets the true function before the call's arguments.

    `target` is "module:function" or "module:Class.member", under hdlssstat. A case of the
    `requirement` must catch it.
    """

    description: str
    requirement: str
    target: str
    wrong: Callable[..., Any]


# Each "requirement: description", with its target and what stands in for that.
Listing = dict[str, tuple[str, Callable[..., Any]]]


def listed(listing: Listing) -> list[Fault]:
    titles = {title: title.split(": ", 1) for title in listing}
    return [Fault(text, name, *listing[title]) for title, (name, text) in titles.items()]


def changed(**fields: Any) -> Callable[..., Any]:
    """Run a member as if its object had these fields."""
    return lambda true, owner, *args, **options: true(replace(owner, **fields), *args, **options)


@contextmanager
def seeded(fault: Fault) -> Iterator[None]:
    home, _, path = fault.target.partition(":")
    class_name, _, name = path.rpartition(".")
    try:
        owner = pkgutil.resolve_name(f"hdlssstat.{home}:{class_name}")
        true = inspect.getattr_static(owner, name)
    except (ImportError, AttributeError):
        raise MissingTargetError(f"There is no {fault.target}.") from None
    if isinstance(true, property | cached_property):
        replacement: Any = property(lambda self: fault.wrong(true.__get__, self))
    elif isinstance(true, classmethod):
        replacement = staticmethod(partial(fault.wrong, getattr(owner, name)))
    else:
        replacement = wraps(true)(lambda *args, **options: fault.wrong(true, *args, **options))
    # A function is replaced in every module that has imported it.
    modules = [module for key, module in list(sys.modules.items()) if key.startswith("hdlssstat.")]
    holders = [owner] if class_name else [m for m in modules if vars(m).get(name) is true]
    with ExitStack() as patches:
        for holder in holders:
            patches.enter_context(mock.patch.object(holder, name, replacement))
        yield
