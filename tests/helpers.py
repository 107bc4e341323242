"""Problems to fit, ways to read a result, and assertions on numbers and errors."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import hdlssstat as hs
from hdlssstat.models.registry import MODELS
from hdlssstat.validation.cases.path.saved_models import reloaded as reloaded
from hdlssstat.validation.oracles.limits import lowered

every_method = pytest.mark.parametrize("method", list(MODELS))
# For tests of many refits, in which a tuned lasso takes longer than all the other methods together.
every_method_lasso_slow = pytest.mark.parametrize(
    "method", [pytest.param(m, marks=[pytest.mark.slow] * (m == "logistic")) for m in MODELS]
)


def problem(counts=(9, 7, 8), p=30, seed=0, shift=1.0):
    """Classes 'a', 'b', ... in shuffled rows, with different means and spreads."""
    random = np.random.default_rng(seed)
    codes = random.permutation(np.repeat(np.arange(len(counts)), counts))
    means = shift * random.normal(size=(len(counts), p)) * (random.random(p) < 0.5)
    x = random.normal(size=(len(codes), p)) * (1 + 0.15 * codes[:, None]) + means[codes]
    return np.array(list("abcdefghij"))[codes], x


def marked(y, p, count, shift=1.0, seed=0):
    """The labels, and standard normal features whose first few rise by `shift` with the label."""
    x = np.random.default_rng(seed).normal(size=(len(y), p))
    x[:, :count] += shift * y[:, None]
    return y, x


def named(y, x):
    """The labels, and the features as a table of g0, g1 and so on."""
    return y, pd.DataFrame(x).add_prefix("g")


def staggered(counts, shift, seed, p, width):
    """Sorted classes 0, 1, ... Each but the first is higher in `width` features of its own."""
    y = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed).normal(size=(len(y), p))
    return y, noise + shift * (np.arange(p) // width + 1 == y[:, None])


def assert_raises(mentions, function, *args, **options):
    with pytest.raises(hs.errors.HdlssError, match=re.escape(mentions)):
        function(*args, **options)


def notes_of(result):
    return " ".join(result.summary().notes)


def report_of(results, **options):
    with TemporaryDirectory() as folder:
        results.report(path := Path(folder, "report.html"), **options)
        return path.read_text("utf-8")


def assert_close(actual, expected, tolerance=1e-8):
    np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=tolerance)


def assert_agrees(expected, actual, relative=1e-10):
    """Finite, of one shape, and no farther apart than a share of the largest expected value."""
    expected, actual = np.asarray(expected, float), np.asarray(actual, float)
    assert expected.shape == actual.shape
    assert np.isfinite(expected).all()
    assert_close(actual, expected, relative * (np.abs(expected).max() or 1))


def quick_summary(fitted):
    """With two folds and one pair of half-samples."""
    with lowered(SUMMARY_FOLDS=2, SPLITS=1):
        return fitted.summary()
