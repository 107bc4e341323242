"""Cut-offs on one class's odds: set by hand, or from held-out scores for targets."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.procedure.contract import Adjuster, Adjustment, HeldOut
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.metrics import log_odds, lower_quantile


@record("cutoff.adjustment")
@dataclass(frozen=True)
class Cutoff(Adjustment):
    """A row whose log odds of the positive class reach `log_odds` is called that class.

    One that reaches only `lower` is in the grey zone, and gets no call.
    """

    positive: int | None  # None if the rows that were fitted had none of that class
    log_odds: float
    lower: float | None = None

    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        if self.positive is None:
            return prediction
        odds = log_odds(prediction.log_posterior, self.positive)
        called = prediction.with_cutoff(self.positive, odds >= self.log_odds).called
        if self.lower is not None:
            called = np.where((self.lower <= odds) & (odds < self.log_odds), NO_CALL, called)
        return replace(prediction, called=called)

    def moved(self, by: float) -> Cutoff:
        lower = None if self.lower is None else _moved(self.lower, by)
        return Cutoff(self.positive, _moved(self.log_odds, by), lower)


@record("cutoff.given")
@dataclass(frozen=True)
class GivenCutoff(Adjuster):
    """One posterior of the positive class, or the two ends of a grey zone."""

    needs_scores = False

    positive: str
    risks: tuple[float, ...]

    @property
    def has_grey_zone(self) -> bool:
        return len(self.risks) > 1

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Cutoff, HeldOut]:
        return self.among(sample.classes), held_out

    def among(self, classes: tuple[str, ...]) -> Cutoff:
        positive = classes.index(self.positive) if self.positive in classes else None
        *lower, upper = np.round(special.logit(self.risks), 10).tolist()
        return Cutoff(positive, upper, *lower)


@record("cutoff")
@dataclass(frozen=True)
class SetCutoff(Adjuster):
    """`targets` has a sensitivity, a specificity or both, for new rows to reach.

    They are reached on average; or all together, in the share `confidence` of studies.
    """

    positive: str
    targets: dict[str, float]
    confidence: float | None = None

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Cutoff, HeldOut]:
        if self.positive not in sample.classes:
            return Cutoff(None, 0.0), held_out
        positive, rows = sample.classes.index(self.positive), held_out.usable(sample)
        odds, limits = log_odds(log_posterior(held_out.scores[rows]), positive), {}
        for measure, target in self.targets.items():
            judged = self._judged(sample, measure)
            share = self._share_beyond(target, _independent(sample, judged & rows))
            own, others = odds[judged[rows]], odds[~judged[rows]]
            if measure == "sensitivity":
                limits[measure] = _limit(own, others, share)
            else:  # rows that tie with the cut-off are called positive, so it goes just above them
                limits[measure] = float(np.nextafter(-_limit(-own, -others, share), np.inf))
        lower, upper = limits.get("sensitivity"), limits.get("specificity")
        if lower is not None and upper is not None and lower < upper:
            return Cutoff(positive, upper, lower), held_out
        # Where the two limits cross, any one cut-off between them meets both targets.
        return Cutoff(positive, float(np.mean(list(limits.values())))), held_out

    @property
    def has_grey_zone(self) -> bool:
        return len(self.targets) > 1

    def require_rows(self, sample: Sample) -> None:
        """A new row falls beyond the most extreme of n others once in n + 1 times."""
        for measure, target in self.targets.items():
            count = _independent(sample, self._judged(sample, measure))
            needed, most, aim = (
                1 / (1 - target) - 1,
                count / (count + 1),
                f"{measure} of {target:g}",
            )
            if self.confidence is not None:
                needed = math.log(1 - self._each_confidence) / math.log(target)
                most = (1 - self._each_confidence) ** (1 / count)
                aim += f", with a confidence of {self.confidence:g},"
            if count < (needed := math.ceil(round(needed, 9))):
                unit = "rows" if sample.groups is None else "independent groups"
                whose = "of" if measure == "sensitivity" else "that are not"
                raise DataError(
                    f"A {aim} needs at least {needed} {unit} {whose} {self.positive!r} to set the "
                    f"cut-off from, and there are {count}. Collect more, or ask for at most "
                    f"{math.floor(100 * most) / 100:g}."
                )

    @property
    def _each_confidence(self) -> float:
        """The targets rest on different rows, so their chances multiply."""
        return (self.confidence or 0) ** (1 / len(self.targets))

    def _share_beyond(self, target: float, count: int) -> float:
        """The quantile of `count` scores to cut at (Tong, Feng and Li, 2018, with a confidence)."""
        if self.confidence is None:
            return 1 - target
        chances = special.bdtrc(np.arange(count), count, 1 - target)  # that the k-th least will do
        return max(1, int((chances >= self._each_confidence).sum())) / (count + 1)

    def _judged(self, sample: Sample, measure: str) -> BoolArray:
        is_positive = sample.y == sample.classes.index(self.positive)
        return is_positive if measure == "sensitivity" else ~is_positive


def _moved(limit: float, by: float) -> float:
    """Rows that tie at a limit, or just below it, stay on their side however sums are rounded."""
    if limit > round(limit, 10):  # log odds have ten places, so it lies just above some of them
        return math.nextafter(round(float(limit + by) + 2e-10, 10), math.inf)
    return round(float(limit + by) - 2e-10, 10)


def _independent(sample: Sample, rows: BoolArray) -> int:
    return int(rows.sum()) if sample.groups is None else len(np.unique(sample.groups[rows]))


def _limit(judged: FloatArray, others: FloatArray, share: float) -> float:
    """What all but a share of the judged rows reach; lower, if a wide gap lies below that."""
    limit = lower_quantile(judged, share)
    if not (len(judged) and len(others) and np.isfinite([*judged, others.max()]).all()):
        return limit
    return min(limit, (limit + float(others.max())) / 2 + float(judged.std()))
