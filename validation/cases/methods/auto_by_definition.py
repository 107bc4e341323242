"""The automatic classifier, against a second calculation that shares no code with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, stats

import hdlssstat as hs
from hdlssstat.methods.auto.ensemble import MemberScore
from hdlssstat.methods.auto.signal import describe_signal
from hdlssstat.numerics.moments import ClassMoments

from ...agreement import EXACT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import seeded
from ...oracles.auto_members import Limits
from ...oracles.auto_pool import Pool, automatic, leading
from ...oracles.gaussian import class_means
from ...oracles.limits import lowered
from ...problems import MOSTLY_ZEROS, Data, Problem, drawn_by_case, frozen_random, normal

case = Catalogue()
_DEFINITION = "the definition: each member refitted for each fold, and SciPy's optimisers"
_OPTIMISED = Tolerance(
    "absolute", 1e-6, "The weights and the calibration are found by searches, to about 8 digits."
)


def _with_training_rows(problem: Problem, name: str, more: str, change: Any) -> Problem:
    def build(oracle: Any) -> Data:
        data = problem.build(oracle)
        return replace(data, x=np.round(change(data.x), 3))

    return Problem(name, f"{problem.description} {more}", build)


_OUTLYING = _with_training_rows(
    normal("", (5, 9, 13), 34, seed=31, shift=0.4, prior=(0.2, 0.5, 0.3)),
    "outlying rows",
    "The first training row is multiplied by 5, and the second by 2.",
    lambda x: x * np.r_[5, 2, np.ones(len(x) - 2)][:, None],
)
_TALL = normal("", (16, 26), 3, seed=32, shift=0.6).changed(
    "mixed units",
    "Normal classes of 16 and 26 rows in 3 features whose units are 1, 10 and 100, after one that "
    "is constant.",
    lambda x: np.insert(x * [1, 10, 100], 0, 7, axis=1),
)
_TINY_CLASSES = normal("classes of one and two", (1, 2, 7, 8), 10, seed=33)
_PAIRED = normal("paired", (8, 12), 12, seed=34, shift=0.5)
_MANY_FEATURES = normal("many features", (7, 11), 260, seed=35, shift=0.25)
_MANY_ROWS = normal("many rows", (210, 300), 2, seed=36)


def _agreement(t: Trial, expected: Pool, fitted: Any, name: str = "") -> Checks:
    table, wanted = fitted.members, expected.members
    named = list(zip(table.index, table["signal"], strict=True))
    yield Check(f"{name}members and their signals", True, named == list(wanted["signal"].items()))
    for column in ("weight", "error", "log_loss"):
        yield Check(f"{name}members: {column}", wanted[column], table[column])
    evidence = [score.evidence for score in fitted.rule.member_scores]
    yield Check(f"{name}members: evidence", wanted["evidence"], evidence)
    yield Check(f"{name}importance", expected.importance, fitted.feature_importance)
    yield Check(f"{name}posteriors", expected.posteriors, fitted.predict_proba(t.new))


def _plain(t: Trial, folds: Any = None, **more: Any) -> Pool:
    return automatic(t.codes, t.x, t.new, t.prior, folds or seeded.levelled(t.codes, 10), **more)


@case("AUT-1 AUT-3", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _OUTLYING, _TALL, _TINY_CLASSES)
def pooled_members(t: Trial) -> Checks:
    """The automatic classifier's members, weights, posteriors and leading features."""
    expected, fitted = _plain(t), t.fit("auto")
    yield from _agreement(t, expected, fitted)
    yield Check("parameters", expected.members["weight"], fitted.params["weight"])
    bare = t.fit("auto", calibrate=False).predict_proba(t.new)
    yield Check("posteriors before the last calibration", expected.pooled, bare)
    yield Check("features required", np.flatnonzero(np.ptp(t.x, axis=0)), fitted.required_features)
    # Each feature's stability costs twenty more fits, and has cases of its own.
    with lowered(SPLITS=1):
        table, top = fitted.selected_features, leading(expected.importance)
    means = class_means(t.codes, t.x)[:, top] - t.x.mean(axis=0)[top]
    contrasts = (means / np.sqrt(1 / t.counts - 1 / len(t.y))[:, None]).round(9)
    marked = [max(range(len(own)), key=lambda k: (abs(own[k]), own[k])) for own in contrasts.T]
    shares = t.counts @ means**2 / (len(t.y) * t.x.var(axis=0)[top])
    yield Check("selected features", top, table.index)
    yield Check("their importance", expected.importance[top], table["importance"])
    yield Check("their R²", shares, table["r_squared"])
    yield Check("the class that each marks", marked, t.classes.searchsorted(table["marks"]))
    yield Check(
        "whether it is high", np.choose(marked, contrasts) > 0, table["direction"] == "high"
    )
    yield Check("or low", np.choose(marked, contrasts) < 0, table["direction"] == "low")


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, MOSTLY_ZEROS)
def sparse_members(t: Trial) -> Checks:
    """The same from a sparse matrix, with few features and with many."""
    for width in (12, t.x.shape[1]):
        x, new = t.x[:, :width], t.new[:, :width]
        expected = automatic(t.codes, x, new, t.prior, seeded.levelled(t.codes, 10))
        fitted = hs.fit(t.y, sparse.csr_array(x), groups=False)
        yield Check(f"{width}: weights", expected.members["weight"], fitted.params["weight"])
        yield Check(f"{width}: losses", expected.members["log_loss"], fitted.members["log_loss"])
        actual = fitted.predict_proba(sparse.csr_array(new))
        yield Check(f"{width}: posteriors", expected.posteriors, actual)


@case("AUT-1 PRE-2", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _PAIRED)
def groups_and_steps(t: Trial) -> Checks:
    """The same with groups, and after a step.

    Give four groups with the same mix of classes, which fixes the four inner folds.
    """

    def standardised(x: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centre, sd = x.mean(axis=0), x.std(axis=0, ddof=1)
        return (x - centre) / sd, (new - centre) / sd

    groups = t.codes.argsort(kind="stable").argsort() % 4
    folds = [(np.flatnonzero(groups == g), np.flatnonzero(groups != g)) for g in range(4)]
    yield from _agreement(t, _plain(t, folds, groups=groups), t.fit("auto", groups=groups))
    fitted = t.fit("auto", groups=groups, preprocess=["standardize"])
    expected = _plain(t, folds, groups=groups, steps=standardised)
    yield from _agreement(t, expected, fitted, "standardised: ")


@case("AUT-1 AUT-4", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _MANY_FEATURES)
def wide_limits(t: Trial) -> Checks:
    """The same where features are screened and ranked, and where fewer members are tried.

    Lower the limits for large data, in the package and in the definition, so that these pass them.
    """
    with lowered(_MOST_CELLS=230 * len(t.y), _LEAST_FEATURES=220, _R2_RANKS=40, _COSTLY_SIDE=18):
        limits = Limits(230 * len(t.y), 220, ranked_features=40, side=18)
        fitted = t.fit("auto")
        yield from _agreement(t, _plain(t, limits=limits), fitted)
        twice = fitted.predict_proba(np.vstack([t.new, t.x, t.new]))[-len(t.new) :]
        yield Check("posteriors of a later block of rows", fitted.predict_proba(t.new), twice)
    with lowered(_MOST_CELLS=1, _LEAST_FEATURES=20, _COSTLY_SIDE=17):
        expected = _plain(t, limits=Limits(1, 20, side=17))
        yield from _agreement(t, expected, t.fit("auto"), "costly: ")


@case("AUT-1 AUT-4", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _MANY_ROWS)
def tall_limits(t: Trial) -> Checks:
    """The same where only some folds run, and the local members keep only some rows.

    Lower the limits to 30 landmarks and 41 reference rows, in the package and in the definition.
    """
    with lowered(_LANDMARKS=30, MOST_REFERENCE_ROWS=41):
        # Four of the five folds hold out 400 rows.
        folds, limits = seeded.levelled(t.codes, 5)[:4], Limits(landmarks=30, reference_rows=41)
        yield from _agreement(t, _plain(t, folds, limits=limits), t.fit("auto"))


def _moments(f: Any, classes: int = 2, rows: int = 20) -> ClassMoments:
    """Of classes of that many rows each, whose features have these F statistics."""
    steps = np.arange(classes) - (classes - 1) / 2
    means = np.outer(steps, np.sqrt(np.asarray(f) * (classes - 1) / rows / (steps @ steps)))
    return ClassMoments(np.full(classes, rows), means, np.full(means.shape, rows - 1.0))


def _reading(moments: ClassMoments, **gains: float) -> str:
    kinds = {"few": "few features", "many": "many features"}
    scores = [MemberScore(k, kinds.get(k, k), 0, 0, 0, gain) for k, gain in gains.items()]
    return describe_signal([*scores, *(replace(s, evidence=-9) for s in scores)], moments)


_MEANS, _SPREAD = "their means", "how widely each row's values spread"
_SHAPE = "the shape of each row's values (tails or skew)"
_GAINS = drawn_by_case("gains", "Each kind of member's gain in nats, on either side of each limit.")


@case("AUT-3", Evidence.WORKED, "the limits in the requirement's formula", EXACT, _GAINS)
def reading(_: Trial) -> Checks:
    """The sentence on what separates the classes."""

    def differ(*ways: str) -> str:
        return f"The classes differ in {', and in '.join(ways)}."

    none = "No member clearly beats the class proportions: there may be no signal."
    curved = "The classes are curved or made of subtypes: rows are like their neighbours."
    pattern = differ("their pattern of distances to each other")
    # The gain that is varied, its limit, the other gains, and the sentences below and above it.
    limits: list[tuple[str, float, dict[str, float], str, str]] = [
        ("few", 6, {}, none, differ(_MEANS)),
        ("many", 6, {"few": 1}, none, differ(_MEANS)),
        ("spread", 12, {"level": 10}, differ(_MEANS), differ(_SPREAD, _MEANS)),
        ("spread", 12, {"many": 20}, differ(_MEANS), differ(_MEANS, _SPREAD)),
        ("shape", 12, {"spread": 10}, differ(_SPREAD), differ(_SHAPE)),
        ("shape", 12, {"level": 10}, differ(_MEANS), differ(_SHAPE, _MEANS)),
        ("subtypes", 17, {"few": 10}, differ(_MEANS), curved),
        ("subtypes", 17, {"few": 8, "distances": 10}, differ(_MEANS), curved),
        ("covariances", 22, {"few": 1, "subtypes": 20}, curved, differ("their covariances")),
        ("covariances", 12, {"few": 10}, differ(_MEANS), differ("their covariances", _MEANS)),
        ("distances", 9, {"few": 3}, differ(_MEANS), pattern),
    ]
    for kind, limit, others, *expected in limits:
        actual = [_reading(_moments([1]), **others, **{kind: limit + e}) for e in (-0.1, 0.1)]
        yield Check(f"{kind} about {limit}, with {others or 'no other'}", expected, actual)


_F_VALUES = drawn_by_case(
    "F statistics", "300 sets of F statistics of 19 to 60 features, in 2 to 4 classes of 4 to 9."
)


@case("AUT-3", Evidence.NAIVE, "the requirement's formula, and scipy.stats.f", EXACT, _F_VALUES)
def few_or_many(_: Trial) -> Checks:
    """Whether the means are said to differ in a few features or in many."""
    random, expected, actual = frozen_random(37), [], []
    draw: Callable[..., int] = random.randint
    for _set in range(300):
        p, classes, rows = [19, 20, 40, 60][draw(4)], draw(2, 5), draw(4, 10)
        between, within = classes - 1, classes * (rows - 1)
        limit, f = stats.f.isf(1 / p, between, within), random.uniform(0, draw(2, 6), p)
        f[: draw(6)] = limit * random.uniform(0.9, 2)
        excess, clear = f - within / (within - 2), f > limit
        noise = np.sqrt(2 * p / between)
        is_few = (
            0 < clear.sum() <= p / 10 and excess[clear].sum() > excess[~clear].sum() - 2 * noise
        )
        which = f"the means of {'a few' if is_few else 'many'} features" if p >= 20 else _MEANS
        expected.append(f"The classes differ in {which}.")
        actual.append(_reading(_moments(f, classes, rows), many=10))
    yield Check("sentences", expected, actual)
