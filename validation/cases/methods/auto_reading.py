"""What the automatic classifier says of its members and features, at each of its limits."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import stats

from hdlssstat.methods.auto.ensemble import Ensemble, MemberScore
from hdlssstat.methods.auto.signal import describe_signal
from hdlssstat.numerics.moments import ClassMoments

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case, frozen_random

case = Catalogue()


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
        is_few = (
            0 < clear.sum() <= p / 10 and excess[clear].sum() > excess[~clear].sum() - 2 * noise
        )
        which = f"the means of {'a few' if is_few else 'many'} features" if p >= 20 else _MEANS
        expected.append(f"The classes differ in {which}.")
        actual.append(_reading(_moments(f, classes, rows), many=10))
    yield Check("sentences", expected, actual)
