"""Held-out estimates, against fitting afresh without the held-out rows."""

from typing import Any

import numpy as np
from joblib import parallel_config
from scipy import stats
from sklearn.compose import make_column_transformer

import hdlssstat as hs

from ...agreement import EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...oracles.splits import linear_posteriors, linear_refits, splits_by
from ...problems import SMALL, TIED, TWO_CLASSES, UNBALANCED, normal
from .calibration import families
from .measures import unequal_costs
from .printed import refusal, rows_of, says

case = Catalogue()
AFRESH = "a new fit for each fold"
_TENS = normal("ten small families", (10, 10, 20), 18, seed=63, shift=0.5)
_RARE = normal("a class of four", (4, 8), 15, seed=75, shift=0.35)
_AMPLE = normal("two weak features", (11, 13), 3, seed=94, shift=0.15)
Setting = tuple[str, dict[str, Any]]


def named(method: str, options: dict[str, Any]) -> str:
    return ", ".join([method, *(f"{name}={value}" for name, value in options.items())])


def left_out(t: Trial, *settings: Setting) -> Checks:
    for method, options in settings:
        expected = naive.refitted(t.y, t.x, range(len(t.y)), method, t.prior, **options)
        fitted = t.fit(method, priors=list(t.prior), **options)
        yield Check(named(method, options), expected, fitted.loo().posterior)


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, SMALL, TIED)
def wide_left_out(t: Trial) -> Checks:
    """Leave-one-out posteriors of every method."""
    return left_out(
        t,
        ("rank", {}),
        ("rank", {"ranks": False}),
        ("rank", {"metric": "manhattan"}),
        ("rank", {"landmarks": 12}),
        ("nsc", {"threshold": 0.5}),
        ("nsc", {"threshold": 0.5, "hetero": "B"}),
        ("lda", {}),
        ("qda", {}),
        ("distance", {"kernel": "rbf"}),
        ("mfa", {}),
    )


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, TWO_CLASSES)
def closed_forms(t: Trial) -> Checks:
    """Closed forms of leave-one-out."""
    forms = ({"prediction": "predictive"}, {"prediction": "debiased"}, {"estimator": "mle"})
    gaussian = [(method, options) for method in ("lda", "qda") for options in forms]
    return left_out(t, *gaussian, ("distance", {}), ("distance", {"covariance": "separate"}))


@case("EST-1 EST-3", Evidence.REFIT, AFRESH, REFITTED, _AMPLE)
def no_closed_form(t: Trial) -> Checks:
    """On tall data too, an option that looks at the rows is redone without each of them."""
    plain = {"calibrate": False, "shrinkage": 0}
    chosen = [("lda", plain | {"stepwise": 1}), ("qda", plain | {"stepwise": 1})]
    yield from left_out(t, *chosen, ("distance", {"components": 2, "calibrate": False}))
    pairs = np.arange(len(t.y)) // 2
    tests = (split.test for split in splits_by(pairs, t.y))
    expected = naive.refitted(t.y, t.x, tests, "lda", t.prior, pairs)
    yield Check("in groups", expected, t.fit("lda", groups=pairs).loo().posterior)


@case("EST-3", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def tuned_left_out(t: Trial) -> Checks:
    """Tuning, selection and calibration are redone without each row."""
    return left_out(t, ("nsc", {"folds": 3}), ("lda", {"stepwise": 3}))


@case("EST-3 EST-5", Evidence.REFIT, AFRESH, REFITTED, _TENS)
def summary_estimate(t: Trial) -> Checks:
    """The summary's estimate refits the whole procedure, tuning and calibration included.

    Give ten groups with the same mix of classes, which fixes the summary's ten folds.
    """
    groups = families(t.codes)
    fitted, folds = t.fit("nsc", folds=3, groups=groups), splits_by(groups, t.y)
    expected = naive.refitted(t.y, t.x, (f.test for f in folds), "nsc", t.prior, groups, folds=3)
    yield Check("nsc, tuned", expected, fitted.error_estimate.posterior)
    (shown,) = rows_of(fitted.summary(), "nested 10-fold cross-validation by group")["Error rate"]
    error = np.mean(expected.argmax(axis=1) != t.codes)
    yield Check("the summary's error", error.round(3), float(shown.split()[0]))


@case("EST-2", Evidence.REFIT, "a new fit for each fold that is given or reported", REFITTED, SMALL)
def cross_validation(t: Trial) -> Checks:
    """Repeated cross-validation, given folds, and held-out groups."""
    place = np.arange(len(t.y))
    settings: list[Setting] = [("nsc", {"folds": 3, "seed": 4}), ("rank", {}), ("lda", {})]
    for method, options in settings:

        def refits(key: Any, groups: Any = None, setting: Setting = (method, options)) -> Any:
            tests = (split.test for split in splits_by(key, t.y))
            return naive.refitted(t.y, t.x, tests, setting[0], t.prior, groups, **setting[1])

        fitted = t.fit(method, **options)
        held = fitted.cross_validate(3, 2)
        yield Check(
            f"{method}: 3 folds, twice", np.vstack([refits(f) for f in held.fold]), held.posterior
        )
        yield Check(
            f"{method}: folds given", refits(place % 3), fitted.cross_validate(place % 3).posterior
        )
        actual = t.fit(method, groups=place // 3, **options).loo().posterior
        yield Check(f"{method}: each group left out", refits(place // 3, place // 3), actual)


@case(
    "EST-1 EST-2",
    Evidence.NAIVE,
    "textbook LDA on the classes that are left, or their priors",
    REFITTED,
    UNBALANCED,
)
def lacking_folds(t: Trial) -> Checks:
    """A fit that lacks a class calls among the others; with nothing to learn, by the priors."""
    place, prior, costs = np.arange(len(t.y)), np.array([0.5, 0.2, 0.3]), unequal_costs(3)
    fitted = t.fit("lda", priors=list(prior), costs=costs)
    fold = np.where(t.codes == 0, 0, place % 3)
    held, expected = (
        fitted.cross_validate(fold),
        linear_refits(t.codes, t.x, splits_by(fold, t.y), prior),
    )
    yield Check("without A: posteriors", expected, held.posterior)
    risks = np.where(expected > 0, expected @ costs, np.inf)
    yield Check("calls of least cost", risks.argmin(axis=1), t.classes.searchsorted(held.predicted))
    held = fitted.cross_validate(t.codes == 1)
    yield Check("B alone", [[0, 1, 0]] * 41, held.posterior[t.codes != 1])
    lone, x = np.r_[3, t.codes[1:]], np.outer(place == 5, [1.0, 2])
    expected = linear_refits(lone, t.x, splits_by(place, lone), np.bincount(lone) / len(lone))
    yield Check("a class of one row", expected, hs.fit(lone, t.x, "lda").loo().posterior)
    yield Check("its calls", expected.argmax(axis=1), hs.fit(lone, t.x, "lda").loo().predicted)
    for steps in ([], ["standardize"]):
        held = hs.fit(
            t.y, x, "nsc", priors=list(prior), costs=costs, preprocess=steps, folds=2
        ).cross_validate(place % 2)
        yield Check(f"nothing varies, with {len(steps)} steps", [prior] * 30, held.posterior[1::2])
        yield Check(
            "calls of least cost",
            [(prior @ costs).argmin()] * 30,
            t.classes.searchsorted(held.predicted[1::2]),
        )
    # The one feature that this step keeps varies in one row only.
    first = make_column_transformer(("passthrough", [0]))
    held = hs.fit(
        t.y, np.c_[x, t.x], "rank", priors=list(prior), preprocess=[first]
    ).cross_validate(place % 2)
    yield Check("nothing varies after a step", [prior] * 30, held.posterior[1::2])
    expected = linear_posteriors(t.codes, t.x, t.x, prior)
    yield Check("resubstitution", expected, fitted.resubstitution().posterior)


@case("EST-2 PRE-2", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def options_by_feature(t: Trial) -> Checks:
    """A threshold for each feature follows its feature through a screen."""
    thresholds = np.linspace(0, 1, t.x.shape[1])
    kept = np.sort(
        np.argsort(-stats.f_oneway(*(t.x[t.codes == k] for k in range(3))).statistic)[:7]
    )
    expected = hs.fit(t.y, t.x[:, kept], "nsc", threshold=thresholds[kept]).predict_proba(
        t.new[:, kept]
    )
    fitted = t.fit("nsc", threshold=thresholds, preprocess=[("screen", 7)], calibrate=False)
    yield Check("posteriors", expected, fitted.predict_proba(t.new))
    message = refusal(lambda: t.fit("nsc", threshold=thresholds, preprocess=[("pca", 3)]))
    yield says("a step that mixes them is refused", message, "mixes")


@case("EST-2 EST-4", Evidence.INVARIANT, "the results of one worker", EXACT, SMALL)
def workers(t: Trial) -> Checks:
    """Results do not depend on the number of workers."""

    def results(n_jobs: int) -> list[Any]:
        fitted = t.fit("nsc", folds=3, n_jobs=n_jobs)
        return [
            *np.ravel(fitted.cross_validate(4).posterior),
            *fitted.permutation_test(3).null_distribution,
        ]

    expected = results(1)
    with parallel_config("threading"):
        yield Check("posteriors and permuted losses", expected, results(2))


@case("EST-3", Evidence.REFIT, "leave-one-out at each threshold, and Bayes' rule", REFITTED, _RARE)
def tuning_under_priors(t: Trial) -> Checks:
    """Tuning weighs each class by its prior, with its size taken up to one row toward its share."""
    count, grid = len(t.y), t.fit("nsc", folds=2).path["threshold"].to_numpy()
    even = np.array([t.fit("nsc", threshold=at, priors="equal").loo().posterior for at in grid])
    expected, actual = [], []
    for first in np.linspace(0.06, 0.78, 25):
        prior = np.array([first, 1 - first])
        weights = prior / np.clip(prior * count, t.counts - 1, t.counts + 1)
        risks = ((even * prior).round(12).argmax(axis=2) != t.codes) @ weights[t.codes]
        expected.append(grid[risks < risks.min() + 1e-9].max())
        actual.append(t.fit("nsc", folds=count, priors=list(prior), calibrate=False).threshold)
    yield Check("thresholds, at 25 priors", expected, actual)
