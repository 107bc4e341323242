"""Paired comparisons, subgroups and pooled cohorts, against pROC and metafor."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import THREE_WITH_TIES, TWO_WITH_TIES, alike
from ...oracles.measures import Measures
from ...oracles.texts import figures
from ...problems import normal, typed

case = Catalogue()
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
    return t.r(_SCORED + code, **{"truth": t.classes.searchsorted(t.new_y)} | inputs)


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
    place, truth = np.arange(len(t.new_y)), t.classes.searchsorted(t.new_y)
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
    batch, expected = np.arange(len(t.y)) % 3, np.empty((len(t.y), 2))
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
    held, place = t.fit("lda", positive="A").loo(), np.arange(len(t.y))
    missed, scores = held.missed[0], held.posterior.to_numpy()[None]
    band = np.where(t.codes == 1, place % 8, place == np.argmax(~missed & (t.codes == 0)))
    band[band > 2] = 0
    parts = [Measures(t.codes[band == k], scores[:, band == k], True) for k in (0, 1)]
    rates = np.array([m.class_rates[0, 0] for m in parts])
    cases = np.maximum(1, np.round([np.sum(m.y == 0) / m.inflation for m in parts]))
    hits = np.round(rates * cases)
    found = held.by(band).loc[(0, "sensitivity"), "pvalue"]
    yield Check("sensitivity", stats.fisher_exact([hits, cases - hits]).pvalue, found)
    band[(band == 0) & ~missed & (place % 3 == 0)] = 3
    parts = [Measures(t.codes[band == k], scores[:, band == k], True) for k in (0, 3)]
    table = [np.array([m.area()[0], 1 - m.area()[0]]) * m.auc_rows for m in parts]
    found = held.by(band).loc[(0, "auc"), "pvalue"]
    yield Check("AUC", stats.chi2_contingency(table, correction=False).pvalue, found)
    perfect = t.fit("lda").evaluate(t.y[~missed], t.x[~missed]).by(place[~missed] % 2)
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
