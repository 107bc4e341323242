"""Handing a sample to a scikit-learn estimator, as the user would have."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.sample import Sample


@dataclass(frozen=True, eq=False)
class Naming:
    """The user's own labels and feature names, which an estimator's options may refer to."""

    labels: dict[str, Any]
    features: pd.Index

    def classes(self, sample: Sample) -> pd.Index:
        return pd.Index([self.labels[name] for name in sample.classes])

    def columns(self, sample: Sample) -> pd.Index | None:
        """The sample's feature names, if they are distinct text, as scikit-learn requires."""
        names = self.features
        for transform in sample.transforms:
            names = transform.names(names)
        return names if names.is_unique and names.inferred_type == "string" else None

    @staticmethod
    def table(x: Matrix, columns: pd.Index | None) -> Any:
        """A copy, since an estimator may work in place."""
        values = x.stored().copy()
        return values if columns is None or x.is_sparse else pd.DataFrame(values, columns=columns)


def seeded_clone(estimator: Any, sample: Sample) -> Any:
    """An unfitted copy, in which every `random_state` that was not set is the sample's seed."""
    from sklearn.base import clone

    fresh = clone(estimator, safe=False)
    options = fresh.get_params() if hasattr(fresh, "get_params") else {}
    unseeded = [name for name, value in options.items() if "random_state" in name and value is None]
    return fresh.set_params(**dict.fromkeys(unseeded, sample.seed)) if unseeded else fresh
