"""Each feature to mean 0 and standard deviation 1."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, reciprocal
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record


@record("standardize.transform")
@dataclass(frozen=True, eq=False)
class Standardization(Transform):
    """(x - centre) * inverse_sd. A feature that was constant becomes zero."""

    centre: FloatArray
    inverse_sd: FloatArray

    def apply(self, rows: Rows) -> Rows:
        x = rows.x.mapped(lambda values, j: (values - self.centre[j]) * self.inverse_sd[j])
        return rows.with_features(x)

    def written(self, columns: Columns, program: Program) -> Columns:
        return {j: (x - self.centre[j]) * self.inverse_sd[j] for j, x in columns.items()}

    def describe(self) -> str:
        if self.centre.any():
            return "standardised each feature"
        return "divided each feature by its standard deviation"


@record("standardize")
@dataclass(frozen=True)
class Standardize(Step):
    """Data with many zeros are not centred, however they are stored, so that zeros stay zeros."""

    def fit(self, sample: Sample) -> Standardization:
        moments = sample.moments
        centre = np.zeros(sample.n_features) if sample.x.has_many_zeros else moments.centre
        sd = np.sqrt(moments.total_variance) * moments.varying
        return Standardization(centre, reciprocal(sd))
