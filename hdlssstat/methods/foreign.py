"""Any scikit-learn classifier as a method, so that it can run inside the whole procedure."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.methods.foreign_arrays import as_arrays, class_scores, floored_log
from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import Method, Rule
from hdlssstat.procedure.estimators import Naming, seeded_clone
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record, unsaved


@dataclass(frozen=True, eq=False)
class LiveRule:
    """A fitted classifier that is still code, and so cannot be saved."""

    estimator: Any
    order: IntArray  # the estimator's column for each class
    names: pd.Index | None
    columns: IntArray
    response: str

    def log_scores(self, x: Matrix) -> FloatArray:
        found = getattr(self.estimator, self.response)(Naming.table(x, self.names))
        if self.response == "decision_function":
            return class_scores(found)[:, self.order]
        if self.response == "predict":
            called = pd.Index(self.estimator.classes_).get_indexer(found)
            found = indicator(called, len(self.order))
        return floored_log(found[:, self.order])


@record("sklearn.rule")
@dataclass(frozen=True, eq=False)
class ForeignRule:
    """A classifier's own scores, restated for any priors that were given."""

    inner: Rule
    offsets: FloatArray  # (classes,)
    importance: FloatArray | None  # (features,), if the classifier has its own

    @property
    def columns(self) -> IntArray:
        return self.inner.columns

    def log_scores(self, x: Matrix) -> FloatArray:
        return self.inner.log_scores(x) + self.offsets


@record("sklearn")
@dataclass(frozen=True, eq=False)
class Foreign(Method[ForeignRule]):
    """The unfitted classifier. A saved model has only its name and parameters."""

    name: str
    parameters: dict[str, str]
    response: str  # the classifier's method that gives the scores
    has_priors: bool
    estimator: Any = unsaved()
    naming: Naming = unsaved()
    calls_user_code = True

    @classmethod
    def of(cls, estimator: Any, naming: Naming, has_priors: bool) -> Foreign:
        name = type(estimator[-1] if hasattr(estimator, "steps") else estimator).__name__
        parameters = {key: repr(value) for key, value in estimator.get_params(deep=False).items()}
        response = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
        return cls(name, parameters, response, has_priors, estimator, naming)

    @property
    def has_probabilities(self) -> bool:
        return self.response == "predict_proba"

    def with_scores(self) -> Foreign:
        """For calibration, which makes better use of margins than of calls."""
        if self.has_probabilities or not hasattr(self.estimator, "decision_function"):
            return self
        return replace(self, response="decision_function")

    def needs_calibration(self, sample: Sample) -> bool:
        return not self.has_probabilities

    def importance(self, rule: ForeignRule, sample: Sample) -> FloatArray:
        return super().importance(rule, sample) if rule.importance is None else rule.importance

    def fitted_estimator(self, sample: Sample) -> Any:
        estimator, labels = seeded_clone(self.estimator, sample), self.naming.classes(sample)
        table = Naming.table(sample.x, self.naming.columns(sample))
        try:
            return estimator.fit(table, labels.to_numpy()[sample.y])
        except ValueError as error:
            raise DataError(f"{self.name} failed on {len(sample):,} rows: {error}") from error

    def fit(self, sample: Sample) -> ForeignRule:
        estimator, names = self.fitted_estimator(sample), self.naming.columns(sample)
        order = pd.Index(estimator.classes_).get_indexer(self.naming.classes(sample))
        live = LiveRule(estimator, order, names, np.arange(sample.n_features), self.response)
        rule, importance = as_arrays(estimator, self.response, order, sample) or (live, None)
        offsets = sample.log_prior - np.log(sample.counts / len(sample))
        return ForeignRule(rule, self.has_priors * offsets, importance)
