"""Rank profiles. No R package computes them, so the oracle is the definition, written plainly."""

from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist, pdist

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive, seeded
from ...problems import SMALL, TIED, WIDE, WIDE_PRIORS, normal, typed
from ..studies.general import refuses

case = Catalogue()
_DEFINITION = "the definition, one comparison at a time"


_TINY_CLASSES = normal("classes of one and two", (1, 2, 5, 7), 12, seed=51)
_TWO_PAIRS = typed(
    "two pairs", "A = 0, 1 and B = 4, 5; predict just above 2.5.", [2.500001], A=[0, 1], B=[4, 5]
)


def _profiles(fitted: Any, new: Any) -> np.ndarray:
    return np.vstack([fitted.profiles, fitted.transform(new, allow_shift=True)])


def _plain(t: Trial, metric: Any, ranks: bool = True) -> tuple[np.ndarray, np.ndarray]:
    within = cdist(t.x, t.x, metric)
    np.fill_diagonal(within, 0)
    return naive.profiles(t.codes, within, cdist(t.new, t.x, metric), ranks)


def _posteriors(t: Trial, metric: Any) -> np.ndarray:
    return naive.profile_posteriors(t.codes, *_plain(t, metric), t.prior, len(t.classes) + 2)


@case("RNK-1 RNK-2", Evidence.NAIVE, _DEFINITION, DIRECT, WIDE, WIDE_PRIORS, TIED)
def profiles_and_posteriors(t: Trial) -> Checks:
    """Rank and distance profiles, and the posteriors from them."""
    for name, ranks in (("rank", True), ("distance", False)):
        training, new = _plain(t, "sqeuclidean", ranks)
        fitted = t.fit("rank", ranks=ranks)
        means = np.stack([training[t.codes == k].mean(axis=0) for k in range(len(t.classes))])
        expected = naive.profile_posteriors(t.codes, training, new, t.prior, len(t.classes) + 2)
        yield Check(f"{name}: training profiles", training, fitted.profiles)
        yield Check(f"{name}: new profiles", new, fitted.transform(t.new))
        yield Check(f"{name}: class means", [means, means], [fitted.profile_means, fitted.params.T])
        yield Check(f"{name}: posteriors", expected, fitted.predict_proba(t.new))


@case("RNK-2", Evidence.NAIVE, _DEFINITION, DIRECT, WIDE)
def pooling(t: Trial) -> Checks:
    """The published rule, with no pooling, and a heavily pooled one."""
    for amount in (0, 20):
        expected = naive.profile_posteriors(t.codes, *_plain(t, "sqeuclidean"), t.prior, amount)
        actual = t.fit("rank", pooling=amount).predict_proba(t.new)
        yield Check(f"pooling {amount}: posteriors", expected, actual)


@case("RNK-3", Evidence.NAIVE, "the definition, on SciPy's dissimilarities", DIRECT, WIDE)
def metrics(t: Trial) -> Checks:
    """Posteriors under each dissimilarity."""

    def fourth_power(a: np.ndarray, b: np.ndarray) -> float:
        return float(((a - b) ** 4).sum())

    def thousandths(a: np.ndarray, b: np.ndarray) -> float:
        # Sums of three-place decimals can tie, and only whole numbers keep such ties.
        return float(np.rint(1000 * np.abs(a - b)).sum())

    for name, ours, theirs in (
        ("Manhattan", "manhattan", thousandths),
        ("correlation", "correlation", "correlation"),
        ("a function", fourth_power, fourth_power),
    ):
        yield Check(name, _posteriors(t, theirs), t.fit("rank", metric=ours).predict_proba(t.new))
    given = hs.fit(t.y, cdist(t.x, t.x), "rank", metric="precomputed")
    yield Check("precomputed", _posteriors(t, "euclidean"), given.predict_proba(cdist(t.new, t.x)))


@case("RNK-3", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, TIED)
def ties(t: Trial) -> Checks:
    """Ties in Hamming distance, in stacks of matrices, and in decimals far from the origin."""
    expected = _posteriors(t, lambda a, b: np.count_nonzero(a != b))
    yield Check("Hamming", expected, t.fit("rank", metric="hamming").predict_proba(t.new))
    stacked = hs.fit(t.y, t.x.reshape(-1, 2, 3), "rank")
    yield Check("stack of matrices", expected, stacked.predict_proba(t.new.reshape(-1, 2, 3)))
    x, new = (1000 + np.tile(rows, 5) / 10 for rows in (t.x, t.new))
    actual = hs.fit(t.y, x, "rank").predict_proba(new)
    yield Check("tenths about 1,000", _posteriors(t, "sqeuclidean"), actual)


@case("RNK-3", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, TIED)
def ties_under_rounding(t: Trial) -> Checks:
    """Ties that rounding would split, and huge whole numbers that it would join."""
    x, new = (np.tile(rows, 5) for rows in (t.x, t.new))
    for name, metric, change in (
        ("Manhattan, tenths about -1e6", "manhattan", lambda rows: rows / 10 - 1e6),
        ("tenths about -1e6", "sqeuclidean", lambda rows: rows / 10 - 1e6),
        ("sparse tenths", "sqeuclidean", lambda rows: sparse.csr_array(rows / 10)),
        ("whole numbers about 2⁵¹", "sqeuclidean", lambda rows: rows + 2.0**51),
    ):
        expected = _plain(t, metric.replace("manhattan", "cityblock"))
        fitted = hs.fit(t.y, change(x), "rank", metric=metric, groups=False)
        yield Check(name, np.vstack(expected), _profiles(fitted, change(new)))
    tenths = [cdist(rows / 10 + 0.3, t.x / 10 + 0.3, "cityblock") for rows in (t.x, t.new)]
    fitted = hs.fit(t.y, tenths[0], "rank", metric="precomputed")
    yield Check("precomputed", np.vstack(_plain(t, "cityblock")), _profiles(fitted, tenths[1]))
    x, new = (np.column_stack([rows, np.full(len(rows), 2)]) for rows in (t.x, t.new))
    exact = (cdist(rows, x, "correlation").round(10) for rows in (x, new))
    fitted = hs.fit(t.y, x / 10 + 1e6, "rank", metric="correlation")
    expected = naive.profiles(t.codes, *exact)  # type: ignore[arg-type]
    yield Check("correlation", np.vstack(expected), _profiles(fitted, new / 10 + 1e6))


@case("RNK-1 GEN-5", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, SMALL)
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


@case("RNK-1 RNK-3 EST-1", Evidence.NAIVE, _DEFINITION, REFITTED, _TINY_CLASSES)
def unusual_tables(t: Trial) -> Checks:
    """Unranked and asymmetric dissimilarities, with classes of one and two rows."""

    def uphill(a: np.ndarray, b: np.ndarray) -> float:
        return float((np.exp(a - b) - 1 - (a - b)).sum())

    for ours, theirs in (("correlation",) * 2, ("manhattan", "cityblock"), (uphill, uphill)):
        fitted = t.fit("rank", metric=ours, ranks=False)
        name = ours if isinstance(ours, str) else "a function"
        yield Check(name, np.vstack(_plain(t, theirs, False)), _profiles(fitted, t.new))
    counted = hs.fit(t.y, t.x > 0, "rank", metric="hamming", ranks=False)
    within, between = (cdist(rows > 0, t.x > 0, "cityblock") for rows in (t.x, t.new))
    expected = np.vstack(naive.profiles(t.codes, within, between, False))
    yield Check("hamming", expected, _profiles(counted, t.new > 0))
    table, held = cdist(t.x, t.x, uphill), np.zeros((len(t.y), len(t.classes)))
    for row, others in enumerate(~np.eye(len(t.y), dtype=bool)):
        present, y = np.unique(t.codes[others], return_inverse=True)
        own = naive.profiles(y, table[others][:, others], table[[row]][:, others])
        held[row, present] = naive.profile_posteriors(y, *own, t.prior[present], len(present) + 2)
    given = hs.fit(t.y, table, "rank", metric="precomputed")
    yield Check("leave-one-out, precomputed", held, given.loo().posterior)
    yield Check("leave-one-out, a function", held, t.fit("rank", metric=uphill).loo().posterior)


@case("RNK-2", Evidence.NAIVE, _DEFINITION, REFITTED, _TWO_PAIRS)
def singular_profiles(t: Trial) -> Checks:
    """Profiles whose pooled covariance is singular get a small ridge."""
    training, new = _plain(t, "sqeuclidean", False)
    scores = naive.profile_scores(t.codes, training, new, 4)
    actual = t.fit("rank", ranks=False, groups=False).predict_proba(t.new)
    yield Check("posteriors", special.softmax(scores, axis=1), actual)


@case(
    "RNK-4", Evidence.NAIVE, "the definition, on the seed's landmarks", DIRECT, WIDE, _TINY_CLASSES
)
def landmarks(t: Trial) -> Checks:
    """Ranks against a stratified subsample."""
    for count in (8, len(t.y) - 2):
        chosen = seeded.landmarks(t.codes, t.x, count)
        own = naive.landmark_profiles(t.codes, chosen, cdist(np.vstack([t.x, t.new]), t.x[chosen]))
        expected = naive.profile_posteriors(t.codes, *own, t.prior, len(t.classes) + 2)
        yield Check(
            f"{count}: posteriors", expected, t.fit("rank", landmarks=count).predict_proba(t.new)
        )


@case("RNK-3 GEN-4", Evidence.CONSTRUCTED, "the manual", EXACT, SMALL)
def not_dissimilarities(t: Trial) -> Checks:
    """A matrix of similarities, a negative entry and a row with no correlation are refused."""
    table, fit = 1000 * cdist(t.x, t.x), partial(hs.fit, t.y, method="rank", metric="precomputed")
    for name, pattern in (("diagonal", np.eye(len(table))), ("negative", -np.eye(len(table), k=1))):
        slight, plain = (np.where(pattern, pattern * e * table.max(), table) for e in (5e-8, 2e-7))
        yield Check(f"{name}, by rounding: rows fitted", len(table), fit(slight).nobs)
        yield refuses(name, "negative dissimilarity", partial(fit, plain))
    yield refuses("typicality", "needs features", fit(table).typicality)
    flat = np.where(np.arange(len(t.x))[:, None] == 4, 1, t.x)
    yield refuses("a flat row", "Row 4 ", partial(fit, flat, metric="correlation"))


@case("RNK-5", Evidence.NAIVE, "means over all pairs and quadruples of rows", DIRECT, SMALL)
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
