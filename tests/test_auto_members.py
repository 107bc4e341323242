"""The automatic classifier's parts, against plain calculations."""

import numpy as np
import pytest
from helpers import assert_close, class_covariances, problem
from scipy import optimize, sparse, special, stats
from scipy.spatial.distance import cdist

from hdlssstat.methods.auto import stack
from hdlssstat.methods.auto.calibration import LogLoss
from hdlssstat.methods.auto.ridge import RIDGE, RIDGE_PATH, Ridge, fit_ridges
from hdlssstat.methods.auto.scales import RowScores, RowShape, Standardised
from hdlssstat.methods.auto.trimmed import fit_trimmed
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample

FOLDS = [Fold.of(np.arange(3)), Fold(np.arange(3, 7), np.arange(3, 9))]
R2_RANKS = 20


def coded_problem(p):
    labels, x = problem(p=p)
    return np.unique(labels, return_inverse=True)[1], x


def class_shifts(y, x):
    return np.array([x[y == k].mean(axis=0) for k in range(3)]) - x.mean(axis=0)


def feature_weights(y, x, weighting):
    within, total = class_covariances(y, x)[1].diagonal() * (len(y) - 3), x.var(axis=0) * len(y)
    if weighting == "equal":
        return np.ones(len(total))
    if weighting == "R²":
        shares = 1 - within / total
        return np.maximum(shares - np.append(-np.sort(-shares), np.zeros(R2_RANKS))[R2_RANKS], 0)
    variance = within + 0.01 * total
    strengths = class_shifts(y, x) ** 2 / (variance + variance.mean() / 4)
    return 1 / (9 + stats.rankdata(-strengths, axis=1).min(axis=0))


def kernel_features(x, new):
    """Coordinates whose inner products are the kernel's values."""
    rows = np.vstack([x, new])
    squares = cdist(rows, rows, "sqeuclidean") / cdist(x, x, "sqeuclidean").mean()
    values, vectors = np.linalg.eigh(np.exp(-2 * np.sqrt(squares + 0.01)))
    return np.split(vectors * np.sqrt(np.maximum(values, 0)), [len(x)])


def cross_validated_ridge(y, x):
    x, labels = x - x.mean(axis=0), np.eye(3)[y] - np.bincount(y) / len(y)

    def criterion(size):
        hat = x @ np.linalg.solve(x.T @ x + size * np.eye(x.shape[1]), x.T)
        spare = len(y) - 2 - hat.trace()
        return ((labels - hat @ labels) ** 2).sum() / spare**2 if spare > 0 else np.inf

    return min(RIDGE_PATH, key=criterion)


def plain_scores(y, x, new, ridge):
    roots = np.sqrt(feature_weights(y, x, ridge.weighting))
    x, new = (
        kernel_features(x * roots, new * roots)
        if ridge.form == "kernel"
        else (x * roots, new * roots)
    )
    unit = np.sqrt(class_covariances(y, x)[1].trace())
    x, new, counts, df = x / unit, new / unit, np.bincount(y), len(y) - 3
    size = cross_validated_ridge(y, x) if ridge.form == "tuned" else RIDGE
    inverse = np.linalg.inv(np.eye(x.shape[1]) + class_covariances(y, x)[1] * df / size)
    shifts, fitted_df = class_shifts(y, x), x.shape[1] - inverse.trace()
    lengths = (shifts @ inverse * shifts).sum(axis=1)
    noise = size * fitted_df / (df - fitted_df) / counts
    scores = (new - x.mean(axis=0)) @ inverse @ shifts.T - (lengths - noise) / 2
    factors = {"linear": 1, "kernel": unit**2, "tuned": 1 / np.average(lengths, weights=counts)}
    return scores * factors[ridge.form]


@pytest.mark.parametrize("p", [5, 60])
@pytest.mark.parametrize("weighting", ["equal", "R²", "top"])
@pytest.mark.parametrize("form", ["linear", "tuned", "kernel"])
def test_stacked_ridge_fits_equal_plain_refits(p, weighting, form, monkeypatch):
    monkeypatch.setattr(stack, "_R2_RANKS", R2_RANKS)
    (y, x), ridge = coded_problem(p), Ridge(weighting, form)
    (found,) = fit_ridges(Matrix(x), y, FOLDS, [ridge])
    assert_close(found.rule.log_scores(Matrix(x + 1)), plain_scores(y, x, x + 1, ridge))
    for test, absent in FOLDS:
        expected = plain_scores(np.delete(y, absent), np.delete(x, absent, 0), x[test], ridge)
        assert_close(found.held_out[test], expected)


def test_trimmed_centroids_all_but_ignore_a_far_row():
    y, x = coded_problem(200)
    x[-1] += 100
    spread = RowShape(x[:-1].mean(axis=0), x[:-1].var(axis=0, ddof=1), stop=1)
    spreads, unscaled = (
        spread.apply(Matrix(x)).values[:, 0],
        Standardised(np.zeros(200), np.ones(200)),
    )
    z = (spreads - np.median(spreads)) / stats.median_abs_deviation(spreads, scale="normal")
    weights = np.clip(2 - z / 3, 1e-3, 1)
    assert weights[-1] == 1e-3

    def expected(rows):
        means, variances = np.zeros((3, 200)), np.zeros(3)
        for k in range(3):
            own = np.where(rows & (y == k), weights, 0)
            means[k], variances[k] = own @ x / own.sum(), (own @ own) / own.sum() ** 2
        trace = weights[rows] @ ((x - means[y])[rows] ** 2).sum(axis=1) / (weights[rows].sum() - 3)
        scores = -weights[:, None] * (cdist(x, means, "sqeuclidean") - trace * variances) / 2
        return scores - scores[:, :1]

    sample = Sample(Rows(Matrix(x)), y, ("a", "b", "c"), np.ones(3) / 3)
    rule, held_out, _ = fit_trimmed(sample, FOLDS[:1], unscaled, spread, spreads)
    scores = rule.log_scores(Matrix(x))
    assert_close(scores - scores[:, :1], expected(np.ones(len(y), bool)))
    assert_close((held_out - held_out[:, :1])[:3], expected(np.arange(len(y)) >= 3)[:3])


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


@pytest.mark.parametrize("gap", [0.5, 5])
def test_the_stacked_weights_minimise_the_penalised_loss(gap):
    y, start = np.arange(30) % 3, np.array([0.7, 0.2, 0.099, 0.001])
    scores = np.random.default_rng(0).normal(size=(4, 30, 3))
    scores += np.multiply.outer([0, -1, gap, gap], np.eye(3)[y])
    loss = LogLoss(y, np.ones((30, 3), bool), np.zeros(3), np.ones(30))

    def penalised(logs):
        weights = np.exp(logs)
        return (
            loss.loss(np.tensordot(weights, scores, 1)) + 2 * special.kl_div(weights, start).sum()
        )

    best = optimize.minimize(penalised, np.log(start), tol=1e-10)
    assert loss.stacked(scores, start, 2) == pytest.approx(np.exp(best.x), abs=1e-4)
