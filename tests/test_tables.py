"""The classical tables, against SAS's and R's figures for iris, and plain algebra."""

import numpy as np
import pytest
from helpers import assert_close, class_covariances, problem
from scipy import stats

import hdlssstat as hs
from hdlssstat.errors import UndefinedError


@pytest.mark.parametrize("method", ["lda", "qda", "distance"])
@pytest.mark.parametrize("options", [{}, {"priors": [0.1, 0.2, 0.7], "shrinkage": 0.5}])
def test_iris_as_published(method, options, iris):
    fitted = hs.fit(*iris, method, **options)
    assert_close(fitted.class_distances["D2"], [89.86419, 179.38471, 17.20107], 5e-6)
    wilks = fitted.manova.loc["Wilks"]
    assert_close(wilks["statistic"], 0.02343863065, 5e-12)
    assert_close(wilks[["F", "df1", "df2"]], [199.1453435, 8, 288], 5e-8)
    assert_close(fitted.canonical["correlation"], [0.98482089, 0.47119702], 5e-9)
    assert_close([fitted.box_m.statistic, fitted.box_m.df], [140.943, 20], 5e-4)


def test_with_one_feature_every_test_is_the_analysis_of_variance():
    y, x = problem(p=1, shift=0)
    fitted = hs.fit(y, x, "lda")
    expected = stats.f_oneway(*(x[y == k, 0] for k in "abc"))
    for table in (fitted.univariate, fitted.manova, fitted.canonical):
        assert_close(table[["F", "pvalue"]], [list(expected)] * len(table), 1e-12)


def test_coefficient_tables_agree_with_their_definitions(iris):
    y, x = iris
    fitted = hs.fit(y, x, "lda", priors=[0.2, 0.3, 0.5])
    pooled, means = class_covariances(y, x.to_numpy())[1], x.groupby(y).mean().to_numpy()
    scalings, spread = fitted.scalings.to_numpy(), np.sqrt(pooled.diagonal())[:, None]
    assert_close(scalings.T @ pooled @ scalings, np.eye(2), 1e-12)
    assert_close(fitted.standardized_coefficients, scalings * spread, 1e-12)
    assert_close(fitted.structure, pooled @ scalings / spread, 1e-12)
    assert_close(fitted.centroids, fitted.transform().groupby(y).mean(), 1e-12)
    weights = np.linalg.solve(pooled, means.T)
    constants = np.log([0.2, 0.3, 0.5]) - (weights * means.T).sum(axis=0) / 2
    assert_close(fitted.classification_functions, np.vstack([constants, weights]), 1e-10)


def test_tests_that_do_not_apply_give_their_reason():
    fitted = hs.fit(*problem(p=40), "lda")
    for table in (fitted.manova, fitted.class_distances):
        assert table["pvalue"].isna().all()
        assert table["reason"].str.contains("singular").all()
    assert np.isnan(fitted.box_m.pvalue)
    with pytest.raises(UndefinedError, match="singular"):
        _ = fitted.canonical


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_typicality_is_uniform_for_new_members(method):
    values = []
    for seed in range(300):
        y, x = problem((7, 7), p=3, seed=seed, shift=0)
        x[y == "b"] /= 1.15
        new = np.random.default_rng([seed, 1]).normal(size=(1, 3))
        values.append(hs.fit(y, x, method).typicality(new).iloc[0, 0])
    assert stats.kstest(values, "uniform").pvalue > 0.01


def wilks(y, x):
    within = class_covariances(y, x)[1] * (len(y) - len(set(y)))
    return np.linalg.det(within) / np.linalg.det(np.atleast_2d(np.cov(x.T)) * (len(y) - 1))


def test_stepwise_selection_takes_the_best_feature_at_each_step(iris):
    y, x = iris
    steps, chosen = hs.fit(y, x, "lda", stepwise=True).steps, []
    for step in steps.itertuples():
        lambdas = {j: wilks(y, x[[*chosen, j]].to_numpy()) for j in x if j not in chosen}
        chosen.append(min(lambdas, key=lambdas.get))
        assert (step.feature, step.wilks) == (chosen[-1], pytest.approx(lambdas[chosen[-1]]))
    assert len(steps) == 4


def test_stepwise_selection_removes_a_feature_made_redundant():
    random, y = np.random.default_rng(3), np.arange(300) % 2
    parts = random.normal(size=(300, 2)) + y[:, None]
    x = np.column_stack([parts.sum(axis=1) + 0.6 * random.normal(size=300), parts])
    fitted = hs.fit(y, x, "lda", stepwise=True, stepwise_level=0.1)
    assert list(fitted.steps["action"]) == ["entered"] * 3 + ["removed"]
    assert fitted.steps["wilks"].iloc[-1] == pytest.approx(wilks(y, parts))
    assert_close(fitted.predict_proba(x), hs.fit(y, parts, "lda").predict_proba(parts))
    assert fitted.manova["reason"].str.contains("selected").all()


def test_selecting_from_noise_does_not_flatter_the_error():
    fits = [
        hs.fit(
            np.arange(24) % 2, np.random.default_rng(s).normal(size=(24, 500)), "lda", stepwise=4
        )
        for s in range(10)
    ]
    assert np.mean([fitted.resubstitution().error_rate for fitted in fits]) < 0.05
    assert np.mean([fitted.error_estimate.error_rate for fitted in fits]) > 0.4


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_a_training_rows_typicality_is_that_of_a_refit_without_it(method):
    y, x = problem(p=3)
    refit = hs.fit(y[1:], x[1:], method).typicality(x[0])
    assert_close(hs.fit(y, x, method).typicality()[y[0]][0], refit[y[0]][0])
