"""How a fitted model is assessed: by refitting its whole procedure, or on a test set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import batch_remarks
from hdlssstat.assessment.comparison import added_value
from hdlssstat.assessment.learning import SHARES, learning_curve
from hdlssstat.assessment.permutation import (
    PermutationTest,
    inner_permutation_test,
    permutation_test,
)
from hdlssstat.errors import DataError, OptionError, UndefinedError
from hdlssstat.inputs.arguments import number, whole
from hdlssstat.inputs.design import aligned, present, read_folds, require_labels_first
from hdlssstat.inputs.newdata import About, NewRows, named_columns
from hdlssstat.inputs.subjects import number_test_groups
from hdlssstat.methods.prior import PriorOnly
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.predicting import Predicting
from hdlssstat.numerics.arrays import BoolArray, IntArray
from hdlssstat.numerics.hashing import Words
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.postprocess.calibration import Calibrate
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.folds import (
    Fold,
    batch_folds,
    fold_numbers,
    levelled_folds,
    single_fold_numbers,
    stratified_folds,
)
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.stats.overlap import row_hashes, training_hashes

SUMMARY_FOLDS = 10
_MOST_BATCHES = 30  # to leave out in turn


class Assessing(Predicting[MethodT, RuleT]):
    """Held-out and test-set performance."""

    def loo(self) -> Assessment:
        """Leave-one-out: each row (or group) predicted by the whole procedure redone without it.

        Only the priors keep their full-sample values.

        Returns
        -------
        Assessment
            The held-out predictions, and measures of them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.loo().nobs
        63
        """
        return self._loo

    def cross_validate(self, folds: Any = 10, repeats: int = 1) -> Assessment:
        """Cross-validation of the whole procedure: preprocessing, tuning and all that follows.

        Parameters
        ----------
        folds : int or array_like
            The number of stratified folds, or the fold of each row, such as a protocol gives.
        repeats : int
            How many times to draw the folds.

        Returns
        -------
        Assessment
            The held-out predictions, and measures of them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda", groups=False)
        >>> res.cross_validate(5, repeats=2).scheme
        'nested 5-fold cross-validation, 2 repeats'
        >>> res.cross_validate([1, 2, 3] * 21).scheme
        'nested 3-fold cross-validation on given folds'
        """
        repeats = whole("repeats", repeats)
        if np.ndim(folds) == 0 and not isinstance(folds, dict):
            count = whole("folds", folds, 2)
            plan = [stratified_folds(self._sample, count, repeat) for repeat in range(repeats)]
            return self._cross_validate(self._cv_name(count, repeats), plan)
        if repeats > 1:
            raise OptionError("Given folds would be the same in each repeat. Leave `repeats` out.")
        given = read_folds(folds, self.model.row_names, self._sample)
        return self._cross_validate(f"{self._cv_name(len(given), 1)} on given folds", [given])

    def evaluate(
        self, new_labels: Any, new: Any, *, groups: Any = None, **about: Unpack[About]
    ) -> Assessment:
        """Performance on a test set.

        Parameters
        ----------
        new_labels : array_like
            The true class of each new row.
        new : array_like, DataFrame or sparse matrix
            The new rows.
        groups : array_like, optional
            Rows with the same value, such as a patient's, are not independent, and the intervals
            allow for that.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        Assessment
            The predictions, and measures of them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.evaluate(khan.test_endog, khan.test_exog).n_errors
        0
        """
        require_labels_first(new_labels, "evaluate(y, X)")
        rows = self._read(new, about)
        truth = aligned(new_labels, rows.table, "labels")
        keep = rows.usable & present(truth, rows.table, "label", self.design.missing)
        if groups is not None and groups is not False:
            groups = aligned(named_columns(groups, new), rows.table, "groups")
            keep &= present(groups, rows.table, "group", self.design.missing)
        if not keep.any():
            raise DataError(
                'Every row of the test set has a missing value. Fit with missing="impute".'
            )
        prediction = Prediction.stacked([self._predict(rows).take(keep[rows.usable])])
        labels, batch = self.design.labels, rows.rows.batch
        y, remarks = labels.encode(truth[keep]), [str(doubt) for doubt in self._doubts(rows)]
        if batch is not None and rows.batches is not None:
            batch = batch[keep[rows.usable]]
            remarks += batch_remarks(self.design, y, batch, rows.batches)
        return Assessment(
            scheme="test set",
            labels=labels,
            index=rows.index[keep],
            y=y,
            prediction=prediction,
            costs=self.design.costs,
            groups=number_test_groups(groups[keep]) if isinstance(groups, pd.Series) else None,
            batches=rows.batches,
            batch=batch,
            remarks=tuple(remarks),
            positive=self.design.positive,
            n_seen=self._count_seen(rows, keep),
            n_dropped=int(np.count_nonzero(~keep)),
            n_unlike=int(np.count_nonzero(self._unlike(rows, about)[keep] != "")),
            model_hash=self._model_hash,
        )

    def resubstitution(self) -> Assessment:
        """Performance on the rows that were fitted, which flatters the model.

        Returns
        -------
        Assessment
            The fitted rule's predictions of its own training rows.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.resubstitution().n_errors
        0
        """
        return self._assess(
            "resubstitution", [self.fitted.predict_prepared(self._training_rows.rows)]
        )

    @cached_property
    def error_estimate(self) -> Assessment:
        """The held-out assessment in the summary.

        It is 10-fold cross-validation, with the same class sizes in every training part. A
        classical rule with ample rows gets leave-one-out, as in MASS.
        """
        return self._estimate_error()

    @cached_property
    def added_value(self) -> pd.DataFrame:
        """Covariates alone against covariates and features, on the summary's folds.

        The rows are `auc` and `log_loss`. `difference` is what the features add, with its interval.
        """
        if self.design.covariates is None:
            raise UndefinedError("Added value is over covariates. Fit with `covariates`.")
        raw, combined = self.model.sample, self.error_estimate
        alone = Procedure((), PriorOnly(), (Calibrate(always=True),))
        prediction = Prediction.stacked([alone.cross_predict(raw, self._summary_folds)])
        return added_value(replace(combined, prediction=prediction), combined)

    def learning_curve(self, shares: Sequence[float] = SHARES) -> pd.DataFrame:
        """Held-out performance against the training size: would more samples help?

        Parameters
        ----------
        shares : sequence of float
            The shares of each training part to fit to, in 5-fold cross-validation.

        Returns
        -------
        DataFrame
            A row for each number of training rows, with the error and its interval, the balanced
            error, the AUC and the log loss.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank", groups=False)
        >>> list(res.learning_curve([0.5, 1]).index)
        [24, 49]
        """
        wanted = tuple(number("shares", share, 0, 1) for share in np.ravel(shares))
        if wanted not in self._learning_curves:
            assess = partial(self._cross_validate, "learning curve", with_transfer=False)
            curve = learning_curve(lambda folds: assess([folds]), self.model.sample, wanted)
            self._learning_curves[wanted] = curve
        return self._learning_curves[wanted].copy()

    @cached_property
    def _learning_curves(self) -> dict[tuple[float, ...], pd.DataFrame]:
        return {}

    @cached_property
    def _row_hashes(self) -> Words:
        """Of the training rows, in the features that new data must have."""
        return training_hashes(self.model.sample.x.select(self._required))

    def _count_seen(self, new: NewRows, keep: BoolArray) -> int:
        """How many new rows were training rows."""
        if not self._has("_row_hashes") or len(self._required) == 0:
            return 0
        hashes = row_hashes(Matrix(new.table.values, np.flatnonzero(keep)))
        return int(np.count_nonzero(np.isin(hashes, self._row_hashes)))

    def permutation_test(self, permutations: int = 99, folds: int | None = None) -> PermutationTest:
        """Test that the held-out loss is lower than shuffled labels would give.

        Parameters
        ----------
        permutations : int
            How many times to shuffle the labels and redo the whole procedure.
        folds : int, optional
            Compare errors under cross-validation with this many folds. By default a calibrated
            model compares the log loss on its own inner folds, which is ten times as quick; any
            other model uses 10 folds.

        Returns
        -------
        PermutationTest
            The observed and permuted losses, and the p-value.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=2)
        >>> res.permutation_test(19).pvalue
        0.05
        """
        draws = whole("permutations", permutations)
        study = self.procedure, self.model.sample, self.design.priors_given, draws
        if folds is None and self._calibration is not None:
            return inner_permutation_test(*study)
        count = SUMMARY_FOLDS if folds is None else whole("folds", folds, 2)
        return permutation_test(*study, count, self._cv_name(count, 1))

    def _estimate_error(self) -> Assessment:
        folds = self._summary_folds
        return self._cross_validate(self._cv_name(len(folds), 1), [folds])

    @property
    def _summary_folds(self) -> list[Fold]:
        sample = self.model.sample
        return levelled_folds(sample, SUMMARY_FOLDS // 2 if sample.is_large else self._fold_count)

    @property
    def _fold_count(self) -> int:
        return SUMMARY_FOLDS

    @cached_property
    def _loo(self) -> Assessment:
        name = "leave-one-out" if self.design.n_groups is None else "leave-one-group-out"
        prediction = self.procedure.leave_one_out(self.model.sample, self.fitted)
        fold = single_fold_numbers(self._sample)[None]
        return self._assess(self._nested(name), [prediction], fold, self._transfer)

    def _cross_validate(
        self, scheme: str, plan: Sequence[Sequence[Fold]], with_transfer: bool = True
    ) -> Assessment:
        repeats = [self.procedure.cross_predict(self.model.sample, folds) for folds in plan]
        fold = np.stack([fold_numbers(folds, len(self._sample)) for folds in plan])
        return self._assess(scheme, repeats, fold, self._transfer if with_transfer else None)

    def _assess(
        self,
        scheme: str,
        repeats: Sequence[Prediction],
        fold: IntArray | None = None,
        transfer: Prediction | None = None,
    ) -> Assessment:
        sample = self._sample
        return Assessment(
            scheme=scheme,
            labels=self.design.labels,
            index=self.model.index,
            y=sample.y,
            prediction=Prediction.stacked(repeats),
            costs=sample.costs,
            groups=sample.groups,
            fold=fold,
            positive=self.design.positive,
            batches=self.design.batches,
            batch=sample.rows.batch,
            transfer=transfer,
        )

    @cached_property
    def _transfer(self) -> Prediction | None:
        """Each batch predicted as a new cohort, by the procedure redone without it."""
        batches, sample = self.design.batches, self.model.sample
        if batches is None or not 1 < len(batches) <= _MOST_BATCHES:
            return None
        folds = batch_folds(sample)
        try:
            prediction = self.procedure.cross_predict(sample, folds)
        except DataError:  # the other batches are too small for the method
            return None
        for fold in folds:
            if len(np.unique(np.delete(sample.y, fold.absent))) < 2:
                prediction.log_posterior[fold.test] = np.nan  # a guess says nothing of the model
        return prediction

    def _cv_name(self, folds: int, repeats: int) -> str:
        name = f"{min(folds, self.design.n_groups or self.nobs)}-fold cross-validation"
        if self.design.n_groups is not None:
            name += " by group"
        return self._nested(f"{name}, {repeats} repeats" if repeats > 1 else name)

    def _nested(self, name: str) -> str:
        is_nested = self.method.is_tuned or self.fitted.adjustments
        return f"nested {name}" if is_nested else name
