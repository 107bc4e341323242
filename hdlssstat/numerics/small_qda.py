"""QDA in a few dimensions, fitted to a whole stack of data sets at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdlssstat.errors import SingularCovarianceError
from hdlssstat.numerics.arrays import FloatArray, IntArray, row_norms
from hdlssstat.records import record

# Variances, as shares of the points' mean total variance.
_SINGULAR, _RIDGE = 1e-10, 1e-6


@record("class_gaussians")
@dataclass(frozen=True, eq=False)
class ClassGaussians:
    """One normal distribution for each class, in each data set of a stack."""

    means: FloatArray  # (stack, classes, dimensions)
    roots: FloatArray  # (stack, classes, dimensions, dimensions): Cholesky factors
    ridged: bool  # whether a singular covariance had to be widened

    def log_density(self, points: FloatArray) -> FloatArray:
        """(stack, rows, dimensions) to (stack, rows, classes), up to a constant."""
        gaps = points[:, None] - self.means[:, :, None]
        whitened = np.linalg.solve(self.roots, gaps.mT).mT
        half_log_det = np.log(np.diagonal(self.roots, axis1=-2, axis2=-1)).sum(axis=-1)
        return (-row_norms(whitened) / 2 - half_log_det[..., None]).mT


def fit_class_gaussians(
    points: FloatArray, y: IntArray, included: FloatArray, pooling: float, classes: Sequence[str]
) -> ClassGaussians:
    """Fit to `points` (stack, rows, dimensions), using the rows where `included` is one.

    Each covariance is (scatter_k + pooling * S_pooled) / (n_k - 1 + pooling).
    """
    stack, _, size = points.shape
    counts = np.empty((stack, len(classes)))
    means = np.empty((stack, len(classes), size))
    scatter = np.empty((stack, len(classes), size, size))
    for k in range(len(classes)):
        members, weight = points[:, y == k], included[:, y == k, None]
        counts[:, k] = weight.sum(axis=(1, 2))
        means[:, k] = (weight.mT @ members)[:, 0] / counts[:, k, None]
        deviations = (members - means[:, k, None]) * weight
        scatter[:, k] = deviations.mT @ deviations
    rows = counts.sum(axis=1)
    within = scatter.sum(axis=1)
    centre = np.einsum("sk,skd->sd", counts, means) / rows[:, None]
    between = (counts * row_norms(means - centre[:, None])).sum(axis=1)
    spread = (np.trace(within, axis1=1, axis2=2) + between) / (rows * size)
    spread[spread <= (_SINGULAR * np.abs(centre).max(axis=1)) ** 2] = 1
    if pooling == 0:
        _require_full_rank(scatter, counts, spread, classes)
        return ClassGaussians(
            means, np.linalg.cholesky(scatter / (counts - 1)[..., None, None]), False
        )
    pooled = within / np.maximum(1, rows - len(classes))[:, None, None]
    singular = np.linalg.eigvalsh(pooled)[:, 0] < _SINGULAR * spread
    pooled += (singular * _RIDGE * spread)[:, None, None] * np.eye(size)
    covariances = (scatter + pooling * pooled[:, None]) / (counts - 1 + pooling)[..., None, None]
    return ClassGaussians(means, np.linalg.cholesky(covariances), bool(singular.any()))


def _require_full_rank(
    scatter: FloatArray, counts: FloatArray, spread: FloatArray, classes: Sequence[str]
) -> None:
    floor = _SINGULAR * spread[:, None] * counts
    ranks = (np.linalg.eigvalsh(scatter) > floor[..., None]).sum(axis=-1)
    size = scatter.shape[-1]
    for which, k in np.argwhere(ranks < size)[:1]:
        raise SingularCovarianceError(
            f"Class {classes[k]!r} has {counts[which, k]:.0f} rows, whose profiles have rank "
            f"{ranks[which, k]}, and `pooling=0` needs rank {size}. Leave `pooling` at its default."
        )
