"""New rows are checked: another scale is refused, a wild cell flagged, and lost rows counted."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import every_method, notes_of, problem, reloaded
from hypothesis import given
from hypothesis import strategies as st
from study_helpers import assert_same, assert_shows

import hdlssstat as hs
from hdlssstat.errors import ShiftError, UnlikeRowWarning
from hdlssstat.models.registry import MODELS
from hdlssstat.validation.oracles.texts import note, refusal, rows_of
from hdlssstat.validation.problems import frozen_random


def study(seed=0):
    """Labels and log intensities of 40 training rows, and then of 31 new rows."""
    y, x = problem((36, 35), p=120, seed=seed)
    x = pd.DataFrame(x + np.linspace(6, 10, 120)).add_prefix("g")
    return y[:40], x[:40], y[40:], x[40:].copy()


STEPS = [["log"], ["standardize"], [("screen", 30)], [("pca", 5)], ["log", ("pca", 5)]]


@pytest.mark.parametrize(("method", "steps"), [*product(MODELS, [None]), *product(["lda"], STEPS)])
def test_another_scale_is_refused_with_its_cause_after_any_step_and_once_saved(method, steps):
    y, x, truth, new = study()
    fitted = hs.fit(y, x, method, preprocess=steps)
    model = reloaded(fitted) if steps else fitted
    assert model.evaluate(truth, new).n_uncalled == 0
    for moved, cause in ((2**new, "higher"), (new + 8, "higher"), (np.log2(new), "lower")):
        for call in (fitted.predict, model.predict_proba, partial(model.evaluate, truth)):
            with pytest.raises(ShiftError, match=f"far {cause}.*logarithm.*allow_shift=True"):
                call(moved)


@given(st.integers(0, 10_000), st.sampled_from([1, 2, 5, 31]), st.booleans())
def test_ordinary_rows_are_never_refused(seed, count, is_skewed):
    y, x, truth, new = study(seed)
    if is_skewed:
        x, new = 2**x, 2**new
    rows = np.argsort(truth, kind="stable")[:count]  # small tables are all of one class
    test = hs.fit(y, x, "nsc", threshold=0).evaluate(truth[rows], new.iloc[rows])
    assert test.nobs == count
    if not is_skewed:  # a heavy tail may rightly put a cell far outside the training range
        assert test.n_uncalled == 0


@every_method
def test_a_row_with_a_wild_cell_is_named_and_counted(method):
    y, x, truth, new = study()
    fitted = hs.fit(y, x, method)
    gene = fitted.required_features[0]
    new.loc[45, gene] = 9999
    with pytest.warns(UnlikeRowWarning, match=f"no call: in row '?45'?, '{gene}'") as caught:
        fitted.predict(new)
    with pytest.warns(UnlikeRowWarning, match="may be called wrongly"):
        fitted.predict(new, allow_shift=True)
    assert caught[0].filename == __file__
    assert rows_of(fitted.evaluate(truth, new).summary(), "")["No call"] == ("1 of 31",)
    assert "1 row is unlike" in notes_of(fitted.evaluate(truth, new, allow_shift=True))


def test_a_gene_that_was_off_in_training_costs_a_wide_rule_no_call():
    y, x = problem((21, 20), p=600)
    x = np.exp(x / 4) * np.linspace(100, 1000, 600)
    x[:, 0] = 20 + np.arange(41) % 9
    fitted, new = hs.fit(y[:40], x[:40]), x[[40, 40]]
    new[:, 0] = 900, 90_000
    assert list(fitted.unlike(new) != "") == [False, True]
    assert hs.fit(y[:40], x[:40, :5], "lda").unlike(new[:1, :5]).item() != ""


def test_a_shifted_table_is_refused_only_if_it_is_wide(wide):
    for rows, features, is_wide in ((20, 19, 0), (20, 20, 1), (110, 99, 0), (110, 100, 1)):
        x = frozen_random(0).standard_normal((rows, features))
        fitted = hs.fit(np.arange(rows) % 2, x, "nsc", threshold=0)
        message = refusal(partial(fitted.evaluate, np.arange(6) % 2, x[:6] + 9))
        assert_same("another scale" in message, is_wide)
    # Of 1,000 features, the summaries read every other one in the order of their spreads.
    for features, expected in ((999, [True, True]), (1000, [True, False])):
        x = np.outer(np.linspace(-1, 1, 12), np.linspace(2, 1, features))
        is_moved = np.arange(features)[::-1] % 2 == [[0], [1]]
        fitted = hs.fit(np.arange(12) // 6, x, "nsc", threshold=0, groups=False)
        assert_same(fitted.unlike(9 * is_moved) != "", expected)
    fitted = wide.fit("lda")
    assert "another scale" in refusal(lambda: fitted.transform(wide.new + 30))
    nothing = wide.fit("nsc", threshold=99).unlike(wide.new + 30)
    assert_same(nothing, [""] * len(wide.new))  # a rule that reads no feature


def test_absent_features_are_reported_with_their_share_of_the_rule(wide):
    x, new = (pd.DataFrame(rows[:, :6]).add_prefix("V") for rows in (wide.x, wide.new))
    between = x.groupby(wide.codes).transform("mean").var() / x.var()
    screened = between.nlargest(5)
    lacking = list(screened.index[3:])
    for steps, share in (
        ([], between[lacking].sum() / between.sum()),
        ([("screen", 5)], screened[lacking].sum() / screened.sum()),
        ([("pca", 2)], 2 / 6),  # a step that mixes them weighs them alike
    ):
        fitted = hs.fit(wide.y, x, "rank", missing="impute", preprocess=steps)
        summary = fitted.evaluate(wide.new_y, new.drop(columns=lacking)).summary()
        assert_shows((2, round(100 * share, 1)), note(summary, "The new data lack"))
    half = partial(fitted.evaluate, wide.new_y, new.iloc[:, :3], allow_shift=True)
    assert "50% of the rule" in refusal(half)


def test_rows_that_lack_a_feature_a_label_or_a_group_are_counted(wide):
    new, labels = wide.new.copy(), wide.new_y.astype(object)
    new[:4, 0], labels[3:6] = np.nan, None
    test = hs.fit(wide.y, wide.x, "lda", missing="drop").evaluate(labels, new)
    assert_same([test.n_dropped, test.nobs], [6, len(new) - 6])  # rows left out, and rows assessed
    assert_same(test.posterior.index, np.arange(6, len(new)))
    assert "Left out for missing values: 6 rows" in str(test.summary())
    assert "6 left out" in repr(test)
    fitted, units = wide.fit("lda", missing="drop"), np.arange(len(new)) // 2.0
    units[-1] = np.nan
    grouped = fitted.evaluate(labels, new, groups=units)
    assert_same([grouped.n_dropped, grouped.nobs], [7, 8])  # with a group missing too
    expected = fitted.predict_proba(wide.new[6:-1])
    assert_same(grouped.posterior, expected)
    assert_same(fitted.evaluate(labels, new, groups=False).conf_int(), test.conf_int())
    assert_same(fitted.predict_proba(new[:4]).count(axis=1), [0] * 4)
    assert_same(fitted.typicality(new[:5]).count(axis=1), [0] * 4 + [3])
    assert_same(fitted.typicality(new[:1]).count(axis=1), [0])
    assert "Every row" in refusal(lambda: fitted.evaluate(labels[:6], new[:6]))


def test_another_scale_is_refused_even_if_the_principal_components_cannot_see_it():
    x = frozen_random(61).standard_normal((24, 200))
    x -= x.mean(axis=1, keepdims=True)  # so a constant is at right angles to every component
    fitted = hs.fit(np.arange(24) % 2, x, "lda", preprocess=[("pca", 3)])
    assert fitted.predict(x).notna().all()
    assert "another scale" in refusal(lambda: fitted.predict(x + 8))
