"""Sequencing reads in the forms that tables hold them in, and the counts behind those.

In a row of proportions or CPM every value is a whole number of one unit, which is what one read is
worth there. TPM has a second unit for each feature, from its length. Either may be logged.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import record

# A row's unit is sought in this many of its commonest values, of which this share must fit it:
# RSEM and Salmon split some reads between features. A feature's is sought in its least values.
_ROW_LEVELS, _ROW_SHARE = 40, 2 / 3
_FEATURE_LEVELS, _FEATURE_SHARE = 24, 0.9
# In reads: how near a level must be to a whole number, and to an earlier level of that number.
_NEAR_WHOLE, _SAME_LEVEL = 0.15, 0.02
# Features that have reads in this range of shares of the rows mostly have just one.
_RARE = (0.1, 0.6)
# Logarithms this close are of one count, since those of one read and two are 0.69 apart.
_SAME_COUNT = 0.3
_POLISHES = 6
MOST_READS = 2.0**53  # that a double can count
# A row's zeros are at least this share as many as its commonest value.
_RARE_LEAST = 1 / 3


@record("reads.form")
@dataclass(frozen=True)
class Form:
    """How values come from counts: log(pseudocount + count × row's unit × feature's unit)."""

    base: float | None = None  # of the logarithm, if there is one
    pseudocount: float | None = 0.0  # None if it differs by row, as in voom and centred log ratios
    unit: float | None = 1.0  # None if each row has its own
    has_feature_units: bool = False

    @property
    def is_normalised(self) -> bool:
        """Whether depth is gone from the level of the values, and left only in zeros and noise."""
        return self.unit is None and self.pseudocount is not None

    @property
    def name(self) -> str:
        name = "sequencing counts"
        if self.unit is None:
            name = "reads scaled by depth" + " and length" * self.has_feature_units
        return name if self.base is None else f"logarithms of {name}"

    def linear(self, x: Matrix) -> Matrix:
        """The values as amounts: counts times their units."""
        base, pseudocount = self.base, self.pseudocount
        if base is None:
            return x
        if pseudocount is None:
            values = _antilogs(x.dense(), base)
            return Matrix(values - _row_pseudocounts(values)[:, None])
        return x.mapped(lambda values, _: _antilogs(values, base) - pseudocount)

    def amounts(self, x: Matrix) -> Matrix:
        """The same with zeros for gaps, if counts could give them all."""
        amounts = self.linear(x).filled(0).stored()
        if (least := amounts.min()) < 0:
            value = least if self.base is None else np.log1p(least) / np.log(self.base)
            raise DataError(
                f"Counts cannot be negative, and these data have {value:.4g}. Give "
                f"{self.name}, or fit with preprocess=[] to use the values as they are."
            )
        if self.base is not None and amounts.max() > MOST_READS:
            raise DataError(
                f"The training data are {self.name}, and some values are far too large to be "
                "those. Take the same logarithm of every row, or fit with preprocess=[]."
            )
        return Matrix(amounts)

    def possible_amounts(self, x: Matrix) -> Any:
        """In CSR form, less those that no count could give, so that one bad cell stops nothing."""
        cells = self.linear(x).filled_cells()
        cells.data[(cells.data < 0) | (cells.data > MOST_READS)] = 0
        cells.eliminate_zeros()
        return cells

    def values(self, amounts: FloatArray, x: Matrix, rows: IntArray) -> FloatArray:
        """The values that these amounts would have, in these rows of a table."""
        if self.base is None:
            return amounts
        added = self.pseudocount or _row_pseudocounts(_antilogs(x.dense(), self.base))[rows]
        return np.log(amounts + added) / np.log(self.base)


@record("reads")
@dataclass(frozen=True, eq=False)
class Reads:
    """A form, with those of its units that are learned from the training rows."""

    form: Form
    feature_units: FloatArray | None = None
    rare: IntArray | None = None  # the features that show a row's unit, beside the features' own

    @classmethod
    def of(cls, form: Form, x: Matrix) -> Reads:
        if not form.has_feature_units:
            return cls(form)
        units, _, rare = feature_units(form.possible_amounts(x))
        known = units[~np.isnan(units)]
        return cls(
            form, np.nan_to_num(units, nan=float(np.median(known)) if len(known) else 1), rare
        )

    def counts(self, x: Matrix) -> Matrix:
        """With zeros for gaps. They are as whole as the data allow."""
        return self.counts_of(self.form.amounts(x))

    def counts_of(self, amounts: Matrix) -> Matrix:
        if self.form.unit == 1:
            return amounts
        by_row, by_feature = self.units(amounts)
        return amounts.divided(by_row).mapped(lambda values, j: values / by_feature[j])

    def units(self, amounts: Matrix) -> tuple[FloatArray, FloatArray]:
        """What one read is worth in a cell is its row's unit times its feature's."""
        by_feature = np.ones(amounts.shape[1]) if self.feature_units is None else self.feature_units
        by_row = np.full(len(amounts), self.form.unit or np.nan)
        if self.rare is not None:
            by_row = np.exp(_single_reads(_logs(amounts.dense(self.rare) / by_feature[self.rare])))
        elif self.form.unit is None:
            by_row = row_units(amounts.filled_cells())
        for row in np.flatnonzero(np.isnan(by_row)):  # it has at least one read in each cell
            own = amounts.detach(slice(row, row + 1)).dense() / by_feature
            by_row[row] = min(own[own > 0], default=1)
        return by_row, by_feature


def row_units(amounts: Any) -> FloatArray:
    """For each row, the unit that its commonest values are multiples of; NaN if there is none."""
    levels, weights = np.zeros((2, amounts.shape[0], _ROW_LEVELS))
    for row, (start, stop) in enumerate(pairwise(amounts.indptr)):
        values, counts = np.unique(amounts.data[start:stop], return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_ROW_LEVELS])
        levels[row, : len(kept)], weights[row, : len(kept)] = values[kept], counts[kept]
    units = _largest_units(levels, weights, _ROW_SHARE)
    is_whole = 2 * (weights * (levels == np.rint(levels))).sum(axis=1) > weights.sum(axis=1)
    return np.where(is_whole & ~(units > 1.5), 1, units)


def feature_units(amounts: Any) -> tuple[FloatArray, FloatArray, IntArray]:
    """Each feature's unit and each row's, or NaN where none shows; and the rare features.

    Single reads of those give the rows' units.
    """
    cells = Matrix(amounts)
    filled = np.bincount(amounts.indices, minlength=cells.shape[1]) / len(cells)
    rare = np.flatnonzero((_RARE[0] <= filled) & (filled <= _RARE[1]))
    units = np.full(cells.shape[1], np.nan)
    if len(rare) < _FEATURE_LEVELS:
        return units, np.full(len(cells), np.nan), rare
    logs = _logs(cells.dense(rare))
    by_row = _polished(logs)
    for part in cells.column_slices():
        ordered = np.sort(np.exp(_logs(cells.dense(part)).T - by_row))[:, :_FEATURE_LEVELS]
        units[part] = _largest_units(np.nan_to_num(ordered), ~np.isnan(ordered), _FEATURE_SHARE)
    return units, np.exp(by_row), rare


def _polished(logs: FloatArray) -> FloatArray:
    """The rows' terms in logs = row + feature + log(count). Medians find the single reads."""
    by_row = _single_reads(logs)
    for _ in range(_POLISHES):
        by_feature = _single_reads(logs.T - by_row)
        by_row = _single_reads(logs - by_feature)
    # Medians stall near the answer, and means do not.
    is_single = np.abs(logs - by_feature - by_row[:, None]) < _SAME_COUNT / 3
    singles, weights = np.where(is_single, logs, 0), is_single.astype(np.float64)
    by_features = weights * reciprocal(weights.sum(axis=0))
    normal = np.diag(weights.sum(axis=1)) - by_features @ weights.T
    solution = np.linalg.lstsq(normal, singles.sum(axis=1) - by_features @ singles.sum(axis=0))[0]
    return np.where(is_single.any(axis=1), solution, np.nan)


def _antilogs(logs: FloatArray, base: float) -> FloatArray:
    """They stop beyond any number of reads, and so never overflow."""
    return base ** np.minimum(logs, np.log(4 * MOST_READS) / np.log(base))


def _row_pseudocounts(values: FloatArray) -> FloatArray:
    """Each row's least value, which is its zero.

    Where that value is rare, filtering has left no zero, so whole reads are taken off it.
    """
    least = np.fmin.reduce(values, axis=1)
    sizes = (np.unique(row, return_counts=True, equal_nan=False)[1] for row in values)
    filtered = np.flatnonzero([size[0] < max(2, _RARE_LEAST * size.max()) for size in sizes])
    units = row_units(sparse.csr_array(np.nan_to_num(values[filtered] - least[filtered, None])))
    reads = np.floor(least[filtered] / units - _NEAR_WHOLE)
    least[filtered] -= np.where(reads > 0, reads * units, 0)
    return least


def _logs(values: FloatArray) -> FloatArray:
    return np.log(np.where(values > 0, values, np.nan))


def _single_reads(logs: FloatArray) -> FloatArray:
    """For each row of logarithms with gaps, the median of those near its lower quartile."""

    def quantile(values: FloatArray, share: float) -> FloatArray:
        places = share * ((~np.isnan(values)).sum(axis=1, keepdims=True) - 1)
        return np.take_along_axis(np.sort(values), places.astype(np.intp), 1)

    is_near = np.abs(logs - quantile(logs, 0.25)) < _SAME_COUNT
    return quantile(np.where(is_near, logs, np.nan), 0.5)[:, 0]


def _largest_units(levels: FloatArray, weights: Any, share: float) -> FloatArray:
    """For each row of ascending levels, the largest unit that a share are multiples of, or NaN.

    Each gap between levels is tried. A level that fits refines the unit, which rounding has
    blurred, before a higher level is tested.
    """
    units = np.maximum(np.diff(levels, prepend=0), 0)
    fitted, last = np.zeros((2, *units.shape))
    for level, weight in zip(levels.T[:, :, None], weights.T[:, :, None], strict=True):
        reads = level * reciprocal(units)
        whole = np.rint(reads)
        error = np.abs(reads - whole)
        is_next = (whole > last) & (error < _NEAR_WHOLE)
        fitted += weight * (is_next | ((whole == last) & (last > 0) & (error < _SAME_LEVEL)))
        units = np.where(is_next, level * reciprocal(whole), units)
        last = np.where(is_next, whole, last)
    is_enough = fitted > share * weights.sum(axis=1, keepdims=True)
    return np.fmax.reduce(np.where(is_enough, units, np.nan), axis=1)
