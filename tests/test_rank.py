from functools import partial
from itertools import combinations

import numpy as np
import pytest
from helpers import assert_close, problem, quick_summary
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from scipy.stats import rankdata
from study_helpers import assert_loo_is_refitting, assert_near, assert_same

import hdlssstat as hs
from hdlssstat.errors import SingularCovarianceError
from hdlssstat.numerics.ranks import column_ranks
from hdlssstat.validation.oracles import naive, precise
from hdlssstat.validation.oracles.texts import figures, note, refusal


def test_networks():
    data = hs.simulate.networks(rewiring=0.15, n=20)
    fitted = hs.fit(data.endog, data.exog, "rank")
    assert fitted.method.metric == "hamming"
    assert fitted.evaluate(data.test_endog, data.test_exog).error_rate < 0.1
    assert_close(fitted.predict_proba(data.test_exog[0]), fitted.predict_proba(data.test_exog)[:1])


def test_the_papers_rule_needs_more_rows_than_classes_in_the_fit_and_in_its_folds():
    with pytest.raises(SingularCovarianceError, match=r"Class 'b' has 3 rows.*pooling"):
        hs.fit(*problem((9, 3, 8)), "rank", pooling=0)
    summary = hs.fit(*problem((9, 4, 8)), "rank", pooling=0).summary()
    assert "There is no held-out error" in summary.notes[0]


def test_landmarks_ignore_row_order_and_keep_the_signal():
    data = hs.simulate.location_scale(scale=1.3, n=300, p=200)
    fitted = hs.fit(data.endog, data.exog, "rank", landmarks=60)
    reversed_rows = hs.fit(data.endog[::-1], data.exog[::-1], "rank", landmarks=60)
    assert_close(fitted.predict_proba(data.test_exog), reversed_rows.predict_proba(data.test_exog))
    assert fitted.evaluate(data.test_endog, data.test_exog).error_rate < 0.05
    assert fitted.error_estimate.scheme == "10-fold cross-validation"


def test_what_is_no_dissimilarity_is_refused_beyond_rounding(small):
    table = 1000 * cdist(small.x, small.x)
    fit = partial(hs.fit, small.y, method="rank", metric="precomputed")
    for pattern in (np.eye(len(table)), -np.eye(len(table), k=1)):
        slight, plain = (np.where(pattern, pattern * e * table.max(), table) for e in (5e-8, 2e-7))
        assert_same(fit(slight).nobs, len(table))
        assert "negative dissimilarity" in refusal(partial(fit, plain))
    assert "needs features" in refusal(fit(table).typicality)


def test_both_kinds_of_profile_are_diagnosed(small):
    kinds = {"rank profiles": True, "distance profiles": False}
    table = cdist(small.x, small.x, "sqeuclidean")
    profiles = (naive.profiles(small.codes, table, table, ranks)[0] for ranks in kinds.values())
    expected = [precise.box_m(small.codes, own)[0] for own in profiles]
    for ranks in kinds.values():
        tests = small.fit("rank", ranks=ranks).diagnostics().box_m
        assert_near([tests[kind].statistic for kind in kinds], expected, 1e-10)
    given = hs.fit(small.y, cdist(small.x, small.x), "rank", metric="precomputed")
    assert list(given.diagnostics().tables) == ["separation"]


def test_separation_is_in_the_rules_metric(tall):
    fitted = tall.fit("rank", metric="manhattan")
    groups = [tall.x[tall.y == label] for label in tall.classes]
    within = [pdist(g, "cityblock").mean() for g in groups]
    between = [cdist(a, b, "cityblock").mean() for a, b in combinations(groups, 2)]
    expected = np.c_[list(combinations(within, 2)), between]
    tables = fitted.diagnostics().tables
    assert_near(tables["separation"].iloc[:, :3], expected, absolute=501e-6)
    usual = tall.fit("rank").diagnostics().tables["effective_dimension"]
    assert_near(tables["effective_dimension"], usual, absolute=501e-6)
    location = (expected @ [-0.5, -0.5, 1]).clip(0).sum()
    share = location / (location + np.abs(expected @ [0.5, -0.5, 0]).sum())
    stated = figures(note(quick_summary(fitted), "comes from location"))
    assert_near(stated, [round(100 * share)], absolute=501e-6)


def test_reduced_tables_count_only_what_was_kept(tall):
    assert_same(list(tall.fit("lda", n_components=1).transform(tall.new)), ["LD1"])
    table = tall.fit("rank", landmarks=20).diagnostics().tables["effective_dimension"]
    assert_same(table["rows"], [4, 6, 10])


PUBLISHED_ERRORS = {
    "normal-both": 0.002,
    "t5-location": 0.102,
    "t5-scale": 0.119,
    "t5-both": 0.048,
    "chi2-scale": 0.083,
    "normal-vs-t5": 0.0,
    "four-normal": 0.025,
    "four-chi2": 0.217,
    "normal-scale-3-outliers": 0.035,
    "normal-scale-5-outliers": 0.043,
    "normal-scale-7-outliers": 0.040,
    "normal-location-3-outliers": 0.044,
    "normal-location-7-outliers": 0.071,
    "normal-both-3-outliers": 0.026,
    "normal-both-7-outliers": 0.066,
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "published"), PUBLISHED_ERRORS.items())
def test_the_papers_other_scenarios(name, published):
    errors = hs.simulate.error_rates(name, repeats=100, method="rank")
    assert errors.mean() == pytest.approx(published, abs=0.015)


@given(
    counts=st.lists(st.integers(2, 6), min_size=2, max_size=4),
    metric=st.sampled_from(["sqeuclidean", "manhattan", "correlation", "hamming"]),
    ranks=st.booleans(),
    seed=st.integers(0, 999),
)
def test_leave_one_out_equals_refitting(counts, metric, ranks, seed):
    y, x = problem([*counts, 4], p=20, seed=seed, shift=0.3)
    x = np.round(x)
    x[1] = x[0]
    assert_loo_is_refitting(y, x, method="rank", metric=metric, ranks=ranks)


@given(
    st.lists(st.sampled_from([-np.inf, -2, -0.0, 0, 5e-324, 1, 1 + 2e-16, 1 + 5e-16]), min_size=1)
)
def test_ranks_are_scipys_however_close_the_values(values):
    columns = np.c_[values, values[::-1]].astype(float)
    assert np.array_equal(column_ranks(columns), rankdata(columns, axis=0))
