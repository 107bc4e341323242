"""Distance discriminants, for users."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.core.options import choice, flag, optional_whole, positive, whole
from hdlssstat.errors import OptionError, UndefinedError
from hdlssstat.methods.distance import BOX_LEVEL, COVARIANCES, DistanceRule, Nearest
from hdlssstat.methods.gaussians import Gaussians
from hdlssstat.methods.kernel import KERNELS, Kernel, KernelMeans
from hdlssstat.models.classical import SUMMARY_ROWS, ClassicalResults
from hdlssstat.models.estimation import read_estimation
from hdlssstat.models.model import Model
from hdlssstat.models.tables import two_class_function
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.render.summary import Block, cell


class DistanceDiscriminant(Model):
    """The nearest class centre wins. Parameters are those of `Model`; priors default to equal."""

    default_priors = "equal"

    def fit(
        self,
        covariance: str | None = None,
        *,
        shrinkage: float | str = "auto",
        target: str | None = None,
        components: int | None = None,
        estimator: str = "moment",
        weights: Any = None,
        correct_bias: bool = False,
        kernel: Any = None,
        gamma: float | None = None,
        degree: int = 3,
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
        """
        default = "pooled" if kernel is None else "identity"
        form = choice("covariance", default if covariance is None else covariance, COVARIANCES)
        estimation = read_estimation(
            shrinkage, target, estimator, 5, "pooled" if form == "separate" else "diagonal"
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
            (kernel is None and (gamma is not None or degree != 3), "Give a `kernel` too."),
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
        return DistanceResults.of(self, method)


class DistanceResults(ClassicalResults[Nearest, DistanceRule]):
    """A fitted distance rule."""

    title = "Distance discriminant"

    def distances(self, new: Any = None) -> pd.DataFrame:
        """Each row's d² to each class, before any prior is counted."""
        return self._frame(new, self.rule.distances, self.classes)

    @property
    def covariance(self) -> str:
        """The form in use; with covariance="test", the one that Box's M chose."""
        return self.rule.covariance

    @property
    def discriminant_function(self) -> pd.Series:
        """For two classes with one covariance, a = S⁻¹(mean_1 - mean_2)."""
        return pd.Series(self._two_class_function()[0], self.feature_names)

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
            return [("Kernel", name), *[("Gamma", kernel.gamma)] * (kernel.gamma is not None)]
        settings: list[tuple[str, Any]] = [("Covariance", self.covariance)]
        if self.covariance in ("identity", "diagonal"):
            settings.append(("Estimator", method.estimation.estimator))
            settings.append(("Bias corrected", "yes" if method.correct_bias else "no"))
        else:
            settings += self._estimation_settings(method.estimation)
        if method.estimation.components:
            settings.append(("Components", min(c.rank for c in centres.covariances)))
        return settings + [("Feature weights", "given")] * (method.weights is not None)

    def _blocks(self) -> list[Block]:
        linear = self.method.kernel is None and self.covariance != "separate"
        if not linear or len(self.classes) > 2 or len(self.feature_names) > SUMMARY_ROWS:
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
