"""Distance discriminants, for users."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack, get_args

import numpy as np
import pandas as pd

from hdlssstat.errors import OptionError, UndefinedError
from hdlssstat.inputs.arguments import choice, flag, optional_whole, positive, whole
from hdlssstat.inputs.newdata import About
from hdlssstat.methods.distance import BOX_LEVEL, DistanceRule, Form, Nearest
from hdlssstat.methods.gaussians import Estimation, Estimator, Gaussians, Target
from hdlssstat.methods.kernel import KERNELS, Kernel, KernelMeans
from hdlssstat.models.classical.options import (
    CovarianceOptions,
    Shrinkage,
    read_estimation,
)
from hdlssstat.models.classical.results import SUMMARY_ROWS, ClassicalResults
from hdlssstat.models.classical.tables import two_class_function
from hdlssstat.models.model import Model
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.summary import Block, cell


class DistanceOptions(CovarianceOptions, total=False):
    """The keywords of `DistanceDiscriminant.fit`, for type checkers."""

    covariance: Form | None
    components: int | None
    weights: Any
    correct_bias: bool
    kernel: Any
    gamma: float | None
    degree: int


class DistanceDiscriminant(Model):
    """The nearest class centre wins. Priors are equal unless given.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    The log score of class k is −½ d²(x, x̄_k) + log π_k. There is no log determinant.

    References
    ----------
    Mahalanobis (1936). On the generalised distance in statistics. Proceedings of the National
    Institute of Sciences of India 2, 49-55.

    Aoshima and Yata (2014). A distance-based, misclassification rate adjusted classifier for
    multiclass, high-dimensional data. Annals of the Institute of Statistical Mathematics 66.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.DistanceDiscriminant(khan.endog, khan.exog).fit().nobs
    63
    """

    default_priors = "equal"

    def fit(
        self,
        covariance: Form | None = None,
        *,
        shrinkage: Shrinkage = "auto",
        target: Target | None = None,
        components: int | None = None,
        estimator: Estimator = Estimation.estimator,
        weights: Any = None,
        correct_bias: bool = False,
        kernel: Any = None,
        gamma: float | None = None,
        degree: int = Kernel.degree,
    ) -> DistanceResults:
        """Choose how to measure the squared distance d² from a row to a class.

        Parameters
        ----------
        covariance : {"pooled", "separate", "identity", "diagonal", "test"}
            Mahalanobis under the pooled (the default) or the class's covariance; Euclidean, plain
            or standardised; or "separate" if Box's M is significant at 0.05 and else "pooled".
        shrinkage, target, estimator
            As in `QDA.fit`. With shrinkage 0, a singular covariance gets its Moore-Penrose inverse.
        components : int, optional
            Invert the covariance on its leading principal components only.
        weights : one number for each feature, optional
            w in δᵀ W^½ S⁻¹ W^½ δ.
        correct_bias : bool
            Subtract tr(S_k) / n_k from a Euclidean d²: its bias in high dimension.
        kernel : {"rbf", "laplacian", "linear", "polynomial"} or callable, optional
            Measure Euclidean distance in this kernel's feature space.
        gamma : float, optional
            The kernel's inverse width; by default from the median distance between rows.
        degree : int
            Of the polynomial kernel.

        Returns
        -------
        DistanceResults
            The rule and the classical tables.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.DistanceDiscriminant(khan.endog, khan.exog).fit("diagonal").covariance
        'diagonal'
        """
        default = "pooled" if kernel is None else "identity"
        form = choice("covariance", default if covariance is None else covariance, get_args(Form))
        estimation = read_estimation(
            shrinkage,
            target,
            estimator,
            Estimation.nu,
            "pooled" if form == "separate" else "diagonal",
        )
        components = optional_whole("components", components)
        if target is None and (components or estimation.shrinkage == 0):
            estimation = replace(estimation, target="identity")
        euclidean = form in ("identity", "diagonal")
        inverts = estimation.shrinkage is not None or components or target is not None
        plain = form == "identity" and weights is None and estimator == "moment"
        for clash, message in (
            (components and estimation.shrinkage, "Give `components` or `shrinkage`, not both."),
            (euclidean and inverts, "A Euclidean distance has no covariance to shrink or reduce."),
            (
                flag("correct_bias", correct_bias) and not (euclidean and estimator == "moment"),
                '`correct_bias` needs covariance="identity" or "diagonal", and plain means.',
            ),
            (
                kernel is not None and (correct_bias or not plain),
                "`kernel` takes no `covariance`, `weights`, `estimator` or `correct_bias`.",
            ),
            (
                kernel is None and (gamma is not None or degree != Kernel.degree),
                "Give a `kernel` too.",
            ),
        ):
            if clash:
                raise OptionError(f"These options do not go together. {message}")
        if kernel is not None:
            kernel = Kernel(
                kernel if callable(kernel) else choice("kernel", kernel, KERNELS),
                None if gamma is None else positive("gamma", gamma),
                whole("degree", degree),
            )
        if weights is not None:
            weights = self.design.features.in_order("weights", weights)
        method = Nearest(
            form, replace(estimation, components=components), weights, bool(correct_bias), kernel
        )
        return DistanceResults._of(self, self._plan(method))


class DistanceResults(ClassicalResults[Nearest, DistanceRule]):
    """A fitted distance rule.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "distance")
    >>> res.covariance
    'pooled'
    """

    name = "distance"
    title = "Distance discriminant"

    def distances(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's d² to each class, before any prior is counted.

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
        >>> res = hs.fit(khan.endog, khan.exog, "distance")
        >>> res.distances(khan.test_exog).shape
        (20, 4)
        """
        return self._frame(new, about, self.rule.distances, self.classes)

    @property
    def covariance(self) -> str:
        """The form in use; with covariance="test", the one that Box's M chose."""
        return self.rule.covariance

    @property
    def discriminant_function(self) -> pd.Series:
        """For two classes with one covariance, a = S⁻¹(mean_1 - mean_2)."""
        return pd.Series(self._two_class_function()[0], self._features)

    @property
    def cutoff(self) -> float:
        """Under equal priors, a row with aᵀx above this goes to the first class."""
        return self._two_class_function()[1] + float(self.rule.bias[1] - self.rule.bias[0]) / 2

    def _two_class_function(self) -> tuple[FloatArray, float]:
        gaussians = self._gaussians
        if not gaussians.is_pooled:
            raise UndefinedError("With separate covariances the boundary is not linear.")
        means = gaussians.means
        return two_class_function(gaussians.covariances[0].solve(means - means[-1]), means)

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        if self.method.kernel is not None or not self._gaussians.is_pooled:
            return super()._linear_form()
        means = self._gaussians.means
        centre = self.design.counts @ means / self.nobs
        return centre, self._gaussians.covariances[0].solve(means - centre) / self.rule.unit

    @property
    def _gaussians(self) -> Gaussians:
        if isinstance(self.rule.centres, KernelMeans):
            raise UndefinedError(
                "A kernel's class means lie in its feature space, not in the data's."
            )
        return self.rule.centres

    @property
    def _columns(self) -> IntArray:
        if self.method.kernel is None:
            return super()._columns
        return np.flatnonzero(self._sample.moments.varying)

    @property
    def _is_classical(self) -> bool:
        return self.method.kernel is None and super()._is_classical

    def _settings(self) -> list[tuple[str, Any]]:
        method, centres = self.method, self.rule.centres
        if isinstance(centres, KernelMeans):
            kernel = centres.kernel
            name = getattr(kernel.form, "__name__", kernel.form)
            width = [] if kernel.gamma is None else [("Gamma", kernel.gamma)]
            return [("Kernel", name), *width]
        settings: list[tuple[str, Any]] = [("Covariance", self.covariance)]
        if self.covariance in ("identity", "diagonal"):
            settings.append(("Estimator", method.estimation.estimator))
            settings.append(("Bias corrected", "yes" if method.correct_bias else "no"))
        else:
            settings += self._estimation_settings(method.estimation)
        if method.estimation.components:
            settings.append(("Components", min(c.rank for c in centres.covariances)))
        if method.weights is not None:
            settings.append(("Feature weights", "given"))
        return settings

    def _blocks(self) -> list[Block]:
        linear = self.method.kernel is None and self.covariance != "separate"
        if not linear or len(self.classes) > 2 or len(self._features) > SUMMARY_ROWS:
            return [self._univariate_block()]
        rows = [(str(name), cell(a, 5)) for name, a in self.discriminant_function.items()]
        title = f"Two-class function: above the cut-off is nearer to {self._sample.classes[0]}"
        return [Block(title, ("", "Coefficient"), (*rows, ("Cut-off", cell(self.cutoff, 5))))]

    def _covariance_notes(self) -> list[str]:
        if self.covariance in ("identity", "diagonal"):
            return []
        notes = super()._covariance_notes()
        if self.method.covariance == "test":
            notes.append(
                f"Box's M cannot be run, as {self.box_m.reason}, so the covariance is pooled."
                if self.box_m.reason
                else f"Box's M, at the {BOX_LEVEL} level, chose the {self.covariance} covariance."
            )
        return notes
