"""What is known of a model's training rows: from a record in its file, or from the rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from hdlssstat.assessment import selection
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import run_checks
from hdlssstat.assessment.diagnostics import Diagnostics
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.methods.site import Reference
from hdlssstat.models.model import Model
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.resampling import Resampling
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.hashing import Words
from hdlssstat.numerics.moments import class_moments
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.gaps import GapLimits
from hdlssstat.stats.overlap import training_hashes
from hdlssstat.stats.shift import Scale
from hdlssstat.stats.typicality import Envelope, fit_envelope
from hdlssstat.stats.units import Units, count_signs
from hdlssstat.summary import Summary

Part = TypeVar("Part")


def needed(part: Part | None) -> Part:
    """Something that comes from the training rows, which a model from a file may lack."""
    if part is None:
        raise UndefinedError(
            "This needs the training data, which a saved model does not carry. "
            "Fit the model again from the data."
        )
    return part


@record("training")
@dataclass(frozen=True, eq=False, kw_only=True)
class Training:
    """None is what does not apply to a model, or was not saved with it."""

    # What new rows are checked against and recognised by.
    scale: Scale | None = None
    unmixed_scale: Scale | None = None
    covariate_ranges: FloatArray | None = None
    units: Units | None = None
    refuses_zeros: bool = False
    gap_limits: GapLimits | None = None
    weights: FloatArray | None = None
    row_hashes: Words | None = None
    # What takes refits, or a closer look.
    reference: Reference | None = None
    envelope: Envelope | None = None
    narrow_envelope: Envelope | None = None
    checks: pd.DataFrame | None = None
    error_estimate: Assessment | None = None
    added_value: pd.DataFrame | None = None
    panel_path: pd.DataFrame | None = None
    substitutes: pd.DataFrame | None = None
    stability: FloatArray | None = None
    q_value: FloatArray | None = None
    # What depends on the method.
    summary: Summary | None = None
    diagnostics: Diagnostics | None = None
    signal: str | None = None
    markers: tuple[FloatArray, IntArray, BoolArray] | None = None
    path: pd.DataFrame | None = None


class TrainingData:
    """The training rows. What `Training` records of them is worked out when it is first read."""

    def __init__(
        self,
        model: Model,
        locked: Locked[Any],
        prepared: Sample | None = None,
        inner_scores: FloatArray | None = None,
    ) -> None:
        self.model, self.locked, self.resampling = model, locked, Resampling(model, locked)
        if prepared is not None:
            self.sample = self.prepared = prepared
        if inner_scores is not None:
            self.inner_scores = inner_scores

    def for_new_rows(self) -> Training:
        """The part of the record that predictions read, which is quick to make."""
        return Training(
            scale=self.scale,
            unmixed_scale=self.unmixed_scale,
            covariate_ranges=self.covariate_ranges,
            units=self.units,
            refuses_zeros=self.refuses_zeros,
            gap_limits=self.gap_limits,
            weights=self.weights,
            row_hashes=self.row_hashes,
        )

    def record(self) -> Training:
        """All of the record but the part that depends on the method."""
        try:
            # Row names are often patients' ids, and a model travels farther than its data.
            estimate = replace(self.error_estimate, index=pd.RangeIndex(len(self.sample)))
        except DataError:  # the summary says why there is none
            estimate = None
        return replace(
            self.for_new_rows(),
            reference=self.reference,
            envelope=self.envelope,
            narrow_envelope=self.narrow_envelope,
            checks=self.checks,
            error_estimate=estimate,
            added_value=estimate and self.added_value,
            panel_path=self.panel_path,
            substitutes=self.substitutes,
            stability=self.stability,
            q_value=self.q_value,
        )

    @cached_property
    def prepared(self) -> Sample:
        """The rows as the procedure prepares them."""
        return self.model.sample.prepared(self.locked.procedure.preparation)

    @cached_property
    def sample(self) -> Sample:
        """The rows as the rule sees them, which may differ if another release fitted it."""
        return replace(self.prepared, rows=self.as_new, transforms=self.locked.fitted.preparation)

    @cached_property
    def as_new(self) -> Rows:
        """The rows, prepared as new ones would be: without their labels."""
        return self.locked.fitted.prepare(self.model.sample.rows)

    @cached_property
    def inner_scores(self) -> FloatArray:
        """The method's log scores of the rows, from its inner folds."""
        return self.locked.procedure.method.fit_and_hold_out(self.prepared)[1].scores

    @cached_property
    def scale(self) -> Scale:
        columns = self.locked.procedure.method.measured(self.locked.fitted.rule)
        return Scale.of(self.sample.x, self.sample.moments, columns)

    @cached_property
    def unmixed_scale(self) -> Scale | None:
        """The same before a step mixes the features, which may hide a change of scale."""
        raw = self.model.sample
        if (x := self.locked.fitted.unmixed(raw.rows)) is None:
            return None
        return Scale.of(x, class_moments(x, raw.y, raw.n_classes), np.arange(x.shape[1]))

    @cached_property
    def covariate_ranges(self) -> FloatArray | None:
        """Rounded outward, as each end is one patient's value."""
        if (values := self.model.sample.rows.context.covariates) is None:
            return None
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        step = 10 ** np.floor(np.log10(np.where(most > least, most - least, 1)))
        ends = np.stack([np.floor(least / step), np.ceil(most / step)]) * step
        return np.where(most > least, ends, least)

    @cached_property
    def units(self) -> Units | None:
        """Rows that are normalised may come in any."""
        raw, locked = self.model.sample, self.locked
        return None if locked.fitted.normalise else Units.of(raw.x, raw.y, locked.required)

    @cached_property
    def refuses_zeros(self) -> bool:
        """Whether a row of zeros is a failed assay: these are amounts, and no row came close."""
        x = self.model.sample.x.select(self.locked.required)
        (negative, positive), gaps = count_signs(x), np.bincount(x.gaps[0], minlength=len(x))
        return bool(not negative.any() and (positive + gaps).min() > 2)

    @cached_property
    def gap_limits(self) -> GapLimits | None:
        if self.locked.fitted.impute is None:
            return None
        return GapLimits.of(self.model.sample.x, self._rule_shares, self.locked.required)

    @cached_property
    def weights(self) -> FloatArray:
        """The share of the rule that rests on each raw feature: all of it on a reference."""
        scaling, weights = self.locked.fitted.normalise, self._rule_shares.copy()
        if scaling is not None:
            weights[scaling.essential] = 1
        return weights

    @cached_property
    def _rule_shares(self) -> FloatArray:
        """Each raw feature's share in the rule. Features that a step mixed share alike."""
        rule, columns = self.locked.fitted.rule, selection.raw_columns(self.sample)
        weights = np.zeros(self.model.sample.n_features)
        if columns is not None:
            importance = self.locked.procedure.method.importance(rule, self.sample)
            weights[columns[rule.columns]] = importance[rule.columns].clip(0)
        if not weights.any():
            weights[self.locked.required] = 1
        return weights / max(weights.sum(), np.finfo(float).tiny)

    @cached_property
    def reference(self) -> Reference:
        try:
            held_out = self.inner_scores
        except DataError:  # too few rows to hold any out
            held_out = None
        return Reference.of(self.sample, self.locked.fitted, held_out)

    @cached_property
    def row_hashes(self) -> Words:
        """In the features that new data must have."""
        return training_hashes(self.model.sample.x.select(self.locked.required))

    @cached_property
    def envelope(self) -> Envelope:
        return fit_envelope(self.sample)

    @cached_property
    def narrow_envelope(self) -> Envelope | None:
        """For a rule that does without some features that vary."""
        sample, columns = self.sample, self.locked.fitted.rule.columns
        if len(columns) >= sample.moments.varying.sum():
            return None
        return fit_envelope(sample.with_features(sample.x.select(columns)))

    @cached_property
    def checks(self) -> pd.DataFrame:
        model, procedure = self.model, self.locked.procedure
        return run_checks(model.design, model.sample, model.row_names, model.profile, procedure)

    @property
    def error_estimate(self) -> Assessment:
        return self.resampling.estimate

    @property
    def added_value(self) -> pd.DataFrame | None:
        return None if self.locked.design.covariates is None else self.resampling.added_value

    @cached_property
    def panel_path(self) -> pd.DataFrame | None:
        if self._candidates is None:
            return None
        size, include = len(self.locked.required), self.model.choices.include
        return selection.panel_sizes(self._candidates, size, include)

    @cached_property
    def substitutes(self) -> pd.DataFrame | None:
        if self._candidates is None:
            return None
        names = self.locked.design.features.index
        return selection.substitutes(self._candidates, self.locked.required, names)

    @cached_property
    def stability(self) -> FloatArray | None:
        if (columns := self._selected_from) is None:
            return None
        locked = self.locked
        return selection.stability(locked.procedure, locked.fitted.rule, self.prepared)[columns]

    @cached_property
    def q_value(self) -> FloatArray | None:
        columns = self._selected_from
        return None if columns is None else selection.feature_q_values(self.prepared)[columns]

    @property
    def _selected_from(self) -> IntArray | None:
        """Mixtures of features, such as principal components, are not the same from fit to fit."""
        return selection.raw_columns(self.sample) if self.locked.selects else None

    @cached_property
    def _candidates(self) -> Sample | None:
        """The rows as they were when a panel was picked from them."""
        procedure = self.locked.procedure
        if procedure.select is not None:
            return self.model.sample.prepared(replace(procedure, select=None, mix=()).preparation)
        return self.prepared if self.locked.design.has_panel else None
