"""Panels: which features enter, the formula in them, and the error against their number."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import as_numbers, clinical, families, unequal_costs, with_gaps
from ...oracles.panel import NaivePanel, chosen_size, screened
from ...problems import frozen_random, normal

case = Catalogue()
_WIDE = normal("for panels", (8, 13, 11), 40, seed=27, shift=0.5, prior=(0.5, 0.2, 0.3))
_TWINNED = normal("single probes", (20, 20), 12, seed=28, shift=0.5).changed(
    "twin probes",
    "Two classes of 20 rows in 12 features, and a second probe for each with a little of another.",
    lambda x: np.hstack([x, x + np.roll(x, 5, axis=1) / 8]),
)
_MANY = normal("for screening", (6, 11, 9), 400, seed=61, shift=0.4, new=2)
_UNEVEN = normal("even spreads", (21, 12, 17), 9, seed=62, shift=0.5).changed(
    "uneven features",
    "Three classes in 9 features of very different spreads, with an exact copy of each, and a "
    "mixture of each with more or less of the next.",
    lambda x: (
        np.hstack([x, x, x + np.roll(x, 1, axis=1) * np.linspace(0.1, 0.7, 9)])
        * np.tile(np.geomspace(0.01, 3, 9), 3)
    ),
)
_SUBJECTS = normal("for a panel's size", (10, 30), 8, seed=75, shift=0.5)


@case("PAN-1", Evidence.NAIVE, "whole matrices, inverted for each candidate", DIRECT, _WIDE)
def selection(t: Trial) -> Checks:
    """The order in which features enter, and the rule on them."""
    naive = NaivePanel(t.codes, t.x)
    panel, fitted = naive.order(5), t.fit("auto", max_features=5, calibrate=False)
    yield Check("order of entry", panel, fitted.formula.scales.index)
    expected = special.softmax(naive.log_likelihoods(panel, t.new) + np.log(t.prior), axis=1)
    yield Check("posteriors", expected, fitted.predict_proba(t.new))
    other = t.fit("lda", max_features=5)
    yield Check("the panel of another method", sorted(panel), other.required_features)
    held = t.fit("auto", max_features=5, include=[3, 20], calibrate=False).formula.scales.index
    yield Check("with two features included", naive.order(5, (3, 20)), held)
    three = t.codes.argsort(kind="stable")[6:9]
    tiny = NaivePanel(t.codes[three], t.x[three])
    logs = tiny.log_likelihoods(tiny.order(1), t.x[three]) + np.log([2, 1])
    fitted = hs.fit(t.y[three], t.x[three], max_features=1, calibrate=False)
    yield Check("from two rows and one", special.softmax(logs, axis=1), fitted.predict_proba())


@case("PAN-1", Evidence.NAIVE, "whole matrices, inverted for each candidate", DIRECT, _UNEVEN)
def copies(t: Trial) -> Checks:
    """Asked for every feature, a panel leaves out those that repeat one that has entered."""
    naive, fitted = NaivePanel(t.codes, t.x), t.fit("auto", max_features=30, calibrate=False)
    panel, new = naive.order(30), np.vstack([t.new, t.x.min() - 9 + 0 * t.x[0]])
    yield Check("order of entry", panel, fitted.formula.scales.index)
    expected = special.softmax(naive.log_likelihoods(panel, new) + np.log(t.prior), axis=1)
    with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
        found = fitted.predict_proba(new, allow_shift=True)
    yield Check("posteriors, of a row too low for a logarithm too", expected, found)
    only = hs.fit(t.y, t.x[:, [0, 9]], max_features=2, include=[1], calibrate=False)
    yield Check("an included feature, without its copy", [1], only.required_features)


@case("PAN-1", Evidence.NAIVE, "correlations with each class, then whole matrices", DIRECT, _MANY)
def screening(t: Trial) -> Checks:
    """Of over 1,000 features, the panel comes from those that pass a screen, dense or sparse."""
    # A factor that all features share makes each one that passes count in the covariance.
    x, new = (np.where(np.abs(rows) > 0.8, rows + rows[:, :1], 0) for rows in (t.x, t.new))
    x[0] = t.x[0]
    # Each feature comes three times, so that the screen must break ties.
    x, new = (np.tile(rows, 3) for rows in (x, new))
    kept = screened(t.codes, x)
    naive = NaivePanel(t.codes, x[:, kept], x.min())
    panel = naive.order(3)
    expected = special.softmax(naive.log_likelihoods(panel, new[:, kept]) + np.log(t.prior), axis=1)
    for name, form in (("dense", np.array), ("sparse", sparse.csr_array)):
        # A constant feature comes first, and takes no part.
        fitted = hs.fit(t.y, form(np.insert(x, 0, 0, axis=1)), max_features=3, calibrate=False)
        yield Check(f"{name}: order of entry", kept[panel] + 1, fitted.formula.scales.index)
        found = fitted.predict_proba(np.insert(new, 0, 0, axis=1))
        yield Check(f"{name}: posteriors", expected, found)


def _by_hand(scales: Any, weights: Any, x: pd.DataFrame, table: pd.DataFrame) -> tuple[Any, Any]:
    """Each z, and the scores that they give without the intercepts."""
    values = x[scales.index].fillna(scales["if_missing"])
    z = np.tanh(np.log(1 + (values - scales["a"]) / scales["b"]) / scales["c"])
    z = z.assign(age=table["age"], **{f"stage[{s}]": 1.0 * (table["stage"] == s) for s in "abc"})
    return z, z[weights.index] @ weights


@case("PAN-1", Evidence.INVARIANT, "the formula, applied by hand", DIRECT, _WIDE)
def formula(t: Trial) -> Checks:
    """The formula gives the posteriors and each call's parts, with gaps and covariates."""
    x, new = (pd.DataFrame(with_gaps(rows)).add_prefix("V") for rows in (t.x, t.new))
    options = {"missing": "impute", "covariates": clinical(t.y, 1), "priors": list(t.prior)}
    fitted, table = hs.fit(t.y, x, max_features=4, **options), clinical(t.new_y, 2)
    rule = fitted.formula
    z, scores = _by_hand(rule.scales, rule.weights, new, table)
    expected = special.softmax(scores + rule.intercepts, axis=1)
    yield Check("posteriors", expected, fitted.predict_proba(new, covariates=table))
    spread = fitted.params.loc[rule.scales.index].var(axis=1)
    shares = (spread / spread.sum()).reindex(new.columns, fill_value=0)
    yield Check("each feature's share in the weights", shares, fitted.feature_importance)
    listed = fitted.selected_features["importance"]
    yield Check("the same, in order of entry", shares[rule.scales.index], listed)
    yield Check("the first class's weights", [0] * 9, [*rule.weights["A"], rule.intercepts["A"]])
    against, called = np.argsort(expected, axis=1)[:, -2:].T
    # A covariate's part is measured from its training mean.
    z.iloc[:, -4:] -= as_numbers(clinical(t.y, 1)).mean(axis=0)
    columns = rule.weights.loc[z.columns].to_numpy().T
    parts = z * (columns[called] - columns[against])
    yield Check("parts of each call", parts, fitted.explain(new, covariates=table)[z.columns])


@case("PAN-1", Evidence.NAIVE, "the panel picked afresh without each group", DIRECT, _TWINNED)
def sizes(t: Trial) -> Checks:
    """The error against the panel's size, and the size that "auto" picks.

    Give ten groups with the same mix of classes, which fixes the ten inner folds.
    """
    groups, sizes = families(t.codes), [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20]
    x, scores = t.x[:, :20], np.empty((len(sizes), len(t.y), 2))
    for own in (groups == group for group in range(10)):
        naive = NaivePanel(t.codes[~own], x[~own])
        order = naive.order(20)
        scores[:, own] = [naive.log_likelihoods(order[:size], x[own]) for size in sizes]
    risks = special.softmax(scores, axis=2)[..., 1]
    # The costs of 1.5 and 2.5 move the boundary to 1.5 / 4.
    for method, costs, boundary in (("auto", None, 0.5), ("lda", unequal_costs(2), 0.375)):
        errors = np.mean((risks > boundary) != t.codes, axis=1)
        expected = np.c_[sizes, errors, np.sqrt(errors * (1 - errors) / 40)]
        path = hs.fit(t.y, x, method, max_features=7, groups=groups, costs=costs).panel_path
        found = path.reset_index()[["size", "error", "standard_error"]]
        yield Check(f"{method}: sizes, errors and standard errors", expected, found)
    fitted = hs.fit(t.y, x, max_features="auto", groups=groups, calibrate=False)
    tried = np.array(sizes) != 7
    picked = chosen_size(list(np.compress(tried, sizes)), scores[tried], t.codes, t.prior, 40)
    expected = sorted(NaivePanel(t.codes, x).order(picked))  # near-copies may cut it short
    yield Check("panel picked", expected, sorted(fitted.required_features))


@case("PAN-1", Evidence.NAIVE, "correlations with the naive panel", DIRECT, _TWINNED)
def substitutes(t: Trial) -> Checks:
    """Each feature's close substitutes, in a table with ever noisier probes added."""
    first, noise = NaivePanel(t.codes, t.x).order(1)[0], frozen_random(0).standard_normal((40, 4))
    probes = t.x[:, [first]] * [1, -1, 1, 1] + t.x[:, first].std() * noise * [0.3, 0.4, 0.5, 0.6]
    others = t.x[:, :12] + t.x[:, :12].std(axis=0) * frozen_random(1).standard_normal((40, 12))
    x = np.hstack([t.x, probes, others]).round(3)
    panel, r = sorted(NaivePanel(t.codes, x).order(3)), np.array(np.corrcoef(x.T))
    expected = [
        (own, other, r[own, other])
        for own in panel
        for other in sorted(set(range(40)) - set(panel), key=lambda j: -abs(r[own, j]))[:3]
        if r[own, other] ** 2 >= 0.5
    ]
    for method in ("auto", "lda"):
        found = hs.fit(t.y, x, method, max_features=3).substitutes.reset_index()
        yield Check(method, expected, found[["feature", "substitute", "correlation"]])


@case("PAN-1", Evidence.NAIVE, "the panel picked afresh without each fold", EXACT, _SUBJECTS)
def size_under_priors(t: Trial) -> Checks:
    """A panel's size weighs the classes by their priors, and counts each subject once.

    Measure each subject three times. The inner folds are then those of the summary.
    """
    groups, sizes = np.repeat(np.arange(len(t.y)), 3), [1, 2, 3, 4, 5, 6, 8]
    codes, x = t.codes[groups], t.x[groups] + frozen_random(0).normal(0, 0.1, (len(groups), 8))
    fold = np.asarray(hs.fit(codes, x, "lda", groups=groups).error_estimate.fold)[0]
    scores = np.empty((len(sizes), len(x), 2))
    for own in (fold == number for number in set(fold)):
        panel = NaivePanel(codes[~own], x[~own])
        order = panel.order(8)
        scores[:, own] = [panel.log_likelihoods(order[:size], x[own]) for size in sizes]
    for first in (0.1, 0.25, 0.5, 0.7, 0.9):
        prior = np.array([first, 1 - first])
        options: dict[str, Any] = {"groups": groups, "priors": list(prior), "calibrate": False}
        found = len(hs.fit(codes, x, max_features="auto", **options).required_features)
        expected = chosen_size(sizes, scores, codes, prior, len(t.y))
        yield Check(f"a prior of {first}", expected, found)
