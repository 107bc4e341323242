"""A constant added to each class's log score: for a site, or for a population's own priors."""

from __future__ import annotations

from dataclasses import dataclass

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.symbolic import Program, Term
from hdlssstat.procedure.contract import Adjustment
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.records import record


@record("shift")
@dataclass(frozen=True, eq=False)
class Shift(Adjustment):
    values: FloatArray  # (classes,)

    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        return prediction.rescored(prediction.log_posterior + self.values, costs)

    def written(self, scores: list[Term], program: Program) -> list[Term]:
        return [score + value for score, value in zip(scores, self.values, strict=True)]
