"""The rule of the kernel members, for classes that no hyperplane separates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices
from hdlssstat.numerics.distances import distances_between
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import record

# A root has no slope at zero, where it would magnify the rounding between duplicate rows.
_ROUNDED_TIP = 0.01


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
        rows = weighted(x.select(self.columns), self.factors)
        blocks = (
            rows.take(part) for part in slices(len(x), 16 * CACHE_CELLS // len(self.reference))
        )
        squares = (distances_between(block, self.reference, "sqeuclidean") for block in blocks)
        return np.concatenate([laplacian(s) @ self.combinations for s in squares]) + self.intercepts


def laplacian(squares: FloatArray) -> FloatArray:
    """exp(−2 d), written over the squared distances.

    Its long tails serve both near and far structure, so its width needs no tuning.
    """
    squares += _ROUNDED_TIP
    np.sqrt(squares, out=squares)
    squares *= -2
    return np.exp(squares, out=squares)


def weighted(x: Matrix, factors: FloatArray) -> Matrix:
    return x.mapped(lambda values, j: values * factors[j])
