"""LDA, QDA and the distance rule at their edges."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_close, notes_of, problem
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import rbf_kernel
from study_helpers import assert_near, assert_same, normal_study

import hdlssstat as hs
from hdlssstat.errors import SingularCovarianceError
from hdlssstat.validation.oracles import naive
from hdlssstat.validation.oracles.gaussian import class_means
from hdlssstat.validation.oracles.texts import refusal


def test_the_summary_gives_the_intensity_and_says_where_rank_or_rows_are_lacking(iris):
    fitted = hs.fit(*problem(p=40), "lda")
    assert f"{fitted.shrinkage:.3g} (analytic)" in str(fitted.summary())
    summed = iris[0], iris[1].assign(total=iris[1].sum(axis=1))
    for data, method, options, words in (
        (summed, "lda", {"shrinkage": 0}, "rank 4 for 5 features"),
        (problem((5, 5), p=3), "distance", {}, "Fewer than 5 rows for each of the 3 features"),
        (problem(), "distance", {"covariance": "test"}, "cannot be run"),
    ):
        assert words in notes_of(hs.fit(*data, method, **options))


@pytest.mark.parametrize("method", ["lda", "qda"])
@pytest.mark.parametrize("estimator", ["t", "mcd"])
def test_robust_estimates_depend_on_no_unit_origin_or_order(method, estimator):
    t = normal_study((15, 17), 2, seed=8)
    t.x[::8] += 12
    expected = t.fit(method, estimator=estimator).predict_proba(t.new)
    x, new = (np.insert(rows * [1e-7, 1e7] + [1e-4, 0], 1, 3, axis=1) for rows in (t.x, t.new))
    fitted = hs.fit(t.y[::-1], x[::-1], method, estimator=estimator)
    assert_near(fitted.predict_proba(new), expected, 1e-8)


def test_a_constant_class_is_refused_where_its_covariance_is_needed():
    y, x = problem((12, 12), 6)
    fit = partial(hs.fit, y, np.where(y[:, None] == "a", 1, x))
    assert "is zero" in refusal(partial(fit, "distance", covariance="separate", shrinkage=0))
    assert "needs rank 2" in refusal(partial(fit, "rank", pooling=0))


def test_one_feature_beside_a_constant_one():
    t = normal_study((14, 21), 1, seed=3)
    fit = partial(hs.fit, t.y, np.c_[0 * t.x + 7, t.x], calibrate=False)
    assert_close(fit("mfa").predict_proba(), fit("lda").predict_proba())
    linear = fit("lda")
    tables = np.column_stack([linear.structure, linear.univariate[["F", "pvalue"]]])
    assert_near(np.isnan(tables), [[1] * 3, [0] * 3], 1e-10)


def test_a_singular_class_is_named_and_options_that_need_full_rank_say_so():
    x = [(0, 0), (1, 1), (2, 2), (5, 1), (6, 3), (8, 2)]
    assert hs.fit(list("AAABBB"), x, "qda").shrinkage["A"] > 0
    with pytest.raises(SingularCovarianceError, match=r"'A'.*rank 1"):
        hs.fit(list("AAABBB"), x, "qda", shrinkage=0)
    assert "24 rows for 30 features" in refusal(partial(hs.fit, *problem(), "lda", estimator="t"))
    assert "at most 2" in refusal(partial(hs.fit, *problem(), "lda", n_components=3))


def test_boxs_m_needs_full_rank_in_each_class():
    t = normal_study((7, 8), 2, seed=10)
    order = np.argsort(t.codes, kind="stable")
    y, x = t.y[order], t.x[order] * np.where(t.codes[order], 100, 1)[:, None]
    for start, columns, expected in (
        (4, [0, 1], "separate"),  # three rows in the first class
        (5, [0, 1], "pooled"),
        (0, [0, 1, 1], "pooled"),
    ):
        fitted = hs.fit(y[start:], x[start:, columns], "distance", covariance="test")
        assert_same(fitted.covariance, expected)
        assert_same(np.isnan(fitted.box_m.pvalue), expected == "pooled")


def test_the_parts_of_a_euclidean_call_have_no_units(tall):
    usual = tall.fit("distance", covariance="identity")
    tiny = hs.fit(tall.y, tall.x / 2**14, "distance", covariance="identity")
    assert_near(tiny.explain(tall.new / 2**14), usual.explain(tall.new), 1e-10)


def test_a_kernels_width_leaves_out_copies(tall):
    x, y = np.tile(tall.x, (2, 1)), np.tile(tall.y, 2)
    gamma = 1 / np.median(pdist(tall.x, "sqeuclidean"))
    members = [tall.x[tall.y == label] for label in tall.classes]
    own = [rbf_kernel(g, gamma=gamma).mean() for g in members]
    shared = np.column_stack([rbf_kernel(tall.new, g, gamma).mean(axis=1) for g in members])
    fitted = hs.fit(y, x, "distance", kernel="rbf", groups=False, calibrate=False)
    assert_near(fitted.distances(tall.new), 1 - 2 * shared + own, 1e-10)


def test_with_the_diagonal_target_components_are_of_the_correlations(tall):
    pooled = naive.covariances(tall.codes, tall.x)[1]
    sd = np.sqrt(pooled.diagonal())
    values, vectors = np.linalg.eigh(pooled / np.outer(sd, sd))
    axes = (vectors / np.sqrt(values))[:, -2:] / sd[:, None]
    expected = cdist(tall.new @ axes, class_means(tall.codes, tall.x) @ axes, "sqeuclidean")
    fitted = tall.fit("distance", components=2, target="diagonal", calibrate=False)
    assert_near(fitted.distances(tall.new), expected, 1e-10)


def test_separate_singular_covariances_get_their_generalised_inverses():
    (y, x), new = problem(p=40), problem(p=40, seed=1)[1]
    gaps = [new - x[y == k].mean(axis=0) for k in "abc"]
    inverses = [np.linalg.pinv(np.cov(x[y == k].T), 1e-10) for k in "abc"]
    expected = [(d @ inverse * d).sum(axis=1) for d, inverse in zip(gaps, inverses, strict=True)]
    fitted = hs.fit(y, x, "distance", shrinkage=0, covariance="separate")
    assert_close(fitted.distances(new), np.transpose(expected), 1e-9)
