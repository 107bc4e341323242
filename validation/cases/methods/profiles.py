"""Rank profiles. No R package computes them, so the oracle is the definition, written plainly."""

from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive, precise, seeded
from ...problems import SMALL, TIED, WIDE, WIDE_PRIORS, normal
from ..studies.general import refuses

case = Catalogue()
DEFINITION = "the definition, one comparison at a time"


TINY_CLASSES = normal("classes of one and two", (1, 2, 5, 7), 12, seed=51)


def plain_profiles(t: Trial, metric: Any, ranks: bool = True) -> tuple[np.ndarray, np.ndarray]:
    within = cdist(t.x, t.x, metric)
    np.fill_diagonal(within, 0)
    return naive.profiles(t.codes, within, cdist(t.new, t.x, metric), ranks)


def plain_posteriors(t: Trial, metric: Any) -> np.ndarray:
    return naive.profile_posteriors(
        t.codes, *plain_profiles(t, metric), t.prior, len(t.classes) + 2
    )


@case("RNK-1 RNK-2", Evidence.NAIVE, DEFINITION, DIRECT, WIDE, WIDE_PRIORS, TIED)
def profiles_and_posteriors(t: Trial) -> Checks:
    """Rank and distance profiles, and the posteriors from them."""
    for name, ranks in (("rank", True), ("distance", False)):
        training, new = plain_profiles(t, "sqeuclidean", ranks)
        fitted = t.fit("rank", ranks=ranks)
        means = np.stack([training[t.codes == k].mean(axis=0) for k in range(len(t.classes))])
        expected = naive.profile_posteriors(t.codes, training, new, t.prior, len(t.classes) + 2)
        yield Check(f"{name}: training profiles", training, fitted.profiles)
        yield Check(f"{name}: new profiles", new, fitted.transform(t.new))
        yield Check(f"{name}: class means", [means, means], [fitted.profile_means, fitted.params.T])
        yield Check(f"{name}: posteriors", expected, fitted.predict_proba(t.new))


@case("RNK-2", Evidence.NAIVE, DEFINITION, DIRECT, WIDE)
def pooling(t: Trial) -> Checks:
    """The published rule, with no pooling, and a heavily pooled one."""
    for amount in (0, 20):
        expected = naive.profile_posteriors(
            t.codes, *plain_profiles(t, "sqeuclidean"), t.prior, amount
        )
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
        yield Check(
            name, plain_posteriors(t, theirs), t.fit("rank", metric=ours).predict_proba(t.new)
        )
    given = hs.fit(t.y, cdist(t.x, t.x), "rank", metric="precomputed")
    yield Check(
        "precomputed", plain_posteriors(t, "euclidean"), given.predict_proba(cdist(t.new, t.x))
    )


@case(
    "RNK-4", Evidence.NAIVE, "the definition, on the seed's landmarks", DIRECT, WIDE, TINY_CLASSES
)
def landmarks(t: Trial) -> Checks:
    """Ranks against a stratified subsample."""
    for count, seed in ((8, 0), (len(t.y) - 2, 0), (8, 5)):
        chosen = seeded.landmarks(t.codes, t.x, count, seed)
        own = naive.landmark_profiles(t.codes, chosen, cdist(np.vstack([t.x, t.new]), t.x[chosen]))
        expected = naive.profile_posteriors(t.codes, *own, t.prior, len(t.classes) + 2)
        found = t.fit("rank", landmarks=count, seed=seed).predict_proba(t.new)
        yield Check(f"{count}, with seed {seed}: posteriors", expected, found)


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


@case("RNK-1 DIA-2", Evidence.PRECISE, "Box's M of the naive profiles, in mpmath", DIRECT, SMALL)
def diagnosed_profiles(t: Trial) -> Checks:
    """The diagnostics test both kinds of profile, whichever the rule uses."""
    kinds = {"rank profiles": True, "distance profiles": False}
    expected = [
        precise.box_m(t.codes, plain_profiles(t, "sqeuclidean", r)[0])[0] for r in kinds.values()
    ]
    for name, ranks in kinds.items():
        tests = t.fit("rank", ranks=ranks).diagnostics().box_m
        yield Check(f"a rule on {name}", expected, [tests[kind].statistic for kind in kinds])
    tables = hs.fit(t.y, cdist(t.x, t.x), "rank", metric="precomputed").diagnostics().tables
    yield Check("tables of a precomputed matrix", ["separation"], list(tables))
