"""A test of each feature for a difference between classes, whatever the feature's distribution.

Kruskal and Wallis's test bears any skew and any outlier, but cannot give five rows against five a
p-value below 0.009. An F test has no such floor, but needs nearly normal values. Simes's rule joins
the two, at a cost of at most twice the smaller p-value.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse, special

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.ranks import column_ranks

# The logarithm is nearly linear below this share of a feature's mean, measured from the origin.
_KNEE = 0.01
_ROUNDING = 1e-9


def class_pvalues(
    x: Matrix, columns: IntArray, y: IntArray, units: IntArray, batch: IntArray
) -> FloatArray:
    """For some varying columns, the p-value of class after batch. A unit's rows count as one."""
    layout, origin = _Layout.of(y, units, batch), float(x.stored().min())
    pvalues, fewest = np.empty(len(columns)), max(2, int(np.bincount(y).min()))
    for part in [slice(None)] if x.is_sparse else x.column_slices(len(columns)):
        values = x.stored(columns[part])
        ranks = _sparse_ranks(values) if x.is_sparse else column_ranks(values) - (len(x) + 1) / 2
        # Ties that fill a class by chance leave it no spread, which an F test would take for proof.
        ties = len(x) ** 3 - len(x) - 12 * len(x) * _variance(ranks)
        trust = np.clip(1 - ties / (fewest**3 - fewest), 0, 1)
        by_ranks = np.maximum(layout.score_test(ranks), _chance_of_arrangement(values, y))
        by_values = layout.f_test(_nearest_normal(values, origin), trust)
        least, most = np.minimum(by_ranks, by_values), np.maximum(by_ranks, by_values)
        pvalues[part] = np.minimum(2 * least, most)
    return pvalues


@dataclass(frozen=True, eq=False)
class _Layout:
    """The analysis of variance of the units' means, as matrices with orthonormal rows."""

    averaging: Any  # (units, rows), or None where each row is a unit
    batches: FloatArray  # (batches, units)
    contrasts: FloatArray  # (classes - 1, units), orthogonal to the batches

    @classmethod
    def of(cls, y: IntArray, units: IntArray, batch: IntArray) -> _Layout:
        _, first, unit, sizes = np.unique_all(units)
        averaging = None
        if len(first) < len(y):
            averaging = sparse.csr_array((1 / sizes[unit], (unit, np.arange(len(y)))))
            y, batch = y[first], batch[first]
        _, place, counts = np.unique(batch, return_inverse=True, return_counts=True)
        batches, classes = indicator(place, len(counts)), indicator(y, int(y.max()) + 1)
        within = classes - (batches.T @ classes / counts[:, None])[place]
        return cls(averaging, (batches / np.sqrt(counts)).T, linalg.orth(within, _ROUNDING).T)

    @property
    def df(self) -> int:
        return self.batches.shape[1] - len(self.batches)

    def score_test(self, values: Any) -> FloatArray:
        share, inflation = self._explained(values)
        return special.chdtrc(len(self.contrasts) / inflation, self.df * share / inflation)

    def f_test(self, values: Any, trust: FloatArray) -> FloatArray:
        """The error keeps the share `trust` of its degrees of freedom."""
        share, inflation = self._explained(values)
        between, within = len(self.contrasts), (self.df - len(self.contrasts)) * trust
        pvalues = special.betainc(within / 2 / inflation, between / 2 / inflation, 1 - share)
        return np.where(within > _ROUNDING, pvalues, 1)

    def _explained(self, values: Any) -> tuple[FloatArray, FloatArray]:
        """The share of each column's variation within batches that lies between classes.

        Beside it comes the factor by which its variance over permutations exceeds the textbook's.
        That is large where a few extreme values can fall in a small class: it grows with the
        product of the excess kurtoses of the values and of the classes.
        """
        means = values if self.averaging is None else self.averaging @ values
        (between, count), squares = self.contrasts.shape, means * means
        centre, second = _mean(means), _mean(squares)
        total = count * second - ((self.batches @ means) ** 2).sum(axis=0)
        total = np.where(total > _ROUNDING * count * second, total, np.nan)
        share = np.minimum(((self.contrasts @ means) ** 2).sum(axis=0) / total, 1)
        leverages = (self.contrasts**2).sum(axis=0)
        imbalance = max(leverages @ leverages - between * (between + 2) / count, 0)
        fourth = _mean(squares * squares) - 4 * centre * _mean(squares * means)
        fourth += 3 * centre**2 * (2 * second - centre**2)
        kurtosis = fourth / np.where(np.isnan(total), np.nan, second - centre**2) ** 2 - 3
        return share, 1 + imbalance * np.maximum(kurtosis, 0) / (2 * max(between, 1))


def _chance_of_arrangement(values: Any, y: IntArray) -> FloatArray:
    """That shuffled labels leave each value above a column's least in its class.

    No permutation p-value is smaller, but χ² may be, for a feature that few rows have.
    """
    members = indicator(y, int(y.max()) + 1).T
    counts = members.sum(axis=1, keepdims=True)
    if sparse.issparse(values):
        least, is_least = values.min(axis=0).toarray().ravel(), values.copy()
        is_least.data = 1.0 * (values.data == np.repeat(least, np.diff(values.indptr)))
        tied = members @ is_least + (least == 0) * (counts - members @ (values != 0))
    else:
        tied = members @ (values == values.min(axis=0))
    return np.exp(_log_arrangements(tied) - _log_arrangements(counts))


def _log_arrangements(counts: FloatArray) -> FloatArray:
    return special.gammaln(counts.sum(axis=0) + 1) - special.gammaln(counts + 1).sum(axis=0)


def _nearest_normal(values: Any, origin: float) -> Any:
    """Each column or its logarithm, by Box and Cox's likelihood, which sees no label."""
    mean = _mean(values)
    unit = _KNEE * (mean - origin) - origin
    if not sparse.issparse(values):  # centring keeps more digits, but would fill in zeros
        values, unit = values - mean, (1 + _KNEE) * (mean - origin)
    plain = values * (1 / unit)
    logs = np.log1p(plain)
    is_skewed = _variance(logs) * np.exp(2 * _mean(logs)) < _variance(plain)
    return logs * is_skewed + plain * ~is_skewed


def _mean(values: Any) -> FloatArray:
    return np.asarray(values.sum(axis=0) / values.shape[0])


def _variance(values: Any) -> FloatArray:
    return _mean(values * values) - _mean(values) ** 2


def _sparse_ranks(values: Any) -> Any:
    """The midranks within each column of a CSC matrix, less the rank of its zeros."""
    (rows, width), filled = values.shape, np.diff(values.indptr)
    column = np.repeat(np.arange(width), filled)
    levels, level = np.unique(np.append(values.data, 0), return_inverse=True)
    cells = column * len(levels) + level[:-1]
    zeros, ordered = np.arange(width) * len(levels) + level[-1], np.sort(cells)
    own, at_zero = (
        ordered.searchsorted(keys, "left") + ordered.searchsorted(keys, "right")
        for keys in (cells, zeros)
    )
    doubled = own - at_zero[column] + np.sign(values.data) * (rows - filled)[column]
    return sparse.csc_array((doubled / 2, values.indices, values.indptr), values.shape)
