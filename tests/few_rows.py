"""Three classes in 24 rows of 4 features, and what LDA must give for them by its definition."""

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.validation.case import Trial
from hdlssstat.validation.cases.path import reading
from hdlssstat.validation.oracles.splits import linear_posteriors

FEW = Trial(reading.FEW.build(None), None)
Y, X, NEW_Y, NEW = FEW.y, FEW.x, FEW.new_y, FEW.new
CLASSES, CODES, COUNTS, NAMES = FEW.classes, FEW.codes, FEW.counts, reading.NAMES
# No two of four places are swapped, so this order differs from its inverse.
TURN = [1, 2, 3, 0]


def lda(endog, exog=None, **options):
    return hs.fit(endog, exog, "lda", **options)


def posteriors(codes, x, new, prior=None):
    x, new = (np.atleast_2d(np.asarray(rows, float)) for rows in (x, new))
    return linear_posteriors(codes, x, new, np.array(prior or np.bincount(codes)))


def frames():
    return reading.frames(FEW)


def listed(names):
    """Plain values, with None for a gap. A text is split at its spaces."""
    values = names.split() if isinstance(names, str) else list(names)
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return [None if pd.isna(value) is True else value for value in plain]


def assert_same(actual, expected):
    """Two sequences, alike in the type of each value too."""
    np.testing.assert_equal(repr(listed(actual)), repr(listed(expected)))
