"""Studies to fit, and assertions on tables and on printed text."""

import numpy as np

import hdlssstat as hs
from hdlssstat.validation.oracles.texts import figures
from hdlssstat.validation.problems import normal


class Study:
    """A problem's training rows and new rows, with its classes numbered."""

    def __init__(self, problem):
        data = problem.build(None)
        self.y, self.x, self.new, self.new_y = data.y, data.x, data.new, data.new_y
        self.classes, self.codes = np.unique(data.y, return_inverse=True)
        self.counts = np.bincount(self.codes)
        self.prior = np.array(data.prior or self.counts / len(data.y))
        self._given = {"priors": data.prior} if data.prior else {}

    def fit(self, method, **options):
        return hs.fit(self.y, self.x, method, **self._given | options)


def normal_study(*shape, **options):
    return Study(normal("", *shape, **options))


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
