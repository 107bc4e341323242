"""Replicates, and the checks of what could make a result spurious."""

from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.errors import DataError

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...problems import IRIS, frozen_random, normal
from ..methods.gaps_and_counts import DEPTH_BY_CLASS, GAPS_BY_CLASS
from .resampling import AFRESH

case = Catalogue()
_SUBJECTS = normal("subjects", (9, 11), 120, seed=24, shift=0.15)


@case("EST-6", Evidence.REFIT, AFRESH, REFITTED, _SUBJECTS)
def replicates(t: Trial) -> Checks:
    """A copy and three near-copies are held out with their originals, unless groups=False."""
    subject = np.r_[np.arange(len(t.y)), 2, 5, 5, 11]
    y, x = t.y[subject], t.x[subject]
    x[-3:] += 0.1 * frozen_random(0).standard_normal(x[-3:].shape)
    sets = [np.flatnonzero(subject == each) for each in range(len(t.y))]
    options: dict[str, Any] = {"threshold": 0.2, "priors": list(t.prior)}
    found: Any = hs.fit(y, x, "nsc", **options)
    expected = naive.refitted(y, x, sets, "nsc", t.prior, subject, threshold=0.2)
    yield Check("each subject left out", expected, found.loo().posterior)
    fold = found.error_estimate.fold[0]
    yield Check("the summary's folds keep them together", fold[subject], fold)
    finding = found.checks.loc["replicates", "finding"]
    yield Check("the summary counts 7 rows", True, finding.startswith("7 rows are replicates"))
    yield Check("and says so", True, finding in found.summary().notes)
    rows = np.arange(len(y))
    expected = naive.refitted(y, x, rows, "nsc", t.prior, rows, threshold=0.2)
    unjoined = hs.fit(y, x, "nsc", groups=False, **options)
    yield Check("each row left out, with groups=False", expected, unjoined.loo().posterior)


@case("EST-6", Evidence.INVARIANT, "the rows that were run twice", EXACT, _SUBJECTS)
def replicates_in_batches(t: Trial) -> Checks:
    """Samples that were run again in another batch are held out with their first run."""
    batch, subject = np.divmod(np.arange(2 * len(t.y)), len(t.y))
    noise = frozen_random(0).standard_normal((len(batch) + 1, t.x.shape[1]))
    x = t.x[subject] + 0.2 * noise[1:] + 3 * np.outer(batch, noise[0])
    fitted: Any = hs.fit(t.y[subject], x, "nsc", threshold=0, folds=2, batch=batch)
    yield Check("folds of leave-one-out", subject + 1, fitted.loo().fold[0])


@case(
    "EST-6 DIA-4",
    Evidence.INVARIANT,
    "rows that are all different subjects",
    EXACT,
    _SUBJECTS,
    IRIS,
)
def no_replicates(t: Trial) -> Checks:
    """Independent rows, and iris's two equal flowers, are left alone; and no check fires."""
    fitted = t.fit("nsc", threshold=0)
    yield Check("folds of leave-one-out", len(t.y), fitted.loo().fold.max())
    yield Check("checks fired", [False] * 4, fitted.checks["fired"])


@case("DIA-4", Evidence.R, "kruskal.test", DIRECT, DEPTH_BY_CLASS)
def depth(t: Trial) -> Checks:
    """Depth against class."""
    r = t.r("list(p = kruskal.test(rowSums(x), y)$p.value)")
    checks = t.fit("nsc", threshold=0).checks
    yield Check("log p", np.log(r["p"]), np.log(checks.loc["depth", "pvalue"]))
    yield Check("checks fired", [False, True, False, False], checks["fired"])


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
    try:
        refusal = repr(t.fit("lda", batch=t.codes == 0))
    except DataError as error:
        refusal = str(error)
    yield Check("a class in a batch of its own is refused", True, "confounded" in refusal)
