"""How typical a row is of each class, for any number of features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from hdlssstat.core.sample import Sample
from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal
from hdlssstat.numerics.covariance import weighted_distances
from hdlssstat.numerics.matrix import Matrix


def normal_typicality(
    squared: FloatArray, counts: IntArray, df: FloatArray, size: int
) -> FloatArray:
    """The chance that a new member of a normal class lies farther out: Hotelling's exact F.

    `squared` holds Mahalanobis distances (rows, classes) under covariances with `df` freedom.
    """
    statistic = squared * counts / (counts + 1) * (df - size + 1) / (df * size)
    return special.fdtrc(size, df - size + 1, statistic)


@dataclass(frozen=True, eq=False)
class Envelope:
    """How far each class's rows lie from its mean, in standardised Euclidean distance.

    The cube root of a squared distance is close to normal (Wilson and Hilferty, 1931), so a new
    row is judged by a t prediction interval around the training rows' left-out distances.
    """

    means: FloatArray  # (classes, features)
    weights: FloatArray  # (features,)
    typical: FloatArray  # (classes,): mean cube-root distance; NaN below three rows
    spread: FloatArray  # (classes,)
    counts: IntArray

    def typicality(self, x: Matrix) -> FloatArray:
        squared = weighted_distances(x, self.means, self.weights)
        t = (np.cbrt(squared) - self.typical) / (self.spread * np.sqrt(1 + 1 / self.counts))
        return special.stdtr(np.maximum(1, self.counts - 1), -t)


def fit_envelope(sample: Sample) -> Envelope:
    """Each row's distance is taken with the class mean and the variances found without it."""
    moments, y = sample.moments, sample.y
    df = max(2, moments.residual_df)
    # The offset keeps a feature with almost no variance from deciding alone.
    floor = 0.01 * moments.total_variance * moments.varying
    widen = (sample.counts / np.maximum(1, sample.counts - 1))[y, None]
    squared = np.zeros(len(sample))
    for part in sample.x.column_slices():
        gaps = (sample.x.dense(part) - moments.means[y, part]) ** 2 * widen
        variance = np.maximum(moments.within[part] - gaps, 0) / (df - 1) + floor[part]
        squared += (gaps * widen * reciprocal(variance * moments.varying[part])).sum(axis=1)
    typical, spread = np.full((2, sample.n_classes), np.nan)
    for k in np.flatnonzero(sample.counts >= 3):
        roots = np.cbrt(squared[y == k])
        # Distances vary at least as much as a χ² with one degree of freedom for each feature.
        least = max(roots.mean(), 1e-4) * np.sqrt(2 / (9 * moments.varying.sum()))
        typical[k], spread[k] = roots.mean(), max(roots.std(ddof=1), least)
    weights = reciprocal((moments.within / df + floor) * moments.varying)
    return Envelope(moments.means, weights, typical, spread, sample.counts)
