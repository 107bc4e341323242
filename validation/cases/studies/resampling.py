"""Held-out estimates, against fitting afresh without the held-out rows."""

from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.procedure.folds import levelled_folds, permuted_labels, stratified_folds

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...problems import SMALL, TIED, TWO_CLASSES, UNBALANCED

case = Catalogue()
AFRESH = "a new fit for each fold"
Setting = tuple[str, dict[str, Any]]


def _held_out(sample: Any, count: int, repeat: int = 0) -> list[Any]:
    return [fold.test for fold in stratified_folds(sample, count, repeat)]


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


@case("EST-3", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def tuned_left_out(t: Trial) -> Checks:
    """Tuning, selection and calibration are redone without each row."""
    return left_out(t, ("nsc", {"folds": 3}), ("lda", {"stepwise": 3}))


@case("EST-3 EST-5", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def summary_estimate(t: Trial) -> Checks:
    """The summary's estimate refits the whole procedure on each levelled training part."""
    fitted = t.fit("nsc", folds=3)
    expected = np.full((len(t.y), len(t.classes)), np.nan)
    for test, absent in levelled_folds(fitted.model.sample, 10):
        y, x = np.delete(t.y, absent), np.delete(t.x, absent, axis=0)
        expected[test] = hs.fit(y, x, "nsc", folds=3, priors=list(t.prior)).predict_proba(t.x[test])
    yield Check("nsc, tuned", expected, fitted.error_estimate.posterior)
    table = fitted.summary().tables[1].set_index(0)
    shown = float(table.loc["Error rate:", 1].split()[0])
    yield Check("the summary's error", np.mean(expected.argmax(axis=1) != t.codes).round(3), shown)


@case("EST-5", Evidence.INVARIANT, "nₖ less nₖ/10, rounded up", EXACT, SMALL, UNBALANCED)
def levelling(t: Trial) -> Checks:
    """The summary's folds test each row once, and all train on the same class sizes."""
    folds = levelled_folds(t.fit("rank").model.sample, 10)
    tested = np.concatenate([fold.test for fold in folds])
    yield Check("rows tested", np.arange(len(t.y)), np.sort(tested))
    yield Check("none is trained on", True, all(set(f.test) <= set(f.absent) for f in folds))
    sizes = [np.bincount(np.delete(t.codes, fold.absent)) for fold in folds]
    yield Check("class sizes in training", [t.counts - np.ceil(t.counts / 10)] * 10, sizes)


@case("EST-2", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def cross_validation(t: Trial) -> Checks:
    """Repeated cross-validation, and held-out groups."""
    groups = np.arange(len(t.y)) // 2
    settings: list[Setting] = [("nsc", {"folds": 3}), ("rank", {}), ("lda", {})]
    for method, options in settings:
        fitted = t.fit(method, **options)
        repeats = [_held_out(fitted.model.sample, 4, repeat) for repeat in range(2)]
        parts = [naive.refitted(t.y, t.x, folds, method, t.prior, **options) for folds in repeats]
        yield Check(
            f"{method}: 4 folds, twice", np.vstack(parts), fitted.cross_validate(4, 2).posterior
        )
        given = [np.arange(start, len(t.y), 3) for start in range(3)]
        expected = naive.refitted(t.y, t.x, given, method, t.prior, **options)
        held = fitted.cross_validate(np.arange(len(t.y)) % 3)
        yield Check(f"{method}: folds given", expected, held.posterior)
        pairs = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        expected = naive.refitted(t.y, t.x, pairs, method, t.prior, groups, **options)
        actual = t.fit(method, groups=groups, **options).loo().posterior
        yield Check(f"{method}: each group left out", expected, actual)


@case("EST-2", Evidence.INVARIANT, "properties of a stratified partition", EXACT, UNBALANCED)
def folds(t: Trial) -> Checks:
    """Folds hold every row once, share out each class, and keep groups whole."""
    plain = _held_out(t.fit("lda").model.sample, 5)
    shares = np.array([np.bincount(t.codes[rows]) for rows in plain])
    yield Check("rows held out", np.arange(len(t.y)), np.sort(np.concatenate(plain)))
    yield Check("class counts within one of even", True, np.ptp(shares, axis=0).max() <= 1)
    groups = np.arange(len(t.y)) % 17
    grouped = _held_out(t.fit("lda", groups=groups).model.sample, 5)
    yield Check("groups, summed over folds", 17, sum(len(set(groups[rows])) for rows in grouped))


@case("EST-4", Evidence.REFIT, "a new fit for each permutation", DIRECT, SMALL)
def permutation_test(t: Trial) -> Checks:
    """The permutation test's errors and p-value."""
    fitted, draws = t.fit("nsc", threshold=0.5), 19
    shuffles = [t.codes, *(permuted_labels(fitted.model.sample, draw) for draw in range(draws))]
    observed, *null = (
        hs.fit(codes, t.x, "nsc", threshold=0.5).cross_validate(3).error_rate for codes in shuffles
    )
    test = fitted.permutation_test(draws, folds=3)
    yield Check("observed error", observed, test.statistic)
    yield Check("permuted errors", null, test.null_distribution)
    yield Check("p-value", (1 + sum(e <= observed for e in null)) / (1 + draws), test.pvalue)
