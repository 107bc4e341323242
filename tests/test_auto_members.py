"""What each part of the automatic classifier is for. The validation suite checks exact values."""

from functools import partial

import numpy as np
import pytest

from hdlssstat.methods.auto.ridge import Ridge, fit_ridges
from hdlssstat.methods.auto.scales import RowShape, Standardised
from hdlssstat.methods.auto.stack import Data
from hdlssstat.methods.auto.trimmed import fit_trimmed
from hdlssstat.numerics.matrix import Matrix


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
