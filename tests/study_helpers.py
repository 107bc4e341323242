"""Studies to fit and refit, and assertions on tables, on printed text and on memory."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
from helpers import assert_close

import hdlssstat as hs
from hdlssstat.validation.case import Trial
from hdlssstat.validation.oracles.texts import figures
from hdlssstat.validation.problems import normal

CENTROIDS = {"method": "nsc", "threshold": 0.1, "folds": 3}


class Study(Trial):
    """A problem's training rows and new rows, as a validation case has them, without R."""

    def __init__(self, problem):
        super().__init__(problem.build(None), None)


def normal_study(*shape, **options):
    return Study(normal("", *shape, **options))


def late_pair(t, shift=12):
    """Training and new rows, in which the last two features separate the classes best."""
    x, new = t.x.copy(), t.new.copy()
    for rows, y in ((x, t.y), (new, t.new_y)):
        rows[:, -2:] += shift * (y[:, None] == t.classes[:2])
    return x, new


def assert_same(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert expected.size and actual.tolist() == expected.tolist()


def assert_near(actual, expected, relative=0, absolute=0):
    """`relative` is a share of the largest expected value. A missing value never agrees."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    limit = absolute + relative * (np.abs(expected).max() or 1)
    np.testing.assert_allclose(actual, expected, 0, limit, equal_nan=False, strict=True)


def assert_shows(expected, *texts):
    """The numbers in the texts are the finite expected values, to three decimal places."""
    values = np.ravel(expected).astype(float)
    np.testing.assert_allclose(figures(*texts), values[np.isfinite(values)], 0, 501e-6, strict=True)


def refit_posteriors(y, x, groups=None, **options):
    """Leave-one-out by calling `hs.fit` afresh for each row or group."""
    priors = pd.Series(y).value_counts(normalize=True).sort_index()
    if options.get("method") == "distance":
        priors[:] = 1 / len(priors)
    units = np.arange(len(y)) if groups is None else np.asarray(groups)
    posteriors = pd.DataFrame(0.0, range(len(y)), priors.index)
    for unit in np.unique(units):
        keep = units != unit
        left = priors[np.unique(y[keep])]
        extra = {} if groups is None else {"groups": units[keep]}
        fitted = hs.fit(y[keep], x[keep], priors=dict(left / left.sum()), **extra, **options)
        with warnings.catch_warnings(action="ignore", category=hs.errors.UnlikeRowWarning):
            found = fitted.predict_proba(x[~keep], allow_shift=True)
        posteriors.loc[~keep, left.index] = found.to_numpy()
    return posteriors.to_numpy()


def assert_loo_is_refitting(y, x, **options):
    assert_close(hs.fit(y, x, **options).loo().posterior, refit_posteriors(y, x, **options))


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
