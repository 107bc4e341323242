"""The automatic classifier, and what each part is for. The validation suite checks exact values."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_close, notes_of, problem
from sklearn import datasets

import hdlssstat as hs
from hdlssstat.methods.auto import ensemble
from hdlssstat.methods.auto.ridge import Ridge, fit_ridges
from hdlssstat.methods.auto.scales import RowShape, Standardised
from hdlssstat.methods.auto.stack import Data
from hdlssstat.methods.auto.trimmed import fit_trimmed
from hdlssstat.numerics.matrix import Matrix


@pytest.mark.parametrize(
    ("draw", "error", "words"),
    [
        (hs.simulate.sparse_shift, 0.12, "means of a few features"),
        (partial(hs.simulate.scenario, "normal-location"), 0.035, "means of many features"),
        (partial(hs.simulate.scenario, "normal-scale"), 0.035, "spread"),
        (hs.simulate.shape, 0.05, "shape"),
        (hs.simulate.location_scale, 0.55, "no signal"),
    ],
)
def test_it_finds_and_names_the_signal(draw, error, words):
    pairs = [(hs.fit(d.endog, d.exog), d) for d in (draw(seed=seed) for seed in range(8))]
    assert np.mean([f.evaluate(d.test_endog, d.test_exog).error_rate for f, d in pairs]) <= error
    assert sum(words in fitted.signal for fitted, _ in pairs) >= 6


def test_with_no_signal_the_posterior_is_near_the_prior():
    x = np.random.default_rng(0).normal(size=(300, 50))
    fitted = hs.fit(np.arange(100) % 10 == 0, x[:100])
    assert fitted.predict_proba(x[100:])[True].mean() == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize("counts", [(2, 2), (2, 3, 2), (12, 2)])
def test_classes_of_two_or_three_rows(counts):
    y, x = problem([count + 20 for count in counts], p=300)
    rows = np.concatenate([np.flatnonzero(y == k)[:n] for k, n in zip("abc", counts, strict=False)])
    assert hs.fit(y[rows], x[rows]).evaluate(y, x).error_rate < 0.05


def test_ordinary_data():
    x, y = datasets.load_wine(return_X_y=True)
    errors = hs.compare(y, x, ["auto", "lda", "qda"]).table["error"]
    assert errors["auto"] <= errors.min() + 0.01


def test_very_large_data_are_screened_and_say_so(monkeypatch):
    monkeypatch.setattr(ensemble, "_MOST_CELLS", 100)
    y, x = problem((8, 8), p=2500)
    assert "2,000 features of largest variance" in notes_of(hs.fit(y, x))


def subtypes(random, y):
    side = random.choice([-1, 1], len(y))
    return np.repeat(np.column_stack([side, side * (2 * y - 1), 0 * y]), [30, 30, 240], axis=1)


def strong_factors(random, y):
    loadings = np.random.default_rng(1).normal(size=(4, 300))
    return np.column_stack([10 * random.normal(size=(len(y), 3)), 0.4 * y]) @ loadings


@pytest.mark.parametrize(
    ("structure", "words"),
    [
        (subtypes, "subtypes"),
        (strong_factors, "means of many"),
        (lambda _, y: np.outer(y, np.full(300, 0.5)), "differ in the means of many features."),
        (lambda _, y: np.outer(y, 4 * (np.arange(300) == 0)), "means of a few"),
    ],
)
def test_other_kinds_of_signal(structure, words):
    random, y = np.random.default_rng(0), np.arange(360) % 2
    x = structure(random, y) + random.normal(size=(360, 300))
    fitted = hs.fit(y[:60], x[:60])
    assert fitted.evaluate(y[60:], x[60:]).error_rate < 0.1
    assert words in fitted.signal


def test_replicates_are_not_taken_for_evidence():
    groups, claims = np.repeat(np.arange(12), 5), 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        x = random.normal(size=(12, 200))[groups] + 0.3 * random.normal(size=(60, 200))
        claims += "no signal" not in hs.fit(groups % 2, x, groups=groups).signal
    assert claims <= 1


def test_a_narrow_band_under_smooth_spectra():
    random, y, axis = np.random.default_rng(0), np.arange(360) % 2, np.linspace(0, 1, 1000)
    bands = np.exp(-(((axis - random.random((15, 1))) / 0.04) ** 2) / 2)
    x = random.normal(1, 0.3, (360, 17)) @ np.vstack([bands, axis, np.ones(1000)])
    x += np.outer(y, 0.03 * np.exp(-(((axis - 0.5) / 0.015) ** 2) / 2))
    x = x * random.normal(1, 0.1, (360, 1)) + random.normal(0, 0.002, x.shape)
    fitted = hs.fit(y[:60], x[:60])
    assert fitted.evaluate(y[60:], x[60:]).error_rate <= 0.03
    assert "means" in fitted.signal


def test_gross_outliers_in_training_cost_little():
    clean = hs.simulate.error_rates("normal-location", 10).mean()
    assert hs.simulate.error_rates("normal-location-7-outliers", 10).mean() <= clean + 0.025


def test_a_few_features_that_interact():
    x = np.random.default_rng(0).binomial(2, 0.6, (600, 1000)).astype(float)
    y = np.where(x[:, 0] == 2, 0, np.where(x[:, 1] == 2, 1, 2))  # one locus masks the other
    fitted = hs.fit(y[:200], x[:200])
    assert fitted.evaluate(y[200:], x[200:]).error_rate < 0.03
    assert set(fitted.selected_features.index[:2]) == {0, 1}


def test_one_row_more_changes_little():
    """With 13 features, a class of 14 rows is the first to have a covariance of full rank."""
    x, y = datasets.load_wine(return_X_y=True)
    place = np.concatenate([np.random.default_rng(0).permutation(n) for n in np.bincount(y)])
    test, errors = place >= 30, []
    for count in range(12, 17):
        rows = place < np.where(y == 0, count, 30)
        errors.append(hs.fit(y[rows], x[rows]).evaluate(y[test], x[test]).error_rate)
    assert np.ptp(errors) < 0.04
    assert max(errors) < 0.1


@pytest.mark.parametrize("p", [4, 40, 2100])
def test_the_order_of_the_columns_changes_nothing(p):
    y, x = problem(p=p, shift=0.3)
    x, order = np.round(x), np.random.default_rng(0).permutation(p)
    shuffled = hs.fit(y, x[:, order]).predict_proba(x[:, order] + 0.5)
    assert_close(shuffled, hs.fit(y, x).predict_proba(x + 0.5))


def test_classes_with_exactly_the_same_means():
    x = np.tile([[0, 0], [1, 1], [0, 1], [1, 0]], (10, 1))
    y = x[:, 0] ^ x[:, 1]
    assert hs.fit(y, x).evaluate(y, x).error_rate == 0


def ridge_scores(y, x, new, ridge):
    return fit_ridges(Data(Matrix(x), y), [], [ridge])[0].rule.log_scores(Matrix(new))


def trimmed_scores(y, x, new):
    """For features of mean 0 and variance 1."""
    zeros, ones = np.zeros(x.shape[1]), np.ones(x.shape[1])
    spread = RowShape(zeros, ones, stop=1)
    spreads = spread.apply(Matrix(x)).values[:, 0]
    rule = fit_trimmed(Data(Matrix(x), y), [], Standardised(zeros, ones), spread, spreads)[0]
    return rule.log_scores(Matrix(new))


@pytest.mark.parametrize("scores", [partial(ridge_scores, ridge=Ridge("equal")), trimmed_scores])
def test_on_noise_a_small_class_is_called_as_often_as_a_large_one(scores):
    """The plain nearest mean would call it for hardly any row."""
    random, y = np.random.default_rng(0), np.repeat([0, 1], [5, 40])
    draws = (np.split(random.normal(size=(145, 400)), [45]) for _ in range(40))
    calls = [scores(y, x, new).argmax(axis=1) for x, new in draws]
    assert np.mean(calls) == pytest.approx(0.5, abs=0.1)


def test_trimmed_centroids_all_but_ignore_a_far_row():
    y = np.arange(41) % 2
    x = np.random.default_rng(0).normal(size=(41, 200)) + 0.3 * y[:, None]
    x[-1] *= 10
    with_it, without = (np.diff(trimmed_scores(y[:n], x[:n], x))[:, 0] for n in (41, 40))
    assert with_it == pytest.approx(without, abs=0.3)
    assert abs(with_it[-1]) < np.median(np.abs(with_it)) / 20


def test_training_rows_look_no_tamer_than_new_ones():
    x, new = np.split(np.random.default_rng(0).normal(size=(40, 20_000)), 2)
    shape = RowShape(x.mean(axis=0), x.var(axis=0, ddof=1))
    spread = shape.apply(Matrix(new)).values[:, 0].mean()
    own = shape.apply(Matrix(x), is_training=True).values[:, 0].mean()
    assert own == pytest.approx(spread, abs=0.02)
    assert shape.apply(Matrix(x)).values[:, 0].mean() < spread - 0.15
