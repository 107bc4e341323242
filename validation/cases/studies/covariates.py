"""Covariates beside the features' held-out scores, and what the features add to them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...agreement import Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.calibration import calibrated, covariates_alone
from ...problems import frozen_random, normal
from .calibration import OPTIMISED

case = Catalogue()
_THREE = normal("for covariates", (9, 12, 14), 20, seed=25, shift=0.4)
_TENS = normal("tens", (20, 30), 20, seed=26, shift=0.3)


def clinical(y: np.ndarray, seed: int) -> pd.DataFrame:
    """An age that rises with the class, and a stage that is unrelated to it."""
    random, codes = frozen_random(seed), np.unique(y, return_inverse=True)[1]
    age = np.round(50 + 7 * codes + 8 * random.standard_normal(len(y)))
    return pd.DataFrame({"age": age, "stage": random.permutation(np.resize(list("abc"), len(y)))})


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([table["age"], *(table["stage"] == level for level in "abc")])


@case("CVT-1", Evidence.R, "pamr without each row, then scipy.optimize", OPTIMISED, _THREE)
def posteriors(t: Trial) -> Checks:
    """Posteriors and effects with a number that has gaps, and a category."""
    r = t.r(
        """scores <- function(rows, m) {
  fit <- pamr::pamr.train(list(x = t(x[rows, ]), y = y[rows]), prior = prior, threshold = 0:1 / 2)
  t(log(t(pamr::pamr.predict(fit, t(m), 0.5, "posterior")) / prior))
}
list(held = t(sapply(seq_along(y), function(i) scores(-i, x)[i, ])), new = scores(TRUE, new))"""
    )
    table, new_table = clinical(t.y, 1), clinical(t.new_y, 2)
    table.loc[[3, 8], "age"] = new_table.loc[1, "age"] = np.nan
    sizes = t.counts * (1 - 1 / len(t.y))

    def expected(new: np.ndarray) -> np.ndarray:
        return calibrated(t.codes, r["held"], sizes, r["new"], t.prior, (as_numbers(table), new))

    fitted = t.fit("nsc", threshold=0.5, folds=len(t.y), covariates=table, missing="impute")
    new = as_numbers(new_table)
    yield Check("posteriors", expected(new), fitted.predict_proba(t.new, covariates=new_table))
    turned = fitted.predict_proba(t.new, covariates=new_table[["stage", "age"]])
    yield Check("with the covariates in another order", expected(new), turned)
    gains = np.log([expected(new + unit)[0] / expected(new)[0] for unit in np.eye(4)])
    yield Check("log odds for one unit", gains[:, 1:] - gains[:, :1], fitted.covariate_effects)


def _placements(codes: np.ndarray, risks: Any) -> np.ndarray:
    """Cases by controls: whether the pair is in order."""
    return (np.sign(risks[codes == 1, None] - risks[codes == 0]) + 1) / 2


@case("CVT-2", Evidence.NAIVE, "scipy.optimize in each fold; every pair of rows", OPTIMISED, _TENS)
def added_value(t: Trial) -> Checks:
    """Covariates alone against covariates and features, with paired intervals."""
    table = clinical(t.y, 3)
    fitted = t.fit("nsc", threshold=0.5, folds=3, covariates=table)
    held, numbers = fitted.error_estimate, as_numbers(table)
    # Class sizes are multiples of ten, so each fold trains on all the other rows.
    alone, both = np.empty((len(t.y), 2)), held.posterior.to_numpy()
    for own in (held.fold[0] == fold for fold in range(1, 11)):
        alone[own] = covariates_alone(t.codes[~own], numbers[~own], numbers[own], t.prior)

    worst = max(np.mean([np.mean(p[t.codes == k, k] < 0.5) for k in (0, 1)]) for p in (alone, both))
    reach = stats.norm.ppf(0.975) * np.sqrt(1.4 + 0.6 * min(1, 2 * worst)) * np.array([0, -1, 1])
    before, after = (_placements(t.codes, p[:, 1]) for p in (alone, both))
    gain = after - before
    error = np.hypot(stats.sem(gain.mean(axis=0)), stats.sem(gain.mean(axis=1)))
    expected = [before.mean(), after.mean(), *(gain.mean() + reach * error)]
    yield Check("AUCs, difference and limits", expected, fitted.added_value.loc["auc"])
    before, after = (-np.log(p[np.arange(len(p)), t.codes]) for p in (alone, both))
    gain = after - before
    expected = [before.mean(), after.mean(), *(gain.mean() + reach * stats.sem(gain))]
    yield Check("log losses, difference and limits", expected, fitted.added_value.loc["log_loss"])
