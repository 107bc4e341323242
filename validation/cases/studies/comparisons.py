"""Comparisons of classifiers, of paired results and of subgroups; and pooled cohorts."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import THREE_WITH_TIES, TWO_WITH_TIES, alike, unequal_costs
from ...oracles.measures import Measures
from ...oracles.splits import estimator_refits, linear_refits, splits_by
from ...oracles.texts import figures, refusal
from ...problems import UNEQUAL_PRIORS, normal, typed
from ..common import partly_defined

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
    everything = {"repeats": 2, "groups": alike(t.codes, t.x), "costs": unequal_costs(3)}
    for setting, options in (("plain", {}), ("with repeats, groups and costs", everything)):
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


_TWO = normal("a large test set", (20, 24), 3, seed=71, shift=0.7, new=120)
_APART = normal("five cohorts", (20, 24), 3, seed=73, shift=0.7, new=120)
_ITERATED = Tolerance("absolute", 1e-5, "Paule and Mandel's equation is solved to 1e-5.")
_DRAWN = Tolerance("absolute", 0.007, "Three standard errors of a p-value from 50,000 tables.")
MARKER = typed("one marker", "A = 0, 2 and B = -2, 0.", [0], A=[0, 2], B=[-2, 0])
_LIMITS = ["estimate", "lower", "upper"]
_SCORED = """p <- predict(MASS::lda(x, y), new)$posterior[, 1]; case <- truth == 0
curve <- function(score, rows = TRUE) pROC::roc(case[rows], score[rows], direction = "<")
"""
# An AUC, and the rows of a proportion that would vary as much.
_AREA = """area <- function(own) {
  a <- c(own$auc); m <- length(own$cases); n <- length(own$controls)
  newcombe <- a * (1 - a) * (1 + ((m + n) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))) / (m * n)
  c(a, a * (1 - a) / max(pROC::var(own), newcombe))
}
"""


def _in_r(t: Trial, code: str, **inputs: Any) -> Any:
    return t.r(_SCORED + code, **{"truth": t.new_codes} | inputs)


@case("CMP-1", Evidence.R, "pROC::roc.test", DIRECT, _TWO)
def paired_aucs(t: Trial) -> Checks:
    """The difference in AUC from another model and from a marker, with DeLong's paired limits."""
    r = _in_r(
        t,
        """paired <- function(score) with(pROC::roc.test(curve(p), curve(score), paired = TRUE),
  c(estimate[1] - estimate[2], conf.int))
list(model = paired(predict(MASS::lda(x[, 1:2], y), new[, 1:2])$posterior[, 1]),
     marker = paired(new[, 3]))""",
    )
    test = t.fit("lda", positive="A").evaluate(t.new_y, t.new)
    other = hs.fit(t.y, t.x[:, :2], "lda").evaluate(t.new_y, t.new[:, :2])
    yield Check("another model", r["model"], test.compare(other).loc["auc"])
    yield Check("a marker", r["marker"], test.compare(t.new[:, 2], direction="higher").loc["auc"])


@case("MET-9", Evidence.R, "pROC::auc, binom.test and fisher.test", DIRECT, _TWO)
def subgroups(t: Trial) -> Checks:
    """The AUC and the sensitivity within two subgroups, and the test that they differ."""
    older = t.new[:, 0] > np.median(t.new[:, 0])
    r = _in_r(
        t,
        """hit <- (p > 0.5)[case]; band <- older[case]
list(auc = sapply(0:1, function(k) c(pROC::auc(curve(p, older == k)))),
     sensitivity = t(sapply(0:1, function(k)
       with(binom.test(sum(hit[band == k]), sum(band == k)), c(estimate, conf.int)))),
     pvalue = fisher.test(hit, band)$p.value)""",
        older=older,
    )
    table = t.fit("lda", positive="A").evaluate(t.new_y, t.new).by(older)
    hits = table.xs("sensitivity", level="metric")
    yield Check("auc", r["auc"], table.xs("auc", level="metric")["estimate"])
    yield Check("sensitivity", r["sensitivity"], hits[_LIMITS])
    yield Check("its p-value", r["pvalue"], hits["pvalue"].iloc[0])


@case("MET-9", Evidence.R_FORMULA, "metafor::rma and predict, pROC::var", _ITERATED, _APART)
def pooled(t: Trial) -> Checks:
    """The mean, its prediction interval and the heterogeneity, of the AUC and the sensitivity.

    Give two cohorts some wrong labels, so that τ² is above the least that a prediction takes.
    """
    place, truth = np.arange(len(t.new_y)), t.new_codes
    cohort = place % 5
    truth = np.where((cohort < 2) & (place % 3 == 0), 1 - truth, truth)
    r = _in_r(
        t,
        _AREA
        + """pool <- function(rate, n) {
  fit <- metafor::rma(asin(sqrt((rate * n + 1 / 4) / (n + 1 / 2))), 1 / (4 * n), method = "PM",
                      test = "adhoc", control = list(tol = 1e-12))
  found <- predict(fit, pi.type = "Riley")
  c(sin(pmin(pi / 2, with(found, c(pred, ci.lb, ci.ub, pi.lb, pi.ub))))^2,
    fit$tau2, (fit$QE - 4) / fit$QE, fit$QE, 4, fit$QEp, weights(fit) / 100)
}
areas <- sapply(0:4, function(k) area(curve(p, cohort == k)))
list(auc = pool(areas[1, ], areas[2, ]),
     sensitivity = pool(c(tapply(p[case] > 0.5, cohort[case], mean)), c(table(cohort[case]))))""",
        truth=truth,
        cohort=cohort,
    )
    fitted, labels = t.fit("lda", positive="A"), t.classes[truth]
    tests = {k: fitted.evaluate(labels[cohort == k], t.new[cohort == k]) for k in range(5)}
    for measure, expected in r.items():
        found = hs.pool(tests, measure)
        table = found.table
        limits = [*table.loc["pooled", _LIMITS], *table.loc["prediction", _LIMITS[1:]]]
        yield Check(measure, expected, [*limits, *found.heterogeneity, *table["weight"][:5]])


@case("MET-9", Evidence.REFIT, "a new fit without each batch", DIRECT, _TWO)
def left_out(t: Trial) -> Checks:
    """The batches that are pooled are each predicted by a fit to the others."""
    batch, expected = t.place % 3, np.empty((len(t.y), 2))
    x = t.x + batch[:, None]
    options: dict[str, Any] = {"priors": "equal", "calibrate": False}
    for own in (batch == number for number in range(3)):
        others = hs.fit(t.y[~own], x[~own], method="lda", batch=batch[~own], **options)
        expected[own] = others.adapt(x[own], mix="training").predict_proba(x[own])
    held = hs.fit(t.y, x, method="lda", batch=batch, **options).error_estimate
    yield Check("posteriors", expected, held.left_out.posterior)
    within = Measures(t.codes, held.posterior.to_numpy()[None], True, batch=batch)
    yield Check("the summary's AUC, within batches", within.auc(), held.metrics.loc["auc"])
    errors = [within.missed[0, batch == number].mean() for number in range(3)]
    yield Check("each batch's error", errors, held.by_batch["error"])


@case("MET-9", Evidence.R_FORMULA, "fisher.test; prop.test with pROC::var", _DRAWN, _TWO)
def three_subgroups(t: Trial) -> Checks:
    """The tests that three subgroups differ in sensitivity, and in AUC."""
    band = np.arange(len(t.new_y)) // 30 % 3
    r = _in_r(
        t,
        _AREA
        + """areas <- sapply(0:2, function(k) area(curve(p, band == k)))
list(sensitivity = fisher.test((p > 0.5)[case], band[case])$p.value,
     auc = prop.test(areas[1, ] * areas[2, ], areas[2, ])$p.value)""",
        band=band,
    )
    table = t.fit("lda", positive="A").evaluate(t.new_y, t.new).by(band)
    for name in r:
        yield Check(name, r[name], table.loc[(0, name), "pvalue"])


@case("MET-9", Evidence.NAIVE, "SciPy's chi2_contingency and fisher_exact", REFITTED, TWO_WITH_TIES)
def small_subgroups(t: Trial) -> Checks:
    """Held-out subgroups are tested on the rows that they are worth, if they have the measure.

    The second subgroup has one case, and the third none. Then split off rows without an error.
    """
    held = t.fit("lda", positive="A").loo()
    missed, scores = held.missed[0], held.posterior.to_numpy()[None]
    band = np.where(t.codes == 1, t.place % 8, t.place == np.argmax(~missed & (t.codes == 0)))
    band[band > 2] = 0
    parts = [Measures(t.codes[band == k], scores[:, band == k], True) for k in (0, 1)]
    rates = np.array([m.class_rates[0, 0] for m in parts])
    cases = np.maximum(1, np.round([np.sum(m.y == 0) / m.inflation for m in parts]))
    hits = np.round(rates * cases)
    found = held.by(band).loc[(0, "sensitivity"), "pvalue"]
    yield Check("sensitivity", stats.fisher_exact([hits, cases - hits]).pvalue, found)
    band[(band == 0) & ~missed & (t.place % 3 == 0)] = 3
    parts = [Measures(t.codes[band == k], scores[:, band == k], True) for k in (0, 3)]
    table = [np.array([m.area()[0], 1 - m.area()[0]]) * m.auc_rows for m in parts]
    found = held.by(band).loc[(0, "auc"), "pvalue"]
    yield Check("AUC", stats.chi2_contingency(table, correction=False).pvalue, found)
    perfect = t.fit("lda").evaluate(t.y[~missed], t.x[~missed]).by(t.place[~missed] % 2)
    yield Check("AUCs that are both 1", 1, perfect.loc[(0, "auc"), "pvalue"])


@case("CMP-1 MET-1", Evidence.NAIVE, "each row's part in the estimate", DIRECT, THREE_WITH_TIES)
def paired_in_groups(t: Trial) -> Checks:
    """Held-out paired differences and kappa rest on the independent rows that groups are worth."""
    y, groups = pd.Categorical(t.y, ordered=True), alike(t.codes, t.x)
    held = [hs.fit(y, x, "lda", groups=groups, positive="B").loo() for x in (t.x, t.x[:, :1])]
    own, other = (Measures(t.codes, a.posterior.to_numpy()[None], True, groups) for a in held)
    table = held[0].compare(held[1])
    yield Check("sensitivity", other.extra_error(own, t.codes == 1), table.loc["sensitivity"])
    difference, lower, _ = table.loc["auc"]
    degrees = len(set(groups)) - 1
    error = (difference - lower) / stats.t.ppf(0.975, degrees)
    pvalue = 2 * stats.t.sf(abs(difference) / error, degrees)
    yield Check("the AUCs' p-value", round(pvalue, 3), figures(table.attrs["notes"][0])[-1])
    yield Check("kappa", own.kappa(2), held[0].kappa()[1:])


@case("MET-9", Evidence.WORKED, "the arcsine's mean and Student's limits, by hand", DIRECT, MARKER)
def alike_cohorts(t: Trial) -> Checks:
    """Cohorts that find 7 of 10, 15 of 20 and 22 of 30 cases differ by no more than chance.

    The prediction then takes τ² to be half the variance within a cohort. Two cohorts give none.
    Do so too with ten times the rows, where no limit meets an end of the scale.
    """
    fitted = t.fit("lda", positive="A")
    for times in (1, 10):
        hits, cases = times * np.array([[7, 15, 22], [10, 20, 30]])
        tests = {
            n: fitted.evaluate(["A"] * n + ["B"] * 2, np.c_[2.0 * (np.arange(n + 2) < k) - 1])
            for k, n in zip(hits, cases, strict=True)
        }
        angles = np.arcsin(np.sqrt((hits + 1 / 4) / (cases + 1 / 2)))
        mean, found = np.average(angles, weights=cases), hs.pool(tests, "sensitivity")
        for row, df, spread in (("pooled", 2, 1 / 240), ("prediction", 1, 1 / 240 + 1 / 160)):
            ends = np.clip(stats.t.interval(0.95, df, mean, (spread / times) ** 0.5), 0, np.pi / 2)
            yield Check(row, np.sin(ends) ** 2, found.table.loc[row, _LIMITS[1:]].astype(float))
        q = 4 * cases @ (angles - mean) ** 2
        yield Check("τ², I² and Q", [0, 0, q], [*found.heterogeneity][:3])
    two = hs.pool({n: tests[n] for n in cases[:2]}, "sensitivity").table
    yield Check("no prediction from two", True, two.loc["prediction", _LIMITS].isna().all())
