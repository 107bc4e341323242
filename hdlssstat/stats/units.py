"""Whether amounts are in the units of the training rows.

A logarithm turns a change of units into a shift, which a rule's own scale can hide in a few rare
features. So the positive values are compared as they were given.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, Term, call, total
from hdlssstat.records import record

# Values are in other units if their ratio to the training values is beyond this, by so many
# standard errors of a median.
_LEAST_RATIO, _ERRORS = np.log(4), 3 * 1.25
_MOST_FEATURES, _LEAST_VALUES, _LEAST_SD = 200, 5, 0.1


@record("units")
@dataclass(frozen=True, eq=False)
class Units:
    """The logarithms of some features' positive values: the range of their class means."""

    columns: IntArray
    low: FloatArray
    high: FloatArray
    precisions: FloatArray
    between_rows: float = 0.0  # the variance of what a row's features share, such as its loading

    @classmethod
    def of(cls, x: Matrix, y: IntArray, columns: IntArray) -> Units | None:
        """None unless the features are amounts, which are never negative."""
        columns = columns[:: 1 + len(columns) // _MOST_FEATURES]
        values, members = x.dense(columns), indicator(y, y.max() + 1)
        is_seen = (values > 0).sum(axis=0) >= _LEAST_VALUES
        if (values < 0).any() or not is_seen.any():
            return None
        logs = np.log(np.where(values > 0, values, np.nan)[:, is_seen])
        counts = members.T @ ~np.isnan(logs)
        means = np.where(counts > 0, members.T @ np.nan_to_num(logs) * reciprocal(counts), np.nan)
        precisions = np.maximum(np.nanstd(logs, axis=0, ddof=1), _LEAST_SD) ** -2
        units = cls(columns[is_seen], np.nanmin(means, 0), np.nanmax(means, 0), precisions)
        ratios, variances = units._by_row(x)
        return replace(
            units, between_rows=max(0.0, float(np.nanvar(ratios) - np.nanmean(variances)))
        )

    def departures(self, x: Matrix) -> tuple[FloatArray, float]:
        """How many times as high as in training each row's values are, and the whole table's.

        Each is 1 unless it is plainly far from that.
        """
        ratios, variances = self._by_row(x)
        known = ~np.isnan(ratios)
        table, variance = 0.0, np.inf
        if known.sum() > 1:
            table = float(np.median(ratios[known]))
            variance = (variances[known].mean() + self.between_rows) / known.sum()
        by_row = np.where(_is_plain(ratios, variances + self.between_rows), ratios, 0)
        return np.exp(by_row), float(np.exp(table * _is_plain(np.array(table), variance)))

    def at_site(self, x: Matrix) -> Units:
        """The same, around the values of a site's rows."""
        values = x.dense(self.columns)
        gaps = np.log(np.where(values > 0, values, np.nan)) - (self.low + self.high) / 2
        known = ~np.isnan(gaps)
        common = float(np.median(gaps[known])) if known.any() else 0.0
        # The shift that all features share counts as one more row of each.
        shift = (np.nansum(gaps, axis=0) + common) / (known.sum(axis=0) + 1)
        return replace(self, low=self.low + shift, high=self.high + shift)

    def written(self, columns: Columns, program: Program) -> Term:
        """Whether one row is in other units. Its gaps must be given as zeros."""
        weights, parts = [], []
        for j, low, high, precision in zip(
            self.columns, self.low, self.high, self.precisions, strict=True
        ):
            log = call("log", call("if", columns[j] > 0, columns[j], 1))
            weights.append(call("if", columns[j] > 0, precision, 0))
            beyond = call("max", log - high, 0) + call("min", log - low, 0)
            parts.append(program.let("Part in the units", weights[-1] * beyond))
        weight = program.let("Weight in the units", call("max", total(weights), 1e-300))
        error = call("sqrt", Term.of(1) / weight + self.between_rows)
        return call("abs", total(parts) / weight) > error * _ERRORS + _LEAST_RATIO

    def _by_row(self, x: Matrix) -> tuple[FloatArray, FloatArray]:
        """Each row's mean log ratio to the nearest class means, and its variance; or NaN."""
        values = x.dense(self.columns)
        logs, weights = np.log(np.where(values > 0, values, 1)), (values > 0) * self.precisions
        variances = 1 / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
        return ((logs - logs.clip(self.low, self.high)) * weights).sum(
            axis=1
        ) * variances, variances


def count_signs(x: Matrix) -> IntArray:
    """How many negative values each row has, and how many positive ones: (2, rows)."""
    blocks = [x.by_row] if x.is_sparse else (block for _, block in x.row_blocks())
    return np.hstack([[(each < 0).sum(axis=1), (each > 0).sum(axis=1)] for each in blocks])


def _is_plain(ratios: FloatArray, variances: FloatArray | float) -> np.ndarray:
    return np.abs(ratios) > _LEAST_RATIO + _ERRORS * np.sqrt(variances)
