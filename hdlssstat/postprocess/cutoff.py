"""A cut-off on one class's odds, set from held-out scores for a sensitivity or a specificity."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.procedure.contract import Adjuster, Adjustment, HeldOut
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.metrics import log_odds, lower_quantile


@record("cutoff.adjustment")
@dataclass(frozen=True)
class Cutoff(Adjustment):
    """A row whose log odds of the positive class reach `log_odds` is called that class."""

    positive: int | None  # None if the rows that were fitted had none of that class
    log_odds: float

    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        if self.positive is None:
            return prediction
        reached = log_odds(prediction.log_posterior, self.positive) >= self.log_odds
        return prediction.with_cutoff(self.positive, reached)


@record("cutoff")
@dataclass(frozen=True)
class SetCutoff(Adjuster):
    """`measure` is "sensitivity" or "specificity", which new rows should reach on average."""

    positive: str
    measure: str
    target: float

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Cutoff, HeldOut]:
        if self.positive not in sample.classes:
            return Cutoff(None, 0.0), held_out
        positive = sample.classes.index(self.positive)
        rows = held_out.usable(sample)
        odds, judged = (
            log_odds(log_posterior(held_out.scores[rows]), positive),
            self._judged(sample)[rows],
        )
        if self.measure == "sensitivity":
            return Cutoff(positive, self._limit(odds[judged], odds[~judged])), held_out
        # Rows that tie with the cut-off are called positive, so it goes just above them.
        highest = -self._limit(-odds[judged], -odds[~judged])
        return Cutoff(positive, float(np.nextafter(highest, np.inf))), held_out

    def _limit(self, judged: FloatArray, others: FloatArray) -> float:
        """What the target share of the judged rows reach; lower, if a wide gap lies below that."""
        limit = lower_quantile(judged, 1 - self.target)
        if not (len(judged) and len(others) and np.isfinite([*judged, others.max()]).all()):
            return limit
        return min(limit, float((limit + others.max()) / 2 + judged.std()))

    def require_rows(self, sample: Sample) -> None:
        """A new row falls beyond the most extreme of n others once in n + 1 times."""
        needed = math.ceil(round(1 / (1 - self.target), 9)) - 1
        judged = self._judged(sample)
        count = judged.sum() if sample.groups is None else len(np.unique(sample.groups[judged]))
        if count < needed:
            unit = "rows" if sample.groups is None else "independent groups"
            whose = "of" if self.measure == "sensitivity" else "that are not"
            raise DataError(
                f"A {self.measure} of {self.target:g} needs at least {needed} {unit} {whose} "
                f"{self.positive!r} to set the cut-off from, and there are {count}. Collect more, "
                f"or ask for at most {math.floor(100 * count / (count + 1)) / 100:g}."
            )

    def _judged(self, sample: Sample) -> BoolArray:
        is_positive = sample.y == sample.classes.index(self.positive)
        return is_positive if self.measure == "sensitivity" else ~is_positive
