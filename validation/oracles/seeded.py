"""What a seed is defined to give, written out again so that no expected value needs the package.

These are for rows without groups or batches.
"""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray

Fold = tuple[IntArray, IntArray]  # the rows that are tested, and those that are trained on
_WORD = 2**64


def dealt(codes: IntArray, count: int, repeat: int = 0, seed: int = 0) -> list[Fold]:
    """Shuffled rows are sorted by class, in order of first appearance, and dealt like cards."""
    shuffled = np.random.default_rng([seed, repeat]).permutation(len(codes))
    pack = sorted(shuffled, key=lambda row: list(codes).index(codes[row]))
    hands = (np.sort(pack[start::count]) for start in range(min(count, len(codes))))
    return [(hand, np.setdiff1d(pack, hand)) for hand in hands]


def levelled(codes: IntArray, count: int, seed: int = 0) -> list[Fold]:
    """Inner folds. Each sets more rows aside, until it trains on as few of each class as any."""
    folds = dealt(codes, count, seed=seed)
    random, classes, found = np.random.default_rng([seed, 0, 2]), np.unique(codes), []
    sizes = [max(2, min(np.sum(codes[kept] == k) for _, kept in folds)) for k in classes]
    for test, kept in folds:
        shuffled = random.permutation(kept)
        last = (shuffled[codes[shuffled] == k][-size:] for k, size in enumerate(sizes))
        found.append((test, np.sort(np.concatenate(list(last)))))
    return found


def permuted(codes: IntArray, draw: int, seed: int = 0) -> IntArray:
    return np.random.default_rng([seed, draw, 1]).permutation(codes)


def landmarks(codes: IntArray, x: FloatArray, count: int, seed: int = 0) -> IntArray:
    """Each class's share of the rows, and at least two, evenly spaced along a random direction."""
    along, chosen = x @ np.random.default_rng(seed).standard_normal(x.shape[1]), []
    for k, size in enumerate(np.bincount(codes)):
        ordered = sorted(np.flatnonzero(codes == k), key=along.item)
        share = min(size, max(2, round(count * size / len(codes))))
        chosen += [ordered[(2 * i + 1) * size // (2 * share)] for i in range(share)]
    return np.sort(chosen)


def in_turn(codes: IntArray, count: int, seed: int = 0) -> IntArray:
    """At most `count` shuffled rows, taken from each class in turn."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    turns = [
        (turn, k, row)
        for k, code in enumerate(dict.fromkeys(codes))
        for turn, row in enumerate(shuffled[codes[shuffled] == code])
    ]
    return np.sort([row for _, _, row in sorted(turns)[:count]])


def column_keys(whole: np.ndarray) -> list[int]:
    """A hash of each column's cells, with their row numbers."""
    return [_mixed(sum(_mixed(i + 1) * int(v) for i, v in enumerate(own))) for own in whole.T]


def row_uniforms(whole: np.ndarray, keys: list[int]) -> FloatArray:
    """A number for each cell of a row, from its column's key and a hash of the row."""
    own = sum(_mixed(key + _mixed(int(v))) for key, v in zip(keys, whole, strict=True) if v)
    return np.array([uniform(own + key) for key in keys])


def uniform(word: int) -> float:
    return (_mixed(word) // 2**12 + 0.5) / 2**52


def _mixed(word: int) -> int:
    word %= _WORD
    for _ in range(3):
        word = (word ^ word // 2**32) * 0x9E3779B97F4A7C15 % _WORD
    return word
