"""Logistic regression under an elastic-net penalty, on standardised features.

Each Newton step is a weighted least-squares problem, which scikit-learn's coordinate descent
solves on a few features. The gradient of every other feature then shows whether it must join them.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.numerics.scores import log_posterior

# Steps end once no probability changes by this much: on the way along a path, and at its end.
ROUGH, EXACT = 1e-3, 1e-10
_MOST_STEPS, _MOST_HALVINGS, _MOST_SWEEPS = 500, 20, 500
# It keeps a step finite where rows are fitted perfectly, and does not move the optimum.
_LEAST_WEIGHT, _DAMPING = 1e-5, 1e-9
# Features that nearly qualify are tried at once, which mostly spares a second pass over them all.
_NEARLY, _LEAST_TRIED = 0.8, 50


@dataclass(frozen=True, eq=False)
class Solution:
    """The scores are z[:, features] @ weights + unpenalised @ fixed."""

    features: IntArray
    weights: FloatArray  # (features, classes)
    fixed: FloatArray  # (unpenalised columns, classes)
    scores: FloatArray  # (rows, classes)
    strengths: FloatArray  # for every feature: the penalty below which it would enter a lasso


@dataclass(frozen=True, eq=False)
class ElasticNet:
    """Minimises mean log loss + penalty × Σ (l1_ratio |w| + (1 − l1_ratio) w² / 2)."""

    z: Residuals  # the standardised features
    unpenalised: FloatArray  # (rows, columns), with the intercept's
    targets: FloatArray  # (rows, classes)
    free: IntArray  # the classes that have coefficients, in the order in which they are updated
    l1_ratio: float

    def start(self) -> Solution:
        """The solution without features."""
        fixed = np.zeros((self.unpenalised.shape[1], self.targets.shape[1]))
        none = Solution(np.empty(0, np.intp), fixed[:0], fixed, 0 * self.targets, np.empty(0))
        return self._with_strengths(self._descended(none, self.targets[:, :0], 1, EXACT))

    def path(self, start: Solution, penalties: FloatArray) -> Iterator[Solution]:
        """Rough solutions at penalties that fall by about one factor."""
        if self.l1_ratio == 0:
            yield from self._ridges(start, penalties, ROUGH)
            return
        guess = start
        for penalty in penalties:
            last, start = start, self.solved(guess, penalty, ROUGH)
            yield start
            guess = self._carried_on(last, start)

    def _carried_on(self, first: Solution, second: Solution) -> Solution:
        """As far beyond the second as it is beyond the first. That spares a third of the steps."""
        _, old, new = np.intersect1d(first.features, second.features, True, return_indices=True)
        weights, fixed = 2 * second.weights, 2 * second.fixed - first.fixed
        weights[new] -= first.weights[old]
        weights *= weights * second.weights > 0
        scores = self._values(second.features) @ weights + self.unpenalised @ fixed
        return replace(second, weights=weights, fixed=fixed, scores=scores)

    def _values(self, features: IntArray) -> FloatArray:
        values = self.z.x.dense_in_order(features) - self.z.centres[0, features]
        return values * self.z.inverse_scale[features]

    def solved(self, start: Solution, penalty: float, tolerance: float) -> Solution:
        if self.l1_ratio == 0:
            return next(self._ridges(start, np.array([penalty]), tolerance))
        bar = penalty * self.l1_ratio
        while True:
            others = self._strongest(start, start.features, _NEARLY * bar)
            features = np.concatenate([start.features, others])
            weights = np.vstack([start.weights, np.zeros((len(others), self.targets.shape[1]))])
            values = self._values(features)
            if self.l1_ratio == 1:
                values[:, _copies(values)] = 0
            start = replace(start, features=features, weights=weights)
            start = self._with_strengths(self._descended(start, values, penalty, tolerance))
            if len(self._strongest(start, features, bar * (1 + tolerance))) == 0:
                return _without_zeros(start)

    def _strongest(self, solution: Solution, but: IntArray, bar: float) -> IntArray:
        """In order of strength, so that the order of the columns decides nothing."""
        strengths = solution.strengths.astype(np.float32)
        strengths[but] = 0
        found = np.flatnonzero(strengths > bar)
        return found[np.argsort(-strengths[found], kind="stable")[: len(but) + _LEAST_TRIED]]

    def _with_strengths(self, solution: Solution) -> Solution:
        residuals = self.targets - np.exp(log_posterior(solution.scores))
        slopes = self.z.combine(residuals.T[self.free] / len(residuals))
        return replace(solution, strengths=np.abs(slopes).max(axis=0))

    def _ridges(
        self, start: Solution, penalties: FloatArray, tolerance: float
    ) -> Iterator[Solution]:
        """A ridge's weights lie among the principal components, which are no more than the rows."""
        features, is_wide = np.flatnonzero(self.z.inverse_scale), np.less(*self.z.x.shape)
        values, axes = np.linalg.eigh(self.z.gram() if is_wide else self.z.cross_products(features))
        is_real = values > 1e-12 * values[-1]
        sizes, axes = np.sqrt(values[is_real]), axes[:, is_real]
        if is_wide:
            components = axes * sizes
        else:
            unit = self.z.inverse_scale[features]
            components = self.z.x.select(features).project(
                self.z.centres[0, features], axes.T * unit
            )
        solution = replace(start, weights=np.zeros((len(sizes), self.targets.shape[1])))
        if len(start.features):
            fitted = start.scores - self.unpenalised @ start.fixed
            solution = replace(start, weights=components.T @ fitted / sizes[:, None] ** 2)
        for penalty in penalties:
            solution = self._descended(solution, components, penalty, tolerance)
            if is_wide:
                weights = self.z.combine((axes / sizes @ solution.weights).T).T[features]
            else:
                weights = axes @ solution.weights
            yield replace(solution, features=features, weights=weights)

    def _descended(
        self, start: Solution, values: FloatArray, penalty: float, tolerance: float
    ) -> Solution:
        """The optimum over these columns, by Newton steps for one class at a time."""
        design, count = np.hstack([values, self.unpenalised]), values.shape[1]
        point, scores = np.vstack([start.weights, start.fixed]), start.scores.copy()

        def objective() -> tuple[float, FloatArray]:
            logs, own = log_posterior(scores), point[:count].ravel()
            size = self.l1_ratio * np.abs(own).sum() + (1 - self.l1_ratio) * (own @ own) / 2
            return penalty * size - np.vdot(logs, self.targets) / len(logs), np.exp(logs)

        value, posterior = objective()
        for _ in range(_MOST_STEPS):
            before = posterior
            for k in self.free:
                risks, own = posterior[:, k], point[:count, k]
                step = self._step(values, own, risks, self.targets[:, k], penalty, tolerance)
                for halving in range(_MOST_HALVINGS):
                    point[:, k] += step
                    scores[:, k] += design @ step
                    trial, posterior = objective()
                    if trial <= value + 1e-13:
                        break
                    step = step / (2 if halving else -2)
                value = trial
            if len(self.free) > 1 and self.l1_ratio == 0:
                # No probability depends on what the classes share, so steps hardly remove it.
                point[:count] -= point[:count].mean(axis=1, keepdims=True)
                scores = design @ point
                value = objective()[0]
            if np.abs(posterior - before).max() < tolerance:
                break
        return replace(start, weights=point[:count], fixed=point[count:], scores=scores)

    def _step(
        self,
        values: FloatArray,
        weights: FloatArray,
        risks: FloatArray,
        target: FloatArray,
        penalty: float,
        tolerance: float,
    ) -> FloatArray:
        """For one class's weights and then its unpenalised ones, which are projected out first."""
        root = np.sqrt(np.maximum(risks * (1 - risks), _LEAST_WEIGHT))[:, None]
        fixed, both = self.unpenalised * root, np.hstack([values * root, (target - risks)[:, None]])
        both[:, -1:] /= root
        fits = np.linalg.solve(fixed.T @ fixed + _DAMPING * np.eye(fixed.shape[1]), fixed.T @ both)
        both = np.asfortranarray(both - fixed @ fits)
        x, response = both[:, :-1], both[:, -1] + both[:, :-1] @ weights
        step = _least_squares(x, response, weights, penalty, self.l1_ratio, tolerance) - weights
        return np.concatenate([step, fits[:, -1] - fits[:, :-1] @ step])


def _least_squares(
    x: FloatArray, y: FloatArray, start: FloatArray, penalty: float, ratio: float, tolerance: float
) -> FloatArray:
    if ratio == 0 or len(start) == 0:
        return np.linalg.solve(x.T @ x + len(y) * penalty * np.eye(len(start)), x.T @ y)
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import enet_path

    # The next step carries on from wherever this one ends.
    quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with quiet, config_context(skip_parameter_validation=True):
        found = enet_path(
            x,
            y,
            l1_ratio=ratio,
            alphas=np.array([penalty]),
            precompute=False,
            coef_init=start.copy(),
            check_input=False,
            tol=tolerance**1.5,
            max_iter=_MOST_SWEEPS,
        )
    return found[1][:, 0]


def _copies(values: FloatArray) -> IntArray:
    """Standardised columns that repeat an earlier one. A lasso could split a weight among them."""
    keys = np.abs(np.sin(np.arange(len(values)) ** 2.0) @ values).round(9)
    return np.delete(np.arange(len(keys)), np.unique(keys, return_index=True)[1])


def _without_zeros(solution: Solution) -> Solution:
    is_kept = solution.weights.any(axis=1)
    return replace(solution, features=solution.features[is_kept], weights=solution.weights[is_kept])
