"""Each step before the method: against R and other packages, by its definition, and in folds."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.impute import SimpleImputer

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads, with_gaps
from ...oracles import naive, steps
from ...oracles.texts import refusal
from ...oracles.witness import Watched
from ...problems import SMALL, UNBALANCED, WIDE, drawn_by_case, frozen_random, normal
from ..common import AFRESH, left_out

case = Catalogue()
_WIDE = WIDE.changed(
    "intensities", "The wide problem, as 2 to the power x.", lambda x: np.round(2.0**x, 6)
)
_SMALL = SMALL.changed("small intensities", "The small problem, plus 20.", lambda x: x + 20)
_WITH_ZEROS = SMALL.changed("small, with zeros", "The same, cut at 0.", lambda x: x.clip(0))
_FORMS: tuple[Any, ...] = (sparse.csr_array, lambda x: pd.DataFrame(x).add_prefix("g"))


@case("PRE-1", Evidence.R, "log2, scale, oneway.test, prcomp and MASS::lda", DIRECT, _WIDE)
def with_lda(t: Trial) -> Checks:
    """Each step, followed by LDA."""
    r = t.r(
        """x <- log2(x); new <- log2(new)
new <- scale(new, colMeans(x), apply(x, 2, sd)); x <- scale(x)
f <- apply(x, 2, function(v) oneway.test(v ~ y, var.equal = TRUE)$statistic)
kept <- sort(order(-f)[1:12]); axes <- prcomp(x[, kept], rank. = 4)
list(kept = kept - 1,
     posterior = predict(MASS::lda(axes$x, y), predict(axes, new[, kept]))$posterior)"""
    )
    chain = ["log", "standardize", ("screen", 12), ("pca", 4)]
    fitted = t.fit("lda", preprocess=chain, calibrate=False)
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
        return Check(name, expected, fitted.stacked(table[len(t.y) :]))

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
    found = np.expm1(Watched(np.arange(20) % 2, counts, "counts").stacked(deeper))
    yield Check("training rows, and new ones", expected, 1e6 * found / np.median(depths))


@case("PRE-4", Evidence.R, "limma::removeBatchEffect, given the classes", _ROUNDED, _SHIFTED)
def batch_means(t: Trial) -> Checks:
    """Batches that differ in their means and mixes of classes are aligned as limma aligns them.

    Cut three batches of one size, and give them the same spreads, as limma does not rescale.
    """
    batch = np.argsort(t.place + 14 * t.codes, kind="stable").argsort() // 12
    spreads = np.stack([t.x[batch == b].std(axis=0) for b in range(3)])
    x = np.round(t.x / spreads[batch] + np.outer(batch, np.arange(6) - 2), 8)
    code = "list(x = t(limma::removeBatchEffect(t(x), batch, design = model.matrix(~ y))))"
    r = t.r(code, x=x, batch=batch)
    yield Check("training rows", r["x"], Watched(t.codes, x, batch=batch).training)


_DEFINITION = "the definition, a row or a feature at a time"
_STORAGES: tuple[Any, ...] = (np.asarray, sparse.csr_array)
_GAPPY = drawn_by_case("tables with gaps", "35 tables of 24 rows in 30 features, and new rows.")
_COUNTS = drawn_by_case("tables of counts", "12 tables of 24 libraries, and new libraries.")
_IN_BATCHES = drawn_by_case("tables in batches", "14 tables in batches of 10, 17, 2 and 1 rows.")


def _classes(draw: int) -> np.ndarray:
    return np.resize([0, 1, 1, 0, 1] if draw % 2 else [0, 1, 2, 2, 1, 2], 24)


def _gappy(draw: int) -> tuple[np.ndarray, np.ndarray]:
    """24 training rows and 4 new ones."""
    random, codes = frozen_random(draw), np.resize(_classes(draw), 28)
    x = random.standard_normal((28, 30)) + 0.7 * random.standard_normal((3, 30))[codes]
    chance = 0.05 + draw % 5 * 0.04 * codes[:, None] + draw % 7 * 0.1 * (x < -0.3)
    x[:, 20:] *= random.uniform(size=(28, 10)) < np.linspace(0, 0.7, 10)
    x[random.uniform(size=x.shape) < chance] = np.nan
    # In training, one feature is never seen, one once, one all but once, and four always.
    x[:24, 0], x[:24, [1, 3, 4]] = np.nan, random.standard_normal((24, 3))
    x[1:24, 3] = x[0, 4] = np.nan
    x[:24, -3:] = np.nan_to_num(x[:24, -3:])
    return x[:24].round(3), x[24:].round(3)


@case("PRE-2", Evidence.NAIVE, _DEFINITION, DIRECT, _GAPPY)
def imputation(_: Trial) -> Checks:
    """Medians, least values and draws, in training rows and new ones.

    Tie gaps to class at five strengths, and to low values at seven. Give every third table as a
    sparse matrix. Leave a feature out of the others' new rows.
    """
    for draw in range(35):
        codes, (x, new) = _classes(draw), _gappy(draw)
        if draw % 3:
            fitted = Watched(codes, pd.DataFrame(x).add_prefix("g"), missing="impute")
            found = fitted.stacked(pd.DataFrame(new).add_prefix("g").drop(columns="g2"))
        else:
            x, new = (np.pad(rows, [(0, 0), (0, 30)]) for rows in (x, new))
            fitted = Watched(codes, sparse.csr_array(x), missing="impute")
            found = fitted.stacked(sparse.csr_array(new))
        filled = steps.imputer(codes, x)
        expected = np.vstack([filled(x), filled(new, absent=[2] if draw % 3 else [])])
        yield Check(f"table {draw + 1}", expected, found)
    # Draws depend on all of a row's gaps, so need every feature. A panel draws only in training.
    even, tied = (
        hs.fit(_classes(draw), _gappy(draw)[0], "nsc", threshold=1, missing="impute")
        for draw in (0, 4)
    )
    surviving = np.flatnonzero(np.ptp(even.params, axis=1))
    yield Check("features required, without draws", surviving, even.required_features)
    yield Check("features required, with draws", np.arange(1, 30), tied.required_features)
    codes, x = _classes(4), _gappy(4)[0]
    panel = hs.fit(codes, x, "lda", missing="impute", max_features=2, calibrate=False)
    means = steps.imputer(codes, x, size=2)(x)[codes == 2].mean(axis=0)
    yield Check("a panel's means", means[panel.means.columns], panel.means.loc[2])
    censored = Watched(_classes(6), _gappy(6)[0], missing="impute").results
    whys = [fitted.plan.loc["impute", "why"] for fitted in (even, tied, panel, censored)]
    reasons = [["has more gaps" in why, "too low to detect" in why] for why in whys]
    yield Check("uneven gaps, and low ones, in the plan", [[0, 0], [1, 0], [1, 0], [0, 1]], reasons)


def _libraries(draw: int) -> np.ndarray:
    random, codes = frozen_random(draw), np.resize(_classes(draw), 28)
    depths = random.randint(300, 500, 28) * (1 + [0, 0.08, 0.2, 2][draw % 4] * codes)
    x = reads(random, depths.astype(int), 40)
    x[[5, 26]] *= draw % 3 > 0
    x[7] = x[7] if draw % 3 else np.arange(40) == 0
    x[:, 2::4] *= 1.3 if draw % 5 == 1 else 1
    return np.pad(x, [(0, 0), (0, 30)])


@case("PRE-3", Evidence.NAIVE, f"{_DEFINITION}, and scipy.stats.binom", DIRECT, _COUNTS)
def thinned_counts(_: Trial) -> Checks:
    """Thinned, scaled and logged counts, in training rows and new ones.

    Tie depth to class at four strengths. Give some tables tiny libraries, and some fractions.
    """
    for draw in range(12):
        codes, (x, new), form = (
            _classes(draw),
            np.split(_libraries(draw), [24]),
            _STORAGES[draw % 2],
        )
        actual = Watched(codes, form(x), "counts").stacked(form(new))
        yield Check(f"table {draw + 1}", np.vstack(steps.libraries(codes, x, new)), actual)


def _in_batches(draw: int, batch: np.ndarray, codes: np.ndarray) -> np.ndarray:
    random = frozen_random(draw)
    x = random.standard_normal((len(batch), 12)) + 0.5 * codes[:, None]
    x += 0.4 * random.standard_normal((batch.max() + 1, 12))[batch]
    if draw % 4:
        x = np.exp(x * [0, 0.6, 1, 1.3][draw % 4])
    if draw >= 4:
        x *= random.uniform(size=x.shape) < np.linspace(0.1, 0.7 if draw < 8 else 0.3, 12)
    x[:, 0], x[:, 2], x[:, 3] = 0, 0.3 + batch / 10, np.arange(len(x)) % 10 == 0
    x[batch == 1, -1] = 0 if draw >= 8 else 2
    x[27] = x[28 if draw == 4 else 27]  # a batch without spread
    x = x.round(4)
    if draw == 0:  # within batches, one feature hardly varies, and one only in new rows
        x[:, 4], x[:, 5] = 1 + x[:, 4] / 3e6, np.r_[1, 0, -5, 0][batch] + (np.arange(44) >= 30)
    return x


@case("PRE-4", Evidence.NAIVE, _DEFINITION, DIRECT, _IN_BATCHES)
def alignment(_: Trial) -> Checks:
    """Aligned features that are symmetric or skewed, and full or largely zeros."""
    batch, new_batch = np.repeat(range(4), [10, 17, 2, 1]), np.repeat(range(4), [5, 5, 2, 2])
    for draw in range(14):
        codes, form = np.resize(_classes(draw), 30), _STORAGES[draw >= 6]
        x = _in_batches(draw, np.r_[batch, new_batch], np.resize(codes, 44))
        if draw >= 12:  # in training, the mean is once the median, and then exactly 1.5 times
            x = np.resize([1.0, 3, 3, 1] if draw == 12 else [2.0, 2, 2, 6], (44, 10))
        x, new = np.split(x, [30])
        fitted = Watched(codes, form(x), batch=batch)
        expected = np.vstack(steps.aligned(codes, x, batch, new, new_batch))
        yield Check(f"table {draw + 1}", expected, fitted.stacked(form(new), batch=new_batch))
    flat = (np.c_[x, (batch[:, None] + 1) * (1 + noise * x[:, :9])] for noise in (0, 2e-16))
    exact, rounded = (Watched(codes, each, batch=batch).training for each in flat)
    yield Check("beside features that vary within batches by rounding alone", exact, rounded)
    said = refusal(partial(fitted.prepared, new, batch=9))
    yield Check("an unknown batch is refused", True, "`adapt`" in said)
