"""The checks of what could make a result spurious: when they fire, and what they state."""

import numpy as np
import pandas as pd
from scipy import stats
from study_helpers import Study, assert_near, assert_same, assert_shows

import hdlssstat as hs
from hdlssstat.validation.designs import DEPTH_BY_CLASS
from hdlssstat.validation.oracles.texts import note
from hdlssstat.validation.problems import UNBALANCED


def _check(y, x, name, **options):
    return hs.fit(y, x, "nsc", threshold=0, folds=2, **options).checks.loc[name]


def test_each_check_fires_below_one_percent_and_not_above():
    # Spoil ever more rows of the last class, and one row in eight of the others.
    t = Study(UNBALANCED)
    rank = np.cumsum(t.codes == 2) * (t.codes == 2)
    one_gap = np.where((t.place[:, None] == 3) & (t.x > 0), np.nan, t.x)
    for count in range(8, 17):
        is_spoilt = np.where(rank > 0, rank <= count, t.place % 8 == 0)
        by_rank = stats.kruskal(*(1.0 * is_spoilt[t.codes == k] for k in range(3))).pvalue
        by_count = stats.chi2_contingency(pd.crosstab(is_spoilt, t.y)).pvalue
        x, age = t.x.copy(), np.where(is_spoilt, np.nan, t.place)
        x[is_spoilt, 0] = np.nan
        for pvalue, check in (
            (by_rank, _check(t.y, x, "missingness", missing="impute")),
            (by_rank, _check(t.y, one_gap, "missingness", missing="impute", covariates=age)),
            (by_count, _check(t.y, x, "missingness", missing="drop")),
            (by_count, _check(t.y, t.x, "batch", batch=is_spoilt)),
        ):
            assert_near(check[["pvalue", "fired"]], [pvalue, pvalue < 0.01], 1e-10)
    one = _check(t.y, t.x, "batch", batch=0 * t.place)
    assert_near([one["pvalue"], one["fired"]], [1, False], 1e-10)  # a single batch
    even = np.where(t.place[:, None] % 4 == np.arange(4), np.nan, t.x)
    check = _check(t.y, even, "missingness", missing="impute")
    assert_near([check["pvalue"], check["fired"]], [1, False], 1e-10)  # a gap in every row
    assert_same(t.fit("lda").checks["pvalue"].drop(["level", "limit"]).isna(), [True] * 5)


def test_a_check_that_fires_states_its_figures_and_classes():
    t = Study(DEPTH_BY_CLASS)
    x = t.x[:, :100]
    depths = [round(x[t.codes == k].sum(axis=1).mean()) for k in (1, 0)]
    text = note(hs.fit(t.y, x, "nsc", threshold=0).summary(), "depth")
    assert_shows(depths, text)
    assert all(words in text for words in ("in 'B' against", "in 'A'.", '["counts"].'))
    assert "at least 2" in _check(t.y, x, "depth", max_features=3)["finding"]  # with a panel
    for rows in (x, (x + 1) / 3):
        removed = _check(t.y, rows, "depth", preprocess=["counts"])["finding"]
        assert all(words in removed for words in ("tied to class", "was removed"))
    # Rows alternate between A and B, so 3 of A's 30 rows and 18 of B's have 1 of 5 cells missing.
    x = np.log1p(t.x[:, :5]) + np.sin(t.place)[:, None]
    x[np.where(t.codes == 1, t.place < 36, t.place < 6), 0] = np.nan
    assert_shows((12, 2), _check(t.y, x, "missingness", missing="impute")["finding"])
    dropped = _check(t.y, x, "missingness", missing="drop")["finding"]
    assert_shows((60, 10), dropped)  # rows left out
    assert all(words in dropped for words in ("rows of 'B' were", "of 'A'."))
    # The batches hold 24 of A with 3 of B, 6 with 18, and the last 9 of B.
    batch = np.where(t.codes == 0, t.place >= 48, np.searchsorted([6, 42], t.place))
    assert_shows((85, 1), _check(t.y, x[:, 1:], "batch", batch=batch)["finding"])
    assert_shows(85, _check(t.y, x[:, 1:], "batch", batch=batch > 0)["finding"])  # without the last
