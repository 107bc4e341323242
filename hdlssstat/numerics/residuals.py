"""Rows less their class centres, which are held whole only if they are few."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, indicator, slices
from hdlssstat.numerics.distances import sparse_products
from hdlssstat.numerics.matrix import ALL, Matrix
from hdlssstat.numerics.threads import in_threads
from hdlssstat.records import record

# Residuals are worked out once, instead of in every product, up to 32 MB; or less if there are so
# many classes that a copy for each would add up.
_KEPT_CELLS, _KEPT_COPIES = 2**22, 8
# From this length, it is quicker to finish each row while it is in the cache.
_LONG_ROW = 4096
# Columns are shared among threads in this many runs, each of which holds a sum of rows² cells.
_RUNS, _MOST_THREADED_ROWS = 8, 1500


@record("residuals")
@dataclass(frozen=True, eq=False)
class Residuals:
    """The matrix R whose row i is weights[i] * (x[i] - centres[y[i]]) * inverse_scale.

    Weights are chosen so that RᵀR is a covariance of the rescaled features.
    """

    x: Matrix
    y: IntArray
    centres: FloatArray  # (classes, features)
    weights: FloatArray  # (rows,)
    inverse_scale: FloatArray  # (features,): zero for a feature that is left out

    def cross_products(self, columns: IntArray) -> FloatArray:
        """RᵀR for some columns."""
        total = np.zeros((len(columns), len(columns)))
        for block in self._row_blocks(columns):
            total += block.T @ block
        return total

    def triangle(self, columns: IntArray) -> FloatArray:
        """A square root of RᵀR, by QR, which loses half as many digits as forming it."""
        root: Any = np.zeros((0, len(columns)))
        for block in self._row_blocks(columns):
            root = np.linalg.qr(np.vstack([root, block]), mode="r")
        return root

    def gram(self) -> FloatArray:
        """R Rᵀ."""
        if self.x.is_sparse:
            origin = np.zeros(self.x.shape[1])
            products = self.products(self.x, origin)
            products -= self.products(Matrix(self.centres), origin)[self.y]
            return products * self.weights[:, None]

        def term(part: slice) -> FloatArray:
            block = self._unweighted(part)
            return block @ block.T

        if self._is_kept:
            total = self._kept @ self._kept.T
        else:
            cells = max(CACHE_CELLS, 4 * len(self.y) ** 2)
            total = self._summed(term, self.x.column_slices(cells=cells))
        return total * np.outer(self.weights, self.weights)

    def products(self, new: Matrix, origin: FloatArray, scale: Any = None) -> FloatArray:
        """((new - origin) * scale) Rᵀ, where `scale` is by default the rows' own."""
        scale = self.inverse_scale if scale is None else scale
        if self.x.is_sparse:
            both = self.inverse_scale * scale
            rows = self.x.by_row.multiply(both).tocsr()
            total = sparse_products(new.by_row, rows) if new.is_sparse else new.dense() @ rows.T
            total -= rows @ origin
            total -= new.project(origin, self.centres * both)[:, self.y]
        else:

            def term(part: slice) -> FloatArray:
                block = new.dense(part) - origin[part]
                block *= scale[part]
                if self._is_kept:
                    return block @ self._kept[:, part].T
                block *= self.inverse_scale[part]
                return block @ self.x.dense(part).T - (block @ self.centres[:, part].T)[:, self.y]

            if self._is_kept:
                # A block of new rows and its copies must stay in the cache.
                parts = new.column_slices(cells=CACHE_CELLS // 4)
            else:
                parts = max(new, self.x, key=len).column_slices()
            total = self._summed(term, parts)
        return total * self.weights

    def combine(self, coefficients: FloatArray) -> FloatArray:
        """coefficients @ R."""
        weighted = coefficients * self.weights
        if self._is_kept and not self.x.is_sparse:
            return weighted @ self._kept
        total = -(weighted @ indicator(self.y, len(self.centres))) @ self.centres

        def add(parts: Iterable[slice]) -> None:
            for part in parts:
                total[:, part] += weighted @ self.x.dense(part)

        if self.x.is_sparse:
            total += weighted @ self.x.by_row
        else:
            self._shared_out(add, self.x.column_slices())
        return total * self.inverse_scale

    @property
    def _is_kept(self) -> bool:
        return self.x.size * max(1, len(self.centres) / _KEPT_COPIES) <= _KEPT_CELLS

    def _summed(self, term: Callable[[slice], FloatArray], parts: Iterable[slice]) -> Any:
        return sum(self._shared_out(lambda own: sum(map(term, own)), parts))

    def _shared_out(self, work: Callable[[list[slice]], Any], parts: Iterable[slice]) -> list[Any]:
        """`work` on runs of the parts, which are the same for any number of threads."""
        listed = list(parts)
        if self._is_kept or len(self.y) > _MOST_THREADED_ROWS:
            return [work(listed)]
        runs = [listed[run] for run in slices(len(listed), len(listed) // _RUNS + 1)]
        with in_threads(work, runs, _RUNS) as results:
            return list(results)

    @cached_property
    def _kept(self) -> FloatArray:
        return self._unweighted(ALL)

    def _unweighted(self, part: slice) -> FloatArray:
        """Some columns of R, without the rows' weights."""
        centres, scale = self.centres[:, part], self.inverse_scale[part]
        if len(scale) < _LONG_ROW:
            block = self.x.copy(part)
            block -= centres.take(self.y, axis=0)
            block *= scale
            return block
        block = np.empty((len(self.y), len(scale)))
        for residual, row, k in zip(block, self.x.each_row(part), self.y, strict=True):
            np.subtract(row, centres[k], out=residual)
            residual *= scale
        return block

    def _row_blocks(self, columns: IntArray) -> Iterator[FloatArray]:
        everything = len(columns) == self.x.shape[1]
        centres, scale = self.centres[:, columns], self.inverse_scale[columns]
        for rows, block in self.x.row_blocks(max(2 * CACHE_CELLS, 2 * len(columns) ** 2)):
            block = (block if everything else block[:, columns]) - centres[self.y[rows]]
            block *= scale
            block *= self.weights[rows, None]
            yield block
