"""Distances to class means in a kernel's feature space."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, indicator, slices
from hdlssstat.numerics.covariance import weighted_distances
from hdlssstat.numerics.distances import distances_between, distances_within
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import require_memory
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

KERNELS = ("rbf", "laplacian", "linear", "polynomial")


@record("kernel")
@dataclass(frozen=True, eq=False)
class Kernel:
    """exp(-γ d), with d squared Euclidean or Manhattan; x·y; (1 + γ x·y)^degree; or a function.

    A `gamma` of None is one over the median d between distinct rows, or over the mean of x·x.
    """

    form: str | Callable[[FloatArray, FloatArray], float]
    gamma: float | None = None
    degree: int = 3

    def class_means(self, sample: Sample) -> KernelMeans:
        x = sample.x
        require_memory(
            32 * len(x) ** 2,
            f"A kernel on {len(x):,} rows",
            "Leave `kernel` out, or use fewer rows.",
        )
        if not callable(self.form):
            distances_within(x, self._metric)  # shared by the folds
        kernel = self if self.gamma is not None else replace(self, gamma=self._typical_gamma(x))
        averages = indicator(sample.y, sample.n_classes) / sample.counts
        lengths = ((kernel.between(x, x) @ averages) * averages).sum(axis=0)
        return KernelMeans(kernel, x, averages, lengths)

    def between(self, new: Matrix, reference: Matrix) -> FloatArray:
        """The kernel at each new row and each reference row."""
        if callable(self.form):
            return np.block(
                [
                    [cdist(left, right, self.form) for _, right in reference.row_blocks()]
                    for _, left in new.row_blocks()
                ]
            )
        distances = distances_between(new, reference, self._metric)
        return self._value(distances, _norms(new)[:, None] + _norms(reference))

    def at_itself(self, x: Matrix) -> FloatArray:
        """The kernel at each row and itself."""
        if callable(self.form):
            return np.array([self.form(row, row) for _, block in x.row_blocks() for row in block])
        return self._value(np.zeros(len(x)), 2 * _norms(x))

    @property
    def _metric(self) -> str:
        return "manhattan" if self.form == "laplacian" else "sqeuclidean"

    def _value(self, distances: FloatArray, norms: FloatArray) -> FloatArray:
        gamma = self.gamma or 1.0
        if self.form in ("rbf", "laplacian"):
            return np.exp(-gamma * distances)
        if self.form == "linear":
            return -distances / 2  # the norms cancel in every distance, so digits are saved
        return (1 + gamma * (norms - distances) / 2) ** self.degree

    def _typical_gamma(self, x: Matrix) -> float | None:
        if self.form == "polynomial":
            return float(1 / _norms(x).mean())
        if self.form in ("rbf", "laplacian"):
            distances = distances_within(x, self._metric)
            return float(1 / np.median(distances[distances > 0]))
        return None


@record("kernel.means")
@dataclass(frozen=True, eq=False)
class KernelMeans:
    """Each class's mean in feature space, as an average of the training rows."""

    kernel: Kernel
    reference: Matrix
    averages: FloatArray  # (rows, classes)
    lengths: FloatArray  # (classes,): each mean's squared length

    @property
    def columns(self) -> IntArray:
        return np.arange(self.reference.shape[1])

    def distances(self, x: Matrix) -> FloatArray:
        squared = np.empty((len(x), len(self.lengths)))
        for rows in slices(len(x), 16 * CACHE_CELLS // len(self.reference)):
            block = x.take(rows)
            products = self.kernel.between(block, self.reference) @ self.averages
            squared[rows] = self.kernel.at_itself(block)[:, None] - 2 * products + self.lengths
        if not np.isfinite(squared).all():
            raise DataError("The kernel gave a missing or infinite value. Rescale the data.")
        return squared


def _norms(x: Matrix) -> FloatArray:
    width = x.shape[1]

    def compute(root: Matrix) -> FloatArray:
        return weighted_distances(root, np.zeros((1, width)), np.ones(width))[:, 0]

    return x.shared("norms", compute)[x.rows_in_root]
