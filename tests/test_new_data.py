"""New rows are checked: another scale is refused, a wild cell flagged, and lost rows counted."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import DataError, ShiftError, UnknownOptionError, UnlikeRowWarning

CHANGES = {
    "antilogarithms": lambda x: 2**x,
    "plus 8": lambda x: x + 8,
    "thousandths": lambda x: x / 1e3,
}


def study(seed=0):
    """Labels and log intensities of 40 training rows, and then of 31 new rows."""
    y, x = problem((36, 35), p=120, seed=seed)
    x = pd.DataFrame(x + np.linspace(6, 10, 120)).add_prefix("g")
    return y[:40], x[:40], y[40:], x[40:].copy()


@every_method
def test_another_scale_is_refused_with_its_cause_and_remedy(method):
    y, x, truth, new = study()
    fitted = hs.fit(y, x, method)
    assert fitted.evaluate(truth, new).n_uncalled == 0
    for name, change in CHANGES.items():
        cause = "far lower" if name == "thousandths" else "far higher"
        for call in (fitted.predict, fitted.predict_proba, lambda x: fitted.evaluate(truth, x)):
            with pytest.raises(ShiftError, match=f"{cause}.*logarithm.*allow_shift=True"):
                call(change(new))


def test_a_shift_that_is_allowed_is_predicted_as_it_is_and_still_flagged():
    y, x, _, new = study()
    fitted = hs.fit(y, x, "distance", covariance="identity", calibrate=False)
    with pytest.warns(UnlikeRowWarning, match="31 rows are unlike"):
        called = fitted.predict(new + 8, allow_shift=True)
    squares = {k: ((new + 8 - mean) ** 2).sum(axis=1) for k, mean in x.groupby(y).mean().iterrows()}
    assert called.tolist() == pd.DataFrame(squares).idxmin(axis=1).tolist()


@pytest.mark.parametrize("steps", [["log"], ["standardize"], [("screen", 30)], [("pca", 5)]])
def test_another_scale_is_refused_after_any_step(steps):
    y, x, truth, new = study()
    fitted = hs.fit(y, x, "lda", preprocess=steps)
    assert fitted.evaluate(truth, new).n_uncalled == 0
    for change in ("antilogarithms", "plus 8"):
        with pytest.raises(ShiftError):
            fitted.predict(CHANGES[change](new))


def test_a_saved_model_still_checks(tmp_path):
    y, x, _, new = study()
    hs.fit(y, x, "lda").save(tmp_path / "model")
    loaded = hs.load(tmp_path / "model")
    with pytest.raises(ShiftError):
        loaded.predict(new + 8)
    assert "'g3'" in loaded.unlike(new[:1].assign(g3=9999)).item()


def test_one_row_or_a_narrow_table_gets_no_call_and_is_not_refused(iris):
    y, x, _, new = study()
    with pytest.warns(UnlikeRowWarning, match="1 row is unlike.*far higher"):
        assert hs.fit(y, x, "lda").predict(new[:1] + 8).isna().all()
    with pytest.warns(UnlikeRowWarning, match="150 rows"):
        hs.fit(*iris, "lda").predict(iris[1] - 100)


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


@given(st.integers(0, 30), st.integers(0, 119), st.sampled_from([9999, -999]), st.booleans())
def test_a_wild_cell_flags_its_row_alone_and_is_named(row, column, value, is_sparse):
    y, x, _, new = study()
    new.iloc[row, column] = value
    table = sparse.csr_array(new.to_numpy()) if is_sparse else new
    reasons = hs.fit(y, x, "nsc", threshold=0).unlike(table)
    assert np.flatnonzero(reasons != "").tolist() == [row]
    assert f"'g{column}'" in reasons.iloc[row]


@every_method
def test_a_row_with_a_wild_cell_gets_no_call_and_is_counted(method):
    y, x, truth, new = study()
    fitted = hs.fit(y, x, method)
    gene = fitted.required_features[0]
    new.loc[45, gene] = 9999
    with pytest.warns(UnlikeRowWarning, match=f"in row '?45'?, '{gene}'") as caught:
        assert fitted.predict(new).isna().tolist() == list(new.index == 45)
    assert caught[0].filename == __file__
    test = fitted.evaluate(truth, new)
    assert (test.n_uncalled, test.n_unlike, test.nobs) == (1, 0, 31)
    assert "no call" in str(test.summary())
    forced = fitted.evaluate(truth, new, allow_shift=True)
    assert (forced.n_uncalled, forced.n_unlike) == (0, 1)
    assert "1 row is unlike the training rows" in str(forced.summary())


def test_rows_left_out_of_a_test_set_are_reported():
    y, x, truth, new = study()
    new.iloc[:15, 0] = np.nan
    test = hs.fit(y, x, "lda", missing="drop").evaluate(truth, new)
    assert (test.n_dropped, test.nobs) == (15, 16)
    assert "Left out for missing values: 15 rows" in str(test.summary())
    assert "15 left out" in repr(test)


@pytest.mark.parametrize(
    "options", [{"method": "nsc", "threshold": 2}, {"method": "lda", "stepwise": 3}]
)
def test_only_the_required_features_are_read(options):
    y, x, _, new = study()
    fitted = hs.fit(y, x, **options)
    needed, expected = fitted.required_features, fitted.predict_proba(new)
    unused = new.columns.difference(needed)
    assert_close(fitted.predict_proba(new[needed[::-1]]), expected)
    assert_close(fitted.predict_proba(new.assign(**{unused[0]: np.nan, unused[1]: 9999})), expected)
    with pytest.raises(DataError, match=needed[0]):
        fitted.predict(new.drop(columns=needed[0]))


def test_a_misspelt_keyword_is_refused():
    y, x, _, new = study()
    with pytest.raises(UnknownOptionError, match="allow_shift"):
        hs.fit(y, x, "rank").predict(new, alow_shift=True)


def test_a_gene_that_was_off_in_training_costs_a_wide_rule_no_call():
    y, x = problem((21, 20), p=600)
    x = np.exp(x / 4) * np.linspace(100, 1000, 600)
    x[:, 0] = 20 + np.arange(41) % 9
    fitted, new = hs.fit(y[:40], x[:40]), x[[40, 40]]
    new[:, 0] = 900, 90_000
    assert list(fitted.unlike(new) != "") == [False, True]
    assert hs.fit(y[:40], x[:40, :5], "lda").unlike(new[:1, :5]).item() != ""
