"""Filling in missing counts, at each row's own depth.

A feature's median count is low for a deep row and high for a shallow one, which would show a
classifier the depth that the next step removes.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from hdlssstat.errors import UndefinedError
from hdlssstat.numerics import hashing
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.preprocess.impute import Imputation, imputation
from hdlssstat.preprocess.reads import Form, Reads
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

    def apply(self, rows: Rows) -> Rows:
        if self.reads.form.pseudocount is None and not self.observed.all():
            # Whatever stands in a feature that is not needed would pass for a row's pseudocount.
            rows = rows.with_features(Matrix(np.where(self.observed, rows.x.dense(), np.nan)))
        return super().apply(rows)

    def gap_values(self, rows: Rows, measured: BoolArray) -> FloatArray:
        (row, column), amounts = rows.x.gaps, self.reads.form.amounts(rows.x)
        by_row, by_feature = self.reads.units(amounts)
        totals = amounts.stored() @ (1 / by_feature) / by_row
        depths = _depths(rows.x, totals, self.shares)
        chance = self.of_shares.gap_values(rows, measured).clip(0, 1)
        uniform = hashing.cell_uniforms(row, self.keys[column], np.rint(totals)[row])
        drawn = hashing.binomial_quantiles(uniform, np.rint(depths)[row], chance)
        return self.reads.form.values(drawn * by_row[row] * by_feature[column], rows.x, row)

    def _without_unobserved(self, x: Matrix) -> Matrix:
        """They get no reads, which is not a value of zero in every form."""
        if self.reads.form.pseudocount is not None:
            return super()._without_unobserved(x)
        none = self.reads.form.values(np.zeros(len(x)), x, np.arange(len(x)))
        return Matrix(np.where(self.observed, x.dense(), none[:, None]))

    def within(self, x: Matrix) -> Imputation:
        counts = self.reads.counts(x)
        depths = _depths(x, counts.stored().sum(axis=1), self.shares)
        return replace(self, of_shares=self.of_shares.within(_relative(x, counts, depths)))

    def written(self, columns: Columns, program: Program) -> Columns:
        raise UndefinedError("its missing counts are drawn at each row's depth")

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
        x, counts = sample.x, reads.counts(sample.x)
        cells = counts.stored()
        (row, column), totals = x.gaps, cells.sum(axis=1)
        exposures = totals.sum() - np.bincount(column, totals[row], sample.n_features)
        shares = cells.sum(axis=0) * reciprocal(exposures)
        shares /= shares.sum()
        depths = _depths(x, totals, shares)
        noise = float(np.mean(1 / depths[totals > 0]))
        own = imputation(sample.with_features(_relative(x, counts, depths)), noise)
        common = own.fill, own.median, own.observed, own.n_gaps, own.censoring, None
        return CountImputation(*common, own, shares, hashing.column_keys(cells), reads)


def _depths(x: Matrix, totals: FloatArray, shares: FloatArray) -> FloatArray:
    """Each row's total, as it would be without its gaps."""
    row, column = x.gaps
    return totals * reciprocal(np.maximum(1 - np.bincount(row, shares[column], len(x)), 0))


def _relative(x: Matrix, counts: Matrix, depths: FloatArray) -> Matrix:
    """The counts of `x` as shares of their rows' depths, with its gaps."""
    values = counts.divided(depths.clip(1)).values
    if counts.is_sparse:
        return Matrix(values + sparse.csr_array((np.full(len(x.gaps[0]), np.nan), x.gaps), x.shape))
    values[x.gaps] = np.nan
    return Matrix(values)
