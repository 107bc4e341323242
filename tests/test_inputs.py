"""The containers that hold features, and how new rows are matched to a model's features."""

import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from few_rows import CODES, COUNTS, NAMES, NEW, TURN, X, Y, assert_same, frames, lda, posteriors
from helpers import assert_agrees, assert_raises
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import AbsentFeatureWarning
from hdlssstat.numerics import memory


def foreign(frame):
    """Like a polars table without pyarrow, which cannot convert itself."""

    def refuse(_):
        raise ImportError

    members = {"columns": list(frame), "shape": frame.shape, "to_pandas": refuse}
    return type("Table", (), members | {"__getitem__": lambda _, name: list(frame[name])})()


def among_zeros(rows):
    return sparse.csr_array(np.pad(rows, ((0, 0), (20, 0))))


def test_every_kind_of_table_gives_the_rule_of_its_numbers():
    _, x, new = frames()
    expected = posteriors(CODES, X, NEW)
    kinds = {
        "lists": lambda rows: rows.to_numpy().tolist(),
        "text that holds numbers": lambda rows: rows.to_numpy().astype(str),
        "objects": lambda rows: rows.astype({"u": object}),
        "sparse columns": lambda rows: rows.astype(pd.SparseDtype(float, 0)),
        "columns sparse about 1": lambda rows: rows.astype(pd.SparseDtype(float, 1)),
        "a masked array": lambda rows: np.ma.masked_invalid(rows.to_numpy()),
        "a dict": lambda rows: rows.to_dict("list"),
        "a record array": lambda rows: rows.to_records(index=False),
        "a table with to_df": lambda rows: SimpleNamespace(shape=rows.shape, to_df=rows.copy),
        "a table of named columns": foreign,
        "a matrix for each row": lambda rows: rows.to_numpy().reshape(-1, 2, 2),
        "a sparse matrix for each row": lambda rows: [
            sparse.csr_array(row.reshape(2, 2)) for row in rows.to_numpy()
        ],
    }
    for kind in kinds.values():
        assert_agrees(expected, lda(Y, kind(x)).predict_proba(kind(new)))
    for dtype in (np.int16, np.float32):
        whole, later = ((100 * rows).astype(int).astype(dtype) for rows in (X, NEW))
        found = lda(Y, whole).predict_proba(later)
        assert_agrees(posteriors(CODES, whole, later), found)
    large, later = ((3000 * np.abs(rows)).astype(np.int16) for rows in (X, NEW))
    found = lda(Y, among_zeros(large)).predict_proba(among_zeros(later))
    assert_agrees(posteriors(CODES, large, later), found)  # sparse integers whose squares overflow
    cells, starts = sparse.coo_array(X / 2), 8 * np.arange(len(X) + 1)
    twice = sparse.csr_array((np.repeat(cells.data, 2), np.repeat(cells.col, 2), starts))
    assert_agrees(expected, lda(Y, twice).predict_proba(NEW))  # entries stored twice
    assert twice.nnz == 2 * X.size  # which are left as they were
    assert [lda(Y, rows).model.sample.x.is_sparse for rows in (twice, among_zeros(X))] == [0, 1]
    one = posteriors(CODES, X[:, :1], NEW[:, :1])
    assert_agrees(one, lda(Y, X[:, 0]).predict_proba(NEW[:, 0]))  # one feature, as a vector
    fitted = lda(Y, x["u"])
    assert_agrees(one, fitted.predict_proba(new["u"]))  # one feature, as a Series
    assert_agrees(one[:1], fitted.predict_proba(new.iloc[0]))  # one feature, in a row of others
    assert_agrees(one[:1], fitted.predict_proba(NEW[0, 0]))  # one feature, as a number


def test_a_later_change_to_the_data_changes_nothing(tmp_path):
    np.save(tmp_path / "x.npy", X)
    array, mapped, labels = X.copy(), np.load(tmp_path / "x.npy", "c"), Y.copy()
    fits = [lda(labels, table) for table in (array, mapped, pd.DataFrame(array, copy=False))]
    assert_agrees(X, array)
    array[0], mapped[0], labels[:] = 0, 0, "A"
    for fitted in fits:
        assert_agrees(posteriors(CODES, X, X), fitted.predict_proba())
        assert_agrees(lda(Y, X).loo().posterior, fitted.loo().posterior)
        assert not fitted.model.sample.x.values.flags.writeable


def test_the_copy_of_the_data_is_single_precision_only_if_they_are_and_must_fit(monkeypatch):
    for given, kept in ((np.float32, np.float32), (np.int16, np.float64)):
        x, size = (100 * X).astype(given), X.astype(kept).nbytes
        monkeypatch.setattr(memory, "machine_bytes", partial(int, size))
        assert hs.Model(Y, x).sample.x.values.dtype == kept
        monkeypatch.setattr(memory, "machine_bytes", partial(int, size - 1))
        assert_raises("Pass a read-only memory map", hs.Model, Y, x)


def test_new_features_are_matched_by_name_or_else_by_position():
    y, x, new = frames()
    fitted, expected = lda(y, x), posteriors(CODES, X, NEW)
    predict = partial(fitted.predict_proba, allow_shift=True)
    turned = new.iloc[:, TURN]
    assert_agrees(expected, predict(turned.assign(note="x", a=1.5)))  # among other columns
    assert_agrees(expected, predict(pd.DataFrame(NEW)))  # column numbers for names
    named = turned.assign(note="x").iloc[0], turned.iloc[0].to_dict()
    for row in (NEW[0], sparse.coo_array(NEW[0]), *named):
        assert_agrees(expected[:1], predict(row))
    square, matrix = lda(y, X.reshape(-1, 2, 2)), NEW[0].reshape(2, 2)
    for row in (matrix, sparse.csr_array(matrix), [sparse.csr_array(matrix)]):
        assert_agrees(expected[:1], square.predict_proba(row))
    numbered, later = pd.DataFrame(X), pd.DataFrame(NEW)
    found = lda(Y, numbered).predict_proba(later[TURN], allow_shift=True)
    assert_agrees(expected, found)  # column numbers in another order
    found = lda(Y, numbered[TURN]).predict_proba(later, allow_shift=True)
    assert_agrees(expected, found)  # in another order in training
    assert_agrees(expected, lda(Y, X).predict_proba(new))  # names only in the new rows
    assert_agrees(expected, lda(Y, numbered).predict_proba(new))  # and numbers in training
    assert_agrees(expected[:1], lda(Y, X).predict_proba(new.iloc[0]))  # of one row
    twins, later = (rows.set_axis(list("ghgk"), axis=1) for rows in (x, new))
    assert_agrees(expected, lda(y, twins).predict_proba(later))  # repeated names, in order
    assert_agrees(expected, lda(y, twins).predict_proba(later.assign(a=1)))  # beside others


def test_a_model_needs_only_the_features_that_it_uses():
    """Two constant features are added, which screening leaves out."""
    y, x, new = frames()
    expected = posteriors(CODES, X, NEW)
    x, padded = (np.insert(rows, [0, 2], 7, axis=1) for rows in (X, NEW))
    names = ["c", "u", "v", "d", "w", "z"]
    options = {"preprocess": ("screen", 4), "calibrate": False}
    fitted = lda(y, pd.DataFrame(x, columns=names), **options)
    for rows in (
        new.iloc[:, TURN],  # by name
        pd.DataFrame(padded, columns=names).assign(c=np.nan),  # with a gap in another
        padded,  # all, by position
        NEW,  # those alone, by position
        sparse.csr_array(NEW),  # those alone, sparse
    ):
        assert_agrees(expected, fitted.predict_proba(rows))
    assert_agrees(expected[:1], fitted.predict_proba(NEW[0]))  # one row of those alone
    numbered = pd.DataFrame(NEW, columns=[1, 2, 4, 5]).iloc[:, TURN]
    assert_agrees(expected, lda(y, x, **options).predict_proba(numbered))  # by their numbers
    names = ["g", "h", "g", "d", "g", "k"]
    twins, later = pd.DataFrame(x, columns=names), pd.DataFrame(padded, columns=names)
    fitted = lda(y, twins, **options)
    assert_agrees(expected, fitted.predict_proba(later.drop(columns="d")))
    assert_agrees(expected, fitted.predict_proba(later.iloc[:, [1, 2, 4, 5]]))
    none = hs.fit(y, twins, "nsc", threshold=99).predict_proba(pd.DataFrame({"other": ["x"]}))
    assert_agrees([COUNTS / 24], none)  # no feature, so the priors
    counts, later = (np.where(rows > 1.2, rows, 0) for rows in (X, NEW))
    expected, fitted = posteriors(CODES, counts, later), lda(y, among_zeros(counts), **options)
    for rows in (among_zeros(later), sparse.csr_array(later)):
        assert_agrees(expected, fitted.predict_proba(rows, allow_shift=True))


def test_weights_are_matched_to_features_by_name():
    y, x, new = frames()
    weights = np.array([0, 2, 0.5, 1])
    means = np.array([X[k == CODES].mean(axis=0) for k in range(3)])
    fit = partial(hs.fit, y, x, "distance", covariance="identity", calibrate=False)
    expected = (weights * (NEW[:, None] - means) ** 2).sum(axis=2)
    named = pd.Series(weights, NAMES).iloc[TURN]
    for given in (named, dict(named), pd.Series(weights)):
        assert_agrees(expected, fit(weights=given).distances(new))


def test_new_rows_that_cannot_be_matched_are_refused_with_the_remedy():
    y, x, new = frames()
    predict = lda(y, x).predict
    assert_same(predict(new.iloc[:, TURN]).index, new.index)  # names of the new rows
    for mentions, rows in (
        ("lack 'v', which the model needs. Features are matched by name. Add", new[[*"uwz"]]),
        ("seem to be in rows", new.T),
        ("4 features, and the new data have 6. Transpose", NEW.T),
        ("have 3. Give the same features", NEW[:, :3]),
        ("Several columns are named 'u'", pd.concat([new, new["u"]], axis=1)),
        ("different lengths", [[1, 2, 3, 4], [1, 2]]),
        ("must be a table", 1.5),
        ("Row 'n0', column 'w' is missing", new.assign(w=np.nan)),
    ):
        assert_raises(mentions, predict, rows)
    assert_raises("lack 'w'", lda(y, x[["u", "w"]]).predict, new.loc["n0", ["u", "v"]])
    twins = x.set_axis(list("ghgk"), axis=1)
    assert_raises("Several columns are named 'g'", lda(y, twins).predict, twins.iloc[:, TURN])
    screened = lda(Y, np.insert(X, 0, 7, axis=1), preprocess=[("screen", 4)], calibrate=False)
    assert_raises("of which it needs 4", screened.predict, NEW[:, :3])
    gappy = np.insert(NEW, 0, 7, axis=1) * [1, 1, np.nan, 1, 1]
    assert_raises("Row 0, column 2 is", screened.predict, gappy)
    named = pd.DataFrame(gappy, columns=list("abcde"))
    assert_raises("column 'c' is", screened.predict, named)
    assert_raises("Did you mean 'batch'?", predict, new, bach=1)
    for weights in ([1, 2, 3], [1, -1, 1, 1], [1, np.inf, 1, 1], list("abcd")):
        fit = partial(hs.fit, y, x, "distance", weights=weights)
        assert_raises("a finite number of at least 0 for each", fit)
    imputing = lda(y, x, missing="impute", calibrate=False)
    with pytest.warns(AbsentFeatureWarning, match="'v'") as caught:
        assert len(imputing.predict_proba(new[["z", "u", "w"]])) == len(new)
    assert len(caught) == 1
    assert_raises("lack 'u'", imputing.predict, new.add_prefix("x"))
    assert_same(imputing.predict(new).index, new.index)  # complete rows need no warning
    many = pd.DataFrame(np.tile(X, 2)[:, :7], columns=list("abcdefg"))
    assert_raises("'c', 'd', 'e', 'f', 'g', which", lda(Y, many).predict, many[["a", "b"]])
    assert_raises("'e', 'f' and 1 more, which", lda(Y, many).predict, many[["a"]])


def test_features_that_are_no_usable_numbers_are_refused_by_row_and_column():
    y, x, _ = frames()

    def with_cell(value):
        changed = x.astype({"w": object}) if isinstance(value, str) else x.copy()
        changed.loc["s3", "w"] = value
        return changed

    endless = with_cell(-np.inf)
    for mentions, table in (
        ("Row 's3', column 'w' is missing; 1 row has", with_cell(np.nan)),
        ('missing="impute"', with_cell(np.nan)),
        ("Row 's3', column 'w' is missing", with_cell(np.nan).astype("Float64")),
        ("Row 3, column 2 is missing", np.ma.masked_equal(with_cell(99).to_numpy(), 99)),
        ("column 'w' is -inf. Replace it", endless),
        ("column 'w' is 2e+60. Rescale", with_cell(2e60)),
        ("Row 3, column 22 is -inf", among_zeros(endless)),
        ("below 1e-60", x * 1e-62),
        ("No feature varies", sparse.csr_array(x * 0)),
        ("No feature varies", x * 0 + 7),
        ("'w' is not numeric: row 's3' holds 'high'", with_cell("high")),
        ("'u' is not numeric", x.assign(u=pd.Categorical(["1", "2"] * 12))),
        ("'u' holds categories", x.assign(u=pd.Categorical([1, 2, 3] * 8))),
        ("'u' is not numeric", x.assign(u=pd.Timestamp("2020-01-01"))),
        ("'u' is missing", x.assign(u=pd.NaT)),
        ("no rows", X[:0]),
        ("no feature columns", x[[]]),
        ("no feature columns", sparse.csr_array((24, 0))),
        ("use hs.read", "data.csv"),
    ):
        with pytest.raises(hs.errors.DataError, match=re.escape(mentions)):
            hs.Model(y, table)
    dropping = partial(hs.Model, y, missing="drop")
    assert_raises("is inf", dropping, with_cell(np.inf))
    assert_raises("starting with 'w'", dropping, x.assign(w=np.nan))
    assert_raises("starting with 2", dropping, X * [1, 1, np.nan, 1])
    assert_raises("worst features.", hs.Model, [None] * 24, x, missing="drop")
    for table in (with_cell(1e60), x * 1e-59):
        assert len(hs.Model(y, table).index) == 24
    gappy = with_cell(np.nan)
    gappy.loc["s5"] = np.nan
    for missing, lost in (("drop", ["s3", "s5"]), ("impute", ["s5"])):
        assert_same(hs.Model(y, gappy, missing=missing).index, x.index.drop(lost))
    mixed = lda(y, x, missing="drop", preprocess=("pca", 2), calibrate=False)
    assert mixed.transform(gappy.loc[["s3"]]).isna().all(axis=None)  # with no row to work on
