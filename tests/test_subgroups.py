"""An assessment within subgroups."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, scored
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hdlssstat as hs
from hdlssstat.errors import DataError

Y, SEX = np.tile(["case", "control"], 45), np.repeat(["F", "M"], [40, 50])
# The test is of no use in men.
SCORES = np.random.default_rng(0).normal(size=90) + 3 * ((Y == "case") - 0.5) * (SEX == "F")


def test_each_subgroup_is_a_test_set_of_its_own():
    table = scored(Y, SCORES).by(pd.Series(SEX, name="sex"))
    assert table.index.names == ["sex", "metric"]
    for sex in "FM":
        alone = scored(Y[sex == SEX], SCORES[sex == SEX])
        assert_close(table.loc[sex, ["estimate", "lower", "upper"]], alone.metrics.to_numpy())
        assert set(table.loc[sex, "rows"]) == {alone.nobs}
    assert table.loc[("M", "auc"), "pvalue"] < 0.001


@given(st.permutations(["a", "b", "c"]))
def test_the_subgroups_names_change_nothing(names):
    found, place = scored(Y, SCORES), np.arange(90) // 35
    table = found.by(np.array(names)[place])
    assert_close(table.loc[list(names)], found.by(place).to_numpy())


def test_copies_in_a_group_are_no_more_evidence():
    twice = np.repeat(np.arange(90), 2)
    once = scored(Y, SCORES).by(SEX)["pvalue"].dropna()
    copied = scored(Y[twice], SCORES[twice], groups=twice).by(SEX[twice])["pvalue"].dropna()
    assert_close(np.log(copied), np.log(once), 0.5)


def test_no_row_goes_unseen_and_what_is_undefined_says_why():
    site = np.where(np.arange(90) < 4, np.nan, np.where(Y == "case", 1, np.arange(90) % 4 // 2 + 1))
    table = scored(Y, SCORES, grey=0.5).by(site)
    sizes = table.xs("error", level="metric")
    assert list(sizes.index) == [1, 2, "(missing)"]
    assert sizes[["rows", "uncalled"]].sum().tolist() == [90, np.sum(np.abs(SCORES) < 0.5)]
    assert np.isnan(table.loc[(2, "auc"), ["estimate", "pvalue"]]).all()
    text = " ".join(table.attrs["notes"])
    assert "In '2', every row is of the class 'control'" in text
    assert "leave out the 4 rows of no subgroup" in text


def test_held_out_subgroups_keep_their_wider_intervals():
    table = hs.fit(Y, np.c_[SCORES], "lda").cross_validate(5, 2).by(SEX)
    error, low, high = table.loc[("M", "error"), ["estimate", "lower", "upper"]]
    exact = stats.binomtest(round(50 * error), 50).proportion_ci()
    assert high - low > 1.25 * (exact.high - exact.low)


def test_a_measurement_is_not_a_subgroup():
    with pytest.raises(DataError, match="90 distinct values"):
        scored(Y, SCORES).by(SCORES)
