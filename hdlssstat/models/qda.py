"""Quadratic discriminant analysis, for users."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from hdlssstat.core.options import number
from hdlssstat.methods.gaussians import Gaussians
from hdlssstat.methods.qda import Quadratic, QuadraticRule
from hdlssstat.models.classical import ClassicalResults
from hdlssstat.models.estimation import for_prediction, read_estimation, read_stepwise
from hdlssstat.models.model import Model
from hdlssstat.render.summary import Block


class QDA(Model):
    """Normal classes with a covariance each, as in MASS::qda. Parameters are those of `Model`."""

    def fit(
        self,
        shrinkage: float | str = "auto",
        *,
        target: str | None = None,
        pooling: float = 0,
        estimator: str = "moment",
        nu: float = 5,
        prediction: str = "plug-in",
        stepwise: bool | int = False,
        stepwise_level: float = 0.15,
    ) -> QDAResults:
        """Estimate each class's mean and covariance S_k.

        Parameters
        ----------
        shrinkage : "auto" or float
            α in (1 - α) S_k + α T_k. "auto" is 0 if every S_k has full rank, and analytic
            otherwise. With 0, a singular S_k is an error; 1 is diagonal QDA.
        target : {"diagonal", "identity", "pooled"}
            T_k: the diagonal of S_k; its mean times the identity; or the pooled diagonal, rescaled
            to the class's spread. The default is "pooled" with "auto", and otherwise "diagonal".
        pooling : float
            Friedman's λ: before shrinkage, S_k becomes (1 - λ) S_k + λ S_pooled. With
            target="identity", `shrinkage` is his γ.
        estimator, nu, prediction, stepwise, stepwise_level
            As in `LDA.fit`, with divisors n_k - 1 ("moment") and n_k ("mle").
        """
        estimation = replace(
            read_estimation(shrinkage, target, estimator, nu, analytic_target="pooled"),
            pooling=number("pooling", pooling, 0, 1),
            stepwise=read_stepwise(stepwise, stepwise_level),
        )
        return QDAResults.of(self, Quadratic(for_prediction(estimation, prediction), prediction))


class QDAResults(ClassicalResults[Quadratic, QuadraticRule]):
    """A fitted quadratic discriminant."""

    title = "Quadratic discriminant analysis"

    def distances(self, new: Any = None) -> pd.DataFrame:
        """Each row's squared Mahalanobis distance to each class."""
        return self._frame(new, self._gaussians.distances, self.classes)

    @property
    def log_determinants(self) -> pd.Series:
        """The log determinant of each class's covariance."""
        return pd.Series(self._gaussians.log_determinants, self.classes, name="log_determinant")

    @property
    def _gaussians(self) -> Gaussians:
        return self.rule.gaussians

    def _settings(self) -> list[tuple[str, Any]]:
        estimation = self.method.estimation
        pooling = [("Pooling", f"{estimation.pooling:g}")] if estimation.pooling else []
        prediction = ("Prediction", self.method.prediction)
        return [*self._estimation_settings(estimation), *pooling, prediction]

    def _blocks(self) -> list[Block]:
        return [self._univariate_block()]
