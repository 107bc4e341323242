"""Leave-one-out for shrunken centroids at a fixed threshold, many rows at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, order_statistic, slices
from hdlssstat.numerics.moments import CANCELLED, ClassMoments
from hdlssstat.procedure.sample import Sample


class Settings(NamedTuple):
    """What every fit without a row has in common."""

    threshold: float | FloatArray
    threshold_scale: FloatArray
    offset_percent: float
    sign_contrast: str


def left_out_scores(sample: Sample, settings: Settings) -> FloatArray:
    """NaN for a row whose removal empties its class, or takes all of a feature's variance."""
    scores = np.full((len(sample), sample.n_classes), np.nan)
    for k in np.flatnonzero(sample.counts > 1):
        members = np.flatnonzero(sample.y == k)
        for part in slices(len(members), 4 * CACHE_CELLS // sample.n_features):
            scores[members[part]] = _rows_of_one_class(sample, settings, members[part])
    return scores + sample.log_prior


def _rows_of_one_class(sample: Sample, settings: Settings, rows: IntArray) -> FloatArray:
    moments, own = sample.moments, sample.y[rows[0]]
    is_own = np.arange(sample.n_classes) == own
    counts, total, df = sample.counts - is_own, len(sample) - 1, moments.residual_df - 1
    block, mean = sample.x.detach(rows).dense(), moments.means[own]
    share = (counts[own] + 1) / counts[own]

    def left_out(columns: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each row's gaps from its mean, and the sums of squares within classes without it."""
        gaps = block.take(columns, axis=1) - mean[columns]
        return gaps, np.maximum(moments.within[columns] - share * gaps**2, 0)

    reach = np.maximum(block.max(axis=0) - mean, mean - block.min(axis=0))
    least = np.maximum(moments.within - share * reach**2, 0)
    fragile = np.flatnonzero(least < CANCELLED * moments.within)
    exact = (left_out(fragile)[1] >= CANCELLED * moments.within[fragile]).all(axis=1)
    near, position = _near_percentile(least, moments, settings.offset_percent)
    s0 = order_statistic(left_out(near)[1], position, np.sqrt) / np.sqrt(df)
    exact &= s0 > 0
    scores = np.full((len(rows), sample.n_classes), np.nan)
    if not exact.any():
        return scores

    # Only features that might survive in one of these fits need any more work.
    unit = (np.sqrt(1 / counts - 1 / total) * settings.threshold_scale)[:, None]
    pull = (1 / total - is_own / counts[own])[:, None]
    shifts = moments.shifts + moments.shifts[own] / total
    largest = ((np.abs(shifts) + np.abs(pull) * reach) / unit).max(axis=0)
    smallest_scale = np.sqrt(least / df) + s0[exact].min()
    live = np.flatnonzero((largest > settings.threshold * smallest_scale) & moments.varying)
    limit = np.broadcast_to(settings.threshold, sample.n_features)[live] * unit
    gaps, within = left_out(live)
    spreads = np.sqrt(within / df)
    shifts, own_shift = shifts[:, live], moments.shifts[own, live]
    low = -np.inf if settings.sign_contrast == "positive" else -limit
    high = np.inf if settings.sign_contrast == "negative" else limit
    for row in np.flatnonzero(exact):
        gap, inverse_scale = gaps[row], 1 / (spreads[row] + s0[row])
        offsets = (shifts + pull * gap) * inverse_scale
        offsets -= np.minimum(np.maximum(offsets, low), high)
        centred = (gap + own_shift) * ((total + 1) / total) * inverse_scale
        scores[row] = offsets @ centred - np.einsum("kj,kj->k", offsets, offsets) / 2
    return scores


def _near_percentile(
    least: FloatArray, moments: ClassMoments, percent: float
) -> tuple[IntArray, float]:
    """The varying features that could decide a percentile, and its position among them.

    Without a row, each sum of squares lies between `least` and the whole sample's.
    """
    varying = moments.varying
    position = percent / 100 * (varying.sum() - 1)
    below, above = int(position), int(np.ceil(position))
    low = np.partition(least[varying], below)[below]
    high = np.partition(moments.within[varying], above)[above]
    is_lower = varying & (moments.within < low)
    near = np.flatnonzero(varying & ~is_lower & (least <= high))
    return near, position - np.count_nonzero(is_lower)
