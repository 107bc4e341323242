"""Whether something about the rows, other than their features, is tied to their class."""

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray

# The p-value below which a tie to class is reported and acted on. It is tested on every fit, so it
# must seldom be found by chance.
PLAINLY_TIED = 0.01


def centred_ranks(values: FloatArray) -> FloatArray:
    """Midranks, less their mean."""
    ordered = np.sort(values)
    below = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return (below - len(values)) / 2


def rank_share(values: FloatArray, y: IntArray) -> float:
    """The share of the variance of the values' ranks that lies between classes."""
    ranks = centred_ranks(values)
    between = (np.bincount(y, ranks) ** 2 / np.maximum(1, np.bincount(y))).sum()
    return float(between / (ranks @ ranks)) if ranks.any() else 0.0


def kruskal_wallis(values: FloatArray, y: IntArray) -> float:
    """The p-value for the null that the values are alike in every class."""
    return float(special.chdtrc(len(np.unique(y)) - 1, (len(y) - 1) * rank_share(values, y)))


def mixed_batches(y: IntArray, batch: IntArray) -> list[IntArray]:
    """The rows of each batch that holds more than one class."""
    batches = (np.flatnonzero(batch == number) for number in np.unique(batch))
    return [rows for rows in batches if np.ptp(y[rows])]


def places_in_batches(values: FloatArray, batch: IntArray) -> FloatArray:
    """Each value's place among its batch's, from -0.5 to 0.5."""
    places = np.empty(len(values))
    for own in (batch == number for number in np.unique(batch)):
        places[own] = centred_ranks(values[own]) / own.sum()
    return places


def within_batches(values: FloatArray, y: IntArray, batch: IntArray | None) -> float:
    """The p-value for the null that the values are alike in the classes of each batch.

    It is twice the smaller of two: for a tie that the batches share, and for one that they do not.
    """
    batches = [] if batch is None else mixed_batches(y, batch)
    if batch is None or not batches:
        return 1.0
    statistic = sum((len(rows) - 1) * rank_share(values[rows], y[rows]) for rows in batches)
    df = sum(len(np.unique(y[rows])) - 1 for rows in batches)
    common = kruskal_wallis(places_in_batches(values, batch), y)
    return min(1.0, 2 * common, 2 * float(special.chdtrc(df, statistic)))


def independence(counts: IntArray) -> float:
    """The p-value of Pearson's χ² test of a table of counts."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(special.chdtrc(df, ((counts - expected) ** 2 / expected).sum())) if df else 1.0


def probability_real(explained: float, rows: int, parameters: int) -> float:
    """The probability, by BIC from even odds, that a share of variance explained is not chance."""
    gain = -rows * np.log(max(1 - explained, 1e-12))
    return float(special.expit((gain - parameters * np.log(rows)) / 2))


def class_mixes(y: IntArray, batch: IntArray, n_classes: int) -> IntArray:
    """Batches by classes."""
    cells = np.bincount(batch * n_classes + y, minlength=(batch.max() + 1) * n_classes)
    return cells.reshape(-1, n_classes)
