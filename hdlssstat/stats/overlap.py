"""Recognising training rows among new ones, by a short hash of each."""

from hashlib import blake2b

import numpy as np

from hdlssstat.numerics.hashing import Words
from hdlssstat.numerics.matrix import Matrix

# Rows with fewer distinct values than this may agree by coincidence, and get the hash zero.
_LEAST_VALUES = 4
# Whole numbers, such as genotypes, agree by coincidence unless there are this many of them.
_LEAST_WHOLE = 30


def row_hashes(x: Matrix) -> Words:
    """They are taken in single precision, so that they survive a trip through a text file."""
    hashes = np.zeros(len(x), np.uint64)
    if x.shape[1] < _LEAST_VALUES:
        return hashes
    for rows, block in x.row_blocks():
        with np.errstate(over="ignore"):
            values = np.nan_to_num(block.astype("<f4") + np.float32(0), nan=np.inf)
        for number, row in enumerate(values, rows.start):
            filled = row[row != 0]
            if (
                len(filled) >= _LEAST_WHOLE
                or np.count_nonzero(filled != np.rint(filled)) >= _LEAST_VALUES
            ):
                hashes[number] = int.from_bytes(blake2b(row.tobytes(), digest_size=8).digest())
    return hashes
