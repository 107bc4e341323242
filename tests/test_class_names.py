"""Nothing depends on how the classes are spelt or ordered."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method_lasso_slow, problem, reloaded
from hypothesis import given
from hypothesis import strategies as st

import hdlssstat as hs

# The first reverses the classes' sorted order, and the second rotates it.
SPELLINGS = ({"a": "z", "b": "y", "c": "x"}, {"a": 2, "b": 0, "c": 1})
SAME = {name: name for name in "abc"}


def study(kind, names):
    """Labels, features and options, with the classes spelt as in `names`."""
    counts = {"ties": (8, 8, 8), "reads": (11, 14)}.get(kind, (7, 13, 10))
    y, x = problem(counts, p=24, seed=3, shift=0.5)
    random, options = np.random.default_rng(4), {}
    if kind == "ties":
        x = (x[:, :3] > 0.5).astype(float)
    if kind == "reads":
        depths = np.where(y == "a", 60, 20)[:, None]
        x = random.poisson(depths * np.exp(x / 3)).astype(float)
        options = {"preprocess": "counts", "costs": {names["a"]: 2, names["b"]: 1}}
    if kind == "design":
        x[random.random(x.shape) < 0.05] = np.nan
        options = {
            "missing": "impute",
            "groups": np.arange(len(y)) // 2,
            "batch": np.arange(len(y)) // 10,
            "priors": {names["a"]: 0.2, names["b"]: 0.5, names["c"]: 0.3},
        }
    if kind == "assay":
        options = {
            "max_features": 3,
            "covariates": pd.DataFrame({"age": random.normal(60, 8, len(y))}),
            "positive": names["b"],
            "sensitivity": 0.8,
        }
    return pd.Series(y).map(names), x, options


def answers(kind, names, method, **tuning):
    """Posteriors and calls, of the fit and of its folds, under the classes' original names."""
    y, x, options = study(kind, names)
    fitted = hs.fit(y, x, method, **options, **tuning)
    original = {new: old for old, new in names.items()}
    posteriors, calls = fitted.predict_proba(), fitted.predict()
    if kind != "assay":  # whose cut-off has taken folds within folds already
        held_out = fitted.cross_validate(2)
        posteriors = pd.concat([posteriors, held_out.posterior])
        calls = pd.concat([calls, held_out.predicted])
    return fitted, posteriors.rename(columns=original).sort_index(axis=1), list(calls.map(original))


def assert_alike(kind, spellings, method, **tuning):
    expected, posteriors, calls = answers(kind, SAME, method, **tuning)
    for names in spellings:
        found, own_posteriors, own_calls = answers(kind, names, method, **tuning)
        assert_close(own_posteriors, posteriors, 1e-6)
        assert own_calls == calls
        assert list(found.required_features) == list(expected.required_features)


@every_method_lasso_slow
@pytest.mark.parametrize(
    "kind", ["plain", "ties", "reads", "design", pytest.param("assay", marks=pytest.mark.slow)]
)
def test_renaming_the_classes_changes_no_posterior_and_no_call(method, kind):
    assert_alike(kind, SPELLINGS if kind in ("plain", "ties") else SPELLINGS[:1], method)


@pytest.mark.parametrize(
    ("method", "tuning"),
    [
        ("auto", {"max_features": "auto"}),
        ("nsc", {"threshold_scale": "adaptive", "folds": 3}),
        ("nsc", {"threshold": 50}),
        ("nsc", {"threshold": 50, "calibrate": True}),
        ("lda", {"preprocess": [("screen", 2)]}),
        ("rank", {"landmarks": 12}),
        ("distance", {"kernel": "rbf"}),
    ],
)
@pytest.mark.parametrize("kind", ["plain", "ties"])
def test_nor_does_it_under_a_methods_own_options(method, tuning, kind):
    assert_alike(kind, SPELLINGS, method, **tuning)


@pytest.mark.parametrize("kind", ["ties", "design"])
def test_renaming_the_classes_changes_no_assessment(kind):
    def figures(names):
        y, x, options = study(kind, names)
        fitted = hs.fit(y, x, "nsc", threshold=0.5, **options)
        return [
            fitted.loo().error_rate,
            fitted.error_estimate.conf_int(),
            fitted.cross_validate(4, repeats=2).fold,
            fitted.permutation_test(3).null_distribution,
            fitted.learning_curve(),
            fitted.path,
            fitted.selected_features[["stability", "q_value"]],
        ]

    for found, expected in zip(figures(SPELLINGS[0]), figures(SAME), strict=True):
        assert_close(found, np.asarray(expected, float))


@pytest.mark.parametrize("first", ["case", "control"])
def test_a_tie_goes_to_the_class_of_the_first_row_even_once_saved(first):
    other = {"case": "control", "control": "case"}[first]
    y, x = [first] * 3 + [other] * 3, np.array([[-3.0], [-2], [-1], [1], [2], [3]])
    assert list(reloaded(hs.fit(y, x, "lda")).predict([[0.0]])) == [first]


def test_a_left_out_tie_goes_to_the_first_class_among_the_rows_that_stay():
    y, x = list("baabab"), np.random.default_rng(0).normal(size=(6, 4))
    assert list(hs.fit(y, x, "nsc", threshold=50).loo().predicted) == list("abbbbb")


def test_nothing_depends_on_how_the_batches_are_named():
    (y, x), place = problem((12, 12), p=24, shift=0.5), np.arange(24) % 3
    fits = [hs.fit(y, x, "nsc", batch=np.array(list(names))[place]) for names in ("ABC", "ZBA")]
    assert_close(*(fitted.error_estimate.posterior for fitted in fits))


@pytest.mark.parametrize(("method", "size", "rows"), [("mfa", 3, 30), ("nsc", 1, 6)])
@given(seed=st.integers(0, 999))
def test_ties_among_genotypes_heed_neither_names_nor_the_columns_order(method, size, rows, seed):
    y, x = problem((rows, rows), p=20, seed=seed, shift=0.1)
    table = pd.DataFrame(np.digitize(x, [-0.5, 1]), dtype=float).add_prefix("snp")
    first = hs.fit(y, table, method, max_features=size)
    second = hs.fit(np.where(y == "a", "z", y), table.iloc[:, ::-1], method, max_features=size)
    assert set(first.required_features) == set(second.required_features)
    assert_close(first.predict_proba()["b"], second.predict_proba()["b"], 1e-6)
