"""Nearest class means, with outlying rows weighed down in training and given no opinion after."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from hdlssstat.methods.auto.ridge import RidgeRule
from hdlssstat.methods.auto.scales import RowShape, Scale
from hdlssstat.methods.auto.stack import Data, TrainingSets, training_sets
from hdlssstat.numerics.arrays import FloatArray, IntArray, row_norms
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold
from hdlssstat.records import record
from hdlssstat.stats.wild import ROW_REACH, wild_limit

_LEAST_WEIGHT = 1e-3  # so that a class of outliers still has a mean
_LEAST_SD = 0.01  # of the log spread, which most rows of discrete data may share


@record("auto.trimmed")
@dataclass(frozen=True, eq=False)
class TrimmedRule:
    """Linear scores on `scale`, times the row's weight."""

    spread: RowShape
    median: float
    sd: float
    scale: Scale
    linear: RidgeRule

    @property
    def columns(self) -> IntArray:
        return np.arange(len(self.spread.centre))

    def log_scores(self, x: Matrix) -> FloatArray:
        weights = _weights((self.spread.apply(x).values[:, 0] - self.median) / self.sd)
        return weights[:, None] * self.linear.log_scores(self.scale.apply(x))


def fit_trimmed(
    data: Data,
    folds: Sequence[Fold],
    scale: Scale,
    spread: RowShape,
    spreads: FloatArray,
) -> tuple[TrimmedRule, FloatArray, FloatArray]:
    """The rule, its held-out scores, and each feature's part in the distances between means.

    `data` are on the `scale`. `spreads` are the training rows', each measured without itself.
    """
    median = float(np.median(spreads))
    sd = max(float(np.median(np.abs(spreads - median)) / special.ndtri(0.75)), _LEAST_SD)
    weights = _weights((spreads - median) / sd)
    held_out = np.full((len(weights), len(data.class_rows)), np.nan)
    for training, tested in training_sets(data, folds, 1, weights):
        sets = TrainingSets(data, training, tested)
        linear, _, within = sets.totals()
        # As in the ridge members, the noise in a class mean's length is taken out.
        noise = within / sets.df * row_norms(sets.averages)
        intercepts = (noise - sets.squared_lengths(linear)) / 2
        sets.record(held_out, linear - sets.mean[:, None] @ linear, intercepts)
    centre, shifts = sets.last_means()
    rule = TrimmedRule(spread, median, sd, scale, RidgeRule(centre, shifts, intercepts[-1]))
    return rule, weights[:, None] * held_out, sets.counts[-1] @ shifts**2


def _weights(z: FloatArray) -> FloatArray:
    """From robust z-scores of rows' spreads: one up to half way to wild, then ever less."""
    return np.clip(2 * (1 - z / wild_limit(ROW_REACH)), _LEAST_WEIGHT, 1)
