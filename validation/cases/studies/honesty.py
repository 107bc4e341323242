"""Whether default estimates, intervals and posteriors tell the truth, on simulated data.

These are small versions of the studies in benchmarks/honesty.py, and catch only gross faults.
"""

from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case

case = Catalogue("PQ")
_CALIBRATED = ("nsc", "lda", "qda", "distance", "mfa")
_TEST_SET = "the error on 400 new rows"
_SLOW = "the longer simulations of held-out estimates, which are slow"


def _assessed(method: str, draws: int, **problem: Any) -> list[tuple[Any, Any]]:
    """The fit and a test set's assessment, for each draw."""
    sets = [hs.simulate.sparse_shift(n_test=200, seed=seed, **problem) for seed in range(draws)]
    fits = [hs.fit(data.endog, data.exog, method) for data in sets]
    pairs = zip(fits, sets, strict=True)
    return [(fit, fit.evaluate(d.test_endog, d.test_exog)) for fit, d in pairs]


@case(
    "EST-5 COV-2",
    Evidence.SIMULATION,
    _TEST_SET,
    Tolerance("absolute", 0.1, "A bias of 0.04, and three standard errors over 12 draws."),
    drawn_by_case("near full rank", "12 draws of two classes; 10 of 20 features are shifted by 1."),
    live_only=_SLOW,
)
def no_cliff(_: Trial) -> Checks:
    """Where a covariance just has full rank, the error does not jump, and its estimate holds."""
    for method, rows in (("lda", 11), ("distance", 11), ("qda", 21)):
        pairs = _assessed(method, 12, n=rows, p=20)
        estimate, true = np.mean(
            [(fit.error_estimate.error_rate, test.error_rate) for fit, test in pairs], axis=0
        )
        fewer = np.mean([test.error_rate for _, test in _assessed(method, 12, n=rows - 1, p=20)])
        yield Check(f"{method}: estimated error", true, estimate)
        yield Check(f"{method}: true error, against that with a row less", fewer, true)


@case(
    "EST-5",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance("absolute", 0.12, "Three standard errors of a mean of 30 errors whose SD is 0.22."),
    drawn_by_case("tiny classes", "30 draws of two classes of 4 rows in 200 noise features."),
)
def tiny_classes(_: Trial) -> Checks:
    """With four rows a class, the summary's error on noise is that of chance."""
    for method in ("nsc", "lda"):
        errors = [
            fit.error_estimate.error_rate for fit, _ in _assessed(method, 30, n=4, p=200, shift=0)
        ]
        yield Check(f"{method}: mean error", 0.5, np.mean(errors))


@case(
    "MET-2",
    Evidence.SIMULATION,
    _TEST_SET,
    Tolerance("at most", 0, "A share of 0.05, plus three standard errors over 60 data sets."),
    drawn_by_case("weak signals", "30 draws each of noise and of a weak shift: 30 rows of 200."),
    live_only=_SLOW,
)
def coverage(_: Trial) -> Checks:
    """The summary's 95% interval covers the true error of a tuned rule."""
    pairs = [pair for shift in (0, 0.9) for pair in _assessed("nsc", 30, n=15, p=200, shift=shift)]
    limits = [(*fit.error_estimate.conf_int(), test.error_rate) for fit, test in pairs]
    yield Check("share missed", 0.134, np.mean([not a <= true <= b for a, b, true in limits]))


@case(
    "CAL-1",
    Evidence.BOUND,
    "the priors' log loss, log 2, and a margin of 0.1",
    Tolerance("at most", 0, "Learning from 40 rows of noise may cost 0.1; certainty costs over 1."),
    drawn_by_case("wide noise", "5 draws of two classes of 20 rows in 500 noise features."),
)
def unsure_on_noise(_: Trial) -> Checks:
    """On noise, calibrated posteriors stay near the priors."""
    sets = [hs.simulate.sparse_shift(shift=0, n=20, p=500, seed=seed) for seed in range(5)]
    for method in _CALIBRATED:
        tests = (hs.fit(d.endog, d.exog, method).evaluate(d.test_endog, d.test_exog) for d in sets)
        yield Check(f"{method}: log loss", np.log(2) + 0.1, np.mean([t.log_loss for t in tests]))
