"""Panels of a few features, and their formula."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, problem
from scipy import special

import hdlssstat as hs


def markers(seed=0, rows=60, count=3, shift=2.0, p=300):
    random, y = np.random.default_rng(seed), np.arange(rows) % 2
    x = random.normal(size=(rows, p))
    x[:, :count] += shift * y[:, None]
    return y, pd.DataFrame(x).add_prefix("g")


def by_hand(formula, table):
    """What the printed steps say, from the printed constants."""
    scales, weights = (
        pd.DataFrame([row[1:] for row in block.rows], [row[0] for row in block.rows])
        .astype(float)
        .set_axis(block.header[1:], axis=1)
        for block in formula.summary().blocks[:2]
    )
    inner = 1 + (table[scales.index] - scales["a"]) / scales["b"]
    z = np.tanh(np.log(inner.where(inner > 0)) / scales["c"]).fillna(-1)
    z = table.assign(**z, Intercept=1)[weights.index]
    scores = (z @ weights).assign(**{str(formula.reference): 0})
    return special.softmax(scores[list(map(str, formula.weights.columns))], axis=1)


@every_method
@pytest.mark.parametrize("preprocess", ["auto", ["counts"], ["standardize", ("pca", 2)]])
def test_new_rows_need_only_the_panel(method, preprocess):
    y, x = problem((10, 10), p=80)
    counts = pd.DataFrame(np.random.default_rng(0).poisson(np.exp(x / 2 + 3))).add_prefix("g")
    fitted = hs.fit(y, counts, method, max_features=5, preprocess=preprocess)
    panel = list(fitted.required_features)
    assert 0 < len(panel) <= 5
    assert_close(fitted.predict_proba(counts[panel]), fitted.predict_proba(counts), 0)


def test_the_markers_are_picked_and_auto_finds_their_number():
    y, x = markers(rows=120, shift=1.5)
    assert set(hs.fit(y, x, max_features=3).required_features) == {"g0", "g1", "g2"}
    fitted = hs.fit(y, x, max_features="auto")
    assert 2 <= len(fitted.required_features) <= 5
    assert fitted.panel_path.loc[1, "error"] > fitted.panel_path.loc[3, "error"]


@pytest.mark.slow
def test_auto_comes_near_the_best_size_on_a_weak_spread_signal():
    def draw(rows, seed):
        y, x = np.arange(rows) % 2, np.random.default_rng(seed).normal(size=(rows, 300))
        x[:, :60] += 0.35 * y[:, None]
        return y, x

    new, sizes = draw(1000, 99), ["auto", 5, 20, 50]
    aucs = [
        [hs.fit(*draw(100, seed), max_features=size).evaluate(*new).auc for size in sizes]
        for seed in range(12)
    ]
    chosen, *given = np.mean(aucs, axis=0)
    assert chosen > max(given) - 0.02 > min(given)


@pytest.mark.slow
def test_a_panel_of_noise_gets_no_credit():
    fits = [hs.fit(*markers(seed, 40, shift=0, p=1000), max_features=10) for seed in range(8)]
    assert abs(np.mean([fit.error_estimate.auc for fit in fits]) - 0.5) < 0.1
    assert fits[0].selected_features["q_value"].min() > 0.05


def test_the_printed_formula_gives_the_posteriors(khan):
    genes, new = (table.rename(columns=str) for table in (khan.exog, khan.test_exog))
    fitted = hs.fit(khan.endog, genes, max_features=10)
    assert_close(by_hand(fitted.formula, new), fitted.predict_proba(new), 1e-4)


def test_the_printed_formula_has_the_covariates():
    y, x = markers(shift=1)
    age = pd.DataFrame({"age": 50 + 5 * y + np.random.default_rng(1).normal(0, 9, len(y))})
    fitted = hs.fit(y, np.exp(x), max_features=4, covariates=age, priors=[0.9, 0.1])
    expected = fitted.predict_proba(np.exp(x), covariates=age)
    assert_close(by_hand(fitted.formula, np.exp(x).join(age)), expected, 1e-4)


def test_a_close_copy_is_listed_as_a_substitute():
    y, x = markers()
    x["twin"] = x["g0"] + 0.1 * np.random.default_rng(1).normal(size=len(y))
    fitted = hs.fit(y, x, max_features=3)
    table = fitted.substitutes
    assert {table.index.item(), table["substitute"].item()} == {"g0", "twin"}
    assert fitted.selected_features.loc[["g1", "g2"], "stability"].min() > 0.8


@pytest.mark.parametrize("size", [0, -1, 2.5, "few"])
def test_a_size_that_is_no_count_is_refused(size):
    with pytest.raises(hs.errors.OptionError, match="max_features"):
        hs.fit(*markers(), max_features=size)


@every_method
@pytest.mark.parametrize("size", [2, 4, "auto"])
def test_a_panel_holds_the_features_that_it_must(method, size):
    y, x = markers(rows=30, p=40)
    panel = set(hs.fit(y, x, method, max_features=size, include=["g30", "g7"]).required_features)
    assert {"g30", "g7"} <= panel
    assert size == "auto" or len(panel) <= size


@pytest.mark.parametrize("method", ["auto", "logistic", "lda"])
def test_the_others_are_chosen_for_what_they_add(method):
    y, x = markers(rows=200, count=2, shift=1, p=30)
    x["g0"] += y
    x["today"] = x["g0"] + 0.3 * x["g5"]
    assert list(hs.fit(y, x, method, max_features=1).required_features) == ["g0"]
    panel = hs.fit(y, x, method, max_features=2, include="today").required_features
    assert set(panel) == {"today", "g1"}


def test_the_folds_hold_an_included_feature_too():
    y, x = markers(rows=20, p=15)
    options = {"max_features": 2, "include": ["g9"], "priors": "equal"}
    refit = hs.fit(y[1:], x[1:], **options).predict_proba(x[:1])
    assert_close(hs.fit(y, x, **options).loo().posterior[:1], refit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": ["g1"]}, "Give `max_features`"),
        ({"include": ["G1"], "max_features": 3}, "'G1'.*Did you mean 'g1'"),
        ({"include": ["g1", "g2"], "max_features": 1}, "2 features.*which is 1"),
        ({"include": ["flat"], "max_features": 3}, "'flat'.*same in every row"),
        ({"include": ["g1"], "max_features": 3, "preprocess": [("screen", 5)]}, "screen"),
    ],
)
def test_features_that_cannot_be_held_are_refused(options, message):
    y, x = markers(p=10)
    with pytest.raises(hs.errors.HdlssError, match=message):
        hs.fit(y, x.assign(flat=1.0), **options)
