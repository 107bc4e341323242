"""R's RDS and RData files: data frames, matrices, and lists such as pamr's.

Objects are taken from rdata's parse tree, since its converter keeps only one of several columns
with the same name. No R code is run.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers.annotations import Annotation, texts_of
from hdlssstat.readers.cells import Grid, dates_as_text, typed_grid
from hdlssstat.readers.extras import library
from hdlssstat.readers.request import Request, choose_table, matches

_VECTORS = ("LGL", "INT", "REAL", "STR")
_LATIN1_FLAG = 4


@dataclass(frozen=True, eq=False)
class RValue:
    """One object of the parse tree."""

    node: Any
    encoding: str

    def child(self, node: Any) -> RValue:
        return RValue(node.referenced_object or node, self.encoding)

    @property
    def type(self) -> str:
        return self.node.info.type.name

    @cached_property
    def attributes(self) -> dict[str, RValue]:
        return dict(self.child(self.node.attributes).members()) if self.node.attributes else {}

    def texts(self, attribute: str) -> list[str]:
        value = self.attributes.get(attribute)
        return [] if value is None else texts_of(value.vector())

    @property
    def is_table(self) -> bool:
        is_matrix = self.type in _VECTORS and len(self.texts("dim")) == 2
        return is_matrix or "data.frame" in self.texts("class")

    def members(self) -> Iterator[tuple[str, RValue]]:
        """The names and values of a list or a pair list."""
        if self.type == "VEC":
            names = self.texts("names") or [str(k + 1) for k in range(len(self.node.value))]
            yield from zip(names, map(self.child, self.node.value), strict=True)
        pair = self
        while pair.type == "LIST":
            name = self._string(self.child(pair.node.tag).node.value) if pair.node.tag else ""
            yield name or "", self.child(pair.node.value[0])
            pair = self.child(pair.node.value[1])

    def vector(self) -> Any:
        """Floats for numbers, a Categorical for a factor, and objects for all else."""
        if self.type == "STR":
            return np.array([self._string(node) for node in self.node.value], object)
        values = np.ma.filled(self.node.value.astype(np.float64), np.nan)
        values[np.isnan(values)] = np.nan  # R's NA is a NaN that makes NumPy warn
        classes = self.texts("class")
        if self.type == "LGL":
            return np.array([{0: "FALSE", 1: "TRUE"}.get(value) for value in values], object)
        if "factor" in classes:
            levels = np.array([*self.attributes["levels"].vector(), None], object)
            labels = levels[np.nan_to_num(values).astype(np.intp) - 1]
            return pd.Categorical(labels, levels[pd.notna(levels)], "ordered" in classes)
        if "integer64" in classes:
            whole = self.node.value.view(np.int64)
            return np.where(whole == np.iinfo(np.int64).min, None, whole)
        if "Date" in classes or "POSIXct" in classes:
            return dates_as_text(values)
        return values

    def _string(self, node: Any) -> str | None:
        encoding = "latin-1" if node.info.gp & _LATIN1_FLAG else self.encoding
        try:
            return None if node.value is None else node.value.decode(encoding)
        except UnicodeError:
            raise DataError(
                f'Its text is not {encoding}. Name the encoding, as in encoding="cp1252".'
            ) from None


def read_r(content: bytes, request: Request) -> Grid:
    """The file's table, with the vectors that stand beside it as annotations."""
    with library("rdata.parser", "rds", "an R data file") as parser, warnings.catch_warnings():
        # R saves either kind of file under either ending, and so do its users.
        warnings.filterwarnings("ignore", "Wrong extension|Unknown file type")
        parsed = parser.parse_data(content)
    objects = dict(_flattened("", RValue(parsed.object, request.encoding)))
    tables = [name for name, value in objects.items() if value.is_table]
    if not tables:
        raise DataError(
            "It holds no data frame or plain matrix. In R, save one: for example "
            "list(x = as.matrix(exprs(data)), y = labels)."
        )
    if request.is_sheet and request.label:
        label = request.label
        tables = [name for name in tables if matches(label, objects[name].texts("names"))] or tables
    name = tables[choose_table(tables, request, "object")]
    scope = name[: name.rfind("$") + 1]
    vectors = {
        key.removeprefix(scope): value
        for key, value in objects.items()
        if key.startswith(scope) and value.type in _VECTORS and not value.is_table
    }
    table = objects[name]
    kind = "data frame" if table.type == "VEC" else "matrix"
    note = f"It is an R {kind}" + (f", the object {name!r}." if name else ".")
    names, columns, rows = _frame(table) if table.type == "VEC" else _matrix(table, vectors)
    grid = typed_grid(names, columns, None if rows is None else ("", rows), note, request)
    axes = [names, [] if rows is None else texts_of(rows)]
    annotations = [
        _annotation(key, value, axes if matches(key, request.annotations) else [])
        for key, value in vectors.items()
    ]
    return replace(grid, annotations=tuple(annotations))


def _flattened(name: str, value: RValue) -> Iterator[tuple[str, RValue]]:
    if value.type in ("LIST", "VEC") and not value.is_table:
        for key, member in value.members():
            yield from _flattened(f"{name}${key}" if name else key, member)
    else:
        yield name, value


def _frame(table: RValue) -> tuple[list[str], list[Any], Any]:
    names, columns = [], []
    for name, column in table.members():
        if column.type not in _VECTORS:
            raise DataError(f"Its column {name!r} is a list, not a vector. Remove it in R.")
        # A matrix can be one column of a data frame, as spectra often are.
        inner, values, _ = _matrix(column, {}) if column.is_table else ([], [column.vector()], None)
        names += [f"{name}.{each}" for each in inner] or [name]
        columns += values
    rows = table.attributes["row.names"].vector()
    # R writes the row names 1 to n as NA and n.
    return names, columns, None if len(rows) == 0 or pd.isna(rows[0]) else rows


def _matrix(table: RValue, vectors: dict[str, RValue]) -> tuple[list[str], list[Any], Any]:
    height, width = map(int, table.texts("dim"))
    given = list(table.attributes["dimnames"].members()) if "dimnames" in table.attributes else []

    def names(axis: int, count: int, pamr_names: tuple[str, ...]) -> list[str]:
        sources = [value for _, value in given[axis : axis + 1] if value.type == "STR"]
        sources += [vectors[name] for name in pamr_names if name in vectors]
        texts = (texts_of(source.vector()) for source in sources)
        return next((each for each in texts if len(each) == count), [])

    # Without names, features are V1, V2, ... whichever way round the matrix is.
    rows = names(0, height, ("geneid", "genenames")) or _numbered(height)
    columns = names(1, width, ("samplelabels",)) or _numbered(width)
    return columns, list(table.vector().reshape(width, height)), np.array(rows, object)


def _numbered(count: int) -> list[str]:
    return [f"V{place + 1}" for place in range(count)]


def _annotation(name: str, vector: RValue, axes: list[list[str]]) -> Annotation:
    """A vector, in the order of the table's samples if its names are theirs."""
    annotation = Annotation.of(name, vector.vector(), f"the vector {name!r}")
    names = vector.texts("names")
    places = {text: place for place, text in enumerate(names)}
    for axis in axes:
        if axis != names and len(places) == len(names) and len(places.keys() & axis) > 1:
            if absent := [text for text in axis if text not in places]:
                raise DataError(
                    f"The vector {name!r} has names, but none for {listing(absent)}. "
                    "Make the names agree, or remove them to match by position."
                )
            return annotation.take(places[text] for text in axis)
    return annotation
