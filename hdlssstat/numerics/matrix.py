"""One read-only view of dense, memory-mapped and sparse data."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices

T = TypeVar("T")
Columns = slice | IntArray
ALL = slice(None)
# A function of some values, and of the columns that they are in.
CellFunction = Callable[[FloatArray, Any], FloatArray]
# A matrix with fewer zeros than this share is smaller when dense.
SPARSE_SHARE = 1 / 3
_COPIED_CELLS = 2**22
LEAST_COLUMNS = 256  # in a block, however many rows it has


class Matrix:
    """Some rows of an array, read as float64 a block of columns at a time.

    `take` copies nothing, and the views it returns share one cache with their root. That is how
    every fold of a cross-validation reuses the same distances.
    """

    def __init__(self, values: Any, rows: IntArray | None = None) -> None:
        self.values = values
        self.rows = rows
        self.shape: tuple[int, int] = (
            values.shape[0] if rows is None else len(rows),
            values.shape[1],
        )
        self.is_sparse = bool(sparse.issparse(values))
        self.rows_in_root: IntArray = np.arange(self.shape[0])
        self._parent: Matrix | None = None
        self._cache: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        """The number of cells, zeros included."""
        return self.shape[0] * self.shape[1]

    @property
    def root(self) -> Matrix:
        """The matrix that this view was taken from."""
        return self if self._parent is None else self._parent

    def take(self, rows: slice | IntArray) -> Matrix:
        """A view of some rows, sharing this matrix's cache."""
        view = self.detach(rows)
        view._parent, view.rows_in_root = self.root, self.rows_in_root[rows]
        return view

    def detach(self, rows: slice | IntArray) -> Matrix:
        """A view of some rows that is its own root, so nothing is computed for the others."""
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return Matrix(self.values, rows if self.rows is None else self.rows[rows])

    def shared(self, key: Hashable, compute: Callable[[Matrix], T]) -> T:
        """`compute(root)`, worked out once for all the views of a root."""
        cache = self.root._cache
        if key not in cache:
            # Two threads may both get here, and must leave with the same value.
            cache.setdefault(key, compute(self.root))
        value: T = cache[key]
        return value

    def knows(self, key: Hashable) -> bool:
        """Whether `shared` already holds a value for this key."""
        return key in self.root._cache

    @cached_property
    def by_row(self) -> Any:
        """The rows of a sparse matrix, in CSR form."""
        return self.values if self.rows is None else self.values[self.rows]

    @cached_property
    def _by_column(self) -> Any:
        return self.by_row.tocsc()

    def stored(self, columns: Columns = ALL) -> Any:
        """Some columns, given in ascending order, as float64; sparse if the data are. Read only."""
        if self.is_sparse:
            return self.by_row if columns is ALL else self._by_column[:, columns]
        if not isinstance(columns, slice) and _is_run(columns):
            columns = slice(columns[0], columns[-1] + 1)
        if isinstance(columns, slice):
            block = self.values[ALL if self.rows is None else self.rows, columns]
        elif self.rows is None and self.values.flags.c_contiguous:
            block = self.values.take(columns, axis=1)
        elif self.rows is None:
            block = self.values[:, columns]
        elif self.values.flags.c_contiguous and 2 * len(self.rows) > len(self.values):
            block = self.values.take(columns, axis=1)[self.rows]
        else:
            block = self.values[np.ix_(self.rows, columns)]
        return np.asarray(block, dtype=np.float64)

    def dense(self, columns: Columns = ALL) -> FloatArray:
        """Some columns as a dense float64 array. Never write to the result."""
        block = self.stored(columns)
        return block.toarray() if self.is_sparse else block

    def copy(self, columns: Columns = ALL) -> FloatArray:
        """Some columns as a dense float64 array that the caller may write to."""
        block = self.dense(columns)
        return block if self.is_sparse or self.rows is not None else block.copy()

    def each_row(self, columns: slice) -> Iterator[Any]:
        """Some columns of dense data, row by row, as they are stored. Read only."""
        rows = range(len(self)) if self.rows is None else self.rows
        return (self.values[row, columns] for row in rows)

    def with_rows_above(self, rows: FloatArray) -> Matrix | None:
        """Those rows and then these, so that one pass serves both; None if too big to copy."""
        if self.is_sparse or self.size > _COPIED_CELLS:
            return None
        return Matrix(np.vstack([rows, self.dense()]))

    def dense_in_order(self, columns: IntArray) -> FloatArray:
        """The same for distinct columns in any order."""
        return self.dense(np.sort(columns))[:, np.argsort(np.argsort(columns))]

    def in_value_order(self, columns: IntArray) -> IntArray:
        """Ascending columns, in an order that their values decide, to settle ties among them."""
        fingerprints = np.random.default_rng(0).random(len(self)) @ self.stored(columns)
        return columns[np.argsort(fingerprints, kind="stable")]

    def column_slices(self, count: int | None = None, cells: int | None = None) -> Iterator[slice]:
        """Slices over `count` columns (by default all), each about `cells` values."""
        count = self.shape[1] if count is None else count
        return slices(count, max(LEAST_COLUMNS, (cells or CACHE_CELLS) // max(1, len(self))))

    def row_blocks(self, cells: int | None = None) -> Iterator[tuple[slice, FloatArray]]:
        """Dense blocks of whole rows, each about `cells` values, with their positions."""
        for rows in slices(len(self), (cells or CACHE_CELLS) // max(1, self.shape[1])):
            block = self.values[rows if self.rows is None else self.rows[rows]]
            yield rows, block.toarray() if self.is_sparse else np.asarray(block, np.float64)

    def project(self, centre: FloatArray, directions: FloatArray) -> FloatArray:
        """(x - centre) @ directions.T, without filling in a sparse matrix."""
        if self.is_sparse:
            return centred_product(self.by_row, centre, directions)
        total = np.zeros((len(self), len(directions)))
        for part in self.column_slices():
            total += centred_product(self.dense(part), centre[part], directions[:, part])
        return total

    def select(self, columns: IntArray) -> Matrix:
        """Some columns, given in ascending order, as a matrix of their own."""
        if len(columns) == self.shape[1]:
            return self
        return Matrix(self.by_row[:, columns] if self.is_sparse else self.dense(columns))

    def mapped(self, function: CellFunction) -> Matrix:
        """`function` of every cell. A sparse matrix stays sparse if its zeros stay zeros."""
        if self.is_sparse and not function(np.zeros(self.shape[1]), ALL).any():
            rows = self.by_row
            values = function(rows.data, rows.indices)
            return Matrix(sparse.csr_array((values, rows.indices, rows.indptr), rows.shape))
        mapped = np.empty(self.shape)
        for part, block in self.row_blocks(CACHE_CELLS // 4):
            mapped[part] = function(block, ALL)
        return Matrix(mapped)

    def divided(self, by_row: FloatArray) -> Matrix:
        """Each row over its own number."""
        if not self.is_sparse:
            return Matrix(self.dense() / by_row[:, None])
        cells = self.by_row.astype(np.float64)
        cells.data /= by_row[self.owners]
        return Matrix(cells)

    def filled(self, values: FloatArray | float) -> Matrix:
        """With these values in its `gaps`."""
        if len(self.gaps[0]) == 0:
            return self
        if self.is_sparse:
            cells = self.by_row.copy()
            cells.data[np.isnan(cells.data)] = values
            cells.eliminate_zeros()
        else:
            cells = self.copy()
            cells[self.gaps] = values
        return Matrix(cells)

    @cached_property
    def gaps(self) -> tuple[IntArray, IntArray]:
        """The row and the column of each missing cell, row by row."""
        if self.is_sparse:
            places = np.flatnonzero(np.isnan(self.by_row.data))
            return self.by_row.indptr.searchsorted(places, "right") - 1, self.by_row.indices[places]
        if self.root is not self:
            rows, columns = self.root.gaps
            starts, stops = rows.searchsorted([self.rows_in_root, self.rows_in_root + 1])
            own = [columns[start:stop] for start, stop in zip(starts, stops, strict=True)]
            return np.repeat(np.arange(len(self)), stops - starts), np.concatenate(own)
        width = self.shape[1]
        found = [np.flatnonzero(np.isnan(b)) + rows.start * width for rows, b in self.row_blocks()]
        return np.divmod(np.concatenate(found), width)

    def filled_cells(self) -> Any:
        """A copy in CSR form, without zeros and gaps."""
        if self.is_sparse:
            cells = sparse.csr_array(self.by_row, copy=True)
            cells.data[np.isnan(cells.data)] = 0
            cells.eliminate_zeros()
            return cells
        # SciPy's own conversion goes by way of coordinates, and takes four times as long.
        values = self.dense()
        places = np.flatnonzero((values > 0) | (values < 0))
        starts = places.searchsorted(np.arange(len(self) + 1) * self.shape[1])
        data = values.take(places)
        places -= np.repeat(np.arange(len(self)) * self.shape[1], np.diff(starts))
        return sparse.csr_array((data, places, starts), self.shape)

    @cached_property
    def has_many_zeros(self) -> bool:
        """Whether the values would be held sparse, however they are held."""
        blocks = [self.by_row.data] if self.is_sparse else (b for _, b in self.row_blocks())
        filled = sum(map(np.count_nonzero, blocks))
        return bool(filled <= (1 - SPARSE_SHARE) * self.size)

    def central_row(self) -> FloatArray:
        """The median of three rows: near the data, whole if they are, and not an outlier."""
        low, middle, high = self.detach(np.array([0, len(self) // 2, len(self) - 1])).dense()
        return np.clip(middle, np.minimum(low, high), np.maximum(low, high))

    @cached_property
    def owners(self) -> IntArray:
        """The row of each cell that a sparse matrix stores."""
        return np.repeat(np.arange(len(self)), np.diff(self.by_row.indptr))

    def varies(self) -> bool:
        """Whether any two rows differ."""
        first = self.detach(slice(1)).dense()
        return any((block != first).any() for _, block in self.row_blocks(2 * self.shape[1]))


def centred_product(block: Any, centre: FloatArray, directions: FloatArray) -> FloatArray:
    """(block - centre) @ directions.T. Dense blocks are centred first, which keeps more digits."""
    if sparse.issparse(block):
        return block @ directions.T - directions @ centre
    return (block - centre) @ directions.T


def _is_run(columns: IntArray) -> bool:
    """Whether ascending columns have no gap, so that a slice can stand for them."""
    return len(columns) > 0 and columns[-1] - columns[0] == len(columns) - 1
