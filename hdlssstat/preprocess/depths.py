"""How far sequencing depth is tied to class, and the depths at which it would not be."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.stats.association import (
    PLAINLY_TIED,
    centred_ranks,
    kruskal_wallis,
    mixed_batches,
    places_in_batches,
    rank_share,
)

# A second test of every fit must seldom add to the false alarms of the first.
_PLAINLY_SPREAD = PLAINLY_TIED / 10


def levelled_depths(
    depths: FloatArray, y: IntArray, batch: IntArray | None
) -> tuple[FloatArray, float]:
    """The depths to thin to, and the share of the classes' differences that this removes.

    Rows are compared within batches, so depth must be level there too.
    """
    tie = _tie(depths, y)
    targets, ties = depths * (_shallowest(depths, y) / depths) ** tie, np.zeros(len(y))
    if batch is not None:
        common = _tie(places_in_batches(targets, batch), y)
        for rows in mixed_batches(y, batch):
            ties[rows] = max(common, _tie(targets[rows], y[rows]))
            targets[rows] *= (_shallowest(targets[rows], y[rows]) / targets[rows]) ** ties[rows]
    return targets, max(tie, float(ties.mean()))


def telling_depths(depths: FloatArray, y: IntArray) -> FloatArray:
    """The depths; or how far each is from the middle, if the classes differ plainly in that.

    A class from two runs may be both deeper and shallower than another.
    """
    extremes = np.abs(centred_ranks(depths))
    is_plain = kruskal_wallis(extremes, y) < min(_PLAINLY_SPREAD, kruskal_wallis(depths, y))
    return extremes if is_plain else depths


def _tie(depths: FloatArray, y: IntArray) -> float:
    """The share of the classes' differences in depth that chance does not explain: 1 - 1 / F."""
    between, classes = rank_share(telling_depths(depths, y), y), len(np.unique(y))
    if not (1 < classes < len(y) and between > 0):
        return 0.0
    return max(0.0, 1 - (1 - between) / (len(y) - classes) * (classes - 1) / between)


def _shallowest(depths: FloatArray, y: IntArray) -> FloatArray:
    """For each row, the least depth that any class has at the row's place in its own class."""
    classes, places = [y == k for k in np.unique(y)], np.empty(len(y))
    for rows in classes:
        places[rows] = 0.5 + centred_ranks(depths[rows]) / rows.sum()
    return np.min([np.quantile(depths[rows], places, method="hazen") for rows in classes], axis=0)
