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
        adjustment = batch_offsets(held_out.scores, held_out.usable(sample), sample)
        return adjustment, replace(held_out, scores=held_out.scores + adjustment.of(sample.rows))


def batch_offsets(held_out: FloatArray, rows: BoolArray, sample: Sample) -> Offsets:
    """What takes the batches' part out of the held-out scores of some rows."""
    assert sample.batch is not None
    numbers, place = np.unique(sample.batch[rows], return_inverse=True)
    scores = centred(held_out[rows], np.isfinite(held_out[rows]))
    members, classes = indicator(place, len(numbers)), indicator(sample.y[rows], sample.n_classes)
    averaging = (members / members.sum(axis=0)).T
    means, mixes = averaging @ scores, averaging @ classes
    within, contrasts = scores - means[place], classes - mixes[place]
    effects = np.linalg.pinv(contrasts, rcond=1e-9) @ within
    is_real = 0.0
    if np.trace(effects) > 0:
        explained = ((contrasts @ effects) ** 2).sum() / (within**2).sum()
        is_real = probability_real(explained, len(scores), sample.n_classes - 1)
    offsets = is_real * mixes @ effects - means
    # They average zero, so that a new batch is scored like an average one.
    offsets -= offsets[place].sum(axis=0) / max(1, len(place))
    # One row cannot tell its batch from itself, and would pass its class on to the next.
    return Offsets(numbers, offsets * (members.sum(axis=0) > 1)[:, None])
