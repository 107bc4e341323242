"""Quadratic discriminant analysis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.errors import SingularCovarianceError
from hdlssstat.methods.densities import (
    PLUG_IN,
    left_out_log_densities,
    log_densities,
    require_theory,
)
from hdlssstat.methods.gaussian_method import GaussianMethod
from hdlssstat.methods.gaussians import Estimation, Gaussians
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

_FADING_FOLDS = 30


@record("qda.rule")
@dataclass(frozen=True, eq=False)
class QuadraticRule:
    """A normal distribution for each class."""

    gaussians: Gaussians
    prediction: str
    log_prior: FloatArray

    @property
    def columns(self) -> IntArray:
        return self.gaussians.columns

    def log_scores(self, x: Matrix) -> FloatArray:
        return log_densities(self.gaussians, x, self.prediction) + self.log_prior


@record("qda")
@dataclass(frozen=True, eq=False)
class Quadratic(GaussianMethod[QuadraticRule]):
    """Options of QDA."""

    estimation: Estimation
    prediction: str = PLUG_IN

    def fit(self, sample: Sample) -> QuadraticRule:
        gaussians = self.estimation.fit(sample, pooled=False)
        require_theory(gaussians, self.prediction)
        if self.estimation.shrinkage == 0:
            self._require_full_rank(sample, gaussians)
        return QuadraticRule(gaussians, self.prediction, sample.log_prior)

    def outer_fold_count(self, rule: QuadraticRule) -> int:
        """While its shrinkage fades, QDA on a tenth fewer rows is a markedly better rule."""
        gaussians = rule.gaussians
        is_fading = gaussians.shrinkage.any() and gaussians.df.min() > len(gaussians.columns)
        is_chosen = self.estimation.shrinkage is None
        return _FADING_FOLDS if is_fading and is_chosen else super().outer_fold_count(rule)

    def needs_calibration(self, sample: Sample) -> bool:
        return not self.estimation.is_textbook(sample, pooled=False)

    def loo_is_quick(self, sample: Sample, rule: QuadraticRule) -> bool:
        return self.estimation.has_closed_loo(sample, rule.gaussians)

    def loo_shortcut(self, sample: Sample, rule: QuadraticRule) -> FloatArray | None:
        if not self.loo_is_quick(sample, rule):
            return None
        return left_out_log_densities(rule.gaussians, sample, self.prediction) + sample.log_prior

    def _require_full_rank(self, sample: Sample, gaussians: Gaussians) -> None:
        size = len(gaussians.columns)
        has_covariance = (sample.counts > 1) | (self.estimation.pooling > 0)
        ranks = np.where(has_covariance, gaussians.ranks, 0)
        for k in np.flatnonzero(ranks < size)[:1]:
            raise SingularCovarianceError(
                f"Class {sample.classes[k]!r} has {sample.counts[k]} rows, whose covariance has "
                f"rank {ranks[k]} for {size:,} features, and QDA without shrinkage needs full "
                "rank. Leave shrinkage at its default, or use fewer features."
            )
