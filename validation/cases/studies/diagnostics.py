"""Tests of normality and of equal covariances."""

from typing import Any

import numpy as np
from scipy import stats

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, PRINTED, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...problems import IRIS, UNBALANCED, WIDE, frozen_random
from .calibration import refits
from .printed import THREE_PLACES, figures, note, partly_defined, rows_of, says, shows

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
    # Skewness in 4 features has 4 × 5 × 6 / 6 degrees of freedom, and the other tests have none.
    yield Check("degrees of freedom", [20] * 3, table["df"].dropna())
    statistic, df, pvalue = precise.box_m(t.codes, t.x)
    yield Check("Box's M and its df", [statistic, df], [fitted.box_m.statistic, fitted.box_m.df])
    yield Check("Box's M: p-value", pvalue, diagnostics.box_m["features"].pvalue)


def _holm(pvalues: Any) -> list[float]:
    scaled = {p: min(1, p * np.sum(pvalues >= p)) for p in pvalues}
    return [max(scaled[q] for q in pvalues if q <= p) for p in pvalues]


@case("DIA-1", Evidence.NAIVE, "Holm's rule, on the table's own p-values", DIRECT, IRIS, UNBALANCED)
def verdict(t: Trial) -> Checks:
    """One verdict on normality, adjusted for the number of tests."""
    diagnostics = t.fit("qda").diagnostics()
    table = diagnostics.normality
    holm = _holm(table["pvalue"].to_numpy())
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


@case("DIA-1 DIA-2", Evidence.PRECISE, "the formulas in mpmath, on refitted scores", REFITTED, WIDE)
def held_out_scores(t: Trial) -> Checks:
    """With many features, the tests are of the principal axes of held-out log scores."""
    held = refits(t.codes, t.x, t.new, np.arange(len(t.y)), "nsc", threshold=0.3).held
    contrasts = held - held.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(np.cov(contrasts.T))[1][:, [2, 1]]
    points = contrasts @ axes
    diagnostics = t.fit("nsc", threshold=0.3, folds=len(t.y)).diagnostics()
    expected = [
        [*precise.normality(own)[0], *stats.shapiro(own, axis=0).statistic]
        for own in (points[t.codes == k] for k in range(3))
    ]
    table = diagnostics.normality
    yield Check("statistics", np.ravel(expected), table["statistic"])
    yield Check("axes named", True, table["test"].iloc[-1].endswith("Score 2"))
    box = diagnostics.box_m["held-out scores"]
    yield Check("Box's M", precise.box_m(t.codes, points), [box.statistic, box.df, box.pvalue])


@case("DIA-1 DIA-2", Evidence.CONSTRUCTED, "the rows that each test needs", EXACT, UNBALANCED)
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


@case(
    "DIA-1 SUM-1",
    Evidence.NAIVE,
    "Holm's rule, on the table's own p-values",
    THREE_PLACES,
    UNBALANCED,
)
def printed(t: Trial) -> Checks:
    """The verdict names the classes that fail, and the summary prints each class's p-values."""
    for power in (1, 1.5, 2, 4):
        x = t.x.copy()
        x[t.codes == 2, 0] = np.abs(x[t.codes == 2, 0] - x[t.codes == 2, 0].mean()) ** power
        found = hs.fit(t.y, x, "qda").diagnostics()
        pvalues = found.normality["pvalue"].to_numpy()
        holm = np.reshape(_holm(pvalues), (3, 7))
        yield shows(f"power {power}: tests and p", (21, max(holm.min(), 0.001)), found.verdict)
        named = [repr(str(label)) in found.verdict for label in t.classes]
        yield Check(f"power {power}: classes named", holm.min(axis=1) < 0.05, named)
        yield Check(f"power {power}: below 0.001", holm.min() < 0.001, "<" in found.verdict)
    expected = [(*own[:3], min(_holm(own[3:]))) for own in pvalues.reshape(3, 7)]
    shown = rows_of(found.summary(), "Normality").values()
    yield shows("p-values", np.maximum(expected, 0.001), *np.ravel(list(shown)))
    statistic, df, pvalue = precise.box_m(t.codes, x)
    yield shows("Box's M", (statistic, df, pvalue), note(found.summary(), "Box's M"))


@case("DIA-1 SUM-1", Evidence.CONSTRUCTED, "the number of classes", EXACT, WIDE)
def many_classes(t: Trial) -> Checks:
    """Henze-Zirkler is run in up to 30 dimensions, and the summary shows 12 classes.

    Give one class 34 rows, and each of 30 or 31 others 2. Scores have an axis less than classes.
    """
    for count in (31, 32):
        y = np.r_[np.zeros(32, int), np.arange(2 * count) // 2]
        x = frozen_random(0).standard_normal((len(y), t.x.shape[1]))
        found = hs.fit(y, x, "nsc", threshold=0, folds=3).diagnostics()
        defined = np.isfinite(found.normality["pvalue"][:3])
        yield Check(f"{count - 1} dimensions", [True, True, count == 31], defined)
    yield Check("classes shown", 12, len(rows_of(found.summary(), "first 12 of 32")))


@case("RNK-5", Evidence.WORKED, "the corners of a square and of a tetrahedron", DIRECT, WIDE)
def effective_dimension(_: Trial) -> Checks:
    """The effective dimension needs four rows that differ, and a location needs two.

    Over the square's ordered quadruples, the products of squared lengths average 2, and the squared
    inner products 2/3. Any two opposite edges of the tetrahedron are at right angles.
    """
    square = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    tetrahedron = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
    x = np.vstack([square, tetrahedron + 3, square[:3] - 2, [[5, 0, 0]] * 4, [[0, 6, 0]]])
    tables = hs.fit(np.repeat(range(5), [4, 4, 3, 4, 1]), x, "rank").diagnostics().tables
    found = tables["effective_dimension"]["effective_dimension"]
    yield from partly_defined("dimensions", [3, np.inf, np.nan, np.nan, np.nan], found)
    yield Check("pairs with a location", 6, tables["separation"]["location"].count())
