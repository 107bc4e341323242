"""Turning a rule's scores into posteriors that held-out rows bear out.

With s the log scores less the log prior, and n_k the size of class k in training:

1. A class-size term c / n_k is added. The noise in a class's mean adds to every distance from it,
   so in many dimensions a rule leans against small classes.
2. Each class's gap g behind the leader becomes log(1 + g / knee). The order stays, but a few far
   rows can no longer force caution on all the others. Where there are none, the knee is wide.
3. A multiplier (temperature scaling) and an intercept for each class minimise the log loss.
   Covariates enter this regression beside the scores, which is pre-validation (Tibshirani and
   Efron, 2002): however many, the features count only for what they show on held-out rows.

The log prior is added last, so priors act by Bayes' rule.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, reciprocal
from hdlssstat.numerics.symbolic import Program, Term, call, total
from hdlssstat.procedure.contract import Adjuster, Adjustment, HeldOut, Method, RuleT
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.association import class_mixes
from hdlssstat.stats.logistic import Logistic

# Standard deviations of the priors, for scores of unit spread. The class-size term grows with the
# root of the number of features, so its prior is wide.
_MULTIPLIER_SD, _SIZE_TERM_SD, _INTERCEPT_SD = 5.0, 30.0, 0.7
# A multiplier cannot be negative, so one that is estimated as zero has a posterior mean of this
# many standard errors. It is the floor in the fits that choose the class-size term and the knee.
_LEAST_MULTIPLIER = 0.8
# For standardised covariates. The first is wide enough for the strongest in practice.
_COVARIATE_SDS = 1.5 / 2.0 ** np.arange(5)
# A pool may be surer than its members, which were scored with smoothed labels and on fewer rows.
_POOL_MULTIPLIER, _POOL_MULTIPLIER_SD = 1.4, 0.2
# In units of the scores' spread, each with its log prior. The second leaves them nearly linear.
_KNEES = {0.1: 0.0, 3.0: -1.0}
# Scores that spread less than this share of their size differ by rounding alone.
_ROUNDING = 1e-9


class _Shape(NamedTuple):
    """Held-out scores, compressed at a knee and divided by their size."""

    knee: float | None
    scores: FloatArray
    size: float
    log_prior: float = 0.0


@record("calibration")
@dataclass(frozen=True, eq=False)
class Calibration(Adjustment):
    """multiplier * compress(log scores + shift) + (covariates - centre) @ slopes + intercepts."""

    shift: FloatArray  # (classes,): the class-size term, less the rule's own log prior
    knee: float | None  # None compresses nothing
    multiplier: float
    intercepts: FloatArray  # (classes,), with the log prior
    centre: FloatArray  # (covariates,): their means, which also stand in for missing values
    slopes: FloatArray  # (covariates, classes)

    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        return prediction.rescored(self.scores(prediction.log_posterior + self.shift, rows), costs)

    def scores(self, shifted: FloatArray, rows: Rows) -> FloatArray:
        others = self.intercepts + self.deviations(rows) @ self.slopes
        return self.multiplier * _compressed(shifted, self.knee) + others

    def written(self, scores: list[Term], program: Program) -> list[Term]:
        scores = [
            program.let("Raw score", s + shift) for s, shift in zip(scores, self.shift, strict=True)
        ]
        if self.knee is not None:
            top = program.let("Top raw score", call("max", *scores))
            scores = [0 - call("log1p", (top - score) / self.knee) for score in scores]
        return [
            total([s * self.multiplier, intercept, *map(mul, program.covariates, slopes)])
            for s, intercept, slopes in zip(scores, self.intercepts, self.slopes.T, strict=True)
        ]

    def stretch(self, scores: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
        """By what factor each row's gap between two classes' log scores is multiplied."""
        shifted, rows = scores + self.shift, np.arange(len(scores))
        if self.knee is None:
            return np.full(len(scores), self.multiplier)
        behind = self.knee + shifted.max(axis=1, keepdims=True) - shifted
        # The slope of the logarithm's secant between the two, or of its tangent where they tie.
        secant = 1 / special.exprel(np.log(behind[rows, second] / behind[rows, first]))
        return self.multiplier * secant / behind[rows, first]

    def deviations(self, rows: Rows) -> FloatArray:
        return covariate_deviations(rows, self.centre)


@record("calibrate")
@dataclass(frozen=True)
class Calibrate(Adjuster):
    """Unless `always`, a rule that was given in full is left as it is."""

    always: bool

    def is_needed(self, method: Method[RuleT], sample: Sample) -> bool:
        return self.always or sample.is_selected or method.needs_calibration(sample)

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Calibration, HeldOut]:
        rows = held_out.usable(sample)
        scores = held_out.scores - sample.log_prior
        known = np.isfinite(scores[rows])
        spread = _spread(scores[rows], known, sample.y[rows])
        problem, size_term = _problem(sample, rows, known), 0.0
        balancing: FloatArray = np.zeros(sample.n_classes)
        if spread > 0:
            size_term, balancing = _fit_size_term(
                problem, scores[rows] / spread, held_out.counts, sample
            )
            size_term *= spread
            scores = scores + size_term / np.maximum(held_out.counts, 1)

        centre, inverse_sd = covariate_scale(sample.rows)
        covariates = covariate_deviations(sample.rows, centre)[rows] * inverse_sd
        problem = replace(
            problem,
            offset=problem.offset + balancing,
            term_sds=np.array([_MULTIPLIER_SD]),
            floors=np.array([_floor(problem)]),
            design=np.c_[np.ones(len(covariates)), covariates],
        )
        shapes = _shapes(scores[rows], known, spread, held_out.is_bounded)
        shape, problem = _likeliest(problem, shapes)
        if held_out.is_calibrated and spread > 0:
            multiplier, coefficients = _fit_pool(problem, sample.y[rows], shape.size)
        else:
            # Few rows often put its mode at zero, which would give every call to the largest class.
            (multiplier,), coefficients = problem.fit_mean()
        calibration = Calibration(
            shift=size_term / sample.counts - sample.log_prior,
            knee=shape.knee,
            multiplier=float(multiplier / shape.size),
            intercepts=coefficients[0] + balancing + sample.log_prior,
            centre=centre,
            slopes=coefficients[1:] * inverse_sd[:, None],
        )
        with np.errstate(invalid="ignore"):  # a multiplier of zero may meet minus infinity
            calibrated = calibration.scores(scores, sample.rows)
        calibrated = np.where(np.isfinite(scores), calibrated, scores)
        return calibration, replace(held_out, scores=calibrated)


@record("add_covariates")
@dataclass(frozen=True)
class AddCovariates(Adjuster):
    """The covariates' effects as the rule itself fitted them, and nothing else."""

    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Calibration, HeldOut]:
        assert held_out.slopes is not None
        none, centre = np.zeros(sample.n_classes), covariate_scale(sample.rows)[0]
        calibration = Calibration(none, None, 1.0, none, centre, held_out.slopes)
        scores = calibration.scores(held_out.scores, sample.rows)
        return calibration, replace(held_out, scores=scores)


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


def log_mixes(sample: Sample) -> FloatArray:
    """The log class sizes in each row's batch, with one more row of the whole sample's mix.

    With these as offsets, only differences within batches earn weight.
    """
    batch = np.zeros(len(sample), np.intp) if sample.batch is None else sample.batch
    mixes = class_mixes(sample.y, batch, sample.n_classes)
    return np.log(mixes + sample.counts / len(sample))[batch]


def _problem(sample: Sample, rows: BoolArray, known: BoolArray) -> Logistic:
    """The held-out labels, with nothing yet to predict them but the classes' proportions."""
    none, weights = np.empty(0), sample.independence[rows]
    return Logistic(
        targets=smoothed_labels(sample.y[rows], known, weights),
        weights=weights,
        known=known,
        offset=log_mixes(sample)[rows],
        terms=np.empty((0, *known.shape)),
        term_sds=none,
        floors=none,
        design=np.empty((len(known), 0)),
        design_sds=none,
    )


def _fit_size_term(
    problem: Logistic, scores: FloatArray, counts: FloatArray, sample: Sample
) -> tuple[float, FloatArray]:
    """The class-size term c, for scores of unit spread; and the balancing intercepts."""
    # In this unit, the term's prior suits any number of rows.
    unit = np.sqrt(np.mean(1 / sample.counts))
    terms = [centred(term, problem.known) for term in (scores, 1 / np.maximum(counts, 1) / unit)]
    sds, floors = np.array([_MULTIPLIER_SD, _SIZE_TERM_SD]), np.array([_floor(problem), 0])
    problem = replace(problem, terms=np.stack(terms), term_sds=sds, floors=floors)
    (strength, _), _ = problem.fit()
    # A rule that separates the classes well is presumed to lean against small ones as much as
    # their proportions do. With no signal, the proportions must stand.
    logs = np.log(sample.counts)
    balancing = min(1.0, strength**2) * (logs.mean() - logs)
    (multiplier, size_term), _ = problem.near(offset=problem.offset + balancing).fit()
    return float(size_term / multiplier / unit), balancing


def _shapes(scores: FloatArray, known: BoolArray, spread: float, is_bounded: bool) -> list[_Shape]:
    if spread == 0:
        return [_Shape(None, np.zeros(known.shape), np.inf)]
    knees = {None: 0.0} if is_bounded else {k * spread: prior for k, prior in _KNEES.items()}
    shapes = []
    for knee, log_prior in knees.items():
        shaped = centred(_compressed(scores, knee), known)
        size = np.sqrt((shaped**2).sum() / known.sum())
        shapes.append(_Shape(knee, shaped / size, size, log_prior))
    return shapes


def _likeliest(problem: Logistic, shapes: list[_Shape]) -> tuple[_Shape, Logistic]:
    """The shape, and the covariates' prior, that make the labels likeliest.

    Idle covariates then give no certainty.
    """
    count = problem.design.shape[1] - 1
    priors = [np.r_[_INTERCEPT_SD, np.full(count, sd)] for sd in _COVARIATE_SDS]
    options = [
        (shape, replace(problem, terms=shape.scores[None], design_sds=sds))
        for shape, sds in product(shapes, priors if count else priors[:1])
    ]
    if len(options) == 1:
        return options[0]
    return max(options, key=lambda option: option[0].log_prior + option[1].log_evidence())


def _floor(problem: Logistic) -> float:
    return _LEAST_MULTIPLIER / float(np.sqrt(problem.weights.sum() + 2))


def _fit_pool(problem: Logistic, y: IntArray, size: float) -> tuple[float, FloatArray]:
    """The same fit for scores that were nearly log posteriors until they were divided by `size`.

    The multiplier's prior guards against certainty, so the labels are not smoothed.
    """
    expected = _POOL_MULTIPLIER * size
    (excess,), coefficients = replace(
        problem,
        targets=indicator(y, problem.known.shape[1]),
        offset=problem.offset + expected * problem.terms[0],
        term_sds=np.array([_POOL_MULTIPLIER_SD * size]),
        floors=np.array([-expected]),
    ).fit()
    return float(expected + excess), coefficients


def covariate_scale(rows: Rows) -> tuple[FloatArray, FloatArray]:
    """Each covariate's mean, and one over its SD, from the values that are there."""
    if rows.context.covariates is None:
        return np.empty(0), np.empty(0)
    values = np.ma.masked_invalid(rows.context.covariates)
    varies = np.ma.filled(np.ma.ptp(values, axis=0) > 0, False)
    sd = np.where(varies, np.ma.filled(values.std(axis=0), 0), 0)
    return np.ma.filled(values.mean(axis=0), 0), reciprocal(sd)


def covariate_deviations(rows: Rows, centre: FloatArray) -> FloatArray:
    if rows.context.covariates is None:
        return np.zeros((len(rows), len(centre)))
    return np.nan_to_num(rows.context.covariates - centre)
