"""Multinomial logistic regression with a few coefficients."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.numerics.newton import minimise
from hdlssstat.numerics.scores import log_posterior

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
        return self._split(self._optimum)

    def fit_mean(self) -> tuple[FloatArray, FloatArray]:
        """The same with a lone multiplier at its posterior mean, given that it is positive.

        The posterior is taken as normal, by Laplace's approximation, and cut off at zero.
        """
        free = replace(self, floors=np.array([-np.inf]))
        error = np.sqrt(np.linalg.inv(free._curvature)[0, 0])
        mode = free._optimum[0]
        mean = mode + error * np.sqrt(2 / np.pi) / special.erfcx(-mode / error / np.sqrt(2))
        return replace(self, floors=np.array([mean])).fit()

    def log_evidence(self) -> float:
        """The log probability of the targets under the priors, by Laplace's approximation."""
        log_volume = np.log(self._precision).sum() - np.linalg.slogdet(self._curvature)[1]
        return float(log_volume / 2 - self._objective(self._optimum)[0])

    @property
    def _curvature(self) -> FloatArray:
        return self._objective(self._optimum)[1]()[1]

    @cached_property
    def _precision(self) -> FloatArray:
        return np.r_[self.term_sds, np.repeat(self.design_sds, self.targets.shape[1])] ** -2.0

    @cached_property
    def _optimum(self) -> FloatArray:
        unbounded = np.full(len(self._precision) - len(self.floors), -np.inf)
        return minimise(self._objective, np.r_[self.floors, unbounded])

    def _split(self, point: FloatArray) -> tuple[FloatArray, FloatArray]:
        count = len(self.terms)
        return point[:count], point[count:].reshape(-1, self.targets.shape[1])

    def _objective(
        self, point: FloatArray
    ) -> tuple[float, Callable[[], tuple[FloatArray, FloatArray]]]:
        multipliers, coefficients = self._split(point)
        scores = np.einsum("t,tik->ik", multipliers, self.terms) + self.design @ coefficients
        logs = log_posterior(np.where(self.known, scores + self.offset, RULED_OUT))
        loss = self._precision @ point**2 / 2 - self.weights @ (logs * self.targets).sum(axis=1)
        return float(loss), partial(self._derivatives, point, np.exp(logs))

    def _derivatives(
        self, point: FloatArray, posterior: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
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
        curvature += np.diag(self._precision) - (means.T * self.weights) @ means
        return slope + self._precision * point, curvature
