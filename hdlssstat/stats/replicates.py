"""Finding rows of wide data that are copies or near-copies of each other."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal, row_norms
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.ranks import column_ranks

# Rows agree by coincidence on fewer features, or on fewer values that are not the usual ones.
_LEAST_FEATURES, _LEAST_VALUES = 50, 20
_MOST_ROWS_PER_FEATURE = 4
# Distances are known to about 6% from this many features, which are picked from a few rows.
_PROBES, _SURVEYED_ROWS = 512, 16
# Beyond this many rows, only exact copies are sought.
_MOST_ROWS = 5000
# Squared distances within a set of replicates are below this share of those to any other row.
_GAP = 1 / 3
# Below this share, rows are copies even if they make up most of a class.
_COPY = 0.01
# A larger set may be a subtype, unless each class has several such sets.
_FEW_ROWS, _SETS_PER_CLASS, _MOST_REPLICATES = 4, 3, 20
# The number of sets that chance may give in a study whose rows are evenly spread.
_CHANCE = 0.001
_NEIGHBOURS = 20
_LEAST_MOVE = 1.0  # the standard deviation of a row's ranks
_ROUNDING = 1e-12
_LEAST_BATCH = 5  # rows, for ranks within it to mean something


def find_replicates(x: Matrix, y: IntArray, batch: IntArray | None = None) -> list[IntArray]:
    """Sets of rows that are replicates. Narrow data have none, as coincidences are common there."""
    count, width = x.shape
    if width < max(_LEAST_FEATURES, count / _MOST_ROWS_PER_FEATURE):
        return []
    block = x.dense(_probes(x))
    sets = _replicates_in(block, y)
    if count <= _MOST_ROWS:
        # Two runs of a sample may differ in gain or in depth, which reorders every feature.
        # A second search is a second chance of coincidence, so it asks for a closer likeness.
        rows = np.flatnonzero(_unusual_values(block) >= _LEAST_VALUES)
        found = _replicates_in(_row_standardised(block[rows]), y[rows], _GAP**2)
        if batch is not None:
            # A sample that was run in two batches is far from itself until they are aligned.
            found += _replicates_in(_ranks_in_batches(block[rows], batch[rows]), y[rows])
        sets += [rows[each] for each in found]
    return list({frozenset(rows): rows for rows in sets}.values())


def _row_standardised(block: FloatArray) -> FloatArray:
    deviations = block - np.nanmean(block, axis=1, keepdims=True)
    return deviations * reciprocal(np.sqrt(np.nanmean(deviations**2, axis=1, keepdims=True)))


def _ranks_in_batches(block: FloatArray, batch: IntArray) -> FloatArray:
    """Each value's place among its batch's, from 0 to 1. Small batches are taken together."""
    batch = np.where(np.bincount(batch)[batch] >= _LEAST_BATCH, batch, -1)
    places, is_gap = np.empty(block.shape), np.isnan(block)
    for own in (batch == number for number in np.unique(batch)):
        ranks = column_ranks(block[own])
        places[own] = (ranks - 0.5) * reciprocal((~is_gap[own]).sum(axis=0))
    return np.where(is_gap, np.nan, places)


def _replicates_in(block: FloatArray, y: IntArray, gap: float = _GAP) -> list[IntArray]:
    if len(block) < 3:
        return []
    if len(block) <= _MOST_ROWS and not _has_close_pair(block):
        return []
    informative = np.flatnonzero(_unusual_values(block) >= _LEAST_VALUES)
    copies = defaultdict(list)
    # Adding zero turns -0.0 into 0.0, so equal rows have equal bytes.
    for row, values in zip(
        informative, np.nan_to_num(block[informative], nan=np.inf) + 0.0, strict=True
    ):
        copies[values.tobytes()].append(row)
    sets = [np.array(rows) for rows in copies.values() if len(rows) > 1]
    distinct = np.array([rows[0] for rows in copies.values()], np.intp)
    if 3 <= len(distinct) <= _MOST_ROWS:
        sets += [distinct[rows] for rows in _near_copies(block[distinct], y[distinct], gap)]
    return sets


def _probes(x: Matrix) -> IntArray:
    """Features spread evenly over the more variable half; of sparse data, the fullest."""
    if x.is_sparse:
        return np.sort(np.argsort(-np.bincount(x.by_row.indices), kind="stable")[:_PROBES])
    few = x.detach(slice(0, len(x), max(1, len(x) // _SURVEYED_ROWS))).dense()
    ranges = np.fmax.reduce(few) - np.fmin.reduce(few)
    order = np.argsort(-ranges)[: max(_PROBES, np.count_nonzero(ranges > 0) // 2)]
    return np.sort(order[:: max(1, len(order) // _PROBES)][:_PROBES])


def _has_close_pair(block: FloatArray) -> bool:
    """A quick look, which spares most data the search: is any row much like another?"""
    if np.isnan(block).any():
        return True
    z = block - block.mean(axis=0)
    z *= reciprocal(np.sqrt(row_norms(z.T)))
    z *= reciprocal(np.sqrt(row_norms(z)))[:, None]
    cosines = z @ z.T
    np.fill_diagonal(cosines, 0)
    return bool(cosines.max() > 1 - 1.5 * _GAP)


def _unusual_values(block: FloatArray) -> IntArray:
    """How many of each row's values are neither missing nor their column's middle value."""
    columns = block.T.copy()
    middle = np.maximum(len(block) - np.isnan(columns).sum(axis=1) - 1, 0) // 2
    columns.sort()
    usual = columns[np.arange(len(columns)), middle]
    return ((block < usual) | (block > usual)).sum(axis=1)


def _near_copies(block: FloatArray, y: IntArray, gap: float) -> list[IntArray]:
    """Rows whose ranks rise and fall together, from feature to feature."""
    seen = (~np.isnan(block)).astype(np.float64)
    counts = seen.sum(axis=1, keepdims=True)
    places = (column_ranks(block) - 0.5) * reciprocal(seen.sum(axis=0)) * seen
    deviations = (places - places.sum(axis=1, keepdims=True) / counts) * seen
    spreads = np.sqrt(row_norms(deviations)[:, None] / counts)
    standardised = deviations * reciprocal(spreads * (spreads > _ROUNDING))
    # Where rows differ mostly in level, their ranks hardly move, and agree by coincidence.
    moves = spreads[:, 0] * len(block) > _LEAST_MOVE
    return [
        rows for rows in _tight_sets(_distances(standardised, seen), y, gap) if moves[rows].all()
    ]


def _distances(z: FloatArray, seen: FloatArray) -> FloatArray:
    """Mean squared differences between standardised rows, over the features that both have."""
    squares, shared = z**2 @ seen.T, seen @ seen.T
    distances = np.maximum(squares + squares.T - 2 * (z @ z.T), 0) * reciprocal(shared)
    # Standardised rows that have nothing to do with each other are 2 apart.
    varies = z.any(axis=1)
    distances = np.where((shared >= _LEAST_VALUES) & np.outer(varies, varies), distances, 2.0)
    np.fill_diagonal(distances, 0)
    return distances


def _tight_sets(squared: FloatArray, y: IntArray, gap: float) -> list[IntArray]:
    """Small clusters that stand farther apart than chance allows in data of this dimension."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    count, class_sizes = len(squared), np.bincount(y)
    gap = min(gap, (_CHANCE / count) ** (2 / _dimension(squared)))
    members, sets = {row: [row] for row in range(count)}, []
    # Single linkage joins each cluster at its distance from the nearest other row.
    for number, (left, right, apart, size) in enumerate(linkage(squareform(squared, checks=False))):
        sides = [members.pop(int(side), []) for side in (left, right)]
        # Any two rows of a tight cluster are close, and most clusters fail on the first two.
        close = (
            side for side in sides if len(side) > 1 and squared[side[0], side[1]] < gap * apart
        )
        for rows in map(np.array, close):
            is_class = (2 * np.bincount(y[rows], minlength=len(class_sizes)) > class_sizes).any()
            if squared[np.ix_(rows, rows)].max() < (min(gap, _COPY) if is_class else gap) * apart:
                sets.append(rows)
        if size <= _MOST_REPLICATES:
            members[count + number] = sides[0] + sides[1]
    is_replicated = len(sets) >= _SETS_PER_CLASS * len(class_sizes)
    return [rows for rows in sets if is_replicated or len(rows) <= _FEW_ROWS]


def _dimension(squared: FloatArray) -> float:
    """In m dimensions, k log(d[k + 1] / d[k]) over neighbours k is exponential with mean 1 / m.

    Its median is not moved by the jumps between clusters.
    """
    count = min(_NEIGHBOURS, len(squared) - 1)
    nearest = np.sort(np.partition(squared, count, axis=1)[:, : count + 1], axis=1)[:, 1:]
    steps = np.diff(np.log(nearest + 1e-12), axis=1) / 2 * np.arange(1, count)
    return float(np.log(2) / max(np.median(steps), 1e-9))
