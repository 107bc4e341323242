"""Rows that are not independent: replicates, and batches."""

import pickle
from unittest import mock

import numpy as np
import pytest
from helpers import every_method_lasso_slow, notes_of, problem

import hdlssstat as hs
from hdlssstat.inputs import subjects
from hdlssstat.validation.oracles.limits import lowered


def replicated(noise, seed=0):
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(20), 3)
    x = random.normal(size=(20, 1000))[subject] + noise * random.normal(size=(60, 1000))
    return subject % 2, x, subject


def two_sites(seed, signal=0.0, size=30, share=0.8, p=300):
    """Each site has its own mean in every feature, and `share` of its rows from one class."""
    site, place = np.divmod(np.arange(2 * size), size)
    y = np.where(place < share * size, site, 1 - site)
    x = np.random.default_rng(seed).normal(size=(len(y), p))
    x += np.random.default_rng(99).normal(size=(2, p))[site]
    x[:, :20] += signal * y[:, None]
    return y, x, np.array(["north", "south"])[site]


def test_replicates_are_sought_once_and_only_when_rows_are_held_out():
    y, x, _ = replicated(0.2)
    with mock.patch.object(subjects, "find_replicates", wraps=subjects.find_replicates) as search:
        fitted = hs.fit(y, x, "lda", calibrate=False)
        fitted.predict(x)
        assert search.call_count == 0
        assert len(set(fitted.loo().fold[0])) == 20
        fitted.summary()
        assert search.call_count == 1


def test_a_fit_that_was_pickled_before_any_fold_still_groups_its_replicates():
    y, x, _ = replicated(0.2)
    fitted = pickle.loads(pickle.dumps(hs.fit(y, x, "rank")))
    assert len(set(fitted.loo().fold[0])) == 20


def test_coincidences_tight_classes_and_independent_rows_are_left_alone(iris, khan):
    random = np.random.default_rng(0)
    y = np.arange(40) % 4
    tight = random.normal(size=(4, 500))[y] + 0.1 * random.normal(size=(40, 500))
    rare = (random.random((40, 200)) < 0.005).astype(float)
    for study in (iris, (khan.test_endog, khan.test_exog), (y, tight), (y, rare)):
        assert not hs.fit(*study, "distance").checks.loc["replicates", "fired"]
    fitted = hs.fit(*problem(p=120, shift=0.15), "nsc", threshold=0)
    assert fitted.loo().fold.max() == 24
    assert "No replicates" in fitted.checks.loc["replicates", "finding"]


@every_method_lasso_slow
def test_a_batch_that_is_tied_to_class_gets_no_credit(method):
    y, x, site = two_sites(2)
    fitted = hs.fit(y, x, method, batch=site)
    assert fitted.error_estimate.metrics.loc["auc", "lower"] < 0.5
    assert fitted.checks.loc["batch", "fired"]
    assert "do not show" in notes_of(fitted)
    # With the mix reversed, a rule that had learned the batch would give the true class 0.32.
    # Calls cannot show it, as a rule without features makes one call for a whole batch.
    y, x, site = two_sites(1, size=200, share=0.2)
    risks = fitted.predict_proba(x, batch=site).to_numpy()[np.arange(len(y)), y]
    assert abs(risks.mean() - 0.5) < 0.09  # half way there


def test_no_member_is_chosen_for_knowing_the_batch():
    """Each site has factors of its own, which outlast alignment and make its rows neighbours."""
    y, x, site = two_sites(0, size=60, share=0.85)
    random = np.random.default_rng(0)
    factors = random.normal(size=(2, 3, x.shape[1]))[(site == site[0]) * 1]
    x += np.einsum("if,ifj->ij", random.normal(size=(len(y), 3)), factors)
    assert "no signal" in hs.fit(y, x, batch=site, groups=False).signal


def test_a_feature_that_differs_only_between_batches_is_not_used():
    y, x, site = two_sites(0, signal=1, p=60)
    x[:, -20:] = np.random.default_rng(0).normal(9, 3, (2, 20))[(site == site[0]) * 1]
    fitted = hs.fit(y, x, batch=site)
    assert max(fitted.required_features) < 40


@pytest.mark.parametrize("n_batches", [2, 12])
def test_on_noise_folds_that_share_an_alignment_err_as_those_that_redo_it(n_batches):
    gaps = []
    for seed in range(4):
        random, batch = np.random.default_rng(seed), np.arange(48) % n_batches
        y = random.random(48) < np.where(batch % 2, 0.7, 0.3)
        x = random.normal(size=(48, 7000)) + random.normal(size=(n_batches, 7000))[batch]
        shared = hs.fit(y, x, batch=batch, groups=False).members["error"].filter(regex="LDA|Shr")
        with lowered(THREADED_CELLS=np.inf):
            redone = hs.fit(y, x, batch=batch, groups=False).members["error"]
        gaps.append(shared - redone[shared.index])
    assert 0 < np.abs(np.mean(gaps, axis=0)).max() < 0.05


@pytest.mark.parametrize("method", ["auto", "nsc"])
def test_batches_that_are_also_groups_get_no_offset_for_an_effect_that_alignment_removes(method):
    random, y, site = np.random.default_rng(0), np.arange(660) % 2, np.arange(660) // 2 % 3
    x = random.normal(size=(660, 200)) + 2 * random.normal(size=(3, 200))[site]
    x[:, :10] += y[:, None]
    fitted = hs.fit(y[:60], x[:60], method, batch=site[:60], groups=site[:60])
    assert fitted.evaluate(y[60:], x[60:], batch=site[60:]).log_loss < 0.35


def test_signal_within_batches_is_kept():
    y, x, site = two_sites(0, signal=1.5)
    fitted = hs.fit(y, x, "lda", batch=site)
    y, x, site = two_sites(1, signal=1.5, size=100, share=0.5)
    assert fitted.evaluate(y, x, batch=site).error_rate < 0.06


def test_adapting_a_model_of_batches_undoes_another_gain_and_level():
    y, x, site = two_sites(0, signal=1, share=0.5)
    fitted = hs.fit(y, x, "lda", batch=site)
    truth, new = (part[:100] for part in two_sites(1, signal=1, size=100, share=0.5)[:2])
    moved = 3 * new + np.random.default_rng(2).normal(8, 2, x.shape[1])
    assert fitted.evaluate(truth, moved, allow_shift=True).error_rate > 0.3
    assert fitted.adapt(moved, mix="training").evaluate(truth, moved).error_rate < 0.15


def test_a_difference_in_spread_is_found_in_large_data_though_most_batches_hold_one_class():
    batch, y = np.arange(60) // 12, np.arange(60) // 30
    for random in map(np.random.default_rng, range(4)):
        x = random.normal(size=(60, 6000)) * (random.lognormal(0, 0.05, 60) * (1 + y / 5))[:, None]
        assert "Row spread" in hs.fit(y, x, batch=batch, groups=False).members.index
