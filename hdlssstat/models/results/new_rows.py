"""Preparing new rows for a fitted model, and checking them against its training rows."""

from __future__ import annotations

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hdlssstat.assessment import unlike
from hdlssstat.assessment.selection import raw_columns
from hdlssstat.errors import DataError, HdlssWarning, UndefinedError
from hdlssstat.inputs.arguments import flag
from hdlssstat.inputs.newdata import About, NewRows, require_known
from hdlssstat.inputs.table import Table
from hdlssstat.models.results.base import FittedModel, MethodT
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import class_moments
from hdlssstat.preprocess.batches import Alignment, cohort_alignment
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import transformed
from hdlssstat.stats.shift import Scale

_WIDE = 100  # features


class CheckingRows(FittedModel[MethodT, RuleT]):
    """What every call on new rows does first."""

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of(self._sample.x, self._sample.moments, self.rule.columns)

    @cached_property
    def _unmixed_scale(self) -> Scale:
        """The same before a step mixes the features, which may hide a change of scale."""
        x, y = self._unmixed(self.model.sample.rows), self.model.sample.y
        if x is None:
            raise UndefinedError("No step mixes the features.")
        return Scale.of(x, class_moments(x, y, len(self.classes)), np.arange(x.shape[1]))

    def _unmixed(self, rows: Rows) -> Matrix | None:
        """The rows as the first step that mixes the features meets them, if there is one."""
        transforms = self.fitted.transforms
        columns: FloatArray = np.zeros(self.design.features.count)
        for place, transform in enumerate(transforms):
            carried = transform.carry(columns)
            if carried is None:
                return transformed(rows, transforms[:place]).x
            columns = carried
        return None

    @cached_property
    def _calls_blank_rows(self) -> bool:
        """Whether a training row lacked every required feature, so that the error counts such."""
        if self.design.missing != "impute" or len(self._required) == 0:
            return False
        x = self.model.sample.x.select(self._required)
        return bool((np.bincount(x.gaps[0]) == x.shape[1]).any())

    @cached_property
    def _ends(self) -> FloatArray:
        """Each covariate's least and greatest value in training."""
        values = self.model.sample.rows.covariates
        if values is None:
            raise UndefinedError("The model has no covariates.")
        return np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])

    def _unlike(self, new: NewRows, about: About) -> np.ndarray:
        """How each row is unlike the training rows. A wide table on another scale is refused."""
        is_new = new is not vars(self).get("_training_rows")
        if not (is_new and new.usable.any() and self._has("_scale")):
            return np.full(len(new.usable), "", dtype=object)
        departures = self._scale.departures(new.rows.x)
        # In a few features, a whole table may rightly lie outside the training rows' range.
        is_wide = self.design.features.count >= min(self.nobs, _WIDE)
        if is_wide and not flag("allow_shift", about.get("allow_shift", False)):
            unlike.refuse_another_scale(departures)
            if new.unmixed is not None and self._has("_unmixed_scale"):
                unlike.refuse_another_scale(self._unmixed_scale.departures(new.unmixed))
        reasons, covariates = unlike.reasons(departures, self._features), self.design.covariates
        if covariates is not None and new.rows.covariates is not None and self._has("_ends"):
            wild = unlike.wild_covariates(new.rows.covariates, self._ends, covariates.names)
            reasons = np.where(reasons == "", wild, reasons)
        return new.spread(reasons, "")

    def _read(self, new: Any, about: About, required: IntArray | None = None) -> NewRows:
        """New rows, or else the training rows, as the method sees them."""
        require_known(about)
        if new is None:
            if about.get("batch") is not None or about.get("covariates") is not None:
                raise DataError(
                    "`batch` and `covariates` go with new rows, and the training rows have their "
                    "own. Pass the rows too, or leave these out."
                )
            return self._training_rows
        design = self.design
        required = self._required if required is None else required
        calls_blanks = self._has("_calls_blank_rows") and self._calls_blank_rows
        found = NewRows.read(design, new, required, about, calls_blanks)
        if not found.usable.any():
            return found
        rows = self.fitted.prepare(found.rows)
        if design.batches is None and rows.batch is not None:
            return replace(found, rows=self._cohort_alignment.apply(rows))
        return replace(found, rows=rows, unmixed=self._unmixed(found.rows))

    @cached_property
    def _training_rows(self) -> NewRows:
        """They are prepared as new rows would be, without their labels."""
        model = self.model
        table = Table(model.sample.x.values, model.index, None)
        return NewRows(
            table, np.ones(self.nobs, dtype=bool), self.fitted.prepare(model.sample.rows)
        )

    @cached_property
    def _cohort_alignment(self) -> Alignment:
        return cohort_alignment(self._sample)

    @cached_property
    def _weights(self) -> FloatArray:
        """Each raw feature's share in the rule. Features that a step mixed share alike."""
        weights, columns = np.zeros(self.design.features.count), raw_columns(self._sample)
        if columns is not None:
            weights[columns[self.rule.columns]] = self._importance[self.rule.columns].clip(0)
        if not weights.any():
            weights[self._required] = 1
        return weights / max(weights.sum(), np.finfo(float).tiny)

    @property
    def _importance(self) -> FloatArray:
        """Each prepared feature's part in separating the classes, on any scale."""
        return self._sample.moments.between_share

    def _checked(self, new: Any, about: About) -> NewRows:
        """New rows, with a warning of whatever makes their predictions doubtful."""
        rows = self._read(new, about)
        doubts = self._doubts(rows) + unlike.row_warnings(self._unlike(rows, about), rows.index)
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=3)  # the line that called the model
        return rows

    def _doubts(self, new: NewRows) -> list[HdlssWarning]:
        """What the table as a whole lacks."""
        doubts: list[HdlssWarning] = []
        lacking = new.rows.unmeasured
        if lacking is not None and self._has("_weights"):
            share = float(self._weights[lacking].sum())
            doubts.append(unlike.absence_warning(self.feature_names[lacking], share))
        if self.design.batches is not None and new.rows.batch is None:
            doubts.append(unlike.batch_warning())
        return doubts
