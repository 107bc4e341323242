"""Distance discriminants: each row goes to the class whose centre is nearest."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hdlssstat.errors import SingularCovarianceError
from hdlssstat.methods.gaussians import Estimation, Gaussians
from hdlssstat.methods.kernel import Kernel, KernelMeans
from hdlssstat.methods.rescaling import fit_and_rescale
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.covariance import Covariance
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import HeldOut, Method
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.box import box_m

Form = Literal["pooled", "separate", "identity", "diagonal", "test"]
BOX_LEVEL = 0.05
_TINY_DISTANCE = 1e-3


@record("distance.rule")
@dataclass(frozen=True, eq=False)
class DistanceRule:
    """Scores of minus half the squared distance, plus the log prior."""

    centres: Gaussians | KernelMeans
    covariance: str  # the form in use, never "test"
    bias: FloatArray  # (classes,)
    log_prior: FloatArray
    unit: float = 1.0  # of the squared distances, in the scores

    @property
    def columns(self) -> IntArray:
        return self.centres.columns

    def distances(self, x: Matrix) -> FloatArray:
        return self.centres.distances(x) - self.bias

    def log_scores(self, x: Matrix) -> FloatArray:
        return self.log_prior - self.distances(x) / (2 * self.unit)


@record("distance")
@dataclass(frozen=True, eq=False)
class Nearest(Method[DistanceRule]):
    """Options of the distance rule."""

    covariance: str
    estimation: Estimation
    weights: FloatArray | None = None
    correct_bias: bool = False
    kernel: Kernel | None = None
    unit: float = 1.0

    is_classical = True

    @property
    def calls_user_code(self) -> bool:
        return self.kernel is not None and callable(self.kernel.form)

    def fit(self, sample: Sample) -> DistanceRule:
        bias = np.zeros(sample.n_classes)
        if self.kernel is not None:
            centres = self.kernel.class_means(sample)
            return DistanceRule(centres, "identity", bias, sample.log_prior, self.unit)
        form = self._form(sample)
        gaussians = self._gaussians(sample, form)
        if self.correct_bias:
            counts = sample.counts
            traces = sample.moments.squares @ gaussians.covariances[0].inverse_scale ** 2
            pooled = traces.sum() / max(1, sample.moments.residual_df)
            bias = np.where(counts > 1, traces / np.maximum(1, counts - 1), pooled) / counts
        return DistanceRule(gaussians, form, bias, sample.log_prior, self.unit)

    def fit_and_hold_out(self, sample: Sample) -> tuple[DistanceRule, HeldOut]:
        """Tiny distances would be rounded away beside the log prior, so they are enlarged."""
        unit = 1.0
        if self.covariance == "identity" or self.weights is not None:
            apart = np.ptp(self.fit(sample).distances(Matrix(sample.moments.means)))
            unit = float(apart) if 0 < apart < _TINY_DISTANCE else 1.0
        return fit_and_rescale(replace(self, unit=unit), sample)

    def needs_calibration(self, sample: Sample) -> bool:
        """Only the plain Mahalanobis distance, from rows enough, is a likelihood: it is LDA's."""
        is_plain = self.covariance == "pooled" and self.weights is None
        is_plain &= not (self.estimation.components or self.estimation.shrinkage)
        return not (is_plain and Estimation().is_textbook(sample, pooled=True))

    def loo_is_quick(self, sample: Sample, rule: DistanceRule) -> bool:
        return self._closed_form(sample, rule) is not None

    def loo_shortcut(self, sample: Sample, rule: DistanceRule) -> FloatArray | None:
        gaussians = self._closed_form(sample, rule)
        if gaussians is None:
            return None
        return sample.log_prior - gaussians.left_out(sample).distances / 2

    def _closed_form(self, sample: Sample, rule: DistanceRule) -> Gaussians | None:
        if isinstance(rule.centres, KernelMeans) or self.covariance == "test":
            return None
        return rule.centres if self.estimation.has_closed_loo(sample, rule.centres) else None

    def _form(self, sample: Sample) -> str:
        if self.covariance != "test":
            return self.covariance
        columns = np.flatnonzero(sample.moments.varying)
        test = (
            box_m(sample.x.dense(columns), sample.y) if len(columns) < min(sample.counts) else None
        )
        return "separate" if test is not None and test[2] < BOX_LEVEL else "pooled"

    def _gaussians(self, sample: Sample, form: str) -> Gaussians:
        estimation = self.estimation
        if form in ("identity", "diagonal"):
            estimation = replace(estimation, shrinkage=1.0)
        gaussians = estimation.fit(sample, pooled=form != "separate")
        covariances = gaussians.covariances
        if any(covariance.rank == 0 and covariance.floor == 0 for covariance in covariances):
            raise SingularCovarianceError(
                "A covariance is zero, as the rows of a class are all the same. Leave `shrinkage` "
                "and `components` at their defaults."
            )
        if form == "identity":
            covariances = (Covariance.diagonal(sample.moments.varying.astype(np.float64)),)
        if self.weights is None:
            return replace(gaussians, covariances=covariances)
        roots = np.sqrt(sample.by_feature("weights", self.weights))
        weighted = tuple(replace(c, inverse_scale=c.inverse_scale * roots) for c in covariances)
        return replace(gaussians, covariances=weighted, is_classical=False)
