"""How many of a row's gaps may take constants, before their number would show its class."""

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, reciprocal, row_norms
from hdlssstat.procedure.sample import Sample
from hdlssstat.stats.association import (
    batch_means,
    centred_ranks,
    mixed_batches,
    places_in_batches,
    probability_real,
    rank_share,
)

# Constants are limited until their number can be expected to give an AUC within this of 0.5.
_TOLERATED_AUC = 0.05
_AMPLE_BATCH = 20


def cap_on_constants(shares: FloatArray, sample: Sample, size: int | None) -> float:
    """The greatest cap under which the rows' shares of gaps say little about their class.

    Rows are compared only within batches: in all of them together, and in each. A panel of `size`
    features sees only its own gaps, which say less.
    """
    y, batch = sample.y, sample.batch
    ample = [] if batch is None else _ample_batches(y, batch)
    caps = [_cap_among(shares[rows], y[rows], None, size) for rows in ample]
    return min([_cap_among(shares, y, batch, size), *caps])


def _ample_batches(y: IntArray, batch: IntArray) -> list[IntArray]:
    """In smaller ones, some association would be found by chance."""
    return [rows for rows in mixed_batches(y, batch) if len(rows) >= _AMPLE_BATCH]


def _cap_among(shares: FloatArray, y: IntArray, batch: IntArray | None, size: int | None) -> float:
    """The same for one way of comparing the rows: all together, or each within its batch.

    What shares say is the AUC of a class against the rest, less 0.5, times the probability that it
    is not chance. So the cap falls gradually as the association grows.
    """

    def compared(values: FloatArray) -> FloatArray:
        return values if batch is None else places_in_batches(values, batch)

    count, (_, y, sizes) = len(y), np.unique(y, return_inverse=True, return_counts=True)
    is_real = probability_real(rank_share(compared(shares), y), count, len(sizes) - 1)
    for cap in [np.inf, *np.unique(shares)[::-1]]:
        capped = np.minimum(shares, cap)
        excess = np.abs(np.bincount(y, centred_ranks(compared(capped)))) / (sizes * (count - sizes))
        if size is not None:
            excess = np.minimum(excess, _excess_among(size, capped, y, batch))
        if is_real * sizes @ excess / count <= _TOLERATED_AUC:
            break
    return float(cap)


def _excess_among(size: int, shares: FloatArray, y: IntArray, batch: IntArray | None) -> FloatArray:
    """Each class's AUC less 0.5, from the gaps in so many features, which vary as binomials."""
    batch, classes = 0 * y if batch is None else batch, indicator(y, y.max() + 1)
    means = batch_means(shares, batch)
    # Regressing the shares on a class, within batches, gives its difference from the others.
    classes -= batch_means(classes, batch)
    differences = shares @ classes * reciprocal(row_norms(classes.T))
    noise = np.sqrt(2 * np.mean(means * (1 - means), keepdims=True) / size)
    return special.ndtr(np.abs(differences) * reciprocal(noise)) - 0.5
