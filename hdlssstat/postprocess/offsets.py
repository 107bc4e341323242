"""An offset to the scores of each batch that was seen in training."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator
from hdlssstat.numerics.symbolic import Program, Term
from hdlssstat.postprocess.calibration import centred
from hdlssstat.procedure.contract import Adjuster, Adjustment, HeldOut
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.association import probability_real
from hdlssstat.stats.mixes import Mixes


@record("batch_offsets.adjustment")
@dataclass(frozen=True, eq=False)
class Offsets(Adjustment):
    """What is added to the log scores of each known batch. Any other row gets nothing."""

    batches: IntArray
    offsets: FloatArray  # (batches, classes)

    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        return prediction.rescored(prediction.log_posterior + self.of(rows), costs)

    def written(self, scores: list[Term], program: Program) -> list[Term]:
        return [
            s + program.by_batch(self.batches, own, 0)
            for s, own in zip(scores, self.offsets.T, strict=True)
        ]

    def of(self, rows: Rows) -> FloatArray | float:
        batch = rows.context.batch
        return 0.0 if batch is None else (batch[:, None] == self.batches) @ self.offsets


@record("batch_offsets")
@dataclass(frozen=True)
class OffsetBatches(Adjuster):
    """Held-out scores are fitted as batch plus class, and the batch's part is taken away.

    That removes whatever alignment missed, and gives an unbalanced batch back the class effect that
    centring took from it, as far as the classes are believed to differ within batches.
    """

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Offsets, HeldOut]:
        (adjustment,) = batch_offsets(held_out.scores[None], held_out.usable(sample), sample)
        return adjustment, replace(held_out, scores=held_out.scores + adjustment.of(sample.rows))


def batch_offsets(held_out: FloatArray, rows: BoolArray, sample: Sample) -> list[Offsets]:
    """For each of a stack of held-out scores, what takes the batches' part out of some rows."""
    assert sample.batch is not None
    numbers, place = np.unique(sample.batch[rows], return_inverse=True)
    mixes = Mixes.of(indicator(sample.y[rows], sample.n_classes), place)
    scores = (centred(own, np.isfinite(own)) for own in held_out[:, rows])
    return [Offsets(numbers, _offsets(own, place, mixes)) for own in scores]


def _offsets(scores: FloatArray, place: IntArray, mixes: Mixes) -> FloatArray:
    means = mixes.averaging @ scores
    within = scores - means[place]
    effects, is_real = mixes.solver @ within, 0.0
    if np.trace(effects) > 0:
        explained = ((mixes.contrasts @ effects) ** 2).sum() / (within**2).sum()
        is_real = probability_real(explained, len(scores), scores.shape[1] - 1)
    offsets = is_real * mixes.shares @ effects - means
    # They average zero, so that a new batch is scored like an average one.
    offsets -= offsets[place].sum(axis=0) / max(1, len(place))
    # One row cannot tell its batch from itself, and would pass its class on to the next.
    return offsets * (np.bincount(place) > 1)[:, None]
