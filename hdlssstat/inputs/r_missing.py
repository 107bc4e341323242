"""R's missing integer and missing text, which reticulate and rpy2 hand over as values."""

from typing import Any

import numpy as np
import pandas as pd

# R stores a missing integer or logical as the least 32-bit integer.
_INTEGER_NA = np.float64(-(2**31))
# How rpy2's object for missing text prints, and so what it becomes in an array of text.
_TEXT_NA = "NA_character_"


def numbers_with_gaps(values: np.ndarray) -> np.ndarray:
    """The numbers, with NaN where R had a missing integer."""
    # The least value is found without a copy, which a mapped file may be too large for.
    if values.size and np.fmin.reduce(values, axis=None) <= _INTEGER_NA:
        is_gap = values == _INTEGER_NA
        return np.where(is_gap, np.nan, values) if is_gap.any() else values
    return values


def vector_with_gaps(vector: pd.Series) -> pd.Series:
    """The values, missing where R's were. Whole numbers stay whole."""
    if isinstance(vector.dtype, pd.CategoricalDtype):
        levels = vector.cat.categories
        return vector.cat.set_categories(levels[~_are_gaps(levels)])
    is_gap = _are_gaps(vector)
    if not is_gap.any():
        return vector
    return (vector.astype("Int64") if vector.dtype.kind == "i" else vector).mask(is_gap)


def frame_with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """The same for each column. Columns of floats are left to `numbers_with_gaps`."""
    kinds = np.array([kind.kind for kind in frame.dtypes])
    suspects = kinds == "O"
    if (is_whole := kinds == "i").any():
        suspects[is_whole] = (frame.iloc[:, is_whole].min() <= _INTEGER_NA).fillna(False)
    mended = frame.copy(deep=False) if suspects.any() else frame
    for place in np.flatnonzero(suspects).tolist():
        if _are_gaps(column := frame.iloc[:, place]).any():
            mended.isetitem(place, vector_with_gaps(column).array)
    return mended


def _are_gaps(values: pd.Series | pd.Index) -> np.ndarray:
    if values.dtype.kind in "fi":
        return np.asarray(values.to_numpy(np.float64, na_value=np.nan) == _INTEGER_NA)
    return np.array([_is_gap(cell) for cell in values.to_numpy(object)], dtype=bool)


def _is_gap(cell: Any) -> bool:
    if isinstance(cell, int | float | np.number):
        return bool(cell == -(2**31))
    return str(cell) == _TEXT_NA
