"""Steps, then a method, then adjusters: the whole of what is fitted, and of what is resampled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.contract import Adjuster, Adjustment, HeldOut, Method, RuleT
from hdlssstat.procedure.folds import Fold, levelled_folds, single_folds, training_counts
from hdlssstat.procedure.heldout import held_out_prediction, held_out_scores, prior_prediction
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform, transformed
from hdlssstat.procedure.workers import most_threads
from hdlssstat.records import record

_NESTED_FOLDS = 5


@record("fitted")
@dataclass(frozen=True, eq=False)
class Fitted(Generic[RuleT]):
    """Everything that a procedure learned, from raw rows to a decision."""

    transforms: tuple[Transform, ...]
    rule: RuleT
    adjustments: tuple[Adjustment, ...]
    costs: FloatArray | None

    def prepare(self, rows: Rows) -> Rows:
        return transformed(rows, self.transforms)

    def predict(self, rows: Rows) -> Prediction:
        return self.predict_prepared(self.prepare(rows))

    def as_new(self, rows: Rows) -> Rows:
        """With zeros for the features that are not required, as new data are read.

        A new batch is aligned on all the features that it is seen to have.
        """
        is_read = np.zeros(rows.x.shape[1], dtype=bool)
        is_read[self.inputs(self.rule.columns)] = True
        if is_read.all():
            return rows
        return rows.with_features(rows.x.mapped(lambda cells, at: np.where(is_read[at], cells, 0)))

    def predict_prepared(self, rows: Rows) -> Prediction:
        prediction = Prediction.of(self.rule.log_scores(rows.x), self.costs)
        for adjustment in self.adjustments:
            prediction = adjustment.apply(prediction, rows, self.costs)
        return prediction

    def inputs(self, columns: IntArray) -> IntArray:
        """The raw columns that these of the rule's columns are computed from."""
        for transform in reversed(self.transforms):
            columns = transform.inputs(columns)
        return columns


@record("procedure")
@dataclass(frozen=True, eq=False)
class Procedure(Generic[RuleT]):
    """The options of every stage."""

    steps: tuple[Step, ...]
    method: Method[RuleT]
    adjusters: tuple[Adjuster, ...]

    def fit_prepared(self, sample: Sample) -> Fitted[RuleT]:
        """Fit the later stages to a sample that the steps have prepared."""
        return self.fit_and_hold_out(sample)[0]

    def fit_and_hold_out(self, sample: Sample) -> tuple[Fitted[RuleT], list[HeldOut]]:
        """The same, with the held-out scores of the method and then of each adjuster, if any."""
        adjusters = [each for each in self.adjusters if each.is_needed(self.method, sample)]
        if not (adjusters or self.method.is_tuned):
            return Fitted(sample.transforms, self.method.fit(sample), (), sample.costs), []
        rule, held_out = self.method.fit_and_hold_out(sample)
        adjustments, stages = [], [held_out]
        # Held-out scores chose the tuning, and the weights of the covariates.
        is_flattered = self.method.is_tuned or sample.rows.covariates is not None
        for place, adjuster in enumerate(adjusters):
            if adjuster.needs_untuned_scores and is_flattered:
                held_out = replace(self, adjusters=tuple(adjusters[:place]))._nested(sample)
            adjustment, held_out = adjuster.fit(held_out, sample)
            adjustments.append(adjustment)
            stages.append(held_out)
        return Fitted(sample.transforms, rule, tuple(adjustments), sample.costs), stages

    def cross_predict(self, raw: Sample, folds: Sequence[Fold]) -> Prediction:
        """Each fold's test rows, predicted by every stage redone on its training part."""
        return held_out_prediction(self._fit_and_predict, raw, folds, self.threads(raw))

    def threads(self, raw: Sample) -> int:
        """How many refits may run side by side. A user's own code may not be safe in a thread."""
        if self.method.calls_user_code or any(step.calls_user_code for step in self.steps):
            return 1
        return most_threads(raw.x) if self.method.gains_from_threads(*raw.x.shape) else 1

    def leave_one_out(self, raw: Sample, fitted: Fitted[RuleT]) -> Prediction:
        """Each row predicted without it, or without its group."""
        scores = None
        # A closed form leaves a row out of the method alone.
        if raw.groups is None and not fitted.transforms and not fitted.adjustments:
            scores = self.method.loo_shortcut(raw, fitted.rule)
        if scores is None:
            return self.cross_predict(raw, single_folds(raw))
        closed = Prediction.of(scores, raw.costs)
        pending = np.flatnonzero(np.isnan(scores).any(axis=1))
        if len(pending):
            refits = self.cross_predict(raw, [Fold.of(row) for row in pending[:, None]])
            closed.log_posterior[pending] = refits.log_posterior[pending]
            closed.called[pending] = refits.called[pending]
        return closed

    def _nested(self, sample: Sample) -> HeldOut:
        """Scores from fits that were also tuned without the rows, and so are not flattered."""
        folds = levelled_folds(sample, _NESTED_FOLDS, least=2)
        scores = held_out_scores(self._fit_and_score, sample, folds)
        return HeldOut(scores, training_counts(sample, folds))

    def _fit_and_score(self, training: Sample, test: Rows) -> FloatArray:
        return self.fit_prepared(training).predict_prepared(test).log_posterior

    def _fit_and_predict(self, training: Sample, test: Rows) -> Prediction:
        prepared = training.prepared(self.steps)
        if not prepared.is_learnable:
            return prior_prediction(training, test)
        fitted = self.fit_prepared(prepared)
        return fitted.predict(test if test.batch is None else fitted.as_new(test))
