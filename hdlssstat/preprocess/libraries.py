"""Bringing every row of counts to one library size, and taking logarithms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, Term, call, count, total
from hdlssstat.preprocess.reads import Form, Reads
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record

# Reference features are chosen among this many of those that the most rows have.
_CANDIDATES = 200


@record("libraries.transform")
@dataclass(frozen=True, eq=False)
class LibraryScaling(Transform):
    """log(1 + counts), once the `references` of each row add up to `size`."""

    reads: Reads
    size: float
    width: int
    references: IntArray | None = None  # None is every feature

    @property
    def is_shared_by_inner_folds(self) -> bool:
        """It sees no label, and all that it learns of whole libraries is their usual size."""
        return self.references is None

    @property
    def essential(self) -> IntArray:
        return super().essential if self.references is None else self.references

    def apply(self, rows: Rows) -> Rows:
        counts = self.reads.counts(rows.x)
        totals = _totals(counts, self.references)
        scaled = counts.divided(np.where(totals > 0, totals, 1) / self.size)
        return rows.with_features(scaled.mapped(lambda values, _: np.log1p(values)))

    def written(self, columns: Columns, program: Program) -> Columns:
        form = self.reads.form
        if form.unit is None or form.pseudocount is None:
            return super().written(columns, program)
        if form.base is not None:
            columns = {
                j: call("exp", x * np.log(form.base)) - form.pseudocount for j, x in columns.items()
            }
        program.refuse(count(x < 0 for x in columns.values()) > 0, "a count is negative")
        references = columns if self.references is None else self.references
        depth = program.let("Depth", total(columns[j] for j in references) / form.unit)
        factor = program.let(
            "Scale", Term.of(self.size / form.unit) / call("if", depth > 0, depth, 1)
        )
        return {j: call("log1p", call("max", x, 0) * factor) for j, x in columns.items()}

    def inputs(self, columns: IntArray) -> IntArray:
        if self.references is None:
            return np.arange(self.width)
        return np.union1d(columns, self.references)

    def describe(self) -> str:
        size = f"{self.size:,.10g}"
        if self.references is None:
            return f"took log(1 + counts in a library of {size})"
        return f"took log(1 + counts for every {size} of the reference features)"


@record("libraries")
@dataclass(frozen=True)
class ScaleLibraries(Step):
    """By each row's total; or by that of a few reference features, which then join the panel."""

    form: Form
    n_references: int | None = None

    def fit(self, sample: Sample) -> LibraryScaling:
        reads = Reads.of(self.form, sample.x)
        counts = reads.counts(sample.x)
        references = None if self.n_references is None else _references(counts, self.n_references)
        totals = _totals(counts, references)
        size = float(np.median(totals[totals > 0])) if totals.any() else 1.0
        return LibraryScaling(reads, size, sample.n_features, references)


def _totals(counts: Matrix, references: IntArray | None) -> FloatArray:
    return (counts if references is None else counts.select(references)).stored().sum(axis=1)


def _references(counts: Matrix, count: int) -> IntArray:
    """The features whose total is the steadiest share of each row's, chosen one at a time."""
    cells = counts.stored()
    depths, sums, filled = cells.sum(axis=1), cells.sum(axis=0), (cells > 0).sum(axis=0)
    candidates = np.sort(np.lexsort((-sums, -filled))[: min(_CANDIDATES, np.count_nonzero(filled))])
    values, chosen = counts.dense(candidates)[depths > 0], list[int]()
    for _ in range(min(count, len(candidates))):
        totals = values + values[:, chosen].sum(axis=1, keepdims=True)
        spreads = np.log(np.maximum(totals, 1) * reciprocal(depths[depths > 0, None])).std(axis=0)
        spreads[chosen] = np.inf
        chosen.append(int(spreads.argmin()))
    return np.sort(candidates[chosen])
