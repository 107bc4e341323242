"""What R's reticulate does to values on their way here, and how to notice it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, OptionError

# R stores a missing integer as the least 32-bit one, and reticulate passes that on.
INTEGER_NA = -(2**31)
_FROM_R: ContextVar[bool] = ContextVar("from_r")


@contextmanager
def values_from_r(are_from_r: bool) -> Iterator[None]:
    """Say where values come from. Otherwise all do from R, whenever R has started this Python."""
    token = _FROM_R.set(are_from_r)
    try:
        yield
    finally:
        _FROM_R.reset(token)


def with_integer_na(values: np.ndarray) -> np.ndarray:
    """The numbers, with NaN where R had a missing integer."""
    if values.dtype.kind in "fi" and _is_host() and (values == INTEGER_NA).any():
        return np.where(values == INTEGER_NA, np.nan, values)
    return values


def with_missing_labels(vector: pd.Series, what: str, is_bare: bool) -> pd.Series:
    """The same for labels or groups. A bare R vector's NA cannot be told from the text "NA"."""
    if not _is_host():
        return vector
    if is_bare and vector.isin(["NA"]).any():
        raise DataError(
            f'The {what} hold "NA", which is how a missing value in a bare R vector arrives. Pass '
            "them as data.frame(y), which keeps the two apart, or use the R package."
        )
    return vector.astype("Int64").replace(INTEGER_NA, None) if _has_integer_na(vector) else vector


def require_names(option: str, values: list[object]) -> None:
    """An R vector arrives without its names, and a bare factor without the order of its levels."""
    if _is_host() and len(set(map(repr, values))) > 1:
        raise OptionError(
            f"From R, give `{option}` as a named list, such as list(a = 0.2, b = 0.8): a vector "
            "loses its names on the way."
        )


def keep_text_convertible() -> None:
    """With pyarrow installed, pandas 3 stores text in arrays that reticulate cannot convert."""
    if _is_host():
        pd.set_option("mode.string_storage", "python")


def _has_integer_na(vector: pd.Series) -> bool:
    return vector.dtype.kind == "i" and bool((vector == INTEGER_NA).any())


def _is_host() -> bool:
    return _FROM_R.get("rpytools" in sys.modules)
