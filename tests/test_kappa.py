"""Weighted kappa, for ordered classes."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close

import hdlssstat as hs
from hdlssstat.errors import UndefinedError

GRADES = np.array(["low", "mid", "high", "worst"])


def graded(noise, n=80, grades=GRADES, rows=slice(None), **options):
    codes = np.arange(n) % 4
    y = pd.Categorical.from_codes(codes, grades, ordered=True)
    fitted = hs.fit(y, np.c_[codes + np.linspace(-0.3, 0.3, n)], "lda", groups=False)
    x = np.c_[codes + noise * np.random.default_rng(0).normal(size=n)]
    return fitted.evaluate(y[rows], x[rows], allow_shift=True, **options)


def test_it_is_among_the_metrics_and_in_the_summary():
    found = graded(0.8)
    assert_close(found.metrics.loc["weighted_kappa"], found.kappa("quadratic"))
    assert f"{found.kappa().estimate:.3f} ({found.kappa().lower:.3f}" in str(found.summary())


def test_copies_in_a_group_add_nothing():
    twice = np.repeat(np.arange(80), 2)
    assert_close(graded(0.8, rows=twice, groups=twice).kappa(), graded(0.8).kappa(), 0.003)


def test_it_needs_an_order_and_two_classes():
    one_class = graded(0.8, rows=slice(0, None, 4))
    assert np.isnan(one_class.kappa()).all()
    assert "Weighted kappa is undefined" in str(one_class.summary())
    with pytest.raises(UndefinedError, match="ordered=True"):
        hs.fit(list("aaabbb"), np.c_[:6], "lda").loo().kappa()
