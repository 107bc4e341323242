"""Midranks of dissimilarities, for training rows, new rows and left-out rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlssstat.numerics.arrays import CACHE_CELLS, BoolArray, FloatArray, IntArray, slices
from hdlssstat.numerics.distances import Metric, tie_width
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.threads import fill_in_threads


def midranks(distances: FloatArray, x: Matrix, metric: Metric) -> tuple[FloatArray, FloatArray]:
    """Rank each row of `distances`, which holds the dissimilarities to that row of `x`.

    Returns the midranks, from 1, and the rows in ascending order.
    """
    count = distances.shape[1]
    ranks, ascending = np.empty(distances.shape), np.empty(distances.shape)

    def fill(rows: slice) -> None:
        values, order = sorted_rows(distances[rows])
        steps = np.diff(values, axis=1) > tie_width(values[:, 1:], x.take(rows), metric)
        ranks[rows], ascending[rows] = unsorted(tied_places(steps), order), values

    fill_in_threads(fill, slices(len(distances), CACHE_CELLS // count))
    return ranks, ascending


def column_ranks(values: FloatArray) -> FloatArray:
    """The midranks, from 1, within each column. Missing values come last."""
    by_column = values.T.copy()
    by_column[np.isnan(by_column)] = np.inf
    ascending, order = sorted_rows(by_column)
    return unsorted(tied_places(ascending[:, 1:] > ascending[:, :-1]), order).T


def sorted_rows(values: FloatArray) -> tuple[FloatArray, IntArray]:
    """Each row in ascending order, and where each of its cells was in the flattened array.

    Flat places are read and written several times as fast as places along an axis.
    """
    starts = values.shape[1] * np.arange(len(values))[:, None]
    order = _rough_order(values) + starts
    ascending = values.take(order)
    blurred = np.flatnonzero(~(ascending[:, 1:] >= ascending[:, :-1]).all(axis=1))
    order[blurred] = np.argsort(values[blurred]) + starts[blurred]
    ascending[blurred] = values.take(order[blurred])
    return ascending, order


def _rough_order(values: FloatArray) -> IntArray:
    """As `argsort` in a third of the time, but blind to the last few bits, which hold the place."""
    bits, places = np.asarray(values, np.float64).view(np.int64), np.arange(values.shape[1])
    last_bits = 2 ** len(places).bit_length() - 1
    keys = (bits >> 63) & np.iinfo(np.int64).max  # the bits of negative numbers run backward
    keys ^= bits
    keys &= ~last_bits
    keys |= places
    keys.sort()
    return keys & last_bits


def unsorted(values: FloatArray, order: IntArray) -> FloatArray:
    """A value for each of the sorted cells, in the place that the cell came from."""
    placed = np.empty(order.shape)
    placed.ravel()[order] = values
    return placed


def tied_places(steps: NDArray[np.bool_]) -> FloatArray:
    """Midranks of sorted values, given where each is larger than the one before.

    With no ties at all, one row stands for every row.
    """
    count = steps.shape[1] + 1
    places = np.arange(1.0, count + 1)
    if steps.all():
        return places[None]
    is_tied = np.hstack([np.zeros((len(steps), 1), dtype=bool), ~steps]).ravel()
    first, last = np.flatnonzero(np.diff(is_tied, append=False)).reshape(-1, 2).T
    is_tied[first] = True
    ranks = np.tile(places, len(steps))
    ranks[is_tied] = np.repeat((ranks[first] + ranks[last]) / 2, last - first + 1)
    return ranks.reshape(-1, count)


def ranks_of_new(
    distances: FloatArray, ascending: FloatArray, x: Matrix, metric: Metric
) -> FloatArray:
    """One half, plus the values below, plus half the values tied, in each row of `ascending`."""
    distances, order = sorted_rows(distances)  # a search is quickest for values in order
    width = tie_width(distances, x, metric)
    lows, highs = distances - width, distances + width
    below = np.array([row.searchsorted(low) for row, low in zip(ascending, lows, strict=True)])
    reached = below.copy()
    following = np.take_along_axis(ascending, np.minimum(below, ascending.shape[1] - 1), axis=1)
    for j in np.flatnonzero(((lows <= following) & (following <= highs)).any(axis=1)):
        reached[j] = ascending[j].searchsorted(highs[j], "right")
    return unsorted((1 + below + reached) / 2, order)


def ranks_among(ranks: FloatArray, kept: BoolArray) -> FloatArray:
    """Each row's midranks among the kept columns alone. The others are ranked as new values."""
    width = 2 * ranks.shape[1] + 1
    places = (2 * ranks).astype(np.intp) + width * np.arange(len(ranks))[:, None]
    tied = np.bincount(places[:, kept].ravel(), minlength=width * len(ranks))
    below = tied.reshape(-1, width).cumsum(axis=1).ravel() - tied
    return below[places] + (tied[places] + 1) / 2


def count_margins(ranks: FloatArray, y: IntArray, n_classes: int) -> NDArray[np.signedinteger]:
    """`margins[k, i, a]`: the rows of class k that rank i closer than a, less those the reverse.

    Where i is a, the entry has no meaning.
    """
    count = len(y)
    small = np.min_scalar_type(-2 * count - 1)
    doubled = (2 * ranks).astype(small)
    has_ties = (np.diff(np.sort(doubled)) == 0).any(axis=1)
    margins = np.empty((n_classes, count, count), dtype=small)

    def fill(rows: slice) -> None:
        """These rows from the diagonal on, and their mirror image."""
        for k in range(n_classes):
            strict, tied = (doubled[(y == k) & own, rows.start :] for own in (~has_ties, has_ties))
            height = rows.stop - rows.start
            block = 2 * _tally(np.less, strict, height) - (len(strict) + len(tied))
            block += _tally(np.less, tied, height) + _tally(np.less_equal, tied, height)
            margins[k, rows, rows.start :], margins[k, rows.start :, rows] = block, -block.T

    fill_in_threads(fill, slices(count, 4 * CACHE_CELLS // count))
    return margins


def _tally(compare: np.ufunc, judges: NDArray[np.signedinteger], height: int) -> Any:
    """For how many judges each of the first `height` columns compares so with each column."""
    counts = np.zeros((height, judges.shape[1]), judges.dtype)
    holds = np.empty(counts.shape, dtype=bool)
    # Adding bytes is several times faster than widening them, and 127 cannot overflow.
    for part in slices(len(judges), 127):
        tally = np.zeros(counts.shape, dtype=np.int8)
        for judge in judges[part]:
            tally += compare(judge[:height, None], judge, out=holds).view(np.int8)
        counts += tally
    return counts
