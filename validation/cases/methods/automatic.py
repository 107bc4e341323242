"""The automatic classifier against a second calculation, and what it says of its signal."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse, stats

import hdlssstat as hs
from hdlssstat.methods.auto.ensemble import Ensemble, MemberScore
from hdlssstat.methods.auto.signal import describe_signal
from hdlssstat.numerics.moments import ClassMoments

from ...agreement import EXACT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import families
from ...oracles import seeded
from ...oracles.auto_members import Limits
from ...oracles.auto_pool import Pool, automatic, leading, reselected
from ...oracles.gaussian import class_means
from ...oracles.limits import lowered
from ...oracles.steps import aligned
from ...problems import MOSTLY_ZEROS, Data, Problem, drawn_by_case, frozen_random, normal

case = Catalogue()
_DEFINITION = "the definition: each member refitted for each fold, and SciPy's optimisers"
_OPTIMISED = Tolerance(
    "absolute", 1e-6, "The weights and the calibration are found by searches, to about 8 digits."
)


def _outlying(oracle: Any) -> Data:
    data = normal("", (5, 9, 13), 34, seed=31, shift=0.4, prior=(0.2, 0.5, 0.3)).build(oracle)
    return replace(data, x=np.round(data.x * np.c_[[5, 2] + [1] * 25], 3))


def _flat(oracle: Any) -> Data:
    data = normal("", (7, 9), 12, seed=39).build(oracle)
    x = np.c_[data.x, data.y == "B", np.arange(16) == 3] / 2
    return replace(data, x=x, new=np.c_[data.new, data.new[:, :2] / 10] / 2)


_FLAT = Problem("flat", "16 rows of 14 features: one is the class, and one marks a row.", _flat)
_OUTLYING = Problem(
    "outlying rows",
    "Normal classes of 5, 9 and 13 rows in 34 features, with priors of 0.2, 0.5 and 0.3. The first "
    "training row is multiplied by 5, and the second by 2.",
    _outlying,
)
_TALL = normal("", (16, 26), 3, seed=32, shift=0.6).changed(
    "mixed units",
    "Normal classes of 16 and 26 rows in 3 features whose units are 0.001, 0.01 and 0.1, after "
    "one that is constant.",
    lambda x: np.insert(x * [0.001, 0.01, 0.1], 0, 7, axis=1),
)
_FAR_UNITS = normal("", (9, 11), 14, seed=95, shift=1.5).changed(
    "units far apart",
    "Normal classes of 9 and 11 rows in 14 features, half with an SD of 0.1 and half of 3.05.",
    lambda x: x / x.std(axis=0) * np.repeat([0.1, 3.05], 7),
)
_ONE_FEATURE = normal("one feature", (4, 9), 1, seed=38)
# In these the pool leans against the small class, so the last class-size term is not zero.
_LEANING = [normal(f"small class {seed}", (4, 16), 60, seed, shift=0.3) for seed in (66, 67)]
_TINY_CLASSES = normal("classes of one and two", (1, 2, 7, 8), 10, seed=33)
_PAIRED = normal("paired", (8, 12), 12, seed=34, shift=0.5)
_BATCHED = normal("in batches", (17, 12), 36, seed=37, shift=0.5)
_MANY_FEATURES = normal("many features", (7, 11), 260, seed=35, shift=0.25)
_MOST_FEATURES = normal("2,010", (3, 4), 2010, seed=55, new=1)
_SPREAD_ONLY = normal("no shift", (8, 10), 14, seed=56, shift=0)
_MANY_ROWS = normal("many rows", (210, 300), 2, seed=36)


def _agreement(t: Trial, expected: Pool, fitted: Any, name: str = "", **about: Any) -> Checks:
    table, wanted = fitted.members, expected.members
    named = list(zip(table.index, table["signal"], strict=True))
    yield Check(f"{name}members and their signals", True, named == list(wanted["signal"].items()))
    for column in ("weight", "error", "log_loss"):
        yield Check(f"{name}members: {column}", wanted[column], table[column])
    evidence = [score.evidence for score in fitted.rule.member_scores]
    yield Check(f"{name}members: evidence", wanted["evidence"], evidence)
    yield Check(f"{name}importance", expected.importance, fitted.feature_importance)
    yield Check(f"{name}posteriors", expected.posteriors, fitted.predict_proba(t.new, **about))


def _plain(t: Trial, folds: Any = None, **more: Any) -> Pool:
    if (groups := more.get("groups")) is not None:
        folds = [(np.flatnonzero(groups == g), np.flatnonzero(groups != g)) for g in set(groups)]
    return automatic(t.codes, t.x, t.new, t.prior, folds or seeded.levelled(t.codes, 10), **more)


_VARIED = [*_LEANING, _OUTLYING, _FLAT, _TALL, _FAR_UNITS, _ONE_FEATURE, _TINY_CLASSES]


@case("AUT-1 AUT-2", Evidence.NAIVE, _DEFINITION, _OPTIMISED, *_VARIED)
def pooled_members(t: Trial) -> Checks:
    """The automatic classifier's members, weights, posteriors and leading features."""
    expected, fitted = _plain(t), t.fit("auto")
    yield from _agreement(t, expected, fitted)
    yield Check("parameters", expected.members["weight"], fitted.params["weight"])
    bare = t.fit("auto", calibrate=False).predict_proba(t.new)
    yield Check("posteriors before the last calibration", expected.pooled, bare)
    yield Check("features required", np.flatnonzero(np.ptp(t.x, axis=0)), fitted.required_features)
    with lowered(SPLITS=1):  # two halves for each feature's stability, in place of twenty
        table, top = fitted.selected_features, leading(expected.importance)
    means = class_means(t.codes, t.x)[:, top] - t.x.mean(axis=0)[top]
    contrasts = (means / np.sqrt(1 / t.counts - 1 / len(t.y))[:, None]).round(9)
    marked = [max(range(len(own)), key=lambda k: (abs(own[k]), own[k])) for own in contrasts.T]
    shares = t.counts @ means**2 / (len(t.y) * t.x.var(axis=0)[top])
    yield Check("selected features", top, table.index)
    yield Check("their importance", expected.importance[top], table["importance"])
    yield Check("their R²", shares, table["r_squared"])
    yield Check("the class that each marks", marked, t.classes.searchsorted(table["marks"]))
    directions = np.where(np.choose(marked, contrasts) > 0, "high", "low")
    yield Check("its direction", directions, table["direction"])
    if t.counts.min() > 3:
        halves = (half for half, _ in seeded.dealt(t.codes, 2))
        found = [np.isin(top, reselected(t.codes[h], t.x[h], expected.members)) for h in halves]
        yield Check("their stability", np.mean(found, axis=0), table["stability"])


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, MOSTLY_ZEROS)
def sparse_members(t: Trial) -> Checks:
    """The same from a sparse matrix, with few features and with many.

    Take the first 9 features, the first 12, and all of them with zeros for values up to 2.3.
    """
    for width, least in ((9, 0), (12, 0), (t.x.shape[1], 2.3)):
        x, new = (np.where(abs(rows) > least, rows, 0)[:, :width] for rows in (t.x, t.new))
        expected = automatic(t.codes, x, new, t.prior, seeded.levelled(t.codes, 10))
        with lowered(_MOST_CELLS=1, _LEAST_FEATURES=5):  # sparse data are never screened
            fitted = hs.fit(t.y, sparse.csr_array(x), groups=False)
        yield Check(f"{width}: weights", expected.members["weight"], fitted.params["weight"])
        yield Check(f"{width}: losses", expected.members["log_loss"], fitted.members["log_loss"])
        actual = fitted.predict_proba(sparse.csr_array(new))
        yield Check(f"{width}: posteriors", expected.posteriors, actual)


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _PAIRED)
def groups_and_steps(t: Trial) -> Checks:
    """The same with groups, and after a step.

    Give four groups with the same mix of classes, which fixes the four inner folds. Then give four
    groups of one class each, in a problem where no class mean differs.
    """

    def standardised(kept: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, new = t.x[kept], np.vstack([t.x, t.new])[others]
        centre, sd = x.mean(axis=0), x.std(axis=0, ddof=1)
        return (x - centre) / sd, (new - centre) / sd

    groups = families(t.codes, 4)
    yield from _agreement(t, _plain(t, groups=groups), t.fit("auto", groups=groups))
    with lowered(_TEN_FOLD_CELLS=1):  # large data take five folds, but only to redo a step
        plain, fitted = t.fit("auto"), t.fit("auto", preprocess=["standardize"])
    yield from _agreement(t, _plain(t), plain, "large: ")
    expected = _plain(t, seeded.levelled(t.codes, 5), steps=standardised)
    yield from _agreement(t, expected, fitted, "standardised: ")
    t = t.on(_SPREAD_ONLY)
    groups = 2 * t.codes + families(t.codes, 2)
    yield from _agreement(t, _plain(t, groups=groups), t.fit("auto", groups=groups), "pure: ")


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _BATCHED)
def within_batches(t: Trial) -> Checks:
    """The same with batches of unlike mixes, refitted in each fold, and only centred again.

    Four groups fix the folds. Each has three parts of the first class in one batch, and one part in
    another. One row has a batch of its own. Then lower the limit for large data to these.
    """
    groups = families(t.codes, 4)
    turns = np.array([np.sum((t.codes == k)[:i]) // 4 for i, k in enumerate(t.codes)])
    batch = np.r_[np.where(t.codes, turns > 0, turns + turns // 3 > 2), np.arange(len(t.new)) % 2]
    batch[np.flatnonzero(t.codes == 0)[-1]] = 2

    def steps(kept: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.vstack([t.x, t.new])[others]
        return aligned(t.codes[kept], t.x[kept], batch[kept], rows, batch[others])

    for cells in (t.x.size + 1, t.x.size):
        expected = _plain(t, groups=groups, steps=steps, batch=batch, recentres=cells == t.x.size)
        with lowered(THREADED_CELLS=cells):
            fitted = t.fit("auto", groups=groups, batch=batch[: len(t.y)])
        yield from _agreement(t, expected, fitted, f"{cells}: ", batch=batch[len(t.y) :])


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _MANY_FEATURES)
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
    with lowered(_MOST_CELLS=1, _LEAST_FEATURES=20, _R2_RANKS=20, _COSTLY_SIDE=17):
        expected = _plain(t, limits=Limits(1, 20, 20, side=17))
        yield from _agreement(t, expected, t.fit("auto"), "costly: ")


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _MANY_ROWS)
def tall_limits(t: Trial) -> Checks:
    """The same where only some folds run, and the local members keep only some rows.

    Lower the limits to 30 landmarks and 41 reference rows, in the package and in the definition.
    Then take 20 rows, with limits of exactly 20 and of 19.
    """
    with lowered(_LANDMARKS=30, MOST_REFERENCE_ROWS=41):
        # Four of the five folds hold out 400 rows.
        folds, limits = seeded.levelled(t.codes, 5)[:4], Limits(landmarks=30, reference_rows=41)
        yield from _agreement(t, _plain(t, folds, limits=limits), t.fit("auto"))
    t = t.on(_PAIRED)
    for most in (len(t.y), len(t.y) - 1):
        expected = _plain(t, limits=Limits(landmarks=most, reference_rows=most))
        with lowered(_LANDMARKS=most, MOST_REFERENCE_ROWS=most):
            fitted, thin = t.fit("auto"), hs.fit(t.y, sparse.csr_array(t.x))
        yield from _agreement(t, expected, fitted, f"{most}: ")
        yield from _agreement(t, expected, thin, f"{most}, sparse: ")


@case("AUT-1", Evidence.NAIVE, _DEFINITION, _OPTIMISED, _MOST_FEATURES)
def many_ranked_features(t: Trial) -> Checks:
    """The same with more features than are weighed by R², and the most that QDA is tried on."""
    yield from _agreement(t, _plain(t), t.fit("auto"))
    tried = ["QDA" in hs.fit(t.y, t.x[:, :p]).params.index for p in (800, 801)]
    yield Check("QDA is tried on 800 and 801 features", [True, False], tried)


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
_GAINS = drawn_by_case(
    "gains", "Each kind of member's gain in nats, and importances, about each limit."
)


@case("AUT-2", Evidence.WORKED, "the limits in the requirement's formula", EXACT, _GAINS)
def reading(_: Trial) -> Checks:
    """The sentence on what separates the classes, and the features that are listed."""

    def differ(*ways: str) -> str:
        return f"The classes differ in {', and in '.join(ways)}."

    none = "No member clearly beats the class proportions: there may be no signal."
    curved = "The classes are curved or made of subtypes: rows are like their neighbours."
    pattern = differ("their pattern of distances to each other")
    # The gain that is varied, its limit, the other gains, and the sentences below and above it.
    limits: list[tuple[str, float, dict[str, float], str, str]] = [
        ("few", 6, {}, none, differ(_MEANS)),
        ("many", 6, {"few": 1}, none, differ(_MEANS)),
        ("spread", 12, {"many": 20}, differ(_MEANS), differ(_MEANS, _SPREAD)),
        ("shape", 12, {"spread": 10}, differ(_SPREAD), differ(_SHAPE)),
        ("shape", 12, {"many": 10}, differ(_MEANS), differ(_SHAPE, _MEANS)),
        ("subtypes", 17, {"few": 10}, differ(_MEANS), curved),
        ("subtypes", 17, {"few": 8, "distances": 10}, differ(_MEANS), curved),
        ("covariances", 22, {"few": 1, "subtypes": 20}, curved, differ("their covariances")),
        ("covariances", 12, {"few": 10}, differ(_MEANS), differ("their covariances", _MEANS)),
        ("distances", 9, {"few": 3}, differ(_MEANS), pattern),
        ("few", 0.9, {"distances": 2.7, "subtypes": 6}, pattern, differ(_MEANS)),
    ]
    for kind, limit, others, *expected in limits:
        actual = [_reading(_moments([1]), **others, **{kind: limit + e}) for e in (-0.1, 0.1)]
        yield Check(f"{kind} about {limit}, with {others or 'no other'}", expected, actual)
    for importance, listed in (
        ([0.05, 0.049], []),
        ([0.05, 0, 0.051], [2, 0]),
        ([0.049, 0.5, 0.051], [1, 2]),
        ([0.5] + [0.06] * 5 + [0.07] * 6, [0, 6, 7, 8, 9, 10, 11, 1, 2, 3]),
        ([0.02, 0.03] * 20 + [0.01], range(1, 34, 2)),
    ):
        rule: Any = SimpleNamespace(importance=np.array(importance))
        found = Ensemble().selected(rule).tolist()
        yield Check(f"{importance[:3]} of {len(importance)}", str(list(listed)), str(found))


_F_VALUES = drawn_by_case(
    "F statistics", "300 sets of F statistics of 19 to 60 features, in 2 to 4 classes of 4 to 9."
)


@case("AUT-2", Evidence.NAIVE, "the requirement's formula, and scipy.stats.f", EXACT, _F_VALUES)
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
        is_most = excess[clear].sum() > excess[~clear].sum() - 2 * noise
        is_few = 0 < clear.sum() <= p / 10 and is_most
        which = f"the means of {'a few' if is_few else 'many'} features" if p >= 20 else _MEANS
        expected.append(f"The classes differ in {which}.")
        actual.append(_reading(_moments(f, classes, rows), many=10))
    yield Check("sentences", expected, actual)
