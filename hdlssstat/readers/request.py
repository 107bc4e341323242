"""What the user asked of a file, and how the names they typed are looked up."""

import codecs
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.arguments import choice, suggestion
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray

HEADER = "header"
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True, eq=False)
class ModelFeatures:
    """The features to read for a model, among all that it was trained on."""

    wanted: pd.Index
    known: pd.Index
    may_lack: bool = False


@dataclass(frozen=True)
class Request:
    """The options of `read`, checked."""

    label: str | None = None
    groups: str | None = None
    batch: str | None = None
    covariates: tuple[str, ...] = ()
    ids: str | bool | None = None
    samples: str | None = None
    features: frozenset[str] | None = None
    known_features: frozenset[str] = frozenset()  # those, and any others of their model
    exclude: tuple[str, ...] = ()
    table: str | None = None
    skip: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    na_labels: str | None = None
    similar_labels: str | None = None
    is_sheet: bool = False  # the file is the sample sheet, not the data
    sheet_ids: Sequence[Sequence[str]] = ()  # the sample sheet's columns that may hold ids

    @cached_property
    def sample_ids(self) -> set[str]:
        return {text for texts in self.sheet_ids for text in texts if text}

    @property
    def annotations(self) -> list[str]:
        """The names of the label, groups, batch and covariates, where they were asked for."""
        names = (self.label, self.groups, self.batch, *self.covariates)
        return [name for name in names if name is not None]


def folded(name: str) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(name.casefold().split())


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Where a name stands: as typed if it can be found so, or else in any letter case."""
    return np.flatnonzero(named_in([name], names)).tolist()


def named_in(wanted: Sequence[str], names: Sequence[str]) -> BoolArray:
    """Which of the names are wanted, by the rule of `matches`."""
    exact = set(wanted).intersection(names) if wanted else set()
    loose = {folded(name) for name in wanted if name not in exact}
    found = np.fromiter(map(exact.__contains__, names), bool, len(names))
    return found | np.array([folded(name) in loose for name in names], bool) if loose else found


def locate(name: str, names: Sequence[str]) -> int | None:
    """The one place of a name, or None."""
    places = matches(name, names)
    if len(places) > 1:
        raise DataError(
            f"The name {name!r} is there {len(places)} times, so it is not clear which is meant. "
            "Rename all but one."
        )
    return places[0] if places else None


def choose_table(names: Sequence[str], request: Request, noun: str) -> int:
    """Which of a file's sheets or objects to read."""
    if not names:
        raise DataError(f"There is no {noun} with data in it.")
    if request.is_sheet and len(names) > 1:
        raise DataError(
            f"More than one {noun} could be the sample sheet: {listing(names, 10)}. "
            "Check `label`, or save the right one as a file of its own."
        )
    if request.table is None:
        if len(names) > 1:
            raise DataError(
                f"More than one {noun} could hold the data: {listing(names, 10)}. "
                f'Name one, as in table="{names[0]}".'
            )
        return 0
    place = locate(request.table, names)
    if place is None:
        raise DataError(
            f"There is no {noun} named {request.table!r}.{suggestion(request.table, names)} "
            f"`table` can be {listing(names, 10)}."
        )
    return place


def encoding_name(name: str) -> str:
    try:
        "".encode(as_name("encoding", name))
    except LookupError:
        raise OptionError(f"`encoding` is {name!r}, which is not a text encoding.") from None
    return codecs.lookup(name).name


def as_name(option: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise OptionError(f"`{option}` must be a name, as text, not {type(value).__name__}.")
    return os.fspath(value)


def several(names: Any) -> list[Any]:
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def optional_choice(option: str, value: str | None, *allowed: str) -> str | None:
    return None if value is None else choice(option, value, allowed)


def separator_character(value: str | None) -> str | None:
    if value is None:
        return None
    separator = _SEPARATOR_WORDS.get(as_name("separator", value), value)
    if len(separator) != 1 or separator in '"\r\n':
        raise OptionError(f'`separator` must be one character, "tab" or "space", not {value!r}.')
    return separator
