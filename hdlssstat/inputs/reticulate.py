"""What R's reticulate does to values on their way here, and how to notice it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import pandas as pd

from hdlssstat.errors import DataError, OptionError

_FROM_R: ContextVar[bool] = ContextVar("from_r")


@contextmanager
def values_from_r(are_from_r: bool) -> Iterator[None]:
    """Say where values come from. Otherwise all do from R, whenever R has started this Python."""
    token = _FROM_R.set(are_from_r)
    try:
        yield
    finally:
        _FROM_R.reset(token)


def refuse_bare_na(values: list[object], what: str) -> None:
    """A bare R vector's NA cannot be told from the text "NA"."""
    if _is_host() and any(isinstance(value, str) and value == "NA" for value in values):
        raise DataError(
            f'The {what} hold "NA", which is how a missing value in a bare R vector arrives. Pass '
            "them as data.frame(y), which keeps the two apart, or use the R package."
        )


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


def _is_host() -> bool:
    return _FROM_R.get("rpytools" in sys.modules)
