"""Logarithms of intensities, with zeros set at half the least value that was detected."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, call, count
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record


@record("log.transform")
@dataclass(frozen=True, eq=False)
class Logarithms(Transform):
    """log2(max(x, floor) / unit). With zeros the unit is the floor, so that zeros stay zeros."""

    floor: float
    unit: float
    is_shared_by_inner_folds = True

    def apply(self, rows: Rows) -> Rows:
        _require_no_negative(rows.x)
        # Nearly every fold has the same floor, so they share the logarithms and their distances.
        key = "logarithms", self.floor, self.unit
        logs = rows.x.shared(key, lambda root: root.mapped(self._of_cells))
        return rows.with_features(logs if rows.x.root is rows.x else logs.take(rows.x.rows_in_root))

    def describe(self) -> str:
        if self.unit == 1 and self.floor != 1:
            return "took logarithms to base 2"
        return f"took log2(x / {self.floor:.10g}), with zeros as 0"

    def written(self, columns: Columns, program: Program) -> Columns:
        program.refuse(count(x < 0 for x in columns.values()) > 0, "a value is negative")
        return {
            j: call("log", call("max", x, self.floor) / self.unit) / np.log(2)
            for j, x in columns.items()
        }

    def _of_cells(self, values: FloatArray, columns: object) -> FloatArray:
        return np.log2(np.maximum(values, self.floor) / self.unit)


@record("log")
@dataclass(frozen=True)
class Log(Step):
    """It has no options."""

    def fit(self, sample: Sample) -> Logarithms:
        lowest, least_positive = _row_minima(sample.x).min(axis=0)
        floor = float(least_positive) / 2
        return Logarithms(floor, 1.0 if lowest > 0 else floor)


def _require_no_negative(x: Matrix) -> None:
    lowest = _row_minima(x)[:, 0].min()
    if lowest < 0:
        raise DataError(
            f'The step "log" needs values of at least 0, and these data have {lowest:.4g}. If they '
            "are logarithms already, leave the step out, or give new data on the raw scale."
        )


def _row_minima(x: Matrix) -> FloatArray:
    """Each row's least value, and its least positive one. Missing values are passed over."""

    def compute(root: Matrix) -> FloatArray:
        minima = np.empty((len(root), 2))
        for rows, block in root.row_blocks():
            minima[rows, 0] = np.fmin.reduce(block, axis=1, initial=np.inf)
            minima[rows, 1] = block.min(axis=1, where=block > 0, initial=np.inf)
        return minima

    return x.shared("row minima", compute)[x.rows_in_root]
