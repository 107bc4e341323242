"""Diagnostic accuracy on a test set, against pROC, rms, survey and others."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics as library
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import hdlssstat as hs

from ...agreement import DIRECT, PRINTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import THREE_WITH_TIES
from ...oracles.texts import report_cells, report_page, rows_of
from ...problems import normal
from ..common import THREE_PLACES, shows

case = Catalogue()
_TWO = normal("test set", (14, 18), 3, seed=31, shift=0.6, new=45)
_THREE = normal("test set of three", (14, 18, 12), 3, seed=32, shift=0.7, new=30)
_TIES = normal("unrounded", (16, 21), 2, seed=33, shift=0.7, new=40).changed(
    "tied scores", "Two whole-number features, so that many of 80 test rows tie.", np.round
)
_ITERATED = Tolerance("absolute", 1e-6, "glm takes its standard errors from the last step but one.")
# The first class is positive, which it would not be by default.
_TEST = """posterior <- predict(MASS::lda(x, y), new)$posterior
p <- posterior[, 1]; called <- max.col(posterior, "first") == 1; case <- truth == 0
missed <- max.col(posterior, "first") != truth + 1; z <- qnorm(0.975) * c(0, -1, 1)
curve <- pROC::roc(case, p, direction = "<")
share <- function(hit) with(binom.test(sum(hit), length(hit)), c(estimate, conf.int))
"""


def _neighbours(t: Trial) -> np.ndarray:
    """Groups of four test rows that are close in a feature and a class, and so err together."""
    return np.lexsort((t.new[:, 0], t.new_y)).argsort() // 4


def _both(t: Trial, code: str, groups: Any = None) -> tuple[dict[str, Any], hs.Assessment]:
    r = t.r(_TEST + code, truth=t.new_codes, groups=_neighbours(t))
    return r, t.fit("lda", positive="A").evaluate(t.new_y, t.new, groups=groups)


@case("MET-1 MET-7", Evidence.R, "binom.test, pROC, metafor::escalc", DIRECT, _THREE, _TIES)
def metrics(t: Trial) -> Checks:
    """Each measure of a diagnostic test with its limits, and the ROC points."""
    r, test = _both(
        t,
        """ratio <- function(hit) with(summary(metafor::escalc("RR", ai = sum(hit[case]),
  n1i = sum(case), ci = sum(hit[!case]), n2i = sum(!case))), exp(c(yi, ci.lb, ci.ub)))
list(error = share(missed), sensitivity = share(called[case]), specificity = share(!called[!case]),
     ppv = share(case[called]), npv = share(!case[!called]), lr_positive = ratio(called),
     lr_negative = ratio(!called), auc = c(pROC::ci.auc(curve))[c(2, 1, 3)],
     points = cbind(rev(curve$sensitivities), rev(curve$specificities)))""",
    )
    for name in list(r)[:-2]:
        yield Check(name, r[name], test.metrics.loc[name])
    area = test.metrics.loc["auc", "estimate"]
    yield Check("the AUC, with DeLong's limits", r["auc"], [area, *test.delong_conf_int()])
    if len(t.classes) > 2:  # R's own rounding parts rows that tie
        yield Check("ROC points", r["points"], test.roc[["sensitivity", "specificity"]])


@case("MET-1", Evidence.R, "glm, rms::val.prob, sandwich::vcovCL", _ITERATED, _TWO)
def calibration(t: Trial) -> Checks:
    """Calibration in the large and its slope, for single rows and in groups; the Brier score."""
    r, test = _both(
        t,
        """exactly <- glm.control(1e-14, 100); odds <- qlogis(p)
fits <- list(glm(case ~ offset(odds), binomial, control = exactly),
             glm(case ~ odds, binomial, control = exactly))
limits <- function(v) t(sapply(fits, function(f) tail(coef(f), 1) + z * sqrt(tail(c(v(f)), 1))))
list(rows = limits(vcov), groups = limits(function(f) sandwich::vcovCL(f, groups, "HC1")),
     rms = rms::val.prob(p, case, pl = FALSE)[c("Slope", "Brier", "C (ROC)")])""",
    )
    grouped = t.fit("lda", positive="A").evaluate(t.new_y, t.new, groups=_neighbours(t))
    for name, each in (("rows", test), ("groups", grouped)):
        yield Check(name, r[name], each.metrics.filter(like="calibration", axis=0))
    found = [test.metrics.loc["calibration_slope", "estimate"], test.brier / 2, test.auc]
    yield Check("slope, Brier score for one class, and AUC", r["rms"], found)


@case("MET-1", Evidence.R_FORMULA, "survey::svymean's variance, and qbeta", DIRECT, _TWO)
def in_groups(t: Trial) -> Checks:
    """Korn and Graubard's intervals for rows in groups, without their factor for few groups."""
    r, test = _both(
        t,
        """clustered <- function(hit, rows) {
  design <- survey::svydesign(~groups, data = data.frame(h = 1 * hit, groups)[rows, ])
  m <- survey::svymean(~h, design); rate <- coef(m); n <- rate * (1 - rate) / c(vcov(m))
  c(rate, qbeta(c(0.025, 0.975), rate * n + 0:1, (1 - rate) * n + 1:0))
}
list(error = clustered(missed, TRUE), sensitivity = clustered(called, case),
     specificity = clustered(!called, !case))""",
        _neighbours(t),
    )
    for name in r:
        yield Check(name, r[name], test.metrics.loc[name])


@case("MET-1", Evidence.LIBRARY, "scikit-learn's LDA and metrics", DIRECT, THREE_WITH_TIES)
def by_scikit_learn(t: Trial) -> Checks:
    """The measures of three ordered classes, where scores tie; and weighted kappa."""
    # This solver's covariance has the divisor N.
    rule, order = LinearDiscriminantAnalysis(solver="lsqr").fit(t.x, t.y), ["B", "A", "C"]
    risks, y, called = rule.predict_proba(t.new).round(13), t.new_y, rule.predict(t.new)
    fitted = hs.fit(pd.Categorical(t.y, order, ordered=True), t.x, "lda", estimator="mle")
    test = fitted.evaluate(y, t.new)
    for name, expected in {
        "error_rate": 1 - library.accuracy_score(y, called),
        "balanced_error": 1 - library.balanced_accuracy_score(y, called),
        "confusion": library.confusion_matrix(y, called, labels=order),
        "sensitivity": library.recall_score(y, called, labels=order, average=None),
        "auc": library.roc_auc_score(y, risks, multi_class="ovo"),
        "log_loss": library.log_loss(y, risks),
    }.items():
        yield Check(name, expected, getattr(test, name))
    for weights in ("linear", "quadratic"):
        expected = library.cohen_kappa_score(y, called, labels=order, weights=weights)
        yield Check(f"{weights} kappa", expected, test.kappa(weights).estimate)


@case("MET-7", Evidence.PUBLISHED, "the output of dcurves 1.1.7 for Python", PRINTED, _TWO)
def net_benefit(t: Trial) -> Checks:
    """Net benefit at the risks 0.1, 0.25, 0.5 and 0.8: in the test set, and at a prevalence of 7%.

    The figures are those of dcurves.dca for the risks of A by scikit-learn's LDA (solver "lsqr").
    """
    test = t.fit("lda", estimator="mle", positive="A").evaluate(t.new_y, t.new)
    tables = {"test set": test.net_benefit, "at 7%": test.net_benefit_at(0.07)}
    for name, column, printed in (
        ("test set", "model", "0.44814815 0.28888889 0.11111111 -0.16666667"),
        ("test set", "treat_all", "0.44444444 0.33333333 0.00000000 -1.50000000"),
        ("at 7%", "model", "-0.02644444 -0.15066667 -0.36666667 -0.48200000"),
        ("at 7%", "treat_all", "-0.03333333 -0.24000000 -0.86000000 -3.65000000"),
    ):
        found = tables[name].loc[[0.1, 0.25, 0.5, 0.8], column]
        yield Check(f"{name}: {column}", printed.split(), found)


@case("MET-7", Evidence.R, "survey::postStratify and svyratio", DIRECT, _THREE)
def prevalence(t: Trial) -> Checks:
    """Predictive values where 7% have the disease, from rows weighted to that population."""
    r, test = _both(
        t,
        """design <- survey::postStratify(survey::svydesign(~1, data = data.frame(case, called)),
  ~case, data.frame(case = c(FALSE, TRUE), Freq = c(93, 7)))
list(ppv = coef(survey::svyratio(~I(1 * (case & called)), ~I(1 * called), design)),
     npv = coef(survey::svyratio(~I(1 * (!case & !called)), ~I(1 * !called), design)))""",
    )
    for name in r:
        yield Check(name, r[name], test.at_prevalence(0.07).loc[name, "estimate"])


@case("SUM-1", Evidence.R, "MASS::lda, binom.test, pROC::auc", THREE_PLACES, _TWO)
def printed(t: Trial) -> Checks:
    """A test set's summary and the model's report print R's figures under the right names."""
    r, test = _both(
        t,
        """list(Sensitivity = share(called[case]), Specificity = share(!called[!case]),
     `Positive predictive value` = share(case[called]),
     `Negative predictive value` = share(!case[!called]), error = share(missed),
     auc = curve$auc)""",
    )
    shown = rows_of(test.summary(), "Performance")
    yield shows("the error's limits", r["error"][1:], *shown["95% interval"])
    yield shows("the AUC", r["auc"], *shown["AUC"])
    shown = rows_of(test.summary(), "As a test for A")
    cells = report_cells(report_page(t.fit("lda", positive="A"), {"New": test}), "Accuracy, with")
    for name in list(r)[:-2]:
        yield shows(f"the summary: {name}", r[name], *shown[name])
        yield shows(f"the report: {name}", r[name], cells[name, "New"])
