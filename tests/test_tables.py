"""The classical tables, under other options and at their edges."""

from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, quick_summary
from scipy import stats
from study_helpers import Study, assert_near, assert_same, late_pair, normal_study

import hdlssstat as hs
from hdlssstat.errors import UndefinedError
from hdlssstat.validation.oracles import precise
from hdlssstat.validation.oracles.gaussian import class_means
from hdlssstat.validation.oracles.texts import figures, refusal, rows_of
from hdlssstat.validation.problems import TWO_CLASSES


@pytest.mark.parametrize("method", ["lda", "qda", "distance"])
@pytest.mark.parametrize("options", [{}, {"priors": [0.1, 0.2, 0.7], "shrinkage": 0.5}])
def test_no_method_or_option_changes_the_tables_that_are_published_for_iris(method, options, iris):
    plain, fitted = hs.fit(*iris, "lda"), hs.fit(*iris, method, **options)
    for name in ("class_distances", "manova", "canonical"):
        pd.testing.assert_frame_equal(getattr(fitted, name), getattr(plain, name), rtol=1e-10)
    assert_close([fitted.box_m.statistic, fitted.box_m.df], [plain.box_m.statistic, 20])


def test_the_stepwise_level_reaches_lda_and_qda(weak):
    for method in ("lda", "qda"):
        for most, room in ((True, 8), (7, 7)):
            fit = partial(weak.fit, method, stepwise=most, calibrate=False)
            assert [len(fit(stepwise_level=level).features_used) for level in (0, 1)] == [1, room]


def test_after_selection_the_tests_are_of_the_features_kept(tall):
    x = late_pair(tall)[0]
    fitted = hs.fit(tall.y, pd.DataFrame(x, columns=list("wxyz")), "qda", stepwise=2)
    assert_near(fitted.box_m.statistic, precise.box_m(tall.codes, x[:, 2:])[0], absolute=501e-6)
    kept = [x[tall.y == label, 2:] for label in tall.classes]
    shown = rows_of(quick_summary(fitted), "one at a time")
    found = [figures(shown.get(name, "0000")[2])[0] for name in "yz"]
    assert_near(found, stats.f_oneway(*kept).statistic, absolute=501e-6)
    table = fitted.diagnostics().normality.reset_index()
    for j, name in enumerate("yz"):
        own = table.loc[table["test"] == f"Shapiro-Wilk: {name}", "statistic"]
        expected = [stats.shapiro(rows[:, j]).statistic for rows in kept]
        assert_near(own, expected, absolute=501e-6)


def test_after_selection_the_tables_are_of_the_features_kept(weak):
    x = pd.DataFrame(late_pair(weak)[0], columns=list("stuvwxyz"))
    selected = hs.fit(weak.y, x, "lda", stepwise=2)
    plain = hs.fit(weak.y, x[["y", "z"]], "lda")
    for name in ("manova", "canonical", "class_distances"):
        found, expected = (getattr(each, name)[["F", "df1", "df2"]] for each in (selected, plain))
        assert_near(found, expected, absolute=501e-6)
    shown = rows_of(quick_summary(selected), "Standardised coefficients")
    found = [figures(*shown.get(name, "00")) for name in "yz"]
    assert_near(found, plain.standardized_coefficients, absolute=501e-6)


def test_typicality_counts_the_features_kept_whatever_the_divisor(tall):
    x, new = late_pair(tall)
    for method in ("lda", "qda"):
        fitted = hs.fit(tall.y, x, method, estimator="mle", stepwise=2, calibrate=False)
        plain = hs.fit(tall.y, x[:, 2:], method, shrinkage=0)
        assert_near(fitted.typicality(new), plain.typicality(new[:, 2:]), 1e-10)
        assert_near(fitted.typicality(), plain.typicality(), 1e-10)


def test_a_rule_that_is_no_normal_model_takes_typicality_from_the_data(tall):
    general = tall.fit("nsc", threshold=0)
    expected = np.vstack([general.typicality(), general.typicality(tall.new)])
    for method, own in (("rank", {}), ("lda", {"shrinkage": 0.5}), ("distance", {"kernel": "rbf"})):
        fitted = tall.fit(method, **own)
        assert_near(np.vstack([fitted.typicality(), fitted.typicality(tall.new)]), expected, 1e-10)


def test_robust_functions_still_give_the_log_odds():
    t = Study(TWO_CLASSES)
    fitted = t.fit("lda", estimator="t", calibrate=False)
    odds = np.log(fitted.predict_proba(t.new).to_numpy()) @ [1, -1]
    functions = fitted.classification_functions.to_numpy() @ [1, -1]
    assert_near(functions[0] + t.new @ functions[1:], odds, 1e-10)
    above = t.new @ fitted.discriminant_function.to_numpy() - fitted.cutoff
    assert_near(above, odds - np.log(t.prior) @ [1, -1], 1e-10)
    both = np.hstack([t.x, fitted.transform()])
    within = np.asarray(np.corrcoef((both - class_means(t.codes, both)[t.codes]).T))
    assert_near(fitted.structure, within[:-1, -1:], 1e-10)


def test_what_does_not_apply_gives_its_reason_and_no_p_value():
    t = normal_study((10, 10, 10), 3, seed=48, shift=1.5)
    few = np.concatenate([np.flatnonzero(t.codes == k)[:2] for k in range(3)])
    singular, selected = "the pooled covariance is singular", "the features were selected"
    for rows, x, options, reasons in (
        (few, t.x, {}, ["", "", "there are too few rows", ""]),
        (few[1:], t.x, {}, [singular] * 4),
        (slice(None), np.c_[t.x, np.eye(30)], {}, [singular] * 4),
        (slice(None), t.x[:, [0, 1, 1]], {}, [singular] * 4),
        (slice(None), t.x, {"stepwise": 2}, [selected] * 4),
        (slice(None), t.x, {"preprocess": [("screen", 2)]}, [selected] * 4),
    ):
        fitted = hs.fit(t.y[rows], x[rows], "lda", calibrate=False, **options)
        table = pd.concat([fitted.manova, fitted.class_distances])
        reasons += reasons[:1] * 3
        assert_same(table["reason"].str.partition(" for differ")[0], reasons)
        assert_same(table["pvalue"].notna(), [not r for r in reasons])
        if singular in reasons:
            assert np.isnan(fitted.box_m.pvalue)
            with pytest.raises(UndefinedError, match="singular"):
                _ = fitted.canonical
    for method, options, name, cause in (
        ("lda", {}, "steps", "stepwise"),
        ("lda", {}, "cutoff", "two classes"),
        ("distance", {"covariance": "separate"}, "cutoff", "not linear"),
        ("distance", {"kernel": "rbf"}, "means", "feature space"),
    ):
        assert cause in refusal(partial(attrgetter(name), t.fit(method, **options)))
    for method, options in (
        ("rank", {}),
        ("lda", {"prediction": "debiased"}),
        ("distance", {"kernel": "rbf"}),
        ("distance", {"covariance": "separate"}),
    ):
        with pytest.raises(UndefinedError, match="cannot be split"):
            t.fit(method, **options).explain()
