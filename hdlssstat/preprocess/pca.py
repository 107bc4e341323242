"""Principal components of the centred, unscaled features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hdlssstat.numerics.arrays import FloatArray, IntArray, orient
from hdlssstat.numerics.covariance import principal_axes
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record


@record("pca.transform")
@dataclass(frozen=True, eq=False)
class Components(Transform):
    """(x - centre) @ loadings.T."""

    centre: FloatArray  # (features,)
    loadings: FloatArray  # (components, features), each of unit length

    def apply(self, rows: Rows) -> Rows:
        return rows.with_features(Matrix(rows.x.project(self.centre, self.loadings)))

    def describe(self) -> str:
        return f"replaced the features by {len(self.loadings):,} principal components"

    def inputs(self, columns: IntArray) -> IntArray:
        return np.flatnonzero(self.loadings[columns].any(axis=0))

    def names(self, inputs: pd.Index) -> pd.Index:
        return pd.Index([f"PC{j + 1}" for j in range(len(self.loadings))])

    def carry(self, values: FloatArray) -> None:
        return None


@record("pca")
@dataclass(frozen=True)
class PrincipalComponents(Step):
    """The first `count` components, or as many as the rows have."""

    count: int
    mixes = True

    def fit(self, sample: Sample) -> Components:
        span, scale, _ = principal_axes(sample.x, sample.moments)
        leading = span.leading(self.count)
        loadings = leading.directions(np.eye(leading.rank)) * scale
        return Components(sample.moments.centre, loadings * orient(loadings)[:, None])
