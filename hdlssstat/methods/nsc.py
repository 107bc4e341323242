"""Nearest shrunken centroids (Tibshirani, Hastie, Narasimhan and Chu, 2002)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from hdlssstat.methods.nsc_loo import Settings, left_out_scores
from hdlssstat.numerics.arrays import (
    CACHE_CELLS,
    BoolArray,
    FloatArray,
    IntArray,
    percentile,
    reciprocal,
    row_norms,
    slices,
)
from hdlssstat.numerics.matrix import LEAST_COLUMNS, Matrix, centred_product
from hdlssstat.numerics.moments import ClassMoments, class_moments
from hdlssstat.procedure.contract import HeldOut, Method
from hdlssstat.procedure.folds import FEW_FOLDS, Fold, stratified_folds, training_counts
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

SignContrast = Literal["both", "positive", "negative"]
PATH_STEPS = 30
_ADAPTIVE_STEPS, _ADAPTIVE_FACTOR = 10, 0.9


@record("nsc.contrasts")
@dataclass(frozen=True, eq=False)
class Contrasts:
    """Standardised differences between class and overall centroids, before any shrinkage."""

    d: FloatArray  # (classes, features)
    standard_error: FloatArray  # (classes,): m_k
    threshold_scale: FloatArray  # (classes,)
    centre: FloatArray  # (features,)
    scale: FloatArray  # (features,): s_j + s0, and zero for a constant feature
    s0: float
    log_prior: FloatArray  # (classes,)
    reference: FloatArray | None  # (features,): with `hetero`, data become |x - reference|

    @cached_property
    def peak(self) -> FloatArray:
        """The threshold at which each feature drops out."""
        return np.abs(self.d).max(axis=0)

    @property
    def unit(self) -> FloatArray:
        """What one unit of d is in each class, in units of `scale`: (classes, 1)."""
        return (self.standard_error * self.threshold_scale)[:, None]

    def thresholds(self, steps: int = PATH_STEPS) -> FloatArray:
        """Even steps from no shrinkage to no feature."""
        return np.linspace(0, self.peak.max(), steps)

    def surviving(self, thresholds: FloatArray) -> IntArray:
        """How many features each threshold keeps."""
        return len(self.peak) - np.sort(self.peak).searchsorted(thresholds, "right")

    def offsets(self, threshold: float | FloatArray) -> FloatArray:
        """Shrunken centroids less the centre, in units of `scale`."""
        return (self.d - np.clip(self.d, -threshold, threshold)) * self.unit

    def one_sided(self, sign: str) -> Contrasts:
        """Only the "positive" or the "negative" contrasts, or "both"."""
        if sign == "both":
            return self
        return replace(self, d=(np.maximum if sign == "positive" else np.minimum)(self.d, 0))

    def rescaled(self, threshold_scale: FloatArray) -> Contrasts:
        """The same fit with other class-wise threshold scales."""
        ratio = self.threshold_scale / threshold_scale
        return replace(self, d=self.d * ratio[:, None], threshold_scale=threshold_scale)

    def scores(self, x: Matrix, threshold: float | FloatArray) -> FloatArray:
        """Log scores at one threshold, less the part that all classes share."""
        columns = np.flatnonzero(self.peak > threshold)
        kept = self._columns(columns)
        offsets = kept.offsets(np.broadcast_to(threshold, self.peak.shape)[columns])
        directions, linear = offsets * reciprocal(kept.scale), np.zeros((len(x), len(self.d)))
        for part in x.column_slices(len(columns)):
            linear += self._product(x, columns[part], directions[:, part])
        return linear - row_norms(offsets) / 2 + self.log_prior

    def path_scores(self, x: Matrix, thresholds: FloatArray) -> FloatArray:
        """Log scores at each of some ascending thresholds: (thresholds, rows, classes)."""
        if x.is_sparse:
            return self._path_terms(x, thresholds) + self.log_prior
        # Columns are picked faster from a copy that stays in cache.
        parts = x.column_slices(cells=8 * CACHE_CELLS)
        terms = (self._columns(s)._path_terms(Matrix(x.dense(s)), thresholds) for s in parts)
        return sum(terms) + self.log_prior

    def _columns(self, part: slice | IntArray) -> Contrasts:
        reference = None if self.reference is None else self.reference[part]
        d, centre, scale = self.d[:, part], self.centre[part], self.scale[part]
        return replace(
            self, d=np.ascontiguousarray(d), centre=centre, scale=scale, reference=reference
        )

    def _path_terms(self, x: Matrix, thresholds: FloatArray) -> FloatArray:
        n_classes = len(self.d)
        linear = np.zeros((len(x), len(thresholds) * n_classes))
        squares = np.zeros((len(thresholds), n_classes))
        inverse_scale = reciprocal(self.scale)
        # Features that drop out together are read together, so no work is spent on dead ones.
        lifetime = (thresholds[:, None] < self.peak).sum(axis=0, dtype=np.int16)
        order = np.argsort(lifetime, kind="stable")
        order = order[np.count_nonzero(lifetime == 0) :]
        dense_rows = 0 if x.is_sparse else len(x)
        width = max(LEAST_COLUMNS, CACHE_CELLS // 2 // max(dense_rows, 8 * n_classes))
        for part in slices(len(order), width):
            columns = np.sort(order[part])
            alive = int(lifetime[order[part.stop - 1]])
            d, limit = self.d.take(columns, axis=1), thresholds[:alive, None, None]
            shrunk = np.minimum(d, limit)
            np.maximum(shrunk, -limit, out=shrunk)
            np.subtract(d, shrunk, out=shrunk)
            squares[:alive] += row_norms(shrunk)
            shrunk *= inverse_scale[columns]
            directions = shrunk.reshape(-1, len(columns))
            linear[:, : len(directions)] += self._product(x, columns, directions)
        unit = self.unit[:, 0]
        by_threshold = linear.reshape(len(x), -1, n_classes).transpose(1, 0, 2)
        return by_threshold * unit - (squares * unit**2)[:, None] / 2

    def _product(self, x: Matrix, columns: slice | IntArray, directions: FloatArray) -> FloatArray:
        if self.reference is None:
            block = x.stored(columns)
        else:
            block = np.abs(x.dense(columns) - self.reference[columns])
        return centred_product(block, self.centre[columns], directions)


@record("nsc.rule")
@dataclass(frozen=True, eq=False)
class CentroidRule:
    """Contrasts, soft-thresholded."""

    contrasts: Contrasts
    threshold: float | FloatArray

    def log_scores(self, x: Matrix) -> FloatArray:
        return self.contrasts.scores(x, self.threshold)

    @property
    def columns(self) -> IntArray:
        """The features that survive."""
        return np.flatnonzero(self.contrasts.peak > self.threshold)


@record("nsc")
@dataclass(frozen=True, eq=False)
class Centroids(Method[CentroidRule]):
    """Options of nearest shrunken centroids; a threshold of None is chosen by CV."""

    threshold: float | FloatArray | None = None
    offset_percent: float = 50.0
    sign_contrast: SignContrast = "both"
    threshold_scale: dict[str, float] | str | None = None
    hetero: str | None = None
    standardize: bool = True
    folds: int = 10

    @property
    def is_tuned(self) -> bool:
        return self.threshold is None

    @property
    def selects(self) -> bool:
        return True

    def selected(self, rule: CentroidRule) -> IntArray:
        margin = (rule.contrasts.peak - rule.threshold)[rule.columns]
        return rule.columns[np.argsort(-margin, kind="stable")]

    def importance(self, rule: CentroidRule, sample: Sample) -> FloatArray:
        return sample.counts @ (rule.contrasts.offsets(rule.threshold) * rule.contrasts.offsets(0))

    def inner_folds(self, sample: Sample) -> list[Fold]:
        return stratified_folds(
            sample, min(self.folds, FEW_FOLDS) if sample.is_aside else self.folds
        )

    def fit(self, sample: Sample) -> CentroidRule:
        threshold = self.threshold
        if threshold is None:
            return self.fit_and_hold_out(sample)[0]
        if isinstance(threshold, np.ndarray):
            threshold = sample.by_feature("threshold", threshold)
        return CentroidRule(self.contrasts(sample), threshold)

    def fit_and_hold_out(self, sample: Sample) -> tuple[CentroidRule, HeldOut]:
        if not self.is_tuned:
            return super().fit_and_hold_out(sample)
        contrasts = self.contrasts(sample)
        thresholds = contrasts.thresholds()
        scores = self.cv_scores(sample, thresholds)
        called = Prediction.of(scores, sample.costs, sample.precedence)
        losses = called.losses(sample.y, sample.costs)

        def best(rows: BoolArray | bool) -> int:
            """Of the thresholds that tie for the least risk, the largest keeps fewest features."""
            risks = losses @ (sample.weights * rows)
            return int(np.flatnonzero(risks <= risks.min() * (1 + 1e-9))[-1])

        chosen, counts = best(True), training_counts(sample, self.inner_folds(sample))
        held_out = HeldOut(scores[chosen], counts, retuned=lambda rows: scores[best(rows)])
        return CentroidRule(contrasts, float(thresholds[chosen])), held_out

    def needs_calibration(self, sample: Sample) -> bool:
        return self.is_tuned

    def loo_shortcut(self, sample: Sample, rule: CentroidRule) -> FloatArray | None:
        if not (self._needs_only_moments and self.standardize and sample.moments.residual_df > 1):
            return None
        scales = rule.contrasts.threshold_scale
        return left_out_scores(
            sample, Settings(rule.threshold, scales, self.offset_percent, self.sign_contrast)
        )

    @property
    def _needs_only_moments(self) -> bool:
        return not self.is_tuned and self.hetero is None and self.threshold_scale != "adaptive"

    def cv_scores(self, sample: Sample, thresholds: FloatArray) -> FloatArray:
        """Held-out log scores along a path: (thresholds, rows, classes)."""
        score = partial(self._path_scores, thresholds)
        return held_out_scores(score, sample, self.inner_folds(sample), len(thresholds))

    def _path_scores(self, thresholds: FloatArray, training: Sample, test: Rows) -> FloatArray:
        return self.contrasts(training).path_scores(test.x, thresholds)

    def contrasts(self, sample: Sample, s0: float | None = None) -> Contrasts:
        """The unshrunken fit. A permutation passes the observed `s0`, to keep d comparable."""
        moments, reference = sample.moments, None
        if self.hetero in sample.classes:
            reference = moments.means[sample.classes.index(self.hetero)]
            moments = _folded_moments(sample, reference)
        scale, s0 = self._scale(moments, s0)
        standard_error = np.sqrt(1 / moments.counts - 1 / len(sample))
        d = moments.shifts * reciprocal(scale)
        d /= standard_error[:, None]
        contrasts = Contrasts(
            d=d,
            standard_error=standard_error,
            threshold_scale=np.ones(sample.n_classes),
            centre=moments.centre,
            scale=scale,
            s0=s0,
            log_prior=sample.log_prior,
            reference=reference,
        ).one_sided(self.sign_contrast)
        if isinstance(self.threshold_scale, dict):
            return contrasts.rescaled(np.array([self.threshold_scale[k] for k in sample.classes]))
        return contrasts if self.threshold_scale is None else _adapted(contrasts, sample)

    def _scale(self, moments: ClassMoments, s0: float | None) -> tuple[FloatArray, float]:
        """s_j + s0, and s0. Constant features take no part, so adding one changes nothing."""
        if not self.standardize:
            return moments.varying.astype(np.float64), 0.0
        spread = np.sqrt(moments.pooled_variance)
        if s0 is None:
            s0 = percentile(spread[moments.varying], self.offset_percent)
        if s0 == 0:
            # A feature that is constant within every class would otherwise weigh infinitely.
            others = spread if spread.any() else np.sqrt(moments.total_variance)
            s0 = percentile(others[others > 0], self.offset_percent)
        return (spread + s0) * moments.varying, s0


def _folded_moments(sample: Sample, reference: FloatArray) -> ClassMoments:
    """Moments of |x - reference|."""
    parts = [
        class_moments(
            Matrix(np.abs(sample.x.dense(part) - reference[part])), sample.y, sample.n_classes
        )
        for part in sample.x.column_slices()
    ]
    means, squares = np.hstack([m.means for m in parts]), np.hstack([m.squares for m in parts])
    return ClassMoments(sample.counts, means, squares)


def _adapted(plain: Contrasts, sample: Sample) -> Contrasts:
    """Class-wise threshold scales, searched as in Tibshirani et al. (2003).

    Each step shrinks the class with the most training errors less than before. The scales kept
    are those with the least area under the curve of errors against the number of features.
    """
    thresholds = plain.thresholds()
    missed = _missed(plain, sample, thresholds)
    best, least = plain, _error_area(missed, plain.surviving(thresholds))
    thresholds = thresholds[missed.any(axis=1).argmax() :]
    scales = np.ones(sample.n_classes)
    for _ in range(_ADAPTIVE_STEPS):
        by_class = np.bincount(sample.y, missed.sum(axis=0), sample.n_classes)
        last_first = sample.precedence[::-1]
        scales[last_first[by_class[last_first].argmax()]] *= _ADAPTIVE_FACTOR
        trial = plain.rescaled(scales / scales.min())
        missed = _missed(trial, sample, thresholds)
        area = _error_area(missed, trial.surviving(thresholds))
        if area < least:
            best, least = trial, area
    return best


def _missed(contrasts: Contrasts, sample: Sample, thresholds: FloatArray) -> np.ndarray:
    """Whether each training row is called wrongly at each threshold."""
    scores = contrasts.path_scores(sample.x, thresholds)
    return Prediction.of(scores, precedence=sample.precedence).called != sample.y


def _error_area(missed: np.ndarray, n_features: IntArray) -> float:
    """The integral of errors over the root of the model's size, per unit of its fourth root."""
    reach = np.ptp(n_features**0.25)
    if reach == 0:
        return np.inf
    return float(-np.trapezoid(missed.sum(axis=1), np.sqrt(n_features)) / reach)
