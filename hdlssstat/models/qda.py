"""Quadratic discriminant analysis, for users."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from hdlssstat.inputs.arguments import number
from hdlssstat.inputs.newdata import About
from hdlssstat.methods.densities import PLUG_IN, Density
from hdlssstat.methods.gaussians import Estimation, Estimator, Gaussians, Target
from hdlssstat.methods.qda import Quadratic, QuadraticRule
from hdlssstat.methods.stepwise import Stepwise
from hdlssstat.models.classical.options import (
    NormalOptions,
    Shrinkage,
    for_prediction,
    read_estimation,
    read_stepwise,
)
from hdlssstat.models.classical.results import ClassicalResults
from hdlssstat.models.model import Model
from hdlssstat.summary import Block


class QDAOptions(NormalOptions, total=False):
    """The keywords of `QDA.fit`, for type checkers."""

    pooling: float


class QDA(Model):
    """Normal classes with a covariance each, as in MASS::qda.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    The log score of class k is −½ (x − x̄_k)ᵀ Σ_k⁻¹ (x − x̄_k) − ½ log |Σ_k| + log π_k, where
    Σ_k = (1 − α) ((1 − λ) S_k + λ S_pooled) + α T_k.

    References
    ----------
    Venables and Ripley (2002). Modern Applied Statistics with S, 4th edition, chapter 12.

    Friedman (1989). Regularized discriminant analysis. JASA 84, 165-175.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.QDA(khan.endog, khan.exog).fit().nobs
    63
    """

    def fit(
        self,
        shrinkage: Shrinkage = "auto",
        *,
        target: Target | None = None,
        pooling: float = Estimation.pooling,
        estimator: Estimator = Estimation.estimator,
        nu: float = Estimation.nu,
        prediction: Density = PLUG_IN,
        stepwise: bool | int = False,
        stepwise_level: float = Stepwise.level,
    ) -> QDAResults:
        """Estimate each class's mean and covariance S_k.

        Parameters
        ----------
        shrinkage : "auto" or float
            α in (1 - α) S_k + α T_k. "auto" estimates it, and gives 0 once every class has two
            degrees of freedom for each feature. With 0, a singular S_k is an error. With 1, the
            rule is diagonal QDA.
        target : {"diagonal", "identity", "pooled"}
            T_k: the diagonal of S_k; its mean times the identity; or the pooled diagonal, rescaled
            to the class's spread. The default is "pooled" with "auto", and otherwise "diagonal".
        pooling : float
            Friedman's λ: before shrinkage, S_k becomes (1 - λ) S_k + λ S_pooled. With
            target="identity", `shrinkage` is his γ.
        estimator, nu, prediction, stepwise, stepwise_level
            As in `LDA.fit`, with divisors n_k - 1 ("moment") and n_k ("mle").

        Returns
        -------
        QDAResults
            The rule and the classical tables.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.QDA(khan.endog, khan.exog).fit(shrinkage=1).means.shape
        (4, 2308)
        """
        estimation = replace(
            read_estimation(shrinkage, target, estimator, nu, analytic_target="pooled"),
            pooling=number("pooling", pooling, 0, 1),
            stepwise=read_stepwise(stepwise, stepwise_level),
        )
        return QDAResults._of(
            self, self._plan(Quadratic(for_prediction(estimation, prediction), prediction))
        )


class QDAResults(ClassicalResults[Quadratic, QuadraticRule]):
    """A fitted quadratic discriminant.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "qda")
    >>> list(res.log_determinants.index)
    ['BL', 'EWS', 'NB', 'RMS']
    """

    name = "qda"
    title = "Quadratic discriminant analysis"

    def distances(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's squared Mahalanobis distance to each class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each class.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "qda")
        >>> res.distances(khan.test_exog).shape
        (20, 4)
        """
        return self._frame(new, about, self._gaussians.distances, self.classes)

    @property
    def log_determinants(self) -> pd.Series:
        """The log determinant of each class's covariance."""
        found = self._gaussians.log_determinants
        return pd.Series(found, self.classes, name="log_determinant", copy=True)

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
