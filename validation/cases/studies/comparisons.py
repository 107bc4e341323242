"""Several classifiers on the same folds: their table, their tests and their differences."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import THREE_WITH_TIES, alike, unequal_costs
from ...oracles.measures import Measures
from ...oracles.splits import estimator_refits, linear_refits, splits_by
from ...oracles.texts import refusal
from ...problems import UNEQUAL_PRIORS
from .printed import partly_defined

case = Catalogue()
_REFITS = "scikit-learn and textbook LDA, refitted on the folds that are reported"


def _compared(t: Trial, **options: Any) -> tuple[Any, dict[str, Measures]]:
    """The comparison, and each method's measures in the order of their losses."""
    foreign = {"calls only": RidgeClassifier(class_weight={"A": 9}), "naive Bayes": GaussianNB()}
    found = hs.compare(t.y, t.x, foreign | {"linear": "lda"}, folds=3, **options)
    folds: Any = found.assessments["linear"].fold
    held = {
        name: [estimator_refits(each, t.y, t.x, f) for f in folds] for name, each in foreign.items()
    }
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


@case("CMP-1", Evidence.NAIVE, _REFITS, REFITTED, THREE_WITH_TIES)
def tables(t: Trial) -> Checks:
    """The table of methods, their paired tests and their differences."""
    columns = ["error", "lower", "upper", "balanced_error", "brier"]
    columns += [name + end for name in ("auc", "log_loss") for end in ("", "_lower", "_upper")]
    for setting, options in _settings(t).items():
        found, measures = _compared(t, **options)
        yield Check(f"{setting}: order", True, list(found.table.index) == list(measures))
        folds = [one.fold for one in found.assessments.values()]
        yield Check(f"{setting}: the same folds", [folds[0]] * 3, folds)
        for name, m in measures.items():
            loss = np.maximum(0, m.mean(m.log_losses, m.inflation))
            scores = [np.nan] * 7 if name == "calls only" else [m.brier, *m.auc(), *loss]
            expected = [*m.share(m.missed), m.balanced_error, *scores]
            row = found.table.loc[name, columns]
            yield from partly_defined(f"{setting}: {name}", expected, row)
        costs = [m.losses.mean() for m in measures.values() if "costs" in options]
        listed = [*found.table.get("mean_cost", []), found.table.shape[1] - bool(costs)]
        yield Check(f"{setting}: costs", [*costs, 11], listed)
        tests = found.paired_tests.loc[list(combinations(measures, 2))]
        signs = tests[["first_better", "second_better", "pvalue", "adjusted"]]
        yield Check(f"{setting}: sign tests", _sign_tests(measures), signs)
        pair = [name for name in measures if name != "calls only"]
        first, second = (measures[name] for name in pair)
        inflation = max(first.inflation, second.inflation)
        expected = [first.gain(second), first.mean(first.log_losses - second.log_losses, inflation)]
        differences = found.differences[["difference", "lower", "upper"]].reset_index()
        yield Check(f"{setting}: differences", expected, differences.iloc[:, 3:])
        labels = differences[["first", "second", "measure"]].to_numpy().tolist()
        yield Check(f"{setting}: names", True, labels == [[*pair, "auc"], [*pair, "log_loss"]])


@case("CMP-1", Evidence.CONSTRUCTED, "the options that give a grey zone", EXACT, THREE_WITH_TIES)
def grey_zones(t: Trial) -> Checks:
    """Methods are compared under one cut-off, but not under two: each would call other rows."""
    compare = partial(hs.compare, t.y, t.x, ["lda", "qda"], folds=2, positive="B")
    aims: list[Any] = [{"cutoff": 0.3}, {"sensitivity": 0.6}]
    aims += [{"cutoff": (0.3, 0.6)}, {"sensitivity": 0.6, "specificity": 0.6}]
    found = ["grey zone" in refusal(partial(compare, **aim)) for aim in aims]
    yield Check("refused", [False, False, True, True], found)


@case("CMP-1", Evidence.R, "MASS without each row, binom.test, p.adjust", DIRECT, UNEQUAL_PRIORS)
def comparison(t: Trial) -> Checks:
    """Three methods on the same folds, with exact McNemar tests."""
    r = t.r(
        """wrong <- function(method, ...) sapply(seq_along(y), function(i) as.integer(y[i]) !=
  which.max(predict(method(x[-i, ], y[-i], prior = prior), x[i, ], ...)$posterior))
missed <- cbind(wrong(MASS::lda), wrong(MASS::qda), wrong(MASS::lda, dimen = 1))
missed <- missed[, order(colSums(missed))]
wins <- combn(3, 2, function(k) c(sum(missed[, k[1]] < missed[, k[2]]),
                                  sum(missed[, k[1]] > missed[, k[2]])))
p <- apply(wins, 2, function(counts) binom.test(counts)$p.value)
list(error = colMeans(missed), wins = t(wins), pvalue = p, adjusted = p.adjust(p, "holm"))"""
    )
    methods = ["lda", ("qda", {"shrinkage": 0}), ("lda", {"n_components": 1})]
    compared = hs.compare(t.y, t.x, methods, folds=len(t.y), priors=list(t.prior))
    tests = compared.paired_tests
    yield Check("errors", r["error"], compared.table["error"])
    yield Check("discordant rows", r["wins"], tests[["first_better", "second_better"]])
    yield Check("p-values", r["pvalue"], tests["pvalue"])
    yield Check("Holm-adjusted p-values", r["adjusted"], tests["adjusted"])
