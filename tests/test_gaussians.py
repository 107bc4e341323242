"""LDA and QDA, against hand arithmetic, published values and plain dense algebra."""

import tracemalloc

import numpy as np
import pytest
from helpers import assert_close, class_covariances, every_method, problem, refit_posteriors
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import hdlssstat as hs
from hdlssstat.errors import DataError, OptionError, SingularCovarianceError


def normal_posteriors(y, x, covariances, new):
    scores = [
        stats.multivariate_normal(x[y == k].mean(axis=0), covariance).logpdf(new)
        + np.log(np.mean(y == k))
        for k, covariance in zip(np.unique(y), covariances, strict=True)
    ]
    return special.softmax(np.column_stack(scores), axis=1)


@pytest.mark.parametrize(("estimator", "log_odds"), [("moment", 2), ("mle", 4)])
def test_the_divisor(estimator, log_odds):
    fitted = hs.fit(list("AABB"), [0, 2, 4, 6], "lda", estimator=estimator)
    assert_close(fitted.predict_proba([2])["A"], special.expit(log_odds), 1e-14)


def test_several_classes():
    fitted = hs.fit(list("AABBCC"), [-1, 1, 1, 3, 3, 5], "lda")
    assert_close(fitted.predict_proba([2]), [[0.2119, 0.5761, 0.2119]], 5e-5)


def test_a_singular_class_is_named():
    x = [(0, 0), (1, 1), (2, 2), (5, 1), (6, 3), (8, 2)]
    with pytest.raises(SingularCovarianceError, match=r"'A'.*rank 1"):
        hs.fit(list("AAABBB"), x, "qda", shrinkage=0)
    assert hs.fit(list("AAABBB"), x, "qda").shrinkage["A"] > 0


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_a_far_row_and_a_near_tie(method):
    far = hs.fit(list("AAABBBB"), [0, 1, 2, 4, 5, 6, 100], method)
    assert far.loo().posterior["B"].iloc[-1] == 1
    near = hs.fit(list("AAABBB"), [-2, -1, 0, 0, 1, 2], method)
    assert list(near.predict([4e-6, 0])) == ["B", "A"]


def test_iris_qda_errors_as_in_sas(iris):
    fitted = hs.fit(*iris, "qda")
    assert (fitted.resubstitution().n_errors, fitted.loo().n_errors) == (3, 4)


@pytest.mark.parametrize("p", [4, 60])
@pytest.mark.parametrize("target", ["diagonal", "identity"])
@given(alpha=st.sampled_from([0.01, 0.4, 1]), pooling=st.sampled_from([0, 0.3, 1]))
def test_shrinkage_and_pooling_follow_their_formulas(p, target, alpha, pooling):
    y, x = problem(p=p, shift=0.3)
    x *= np.linspace(0.5, 2, p)
    new = 0.3 * problem(p=p, seed=1)[1]
    separate, pooled = class_covariances(y, x)

    def shrunk(s):
        diagonal = s.diagonal() if target == "diagonal" else np.full(p, s.trace() / p)
        return (1 - alpha) * s + alpha * np.diag(diagonal)

    lda = hs.fit(y, x, "lda", shrinkage=alpha, target=target)
    assert_close(lda.predict_proba(new), normal_posteriors(y, x, [shrunk(pooled)] * 3, new), 1e-9)
    qda = hs.fit(y, x, "qda", shrinkage=alpha, target=target, pooling=pooling)
    mixed = [shrunk((1 - pooling) * s + pooling * pooled) for s in separate]
    assert_close(qda.predict_proba(new), normal_posteriors(y, x, mixed, new), 1e-9)
    assert_close(qda.log_determinants, [np.linalg.slogdet(s)[1] for s in mixed], 1e-9)


def test_the_analytic_intensity_is_oas_on_correlations():
    y, x = problem(p=40)
    x += np.random.default_rng(1).normal(size=(len(y), 1))
    pooled = class_covariances(y, x)[1]
    squares = (pooled**2 / np.outer(pooled.diagonal(), pooled.diagonal())).sum()
    expected = (0.95 * squares + 40**2) / ((21 + 0.95) * (squares - 40))
    fitted = hs.fit(y, x, "lda")
    assert fitted.shrinkage == pytest.approx(expected, rel=1e-12)
    assert f"{expected:.3g} (analytic)" in str(fitted.summary())


def test_without_shrinkage_a_collinear_feature_changes_nothing(iris):
    y, x = iris
    padded = x.assign(total=x.sum(axis=1))
    fitted = hs.fit(y, padded, "lda", shrinkage=0)
    assert_close(fitted.predict_proba(padded), hs.fit(y, x, "lda").predict_proba(x), 1e-10)
    assert "rank 4 for 5 features" in " ".join(fitted.summary().notes)


def test_a_collinear_feature_is_no_lack_of_rows(iris):
    y, x = (part.iloc[[*range(50, 55), *range(100, 105)]] for part in iris)
    padded = x.assign(total=x.sum(axis=1))
    textbook = hs.fit(y, x, "lda", shrinkage=0).predict_proba(x)
    assert_close(hs.fit(y, padded, "lda").predict_proba(padded), textbook, 1e-10)


def test_reduced_rank_lda_leaves_out_honestly_when_wide(khan):
    fitted = hs.fit(khan.endog, khan.exog.iloc[:, :500], "lda", shrinkage=0)
    assert fitted.loo().n_errors == 14  # by refitting MASS::lda


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_the_predictive_rule_is_geissers_t(method):
    y, x = problem((7, 12, 20), p=3)
    separate, pooled = class_covariances(y, x)
    scores = []
    for k, own in zip("abc", separate, strict=True):
        n = np.sum(y == k)
        df, covariance = (36, pooled) if method == "lda" else (n - 1, own)
        shape = covariance * (n + 1) * df / (n * (df - 2))
        scores.append(stats.multivariate_t(x[y == k].mean(0), shape, df - 2).logpdf(x) + np.log(n))
    fitted = hs.fit(y, x, method, prediction="predictive")
    assert_close(fitted.predict_proba(x), special.softmax(np.column_stack(scores), axis=1), 1e-12)


@pytest.mark.parametrize("method", ["lda", "qda"])
@pytest.mark.slow
def test_debiased_log_odds_average_the_true_ones(method):
    random, y, new = np.random.default_rng(0), np.repeat([0, 1], [12, 40]), np.full((1, 3), 0.2)
    odds = {"plug-in": [], "debiased": []}
    for _ in range(1200):
        x = random.normal(size=(52, 3)) + 0.4 * y[:, None]
        for name, values in odds.items():
            fitted = hs.fit(y, x, method, prediction=name, priors="equal")
            values.append(special.logit(fitted.predict_proba(new).iloc[0, 0]))
    # The new row is midway, so the true log odds are zero.
    z = {name: np.mean(values) / stats.sem(values) for name, values in odds.items()}
    assert abs(z["debiased"]) < 3 < abs(z["plug-in"])


@pytest.mark.parametrize(
    "options",
    [
        {"method": "lda", "estimator": "mle"},
        {"method": "lda", "prediction": "predictive"},
        {"method": "lda", "prediction": "debiased"},
        {"method": "lda", "n_components": 1},
        {"method": "lda", "shrinkage": 0.2},
        {"method": "lda", "estimator": "t"},
        {"method": "lda", "stepwise": True},
        {"method": "qda", "estimator": "mle"},
        {"method": "qda", "prediction": "predictive"},
        {"method": "qda", "prediction": "debiased"},
        {"method": "qda", "pooling": 0.5},
        {"method": "qda", "stepwise": 2},
    ],
    ids=str,
)
def test_leave_one_out_equals_refitting_under_every_option(options):
    y, x = problem((9, 11, 13), p=4, shift=0.6)
    assert_close(hs.fit(y, x, **options).loo().posterior, refit_posteriors(y, x, **options))


def test_reduced_rank_prediction_is_lda_on_the_first_scores(iris):
    y, x = iris
    first = hs.fit(y, x, "lda").transform()[["LD1"]]
    reduced = hs.fit(y, x, "lda", n_components=1)
    assert_close(reduced.transform(x), first)
    assert_close(reduced.predict_proba(x), hs.fit(y, first, "lda").predict_proba(first))


def test_the_t_estimate_solves_its_likelihood_equations():
    y, x = problem((30, 30), p=3)
    fitted = hs.fit(y, x, "qda", estimator="t", nu=4)
    rows = x[y == "a"]
    weights = (4 + 3) / (4 + fitted.distances(rows)["a"].to_numpy())
    centre = weights @ rows / weights.sum()
    assert_close(fitted.means.loc["a"], centre, 1e-10)
    scatter = (rows - centre).T * weights @ (rows - centre) / 30
    assert_close(fitted.log_determinants["a"], np.linalg.slogdet(scatter)[1], 1e-10)


@pytest.mark.parametrize("method", ["lda", "qda", "distance"])
def test_mcd_ignores_gross_outliers_and_the_order_of_rows(method):
    y, x = problem((60, 60), p=2, shift=0)
    x += 3 * (y == "b")[:, None]
    spoilt = x.copy()
    spoilt[np.flatnonzero(y == "a")[:10]] += 40
    robust = hs.fit(y, spoilt, method, estimator="mcd")
    assert robust.evaluate(y, x).error_rate < 0.06
    assert_close(robust.means, [[0, 0], [3, 3]], 0.4)
    reversed_fit = hs.fit(y[::-1], spoilt[::-1], method, estimator="mcd")
    assert_close(reversed_fit.predict_proba(x), robust.predict_proba(x))


def test_options_that_need_full_rank_say_so():
    with pytest.raises(SingularCovarianceError, match="24 rows for 30 features"):
        hs.fit(*problem(), "lda", estimator="t")
    with pytest.raises(DataError, match="full rank"):
        hs.fit(*problem(), "qda", prediction="predictive")
    with pytest.raises(OptionError, match="at most 2"):
        hs.fit(*problem(), "lda", n_components=3)


def test_costs_move_the_call_and_not_the_posterior():
    fitted = hs.fit(list("AABB"), [0, 2, 4, 6], "lda", costs={"A": 1, "B": 10})
    assert_close(fitted.predict_proba([2])["A"], special.expit(2))
    assert list(fitted.predict([2, 1.5])) == ["B", "A"]


@pytest.mark.parametrize("method", ["lda", "mfa"])
def test_khan_test_errors(method, khan):
    fitted = hs.fit(khan.endog, khan.exog, method)
    assert fitted.evaluate(khan.test_endog, khan.test_exog).n_errors <= 2


@every_method
def test_fifty_thousand_features_need_little_memory(method):
    y, x = problem((25, 25, 25, 25), p=50_000)
    tracemalloc.start()
    hs.fit(y, x, method).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e8
