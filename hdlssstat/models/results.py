"""What every fitted model can do: predict, be assessed, and explain itself."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from hdlssstat.core.heldout import leave_one_out, refitted
from hdlssstat.core.method import Method, RuleT
from hdlssstat.core.options import number, whole
from hdlssstat.core.sample import Sample
from hdlssstat.core.splits import stratified_folds
from hdlssstat.data.design import Design, aligned, present, require_labels_first
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.inference.typicality import Envelope, fit_envelope
from hdlssstat.models import overview
from hdlssstat.models.assessment import Assessment
from hdlssstat.models.diagnostics import Diagnostics, View, diagnose, score_view
from hdlssstat.models.model import Model
from hdlssstat.models.permutation import PermutationTest, permutation_test
from hdlssstat.models.plotting import Plots
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.scores import decide, posterior
from hdlssstat.render.summary import Block, Summary

MethodT = TypeVar("MethodT", bound=Method[Any])
SUMMARY_FOLDS = 10


class Results(Plots, Generic[MethodT, RuleT]):
    """A fitted classifier. Whatever is costly is computed when first asked for."""

    title: ClassVar[str]
    # Attributes that need the training rows, and so are stored when the model is saved.
    kept_on_save: ClassVar[tuple[str, ...]] = (
        "_summary",
        "error_estimate",
        "_diagnostics",
        "_envelope",
    )

    def __init__(self, design: Design, method: MethodT, rule: RuleT, model: Model | None) -> None:
        self.design = design
        self.method = method
        self.rule = rule
        self._model = model

    @classmethod
    def of(cls, model: Model, method: MethodT) -> Any:
        """Fit a method to a model's data."""
        return cls(model.design, method, method.fit(model.sample), model)

    @property
    def model(self) -> Model:
        """The model that was fitted, with its data."""
        if self._model is None:
            raise UndefinedError(
                "This needs the training data, which a saved model does not carry. "
                "Fit the model again from the data."
            )
        return self._model

    @property
    def classes(self) -> pd.Index:
        """The classes, in the order of every table."""
        return self.design.labels.classes

    @property
    def feature_names(self) -> pd.Index:
        """The features' names, or their positions if they had none."""
        return self.design.features.index

    @property
    def nobs(self) -> int:
        """The number of rows fitted."""
        return int(self.design.counts.sum())

    @property
    def priors(self) -> pd.Series:
        """The prior probability of each class."""
        return pd.Series(self.design.prior, self.classes, name="prior", copy=True)

    def predict(self, new: Any = None, *, min_gap: float = 0) -> pd.Series:
        """The class of each new row; by default, of each training row.

        A row is left missing if its two largest posteriors differ by less than `min_gap` (an
        indeterminate call), or if it has a missing value and the model has `missing="drop"`.
        """
        min_gap = number("min_gap", min_gap, 0, 1)

        def call(x: Matrix) -> FloatArray:
            scores = self.rule.log_scores(x)
            second, first = np.sort(posterior(scores), axis=1)[:, -2:].T
            return np.where(first - second < min_gap, -1.0, decide(scores, self.design.costs))

        codes, index = self._for_rows(new, call)
        return self.design.labels.decode(np.nan_to_num(codes, nan=-1).astype(np.intp), index)

    def predict_proba(self, new: Any = None) -> pd.DataFrame:
        """Each new row's posterior probability of each class; by default, each training row's."""
        return self._frame(new, lambda x: posterior(self.rule.log_scores(x)), self.classes)

    def typicality(self, new: Any = None) -> pd.DataFrame:
        """For each row and class, the chance that a member of the class is more unusual.

        Posteriors always add up to one, even for a row that is like no class; typicalities do
        not. Where covariances have full rank they are exact under normality. Otherwise they are
        approximate, and NaN for a class of fewer than three rows.
        """
        compute = self._training_typicality if new is None else self._typicality
        return self._frame(new, compute, self.classes)

    def atypical(self, new: Any = None, *, alpha: float = 0.01) -> pd.Series:
        """Whether each row is unlike every class: no typicality reaches `alpha`.

        It is missing where that turns on a typicality that is.
        """
        typicality = self.typicality(new)
        unlike = ~(typicality >= number("alpha", alpha, 0, 1)).any(axis=1).rename("atypical")
        unknown = unlike & typicality.isna().any(axis=1)
        return unlike.astype("boolean").mask(unknown) if unknown.any() else unlike

    def loo(self) -> Assessment:
        """Leave-one-out: each row (or group) predicted by the whole procedure redone without it.

        Only the priors keep their full-sample values.
        """
        return self._loo

    def cross_validate(self, folds: int = 10, repeats: int = 1) -> Assessment:
        """Stratified cross-validation of the whole procedure, tuning included."""
        folds, repeats = whole("folds", folds, 2), whole("repeats", repeats)
        scores = [
            refitted(self.method, self._sample, stratified_folds(self._sample, folds, repeat))
            for repeat in range(repeats)
        ]
        return self._assess(self._cv_name(folds, repeats), np.stack(scores))

    def evaluate(self, new_labels: Any, new: Any) -> Assessment:
        """Performance on a test set."""
        require_labels_first(new_labels)
        table, missing = self.design.features.match(new), self.design.missing
        truth = aligned(new_labels, table, "labels")
        keep = table.complete_rows(missing) & present(truth, table, "label", missing)
        if not keep.any():
            raise DataError("Every row of the test set has a missing value. Impute them.")
        y = self.design.labels.encode(truth[keep])
        scores = self.rule.log_scores(Matrix(table.values, np.flatnonzero(keep)))
        labels, costs = self.design.labels, self.design.costs
        return Assessment("test set", labels, table.index[keep], y, scores[None], costs)

    def resubstitution(self) -> Assessment:
        """Performance on the rows that were fitted, which flatters the model."""
        return self._assess("resubstitution", self.rule.log_scores(self._sample.x)[None])

    @cached_property
    def error_estimate(self) -> Assessment:
        """The held-out assessment in the summary: leave-one-out, or 10-fold where that is slow."""
        return self._estimate_error()

    def permutation_test(self, permutations: int = 99, folds: int = 10) -> PermutationTest:
        """Test that the cross-validated error is lower than shuffled labels would give."""
        draws, folds = whole("permutations", permutations), whole("folds", folds, 2)
        scheme = self._cv_name(folds, 1)
        return permutation_test(self.method, self._sample, self.design, draws, folds, scheme)

    def diagnostics(self) -> Diagnostics:
        """Normality tests by class, Box's M, and one verdict."""
        return self._diagnostics

    def summary(self) -> Summary:
        """Data, settings, held-out error, the method's own table, diagnostics and notes."""
        return self._summary

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its summary to one file, which `hs.load` opens."""
        import_module("hdlssstat.storage").save(self, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the model's report, as HTML or PDF by the path's extension."""
        import_module("hdlssstat.reporting").write_model_report(self, path)

    def __repr__(self) -> str:
        return (
            f"<{self.title}: {self.nobs:,} rows, {self.design.features.count:,} features, "
            f"{len(self.classes)} classes; see .summary()>"
        )

    # What a method adds to its summary and diagnostics.

    def _estimate_error(self) -> Assessment:
        if self.method.loo_is_quick(self._sample, self.rule):
            return self.loo()
        return self.cross_validate(SUMMARY_FOLDS)

    def _settings(self) -> list[tuple[str, Any]]:
        return []

    def _blocks(self) -> list[Block]:
        return []

    def _notes(self) -> list[str]:
        return []

    def _diagnostic_tables(self) -> dict[str, pd.DataFrame]:
        return {}

    @cached_property
    def _score_view(self) -> View:
        return score_view(self.rule.log_scores(self._sample.x))

    @property
    def _views(self) -> list[View]:
        return [self._score_view]

    def _typicality(self, x: Matrix) -> FloatArray:
        return self._envelope.typicality(x)

    # Shared machinery.

    @property
    def _sample(self) -> Sample:
        return self.model.sample

    def _training_typicality(self, x: Matrix) -> FloatArray:
        return self._typicality(x)

    @cached_property
    def _envelope(self) -> Envelope:
        return fit_envelope(self._sample)

    @cached_property
    def _loo(self) -> Assessment:
        return self._assess(
            self._loo_name, leave_one_out(self.method, self._sample, self.rule)[None]
        )

    @property
    def _loo_name(self) -> str:
        name = "leave-one-out" if self.design.n_groups is None else "leave-one-group-out"
        return "nested " * self.method.is_tuned + name

    @cached_property
    def _diagnostics(self) -> Diagnostics:
        return diagnose(self._views, self._sample, self._diagnostic_tables())

    @cached_property
    def _summary(self) -> Summary:
        data = overview.data_block(self.design, self._settings())
        try:
            estimate = self.error_estimate
            performance = list(estimate.blocks(f"Held-out performance: {estimate.scheme}"))
            notes = overview.performance_notes(estimate, self.method.is_tuned)
        except DataError as error:
            performance, notes = [], [f"There is no held-out error. {error}"]
        checks = self.diagnostics()
        blocks = (
            data,
            *performance,
            *self._blocks(),
            checks.normality_block(self._views[0].subject),
        )
        notes += [*self._notes(), checks.verdict, *overview.data_notes(self.design, self._sample)]
        return Summary(self.title, blocks, tuple(notes))

    def _cv_name(self, folds: int, repeats: int) -> str:
        folds = min(folds, self.design.n_groups or self.nobs)
        name = "nested " * self.method.is_tuned + f"{folds}-fold cross-validation"
        name += " by group" * (self.design.n_groups is not None)
        return name + f", {repeats} repeats" * (repeats > 1)

    def _assess(self, scheme: str, scores: FloatArray) -> Assessment:
        design, sample = self.design, self._sample
        return Assessment(
            scheme, design.labels, self.model.index, sample.y, scores, design.costs, sample.groups
        )

    def _for_rows(
        self, new: Any, compute: Callable[[Matrix], FloatArray]
    ) -> tuple[FloatArray, pd.Index]:
        """`compute` on the complete rows of new data, with NaN for the others."""
        if new is None:
            return compute(self._sample.x), self.model.index
        table = self.design.features.match(new)
        complete = table.complete_rows(self.design.missing)
        if complete.all():
            return compute(Matrix(table.values)), table.index
        if complete.any():
            known = compute(Matrix(table.values, np.flatnonzero(complete)))
        else:
            # Any row with varied values will do to learn the shape of the answer.
            known = compute(Matrix(np.arange(1.0, self.design.features.count + 1)[None]))[:0]
        values = np.full((len(complete), *known.shape[1:]), np.nan)
        values[complete] = known
        return values, table.index

    def _frame(
        self, new: Any, compute: Callable[[Matrix], FloatArray], columns: Any
    ) -> pd.DataFrame:
        return pd.DataFrame(*self._for_rows(new, compute), columns=columns)
