"""Turning a rule's scores into posteriors that held-out rows bear out.

With s the log scores less the log prior, and n_k the size of class k in training:

1. A class-size term c / n_k is added. The noise in a class's mean adds to every distance from it,
   so in many dimensions a rule leans against small classes.
2. Each class's gap g behind the leader becomes log(1 + g / knee). The order stays, but a few far
   rows can no longer force caution on all the others.
3. A multiplier (temperature scaling) and an intercept for each class minimise the log loss.

The log prior is added last, so priors act by Bayes' rule.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator
from hdlssstat.procedure.contract import Adjuster, Adjustment, HeldOut, Method, RuleT
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.logistic import Logistic

# Standard deviations of the priors, for scores of unit spread. The class-size term grows with the
# root of the number of features, so its prior is wide.
_MULTIPLIER_SD, _SIZE_TERM_SD, _INTERCEPT_SD = 5.0, 30.0, 0.7
# A multiplier cannot be negative, so one that is estimated as zero has a posterior mean of this
# many standard errors. With few rows, a rule then still outweighs a slight difference in priors.
_LEAST_MULTIPLIER = 0.8
_KNEE = 0.1  # in units of the scores' spread
# Scores that spread less than this share of their size differ by rounding alone.
_ROUNDING = 1e-9


@record("calibration")
@dataclass(frozen=True, eq=False)
class Calibration(Adjustment):
    """multiplier * compress(log scores + lean) + intercepts. A knee of None compresses nothing."""

    lean: FloatArray  # (classes,): the class-size term, less the rule's own log prior
    knee: float | None
    multiplier: float
    intercepts: FloatArray  # (classes,), with the log prior

    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        return Prediction.of(self.scores(prediction.log_posterior + self.lean), costs)

    def scores(self, leant: FloatArray) -> FloatArray:
        return self.multiplier * _compressed(leant, self.knee) + self.intercepts


@record("calibrate")
@dataclass(frozen=True)
class Calibrate(Adjuster):
    """Unless `always`, a rule that was given in full is left as it is."""

    always: bool

    def is_needed(self, method: Method[RuleT], sample: Sample) -> bool:
        is_selected = any(step.selects for step in sample.steps)
        return self.always or is_selected or method.needs_calibration(sample)

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Calibration, HeldOut]:
        rows = held_out.usable(sample)
        scores, y = held_out.scores[rows] - sample.log_prior, sample.y[rows]
        known = np.isfinite(scores)
        spread = _spread(scores, known, y)
        if spread == 0:
            nothing = Calibration(-sample.log_prior, None, 0.0, sample.log_prior)
            priors = np.where(np.isfinite(held_out.scores), sample.log_prior, held_out.scores)
            return nothing, replace(held_out, scores=priors)
        problem = _problem(y, known, sample.evidence[rows], sample.counts)

        # Sizes are in units that give the term a prior of the same width for any number of rows.
        unit = np.sqrt(np.mean(1 / sample.counts))
        sizes = 1 / np.maximum(held_out.counts, 1) / unit
        terms = np.stack([centred(scores, known) / spread, centred(sizes, known)])
        (strength, _), _ = _with_size_term(problem, terms).fit()
        # A rule that separates the classes well is presumed to lean against small ones as much as
        # their proportions do. With no signal, the proportions must stand.
        presumed = -min(1.0, strength**2) * problem.offset
        problem = replace(problem, offset=problem.offset + presumed)
        (multiplier, size_term), _ = _with_size_term(problem, terms).fit()
        size_term *= spread / multiplier

        knee = None if held_out.is_bounded else _KNEE * spread
        leant = held_out.scores - sample.log_prior + size_term * sizes
        shaped = centred(_compressed(leant[rows], knee), known)
        size = max(np.sqrt((shaped**2).sum() / known.sum()), _ROUNDING * spread)
        (multiplier,), coefficients = _with_intercepts(problem, shaped / size).fit()
        calibration = Calibration(
            lean=size_term / sample.counts / unit - sample.log_prior,
            knee=knee,
            multiplier=float(multiplier / size),
            intercepts=coefficients[0] + presumed + sample.log_prior,
        )
        return calibration, replace(held_out, scores=calibration.scores(leant))


def centred(scores: FloatArray, known: BoolArray) -> FloatArray:
    """Scores less each row's mean, with zero for a class that the row's fold did not have."""
    scores = np.where(known, scores, 0.0)
    means = scores.sum(axis=-1, keepdims=True) / known.sum(axis=1, keepdims=True)
    return np.where(known, scores - means, 0)


def smoothed_labels(y: IntArray, known: BoolArray, weights: FloatArray) -> FloatArray:
    """By Laplace's rule, so that a few rows, perfectly separated, cannot justify certainty."""
    smoothing = 1 / (weights.sum() + 2)
    even = known / known.sum(axis=1, keepdims=True)
    return (1 - smoothing) * indicator(y, known.shape[1]) + smoothing * even


def _compressed(scores: FloatArray, knee: float | None) -> FloatArray:
    if knee is None:
        return scores
    return -np.log1p((scores.max(axis=1, keepdims=True) - scores) / knee)


def _spread(scores: FloatArray, known: BoolArray, y: IntArray) -> float:
    """How much the scores vary from row to row, with the classes weighted alike."""
    if len(y) == 0:
        return 0.0
    scores, weights = centred(scores, known), 1 / np.bincount(y)[y]
    deviations = np.where(known, scores - np.average(scores, 0, weights), 0)
    spread = float(np.sqrt(np.average(deviations**2, 0, weights).mean()))
    return spread if spread > _ROUNDING * max(np.abs(scores).max(), _ROUNDING) else 0.0


def _problem(y: IntArray, known: BoolArray, weights: FloatArray, counts: IntArray) -> Logistic:
    """The held-out labels under the classes' proportions, with nothing yet to predict them."""
    none = np.empty(0)
    return Logistic(
        targets=smoothed_labels(y, known, weights),
        weights=weights,
        known=known,
        offset=np.log(counts) - np.log(counts).mean(),
        terms=np.empty((0, *known.shape)),
        term_sds=none,
        floors=none,
        design=np.empty((len(y), 0)),
        design_sds=none,
    )


def _floor(problem: Logistic) -> float:
    return _LEAST_MULTIPLIER / float(np.sqrt(problem.weights.sum() + 2))


def _with_size_term(problem: Logistic, terms: FloatArray) -> Logistic:
    sds, floors = np.array([_MULTIPLIER_SD, _SIZE_TERM_SD]), np.array([_floor(problem), 0])
    return replace(problem, terms=terms, term_sds=sds, floors=floors)


def _with_intercepts(problem: Logistic, scores: FloatArray) -> Logistic:
    return replace(
        problem,
        terms=scores[None],
        term_sds=np.array([_MULTIPLIER_SD]),
        floors=np.array([_floor(problem)]),
        design=np.ones((len(scores), 1)),
        design_sds=np.array([_INTERCEPT_SD]),
    )
