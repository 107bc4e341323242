"""Filling in missing cells: with the median, or the least value if they were too low to see."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hdlssstat.errors import UndefinedError
from hdlssstat.numerics import hashing
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, call
from hdlssstat.preprocess.gap_shares import cap_on_constants
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record

# The least value is a bad guess for a random gap, so it needs strong evidence. Between these z
# statistics, the value that fills a gap moves from the median to the least.
_CENSORED_Z = (2.5, 3.5)
_QUANTILES = 32
# The least of fewer values is a usual one, not the detection limit.
_AMPLE = 10
_SET = 3


@record("impute.draws")
@dataclass(frozen=True, eq=False)
class Draws:
    """Gaps beyond a share `cap` of a row take values from their feature's distribution.

    A row with many constants is tamer than the others. If one class has more gaps, a classifier
    would tell it by that alone.
    """

    cap: float
    quantiles: FloatArray  # (levels, features)
    keys: hashing.Words  # (features,)
    # Of shares of reads: the variance that counting gave them, over their mean. Draws go without
    # it, since they are counted afresh.
    noise: float = 0.0

    @cached_property
    def _values(self) -> FloatArray:
        if self.noise == 0:
            return self.quantiles
        mean, variance = self.quantiles.mean(axis=0), self.quantiles.var(axis=0)
        real = np.maximum(variance - self.noise * mean, 0) * reciprocal(variance)
        return mean + np.sqrt(real) * (self.quantiles - mean)

    def of(
        self, rows: IntArray, columns: IntArray, constants: FloatArray, width: int
    ) -> FloatArray:
        """The values of these gaps, which are all the gaps in rows of `width` features."""
        kept = self.cap * width / np.bincount(rows)[rows]
        uniform = hashing.cell_uniforms(rows, self.keys[columns], 1)
        levels = (uniform - kept) * reciprocal(np.maximum(1 - kept, 0)) * len(self.quantiles)
        drawn = self._values[levels.astype(np.intp).clip(0, len(self.quantiles) - 1), columns]
        return np.where(uniform > kept, drawn, constants)


@record("impute.transform")
@dataclass(frozen=True, eq=False)
class Imputation(Transform):
    """A gap takes its feature's `fill`; a feature that new data lack whole, its `median`."""

    fill: FloatArray
    median: FloatArray
    observed: BoolArray  # false for a feature with no value in training, which is set to zero
    n_gaps: int
    censoring: float  # how far `fill` lies from the median toward the least value, from 0 to 1
    draws: Draws | None
    drew_in_training: bool = field(default=False, kw_only=True)  # though new rows get constants
    changes_values = False

    @property
    def is_shared_by_inner_folds(self) -> bool:
        """A held-out row sways its feature's fill, which favours a class that has more gaps.

        A panel's held-out rows must also get constants, as new rows will, or its cut-off is wrong.
        """
        return self.draws is None and not self.drew_in_training

    def apply(self, rows: Rows) -> Rows:
        x = rows.x
        if len(x.gaps[0]):
            measured = self.observed.copy()
            if rows.unmeasured is not None:
                measured[rows.unmeasured] = False
            x = x.filled(self.gap_values(rows, measured))
        return rows.with_features(x if self.observed.all() else self._without_unobserved(x))

    def _without_unobserved(self, x: Matrix) -> Matrix:
        return x.mapped(lambda values, j: values * self.observed[j])

    def gap_values(self, rows: Rows, measured: BoolArray) -> FloatArray:
        return self._values(*rows.x.gaps, measured)

    def within(self, x: Matrix) -> Imputation:
        """The same rule, with the values of one batch's rows wherever they have a few."""
        seen = len(x) - np.bincount(x.gaps[1], minlength=x.shape[1])
        draws, middle = self.draws, np.full((1, x.shape[1]), 0.5)
        own = median = np.where(seen > 1, _smoothed_quantiles(x, middle)[0], self.median)
        if self.censoring > 0:
            (lowest,) = _smoothed_quantiles(x, 0 * middle)
            limit = np.where(seen >= _AMPLE, lowest, np.minimum(lowest, self.fill))
            own = np.where(self.fill < self.median, _between(median, limit, self.censoring), median)
        if draws is not None:
            # Fewer values than two sets show no spread, so they only move the draws.
            moved = (draws.quantiles + median - self.median).clip(*draws.quantiles[[0, -1]])
            quantiles = _smoothed_quantiles(x, _levels(draws.keys))
            draws = replace(draws, quantiles=np.where(seen >= 2 * _SET, quantiles, moved))
        fill = np.where(seen > 1, own, self.fill)
        parts = fill, median, self.observed, self.n_gaps, self.censoring, draws
        return Imputation(*parts, drew_in_training=self.drew_in_training)

    def written(self, columns: Columns, program: Program) -> Columns:
        if self.draws is not None:
            raise UndefinedError("its gaps are drawn from the training rows' values")
        return {
            j: call("if", program.is_missing[j], self._fill(j, program), x)
            for j, x in columns.items()
        }

    def _fill(self, column: int, program: Program) -> Any:
        return self.fill[column]

    def _values(self, row: IntArray, column: IntArray, measured: BoolArray) -> FloatArray:
        values = np.where(measured, self.fill, self.median)[column]
        if self.draws is not None and (is_gap := measured[column]).any():
            width = int(measured.sum())
            values[is_gap] = self.draws.of(row[is_gap], column[is_gap], values[is_gap], width)
        return values

    def inputs(self, columns: IntArray) -> IntArray:
        # A row's draws depend on all of its gaps.
        return (
            columns[self.observed[columns]] if self.draws is None else np.flatnonzero(self.observed)
        )

    def describe(self) -> str:
        if self.n_gaps == 0:
            return "found no missing cell, and will give any in new data the feature's median"
        value = "median" if self.censoring < 1 else "least value"
        if 0 < self.censoring < 1:
            value += f", lowered {self.censoring:.0%} of the way to its least value"
        drawn = "" if self.draws is None else ", or with draws"
        drawn += ", or in training rows with draws" * self.drew_in_training
        return f"filled {self.n_gaps:,} missing cells with their feature's {value}{drawn}"

    def inference(self) -> str:
        found = ["the missing values look too low to detect"] * (self.censoring > 0)
        is_uneven = self.draws is not None or self.drew_in_training
        return ", and ".join(found + ["one class has more gaps"] * is_uneven)

    def without_draws(self) -> Imputation:
        return replace(self, draws=None, drew_in_training=self.draws is not None)


@record("impute.by_batch")
@dataclass(frozen=True, eq=False)
class BatchImputation(Imputation):
    """A batch from training has its own values, so its rows may come one at a time."""

    batches: IntArray
    own: tuple[Imputation, ...]

    def describe(self) -> str:
        return super().describe() + ", batch by batch"

    def without_draws(self) -> Imputation:
        own = tuple(each.without_draws() for each in self.own)
        return Imputation.without_draws(replace(self, own=own))

    def gap_values(self, rows: Rows, measured: BoolArray) -> FloatArray:
        """A value from all batches would stand out from its row's batch once that is aligned."""
        (row, column), values = rows.x.gaps, super().gap_values(rows, measured)
        if (batch := rows.context.batch) is not None:
            for number, own in zip(self.batches, self.own, strict=True):
                at = batch[row] == number
                values[at] = own._values(row[at], column[at], measured)
        return values

    def _fill(self, column: int, program: Program) -> Any:
        return program.by_batch(
            self.batches, [own.fill[column] for own in self.own], self.fill[column]
        )


@record("impute_with_draws")
@dataclass(frozen=True)
class ImputeWithDraws(Step):
    """Constants are limited until their number says little about class, and other gaps drawn."""

    def fit(self, sample: Sample) -> Imputation:
        return imputation(sample)


@record("impute")
@dataclass(frozen=True)
class Impute(Step):
    """A new row's gap takes a constant, which depends on no other feature.

    Training rows still get draws, so that the rule does not learn which class has more gaps.
    """

    size: int | None = None  # the most features that the rule will see

    def fit_apply(self, sample: Sample) -> tuple[Imputation, Rows]:
        drawing = imputation(sample, size=self.size)
        return drawing.without_draws(), drawing.apply(sample.rows)


def imputation(sample: Sample, noise: float = 0.0, size: int | None = None) -> Imputation:
    """`noise` is that of any `Draws`, and `size` that of any panel."""
    x, (row, column) = sample.x, sample.x.gaps
    gaps = np.bincount(column, minlength=sample.n_features)
    observed = gaps < len(sample)
    if not observed.all():
        row, column = row[observed[column]], column[observed[column]]
    shares = np.bincount(row, minlength=len(sample)) / max(1, observed.sum())
    cap = cap_on_constants(shares, sample, size) if len(row) else np.inf
    gappy = observed & (gaps > 0)
    draws = None
    if np.isfinite(cap):
        keys = hashing.column_keys(sparse.csr_array((np.ones(len(row)), (row, column)), x.shape))
        draws = Draws(cap, _smoothed_quantiles(x, _levels(keys)), keys, noise)
    least, median = _least_and_median(x)
    z = _censoring(sample, gappy, median) if gappy.any() else 0
    censoring = float(np.interp(z, _CENSORED_Z, (0, 1)))
    fill = np.where(gaps > 0, _between(median, least, censoring), median)
    parts = fill, median, observed, len(row), censoring, draws
    pooled, batch = Imputation(*parts), sample.batch
    if batch is None:
        return pooled
    numbers = np.flatnonzero(np.bincount(batch) > 1)  # a lone row has no other to go by
    own = tuple(pooled.within(x.take(np.flatnonzero(batch == k))) for k in numbers)
    return BatchImputation(*parts, numbers, own)


def _between(start: FloatArray, end: FloatArray, share: float) -> FloatArray:
    return (1 - share) * start + share * end


def _levels(keys: hashing.Words) -> FloatArray:
    """Each feature has its own offset, so over them draws are as spread as real values."""
    return (np.arange(_QUANTILES)[:, None] + hashing.uniforms(keys + 1)) / _QUANTILES


def _sorted_columns(x: Matrix) -> Iterator[tuple[IntArray, FloatArray, IntArray]]:
    """Blocks of columns: their numbers, each one's values in order, and how many those are.

    Columns with no value are left out, and so are sparse ones that hold only zeros.
    """
    seen = len(x) - np.bincount(x.gaps[1], minlength=x.shape[1])
    columns = np.unique(x.by_row.indices) if x.is_sparse else np.arange(x.shape[1])
    columns = columns[seen[columns] > 0]
    for part in x.column_slices(len(columns)):
        ordered = np.sort(np.ascontiguousarray(x.dense(columns[part]).T))
        yield columns[part], ordered, seen[columns[part]]


def _least_and_median(x: Matrix) -> FloatArray:
    found = np.zeros((2, x.shape[1]))
    for columns, ordered, counts in _sorted_columns(x):
        middle = np.take_along_axis(ordered, np.c_[counts - 1, counts] // 2, 1)
        found[:, columns] = ordered[:, 0], middle.mean(axis=1)
    return found


def _smoothed_quantiles(x: Matrix, levels: FloatArray) -> FloatArray:
    """Each column's quantiles at its own `levels`, such that none is one patient's value.

    The values are cut into sets of three or more neighbours. Each set stands for a uniform
    distribution with its mean and spread, so that draws have the tails of real values.
    """
    found = np.zeros(levels.shape)
    for columns, ordered, counts in _sorted_columns(x):
        sets = np.maximum(counts // _SET, 1)
        sets -= (sets > 2) & (sets % 2 == 0)  # so that one of them is in the middle
        number = (position := levels[:, columns] * sets).astype(np.intp)
        if len(levels) > sets.max():  # several levels then fall in each set
            every = np.minimum(np.arange(sets.max())[:, None], sets - 1)
            middle, width = np.take_along_axis(_sets(ordered, counts, sets, every), number[None], 1)
        else:
            middle, width = _sets(ordered, counts, sets, number)
        values = middle + width * (position - number - 0.5)
        found[:, columns] = values.clip(ordered[:, 0], ordered[np.arange(len(counts)), counts - 1])
    return found


def _sets(ordered: FloatArray, counts: IntArray, sets: IntArray, number: IntArray) -> FloatArray:
    """The middle and the width of the uniform distribution for each column's set of that number."""
    start, stop = (np.rint(k * counts / sets).astype(np.intp) for k in (number, number + 1))
    places, sizes = ordered.shape[1] * np.arange(len(ordered)) + start, stop - start
    first, sums, squares = ordered.take(places), np.zeros(sizes.shape), np.zeros(sizes.shape)
    for other in range(1, sizes.max()):
        # A set's first value stands in for those that it lacks, and adds nothing to the sums.
        above = ordered.take(places + other * (other < sizes)) - first
        sums += above
        squares += above * above
    # A lone set's spread would give its few values away.
    width = np.sqrt(12 * (squares / sizes - (sums / sizes) ** 2)) * (sets > 1)
    return np.stack([first + sums / sizes, width])


def _censoring(sample: Sample, gappy: BoolArray, median: FloatArray) -> float:
    """A z statistic, over features, for whether a class has more gaps where it is lower."""
    (row, column), sizes, width = sample.x.gaps, sample.counts[:, None], len(gappy)
    gaps = np.bincount(sample.y[row] * width + column, minlength=len(sizes) * width)
    gaps = gaps.reshape(-1, width).compress(gappy, axis=1)
    high = np.zeros((len(sizes), width), np.intp)
    for k, counts in enumerate(high):
        for _, block in sample.x.detach(np.flatnonzero(sample.y == k)).row_blocks():
            counts += (block > median).sum(axis=0, dtype=np.int32)
    high = high.compress(gappy, axis=1)

    def excess(counts: IntArray, out_of: IntArray) -> FloatArray:
        return counts - out_of * counts.sum(axis=0) / out_of.sum(axis=0)

    more_gaps = excess(gaps, sizes)
    # A class that has more gaps in every feature shows nothing about any one of them.
    more_gaps -= more_gaps.mean(axis=1, keepdims=True)
    terms = -(more_gaps * excess(high, sizes - gaps) / sizes).sum(axis=0)
    return float(terms.sum() / max(np.sqrt(terms @ terms), 1e-9))
