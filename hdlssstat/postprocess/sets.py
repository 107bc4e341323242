"""Prediction sets, by cross-conformal prediction (Vovk, 2015) within each class."""

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.stats.metrics import log_odds, lower_quantile


def prediction_sets(new: Prediction, held_out: Prediction, y: IntArray, level: float) -> BoolArray:
    """For each new row, the classes whose held-out members were at least as doubtful often enough.

    A class with too few rows to show that by itself shares the limit of all the rows.
    """
    odds, own = _odds(new), _odds(held_out)[0, np.arange(len(y)), y]
    # A class's only row has no class to go to when held out, and says nothing about new rows.
    known = own > -np.inf
    pooled = lower_quantile(own[known], 1 - level) if _is_enough(known.sum(), level) else -np.inf
    by_class = (own[known & (y == k)] for k in range(odds.shape[1]))
    limits = [
        lower_quantile(scores, 1 - level) if _is_enough(len(scores), level) else pooled
        for scores in by_class
    ]
    sets = odds >= limits
    sets[np.arange(len(sets)), new.leading] |= ~sets.any(axis=1)
    return sets


def _is_enough(count: int, level: float) -> bool:
    return round((count + 1) * (1 - level), 9) >= 1


def _odds(prediction: Prediction) -> FloatArray:
    logs = prediction.log_posterior
    return np.stack([log_odds(logs, k) for k in range(logs.shape[-1])], axis=-1)
