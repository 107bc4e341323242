"""Default fits have no cliff and no false certainty, and their summaries say what is so."""

import numpy as np
import pytest
from helpers import assert_close, every_method, problem
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

import hdlssstat as hs
from hdlssstat.errors import OptionError
from hdlssstat.procedure.folds import levelled_folds

WIDE_RULES = ["lda", "qda", "distance", "mfa"]
seeds = st.integers(0, 10_000)


def shifted(counts, p, informative=0, seed=0):
    """Classes 0 and 1 of standard normal features, the first few of which differ by 1."""
    y = np.repeat([0, 1], counts)
    x = np.random.default_rng(seed).normal(size=(len(y), p))
    x[:, :informative] += y[:, None]
    return y, x


def notes(fitted):
    return " ".join(fitted.summary().notes)


# No cliff.


@pytest.mark.parametrize("rows", [13, 14, 15])
def test_a_class_of_wines_that_just_has_full_rank_does_no_harm(rows):
    x, y = load_wine(return_X_y=True)
    random = np.random.default_rng(0)
    chosen = [random.permutation(np.flatnonzero(y == k))[:n] for k, n in enumerate([rows, 30, 30])]
    train = np.isin(np.arange(len(y)), np.concatenate(chosen))
    assert hs.fit(y[train], x[train]).evaluate(y[~train], x[~train]).error_rate < 0.1


@pytest.mark.parametrize(("method", "rows"), [("lda", 26), ("distance", 26), ("qda", 51)])
def test_the_error_has_no_spike_at_full_rank(method, rows):
    """The best possible error is 0.057, and without shrinkage these rules miss over a third."""
    test = shifted([500, 500], 50, 10, seed=99)
    fits = [hs.fit(*shifted([rows, rows], 50, 10, seed), method) for seed in range(4)]
    true = np.mean([fit.evaluate(*test).error_rate for fit in fits])
    assert true < 0.15
    assert np.mean([fit.error_estimate.error_rate for fit in fits]) == pytest.approx(true, abs=0.06)


@pytest.mark.parametrize("is_redundant", [False, True])
def test_shrinkage_fades_out_with_no_step(is_redundant):
    def intensity(rows):
        y, x = shifted([20, rows - 20], 40)
        if is_redundant:
            x[:, 0] = x[:, 1] + x[:, 2]
        return hs.fit(y, x, "lda", calibrate=False).shrinkage

    found = np.array([intensity(rows) for rows in range(38, 86)])
    assert found[0] > 0.8
    assert np.abs(np.diff(found)).max() < 0.1
    independent = 39 if is_redundant else 40
    assert (found > 0).tolist() == [rows - 2 < 2 * independent for rows in range(38, 86)]


# No false certainty.


@pytest.mark.parametrize("method", ["nsc", *WIDE_RULES])
def test_posteriors_on_noise_stay_near_the_prior(method):
    new = shifted([100, 100], 2000, seed=99)[1]
    fits = [hs.fit(*shifted([30, 30], 2000, seed=seed), method) for seed in range(3)]
    largest = np.concatenate([fit.predict_proba(new).max(axis=1) for fit in fits])
    assert largest.mean() < 0.62
    assert largest.max() < 0.99


@given(seeds, st.sampled_from([0.001, 0.01, 1000]))
def test_a_euclidean_rule_is_as_sure_in_any_units(seed, factor):
    y, x = problem(seed=seed)
    plain, scaled = (hs.fit(y, x * c, "distance", covariance="identity") for c in (1, factor))
    assert_close(scaled.predict_proba(), plain.predict_proba(), 1e-6)


@pytest.mark.parametrize("options", [{"kernel": "rbf"}, {"covariance": "identity"}])
def test_distance_rules_are_as_sure_as_they_are_right(options):
    (y, x), (truth, new) = shifted([50, 50], 200, 10), shifted([500, 500], 200, 10, seed=1)
    test = hs.fit(y, x / 100, "distance", **options).evaluate(truth, new / 100)
    assert test.error_rate < 0.2
    assert 1 - test.posterior.max(axis=1).mean() == pytest.approx(test.error_rate, abs=0.07)


@given(seeds, st.sampled_from(WIDE_RULES), st.floats(0.05, 0.6))
def test_priors_act_on_calibrated_posteriors_by_bayes_rule(seed, method, first):
    y, x = problem(seed=seed)
    priors = np.array([first, 0.3, 0.7 - first])
    odds = hs.fit(y, x, method, priors="equal").predict_proba().to_numpy() * priors
    found = hs.fit(y, x, method, priors=list(priors)).predict_proba()
    assert_close(found, odds / odds.sum(axis=1, keepdims=True), 1e-6)


def test_a_given_rule_is_told_when_it_is_too_sure_and_can_be_calibrated():
    (y, x), test = shifted([30, 30], 2000), shifted([100, 100], 2000, seed=1)
    textbook, calibrated = (hs.fit(y, x, "nsc", threshold=0, calibrate=c) for c in ("auto", True))
    assert "too sure" in notes(textbook)
    assert "too sure" not in notes(calibrated)
    assert calibrated.evaluate(*test).log_loss < 0.8 < 1 < textbook.evaluate(*test).log_loss


@pytest.mark.parametrize("options", [{}, {"priors": [0.9, 0.1]}, {"costs": [1, 9]}])
def test_a_rule_whose_model_holds_is_not_called_too_sure(options):
    assert "too sure" not in notes(hs.fit(*shifted([200, 200], 3, 2), "lda", **options))


def test_without_calibration_a_tuned_rule_is_the_given_rule():
    y, x = problem()
    tuned = hs.fit(y, x, "nsc", calibrate=False)
    textbook = hs.fit(y, x, "nsc", threshold=tuned.threshold).predict_proba()
    assert_close(tuned.predict_proba(), textbook)
    assert (hs.fit(y, x, "nsc").predict_proba() - textbook).abs().max(axis=None) > 0.01


@pytest.mark.parametrize("value", ["yes", 1, None])
def test_calibrate_takes_nothing_else(value):
    with pytest.raises(OptionError, match="True or False"):
        hs.fit(*problem(), "lda", calibrate=value)


# A rare class.


@pytest.mark.parametrize("method", WIDE_RULES)
def test_a_rare_class_is_called_under_equal_priors(method):
    test = shifted([100, 100], 2000, 50, seed=99)
    fits = [hs.fit(*shifted([95, 5], 2000, 50, seed), method, priors="equal") for seed in range(3)]
    # The uncalibrated rules never call it, for a balanced error of 0.5.
    assert np.mean([fit.evaluate(*test).balanced_error for fit in fits]) < 0.3


@pytest.mark.parametrize("method", ["auto", "nsc", "lda"])
def test_the_verdict_sees_a_strong_classifier_of_a_rare_class(method):
    assert "do not show" not in notes(hs.fit(*shifted([108, 12], 500, 20), method))


def test_a_class_that_is_never_called_gets_a_remedy_that_works():
    y, x = shifted([190, 10], 1, 1)
    assert "called '1'. If missing that class matters" in notes(hs.fit(y, x, "lda"))
    for remedy in ({"priors": "equal"}, {"costs": [1, 19]}):
        assert "No held-out row" not in notes(hs.fit(y, x, "lda", **remedy))


def test_the_verdict_measures_against_the_cheapest_guess():
    fitted = hs.fit(*shifted([45, 15], 5), "lda", costs=[1, 10])
    assert "always calling '1' (cost 0.750)" in notes(fitted)


@pytest.mark.parametrize(
    ("options", "stakes"), [({"costs": [1, 9]}, [1, 9]), ({"priors": "equal"}, [1 / 54, 1 / 6])]
)
def test_tuning_minimises_the_users_cost(options, stakes):
    moved = 0
    for seed in range(3):
        y, x = shifted([54, 6], 60, 5, seed)
        tuned = hs.fit(y, x, "nsc", folds=len(y), **options)
        grid = tuned.path["threshold"].to_numpy()
        missed = [hs.fit(y, x, "nsc", threshold=t, **options).loo().missed[0] for t in grid]
        risks, errors = np.round(missed @ np.take(stakes, y), 9), np.sum(missed, axis=1)
        assert tuned.threshold == grid[risks == risks.min()].max()
        moved += tuned.threshold != grid[errors == errors.min()].max()
    assert moved


# Estimates and intervals.


@pytest.mark.slow
def test_the_interval_covers_chance_on_noise():
    fits = (hs.fit(*shifted([20, 20], 500, seed=seed), "nsc") for seed in range(50))
    limits = np.array([fit.error_estimate.conf_int() for fit in fits])
    assert np.mean((limits[:, 0] <= 0.5) & (limits[:, 1] >= 0.5)) >= 0.9


@every_method
@pytest.mark.slow
def test_four_rows_a_class_of_noise_are_missed_half_the_time(method):
    fits = (hs.fit(*shifted([4, 4], 200, seed=seed), method) for seed in range(20))
    # Three standard errors. Leave-one-out gives 0.75 or more.
    assert np.mean([fit.error_estimate.error_rate for fit in fits]) == pytest.approx(0.5, abs=0.14)


@given(st.lists(st.integers(2, 25), min_size=2, max_size=4), st.integers(2, 10), st.integers(1, 3))
def test_levelled_folds_all_train_on_the_same_class_sizes(counts, count, copies):
    y, x = (np.repeat(part, copies, axis=0) for part in problem(counts, p=2))
    groups = np.arange(len(y)) // copies
    sample = hs.Model(y, x, groups=groups if copies > 1 else None).sample
    folds = levelled_folds(sample, count)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    assert len({tuple(np.bincount(np.delete(sample.y, fold.absent))) for fold in folds}) == 1
    for fold in folds:
        assert not set(groups[fold.test]) & set(np.delete(groups, fold.absent))


# No noise endorsed.


def test_no_gene_of_noise_looks_established():
    fits = [hs.fit(*shifted([30, 30], 2000, seed=seed), "nsc") for seed in range(5)]
    listed = [fit for fit in fits if len(fit.selected_features)]
    assert listed
    for fit in listed:
        assert fit.selected_features["q_value"].min() > 0.05
        assert "chance alone could give this list" in notes(fit)
    assert np.mean([fit.selected_features["stability"][:5].mean() for fit in listed]) < 0.8


def test_real_genes_do_look_established():
    top = hs.fit(*shifted([60, 60], 500, 5), "nsc").selected_features[:5]
    assert sorted(top.index) == list(range(5))
    assert top["q_value"].max() < 0.01
