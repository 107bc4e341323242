"""Class means, feature weights and Gram matrices of several training sets at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from hdlssstat.numerics.arrays import (
    CACHE_CELLS,
    BoolArray,
    FloatArray,
    IntArray,
    indicator,
    reciprocal,
    row_norms,
    slices,
)
from hdlssstat.numerics.distances import sparse_products
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold, training_rows

Weighting = Literal["equal", "R²", "top"]
# "R²" weights are measured from that of the feature at this rank, which bounds their cost.
_R2_RANKS = 2000
# "top" weights fall as 1 / (10 + rank in a class), and stop at this rank.
_TOP_OFFSET, _TOP_RANKS = 10, 200
# A feature left with less than this share of its sum of squares is constant in the fold.
_CONSTANT = 1e-9
# A squared effect size below this is rounding.
_NO_EFFECT = 1e-14
# Beyond this share of the columns, picking them out costs more than using all.
_MOSTLY = 0.8
_PRODUCTS = "row products"


class Data:
    """The rows, and the products of them that every fold shares."""

    def __init__(self, x: Matrix, y: IntArray) -> None:
        self.x, self.y, self.is_wide = x, y, x.shape[1] > len(x)
        self.class_rows = [np.flatnonzero(y == k) for k in range(y.max() + 1)]
        self.origin, self.values = _about_origin(x)

    @property
    def row_products(self) -> FloatArray:
        """The folds that were cut from one sample share them."""
        x = self.x
        if x.root is x:
            return x.shared(_PRODUCTS, lambda _: _outer(self.values))
        whole = x.shared(_PRODUCTS, lambda root: _outer(_about_origin(root)[1]))
        return whole[np.ix_(x.rows_in_root, x.rows_in_root)]

    @cached_property
    def row_norms(self) -> FloatArray:
        if self.x.knows(_PRODUCTS):
            return self.row_products.diagonal()
        return self.values.power(2).sum(axis=1) if self.x.is_sparse else row_norms(self.values)

    @cached_property
    def column_products(self) -> FloatArray:
        return _outer(self.values.T)

    def grams(self, weights: FloatArray) -> FloatArray:
        """X diag(w) Xᵀ, for each row w of the weights."""
        used = np.flatnonzero(weights.any(axis=0))
        roots = np.sqrt(weights[:, used])
        if self.x.is_sparse:
            columns = self.values[:, used].T.tocsr()
            return np.stack([_outer((columns[own > 0] * own[own > 0, None]).T) for own in roots])
        # The sets use much the same columns, which are picked fastest from a small copy.
        values = self.values.take(used, axis=1)
        return np.stack([_outer(_scaled_columns(values, own)) for own in roots])

    def products(self, combinations: FloatArray) -> FloatArray:
        """Of (sets, count, rows) combinations of the rows, with every row: the same shape."""
        # Forming all the products costs as much as a quarter as many combinations as rows.
        if self.x.knows(_PRODUCTS) or (self.is_wide and len(self.x) ** 2 < 4 * combinations.size):
            return combinations @ self.row_products
        return times(times(combinations, self.values), self.values.T)

    def stack(self, training: FloatArray, tested: BoolArray) -> Stack:
        return Stack(self, training, tested)


class TrainingSets:
    """Some training sets, each a weight for every row. Arrays have a first axis for them."""

    def __init__(self, data: Data, training: FloatArray, tested: BoolArray) -> None:
        self.data, self.y, self.training, self.tested = data, data.y, training, tested
        members = training[:, None] * indicator(data.y, len(data.class_rows)).T
        self.counts, self.sizes = members.sum(axis=2), training.sum(axis=1, keepdims=True)
        self.df = np.maximum(1, self.sizes - np.count_nonzero(self.counts, axis=1, keepdims=True))
        self.averages = members * reciprocal(self.counts)[..., None]
        self.mean = training * reciprocal(self.sizes)
        # Class means less the overall mean, as combinations of the rows.
        self.contrasts = (self.averages - self.mean[:, None]) * (self.counts > 0)[..., None]

    def squared_lengths(self, linear: FloatArray) -> FloatArray:
        """Of each class's shift, from every row's product with it."""
        return np.einsum("fkn,fnk->fk", self.contrasts, linear)

    def totals(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Every row's product with each class's shift; the sums of squares in all, and within."""
        products, norms = self._products(np.hstack([self.mean[:, None], self.contrasts]))
        linear = products[:, 1:].mT
        total = (self.training * (norms - products[:, 0])).sum(axis=1, keepdims=True)
        total *= total > _CONSTANT * np.vecdot(self.training, norms)[:, None]
        between = (self.counts * self.squared_lengths(linear)).sum(axis=1, keepdims=True)
        return linear, total, np.maximum(total - between, 0)

    def _products(self, combinations: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Of combinations of the rows with every row, and of every row with itself."""
        return self.data.products(combinations), self.data.row_norms

    def last_means(self, *combinations: FloatArray) -> tuple[FloatArray, ...]:
        """The last set's mean, its class means less that, and in one pass any more like them."""
        means = self._of_last(np.vstack([self.mean[-1], self.contrasts[-1], *combinations]))
        return self.data.origin + means[0], *np.split(means[1:], 1 + len(combinations))

    def _of_last(self, combinations: FloatArray) -> FloatArray:
        # In the order that a saved model has, so that its sums round alike.
        return np.ascontiguousarray(combinations @ self.data.values)

    def along(self, directions: FloatArray) -> FloatArray:
        """Every row's products with its set's directions: (sets, rows, directions)."""
        return times(directions, self.data.values.T).mT

    def last_rows(self, columns: IntArray) -> Matrix:
        """Some columns, as the last set sees them."""
        return self.data.x.select(columns)

    def record(self, held_out: FloatArray, linear: FloatArray, intercepts: FloatArray) -> None:
        """Write into `held_out` the scores of the rows that each set tests."""
        fold, row = np.nonzero(self.tested)
        held_out[row] = linear[fold, row] + np.where(self.counts > 0, intercepts, -np.inf)[fold]


class Moments(NamedTuple):
    """Of each feature in each set, about the data's origin."""

    centre: FloatArray  # (sets, features)
    shifts: FloatArray  # (sets, classes, features)
    total: FloatArray  # (sets, features), as are the other sums of squares
    between: FloatArray
    within: FloatArray


class Stack(TrainingSets):
    """The same, with weights for the features in each set."""

    def __init__(self, data: Data, training: FloatArray, tested: BoolArray) -> None:
        super().__init__(data, training, tested)
        self._weights: dict[Weighting, FloatArray] = {}
        self._known_grams: dict[Weighting, FloatArray] = {}

    @cached_property
    def moments(self) -> Moments:
        """Equal weights on wide data do without them."""
        shifts, squares = self._sums()
        centre = ((self.counts * reciprocal(self.sizes))[:, None] @ shifts)[:, 0]
        shifts -= centre[:, None]
        shifts[self.counts == 0] = 0
        total = squares - self.sizes * centre**2
        total *= total > _CONSTANT * squares
        between = np.minimum(np.einsum("fk,fkj,fkj->fj", self.counts, shifts, shifts), total)
        return Moments(centre, shifts, total, between, total - between)

    def _sums(self) -> tuple[FloatArray, FloatArray]:
        """The class means, and the sums of squares about the origin."""
        data, shape = self.data, self.counts.shape
        means = np.empty((*shape, data.x.shape[1]))
        squares = np.zeros((shape[0], data.x.shape[1]))
        for k, rows in enumerate(data.class_rows):
            values = data.values[rows]
            means[:, k] = self.averages[:, k, rows] @ values
            values *= values
            squares += self.training[:, rows] @ values
        return means, squares

    def weights(self, weighting: Weighting) -> FloatArray:
        """Feature weights, under which the variances within classes add up to one.

        Equal ones are a single column.
        """
        if weighting not in self._weights:
            weights: FloatArray
            if weighting == "equal":
                weights, (_, total, within) = np.ones(self.df.shape), self.totals()
            else:
                weights = self._top_weights() if weighting == "top" else self._explained_shares()
                weights[~weights.any(axis=1)] = 1  # no mean differs, so no feature is preferred
                total, within = self.moments.total, self.moments.within
            spread = np.vecdot(weights, np.maximum(within, 1e-6 * total))
            weights *= reciprocal(spread[:, None] / self.df)
            self._weights[weighting] = weights
        return self._weights[weighting]

    def grams(self, weighting: Weighting) -> FloatArray:
        """The inner products of all the rows, under each set's weights."""
        if weighting not in self._known_grams:
            self._known_grams[weighting] = self._grams(weighting)
        return self._known_grams[weighting]

    def _grams(self, weighting: Weighting) -> FloatArray:
        if weighting == "equal":
            return self.data.row_products * self.weights(weighting)[..., None]
        return self.data.grams(self.weights(weighting))

    def residuals(self, by_row: FloatArray) -> FloatArray:
        """Rows less their class's mean row, and zero for those held out."""
        return (by_row - (self.averages @ by_row)[:, self.y]) * self.training[..., None]

    def residual_products(self, grams: FloatArray) -> FloatArray:
        """The inner products of the rows' residuals, from those of the rows.

        With class indicators U and averages A, (I - UA) G (I - UA)ᵀ is G - UH - (UH)ᵀ, where
        H = AG - AGAᵀUᵀ / 2. That takes one pass over G.
        """
        classes = np.broadcast_to(indicator(self.y, self.counts.shape[1]).T, self.averages.shape)
        with_means = self.averages @ grams
        halves = with_means - with_means @ self.averages.mT @ classes / 2
        products = np.hstack([classes, halves]).mT @ np.hstack([halves, classes])
        np.subtract(grams, products, out=products)
        sets, held_out = np.nonzero(self.training == 0)
        products[sets, held_out] = products[sets, :, held_out] = 0
        return products

    @cached_property
    def scatter(self) -> FloatArray:
        """The sums of squares and products within classes. Only for tall data."""
        gone = [_outer(self.data.values[np.flatnonzero(row == 0)].T) for row in self.training]
        centre, shifts, *_ = self.moments
        means = (shifts + centre[:, None]) * np.sqrt(self.counts)[..., None]
        return self.data.column_products - np.stack(gone) - means.mT @ means

    def _explained_shares(self) -> FloatArray:
        shares = self.moments.between * reciprocal(self.moments.total)
        if shares.shape[1] > _R2_RANKS:
            shares -= np.partition(shares, -_R2_RANKS - 1)[:, [-_R2_RANKS - 1]]
        shares *= shares > _NO_EFFECT
        return shares

    def _top_weights(self) -> FloatArray:
        _, shifts, total, _, within = self.moments
        # The offsets keep a variance that is small by chance from winning a place.
        variance = within + 0.01 * total
        variance += 0.25 * variance.mean(axis=1, keepdims=True)
        strengths = shifts * shifts
        strengths *= reciprocal(variance * (total > 0))[:, None]
        # Rounding makes strengths that are equal in exact arithmetic tie, and share a rank.
        cells, ranks = _leaders(strengths.astype(np.float32).reshape(-1, total.shape[1]))
        weights, (sets, _, features) = np.zeros(total.shape), np.unravel_index(cells, shifts.shape)
        np.maximum.at(weights.ravel(), sets * total.shape[1] + features, 1 / (_TOP_OFFSET + ranks))
        return weights


def _leaders(strengths: FloatArray) -> tuple[IntArray, IntArray]:
    """The flat places of each row's greatest strengths, and how many in its row exceed each."""
    place = -min(_TOP_RANKS, strengths.shape[1])
    bars = np.maximum(np.partition(strengths, place)[:, place, None], _NO_EFFECT)
    cells = np.flatnonzero(strengths >= bars)
    rows = cells // strengths.shape[1]
    # The bits of positive numbers are in their order, so one sort serves all the rows.
    keys = (rows << 32) - strengths.take(cells).view(np.int32)
    order = np.argsort(keys)
    return cells[order], keys[order].searchsorted(keys[order]) - rows.searchsorted(rows)


def training_sets(
    data: Data, folds: Sequence[Fold], side: int, row_weights: FloatArray | float = 1.0
) -> Iterator[tuple[FloatArray, BoolArray]]:
    """The folds' row weights and test rows, then the whole sample's, as many as the cache holds.

    `side` is that of the largest square matrix that will be formed for a set.
    """
    training = np.vstack([training_rows(folds, len(data.y)), np.ones(len(data.y))]) * row_weights
    tested = np.zeros(training.shape, dtype=bool)
    for number, fold in enumerate(folds):
        tested[number, fold.test] = True
    cells = max(len(data.class_rows) * data.x.shape[1], side**2)
    for part in slices(len(training), 8 * CACHE_CELLS // cells):
        yield training[part], tested[part]


def times(stack: FloatArray, values: Any) -> FloatArray:
    """stack @ values, as one product that a sparse matrix can take part in."""
    return (stack.reshape(-1, stack.shape[2]) @ values).reshape(*stack.shape[:2], -1)


def _about_origin(x: Matrix) -> tuple[FloatArray, Any]:
    """A row near the data, and the rows less it, which keeps their products' digits."""
    if x.is_sparse:
        return np.zeros(x.shape[1]), x.by_row
    origin, values = x.shared("central row", Matrix.central_row), np.empty(x.shape)
    for rows, block in x.row_blocks():
        np.subtract(block, origin, out=values[rows])
    return origin, values


def _outer(values: Any) -> FloatArray:
    if sparse.issparse(values):
        return sparse_products(values.tocsr(), values)
    return values @ values.T


def _scaled_columns(values: FloatArray, factors: FloatArray) -> FloatArray:
    """The columns times their factors, less those of zero if they are worth picking out."""
    kept = np.flatnonzero(factors)
    if len(kept) > _MOSTLY * len(factors):
        return values * factors
    block = values.take(kept, axis=1)
    block *= factors[kept]
    return block
