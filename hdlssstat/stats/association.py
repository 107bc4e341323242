"""Whether something about the rows, other than their features, is associated with their class."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator

# The p-value below which an association with class is reported. It is tested on every fit, so it
# must seldom be found by chance.
SIGNIFICANT = 0.01
# The test of spread is a second test of every fit, and must add little to the first's false alarms.
_SPREAD_PENALTY = 10


class Association(NamedTuple):
    """One way in which a nuisance may differ between classes."""

    kind: Literal["level", "spread", "within batches"]
    pvalue: float
    auc: float  # for the class that it tells best from the others


def associations(
    values: FloatArray, y: IntArray, batch: IntArray | None = None
) -> list[Association]:
    """Rank tests against class: of the values, of how extreme they are, and within any batches.

    A class from two runs may be both higher and lower than another.
    """
    extremes = np.abs(centred_ranks(values))
    spread = min(1.0, _SPREAD_PENALTY * kruskal_wallis(extremes, y))
    found = [
        Association("level", kruskal_wallis(values, y), class_auc(values, y)),
        Association("spread", spread, class_auc(extremes, y)),
    ]
    if batch is not None and (batches := mixed_batches(y, batch)):
        # The batches may share an association, or each have its own.
        places, mixed = places_in_batches(values, batch), np.concatenate(batches)
        statistic = sum((len(rows) - 1) * rank_share(values[rows], y[rows]) for rows in batches)
        df = sum(len(np.unique(y[rows])) - 1 for rows in batches)
        areas = [len(rows) * class_auc(values[rows], y[rows]) for rows in batches]
        pvalue, auc = min(
            (kruskal_wallis(places, y), class_auc(places[mixed], y[mixed])),
            (float(special.chdtrc(df, statistic)), sum(areas) / len(mixed)),
        )
        found.append(Association("within batches", min(1.0, 2 * pvalue), auc))
    return found


def categorical_association(counts: IntArray) -> Association:
    """Pearson's χ² test of a table of categories by classes, and the AUC of the category alone."""
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    pvalue = special.chdtrc(df, ((counts - expected) ** 2 / expected).sum()) if df else 1.0
    category, y = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    shares = (counts / counts.sum(axis=1, keepdims=True))[category]
    auc = max(class_auc(own, (y == k).astype(np.intp)) for k, own in enumerate(shares.T))
    return Association("level", float(pvalue), auc)


def class_auc(values: FloatArray, y: IntArray) -> float:
    """The largest AUC that the values give any class against the others, either way up."""
    sizes = np.bincount(y)
    pairs = np.maximum(sizes * (len(y) - sizes), 1)
    return float(0.5 + (np.abs(np.bincount(y, centred_ranks(values))) / pairs).max())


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
    df = max(1, len(np.unique(y)) - 1)
    return float(special.chdtrc(df, (len(y) - 1) * rank_share(values, y)))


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


def batch_means(values: FloatArray, batch: IntArray) -> FloatArray:
    """For each row, the mean of the values in its batch."""
    members = indicator(batch, batch.max(initial=0) + 1)
    return (values.T @ members / members.sum(axis=0).clip(1)).T[batch]


def probability_real(explained: float, rows: int, parameters: int) -> float:
    """The probability, by BIC from even odds, that a share of variance explained is not chance."""
    gain = -rows * np.log(max(1 - explained, 1e-12))
    return float(special.expit((gain - parameters * np.log(rows)) / 2))


def class_mixes(y: IntArray, batch: IntArray, n_classes: int) -> IntArray:
    """Batches by classes."""
    cells = np.bincount(batch * n_classes + y, minlength=(batch.max() + 1) * n_classes)
    return cells.reshape(-1, n_classes)
