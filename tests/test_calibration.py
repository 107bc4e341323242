"""Default fits have no cliff and no false certainty, and their summaries say what is so."""

import numpy as np
import pytest
from helpers import assert_close, every_method, marked, notes_of, problem
from hypothesis import given
from hypothesis import strategies as st
from study_helpers import Study, assert_near

import hdlssstat as hs
from hdlssstat.validation.problems import SMALL, UNBALANCED

WIDE_RULES = ["lda", "qda", "distance", "mfa"]


def shifted(counts, p, informative=0, seed=0):
    """Classes 0 and 1 of standard normal features, the first few of which differ by 1."""
    return marked(np.repeat([0, 1], counts), p, informative, seed=seed)


# No cliff.


@pytest.mark.parametrize(("method", "rows"), [("lda", 26), ("distance", 26), ("qda", 51)])
def test_the_error_has_no_spike_at_full_rank(method, rows):
    """The best possible error is 0.057, and without shrinkage these rules miss over a third."""
    test = shifted([500, 500], 50, 10, seed=99)
    fits = [hs.fit(*shifted([rows, rows], 50, 10, seed), method) for seed in range(4)]
    true = np.mean([fit.evaluate(*test).error_rate for fit in fits])
    assert true < 0.15
    assert np.mean([fit.error_estimate.error_rate for fit in fits]) == pytest.approx(true, abs=0.06)


# No false certainty.


@pytest.mark.parametrize("method", ["nsc", *WIDE_RULES])
def test_posteriors_on_noise_stay_near_the_prior(method):
    new = shifted([100, 100], 2000, seed=99)[1]
    fits = [hs.fit(*shifted([30, 30], 2000, seed=seed), method) for seed in range(40)]
    largest = np.concatenate([fit.predict_proba(new).max(axis=1) for fit in fits])
    assert largest.mean() < 0.62
    assert largest.max() < 0.99


@pytest.mark.parametrize("options", [{"kernel": "rbf"}, {"covariance": "identity"}])
def test_distance_rules_are_as_sure_as_they_are_right(options):
    (y, x), (truth, new) = shifted([50, 50], 200, 10), shifted([500, 500], 200, 10, seed=1)
    test = hs.fit(y, x / 100, "distance", **options).evaluate(truth, new / 100)
    assert test.error_rate < 0.2
    assert 1 - test.posterior.max(axis=1).mean() == pytest.approx(test.error_rate, abs=0.07)


@pytest.mark.parametrize("steps", [[], ["standardize"]])
@given(st.integers(0, 10_000), st.sampled_from(["auto", *WIDE_RULES]), st.floats(0.05, 0.6))
def test_priors_act_on_calibrated_posteriors_by_bayes_rule(steps, seed, method, first):
    y, x = problem(seed=seed)
    priors = np.array([first, 0.3, 0.7 - first])
    even = hs.fit(y, x, method, priors="equal", preprocess=steps)
    odds = even.predict_proba().to_numpy() * priors
    found = hs.fit(y, x, method, priors=list(priors), preprocess=steps).predict_proba()
    assert_close(found, odds / odds.sum(axis=1, keepdims=True), 1e-6)


def test_a_given_rule_is_told_when_it_is_too_sure_and_can_be_calibrated():
    (y, x), test = shifted([30, 30], 2000), shifted([100, 100], 2000, seed=1)
    textbook, calibrated = (hs.fit(y, x, "nsc", threshold=0, calibrate=c) for c in ("auto", True))
    assert "too sure" in notes_of(textbook)
    assert "too sure" not in notes_of(calibrated)
    assert calibrated.evaluate(*test).log_loss < 0.8 < 1 < textbook.evaluate(*test).log_loss


# A rare class.


@pytest.mark.parametrize("method", WIDE_RULES)
def test_a_rare_class_is_called_under_equal_priors(method):
    test = shifted([100, 100], 2000, 50, seed=99)
    fits = [hs.fit(*shifted([95, 5], 2000, 50, seed), method, priors="equal") for seed in range(3)]
    # The uncalibrated rules never call it, for a balanced error of 0.5.
    assert np.mean([fit.evaluate(*test).balanced_error for fit in fits]) < 0.3


@pytest.mark.parametrize("method", ["auto", "nsc", "lda"])
def test_the_verdict_sees_a_strong_classifier_of_a_rare_class(method):
    assert "do not show" not in notes_of(hs.fit(*shifted([108, 12], 500, 20), method))


# Estimates and intervals.


@every_method
@pytest.mark.slow
def test_four_rows_a_class_of_noise_are_missed_half_the_time(method):
    fits = (hs.fit(*shifted([4, 4], 200, seed=seed), method) for seed in range(20))
    # Three standard errors. Leave-one-out gives 0.75 or more.
    assert np.mean([fit.error_estimate.error_rate for fit in fits]) == pytest.approx(0.5, abs=0.14)


# No noise endorsed.


def test_no_gene_of_noise_looks_established():
    fits = [hs.fit(*shifted([30, 30], 2000, seed=seed), "nsc") for seed in range(5)]
    listed = [fit for fit in fits if len(fit.selected_features)]
    assert listed
    for fit in listed:
        assert fit.selected_features["q_value"].min() > 0.05
        assert "chance alone could give this list" in notes_of(fit)
    assert np.mean([fit.selected_features["stability"][:5].mean() for fit in listed]) < 0.8


# What is calibrated, and how priors act on it.


@pytest.mark.parametrize("t", [Study(SMALL), Study(UNBALANCED)])
def test_what_the_package_chooses_is_calibrated_and_what_is_given_is_not(t):
    few_rows = len(t.y) - len(t.classes) < 2 * t.x.shape[1]
    settings = [
        ("nsc", {}, True),
        ("nsc", {"threshold": 0.5}, False),
        ("rank", {}, False),
        ("rank", {"preprocess": ["standardize"]}, False),
        ("rank", {"max_features": 3}, True),
        ("lda", {}, few_rows),
        ("lda", {"shrinkage": 0.3}, False),
        ("qda", {}, few_rows),
        ("distance", {}, few_rows),
        ("distance", {"covariance": "identity"}, True),
        ("mfa", {}, True),
    ]
    for method, options, calibrate in settings:
        expected = t.fit(method, calibrate=calibrate, **options).predict_proba(t.new)
        assert_near(t.fit(method, **options).predict_proba(t.new), expected, 1e-10)
