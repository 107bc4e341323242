"""A method with its options, as the cases name it and refit it."""

from typing import Any

from ...agreement import Check
from ...case import Checks, Trial
from ...oracles import naive

AFRESH = "a new fit for each fold"
Setting = tuple[str, dict[str, Any]]


def named(method: str, options: dict[str, Any]) -> str:
    shown = (f"{key}={'a function' if callable(v) else v}" for key, v in options.items())
    return ", ".join([method, *shown])


def left_out(t: Trial, *settings: Setting) -> Checks:
    for method, options in settings:
        expected = naive.refitted(t.y, t.x, range(len(t.y)), method, t.prior, **options)
        fitted = t.fit(method, priors=list(t.prior), **options)
        yield Check(named(method, options), expected, fitted.loo().posterior)
