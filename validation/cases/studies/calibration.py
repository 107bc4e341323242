"""Calibration on held-out rows, against its definition and a general optimiser."""

from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.procedure.folds import inner_folds

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.calibration import calibrated
from ...problems import SMALL, UNBALANCED, WIDE, WIDE_PRIORS, normal

case = Catalogue()
OPTIMISED = Tolerance(
    "absolute", 1e-6, "A quasi-Newton search finds a minimum to about half a double's digits."
)
_NO_SIGNAL = normal("no signal", (9, 16), 30, seed=11, shift=0)


def _by_definition(t: Trial, folds: list[Any], method: str, **options: Any) -> np.ndarray:
    """Each fold is the rows that it tests, and the rows that its fit does without."""

    def scores(absent: Any, rows: np.ndarray) -> np.ndarray:
        y, x = np.delete(t.y, absent), np.delete(t.x, absent, axis=0)
        fitted = hs.fit(y, x, method, priors=list(t.prior), calibrate=False, **options)
        return np.log(fitted.predict_proba(rows).to_numpy() / t.prior)

    held = np.empty((len(t.y), len(t.classes)))
    for test, absent in folds:
        held[test] = scores(absent, t.x[test])
    sizes = np.mean([np.bincount(np.delete(t.codes, absent)) for _, absent in folds], axis=0)
    return calibrated(t.codes, held, sizes, scores([], t.new), t.prior)


@case(
    "CAL-1 PRE-2",
    Evidence.NAIVE,
    "a new fit for each fold, and scipy.optimize",
    OPTIMISED,
    WIDE,
    WIDE_PRIORS,
    _NO_SIGNAL,
)
def posteriors(t: Trial) -> Checks:
    """Calibrated posteriors of a tuned rule, of a given one, and of one after screening."""
    single, count = [([row], [row]) for row in range(len(t.y))], len(t.y)
    tuned = t.fit("nsc", folds=count)
    expected = _by_definition(t, single, "nsc", threshold=tuned.threshold)
    yield Check("nsc, tuned", expected, tuned.predict_proba(t.new))
    given = t.fit("nsc", threshold=0.2, folds=count, calibrate=True)
    expected = _by_definition(t, single, "nsc", threshold=0.2)
    yield Check("nsc, on request", expected, given.predict_proba(t.new))
    options = {"shrinkage": 1, "preprocess": [("screen", 5)]}
    screened = t.fit("lda", **options)
    expected = _by_definition(t, inner_folds(screened.model.sample), "lda", **options)
    yield Check("lda, after screening", expected, screened.predict_proba(t.new))


@case("CAL-2", Evidence.INVARIANT, "the fit with `calibrate` given", DIRECT, SMALL, UNBALANCED)
def when_it_applies(t: Trial) -> Checks:
    """What the package chooses is calibrated, and what is given in full is not."""
    few_rows = len(t.y) - len(t.classes) < 2 * t.x.shape[1]
    settings: list[tuple[str, dict[str, Any], bool]] = [
        ("nsc", {}, True),
        ("nsc", {"threshold": 0.5}, False),
        ("rank", {}, False),
        ("lda", {}, few_rows),
        ("lda", {"shrinkage": 0.3}, False),
        ("qda", {}, few_rows),
        ("distance", {}, few_rows),
        ("distance", {"covariance": "identity"}, True),
        ("mfa", {}, True),
    ]
    for method, options, calibrate in settings:
        expected = t.fit(method, calibrate=calibrate, **options).predict_proba(t.new)
        name = " ".join([method, *options]) + f", as calibrate={calibrate}"
        yield Check(name, expected, t.fit(method, **options).predict_proba(t.new))
