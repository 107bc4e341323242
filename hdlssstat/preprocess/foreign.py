"""Any scikit-learn transformer as a step. It is code, so a model that has one cannot be saved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.estimators import Naming, seeded_clone
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform


@dataclass(frozen=True, eq=False)
class ForeignTransform(Transform):
    """A fitted transformer, with the numbers of columns that it takes and gives."""

    transformer: Any
    columns: pd.Index | None
    n_inputs: int
    n_outputs: int

    def apply(self, rows: Rows) -> Rows:
        output = self.transformer.transform(Naming.table(rows.x, self.columns))
        return rows.with_features(_as_matrix(output, self.transformer))

    def describe(self) -> str:
        return f"applied {type(self.transformer).__name__}"

    def inputs(self, columns: IntArray) -> IntArray:
        return np.arange(self.n_inputs) if self._support is None else self._support[columns]

    def names(self, inputs: pd.Index) -> pd.Index:
        if self._support is not None:
            return inputs[self._support]
        given = inputs.map(str) if self.columns is None else self.columns
        try:
            names = pd.Index(self.transformer.get_feature_names_out(given.to_numpy(object)))
        except (AttributeError, ValueError):  # it does not name its output
            stem = type(self.transformer).__name__.lower()
            return pd.Index([f"{stem}{j}" for j in range(self.n_outputs)])
        return inputs if names.equals(given) else names

    def carry(self, values: FloatArray) -> FloatArray | None:
        if self._support is not None:
            return values[self._support]
        names = pd.RangeIndex(self.n_inputs)
        return values if self.names(names) is names else None

    @property
    def _support(self) -> IntArray | None:
        """The columns that a selector keeps."""
        is_selector = hasattr(self.transformer, "get_support")
        return self.transformer.get_support(indices=True) if is_selector else None


@dataclass(frozen=True, eq=False)
class ForeignStep(Step):
    """It is given the labels, and the features' names where the steps before it keep them."""

    transformer: Any
    naming: Naming
    mixes = calls_user_code = True

    @property
    def selects(self) -> bool:  # type: ignore[override]
        """A selector is taken to use the labels."""
        return hasattr(self.transformer, "get_support")

    def fit_apply(self, sample: Sample) -> tuple[ForeignTransform, Rows]:
        transformer, columns = seeded_clone(self.transformer, sample), self.naming.columns(sample)
        table, labels = Naming.table(sample.x, columns), self.naming.classes(sample)[sample.y]
        try:
            if hasattr(transformer, "fit_transform"):
                output = transformer.fit_transform(table, labels.to_numpy())
            else:
                output = transformer.fit(table, labels.to_numpy()).transform(table)
        except ValueError as error:
            name = type(transformer).__name__
            raise DataError(f"The step {name} failed on {len(sample):,} rows: {error}") from error
        x = _as_matrix(output, transformer)
        fitted = ForeignTransform(transformer, columns, sample.n_features, x.shape[1])
        return fitted, sample.rows.with_features(x)


def _as_matrix(output: Any, transformer: Any) -> Matrix:
    is_sparse = sparse.issparse(output)
    values = sparse.csr_array(output, dtype=float) if is_sparse else np.asarray(output, float)
    if not np.isfinite(values.data if is_sparse else values).all():
        raise DataError(
            f"The step {type(transformer).__name__} gave a missing or infinite value. Change it, "
            "or put a step before it that makes the data fit for it."
        )
    return Matrix(values)
