"""Linear discriminant analysis, for users."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hdlssstat.errors import OptionError
from hdlssstat.inputs.arguments import optional_whole
from hdlssstat.inputs.newdata import About
from hdlssstat.methods.densities import PLUG_IN, Density
from hdlssstat.methods.gaussians import Estimation, Estimator, Gaussians, Target
from hdlssstat.methods.lda import Linear, LinearRule
from hdlssstat.methods.stepwise import Stepwise
from hdlssstat.models.classical.options import (
    NormalOptions,
    Shrinkage,
    for_prediction,
    read_estimation,
    read_stepwise,
)
from hdlssstat.models.classical.results import SUMMARY_ROWS, ClassicalResults
from hdlssstat.models.classical.tables import two_class_function
from hdlssstat.models.model import Model
from hdlssstat.numerics.arrays import FloatArray, reciprocal, row_norms
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.summary import Block, cell, p_text

_SUMMARY_AXES = 5


class LDAOptions(NormalOptions, total=False):
    """The keywords of `LDA.fit`, for type checkers."""

    n_components: int | None


class LDA(Model):
    """Normal classes with one covariance, as in MASS::lda.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    The log score of class k is −½ (x − x̄_k)ᵀ Σ⁻¹ (x − x̄_k) + log π_k, where Σ = (1 − α) S + α T is
    the pooled covariance S shrunk toward a target T.

    References
    ----------
    Venables and Ripley (2002). Modern Applied Statistics with S, 4th edition, chapter 12.

    Chen, Wiesel, Eldar and Hero (2010). Shrinkage algorithms for MMSE covariance estimation. IEEE
    Transactions on Signal Processing 58, 5016-5029.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.LDA(khan.endog, khan.exog).fit().nobs
    63
    """

    def fit(
        self,
        shrinkage: Shrinkage = "auto",
        *,
        target: Target | None = None,
        estimator: Estimator = Estimation.estimator,
        nu: float = Estimation.nu,
        prediction: Density = PLUG_IN,
        n_components: int | None = None,
        stepwise: bool | int = False,
        stepwise_level: float = Stepwise.level,
    ) -> LDAResults:
        """Estimate the class means and the pooled covariance S.

        Parameters
        ----------
        shrinkage : "auto" or float
            α in (1 - α) S + α T. "auto" estimates it, and gives 0 once there are two degrees of
            freedom for each feature. With 0, a singular S gives MASS's reduced-rank LDA. With 1,
            the rule is diagonal LDA.
        target : {"diagonal", "identity"}
            T: the diagonal of S (the default), or its mean times the identity.
        estimator : {"moment", "mle", "t", "mcd"}
            Divisor N - K; divisor N; multivariate t; or minimum covariance determinant.
        nu : float
            The degrees of freedom of the t estimator.
        prediction : {"plug-in", "predictive", "debiased"}
            The normal density; Geisser's predictive t; or an unbiased estimate of the log density.
        n_components : int, optional
            Predict and transform with only the first few discriminant axes.
        stepwise : bool or int
            Select features by Wilks' Λ, at most this many if it is a number.
        stepwise_level : float
            The significance level to enter and to stay.

        Returns
        -------
        LDAResults
            The rule, its axes and the classical tables.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.LDA(khan.endog, khan.exog).fit(shrinkage=0.5).shrinkage
        0.5
        """
        estimation = read_estimation(shrinkage, target, estimator, nu)
        estimation = replace(estimation, stepwise=read_stepwise(stepwise, stepwise_level))
        estimation = for_prediction(estimation, prediction)
        n_components = optional_whole("n_components", n_components)
        most = min(self.sample.n_classes - 1, self.sample.n_features)
        if n_components is not None and (n_components > most or prediction != "plug-in"):
            raise OptionError(
                f"`n_components` can be at most {most} here, and needs plug-in prediction. "
                "MFA gives more components than classes."
            )
        return LDAResults._of(self, self._plan(Linear(estimation, prediction, n_components)))


class LDAResults(ClassicalResults[Linear, LinearRule]):
    """A fitted linear discriminant.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "lda")
    >>> res.scalings.shape
    (2308, 3)
    """

    name = "lda"
    title = "Linear discriminant analysis"

    def transform(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's discriminant scores, centred as in MASS.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each axis.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> list(res.transform(khan.test_exog).columns)
        ['LD1', 'LD2', 'LD3']
        """
        return self._frame(new, about, self.rule.transform, self._axes[: self.rule.n_components])

    @property
    def scalings(self) -> pd.DataFrame:
        """Raw coefficients of the discriminant axes, each of unit within-class variance.

        Classes are weighted by their priors, as in MASS. The default priors give CANDISC's.
        """
        return self._by_feature(self.rule.scalings)

    @property
    def params(self) -> pd.DataFrame:
        """The scalings."""
        return self.scalings

    @property
    def standardized_coefficients(self) -> pd.DataFrame:
        """The scalings, times each feature's pooled within-class standard deviation."""
        return self._by_feature(self.rule.scalings * np.sqrt(self._sample.moments.pooled_variance))

    @property
    def structure(self) -> pd.DataFrame:
        """Pooled within-class correlations between the features and the discriminant scores."""
        sample, moments = self._sample, self._sample.moments
        scores = sample.x.project(self.rule.centre, self.rule.scalings)
        scores -= ((moments.means - self.rule.centre) @ self.rule.scalings.T)[sample.y]
        scores *= reciprocal(np.sqrt(row_norms(scores.T)))
        unit = reciprocal(np.sqrt(moments.within))
        residuals = Residuals(sample.x, sample.y, moments.means, np.ones(len(sample)), unit)
        return self._by_feature(np.where(unit > 0, residuals.combine(scores.T), np.nan))

    @property
    def centroids(self) -> pd.DataFrame:
        """The class means on the discriminant axes."""
        return pd.DataFrame(self.rule.centroids, self.classes, self._axes, copy=True)

    @property
    def proportion_of_trace(self) -> pd.Series:
        """Each axis's share of the prior-weighted variance between classes, as in MASS."""
        variances = self.design.prior @ self.rule.centroids**2
        return pd.Series(variances / variances.sum(), self._axes, name="proportion")

    @property
    def classification_functions(self) -> pd.DataFrame:
        """Fisher's function of each class: the constant (with the log prior), then the weights.

        A row goes to the class whose function is largest, under the full plug-in rule.
        """
        weights = self.rule.coefficients + self.rule.centre_coefficients
        constants = self.rule.log_prior - (weights * self._gaussians.means).sum(axis=1) / 2
        index = pd.Index(["Constant", *self._features])
        return pd.DataFrame(np.vstack([constants, weights.T]), index, self.classes)

    @property
    def discriminant_function(self) -> pd.Series:
        """For two classes, a = S⁻¹(mean_1 - mean_2)."""
        direction, _ = two_class_function(self.rule.coefficients, self._gaussians.means)
        return pd.Series(direction, self._features)

    @property
    def cutoff(self) -> float:
        """Under equal priors, a row with aᵀx above this goes to the first class."""
        return two_class_function(self.rule.coefficients, self._gaussians.means)[1]

    @property
    def _gaussians(self) -> Gaussians:
        return self.rule.gaussians

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        if self.rule.prediction != PLUG_IN:
            return super()._linear_form()
        return self.rule.centre, self.rule.directions

    @property
    def _axes(self) -> list[str]:
        return [f"LD{j + 1}" for j in range(len(self.rule.scalings))]

    def _by_feature(self, values: FloatArray) -> pd.DataFrame:
        return pd.DataFrame(values.T, self._features, self._axes, copy=True)

    def _contributions(self) -> tuple[pd.DataFrame, str]:
        if not self._axes:
            return super()._contributions()
        return self.standardized_coefficients.iloc[self._columns, :3], "Standardised coefficient"

    def _settings(self) -> list[tuple[str, Any]]:
        settings = self._estimation_settings(self.method.estimation)
        if self.method.n_components is not None:
            settings.append(("Axes used", self.method.n_components))
        return [*settings, ("Prediction", self.method.prediction)]

    def _blocks(self) -> list[Block]:
        if not self._axes:
            return []
        table = self.standardized_coefficients.iloc[self._columns, :_SUMMARY_AXES]
        title = "Standardised coefficients"
        if len(table) > SUMMARY_ROWS:
            title += f": top {SUMMARY_ROWS} of {len(table):,} features"
            sizes = (table**2).to_numpy() @ self.proportion_of_trace.to_numpy()[:_SUMMARY_AXES]
            table = table.iloc[np.argsort(-sizes, kind="stable")[:SUMMARY_ROWS]]
        coefficients = Block.from_frame(title, table.rename_axis(None))
        shares = ("Proportion of trace", *map(cell, self.proportion_of_trace[:_SUMMARY_AXES]))
        blocks = [replace(coefficients, rows=(*coefficients.rows, shares))]
        if self._mean_products is not None:
            rows = (
                (str(axis), *map(cell, row.iloc[[0, 2, 3, 4]]), p_text(row["pvalue"]))
                for axis, row in self.canonical.iloc[:_SUMMARY_AXES].iterrows()
            )
            header = ("Axis", "Eigenvalue", "Correlation", "Wilks", "F", "p-value")
            title = "Canonical analysis: each row tests its axis and all later ones"
            blocks.append(Block(title, header, tuple(rows)))
        return blocks
