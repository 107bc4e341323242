"""One assessment against another, or against a marker."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, scored
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import hdlssstat as hs
from hdlssstat.errors import DataError, OptionError, UndefinedError

Y = np.repeat(["case", "control"], [30, 40])


def scores(seed, shift=1.5):
    noise = np.random.default_rng(seed).normal(size=len(Y))
    return pd.Series(noise + shift * ((Y == "case") - 0.5)).add_prefix("s")


def notes(table):
    return " ".join(table.attrs["notes"])


@given(st.integers(0, 999))
def test_swapping_mirrors_and_neither_order_nor_spelling_matters(seed):
    a, b = scored(Y, scores(seed)), scored(Y, scores(seed + 1, 1))
    table = a.compare(b)
    assert (table["lower"] <= table["difference"]).all()
    assert_close(b.compare(a), -table[["difference", "upper", "lower"]].to_numpy())
    order = np.random.default_rng(seed).permutation(len(Y))
    backwards = pd.CategoricalDtype(["control", "case"])
    other = scored(Y[order], scores(seed + 1, 1).iloc[order], dtype=backwards)
    assert_close(a.compare(other), table.to_numpy())


def test_copies_of_a_row_in_one_group_add_nothing():
    a, b, twice = scores(0).to_numpy(), scores(1, 1).to_numpy(), np.tile(np.arange(len(Y)), 2)
    once = scored(Y, a).compare(scored(Y, b))
    grouped = scored(Y[twice], a[twice]).compare(scored(Y[twice], b[twice], groups=twice))
    ratios = (grouped["upper"] - grouped["lower"]) / (once["upper"] - once["lower"])
    assert ratios.between(1, 1.05).all()


def test_a_marker_stands_in_for_a_model():
    a, marker = scored(Y, scores(0)), 1000 * np.exp(scores(1, 1))
    expected = a.compare(scored(Y, scores(1, 1))).to_numpy()
    assert_close(a.compare(marker[::-1], cutoff=1000), expected)
    assert_close(a.compare(-marker, cutoff=-1000, direction="lower"), expected)
    assert_close(a.compare(marker > 1000)[1:], expected[1:])
    alone = a.compare(marker.to_list())
    gain = roc_auc_score(Y == "case", scores(0)) - roc_auc_score(Y == "case", marker)
    assert_close(alone["difference"], [gain, np.nan, np.nan, np.nan])
    assert "only the AUC is compared" in str(alone.round(2))


def test_rows_without_a_call_or_a_value_are_counted():
    grey, marker = scored(Y, scores(0), grey=0.5), scores(1)
    marker.iloc[:3] = np.nan
    table, known = grey.compare(marker, cutoff=0), marker.notna().to_numpy()
    both = known & (scores(0).abs() > 0.5).to_numpy()
    missed = [((each > 0) != (Y == "case"))[both].mean() for each in (scores(0), marker)]
    areas = [roc_auc_score(Y[known] == "case", each[known]) for each in (scores(0), marker)]
    assert_close(table["difference"][:2], [areas[0] - areas[1], missed[0] - missed[1]])
    assert f"on the {both.sum()} of 70 rows" in notes(table)
    assert "leave out 3 rows" in notes(table)


def test_one_case_gives_no_interval_and_says_so():
    table = scored(Y[29:], scores(0)[29:]).compare(scores(1))
    assert np.isnan(table.loc["auc", "lower"])
    assert "only one in 'case'" in notes(table)


def test_held_out_rows_with_repeats_and_rows_left_out():
    x = np.c_[scores(0), scores(1), scores(2)]
    x[5, 0] = np.nan
    fitted = hs.fit(Y, x, "lda", missing="drop", positive="case")
    repeated, single = fitted.cross_validate(3, 2), fitted.loo()
    gain = repeated.compare(single)["difference"]
    assert_close(gain, (repeated.metrics - single.metrics).loc[gain.index, "estimate"])
    assert_close(single.compare(x[:, 1]), single.compare(np.delete(x[:, 1], 5)).to_numpy())
    with pytest.raises(DataError, match="2 repeats and the other 3"):
        repeated.compare(fitted.cross_validate(3, 3))


@pytest.mark.parametrize(
    ("other", "error", "words"),
    [
        (lambda: scored(Y[1:], scores(1)[1:]), DataError, "one has 70, and the other 69"),
        (lambda: scored(Y, scores(1).add_prefix("t")), DataError, "only one has 's0'"),
        (lambda: scored(Y[::-1], scores(1).to_numpy()), DataError, "true class differs in 60"),
        (lambda: scored(Y, scores(1), positive="control"), OptionError, "different positive"),
        (lambda: hs.fit(Y == "case", np.c_[scores(1)], "lda").loo(), DataError, "different class"),
        (lambda: hs.fit(Y, np.c_[scores(1)], "lda"), OptionError, "error_estimate"),
        (lambda: scores(1).to_numpy()[:9], DataError, "9 values of the marker for the 70"),
        (lambda: ["<LOD"] * 70, DataError, "holds '<LOD'"),
        (lambda: -scores(1), OptionError, 'direction="lower"'),
    ],
)
def test_what_cannot_be_compared_is_refused(other, error, words):
    with pytest.raises(error, match=words):
        scored(Y, scores(0)).compare(other())


def test_no_class_is_taken_as_positive():
    a, b = (scored(Y, scores(seed), positive=None) for seed in (0, 1))
    assert list(a.compare(b).index) == ["auc", "error"]
    with pytest.raises(UndefinedError, match="`positive`"):
        a.compare(scores(1))
