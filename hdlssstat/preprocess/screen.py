"""Keeping only the features that differ most between classes, one at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record


@record("selection")
@dataclass(frozen=True, eq=False)
class Selection(Transform):
    """Some of the columns, in their order."""

    columns: IntArray
    reason: str  # what the columns are, as in "kept the 50 features <reason>"
    held: IntArray | None = None  # those that new rows must have, whether or not they are used
    changes_values = False

    def apply(self, rows: Rows) -> Rows:
        return rows.with_features(rows.x.select(self.columns))

    def describe(self) -> str:
        return f"kept the {len(self.columns):,} features {self.reason}"

    def written(self, columns: Columns, program: Program) -> Columns:
        return {k: columns[j] for k, j in enumerate(self.columns.tolist()) if j in columns}

    def inputs(self, columns: IntArray) -> IntArray:
        used = self.columns[columns]
        return used if self.held is None else np.union1d(used, self.held)

    def names(self, inputs: pd.Index) -> pd.Index:
        return inputs[self.columns]

    def carry(self, values: FloatArray) -> FloatArray:
        return values[self.columns]


@record("screen")
@dataclass(frozen=True)
class Screen(Step):
    """The `count` features with the largest one-way F statistic."""

    count: int
    selects = True

    def fit(self, sample: Sample) -> Selection:
        return Selection(strongest(sample, self.count), "with the largest F statistics")


def strongest(sample: Sample, count: int) -> IntArray:
    """The columns, in order, of the varying features with the largest F.

    Features tied for the last place are told apart by their moments and values, not by position.
    """
    moments = sample.moments
    varying = np.flatnonzero(moments.varying)
    if count >= len(varying):
        return varying
    # Single precision lets shares that are equal in exact arithmetic tie.
    share = moments.between_share[varying].astype(np.float32)
    in_reach = share >= np.partition(share, -count)[-count]
    columns = sample.x.in_value_order(varying[in_reach])
    means = moments.means[np.ix_(sample.precedence, columns)]
    keys = np.vstack([means, moments.total_variance[columns], moments.between_share[columns]])
    return np.sort(columns[np.lexsort(-keys.astype(np.float32))[:count]])
