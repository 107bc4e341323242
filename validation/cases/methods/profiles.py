"""Rank profiles. No R package computes them, so the oracle is the definition, written plainly."""

from itertools import combinations, permutations
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...problems import SMALL, TIED, WIDE, WIDE_PRIORS

case = Catalogue()
_DEFINITION = "the definition, one comparison at a time"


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


@case("RNK-4", Evidence.NAIVE, "the definition, on the same landmarks", DIRECT, WIDE)
def landmarks(t: Trial) -> Checks:
    """Ranks against a stratified subsample."""
    fitted = t.fit("rank", landmarks=15)
    chosen = fitted.method.landmark_rows(fitted.model.sample)
    marks, codes = t.x[chosen], t.codes[chosen]
    own, every = naive.profiles(codes, cdist(marks, marks), cdist(np.vstack([t.x, t.new]), marks))
    every[chosen] = own
    training, new = np.split(every, [len(t.y)])
    expected = naive.profile_posteriors(t.codes, training, new, t.prior, len(t.classes) + 2)
    yield Check("landmarks in each class", np.round(15 * t.counts / len(t.y)), np.bincount(codes))
    yield Check("posteriors", expected, fitted.predict_proba(t.new))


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
