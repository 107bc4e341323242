"""Reading figures and notes back from what the package prints, and checks that cases share."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from hdlssstat.errors import HdlssError

from ...agreement import Check, Tolerance
from ...case import Checks

THREE_PLACES = Tolerance("absolute", 0.000501, "Figures are printed to three decimal places.")
_FIGURE = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?")


def figures(*texts: str) -> list[float]:
    """The numbers in some text, other than the 95 of "95% interval"."""
    text = " ".join(texts).replace("95% interval", "")
    return [float(found.replace(",", "")) for found in _FIGURE.findall(text)]


def shows(quantity: str, expected: Any, *texts: str) -> Check:
    """Text against the finite values that it should show, after their count."""
    values = np.ravel(expected).astype(np.float64)
    values, found = values[np.isfinite(values)], figures(*texts)
    return Check(quantity, [len(values), *values], [len(found), *found])


def note(summary: Any, words: str) -> str:
    """The notes that have these words; empty if none has."""
    return " ".join(text for text in summary.notes if words in text)


def says(quantity: str, text: str, *phrases: str) -> Check:
    return Check(quantity, [True] * len(phrases), [phrase in text for phrase in phrases])


def rows_of(summary: Any, title: str) -> dict[str, tuple[str, ...]]:
    """The first table whose title has these words, as each name's cells; empty if there is none."""
    block = next((block for block in summary.blocks if title in block.title), None)
    if block is None:
        return {}
    if block.header:
        return {name: tuple(cells) for name, *cells in block.rows}
    pairs = (zip(row[::2], row[1::2], strict=True) for row in block.rows)
    return {name.rstrip(":"): (value,) for row in pairs for name, value in row if name}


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


def refusal(action: Callable[[], Any]) -> str:
    """The message of the error that an action raises on purpose; empty if it raises none."""
    try:
        action()
    except HdlssError as error:
        return str(error)
    return ""
