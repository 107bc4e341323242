"""Bringing every batch to the same mean and spread in each feature, without a new row's label.

Subtracting batch effects that were adjusted for class, as ComBat does, leaves in every held-out row
a trace of its batch that a wide classifier reads as class. So batches are simply centred, and
`postprocess.offsets` restores the part of the signal that this takes from an unbalanced batch.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import class_moments
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record
from hdlssstat.stats.wild import wild_in_cohort

# Aligned on fewer rows than this, a cohort loses more to the noise in its mean than it gains.
LEAST_COHORT = 5
# A feature's variance in a batch is shrunk toward the batch's usual ratio, by this many rows.
_PRIOR_ROWS = 10
# Intensities whose mean is this many times their median are compressed first.
_SKEWED = 1.5


@record("batches.target")
@dataclass(frozen=True, eq=False)
class Target:
    """What every batch is brought to.

    A feature that is mostly zeros is only multiplied, so that its zeros stay zeros.
    """

    mean: FloatArray
    variance: FloatArray
    is_centred: BoolArray
    typical: FloatArray  # the mean of a feature's values that are not zero

    @classmethod
    def of(cls, x: Matrix, mean: FloatArray, variance: FloatArray) -> Target:
        filled = (x.stored() != 0).sum(axis=0)
        is_centred = 2 * filled > len(x)
        return cls(mean, variance, is_centred, np.maximum(mean, 0) * len(x) * reciprocal(filled))

    def reached_from(self, x: Matrix) -> tuple[FloatArray, FloatArray]:
        """The slopes and intercepts that take one batch's rows there."""
        moments, count = class_moments(x, np.zeros(len(x), np.intp), 1), len(x)
        ratios = moments.within * reciprocal(self.variance)
        centred = ratios[self.is_centred & (ratios > 0)]
        usual = np.median(centred) / (count - 1) if len(centred) else 1.0
        gains = np.sqrt((count - 1 + _PRIOR_ROWS) / (ratios + _PRIOR_ROWS * usual))
        # One typical value is added to both totals, or a feature that a batch lacks would be lost.
        own = count * np.maximum(moments.centre, 0) + self.typical
        factors = np.where(
            self.typical > 0, (count * self.mean + self.typical) * reciprocal(own), 1
        )
        slopes = np.where(self.is_centred, gains, factors)
        return slopes, np.where(self.is_centred, self.mean - gains * moments.centre, 0)

    def without_faults(self, x: Matrix) -> Matrix:
        """A cohort without the wild rows and cells that would set the spread of all the others."""
        varying = class_moments(x, np.zeros(len(x), np.intp), 1).varying
        columns = np.flatnonzero(varying & self.is_centred & (self.variance > 0))
        if len(columns) == 0:
            return x
        values = x.dense(columns)
        rows, cells = wild_in_cohort(values, np.sqrt(self.variance[columns]))
        cleaned, (row, place) = x.stored().copy(), np.nonzero(cells)
        cleaned[row, columns[place]] = np.median(values[:, place], axis=0)
        return Matrix(cleaned[np.flatnonzero(~rows)])


@record("batches.transform")
@dataclass(frozen=True, eq=False)
class Alignment(Transform):
    """A batch from training has its own line for each feature, so its rows may come one at a time.

    Any other batch is aligned by its own rows, which assumes that it has the training mix of
    classes. Rows with no batch, or too few of a new one, are left as an average batch.
    """

    unit: float | None  # values become asinh(x / unit)
    target: Target
    batches: IntArray
    slopes: FloatArray  # (batches, features)
    intercepts: FloatArray

    def apply(self, rows: Rows) -> Rows:
        x = _compressed(rows.x, self.unit)
        if rows.context.batch is None:
            return rows.with_features(x)
        present, place = np.unique(rows.context.batch, return_inverse=True)
        slopes, intercepts = (
            np.ones((len(present), x.shape[1])),
            np.zeros((len(present), x.shape[1])),
        )
        for line, number in enumerate(present):
            members = np.flatnonzero(place == line)
            if number in self.batches:
                known = self.batches.searchsorted(number)
                slopes[line], intercepts[line] = self.slopes[known], self.intercepts[known]
            elif len(members) >= LEAST_COHORT:
                slopes[line], intercepts[line] = self.target.reached_from(
                    self.target.without_faults(x.detach(members))
                )
        return rows.with_features(_on_lines(x, place, slopes, intercepts))

    def describe(self) -> str:
        aligned = f"gave {len(self.batches):,} batches the same mean and spread in each feature"
        return aligned if self.unit is None else f"took asinh(x / {self.unit:.4g}) and {aligned}"

    def inference(self) -> str:
        return "" if self.unit is None else "the values are skewed, so batches multiply them"


@record("batches")
@dataclass(frozen=True)
class AlignBatches(Step):
    """It has no options."""

    def fit(self, sample: Sample) -> Alignment:
        return self.fit_apply(sample)[0]

    def fit_apply(self, sample: Sample) -> tuple[Alignment, Rows]:
        """Training rows get back the class effect in their batch's mix, which centring removed.

        A wide classifier would otherwise fit that part of the labels with noise.
        """
        assert sample.batch is not None
        unit = _asinh_unit(sample.x)
        x = _compressed(sample.x, unit)
        numbers, place, sizes = np.unique(sample.batch, return_inverse=True, return_counts=True)
        by_batch = class_moments(x, place, len(numbers))
        target = Target.of(x, by_batch.centre, by_batch.pooled_variance)
        slopes, intercepts = np.empty((2, *by_batch.means.shape))
        for line in range(len(numbers)):
            members = x.detach(np.flatnonzero(place == line))
            slopes[line], intercepts[line] = target.reached_from(members)

        classes = indicator(sample.y, sample.n_classes)
        mixes = indicator(place, len(numbers)).T @ classes / sizes[:, None]
        solver = np.linalg.pinv(classes - mixes[place], rcond=1e-9)
        effects = solver @ _on_lines(x, place, slopes, intercepts).stored()
        excess = mixes - classes.mean(axis=0)
        restored = intercepts + np.where(target.is_centred, excess @ effects, 0)
        # A batch's only row is centred like any other, or its batch would be learned as its class.
        # But one row cannot tell its batch from itself, so it sets no line for new rows.
        is_alone = sizes[:, None] == 1
        lines = np.where(is_alone, 1, slopes), np.where(is_alone, 0, intercepts)
        alignment = Alignment(unit, target, numbers, *lines)
        return alignment, sample.rows.with_features(_on_lines(x, place, slopes, restored))


def cohort_alignment(sample: Sample) -> Alignment:
    """For a model that was fitted without batches: new cohorts are brought to its training rows."""
    target = Target.of(sample.x, sample.moments.centre, sample.moments.total_variance)
    none = np.empty((0, sample.n_features))
    return Alignment(None, target, np.empty(0, np.intp), none, none)


def _asinh_unit(x: Matrix) -> float | None:
    """The unit u for asinh(x / u), or None if the values are not skewed intensities.

    Batches multiply raw intensities, and so shift their logarithms.
    """
    values = x.by_row.data if x.is_sparse else x.dense().ravel()
    if values.min() < 0:
        return None
    positive = values[values > 0]
    median = float(np.median(positive))
    if positive.mean() < _SKEWED * median:
        return None
    has_zeros = len(positive) < len(x) * np.count_nonzero(x.stored().sum(axis=0))
    return median if has_zeros else float(positive.min())


def _compressed(x: Matrix, unit: float | None) -> Matrix:
    return x if unit is None else x.mapped(lambda values, _: np.arcsinh(values / unit))


def _on_lines(x: Matrix, place: IntArray, slopes: FloatArray, intercepts: FloatArray) -> Matrix:
    """Row i times slopes[place[i]], plus intercepts[place[i]]."""
    if not x.is_sparse:
        return Matrix(x.dense() * slopes[place] + intercepts[place])
    scaled = x.by_row.copy()
    scaled.data *= slopes[place[Matrix(scaled).owners], scaled.indices]
    return Matrix(scaled + sparse.csr_array(intercepts)[place])
