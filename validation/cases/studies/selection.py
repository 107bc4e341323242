"""Selected features: a panel's order, formula and size; and a list's stability and q-values."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import as_numbers, clinical, families, unequal_costs, with_gaps
from ...oracles import differences
from ...oracles.naive import forced_posteriors
from ...oracles.panel import NaivePanel, chosen_size, screened
from ...oracles.splits import Observer
from ...oracles.witness import Witness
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
    found = forced_posteriors(fitted, new)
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
    groups, sizes = np.repeat(t.place, 3), [1, 2, 3, 4, 5, 6, 8]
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


_GENES = normal("for selection", (8, 12, 10), 14, seed=57, shift=0.45)
_BY_FEATURE = "least squares on each feature's ranks and values, with scipy's distributions"


def _f_tests(codes: Any, x: Any) -> Any:
    return stats.f_oneway(*(x[codes == k] for k in set(codes))).pvalue


def _q_values(y: Any, x: Any, **options: Any) -> Any:
    """In the order of the columns."""
    fitted = hs.fit(y, x, "nsc", threshold=0, folds=2, **options)
    return fitted.selected_features["q_value"].sort_index()


@case("SEL-1", Evidence.NAIVE, _BY_FEATURE, DIRECT, _GENES)
def q_values(t: Trial) -> Checks:
    """All features count as tests, even those screened out; a group's rows in a class, as one."""
    expected = differences.q_values(t.codes, t.x)
    yield Check("beside a constant", expected, _q_values(t.y, np.c_[t.x, np.zeros(len(t.y))]))
    strongest = np.sort(np.argsort(_f_tests(t.codes, t.x))[:6])
    table = t.fit("lda", preprocess=[("screen", 6)]).selected_features
    yield Check("after screening", strongest, np.sort(table.index))
    yield Check("their q-values, least first", np.sort(expected[strongest]), table["q_value"])
    found = _q_values(t.y, 50 * np.exp(t.x / 4), preprocess=["log", ("screen", 6), "standardize"])
    yield Check("of logarithms, where a step takes them", expected[strongest], found)
    groups = t.place // 3
    expected = differences.q_values(t.codes, t.x, groups)
    yield Check("in groups", expected, _q_values(t.y, t.x, groups=groups))


@case("SEL-1", Evidence.NAIVE, _BY_FEATURE, DIRECT, _GENES)
def awkward_q_values(t: Trial) -> Checks:
    """Skewed, tied and rare features, dense or sparse, in classes of unequal or tiny size."""
    for name, y, groups in (
        ("unequal", 1 * (t.codes > 0), None),
        ("in pairs", 1 * (t.codes > 0), t.rank // 2),
        ("tiny", np.digitize(t.rank, [2, 5]), None),
    ):
        z = stats.zscore(t.x) + np.outer(y < y.max(), np.resize([1, 4], 14))
        places = z.argsort(axis=0).argsort(axis=0)
        x = np.exp(z) * (places >= [0, 0, 2, 2, 5, 10, 15, 20, 22, 24, 25, 26, 27, 28])
        signed = np.ceil(x) * np.resize([1, 1, -1], 14)
        for kind, values in (("skewed", x), ("signed", signed), ("from −1 up", np.ceil(x) - 1)):
            expected = differences.q_values(y, values, groups)
            for form in (np.array, sparse.csr_array):
                found = _q_values(y, form(values), groups=False if groups is None else groups)
                yield Check(f"{name}, {kind}, as {form.__name__}", expected, found)


@case("SEL-1", Evidence.NAIVE, _BY_FEATURE, REFITTED, _GENES)
def q_values_in_batches(t: Trial) -> Checks:
    """With batches, the test is of class after batch."""
    pair = t.rank // 2
    batch = np.where(pair % 4 == 3, t.codes, pair % 4)
    x, witness = np.c_[t.x + batch[:, None], np.zeros(len(t.y))], Witness()
    steps = hs.fit(t.y, x, "nsc", threshold=0, folds=2, batch=batch, preprocess=[witness])
    aligned = witness.prepared(steps, x, batch=batch)[:, :-1]
    for name, groups in (("rows", None), ("pairs", pair)):
        expected = differences.q_values(t.codes, aligned, groups, batch)
        yield Check(name, expected, _q_values(t.y, x, batch=batch, groups=groups))


@case("SEL-1", Evidence.CONSTRUCTED, "the features that were copied", DIRECT, _GENES)
def copied_features(t: Trial) -> Checks:
    """A lasso selects the first of two copies alone, and an elastic net selects both."""
    for ratio, copies in ((1, [0]), (0.5, [0, 1])):
        fitted = hs.fit(t.codes == 0, np.tile(t.x, 2), "logistic", penalty=0.05, l1_ratio=ratio)
        copy, feature = np.divmod(np.sort(fitted.required_features), 14)
        yield Check(f"l1_ratio={ratio}", np.repeat(copies, len(set(feature))), copy)


class _Selector(Observer):
    """It tells the package which columns it passes on."""

    def fit(self, x: Any, y: Any) -> Observer:
        self.width = x.shape[1]
        return super().fit(x, y)

    def get_support(self, indices: bool) -> Any:
        return np.arange(self.rows, self.width)


@case("SEL-1", Evidence.NAIVE, "F tests in each half that a fit was seen to get", DIRECT, _GENES)
def stability(t: Trial) -> Checks:
    """Stability is the share of 20 stratified half-samples in which a feature is selected."""
    observer = _Selector(len(t.y))
    fitted = hs.fit(t.y, observer.tagged(t.x), "lda", preprocess=[observer, ("screen", 5)])
    observer.seen()
    table = fitted.selected_features
    halves = [split.training for split in observer.seen() if len(split.training) < len(t.y)]
    yield Check("different halves", 20, len({tuple(half) for half in halves}))
    yield Check("class sizes", [t.counts / 2] * 20, [np.bincount(t.codes[half]) for half in halves])
    yield Check("halves that each row is in", [10] * len(t.y), np.bincount(np.concatenate(halves)))
    chosen = [np.argsort(_f_tests(t.codes[half], t.x[half]))[:5] for half in halves]
    shares = np.bincount(np.ravel(chosen), minlength=t.x.shape[1]) / 20
    yield Check("stability", shares[table.index - len(t.y)], table["stability"])
