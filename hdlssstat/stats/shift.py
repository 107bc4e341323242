"""Whether new rows are on the scale of the training rows, and whether any cell is wild.

Every limit lies well beyond the most extreme training row, so ordinary rows pass however heavy
their tails are.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, reciprocal, slices
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import ClassMoments
from hdlssstat.numerics.symbolic import Columns, Program, call, total
from hdlssstat.records import record
from hdlssstat.stats.wild import NORMAL_REACH, wild_limit

# A row's level and spread are known well enough from this many features.
_MOST_PROBES = 1000
# In standard deviations: no one feature counts for more than this in a row's summaries.
_CLIP = 10
# How far below and above each summary must depart, in standard deviations or as the log of a ratio.
# Most rows of a table must lie this far from the middle training row, and past all the others.
_TABLE_MARGINS = np.array([[1.25, np.log(4), np.inf], [1.25, np.log(2), np.log(2)]])
# One row must lie this far past the most extreme training row.
_ROW_MARGINS = 1.5 * _TABLE_MARGINS
_LEAST_TABLE_ROWS = 5
# In standard deviations. They keep logarithms finite for a row of zeros, or one at the mean.
_LEAST_SPREAD, _LEAST_DISTANCE = 0.2, 0.5
SUMMARIES = ("level", "spread", "distance")


class Departures(NamedTuple):
    """How each new row differs from the training rows."""

    beyond: IntArray  # (rows, summaries): -1 below its limits, 1 above, and 0 within
    shared: IntArray  # (summaries,): the same for the table as a whole
    wild: IntArray  # (rows,): the column of the wildest cell, or -1 if none is wild


@record("scale")
@dataclass(frozen=True, eq=False)
class Scale:
    """The training rows' mean and spread, in the features that a rule reads."""

    centre: FloatArray  # (features,)
    inverse_sd: FloatArray  # (features,): zero for a feature that is not checked for wild cells
    probes: IntArray  # the features from which a row's summaries are taken
    probe_sd: FloatArray
    quantiles: FloatArray  # (3, summaries): the least, middle and greatest training row's
    reach: float  # in standard deviations, beyond which a cell is wild

    @classmethod
    def of(cls, x: Matrix, moments: ClassMoments, columns: IntArray) -> Scale:
        columns = columns[moments.varying[columns]]
        sd = np.sqrt(moments.total_variance)
        by_spread = columns[np.argsort(sd[columns], kind="stable")]
        probes = np.sort(by_spread[:: 1 + len(columns) // _MOST_PROBES])
        summaries = _summaries(x, probes, moments.centre[probes], sd[probes])
        quantiles = np.quantile(summaries, [0, 0.5, 1], axis=0)
        farthest = _farthest_left_out(x, moments)[columns]
        # A feature that varies in one row alone has no spread by which to judge another.
        checked = columns[np.isfinite(farthest)]
        reach = wild_limit(farthest.max(where=np.isfinite(farthest), initial=NORMAL_REACH))
        # A gene that was off in training may be as high as other genes are in a new patient. Such
        # a value is wild only if it outweighs all the rest of its row.
        ends = moments.centre[checked] + NORMAL_REACH * np.outer([-1, 1], sd[checked])
        span = ends.max(initial=-np.inf) - ends.min(initial=np.inf)
        limits = np.clip(span / sd[checked], reach, max(reach, len(checked)))
        inverse_sd = np.zeros(len(sd))
        inverse_sd[checked] = reach / limits / sd[checked]
        return cls(moments.centre, inverse_sd, probes, sd[probes], quantiles, float(reach))

    def departures(self, x: Matrix) -> Departures:
        summaries = _summaries(x, self.probes, self.centre[self.probes], self.probe_sd)
        low, middle, high = self.quantiles
        votes = beyond = _sides(summaries, *self._row_limits)
        if len(x) >= _LEAST_TABLE_ROWS:
            below = np.minimum(low - _TABLE_MARGINS[0] / 4, middle - _TABLE_MARGINS[0])
            above = np.maximum(high + _TABLE_MARGINS[1] / 4, middle + _TABLE_MARGINS[1])
            votes = _sides(summaries, below, above)
        majority = max(1, len(x) / 2)
        return Departures(
            beyond, _sides(votes.sum(axis=0), -majority, majority), self._wild_cells(x)
        )

    def written(self, columns: Columns, program: Program) -> None:
        """Add the same checks of one row to a program."""
        sizes = [call("abs", x - self.centre[j]) * self.inverse_sd[j] for j, x in columns.items()]
        program.refuse(call("max", 0, *sizes) > self.reach, "a value is far outside its range")
        if len(self.probes) == 0:
            return
        centres, count = self.centre[self.probes], len(self.probes)
        z = [
            program.let("z-score", call("max", call("min", (columns[j] - c) / sd, _CLIP), -_CLIP))
            for j, c, sd in zip(self.probes, centres, self.probe_sd, strict=True)
        ]
        values = [own * sd + c for own, sd, c in zip(z, self.probe_sd, centres, strict=True)]
        mean = program.let("Mean value", total(values) / count)
        squares = [program.let("Square", (value - mean) * (value - mean)) for value in values]
        summaries = (
            total(z) / count,
            call("log", call("sqrt", total(squares) / count) + _floor(self.probe_sd)),
            call("log", call("max", total(call("abs", own) for own in z) / count, _LEAST_DISTANCE)),
        )
        for name, summary, low, high in zip(SUMMARIES, summaries, *self._row_limits, strict=True):
            value = program.let(name.capitalize(), summary)
            outside = call("if", value > high, 1, call("if", value < low, 1, 0))
            program.refuse(outside > 0, f"the values' {name} is unlike the training rows'")

    @property
    def _row_limits(self) -> tuple[FloatArray, FloatArray]:
        return self.quantiles[0] - _ROW_MARGINS[0], self.quantiles[2] + _ROW_MARGINS[1]

    def _wild_cells(self, x: Matrix) -> IntArray:
        if x.is_sparse:
            sizes = x.by_row.copy()
            sizes.data = (
                abs(sizes.data - self.centre[sizes.indices]) * self.inverse_sd[sizes.indices]
            )
            return np.where(sizes.max(axis=1).toarray() > self.reach, sizes.argmax(axis=1), -1)
        wild = np.empty(len(x), np.intp)
        for rows, block in x.row_blocks():
            sizes = np.abs(block - self.centre) * self.inverse_sd
            wild[rows] = np.where(sizes.max(axis=1) > self.reach, sizes.argmax(axis=1), -1)
        return wild


def _sides(values: np.ndarray, low: Any, high: Any) -> IntArray:
    return np.where(values > high, 1, np.where(values < low, -1, 0))


def _summaries(x: Matrix, probes: IntArray, centre: FloatArray, sd: FloatArray) -> FloatArray:
    """Each row's mean z-score, the log SD of its values, and the log of its mean absolute z."""
    if len(probes) == 0:
        return np.zeros((len(x), len(SUMMARIES)))
    parts = slices(len(x), 8 * CACHE_CELLS // len(probes))
    return np.vstack([_of_values(x.detach(rows).dense(probes), centre, sd) for rows in parts])


def _of_values(values: FloatArray, centre: FloatArray, sd: FloatArray) -> FloatArray:
    z = np.clip((values - centre) / sd, -_CLIP, _CLIP)
    spread = (centre + z * sd).std(axis=1) + _floor(sd)
    distance = np.maximum(np.abs(z).mean(axis=1), _LEAST_DISTANCE)
    return np.column_stack([z.mean(axis=1), np.log(spread), np.log(distance)])


def _floor(sd: FloatArray) -> float:
    return _LEAST_SPREAD * float(np.median(sd))


def _farthest_left_out(x: Matrix, moments: ClassMoments) -> FloatArray:
    """For each feature, its most extreme value's z-score among the other rows."""
    count, centre = len(x), moments.centre
    if x.is_sparse:
        low, high = x.by_row.min(axis=0).toarray(), x.by_row.max(axis=0).toarray()
    else:
        low, high = centre.copy(), centre.copy()
        for _, block in x.row_blocks():
            np.minimum(low, block.min(axis=0), out=low)
            np.maximum(high, block.max(axis=0), out=high)
    widen = count / (count - 1)
    gaps = np.maximum(high - centre, centre - low)
    total = moments.within + moments.between
    others = total - widen * gaps**2
    has_spread = others > 1e-9 * total
    inverse_sd = reciprocal(np.sqrt(np.where(has_spread, others, 0) / max(1, count - 2)))
    return np.where(has_spread, widen * gaps * inverse_sd, np.inf)
