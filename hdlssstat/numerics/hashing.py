"""Numbers that behave like random draws, but are fixed by the data's own content.

A row then gets the same draws whenever it is met, whatever rows are beside it and however the
columns are ordered.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices

Words = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
# A binomial with a larger mean is as good as normal, once its skew is allowed for.
_EXACT_MEAN = 20.0
_BLOCK = CACHE_CELLS // 4


def scrambled(words: Any) -> Words:
    mixed = np.array(words, np.uint64, order="C")
    for part in slices(mixed.size, _BLOCK):
        block = mixed.reshape(-1)[part]
        for _ in range(3):
            block ^= block >> np.uint64(32)
            block *= _GOLDEN
    return mixed


def uniforms(words: Words) -> FloatArray:
    """A number in (0, 1) for each word."""
    return ((scrambled(words) >> np.uint64(12)) + 0.5) / 2.0**52


def column_keys(rows: IntArray, columns: IntArray, values: Any, width: int) -> Words:
    """A key for each column, from the whole-numbered values that it has in these cells."""
    of_rows = scrambled(np.arange(rows.max(initial=0) + 1) + 1)
    return _sums(columns, scrambled(of_rows[rows] + scrambled(values)), width)


def cell_uniforms(rows: IntArray, keys: Words, values: Any) -> FloatArray:
    """A number in (0, 1) for each cell, from its column's key and all its row's keys and values."""
    row_keys = _sums(rows, scrambled(keys + scrambled(values)), int(rows.max(initial=0)) + 1)
    return uniforms(row_keys[rows] + keys)


def binomial_quantiles(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """Binomial draws from uniform ones, many times quicker than SciPy's exact quantiles."""
    draws = np.empty(len(uniform))
    for part in slices(len(draws), _BLOCK):
        draws[part] = _binomial_block(uniform[part], trials[part], chance[part])
    return draws


def _binomial_block(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    rarer = np.minimum(chance, 1 - chance)
    is_large, draws = trials * rarer > _EXACT_MEAN, np.empty(len(uniform))
    for draw, chosen in ((_nearly_normal, is_large), (_summed, ~is_large)):
        own = np.flatnonzero(chosen)
        draws[own] = draw(uniform[own], trials[own], rarer[own])
    draws = np.minimum(np.maximum(draws, 0), trials)
    return draws + (chance > 0.5) * (trials - 2 * draws)


def _nearly_normal(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    mean, z = trials * chance, special.ndtri(uniform)
    return np.rint(mean + z * np.sqrt(mean * (1 - chance)) + (1 - 2 * chance) * (z * z - 1) / 6)


def _summed(uniform: FloatArray, trials: FloatArray, chance: FloatArray) -> FloatArray:
    """The probabilities are summed, one count at a time."""
    mass, odds = np.exp(trials * np.log1p(-chance)), chance / (1 - chance)
    left, count, draws, pending = uniform - mass, 0, np.zeros(len(mass)), np.arange(len(mass))
    while len(kept := np.flatnonzero((left > 0) & (mass > 0))):
        pending, left, mass = pending[kept], left[kept], mass[kept]
        trials, odds = trials[kept], odds[kept]
        # Picking out the unfinished cells costs more than a step, so it is done ever more seldom.
        steps = np.zeros(len(kept), np.uint8)
        for count in range(count + 1, count + 3 + min(count // 2, 8)):  # noqa: B020
            steps += (left > 0) & (mass > 0)
            mass = mass * (trials - (count - 1)) / count * odds
            left -= mass
        draws[pending] += steps
    return draws


def _sums(index: IntArray, words: Words, size: int) -> Words:
    """Sums modulo 2**64, which are exact and so the same in any order."""
    totals = np.zeros(size, np.uint64)
    np.add.at(totals, index, words)
    return totals
