"""Missing cells and sequencing counts."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hdlssstat as hs
from hdlssstat.numerics.hashing import binomial_quantiles

PLAIN = {"method": "nsc", "threshold": 0.5}


def gappy(seed=0):
    y, x = problem((10, 10), seed=seed)
    x[np.random.default_rng(seed).random(x.shape) < 0.1] = np.nan
    return y, pd.DataFrame(x).add_prefix("g")


def counts(seed, rows, ratio=1.0, signal=0.0, p=500):
    """The second class is `ratio` times as deep, and 40 features move by `signal`."""
    level = np.random.default_rng(0).lognormal(0, 1, p)
    y, columns = np.arange(rows) % 2, np.arange(p)
    rates = np.outer(ratio**y, level) * np.exp(np.outer(y, signal * (columns < 40)))
    return y, np.random.default_rng(seed).poisson(rates)


def test_the_error_for_missing_values_points_to_imputation():
    with pytest.raises(hs.errors.DataError, match='missing="impute"'):
        hs.fit(*gappy())


def test_random_gaps_take_the_training_median():
    (y, x), new = gappy(), gappy(1)[1]
    fitted = hs.fit(y, x, missing="impute", **PLAIN)
    by_hand = hs.fit(y, x.fillna(x.median()), **PLAIN).predict_proba(new.fillna(x.median()))
    is_called = fitted.unlike(new) == ""
    assert is_called.mean() > 0.9
    assert_close(fitted.predict_proba(new[is_called]), by_hand[is_called])
    assert_close(fitted.predict_proba(new.iloc[3]), by_hand.iloc[[3]])
    assert f"filled {x.isna().sum().sum()} missing cells" in " ".join(fitted.summary().notes)


def test_values_below_a_detection_limit_take_the_least_value():
    y, x = problem((20, 20), p=200, shift=1.5)
    x = pd.DataFrame(np.where(x < np.quantile(x, 0.2, axis=0), np.nan, x))
    x = x.loc[:, x.isna().groupby(y).mean().diff().iloc[1].abs() > 0]
    fitted = hs.fit(y, x, missing="impute", max_features=200, calibrate=False, **PLAIN)
    by_hand = hs.fit(y, x.fillna(x.min()), **PLAIN)
    assert_close(fitted.predict_proba(x), by_hand.predict_proba(x.fillna(x.min())))


def test_a_feature_with_no_value_is_left_out_and_named():
    y, x = gappy()
    fitted = hs.fit(y, x.assign(empty=np.nan), "lda", missing="impute")
    assert "empty" not in fitted.required_features
    assert "'empty'" in " ".join(fitted.summary().notes)
    assert_close(
        fitted.predict_proba(x.assign(empty=1e6)),
        hs.fit(y, x, "lda", missing="impute").predict_proba(x),
    )


def test_a_cohort_that_lacks_features_is_told_their_weight():
    y, x = gappy()
    fitted = hs.fit(y, x, "lda", missing="impute")
    with pytest.warns(hs.errors.AbsentFeatureWarning, match=r"g0.*\d%"):
        found = fitted.predict_proba(x.drop(columns="g0"))
    assert_close(found, fitted.predict_proba(x.assign(g0=x["g0"].median())))


def test_more_gaps_in_one_class_do_not_tell_the_classes_apart():
    areas = []
    for seed in range(4):
        random, y = np.random.default_rng(seed), np.arange(340) % 2
        x = random.normal(size=(len(y), 400))
        x[random.random(x.shape) < np.array([0.1, 0.4])[y, None]] = np.nan
        fitted = hs.fit(y[:40], x[:40], missing="impute")
        areas.append(fitted.evaluate(y[40:], x[40:]).auc)
    assert abs(np.mean(areas) - 0.5) < 0.1
    assert fitted.checks.loc["missingness", "fired"]


def test_equal_depths_give_log_counts_in_the_median_library():
    y, x = counts(0, 20)
    x[1::2] = np.random.default_rng(0).permuted(x[::2], axis=1)
    new = counts(1, 5, ratio=3)[1]

    def scaled(rows):
        return np.log1p(rows / rows.sum(axis=1, keepdims=True) * np.median(x.sum(axis=1)))

    assert_close(
        hs.fit(y, x, preprocess=["counts"], **PLAIN).predict_proba(new, allow_shift=True),
        hs.fit(y, scaled(x), **PLAIN).predict_proba(scaled(new), allow_shift=True),
    )


def test_the_default_removes_depth_and_keeps_signal():
    def area(seed, signal):
        fitted = hs.fit(*counts(seed, 60, 2, signal))
        return fitted.evaluate(*counts(100 + seed, 300, 2, signal)).auc

    assert abs(np.mean([area(seed, 0) for seed in range(4)]) - 0.5) < 0.06
    assert area(0, 0.7) > 0.95
    notes = " ".join(hs.fit(*counts(0, 20, 2)).summary().notes)
    assert "removed sequencing depth" in notes and "Sequencing depth is tied to class" in notes


def test_a_named_method_is_told_of_depth():
    checks = hs.fit(*counts(0, 20, 2), "lda").checks
    assert list(checks.index[checks["fired"]]) == ["depth"]
    assert 'preprocess=["counts"]' in checks.loc["depth", "finding"]


@pytest.mark.parametrize("levels", [[0, 1], [0, 1, 2], [1, 2, 3, 4, 5], range(256)])
def test_genotypes_scores_and_pixels_are_not_taken_for_counts(levels):
    x = np.random.default_rng(0).choice(levels, (20, 200))
    assert hs.fit(np.arange(20) % 2, x).fitted.preparation == ()


def test_negative_counts_are_refused():
    with pytest.raises(hs.errors.DataError, match="cannot be negative"):
        hs.fit(*problem(), preprocess=["counts"])


@given(trials=st.integers(1, 40), chance=st.floats(0.01, 0.99))
def test_thinning_draws_binomial_quantiles(trials, chance):
    uniform = np.random.default_rng(0).random(50)
    found = binomial_quantiles(uniform, np.full(50, float(trials)), np.full(50, chance))
    # The rarer outcome is the one that is counted.
    rarer = stats.binom.ppf(uniform, trials, min(chance, 1 - chance))
    assert_close(found, trials - rarer if chance > 0.5 else rarer, 0)


def test_a_single_count_that_would_measure_depth_is_refused():
    with pytest.raises(hs.errors.DataError, match="at least 2 features"):
        hs.fit(*counts(0, 20, 2), max_features=1)
    assert len(hs.fit(*counts(0, 20), max_features=1).required_features) == 1
