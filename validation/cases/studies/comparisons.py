"""Several classifiers on the same folds: their table, their tests and their differences."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.measures import Measures
from ...oracles.splits import linear_refits, splits_by
from ...problems import UNBALANCED
from ..methods.gaps_and_counts import with_gaps
from .general import refuses
from .measures import THREE, alike, unequal_costs
from .printed import THREE_PLACES, note, partly_defined, rows_of, shows

case = Catalogue()
_REFITS = "scikit-learn and textbook LDA, refitted on the folds that are reported"


def _refitted(estimator: Any, y: Any, x: Any, fold: Any) -> np.ndarray:
    """A classifier that gives no probabilities is certain of each call."""
    posteriors = np.empty((len(y), len(set(y))))
    for own in (fold == number for number in set(fold)):
        fitted = clone(estimator).fit(x[~own], y[~own])
        if hasattr(fitted, "predict_proba"):
            posteriors[own] = fitted.predict_proba(x[own])
        else:
            posteriors[own] = fitted.predict(x[own])[:, None] == fitted.classes_
    return posteriors


def _compared(t: Trial, **options: Any) -> tuple[Any, dict[str, Measures]]:
    """The comparison, and each method's measures in the order of their losses."""
    foreign = {"calls only": RidgeClassifier(class_weight={"A": 9}), "naive Bayes": GaussianNB()}
    found = hs.compare(t.y, t.x, foreign | {"linear": "lda"}, folds=3, **options)
    folds: Any = found.assessments["linear"].fold
    held = {name: [_refitted(each, t.y, t.x, f) for f in folds] for name, each in foreign.items()}
    held["linear"] = [linear_refits(t.codes, t.x, splits_by(f, t.y), t.prior) for f in folds]
    shared = {name: options.get(name) for name in ("groups", "costs")}
    measures = {name: Measures(t.codes, np.array(p), True, **shared) for name, p in held.items()}
    return found, dict(sorted(measures.items(), key=lambda item: item[1].losses.mean()))


def _settings(t: Trial) -> dict[str, dict[str, Any]]:
    everything = {"repeats": 2, "groups": alike(t.codes, t.x), "costs": unequal_costs(3)}
    return {"plain": {}, "with repeats, groups and costs": everything}


def _sign_tests(measures: dict[str, Measures]) -> list[tuple[int, int, float, float]]:
    """For each pair: the groups or rows that each does better on, p, and Holm's p."""
    wins = []
    for first, second in combinations(measures.values(), 2):
        units = np.arange(len(first.y)) if first.groups is None else first.groups
        gaps = pd.Series((first.losses - second.losses).sum(axis=0)).groupby(units).sum()
        wins.append((int(sum(gaps < 0)), int(sum(gaps > 0))))
    p = np.array([stats.binomtest(a, a + b).pvalue if a + b else 1 for a, b in wins])
    holm = [min(1, max(q * np.sum(p >= q) for q in p[p <= own])) for own in p]
    return [(*pair, own, adjusted) for pair, own, adjusted in zip(wins, p, holm, strict=True)]


@case("CMP-1 CMP-2 MET-8", Evidence.NAIVE, _REFITS, REFITTED, THREE, UNBALANCED)
def tables(t: Trial) -> Checks:
    """The table of methods, their paired tests and their differences."""
    columns = [
        "error",
        "lower",
        "upper",
        "balanced_error",
        "brier",
        "auc",
        "auc_lower",
        "auc_upper",
    ]
    columns += ["log_loss", "log_loss_lower", "log_loss_upper"]
    for setting, options in _settings(t).items():
        found, measures = _compared(t, **options)
        yield Check(f"{setting}: order", True, list(found.table.index) == list(measures))
        folds = [one.fold for one in found.assessments.values()]
        yield Check(f"{setting}: the same folds", [folds[0]] * 3, folds)
        for name, m in measures.items():
            loss = np.maximum(0, m.mean(m.log_losses, m.inflation))
            scores = [np.nan] * 7 if name == "calls only" else [m.brier, *m.auc(), *loss]
            expected = [*m.share(m.missed), m.balanced_error, *scores]
            yield from partly_defined(
                f"{setting}: {name}", expected, found.table.loc[name, columns]
            )
        costs = [m.losses.mean() for m in measures.values() if "costs" in options]
        yield Check(
            f"{setting}: costs",
            [*costs, 11],
            [*found.table.get("mean_cost", []), found.table.shape[1] - bool(costs)],
        )
        tests = found.paired_tests.loc[list(combinations(measures, 2))]
        yield Check(
            f"{setting}: sign tests",
            _sign_tests(measures),
            tests[["first_better", "second_better", "pvalue", "adjusted"]],
        )
        pair = [name for name in measures if name != "calls only"]
        first, second = (measures[name] for name in pair)
        inflation = max(first.inflation, second.inflation)
        expected = [
            first.gain(second),
            first.mean(first.log_losses - second.log_losses, inflation),
        ]
        differences = found.differences[["difference", "lower", "upper"]].reset_index()
        yield Check(f"{setting}: differences", expected, differences.iloc[:, 3:])
        labels = differences[["first", "second", "measure"]].to_numpy().tolist()
        yield Check(
            f"{setting}: their names", True, labels == [[*pair, "auc"], [*pair, "log_loss"]]
        )


@case("CMP-1 SUM-1", Evidence.NAIVE, _REFITS, THREE_PLACES, THREE)
def printed(t: Trial) -> Checks:
    """The figures that a comparison's summary prints."""
    for setting, options in _settings(t).items():
        found, measures = _compared(t, **options)
        summary = found.summary()
        pvalues = [np.nan, *(max(test[3], 0.001) for test in _sign_tests(measures)[:2])]
        for (name, m), pvalue in zip(measures.items(), pvalues, strict=True):
            scores = () if name == "calls only" else (m.auc()[0], m.log_losses.mean())
            loss = m.balanced_error if m.costs is None else m.losses.mean()
            expected = (*m.share(m.missed), loss, *scores, pvalue)
            yield shows(f"{setting}: {name}", expected, *rows_of(summary, "Held-out")[name])
        yield shows(
            f"{setting}: the baseline",
            1 - t.counts.max() / len(t.y),
            note(summary, "largest class"),
        )


@case("CMP-2", Evidence.NAIVE, "textbook LDA without each row", REFITTED, UNBALANCED)
def infinite_losses(t: Trial) -> Checks:
    """A class's only row makes each log loss infinite, and adds nothing to their difference."""
    codes, place = np.r_[3, t.codes[1:]], np.arange(len(t.y))
    methods = {
        "all": "lda",
        "one": ("lda", {"preprocess": [make_column_transformer(("passthrough", [0]))]}),
    }
    found = hs.compare(codes, t.x, methods, folds=place)
    prior = np.bincount(codes) / len(codes)
    every, one = (
        Measures(codes, linear_refits(codes, x, splits_by(place, codes), prior)[None], True)
        for x in (t.x, t.x[:, :1])
    )
    limits = found.table[["log_loss", "log_loss_lower", "log_loss_upper"]]
    yield from partly_defined("log losses", [(np.inf, np.nan, np.nan)] * 2, limits)
    gaps = np.r_[0, every.log_losses[1:] - one.log_losses[1:]]
    expected = every.mean(gaps, max(every.inflation, one.inflation))
    yield Check("their difference", expected, found.differences.loc["all", "one", "log_loss"])


@case("CMP-1", Evidence.LIBRARY, "scikit-learn, refitted on given folds", DIRECT, UNBALANCED)
def other_classifiers(t: Trial) -> Checks:
    """A scikit-learn classifier gets the user's names, labels and gaps, and the seed."""
    fold, gappy = np.arange(len(t.y)) % 3, with_gaps(t.x)

    def held(estimator: Any, y: Any, x: Any, **options: Any) -> Any:
        return (
            hs.compare(y, x, {"it": estimator}, folds=fold, **options).assessments["it"].posterior
        )

    named = pd.DataFrame(t.x, columns=list("pqrs"))
    by_name = make_pipeline(make_column_transformer(("passthrough", ["s", "q"])), GaussianNB())
    yield Check("features by name", _refitted(by_name, t.y, named, fold), held(by_name, t.y, named))
    y, weighted = 10 - 3 * t.codes, RidgeClassifier(class_weight={10: 5})
    yield Check(
        "labels that are numbers", _refitted(weighted, y, t.x, fold), held(weighted, y, t.x)
    )
    for own, seed in ((None, 3), (5, 5)):
        expected = _refitted(ExtraTreeClassifier(random_state=seed), t.y, t.x, fold)
        yield Check(
            f"random_state={own}, with seed=3",
            expected,
            held(ExtraTreeClassifier(random_state=own), t.y, t.x, seed=3),
        )
    imputing = make_pipeline(SimpleImputer(strategy="constant"), GaussianNB())
    expected = _refitted(imputing, t.y, gappy, fold)
    for missing in ("raise", "impute"):
        yield Check(
            f"its own imputer, with {missing}",
            expected,
            held(imputing, t.y, gappy, missing=missing),
        )
    tree = make_pipeline(DecisionTreeClassifier(max_depth=2, random_state=0))
    yield Check(
        "a classifier that takes gaps", _refitted(tree, t.y, gappy, fold), held(tree, t.y, gappy)
    )
    filled = held(make_pipeline(SimpleImputer(strategy="median"), tree), t.y, gappy)
    yield Check("unless told to impute", filled, held(tree[0], t.y, gappy, missing="impute"))
    filled = held(make_pipeline(SimpleImputer(strategy="median"), GaussianNB()), t.y, gappy)
    found = held(imputing, t.y, gappy, missing="impute", preprocess=[])
    yield Check("or given steps", filled, found)
    kept = np.isfinite(gappy).all(axis=1)
    expected = _refitted(imputing, t.y[kept], gappy[kept], fold[kept])
    yield Check("or told to drop rows", expected, held(imputing, t.y, gappy, missing="drop"))


@case("CMP-1 GEN-4", Evidence.CONSTRUCTED, "the entries that were given", EXACT, THREE)
def entries(t: Trial) -> Checks:
    """Methods are named as they were given, and an unfair comparison is refused."""

    def names(methods: Any, x: Any = t.x, **options: Any) -> list[str]:
        return list(hs.compare(t.y, x, methods, folds=2, **options).assessments)

    age = np.arange(len(t.y)) % 9.0
    listed = ["lda", "lda", ("nsc", {"threshold": 1, "folds": 2}), ("mine", "qda")]
    listed += [
        ["lda", {"covariates": age}],
        make_pipeline(SimpleImputer(), GaussianNB()),
        RidgeClassifier(),
    ]
    expected = [
        "lda",
        "lda 2",
        "nsc(threshold=1, folds=2)",
        "mine",
        "lda(covariates)",
        "GaussianNB",
        "RidgeClassifier",
    ]
    yield Check("in a list", expected, names(listed))
    yield Check("one alone", ["lda", "GaussianNB"], names("lda") + names(GaussianNB()))
    yield Check("by `names`", ["x", "y"], names(["lda", "qda"], names=["x", "y"]))
    yield Check(
        "by default",
        ["auto", "distance", "lda", "logistic", "mfa", "nsc", "qda", "rank"],
        sorted(names(None)),
    )
    frame = pd.DataFrame(t.x, columns=["p", "q"]).assign(y=t.y)
    found = hs.compare("y ~ p", data=frame, methods=["lda", ("lda", {"calibrate": True})])
    yield Check("ten folds by default", "10-fold cross-validation", found.scheme)
    alone = hs.fit(t.y, t.x[:, :1], "lda").cross_validate()
    yield Check("from a formula", alone.predicted, found.assessments["lda"].predicted)
    for given in (["x"], ["x", "x"], ["x", "x", "y"]):
        yield refuses(f"names={given}", "`names`", partial(names, ["lda", "qda"], names=given))
    yield refuses("no method", "empty", lambda: names([]))
    for shared in ("priors", "costs", "missing", "groups", "batch", "seed", "n_jobs"):
        yield refuses(
            f"{shared} of its own", "`compare` itself", partial(names, [("lda", {shared: 1})])
        )
    yield refuses("a method's option", "as a pair", lambda: names(["nsc"], threshold=1))
    yield refuses("a classifier's option", "itself", lambda: names([(GaussianNB(), {"alpha": 1})]))
    yield refuses("no classifier", "not a classifier", lambda: names([SimpleImputer()]))
    yield refuses("no instance", "not a classifier", lambda: names([GaussianNB]))
    yield refuses(
        "gaps that it cannot take", "missing", lambda: names(GaussianNB(), with_gaps(t.x))
    )
    gappy = [("lda", {"covariates": np.where(age, age, np.nan)}), "qda"]
    yield refuses("other rows", "other rows", lambda: names(gappy, missing="drop"))
    singular = {"mine": ("qda", {"shrinkage": 0})}
    yield refuses("a failure is named", "In 'mine'", lambda: names(singular, t.x[:, [0, 1, 1]]))


@case("CMP-1", Evidence.NAIVE, "textbook LDA without each row", REFITTED, UNBALANCED)
def least_loss(t: Trial) -> Checks:
    """Where one row gives nearly all the log loss, its lower limit stops at zero."""
    x, place = t.x + 4 * t.codes[:, None], np.arange(len(t.y))
    x[0] = x[t.codes == (t.codes[0] + 1) % 3].mean(axis=0)
    m = Measures(t.codes, linear_refits(t.codes, x, splits_by(place, t.y), t.prior)[None], True)
    found = hs.compare(t.y, x, "lda", folds=place).table.loc["lda"]
    limits = 0, m.mean(m.log_losses, m.inflation)[2]
    yield Check("limits", limits, found[["log_loss_lower", "log_loss_upper"]])
