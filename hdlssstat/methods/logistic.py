"""Penalised logistic regression: glmnet's lasso, ridge and elastic net."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hdlssstat.methods.panel import weight_shares
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.postprocess.calibration import covariate_deviations, covariate_scale
from hdlssstat.preprocess.panel import included
from hdlssstat.procedure.contract import HeldOut, Method
from hdlssstat.procedure.folds import training_counts
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.elastic_net import EXACT, ElasticNet, Solution

_STEPS = 20
# The path ends at this share of the penalty at which a lasso's first feature enters.
_LEAST_WIDE, _LEAST_TALL = 1e-2, 1e-4
# No penalty sets a ridge's weights to zero, so its path starts where that of this ratio would.
_LEAST_RATIO = 1e-3
# Between two steps of the path, so many halvings look for the fullest panel.
_HALVINGS = 6


@record("logistic.scale")
@dataclass(frozen=True, eq=False)
class StandardScale:
    """(x - centre) / unit."""

    centre: FloatArray
    unit: FloatArray


@record("logistic.rule")
@dataclass(frozen=True, eq=False)
class LogisticRule:
    """Linear scores in the standardised features whose weights are not zero."""

    features: IntArray  # in the order of the columns
    scale: StandardScale
    weights: FloatArray  # (features, classes)
    intercepts: FloatArray  # (classes,), with the log prior
    penalty: float
    slopes: FloatArray  # (covariates, classes): about their means, and not part of `log_scores`

    @property
    def columns(self) -> IntArray:
        return self.features

    def importance(self, width: int) -> FloatArray:
        return weight_shares(self.features, self.weights, width)

    def log_scores(self, x: Matrix) -> FloatArray:
        directions = self.weights.T / self.scale.unit
        return x.select(self.features).project(self.scale.centre, directions) + self.intercepts


@record("logistic")
@dataclass(frozen=True, eq=False)
class Penalised(Method[LogisticRule]):
    """A `penalty` of None is chosen by cross-validation."""

    penalty: float | None = None
    l1_ratio: float = 1.0
    size: int | None = None  # the path stops before it has more features
    include: BoolArray | None = None  # for each raw feature: whether it goes unpenalised

    @property
    def is_tuned(self) -> bool:
        return self.penalty is None

    @property
    def selects(self) -> bool:
        return self.l1_ratio > 0

    @property
    def fits_covariates(self) -> bool:
        return not self.is_tuned

    def for_panel(self, size: int | None, include: BoolArray | None) -> Penalised | None:
        can_stop = self.is_tuned and self.selects and size is not None
        return replace(self, size=size, include=include) if can_stop else None

    def gains_from_threads(self, rows: int, features: int) -> bool:
        """Its many small steps run in Python."""
        return False

    def needs_calibration(self, sample: Sample) -> bool:
        return self.is_tuned

    def selected(self, rule: LogisticRule) -> IntArray:
        return rule.features[np.argsort(-rule.weights.var(axis=1), kind="stable")]

    def importance(self, rule: LogisticRule, sample: Sample) -> FloatArray:
        return rule.importance(sample.n_features)

    def fit(self, sample: Sample) -> LogisticRule:
        if self.penalty is None:
            return self.fit_and_hold_out(sample)[0]
        return _Path(self, sample).rule(self.penalty)

    def fit_and_hold_out(self, sample: Sample) -> tuple[LogisticRule, HeldOut]:
        if self.penalty is not None:
            rule, held_out = super().fit_and_hold_out(sample)
            return rule, replace(held_out, is_bounded=True, slopes=rule.slopes)
        path = _Path(self, sample)
        features, whole = self.cv_scores(sample, path.penalties)

        def best(rows: BoolArray | bool) -> int:
            return int(np.argmin(log_losses(whole, sample, rows).round(10)))

        chosen, counts = best(True), training_counts(sample, self.inner_folds(sample))
        return path.rule(path.penalties[chosen]), HeldOut(
            features[chosen],
            counts,
            is_bounded=True,  # so that calibration leaves the log odds linear
            retuned=lambda rows: features[best(rows)],
        )

    def path(self, sample: Sample) -> tuple[FloatArray, list[LogisticRule]]:
        """The penalties among which it is tuned, and a rough rule for each."""
        path = _Path(self, sample)
        return path.penalties, path.rules(path.penalties)

    def cv_scores(self, sample: Sample, penalties: FloatArray) -> FloatArray:
        """Held-out log scores without and with the covariates: (2, penalties, rows, classes)."""
        score, folds = partial(self._path_scores, penalties), self.inner_folds(sample)
        scores = held_out_scores(score, sample, folds, 2 * len(penalties))
        return scores.reshape(2, -1, *scores.shape[1:])

    def _path_scores(self, penalties: FloatArray, training: Sample, test: Rows) -> FloatArray:
        path = _Path(self, training)
        rules, covariates = path.rules(penalties), covariate_deviations(test, path.covariate_centre)
        scores = np.stack([rule.log_scores(test.x) for rule in rules])
        return np.concatenate([scores, scores + [covariates @ rule.slopes for rule in rules]])


def log_losses(scores: FloatArray, sample: Sample, among: BoolArray | bool = True) -> FloatArray:
    """The mean of each (rows, classes) in a stack, over rows whose fold knew their class."""
    rows = np.flatnonzero(np.isfinite(scores[0, np.arange(len(sample)), sample.y]) & among)
    weights = (sample.weights * sample.independence)[rows]
    losses = -log_posterior(scores[:, rows])[:, np.arange(len(rows)), sample.y[rows]]
    return losses @ weights / max(weights.sum(), np.finfo(float).tiny)


class _Path:
    """One sample's solutions."""

    def __init__(self, method: Penalised, sample: Sample) -> None:
        moments, count = sample.moments, len(sample)
        self.method, self.sample, self.held = method, sample, included(sample, method.include)
        self.sd = np.sqrt((moments.within + moments.between) / count) * moments.varying
        self.covariate_centre, self.covariate_factor = covariate_scale(sample.rows)
        covariates = (
            covariate_deviations(sample.rows, self.covariate_centre) * self.covariate_factor
        )
        held = (sample.x.dense(self.held) - moments.centre[self.held]) / self.sd[self.held]
        inverse_sd = reciprocal(self.sd)
        inverse_sd[self.held] = 0
        self.net = ElasticNet(
            Residuals(sample.x, 0 * sample.y, moments.centre[None], np.ones(count), inverse_sd),
            np.c_[np.ones(count), held, covariates],
            indicator(sample.y, sample.n_classes),
            sample.precedence[1:] if sample.n_classes == 2 else sample.precedence,
            method.l1_ratio,
        )
        self.start = self.net.start()
        # glmnet shares the penalty of unpenalised columns out among the others.
        rank = np.linalg.matrix_rank(covariates) if covariates.size else 0
        self.factor = (sample.n_features + rank) / max(1, sample.n_features - len(self.held))

    @property
    def _first(self) -> float:
        """The least penalty at which a lasso has no feature."""
        return float(max(self.start.strengths.max(), 1e-8) / self.factor * (1 + 1e-6))

    @cached_property
    def penalties(self) -> FloatArray:
        """Those of a panel end where it is full."""
        first = self._first
        last = first * (_LEAST_WIDE if np.less(*self.sample.x.shape) else _LEAST_TALL)
        steps = np.geomspace(first / max(self.method.l1_ratio, _LEAST_RATIO), last, _STEPS)
        if self.method.size is None:
            return steps
        return np.geomspace(steps[0], self._solutions(steps)[-1][1], _STEPS)

    def rules(self, penalties: FloatArray) -> list[LogisticRule]:
        """Where the panel is full, the last rule stands for the remaining penalties."""
        rules = [self._rule(*found) for found in self._solutions(penalties)]
        return rules + rules[-1:] * (len(penalties) - len(rules))

    def rule(self, penalty: float) -> LogisticRule:
        steps = np.r_[self.penalties[self.penalties > penalty], penalty]
        rough, penalty = self._solutions(steps)[-1]
        exact = self.net.solved(rough, penalty * self.factor, EXACT)
        return self._rule(rough if self._is_too_large(exact) else exact, penalty)

    def _solutions(self, penalties: FloatArray) -> list[tuple[Solution, float]]:
        found = [(self.start, self._first / max(self.method.l1_ratio, _LEAST_RATIO))]
        for penalty, solution in zip(
            penalties, self.net.path(self.start, penalties * self.factor), strict=True
        ):
            if self._is_too_large(solution):
                return [*found[1:], self._fullest(*found[-1], penalty)]
            found.append((solution, float(penalty)))
        return found[1:]

    def _fullest(self, best: Solution, high: float, low: float) -> tuple[Solution, float]:
        for _ in range(_HALVINGS):
            middle = float(np.sqrt(high * low))
            solution = self.net.solved(best, middle * self.factor, EXACT)
            if self._is_too_large(solution):
                low = middle
            else:
                best, high = solution, middle
        return best, high

    def _is_too_large(self, solution: Solution) -> bool:
        size = self.method.size
        return size is not None and len(solution.features) + len(self.held) > size

    def _rule(self, solution: Solution, penalty: float) -> LogisticRule:
        sample, fixed = self.sample, np.split(solution.fixed, [1, 1 + len(self.held)])
        features = np.r_[self.held, solution.features]
        order = np.argsort(features)
        features, weights = features[order], np.vstack([fixed[1], solution.weights])[order]
        return LogisticRule(
            features,
            StandardScale(sample.moments.centre[features], self.sd[features]),
            weights,
            intercepts=fixed[0][0] + sample.log_prior - np.log(sample.counts / len(sample)),
            penalty=penalty,
            slopes=fixed[2] * self.covariate_factor[:, None],
        )
