"""Multinomial logistic regression with a few coefficients, by Newton's method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.numerics.scores import log_posterior

_MOST_STEPS, _MOST_HALVINGS = 100, 40
# Of Newton's decrement, which is twice the loss still to be gained. It falls quadratically.
_CONVERGED = 1e-14
# A class that a row's fold did not have gets this score, and so no probability.
RULED_OUT = -1e4


@dataclass(frozen=True, eq=False)
class Logistic:
    """The scores of row i are Σ_t b_t terms[t, i] + design[i] @ B + offset[i].

    Each multiplier b is shared by the classes and has a floor; B has a column for each class.
    Every coefficient has a normal prior about zero, so the optimum is unique.
    """

    targets: FloatArray  # (rows, classes): each row adds up to one
    weights: FloatArray  # (rows,)
    known: BoolArray  # (rows, classes): the classes that each row chooses among
    offset: FloatArray  # (rows, classes) or (classes,)
    terms: FloatArray  # (multipliers, rows, classes)
    term_sds: FloatArray
    floors: FloatArray
    design: FloatArray  # (rows, predictors)
    design_sds: FloatArray

    def fit(self) -> tuple[FloatArray, FloatArray]:
        """The multipliers b, and B."""
        return self._split(self._optimum())

    def log_evidence(self) -> float:
        """The log probability of the targets under the priors, by Laplace's approximation."""
        precision = self._precision
        loss, posterior = self._loss(self._optimum(), precision)
        curvature = self._derivatives(posterior)[1] + np.diag(precision)
        return float((np.log(precision).sum() - np.linalg.slogdet(curvature)[1]) / 2 - loss)

    @property
    def _precision(self) -> FloatArray:
        return np.r_[self.term_sds, np.repeat(self.design_sds, self.targets.shape[1])] ** -2.0

    def _optimum(self) -> FloatArray:
        precision = self._precision
        floors = np.r_[self.floors, np.full(len(precision) - len(self.floors), -np.inf)]
        point = np.maximum(floors, 0)
        loss, posterior = self._loss(point, precision)
        for _ in range(_MOST_STEPS):
            slope, curvature = self._derivatives(posterior)
            slope += precision * point
            step = _newton_step(slope, curvature + np.diag(precision), point <= floors)
            is_last = -slope @ step < _CONVERGED
            for _ in range(_MOST_HALVINGS):
                trial = np.maximum(point + step, floors)
                trial_loss, posterior = self._loss(trial, precision)
                if trial_loss <= loss * (1 + 1e-12):
                    break
                step /= 2
            point, loss = trial, trial_loss
            if is_last:
                break
        return point

    def _split(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        count = len(self.terms)
        return point[:count], point[count:].reshape(-1, self.targets.shape[1])

    def _loss(self, point: FloatArray, precision: FloatArray) -> tuple[float, FloatArray]:
        multipliers, coefficients = self._split(point)
        scores = np.einsum("t,tik->ik", multipliers, self.terms) + self.design @ coefficients
        logs = log_posterior(np.where(self.known, scores + self.offset, RULED_OUT))
        loss = precision @ point**2 / 2 - self.weights @ (logs * self.targets).sum(axis=1)
        return float(loss), np.exp(logs)

    def _derivatives(self, posterior: FloatArray) -> tuple[FloatArray, FloatArray]:
        terms, design, (rows, n_classes) = self.terms, self.design, posterior.shape
        count, width = len(terms), design.shape[1] * n_classes
        residuals = (posterior - self.targets) * self.weights[:, None]
        slope = np.concatenate(
            [(terms * residuals).sum(axis=(1, 2)), (design.T @ residuals).ravel()]
        )
        mass = posterior * self.weights[:, None]
        weighted = terms * mass
        curvature = np.zeros((count + width, count + width))
        curvature[:count, :count] = np.einsum("sik,tik->st", weighted, terms)
        curvature[:count, count:] = (design.T @ weighted).reshape(count, width)
        curvature[count:, :count] = curvature[:count, count:].T
        for k in range(n_classes):
            own = slice(count + k, None, n_classes)
            curvature[own, own] = (design.T * mass[:, k]) @ design
        by_class = (design[:, :, None] * posterior[:, None]).reshape(rows, width)
        means = np.hstack([(terms * posterior).sum(axis=2).T, by_class])
        return slope, curvature - (means.T * self.weights) @ means


def _newton_step(slope: FloatArray, curvature: FloatArray, at_floor: BoolArray) -> FloatArray:
    """Newton's step, with any coefficient that it would push through its floor held still."""
    free = ~(at_floor & (slope > 0))
    while True:
        step = np.zeros(len(slope))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], -slope[free])
        blocked = at_floor & (step < 0)
        if not blocked.any():
            return step
        free &= ~blocked
