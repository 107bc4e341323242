"""Whether estimates, intervals and a locked test's promises hold, on simulated data.

These are small versions of the studies in benchmarks/, and catch only gross faults.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...problems import drawn_by_case, frozen_random

case = Catalogue("PQ")


@case(
    "EST-5 MET-1",
    Evidence.SIMULATION,
    "the error on 400 new rows",
    Tolerance("at most", 0, "A share of 0.05, plus three standard errors over 60 data sets."),
    drawn_by_case("weak signals", "30 draws each of noise and of a weak shift: 30 rows of 200."),
)
def coverage(_: Trial) -> Checks:
    """The summary's 95% interval covers the true error of a tuned rule."""
    missed = []
    for shift, seed in product((0, 0.9), range(30)):
        data = hs.simulate.sparse_shift(n=15, p=200, shift=shift, n_test=200, seed=seed)
        fitted = hs.fit(data.endog, data.exog, "nsc")
        lower, upper = fitted.error_estimate.conf_int()
        true = fitted.evaluate(data.test_endog, data.test_exog).error_rate
        missed.append(not lower <= true <= upper)
    yield Check("share missed", 0.134, np.mean(missed))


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
        truths = [
            (clustered.loc["error"], special.ndtr(-0.5)),
            (clustered.loc["auc"], area(1)),
            (gains.loc["auc"], area(shifts[0]) - area(1.5)),
            (gains.loc["sensitivity"], hits),
            (gains.loc["error"], -hits),
            (table.loc["pooled"], area(2.2)),
            (table.loc["prediction"], area(shifts[5])),
        ]
        covered.append([limits["lower"] <= truth <= limits["upper"] for limits, truth in truths])
    yield Check("shares covered", np.ones(7), np.mean(covered, axis=0))


def _cohort(random: Any, cases: int, controls: int, width: int, shift: float) -> tuple[Any, Any]:
    """Standard normal features, of which the first four are higher in the cases, labelled 1."""
    y = np.repeat([1, 0], [cases, controls])
    return y, random.standard_normal((len(y), width)) + shift * np.outer(y, np.arange(width) < 4)


@case(
    "DEC-1 DEC-2",
    Evidence.SIMULATION,
    "the level that was asked for, on 400 new rows",
    Tolerance("absolute", 0.06, "An excess of 0.02, and three standard errors over 25 draws."),
    drawn_by_case(
        "20 cases", "25 draws of two classes of 20 rows; 10 of 100 features are shifted."
    ),
)
def promised_rates(_: Trial) -> Checks:
    """A cut-off's sensitivity and a prediction set's coverage hold on new rows."""
    rates = []
    for seed in range(25):
        data = hs.simulate.sparse_shift(n=20, p=100, shift=0.7, n_test=200, seed=seed)
        truth = np.asarray(data.test_endog)
        options = {"threshold": 1, "positive": truth[0], "sensitivity": 0.9}
        fitted = hs.fit(data.endog, data.exog, "nsc", **options)
        sets = fitted.predict_set(data.test_exog, level=0.9)
        covered = sets.to_numpy()[truth[:, None] == sets.columns.to_numpy()]
        called = fitted.predict(data.test_exog).to_numpy() == truth
        rates.append([called[truth == truth[0]].mean(), covered.mean()])
    yield Check("mean sensitivity and coverage", [0.9, 0.9], np.mean(rates, axis=0))


@case(
    "DEC-1",
    Evidence.SIMULATION,
    "the confidence that was asked for, on 8,000 new rows",
    Tolerance("at most", 0, "A share of 0.2, plus three standard errors over 150 studies."),
    drawn_by_case(
        "60 cases", "150 draws of two classes of 60 rows; 4 features are shifted by 0.7."
    ),
)
def confidence(_: Trial) -> Checks:
    """With a confidence of 0.8, a grey zone misses either of its targets in few studies."""
    random, missed = frozen_random(0), []
    truth, new = _cohort(random, 4000, 4000, 4, 0.7)
    options: dict[str, Any] = {"sensitivity": 0.9, "specificity": 0.9, "confidence": 0.8}
    for _draw in range(150):
        calls = hs.fit(*_cohort(random, 60, 60, 4, 0.7), "lda", positive=1, **options).predict(new)
        missed.append(max((calls[truth == k] == 1 - k).sum() for k in (0, 1)) > 400)
    yield Check("share of studies", 0.298, np.mean(missed))


@case(
    "CAL-1",
    Evidence.SIMULATION,
    "the error on 1,000 new rows",
    Tolerance("absolute", 0.08, "Three standard errors over 12 draws of a gap whose SD is 0.09."),
    drawn_by_case(
        "wide", "12 draws of two classes of 30 rows; 4 of 300 features are shifted by 1."
    ),
)
def as_sure_as_right(_: Trial) -> Checks:
    """Where features far outnumber rows, calibrated risks imply the error that is really made."""
    for method in ("auto", "nsc", "lda"):
        random, rates = frozen_random(1), []
        truth, new = _cohort(random, 500, 500, 300, 1)
        for _draw in range(12):
            test = hs.fit(*_cohort(random, 30, 30, 300, 1), method).evaluate(truth, new)
            rates.append((test.error_rate, 1 - test.posterior.max(axis=1).mean()))
        yield Check(f"{method}: the error implied", *np.mean(rates, axis=0))


@case(
    "CVT-1 PAN-1",
    Evidence.SIMULATION,
    "the true values, from the normal distribution",
    Tolerance("absolute", 0.05, "Three standard errors over 10 draws, and 0.01 lost in learning."),
    drawn_by_case(
        "four markers",
        "10 draws of two classes of 150 rows; 4 of 100 features are shifted by 0.8, age by 1 SD.",
    ),
)
def markers_and_age(_: Trial) -> Checks:
    """A panel finds the true markers, and an age gets its true effect and its share of the AUC."""
    random, found = frozen_random(2), []
    for _draw in range(10):
        y, x = _cohort(random, 150, 150, 100, 0.8)
        age = 50 + 10 * (y + random.standard_normal(len(y)))
        fitted = hs.fit(y, x, max_features=4, covariates=age)
        areas = fitted.added_value.loc["auc", ["covariates_alone", "with_features"]]
        effect = 2 * fitted.covariate_effects.to_numpy().item()
        found.append([np.mean(fitted.required_features < 4), effect, *areas])
    markers, effect, *areas = np.mean(found, axis=0)
    yield Check("share of the panel that are markers", 1, markers)
    yield Check("log odds for two years", 0.2, effect)
    yield Check("AUC of age, and with the panel", special.ndtr(np.sqrt([0.5, 1.78])), areas)


@case(
    "NEW-4",
    Evidence.SIMULATION,
    "the same rows before they were shifted",
    Tolerance("absolute", 0.03, "Three standard errors over 10 draws, and 0.01 lost in learning."),
    drawn_by_case(
        "a shifted site",
        "10 draws of two classes of 50 rows; 4 of 40 features are shifted by 1.2. The site has 1.5 "
        "times the gain, its own level in each feature, 60 reference rows and 1,000 test rows.",
    ),
)
def shifted_site(_: Trial) -> Checks:
    """Adapting restores a site's error, from controls alone or from a screening cohort's mix."""
    random, level, errors = frozen_random(3), np.linspace(2, -1, 40), []
    for _draw in range(10):
        fitted = hs.fit(*_cohort(random, 50, 50, 40, 1.2))
        truth, new = _cohort(random, 500, 500, 40, 1.2)
        controls, mixed = (1.5 * _cohort(random, n, 60 - n, 40, 1.2)[1] + level for n in (0, 6))
        sites = fitted, fitted.adapt(controls, labels=0), fitted.adapt(mixed, mix={1: 0.1, 0: 0.9})
        there = (site.evaluate(truth, 1.5 * new + level, allow_shift=True) for site in sites)
        errors.append([test.error_rate for test in (fitted.evaluate(truth, new), *there)])
    home, unadapted, by_labels, by_mix = np.mean(errors, axis=0)
    yield Check("without adapting, the error is over twice as high", True, unadapted > 2 * home)
    yield Check("the error, adapted on controls", home, by_labels)
    yield Check("the error, adapted on a mix", home, by_mix)


@case(
    "NEW-1",
    Evidence.SIMULATION,
    "the rows that were spoilt",
    Tolerance("absolute", 0.01, "A sound row may be far out by chance, but not one in a hundred."),
    drawn_by_case("faults", "10 draws of a panel of 6 in 60 intensities, and 200 new rows."),
)
def no_call(_: Trial) -> Checks:
    """A row in other units, with a typing error or with a failed assay gets no call; others do."""
    random, shares = frozen_random(4), []
    for _draw in range(10):
        (y, x), (truth, new) = (_cohort(random, n, n, 60, 1.2) for n in (40, 100))
        fitted = hs.fit(y, np.exp(5 + x / 3), max_features=6, missing="impute")
        panel, new, kind = fitted.required_features, np.exp(5 + new / 3), np.arange(200) % 10
        new[kind == 1] *= 1000
        new[kind == 2, panel[0]] *= 1000
        new[np.ix_(kind == 3, panel[:4])] = np.nan
        is_uncalled = fitted.evaluate(truth, new).predicted.isna().to_numpy()
        kinds = kind == 1, kind == 2, kind == 3, kind > 3
        shares.append([is_uncalled[rows].mean() for rows in kinds])
    *spoilt, sound = np.mean(shares, axis=0)
    yield Check("no call: other units, a typing error, a failed assay", [1, 1, 1], spoilt)
    yield Check("no call: sound rows", 0, sound)
