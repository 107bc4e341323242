"""Rows less their class centres, used without ever being held whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, indicator
from hdlssstat.numerics.distances import sparse_products
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import record

# Blocks this small are reused by the allocator; larger ones cost a page fault for each page.
_BLOCK_CELLS = CACHE_CELLS // 4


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
        total = np.zeros((len(self.y), len(self.y)))
        for part in self.x.column_slices(cells=max(_BLOCK_CELLS, 4 * total.size)):
            block = self._unweighted(part)
            block *= self.inverse_scale[part]
            total += block @ block.T
        return total * np.outer(self.weights, self.weights)

    def products(self, new: Matrix, origin: FloatArray, scale: Any = None) -> FloatArray:
        """((new - origin) * scale) Rᵀ, where `scale` is by default the rows' own."""
        both = self.inverse_scale * (self.inverse_scale if scale is None else scale)
        if self.x.is_sparse:
            rows = self.x.by_row.multiply(both).tocsr()
            total = sparse_products(new.by_row, rows) if new.is_sparse else new.dense() @ rows.T
            total -= rows @ origin
            total -= new.project(origin, self.centres * both)[:, self.y]
        else:
            total = np.zeros((len(new), len(self.y)))
            for part in max(new, self.x, key=len).column_slices(cells=_BLOCK_CELLS):
                total += ((new.dense(part) - origin[part]) * both[part]) @ self._unweighted(part).T
        return total * self.weights

    def combine(self, coefficients: FloatArray) -> FloatArray:
        """coefficients @ R."""
        weighted = coefficients * self.weights
        if self.x.is_sparse:
            total = weighted @ self.x.by_row - weighted @ self._members @ self.centres
        else:
            parts = self.x.column_slices(cells=_BLOCK_CELLS)
            total = np.hstack([weighted @ self._unweighted(part) for part in parts])
        return total * self.inverse_scale

    @cached_property
    def _members(self) -> FloatArray:
        return indicator(self.y, len(self.centres))

    def _unweighted(self, part: slice) -> FloatArray:
        block = self.centres[:, part].take(self.y, axis=0)
        return np.subtract(self.x.dense(part), block, out=block)

    def _row_blocks(self, columns: IntArray) -> Iterator[FloatArray]:
        everything = len(columns) == self.x.shape[1]
        centres, scale = self.centres[:, columns], self.inverse_scale[columns]
        for rows, block in self.x.row_blocks(max(2 * CACHE_CELLS, 2 * len(columns) ** 2)):
            block = (block if everything else block[:, columns]) - centres[self.y[rows]]
            block *= scale
            block *= self.weights[rows, None]
            yield block
