"""Penalised logistic regression. The validation suite compares it with glmnet."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hdlssstat as hs


@pytest.mark.parametrize("ratio", [0, 1])
@pytest.mark.parametrize("p", [5, 60])
def test_sparse_and_dense_agree(ratio, p):
    y, x = problem(p=p)
    x *= x > 0
    dense, thin = (hs.fit(y, v, "logistic", l1_ratio=ratio) for v in (x, sparse.csr_array(x)))
    assert_close(thin.predict_proba(x), dense.predict_proba(x), 1e-6)


def test_with_no_feature_left_the_priors_decide():
    y, x = problem((6, 18))
    fitted = hs.fit(y, x, "logistic", penalty=5)
    assert_close(fitted.predict_proba(x)["a"], 0.25)
    assert "No feature survives" in str(fitted.summary())
    assert fitted.plot("coefficients").axes[0].lines


def test_a_covariate_that_separates_the_classes_gives_finite_posteriors():
    y, x = problem((12, 12))
    stage = pd.DataFrame({"stage": np.random.default_rng(0).random(24) + 2 * (y == "b")})
    for penalty in (None, 0.1):
        fitted = hs.fit(y, x, "logistic", penalty=penalty, covariates=stage)
        assert list(fitted.predict(x, covariates=stage)) == list(y)


def test_a_feature_that_only_repeats_a_covariate_is_not_chosen():
    random, y = np.random.default_rng(0), np.arange(200) % 2
    age, x = 1.5 * y + random.normal(size=200), random.normal(size=(200, 30))
    x[:, 0], x[:, 1] = age + 0.2 * x[:, 0], x[:, 1] + y
    assert list(hs.fit(y, x, "logistic", max_features=1).required_features) == [0]
    with_age = hs.fit(y, x, "logistic", max_features=1, covariates=age[:, None])
    assert list(with_age.required_features) == [1]


def test_a_copy_of_a_feature_takes_no_place_in_a_panel():
    y, x = problem((30, 30), p=40)
    plain, doubled = (hs.fit(y, v, "logistic", max_features=3) for v in (x, np.c_[x, 5 - 2 * x]))
    assert sorted(doubled.required_features % 40) == list(plain.required_features)


def test_the_coefficients_of_an_adapted_model_are_in_its_sites_units():
    y, x = problem((30, 30), p=10)
    age = pd.DataFrame({"age": np.linspace(30, 80, 60)})
    site = hs.fit(y, x, "logistic", covariates=age).adapt(2 * x + 3, labels=y)
    table = pd.DataFrame(2 * x + 3).join(age).assign(Intercept=1)[site.params.index]
    risks = site.predict_proba(2 * x + 3, covariates=age)
    assert_close(table @ site.params["b"], np.log(risks["b"] / risks["a"]))


def test_the_summary_gives_odds_ratios_for_one_sd_and_one_unit():
    y, x = problem((30, 30), p=1, seed=1)
    fitted = hs.fit(y, 10 * x, "logistic", penalty=0.001)
    risks = fitted.predict_proba(np.array([[0], [1], [10 * x.std()]]))
    odds = (risks["b"] / risks["a"]).to_numpy()
    (line,) = (line for line in str(fitted.summary()).splitlines() if line.startswith("0 "))
    assert list(map(float, line.split()[1:])) == pytest.approx(odds[[2, 1]] / odds[0], rel=1e-3)


@given(
    seed=st.integers(0, 999),
    counts=st.sampled_from([(9, 12), (7, 8, 9)]),
    p=st.sampled_from([1, 4, 80]),
    ratio=st.sampled_from([0, 0.3, 1]),
    penalty=st.sampled_from([0.02, 0.2]),
)
def test_the_solution_is_optimal(seed, counts, p, ratio, penalty):
    y, x = problem(counts, p, seed)
    fitted = hs.fit(y, x, "logistic", penalty=penalty, l1_ratio=ratio)
    residuals = pd.get_dummies(y).to_numpy() - fitted.predict_proba().to_numpy()
    weights = np.zeros((p, len(counts)))
    weights[fitted.rule.features] = fitted.rule.weights
    if len(counts) == 2:
        residuals, weights = residuals[:, 1:], np.diff(weights)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    slopes = z.T @ residuals / len(y) - penalty * (1 - ratio) * weights
    assert_close(residuals.sum(axis=0), 0, 1e-6)
    assert_close(slopes[weights != 0], penalty * ratio * np.sign(weights[weights != 0]), 1e-6)
    assert np.abs(slopes).max() <= penalty * ratio + 1e-6
