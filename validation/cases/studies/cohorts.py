"""Paired comparisons, subgroups, pooled cohorts and kappa, against pROC, metafor and the truth."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.metrics import cohen_kappa_score

import hdlssstat as hs

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case, normal

case = Catalogue()
_TWO = normal("a large test set", (20, 24), 3, seed=71, shift=0.7, new=120)
_APART = normal("five cohorts", (20, 24), 3, seed=73, shift=0.7, new=120)
_THREE = normal("three grades", (20, 24, 22), 3, seed=72, shift=0.8, new=40)
_ITERATED = Tolerance("absolute", 1e-5, "Paule and Mandel's equation is solved to 1e-5.")
_LIMITS = ["estimate", "lower", "upper"]
_SCORED = """p <- predict(MASS::lda(x, y), new)$posterior[, 1]; case <- truth == 0
curve <- function(score, rows = TRUE) pROC::roc(case[rows], score[rows], direction = "<")
"""


def _truth(t: Trial) -> np.ndarray:
    return t.classes.searchsorted(t.new_y)


@case("CMP-3", Evidence.R, "pROC::roc.test", DIRECT, _TWO)
def paired_aucs(t: Trial) -> Checks:
    """The difference in AUC from another model and from a marker, with DeLong's paired limits."""
    r = t.r(
        _SCORED
        + """paired <- function(score) with(pROC::roc.test(curve(p), curve(score), paired = TRUE),
  c(estimate[1] - estimate[2], conf.int))
list(model = paired(predict(MASS::lda(x[, 1:2], y), new[, 1:2])$posterior[, 1]),
     marker = paired(new[, 3]))""",
        truth=_truth(t),
    )
    test = t.fit("lda", positive="A").evaluate(t.new_y, t.new)
    other = hs.fit(t.y, t.x[:, :2], "lda").evaluate(t.new_y, t.new[:, :2])
    yield Check("another model", r["model"], test.compare(other).loc["auc"])
    yield Check("a marker", r["marker"], test.compare(t.new[:, 2], direction="higher").loc["auc"])


@case("MET-9", Evidence.R, "pROC::auc, binom.test and fisher.test", DIRECT, _TWO)
def subgroups(t: Trial) -> Checks:
    """The AUC and the sensitivity within two subgroups, and the test that they differ."""
    older = t.new[:, 0] > np.median(t.new[:, 0])
    r = t.r(
        _SCORED
        + """hit <- (p > 0.5)[case]; band <- older[case]
list(auc = sapply(0:1, function(k) c(pROC::auc(curve(p, older == k)))),
     sensitivity = t(sapply(0:1, function(k)
       with(binom.test(sum(hit[band == k]), sum(band == k)), c(estimate, conf.int)))),
     pvalue = fisher.test(hit, band)$p.value)""",
        truth=_truth(t),
        older=older,
    )
    table = t.fit("lda", positive="A").evaluate(t.new_y, t.new).by(older)
    hits = table.xs("sensitivity", level="metric")
    yield Check("auc", r["auc"], table.xs("auc", level="metric")["estimate"])
    yield Check("sensitivity", r["sensitivity"], hits[_LIMITS])
    yield Check("its p-value", r["pvalue"], hits["pvalue"].iloc[0])


@case(
    "MET-10", Evidence.R_FORMULA, "metafor::rma and its predict, with pROC::var", _ITERATED, _APART
)
def pooled(t: Trial) -> Checks:
    """The mean, its prediction interval and the heterogeneity, of the AUC and the sensitivity.

    Give two cohorts some wrong labels, so that τ² is above the least that a prediction takes.
    """
    place, truth = np.arange(len(t.new_y)), _truth(t)
    cohort = place % 5
    truth = np.where((cohort < 2) & (place % 3 == 0), 1 - truth, truth)
    r = t.r(
        _SCORED
        + """pool <- function(rate, n) {
  fit <- metafor::rma(asin(sqrt((rate * n + 1 / 4) / (n + 1 / 2))), 1 / (4 * n), method = "PM",
                      test = "adhoc", control = list(tol = 1e-12))
  found <- predict(fit, pi.type = "Riley")
  c(sin(pmin(pi / 2, with(found, c(pred, ci.lb, ci.ub, pi.lb, pi.ub))))^2,
    fit$tau2, (fit$QE - 4) / fit$QE, fit$QE, 4, fit$QEp, weights(fit) / 100)
}
areas <- sapply(0:4, function(k) {
  own <- curve(p, cohort == k); a <- c(own$auc); m <- length(own$cases); n <- length(own$controls)
  newcombe <- a * (1 - a) * (1 + ((m + n) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))) / (m * n)
  c(a, a * (1 - a) / max(pROC::var(own), newcombe))
})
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


@case("MET-10 BAT-2", Evidence.REFIT, "a new fit without each batch", DIRECT, _TWO)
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


@case("MET-11", Evidence.LIBRARY, "sklearn.metrics.cohen_kappa_score", DIRECT, _THREE)
def kappa(t: Trial) -> Checks:
    """Weighted kappa, for classes whose order is not the alphabet's."""
    order = ["B", "A", "C"]
    test = hs.fit(pd.Categorical(t.y, order, ordered=True), t.x, "lda").evaluate(t.new_y, t.new)
    for weights in ("linear", "quadratic"):
        expected = cohen_kappa_score(t.new_y, test.predicted, labels=order, weights=weights)
        yield Check(weights, expected, test.kappa(weights).estimate)


@case(
    "CMP-3 MET-10",
    Evidence.SIMULATION,
    "the true values, from the normal distribution",
    Tolerance("absolute", 0.07, "At least 93% of the intervals cover."),
    drawn_by_case("small cohorts", "400 draws of five cohorts, each of 15 cases and 15 controls."),
    live_only="the simulations of coverage, which are slow",
)
def coverage(_: Trial) -> Checks:
    """The intervals of paired differences and of pooled cohorts cover, in small, accurate tests."""
    fitted = hs.fit([1, 1, 0, 0], np.c_[[2, 0, 0, -2]], "lda", calibrate=False, groups=False)
    y, random, covered = np.repeat([1, 0], 15), np.random.default_rng(0), []

    def holds(limits: Any, truth: float) -> bool:
        return bool(limits["lower"] <= truth <= limits["upper"])

    def area(shift: float) -> float:
        return float(special.ndtr(shift / np.sqrt(2)))

    for _draw in range(400):
        shifts = 2.2 + 0.3 * random.normal(size=6)
        noise = random.normal(size=(6, 30))
        tests = {
            k: fitted.evaluate(y, np.c_[noise[k] + shifts[k] * (y - 0.5)], allow_shift=True)
            for k in range(5)
        }
        marker = 0.6 * noise[0] + 0.8 * noise[5] + 1.5 * (y - 0.5)
        gains, table = tests[0].compare(marker, cutoff=0, direction="higher"), hs.pool(tests).table
        hits = special.ndtr(shifts[0] / 2) - special.ndtr(0.75)
        covered.append(
            [
                holds(gains.loc["auc"], area(shifts[0]) - area(1.5)),
                holds(gains.loc["sensitivity"], hits),
                holds(gains.loc["error"], -hits),
                holds(table.loc["pooled"], area(2.2)),
                holds(table.loc["prediction"], area(shifts[5])),
            ]
        )
    yield Check("shares covered", np.ones(5), np.mean(covered, axis=0))
