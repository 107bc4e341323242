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
