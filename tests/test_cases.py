"""Inputs that trip up other tools, put to every method."""

import html

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, every_method_lasso_slow, notes_of, problem

import hdlssstat as hs
from hdlssstat.errors import DataError, OptionError, UnknownOptionError


@every_method_lasso_slow
@pytest.mark.parametrize("value", [0, 0.1])
def test_a_constant_feature_changes_nothing_and_is_named(method, value, iris):
    y, x = iris[0][::2], iris[1][::2]
    padded = x.assign(blank=value)
    fitted = hs.fit(y, padded, method)
    assert_close(fitted.predict_proba(padded), hs.fit(y, x, method).predict_proba(x))
    assert "'blank'" in notes_of(fitted)


@every_method
def test_a_row_like_no_class_is_flagged(method):
    random = np.random.default_rng(0)
    x = 0.1 * random.normal(size=(40, 2)) + np.repeat([[0], [5]], 20, axis=0)
    fitted = hs.fit(np.repeat(["a", "b"], 20), x, method)
    assert list(fitted.atypical([[0, 5], [0, 0], [5, 5]])) == [True, False, False]


@every_method
def test_a_missing_cell_in_new_data(method):
    y, x = problem(p=3, seed=2, shift=3)
    frame = pd.DataFrame(x, columns=["g1", "g2", "g3"])
    new = frame[:3].set_axis(["p", "q", "r"])
    strict = hs.fit(y, frame, method)
    new.loc["q", strict.required_features[-1]] = np.nan
    with pytest.raises(DataError, match=f"Row 'q', column '{strict.required_features[-1]}'"):
        strict.predict(new)
    lenient = hs.fit(y, frame, method, missing="drop")
    assert list(lenient.predict(new).isna()) == [False, True, False]
    assert_close(lenient.predict_proba(new).iloc[[0, 2]], lenient.predict_proba(x[[0, 2]]))
    assert lenient.predict_proba(new.loc[["q"]]).isna().all(axis=None)


@every_method_lasso_slow
def test_dropping_incomplete_rows_equals_never_having_them(method):
    y, x = problem()
    labels, holed = y.astype(object), x.copy()
    labels[2], holed[5, 1] = None, np.nan
    fitted = hs.fit(labels, holed, method, missing="drop")
    clean = hs.fit(np.delete(y, [2, 5]), np.delete(x, [2, 5], axis=0), method)
    assert_close(fitted.error_estimate.posterior, clean.error_estimate.posterior)
    assert 5 not in fitted.error_estimate.posterior.index
    assert "missing values: 2 rows" in notes_of(fitted)


def test_whole_numbers_from_r():
    fitted = hs.fit(*problem(), "nsc", seed=3.0, folds=4.0)
    assert "5-fold" in fitted.cross_validate(folds=5.0).scheme
    with pytest.raises(OptionError, match="whole number"):
        fitted.cross_validate(folds=5.5)


@every_method_lasso_slow
def test_one_row_in_a_class_counts_as_missed(method):
    y, x = problem((20, 20, 1), p=5, shift=3)
    fitted = hs.fit(y, x, method)
    assert fitted.loo().sensitivity["c"] == 0
    assert "Only one row is in 'c'" in notes_of(fitted)


@every_method
@pytest.mark.parametrize("counts", [(2, 2), (2, 1), (3, 2, 2)])
@pytest.mark.parametrize("p", [1, 50])
def test_the_smallest_problems_still_give_a_summary(method, counts, p):
    y, x = problem(counts, p=p)
    fitted = hs.fit(y, x, method)
    assert_close(fitted.error_estimate.posterior.sum(axis=1), 1)
    assert "Error rate" in str(fitted.summary())


@every_method
def test_a_feature_that_alone_separates_the_classes_is_used(method):
    y = np.repeat(["a", "b"], 10)
    x = np.column_stack([y == "b", 0.1 * np.random.default_rng(0).normal(size=20)])
    assert hs.fit(y, x, method).loo().error_rate == 0


@every_method_lasso_slow
def test_text_stays_text(method):
    classes = ["<b>a</b>", "=1+1", "x_{1}^\\", "胶质瘤"]
    _, x = problem((6, 6, 6, 6), p=2)
    frame = pd.DataFrame(x + np.repeat(range(4), 6)[:, None], columns=["HLA-DRB1", "1007_s_at"])
    summary = hs.fit(np.repeat(classes, 6), frame, method).summary()
    for name in classes:
        assert name in summary.as_text()
        assert html.escape(name) in summary.as_html()
    assert "<b>" not in summary.as_html()
    assert r"x\_\{1\}\textasciicircum{}\textbackslash{}" in summary.as_latex()


def test_an_unknown_keyword_is_an_error_with_a_suggestion():
    with pytest.raises(UnknownOptionError, match="Did you mean 'threshold'"):
        hs.fit(*problem(), "nsc", treshold=1)
    with pytest.raises(UnknownOptionError, match="belongs to method='nsc'"):
        hs.fit(*problem(), "rank", threshold=1)
    with pytest.raises(OptionError, match="Did you mean 'nsc'"):
        hs.fit(*problem(), "NSC")


@every_method
@pytest.mark.parametrize("p", [5, 300])
def test_a_gross_training_row_is_flagged_and_hides_no_other(method, p):
    y, x = problem((15, 15), p=p)
    x[0] *= 1000
    fitted = hs.fit(y, x, method)
    assert fitted.atypical()[0]
    assert fitted.atypical().sum() <= 2
    if p == 300:
        assert fitted.atypical(5 * x[1:]).all()


def test_an_unknown_typicality_flags_nothing():
    y, x = problem((10, 10, 2), shift=5)
    flags = hs.fit(y, x, "nsc", missing="drop").atypical(np.vstack([x[y == "c"], x[0] * np.nan]))
    assert flags.isna().all()


@every_method
def test_editing_a_table_changes_no_prediction(method):
    y, x = problem()
    fitted = hs.fit(y, x, method)
    before, table = fitted.predict_proba(x), fitted.params
    table.iloc[:] = 0
    assert_close(fitted.predict_proba(x), before, 0)
