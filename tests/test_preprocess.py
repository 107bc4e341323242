"""Steps before the method: what they compute, and that every fold redoes them."""

from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, every_method_lasso_slow, notes_of, problem, reloaded
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler
from study_helpers import assert_loo_is_refitting, assert_same, peak_bytes

import hdlssstat as hs
from hdlssstat.errors import ModelFileError
from hdlssstat.validation.designs import with_gaps
from hdlssstat.validation.oracles.texts import refusal

CHAINS = {
    "built in": ["log", "standardize", ("screen", 12)],
    "components": [("pca", 4)],
    "foreign": [RobustScaler(), SelectKBest(k=9)],
}
every_chain = pytest.mark.parametrize(
    "steps",
    [pytest.param(CHAINS[k], id=k, marks=[pytest.mark.slow] * (k != "built in")) for k in CHAINS],
)


def intensities(counts=(6, 5, 6), p=20, seed=0):
    y, x = problem(counts, p, seed, shift=0.6)
    return y, pd.DataFrame(np.exp(x)).add_prefix("g")


class Spy(StandardScaler):
    """It notes the ids, kept in the first column, of the rows that it learns from and then sees."""

    overlaps: ClassVar[list] = []

    def fit_transform(self, X, y=None):
        self.ids_ = set(X[:, 0])
        return super().fit(X).transform(X, copy=True)

    def transform(self, X, copy=None):
        if not copy:
            self.overlaps.append(len(self.ids_ & set(X[:, 0])))
        return super().transform(X)


@every_method
def test_no_step_ever_learns_from_a_row_that_it_is_tested_on(method):
    y, x = problem((7, 7))
    x[:, 0] = np.arange(14)
    Spy.overlaps.clear()
    hs.fit(y, x, method, preprocess=[Spy()]).cross_validate(2)
    assert set(Spy.overlaps) == {0}


@every_method_lasso_slow
@every_chain
def test_folds_redo_the_steps_and_everything_works_after_them(method, steps, tmp_path):
    y, x = intensities((5, 4, 4))
    assert_loo_is_refitting(y, x.to_numpy(), method=method, preprocess=steps)
    y, x = intensities()
    fitted = hs.fit(y, x, method, preprocess=steps)
    assert "Preprocessing" in notes_of(fitted)
    needed = x[fitted.required_features]
    assert_close(fitted.predict_proba(needed), fitted.predict_proba(x), 0)
    assert_close(fitted.predict_proba(x), fitted.predict_proba())
    assert fitted.typicality(x).shape == (17, 3)
    if steps is CHAINS["foreign"]:
        with pytest.raises(ModelFileError, match="RobustScaler, a scikit-learn transformer"):
            fitted.save(tmp_path / "model.hdlss")
        return
    loaded = reloaded(fitted)
    assert_close(loaded.predict_proba(needed), fitted.predict_proba(x), 0)
    pd.testing.assert_frame_equal(loaded.params, fitted.params)
    if steps is CHAINS["built in"]:
        pd.testing.assert_frame_equal(loaded.selected_features, fitted.selected_features)


@pytest.mark.parametrize("step", [("screen", 3), SelectKBest(k=3)], ids=str)
@pytest.mark.parametrize("method", ["nsc", "lda", "qda", "distance", "mfa"])
def test_tables_and_plots_name_the_original_features(method, step):
    y, x = intensities()
    x[["g4", "g11", "g17"]] *= np.exp(9 * (y[:, None] == np.array(list("abc"))))
    fitted = hs.fit(y, x, method, preprocess=["log", StandardScaler(), step])
    assert list(fitted.params.index) == ["g4", "g11", "g17"]
    assert set(fitted.selected_features.index) <= {"g4", "g11", "g17"}
    assert fitted.plot("regions").axes[0].get_xlabel() in {"g4", "g11", "g17"}
    assert list(fitted.feature_names) == list(x)


@pytest.mark.parametrize("steps", [["log", "standardize"], [("screen", 9)], [("pca", 3)]], ids=str)
def test_sparse_data_stay_sparse_and_give_the_dense_answer(steps):
    y, x = intensities(p=60)
    x = x.to_numpy() * (np.random.default_rng(0).random(x.shape) < 0.3)
    dense, thin = (hs.fit(y, form, "lda", preprocess=steps) for form in (x, sparse.csr_array(x)))
    assert_close(thin.loo().posterior, dense.loo().posterior)
    large = sparse.random_array((200, 100_000), density=2e-4, rng=0, format="csr")
    fit = partial(hs.fit, np.arange(200) % 2, large, "nsc", threshold=0, preprocess=steps)
    assert peak_bytes(lambda: fit().predict(large)) < 0.4 * 8 * 200 * 100_000


@given(
    seed=st.integers(0, 99),
    factor=st.sampled_from([1e-6, 1, 300]),
    steps=st.sampled_from([["log"], ["standardize", ("pca", 3)], [("screen", 5)]]),
)
def test_neither_units_nor_the_order_of_columns_matter(seed, factor, steps):
    y, x = intensities(seed=seed)
    x = x.round()
    moved = x.sample(frac=1, axis=1, random_state=seed) * factor
    plain, other = (hs.fit(y, data, "lda", preprocess=steps) for data in (x, moved))
    assert_close(other.predict_proba(moved), plain.predict_proba(x), 1e-6)


class _Halves:
    """A transformer with only `fit` and `transform`, which does not name its output."""

    def fit(self, x, y):
        return self

    def transform(self, x):
        return np.asarray(x)[:, :3] / 2


def test_steps_that_mix_features_need_all_that_vary_and_must_give_numbers(tall):
    x = np.insert(tall.x, 1, 7, axis=1)
    assert_same(hs.fit(tall.y, x, "lda", preprocess=[("pca", 2)]).required_features, [0, 2, 3, 4])
    halved = hs.fit(tall.y, x, "lda", preprocess=[_Halves()])
    assert_same(halved.params.index, ["_halves0", "_halves1", "_halves2"])
    assert_same(halved.required_features, range(5))
    for value, words in ((np.inf, "infinite"), (np.nan, "FunctionTransformer gave a missing")):
        step = FunctionTransformer(partial(np.add, value))
        assert words in refusal(partial(tall.fit, "lda", preprocess=[step]))


def test_rows_with_a_few_gaps_are_called_and_the_summary_counts_the_cells():
    (y, x), new = problem((10, 10)), problem((10, 10), seed=1)[1]
    x, new = (pd.DataFrame(with_gaps(rows)).add_prefix("g") for rows in (x, new))
    fitted = hs.fit(y, x, "nsc", threshold=0.5, missing="impute")
    assert (fitted.unlike(new) == "").mean() > 0.9
    assert_close(fitted.predict_proba(new.iloc[3]), fitted.predict_proba(new.iloc[[3]]))
    assert f"filled {x.isna().sum().sum()} missing cells" in notes_of(fitted)


def test_a_panel_does_not_learn_which_class_has_more_gaps():
    random, areas = np.random.default_rng(0), []
    y = np.arange(460) % 2
    for _ in range(6):
        x = random.poisson(random.lognormal(size=(460, 300))).astype(float)
        x[random.random(x.shape) < np.where(y, 0.5, 0.1)[:, None]] = np.nan
        panel = hs.fit(y[:60], x[:60], missing="impute", max_features=10)
        areas.append(panel.evaluate(y[60:], x[60:], allow_shift=True).auc)
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


def test_a_panel_keeps_its_sensitivity_and_q_values_though_cases_have_more_gaps():
    random, hits = np.random.default_rng(0), []
    y = np.arange(480) % 2
    for _ in range(8):
        x = random.normal(size=(480, 150)) + np.outer(y, np.repeat([1.2, -1.2, 0], [20, 30, 100]))
        x[(x < -1) | (random.random(x.shape) < 0.2 * y[:, None])] = np.nan
        panel = hs.fit(y[:80], x[:80], missing="impute", max_features=5, sensitivity=0.9)
        hits.append(panel.evaluate(y[80:], x[80:], allow_shift=True).sensitivity[1])
    assert np.mean(hits) == pytest.approx(0.9, abs=0.06)
    options = {"missing": "impute", "batch": np.arange(80) // 40, "include": list(range(50, 90))}
    idle = hs.fit(y[:80], x[:80], max_features=40, **options).selected_features["q_value"]
    assert (idle < 0.05).sum() <= 1
