"""q-values are as robust as the rule, and control the false discovery rate."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_close
from scipy import sparse, stats
from study_helpers import assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.assessment.selection import feature_q_values
from hdlssstat.validation.oracles import differences
from hdlssstat.validation.oracles.texts import note, refusal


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


@pytest.mark.parametrize("options", [{"max_features": 5}, {}])
def test_a_skewed_marker_gets_the_q_value_that_its_ranks_earn(options):
    y, z = shifted((40, 40), 1.3, p=300)
    x = np.exp(2.5 * z)
    table = hs.fit(y, x, **options).selected_features
    markers = table.index[table.index < 10]
    by_ranks = stats.false_discovery_control(stats.kruskal(x[y == 0], x[y == 1]).pvalue)
    assert len(markers) >= 4
    assert f_tests(y, x)[markers].max() > 0.2
    # Simes's rule at most doubles a p-value.
    assert (table.loc[markers, "q_value"] / by_ranks[markers]).round(9).max() <= 2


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


@pytest.mark.parametrize("groups", [False, np.arange(40) // 2])
@pytest.mark.parametrize("least", [0, -2])
def test_sparse_input_gets_the_dense_q_values(groups, least):
    y, z = shifted((12, 28), 1.5, p=60)
    random = np.random.default_rng(1)
    x = (np.round(np.exp(z), 1) + least) * (random.random(z.shape) < np.linspace(1, 0, 60))
    expected = q_values(y, x, groups)
    assert np.nanmin(expected) < 0.05
    assert_close(q_values(y, sparse.csr_array(x), groups), expected)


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
