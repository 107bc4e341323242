"""Other scales on which to look at the data. None uses the labels, and none fills in zeros."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, starmap
from operator import mul
from typing import Any, Protocol

import numpy as np
from scipy import sparse, special

from hdlssstat.numerics.arrays import FloatArray, asinh, reciprocal, tanh
from hdlssstat.numerics.matrix import ALL, CellFunction, Matrix
from hdlssstat.numerics.ranks import sorted_rows, tied_places, unsorted
from hdlssstat.records import record

# In standard deviations: where tanh starts to flatten values, for the means and for the moments.
_CLIP, _SHAPE_CLIP = 1.5, 3.0
_SHAPE_POWERS = 6
_CELLS = 2**16


class Scale(Protocol):
    """A frozen record that describes rows by other numbers."""

    def apply(self, x: Matrix) -> Matrix: ...


@record("auto.standardised")
@dataclass(frozen=True, eq=False)
class Standardised:
    """The one linear scale, on which a strong factor shared by all features can be cancelled."""

    centre: FloatArray
    inverse_sd: FloatArray

    def apply(self, x: Matrix) -> Matrix:
        return _mapped(x, lambda values, j: (values - self.centre[j]) * self.inverse_sd[j])


@record("auto.clipped")
@dataclass(frozen=True, eq=False)
class Clipped(Standardised):
    """Standardised values, bent by tanh so that no outlier counts for much."""

    def apply(self, x: Matrix) -> Matrix:
        factor = self.inverse_sd / _CLIP
        return _mapped(x, lambda values, j: tanh((values - self.centre[j]) * factor[j]))


@record("auto.logarithmic")
@dataclass(frozen=True, eq=False)
class Logarithmic:
    """Close to the logarithm for intensities and counts; close to linear for symmetric data."""

    lowest: float
    unit: float

    def apply(self, x: Matrix) -> Matrix:
        return _mapped(x, lambda values, _: asinh((values - self.lowest) / self.unit))


@record("auto.row_scores")
@dataclass(frozen=True, eq=False)
class RowScores:
    """Normal scores within each row, which undo any monotone distortion of a sample.

    They are measured from the score of the row's median, so that a sparse row stays sparse.
    """

    def apply(self, x: Matrix) -> Matrix:
        scores = x.shared("row scores", self._of_root)  # rows are scored alone, so folds share
        return scores if x.root is x else scores.take(x.rows_in_root)

    def _of_root(self, x: Matrix) -> Matrix:
        width = x.shape[1]
        by_doubled_rank = special.ndtri(np.arange(1, 2 * width) / (2 * width))
        if x.is_sparse and 2 * np.diff(x.by_row.indptr).max() < width - 1:
            return Matrix(self._of_mostly_zeros(x.by_row, by_doubled_rank))
        blocks = []
        for _, block in x.row_blocks():
            ascending, order = sorted_rows(block)
            ranks = tied_places(ascending[:, 1:] > ascending[:, :-1])
            ordered = by_doubled_rank[(2 * ranks).astype(np.intp) - 2]
            scores = unsorted(ordered - ordered[:, width // 2, None], order)
            blocks.append(sparse.csr_array(scores) if x.is_sparse else scores)
        return Matrix(sparse.vstack(blocks, "csr") if x.is_sparse else np.concatenate(blocks))

    def _of_mostly_zeros(self, rows: Any, by_doubled_rank: FloatArray) -> Any:
        scores = rows.astype(np.float64)
        for start, stop in pairwise(rows.indptr):
            values, ordered = np.append(rows.data[start:stop], 0), np.sort(rows.data[start:stop])
            doubled = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
            doubled += (rows.shape[1] - len(ordered)) * (1 + np.sign(values).astype(np.intp))
            own = by_doubled_rank[doubled - 1]
            scores.data[start:stop] = own[:-1] - own[-1]
        return scores


@record("auto.row_shape")
@dataclass(frozen=True, eq=False)
class RowShape:
    """The log mean square of each row's standardised values, then moments of the bent values."""

    centre: FloatArray
    variance: FloatArray
    start: int = 0
    stop: int = 1 + _SHAPE_POWERS  # the summaries that are kept

    def apply(self, x: Matrix, is_training: bool = False) -> Matrix:
        """Training rows are standardised without themselves, or they would look too tame."""
        count = len(x)

        # Without itself, a row's gap grows by a factor, and the variance falls by its square.
        is_left_out = is_training and count > 2
        factor = count / (count - 1) if is_left_out else 1.0
        inverse_sd = factor / _SHAPE_CLIP / np.sqrt(self.variance)

        def standardised(values: FloatArray, j: Any) -> FloatArray:
            """In units of `_SHAPE_CLIP`."""
            z = values - self.centre[j]
            z *= inverse_sd[j]
            if not is_left_out:
                return z / np.sqrt(1.01)
            variance = z * z
            variance *= -(_SHAPE_CLIP**2) / factor / (count - 2)
            variance += (count - 1) / (count - 2) + 0.01
            z /= np.sqrt(variance.clip(0.01, out=variance), out=variance)
            return z

        def factors(z: FloatArray) -> list[tuple[FloatArray, FloatArray]]:
            """Pairs whose products are the terms of the summaries."""
            if self.stop == 1:
                return [(z, z)]
            bent = tanh(z)
            square = bent * bent
            powers = [np.ones(z.shape[-1]), bent, square, square * bent]
            return [(z, z), *((powers[k // 2], powers[k - k // 2]) for k in range(1, self.stop))]

        if x.is_sparse:
            rows, zeros = x.by_row, np.zeros(x.shape[1])
            owner = x.owners
            stored = starmap(mul, factors(standardised(rows.data, rows.indices)))
            pairs = zip(stored, starmap(mul, factors(standardised(zeros, ALL))), strict=True)
            sums = [np.bincount(owner, t - t0[rows.indices], count) + t0.sum() for t, t0 in pairs]
        else:
            blocks = (standardised(block, ALL) for _, block in x.row_blocks(_CELLS))
            sums = list(np.hstack([list(starmap(np.vecdot, factors(z))) for z in blocks]))
        means = np.column_stack(sums) / x.shape[1]
        means[:, 0] = np.log(np.maximum(means[:, 0], 0) * _SHAPE_CLIP**2 + 1e-3)
        return Matrix(means[:, self.start :])


def fit_scales(x: Matrix, centre: FloatArray, variance: FloatArray) -> dict[str, Scale]:
    """The scales for linear members, by name, from each feature's mean and variance."""
    lowest = float(x.stored().min())
    return {
        "clipped": Clipped(centre, reciprocal(np.sqrt(variance))),
        "log": Logarithmic(lowest, float(np.mean(centre - lowest) / 2)),
        "row ranks": RowScores(),
        "standardised": Standardised(centre, reciprocal(np.sqrt(variance))),
    }


def _mapped(x: Matrix, function: CellFunction) -> Matrix:
    """`function` of every cell, less its value at zero: a constant that no member can see."""
    at_zero = function(np.zeros(x.shape[1]), ALL)
    return x.mapped(lambda values, j: function(values, j) - at_zero[j])
