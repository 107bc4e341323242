"""Linear discriminant analysis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdlssstat.methods.densities import (
    PLUG_IN,
    left_out_log_densities,
    log_densities,
    require_theory,
)
from hdlssstat.methods.gaussian_method import GaussianMethod
from hdlssstat.methods.gaussians import Estimation, Gaussians
from hdlssstat.methods.lda_folds import scores_in_folds
from hdlssstat.numerics.arrays import FloatArray, IntArray, row_norms
from hdlssstat.numerics.covariance import RANK_TOLERANCE
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record


@record("lda.rule")
@dataclass(frozen=True, eq=False)
class LinearRule:
    """Linear scores, and the discriminant axes. It holds no training row."""

    gaussians: Gaussians
    centre: FloatArray  # (features,): the prior-weighted mean of the class means
    coefficients: FloatArray  # (classes, features): Σ⁻¹ (mean_k - centre)
    centre_coefficients: FloatArray  # (features,): Σ⁻¹ centre
    products: FloatArray  # (classes, classes): (mean_k - centre)ᵀ Σ⁻¹ (mean_l - centre)
    scalings: FloatArray  # (axes, features), each of unit within-class variance
    centroids: FloatArray  # (classes, axes)
    n_components: int | None
    prediction: str
    log_prior: FloatArray

    @property
    def columns(self) -> IntArray:
        return self.gaussians.columns

    def log_scores(self, x: Matrix) -> FloatArray:
        if self.prediction != "plug-in":
            return log_densities(self.gaussians, x, self.prediction) + self.log_prior
        if self.n_components is None:
            linear, lengths = x.project(self.centre, self.coefficients), self.products.diagonal()
        else:
            centroids = self.centroids[:, : self.n_components]
            linear, lengths = self.transform(x) @ centroids.T, row_norms(centroids)
        return linear - lengths / 2 + self.log_prior

    @property
    def directions(self) -> FloatArray:
        """The slope of each class's plug-in score in each feature."""
        if self.n_components is None:
            return self.coefficients
        return self.centroids[:, : self.n_components] @ self.scalings[: self.n_components]

    def transform(self, x: Matrix) -> FloatArray:
        """Discriminant scores, on the axes that predict."""
        return x.project(self.centre, self.scalings[: self.n_components])


@record("lda")
@dataclass(frozen=True, eq=False)
class Linear(GaussianMethod[LinearRule]):
    """Options of LDA."""

    estimation: Estimation = Estimation()  # noqa: RUF009 (it is frozen)
    prediction: str = PLUG_IN
    n_components: int | None = None

    def fit(self, sample: Sample) -> LinearRule:
        gaussians = self.estimation.fit(sample, pooled=True)
        require_theory(gaussians, self.prediction)
        means = gaussians.means
        centre = means[0] + sample.prior @ (means - means[0])
        shifts = means - centre
        solved = gaussians.covariances[0].solve(np.vstack([shifts, centre]))
        coefficients = solved[:-1]
        products = shifts @ coefficients.T
        products = (products + products.T) / 2
        combinations = discriminant_axes(products, sample.prior)[1]
        return LinearRule(
            gaussians=gaussians.without_rows(),
            centre=centre,
            coefficients=coefficients,
            centre_coefficients=solved[-1],
            products=products,
            scalings=combinations @ coefficients,
            centroids=products @ combinations.T,
            n_components=self.n_components,
            prediction=self.prediction,
            log_prior=sample.log_prior,
        )

    def importance(self, rule: LinearRule, sample: Sample) -> FloatArray:
        return sample.counts @ (rule.coefficients * sample.moments.shifts)

    def needs_calibration(self, sample: Sample) -> bool:
        return not self.estimation.is_textbook(sample, pooled=True)

    def loo_is_quick(self, sample: Sample, rule: LinearRule) -> bool:
        return self.n_components is None and self.estimation.has_closed_loo(sample, rule.gaussians)

    def loo_shortcut(self, sample: Sample, rule: LinearRule) -> FloatArray | None:
        if not self.loo_is_quick(sample, rule):
            return None
        return left_out_log_densities(rule.gaussians, sample, self.prediction) + sample.log_prior

    def fold_shortcut(
        self, sample: Sample, rule: LinearRule, folds: Sequence[Fold]
    ) -> FloatArray | None:
        is_plain = self.prediction == PLUG_IN and self.n_components is None
        if not (is_plain and self.estimation.is_plain and rule.gaussians.is_classical):
            return None
        return scores_in_folds(rule.gaussians, sample, folds)


def discriminant_axes(products: FloatArray, shares: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The between-class variance on each axis, and each axis as a combination of the classes.

    `products` are the class means' inner products about their `shares`-weighted mean.
    """
    roots = np.sqrt(shares)
    variances, vectors = np.linalg.eigh(products * np.outer(roots, roots))
    # Means that differ by a billionth of a standard deviation differ by rounding alone.
    kept = np.flatnonzero(variances > max(RANK_TOLERANCE * variances[-1], 1e-18))[::-1]
    variances, vectors = variances[kept], vectors[:, kept].T
    # An axis's sign is arbitrary: the first class that is off-centre goes on its negative side.
    first = (np.abs(vectors) > 1e-6).argmax(axis=1)
    signs = -np.sign(vectors[np.arange(len(kept)), first])
    return variances, vectors * roots * (signs / np.sqrt(variances))[:, None]
