"""Several cohorts in one random-effects summary."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, notes_of, scored
from hypothesis import given
from hypothesis import strategies as st

import hdlssstat as hs
from hdlssstat.errors import OptionError, UndefinedError

Y = np.tile(["case", "control"], 25)


def cohort(seed, shift=1.5, **options):
    noise = np.random.default_rng(seed).normal(size=len(Y))
    return scored(Y, noise + shift * ((Y == "case") - 0.5), **options)


@given(st.lists(st.floats(0, 6), min_size=3, max_size=5), st.sampled_from(["auc", "sensitivity"]))
def test_the_order_of_cohorts_and_of_classes_changes_nothing(shifts, measure):
    backwards = pd.CategoricalDtype(["control", "case"])
    table = hs.pool({k: cohort(k, s) for k, s in enumerate(shifts)}, measure).table
    mixed = {k: cohort(k, s, dtype=backwards if k % 2 else None) for k, s in enumerate(shifts)}
    other = hs.pool(dict(reversed(mixed.items())), measure).table
    assert_close(other.loc[table.index], table.to_numpy())
    pooled, new = table.loc["pooled"], table.loc["prediction"]
    assert 0 <= new["lower"] <= pooled["lower"] < pooled["upper"] <= new["upper"] <= 1
    assert_close(table["weight"][:-2].sum(), 1)


def test_the_batches_of_a_fit_are_left_out_in_turn():
    random = np.random.default_rng(0)
    y, batch = np.tile(Y, 3), np.repeat(["P", "Q", "R"], 50)
    x = random.normal(size=(150, 5)) + 0.6 * (y == "case")[:, None] + 2 * (batch == "Q")[:, None]
    options = {"method": "lda", "positive": "case", "priors": "equal", "calibrate": False}
    held, tests = hs.fit(y, x, batch=batch, **options).error_estimate, {}
    for name in "PQR":
        own = batch == name
        others = hs.fit(y[~own], x[~own], batch=batch[~own], **options)
        tests[name] = others.adapt(x[own], mix="training").evaluate(y[own], x[own])
    assert_close(hs.pool(held).table, hs.pool(tests).table.to_numpy())


def test_two_cohorts_predict_no_third_and_one_class_is_not_pooled():
    controls = scored(Y[1::2], -np.arange(1, 26) / 10)
    found = hs.pool({"A": cohort(0, grey=0.5), "B": cohort(1), "Controls": controls})
    assert found.table.loc[["Controls", "pooled"], "rows"].tolist() == [25, 100]
    assert found.table.loc["prediction"].isna().all()
    assert found.table.loc["A", "uncalled"] == cohort(0, grey=0.5).n_uncalled > 0
    notes = notes_of(found)
    assert "it needs three" in notes
    assert "Not pooled, for lack of an interval: 'Controls'" in notes
    assert found.plot().axes[0].get_xlabel() == "AUC for case against control (95% interval)"


def test_the_forest_plot_shows_the_table():
    found = hs.pool({f"${k}": cohort(k) for k in range(3)})
    ax, table = found.plot().axes[0], found.table
    bars = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_close(bars, table[["lower", "upper"]][:3].to_numpy())
    assert_close(np.unique(ax.patches[0].get_xy()[:, 0]), np.sort(table.loc["pooled"][2:5]))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (lambda: [[cohort(0), cohort(1)]], OptionError, "by the name of their cohort"),
        (lambda: [{"A": cohort(0), "B": 0.8}], OptionError, "'B' is a float"),
        (lambda: [{"A": cohort(0)}], UndefinedError, "needs two cohorts"),
        (lambda: [cohort(0)], UndefinedError, "has none"),
        (lambda: [{"A": cohort(0), "pooled": cohort(1)}], OptionError, "Rename"),
        (lambda: [{0: cohort(0), 1: cohort(1, positive="control")}], OptionError, "positive"),
        (
            lambda: [{k: cohort(k, positive=None) for k in (0, 1)}, "sensitivity"],
            UndefinedError,
            "`positive`",
        ),
    ],
)
def test_what_cannot_be_pooled_is_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        hs.pool(*arguments())
