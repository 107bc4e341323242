"""Recognising training rows among new ones, by a short hash of each."""

from hashlib import blake2b

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray
from hdlssstat.numerics.hashing import Words
from hdlssstat.numerics.matrix import Matrix

# A row with this many fractions, or whole numbers such as genotypes, is matched by no coincidence.
_LEAST_VALUES, _LEAST_WHOLE = 4, 30
# Up to this many features, as in a panel, a row is also judged by how rare its values are.
_NARROW = 100
# The chance that a new row may have of matching some training row by coincidence.
_CHANCE = 1e-4


def row_hashes(x: Matrix) -> Words:
    """They are taken in single precision, so that they survive a trip through a text file."""
    hashes = np.zeros(len(x), np.uint64)
    for rows, block in x.row_blocks():
        with np.errstate(over="ignore"):
            values = np.nan_to_num(block.astype("<f4") + np.float32(0), nan=np.inf)
        for number, row in enumerate(values, rows.start):
            hashes[number] = int.from_bytes(blake2b(row.tobytes(), digest_size=8).digest())
    return hashes


def training_hashes(x: Matrix) -> Words:
    """Zero for a row that a new one could equal by coincidence."""
    is_telling = np.zeros(len(x), dtype=bool)
    if x.shape[1] == 0:
        return np.zeros(len(x), np.uint64)
    for rows, block in x.row_blocks():
        fractions = (np.abs(block - np.rint(block)) > 0).sum(axis=1)
        filled = np.count_nonzero(block, axis=1)
        is_telling[rows] = (fractions >= _LEAST_VALUES) | (filled >= _LEAST_WHOLE)
    if x.shape[1] <= _NARROW and not is_telling.all():
        is_telling |= _are_rare(x.dense())
    return row_hashes(x) * is_telling


def _are_rare(values: FloatArray) -> BoolArray:
    """A repeated value is as likely as its share of rows; any other, as a tie in its feature."""
    count = len(values)
    chance = np.ones(count)
    for column in values.T:
        _, place, sizes = np.unique(column, return_inverse=True, return_counts=True)
        tie = (sizes @ (sizes - 1) + 2) / (count * (count - 1) + 2)
        chance *= np.where(sizes > 1, sizes / count, np.minimum(tie, 1 / count))[place]
    return count * chance < _CHANCE
