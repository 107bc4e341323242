"""Whether estimates and intervals tell the truth, on simulated data.

These are small versions of the studies in benchmarks/, and catch only gross faults.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...problems import drawn_by_case, frozen_random

case = Catalogue("PQ")
_TEST_SET = "the error on 400 new rows"


def _assessed(method: str, draws: int, **problem: Any) -> list[tuple[Any, Any]]:
    """The fit and a test set's assessment, for each draw."""
    sets = [hs.simulate.sparse_shift(n_test=200, seed=seed, **problem) for seed in range(draws)]
    fits = [hs.fit(data.endog, data.exog, method) for data in sets]
    pairs = zip(fits, sets, strict=True)
    return [(fit, fit.evaluate(d.test_endog, d.test_exog)) for fit, d in pairs]


@case(
    "EST-5 MET-1",
    Evidence.SIMULATION,
    _TEST_SET,
    Tolerance("at most", 0, "A share of 0.05, plus three standard errors over 60 data sets."),
    drawn_by_case("weak signals", "30 draws each of noise and of a weak shift: 30 rows of 200."),
)
def coverage(_: Trial) -> Checks:
    """The summary's 95% interval covers the true error of a tuned rule."""
    pairs = [pair for shift in (0, 0.9) for pair in _assessed("nsc", 30, n=15, p=200, shift=shift)]
    limits = [(*fit.error_estimate.conf_int(), test.error_rate) for fit, test in pairs]
    yield Check("share missed", 0.134, np.mean([not a <= true <= b for a, b, true in limits]))


_Y = np.arange(40) % 2


def _noise(random: Any) -> np.ndarray:
    return random.standard_normal((len(_Y), 200))


def _in_batches(random: Any) -> dict[str, Any]:
    batch = np.where(np.arange(len(_Y)) < 32, _Y, 1 - _Y)
    return {"exog": _noise(random) + _noise(random)[batch], "batch": batch}


def _with_gaps(random: Any) -> dict[str, Any]:
    is_gap = random.uniform(size=(len(_Y), 200)) < 0.1 + 0.3 * _Y[:, None]
    return {"exog": np.where(is_gap, np.nan, _noise(random)), "missing": "impute"}


_TRAPS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "twice the depth": lambda r: {"exog": reads(r, r.randint(800, 1200, len(_Y)) * (1 + _Y))},
    "near-copies": lambda r: {"exog": _noise(r)[np.arange(len(_Y)) % 20] + _noise(r) / 10},
    "80% in their own batch": _in_batches,
    "more gaps": _with_gaps,
    "a panel of five": lambda r: {"exog": _noise(r), "max_features": 5},
}


@case(
    "EST-5",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance("absolute", 0.15, "Three standard errors of a mean of 8 AUCs whose SD is 0.14."),
    drawn_by_case("traps", "8 draws of each trap: two classes of 20 rows in 200 noise features."),
)
def traps(_: Trial) -> Checks:
    """The default classifier finds nothing in depth, replicates, batches, gaps or a panel."""
    for name, draw in _TRAPS.items():
        studies = (draw(frozen_random(seed)) for seed in range(8))
        fits = (hs.fit(_Y, study.pop("exog"), **study) for study in studies)
        yield Check(f"{name}: mean AUC", 0.5, np.mean([fit.cross_validate(3).auc for fit in fits]))


@case(
    "CMP-1 MET-1 MET-9",
    Evidence.SIMULATION,
    "the true values, from the normal distribution",
    Tolerance("absolute", 0.07, "At least 93% of the intervals cover."),
    drawn_by_case("small cohorts", "200 draws of five cohorts, each of 15 cases and 15 controls."),
)
def coverage_of_cohorts(_: Trial) -> Checks:
    """Intervals cover in small tests: of grouped rows, paired differences and pooled cohorts."""
    fitted = hs.fit([1, 1, 0, 0], np.c_[[2, 0, 0, -2]], "lda", calibrate=False, groups=False)
    y, random, covered = np.repeat([1, 0], 15), np.random.default_rng(0), []
    patients = np.arange(30) // 3

    def holds(limits: Any, truth: float) -> bool:
        return bool(limits["lower"] <= truth <= limits["upper"])

    def area(shift: float) -> float:
        return float(special.ndtr(shift / np.sqrt(2)))

    for _draw in range(200):
        shifts = 2.2 + 0.3 * random.normal(size=6)
        noise = random.normal(size=(6, 30))
        tests = {
            k: fitted.evaluate(y, np.c_[noise[k] + shifts[k] * (y - 0.5)], allow_shift=True)
            for k in range(5)
        }
        marker = 0.6 * noise[0] + 0.8 * noise[5] + 1.5 * (y - 0.5)
        gains, table = tests[0].compare(marker, cutoff=0, direction="higher"), hs.pool(tests).table
        hits = special.ndtr(shifts[0] / 2) - special.ndtr(0.75)
        # Ten patients with three rows each, whose noise has a correlation of 0.64.
        x = np.c_[0.8 * noise[1, patients] + 0.6 * noise[2] + y - 0.5]
        clustered = fitted.evaluate(y, x, groups=patients, allow_shift=True).metrics
        covered.append(
            [
                holds(clustered.loc["error"], special.ndtr(-0.5)),
                holds(clustered.loc["auc"], area(1)),
                holds(gains.loc["auc"], area(shifts[0]) - area(1.5)),
                holds(gains.loc["sensitivity"], hits),
                holds(gains.loc["error"], -hits),
                holds(table.loc["pooled"], area(2.2)),
                holds(table.loc["prediction"], area(shifts[5])),
            ]
        )
    yield Check("shares covered", np.ones(7), np.mean(covered, axis=0))
