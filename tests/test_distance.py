import numpy as np
import pytest
from helpers import assert_close, class_covariances, notes_of, problem
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import rbf_kernel
from study_helpers import Study, assert_loo_is_refitting, assert_near, assert_same, normal_study

import hdlssstat as hs
from hdlssstat.validation.oracles import naive
from hdlssstat.validation.oracles.gaussian import class_means
from hdlssstat.validation.problems import UNBALANCED


def test_the_summary_says_when_rows_are_few_or_boxs_m_cannot_choose():
    few = hs.fit(*problem((5, 5), p=3), "distance")
    assert "Fewer than 5 rows for each of the 3 features" in notes_of(few)
    wide = hs.fit(*problem(), "distance", covariance="test")
    assert "cannot be run" in notes_of(wide)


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


def test_the_parts_of_a_euclidean_call_have_no_units():
    t = Study(UNBALANCED)
    usual, tiny = (hs.fit(t.y, x, "distance", covariance="identity") for x in (t.x, t.x / 2**14))
    assert_near(tiny.explain(t.new / 2**14), usual.explain(t.new), 1e-10)


def test_a_kernels_width_leaves_out_copies():
    t = Study(UNBALANCED)
    x, y = np.tile(t.x, (2, 1)), np.tile(t.y, 2)
    gamma = 1 / np.median(pdist(t.x, "sqeuclidean"))
    members = [t.x[t.y == label] for label in t.classes]
    own = [rbf_kernel(g, gamma=gamma).mean() for g in members]
    shared = np.column_stack([rbf_kernel(t.new, g, gamma).mean(axis=1) for g in members])
    fitted = hs.fit(y, x, "distance", kernel="rbf", groups=False, calibrate=False)
    assert_near(fitted.distances(t.new), 1 - 2 * shared + own, 1e-10)


def test_with_the_diagonal_target_components_are_of_the_correlations():
    t = Study(UNBALANCED)
    pooled = naive.covariances(t.codes, t.x)[1]
    sd = np.sqrt(pooled.diagonal())
    values, vectors = np.linalg.eigh(pooled / np.outer(sd, sd))
    axes = (vectors / np.sqrt(values))[:, -2:] / sd[:, None]
    expected = cdist(t.new @ axes, class_means(t.codes, t.x) @ axes, "sqeuclidean")
    fitted = t.fit("distance", components=2, target="diagonal", calibrate=False)
    assert_near(fitted.distances(t.new), expected, 1e-10)


@pytest.mark.parametrize("p", [4, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "options",
    [
        {"shrinkage": 0},
        {"shrinkage": 0, "covariance": "separate"},
        {"covariance": "identity"},
        {"covariance": "diagonal"},
        {"components": 3},
        {"shrinkage": 0.3, "weights": ...},
        *({"kernel": name} for name in ("linear", "rbf", "laplacian", "polynomial", np.inner)),
    ],
    ids=lambda options: ", ".join(options),
)
def test_leave_one_out_equals_refitting_under_every_option(p, options):
    options = {name: np.arange(p) if value is ... else value for name, value in options.items()}
    y, x = problem(p=p)
    assert_loo_is_refitting(y, x, method="distance", **options)
    assert "Error rate" in str(hs.fit(y, x, "distance", **options).summary())


def test_separate_singular_covariances_get_their_generalised_inverses():
    (y, x), new = problem(p=40), problem(p=40, seed=1)[1]
    gaps = [new - x[y == k].mean(axis=0) for k in "abc"]
    inverses = [np.linalg.pinv(own, 1e-10) for own in class_covariances(y, x)[0]]
    expected = [(d @ inverse * d).sum(axis=1) for d, inverse in zip(gaps, inverses, strict=True)]
    fitted = hs.fit(y, x, "distance", shrinkage=0, covariance="separate")
    assert_close(fitted.distances(new), np.transpose(expected), 1e-9)
