"""Fits within a fit, which must keep every option of the study and redo every step."""

from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...oracles.calibration import NaiveCalibration
from ...oracles.measures import cutoff, log_odds
from ...oracles.panel import NaivePanel, chosen_size
from ...oracles.splits import Observer, linear_posteriors, linear_refits
from ...problems import frozen_random, normal
from ..methods.gaps_and_counts import reads
from .calibration import BY_DEFINITION, OPTIMISED, families, refits
from .combinations import ages_of
from .folds import observed
from .resampling import AFRESH

case = Catalogue()
_UNEVEN = normal("classes that ten folds do not divide", (7, 13, 22), 5, seed=71, shift=0.9)
_TENS = normal("ten families of two classes", (10, 20), 6, seed=72, shift=0.5)
_LONG = normal("more rows than calibration needs", (130, 190), 3, seed=73, shift=0.4)
_SUBJECTS = normal("for a panel's size", (10, 30), 8, seed=75, shift=0.5)


@case(
    "CAL-1",
    Evidence.NAIVE,
    "textbook LDA on the rows that each fit was seen to get, and the definition by scipy.optimize",
    OPTIMISED,
    _UNEVEN,
)
def unused_rows(t: Trial) -> Checks:
    """The class-size term counts the rows that inner fits had, without those left unused."""
    fitted, observer = observed(t.y, t.x, calibrate=True)
    splits, even = [split for split in observer.seen() if len(split.test)], np.ones(3) / 3
    held = np.log(linear_refits(t.codes, t.x, splits, even))
    calibration = NaiveCalibration(t.codes, held, np.array([6, 11, 19]), t.prior)
    expected = calibration.posteriors(np.log(linear_posteriors(t.codes, t.x, t.new, even)))
    yield Check("posteriors", expected, fitted.predict_proba(observer.untagged(t.new)))


@case("CAL-1 PAN-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, _TENS)
def panel_of_counts(t: Trial) -> Checks:
    """A panel of counts is picked again in each inner fold, though scaling follows it.

    Draw counts with no signal, in libraries of one size.
    """
    x, new = (reads(frozen_random(seed), np.full(len(t.y), 3000), 20) for seed in (0, 1))
    groups = families(t.codes)
    options: dict[str, Any] = {"threshold": 0, "preprocess": ["counts"], "max_features": 4}
    held, sizes, scored = refits(t.codes, x, new, groups, "nsc", **options)
    expected = NaiveCalibration(t.codes, held, sizes, t.prior).posteriors(scored)
    fitted = hs.fit(t.y, x, "nsc", groups=groups, **options)
    yield Check("posteriors", expected, fitted.predict_proba(new))


@case("DEC-1 CVT-1", Evidence.REFIT, "a new fit without each group", REFITTED, _TENS)
def cutoff_with_covariates(t: Trial) -> Checks:
    """A given rule's cut-off comes from fits whose covariates were weighed without the rows."""
    groups, ages, held = families(t.codes, 5), ages_of(t.codes), np.empty((len(t.y), 2))
    for own in (groups == group for group in range(5)):
        about: dict[str, Any] = {"groups": groups[~own], "covariates": ages[~own]}
        refit = hs.fit(t.y[~own], t.x[~own], "nsc", threshold=0.1, **about)
        held[own] = refit.predict_proba(t.x[own], covariates=ages[own])
    odds = log_odds(held, 0)
    for measure in ("sensitivity", "specificity"):
        options = {"groups": groups, "covariates": ages, "positive": "A", measure: 0.8}
        found = t.fit("nsc", threshold=0.1, **options).positive_cutoff
        yield Check(measure, cutoff(odds, t.codes == 0, measure, 0.8), found)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _LONG)
def long_refits(t: Trial) -> Checks:
    """In a long table, a refit has the inner folds of a new fit with the same options and seed."""
    test, ages = np.arange(len(t.y)) % 16 == 0, ages_of(t.codes)
    settings: dict[str, dict[str, Any]] = {
        "calibration": {},
        "a cut-off": {"positive": "A", "sensitivity": 0.8},
        "a covariate": {"covariates": ages},
    }
    for name, options in settings.items():
        shared: dict[str, Any] = {"calibrate": True, "priors": list(t.prior), "seed": 5}
        own, about = ({"covariates": ages[rows]} for rows in (~test, test))
        if "covariates" not in options:
            own, about = {}, {}
        refit = hs.fit(t.y[~test], t.x[~test], "lda", **shared | options | own)
        held = t.fit("lda", **shared | options).cross_validate(test)
        yield Check(name, refit.predict_proba(t.x[test], **about), held.posterior[test])


@case(
    "NSC-6 PRE-2",
    Evidence.NAIVE,
    "screening and contrasts, under the labels that the steps were seen to get",
    DIRECT,
    _TENS,
)
def false_discoveries_after_screening(t: Trial) -> Checks:
    """Each permutation for the false discovery rate screens afresh, and moves groups as wholes."""
    x, pairs = np.hstack([t.x, t.x**2, t.x * t.x[:, ::-1] + t.x]), families(t.codes, 30) // 2

    def screened(codes: np.ndarray) -> np.ndarray:
        r = np.asarray(np.corrcoef(codes, x.T))[0, 1:]
        return x[:, np.argsort(-np.abs(r))[:4]]

    observer = Observer(len(x))
    steps = [observer, ("screen", 4)]
    fitted: Any = hs.fit(
        t.codes, observer.tagged(x), "nsc", threshold=0, groups=pairs, preprocess=steps
    )
    observer.seen()
    table = fitted.fdr(9)
    drawn = [split.labels for split in observer.seen()]
    yield Check("times that the steps were fitted", 9, len(drawn))
    parted = [np.sum(np.bincount(pairs, labels) == 1) for labels in drawn]
    yield Check("groups that were parted", [0] * 9, parted)
    d, _, s0 = naive.contrasts(t.codes, screened(t.codes))
    null = np.array([naive.contrasts(y, screened(y), s0=s0)[0] for y in drawn or [t.codes]])
    low, high = np.quantile(null, [0.25, 0.75])
    share = min(1, 2 * np.mean((low < d) & (d < high)))
    limits = np.linspace(0, np.abs(d).max(), 30)[:-1]
    called = (np.abs(d).max(axis=0)[:, None] > limits).sum(axis=0)
    by_chance = np.median((np.abs(null).max(axis=1)[..., None] > limits).sum(axis=1), axis=0)
    yield Check("rates", np.minimum(1, share * by_chance / called), table["fdr"])


@case("PAN-3", Evidence.NAIVE, "the panel picked afresh without each fold", EXACT, _SUBJECTS)
def size_under_priors(t: Trial) -> Checks:
    """A panel's size weighs the classes by their priors, and counts each subject once.

    Measure each subject three times. The inner folds are then those of the summary.
    """
    groups, sizes = np.repeat(np.arange(len(t.y)), 3), [1, 2, 3, 4, 5, 6, 8]
    codes, x = t.codes[groups], t.x[groups] + frozen_random(0).normal(0, 0.1, (len(groups), 8))
    fold = np.asarray(hs.fit(codes, x, "lda", groups=groups).error_estimate.fold)[0]
    scores = np.empty((len(sizes), len(x), 2))
    for own in (fold == number for number in set(fold)):
        panel = NaivePanel(codes[~own], x[~own])
        order = panel.order(8)
        scores[:, own] = [panel.log_likelihoods(order[:size], x[own]) for size in sizes]
    for first in (0.1, 0.25, 0.5, 0.7, 0.9):
        prior = np.array([first, 1 - first])
        options: dict[str, Any] = {"groups": groups, "priors": list(prior), "calibrate": False}
        found = len(hs.fit(codes, x, max_features="auto", **options).required_features)
        yield Check(
            f"a prior of {first}", chosen_size(sizes, scores, codes, prior, len(t.y)), found
        )
