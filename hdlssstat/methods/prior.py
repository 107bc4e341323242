"""The classifier that ignores the features, against which their added value is measured."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import Method
from hdlssstat.procedure.sample import Sample


@dataclass(frozen=True, eq=False)
class PriorRule:
    log_prior: FloatArray

    @property
    def columns(self) -> IntArray:
        return np.empty(0, np.intp)

    def log_scores(self, x: Matrix) -> FloatArray:
        return np.tile(self.log_prior, (len(x), 1))


class PriorOnly(Method[PriorRule]):
    def fit(self, sample: Sample) -> PriorRule:
        return PriorRule(sample.log_prior)
