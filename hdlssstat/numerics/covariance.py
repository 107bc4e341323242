"""A covariance held by its principal axes, so that nothing p by p exists when p exceeds n."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices
from hdlssstat.numerics.distances import distances_within
from hdlssstat.numerics.matrix import ALL, Matrix
from hdlssstat.numerics.memory import require_memory
from hdlssstat.numerics.moments import ClassMoments
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.records import record

# An axis with less than this share of the largest variance counts as having none.
RANK_TOLERANCE = 1e-12
# Below this share, cross-products have lost too many digits, and QR is used instead.
_ILL_CONDITIONED = 1e-4

# An axis found from a Gram matrix, with less than this share of the variance, has lost its digits.
_BLURRED = 1e-8


@record("covariance")
@dataclass(frozen=True, eq=False)
class Covariance:
    """For features times `inverse_scale`: `variances` along some axes, `floor` across them.

    With fewer rows than features the axes are combinations of the `residuals`' rows.
    A floor of zero ignores the other directions, as a generalised inverse does.
    """

    inverse_scale: FloatArray  # (features,)
    columns: IntArray  # the features in use
    axes: FloatArray  # (rank, columns), or (rank, rows of `residuals`)
    variances: FloatArray  # (rank,), descending
    floor: float
    residuals: Residuals | None = None

    @classmethod
    def diagonal(cls, inverse_scale: FloatArray) -> Covariance:
        """Independent features."""
        columns = np.flatnonzero(inverse_scale)
        return cls(inverse_scale, columns, np.empty((0, len(columns))), np.empty(0), 1.0)

    @classmethod
    def of(cls, residuals: Residuals, gram: FloatArray | None = None) -> Covariance:
        """RᵀR, from whichever of RᵀR and R Rᵀ is smaller. `gram` is R Rᵀ, if that is at hand."""
        columns = np.flatnonzero(residuals.inverse_scale)
        rows = len(residuals.y)
        require_memory(
            40 * min(rows, len(columns)) ** 2,
            f"A covariance of {len(columns):,} features from {rows:,} rows",
            'Use shrinkage=1 (a diagonal covariance), method="nsc", or fewer features.',
        )
        wide = len(columns) > rows
        if not wide:
            square = residuals.cross_products(columns)
        else:
            square = residuals.gram() if gram is None else gram
        variances, vectors = np.linalg.eigh(square)
        variances, axes = variances[::-1], vectors.T[::-1]
        if not wide and variances[-1] < _ILL_CONDITIONED * variances[0]:
            _, roots, axes = np.linalg.svd(residuals.triangle(columns))
            variances = roots**2
        rank = np.count_nonzero(variances > RANK_TOLERANCE * max(variances[0], RANK_TOLERANCE))
        variances, axes = variances[:rank].copy(), np.ascontiguousarray(axes[:rank])
        if wide:
            axes /= np.sqrt(variances)[:, None]
        kept = residuals if wide else None
        return cls(residuals.inverse_scale, columns, axes, variances, 0.0, kept)

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.variances)

    @property
    def is_full(self) -> bool:
        """Whether the axes span all the features in use."""
        return self.rank == len(self.columns)

    @property
    def log_determinant(self) -> float:
        """Of the covariance of the features in use, in their own units."""
        across = 0 if self.is_full else (len(self.columns) - self.rank) * np.log(self.floor)
        scales = np.log(self.inverse_scale[self.columns]).sum()
        return float(np.log(self.variances).sum() + across - 2 * scales)

    def shrunk(self, intensity: float) -> Covariance:
        """Moved toward the identity, which in the features' own units is the target."""
        variances = (1 - intensity) * self.variances + intensity
        return replace(self, variances=variances, floor=intensity)

    def leading(self, count: int) -> Covariance:
        """Only the first few axes."""
        return replace(self, axes=self.axes[:count], variances=self.variances[:count])

    def analytic_intensity(self, df: float) -> float:
        """The oracle-approximating shrinkage of Chen, Wiesel, Eldar and Hero (2010)."""
        size = len(self.columns)
        trace_squared, squares = self.variances.sum() ** 2, self.variances @ self.variances
        error = (1 - 2 / size) * squares + trace_squared
        distance = (df + 1 - 2 / size) * (squares - trace_squared / size)
        return float(error / distance) if distance > error else 1.0

    def coordinates(self, x: Matrix, origin: FloatArray) -> FloatArray:
        """Where each row lies along the axes: (rows, rank)."""
        return np.concatenate([along for _, along in self._coordinate_blocks(x, origin)])

    def _coordinate_blocks(
        self, x: Matrix, origin: FloatArray
    ) -> Iterator[tuple[slice, FloatArray]]:
        if self.rank == 0:
            yield slice(0, len(x)), np.empty((len(x), 0))
        elif self.residuals is not None:
            for rows in slices(len(x), 8 * CACHE_CELLS // len(self.residuals.y)):
                block = x if rows.stop - rows.start == len(x) else x.detach(rows)
                yield rows, self.residuals.products(block, origin, self.inverse_scale) @ self.axes.T
        else:
            directions = (self.axes * self.inverse_scale[self.columns]).T
            used = ALL if len(self.columns) == x.shape[1] else self.columns
            for rows, values in x.row_blocks():
                yield rows, (values[:, used] - origin[used]) @ directions

    def directions(self, coordinates: FloatArray) -> FloatArray:
        """Weights on the features that measure these combinations of the axes."""
        if self.residuals is not None:
            return self.residuals.combine(coordinates @ self.axes) * self.inverse_scale
        directions = np.zeros((len(coordinates), len(self.inverse_scale)))
        directions[:, self.columns] = coordinates @ self.axes
        return directions * self.inverse_scale

    def solve(self, vectors: FloatArray) -> FloatArray:
        """Each row times the inverse covariance."""
        along = self.coordinates(Matrix(vectors), np.zeros(vectors.shape[1]))
        if self.is_full or self.floor == 0:
            return self.directions(along / self.variances)
        across = vectors * (self.inverse_scale**2 / self.floor)
        return across + self.directions(along * (1 / self.variances - 1 / self.floor))

    def distances(self, x: Matrix, centres: FloatArray) -> FloatArray:
        """Squared Mahalanobis distances from each row to each centre: (rows, centres)."""
        is_single = len(centres) == 1
        targets, blocks = self._located(centres, x)
        has_floor = self.floor > 0 and not self.is_full
        precisions = 1 / self.variances - (1 / self.floor if has_floor else 0)
        squared = np.empty((len(x), len(centres)))
        for rows, along in blocks:
            for k, target in enumerate(targets):
                gaps = along if is_single else along - target
                squared[rows, k] = np.square(gaps, out=gaps) @ precisions
        if has_floor:
            squared += weighted_distances(x, centres, self.inverse_scale**2) / self.floor
        return np.maximum(squared, 0)

    def _located(
        self, centres: FloatArray, x: Matrix
    ) -> tuple[FloatArray, Iterable[tuple[slice, FloatArray]]]:
        """The coordinates of the centres and of blocks of rows, from the centres' mean."""
        origin, count = centres.mean(axis=0), len(centres)
        if count == 1:
            return np.zeros((1, self.rank)), self._coordinate_blocks(x, origin)
        # Where the axes are combinations of rows, the cost is in reading those rows.
        both = None if self.residuals is None else x.with_rows_above(centres)
        if both is None:
            return self.coordinates(Matrix(centres), origin), self._coordinate_blocks(x, origin)
        along = self.coordinates(both, origin)
        return along[:count], [(slice(0, len(x)), along[count:])]


class Span(NamedTuple):
    """The principal axes of some rows, with all features divided by one `scale`."""

    axes: Covariance
    scale: float
    points: FloatArray | None  # the rows' coordinates, where they come at no cost


def principal_axes(x: Matrix, moments: ClassMoments) -> Span:
    scale = float(np.sqrt(moments.total_variance.sum()))
    one_class, ones = np.zeros(len(x), np.intp), np.ones(len(x))
    centred = Residuals(x, one_class, moments.centre[None], ones, moments.varying / scale)
    if moments.varying.sum() <= len(x):
        return Span(Covariance.of(centred), scale, None)
    # Distances are shared by every fold, and give the inner products about any centre.
    gram = distances_within(x, "sqeuclidean") / (-2 * scale**2)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    span = Covariance.of(centred, gram)
    span = span.leading(int(np.sum(span.variances > _BLURRED * span.variances[0])))
    return Span(span, scale, span.axes.T * span.variances)


def weighted_distances(x: Matrix, centres: FloatArray, weights: FloatArray) -> FloatArray:
    """Σ_j weights[j] (x[i, j] - centres[k, j])²: (rows, centres)."""
    if x.is_sparse:
        own = x.by_row.power(2) @ weights
        return own[:, None] - 2 * x.by_row @ (centres * weights).T + centres**2 @ weights
    squared = np.zeros((len(x), len(centres)))
    for part in x.column_slices():
        block = x.dense(part)
        gaps = np.empty(block.shape)
        for k, centre in enumerate(centres):
            np.subtract(block, centre[part], out=gaps)
            squared[:, k] += np.square(gaps, out=gaps) @ weights[part]
    return squared
