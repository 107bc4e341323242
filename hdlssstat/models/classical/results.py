"""The summary, error estimate and typicality that LDA, QDA and the distance rule share."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from hdlssstat.assessment.diagnostics import View
from hdlssstat.inputs.naming import counted, listing
from hdlssstat.methods.gaussians import Estimation
from hdlssstat.models.classical.tables import ClassicalTables
from hdlssstat.models.results import MethodT
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import RuleT
from hdlssstat.stats.typicality import normal_typicality, own_typicality
from hdlssstat.summary import Block, cell, p_text

SUMMARY_ROWS = 10
_MOST_TESTED_FEATURES = 20
_ROWS_PER_FEATURE = 5


class ClassicalResults(ClassicalTables[MethodT, RuleT]):
    """A fitted Gaussian or distance rule."""

    @property
    def _is_classical(self) -> bool:
        return self._gaussians.is_classical

    @cached_property
    def _views(self) -> list[View]:
        columns = self._columns
        if len(columns) > min(_MOST_TESTED_FEATURES, self.design.counts.max() - 2):
            return [self._score_view]
        names = list(map(str, self.features_used))
        return [View("features", self._sample.x.dense(columns), self._sample.y, names)]

    def _typicality(self, x: Matrix) -> FloatArray:
        if not self._is_classical:
            return super()._typicality(x)
        return self._exact_typicality(self._gaussians.distances(x))

    def _training_typicality(self, x: Matrix) -> FloatArray:
        if not self._is_classical:
            return super()._training_typicality(x)
        gaussians, y = self._gaussians, self._sample.y
        squared = gaussians.distances(x)
        rows, which = np.arange(len(y)), np.zeros_like(y) if gaussians.is_pooled else y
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
        if estimation.shrinkage is None:
            amount += " (analytic)"
        settings: list[tuple[str, Any]] = [
            ("Estimator", name),
            ("Shrinkage", amount if high else "none"),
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
                "poorly estimated. Consider shrinkage=0.5, or the default method."
            )
        if not self.box_m.reason:
            notes.append(str(self.box_m))
        return notes
