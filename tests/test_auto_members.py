"""What each part of the automatic classifier is for. The validation suite checks exact values."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_close, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special, stats

from hdlssstat.methods.auto.calibration import LogLoss
from hdlssstat.methods.auto.neighbours import Neighbours
from hdlssstat.methods.auto.ridge import Ridge, fit_ridges
from hdlssstat.methods.auto.scales import RowScores, RowShape, Standardised
from hdlssstat.methods.auto.stack import Data
from hdlssstat.methods.auto.trimmed import fit_trimmed
from hdlssstat.methods.gaussians import Estimation
from hdlssstat.methods.lda import Linear
from hdlssstat.methods.rank import Profiles
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold, levelled_folds
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample

FOLDS = [Fold.of(np.arange(3)), Fold(np.arange(3, 7), np.arange(3, 9))]


def coded_problem(p):
    labels, x = problem(p=p)
    return np.unique(labels, return_inverse=True)[1], x


def ridge_scores(y, x, new, ridge):
    return fit_ridges(Data(Matrix(x), y), [], [ridge])[0].rule.log_scores(Matrix(new))


def trimmed_scores(y, x, new):
    """For features of mean 0 and variance 1."""
    zeros, ones = np.zeros(x.shape[1]), np.ones(x.shape[1])
    spread = RowShape(zeros, ones, stop=1)
    spreads = spread.apply(Matrix(x)).values[:, 0]
    rule = fit_trimmed(Data(Matrix(x), y), [], Standardised(zeros, ones), spread, spreads)[0]
    return rule.log_scores(Matrix(new))


@pytest.mark.parametrize("p", [5, 60])
@pytest.mark.parametrize("weighting", ["equal", "R²", "top"])
@pytest.mark.parametrize("form", ["linear", "tuned", "kernel"])
def test_folds_that_share_their_work_equal_separate_fits(p, weighting, form):
    (y, x), ridge = coded_problem(p), Ridge(weighting, form)
    (found,) = fit_ridges(Data(Matrix(x), y), FOLDS, [ridge])
    for test, absent in FOLDS:
        expected = ridge_scores(np.delete(y, absent), np.delete(x, absent, 0), x[test], ridge)
        assert_close(found.held_out[test], expected)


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


@pytest.mark.parametrize("density", [0.2, 0.8])
def test_row_scores_are_normal_scores_of_midranks(density):
    x = sparse.random_array((6, 40), density=density, rng=0).toarray()
    x = np.round(x, 1) * np.resize([1, -1, 1], 40)
    scores = special.ndtri((stats.rankdata(x, axis=1) - 0.5) / 40)
    expected = scores - np.sort(scores, axis=1)[:, [20]]
    for form in (x, sparse.csr_array(x)):
        assert_close(RowScores().apply(Matrix(form)).dense(), expected)


def test_training_rows_look_no_tamer_than_new_ones():
    x, new = np.split(np.random.default_rng(0).normal(size=(40, 20_000)), 2)
    shape = RowShape(x.mean(axis=0), x.var(axis=0, ddof=1))
    spread = shape.apply(Matrix(new)).values[:, 0].mean()
    assert shape.apply(Matrix(x), is_training=True).values[:, 0].mean() == pytest.approx(
        spread, abs=0.02
    )
    assert shape.apply(Matrix(x)).values[:, 0].mean() < spread - 0.15


@pytest.mark.parametrize("gap", [-1, 0.5, 30])
def test_the_multiplier_all_but_minimises_the_loss(gap):
    y = np.arange(30) % 3
    scores = np.random.default_rng(0).normal(size=(30, 3)) + gap * np.eye(3)[y]
    judge = LogLoss(y, np.ones((30, 3), bool), np.zeros(3), np.ones(30))
    best = optimize.minimize_scalar(lambda b: judge.loss(b * scores), bounds=(0, 9))
    assert judge.multipliers(scores[None])[0] == pytest.approx(best.x, abs=2e-3)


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


SHORTCUTS = {
    "lda": Linear(),
    "lda, mle": Linear(Estimation(estimator="mle")),
    "rank": Profiles("manhattan"),
    "neighbours": Neighbours(),
}


def sample_and_folds(seed, sizes, p, decimals):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = np.round(random.normal(size=(len(y), p)) + y[:, None], decimals) + 1e3
    prior = random.dirichlet(np.full(len(sizes), 5))
    sample = Sample(Rows(Matrix(x)), y, tuple("abc"[: len(sizes)]), prior, seed=seed)
    return sample, levelled_folds(sample, 4)


@pytest.mark.parametrize("name", SHORTCUTS)
@given(
    seed=st.integers(0, 999),
    sizes=st.lists(st.integers(1, 12), min_size=2, max_size=3).filter(lambda n: sum(n) > 5),
    p=st.integers(1, 5),
    decimals=st.sampled_from([0, 1, 9]),
)
def test_a_fold_shortcut_never_differs_from_refitting(name, seed, sizes, p, decimals):
    method, (sample, folds) = SHORTCUTS[name], sample_and_folds(seed, sizes, p, decimals)
    found = method.fold_shortcut(sample, method.fit(sample), folds)
    if found is not None:
        done = ~np.isnan(found).any(axis=1)
        assert_close(found[done], method.refitted(sample, folds)[done])
