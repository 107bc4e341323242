"""Inner folds that share a batch alignment, and take their own batch means out of it again.

A batch's aligned rows add up to a constant, so its training rows alone would betray those held out.
Centring each fold again removes that, and it is linear in the rows. So it can be done to their
inner products, after the scales, which the folds then share.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from hdlssstat.methods.auto.stack import Data, Stack, Weighting, times
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import class_moments
from hdlssstat.preprocess.batches import on_lines
from hdlssstat.procedure.sample import Sample
from hdlssstat.stats.mixes import Mixes


def without_labels(sample: Sample, batch: IntArray) -> Sample:
    """Aligned rows less the class effects that they got back, which a shared scale must not see."""
    place = np.unique(batch, return_inverse=True)[1]
    gaps = class_moments(sample.x, place, place.max() + 1).shifts
    return sample.with_features(on_lines(sample.x, place, np.ones(gaps.shape), -gaps))


class _Recentring:
    """In each training set, the rows X become X - members @ shifts @ X.

    A batch has one shift for its training rows, which get back their mix's class effect, and
    another for its other rows. A set of all the rows is not centred again, as new rows will not be.
    """

    def __init__(self, y: IntArray, batch: IntArray, training: FloatArray) -> None:
        place = np.unique(batch, return_inverse=True)[1]
        batches, classes = indicator(place, place.max() + 1), indicator(y, y.max() + 1)
        own, mixes = training[..., None] * batches, Mixes.of(classes, place, training)
        self.sizes, self.means = own.sum(axis=1), mixes.averaging
        self.members = np.dstack([own, batches - own])
        overall = training * reciprocal(training.sum(axis=1, keepdims=True))
        centring = (self.means - overall[:, None]) * (self.sizes > 0)[..., None]
        restored = centring @ classes @ mixes.solver
        centring[training.all(axis=1)] = 0
        self.shifts = np.hstack([centring - restored, centring])

    def of(self, by_row: FloatArray) -> FloatArray:
        return by_row - self.members @ (self.shifts @ by_row)


class BatchedData(Data):
    """Wide, dense rows that were aligned together."""

    def __init__(self, x: Matrix, y: IntArray, batch: IntArray) -> None:
        super().__init__(x, y)
        self.batch = batch

    def stack(self, training: FloatArray, tested: BoolArray) -> Stack:
        return _RecentredStack(self, training, tested)


class _RecentredStack(Stack):
    def __init__(self, data: BatchedData, training: FloatArray, tested: BoolArray) -> None:
        super().__init__(data, training, tested)
        self.recentring = _Recentring(data.y, data.batch, training)

    @cached_property
    def _row_products(self) -> FloatArray:
        return self.recentring.of(self.recentring.of(self.data.row_products).mT)

    def _products(self, combinations: FloatArray) -> tuple[FloatArray, FloatArray]:
        return combinations @ self._row_products, np.einsum("fii->fi", self._row_products)

    def _of_last(self, combinations: FloatArray) -> FloatArray:
        moved = self.recentring
        return super()._of_last(combinations - combinations @ moved.members[-1] @ moved.shifts[-1])

    def along(self, directions: FloatArray) -> FloatArray:
        return self.recentring.of(super().along(directions))

    def last_rows(self, columns: IntArray) -> Matrix:
        return Matrix(self.recentring.of(self.data.x.dense(columns))[-1])

    def _grams(self, weighting: Weighting) -> FloatArray:
        return self.recentring.of(self.recentring.of(super()._grams(weighting)).mT)

    def _sums(self) -> tuple[FloatArray, FloatArray]:
        moved, (means, squares) = self.recentring, super()._sums()
        own, by_batch = slice(moved.sizes.shape[1]), times(moved.means, self.data.values)
        # The shifts are combinations of the class and batch means, so they need no pass of theirs.
        parts = moved.shifts[:, own] @ np.linalg.pinv(np.hstack([self.averages, moved.means]), 1e-9)
        shifts = parts @ np.hstack([means, by_batch])
        means -= self.averages @ moved.members[..., own] @ shifts
        # A batch's sum of squares changes by that of its mean.
        squares += np.einsum("fb,fbj,fbj->fj", moved.sizes, shifts, shifts - 2 * by_batch)
        return means, squares
