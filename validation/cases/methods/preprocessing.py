"""Steps before the method: against R, and redone in every fold."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...oracles import naive
from ...oracles.texts import refusal
from ...oracles.witness import Watched
from ...problems import SMALL, UNBALANCED, WIDE, frozen_random
from .settings import AFRESH, left_out

case = Catalogue()
_WIDE = WIDE.changed(
    "intensities", "The wide problem, as 2 to the power x.", lambda x: np.round(2.0**x, 6)
)
_SMALL = SMALL.changed("small intensities", "The small problem, plus 20.", lambda x: x + 20)
_WITH_ZEROS = SMALL.changed("small, with zeros", "The same, cut at 0.", lambda x: x.clip(0))
_FORMS: tuple[Any, ...] = (sparse.csr_array, lambda x: pd.DataFrame(x).add_prefix("g"))


@case("PRE-1", Evidence.R, "log2, scale, oneway.test, prcomp and MASS::lda", DIRECT, _WIDE)
def steps(t: Trial) -> Checks:
    """Each step, followed by LDA."""
    r = t.r(
        """x <- log2(x); new <- log2(new)
new <- scale(new, colMeans(x), apply(x, 2, sd)); x <- scale(x)
f <- apply(x, 2, function(v) oneway.test(v ~ y, var.equal = TRUE)$statistic)
kept <- sort(order(-f)[1:12]); axes <- prcomp(x[, kept], rank. = 4)
list(kept = kept - 1,
     posterior = predict(MASS::lda(axes$x, y), predict(axes, new[, kept]))$posterior)"""
    )
    steps = ["log", "standardize", ("screen", 12), ("pca", 4)]
    fitted = t.fit("lda", preprocess=steps, calibrate=False)
    yield Check("features required", r["kept"], fitted.required_features)
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
    narrow = t.new[:, fitted.required_features]
    yield Check("posteriors from those alone", r["posterior"], fitted.predict_proba(narrow))


@case("PRE-1", Evidence.NAIVE, "the formulas, and numpy.linalg.svd", DIRECT, WIDE)
def each_step(t: Trial) -> Checks:
    """The cells that each step gives, with and without zeros."""
    rows = np.vstack([t.x, t.new])

    def agreement(name: str, expected: np.ndarray, table: np.ndarray, *before: Any) -> Check:
        fitted = Watched(t.codes, table[: len(t.y)], *before)
        found = np.vstack([fitted.training, fitted.prepared(table[len(t.y) :])])
        return Check(name, expected, found)

    for name, table in (("intensities", np.exp(rows) / 9), ("with zeros", rows.clip(0))):
        table[-1, 0], training = 0, table[: len(t.y)]
        floor = training[training > 0].min() / 2
        expected = np.log2(table.clip(floor) / (1 if training.all() else floor))
        yield agreement(f"log, {name}", expected, table, "log")
    for share in (0.3, 0.36):
        table = np.where(rows < np.quantile(t.x, share), 0, rows + 20)
        centre, sd = table[: len(t.y)].mean(axis=0), table[: len(t.y)].std(axis=0, ddof=1)
        expected = np.insert((table - centre * (share < 1 / 3)) / sd, 0, 0, axis=1)
        with_constant = np.insert(table, 0, 0.1, axis=1)
        yield agreement(f"standardize, {share:.0%} zeros", expected, with_constant, "standardize")
    for width, count in ((5, 3), (40, 3), (40, 99)):
        centred = rows[:, :width] - t.x[:, :width].mean(axis=0)
        axes = np.linalg.svd(centred[: len(t.y)])[2][: min(count, len(t.y) - 1)]
        expected = centred @ naive.largest_positive(axes.T)
        yield agreement(f"{count} components of {width}", expected, rows[:, :width], ("pca", count))
    # Features 0 to 2 tie in F. The greatest variance comes first, and then the greatest mean.
    best = t.x[:, 0] + 9 * t.codes
    tied = np.column_stack([best, 2 * best, best + 1, t.x[:, 1], 0 * best])
    for count, kept in ((1, [1]), (2, [1, 2]), (4, [0, 1, 2, 3]), (5, [0, 1, 2, 3])):
        screened = Watched(t.codes, tied, ("screen", count))
        yield Check(f"screen to {count}, among ties", tied[:, kept], screened.training)
    x = frozen_random(0).standard_normal((len(t.y), 900))
    order = np.argsort(-stats.f_oneway(*(x[t.codes == k] for k in range(3))).statistic)
    for count in (50, 500, 600, 800):
        screened = Watched(t.codes, x, ("screen", count))
        yield Check(f"screen to {count} of 900", x[:, np.sort(order[:count])], screened.training)
    said = refusal(partial(Watched, t.codes, t.x - t.x.min() - 0.001, "log"))
    yield Check("a negative value has no logarithm", True, "data have -0.001." in said)


@case("PRE-1", Evidence.LIBRARY, "scikit-learn's own pipeline", DIRECT, UNBALANCED)
def transformers(t: Trial) -> Checks:
    """scikit-learn's transformers as steps, and the names of what they give."""
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.feature_selection import SelectKBest
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler
    from sklearn.random_projection import GaussianRandomProjection

    x, new = (pd.DataFrame(rows, columns=list("wxyz")) for rows in (t.x, t.new))
    options: dict[str, Any] = {"estimator": "mle", "calibrate": False, "seed": 5}
    for step in (SelectKBest(k=2), MaxAbsScaler(), PCA(2), GaussianRandomProjection(3)):
        name, fitted = type(step).__name__, hs.fit(t.y, x, "lda", preprocess=[step], **options)
        step.set_params(**dict.fromkeys({"random_state"} & set(step.get_params()), 5))
        theirs = make_pipeline(step, LinearDiscriminantAnalysis("lsqr")).fit(x, t.y)
        names = step.get_feature_names_out()
        needed = names if hasattr(step, "get_support") else x.columns
        yield Check(f"{name}: posteriors", theirs.predict_proba(new), fitted.predict_proba(new))
        yield Check(f"{name}: names", True, list(names) == list(fitted.params.index))
        yield Check(f"{name}: features needed", True, [*needed] == [*fitted.required_features])
    weighted: Any = partial(hs.fit, t.y, method="distance", calibrate=False, weights=[1, 2, 3, 4])
    for step, form in product((("screen", 2), SelectKBest(k=2), MaxAbsScaler()), _FORMS):
        fitted = weighted(form(t.x), preprocess=[step])
        kept = fitted.feature_names.get_indexer(fitted.params.index)
        expected = weighted(t.x[:, kept], weights=kept + 1).distances(t.new[:, kept])
        yield Check("weights follow their features", expected, fitted.distances(form(t.new)))
    unnamed = FunctionTransformer(np.diff)
    for step, last in ((("pca", 2), "PC2"), (PCA(2), "pca1"), (unnamed, "functiontransformer2")):
        yield Check("the last mixture", last, t.fit("lda", preprocess=[step]).params.index[-1])
        said = refusal(partial(weighted, t.x, preprocess=[step]))
        yield Check("weights for mixtures are refused", True, "mixes" in said)


@case("PRE-1 PAN-1", Evidence.CONSTRUCTED, "the manual", EXACT, WIDE)
def around_a_panel(t: Trial) -> Checks:
    """The features that a panel needs beside other steps, and those steps in a formula."""
    x = t.x + np.outer(t.codes, np.arange(40) == 3) * 9  # which alone survives the threshold
    fitted: Any = hs.fit(t.y, x, "nsc", threshold=9, max_features=3, include=[7])
    yield Check("the marker, and the included feature", [3, 7], fitted.required_features)
    plain, mixed = (t.fit("lda", max_features=5, preprocess=own) for own in ([], [("pca", 2)]))
    yield Check("components are of the panel", plain.required_features, mixed.required_features)
    yield Check("stages", ["select", "method", "calibrate"], plain.plan.index)
    rule = t.fit("logistic", penalty=0.1, preprocess=[("screen", 3)]).formula
    yield Check("values that a screen computes for a formula", 0, len(rule.inputs))
    x, order = reads(frozen_random(1), np.repeat([200, 600], 12), 50), np.arange(24)
    for rows, run, why in ((x, 12, "removed"), (x / np.c_[7:31], 1, "took log"), (x, 1, "from 50")):
        fitted = hs.fit(order // run % 2, rows, "logistic", penalty=0.02, preprocess=["counts"])
        said = refusal(partial(getattr, fitted, "formula"))
        yield Check("why thinned, scaled or many counts have no formula", True, why in said)


@case("PRE-1", Evidence.REFIT, AFRESH, REFITTED, _SMALL)
def steps_left_out(t: Trial) -> Checks:
    """Every step is redone without each row, and a screen also in the folds that tune a rule."""
    screened: dict[str, Any] = {"preprocess": ["log", ("screen", 6)]}
    reduced = {"preprocess": ["standardize", ("pca", 3)]}
    yield from left_out(t, ("nsc", screened | {"folds": 3}), ("lda", screened), ("rank", reduced))
    yield from left_out(t.on(_WITH_ZEROS), ("lda", {"preprocess": ["log"]}))
    step = t.fit("nsc", folds=len(t.y), **screened).path.iloc[9]
    options: dict[str, Any] = screened | {"threshold": step["threshold"], "calibrate": False}
    refits = naive.refitted(t.y, t.x, range(len(t.y)), "nsc", t.prior, **options)
    loss = -np.log(np.choose(t.codes, refits.T)).mean()
    yield Check("a point of the tuning curve", loss, step["cv_log_loss"])
