"""What the user asked of a file, and how the names they typed are looked up."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.arguments import choice, optional_whole, suggestion
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray

HEADER = "header"
_NUMBER = re.compile(r"(?i)[-+]?(\d*\.?\d+(e[-+]?\d+)?|inf)")
_NAMES = ("groups", "batch", "ids", "table", "separator", "encoding")
_CHOICES = {
    "samples": ("rows", "columns"),
    "decimal": (".", ","),
    "na_labels": ("missing", "class"),
    "similar_labels": ("merge", "keep"),
}


@dataclass(frozen=True, eq=False)
class ModelFeatures:
    """The features to read for a model, among all that it was trained on."""

    wanted: pd.Index
    known: pd.Index
    may_lack: bool = False


@dataclass(frozen=True)
class Request:
    """The options of `read`, checked."""

    label: str | None
    groups: str | None
    batch: str | None
    covariates: tuple[str, ...]
    ids: str | bool | None
    samples: str | None
    pattern: str | None  # of the samples' columns, with each one's name as a group
    long: tuple[str, ...]
    na_values: tuple[str, ...]
    features: frozenset[str] | None
    known_features: frozenset[str]  # those, and any others of their model
    exclude: tuple[str, ...]
    table: str | None
    skip: int | None
    separator: str | None
    decimal: str | None
    encoding: str
    na_labels: str | None
    similar_labels: str | None
    is_sheet: bool = False  # the file is the sample sheet, not the data
    sheet_ids: Sequence[Sequence[str]] = ()  # the sample sheet's columns that may hold ids

    def __post_init__(self) -> None:
        for option, value in vars(self).items():
            if option in _CHOICES and value is not None:
                choice(option, value, _CHOICES[option])
            elif option in _NAMES and value is not None and value is not False:
                as_name(option, value)
        optional_whole("skip", self.skip, 0)
        if self.long and not len(self.long) == len(set(self.long)) == 3:
            raise OptionError("`long` must name three columns: the sample, feature and value.")
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]', self.separator):
            raise OptionError('`separator` must be one character, "tab" or "space".')
        try:
            "".encode(self.encoding)
        except LookupError:
            raise OptionError(f"`encoding` is {self.encoding!r}, which is unknown.") from None

    @cached_property
    def sample_ids(self) -> set[str]:
        return {text for texts in self.sheet_ids for text in texts if text}

    @property
    def na_words(self) -> set[str]:
        return {text.casefold() for text in self.na_values if text and not _NUMBER.fullmatch(text)}

    @property
    def na_numbers(self) -> list[float]:
        return list(map(float, filter(_NUMBER.fullmatch, self.na_values)))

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
    exact = set(wanted).intersection(names)
    loose = {folded(name) for name in wanted if name not in exact}
    found = np.fromiter(map(exact.__contains__, names), bool, len(names))
    return found | np.array([folded(name) in loose for name in names], bool) if loose else found


def locate(name: str, names: Sequence[str]) -> int | None:
    """The one place of a name, or None."""
    places = matches(name, names)
    if len(places) > 1:
        raise DataError(f"The name {name!r} is there {len(places)} times. Rename all but one.")
    return places[0] if places else None


def choose_table(names: Sequence[str], request: Request, noun: str) -> int:
    """Which of a file's sheets or objects to read."""
    if not names:
        raise DataError(f"There is no {noun} with data in it.")
    if request.table is None and len(names) > 1:
        what, remedy = "hold the data", f'Name one, as in table="{names[0]}".'
        if request.is_sheet:
            what, remedy = "be the sample sheet", "Check `label`, or save that one on its own."
        raise DataError(f"More than one {noun} could {what}: {listing(names, 10)}. {remedy}")
    place = 0 if request.table is None else locate(request.table, names)
    if place is None:
        raise DataError(
            f"There is no {noun} named {request.table!r}.{suggestion(str(request.table), names)} "
            f"`table` can be {listing(names, 10)}."
        )
    return place


def other_tables(names: Iterable[str], chosen: str) -> list[str]:
    others = [name for name in names if name != chosen]
    return [f"`table` can also be {listing(others)}."] if others else []


def as_name(option: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise OptionError(f"`{option}` must be a name, as text, not {type(value).__name__}.")
    return os.fspath(value)


def several(names: Any) -> list[Any]:
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return [] if names is None else [names] if is_one else list(names)
