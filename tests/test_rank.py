import numpy as np
import pytest
from helpers import (
    assert_close,
    exact_sqeuclidean,
    plain_profile_posteriors,
    problem,
    refit_posteriors,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, chebyshev

import hdlssstat as hs
from hdlssstat.errors import DataError, SingularCovarianceError, TooLargeError

SCIPY_NAMES = {"manhattan": "cityblock"}
METRICS = ["sqeuclidean", "manhattan", "correlation", "hamming"]


@pytest.mark.parametrize("metric", [*METRICS, chebyshev])
@pytest.mark.parametrize(("ranks", "pooling"), [(True, 5), (True, 0), (False, 5)])
def test_the_five_steps(metric, ranks, pooling):
    y, x = problem(shift=0.3)
    new = problem(seed=1)[1]
    if metric == "hamming":
        x, new = np.round(x), np.round(new)
    name = SCIPY_NAMES.get(metric, metric)
    within = cdist(x, x, name) * (1 - np.eye(len(y)))
    expected = plain_profile_posteriors(y, within, cdist(new, x, name), pooling, ranks)
    fitted = hs.fit(y, x, "rank", metric=metric, ranks=ranks, pooling=pooling)
    assert_close(fitted.predict_proba(new), expected)


@pytest.mark.parametrize("p", [3, 25])
@pytest.mark.parametrize(("step", "origin"), [(1, 0), (1, 1e9), (0.1, 0), (0.1, 1e5), (1e7, 0)])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_ties_rank_as_exact_arithmetic_would(p, step, origin, container):
    y, x = problem(p=p, shift=0.4)
    x = np.round(np.round(x / 1.5) * step + origin, 1)
    x[5] = x[0]
    new = np.vstack([x[:4], np.roll(x, 1, axis=1)[:4]])
    expected = plain_profile_posteriors(y, exact_sqeuclidean(x, x), exact_sqeuclidean(new, x), 5)
    assert_close(hs.fit(y, container(x), "rank").predict_proba(container(new)), expected)


def test_whole_numbers_far_apart_keep_their_order():
    y, x = problem(p=25, shift=0.4)
    x = np.round(x)
    x[::2, 0] += 3e7
    expected = plain_profile_posteriors(y, exact_sqeuclidean(x, x), exact_sqeuclidean(x, x), 5)
    assert_close(hs.fit(y, x, "rank").predict_proba(x), expected)


@given(
    counts=st.lists(st.integers(2, 6), min_size=2, max_size=4),
    metric=st.sampled_from(METRICS),
    ranks=st.booleans(),
    seed=st.integers(0, 999),
)
def test_leave_one_out_equals_refitting(counts, metric, ranks, seed):
    y, x = problem([*counts, 4], p=20, seed=seed, shift=0.3)
    x = np.round(x)
    x[1] = x[0]
    options = {"method": "rank", "metric": metric, "ranks": ranks}
    assert_close(hs.fit(y, x, **options).loo().posterior, refit_posteriors(y, x, **options))


def test_leave_one_out_counts_past_a_byte():
    y, x = problem((300, 20), p=2, shift=0.5)
    fitted = hs.fit(y, x, "rank")
    assert_close(fitted.loo().posterior, fitted.cross_validate(320).posterior)


@pytest.mark.parametrize("metric", METRICS)
def test_sparse_metrics(metric):
    y, x = problem()
    x = np.round(x) * 0.3
    fitted = hs.fit(y, sparse.csr_array(x), "rank", metric=metric)
    dense = hs.fit(y, x, "rank", metric=metric)
    assert_close(fitted.profiles, dense.profiles)
    assert_close(fitted.transform(sparse.csr_array(x[:, ::-1])), dense.transform(x[:, ::-1]))


def test_a_precomputed_matrix_may_be_asymmetric():
    y, x = problem(shift=0.3)
    new = problem(seed=1)[1]

    def excess(u, v):
        return np.maximum(u - v, 0).sum()

    within, between = cdist(x, x, excess), cdist(new, x, excess)
    fitted = hs.fit(y, within, "rank", metric="precomputed")
    assert_close(fitted.predict_proba(between), plain_profile_posteriors(y, within, between, 5))
    assert_close(fitted.loo().posterior, refit_posteriors(y, x, method="rank", metric=excess))
    by_function = hs.fit(y, x, "rank", metric=excess)
    assert_close(fitted.cross_validate(4).posterior, by_function.cross_validate(4).posterior)
    assert "precomputed" in str(fitted.summary())


def test_similarities_are_not_taken_for_dissimilarities():
    y, x = problem()
    with pytest.raises(DataError, match="similarities"):
        hs.fit(y, np.corrcoef(x), "rank", metric="precomputed")
    with pytest.raises(DataError, match="square"):
        hs.fit(y, x, "rank", metric="precomputed")


def test_networks():
    data = hs.simulate.networks(rewiring=0.15, n=20)
    fitted = hs.fit(data.endog, data.exog, "rank")
    assert fitted.method.metric == "hamming"
    assert fitted.evaluate(data.test_endog, data.test_exog).error_rate < 0.1
    assert_close(fitted.predict_proba(data.test_exog[0]), fitted.predict_proba(data.test_exog)[:1])


def test_the_papers_rule_needs_more_rows_than_classes():
    with pytest.raises(SingularCovarianceError, match=r"Class 'b' has 3 rows.*pooling"):
        hs.fit(*problem((9, 3, 8)), "rank", pooling=0)


def test_a_failure_inside_the_folds_is_explained_in_the_summary():
    summary = hs.fit(*problem((9, 4, 8)), "rank", pooling=0).summary()
    assert "There is no held-out error" in summary.notes[0]


def test_a_flat_row_has_no_correlation():
    y, x = problem()
    x[7] = 2
    with pytest.raises(DataError, match="Row 7"):
        hs.fit(y, x, "rank", metric="correlation")


@pytest.mark.parametrize(("name", "published"), [("normal-scale", 0.019), ("t5-location", 0.102)])
def test_published_simulations(name, published):
    draws = [hs.simulate.scenario(name, seed=seed) for seed in range(40)]
    errors = [
        hs.fit(d.endog, d.exog, "rank").evaluate(d.test_endog, d.test_exog).error_rate
        for d in draws
    ]
    assert np.mean(errors) == pytest.approx(published, abs=0.015)


def test_landmarks_ignore_row_order_and_keep_the_signal():
    data = hs.simulate.location_scale(scale=1.3, n=300, p=200)
    fitted = hs.fit(data.endog, data.exog, "rank", landmarks=60)
    reversed_rows = hs.fit(data.endog[::-1], data.exog[::-1], "rank", landmarks=60)
    assert_close(fitted.predict_proba(data.test_exog), reversed_rows.predict_proba(data.test_exog))
    assert fitted.evaluate(data.test_endog, data.test_exog).error_rate < 0.05
    assert fitted.error_estimate.scheme == "10-fold cross-validation"


def test_too_many_rows_are_refused_with_the_remedy():
    rows = np.arange(2_000_000)
    with pytest.raises(TooLargeError, match=r"GB.*landmarks"):
        hs.fit(rows % 2, rows * 0.5, "rank")


@pytest.mark.parametrize("ranks", [True, False])
def test_the_only_row_that_differs_gets_the_priors_when_it_is_left_out(ranks):
    y, x = np.repeat([0, 1], [7, 5]), np.ones((12, 30))
    x[3] = np.arange(30)
    held_out = hs.fit(y, x, "rank", ranks=ranks, groups=False).loo()
    assert_close(held_out.posterior.iloc[3], [7 / 12, 5 / 12])
