"""The summary, error estimate and typicality that LDA, QDA and the distance rule share."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hdlssstat.core.heldout import refitted
from hdlssstat.core.method import RuleT, refits_are_quick
from hdlssstat.core.splits import Folds, single_folds, stratified_folds
from hdlssstat.data.naming import counted, listing
from hdlssstat.inference.typicality import normal_typicality, own_typicality
from hdlssstat.methods.gaussians import Estimation
from hdlssstat.models.assessment import Assessment
from hdlssstat.models.diagnostics import View
from hdlssstat.models.results import SUMMARY_FOLDS, MethodT
from hdlssstat.models.tables import ClassicalTables
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.render.summary import Block, cell, p_text

SUMMARY_ROWS = 10
_MOST_TESTED_FEATURES = 20
_ROWS_PER_FEATURE = 5
# Just enough shrinkage to invert a singular covariance.
_TRACE_OF_SHRINKAGE = 1e-6


class ClassicalResults(ClassicalTables[MethodT, RuleT]):
    """A fitted Gaussian or distance rule."""

    def _estimate_error(self) -> Assessment:
        """A covariance that is only just of full rank is singular in the folds.

        There "auto" would shrink it, and the error would be that of a far better rule than this.
        """
        method: Any = self.method
        sample = self._sample
        if method.estimation.shrinkage is not None or not self._is_classical:
            return super()._estimate_error()
        folds, name = single_folds(sample), self._loo_name
        if method.loo_is_quick(sample, self.rule) and self._rank_lasts(folds):
            return self.loo()
        if not refits_are_quick(sample):
            folds, name = stratified_folds(sample, SUMMARY_FOLDS), self._cv_name(SUMMARY_FOLDS, 1)
        if self._rank_lasts(folds):
            return super()._estimate_error()
        unshrunk = replace(method.estimation, shrinkage=_TRACE_OF_SHRINKAGE)
        scores = refitted(replace(method, estimation=unshrunk), sample, folds)
        return self._assess(f"{name}, unshrunk as the fit is", scores[None])

    def _rank_lasts(self, folds: Folds) -> bool:
        """Whether every fold leaves each covariance as many degrees of freedom as features."""
        sample = self._sample
        gone = np.array([np.bincount(sample.y[rows], minlength=sample.n_classes) for rows in folds])
        df = np.maximum(sample.counts - gone - 1, 0)
        return bool(
            (df.sum(axis=1) if self._gaussians.is_pooled else df).min() >= len(self._columns)
        )

    @property
    def _is_classical(self) -> bool:
        return self._gaussians.is_classical

    @cached_property
    def _views(self) -> list[View]:
        columns = self._columns
        if len(columns) > min(_MOST_TESTED_FEATURES, self.design.counts.max() - 2):
            return [self._score_view]
        names = list(map(str, self.features_used))
        return [View("features", self._sample.x.dense(columns), names)]

    def _typicality(self, x: Matrix) -> FloatArray:
        if not self._is_classical:
            return super()._typicality(x)
        return self._exact_typicality(self._gaussians.distances(x))

    def _training_typicality(self, x: Matrix) -> FloatArray:
        if not self._is_classical:
            return super()._training_typicality(x)
        gaussians, y = self._gaussians, self._sample.y
        squared = gaussians.distances(x)
        rows, which = np.arange(len(y)), y * (not gaussians.is_pooled)
        leverage, size = squared[rows, y] / gaussians.divisors[which], len(gaussians.columns)
        values = self._exact_typicality(squared)
        values[rows, y] = own_typicality(leverage, gaussians.counts[y], gaussians.df[which], size)
        return values

    def _exact_typicality(self, squared: FloatArray) -> FloatArray:
        gaussians = self._gaussians
        unbiased = squared * gaussians.df / gaussians.divisors
        return normal_typicality(unbiased, gaussians.counts, gaussians.df, len(gaussians.columns))

    def _estimation_settings(self, estimation: Estimation) -> list[tuple[str, Any]]:
        low, high = np.min(self.shrinkage), np.max(self.shrinkage)
        amount = f"{low:.3g}" if low == high else f"{low:.2g} to {high:.2g}"
        name = f"t({estimation.nu:g})" if estimation.estimator == "t" else estimation.estimator
        settings: list[tuple[str, Any]] = [
            ("Estimator", name),
            (
                "Shrinkage",
                amount + " (analytic)" * (estimation.shrinkage is None) if high else "none",
            ),
        ]
        if high:
            settings.append(("Shrinkage target", estimation.target))
        if estimation.stepwise is not None:
            settings.append(("Features selected", len(self._columns)))
        return settings

    def _univariate_block(self) -> Block:
        table = self.univariate.iloc[self._columns]
        top = table.iloc[np.argsort(-table["r_squared"].to_numpy(), kind="stable")[:SUMMARY_ROWS]]
        title = "Features one at a time"
        if len(top) < len(table):
            title += f": top {len(top)} of {len(table):,}, not adjusted for that choice"
        rows = (
            (str(name), cell(row.pooled_sd), cell(row.r_squared), cell(row.F), p_text(row.pvalue))
            for name, row in top.iterrows()
        )
        return Block(title, ("", "Pooled SD", "R²", "F", "p-value"), tuple(rows))

    def _notes(self) -> list[str]:
        fitted = self.resubstitution()
        notes = [
            f"Resubstitution, which flatters the model, misses {fitted.n_errors:,} of "
            f"{fitted.nobs:,} rows ({fitted.error_rate:.3f})."
        ]
        return notes + self._covariance_notes()

    def _covariance_notes(self) -> list[str]:
        gaussians, size = self._gaussians, len(self._columns)
        notes = []
        if gaussians.steps:
            notes.append(
                f"Stepwise selection kept {counted(size, 'feature')}: "
                f"{listing(self.features_used, SUMMARY_ROWS)}. It was redone "
                "inside every held-out fit."
            )
        rank = int(gaussians.ranks.min())
        if rank < size and not (gaussians.shrinkage == 1).all():
            whose = "The pooled" if gaussians.is_pooled else "A class's"
            remedy = (
                "it was shrunk" if gaussians.shrinkage.any() else "other directions are ignored"
            )
            notes.append(f"{whose} covariance has rank {rank:,} for {size:,} features: {remedy}.")
        few = self.design.counts < _ROWS_PER_FEATURE * size
        if few.any() and not gaussians.shrinkage.any():
            notes.append(
                f"Fewer than {_ROWS_PER_FEATURE} rows for each of the {counted(size, 'feature')} "
                f"are in {listing(np.array(self._sample.classes)[few])}, so the covariance is "
                "poorly estimated. Consider shrinkage."
            )
        if gaussians.is_classical and gaussians.df.min() < 1.25 * size:
            notes.append(
                "The covariance is nearly singular. A refit to fewer rows would be shrunk, so "
                "loo() and cross_validate() can be far too optimistic here. Give `shrinkage`."
            )
        if not self.box_m.reason:
            notes.append(str(self.box_m))
        return notes
