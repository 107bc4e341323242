"""Covariates beside the features' held-out scores, and what the features add to them."""

from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import as_numbers, clinical, families
from ...oracles.calibration import NaiveCalibration
from ...oracles.measures import Measures
from ...problems import normal
from .calibration import OPTIMISED

case = Catalogue()
_THREE = normal("for covariates", (9, 12, 14), 20, seed=25, shift=0.4)
_TENS = normal("tens", (20, 30), 20, seed=26, shift=0.3)


@case("CVT-1", Evidence.NAIVE, "pamr without each row, and scipy.optimize", OPTIMISED, _THREE)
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
    naive = NaiveCalibration(t.codes, r["held"], sizes, t.prior, covariates=as_numbers(table))

    def expected(new: np.ndarray) -> np.ndarray:
        return naive.posteriors(r["new"], new)

    options = {"threshold": 0.5, "folds": len(t.y), "missing": "impute"}
    fitted = t.fit("nsc", covariates=table, **options)
    new = as_numbers(new_table)
    yield Check("posteriors", expected(new), fitted.predict_proba(t.new, covariates=new_table))
    turned = fitted.predict_proba(t.new, covariates=new_table[["stage", "age"]])
    yield Check("with the covariates in another order", expected(new), turned)
    gains = np.log([expected(new + unit)[0] / expected(new)[0] for unit in np.eye(4)])
    yield Check("log odds for one unit", gains[:, 1:] - gains[:, :1], fitted.covariate_effects)
    for positive, base in (("A", 1), ("B", 0)):
        effects = t.fit("nsc", covariates=table, positive=positive, **options).covariate_effects
        against = np.delete(gains - gains[:, [base]], base, axis=1)
        yield Check(f"the same, with {positive} positive", against, effects)
        yield Check(
            "their classes", np.delete([0, 1, 2], base), t.classes.searchsorted(effects.columns)
        )
    small = [each.assign(age=each["age"] / 1e4, site=0.1) for each in (table, new_table)]
    found = t.fit("nsc", covariates=small[0], **options).predict_proba(t.new, covariates=small[1])
    yield Check("in other units, and beside a constant", expected(new), found)
    alone = NaiveCalibration(t.codes, 0 * r["held"], sizes, t.prior, covariates=as_numbers(table))
    found = t.fit("nsc", covariates=table, **options | {"threshold": 99}).predict_proba(
        t.new, covariates=new_table
    )
    yield Check("with no feature left", alone.posteriors(0 * r["new"], new), found)


_EACH_GROUP = "a new fit without each group, scipy.optimize, and every pair of rows"


@case("CVT-1", Evidence.REFIT, _EACH_GROUP, OPTIMISED, _TENS)
def added_value(t: Trial) -> Checks:
    """Covariates alone against covariates and features, with paired intervals.

    Give ten groups with the same mix of classes, which fixes the summary's ten folds.
    """
    table, groups = clinical(t.y, 3), families(t.codes)
    numbers, (alone, both) = as_numbers(table), np.empty((2, 1, len(t.y), 2))
    options: dict[str, Any] = {"threshold": 0.5, "priors": list(t.prior)}
    for own in (groups == group for group in range(10)):
        none = np.zeros((len(t.y), 2))
        naive = NaiveCalibration(
            t.codes[~own], none[~own], t.counts * 0.9, t.prior, covariates=numbers[~own]
        )
        alone[0, own] = naive.posteriors(none[own], numbers[own])
        refit = hs.fit(
            t.y[~own], t.x[~own], "nsc", covariates=table[~own], groups=groups[~own], **options
        )
        both[0, own] = refit.predict_proba(t.x[own], covariates=table[own])
    before, after = (Measures(t.codes, posterior, True, groups) for posterior in (alone, both))
    old, new = before.area()[0], after.area()[0]
    inflation = max(before.inflation, after.inflation)
    losses = (before.log_losses, after.log_losses)
    expected = [
        (old, new, *after.gain(before)),
        (*np.mean(losses, axis=1), *after.mean(losses[1] - losses[0], inflation)),
    ]
    fitted = t.fit("nsc", covariates=table, groups=groups, **options)
    columns = ["covariates_alone", "with_features", "difference", "lower", "upper"]
    yield Check("AUCs, difference and limits", expected[0], fitted.added_value.loc["auc", columns])
    yield Check("the same of log loss", expected[1], fitted.added_value.loc["log_loss", columns])
