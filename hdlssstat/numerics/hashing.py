"""Numbers that behave like random draws, but are fixed by the data's own content.

A row then gets the same draws whenever it is met, whatever rows are beside it and however the
columns are ordered.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray

Words = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
# A binomial with a larger mean is as good as normal, once its skew is allowed for.
_EXACT_MEAN = 20.0


def scrambled(words: Any) -> Words:
    words = np.asarray(words).astype(np.uint64)
    for _ in range(3):
        # The operator would warn of the overflow, which is meant, when given a single number.
        words = np.multiply(words ^ (words >> np.uint64(32)), _GOLDEN)
    return words


def uniforms(words: Words) -> FloatArray:
    """A number in (0, 1) for each word."""
    return ((scrambled(words) >> np.uint64(12)) + 0.5) / 2.0**52


def column_keys(rows: IntArray, columns: IntArray, values: Any, width: int) -> Words:
    """A key for each column, from the whole-numbered values that it has in these cells."""
    return _sums(columns, scrambled(scrambled(rows + 1) + scrambled(values)), width)


def cell_uniforms(rows: IntArray, keys: Words, values: Any) -> FloatArray:
    """A number in (0, 1) for each cell, from its column's key and all its row's keys and values."""
    row_keys = _sums(rows, scrambled(keys + scrambled(values)), int(rows.max(initial=0)) + 1)
    return uniforms(row_keys[rows] + keys)


def binomial_quantiles(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """Binomial draws from uniform ones, many times quicker than SciPy's exact quantiles."""
    rarer = np.minimum(chance, 1 - chance)
    mean, z = trials * rarer, special.ndtri(uniform)
    skew = (1 - 2 * rarer) * (z * z - 1) / 6
    draws = np.where(mean > _EXACT_MEAN, np.rint(mean + z * np.sqrt(mean * (1 - rarer)) + skew), 0)
    # The others sum their probabilities, one count at a time.
    pending = np.flatnonzero(mean <= _EXACT_MEAN)
    mass = np.exp(trials[pending] * np.log1p(-rarer[pending]))
    left, count = uniform[pending] - mass, 0
    while (goes_on := (left > 0) & (mass > 0)).any():
        pending, count = pending[goes_on], count + 1
        odds = rarer[pending] / (1 - rarer[pending])
        mass = mass[goes_on] * (trials[pending] - count + 1) / count * odds
        left, draws[pending] = left[goes_on] - mass, count
    draws = np.clip(draws, 0, trials)
    return np.where(chance > 0.5, trials - draws, draws)


def _sums(index: IntArray, words: Words, size: int) -> Words:
    """Sums modulo 2**64, which are exact and so the same in any order."""
    totals = np.zeros(size, np.uint64)
    np.add.at(totals, index, words)
    return totals
