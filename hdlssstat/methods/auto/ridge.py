"""Ridge LDA on weighted features, with or without a kernel, fitted to all folds at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hdlssstat.methods.auto.kernel import KernelRule, laplacian, weighted
from hdlssstat.methods.auto.stack import Data, Stack, Weighting, training_sets
from hdlssstat.numerics.arrays import (
    FloatArray,
    IntArray,
    indicator,
    lower_inverse,
    reciprocal,
    row_norms,
)
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold
from hdlssstat.records import record

# Ridges are relative to the mean eigenvalue of the scatter within classes. Errors change little
# between 0.03 and 0.3.
RIDGE = 0.15
# Those that a tuned ridge chooses among. Smooth spectra need the smallest.
RIDGE_PATH = np.logspace(2, -7, 37)
# Class means within this squared Mahalanobis distance differ by rounding alone.
_SAME_MEANS = 1e-12
# With fewer degrees of freedom to spare, as after centring batches, the criterion is 0 / 0.
_LEAST_SPARE = 0.01


class Ridge(NamedTuple):
    """The options of one member."""

    weighting: Weighting
    form: Literal["linear", "tuned", "kernel"] = "linear"  # "tuned" is linear, and picks its ridge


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
    rule: RidgeRule | KernelRule
    held_out: FloatArray  # (rows, classes); NaN for a row in no fold
    contributions: FloatArray  # (features,): parts in the distances between class means


class _Solution(NamedTuple):
    """For each set of a stack."""

    linear: FloatArray  # (sets, rows, classes): every row's scores, less the intercepts
    intercepts: FloatArray  # (sets, classes)
    # The last set's rule and contributions. Only the whole sample's are ever asked for.
    last: Callable[[], tuple[RidgeRule | KernelRule, FloatArray]]


def fit_ridges(data: Data, folds: Sequence[Fold], ridges: Sequence[Ridge]) -> list[RidgeFit]:
    """Each ridge's rule, and the scores of each fold's rows under a refit without them."""
    x = data.x
    side = len(x) if any(ridge.form == "kernel" for ridge in ridges) else min(x.shape)
    held_out = np.full((len(ridges), len(x), len(data.class_rows)), np.nan)
    for training, tested in training_sets(data, folds, side):
        stack = data.stack(training, tested)
        solutions = [(_kernel if r.form == "kernel" else _linear)(stack, r) for r in ridges]
        for scores, solution in zip(held_out, solutions, strict=True):
            stack.record(scores, solution.linear, solution.intercepts)
    wholes = [solution.last() for solution in solutions]
    return [
        RidgeFit(rule, scores, parts)
        for scores, (rule, parts) in zip(held_out, wholes, strict=True)
    ]


def _linear(stack: Stack, ridge: Ridge) -> _Solution:
    data = stack.data
    # These come first, as equal weights are found at no cost once the rows' products are known.
    grams = stack.grams(ridge.weighting) if data.is_wide else None
    weights = stack.weights(ridge.weighting)
    is_tuned = ridge.form == "tuned"
    sizes = _tuned(stack, ridge.weighting) if is_tuned else np.full(stack.df.shape, RIDGE)
    linear: FloatArray
    directions: FloatArray
    if grams is not None:
        combinations, fitted_df = _dual(stack, grams, sizes)
        linear = grams @ combinations
    else:
        roots = np.sqrt(weights)[:, None]
        scatter, shifts = stack.scatter * roots * roots.mT, stack.moments.shifts * roots
        solved, fitted_df = _ridge_solve(scatter, sizes, shifts.mT)
        directions = solved.mT * roots
        linear = stack.along(directions)
    linear -= stack.mean[:, None] @ linear
    lengths = stack.squared_lengths(linear)
    intercepts = (_noise(stack, sizes, fitted_df) - lengths) / 2
    # Scores grow with the ridge, so folds that chose different ones need a common unit.
    unit: FloatArray = np.ones(stack.df.shape)
    if is_tuned:
        separation = (stack.counts * lengths).sum(axis=1, keepdims=True) * reciprocal(stack.sizes)
        unit = reciprocal(np.where(separation > _SAME_MEANS * sizes, separation, 0))

    def last() -> tuple[RidgeRule, FloatArray]:
        if data.is_wide:
            centre, shifts, own = stack.last_means(combinations[-1].T)
            own *= weights[-1]
        else:
            (centre, shifts), own = stack.last_means(), directions[-1]
        rule = RidgeRule(centre, own * unit[-1], intercepts[-1] * unit[-1])
        return rule, stack.counts[-1] @ (own * shifts)

    return _Solution(linear * unit[..., None], intercepts * unit, last)


def _kernel(stack: Stack, ridge: Ridge) -> _Solution:
    weights, grams = stack.weights(ridge.weighting), stack.grams(ridge.weighting)
    # The mean squared distance between training rows.
    bandwidths = 2 * np.vecdot(weights, stack.moments.total) * reciprocal(stack.sizes[:, 0])
    squares = grams * (-2 * reciprocal(bandwidths))[:, None, None]
    norms = np.einsum("fii->fi", squares) / -2
    squares += norms[:, :, None]
    squares += norms[:, None]
    kernels = laplacian(squares)
    # With the scatter's trace as its unit, the ridge means what it does without a kernel.
    to_own_mean = (stack.averages @ kernels)[:, stack.y, np.arange(len(stack.y))]
    traces = (stack.training * (np.einsum("fii->fi", kernels) - to_own_mean)).sum(axis=1)[:, None]
    sizes = RIDGE * np.maximum(traces / stack.df, 1e-6)
    combinations, fitted_df = _dual(stack, kernels, sizes)
    linear = kernels @ combinations
    intercepts = (_noise(stack, sizes, fitted_df) - stack.squared_lengths(linear)) / 2
    intercepts -= (stack.mean[:, None] @ linear)[:, 0]

    def last() -> tuple[KernelRule, FloatArray]:
        columns = np.flatnonzero(weights[-1] * stack.moments.total[-1])
        factors = np.sqrt(weights[-1, columns] / bandwidths[-1])
        reference = weighted(stack.last_rows(columns), factors)
        rule = KernelRule(columns, factors, reference, combinations[-1], intercepts[-1])
        return rule, weights[-1] * stack.moments.between[-1]

    return _Solution(linear, intercepts, last)


def _dual(stack: Stack, grams: FloatArray, sizes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each class's direction as a combination of the rows, and the degrees of freedom fitted."""
    shifts = stack.residuals(grams @ stack.contrasts.mT)
    products, rows = stack.residual_products(grams), stack.training.any(axis=0)
    if not rows.all():  # a large sample's sets come one at a time
        products = products.compress(rows, axis=1).compress(rows, axis=2)
    shifts[:, rows], fitted_df = _ridge_solve(products, sizes, shifts[:, rows])
    # The product holds only residuals already, but for rounding that a small ridge would magnify.
    explained = stack.residuals(shifts)
    return stack.contrasts.mT - explained / sizes[..., None], fitted_df


def _ridge_solve(
    scatter: FloatArray, sizes: FloatArray, vectors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """(I + scatter / ridge)⁻¹ vectors, and the degrees of freedom that the ridge fits.

    It overwrites `scatter`.
    """
    side, system = scatter.shape[-1], np.divide(scatter, sizes[..., None], out=scatter)
    np.einsum("fii->fi", system)[...] += 1
    try:
        root = lower_inverse(np.linalg.cholesky(system))
    except np.linalg.LinAlgError:  # rounding outweighs a tiny ridge, as when no class varies
        values, axes = np.linalg.eigh(system)
        root = axes.mT / np.sqrt(np.maximum(values, 1))[..., None]
    return root.mT @ (root @ vectors), side - row_norms(root).sum(axis=1, keepdims=True)


def _noise(stack: Stack, sizes: FloatArray, fitted_df: FloatArray) -> FloatArray:
    """What noise adds to a class mean's squared length. It would count against small classes."""
    return sizes * fitted_df / np.maximum(stack.df - fitted_df, 1e-3) * reciprocal(stack.counts)


def _tuned(stack: Stack, weighting: Weighting) -> FloatArray:
    """Each set's ridge, by generalised cross-validation of a regression on class indicators.

    That regression and LDA find the same directions at the same ridge. The criterion spares one
    more degree of freedom than usual, so it never chooses a fit that passes through every row.
    """
    labels = indicator(stack.y, stack.counts.shape[1])
    labels = (labels - stack.mean[:, None] @ labels) * stack.training[..., None]
    if stack.data.is_wide:
        centred = stack.grams(weighting)
        for _ in ("rows", "columns"):
            centred = ((centred - stack.mean[:, None] @ centred) * stack.training[..., None]).mT
        values, vectors = np.linalg.eigh(centred)
        parts = row_norms(vectors.mT @ labels)
    else:
        roots = np.sqrt(stack.weights(weighting))[:, None]
        shifts = stack.moments.shifts * roots
        sums = stack.counts[..., None] * shifts
        total = stack.scatter * roots * roots.mT + shifts.mT @ sums
        values, vectors = np.linalg.eigh(total)
        parts = row_norms((sums @ vectors).mT) / np.maximum(values, RIDGE_PATH[-1] ** 2)
    values = np.maximum(values, 0)[:, None]
    left = RIDGE_PATH[:, None] / (values + RIDGE_PATH[:, None])  # (sets, ridges, eigenvalues)
    unreached = np.maximum(row_norms(labels).sum(axis=1) - parts.sum(axis=1), 0)
    residual = unreached[:, None] + (left**2 * parts[:, None]).sum(axis=2)
    spare = stack.sizes - 2 - (1 - left).sum(axis=2)
    criterion = np.where(spare > _LEAST_SPARE, residual * reciprocal(spare**2), np.inf)
    return RIDGE_PATH[criterion.argmin(axis=1), None]
