"""Any scikit-learn classifier as a method, so that it can run on the package's own folds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.core.method import Method
from hdlssstat.core.sample import Sample
from hdlssstat.numerics.arrays import FloatArray, indicator
from hdlssstat.numerics.matrix import Matrix


@dataclass(frozen=True, eq=False)
class ForeignRule:
    """A fitted classifier. One without probabilities is certain of each call."""

    estimator: Any
    classes: pd.Index
    columns: pd.Index | None

    def log_scores(self, x: Matrix) -> FloatArray:
        data = _as_given(x, self.columns)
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
    """`labels` gives each class its own label, which options such as `class_weight` may name."""

    estimator: Any
    labels: dict[str, Any]
    columns: pd.Index | None

    def fit(self, sample: Sample) -> ForeignRule:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, sample.seed))
        classes = pd.Index([self.labels[name] for name in sample.classes])
        estimator.fit(_as_given(sample.x, self.columns), classes.to_numpy()[sample.y])
        return ForeignRule(estimator, classes, self.columns)


def _as_given(x: Matrix, columns: pd.Index | None) -> Any:
    """A copy, since a pipeline may work in place; with the names that its steps may select by."""
    values = x.stored().copy()
    return values if columns is None or x.is_sparse else pd.DataFrame(values, columns=columns)
