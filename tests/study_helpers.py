"""Studies to fit, and assertions on tables and on printed text."""

import numpy as np

from hdlssstat.validation.case import Trial
from hdlssstat.validation.oracles.texts import figures
from hdlssstat.validation.problems import normal


class Study(Trial):
    """A problem's training rows and new rows, as a validation case has them, without R."""

    def __init__(self, problem):
        super().__init__(problem.build(None), None)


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
