"""Steps, then a method, then adjusters: the whole of what is fitted, and of what is resampled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.threads import one_blas_thread
from hdlssstat.procedure.contract import (
    THREADED_CELLS,
    Adjuster,
    Adjustment,
    HeldOut,
    Method,
    RuleT,
)
from hdlssstat.procedure.flattery import unflattered
from hdlssstat.procedure.folds import Fold, single_folds
from hdlssstat.procedure.heldout import held_out_prediction, prior_prediction
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform, raw_columns_by_step, transformed
from hdlssstat.procedure.stages import Preparation
from hdlssstat.procedure.workers import fitted_cells, most_threads
from hdlssstat.records import record


@record("fitted")
@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted(Preparation[Transform], Generic[RuleT]):
    """Everything that a procedure learned, from raw rows to a decision."""

    rule: RuleT
    offset: Adjustment | None = None
    calibrate: Adjustment | None = None
    restate: Adjustment | None = None  # for another population
    cutoff: Adjustment | None = None
    costs: FloatArray | None
    precedence: IntArray | None = None  # the classes in the order that they win ties, if not theirs

    @property
    def adjustments(self) -> list[Adjustment]:
        return [
            each
            for each in (self.offset, self.calibrate, self.restate, self.cutoff)
            if each is not None
        ]

    def prepare(self, rows: Rows) -> Rows:
        return transformed(rows, self.preparation)

    def predict(self, rows: Rows) -> Prediction:
        return self.predict_prepared(self.prepare(rows))

    def unmixed(self, rows: Rows) -> Matrix | None:
        """The rows as the first step that mixes the features meets them, if there is one."""
        origins = raw_columns_by_step(self.preparation, rows.x.shape[1])
        if origins[-1] is not None or self.site is not None:
            return None
        return transformed(rows, self.preparation[: sum(o is not None for o in origins) - 1]).x

    def predict_prepared(self, rows: Rows) -> Prediction:
        prediction = Prediction.of(self.rule.log_scores(rows.x), self.costs, self.precedence)
        for adjustment in self.adjustments:
            prediction = adjustment.apply(prediction, rows, self.costs)
        return prediction

    def inputs(self, columns: IntArray) -> IntArray:
        """The raw columns that these of the rule's columns are computed from."""
        for transform in reversed(self.preparation):
            columns = transform.inputs(columns)
        return columns


# From a fold's model, its prepared rows and its held-out scores: the model for its test rows.
Adapt = Callable[[Fitted[Any], Sample, list[HeldOut], Rows], Fitted[Any]]


@record("procedure")
@dataclass(frozen=True, eq=False, kw_only=True)
class Procedure(Preparation[Step], Generic[RuleT]):
    """The options of every stage."""

    method: Method[RuleT]
    offset: Adjuster | None = None
    calibrate: Adjuster | None = None
    cutoff: Adjuster | None = None
    inferred: str | None = None  # what the values were taken for, if that chose the stages

    def fit_to_all(self, raw: Sample) -> tuple[Sample, Fitted[RuleT], list[HeldOut]]:
        """The whole sample as the steps prepare it, and then what `fit_and_hold_out` gives."""
        # On small data BLAS threads only wait for each other, and on a busy machine for long.
        with one_blas_thread() if fitted_cells(raw.x) < THREADED_CELLS else nullcontext():
            sample = raw.prepared(self.preparation)
            sample.require_variation()
            return sample, *self.fit_and_hold_out(sample)

    def fit_and_hold_out(self, sample: Sample) -> tuple[Fitted[RuleT], list[HeldOut]]:
        """Fit the later stages to a sample that the steps have prepared.

        Beside them come any held-out scores: the method's, and then each adjuster's.
        """
        learned: dict[str, Any] = self.in_slots(sample.transforms) | {"costs": sample.costs}
        learned["precedence"] = sample.precedence
        slots = {"offset": self.offset, "calibrate": self.calibrate, "cutoff": self.cutoff}
        adjusters = {k: a for k, a in slots.items() if a and a.is_needed(self.method, sample)}
        if not (adjusters or self.method.is_tuned):
            return Fitted(rule=self.method.fit(sample), **learned), []
        rule, held_out = self.method.fit_and_hold_out(sample)
        scores = [held_out]
        for name, adjuster in adjusters.items():
            if name == "cutoff" and adjuster.needs_scores:
                held_out = self._for_cutoff(scores, list(adjusters.values())[:-1], sample)
            learned[name], held_out = adjuster.fit(held_out, sample)
            scores.append(held_out)
        return Fitted(rule=rule, **learned), scores

    def cross_predict(
        self, raw: Sample, folds: Sequence[Fold], adapt: Adapt | None = None
    ) -> Prediction:
        """Each fold's test rows, predicted by every stage redone on its training part."""
        return held_out_prediction(
            partial(self._fit_and_predict, adapt), raw, folds, self.threads(raw)
        )

    def threads(self, raw: Sample) -> int:
        """How many refits may run side by side. A user's own code may not be safe in a thread."""
        if self.method.calls_user_code or any(step.calls_user_code for step in self.preparation):
            return 1
        return most_threads(raw.x) if self.method.gains_from_threads(*raw.x.shape) else 1

    def leave_one_out(self, raw: Sample, fitted: Fitted[RuleT]) -> Prediction:
        """Each row predicted without it, or without its group."""
        scores = None
        # A closed form leaves a row out of the method alone.
        if raw.groups is None and not fitted.preparation and not fitted.adjustments:
            scores = self.method.loo_shortcut(raw, fitted.rule)
        if scores is None:
            return self.cross_predict(raw, single_folds(raw))
        closed = Prediction.of(scores, raw.costs, raw.precedence)
        # Without a class's first row the classes may appear in another order, which settles ties.
        is_tied = closed.called != Prediction.of(scores, raw.costs, raw.precedence[::-1]).called
        is_first = np.isin(np.arange(len(raw)), np.unique(raw.y, return_index=True)[1])
        pending = np.flatnonzero(np.isnan(scores).any(axis=1) | (is_tied & is_first))
        if len(pending):
            refits = self.cross_predict(raw, [Fold.of(row) for row in pending[:, None]])
            closed.log_posterior[pending] = refits.log_posterior[pending]
            closed.called[pending] = refits.called[pending]
        return closed

    def _for_cutoff(self, scores: list[HeldOut], before: list[Adjuster], sample: Sample) -> HeldOut:
        """Unflattered scores of every row. A large sample's fit runs only some of its folds."""
        every = replace(sample, holds_out_all=True)
        folds = self.method.inner_folds(every)
        if len(folds) > len(self.method.inner_folds(sample)):
            scores = replace(self, cutoff=None).fit_and_hold_out(every)[1]
        return unflattered(scores, before, sample, folds)

    def _fit_and_predict(self, adapt: Adapt | None, training: Sample, test: Rows) -> Prediction:
        prepared = training.prepared(self.preparation)
        if not prepared.is_learnable:
            return prior_prediction(training, test)
        fitted, held_out = self.fit_and_hold_out(prepared)
        return (fitted if adapt is None else adapt(fitted, prepared, held_out, test)).predict(test)
