"""The checks of what could make a result spurious: their p-values and AUCs."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import DEPTH_BY_CLASS
from ...problems import frozen_random

case = Catalogue()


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
