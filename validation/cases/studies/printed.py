"""Checks of printed text, and of values that may be undefined."""

from typing import Any

import numpy as np

from ...agreement import Check, Tolerance
from ...case import Checks
from ...oracles.texts import figures

THREE_PLACES = Tolerance("absolute", 0.000501, "Figures are printed to three decimal places.")


def shows(quantity: str, expected: Any, *texts: str) -> Check:
    """Text against the finite values that it should show, after their count."""
    values = np.ravel(expected).astype(np.float64)
    values, found = values[np.isfinite(values)], figures(*texts)
    return Check(quantity, [len(values), *values], [len(found), *found])


def says(quantity: str, text: str, *phrases: str) -> Check:
    return Check(quantity, [True] * len(phrases), [phrase in text for phrase in phrases])


def partly_defined(quantity: str, expected: Any, actual: Any) -> Checks:
    """Values of which some are rightly undefined or infinite."""
    expected, actual = (np.asarray(values, np.float64) for values in (expected, actual))
    if np.isfinite(expected).all():
        yield Check(quantity, expected, actual)
        return
    kinds = [np.isnan(v) + 2 * np.isposinf(v) + 3 * np.isneginf(v) for v in (expected, actual)]
    yield Check(f"{quantity}: undefined (1) or infinite (2, 3)", *kinds)
    if np.isfinite(expected).any():
        yield Check(quantity, *(np.where(np.isfinite(v), v, 0) for v in (expected, actual)))
