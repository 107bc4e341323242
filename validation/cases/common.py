"""What many cases share: a method with its options, and checks of text and of undefined values."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import hdlssstat as hs

from ..agreement import Check, Tolerance
from ..case import Checks, Trial
from ..oracles import naive
from ..oracles.texts import figures, refusal
from ..problems import drawn_by_case

AFRESH = "a new fit for each fold"
THREE_PLACES = Tolerance("absolute", 0.000501, "Figures are printed to three decimal places.")
NO_DATA = drawn_by_case("no data", "None.")
Setting = tuple[str, dict[str, Any]]


def named(method: str, options: dict[str, Any]) -> str:
    shown = (f"{key}={'a function' if callable(v) else v}" for key, v in options.items())
    return ", ".join([method, *shown])


def left_out(t: Trial, *settings: Setting) -> Checks:
    for method, options in settings:
        expected = naive.refitted(t.y, t.x, range(len(t.y)), method, t.prior, **options)
        fitted = t.fit(method, priors=list(t.prior), **options)
        yield Check(named(method, options), expected, fitted.loo().posterior)


def reloaded(fitted: Any) -> Any:
    with TemporaryDirectory() as folder:
        fitted.save(path := Path(folder, "model.hdlss"))
        return hs.load(path)


def shows(quantity: str, expected: Any, *texts: str) -> Check:
    """Text against the finite values that it should show, after their count."""
    values = np.ravel(expected).astype(np.float64)
    values, found = values[np.isfinite(values)], figures(*texts)
    return Check(quantity, [len(values), *values], [len(found), *found])


def says(quantity: str, text: str, *phrases: str) -> Check:
    return Check(quantity, [True] * len(phrases), [phrase in text for phrase in phrases])


def refuses(name: str, mentions: str, action: Callable[[], Any]) -> Check:
    expected, message = f"refused: {mentions}", refusal(action)
    return Check(name, expected, expected if mentions in message else message or "accepted")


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
