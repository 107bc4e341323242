"""Sequencing counts: recognising them, and removing the depth of each library.

Depth shows in a row's zeros and noise as well as in its scale, so dividing by the total does not
remove it. As far as depth is tied to class, reads are dropped until it is not.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from hdlssstat.errors import DataError
from hdlssstat.numerics import hashing
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.depths import levelled_depths, telling_depths
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record
from hdlssstat.stats.association import PLAINLY_TIED, kruskal_wallis, within_batches

# With fewer features, a row's total is more likely a measurement than a library size.
_LEAST_FEATURES = 50
# RSEM and Salmon share some reads between genes. Narrower tables with fractions are mixed measures.
_TRANSCRIPTOME = 1000
_ROWS_SAMPLED = 10
# Genotypes, and presence or absence, stop below this.
_LEAST_MAXIMUM = 3
# Of counts, no more than this share reaches the largest value, or even half of it.
_RARE = 0.1
# Pearson's χ² over its degrees of freedom lies within this factor of 1 for Poisson counts.
_POISSON_FACTOR = 1.25
# A binomial with a larger mean is as good as normal, once its skew is allowed for.
_EXACT_MEAN = 20.0


@record("counts.transform")
@dataclass(frozen=True, eq=False)
class LibraryScaling(Transform):
    """log(1 + counts in a library of `size`), after rows deeper than `cap` are thinned to it."""

    size: float
    width: int
    cap: float
    keys: hashing.Words | None  # of the columns; None if nothing is thinned

    @property
    def is_settled(self) -> bool:
        """Inner folds must see the training rows as thinned class by class, or they find depth."""
        return True

    def apply(self, rows: Rows) -> Rows:
        return self.at_depths(rows, np.full(len(rows), self.cap))

    def at_depths(self, rows: Rows, most: FloatArray) -> Rows:
        counts = count_cells(rows.x)
        if counts.data.min(initial=0) < 0:
            raise DataError(
                f"Counts cannot be negative, and these data have {counts.data.min():.4g}. Give raw "
                "counts, or fit with preprocess=[] to use the values as they are."
            )
        owner = Matrix(counts).owners
        if self.keys is not None:
            counts.data = np.rint(counts.data)
            chance = (most / np.maximum(counts.sum(axis=1), 1))[owner]
            uniform = hashing.cell_uniforms(owner, self.keys[counts.indices], counts.data)
            deep = chance < 1
            counts.data[deep] = binomial_quantiles(uniform[deep], counts.data[deep], chance[deep])
        totals = counts.sum(axis=1)
        counts.data = np.log1p(counts.data * (self.size / np.where(totals > 0, totals, 1))[owner])
        counts.eliminate_zeros()
        return rows.with_features(Matrix(counts if rows.x.is_sparse else counts.toarray()))

    def inputs(self, columns: IntArray) -> IntArray:
        return np.arange(self.width)

    def describe(self) -> str:
        scaled = f"took log(1 + counts in a library of {self.size:,.6g})"
        if self.keys is None:
            return f"evened out the rows' totals: it {scaled}"
        thinned = f"thinned deeper rows to {self.cap:,.0f} reads"
        return f"removed sequencing depth: it {thinned} and {scaled}"


@record("counts")
@dataclass(frozen=True)
class Counts(Step):
    """With `if_recognised`, data that do not look like counts are left alone.

    A panel's total differs by class for good reasons, and thinning cannot be done by hand. So
    without `may_thin`, reads are dropped only if whole libraries plainly differ in depth.
    """

    if_recognised: bool = False
    may_thin: bool = True

    def applies(self, sample: Sample) -> bool:
        """It looks at all the features, even if a panel has been picked from them."""
        return not self.if_recognised or looks_like_counts(sample.unprepared.x)

    def fit(self, sample: Sample) -> LibraryScaling:
        return self.fit_apply(sample)[0]

    def fit_apply(self, sample: Sample) -> tuple[LibraryScaling, Rows]:
        """Each class is thinned toward the shallowest one's depths, quantile by quantile."""
        counts = count_cells(sample.x)
        targets = counts.sum(axis=1)
        filled = targets > 0
        cap, keys, tie = np.inf, None, 0.0
        if has_reads(counts.data) and self._thins(sample):
            batch = None if sample.rows.batch is None else sample.rows.batch[filled]
            targets[filled], tie = levelled_depths(targets[filled], sample.y[filled], batch)
        if tie > 0:
            cap = float(np.quantile(targets[filled], 1 - tie / 2))
            keys = hashing.column_keys(
                Matrix(counts).owners, counts.indices, counts.data, counts.shape[1]
            )
        size = float(np.median(targets[filled])) if filled.any() else 1.0
        scaling = LibraryScaling(size, sample.n_features, cap, keys)
        return scaling, scaling.at_depths(sample.rows, np.minimum(targets, cap))

    def _thins(self, sample: Sample) -> bool:
        return self.may_thin or _differs_in_depth(sample.unprepared)


def refuse_depth_in_one_feature(sample: Sample) -> None:
    if looks_like_counts(sample.x) and _differs_in_depth(sample):
        raise DataError(
            "Sequencing depth is tied to class, and a single count cannot be told from its depth. "
            "Allow a panel of at least 2 features, or pass preprocess=[] to use the raw count."
        )


def _differs_in_depth(sample: Sample) -> bool:
    depths, y = row_totals(sample.x), sample.y
    pooled = kruskal_wallis(telling_depths(depths, y), y)
    return min(pooled, within_batches(depths, y, sample.rows.batch)) < PLAINLY_TIED


def has_reads(values: FloatArray) -> bool:
    """Whether most of some values are whole, as estimated counts are and proportions are not."""
    return bool(2 * np.count_nonzero(values == np.rint(values)) > len(values))


def looks_like_counts(x: Matrix) -> bool:
    """Whether many features are whole numbers with no floor and no ceiling, as tallies are."""
    if x.shape[1] < _LEAST_FEATURES:
        return False
    first, may_be_estimated = x.detach(slice(0, 2)).dense(), x.shape[1] >= _TRANSCRIPTOME
    if not _are_tallies(first[np.isfinite(first)], may_be_estimated):
        return False
    counts = count_cells(x)
    values, has_zeros = counts.data, counts.nnz + len(x.gaps[0]) < x.shape[0] * x.shape[1]
    if not (len(values) and _are_tallies(values, may_be_estimated and has_zeros)):
        return False
    if values.max() < _LEAST_MAXIMUM:
        return False
    if not has_zeros and np.mean(values == values.min()) > _RARE / 10:
        return False  # intensities raised to a floor, or a scale that starts at 1
    if len(np.unique(counts.indices[values == values.max()])) > _RARE * x.shape[1]:
        return False  # a ceiling that many features reach: scores, or saturated pixels
    return bool(np.mean(values > values.max() / 2) < _RARE) or _is_poisson(counts)


def may_be_normalised_reads(x: Matrix) -> bool:
    """Whether many features hold zeros and positive fractions, as TPM and abundances do."""
    first = np.nan_to_num(x.detach(slice(0, _ROWS_SAMPLED)).dense(), nan=1, posinf=1)
    is_whole = (first == np.rint(first)).all()
    return bool(x.shape[1] >= _LEAST_FEATURES and first.min() == 0 and not is_whole)


def row_totals(x: Matrix) -> FloatArray:
    return count_cells(x).sum(axis=1)


def binomial_quantiles(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """Binomial draws from uniform ones, many times quicker than SciPy's exact quantiles."""
    rarer = np.minimum(chance, 1 - chance)
    mean, z = trials * rarer, special.ndtri(uniform)
    skew = (1 - 2 * rarer) * (z * z - 1) / 6
    draws = np.where(mean > _EXACT_MEAN, np.rint(mean + z * np.sqrt(mean * (1 - rarer)) + skew), 0)
    # The others sum their probabilities, one count at a time.
    pending = np.flatnonzero(mean <= _EXACT_MEAN)
    mass = np.exp(trials[pending] * np.log1p(-rarer[pending]))
    left, count = uniform[pending] - mass, 0
    while (goes_on := (left > 0) & (mass > 0)).any():
        pending, count = pending[goes_on], count + 1
        odds = rarer[pending] / (1 - rarer[pending])
        mass = mass[goes_on] * (trials[pending] - count + 1) / count * odds
        left, draws[pending] = left[goes_on] - mass, count
    draws = np.clip(draws, 0, trials)
    return np.where(chance > 0.5, trials - draws, draws)


def _are_tallies(values: FloatArray, may_be_estimated: bool) -> bool:
    is_whole = has_reads(values) if may_be_estimated else (values == np.rint(values)).all()
    return bool(is_whole) and not (values < 0).any()


def _is_poisson(counts: Any) -> bool:
    """Whether cells vary about row total × column share as much as Poisson counts do."""
    by_row, by_column, total = counts.sum(axis=1), counts.sum(axis=0), counts.data.sum()
    expected = by_row[Matrix(counts).owners] * by_column[counts.indices] / total
    chi_square = (counts.data**2 / expected).sum() - total
    df = (np.count_nonzero(by_row) - 1) * (np.count_nonzero(by_column) - 1)
    return bool(df / _POISSON_FACTOR < chi_square < df * _POISSON_FACTOR)


def count_cells(x: Matrix) -> Any:
    """A copy of the values that are neither zero nor missing, in CSR form."""
    cells = sparse.csr_array(x.stored(), copy=True)
    cells.data[np.isnan(cells.data)] = 0
    cells.eliminate_zeros()
    return cells
