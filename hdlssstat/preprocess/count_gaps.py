"""Filling in missing counts, at each row's own depth.

A feature's median count is low for a deep row and high for a shallow one, which would show a
classifier the depth that the next step removes.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from hdlssstat.errors import UndefinedError
from hdlssstat.numerics import hashing
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.preprocess.impute import Imputation, ImputeWithDraws
from hdlssstat.preprocess.reads import Form, Reads, count_keys
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step
from hdlssstat.records import record


@record("impute_counts.transform")
@dataclass(frozen=True, eq=False)
class CountImputation(Imputation):
    """A gap's share of its row's reads is imputed, and its count is drawn from that share."""

    of_shares: Imputation
    shares: FloatArray  # (features,): of all the reads
    keys: hashing.Words
    reads: Reads = field(default_factory=lambda: Reads(Form()))

    @property
    def is_shared_by_inner_folds(self) -> bool:
        return self.of_shares.is_shared_by_inner_folds

    def gap_values(self, rows: Rows, measured: BoolArray) -> FloatArray:
        counts, (row, column) = _counts(self.reads, rows.x), rows.x.gaps
        depths, totals = _depths(counts, self.shares), np.rint(_totals(counts))
        relative = rows.with_features(_divided(counts, depths))
        chance = self.of_shares.gap_values(relative, measured).clip(0, 1)
        uniform = hashing.cell_uniforms(row, self.keys[column], totals[row])
        drawn = hashing.binomial_quantiles(uniform, np.rint(depths)[row], chance)
        units = self.reads.units(self.reads.form.amounts(rows.x), row, column)
        return self.reads.form.values(drawn * units, rows.x, row)

    def within(self, x: Matrix) -> Imputation:
        return replace(self, of_shares=self.of_shares.within(_divided(*self._with_depths(x))))

    def written(self, columns: Columns, program: Program) -> Columns:
        raise UndefinedError("its missing counts are drawn at each row's depth")

    def _with_depths(self, x: Matrix) -> tuple[Matrix, FloatArray]:
        counts = _counts(self.reads, x)
        return counts, _depths(counts, self.shares)

    def inputs(self, columns: IntArray) -> IntArray:
        return np.flatnonzero(self.observed)

    def describe(self) -> str:
        return f"{self.of_shares.describe()}, scaled to each row's depth"

    def inference(self) -> str:
        return self.of_shares.inference()


@record("impute_counts")
@dataclass(frozen=True)
class ImputeCounts(Step):
    """For reads in any form."""

    form: Form = field(default_factory=Form)

    def fit(self, sample: Sample) -> Imputation:
        reads = Reads.of(self.form, sample.x)
        x, cells = _counts(reads, sample.x), reads.counts(sample.x)
        (row, column), totals = x.gaps, cells.sum(axis=1)
        exposures = totals.sum() - np.bincount(column, totals[row], sample.n_features)
        shares = cells.sum(axis=0) * reciprocal(exposures)
        shares /= shares.sum()
        own = ImputeWithDraws().fit(sample.with_features(_divided(x, _depths(x, shares))))
        common = own.fill, own.median, own.observed, own.n_gaps, own.censoring, None
        return CountImputation(*common, own, shares, count_keys(cells), reads)


def _counts(reads: Reads, x: Matrix) -> Matrix:
    """With the gaps still in them."""
    linear, amounts = reads.form.linear(x), reads.form.amounts(x)
    if not linear.is_sparse:
        return Matrix(linear.dense() / reads.units(amounts, *np.indices(x.shape, sparse=True)))
    cells = linear.by_row.copy()
    cells.data /= reads.units(amounts, linear.owners, cells.indices)
    return Matrix(cells)


def _totals(x: Matrix) -> FloatArray:
    return Form().amounts(x).sum(axis=1)


def _depths(x: Matrix, shares: FloatArray) -> FloatArray:
    """Each row's total, as it would be without its gaps."""
    row, column = x.gaps
    return _totals(x) * reciprocal(np.maximum(1 - np.bincount(row, shares[column], len(x)), 0))


def _divided(x: Matrix, depths: FloatArray) -> Matrix:
    scaled = x.stored() * (1 / np.maximum(depths, 1))[:, None]
    return Matrix(scaled.tocsr() if x.is_sparse else scaled)
