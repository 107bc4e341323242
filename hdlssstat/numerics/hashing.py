"""Numbers that behave like random draws, but are fixed by the data's own content.

A row then gets the same draws whenever it is met, whatever rows are beside it and however the
columns are ordered.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hdlssstat.numerics.arrays import FloatArray, IntArray

Words = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
# A binomial with a larger mean is as good as normal, once its skew is allowed for.
_EXACT_MEAN = 20.0


def scrambled(words: Any) -> Words:
    mixed = np.array(words, np.uint64)
    for _ in range(3):
        mixed ^= mixed >> np.uint64(32)
        mixed *= _GOLDEN
    return mixed


def uniforms(words: Words) -> FloatArray:
    """A number in (0, 1) for each word."""
    return ((scrambled(words) >> np.uint64(12)) + 0.5) / 2.0**52


def column_keys(table: Any) -> Words:
    """A key for each column of a dense or sparse table, from its rounded cells."""
    of_rows, whole = scrambled(np.arange(table.shape[0]) + 1), np.rint(table).astype(np.uint64)
    if sparse.issparse(whole):
        return scrambled(of_rows @ whole)
    return scrambled(np.einsum("i,ij->j", of_rows, whole))  # `@` is slow for integers


def cell_uniforms(rows: IntArray, keys: Words, values: Any) -> FloatArray:
    """A number in (0, 1) for each cell, from its column's key and all its row's keys and values."""
    row_keys = np.zeros(rows.max(initial=0) + 1, np.uint64)
    # Sums modulo 2**64 are exact, and so the same in any order.
    np.add.at(row_keys, rows, scrambled(keys + scrambled(values)))
    return uniforms(row_keys[rows] + keys)


def binomial_quantiles(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """Binomial draws from uniform ones, many times quicker than SciPy's exact quantiles."""
    rarer = np.minimum(chance, 1 - chance)
    is_small = trials * rarer <= _EXACT_MEAN
    draws, large = _summed(uniform, trials * is_small, rarer), np.flatnonzero(~is_small)
    draws[large] = _nearly_normal(uniform[large], trials[large], rarer[large]).clip(0)
    draws = np.minimum(draws, trials)
    return np.where(chance > 0.5, trials - draws, draws)


def _nearly_normal(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    mean, z = trials * chance, special.ndtri(uniform)
    return np.rint(mean + z * np.sqrt(mean * (1 - chance)) + (1 - 2 * chance) * (z * z - 1) / 6)


def _summed(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """The probabilities are summed, one count at a time."""
    mass, odds = np.exp(trials * np.log1p(-chance)), chance / (1 - chance)
    return _counted_on(0, uniform - mass, mass, (trials + 1) * odds, odds)


def _counted_on(
    reached: int, left: FloatArray, mass: FloatArray, first: FloatArray, odds: FloatArray
) -> FloatArray:
    """How many more counts use up what is `left`. Each step scales the last one's `mass`."""
    # Picking out the unfinished cells costs more than a step, so it is done ever more seldom.
    steps, last = np.zeros(len(left), np.uint8), reached + min(3 + reached // 2, 20)
    for count in range(reached + 1, last + 1):
        steps += left > 0
        mass *= first * (1 / count) - odds
        left -= mass
    draws = steps.astype(np.float64)
    if len(kept := np.flatnonzero((left > 0) & (mass > 0))):
        draws[kept] += _counted_on(last, *(each.take(kept) for each in (left, mass, first, odds)))
    return draws
