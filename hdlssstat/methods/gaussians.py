"""Class means and covariances, as LDA, QDA and the distance rule all estimate them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from hdlssstat.errors import SingularCovarianceError
from hdlssstat.methods.stepwise import Move, Stepwise
from hdlssstat.numerics import robust
from hdlssstat.numerics.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    indicator,
    reciprocal,
    row_norms,
)
from hdlssstat.numerics.covariance import RANK_TOLERANCE, Covariance
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

Estimator = Literal["moment", "mle", "t", "mcd"]
Target = Literal["diagonal", "identity", "pooled"]
# A row whose removal shrinks a variance below this share is refitted, not downdated.
_FRAGILE = 1e-2
# From this many degrees of freedom for each feature, a covariance is left unshrunk.
AMPLE_DF = 2


@record("gaussians")
@dataclass(frozen=True, eq=False)
class Gaussians:
    """Class means, with one covariance for all classes or one for each."""

    means: FloatArray  # (classes, features)
    counts: IntArray  # (classes,)
    columns: IntArray  # the features in use
    covariances: tuple[Covariance, ...]
    shrinkage: FloatArray  # (covariances,)
    ranks: IntArray  # (covariances,): before shrinkage; zero where it was never needed
    divisors: FloatArray  # (covariances,)
    # Whether each is a scatter matrix of full rank over its divisor, as classical theory needs.
    is_classical: bool
    steps: tuple[Move, ...] = ()

    @property
    def is_pooled(self) -> bool:
        return len(self.shrinkage) == 1

    @property
    def selected(self) -> IntArray:
        """The features in use; after stepwise selection, in the order in which they entered."""
        if not self.steps:
            return self.columns
        entered = np.array(list(dict.fromkeys(move.feature for move in self.steps)))
        return entered[np.isin(entered, self.columns)]

    @property
    def df(self) -> FloatArray:
        """The degrees of freedom of each scatter matrix."""
        df = self.counts - 1.0
        return df.sum(keepdims=True) if self.is_pooled else df

    @cached_property
    def log_determinants(self) -> FloatArray:
        return np.array([covariance.log_determinant for covariance in self.covariances])

    @property
    def least_share(self) -> float:
        """Rows whose removal shrinks a variance below this share of itself need a refit."""
        condition = min(c.variances[-1] / c.variances[0] for c in self.covariances)
        return max(_FRAGILE, float(np.sqrt(10 * RANK_TOLERANCE / condition)))

    def distances(self, x: Matrix) -> FloatArray:
        """Squared Mahalanobis distances: (rows, classes)."""
        if self.is_pooled:
            return self.covariances[0].distances(x, self.means)
        pairs = zip(self.covariances, self.means, strict=True)
        return np.hstack([covariance.distances(x, mean[None]) for covariance, mean in pairs])

    def without_rows(self) -> Gaussians:
        """The same, less any covariance that refers to the training rows."""
        kept = tuple(c for c in self.covariances if c.residuals is None)
        return replace(self, covariances=kept)

    def left_out(self, sample: Sample) -> DensityTerms:
        """What each row meets in classical covariances fitted without it, by Sherman-Morrison.

        Its distances are NaN if they cannot be had exactly that way.
        """
        y, rows = sample.y, np.arange(len(sample))
        own = indicator(y, sample.n_classes)
        affected = np.ones((len(y), 1)) if self.is_pooled else own
        squared = self.distances(sample.x) / self.divisors
        leverage = squared[rows, y]
        widen = sample.counts[y] / np.maximum(1, sample.counts[y] - 1)
        remaining = 1 - widen * leverage
        remaining[(remaining < self.least_share) | (sample.counts[y] == 1)] = np.nan
        if self.is_pooled:
            between = self.distances(Matrix(self.means)) / self.divisors
            products = (squared + leverage[:, None] - between[y]) / 2
            squared += (widen / remaining)[:, None] * products**2
        squared[rows, y] = widen**2 * leverage / remaining
        divisors = np.maximum(1, self.divisors - affected)
        change = affected * np.log(remaining)[:, None]
        change += len(self.columns) * np.log(self.divisors / divisors)
        return DensityTerms(
            squared * divisors,
            self.log_determinants + change,
            self.counts - own,
            self.df - affected,
        )


@dataclass(frozen=True, eq=False)
class DensityTerms:
    """What a normal log density is made of; each broadcasts to (rows, classes)."""

    distances: FloatArray
    log_determinants: FloatArray
    counts: FloatArray
    df: FloatArray


@record("gaussians.estimation")
@dataclass(frozen=True, eq=False)
class Estimation:
    """How to estimate them. A shrinkage of None is left to the data."""

    shrinkage: float | None = None
    target: Target = "diagonal"
    estimator: Estimator = "moment"
    nu: float = 5.0
    pooling: float = 0.0
    components: int | None = None
    stepwise: Stepwise | None = None

    def fit(self, sample: Sample, pooled: bool) -> Gaussians:
        used, steps = self._features(sample)
        weighting, squares = self._weigh(sample, used, pooled)
        scatters = _Scatters(sample, used, weighting, squares, None if pooled else self.pooling)
        covariances, ranks, shrinkage = self._covariances(scatters)
        is_classical = (
            self.estimator in ("moment", "mle")
            and (pooled or sample.counts.min() > 1)
            and not (shrinkage.any() or (self.pooling and not pooled))
            and all(covariance.is_full for covariance in covariances)
        )
        divisors = weighting.divisors.sum(keepdims=True) if pooled else weighting.divisors
        return Gaussians(
            means=weighting.centres,
            counts=sample.counts,
            columns=np.flatnonzero(used),
            covariances=tuple(covariances),
            shrinkage=shrinkage,
            ranks=np.array(ranks),
            divisors=divisors.astype(np.float64),
            is_classical=is_classical,
            steps=steps,
        )

    @property
    def is_plain(self) -> bool:
        """Whether it keeps every feature and axis, as a refit without some rows then does."""
        return self.stepwise is None and self.components is None

    def has_closed_loo(self, sample: Sample, gaussians: Gaussians) -> bool:
        """Whether `Gaussians.left_out` is what refitting would give."""
        plain = self.is_plain and sample.groups is None
        stays_unshrunk = gaussians.df.min() - 1 >= AMPLE_DF * len(gaussians.columns)
        return plain and gaussians.is_classical and (stays_unshrunk or self.shrinkage == 0)

    def is_textbook(self, sample: Sample, pooled: bool) -> bool:
        """Whether the user gave the rule in full, or there are rows enough to choose nothing."""
        if self.shrinkage is not None and self.stepwise is None:
            return True
        df = sample.moments.residual_df if pooled else sample.counts.min() - 1
        varying = sample.moments.varying
        size = int(varying.sum())
        if pooled:
            moments = Estimation()._weigh(sample, varying, pooled)
            size = _Scatters(sample, varying, *moments, None).n_independent
        return bool(df >= AMPLE_DF * size)

    def _features(self, sample: Sample) -> tuple[BoolArray, tuple[Move, ...]]:
        if self.stepwise is None:
            return sample.moments.varying, ()
        chosen, steps = self.stepwise.select(sample)
        return np.isin(np.arange(sample.n_features), chosen), steps

    def _weigh(
        self, sample: Sample, used: BoolArray, pooled: bool
    ) -> tuple[robust.Weighting, FloatArray]:
        """Centres and row weights, and each class's weighted sums of squares."""
        moments, y = sample.moments, sample.y
        if self.estimator in ("moment", "mle"):
            divisors = sample.counts - (1.0 if self.estimator == "moment" else 0.0)
            return robust.Weighting(moments.means, np.ones(len(y)), divisors), moments.squares
        self._require_rows(sample, int(used.sum()), pooled)
        points = sample.x.dense(np.flatnonzero(used))
        centres, mass, divisors = (
            moments.means.copy(),
            np.empty(len(y)),
            np.empty(len(sample.counts)),
        )
        for rows in [y >= 0] if pooled else [y == k for k in range(sample.n_classes)]:
            classes, codes = np.unique(y[rows], return_inverse=True)
            if self.estimator == "t":
                found = robust.student_t(points[rows], codes, self.nu)
            else:
                found = robust.minimum_determinant(points[rows], codes, sample.seed)
            centres[np.ix_(classes, used)], mass[rows], divisors[classes] = found
        if self.estimator == "t" and pooled:
            mass *= self.nu / (self.nu - 2)  # as in MASS: lda uses the covariance, qda the scatter
        squares = np.zeros(centres.shape)
        members = indicator(y, sample.n_classes).T * mass
        squares[:, used] = members @ (points - centres[:, used][y]) ** 2
        return robust.Weighting(centres, mass, divisors), squares

    def _require_rows(self, sample: Sample, size: int, pooled: bool) -> None:
        needed = (size + 1) * (2 if self.estimator == "mcd" else 1)
        needed += sample.n_classes if pooled else 1
        rows = len(sample) if pooled else sample.counts.min()
        if rows < needed:
            whose = (
                "There are" if pooled else f"Class {sample.classes[sample.counts.argmin()]!r} has"
            )
            raise SingularCovarianceError(
                f"{whose} {rows} rows for {size:,} features, and estimator={self.estimator!r} "
                f'needs {needed:,}. Use fewer features, or estimator="moment".'
            )

    def _covariances(self, scatters: _Scatters) -> tuple[list[Covariance], list[int], FloatArray]:
        """The covariances, and the rank and shrinkage of each."""
        each = range(len(scatters.mix))
        shrinkage = np.full(len(each), self.shrinkage or 0.0)
        if self.shrinkage == 1:
            diagonals = [Covariance.diagonal(scatters.inverse_scale(j, self.target)) for j in each]
            return diagonals, [0] * len(each), shrinkage
        need = scatters.need_of_shrinkage if self.shrinkage is None else 0.0
        if not (self.shrinkage or self.components or need) and scatters.may_be_full:
            # Rank is judged on correlations, so that the features' units cannot affect it.
            plain = [scatters.decompose(j, "diagonal") for j in each]
            is_redundant = self.shrinkage is None and scatters.has_only_redundancy(plain)
            if is_redundant or all(covariance.is_full for covariance in plain):
                return plain, [covariance.rank for covariance in plain], shrinkage
        raw = [scatters.decompose(j, self.target) for j in each]
        ranks = [covariance.rank for covariance in raw]
        if self.components:
            return [covariance.leading(self.components) for covariance in raw], ranks, shrinkage
        if self.shrinkage is None:
            shrinkage = np.array([raw[j].analytic_intensity(scatters.df[j]) for j in each])
            is_full = all(covariance.is_full for covariance in raw)
            if 0 < need < 1 and (is_full or scatters.has_only_redundancy(raw)):
                shrinkage *= need
        return [raw[j].shrunk(float(shrinkage[j])) for j in each], ranks, shrinkage


class _Scatters:
    """Each covariance as a mixture of the classes' scatter matrices."""

    def __init__(
        self,
        sample: Sample,
        used: BoolArray,
        weighting: robust.Weighting,
        squares: FloatArray,
        pooling: float | None,
    ) -> None:
        self.sample, self.used, self.weighting = sample, used, weighting
        df = sample.counts - 1.0
        pooled = np.full(sample.n_classes, 1 / max(1, weighting.divisors.sum()))
        if pooling is None:
            self.mix = pooled[None]
        else:
            # A class of one row has no covariance of its own, and borrows the pooled one.
            share = np.where(df > 0, pooling, 1)[:, None]
            self.mix = (1 - share) * np.diag(reciprocal(weighting.divisors)) + share * pooled
        self.variances, self.pooled_variances = self.mix @ squares, pooled @ squares
        self.df = (self.mix @ df) ** 2 * reciprocal(self.mix**2 @ df)
        self.may_be_full = bool(((self.mix > 0) @ df >= used.sum()).all())

    @property
    def n_independent(self) -> int:
        """The features in use, less those that are exact combinations of others.

        They are looked for only where that could change the shrinkage.
        """
        size = int(self.used.sum())
        if len(self.mix) > 1 or not size <= round(self.df.min(), 9) < AMPLE_DF * size:
            return size
        plain = self.decompose(0, "diagonal")
        return plain.rank if self.has_only_redundancy([plain]) else size

    @property
    def need_of_shrinkage(self) -> float:
        """1 up to one degree of freedom for each feature, falling smoothly to 0 at `AMPLE_DF`."""
        per_feature = round(self.df.min(), 9) / self.n_independent  # whole numbers must stay whole
        return float(np.clip((AMPLE_DF - per_feature) / (AMPLE_DF - 1), 0, 1) ** 2)

    def has_only_redundancy(self, covariances: list[Covariance]) -> bool:
        """Whether the class means agree in every direction that a pooled covariance lacks.

        Such directions come from exact combinations of features, and ignoring them loses nothing.
        """
        if len(covariances) > 1:
            return False
        centres, covariance = self.weighting.centres, covariances[0]
        along = covariance.coordinates(Matrix(centres), centres[0])
        lengths = row_norms((centres - centres[0]) * covariance.inverse_scale)
        return bool(np.allclose(row_norms(along), lengths, rtol=1e-9, atol=1e-9))

    def inverse_scale(self, j: int, target: str) -> FloatArray:
        """One over the standard deviations of the target."""
        variances = self.variances[j]
        if target == "identity":
            variances = np.full(len(variances), variances[self.used].mean())
        elif target == "pooled":
            ratio = (variances * reciprocal(self.pooled_variances))[self.used].mean()
            variances = self.pooled_variances * ratio
        # A feature that is constant within classes is treated as if one row had strayed.
        least = self.sample.moments.total_variance / len(self.sample)
        return reciprocal(np.sqrt(np.where(variances > 0, variances, least)) * self.used)

    def decompose(self, j: int, target: str) -> Covariance:
        x, y = self.sample.x, self.sample.y
        weights = np.sqrt(self.weighting.mass * self.mix[j, y])
        if not weights.all():
            rows = np.flatnonzero(weights)
            x, y, weights = x.detach(rows), y[rows], weights[rows]
        scale = self.inverse_scale(j, target)
        return Covariance.of(Residuals(x, y, self.weighting.centres, weights, scale))
