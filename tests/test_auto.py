from functools import partial

import numpy as np
import pytest
from helpers import assert_close, class_covariances, problem
from scipy import optimize, sparse, special, stats
from sklearn import datasets

import hdlssstat as hs
from hdlssstat.methods.auto import ensemble
from hdlssstat.methods.auto.calibration import LogLoss
from hdlssstat.methods.auto.ridge import Ridge, fit_ridges
from hdlssstat.methods.auto.scales import RowScores, RowShape
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold


def plain_ridge_scores(y, x, new, weighting, size):
    counts, df = np.bincount(y), len(y) - 3
    shifts = np.array([x[y == k].mean(axis=0) for k in range(3)]) - x.mean(axis=0)
    scatter, total = class_covariances(y, x)[1] * df, x.var(axis=0) * len(y)
    variance = scatter.diagonal() + 0.01 * total
    ranks = stats.rankdata(-(shifts**2) / (variance + variance.mean() / 4), axis=1) - 1
    weights = {
        "equal": np.ones(len(total)),
        "R²": 1 - scatter.diagonal() / total,
        "top": 1 / (10 + ranks.min(axis=0)),
    }[weighting]
    roots = np.sqrt(weights * df / (weights @ scatter.diagonal()))
    inverse = np.linalg.inv(np.eye(len(roots)) + scatter * np.outer(roots, roots) / size)
    directions, fitted_df = (shifts * roots) @ inverse * roots, len(roots) - inverse.trace()
    lengths = (directions * shifts).sum(axis=1) - size * fitted_df / (df - fitted_df) / counts
    return (new - x.mean(axis=0)) @ directions.T - lengths / 2


@pytest.mark.parametrize("p", [5, 60])
@pytest.mark.parametrize("weighting", ["equal", "R²", "top"])
def test_stacked_ridge_fits_equal_plain_refits(p, weighting):
    labels, x = problem(p=p)
    y, folds = np.unique(labels, return_inverse=True)[1], [np.arange(3), np.arange(3, 8)]
    (found,) = fit_ridges(Matrix(x), y, list(map(Fold.of, folds)), [Ridge(weighting, 0.1)])
    assert_close(
        found.rule.log_scores(Matrix(x + 1)), plain_ridge_scores(y, x, x + 1, weighting, 0.1)
    )
    for rows in folds:
        expected = plain_ridge_scores(
            np.delete(y, rows), np.delete(x, rows, 0), x[rows], weighting, 0.1
        )
        assert_close(found.held_out[rows], expected)


@pytest.mark.parametrize("density", [0.2, 0.8])
def test_row_scores_are_normal_scores_of_midranks(density):
    x = sparse.random_array((6, 40), density=density, rng=0).toarray()
    x = np.round(x, 1) * np.resize([1, -1, 1], 40)
    scores = special.ndtri((stats.rankdata(x, axis=1) - 0.5) / 40)
    expected = scores - np.sort(scores, axis=1)[:, [20]]
    for form in (x, sparse.csr_array(x)):
        assert_close(RowScores().apply(Matrix(form)).dense(), expected)


def test_a_training_row_is_standardised_without_itself():
    x = problem()[1]
    found = RowShape(x.mean(axis=0), x.var(axis=0, ddof=1)).apply(Matrix(x), is_training=True)
    z = (x[0] - x[1:].mean(axis=0)) / np.sqrt(x[1:].var(0, ddof=1) + 0.01 * x.var(0, ddof=1))
    assert_close(found.values[0, 1:], [np.mean(np.tanh(z / 3) ** j) for j in range(1, 7)])


@pytest.mark.parametrize("gap", [-1, 0.5, 30])
def test_the_multiplier_minimises_the_loss(gap):
    y = np.arange(30) % 3
    scores = np.random.default_rng(0).normal(size=(30, 3)) + gap * np.eye(3)[y]
    judge = LogLoss(y, np.ones((30, 3), bool), np.zeros(3), np.ones(30))
    best = optimize.minimize_scalar(lambda b: judge.loss(b * scores) + b**2 / 200, bounds=(0, 9))
    assert judge.multipliers(scores[None])[0] == pytest.approx(best.x, abs=1e-4)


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
    assert pairs[0][0].members["weight"].sum() == pytest.approx(1)


def test_the_shifted_features_are_the_ones_listed():
    data = hs.simulate.sparse_shift()
    top = hs.fit(data.endog, data.exog).selected_features[:8]
    assert set(top.index) <= set(range(10))
    assert set(zip(top["marks"], top["direction"], strict=True)) == {(1, "high")}


def test_posteriors_are_calibrated():
    gaps = []
    for seed in range(30):
        data = hs.simulate.location_scale(shift=2.5, p=200, n=30, n_test=200, seed=seed)
        test = hs.fit(data.endog, data.exog).evaluate(data.test_endog, data.test_exog)
        gaps.append(test.posterior.max(axis=1).mean() - (1 - test.error_rate))
    assert abs(np.mean(gaps)) < 0.05


def test_priors_act_by_bayes_rule():
    y, x = problem((14, 6), shift=0.4)
    even, tilted = (hs.fit(y, x, priors=p).predict_proba(x + 0.5) for p in ("equal", [0.1, 0.9]))
    assert_close(np.log(tilted["b"] / tilted["a"] * even["a"] / even["b"]), np.log(9))


def test_with_no_signal_the_posterior_is_near_the_prior():
    x = np.random.default_rng(0).normal(size=(300, 50))
    fitted = hs.fit(np.arange(100) % 10 == 0, x[:100])
    assert fitted.predict_proba(x[100:])[True].mean() == pytest.approx(0.1, abs=0.05)


def test_features_in_mixed_units():
    data = hs.simulate.sparse_shift(p=200, n_test=200)
    units = 10.0 ** np.random.default_rng(0).uniform(-4, 4, 200)
    fitted = hs.fit(data.endog, data.exog * units)
    assert fitted.evaluate(data.test_endog, data.test_exog * units).error_rate < 0.14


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
    fitted = hs.fit(y, x)
    assert "2,000 features of largest variance" in " ".join(fitted.summary().notes)
    assert_close(fitted.predict_proba(x)[3:4], fitted.predict_proba(x[3]))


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
