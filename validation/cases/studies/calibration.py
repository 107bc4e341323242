"""Calibration on held-out rows, with batches and covariates, against a general optimiser."""

from itertools import product
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import as_numbers, clinical, families
from ...oracles.calibration import NaiveCalibration, batch_offsets, refits
from ...oracles.gaussian import class_means
from ...oracles.measures import Measures, cutoff, log_odds
from ...problems import WIDE, WIDE_PRIORS, normal

case = Catalogue()
OPTIMISED = Tolerance(
    "absolute", 1e-6, "A quasi-Newton search finds a minimum to about half a double's digits."
)
BY_DEFINITION = "a new fit without each row or group, and the definition by scipy.optimize"
_NO_SIGNAL = normal("no signal", (9, 16), 30, seed=11, shift=0)
_SEPARATED = normal("separated", (5, 14), 30, seed=46, shift=2)
_PAIR = normal("a class of two", (2, 6, 11), 40, seed=68, shift=0.7)
_TENS = normal("ten families", (10, 20, 30), 12, seed=47, shift=0.5)
_IN_BATCHES = normal("three classes in batches", (7, 10, 9), 8, seed=48, shift=0.8)
_FAINT = normal("faint, in batches", (7, 10, 9), 8, seed=49, shift=0.3)
_REVERSED = normal("noise in batches", (9, 11), 8, seed=53, shift=0)
_CLINIC = normal("for covariates", (9, 12, 14), 20, seed=25, shift=0.4)
_FIFTY = normal("tens", (20, 30), 20, seed=26, shift=0.3)


@case("CAL-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, WIDE_PRIORS, _NO_SIGNAL, _SEPARATED, _PAIR)
def posteriors(t: Trial) -> Checks:
    """Calibrated posteriors of a tuned rule, and of a given one on request."""
    options = {"folds": len(t.y)}
    tuned, given = t.fit("nsc", **options), t.fit("nsc", threshold=0.2, calibrate=True, **options)
    for name, fit in (("on request", given), ("tuned", tuned)):
        held, sizes, new = refits(t.codes, t.x, t.new, t.place, "nsc", threshold=fit.threshold)
        expected = NaiveCalibration(t.codes, held, sizes, t.prior).posteriors(new)
        yield Check(name, expected, fit.predict_proba(t.new))
    plain = t.fit("nsc", calibrate=False, **options).predict_proba(t.new)
    yield Check("uncalibrated", special.softmax(new + np.log(t.prior), axis=1), plain)


@case("CAL-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, _TENS)
def after_selection(t: Trial) -> Checks:
    """Calibrated posteriors after screening, and of a panel, whose scores are not compressed.

    Give ten groups with the same mix of classes, which fixes the ten inner folds.
    """
    groups = families(t.codes)
    settings: dict[str, dict[str, Any]] = {
        "lda": {"shrinkage": 1, "preprocess": [("screen", 5)]},
        "auto": {"max_features": 3},
    }
    for method, options in settings.items():
        held, sizes, new = refits(t.codes, t.x, t.new, groups, method, **options)
        naive = NaiveCalibration(t.codes, held, sizes, t.prior, is_bounded=method == "auto")
        fitted = t.fit(method, groups=groups, **options)
        yield Check(method, naive.posteriors(new), fitted.predict_proba(t.new))


@case("CAL-1 DEC-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, WIDE)
def with_groups(t: Trial) -> Checks:
    """A group of one class counts once, and a row counts only against classes that its fold had.

    Make groups of one class and of two; then put a class's every row in one group. With each
    class in one group, no row counts, and so the priors stand.
    """
    spread = np.cumsum([1, 3, 3, 2, 4, 1, 4, 2, 1, 5, 3]).searchsorted(t.rank, "right")
    for name, groups in (("groups", spread), ("a class in one group", np.maximum(spread, 2))):
        held, sizes, new = refits(t.codes, t.x, t.new, groups, "nsc", threshold=0.3)
        naive = NaiveCalibration(t.codes, held, sizes, t.prior, groups=groups)
        options = {"threshold": 0.3, "folds": 12, "groups": groups, "calibrate": True}
        fitted = t.fit("nsc", positive="C", specificity=0.7, **options)
        yield Check(f"{name}: posteriors", naive.posteriors(new), fitted.predict_proba(t.new))
        rows = np.isfinite(held[np.arange(len(held)), t.codes])
        odds = log_odds(naive.posteriors(held[rows], sizes=sizes), 2)
        expected = cutoff(odds, t.codes[rows] == 2, "specificity", 0.7)
        yield Check(f"{name}: a cut-off on them", expected, fitted.positive_cutoff)
    priors, aim = [0.2, 0.5, 0.3], {"positive": "A", "sensitivity": 0.5}
    for method, batch in product(("nsc", "auto"), (None, t.rank % 2)):
        fitted = t.fit(method, batch=batch, groups=t.codes, priors=priors, **aim)
        found = fitted.predict_proba(t.x, batch=batch)
        yield Check(f"{method}: with no row that counts", [priors] * len(t.y), found)
        yield Check(f"{method}: its cut-off", 0, fitted.positive_cutoff)


@case("CAL-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, _IN_BATCHES, _FAINT, _REVERSED)
def with_batches(t: Trial) -> Checks:
    """Each batch's offset, then calibration against its own mix of classes, then a cut-off."""
    batch, new_batch = np.where(t.place % 4 == 3, t.codes, t.place % 4), np.arange(len(t.new)) % 3
    x, new = t.x + batch[:, None], t.new + new_batch[:, None]
    held, sizes, scored = refits(t.codes, x, new, t.place, "nsc", (batch, new_batch), threshold=0.1)
    offsets = batch_offsets(t.codes, held, batch)
    held, scored = held + offsets[batch], scored + offsets[new_batch]
    options: dict[str, Any] = {"threshold": 0.1, "folds": len(x), "batch": batch}
    plain = hs.fit(t.y, x, "nsc", **options).predict_proba(new, batch=new_batch)
    yield Check("with offsets", special.softmax(scored + np.log(t.prior), axis=1), plain)
    naive = NaiveCalibration(t.codes, held, sizes, t.prior, batch=batch)
    fitted = hs.fit(t.y, x, "nsc", calibrate=True, positive="B", sensitivity=0.8, **options)
    yield Check("calibrated", naive.posteriors(scored), fitted.predict_proba(new, batch=new_batch))
    held_out = naive.posteriors(held, sizes=sizes)
    expected = cutoff(log_odds(held_out, 1), t.codes == 1, "sensitivity", 0.8)
    yield Check("the cut-off", expected, fitted.positive_cutoff)
    loss = -np.log(held_out[t.place, t.codes]).mean()
    yield Check("a permutation test's statistic", loss, fitted.permutation_test(1).statistic)


@case("SEL-1", Evidence.NAIVE, "the calibration's definition", OPTIMISED, WIDE)
def stretched_parts(t: Trial) -> Checks:
    """Calibration stretches each feature's part in a call as it does the gap between the scores."""
    rows = np.vstack([t.new, t.x.mean(axis=0)])
    held, sizes, new = refits(t.codes, t.x, rows, t.place, "nsc", threshold=0)
    naive = NaiveCalibration(t.codes, held, sizes, t.prior)
    against, called = np.argsort(naive.posteriors(new), axis=1)[:, -2:].T

    def gaps(scores: np.ndarray) -> np.ndarray:
        return np.choose(called, scores.T) - np.choose(against, scores.T)

    means = class_means(t.codes, t.x)
    sd = np.sqrt(((t.x - means[t.codes]) ** 2).sum(axis=0) / (len(t.y) - 3))
    parts = (rows - t.x.mean(axis=0)) * (means[called] - means[against]) / (sd + np.median(sd)) ** 2
    parts *= (gaps(naive.from_features(new)) / gaps(naive.leant(new)))[:, None]
    found = t.fit("nsc", threshold=0, folds=len(t.y), calibrate=True).explain(rows)
    yield Check("parts", parts, found)
    baseline = gaps(np.log(naive.posteriors(new))) - parts.sum(axis=1)
    yield Check("baseline", baseline, found.attrs["odds"]["baseline"])


@case("CVT-1", Evidence.NAIVE, "pamr without each row, and scipy.optimize", OPTIMISED, _CLINIC)
def with_covariates(t: Trial) -> Checks:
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
        named = t.classes.searchsorted(effects.columns)
        yield Check("their classes", np.delete([0, 1, 2], base), named)
    small = [each.assign(age=each["age"] / 1e4, site=0.1) for each in (table, new_table)]
    found = t.fit("nsc", covariates=small[0], **options).predict_proba(t.new, covariates=small[1])
    yield Check("in other units, and beside a constant", expected(new), found)
    # The stage alone is idle, and so gets the narrowest prior.
    idle = NaiveCalibration(t.codes, r["held"], sizes, t.prior, covariates=as_numbers(table)[:, 1:])
    staged = t.fit("nsc", covariates=table[["stage"]], **options)
    found = staged.predict_proba(t.new, covariates=new_table[["stage"]])
    yield Check("with the stage alone", idle.posteriors(r["new"], new[:, 1:]), found)
    alone = NaiveCalibration(t.codes, 0 * r["held"], sizes, t.prior, covariates=as_numbers(table))
    blind = t.fit("nsc", covariates=table, **options | {"threshold": 99})
    found = blind.predict_proba(t.new, covariates=new_table)
    yield Check("with no feature left", alone.posteriors(0 * r["new"], new), found)


_EACH_GROUP = "a new fit without each group, scipy.optimize, and every pair of rows"


@case("CVT-1", Evidence.REFIT, _EACH_GROUP, OPTIMISED, _FIFTY)
def added_value(t: Trial) -> Checks:
    """Covariates alone against covariates and features, with paired intervals.

    Give ten groups with the same mix of classes, which fixes the summary's ten folds.
    """
    table, groups = clinical(t.y, 3), families(t.codes)
    numbers, (alone, both) = as_numbers(table), np.empty((2, 1, len(t.y), 2))
    options: dict[str, Any] = {"method": "nsc", "threshold": 0.5, "priors": list(t.prior)}
    none, sizes = np.zeros((len(t.y), 2)), t.counts * 0.9
    for own in (groups == group for group in range(10)):
        kept, known = ~own, numbers[~own]
        naive = NaiveCalibration(t.codes[kept], none[kept], sizes, t.prior, covariates=known)
        alone[0, own] = naive.posteriors(none[own], numbers[own])
        refit = hs.fit(t.y[kept], t.x[kept], covariates=table[kept], groups=groups[kept], **options)
        both[0, own] = refit.predict_proba(t.x[own], covariates=table[own])
    before, after = (Measures(t.codes, posterior, True, groups) for posterior in (alone, both))
    columns = ["covariates_alone", "with_features", "difference", "lower", "upper"]
    found = t.fit(covariates=table, groups=groups, **options).added_value[columns]
    areas = before.area()[0], after.area()[0]
    yield Check("AUCs, difference and limits", [*areas, *after.gain(before)], found.loc["auc"])
    losses = before.log_losses, after.log_losses
    gain = after.mean(losses[1] - losses[0], max(before.inflation, after.inflation))
    yield Check("the same of log loss", [*np.mean(losses, axis=1), *gain], found.loc["log_loss"])
