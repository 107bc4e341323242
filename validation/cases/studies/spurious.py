"""The checks of what could make a result spurious: their p-values and AUCs."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import DEPTH_BY_CLASS
from ...problems import frozen_random, normal

case = Catalogue()
_THREE = normal("for checks", (15, 20, 25), 6, seed=76, shift=0)


@case("DIA-1", Evidence.LIBRARY, "scikit-learn's roc_auc_score", DIRECT, DEPTH_BY_CLASS)
def areas(t: Trial) -> Checks:
    """The AUC of each nuisance alone, which the summary prints beside the model's if it fires."""
    random, place = frozen_random(0), np.arange(len(t.y))
    x = random.lognormal(3, 1, (len(t.y), 60)) * random.lognormal(0.3 * t.codes, 0.2)[:, None]
    gaps = random.uniform(size=x.shape) < 0.05 + 0.05 * t.codes[:, None]
    batch = np.where(place % 4 > 1, t.codes, place // 4 % 2)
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
    random, place = frozen_random(0), np.arange(len(t.y))
    x = np.round(random.standard_normal((len(t.y), 20)), 6)
    gappy = np.where(random.uniform(size=x.shape) < 0.05 + 0.3 * t.codes[:, None], np.nan, x)
    fair, tied = place // 2 % 3, np.where(place % 3, t.codes, place // 2 % 4)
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
    batch = np.arange(len(t.y)) % 5 // 2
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
