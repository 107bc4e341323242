"""Gaps, depth and batches, against the packages that laboratories use for them."""

import numpy as np
from sklearn.impute import SimpleImputer

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads, with_gaps
from ...oracles.witness import Watched
from ...problems import drawn_by_case, frozen_random, normal

case = Catalogue()
_GAPS = normal("complete", (14, 19, 23), 7, seed=20).changed(
    "random gaps", "Classes of 14, 19 and 23 rows in 7 features, with a gap in each row.", with_gaps
)
_EVEN_DEPTHS = drawn_by_case("even depths", "80 features, and 500 to 1,400 reads in both classes.")
_SHIFTED = normal("for limma", (16, 20), 6, seed=24)
_ROUNDED = Tolerance("absolute", 1e-7, "The batches' spreads are made equal to eight places.")


@case("PRE-2", Evidence.LIBRARY, "scikit-learn's SimpleImputer", DIRECT, _GAPS)
def medians(t: Trial) -> Checks:
    """Gaps that go with neither class nor level take the training median."""
    theirs = SimpleImputer(strategy="median").fit(t.x)
    fitted = Watched(t.codes, t.x, missing="impute")
    yield Check("training rows", theirs.transform(t.x), fitted.training)
    yield Check("new rows", theirs.transform(t.new), fitted.prepared(t.new))


@case("PRE-3", Evidence.R, "edgeR::cpm", DIRECT, _EVEN_DEPTHS)
def library_sizes(t: Trial) -> Checks:
    """Where depth is not tied to class, counts become counts per million.

    Undo the logarithm, and the unit, which is the median training library.
    """
    random, depths = frozen_random(21), 500 + 100 * (np.arange(20) // 2)
    counts, deeper = reads(random, depths, 80), reads(random, 7 * depths, 80)
    code = "list(cpm = t(edgeR::cpm(t(counts))))"
    expected = t.oracle.run(code, {"counts": np.vstack([counts, deeper])})["cpm"]
    fitted = Watched(np.arange(20) % 2, counts, "counts")
    found = np.expm1(np.vstack([fitted.training, fitted.prepared(deeper)]))
    yield Check("training rows, and new ones", expected, 1e6 * found / np.median(depths))


@case("PRE-4", Evidence.R, "limma::removeBatchEffect, given the classes", _ROUNDED, _SHIFTED)
def batch_means(t: Trial) -> Checks:
    """Batches that differ in their means and mixes of classes are aligned as limma aligns them.

    Cut three batches of one size, and give them the same spreads, as limma does not rescale.
    """
    batch = np.argsort(np.arange(len(t.y)) + 14 * t.codes, kind="stable").argsort() // 12
    spreads = np.stack([t.x[batch == b].std(axis=0) for b in range(3)])
    x = np.round(t.x / spreads[batch] + np.outer(batch, np.arange(6) - 2), 8)
    code = "list(x = t(limma::removeBatchEffect(t(x), batch, design = model.matrix(~ y))))"
    r = t.r(code, x=x, batch=batch)
    yield Check("training rows", r["x"], Watched(t.codes, x, batch=batch).training)
