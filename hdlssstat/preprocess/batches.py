"""Bringing every batch to the same mean and spread in each feature, without a new row's label.

Subtracting batch effects that were adjusted for class, as ComBat does, leaves in every held-out row
a trace of its batch that a wide classifier reads as class. So batches are simply centred, and
`postprocess.offsets` restores the part of the signal that this takes from an unbalanced batch.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hdlssstat.numerics.arrays import (
    CACHE_CELLS,
    BoolArray,
    FloatArray,
    IntArray,
    indicator,
    reciprocal,
)
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import ClassMoments, class_moments, pooled_moments
from hdlssstat.numerics.symbolic import Columns, Program, call
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step, Transform
from hdlssstat.records import record
from hdlssstat.stats.mixes import Mixes
from hdlssstat.stats.wild import wild_in_cohort

# A feature's variance in a batch is shrunk toward the batch's usual ratio, by this many rows.
_PRIOR_ROWS = 10
# A feature with fewer values than this share is not centred, so that sparse data stay sparse.
_SPARSE = 0.1
# Intensities whose mean is this many times their median are compressed first.
_SKEWED = 1.5
_ROUNDING = 1e-13


@record("batches.target")
@dataclass(frozen=True, eq=False)
class Target:
    """What every batch is brought to.

    A feature that is nearly all zeros is only multiplied, so that its zeros stay zeros.
    """

    mean: FloatArray
    variance: FloatArray
    is_centred: BoolArray
    typical: FloatArray  # the mean of a feature's values that are not zero

    @classmethod
    def of(cls, x: Matrix, mean: FloatArray, variance: FloatArray) -> Target:
        filled = (x.stored() != 0).sum(axis=0)
        is_centred = filled > _SPARSE * len(x)
        variance = np.where(variance > (_ROUNDING * mean) ** 2, variance, 0)
        return cls(mean, variance, is_centred, np.maximum(mean, 0) * len(x) * reciprocal(filled))

    def reached_from(
        self, batches: ClassMoments, line: int = 0, prior_rows: int = _PRIOR_ROWS
    ) -> tuple[FloatArray, FloatArray]:
        """The slopes and intercepts that take one of the batches there."""
        count, mean = batches.counts[line], batches.means[line]
        ratios = batches.squares[line] * reciprocal(self.variance)
        centred = ratios[self.is_centred & (ratios > 0)]
        usual = np.median(centred) / (count - 1) if len(centred) else 1.0
        gains = np.sqrt((count - 1 + prior_rows) / (ratios + prior_rows * usual))
        # One typical value is added to both totals, or a feature that a batch lacks would be lost.
        own = count * np.maximum(mean, 0) + self.typical
        factors = np.where(
            self.typical > 0, (count * self.mean + self.typical) * reciprocal(own), 1
        )
        slopes = np.where(self.is_centred, gains, factors)
        return slopes, np.where(self.is_centred, self.mean - gains * mean, 0)

    def widened(
        self, slopes: FloatArray, intercepts: FloatArray, factor: FloatArray | float
    ) -> tuple[FloatArray, FloatArray]:
        """Lines that leave the centred features `factor` times as far from their means."""
        factors = np.where(self.is_centred, factor, 1)
        return factors * slopes, factors * intercepts + (1 - factors) * self.mean

    def without_faults(self, x: Matrix) -> tuple[IntArray, Matrix]:
        """A cohort's rows that are not wild, and their values without the wild cells.

        Either would set the spread of all the others.
        """
        varying = pooled_moments(x).varying
        columns = np.flatnonzero(varying & self.is_centred & (self.variance > 0))
        if len(columns) == 0:
            return np.arange(len(x)), x
        values = x.dense(columns)
        rows, cells = wild_in_cohort(values, np.sqrt(self.variance[columns]))
        cleaned, (row, place) = x.stored().copy(), np.nonzero(cells)
        cleaned[row, columns[place]] = np.median(values[:, place], axis=0)
        return np.flatnonzero(~rows), Matrix(cleaned[np.flatnonzero(~rows)])


@record("batches.transform")
@dataclass(frozen=True, eq=False)
class Alignment(Transform):
    """Each batch has its own line for each feature. Any other row is left as an average batch."""

    unit: float | None  # values become asinh(x / unit)
    batches: IntArray
    slopes: FloatArray  # (batches, features)
    intercepts: FloatArray
    sizes: IntArray | None = None  # the training rows of each batch
    target: Target | None = None

    def completed_by(self, whole: Transform) -> Alignment:
        """A batch that the fold lacks takes the lines that all its rows set, without their labels.

        New rows of that batch will be aligned, so its held-out rows must be too.
        """
        assert isinstance(whole, Alignment)
        assert not (whole.target is None or whole.sizes is None or self.sizes is None)
        is_known = self.sizes > 1
        if is_known.sum() == len(whole.batches) or (whole.unit is None) != (self.unit is None):
            return self
        wider = np.where(whole.sizes > 1, inflation(whole.sizes.clip(2)), 1)[:, None]
        slopes, intercepts = whole.target.widened(whole.slopes, whole.intercepts, wider)
        place = whole.batches.searchsorted(self.batches[is_known])
        slopes[place], intercepts[place] = self.slopes[is_known], self.intercepts[is_known]
        return Alignment(self.unit, whole.batches, slopes, intercepts)

    def apply(self, rows: Rows) -> Rows:
        x, batch = _compressed(rows.x, self.unit), rows.context.batch
        if batch is None:
            return rows.with_features(x)
        place = np.where(np.isin(batch, self.batches), self.batches.searchsorted(batch), -1)
        slopes = np.vstack([self.slopes, np.ones(x.shape[1])])
        return rows.with_features(
            on_lines(x, place, slopes, np.vstack([self.intercepts, np.zeros(x.shape[1])]))
        )

    def written(self, columns: Columns, program: Program) -> Columns:
        if self.unit is not None:
            columns = {j: call("asinh", x / self.unit) for j, x in columns.items()}
        if program.batch is None:
            return columns
        return {
            j: x * program.by_batch(self.batches, self.slopes[:, j], 1)
            + program.by_batch(self.batches, self.intercepts[:, j], 0)
            for j, x in columns.items()
        }

    def describe(self) -> str:
        aligned = f"gave {len(self.batches):,} batches the same mean and spread in each feature"
        return aligned if self.unit is None else f"took asinh(x / {self.unit:.4g}) and {aligned}"

    def inference(self) -> str:
        return "" if self.unit is None else "the values are skewed, so batches multiply them"


@record("batches")
@dataclass(frozen=True)
class AlignBatches(Step):
    """It has no options."""

    centres_batches = True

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
        slopes, intercepts = np.stack(
            [target.reached_from(by_batch, line) for line in range(len(numbers))], axis=1
        )
        # Centring would leave rounding noise in a feature that differs only between batches.
        is_flat = target.is_centred & (target.variance == 0)
        slopes[:, is_flat], intercepts[:, is_flat] = 0, target.mean[is_flat]

        mixes = Mixes.of(indicator(sample.y, sample.n_classes), place)
        members = (np.flatnonzero(place == line) for line in range(len(numbers)))
        # The solver's rows add up to nothing in each batch, so the intercepts drop out.
        effects = sum(
            mixes.solver[:, rows] @ x.detach(rows).stored() * own
            for rows, own in zip(members, slopes, strict=True)
        )
        excess = mixes.shares - sample.counts / len(sample)
        restored = intercepts + np.where(target.is_centred, excess @ effects, 0)
        # A batch's only row is centred like any other, or its batch would be learned as its class.
        # But one row cannot tell its batch from itself, so it sets no line for new rows.
        is_alone = sizes[:, None] == 1
        tamed = target.widened(slopes, intercepts, 1 / inflation(np.maximum(sizes, 2))[:, None])
        lines = np.where(is_alone, 1, tamed[0]), np.where(is_alone, 0, tamed[1])
        alignment = Alignment(unit, numbers, *lines, sizes, target)
        return alignment, sample.rows.with_features(on_lines(x, place, slopes, restored))


def inflation(count: Any, prior_rows: int = _PRIOR_ROWS) -> Any:
    """How many times as widely other rows spread as the `count` rows that set their lines.

    Those pulled the mean and the SD toward themselves. Over many features that is plain to any rule
    that heeds distances, and it would give every other row one call.
    """
    return np.sqrt((count + 1) / (count - 1) * (1 + 2 / (count - 1 + prior_rows)))


def _asinh_unit(x: Matrix) -> float | None:
    """The unit u for asinh(x / u), or None if the values are not skewed intensities.

    Batches multiply raw intensities, and so shift their logarithms.
    """
    values = x.by_row.data if x.is_sparse else x.dense().ravel()
    if values.min() < 0:
        return None
    count = np.count_nonzero(is_positive := values > 0)
    if 2 * np.count_nonzero(is_positive & (values <= values.sum() / count / _SKEWED)) <= count:
        return None
    # A larger unit would flatten the rare features, which are often the markers.
    return float(values[is_positive].min())


def _compressed(x: Matrix, unit: float | None) -> Matrix:
    return x if unit is None else x.mapped(lambda values, _: np.arcsinh(values / unit))


def on_lines(x: Matrix, place: IntArray, slopes: FloatArray, intercepts: FloatArray) -> Matrix:
    """Row i times slopes[place[i]], plus intercepts[place[i]]."""
    if not x.is_sparse:
        moved = np.empty(x.shape)
        for rows, block in x.row_blocks(CACHE_CELLS // 4):
            np.add(block * slopes[place[rows]], intercepts[place[rows]], out=moved[rows])
        return Matrix(moved)
    scaled = x.by_row.copy()
    scaled.data *= slopes[place[Matrix(scaled).owners], scaled.indices]
    return Matrix(scaled + sparse.csr_array(intercepts)[place])
