"""The automatic classifier's invariances, and how well it does where the truth is known."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.sklearn import AutoClassifier

from ...agreement import EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...problems import KHAN, SMALL, UNBALANCED, drawn_by_case
from ..studies.resampling import AFRESH, left_out
from .analyses import FEW_ERRORS
from .simulations import NOISE, noise

_operational, _performance = Catalogue("OQ"), Catalogue("PQ")
_SIGNALS = drawn_by_case(
    "three signals",
    "Two classes of 30 rows in 300 features, and 200 test rows of each. They differ in the means "
    "of 5 features by 2, in spread by 25%, or in nothing.",
)


@_operational("AUT-1", Evidence.INVARIANT, "the plain fit", REFITTED, SMALL, UNBALANCED)
def invariance(t: Trial) -> Checks:
    """Units, constant features, class names and saving do not matter; priors act by Bayes' rule."""
    fitted = t.fit("auto")
    plain = fitted.predict_proba(t.new).to_numpy()

    def posteriors(y: Any, change: Any) -> Any:
        return hs.fit(y, change(t.x), "auto").predict_proba(change(t.new))

    yield Check("times 1e6", plain, posteriors(t.y, lambda x: x * 1e6))
    yield Check("plus 100", plain, posteriors(t.y, lambda x: x + 100))
    yield Check("a constant feature", plain, posteriors(t.y, lambda x: np.insert(x, 0, 7, axis=1)))
    yield Check("classes renamed", plain, posteriors(t.codes, np.asarray))
    yield Check("sparse new rows", plain, fitted.predict_proba(sparse.csr_array(t.new)))
    other = [0.6, 0.3, 0.1]
    odds = plain * other / t.prior
    actual = t.fit("auto", priors=other).predict_proba(t.new)
    yield Check("other priors", odds / odds.sum(axis=1, keepdims=True), actual)
    yield Check("scikit-learn", plain, AutoClassifier().fit(t.x, t.y).predict_proba(t.new))
    with TemporaryDirectory() as folder:
        fitted.save(Path(folder, "auto.hdlss"))
        yield Check("saved", plain, hs.load(Path(folder, "auto.hdlss")).predict_proba(t.new))


@_operational("AUT-1 EST-3", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def weights_left_out(t: Trial) -> Checks:
    """The members, their calibration and their weights are all redone without each row or group."""
    yield from left_out(t, ("auto", {}))
    groups = np.arange(len(t.y)) // 3
    expected = naive.refitted(t.y, t.x, np.split(np.arange(len(t.y)), 7), "auto", t.prior, groups)
    yield Check("auto, by group", expected, t.fit("auto", groups=groups).loo().posterior)


def _draws(signal: str, count: int) -> list[hs.datasets.Dataset]:
    size: dict[str, Any] = {"n": 30, "n_test": 200, "p": 300}
    if signal == "spread":
        return [hs.simulate.location_scale(scale=1.25, seed=s, **size) for s in range(count)]
    shift = 2 * (signal == "means")
    return [
        hs.simulate.sparse_shift(informative=5, shift=shift, seed=s, **size) for s in range(count)
    ]


@_performance(
    "AUT-2",
    Evidence.BOUND,
    "the method that suits each signal, on the same draws",
    Tolerance("at most", 0, "Not knowing the signal may cost 0.03 in error or in calibration."),
    _SIGNALS,
)
def near_the_specialist(_: Trial) -> Checks:
    """The automatic classifier comes near the specialist, and is as sure as it is right."""
    for signal, specialist in (("means", "nsc"), ("spread", "rank")):
        draws = _draws(signal, 8)
        auto, best = (
            [hs.fit(d.endog, d.exog, method).evaluate(d.test_endog, d.test_exog) for d in draws]
            for method in ("auto", specialist)
        )
        error, least = (np.mean([test.error_rate for test in tests]) for tests in (auto, best))
        stated = np.mean([1 - test.posterior.max(axis=1).mean() for test in auto])
        yield Check(f"{signal}: test error", least + 0.03, error)
        yield Check(
            f"{signal}: gap to the error that its posteriors imply", 0.03, abs(stated - error)
        )


@_performance("AUT-3", Evidence.SIMULATION, "the simulated truth", EXACT, _SIGNALS)
def names_the_signal(_: Trial) -> Checks:
    """The automatic classifier names what separates the classes."""
    for signal, word in (("means", "means"), ("spread", "spread"), ("nothing", "no signal")):
        [data] = _draws(signal, 1)
        fitted: Any = hs.AutoClassifier(data.endog, data.exog).fit()
        yield Check(f'{signal}: the account has "{word}"', True, word in fitted.signal)
        if signal == "means":
            yield Check(
                "top five features", np.arange(5), sorted(fitted.selected_features.index[:5])
            )


@_performance(
    "AUT-2 EST-3",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance(
        "absolute", 0.08, "Three standard errors of a mean of 20 errors whose SD is at most 0.12."
    ),
    NOISE,
)
def honest_on_noise(_: Trial) -> Checks:
    """On noise, the automatic classifier's cross-validated error is that of chance."""
    errors = [hs.fit(d.endog, d.exog, "auto").cross_validate(3).error_rate for d in noise(20)]
    yield Check("mean error", 0.5, np.mean(errors))


@_performance("AUT-2", Evidence.BOUND, "a limit of two errors", FEW_ERRORS, KHAN)
def tumours(t: Trial) -> Checks:
    """The automatic classifier's test errors."""
    yield Check("errors in 20", 2, t.fit("auto").evaluate(t.new_y, t.new).n_errors)


case = _operational + _performance
