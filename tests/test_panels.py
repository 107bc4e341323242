"""Panels of a few features, and their formula."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, marked, named, problem
from study_helpers import assert_same, assert_shows, normal_study

import hdlssstat as hs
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


def test_the_sizes_that_are_tried():
    t = normal_study((6, 11, 9), 400, seed=61, shift=0.4, new=2)
    expected = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50]
    fitted = hs.fit(t.y, t.x[:, :60], max_features=5, calibrate=False)
    assert_same(fitted.panel_path.index, expected)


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
