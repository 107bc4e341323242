"""The ensemble's shrunken centroids, with a threshold set by the noise."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hdlssstat.methods.auto.stack import Data, training_sets
from hdlssstat.methods.nsc import Centroids
from hdlssstat.numerics.arrays import FloatArray, percentile, reciprocal, row_norms
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.sample import Sample

_MIXED_UNITS = 30


def against_noise(sample: Sample) -> Centroids:
    spreads = np.sqrt(sample.moments.total_variance[sample.moments.varying])
    low, high = np.quantile(spreads, [0.1, 0.9])
    # An offset common to all features suits only features in one unit. It halves d.
    offset_percent, d_per_t = (50.0, 0.5) if high < _MIXED_UNITS * low else (0.0, 1.0)
    noise = np.sqrt(2 * np.log(len(spreads)))  # about the largest t that chance gives
    return Centroids(float(0.75 * noise * d_per_t), offset_percent)


def scores_in_folds(method: Centroids, data: Data, folds: Sequence[Fold]) -> FloatArray:
    """What refits would give, from all the folds at once; NaN where an SD is zero."""
    held_out = np.full((len(data.y), len(data.class_rows)), np.nan)
    for training, tested in training_sets(data, folds, 1):
        stack = data.stack(training, tested)
        _, shifts, total, _, within = stack.moments
        spreads, varying = np.sqrt(within / stack.df), total > 0
        s0 = [percentile(own[own > 0], method.offset_percent) for own in spreads]
        inverse_scale = reciprocal((spreads + np.array(s0)[:, None]) * varying)[:, None]
        errors = np.sqrt((reciprocal(stack.counts) - reciprocal(stack.sizes)).clip(0))
        offsets, limits = shifts * inverse_scale, errors[..., None] * (method.threshold or 0)
        offsets -= offsets.clip(-limits, limits)
        linear = stack.along(offsets * inverse_scale)
        linear -= stack.mean[:, None] @ linear
        linear[~varying.any(axis=1) | (varying & (within <= 1e-6 * total)).any(axis=1)] = np.nan
        stack.record(held_out, linear, -row_norms(offsets) / 2)
    return held_out
