"""Multinomial logistic regression with a few coefficients."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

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
    start: FloatArray | float = 0.0  # of the search

    def fit(self) -> tuple[FloatArray, FloatArray]:
        """The multipliers b, and B."""
        return self._split(self._optimum)

    def near(self, **changes: Any) -> Logistic:
        """A problem like this one, whose search starts where this one's ended."""
        return replace(self, start=self._optimum, **changes)

    def fit_mean(self) -> tuple[FloatArray, FloatArray]:
        """The same with a lone multiplier at its posterior mean, given that it is positive.

        The posterior is taken as normal, by Laplace's approximation, and cut off at zero.
        """
        free = replace(self, floors=np.array([-np.inf]))
        error = np.sqrt(np.linalg.inv(free._curvature)[0, 0])
        mode = free._optimum[0]
        mean = mode + error * np.sqrt(2 / np.pi) / special.erfcx(-mode / error / np.sqrt(2))
        return free.near(floors=np.array([mean])).fit()

    def log_evidence(self) -> float:
        """The log probability of the targets under the priors, by Laplace's approximation."""
        log_volume = np.log(self._precision).sum() - np.linalg.slogdet(self._curvature)[1]
        return float(log_volume / 2 - self._objective(self._optimum)[0])

    @property
    def _curvature(self) -> FloatArray:
        return self._objective(self._optimum)[1]()[1]

    @cached_property
    def _precision(self) -> FloatArray:
        return np.append(self.term_sds, self.design_sds.repeat(self.targets.shape[1])) ** -2.0

    @cached_property
    def _optimum(self) -> FloatArray:
        unbounded = np.full(len(self._precision) - len(self.floors), -np.inf)
        return minimise(self._objective, np.concatenate([self.floors, unbounded]), start=self.start)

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
        residuals = (posterior - self.targets) * self.weights[:, None]
        mass = posterior * self.weights[:, None]
        terms = self.terms - np.vecdot(self.terms, posterior)[..., None]
        weighted, flat = terms * mass, terms.reshape(len(terms), posterior.size)
        slope, curvature = flat @ residuals.ravel(), weighted.reshape(flat.shape) @ flat.T
        if self.design.shape[1]:
            slope = np.append(slope, self.design.T @ residuals)
            across = (self.design.T @ weighted).reshape(len(terms), -1)
            among = self._among_predictors(posterior, mass)
            curvature = np.vstack([np.hstack([curvature, across]), np.hstack([across.T, among])])
        return slope + self._precision * point, curvature + np.diag(self._precision)

    def _among_predictors(self, posterior: FloatArray, mass: FloatArray) -> FloatArray:
        """The curvature of the loss in B."""
        design, (rows, n_classes) = self.design, posterior.shape
        means = (design[:, :, None] * posterior[:, None]).reshape(rows, design.shape[1] * n_classes)
        curvature = -(means.T * self.weights) @ means
        for k in range(n_classes):
            curvature[k::n_classes, k::n_classes] += (design.T * mass[:, k]) @ design
        return curvature
