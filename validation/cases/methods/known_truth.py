"""Simulated studies whose best possible error, or whose lack of any signal, is known exactly."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case, frozen_random

case = Catalogue("PQ")
_NEAR_BAYES = Tolerance(
    "absolute", 0.03, "Three standard errors of an error on 4,000 rows, and 0.01 for estimation."
)
_CHANCE = Tolerance("absolute", 0.06, "Five standard errors of a mean of six AUCs on 400 rows.")
_STUDIES = "Six studies of 40 training and 400 test rows in 300 features, with and without signal."
_BAYES, _TRUTH = "Bayes' rule for the true distributions", "the simulated truth"
_SHIFTED = drawn_by_case("shifted", "1,200 training and 4,000 test rows; 4 normals differ by 1.")
_SCALED = drawn_by_case("scaled", "200 training and 4,000 test rows; 400 normals of SD 1 or 1.1.")
_Y = np.arange(440) % 2
_MARKERS = np.outer(_Y, np.arange(300) < 30)


@case("AUT-1 LOG-1 MFA-1 DST-1", Evidence.SIMULATION, _BAYES, _NEAR_BAYES, _SHIFTED)
def shifted_classes(_: Trial) -> Checks:
    """With ample rows, the error nears the least possible, and the risks near the true ones."""
    y = np.arange(5200) % 2
    x = frozen_random(70).standard_normal((5200, 4)) + y[:, None]
    true_risks = special.expit(x[1200:].sum(axis=1) - 2)
    for method in ("auto", "logistic", "mfa", "distance"):
        fitted = hs.fit(y[:1200], x[:1200], method)
        test = fitted.evaluate(y[1200:], x[1200:])
        yield Check(f"{method}: error", stats.norm.cdf(-1), test.error_rate)
        yield Check(f"{method}: mean error in risk", 0, abs(test.posterior[1] - true_risks).mean())


@case("AUT-1 RNK-1", Evidence.SIMULATION, f"{_BAYES}, from χ²", _NEAR_BAYES, _SCALED)
def scaled_classes(_: Trial) -> Checks:
    """Where wide classes differ in spread alone, the error nears the least possible."""
    y, p, ratio = np.arange(4200) % 2, 400, 1.1**2
    x = frozen_random(71).standard_normal((4200, p)) * np.sqrt(ratio) ** y[:, None]
    boundary = p * np.log(ratio) / (1 - 1 / ratio)
    least = (stats.chi2.sf(boundary, p) + stats.chi2.cdf(boundary / ratio, p)) / 2
    for method in ("auto", "rank"):
        test = hs.fit(y[:200], x[:200], method).evaluate(y[200:], x[200:])
        yield Check(f"{method}: error", least, test.error_rate)


def _areas(draw: Callable[[Any, float], np.ndarray], signal: float, **options: Any) -> Checks:
    """A flaw alone must give an AUC of a half, and a strong signal beside it one of 1."""
    for name, size, truth, count in (("no signal", 0, 0.5, 6), ("signal", signal, 1, 2)):
        tables = (draw(frozen_random(seed), size) for seed in range(count))
        tests = (hs.fit(_Y[:40], x[:40], **options).evaluate(_Y[40:], x[40:]) for x in tables)
        yield Check(f"{name}: mean test AUC", truth, np.mean([test.auc for test in tests]))


@case("PRE-2", Evidence.SIMULATION, _TRUTH, _CHANCE, drawn_by_case("gaps", _STUDIES))
def gaps_by_class(_: Trial) -> Checks:
    """Gaps in 10% of one class's cells and 40% of the other's earn no credit and hide no signal."""

    def draw(random: Any, signal: float) -> np.ndarray:
        x = random.standard_normal(_MARKERS.shape) + signal * _MARKERS
        return np.where(random.uniform(size=x.shape) < 0.1 + 0.3 * _Y[:, None], np.nan, x)

    return _areas(draw, 2, missing="impute")


@case("PRE-3 PRE-5", Evidence.SIMULATION, _TRUTH, _CHANCE, drawn_by_case("depths", _STUDIES))
def depth_by_class(_: Trial) -> Checks:
    """Unasked, the default gives no credit to libraries twice as deep, and keeps a signal."""

    def draw(random: Any, signal: float) -> np.ndarray:
        depths = 2.0**_Y * random.lognormal(0, 0.2, len(_Y))
        rates = np.outer(depths, random.lognormal(0.5, 1.2, 300)) * np.exp(signal * _MARKERS)
        return random.poisson(rates)

    return _areas(draw, 1)
