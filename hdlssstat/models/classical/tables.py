"""The tables of PROC DISCRIM and CANDISC, shared by LDA, QDA and the distance rule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.assessment.diagnostics import equal_covariance_test
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.arguments import whole
from hdlssstat.methods.gaussians import Estimation, Gaussians
from hdlssstat.methods.lda import discriminant_axes
from hdlssstat.models.results import MethodT, Results
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import RuleT
from hdlssstat.stats import canonical
from hdlssstat.stats.testing import HypothesisTest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SINGULAR = "the pooled covariance is singular"
_SELECTED = "the features were selected for differing between these classes"


class ClassicalTables(Results[MethodT, RuleT]):
    """The tables of a fitted Gaussian or distance rule.

    The tests are about the data, not the rule: they use ordinary means and the unbiased pooled
    covariance of the features in use, whatever the priors, estimator and shrinkage.
    """

    @property
    def means(self) -> pd.DataFrame:
        """The class centres that the rule uses, classes by features."""
        return pd.DataFrame(self._gaussians.means, self.classes, self._features, copy=True)

    @property
    def params(self) -> pd.DataFrame:
        """The class centres, features by classes."""
        return self.means.T

    @property
    def shrinkage(self) -> float | pd.Series:
        """The intensity in use; one for each class if each has its own covariance."""
        values = self._gaussians.shrinkage
        return float(values[0]) if len(values) == 1 else pd.Series(values, self.classes, copy=True)

    @property
    def univariate(self) -> pd.DataFrame:
        """A one-way analysis of variance of each feature. A constant one has no F."""
        moments = self._sample.moments
        between, within = len(self.classes) - 1, moments.residual_df
        f = moments.f_statistic
        columns = {
            "total_sd": np.sqrt(moments.total_variance),
            "pooled_sd": np.sqrt(moments.pooled_variance),
            "r_squared": moments.between_share,
            "F": f,
            "df1": between,
            "df2": within,
            "pvalue": special.fdtrc(between, within, f),
        }
        return pd.DataFrame(columns, self._features.rename("feature"))

    @property
    def manova(self) -> pd.DataFrame:
        """Wilks, Pillai, Hotelling-Lawley and Roy. Roy's F is an upper bound."""
        index = pd.Index(canonical.MANOVA_TESTS, name="test")
        if self._mean_products is None:
            return _tests([(np.nan,) * 4] * 4, index, "statistic", _SINGULAR)
        tests = canonical.manova(self._eigenvalues, *self._dimensions)
        return _tests(tests, index, "statistic", self._selection)

    @property
    def canonical(self) -> pd.DataFrame:
        """Eigenvalues of W⁻¹B and canonical correlations, as in CANDISC.

        Each row tests that its correlation and all later ones are zero.
        """
        if self._mean_products is None:
            raise UndefinedError(
                f"Canonical correlations are not defined, as {_SINGULAR}. Use fewer features."
            )
        values = self._eigenvalues
        index = pd.RangeIndex(1, len(values) + 1, name="axis")
        columns = {
            "eigenvalue": values,
            "proportion": values / values.sum(),
            "correlation": np.sqrt(values / (1 + values)),
        }
        tests = [canonical.wilks(values, *self._dimensions, skip) for skip in range(len(values))]
        return pd.DataFrame(columns, index).join(_tests(tests, index, "wilks", self._selection))

    @property
    def class_distances(self) -> pd.DataFrame:
        """Mahalanobis D² between each two classes, with its F test."""
        pairs = [list(pair) for pair in combinations(range(len(self.classes)), 2)]
        index = pd.MultiIndex.from_tuples(
            [tuple(self.classes[pair]) for pair in pairs], names=["first", "second"]
        )
        products = self._mean_products
        if products is None:
            return _tests([(np.nan,) * 4] * len(pairs), index, "D2", _SINGULAR)
        (size, _, within), counts = self._dimensions, self.design.counts
        squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
        tests = [canonical.hotelling(squared[a, b], counts[[a, b]], size, within) for a, b in pairs]
        return _tests(tests, index, "D2", self._selection)

    @cached_property
    def box_m(self) -> HypothesisTest:
        """Box's test that the classes share one covariance of the features in use."""
        columns, sample = self._columns, self._sample
        points = sample.x.dense(columns) if len(columns) < sample.counts.min() else None
        return equal_covariance_test(points, sample.y)

    @property
    def steps(self) -> pd.DataFrame:
        """The steps of stepwise selection. Their p-values are nominal: each is the best of many."""
        steps = self._gaussians.steps
        if not steps:
            raise UndefinedError("No features were selected. Fit with stepwise=True.")
        changes = [np.power(s.partial_wilks, 1 if s.entered else -1) for s in steps]
        columns = {
            "feature": self._features[[step.feature for step in steps]],
            "action": ["entered" if step.entered else "removed" for step in steps],
            "F": [step.f for step in steps],
            "nominal_pvalue": [step.pvalue for step in steps],
            "wilks": np.cumprod(changes),
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, len(steps) + 1, name="step"))

    @property
    def features_used(self) -> pd.Index:
        """The features that vary, or those that stepwise selection kept."""
        return self._features[self._columns]

    def plot_contributions(self, ax: Axes | None = None, *, top: int = 15) -> Figure:
        """The features that matter most: by standardised coefficient in LDA, otherwise by R².

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        top : int
            How many features to show.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> figure = res.plot_contributions()
        """
        from hdlssstat.plots import features

        table, measure = self._contributions()
        return features.contributions(table, whole("top", top), measure, ax)

    def _contributions(self) -> tuple[pd.DataFrame, str]:
        return self.univariate.iloc[self._columns][["r_squared"]], "Variance between classes (R²)"

    @property
    def _gaussians(self) -> Gaussians:
        raise NotImplementedError

    @property
    def _columns(self) -> IntArray:
        return self._gaussians.columns

    @property
    def _dimensions(self) -> tuple[int, int, int]:
        """Features, and the df between and within classes."""
        return len(self._columns), len(self.classes) - 1, self.nobs - len(self.classes)

    @property
    def _selection(self) -> str:
        is_narrowed = len(self._columns) < self._sample.moments.varying.sum()
        return _SELECTED if is_narrowed or self._sample.is_selected else ""

    @cached_property
    def _mean_products(self) -> FloatArray | None:
        """Inner products of the centred class means under the pooled covariance, if full."""
        size, _, within = self._dimensions
        if size > within:
            return None
        sample = self._sample
        if self._selection:
            sample = sample.with_features(Matrix(sample.x.dense(self._columns)))
        plain = Estimation(shrinkage=0).fit(sample, pooled=True)
        if not plain.is_classical:
            return None
        return sample.moments.shifts @ plain.covariances[0].solve(sample.moments.shifts).T

    @property
    def _eigenvalues(self) -> FloatArray:
        assert self._mean_products is not None
        size, between, within = self._dimensions
        values = discriminant_axes(self._mean_products, self.design.counts / within)[0]
        return values[: min(size, between)]


def _tests(
    tests: Sequence[canonical.FTest], index: pd.Index, statistic: str, reason: str
) -> pd.DataFrame:
    """F tests with their p-values, or with the reason why there are none."""
    table = pd.DataFrame(list(tests), index, [statistic, "F", "df1", "df2"], dtype=np.float64)
    reasons = np.where(table["df2"] <= 0, "there are too few rows", reason)
    pvalues = special.fdtrc(table["df1"], table["df2"], table["F"])
    return table.assign(pvalue=np.where(reasons == "", pvalues, np.nan), reason=reasons)


def two_class_function(coefficients: FloatArray, means: FloatArray) -> tuple[FloatArray, float]:
    """a = S⁻¹(mean_1 - mean_2) and the cut-off aᵀ(mean_1 + mean_2) / 2, from S⁻¹(mean_k - c)."""
    if len(means) != 2:
        raise UndefinedError(f"The two-class function needs two classes; there are {len(means)}.")
    direction = coefficients[0] - coefficients[1]
    return direction, float(direction @ means.mean(axis=0))
