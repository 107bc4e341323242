"""How typical a row is of each class, for any number of features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal
from hdlssstat.numerics.covariance import weighted_distances
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.wild import ROW_REACH, wild_limit

# This share of a feature's total variance keeps one with almost none from deciding alone.
_FLOOR = 0.01


def normal_typicality(
    squared: FloatArray, counts: IntArray, df: FloatArray, size: int
) -> FloatArray:
    """The chance that a new member of a normal class lies farther out: Hotelling's exact F.

    `squared` holds Mahalanobis distances (rows, classes) under covariances with `df` freedom.
    """
    statistic = squared * counts / (counts + 1) * (df - size + 1) / (df * size)
    return special.fdtrc(size, df - size + 1, statistic)


def own_typicality(leverage: FloatArray, counts: IntArray, df: FloatArray, size: int) -> FloatArray:
    """The same for a training row in its own class, as if it had been left out.

    `leverage` is its squared distance under the scatter matrix. NaN if no row can be spared.
    """
    share = np.minimum(1, leverage * counts / np.maximum(1, counts - 1))
    spare = np.where((df > size) & (counts > 1), df - size, np.nan)
    return special.betaincc(size / 2, spare / 2, share)


@record("envelope")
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
    """Wild rows are set aside first, or they would stretch the envelope over everything."""
    roots = _left_out_roots(sample)
    is_wild = np.zeros(len(sample), dtype=bool)
    for k in np.flatnonzero(sample.counts > 3):
        own = roots[sample.y == k]
        median = np.median(own)
        deviation = max(1.5 * np.median(np.abs(own - median)), _least_spread(median, sample))
        is_wild[sample.y == k] = own > max(2 * median, median + wild_limit(ROW_REACH * deviation))
    if is_wild.any():
        sample = sample.without(np.flatnonzero(is_wild))
        roots = _left_out_roots(sample)
    typical, spread = np.full((2, sample.n_classes), np.nan)
    for k in np.flatnonzero(sample.counts >= 3):
        own = roots[sample.y == k]
        typical[k], spread[k] = own.mean(), max(own.std(ddof=1), _least_spread(own.mean(), sample))
    moments = sample.moments
    variance = moments.within / max(2, moments.residual_df) + _FLOOR * moments.total_variance
    weights = reciprocal(variance * moments.varying)
    return Envelope(moments.means, weights, typical, spread, sample.counts)


def _left_out_roots(sample: Sample) -> FloatArray:
    """Each row's cube-root distance, with the class mean and the variances found without it."""
    moments, y = sample.moments, sample.y
    df = max(2, moments.residual_df)
    floor = _FLOOR * moments.total_variance
    widen = (sample.counts / np.maximum(1, sample.counts - 1))[y, None]
    squared = np.zeros(len(sample))
    for part in sample.x.column_slices():
        gaps = (sample.x.dense(part) - moments.means[y, part]) ** 2 * widen
        variance = np.maximum(moments.within[part] - gaps, 0) / (df - 1) + floor[part]
        squared += (gaps * widen * reciprocal(variance * moments.varying[part])).sum(axis=1)
    return np.cbrt(squared)


def _least_spread(typical: float, sample: Sample) -> float:
    """Distances vary at least as much as a χ² with one degree of freedom for each feature."""
    return float(max(typical, 1e-4) * np.sqrt(2 / (9 * max(1, sample.moments.varying.sum()))))
