"""A rectangle of cells, each known both as text and as a number."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import label_text
from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.readers.annotations import MISSING_WORDS, Annotation, texts_of
from hdlssstat.readers.numbers import decimal_mark, number_reader
from hdlssstat.readers.request import Request

BLANK, MISSING, NUMBER, WORD = range(4)
_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, eq=False)
class Cells:
    """`text` is empty where the file stores a number; `lines` is each cell's line in the file."""

    text: np.ndarray
    numbers: FloatArray
    kinds: np.ndarray
    lines: np.ndarray

    @classmethod
    def of(cls, text: np.ndarray, numbers: FloatArray, lines: Sequence[int]) -> Cells:
        kinds = np.full(text.shape, NUMBER, np.uint8)
        other = np.isnan(numbers)
        kinds[other] = [_kind(cell) for cell in text[other]]
        return cls(text, numbers, kinds, np.broadcast_to(np.array(lines)[:, None], text.shape))

    def __getitem__(self, key: Any) -> Cells:
        return Cells(self.text[key], self.numbers[key], self.kinds[key], self.lines[key])

    def __len__(self) -> int:
        return len(self.text)

    def transposed(self) -> Cells:
        return Cells(self.text.T, self.numbers.T, self.kinds.T, self.lines.T)

    def texts(self) -> list[str]:
        """One row or column as it was typed, less the spaces around each cell."""
        return [
            label_text(number) if kind == NUMBER and not text else text.strip()
            for text, number, kind in zip(
                self.text.tolist(), self.numbers.tolist(), self.kinds.tolist(), strict=True
            )
        ]

    @cached_property
    def names(self) -> list[str]:
        """The first row."""
        return self[0].texts()

    @property
    def is_word(self) -> BoolArray:
        return self.kinds == WORD

    @property
    def is_number(self) -> BoolArray:
        return self.kinds == NUMBER

    @property
    def is_filled(self) -> BoolArray:
        return self.kinds != BLANK

    @property
    def is_whole(self) -> BoolArray:
        return self.numbers == np.floor(self.numbers)


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's table before its layout is known, with all that the format tells about it."""

    cells: Cells
    notes: tuple[str, ...]
    lengths: Mapping[int, int] | None = None  # fields on each line of a text file
    typed: bool = False  # the header is the first row, and missing values have their own code
    has_row_names: bool = False
    samples: str | None = None
    levels: Mapping[str, pd.CategoricalDtype] = field(default_factory=dict)
    annotations: tuple[Annotation, ...] = ()  # kept beside the table, in the samples' order

    def annotation(self, cells: Cells, column: int, noun: str = "column") -> Annotation:
        """One column of this grid's table, as something known about each sample."""
        name = cells.names[column]
        source = f"the {noun} {name!r}" if name else f"the unnamed first {noun}"
        return Annotation(
            name, cells[1:, column].texts(), source, self.typed, self.levels.get(name)
        )


def parse_cells(
    rows: Sequence[Sequence[Any]],
    lines: Sequence[int],
    request: Request,
    separator: str | None = None,
) -> tuple[Cells, str]:
    """Cells, and their decimal mark. Rows with no `separator` may hold numbers as well as text."""
    if not any(map(len, rows)):
        raise DataError("There is nothing in it. Export the data again.")
    text = np.full((len(rows), max(map(len, rows))), "", dtype=object)
    for place, row in enumerate(rows):
        text[place, : len(row)] = row
    flat = text.reshape(-1)
    numbers = np.full(flat.shape, np.nan)
    written: Any = slice(None)
    if separator is None:
        written = np.array([type(cell) not in (float, int) for cell in flat])
        numbers[~written], flat[~written] = flat[~written], ""
        flat[written] = [str(cell) for cell in flat[written]]
    texts = flat[written].tolist()
    mark = request.decimal or decimal_mark(texts, separator)
    read = number_reader(mark, stated=request.decimal is not None)
    numbers[written] = np.fromiter(map(read, texts), np.float64, len(texts))
    return Cells.of(text, numbers.reshape(text.shape), lines), mark


def typed_grid(
    names: Sequence[str],
    columns: Sequence[Any],
    row_names: tuple[str, Any] | None,
    note: str,
    request: Request,
) -> Grid:
    """A grid from the columns of a format that stores their names and types."""
    if row_names is not None:
        names, columns = [row_names[0], *names], [row_names[1], *columns]
    if not columns:
        raise DataError("The table has no columns. Export the data again.")
    text = np.full((len(columns[0]) + 1, len(columns)), "", dtype=object)
    numbers = np.full(text.shape, np.nan)
    text[0] = names
    levels, written = {}, []
    for place, (name, values) in enumerate(zip(names, columns, strict=True)):
        if _holds_floats(values):
            numbers[1:, place] = values
            continue
        text[1:, place] = texts_of(values)
        if isinstance(values.dtype, pd.CategoricalDtype):
            levels[name.strip()] = values.dtype
        else:
            written.append(place)
    # Numbers stored as text are common in a table that was transposed with its labels in it.
    words = text[1:, written]
    if words.size:
        numbers[1:, written] = parse_cells(words.tolist(), range(len(words)), request, "")[
            0
        ].numbers
    cells = Cells.of(text, numbers, range(len(text)))
    return Grid(cells, (note,), typed=True, has_row_names=row_names is not None, levels=levels)


def dates_as_text(numbers: FloatArray) -> np.ndarray:
    """Dates that a format stores as numbers, so that they are not taken for a feature."""
    return np.array([None if np.isnan(n) else f"date {n:.0f}" for n in numbers], object)


def _holds_floats(values: Any) -> bool:
    if values.dtype.kind in "iu":
        return bool(np.abs(values).max(initial=0) <= _LARGEST_EXACT_INTEGER)
    return values.dtype.kind == "f"


def _kind(text: str) -> int:
    key = text.strip().casefold()
    return MISSING if key in MISSING_WORDS else WORD if key else BLANK
