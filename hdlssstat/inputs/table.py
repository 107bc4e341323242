"""Arrays, frames and sparse matrices, as checked numbers with their names."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import counted, quoted
from hdlssstat.inputs.r_missing import frame_with_gaps, numbers_with_gaps
from hdlssstat.numerics.arrays import BoolArray, IntArray, row_norms
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import require_memory

# Fourth powers of the data must stay within the range of a double.
_LARGEST, _SMALLEST = 1e60, 1e-60


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers, rows by features. `columns` is None where the features have no names."""

    values: Any
    index: pd.Index
    columns: pd.Index | None
    item_shape: tuple[int, ...] = ()  # of one row, if it was given as a matrix
    is_frame: bool = False

    def select(self, columns: IntArray) -> Table:
        """Some columns, which keep their names or their positions for messages."""
        names = pd.Index(columns) if self.columns is None else self.columns[columns]
        return replace(self, values=self.values[:, columns], columns=names)

    def complete_rows(self, missing: str) -> BoolArray:
        """The rows with no missing value, or with any value to impute from. With "raise", all."""
        x = Matrix(self.values)
        if x.shape[1] == 0:
            return np.ones(len(x), dtype=bool)
        with np.errstate(over="ignore", invalid="ignore"):
            if x.is_sparse:
                sizes = self.values.power(2).sum(axis=1)
            else:
                sizes = np.concatenate([row_norms(block) for _, block in x.row_blocks()])
        complete = sizes < _LARGEST**2
        for row in np.flatnonzero(~complete).tolist():
            cells = x.detach(np.array([row])).dense()[0]
            self._refuse_extremes(row, cells)
            gaps = np.isnan(cells)
            complete[row] = not (gaps.all() if missing == "impute" else gaps.any())
            if not complete[row] and missing == "raise":
                raise DataError(
                    f"{self._cell(row, int(gaps.argmax()))} is missing; "
                    f"{counted(int(np.isnan(sizes).sum()), 'row has', 'rows have')} missing "
                    'values. Fit with missing="impute" to fill them in inside each fold, or with '
                    'missing="drop" to leave such rows out.'
                )
        if sizes[complete].max(initial=0) < _SMALLEST**2 and 0 < abs(self.values).max() < _SMALLEST:
            raise DataError(f"All values are below {_SMALLEST:g} in size. Rescale the data.")
        return complete

    def _refuse_extremes(self, row: int, cells: np.ndarray) -> None:
        for column in np.flatnonzero(np.abs(cells) > _LARGEST).tolist():
            remedy = (
                "Replace it; the logarithm of zero is a common cause."
                if np.isinf(cells[column])
                else f"Rescale the data to within {_LARGEST:g}."
            )
            raise DataError(f"{self._cell(row, column)} is {cells[column]:g}. {remedy}")

    def _cell(self, row: int, column: int) -> str:
        name = column if self.columns is None else self.columns[column]
        return f"Row {quoted(self.index[row])}, column {quoted(name)}"


def as_frame(data: Any) -> pd.DataFrame | None:
    """The data as a DataFrame, if their columns have names."""
    if isinstance(data, pd.DataFrame):
        # A name of several levels is one name: a tuple.
        is_nested = isinstance(data.columns, pd.MultiIndex)
        flat = data.set_axis(data.columns.to_flat_index(), axis=1) if is_nested else data
        return frame_with_gaps(flat)
    if isinstance(data, Mapping):
        scalars = not any(map(np.ndim, data.values()))
        return as_frame(pd.DataFrame([data] if scalars else data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return as_frame(pd.DataFrame(data))
    if hasattr(data, "collect"):
        raise DataError("The table is lazy, and holds no values yet. Pass its .collect().")
    for convert in ("to_pandas", "to_df"):
        if hasattr(data, convert) and len(data.shape) == 2:
            with suppress(ImportError):  # polars converts through pyarrow, if that is installed
                return as_frame(getattr(data, convert)())
    if hasattr(data, "columns"):
        return as_frame({name: np.asarray(data[name]) for name in data.columns})
    return None


def as_table(data: Any, copy: bool) -> Table:
    """Read any supported container. With `copy`, later changes to it cannot reach the result."""
    if sparse.issparse(data):
        data = data.reshape(1, -1) if data.ndim == 1 else data
        return Table(_sparse_numbers(data), pd.RangeIndex(data.shape[0]), None)
    frame = as_frame(data.to_frame() if isinstance(data, pd.Series) else data)
    if frame is None:
        return _array_table(data, copy)
    _require_cells(frame.shape)
    columns = None if is_default_index(frame.columns) else frame.columns
    if _is_sparse_frame(frame):
        return Table(_sparse_numbers(frame.sparse.to_coo()), frame.index, columns, is_frame=True)
    values = frame.to_numpy()
    # Categories that are coded as numbers would pass for measurements.
    if values.dtype.kind not in "fiub" or pd.CategoricalDtype in map(type, frame.dtypes):
        values = np.column_stack([_column_numbers(name, cells) for name, cells in frame.items()])
    return Table(_dense_numbers(values, copy), frame.index, columns, is_frame=True)


def is_default_index(index: pd.Index) -> bool:
    """Whether an index only counts from zero, and so names nothing."""
    return index.dtype.kind == "i" and index.equals(pd.RangeIndex(len(index)))


def _array_table(data: Any, copy: bool) -> Table:
    if isinstance(data, list | tuple) and len(data) and sparse.issparse(data[0]):
        stack = as_table(sparse.vstack([item.reshape(1, -1) for item in data]), copy)
        return Table(stack.values, stack.index, None, data[0].shape)
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        values = np.asarray(data)
    except ValueError:
        raise DataError("The rows have different lengths. Give each row every feature.") from None
    if values.ndim == 0:
        raise DataError(
            f"The features must be a table of rows by features, not {quoted(data)}. "
            "To read a file, use hs.read."
        )
    _require_cells(values.shape)
    item_shape = values.shape[1:] if values.ndim > 2 else ()
    values = values.reshape(len(values), -1)
    if values.dtype.kind not in "fiub":
        values = as_table(pd.DataFrame(values), copy=False).values
    return Table(_dense_numbers(values, copy), pd.RangeIndex(len(values)), None, item_shape)


def _require_cells(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise DataError(f"The data have no {'rows' if shape[0] == 0 else 'feature columns'}.")


def _dense_numbers(values: np.ndarray, copy: bool) -> np.ndarray:
    values = numbers_with_gaps(values)
    if not copy or _is_read_only_map(values):
        return values
    kind = np.float32 if values.dtype == np.float32 else np.float64
    require_memory(
        values.size * np.dtype(kind).itemsize,
        "Keeping a copy of the data",
        'Pass a read-only memory map, np.load(path, mmap_mode="r"), which is not copied.',
    )
    snapshot = np.array(values, dtype=kind, order="C")
    snapshot.flags.writeable = False
    return snapshot


def _is_read_only_map(values: Any) -> bool:
    while values is not None:
        if isinstance(values, np.memmap):
            return values.mode == "r"
        values = getattr(values, "base", None)
    return False


def _is_sparse_frame(frame: pd.DataFrame) -> bool:
    return all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes)


def _sparse_numbers(data: Any) -> Any:
    _require_cells(data.shape)
    values = sparse.csr_array(data, dtype=np.float64, copy=True)
    values.sum_duplicates()
    values.data = numbers_with_gaps(values.data)
    values.eliminate_zeros()
    # So full a matrix is smaller when dense, and can then be centred, which keeps more digits.
    return values if Matrix(values).has_many_zeros else values.toarray()


def _column_numbers(name: Any, cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(np.float64, na_value=np.nan)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype.kind in "fiub":
        raise DataError(
            f"Column {quoted(name)} holds categories that are coded as numbers. If the codes are "
            "amounts, convert it with .astype(float). A formula turns categories into indicators."
        )
    if cells.dtype.kind in "cmM" or isinstance(cells.dtype, pd.CategoricalDtype):
        numbers = pd.Series(np.nan, index=cells.index)
    else:
        numbers = pd.to_numeric(cells, errors="coerce")
    for row in np.flatnonzero(numbers.isna().to_numpy() & cells.notna().to_numpy()):
        raise DataError(
            f"Column {quoted(name)} is not numeric: row {quoted(cells.index[row])} holds "
            f"{quoted(cells.iloc[row])}. Correct the cell, or leave the column out. A formula "
            "turns a column of categories into indicators."
        )
    return numbers.to_numpy(np.float64, na_value=np.nan)
