"""Tests of normality and of equal covariances."""

from typing import Any

import numpy as np
from scipy import stats

import hdlssstat as hs
from hdlssstat.stats.normality import chi_square_quantiles

from ...agreement import DIRECT, EXACT, PRINTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...oracles.texts import figures
from ...problems import IRIS, UNBALANCED, frozen_random
from .printed import says

case = Catalogue()
_APPROXIMATE = Tolerance(
    "relative",
    1e-6,
    "Shapiro-Wilk is defined through approximations, and SciPy and R approximate normal "
    "quantiles and tails differently.",
)


@case("DIA-1", Evidence.PRECISE, "the formulas, in mpmath", DIRECT, UNBALANCED)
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
    # Skewness in 4 features has 4 × 5 × 6 / 6 degrees of freedom, and the other tests have none.
    yield Check("degrees of freedom", [20] * 3, table["df"].dropna())
    first = t.x[t.codes == 0][:6]
    leverages = np.diag(np.linalg.pinv(centred := (first - first.mean(axis=0)).T) @ centred)
    points = stats.chi2.ppf(np.arange(1, 12, 2) / 12, 4), 6 * np.sort(leverages)
    yield Check("a Q-Q plot's points", points, chi_square_quantiles(first))
    yield Check("none from five rows", True, chi_square_quantiles(first[:5]) is None)
    statistic, df, pvalue = precise.box_m(t.codes, t.x)
    yield Check("Box's M and its df", [statistic, df], [fitted.box_m.statistic, fitted.box_m.df])
    yield Check("Box's M: p-value", pvalue, diagnostics.box_m["features"].pvalue)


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
        "nearly a sum": (12, collinear + 1e-4 * t.x[:, 1:], [1, 1, 1, 1, 1, 1, 1]),
        "a constant": (12, flat, [0, 0, 0, 1, 0, 1, 0]),
        "a sum": (12, collinear, [0, 0, 0, 1, 1, 1, 0]),
    }
    for name, (count, x, applies) in settings.items():
        rows = np.r_[first[:count], rest]
        found = hs.fit(t.y[rows], x[rows], "lda").diagnostics()
        table, box = found.normality[:6], found.box_m["features"]
        yield Check(f"{name}: p-values", applies, np.isfinite([*table["pvalue"], box.pvalue]))
        yield Check(
            f"{name}: reasons", applies, [not why for why in (*table["reason"], box.reason)]
        )
        yield Check(f"{name}: tests counted", 12 + sum(applies[:6]), figures(found.verdict)[0])
    found = hs.fit(t.y[[*first[:2], *rest[:1]]], t.x[:3], "nsc", threshold=0).diagnostics()
    yield says("no test applies", found.verdict, "cannot be tested", "rows, and the class has 2")
    yield Check("so there is no p-value", True, np.isnan(found.pvalue))
    y = np.repeat([0, 1], [5001, 9])
    large = hs.fit(y, frozen_random(0).standard_normal((len(y), 1)), "lda").diagnostics().normality
    yield Check("over 5,000 rows", ["5,000" in why for why in large["reason"]], [1] * 4 + [0] * 4)
