"""Checks on option values, with messages that say what is allowed."""

import difflib
import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from hdlssstat.errors import OptionError


def number(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, ends included."""
    if not (_is_number(value) and low <= value <= high):
        allowed = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise OptionError(f"`{name}` must be a number {allowed}, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite number above zero."""
    if not (_is_number(value) and value > 0):
        raise OptionError(f"`{name}` must be a number above 0, not {value!r}.")
    return float(value)


def probability(name: str, value: Any) -> float:
    """A number between 0 and 1, ends excluded."""
    if not (_is_number(value) and 0 < value < 1):
        raise OptionError(f"`{name}` must be a number between 0 and 1, such as 0.9, not {value!r}.")
    return float(value)


def whole(name: str, value: Any, low: int = 1) -> int:
    """A whole number of at least `low`. R sends 5 as 5.0, so that counts."""
    if not (_is_number(value) and value == int(value) and value >= low):
        raise OptionError(f"`{name}` must be a whole number of at least {low}, not {value!r}.")
    return int(value)


def optional_whole(name: str, value: Any, low: int = 1) -> int | None:
    """None, or a whole number of at least `low`."""
    return None if value is None else whole(name, value, low)


def workers(n_jobs: Any) -> int:
    """A number of workers, or -1 for every core."""
    return -1 if n_jobs == -1 else whole("n_jobs", n_jobs)


def flag(name: str, value: Any) -> bool:
    """True or False, and nothing that merely looks like one."""
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"`{name}` must be True or False, not {value!r}.")
    return bool(value)


def choice(name: str, value: Any, allowed: Iterable[str]) -> Any:
    """One of some words."""
    words = list(allowed)
    if not (isinstance(value, str) and value in words):
        raise OptionError(
            f"`{name}` must be one of {', '.join(map(repr, words))}, not {value!r}."
            + suggestion(str(value), words)
        )
    return value


def suggestion(word: str, allowed: Iterable[str]) -> str:
    """A sentence offering the closest allowed word, or nothing if none is close."""
    by_lower_case = {candidate.lower(): candidate for candidate in allowed}
    close = difflib.get_close_matches(word.lower(), by_lower_case)
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
