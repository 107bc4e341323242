"""An assessment's measures and intervals, at their edges and for ordered classes."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem
from scipy.stats import binomtest
from study_helpers import Study, assert_near, assert_same

import hdlssstat as hs
from hdlssstat.errors import UndefinedError
from hdlssstat.validation.designs import THREE_WITH_TIES, TWO_WITH_TIES
from hdlssstat.validation.oracles.measures import Measures
from hdlssstat.validation.oracles.splits import linear_posteriors
from hdlssstat.validation.oracles.texts import refusal
from hdlssstat.validation.problems import TWO_CLASSES


def test_identical_replicates_are_worth_one_row_each():
    y, x = problem((12, 12), p=3, shift=0.2)
    patients = np.repeat(np.arange(24), 5)
    copied = hs.fit(y[patients], x[patients], "lda", groups=patients).loo()
    single = hs.fit(y, x, "lda").loo()
    assert 0 < single.n_errors == copied.n_errors / 5
    assert_close(copied.conf_int(), single.conf_int())


def test_a_large_test_sets_risks_fall_in_ten_groups():
    t = Study(TWO_WITH_TIES)
    place = np.arange(200)
    truth, new = t.codes[place % len(t.y)], t.x[place % len(t.y)] + place[:, None] / 301
    expected = Measures(truth, linear_posteriors(t.codes, t.x, new, t.prior)[None], False)
    actual = t.fit("lda").evaluate(t.classes[truth], new, positive="B")
    assert_near(actual.risk_calibration, expected.risk_groups(1), 1e-8)


def test_a_measure_that_lacks_a_class_or_batches_says_so():
    t = Study(THREE_WITH_TIES)
    fitted, own = t.fit("lda"), t.new_y == "B"
    test, one_class = fitted.evaluate(t.new_y, t.new), fitted.evaluate(t.new_y[own], t.new[own])
    no_case = t.fit("lda", positive="B").evaluate(t.new_y[~own], t.new[~own])
    pair = hs.fit([0, 0, 0, 1, 1, 1], [[-2], [-1], [0], [0], [1], [2]], "lda")
    far = pair.evaluate([0, 1, 0, 1], [[-9], [9], [-10], [10]], allow_shift=True)
    assert_same(far.metrics[-2:].isna(), np.ones((2, 3)))  # calibration, where every risk is 0 or 1
    assert "both positive rows and others" in refusal(lambda: one_class.roc)
    assert "both positive rows and others" in refusal(lambda: no_case.roc)
    assert "No batches" in refusal(lambda: test.by_batch)


def test_a_posterior_of_one_is_in_the_top_tenth():
    # Evaluate the rows that are called with over 0.9, and a far row with the wrong label.
    t = Study(TWO_CLASSES)
    fitted = t.fit("lda")
    sure = t.x[fitted.predict_proba().max(axis=1) > 0.9]
    x = np.vstack([sure, sure[0] + 60 * (sure[0] - t.x.mean(axis=0))])
    with warnings.catch_warnings(action="ignore", category=hs.errors.UnlikeRowWarning):
        posterior = fitted.predict_proba(x, allow_shift=True).to_numpy()
        codes = np.r_[posterior[:-1].argmax(axis=1), posterior[-1].argmin()]
        found = fitted.evaluate(t.classes[codes], x, allow_shift=True).calibration_error
    assert posterior[-1].max() == 1  # the far row's posterior
    assert_near(found, abs(posterior.max(axis=1).sum() - len(sure)) / len(x), 1e-10)


def test_the_intervals_of_a_rule_without_features_reach_its_known_rates():
    y, x = np.repeat([0, 1], 30), np.random.default_rng(3).normal(size=(60, 50))
    fitted = hs.fit(y, x, "nsc", threshold=1)
    assert set(fitted.predict(x)) == {0}
    found = fitted.error_estimate.metrics
    assert found.loc["sensitivity", "estimate"] > 0.2  # some folds keep a feature
    assert found.loc["sensitivity", "lower"] == 0
    assert found.loc["specificity", "upper"] == 1


def test_the_errors_interval_has_the_level_that_was_asked_for():
    y, x = problem((20, 20), p=4, shift=0.5)
    found = hs.fit(y[::2], x[::2], "lda").evaluate(y[1::2], x[1::2])
    assert_close(found.conf_int(0.2), binomtest(int(found.n_errors), 20).proportion_ci(0.8))


GRADES = np.array(["low", "mid", "high", "worst"])


def graded(noise, n=80, grades=GRADES, rows=slice(None), **options):
    codes = np.arange(n) % 4
    y = pd.Categorical.from_codes(codes, grades, ordered=True)
    fitted = hs.fit(y, np.c_[codes + np.linspace(-0.3, 0.3, n)], "lda", groups=False)
    x = np.c_[codes + noise * np.random.default_rng(0).normal(size=n)]
    return fitted.evaluate(y[rows], x[rows], allow_shift=True, **options)


def test_it_is_among_the_metrics_and_in_the_summary():
    found = graded(0.8)
    assert_close(found.metrics.loc["weighted_kappa"], found.kappa("quadratic"))
    assert f"{found.kappa().estimate:.3f} ({found.kappa().lower:.3f}" in str(found.summary())


def test_copies_in_a_group_add_nothing():
    twice = np.repeat(np.arange(80), 2)
    assert_close(graded(0.8, rows=twice, groups=twice).kappa(), graded(0.8).kappa(), 0.003)


def test_it_needs_an_order_and_two_classes():
    one_class = graded(0.8, rows=slice(0, None, 4))
    assert np.isnan(one_class.kappa()).all()
    assert "Weighted kappa is undefined" in str(one_class.summary())
    with pytest.raises(UndefinedError, match="ordered=True"):
        hs.fit(list("aaabbb"), np.c_[:6], "lda").loo().kappa()
