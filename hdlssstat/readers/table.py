"""What a file holds, before its samples are picked out: a table of cells, or a matrix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import label_text
from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.readers.annotations import Annotation, is_logical, is_text, texts_of

_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, eq=False)
class Matrix:
    """Numbers, dense or sparse, from a format that stores all else apart from them."""

    values: Any  # samples in rows
    features: Sequence[str]
    ids: Annotation
    annotations: Sequence[Annotation]
    notes: Sequence[str]
    side: str = "columns"  # where the file has its samples

    def turned(self) -> Matrix:
        """With the features as the samples."""
        side = "rows" if self.side == "columns" else "columns"
        ids = Annotation("sample", self.features, f"its {side[:-1]} names")
        return Matrix(self.values.T, self.ids.texts, ids, [], self.notes, side)


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, of which some may be ids, labels or descriptions."""

    names: list[str]
    numbers: FloatArray  # NaN where a cell holds no number
    words: BoolArray  # where a cell holds neither a number nor a missing value
    text: Mapping[int, Mapping[int, str]]  # by column and row, where the spelling may matter
    lines: np.ndarray  # each cell's line in the file
    notes: Sequence[str] = ()
    typed: bool = False  # the format declares types, and has its own code for missing
    dtypes: Mapping[int, Any] = field(default_factory=dict)  # columns declared to be text
    has_row_names: bool = False
    samples: str | None = None
    annotations: Sequence[Annotation] = ()  # kept beside the table, in the samples' order

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def word_counts(self) -> np.ndarray:
        counts, written = np.zeros(len(self.names), int), list(self.text)
        counts[written] = self.words[:, written].sum(axis=0)
        return counts

    def column(self, place: int) -> list[str]:
        """A column as it was typed, less the spaces around each cell."""
        text = self.text.get(place, {})
        with suppress(KeyError):  # most columns that are asked for have the text of every cell
            return list(map(text.__getitem__, range(len(self))))
        return [
            text[row] if row in text else "" if np.isnan(number) else label_text(number)
            for row, number in enumerate(self.numbers[:, place].tolist())
        ]

    def annotation(self, place: int, noun: str = "column") -> Annotation:
        """A column, as something known about each sample."""
        name = self.names[place]
        source = f"the {noun} {name!r}" if name else f"the unnamed first {noun}"
        return Annotation(name, self.column(place), source, self.typed, self.dtypes.get(place))

    def take(self, places: Sequence[int]) -> Table:
        """Some of the columns."""
        part = span(places)
        return replace(
            self,
            names=[self.names[place] for place in places],
            numbers=self.numbers[:, part],
            words=self.words[:, part],
            lines=np.broadcast_to(self.lines[:, :1], (len(self), len(places))),
            text={new: self.text[old] for new, old in enumerate(places) if old in self.text},
            dtypes={new: self.dtypes[old] for new, old in enumerate(places) if old in self.dtypes},
        )

    def head(self, count: int) -> Table:
        """The first rows."""
        numbers, words, lines = self.numbers[:count], self.words[:count], self.lines[:count]
        return replace(self, numbers=numbers, words=words, lines=lines)

    def turned(self, names: list[str]) -> Table:
        """The rows as columns, with these names."""
        text: dict[int, dict[int, str]] = {}
        for column, cells in self.text.items():
            for row in filter(len(self).__gt__, cells):
                text.setdefault(row, {})[column] = cells[row]
        return Table(names, self.numbers.T, self.words.T, text, self.lines.T, typed=self.typed)


def span(places: Any) -> Any:
    """Rising positions, as a slice if they have no gaps, so that indexing makes no copy."""
    unbroken = len(places) and places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if unbroken else places


def typed_table(names: Sequence[str], columns: Sequence[Any], rows: Any, note: str) -> Table:
    """A table from columns of declared types, with row names if `rows` is not None."""
    if rows is not None:
        names, columns = [str(getattr(rows, "name", None) or ""), *names], [rows, *columns]
    if not columns or not len(columns[0]):
        raise DataError("There are no rows of data in it. It may be cut short: export it again.")
    numbers = np.full((len(columns[0]), len(columns)), np.nan, order="F")
    words, text, dtypes = np.zeros(numbers.shape, bool), {}, {}
    for place, values in enumerate(columns):
        if isinstance(values.dtype, np.dtype) and values.dtype.kind == "f":
            numbers[:, place] = values
            continue
        texts = texts_of(values)
        if is_text(values):
            words[:, place], dtypes[place] = list(map(bool, texts)), values.dtype
        elif is_logical(values):
            words[:, place] = list(map(bool, texts))
        else:
            numbers[:, place] = pd.Series(values).to_numpy(float, na_value=np.nan)
        if words[:, place].any() or (abs(numbers[:, place]) >= _LARGEST_EXACT_INTEGER).any():
            text[place] = dict(enumerate(texts))
    lines = np.broadcast_to(np.arange(1, len(numbers) + 1)[:, None], numbers.shape)
    names = [name.strip() for name in names]
    return Table(names, numbers, words, text, lines, [note], True, dtypes, rows is not None)
