"""Dropping reads until sequencing depth says nothing about class.

Depth shows in a row's zeros and noise as well as in its scale, so dividing by the total does not
remove it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hdlssstat.numerics import hashing
from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, reciprocal, slices
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.numerics.threads import fill_in_threads
from hdlssstat.preprocess.reads import Form, Reads
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record
from hdlssstat.stats.association import (
    associations,
    centred_ranks,
    mixed_batches,
    places_in_batches,
)

# Classes differ in depth by no more than chance usually makes them, if the p-value is this large.
_USUAL_PVALUE = 1 / 3


@record("thin.transform")
@dataclass(frozen=True, eq=False)
class Thinning(Transform):
    """Rows deeper than `cap` are thinned to it, and given back in the form that they came in."""

    reads: Reads
    keys: hashing.Words | None  # of the columns; None if no training row was thinned
    cap: float = np.inf

    # Inner folds must see the training rows as thinned class by class, or they find depth.
    must_be_shared = True

    @property
    def changes_values(self) -> bool:
        return bool(np.isfinite(self.cap))

    def apply(self, rows: Rows) -> Rows:
        return rows if np.isinf(self.cap) else self.to_depths(rows, np.full(len(rows), self.cap))

    def to_depths(self, rows: Rows, most: FloatArray) -> Rows:
        x = rows.x
        height = CACHE_CELLS * len(x) // max(1, x.by_row.nnz if x.is_sparse else x.size)
        thinned = {}

        def fill(part: slice) -> None:
            thinned[part.start] = self._thinned(x.detach(part), most[part])

        fill_in_threads(fill, slices(len(x), height))
        blocks = [thinned[start] for start in sorted(thinned)]
        joined = sparse.vstack(blocks, "csr") if x.is_sparse else np.concatenate(blocks)
        return rows.with_features(Matrix(joined))

    def _thinned(self, x: Matrix, most: FloatArray) -> Any:
        assert self.keys is not None
        form, amounts = self.reads.form, self.reads.form.amounts(x)
        (by_row, by_feature), cells = self.reads.units(amounts), amounts.filled_cells()
        owner, before = Matrix(cells).owners, cells.sum(axis=1)
        units = 1 if form.unit == 1 else by_row.take(owner) * by_feature.take(cells.indices)
        cells.data = np.rint(cells.data / units)
        chance = most / np.maximum(cells.sum(axis=1), 1)
        is_deep = np.repeat(chance < 1, np.diff(cells.indptr))
        rows, counts = owner[is_deep], cells.data[is_deep]
        uniform = hashing.cell_uniforms(rows, self.keys.take(cells.indices[is_deep]), counts)
        cells.data[is_deep] = hashing.binomial_quantiles(uniform, counts, chance.take(rows))
        cells.data *= units
        if form.is_normalised:
            cells.data *= (before * reciprocal(cells.sum(axis=1)))[owner]
        if not x.is_sparse:
            return form.values(cells.toarray(), x, np.arange(len(x))[:, None])
        cells.data = form.values(cells.data, x, owner)
        cells.eliminate_zeros()
        return cells

    def written(self, columns: Columns, program: Program) -> Columns:
        return super().written(columns, program) if self.changes_values else columns

    def inputs(self, columns: IntArray) -> IntArray:
        return columns if self.keys is None or np.isinf(self.cap) else np.arange(len(self.keys))

    def describe(self) -> str:
        if self.keys is None:
            return "found sequencing depth alike in the classes, and dropped no reads"
        whose = "the training rows of deeper classes"
        if np.isfinite(self.cap):
            whose = f"deeper rows to {self.cap:,.0f} reads"
        return f"removed sequencing depth: it thinned {whose}"


@record("thin")
@dataclass(frozen=True)
class Thin(Step):
    """Each class is thinned toward the shallowest one's depths, and new rows to the middle one."""

    form: Form

    def fit_apply(self, sample: Sample) -> tuple[Thinning, Rows]:
        reads = Reads.of(self.form, sample.x)
        counts = reads.counts(sample.x).stored()
        targets = np.round(counts.sum(axis=1), 6)  # so that equal depths tie
        filled = np.flatnonzero(targets)
        batch = None if sample.batch is None else sample.batch[filled]
        targets[filled], strength = _levelled(targets[filled], sample.y[filled], batch)
        if strength == 0:
            return Thinning(reads, None), sample.rows
        cap = self._cap(targets[filled], strength)
        thinning = Thinning(reads, hashing.column_keys(counts), cap)
        return thinning, thinning.to_depths(sample.rows, np.minimum(targets, cap))

    def _cap(self, targets: FloatArray, strength: float) -> float:
        return float(np.quantile(targets, 1 - strength / 2))


@record("thin_training")
@dataclass(frozen=True)
class ThinTraining(Thin):
    """Only training rows are thinned, as a new row's depth cannot be read from a few features."""

    def _cap(self, targets: FloatArray, strength: float) -> float:
        return np.inf


def _levelled(depths: FloatArray, y: IntArray, batch: IntArray | None) -> tuple[FloatArray, float]:
    """The depths to thin to, and the share of the classes' differences that this removes.

    Rows are compared within batches, so depth must be level there too.
    """
    strength, within = _strength(depths, y), np.zeros(len(y))
    targets = depths * (_shallowest(depths, y) / depths) ** strength
    if batch is not None:
        common = _strength(places_in_batches(targets, batch), y)
        for rows in mixed_batches(y, batch):
            within[rows] = max(common, _strength(targets[rows], y[rows]))
            targets[rows] *= (_shallowest(targets[rows], y[rows]) / targets[rows]) ** within[rows]
    return targets, max(strength, float(within.mean()))


def _strength(depths: FloatArray, y: IntArray) -> float:
    """From 0 where the classes differ only as much as usual, to 1 where they surely differ."""
    return max(0.0, 1 - min(each.pvalue for each in associations(depths, y)) / _USUAL_PVALUE)


def _shallowest(depths: FloatArray, y: IntArray) -> FloatArray:
    """For each row, the least depth that any class has at the row's place in its own class."""
    classes, places = [y == k for k in np.unique(y)], np.empty(len(y))
    for rows in classes:
        places[rows] = 0.5 + centred_ranks(depths[rows]) / rows.sum()
    return np.min([np.quantile(depths[rows], places, method="hazen") for rows in classes], axis=0)
