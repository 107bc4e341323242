"""The rule of the kernel members, for classes that no hyperplane separates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices
from hdlssstat.numerics.distances import distances_between
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

# A root has no slope at zero, where it would magnify the rounding between duplicate rows.
_ROUNDED_TIP = 0.01
# A kernel compares each row with at most so many.
MOST_REFERENCE_ROWS = 1000


@record("auto.kernel")
@dataclass(frozen=True, eq=False)
class KernelRule:
    """Scores that are linear in a row's similarities to the reference rows."""

    columns: IntArray
    factors: FloatArray  # (columns,): they make the mean squared distance between rows one
    reference: Matrix  # times the factors already
    combinations: FloatArray  # (reference rows, classes)
    intercepts: FloatArray  # (classes,)

    def log_scores(self, x: Matrix) -> FloatArray:
        rows = weighted(x, self.columns, self.factors)
        blocks = (
            rows.take(part) for part in slices(len(x), 16 * CACHE_CELLS // len(self.reference))
        )
        squares = (distances_between(block, self.reference, "sqeuclidean") for block in blocks)
        return np.concatenate([laplacian(s) @ self.combinations for s in squares]) + self.intercepts


def laplacian(squared_distances: FloatArray) -> FloatArray:
    """exp(−2 d). Its long tails serve both near and far structure, so its width needs no tuning."""
    values = squared_distances + _ROUNDED_TIP
    np.sqrt(values, out=values)
    values *= -2
    return np.exp(values, out=values)


def weighted(x: Matrix, columns: IntArray, factors: FloatArray) -> Matrix:
    return x.select(columns).mapped(lambda values, j: values * factors[j])


def reference_rows(sample: Sample) -> IntArray:
    """A random choice of rows that takes from each class in turn, so small classes stay whole."""
    shuffled = np.random.default_rng(sample.seed).permutation(len(sample))
    by_class = np.concatenate([shuffled[sample.y[shuffled] == k] for k in sample.precedence])
    turns = np.concatenate([np.arange(count) for count in sample.counts[sample.precedence]])
    most = max(MOST_REFERENCE_ROWS, sample.n_classes)
    return np.sort(by_class[np.argsort(turns, kind="stable")[:most]])
