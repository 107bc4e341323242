"""Leave-one-out for shrunken centroids at a fixed threshold, many rows at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, percentile, slices
from hdlssstat.numerics.moments import CANCELLED
from hdlssstat.procedure.sample import Sample

if TYPE_CHECKING:
    from hdlssstat.methods.nsc import CentroidRule, Centroids


def left_out_scores(method: Centroids, sample: Sample, rule: CentroidRule) -> FloatArray:
    """NaN for a row whose removal empties its class, or takes all of a feature's variance."""
    scores = np.full((len(sample), sample.n_classes), np.nan)
    for k in np.flatnonzero(sample.counts > 1):
        members = np.flatnonzero(sample.y == k)
        for part in slices(len(members), 2 * CACHE_CELLS // sample.n_features):
            scores[members[part]] = _rows_of_one_class(method, sample, rule, members[part])
    return scores + sample.log_prior


def _rows_of_one_class(
    method: Centroids, sample: Sample, rule: CentroidRule, rows: IntArray
) -> FloatArray:
    moments, own = sample.moments, sample.y[rows[0]]
    is_own = np.arange(sample.n_classes) == own
    counts, total, df = sample.counts - is_own, len(sample) - 1, moments.residual_df - 1
    gaps = sample.x.detach(rows).dense() - moments.means[own]
    within = np.square(gaps)
    reach = np.sqrt(within.max(axis=0))
    within *= -(counts[own] + 1) / counts[own]
    within += moments.within
    least = within.min(axis=0)
    fragile = np.flatnonzero(least < CANCELLED * moments.within)
    exact = (within[:, fragile] >= CANCELLED * moments.within[fragile]).all(axis=1)
    within[:, fragile] = np.maximum(within[:, fragile], 0)
    varying = within if moments.varying.all() else within[:, moments.varying]
    s0 = percentile(varying, method.offset_percent, np.sqrt) / np.sqrt(df)
    exact &= s0 > 0
    scores = np.full((len(rows), sample.n_classes), np.nan)
    if not exact.any():
        return scores

    # Only features that might survive in one of these fits need any more work.
    unit = (np.sqrt(1 / counts - 1 / total) * rule.contrasts.threshold_scale)[:, None]
    pull = (1 / total - is_own / counts[own])[:, None]
    shifts = moments.shifts + moments.shifts[own] / total
    largest = ((np.abs(shifts) + np.abs(pull) * reach) / unit).max(axis=0)
    smallest_scale = np.sqrt(np.maximum(least, 0) / df) + s0[exact].min()
    live = np.flatnonzero((largest > rule.threshold * smallest_scale) & moments.varying)
    limit = np.broadcast_to(rule.threshold, sample.n_features)[live] * unit
    for row in np.flatnonzero(exact):
        gap, inverse_scale = gaps[row, live], 1 / (np.sqrt(within[row, live] / df) + s0[row])
        offsets = (shifts[:, live] + pull * gap) * inverse_scale
        low = -np.inf if method.sign_contrast == "positive" else -limit
        high = np.inf if method.sign_contrast == "negative" else limit
        offsets -= np.minimum(np.maximum(offsets, low), high)
        centred = (gap + moments.shifts[own, live]) * ((total + 1) / total) * inverse_scale
        scores[row] = offsets @ centred - np.einsum("kj,kj->k", offsets, offsets) / 2
    return scores
