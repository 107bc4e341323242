"""Rank profiles. No R package computes them, so the oracle is the definition, written plainly."""

from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist, pdist

import hdlssstat as hs
from hdlssstat.numerics.matrix import Matrix

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive, seeded
from ...oracles.gaussian import class_means
from ...oracles.texts import refusal
from ...problems import SMALL, TIED, WIDE_PRIORS, normal, typed
from ..common import reloaded

case = Catalogue()
DEFINITION = "the definition, one comparison at a time"
TINY_CLASSES = normal("classes of one and two", (1, 2, 5, 7), 12, seed=51)


def plain_profiles(t: Trial, metric: Any, ranks: bool = True) -> tuple[np.ndarray, np.ndarray]:
    within = cdist(t.x, t.x, metric)
    np.fill_diagonal(within, 0)
    return naive.profiles(t.codes, within, cdist(t.new, t.x, metric), ranks)


def _profiles(fitted: Any, new: Any) -> np.ndarray:
    return np.vstack([fitted.profiles, fitted.transform(new, allow_shift=True)])


@case("RNK-1", Evidence.NAIVE, DEFINITION, DIRECT, WIDE_PRIORS, TIED)
def profiles_and_posteriors(t: Trial) -> Checks:
    """Rank and distance profiles and their posteriors, by default and under other poolings."""
    # The paper's rule, with no pooling, needs more rows in each class than there are classes.
    least = 0 if t.counts.min() > len(t.classes) else 20
    for ranks, pooling in ((True, None), (False, None), (True, 1), (True, least), (False, least)):
        training, new = plain_profiles(t, "sqeuclidean", ranks)
        options: dict[str, Any] = {"ranks": ranks, "pooling": pooling}
        fitted, name = t.fit("rank", **options), f"{ranks=}, {pooling=}"
        means = class_means(t.codes, training)
        amount = len(t.classes) + 2 if pooling is None else pooling
        expected = naive.profile_posteriors(t.codes, training, new, t.prior, amount)
        yield Check(f"{name}: profiles", np.vstack([training, new]), _profiles(fitted, t.new))
        yield Check(f"{name}: class means", [means, means], [fitted.profile_means, fitted.params.T])
        for unit in (1, 2**-20, 2**20):
            fitted = hs.fit(t.y, unit * t.x, "rank", priors=[*t.prior], **options)
            yield Check(f"posteriors, {unit=:g}", expected, fitted.predict_proba(unit * t.new))
        yield Check(f"{name}: a ridge was needed", False, fitted.rule.gaussians.ridged)


@case("RNK-1", Evidence.NAIVE, "the definition, on the seed's rows", DIRECT, TINY_CLASSES, SMALL)
def landmarks(t: Trial) -> Checks:
    """Ranks against a stratified subsample."""
    for count, seed in ((8, 0), (len(t.y) - 2, 0), (8, 5)):
        chosen = seeded.landmarks(t.codes, t.x, count, seed)
        own = naive.landmark_profiles(t.codes, chosen, cdist(np.vstack([t.x, t.new]), t.x[chosen]))
        expected = naive.profile_posteriors(t.codes, *own, t.prior, len(t.classes) + 2)
        found = t.fit("rank", landmarks=count, seed=seed).predict_proba(t.new)
        yield Check(f"{count}, with seed {seed}: posteriors", expected, found)


@case("RNK-1", Evidence.NAIVE, "means over all pairs and quadruples of rows", DIRECT, SMALL)
def geometry(t: Trial) -> Checks:
    """Effective dimension, and the split of distance into location and scale."""
    tables = t.fit("rank").diagnostics().tables
    classes = [t.x[t.codes == k] for k in range(len(t.classes))]
    dimensions = []
    for rows in classes:
        i, j, k, m = np.array(list(permutations(range(len(rows)), 4))).T
        u, v = rows[i] - rows[j], rows[k] - rows[m]
        dimensions.append(((u**2).sum(1) * (v**2).sum(1)).mean() / ((u * v).sum(1) ** 2).mean())
    actual = tables["effective_dimension"]["effective_dimension"]
    yield Check("effective dimension", dimensions, actual)
    location, scale = [], []
    for a, b in combinations(classes, 2):
        traces = [rows.var(axis=0, ddof=1).sum() for rows in (a, b)]
        gap = ((a.mean(axis=0) - b.mean(axis=0)) ** 2).sum()
        location.append(gap - traces[0] / len(a) - traces[1] / len(b))
        scale.append(abs(traces[0] - traces[1]))
    yield Check("location", location, tables["separation"]["location"])
    yield Check("scale", scale, tables["separation"]["scale"])
    yield Check("rows", t.counts, tables["effective_dimension"]["rows"])
    means = [
        [*(pdist(rows, "sqeuclidean").mean() for rows in pair), cdist(*pair, "sqeuclidean").mean()]
        for pair in combinations(classes, 2)
    ]
    actual = tables["separation"][["within_first", "within_second", "between"]]
    yield Check("mean distances", means, actual)


@case("RNK-1", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, TIED)
def ties_under_rounding(t: Trial) -> Checks:
    """Ties that rounding would split, and huge whole numbers that it would join."""
    stacked = hs.fit(t.y, t.x.reshape(-1, 2, 3), "rank")
    found = _profiles(stacked, t.new.reshape(-1, 2, 3))
    yield Check("Hamming, for a stack of matrices", np.vstack(plain_profiles(t, "hamming")), found)
    x, new = (np.tile(rows, 5) for rows in (t.x, t.new))
    metric: Any
    change: Any
    for name, metric, change in (
        ("Manhattan, tenths about -1e6", "manhattan", lambda rows: rows / 10 - 1e6),
        ("tenths about -1e6", "sqeuclidean", lambda rows: rows / 10 - 1e6),
        ("Manhattan, tenths about 1e9", "manhattan", lambda rows: rows / 10 + 1e9),
        ("tenths about 1e9", "sqeuclidean", lambda rows: rows / 10 + 1e9),
        ("sparse tenths", "sqeuclidean", lambda rows: sparse.csr_array(rows / 10)),
        ("whole numbers about 2⁵¹", "sqeuclidean", lambda rows: rows + 2.0**51),
    ):
        expected = plain_profiles(t, metric.replace("manhattan", "cityblock"))
        fitted = hs.fit(t.y, change(x), "rank", metric=metric, groups=False)
        yield Check(name, np.vstack(expected), _profiles(fitted, change(new)))
    for unit in (0.1, 1e6 * np.pi):
        tables = [cdist(unit * (rows + 3), unit * (t.x + 3), "cityblock") for rows in (t.x, t.new)]
        found = _profiles(hs.fit(t.y, tables[0], "rank", metric="precomputed"), tables[1])
        yield Check(f"precomputed, {unit=:g}", np.vstack(plain_profiles(t, "cityblock")), found)
    x, new = (np.column_stack([rows, np.full(len(rows), 2)]) for rows in (t.x, t.new))
    exact = (cdist(rows, x, "correlation").round(10) for rows in (x, new))
    fitted = hs.fit(t.y, (x / 10 + 1e6) / 2**20, "rank", metric="correlation")
    expected = naive.profiles(t.codes, *exact)
    yield Check("correlation", np.vstack(expected), _profiles(fitted, (new / 10 + 1e6) / 2**20))


@case("RNK-1", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, SMALL)
def close_pairs(t: Trial) -> Checks:
    """Rows in two clusters so far apart that inner products lose the distances within them."""
    x, new = (np.rint(10 * rows) for rows in (t.x, t.new))
    for rows in (x, new):
        rows[::2, 0] += 2e7
        rows[::2, 1:] = rows[::2, 1:] % 3
    expected = np.vstack(naive.profiles(t.codes, *(cdist(r, x, "sqeuclidean") for r in (x, new))))
    for name, form in (("dense", np.asarray), ("sparse", sparse.csr_array)):
        rows, others = (form(np.pad(values, [(0, 0), (0, 30)])) for values in (x, new))
        fitted = hs.fit(t.y, rows, "rank", groups=False)
        yield Check(name, expected, _profiles(fitted, others))


@case("RNK-1", Evidence.NAIVE, DEFINITION, REFITTED, TINY_CLASSES)
def unusual_tables(t: Trial) -> Checks:
    """Unranked and asymmetric dissimilarities, with classes of one and two rows."""

    def uphill(a: np.ndarray, b: np.ndarray) -> float:
        return float((np.exp(a - b) - 1 - (a - b)).sum())

    for ours, theirs in (("correlation",) * 2, ("manhattan", "cityblock"), (uphill, uphill)):
        fitted = t.fit("rank", metric=ours, ranks=False)
        name = ours if isinstance(ours, str) else "a function"
        yield Check(name, np.vstack(plain_profiles(t, theirs, False)), _profiles(fitted, t.new))
    counted = hs.fit(t.y, t.x > 0, "rank", metric="hamming", ranks=False)
    within, between = (cdist(rows > 0, t.x > 0, "cityblock") for rows in (t.x, t.new))
    expected = np.vstack(naive.profiles(t.codes, within, between, False))
    yield Check("hamming", expected, _profiles(counted, t.new > 0))
    table, between = cdist(t.x, t.x, uphill), cdist(t.new, t.x, uphill)
    given = hs.fit(t.y, table, "rank", metric="precomputed", landmarks=len(t.y))
    for name, fitted in (("precomputed", given), ("a function", t.fit("rank", metric=uphill))):
        yield Check(f"leave-one-out, {name}", _left_out(t.codes, table), fitted.loo().posterior)
    # A row without a label keeps its column in every table, even once the model is saved.
    kept = t.place != np.flatnonzero(t.y == "D")[0]
    labels = np.where(kept, t.y.astype(object), np.nan)
    given = hs.fit(labels, table, "rank", metric="precomputed", missing="drop")
    loaded = reloaded(given)
    expected = naive.profiles(t.codes[kept], table[kept][:, kept], between[:, kept])[1]
    yield Check("a row dropped", [expected] * 2, [f.transform(between) for f in (given, loaded)])
    yield Check("rows, once adapted", len(t.y), t.fit("rank").adapt(t.new, labels=t.new_y).nobs)
    flat = np.where(kept[:, None], t.x, 1)
    for words, action in (
        ("no features", partial(given.adapt, between, mix="training")),
        (f"Row {kept.argmin()} ", partial(hs.fit, t.y, flat, "rank", metric="correlation")),
        ("negative", partial(t.fit, "rank", metric=lambda a, b: (a - b).sum())),
        ("'A' has 1 rows, whose profiles have rank 0", partial(t.fit, "rank", pooling=0)),
    ):
        yield Check(f"refused: {words}", True, words in refusal(action))


def _left_out(codes: np.ndarray, table: np.ndarray, ranks: bool = True, rows: Any = None) -> Any:
    counts, held = np.bincount(codes), np.zeros((len(codes), codes.max() + 1))
    for row in rows or range(len(codes)):
        others = np.arange(len(codes)) != row
        present, y = np.unique(codes[others], return_inverse=True)
        own = naive.profiles(y, table[others][:, others], table[[row]][:, others], ranks)
        held[row, present] = naive.profile_posteriors(y, *own, counts[present], len(present) + 2)
    return held[rows or slice(None)]


@case("RNK-1", Evidence.NAIVE, DEFINITION, REFITTED, TINY_CLASSES)
def leave_one_out(t: Trial) -> Checks:
    """Leave-one-out with ties and copies, and where counts of rows pass the size of a byte.

    Round the values, and give the first row of each class a copy in the last class. Then take 63,
    64 and 282 rows, of which one is far from the others.
    """
    x, (_, firsts) = np.rint(t.x), np.unique(t.codes, return_index=True)
    x[np.flatnonzero(t.y == "D")[-4:]] = x[firsts]
    for ranks in (True, False):
        held = hs.fit(t.y, x, "rank", ranks=ranks, groups=False).loo().posterior
        yield Check(f"{ranks=}", _left_out(t.codes, cdist(x, x, "sqeuclidean"), ranks), held)
        alike = np.outer(np.arange(len(x)) == firsts[-1], [1, 2])
        held = hs.fit(t.y, alike, "rank", ranks=ranks, groups=False).loo().posterior
        yield Check("the only row that differs gets the priors", t.prior, held.iloc[firsts[-1]])
    for count in (63, 64, 282):
        own = t.on(normal("", (count - 12, 12), 2, seed=41))
        x, rows = np.vstack([own.x[:-1], [30, 30]]), [0, count - 1]
        expected = _left_out(own.codes, cdist(x, x, "sqeuclidean").round(9), rows=rows)
        held = hs.fit(own.y, x, "rank").loo().posterior.iloc[rows]
        yield Check(f"{count} rows: log posteriors", np.log(expected), np.log(held))


_TWO_PAIRS = typed(
    "two pairs", "A = 0, 1 and B = 4, 5; predict just above 2.5.", [2.500001], A=[0, 1], B=[4, 5]
)


@case("RNK-1", Evidence.NAIVE, DEFINITION, REFITTED, _TWO_PAIRS)
def singular_profiles(t: Trial) -> Checks:
    """Profiles whose pooled covariance is singular get a small ridge."""
    scores = naive.profile_scores(t.codes, *plain_profiles(t, "sqeuclidean", False), 4)
    for unit in (1, 1e-6, 1e6):
        fitted = hs.fit(t.y, unit * t.x, "rank", ranks=False, groups=False)
        found = fitted.predict_proba(unit * t.new)
        yield Check(f"in units of {unit:g}", special.softmax(scores, axis=1), found)
    # Where one class's rows are all the same, the covariance lacks one direction only.
    x, new = np.array([[0], [0], [0], [1], [1.5]]), np.array([[0.62], [0.65]])
    y = np.array([0, 0, 0, 1, 1])
    own = naive.profiles(y, (x - x.T) ** 2, (new - x.T) ** 2, False)
    actual = hs.fit(y, x, "rank", ranks=False, groups=False).rule.log_scores(Matrix(new))
    expected = naive.profile_scores(y, *own, 4) + np.log([0.6, 0.4])
    yield Check("log odds, with one direction lacking", np.diff(expected), np.diff(actual))
