"""The checks of what could make a result spurious: their p-values, and what they state."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import IRIS, UNBALANCED, frozen_random
from ..methods.gaps_and_counts import DEPTH_BY_CLASS, GAPS_BY_CLASS
from .printed import THREE_PLACES, note, refusal, says, shows

case = Catalogue()


@case("DIA-4", Evidence.R, "kruskal.test", DIRECT, DEPTH_BY_CLASS)
def depth(t: Trial) -> Checks:
    """Depth against class."""
    r = t.r("list(p = kruskal.test(rowSums(x), y)$p.value)")
    checks = t.fit("nsc", threshold=0).checks
    yield Check("log p", np.log(r["p"]), np.log(checks.loc["depth", "pvalue"]))
    yield Check("checks fired", ["depth"], list(checks.index[checks["fired"]]))


@case("DIA-4", Evidence.LIBRARY, "scikit-learn's roc_auc_score", DIRECT, DEPTH_BY_CLASS)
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


@case("DIA-4", Evidence.R, "kruskal.test, chisq.test", DIRECT, GAPS_BY_CLASS)
def missingness(t: Trial) -> Checks:
    """Missing cells against class, and rows left out against class."""
    r = t.r(
        """list(cells = kruskal.test(rowSums(is.na(x)), y)$p.value,
     rows = chisq.test(complete.cases(x[, 1:3]), y, correct = FALSE)$p.value)"""
    )
    tables: dict[str, Any] = {"cells": (t.x, "impute"), "rows": (t.x[:, :3], "drop")}
    for name, (x, missing) in tables.items():
        check = hs.fit(t.y, x, "nsc", threshold=0, missing=missing).checks.loc["missingness"]
        yield Check(f"{name}: log p", np.log(r[name]), np.log(check["pvalue"]))
        yield Check(f"{name}: fired", r[name] < 0.01, check["fired"])


@case("DIA-4 BAT-3", Evidence.R, "chisq.test", DIRECT, IRIS)
def batch_against_class(t: Trial) -> Checks:
    """Batches that are fair, tied to class, and completely confounded with it."""
    place = np.arange(len(t.y))
    for name, batch in (("fair", place % 4), ("tied", np.where(place % 3, t.codes, place % 4))):
        r = t.r("list(p = chisq.test(batch, y)$p.value)", batch=batch)
        check = t.fit("lda", batch=batch).checks.loc["batch"]
        yield Check(f"{name}: log p", np.log(r["p"]), np.log(check["pvalue"]))
        yield Check(f"{name}: fired", r["p"] < 0.01, check["fired"])
    message = refusal(lambda: t.fit("lda", batch=t.codes == 0))
    yield says("a class in a batch of its own is refused", message, "confounded")


def _check(y: Any, x: Any, name: str, **options: Any) -> Any:
    return hs.fit(y, x, "nsc", threshold=0, folds=2, **options).checks.loc[name]


@case("DIA-4", Evidence.LIBRARY, "scipy.stats.kruskal and chi2_contingency", DIRECT, UNBALANCED)
def level(t: Trial) -> Checks:
    """Each check fires below 0.01 and not above, and missingness reports its least p-value.

    Spoil ever more rows of the last class, and one row in eight of the others.
    """
    place, rank = np.arange(len(t.y)), np.cumsum(t.codes == 2) * (t.codes == 2)
    found: dict[str, list[Any]] = {}
    for count in range(8, 17):
        is_spoilt = np.where(rank > 0, rank <= count, place % 8 == 0)
        by_rank = stats.kruskal(*(1.0 * is_spoilt[t.codes == k] for k in range(3))).pvalue
        by_count = stats.chi2_contingency(pd.crosstab(is_spoilt, t.y)).pvalue
        x, age = t.x.copy(), np.where(is_spoilt, np.nan, place)
        x[is_spoilt, 0] = np.nan
        one_gap = np.where((place[:, None] == 3) & (t.x > 0), np.nan, t.x)
        for name, pvalue, check in (
            ("cells", by_rank, _check(t.y, x, "missingness", missing="impute")),
            (
                "covariates",
                by_rank,
                _check(t.y, one_gap, "missingness", missing="impute", covariates=age),
            ),
            ("rows left out", by_count, _check(t.y, x, "missingness", missing="drop")),
            ("batches", by_count, _check(t.y, t.x, "batch", batch=is_spoilt)),
        ):
            found.setdefault(name, []).append(
                [(pvalue, pvalue < 0.01), (check["pvalue"], check["fired"])]
            )
    for name, pairs in found.items():
        yield Check(f"{name}: p-values, and whether they fire", *np.swapaxes(pairs, 0, 1))
    one = _check(t.y, t.x, "batch", batch=0 * place)
    yield Check("a single batch", [1, False], [one["pvalue"], one["fired"]])
    even = np.where(place[:, None] % 4 == np.arange(4), np.nan, t.x)
    check = _check(t.y, even, "missingness", missing="impute")
    yield Check("a gap in every row", [1, False], [check["pvalue"], check["fired"]])
    yield Check(
        "nothing to test", [True] * 5, t.fit("lda").checks["pvalue"].drop(["level", "limit"]).isna()
    )


@case(
    "DIA-4 SUM-2",
    Evidence.WORKED,
    "each class's mean, and counts of rows",
    THREE_PLACES,
    DEPTH_BY_CLASS,
)
def findings(t: Trial) -> Checks:
    """A check that fires states the figures and the classes behind it, in the summary."""
    x, place = t.x[:, :100], np.arange(len(t.y))
    depths = [round(x[t.codes == k].sum(axis=1).mean()) for k in (1, 0)]
    text = note(hs.fit(t.y, x, "nsc", threshold=0).summary(), "depth")
    yield shows("depths", depths, text)
    yield says("their classes and the remedy", text, "in 'B' against", "in 'A'.", '["counts"].')
    yield says("with a panel", _check(t.y, x, "depth", max_features=3)["finding"], "at least 2")
    for name, rows in (("counts", x), ("scaled counts with no zeros", (x + 1) / 3)):
        removed = _check(t.y, rows, "depth", preprocess=["counts"])["finding"]
        yield says(f"{name}, normalised", removed, "tied to class", "was removed")
    # Rows alternate between A and B, so 3 of A's 30 rows and 18 of B's have 1 of 5 cells missing.
    x = np.log1p(t.x[:, :5]) + np.sin(place)[:, None]
    x[np.where(t.codes == 1, place < 36, place < 6), 0] = np.nan
    yield shows(
        "missing cells", (12, 2), _check(t.y, x, "missingness", missing="impute")["finding"]
    )
    dropped = _check(t.y, x, "missingness", missing="drop")["finding"]
    yield shows("rows left out", (60, 10), dropped)
    yield says("their classes", dropped, "rows of 'B' were", "of 'A'.")
    # The batches hold 24 of A with 3 of B, 6 with 18, and the last 9 of B.
    batch = np.where(t.codes == 0, place >= 48, np.searchsorted([6, 42], place))
    yield shows("batches", (85, 1), _check(t.y, x[:, 1:], "batch", batch=batch)["finding"])
    yield shows("without the last", 85, _check(t.y, x[:, 1:], "batch", batch=batch > 0)["finding"])
