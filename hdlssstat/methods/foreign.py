"""Any scikit-learn classifier as a method, so that it can run on the package's own folds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import HeldOut, Method
from hdlssstat.procedure.estimators import Naming, seeded_clone
from hdlssstat.procedure.sample import Sample

_LEAST_ADJUSTED = 1e-15


@dataclass(frozen=True, eq=False)
class ForeignRule:
    """A fitted classifier. One without probabilities is certain of each call."""

    estimator: Any
    classes: pd.Index
    names: pd.Index | None
    columns: IntArray
    least: float = 0.0  # the floor of its probabilities

    def log_scores(self, x: Matrix) -> FloatArray:
        data = Naming.table(x, self.names)
        if hasattr(self.estimator, "predict_proba"):
            order = pd.Index(self.estimator.classes_).get_indexer(self.classes)
            posterior = self.estimator.predict_proba(data)[:, order]
        else:
            called = self.classes.get_indexer(self.estimator.predict(data))
            posterior = indicator(called, len(self.classes))
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(posterior, self.least))


@dataclass(frozen=True, eq=False)
class Foreign(Method[ForeignRule]):
    """The unfitted classifier."""

    estimator: Any
    naming: Naming
    least: float = 0.0
    calls_user_code = True

    def needs_calibration(self, sample: Sample) -> bool:
        return False

    def fit_and_hold_out(self, sample: Sample) -> tuple[ForeignRule, HeldOut]:
        """Adjusters take a score of minus infinity for a class that a fold lacked."""
        if self.least:
            return super().fit_and_hold_out(sample)
        return replace(self, least=_LEAST_ADJUSTED).fit_and_hold_out(sample)

    def fit(self, sample: Sample) -> ForeignRule:
        estimator = seeded_clone(self.estimator, sample)
        classes, names = self.naming.classes(sample), self.naming.columns(sample)
        estimator.fit(Naming.table(sample.x, names), classes.to_numpy()[sample.y])
        return ForeignRule(estimator, classes, names, np.arange(sample.n_features), self.least)
