"""Selected features: panels and their formula, and the q-values that support a list."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, marked, named, problem
from scipy import stats
from study_helpers import assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.assessment.selection import feature_q_values
from hdlssstat.validation.oracles import differences
from hdlssstat.validation.oracles.texts import figures, note, refusal, rows_of


def markers(seed=0, rows=60, count=3, shift=2.0, p=300):
    return named(*marked(np.arange(rows) % 2, p, count, shift, seed))


@every_method
@pytest.mark.parametrize("preprocess", ["auto", ["counts"], ["standardize", ("pca", 2)]])
def test_new_rows_need_only_the_panel(method, preprocess):
    y, x = problem((10, 10), p=80)
    counts = pd.DataFrame(np.random.default_rng(0).poisson(np.exp(x / 2 + 3))).add_prefix("g")
    fitted = hs.fit(y, counts, method, max_features=5, preprocess=preprocess)
    panel = list(fitted.required_features)
    assert 0 < len(panel) <= 5
    assert_close(fitted.predict_proba(counts[panel]), fitted.predict_proba(counts), 0)


def test_auto_finds_the_number_of_markers():
    y, x = markers(rows=120, shift=1.5)
    fitted = hs.fit(y, x, max_features="auto")
    assert 2 <= len(fitted.required_features) <= 5
    assert fitted.panel_path.loc[1, "error"] > fitted.panel_path.loc[3, "error"]


@pytest.mark.slow
def test_auto_comes_near_the_best_size_on_a_weak_spread_signal():
    def draw(rows, seed):
        return marked(np.arange(rows) % 2, 300, 60, 0.35, seed)

    new, sizes = draw(1000, 99), ["auto", 5, 20, 50]
    aucs = [
        [hs.fit(*draw(100, seed), max_features=size).evaluate(*new).auc for size in sizes]
        for seed in range(12)
    ]
    chosen, *given = np.mean(aucs, axis=0)
    assert chosen > max(given) - 0.02 > min(given)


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
    path = hs.fit(y, x, method, max_features=3, include=["g8", "g9"]).panel_path["error"]
    assert path.index[0] == 2 and path[2] > 0.35 > path[3]  # two features of noise, then a marker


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


def test_a_formulas_notes_say_what_else_it_needs():
    t = normal_study((8, 13, 11), 40, seed=27, shift=0.5, prior=(0.5, 0.2, 0.3))
    phrases = ("covariate's z", "training mean", "cut-off")
    age = pd.DataFrame({"age": np.resize([40.0, 60], len(t.y))})
    settings = {
        "plain": ({}, [0, 0, 0]),
        "imputing": ({"missing": "impute", "preprocess": [("screen", 9)]}, [0, 0, 0]),
        "a covariate": ({"covariates": age}, [1, 0, 0]),
        "a cut-off": ({"positive": "A", "sensitivity": 0.8}, [0, 0, 1]),
        "both": ({"covariates": age, "missing": "impute"}, [1, 1, 0]),
    }
    for options, expected in settings.values():
        rule = t.fit("auto", max_features=2, **options).formula
        assert_same([bool(note(rule, words)) for words in phrases], expected)
        assert ("if_missing" in rule.scales) == ("missing" in options)
        assert_same(rule.reference, "B" if "positive" in options else "A")
    shown = rows_of(rule.summary(), "Step 2")["age"]
    assert_close(shown, rule.weights.loc["age"].drop(rule.reference))
    two = age.assign(dose=t.place % 4.0)
    rule = t.fit("auto", max_features=2, covariates=two, missing="impute").formula
    assert "age = 50" in note(rule, "training mean")
    assert figures(note(rule, "training mean")) == [50, 1.5]  # each covariate has its own
    plain = t.fit("lda")
    assert "`max_features`" in refusal(lambda: t.fit("rank", max_features=3).formula)
    assert "no panel" in refusal(lambda: plain.panel_path)
    assert "no panel" in refusal(lambda: plain.substitutes)


def test_the_summary_lists_each_features_support_and_substitutes():
    y, x = markers(p=20)
    noise = np.random.default_rng(1).normal(size=(len(y), 3))
    fitted = hs.fit(y, np.c_[x, x.iloc[:, [0, 0, 1]] + noise / 4], max_features=3)
    summary, others = fitted.summary(), fitted.substitutes["substitute"]
    assert len(others) == 3
    for feature, row in fitted.selected_features.iterrows():
        own = others[others.index == feature]
        assert_shows(own, row["substitutes"])
        support = (row["stability"], max(row["q_value"], 0.001), *own)
        assert_shows(support, *rows_of(summary, "The panel")[str(feature)])
    assert rows_of(summary, "")["Features in the panel"] == ("3",)
    assert "the user" in rows_of(summary, "")["Size set by"][0]


def q_values(y, x, groups=False):
    return feature_q_values(hs.Model(y, x, groups=groups).sample)


def shifted(counts, shift, seed=0, p=2000):
    """The first ten features are higher in the first class."""
    y = np.repeat(np.arange(len(counts)), counts)
    z = np.random.default_rng(seed).normal(size=(len(y), p))
    z[y == 0, :10] += shift
    return y, z


def f_tests(y, x):
    return stats.false_discovery_control(stats.f_oneway(x[y == 0], x[y == 1]).pvalue)


@pytest.mark.parametrize("scale", [np.positive, np.exp])
def test_five_rows_against_five_can_show_a_huge_effect(scale):
    y, z = shifted((5, 5), 10)
    q = q_values(y, scale(z / 2))
    assert q[:10].max() < 0.05
    assert np.sum(q[10:] < 0.05) <= 2


def test_normal_data_lose_little_to_the_f_test():
    studies = [shifted((30, 30), 1.3, seed) for seed in range(10)]
    found = [sum(np.sum(q(y, x)[:10] < 0.05) for y, x in studies) for q in (q_values, f_tests)]
    assert found[0] >= 0.9 * found[1] > 50


@pytest.mark.parametrize(
    ("counts", "least"), [((10, 70), -np.inf), ((10, 70), 1.7), ((5, 5), 0.25)]
)
def test_skewed_noise_is_seldom_discovered_where_the_f_test_often_is(counts, least):
    studies = [shifted(counts, 0, seed) for seed in range(40)]
    studies = [(y, np.exp(z + 3) * (z > least)) for y, z in studies]
    studies = [(y, x[:, x.any(axis=0)]) for y, x in studies]
    ours, plain = (sum(q(y, x).min() < 0.05 for y, x in studies) for q in (q_values, f_tests))
    assert ours <= stats.binom.ppf(0.99, 40, 0.05) < plain


def test_a_half_that_cannot_be_fitted_selects_nothing_and_mixtures_have_no_support():
    t = normal_study((8, 12, 10), 14, seed=57, shift=0.45)
    singular = t.fit("qda", shrinkage=0, calibrate=False, preprocess=[("screen", 5)])
    assert_same(singular.selected_features["stability"], [0] * 5)  # halves of 4 rows in 5 features
    halved = t.fit("nsc", threshold=0, groups=t.codes == 0).selected_features
    assert_same(halved["stability"], [0.5] * 14)  # one half has a single class
    mixed = t.fit("nsc", threshold=0, preprocess=[("pca", 3)])
    table = mixed.selected_features[["stability", "q_value"]]
    assert_same(table.isna(), np.ones((3, 2)))
    assert note(mixed.summary(), "q-value") == ""  # they get no note
    for steps in ([], [("pca", 3)]):
        fitted = t.fit("lda", preprocess=steps)
        assert "selects no features" in refusal(partial(getattr, fitted, "selected_features"))


def test_the_summary_counts_the_q_values_below_five_percent():
    t = normal_study((8, 12, 10), 14, seed=57, shift=0.45)
    for codes in (t.codes, np.arange(len(t.y)) % 3):
        count = np.sum(differences.q_values(codes, t.x) < 0.05)
        text = note(hs.fit(codes, t.x, "nsc", threshold=0).summary(), "q-value")
        assert_shows((14, count, 0.05), text)
        assert ("chance alone" in text) == (count == 0)
