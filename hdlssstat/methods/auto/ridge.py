"""Ridge LDA on weighted features: the ensemble's linear members, fitted to all folds at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hdlssstat.numerics.arrays import (
    CACHE_CELLS,
    FloatArray,
    IntArray,
    indicator,
    reciprocal,
    slices,
)
from hdlssstat.numerics.distances import sparse_products
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold
from hdlssstat.records import record

# "top" weights fall as 1 / (10 + rank in a class), and stop at this rank.
_TOP_OFFSET, _TOP_RANKS = 10, 200
# A feature left with less than this share of its sum of squares is constant in the fold.
_CONSTANT = 1e-9


class Ridge(NamedTuple):
    """Weights are "equal", "R²" or "top"; the ridge is relative to their within-class variance."""

    weighting: str
    size: float


@record("auto.ridge")
@dataclass(frozen=True, eq=False)
class RidgeRule:
    """Linear scores, on a scale that calibration sets."""

    centre: FloatArray  # (features,)
    directions: FloatArray  # (classes, features)
    intercepts: FloatArray  # (classes,)

    @property
    def columns(self) -> IntArray:
        return np.flatnonzero(self.directions.any(axis=0))

    def log_scores(self, x: Matrix) -> FloatArray:
        return x.project(self.centre, self.directions) + self.intercepts


class RidgeFit(NamedTuple):
    rule: RidgeRule
    held_out: FloatArray  # (rows, classes); NaN for a row in no fold
    shifts: FloatArray  # (classes, features): class means less the centre


def fit_ridges(
    x: Matrix, y: IntArray, folds: Sequence[Fold], ridges: Sequence[Ridge]
) -> list[RidgeFit]:
    """Each ridge's rule, and the scores of each fold's rows under a refit without them."""
    data, n_classes = _Data(x), int(y.max()) + 1
    training = np.ones((len(folds) + 1, len(y)))  # the last is the whole sample
    tested = np.zeros(training.shape, dtype=bool)
    for number, (test, absent) in enumerate(folds):
        training[number, absent], tested[number, test] = 0, True
    held_out = np.full((len(ridges), len(y), n_classes), np.nan)
    for part in slices(len(training), 4 * CACHE_CELLS // max(n_classes * x.shape[1], data.side**2)):
        stack = _Stack(data, y, training[part])
        fold, row = np.nonzero(tested[part])
        fits = [stack.fit(ridge) for ridge in ridges]
        for scores, (linear, intercepts, _) in zip(held_out, fits, strict=True):
            scores[row] = linear[fold, row] + intercepts[fold]
    centre = data.origin + stack.centre[-1]
    return [
        RidgeFit(RidgeRule(centre, directions, intercepts[-1]), scores, stack.shifts[-1])
        for scores, (_, intercepts, directions) in zip(held_out, fits, strict=True)
    ]


class _Data:
    """The rows, and the products of them that every fold shares."""

    def __init__(self, x: Matrix) -> None:
        self.is_wide, self.side = x.shape[1] > len(x), min(x.shape)
        if x.is_sparse:
            self.origin, self.values = np.zeros(x.shape[1]), x.by_row
        else:
            self.origin = np.median(x.dense()[:3], axis=0)
            self.values = x.dense() - self.origin
        self.squares = self.values * self.values

    @cached_property
    def plain(self) -> FloatArray:
        """X Xᵀ if wide, and otherwise Xᵀ X."""
        return _outer(self.values if self.is_wide else self.values.T)

    def gram(self, weights: FloatArray) -> FloatArray:
        """X diag(weights) Xᵀ."""
        values, used = self.values, np.flatnonzero(weights)
        if len(used) < len(weights) / 2:
            values, weights = values[:, used], weights[used]
        if sparse.issparse(values):
            return _outer(values.multiply(np.sqrt(weights)).tocsr())
        gram, roots = np.zeros((self.side, self.side)), np.sqrt(weights)
        for part in slices(len(roots), max(2 * self.side, CACHE_CELLS // 2 // self.side)):
            gram += _outer(values[:, part] * roots[part])
        return gram


class _Stack:
    """Some training sets, each a row of ones and zeros. Arrays have a first axis for them."""

    def __init__(self, data: _Data, y: IntArray, training: FloatArray) -> None:
        self.data, self.y, self.training = data, y, training
        members = training[:, None] * indicator(y, int(y.max()) + 1).T
        self.counts, self.sizes = members.sum(axis=2), training.sum(axis=1, keepdims=True)
        self.df = np.maximum(1, self.sizes - np.count_nonzero(self.counts, axis=1, keepdims=True))
        self.averages = members * reciprocal(self.counts)[..., None]
        self.mean = training * reciprocal(self.sizes)
        # Class means less the overall mean, as combinations of the rows.
        self.contrasts = (self.averages - self.mean[:, None]) * (self.counts > 0)[..., None]
        self.centre, self.shifts = self.mean @ data.values, _times(self.contrasts, data.values)
        squares = training @ data.squares
        total = squares - self.sizes * self.centre**2
        self.total = total * (total > _CONSTANT * squares)
        self.squared_shifts = self.shifts**2
        self.between = np.minimum((self.counts[:, None] @ self.squared_shifts)[:, 0], self.total)
        self.within = self.total - self.between

    def fit(self, ridge: Ridge) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Every row's linear scores, the intercepts, and the last training set's directions."""
        weights = self._weights(ridge.weighting)
        spread = (weights * np.maximum(self.within, 1e-6 * self.total)).sum(axis=1, keepdims=True)
        weights *= reciprocal(spread / self.df)
        solve = self._dual if self.data.is_wide else self._primal
        linear, directions, inverse = solve(weights, ridge)
        # Noise in a class's mean adds to its length, and would count against small classes.
        fitted_df = self.data.side - np.trace(inverse, axis1=1, axis2=2)[:, None]
        noise = ridge.size * fitted_df / np.maximum(self.df - fitted_df, 1e-3)
        lengths = np.einsum("fkn,fnk->fk", self.contrasts, linear) - noise * reciprocal(self.counts)
        return linear, np.where(self.counts > 0, -lengths / 2, -np.inf), directions

    def _primal(self, weights: FloatArray, ridge: Ridge) -> tuple[FloatArray, ...]:
        roots = np.sqrt(weights)[:, None]
        inverse = _ridge_inverse(self._scatter * roots * roots.mT, ridge)
        directions = (self.shifts * roots) @ inverse * roots
        linear = _times(directions, self.data.values.T).mT
        return linear - self.mean[:, None] @ linear, directions[-1], inverse

    def _dual(self, weights: FloatArray, ridge: Ridge) -> tuple[FloatArray, ...]:
        if ridge.weighting == "equal":
            grams = self.data.plain * weights[:, :1, None]
        else:
            grams = np.stack([self.data.gram(row) for row in weights])
        by_row = self._residuals(grams)
        inverse = _ridge_inverse(self._residuals(by_row.mT), ridge)
        combinations = self.contrasts.mT - inverse @ (by_row @ self.contrasts.mT) / ridge.size
        linear = grams @ combinations
        is_whole = self.training[-1].all()  # no other set's directions are used
        directions = (
            combinations[-1].T @ self.data.values * weights[-1] if is_whole else np.empty(0)
        )
        return linear - self.mean[:, None] @ linear, directions, inverse

    def _residuals(self, by_row: FloatArray) -> FloatArray:
        """Rows less their class's mean row, and zero for those held out."""
        return (by_row - (self.averages @ by_row)[:, self.y]) * self.training[..., None]

    @cached_property
    def _scatter(self) -> FloatArray:
        gone = [_outer(self.data.values[np.flatnonzero(row == 0)].T) for row in self.training]
        means = (self.shifts + self.centre[:, None]) * np.sqrt(self.counts)[..., None]
        return self.data.plain - np.stack(gone) - means.mT @ means

    def _weights(self, weighting: str) -> FloatArray:
        if weighting == "equal":
            return np.ones(self.total.shape)
        if weighting == "R²":
            return self.between * reciprocal(self.total)
        variance = self.within + 0.01 * self.total
        variance += 0.25 * variance.mean(axis=1, keepdims=True)
        precision = reciprocal(variance * (self.total > 0))[:, None]
        # Rounding makes strengths that are equal in exact arithmetic tie, and share a rank.
        strengths = (self.squared_shifts * precision).astype(np.float32)
        place = -min(_TOP_RANKS, strengths.shape[2])
        leaders = np.sort(np.partition(strengths, place)[..., place:])
        weights = np.zeros(self.total.shape)
        for fold, k in np.ndindex(self.counts.shape):
            strength, ordered = strengths[fold, k], leaders[fold, k]
            top = np.flatnonzero(strength >= max(ordered[0], 1e-14))
            ranks = len(ordered) - ordered.searchsorted(strength[top], "right")
            weights[fold, top] = np.maximum(weights[fold, top], 1 / (_TOP_OFFSET + ranks))
        return weights


def _outer(values: Any) -> FloatArray:
    if sparse.issparse(values):
        return sparse_products(values.tocsr(), values)
    return values @ values.T


def _times(stack: FloatArray, values: Any) -> FloatArray:
    """stack @ values, as one product that a sparse matrix can take part in."""
    return (stack.reshape(-1, stack.shape[2]) @ values).reshape(*stack.shape[:2], -1)


def _ridge_inverse(scatter: FloatArray, ridge: Ridge) -> FloatArray:
    """(I + scatter / ridge)⁻¹."""
    return np.linalg.inv(np.eye(scatter.shape[-1]) + scatter / ridge.size)
