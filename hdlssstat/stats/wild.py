"""What a wild value is: one that lies four times as far out as ordinary values reach."""

from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, median

_FACTOR = 4
# In standard deviations, how far ordinary values reach: a summary of a whole row, which averages
# many cells; a normal cell; and a cell of data whose tails have not been seen.
ROW_REACH, NORMAL_REACH, _UNSEEN_REACH = 1.5, 5, 10
_NORMAL_DEVIATION = 0.8  # the mean absolute one, in standard deviations


def wild_limit(reach: Any) -> Any:
    """The distance beyond which a value is wild, if ordinary ones reach so far."""
    return _FACTOR * reach


def wild_in_cohort(values: FloatArray, sd: FloatArray) -> tuple[BoolArray, BoolArray]:
    """A cohort's wild rows, and the lone wild cells of its other rows."""
    sizes = np.abs(values - median(values.T)) / sd
    usual = max(float(np.median(sizes.mean(axis=1))), _NORMAL_DEVIATION)
    # A case of a rare class is far out too, but alone it does not outweigh its whole cohort.
    rows = median(sizes) > max(wild_limit(usual), len(values) ** 0.5)
    cells = sizes > wild_limit(_UNSEEN_REACH * usual / _NORMAL_DEVIATION)
    cells &= ~rows[:, None]
    # A batch may rightly be far more variable in some feature, but then in many of its rows.
    return rows, cells & (cells.sum(axis=0) == 1)
