"""Sweeps over the smallest studies, where formulas meet their limits and scores tie."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import special, stats

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive, precise
from ...problems import drawn_by_case, frozen_random, typed
from .settings import AFRESH, Setting, named

case = Catalogue()
_TINY = drawn_by_case("tiny classes", "Two or three classes of 2 to 4 rows, in 1 or 3 features.")
_LINE = typed(
    "a line", "A = −2, 0 and B = 0, 2, so the log odds of B are x.", [0], A=[-2, 0], B=[0, 2]
)
_THREE = typed(
    "three rows", "A = 0, B = 2, 6; a constant.", [1, -7, 3, -7], A=[[0, -7]], B=[[2, -7], [6, -7]]
)
_CROSS = typed("equal means", "A = ±1, ±3; B = ±2, ±4.", [1, 2], A=[1, -1, 3, -3], B=[2, -2, 4, -4])


@case("NSC-1 LDA-1 QDA-1 DST-1 RNK-1", Evidence.REFIT, AFRESH, REFITTED, _TINY)
def fewest_rows(_: Trial) -> Checks:
    """Each method's leave-one-out, with hardly a degree of freedom to spare."""
    settings: list[Setting] = [(name, {}) for name in ("lda", "qda", "distance", "rank")]
    settings += [("lda", {"shrinkage": 0}), ("nsc", {"threshold": 0.2})]
    for sizes, width in product([(2, 2), (2, 3), (4, 4), (2, 2, 3)], (1, 3)):
        y = np.repeat(range(len(sizes)), sizes)
        x = frozen_random(len(y)).standard_normal((len(y), width)).round(3) + y[:, None]
        prior = list(np.array(sizes) / len(y))
        for method, options in settings:
            bare: dict[str, Any] = options | {"calibrate": False}
            expected = naive.refitted(y, x, range(len(y)), method, prior, **bare)
            held = hs.fit(y, x, method, priors=prior, **bare).loo()
            yield Check(f"{sizes} in {width}: {named(method, options)}", expected, held.posterior)


@case("NSC-1 LDA-1 QDA-1 DST-1", Evidence.WORKED, "the formulas, by hand", DIRECT, _THREE)
def one_degree_of_freedom(t: Trial) -> Checks:
    """The least data that give a variance: three rows, or a pair in each class."""
    fit: Any = partial(hs.fit, calibrate=False, groups=False)
    # The pooled variance is 8, and centroids add s₀ = s to its root.
    for method, options, variance in (("lda", {}, 8), ("nsc", {"threshold": 0}, 32)):
        odds = 2 * np.exp(4 * (t.new[:, 0] - 2) / variance)
        found = fit(t.y, t.x, method, **options).predict_proba(t.new)
        yield Check(f"{method}: posteriors", odds / (1 + odds), found["B"])
    yield Check("R²", [4 / 7, 0], fit(t.y, t.x, "lda").univariate["r_squared"])
    found = fit(t.y, t.x, "distance", covariance="identity", correct_bias=True).distances(t.new)
    yield Check("d², less its bias", (t.new[:, :1] - [0, 4]) ** 2 - [8, 4], found)
    y, x, new = np.array([0, 0, 1, 1]), np.c_[[0, 1.5, 2, 6]], t.new[:, :1]
    for form in ("plug-in", "predictive"):
        expected = precise.gaussian_posteriors(y, x, new, np.ones(2), False, form)
        found = fit(y, x, "qda", shrinkage=0, prediction=form).predict_proba(new)
        yield Check(f"{form} QDA of pairs", expected, found)


@case("LDA-1 DST-1 NSC-1", Evidence.CONSTRUCTED, "symmetry", DIRECT, _CROSS)
def equal_means(t: Trial) -> Checks:
    """Where the class means coincide, a calibrated linear rule gives every row the same risks."""
    settings: list[Setting] = [("lda", {}), ("distance", {"covariance": "identity"})]
    for method, options in [*settings, ("nsc", {"threshold_scale": "adaptive"})]:
        found = t.fit(method, calibrate=True, groups=False, **options).predict_proba(t.new)
        yield Check(named(method, options), found.iloc[0], found.iloc[1])


@case("DEC-1", Evidence.WORKED, "the manual's rule, by hand", EXACT, _LINE)
def on_a_cutoff(t: Trial) -> Checks:
    """A risk that equals a cut-off reaches it, at each end of a grey zone too."""
    adapt = partial(t.fit("lda", calibrate=False, groups=False).adapt, positive="B")
    new = np.c_[[-1.001, -0.999, -0.001, 0, 0.001, 0.999, 1.001]]
    low, high = special.expit([-1, 1])
    for cutoff, expected in ((0.5, "AAABBBB"), ((low, 0.5), "A--BBBB"), ((0.5, high), "AAA---B")):
        calls = adapt(cutoff=cutoff).predict(new).astype(object).fillna("-")
        yield Check(f"calls at {np.round(cutoff, 2)}", expected, "".join(calls))


@case("CMP-1", Evidence.NAIVE, "Bonett and Price's formula", DIRECT, _LINE)
def few_discordant_rows(t: Trial) -> Checks:
    """The difference in sensitivity, for every pair of results on three cases."""
    fitted, y = t.fit("lda", calibrate=False, groups=False, positive="B"), list("AAABBB")

    def tested(hits: Any) -> Any:
        return fitted.evaluate(y, np.c_[[-1, -0.5, 0.2, *(1.5 * np.array(hits) - 0.7)]])

    for first, second in product([(0, 0, 0), (1, 0, 0), (0, 1, 1), (1, 1, 1)], repeat=2):
        gain, loss = (np.sum(np.subtract(first, second) == sign) for sign in (1, -1))
        centre, spread = (gain - loss) / 5, (gain + loss + 2) / 5
        half = stats.norm.ppf(0.975) * np.sqrt((spread - centre**2) / 5)
        expected = [(gain - loss) / 3, max(-1, centre - half), min(1, centre + half)]
        found = tested(first).compare(tested(second)).loc["sensitivity"]
        yield Check(f"{first} less {second}", expected, found[["difference", "lower", "upper"]])
