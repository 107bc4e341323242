"""Typicality: exact where covariances have full rank, and approximate elsewhere."""

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.likeness import approximate_typicality
from ...problems import UNBALANCED, WIDE, normal
from .printed import partly_defined

case = Catalogue()
_DEFINITION = "the definition, with each row left out in turn"
_TINY = normal("tiny classes", (1, 2, 3, 4, 9), 12, seed=52, new=2)
_NARROW = normal("one feature", (9, 12), 1, seed=54, new=3)
_FEW = normal("three features", (9, 12), 3, seed=55, new=3)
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


@case("DIA-1", Evidence.R_FORMULA, "stats::mahalanobis and pf", DIRECT, UNBALANCED)
def exact(t: Trial) -> Checks:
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


@case("DIA-1", Evidence.NAIVE, _DEFINITION, DIRECT, WIDE)
def approximate(t: Trial) -> Checks:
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


@case("DIA-1", Evidence.NAIVE, _DEFINITION, DIRECT, _TINY, _NARROW, _FEW)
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
