"""An assessment's measures and intervals, at their edges."""

import warnings

import numpy as np
from helpers import assert_close, problem
from scipy.stats import binomtest
from study_helpers import Study, assert_near, assert_same

import hdlssstat as hs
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
