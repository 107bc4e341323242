"""Tuning under the user's priors and costs."""

from itertools import product
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs
from hdlssstat.methods.auto.ensemble import Ensemble
from hdlssstat.methods.logistic import Penalised
from hdlssstat.methods.panel import Panel

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import families, unequal_costs
from ...oracles import naive
from ...problems import normal

case = Catalogue()
_RARE = normal("a class of four", (4, 8), 15, seed=75, shift=0.35)
_WIDER = normal("ten families in twelve features", (20, 20, 30), 12, seed=67, shift=0.35)


@case("DEC-1", Evidence.REFIT, "leave-one-out at each threshold, and Bayes' rule", REFITTED, _RARE)
def tuning_under_priors(t: Trial) -> Checks:
    """Tuning weighs each class by its prior, with its size taken up to one row toward its share."""
    count, grid = len(t.y), t.fit("nsc", folds=2).path["threshold"].to_numpy()
    even = np.array([t.fit("nsc", threshold=at, priors="equal").loo().posterior for at in grid])
    expected, actual = [], []
    for first in np.linspace(0.06, 0.78, 25):
        prior = np.array([first, 1 - first])
        weights = prior / np.clip(prior * count, t.counts - 1, t.counts + 1)
        risks = ((even * prior).round(12).argmax(axis=2) != t.codes) @ weights[t.codes]
        expected.append(grid[risks < risks.min() + 1e-9].max())
        actual.append(t.fit("nsc", folds=count, priors=list(prior), calibrate=False).threshold)
    yield Check("thresholds, at 25 priors", expected, actual)


@case("DEC-1", Evidence.NAIVE, "the definition, without each group", DIRECT, _WIDER)
def threshold_under_costs(t: Trial) -> Checks:
    """The threshold has the least held-out cost, which need not give the fewest errors."""
    groups = families(t.codes)
    path = np.linspace(0, np.abs(naive.contrasts(t.codes, t.x)[0]).max(), 30)
    posterior = np.empty((30, len(t.y), 3))
    for (step, at), group in product(enumerate(path), range(10)):
        own = groups == group
        scores = naive.centroid_scores(t.codes[~own], t.x[~own], t.x[own], at)[0]
        posterior[step, own] = special.softmax(scores + np.log(t.prior), axis=1)
    by_class = [np.c_[1 + each] * (1 - np.eye(3)) for each in np.eye(3)]
    for number, costs in enumerate([unequal_costs(3), *by_class], 1):
        totals = costs[t.codes, (posterior @ costs).argmin(axis=-1)].sum(axis=1)
        found = t.fit("nsc", groups=groups, costs=costs).threshold
        yield Check(f"costs {number}", path[totals == totals.min()][-1], found)


@case("DEC-1", Evidence.INVARIANT, "the scores under the method's own tuning", DIRECT, _WIDER)
def tuning_by_some_rows(t: Trial) -> Checks:
    """Each tuned method can give a cut-off the scores that only some rows would have tuned."""
    sample = hs.fit(t.y, t.x + 2 * np.eye(3, 12)[t.codes], "lda").model.sample
    for method in (Ensemble(), Panel(None), Penalised()):
        held: Any = method.fit_and_hold_out(sample)[1]
        name, few = type(method).__name__, held.retuned(t.codes == 0)
        yield Check(f"{name}: all rows tune alike", held.scores, held.retuned(t.codes >= 0))
        yield Check(f"{name}: one class tunes otherwise", False, np.allclose(held.scores, few))
