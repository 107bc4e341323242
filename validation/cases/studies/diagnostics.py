"""Tests of normality and of equal covariances, and typicality."""

import numpy as np

from ...agreement import DIRECT, PRINTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...problems import IRIS, UNBALANCED
from ..methods.gaussians import POOLED

case = Catalogue()
_APPROXIMATE = Tolerance(
    "relative",
    1e-6,
    "Shapiro-Wilk is defined through approximations, and SciPy and R approximate normal "
    "quantiles and tails differently.",
)


@case("DIA-1 DIA-2", Evidence.PRECISE, "the formulas, in mpmath", DIRECT, UNBALANCED)
def joint_tests(t: Trial) -> Checks:
    """Mardia's tests, Henze-Zirkler and Box's M."""
    fitted = t.fit("qda")
    diagnostics = fitted.diagnostics()
    table = diagnostics.normality
    expected = np.array([precise.normality(t.x[t.y == label]) for label in t.classes])
    for j, test in enumerate(("Mardia skewness", "Mardia kurtosis", "Henze-Zirkler")):
        rows = table[table["test"] == test]
        yield Check(test, expected[:, 0, j], rows["statistic"])
        yield Check(f"{test}: log p-values", np.log(expected[:, 1, j]), np.log(rows["pvalue"]))
    statistic, df, pvalue = precise.box_m(t.codes, t.x)
    yield Check("Box's M and its df", [statistic, df], [fitted.box_m.statistic, fitted.box_m.df])
    yield Check("Box's M: p-value", pvalue, diagnostics.box_m["features"].pvalue)


@case("DIA-1", Evidence.NAIVE, "Holm's rule, on the table's own p-values", DIRECT, IRIS, UNBALANCED)
def verdict(t: Trial) -> Checks:
    """One verdict on normality, adjusted for the number of tests."""
    diagnostics = t.fit("qda").diagnostics()
    table = diagnostics.normality
    pvalues = table["pvalue"].to_numpy()
    scaled = {p: min(1, p * (pvalues >= p).sum()) for p in pvalues}
    holm = [max(scaled[q] for q in pvalues if q <= p) for p in pvalues]
    yield Check("Holm-adjusted p-values", holm, table["adjusted"])
    yield Check("least of them", min(holm), diagnostics.pvalue)
    yield Check("verdict rejects", min(holm) < 0.05, "is rejected" in diagnostics.verdict)


@case("DIA-1", Evidence.R, "stats::shapiro.test", _APPROXIMATE, IRIS, UNBALANCED)
def shapiro_wilk(t: Trial) -> Checks:
    """Shapiro-Wilk on each feature of each class."""
    r = t.r(
        """each <- function(part) c(sapply(split.data.frame(x, y), apply, 2, function(v)
  shapiro.test(v)[[part]]))
list(statistic = each("statistic"), pvalue = each("p.value"))"""
    )
    table = t.fit("qda").diagnostics().normality
    rows = table[table["test"].str.startswith("Shapiro")]
    yield Check("W", r["statistic"], rows["statistic"])
    yield Check("p-values", r["pvalue"], rows["pvalue"])


@case("DIA-1 DIA-2", Evidence.PUBLISHED, "third-party output of MVN and heplots", PRINTED, IRIS)
def published_tests(t: Trial) -> Checks:
    """Setosa's normality, and Box's M."""
    fitted = t.fit("qda")
    table = fitted.diagnostics().normality
    setosa = table[table["class"] == "setosa"].set_index("test")
    for test, statistic, pvalue in (
        ("Mardia skewness", "25.6643445", "0.1771859"),
        ("Mardia kurtosis", "1.2949922", "0.1953229"),
        ("Henze-Zirkler", "0.9488453", "0.04995356"),
    ):
        yield Check(test, statistic, setosa.loc[test, "statistic"])
        yield Check(f"{test}: p-value", pvalue, setosa.loc[test, "pvalue"])
    yield Check("Box's M", "140.943", fitted.box_m.statistic)
    yield Check("Box's M: df", "20", fitted.box_m.df)


@case("DIA-3", Evidence.R, "stats::mahalanobis, pf", DIRECT, UNBALANCED)
def typicality(t: Trial) -> Checks:
    """Exact typicality under LDA and QDA, and the rows that are like no class."""
    r = t.r(
        POOLED
        + """chance <- function(v, S, df, n = nrow(v), p = ncol(v)) pf(
  mahalanobis(new, colMeans(v), S) * n / (n + 1) * (df - p + 1) / (df * p), p, df - p + 1,
  lower.tail = FALSE)
classes <- split.data.frame(x, y)
list(lda = sapply(classes, chance, S, length(y) - nlevels(y)),
     qda = sapply(classes, function(v) chance(v, cov(v), nrow(v) - 1)))"""
    )
    for method, expected in r.items():
        fitted = t.fit(method)
        yield Check(f"{method}: typicality", expected, fitted.typicality(t.new))
        flagged = fitted.atypical(t.new, alpha=0.4)
        yield Check(f"{method}: atypical at 0.4", expected.max(axis=1) < 0.4, flagged)
