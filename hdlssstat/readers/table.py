"""What a file holds, before its samples are picked out, and the layout that picks them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import label_text
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers.annotations import Annotation, is_logical, is_text, texts_of
from hdlssstat.readers.numbers import number_reader
from hdlssstat.readers.vocabulary import names_features

ROWS, COLUMNS = "rows", "columns"
ABOUT = {ROWS: "descriptions of the samples", COLUMNS: "descriptions of the features"}
_LARGEST_EXACT_INTEGER = 2**53
_MOST_STUBS = 20


@dataclass(frozen=True)
class Layout:
    """Where the samples are, and what each column is. Columns are known by their places."""

    side: str
    stub: int | None = None  # the column that names the rows
    left_out: Mapping[int, str] = field(default_factory=dict)  # each with its reason
    flagged: Mapping[int, str] = field(default_factory=dict)  # rows that are no feature, and why
    renamed: Mapping[int, str] = field(default_factory=dict)  # samples, as their sheet has them
    is_stated: bool = True  # the format says what is data, so none of it is taken for ids
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, of which some may be ids, labels or descriptions."""

    names: list[str]
    numbers: Any  # NaN where a cell holds no number; sparse only in a matrix
    words: BoolArray  # where a cell holds neither a number nor a missing value
    text: Mapping[int, Mapping[int, str]]  # by column and row, where the spelling may matter
    lines: np.ndarray  # each cell's line in the file
    notes: Sequence[str] = ()
    typed: bool = False  # the format declares types, and has its own code for missing
    dtypes: Mapping[int, Any] = field(default_factory=dict)  # columns declared to be text
    has_index: bool = False  # the format says that the first column holds row names
    row_names: Annotation | None = None  # where they are kept apart from the columns
    layout: Layout | None = None  # as far as the format gives it
    annotations: Sequence[Annotation] = ()  # kept beside the table, in the samples' order
    left_out: Mapping[str, str] = field(default_factory=dict)  # columns that are gone, and why
    is_chosen: bool = False  # it is one of a file's sheets, which `table` chose among

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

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
        numbers = self.numbers[:, place : place + 1]
        numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
        return [
            text[row] if row in text else "" if np.isnan(number) else label_text(number)
            for row, number in enumerate(numbers.ravel().tolist())
        ]

    def annotation(self, place: int, noun: str = "column") -> Annotation:
        """A column, as something known about each sample."""
        name = self.names[place]
        source = f"the {noun} {name!r}" if name else f"the unnamed first {noun}"
        return Annotation(name, self.column(place), source, self.typed, self.dtypes.get(place))

    def stubs(self) -> list[int]:
        """The first column, and the others that are mostly words or are named like 'entrez'."""
        wordy = np.flatnonzero(2 * self.word_counts > len(self)).tolist()
        named = [k for k, name in enumerate(self.names[:_MOST_STUBS]) if names_features(name)]
        return sorted({0, *wordy, *named})[:_MOST_STUBS]

    def data_columns(self, layout: Layout) -> list[int]:
        return [k for k in range(len(self.names)) if k != layout.stub and k not in layout.left_out]

    def corner(self) -> str:
        """A sentence that shows the first cells."""
        places, top = range(len(self.names))[:5], self.head(2)
        columns = [["", *self.row_names.texts]] if self.row_names else []
        columns += [[self.names[place], *top.column(place)] for place in places]
        rows = (" | ".join(cell[:24] for cell in row) for row in zip(*columns, strict=False))
        return f"It starts [{'] ['.join(rows)}]."

    def with_gaps(self, missing: Collection[str]) -> Table:
        """With these words as empty cells. Text that only they kept from being numbers is read."""
        text, dtypes = dict(self.text), dict(self.dtypes)
        for place in self.text if missing else ():
            gaps = [k for k in range(len(self)) if text[place].get(k, "").casefold() in missing]
            text[place], self.words[gaps, place] = {**text[place], **dict.fromkeys(gaps, "")}, False
            if gaps and dtypes.pop(place, None) is not None:
                self.numbers[:, place] = list(map(number_reader(".", False), text[place].values()))
                self.words[:, place] &= np.isnan(self.numbers[:, place])
        return replace(self, text=text, dtypes=dtypes)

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


def matrix_table(values: Any, rows: Annotation, names: list[str], **about: Any) -> Table:
    """A table of numbers alone, dense or sparse, from a format that stores all else apart."""
    words, lines = np.broadcast_to(False, values.shape), np.broadcast_to(0, values.shape)
    return Table(names, values, words, {}, lines, typed=True, row_names=rows, **about)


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
