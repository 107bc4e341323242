"""Any scikit-learn classifier as a method, so that it can run on the package's own folds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import Method
from hdlssstat.procedure.estimators import Naming, seeded_clone
from hdlssstat.procedure.sample import Sample


@dataclass(frozen=True, eq=False)
class ForeignRule:
    """A fitted classifier. One without probabilities is certain of each call."""

    estimator: Any
    classes: pd.Index
    names: pd.Index | None
    columns: IntArray

    def log_scores(self, x: Matrix) -> FloatArray:
        data = Naming.table(x, self.names)
        if hasattr(self.estimator, "predict_proba"):
            order = pd.Index(self.estimator.classes_).get_indexer(self.classes)
            posterior = self.estimator.predict_proba(data)[:, order]
        else:
            called = self.classes.get_indexer(self.estimator.predict(data))
            posterior = indicator(called, len(self.classes))
        with np.errstate(divide="ignore"):
            return np.log(posterior)


@dataclass(frozen=True, eq=False)
class Foreign(Method[ForeignRule]):
    """The unfitted classifier."""

    estimator: Any
    naming: Naming
    calls_user_code = True

    def needs_calibration(self, sample: Sample) -> bool:
        return False

    def fit(self, sample: Sample) -> ForeignRule:
        estimator = seeded_clone(self.estimator, sample)
        classes, names = self.naming.classes(sample), self.naming.columns(sample)
        estimator.fit(Naming.table(sample.x, names), classes.to_numpy()[sample.y])
        return ForeignRule(estimator, classes, names, np.arange(sample.n_features))
