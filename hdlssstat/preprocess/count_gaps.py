"""Filling in missing counts, at each row's own depth.

A feature's median count is low for a deep row and high for a shallow one, which would show a
classifier the depth that the next step removes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hdlssstat.numerics import hashing
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.counts import (
    Counts,
    binomial_quantiles,
    count_cells,
    has_reads,
    row_totals,
)
from hdlssstat.preprocess.impute import Imputation, Impute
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

    def gap_values(self, rows: Rows, measured: BoolArray) -> FloatArray:
        (row, column), depths = rows.x.gaps, _depths(rows.x, self.shares)
        relative = rows.with_features(_divided(rows.x, depths))
        chance = self.of_shares.gap_values(relative, measured).clip(0, 1)
        uniform = hashing.cell_uniforms(row, self.keys[column], np.rint(row_totals(rows.x))[row])
        return binomial_quantiles(uniform, np.rint(depths)[row], chance)

    def inputs(self, columns: IntArray) -> IntArray:
        return np.flatnonzero(self.observed)

    def describe(self) -> str:
        return f"{self.of_shares.describe()}, scaled to each row's depth"


@record("impute_counts")
@dataclass(frozen=True)
class ImputeCounts(Step):
    """Data that `counts` leaves alone are imputed as usual."""

    counts: Counts

    def fit(self, sample: Sample) -> Imputation:
        x = sample.x
        if not (self.counts.applies(sample) and has_reads((cells := count_cells(x)).data)):
            return Impute().fit(sample)
        (row, column), totals = x.gaps, cells.sum(axis=1)
        exposures = totals.sum() - np.bincount(column, totals[row], sample.n_features)
        shares = cells.sum(axis=0) * reciprocal(exposures)
        shares /= shares.sum()
        own = Impute().fit(sample.with_features(_divided(x, _depths(x, shares))))
        keys = hashing.column_keys(Matrix(cells).owners, cells.indices, cells.data, x.shape[1])
        common = own.fill, own.median, own.observed, own.n_gaps, own.is_censored, None
        return CountImputation(*common, own, shares, keys)


def _depths(x: Matrix, shares: FloatArray) -> FloatArray:
    """Each row's total, as it would be without its gaps."""
    row, column = x.gaps
    return row_totals(x) * reciprocal(np.maximum(1 - np.bincount(row, shares[column], len(x)), 0))


def _divided(x: Matrix, depths: FloatArray) -> Matrix:
    factors = 1 / np.maximum(depths, 1)
    if not x.is_sparse:
        return Matrix(x.dense() * factors[:, None])
    rows = x.by_row
    return Matrix(
        sparse.csr_array((rows.data * factors[x.owners], rows.indices, rows.indptr), x.shape)
    )
