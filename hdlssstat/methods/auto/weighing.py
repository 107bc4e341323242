"""Weighing the members by their held-out scores."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from hdlssstat.methods.auto.calibration import LogLoss
from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.postprocess.calibration import centred, log_mixes
from hdlssstat.postprocess.offsets import batch_offsets
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.sample import Sample

# Losses are totals over rows, in nats. A member this much worse gets 1/e of the weight.
_TEMPERATURE = 2.0
# This share of the starting weights ignores the losses: a member that is poor alone may add much.
_EVEN_SHARE = 0.25
_LEAST_WEIGHT, _LEAST_MULTIPLIER = 1e-3, 1e-2


class Weights(NamedTuple):
    """For each member."""

    coefficients: FloatArray  # of its scores, in the pool
    weights: FloatArray  # the same for scores of unit size, adding up to one
    errors: FloatArray
    log_losses: FloatArray
    evidence: FloatArray  # nats gained over the class proportions, on all the rows


@dataclass(frozen=True, eq=False)
class Contest:
    """The members' held-out scores, and their weights before any row is seen."""

    scores: FloatArray  # (members, rows, classes)
    priors: FloatArray

    @cached_property
    def known(self) -> BoolArray:
        """For each row, the classes that its fold had; none for a row in no fold."""
        return np.isfinite(self.scores.sum(axis=0))

    def usable(self, sample: Sample) -> BoolArray:
        return self.known[np.arange(len(sample)), sample.y]

    def within_batches(self, sample: Sample) -> Contest:
        """A member that can tell the batch would otherwise get credit for the batch's mix."""
        if sample.batch is None:
            return self
        offsets = batch_offsets(self.scores, self.usable(sample), sample)
        return Contest(self.scores + [own.of(sample.rows) for own in offsets], self.priors)

    def pooled(self, sample: Sample, coefficients: FloatArray) -> FloatArray:
        """The weighted sums, as held-out log scores."""
        rows, pooled = self.usable(sample), np.full(self.known.shape, np.nan)
        sums = np.tensordot(coefficients, centred(self.scores[:, rows], self.known[rows]), 1)
        pooled[rows] = np.where(self.known[rows], sums, -np.inf)
        return pooled + sample.log_prior

    def weigh(self, sample: Sample, rows: BoolArray) -> Weights:
        """Few rows can say little more than which members are good, so the shares start from that.

        With more, stacking finds the members that add to each other, as location and spread do.
        """
        y, scores, proportions = sample.y[rows], self.scores[:, rows], np.log(sample.counts)
        mixes = log_mixes(sample)[rows] - proportions
        loss = LogLoss(y, self.known[rows], mixes, sample.independence[rows])
        unit_scores, factors = loss.standardised(scores)
        multipliers = np.maximum(loss.multipliers(unit_scores), _LEAST_MULTIPLIER)
        calibrated = multipliers[:, None, None] * unit_scores
        losses = loss.loss(calibrated)
        by_merit = special.softmax(np.log(self.priors) - losses / _TEMPERATURE)
        start = (1 - _EVEN_SHARE) * by_merit + _EVEN_SHARE * self.priors / self.priors.sum()
        sizes = loss.stacked(calibrated, start, _TEMPERATURE) * multipliers
        sizes[sizes < _LEAST_WEIGHT * sizes.sum()] = 0
        errors = losses * np.nan
        if len(y):
            errors = Prediction.of(scores, precedence=sample.precedence).losses(y).mean(axis=1)
        return Weights(
            coefficients=sizes * factors,
            weights=sizes / sizes.sum(),
            errors=errors,
            log_losses=losses / max(1, loss.weights.sum()),
            evidence=loss.loss(proportions) - loss.loss(calibrated + proportions),
        )
