"""Class means and sums of squares, and their cheap update when rows leave."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import EPSILON, BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import ALL, Matrix

# A sum of squares that falls below this share of itself has lost too many digits to subtraction.
CANCELLED = 1e-4


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """The first two moments of every feature in every class."""

    counts: IntArray  # (classes,)
    means: FloatArray  # (classes, features)
    squares: FloatArray  # (classes, features), about the class mean

    @cached_property
    def centre(self) -> FloatArray:
        """The mean over all rows; exact for a constant feature."""
        return self.means[0] + self.counts / self.counts.sum() @ (self.means - self.means[0])

    @cached_property
    def shifts(self) -> FloatArray:
        """Class means less the overall mean."""
        return self.means - self.centre

    @cached_property
    def within(self) -> FloatArray:
        """The within-class sum of squares."""
        return self.squares.sum(axis=0)

    @cached_property
    def between(self) -> FloatArray:
        """The between-class sum of squares."""
        return self.counts.astype(np.float64) @ self.shifts**2

    @property
    def between_share(self) -> FloatArray:
        """The share of each feature's variation that lies between classes: R²."""
        return self.between * reciprocal((self.between + self.within) * self.varying)

    @property
    def f_statistic(self) -> FloatArray:
        """Of a one-way analysis of variance; NaN for a constant feature."""
        with np.errstate(divide="ignore", invalid="ignore"):
            f = self.between / (len(self.counts) - 1) / self.pooled_variance
        return np.where(self.varying, f, np.nan)

    @property
    def residual_df(self) -> int:
        """Rows less classes."""
        return int(self.counts.sum()) - len(self.counts)

    @cached_property
    def pooled_variance(self) -> FloatArray:
        """The within-class variance, with divisor N - K."""
        return self.within / max(1, self.residual_df)

    @cached_property
    def total_variance(self) -> FloatArray:
        """The variance over all rows, with divisor N - 1."""
        return (self.within + self.between) / max(1, self.counts.sum() - 1)

    @cached_property
    def varying(self) -> BoolArray:
        """The features that vary by more than the rounding of their values."""
        return self.total_variance > (EPSILON * self.centre) ** 2


def class_moments(x: Matrix, y: IntArray, n_classes: int) -> ClassMoments:
    """Moments of `x` by class. Every class must have a row."""
    parts = [_moments(x.detach(np.flatnonzero(y == k))) for k in range(n_classes)]
    means, squares = (np.stack(part) for part in zip(*parts, strict=True))
    return ClassMoments(np.bincount(y, minlength=n_classes), means, squares)


def pooled_moments(x: Matrix) -> ClassMoments:
    """Moments of all the rows, as one class."""
    means, squares = _moments(x)
    return ClassMoments(np.array([len(x)]), means[None], squares[None])


def moments_without(whole: ClassMoments, x: Matrix, y: IntArray, gone: IntArray) -> ClassMoments:
    """Moments of `x` less the rows `gone`, in time proportional to the rows that leave.

    Classes left with no row are dropped.
    """
    removed = np.bincount(y[gone], minlength=len(whole.counts))
    counts = whole.counts - removed
    means, squares = whole.means.copy(), whole.squares.copy()
    for k in np.flatnonzero((removed > 0) & (counts > 0)):
        gone_mean, gone_squares = _moments(x.detach(gone[y[gone] == k]))
        gap = gone_mean - means[k]
        ratio = removed[k] / counts[k]
        means[k] -= ratio * gap
        squares[k] -= gone_squares + ratio * whole.counts[k] * gap**2
        inexact = np.flatnonzero(squares[k] < CANCELLED * whole.squares[k])
        if len(inexact):
            kept = x.detach(np.setdiff1d(np.flatnonzero(y == k), gone))
            means[k, inexact], squares[k, inexact] = _moments(kept, inexact)
    present = counts > 0
    if not present.all():
        counts, means, squares = counts[present], means[present], squares[present]
    return ClassMoments(counts, means, squares)


def _moments(x: Matrix, columns: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
    """Column means and sums of squares.

    Sums run over differences from the first row, so a constant column gives exactly zero.
    """
    if x.is_sparse:
        return _sparse_moments(x.stored(ALL if columns is None else columns).tocsr())
    count = x.shape[1] if columns is None else len(columns)
    means, squares = np.empty(count), np.empty(count)
    for part in x.column_slices(count):
        block = x.dense(part if columns is None else columns[part])
        deviations = block - block[0]
        drift = deviations.sum(axis=0) / len(x)
        deviations -= drift
        means[part] = block[0] + drift
        squares[part] = np.einsum("ij,ij->j", deviations, deviations)
    return means, squares


def _sparse_moments(x: Any) -> tuple[FloatArray, FloatArray]:
    rows, width = x.shape
    first = x[[0]].toarray()[0]
    zeros = rows - np.bincount(x.indices, minlength=width)
    drift = np.bincount(x.indices, x.data - first[x.indices], width) - zeros * first
    means = first + drift / rows
    return means, np.bincount(x.indices, (x.data - means[x.indices]) ** 2, width) + zeros * means**2
