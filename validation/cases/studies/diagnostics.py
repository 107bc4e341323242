"""Normality, equal covariances, geometry and typicality; and what could make a result spurious."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, PRINTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import DEPTH_BY_CLASS
from ...oracles import precise
from ...oracles.likeness import approximate_typicality
from ...oracles.limits import small_blocks
from ...oracles.texts import figures
from ...problems import IRIS, UNBALANCED, WIDE, drawn_by_case, frozen_random, normal, typed
from ..common import partly_defined, says

case = Catalogue()
_APPROXIMATE = Tolerance(
    "relative",
    1e-6,
    "Shapiro-Wilk is defined through approximations, and SciPy and R approximate normal "
    "quantiles and tails differently.",
)
_ALIKE = normal("two classes in one feature", (14, 11), 1, seed=3)
_SOLIDS = drawn_by_case("solids", "A square, a tetrahedron, a triangle and three points.")
_DEFINITION = "the definition, with each row left out in turn"
_TINY = normal("tiny classes", (1, 2, 3, 4, 9), 12, seed=52, new=2)
_NARROW = normal("one feature", (9, 12), 1, seed=54, new=3)
_FEW = normal("three features", (9, 12), 3, seed=55, new=3)
_EVEN = typed("equal distances", "A = ±1 and B = 5 ± 1.", [2, 7], A=[-1, 1] * 3, B=[4, 6] * 3)
_FIVE_ROWS = typed("five rows", "A = 0, 2, 4 and B = 9, 10.", [], A=[0, 2, 4], B=[9, 10])
_CHANCE = """chance <- function(m, v, S, df, n = nrow(v), p = ncol(v)) pf(
  mahalanobis(m, colMeans(v), S) * n / (n + 1) * (df - p + 1) / (df * p), p, df - p + 1,
  lower.tail = FALSE)
both <- function(x, y, m) {
  S <- crossprod(x - (rowsum(x, y) / c(table(y)))[y, ]) / (length(y) - nlevels(y))
  classes <- split.data.frame(x, y)
  list(lda = sapply(classes, function(v) chance(m, v, S, length(y) - nlevels(y))),
       qda = sapply(classes, function(v) chance(m, v, cov(v), nrow(v) - 1)))
}
"""


@case("DIA-1", Evidence.PRECISE, "the formulas, in mpmath", DIRECT, UNBALANCED, _ALIKE)
def joint_tests(t: Trial) -> Checks:
    """Mardia's tests, Henze-Zirkler and Box's M, with sums taken a few rows at a time."""
    fitted, p = t.fit("qda"), t.x.shape[1]
    with small_blocks():
        diagnostics = fitted.diagnostics()
    table = diagnostics.normality
    expected = np.array([precise.normality(t.x[t.y == label]) for label in t.classes])
    for j, test in enumerate(("Mardia skewness", "Mardia kurtosis", "Henze-Zirkler")):
        rows = table[table["test"] == test]
        yield Check(test, expected[:, 0, j], rows["statistic"])
        yield Check(f"{test}: log p-values", np.log(expected[:, 1, j]), np.log(rows["pvalue"]))
    dfs = [p * (p + 1) * (p + 2) / 6] * len(t.classes)
    yield Check("degrees of freedom, which skewness alone has", dfs, table["df"].dropna())
    statistic, df, pvalue = precise.box_m(t.codes, t.x)
    yield Check("Box's M and its df", [statistic, df], [fitted.box_m.statistic, fitted.box_m.df])
    yield Check("Box's M: p-value", pvalue, diagnostics.box_m["features"].pvalue)


@case("DIA-1", Evidence.NAIVE, "Mahalanobis distances, and SciPy's χ²", DIRECT, UNBALANCED)
def quantile_plot(t: Trial) -> Checks:
    """The Q-Q plot has each class with two more rows than features."""
    from matplotlib.figure import Figure

    for count in (5, 6):
        rows, expected = (t.codes > 0) | (np.cumsum(t.codes == 0) <= count), []
        for own in (t.x[rows & (t.codes == k)] for k in range(count < 6, 3)):
            n, gaps = len(own), own - own.mean(axis=0)
            squared = n * np.sort(np.diag(gaps @ np.linalg.pinv(gaps)))
            expected.append(np.c_[stats.chi2.ppf((np.arange(n) + 0.5) / n, 4), squared])
        plot = hs.fit(t.y[rows], t.x[rows], "lda").plot_qq(ax=Figure().subplots())
        found = [points.get_offsets() for points in plot.axes[0].collections]
        yield Check(f"with {count} rows of A", np.vstack(expected), np.vstack(found))


@case("TAB-1", Evidence.LIBRARY, "SciPy's f_oneway", DIRECT, UNBALANCED)
def one_feature(t: Trial) -> Checks:
    """In one feature, each test of the multivariate analysis of variance is the usual F test."""
    expected = stats.f_oneway(*(t.x[t.codes == k, 0] for k in range(3)))
    yield Check("F and p", [expected] * 4, hs.fit(t.y, t.x[:, :1], "lda").manova[["F", "pvalue"]])


@case("DIA-1", Evidence.WORKED, "the lengths of edges, and their angles", DIRECT, _SOLIDS)
def geometry(_: Trial) -> Checks:
    """The effective dimension needs four rows that differ, and a class's spread needs two.

    Over the square's ordered quadruples, the products of squared lengths average 2, and the squared
    inner products 2/3. Any two opposite edges of the tetrahedron are at right angles.
    """
    square = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    tetrahedron = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]]) * 0.3 + 3.1
    x = np.vstack([square, tetrahedron, square[:3] - 2, [[5, 0, 0]] * 4, [0, 6, 0], [0, 6, 1]])
    tables = hs.fit(np.repeat(range(6), [4, 4, 3, 4, 1, 1]), x, "rank").diagnostics().tables
    found = tables["effective_dimension"]["effective_dimension"]
    yield from partly_defined("effective dimensions", [3, np.inf, *[np.nan] * 4], found)
    counts = tables["separation"][["between", "location"]].count()
    yield Check("pairs with a distance, and with a location", [15, 6], counts)


@case("DIA-1", Evidence.R, "shapiro.test; statsmodels for Holm", _APPROXIMATE, IRIS)
def shapiro_wilk(t: Trial) -> Checks:
    """Shapiro-Wilk on each feature of each class, and one verdict by Holm's rule."""
    from statsmodels.stats.multitest import multipletests

    r = t.r(
        """each <- function(part) c(sapply(split.data.frame(x, y), apply, 2, function(v)
  shapiro.test(v)[[part]]))
list(statistic = each("statistic"), pvalue = each("p.value"))"""
    )
    table = t.fit("qda").diagnostics().normality
    rows = table[table["test"].str.startswith("Shapiro")]
    yield Check("W", r["statistic"], rows["statistic"])
    yield Check("p-values", r["pvalue"], rows["pvalue"])
    found, holm = t.fit("qda").diagnostics(), multipletests(table["pvalue"], method="holm")[1]
    yield Check("adjusted p-values", holm, table["adjusted"])
    yield Check("the least", holm.min(), found.pvalue)
    yield Check("the verdict rejects", holm.min() < 0.05, "is rejected" in found.verdict)


@case("DIA-1", Evidence.PUBLISHED, "third-party output of MVN and heplots", PRINTED, IRIS)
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


@case("DIA-1", Evidence.CONSTRUCTED, "the rows that each test needs", EXACT, UNBALANCED)
def undefined(t: Trial) -> Checks:
    """A test that does not apply gives its reason and no p-value, and is not counted.

    Cut the first class to each size, or make a feature of it constant or a sum of two others.
    """
    first, rest = np.flatnonzero(t.codes == 0), np.flatnonzero(t.codes > 0)
    flat, collinear = t.x[:, :3].copy(), t.x[:, :3].copy()
    flat[first, 1], collinear[first, 2] = 0.1, t.x[first, 0] + t.x[first, 1]
    jittered = flat * 1e4 * (1 + 1e-15 * t.x[:, 3:])
    # Each has the first class's rows, the features, and which of its six tests and Box's M apply.
    settings: dict[str, tuple[int, Any, list[int]]] = {
        "1 row": (1, t.x[:, :3], [0, 0, 0, 0, 0, 0, 0]),
        "2 rows": (2, t.x[:, :3], [0, 0, 0, 0, 0, 0, 0]),
        "3 rows": (3, t.x[:, :3], [0, 0, 0, 1, 1, 1, 0]),
        "4 rows": (4, t.x[:, :3], [0, 0, 0, 1, 1, 1, 1]),
        "5 rows": (5, t.x[:, :3], [1, 1, 1, 1, 1, 1, 1]),
        "tiny units, far out": (12, 1 + t.x[:, :3] * [1e-9, 1, 1e9], [1, 1, 1, 1, 1, 1, 1]),
        "a constant but for rounding": (12, jittered, [0, 0, 0, 1, 0, 1, 0]),
        "nearly a sum": (12, collinear + 1e-5 * t.x[:, 1:], [1, 1, 1, 1, 1, 1, 1]),
        "all but a sum": (12, collinear + 5e-7 * t.x[:, 1:], [0, 0, 0, 1, 1, 1, 0]),
        "all zeros": (12, flat - 0.1, [0, 0, 0, 1, 0, 1, 0]),
        "a sum": (12, collinear, [0, 0, 0, 1, 1, 1, 0]),
    }
    for name, (count, x, applies) in settings.items():
        rows = np.r_[first[:count], rest]
        found = hs.fit(t.y[rows], x[rows], "lda").diagnostics()
        table, box = found.normality[:6], found.box_m["features"]
        yield Check(f"{name}: p-values", applies, np.isfinite([*table["pvalue"], box.pvalue]))
        reasons = *table["reason"], box.reason
        yield Check(f"{name}: reasons", applies, [not why for why in reasons])
        yield Check(f"{name}: tests counted", 12 + sum(applies[:6]), figures(found.verdict)[0])
    found = hs.fit(t.y[[*first[:2], *rest[:1]]], t.x[:3], "nsc", threshold=0).diagnostics()
    yield says("no test applies", found.verdict, "cannot be tested", "rows, and the class has 2")
    yield Check("so there is no p-value", True, np.isnan(found.pvalue))
    y = np.repeat([0, 1], [5001, 5000])
    large = hs.fit(y, frozen_random(0).standard_normal((len(y), 1)), "lda").diagnostics().normality
    yield Check("over 5,000 rows", [1] * 4 + [0] * 4, ["5,000" in why for why in large["reason"]])
    # A row's rank profile has a coordinate for each class.
    for count in (30, 31):
        y = np.r_[np.zeros(32, int), np.arange(2 * count) // 2]
        x = frozen_random(0).standard_normal((len(y), 40))
        reason = hs.fit(y, x, "rank").diagnostics().normality["reason"][2]
        expected = "it is run in at most 30 dimensions" * (count > 30)
        yield Check(f"Henze-Zirkler in {count} dimensions", expected, reason or "")


@case("DIA-1", Evidence.R_FORMULA, "stats::mahalanobis and pf", DIRECT, UNBALANCED)
def exact_typicality(t: Trial) -> Checks:
    """Exact typicality under LDA and QDA, and the rows that are like no class."""
    for method, expected in t.r(_CHANCE + "both(x, y, new)").items():
        fitted = t.fit(method)
        yield Check(f"{method}: typicality", expected, fitted.typicality(t.new))
        flagged = fitted.atypical(t.new, alpha=0.4)
        yield Check(f"{method}: atypical at 0.4", expected.max(axis=1) < 0.4, flagged)
    # A training row is judged in its own class as if it had been left out.
    r = t.r(
        _CHANCE
        + """found <- both(x, y, x)
for (i in seq_along(y)) for (method in names(found))
  found[[method]][i, y[i]] <- both(x[-i, ], y[-i], x[i, ])[[method]][y[i]]
found"""
    )
    for method, expected in r.items():
        yield Check(f"{method}: training rows", expected, t.fit(method).typicality())


@case("DIA-1", Evidence.WORKED, "Student's t, by hand", DIRECT, _FIVE_ROWS)
def rows_to_spare(t: Trial) -> Checks:
    """A training row has no typicality in a class that cannot spare it.

    Without the 0, A has the mean 3 and the variance 2: t² = 3, whose tail on 1 df is a third.
    Without the 9, the pooled variance is A's, 4: t² = 1/8, whose tail on 2 df is 1 − 1/√17.
    """
    alone = hs.fit(t.y[:4], t.x[:4], "lda").typicality().to_numpy()[range(4), t.codes[:4]]
    yield from partly_defined("LDA, with one row of B", [1 / 3, 1, 1 / 3, np.nan], alone)
    own = t.fit("qda", shrinkage=0).typicality().to_numpy()[range(5), t.codes]
    yield from partly_defined("QDA", [1 / 3, 1, 1 / 3, np.nan, np.nan], own)
    yield Check("LDA", 1 - 17**-0.5, t.fit("lda").typicality().to_numpy()[3, 1])


@case("DIA-1", Evidence.NAIVE, _DEFINITION, DIRECT, WIDE)
def in_many_features(t: Trial) -> Checks:
    """Approximate typicality in many features, over them all or over those that the rule uses."""
    x, new = (pd.DataFrame(rows).add_prefix("V").assign(flat=3.0) for rows in (t.x, t.new))
    expected = approximate_typicality(t.codes, t.x, np.vstack([t.new, t.x]))
    fitted = hs.fit(t.y, x, "nsc", threshold=1)
    yield from partly_defined("new rows", expected[: len(new)], fitted.typicality(new))
    yield from partly_defined("training rows", expected[len(new) :], fitted.typicality())
    every = hs.fit(t.y, x, "nsc", threshold=0).typicality(new.drop(columns="flat"))
    yield from partly_defined("without a constant feature", expected[: len(new)], every)
    used = list(fitted.required_features)
    expected = approximate_typicality(t.codes, x[used].to_numpy(), new[used].to_numpy())
    yield from partly_defined("the required features alone", expected, fitted.typicality(new[used]))
    four = t.codes.argsort(kind="stable")[3:7]
    expected = approximate_typicality(t.codes[four], t.x[four], t.new)
    found = hs.fit(t.y[four], t.x[four], "nsc", threshold=0).typicality(t.new)
    yield from partly_defined("from three rows and one", expected, found)


@case("DIA-1", Evidence.NAIVE, _DEFINITION, DIRECT, _TINY, _NARROW, _FEW, _EVEN)
def outliers(t: Trial) -> Checks:
    """A gross outlier is set aside, and a lesser one is not.

    Move one row of each of the last three classes away from its class's mean, in 16 steps.
    """
    expected, actual = [], []
    for factor in np.geomspace(1, 25, 16):
        x = t.x.copy()
        for k in np.unique(t.codes)[-3:]:
            own = np.flatnonzero(t.codes == k)
            x[own[0]] += (factor - 1) * (x[own[0]] - x[own[1:]].mean(axis=0))
        expected.append(approximate_typicality(t.codes, x, t.new))
        actual.append(hs.fit(t.y, x, "nsc", threshold=0).typicality(t.new))
    return partly_defined("typicality at each step", expected, actual)


_THREE = normal("for checks", (15, 20, 25), 6, seed=76, shift=0)


@case("DIA-1", Evidence.LIBRARY, "scikit-learn's roc_auc_score", DIRECT, DEPTH_BY_CLASS)
def areas(t: Trial) -> Checks:
    """The AUC of each nuisance alone, which the summary prints beside the model's if it fires."""
    random = frozen_random(0)
    x = random.lognormal(3, 1, (len(t.y), 60)) * random.lognormal(0.3 * t.codes, 0.2)[:, None]
    gaps = random.uniform(size=x.shape) < 0.05 + 0.05 * t.codes[:, None]
    batch = np.where(t.place % 4 > 1, t.codes, t.place // 4 % 2)
    for name, values, table, options in (
        ("depth", t.x.sum(axis=1), t.x, {}),
        ("level", x.sum(axis=1), x, {}),
        ("limit", np.sort(x)[:, 1], x, {}),
        ("missingness", gaps.sum(axis=1), np.where(gaps, np.nan, x), {"missing": "impute"}),
        ("batch", batch, x, {"batch": batch}),
    ):
        fitted, auc = hs.fit(t.y, table, "nsc", threshold=0, **options), roc_auc_score(t.y, values)
        yield Check(name, auc, fitted.checks.loc[name, "auc"])
        is_shown = f"(AUC {auc:.3f} alone" in fitted.summary().lead[-1]
        yield Check(f"{name}: beside the AUC", fitted.checks.loc[name, "fired"], is_shown)


@case("DIA-1", Evidence.R, "kruskal.test, chisq.test", DIRECT, DEPTH_BY_CLASS)
def tests(t: Trial) -> Checks:
    """Depth, missing cells, rows left out and batches against class; each fires below 0.01."""
    random = frozen_random(0)
    x = np.round(random.standard_normal((len(t.y), 20)), 6)
    gappy = np.where(random.uniform(size=x.shape) < 0.05 + 0.3 * t.codes[:, None], np.nan, x)
    fair, tied = t.place // 2 % 3, np.where(t.place % 3, t.codes, t.place // 2 % 4)
    r = t.r(
        """p <- function(v) chisq.test(v, y, correct = FALSE)$p.value
list(depth = kruskal.test(rowSums(x), y)$p.value, cells = kruskal.test(rowSums(gaps), y)$p.value,
     rows = p(rowSums(gaps[, 1:3]) > 0), fair = p(fair), tied = p(tied))""",
        gaps=np.isnan(gappy),
        fair=fair,
        tied=tied,
    )
    settings: dict[str, tuple[str, Any, dict[str, Any]]] = {
        "depth": ("depth", t.x, {}),
        "cells": ("missingness", gappy, {"missing": "impute"}),
        "rows": ("missingness", gappy[:, :3], {"missing": "drop"}),
        "fair": ("batch", x, {"batch": fair}),
        "tied": ("batch", x, {"batch": tied}),
    }
    for name, (check, table, options) in settings.items():
        found = hs.fit(t.y, table, "nsc", threshold=0, **options).checks.loc[check]
        yield Check(f"{check}, {name}: log p", np.log(r[name]), np.log(found["pvalue"]))
        yield Check(f"{check}, {name}: fired", r[name] < 0.01, found["fired"])


@case("DIA-1", Evidence.NAIVE, "SciPy's kruskal by batch, and chi2_contingency", DIRECT, _THREE)
def within_batches(t: Trial) -> Checks:
    """With batches, row totals are tested for one trend in all, and for each batch's own.

    Give three batches of unequal size, and two of two rows, of which one has equal totals. Then let
    the first batch's trend run the other way.
    """
    batch = t.place % 5 // 2
    pairs = np.column_stack([np.flatnonzero(t.codes == k)[:2] for k in (0, 2)])
    batch[pairs] = [[3], [4]]
    owns = [batch == number for number in range(5)]

    def area(values: np.ndarray, y: np.ndarray) -> float:
        return 0.5 + max(abs(roc_auc_score(y == k, values) - 0.5) for k in set(y))

    def by_rank(values: np.ndarray, y: np.ndarray) -> float:
        return stats.kruskal(*(values[y == k] for k in set(y))).statistic if np.ptp(values) else 0

    for name, trend in (("one trend", t.codes), ("two", np.where(batch, t.codes, -t.codes))):
        x = t.x + (trend + 5 * batch)[:, None] / 2
        x[pairs[1]] = x[pairs[1, 0]]
        totals = x.sum(axis=1)
        by_batch = pd.Series(totals).groupby(batch)
        places = ((by_batch.rank() - 0.5) / by_batch.transform("size")).round(9).to_numpy()
        own = stats.chi2.sf(sum(by_rank(totals[o], t.codes[o]) for o in owns), 8)
        pvalue, auc = min(
            (stats.chi2.sf(by_rank(places, t.codes), 2), area(places, t.codes)),
            (own, sum(o.mean() * area(totals[o], t.codes[o]) for o in owns)),
        )
        checks = hs.fit(t.y, x, "nsc", threshold=0, batch=batch).checks
        yield Check(f"{name}: log p", np.log(2 * pvalue), np.log(checks.loc["level", "pvalue"]))
        yield Check(f"{name}: AUC", auc, checks.loc["level", "auc"])
    for name, runs in (("five batches", batch), ("one batch", 0 * batch)):
        shares = pd.crosstab(runs, t.codes, normalize="index").to_numpy()[runs]
        pvalue = stats.chi2_contingency(pd.crosstab(runs, t.codes)).pvalue
        auc = max(roc_auc_score(t.codes == k, shares[:, k]) for k in range(3))
        found = hs.fit(t.y, t.x, "nsc", threshold=0, batch=runs).checks.loc["batch"]
        yield Check(f"{name} against class", [pvalue, auc], found[["pvalue", "auc"]].astype(float))
