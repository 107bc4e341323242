"""Panels: which features enter, the formula in them, and the error against their number."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import hdlssstat as hs
from hdlssstat.errors import UndefinedError

from ...agreement import DIRECT, EXACT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.panel import NaivePanel
from ...problems import normal
from ..methods.gaps_and_counts import DEPTH_BY_CLASS, with_gaps
from .covariates import as_numbers, clinical

case = Catalogue()
_WIDE = normal("for panels", (8, 13, 11), 40, seed=27, shift=0.5, prior=(0.5, 0.2, 0.3))
_TWINNED = normal("single probes", (20, 20), 12, seed=28, shift=0.5).changed(
    "twin probes",
    "Two classes of 20 rows in 12 features, and a second probe for each with a little of another.",
    lambda x: np.hstack([x, x + np.roll(x, 5, axis=1) / 8]),
)
_SIX_DIGITS = Tolerance("absolute", 1e-4, "The constants are printed to six digits.")


@case(
    "PAN-1", Evidence.NAIVE, "whole matrices, inverted for each candidate", DIRECT, _WIDE, _TWINNED
)
def selection(t: Trial) -> Checks:
    """The order in which features enter, and the rule on them."""
    naive = NaivePanel(t.codes, t.x)
    panel, fitted = naive.order(5), t.fit("auto", max_features=5, calibrate=False)
    yield Check("order of entry", panel, fitted.formula.scales.index)
    expected = special.softmax(naive.log_likelihoods(panel, t.new) + np.log(t.prior), axis=1)
    yield Check("posteriors", expected, fitted.predict_proba(t.new))
    other = t.fit("lda", max_features=5)
    yield Check("the panel of another method", sorted(panel), other.required_features)


@case("PAN-1 NEW-1", Evidence.INVARIANT, "the whole table", DIRECT, DEPTH_BY_CLASS)
def only_the_panel(t: Trial) -> Checks:
    """With every method, the panel is all that new rows need, normalisation included."""
    x, new = (pd.DataFrame(rows).add_prefix("V") for rows in (t.x, t.new))
    for method in ("auto", "nsc", "lda", "qda", "rank", "distance", "mfa"):
        steps = "auto" if method == "auto" else ["counts"]
        fitted = hs.fit(t.y, x, method, max_features=4, preprocess=steps, calibrate=False)
        needed = list(fitted.required_features)
        yield Check(f"{method}: at most 4 features", True, len(needed) <= 4)
        spoilt = (3 * new + 1).assign(**new[needed])
        expected = fitted.predict_proba(new[needed])
        yield Check(f"{method}: with the others changed", expected, fitted.predict_proba(spoilt))


def _by_hand(scales: Any, weights: Any, x: pd.DataFrame, table: pd.DataFrame) -> tuple[Any, Any]:
    """Each z, and the scores that they give without the intercepts."""
    values = x[scales.index].fillna(scales["if_missing"])
    z = np.tanh(np.log(1 + (values - scales["a"]) / scales["b"]) / scales["c"])
    z = z.assign(age=table["age"], **{f"stage[{s}]": 1.0 * (table["stage"] == s) for s in "abc"})
    return z, z[weights.index] @ weights


def _with_everything(t: Trial) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    x, new = (pd.DataFrame(with_gaps(rows)).add_prefix("V") for rows in (t.x, t.new))
    options = {"missing": "impute", "covariates": clinical(t.y, 1), "priors": list(t.prior)}
    return hs.fit(t.y, x, max_features=4, **options), new, clinical(t.new_y, 2)


@case("PAN-2 DEC-3", Evidence.WORKED, "the formula, applied by hand", DIRECT, _WIDE)
def formula(t: Trial) -> Checks:
    """The formula gives the posteriors and each call's parts, with gaps and covariates."""
    fitted, new, table = _with_everything(t)
    rule = fitted.formula
    z, scores = _by_hand(rule.scales, rule.weights, new, table)
    expected = special.softmax(scores + rule.intercepts, axis=1)
    yield Check("posteriors", expected, fitted.predict_proba(new, covariates=table))
    spread = fitted.params.loc[rule.scales.index].var(axis=1)
    shares = (spread / spread.sum()).reindex(new.columns, fill_value=0)
    yield Check("each feature's share in the weights", shares, fitted.feature_importance)
    against, called = np.argsort(expected, axis=1)[:, -2:].T
    # A covariate's part is measured from its training mean.
    z.iloc[:, -4:] -= as_numbers(clinical(t.y, 1)).mean(axis=0)
    columns = rule.weights.loc[z.columns].to_numpy().T
    parts = z * (columns[called] - columns[against])
    yield Check("parts of each call", parts, fitted.explain(new, covariates=table)[z.columns])


@case("PAN-2", Evidence.INVARIANT, "the methods that have no formula", EXACT, _WIDE)
def no_formula(t: Trial) -> Checks:
    """Another method on a panel says that it has no formula."""
    try:
        answer = str(t.fit("rank", max_features=3).formula)
    except UndefinedError as error:
        answer = str(error)
    yield Check("it says so", True, answer.startswith("Only the default method"))


@case("PAN-2", Evidence.WORKED, "the printed formula, applied by hand", _SIX_DIGITS, _WIDE)
def printed_formula(t: Trial) -> Checks:
    """The constants, as they are printed, give the posteriors."""
    fitted, new, table = _with_everything(t)
    lines = [line.split() for line in str(fitted.formula).splitlines()]
    names = {*fitted.required_features, "age", "stage[a]", "stage[b]", "stage[c]", "Intercept"}
    rows = [line for line in lines if line and line[0] in names]
    scales, weights = (
        pd.DataFrame(part).set_index(0).astype(float) for part in (rows[:4], rows[4:])
    )
    scales.columns = pd.Index(["a", "b", "c", "if_missing"])
    scores = _by_hand(scales, weights.drop("Intercept"), new, table)[1] + weights.loc["Intercept"]
    expected = special.softmax(np.c_[np.zeros(len(new)), scores], axis=1)
    yield Check("posteriors", expected, fitted.predict_proba(new, covariates=table))


@case("PAN-3", Evidence.NAIVE, "the panel picked afresh in each fold", DIRECT, _TWINNED)
def sizes(t: Trial) -> Checks:
    """The error against the panel's size, and the size that "auto" picks."""
    fitted = t.fit("auto", max_features="auto", calibrate=False)
    # Class sizes are multiples of ten, so each fold trains on all the other rows.
    fold, sizes = t.fit("rank").error_estimate.fold[0], [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20]
    risks = np.empty((len(sizes), len(t.y)))
    for own in (fold == number for number in range(1, 11)):
        naive = NaivePanel(t.codes[~own], t.x[~own])
        order = naive.order(20)
        scores = np.array([naive.log_likelihoods(order[:size], t.x[own]) for size in sizes])
        risks[:, own] = special.softmax(scores, axis=2)[..., 1]
    errors, path = np.mean((risks > 0.5) != t.codes, axis=1), fitted.panel_path.loc[sizes]
    yield Check("errors", errors, path["error"])
    yield Check("standard errors", np.sqrt(errors * (1 - errors) / 40), path["standard_error"])
    brier = 2 * (risks - t.codes) ** 2
    best = brier[brier.mean(axis=1).argmin()]
    good = brier.mean(axis=1) <= best.mean() + max(0.01, best.std() / np.sqrt(40))
    yield Check("size picked", sizes[good.argmax()], len(fitted.required_features))


@case("PAN-3", Evidence.R, "cor", DIRECT, _TWINNED)
def substitutes(t: Trial) -> Checks:
    """Each feature's close substitutes."""
    r, fitted = t.r("list(cor = cor(x))"), t.fit("auto", max_features=3)
    panel = sorted(NaivePanel(t.codes, t.x).order(3))
    expected = [
        (own, other, r["cor"][own, other])
        for own in panel
        for other in sorted(set(range(24)) - set(panel), key=lambda j: -abs(r["cor"][own, j]))[:3]
        if r["cor"][own, other] ** 2 >= 0.5
    ]
    yield Check(
        "features, substitutes and correlations", expected, fitted.substitutes.reset_index()
    )
