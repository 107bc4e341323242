"""Assessing a fitted model by refitting its whole procedure without some rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.comparison import added_value
from hdlssstat.assessment.learning import learning_curve
from hdlssstat.assessment.permutation import (
    PermutationTest,
    inner_permutation_test,
    permutation_test,
)
from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.arguments import whole
from hdlssstat.inputs.design import read_folds
from hdlssstat.methods.prior import PriorOnly
from hdlssstat.methods.site import with_training_mix
from hdlssstat.models.model import Model
from hdlssstat.models.results.locked import Locked
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.postprocess.calibration import Calibrate
from hdlssstat.procedure.contract import SUMMARY_FOLDS
from hdlssstat.procedure.folds import (
    Fold,
    batch_folds,
    fold_numbers,
    levelled_folds,
    single_fold_numbers,
    stratified_folds,
)
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.procedure import Procedure

_MOST_BATCHES = 30  # to leave out in turn
_AMPLE_CLASS = 20


@dataclass(frozen=True, eq=False)
class Resampling:
    """Each of its assessments is computed once."""

    model: Model
    locked: Locked[Any]
    _curves: dict[tuple[float, ...], pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def estimate(self) -> Assessment:
        """With ample rows in every class, the absence of one biases nothing."""
        sample, fitted, method = self.model.sample, self.locked.fitted, self.locked.procedure.method
        is_plain = method.is_classical and not (fitted.preparation or fitted.adjustments)
        if (
            is_plain
            and min(sample.counts) >= _AMPLE_CLASS
            and method.loo_is_quick(sample, fitted.rule)
        ):
            return self.loo
        folds = self._summary_folds
        return self._cross_validate(self._name(len(folds)), [folds], self._transfer)

    @cached_property
    def loo(self) -> Assessment:
        locked, sample = self.locked, self.model.sample
        name = "leave-one-out" if locked.design.n_groups is None else "leave-one-group-out"
        prediction = locked.procedure.leave_one_out(sample, locked.fitted)
        fold = single_fold_numbers(sample)[None]
        return self.assess(self._nested(name), [prediction], fold, self._transfer)

    @cached_property
    def covariates_alone(self) -> Assessment:
        alone = Procedure(method=PriorOnly(), calibrate=Calibrate(always=True))
        prediction = alone.cross_predict(self.model.sample, self._summary_folds)
        return replace(self.estimate, prediction=Prediction.stacked([prediction]))

    @cached_property
    def added_value(self) -> pd.DataFrame:
        return added_value(self.covariates_alone, self.estimate, self.locked.design.prior)

    def cross_validate(self, folds: Any, repeats: int) -> Assessment:
        sample = self.model.sample
        if np.ndim(folds) == 0 and not isinstance(folds, dict):
            count = whole("folds", folds, 2)
            plan = [stratified_folds(sample, count, repeat) for repeat in range(repeats)]
            return self._cross_validate(self._name(count, repeats), plan, self._transfer)
        if repeats > 1:
            raise OptionError("Given folds would be the same in each repeat. Leave `repeats` out.")
        given = read_folds(folds, self.model.row_names, sample)
        name = f"{self._name(len(given))} on given folds"
        return self._cross_validate(name, [given], self._transfer)

    def learning_curve(self, shares: tuple[float, ...]) -> pd.DataFrame:
        if shares not in self._curves:
            self._curves[shares] = learning_curve(
                lambda folds: self._cross_validate("learning curve", [folds], None),
                self.model.sample,
                shares,
            )
        return self._curves[shares]

    def permutation_test(self, draws: int, folds: int | None) -> PermutationTest:
        locked = self.locked
        study = locked.procedure, self.model.sample, locked.design.priors_given, draws
        if folds is None and locked.calibration is not None:
            return inner_permutation_test(*study)
        count = SUMMARY_FOLDS if folds is None else whole("folds", folds, 2)
        return permutation_test(*study, count, self._name(count))

    def assess(
        self,
        scheme: str,
        repeats: Sequence[Prediction],
        fold: IntArray | None = None,
        transfer: Prediction | None = None,
    ) -> Assessment:
        sample, design = self.model.sample, self.locked.design
        return Assessment(
            scheme=scheme,
            labels=design.labels,
            index=self.model.index,
            y=sample.y,
            prediction=Prediction.stacked(repeats),
            costs=sample.costs,
            groups=sample.groups,
            fold=fold,
            positive=design.positive,
            batches=design.batches,
            batch=sample.batch,
            transfer=transfer,
            only_call=self._only_call,
        )

    @property
    def _only_call(self) -> int | None:
        fitted = self.locked.fitted
        if len(fitted.rule.columns):
            return None
        calls = np.unique(fitted.predict(self.model.sample.rows).called)
        return int(calls[0]) if len(calls) == 1 and calls[0] != NO_CALL else None

    @property
    def _summary_folds(self) -> list[Fold]:
        sample, count = self.model.sample, SUMMARY_FOLDS // 2
        if not sample.is_large:
            count = self.locked.procedure.method.outer_fold_count(self.locked.fitted.rule)
        return levelled_folds(sample, count)

    def _cross_validate(
        self, scheme: str, plan: Sequence[Sequence[Fold]], transfer: Prediction | None
    ) -> Assessment:
        sample = self.model.sample
        repeats = [self.locked.procedure.cross_predict(sample, folds) for folds in plan]
        fold = np.stack([fold_numbers(folds, len(sample)) for folds in plan])
        return self.assess(scheme, repeats, fold, transfer)

    @cached_property
    def _transfer(self) -> Prediction | None:
        """Each batch predicted by the procedure redone without it, then adapted to its rows.

        No label of the batch is used, so its mix of classes is taken to be that of the others.
        """
        batches, sample = self.locked.design.batches, self.model.sample
        if batches is None or not 1 < len(batches) <= _MOST_BATCHES:
            return None
        folds = batch_folds(sample)
        try:
            prediction = self.locked.procedure.cross_predict(sample, folds, with_training_mix)
        except DataError:  # the other batches are too small for the method
            return None
        for fold in folds:
            if len(np.unique(np.delete(sample.y, fold.absent))) < 2:
                prediction.log_posterior[fold.test] = np.nan  # a guess says nothing of the model
        return prediction

    def _name(self, folds: int, repeats: int = 1) -> str:
        groups = self.locked.design.n_groups
        name = f"{min(folds, groups or len(self.model.sample))}-fold cross-validation"
        name += "" if groups is None else " by group"
        return self._nested(f"{name}, {repeats} repeats" if repeats > 1 else name)

    def _nested(self, name: str) -> str:
        is_nested = self.locked.procedure.method.is_tuned or self.locked.fitted.adjustments
        return f"nested {name}" if is_nested else name
