"""Covariates beside the features' held-out scores, and what the features add to them."""

from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.calibration import NaiveCalibration
from ...oracles.measures import Measures
from ...problems import frozen_random, normal
from .calibration import OPTIMISED, families
from .general import refuses
from .printed import THREE_PLACES, note, rows_of, says, shows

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


@case(
    "CVT-1",
    Evidence.NAIVE,
    "pamr without each row, and the definition by scipy.optimize",
    OPTIMISED,
    _THREE,
)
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


def _added_value(t: Trial) -> tuple[Any, np.ndarray]:
    """Ten groups with the same mix of classes fix the summary's ten folds."""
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
    inflation, losses = (
        max(before.inflation, after.inflation),
        (before.log_losses, after.log_losses),
    )
    expected = [
        (old, new, *after.gain(before)),
        (*np.mean(losses, axis=1), *after.mean(losses[1] - losses[0], inflation)),
    ]
    return t.fit("nsc", covariates=table, groups=groups, **options), np.array(expected)


_EACH_GROUP = "a new fit without each group, scipy.optimize, and every pair of rows"


@case("CVT-2", Evidence.REFIT, _EACH_GROUP, OPTIMISED, _TENS)
def added_value(t: Trial) -> Checks:
    """Covariates alone against covariates and features, with paired intervals.

    Give ten groups with the same mix of classes, which fixes the summary's ten folds.
    """
    fitted, expected = _added_value(t)
    columns = ["covariates_alone", "with_features", "difference", "lower", "upper"]
    yield Check("AUCs, difference and limits", expected[0], fitted.added_value.loc["auc", columns])
    yield Check("the same of log loss", expected[1], fitted.added_value.loc["log_loss", columns])


@case("CVT-2 SUM-1", Evidence.REFIT, _EACH_GROUP, THREE_PLACES, _TENS)
def printed(t: Trial) -> Checks:
    """The summary prints the added value and the covariates' effects."""
    fitted, expected = _added_value(t)
    summary = fitted.summary()
    shown = rows_of(summary, "What the features add")
    yield shows("added value", expected, *shown["AUC"], *shown["Log loss"])
    effects = rows_of(summary, "log odds against A")
    yield shows("effects", fitted.covariate_effects, *(cells[0] for cells in effects.values()))


@case("CVT-1 NEW-2 SUM-2", Evidence.CONSTRUCTED, "the values that were put in", EXACT, _TENS)
def gaps_and_wild_values(t: Trial) -> Checks:
    """Missing covariates are counted, and one over three ranges beyond its range is flagged."""
    table = pd.DataFrame({"site": 5.0, "dose": np.resize([2, 2.25, 2.5], len(t.y))})
    table.loc[[0, 4, 9], "dose"] = np.nan
    fitted = t.fit("lda", shrinkage=1, covariates=table, missing="impute")
    yield says("the summary", note(fitted.summary(), "a covariate"), "3 rows lack")
    new = pd.DataFrame({"site": [5, 5, 5, 5, 5, 99], "dose": [0.49, 0.5, 4, 4.01, np.nan, 2]})
    reasons = fitted.unlike(t.new[:6], covariates=new)
    yield Check("rows flagged", [1, 0, 0, 1, 0, 0], reasons != "")
    yield says("the covariate is named", reasons[0], "'dose'")
    plain = t.fit("lda")
    yield refuses("added value without covariates", "`covariates`", lambda: plain.added_value)
    yield refuses("effects without covariates", "`covariates`", lambda: plain.covariate_effects)
    yield refuses("covariates without rows", "new rows", lambda: fitted.predict(covariates=table))
    yield refuses("a batch without rows", "new rows", lambda: plain.predict(batch="new"))
