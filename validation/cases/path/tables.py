"""The containers that hold features, and how new rows are matched to a model's features."""

import warnings
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import AbsentFeatureWarning, HdlssError

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from ...problems import frozen_random
from ..studies.general import refuses
from .fitting import NAMES, TURN, as_given, by_definition, frames, lda, posteriors
from .reading import folder, same

case = Catalogue()


def _foreign(frame: pd.DataFrame) -> Any:
    """Like a polars table without pyarrow, which cannot convert itself."""

    def refuse(_: Any) -> None:
        raise ImportError

    members = {"columns": list(frame), "shape": frame.shape, "to_pandas": refuse}
    return type("Table", (), members | {"__getitem__": lambda _, name: list(frame[name])})()


@by_definition(case, "OBJ-1")
def containers(t: Trial) -> Checks:
    """Every kind of table gives the rule of its numbers, for training and for new rows."""
    _, x, new = frames(t)
    nested = pd.MultiIndex.from_product([["a", "b"], [1, 2]])
    expected = posteriors(t.codes, t.x, t.new)
    kinds: dict[str, Any] = {
        "lists": lambda rows: rows.to_numpy().tolist(),
        "text that holds numbers": lambda rows: rows.to_numpy().astype(str),
        "objects": lambda rows: rows.astype({"u": object}),
        "nullable columns": lambda rows: rows.astype("Float64"),
        "sparse columns": lambda rows: rows.astype(pd.SparseDtype(float, 0)),
        "columns sparse about 1": lambda rows: rows.astype(pd.SparseDtype(float, 1)),
        "a masked array": lambda rows: np.ma.masked_invalid(rows.to_numpy()),
        "a dict": lambda rows: rows.to_dict("list"),
        "a record array": lambda rows: rows.to_records(index=False),
        "names of two levels": lambda rows: rows.set_axis(nested, axis=1),
        "a table with to_pandas": lambda rows: SimpleNamespace(
            shape=rows.shape, to_pandas=rows.copy
        ),
        "a table with to_df": lambda rows: SimpleNamespace(shape=rows.shape, to_df=rows.copy),
        "a table of named columns": _foreign,
        "a matrix for each row": lambda rows: rows.to_numpy().reshape(-1, 2, 2),
        "a sparse matrix for each row": lambda rows: [
            sparse.csr_array(row.reshape(2, 2)) for row in rows.to_numpy()
        ],
    }
    for name, kind in kinds.items():
        yield Check(name, expected, lda(t.y, kind(x)).predict_proba(kind(new)))
    for dtype in (np.int16, np.float32):
        whole, later = ((100 * rows).astype(int).astype(dtype) for rows in (t.x, t.new))
        found = lda(t.y, whole).predict_proba(later)
        yield Check(dtype.__name__, posteriors(t.codes, whole, later), found)
    large, later = ((3000 * np.abs(rows)).astype(np.int16) for rows in (t.x, t.new))
    found = lda(t.y, sparse.csr_array(large)).predict_proba(sparse.csr_array(later))
    yield Check("sparse integers whose squares overflow", posteriors(t.codes, large, later), found)
    cells = sparse.coo_array(t.x / 2)
    twice = sparse.csr_array(
        (np.repeat(cells.data, 2), np.repeat(cells.col, 2), 8 * np.arange(len(t.x) + 1))
    )
    fitted = lda(t.y, twice)
    yield Check("entries stored twice", expected, fitted.predict_proba(t.new))
    yield Check("which are left as they were", 2 * t.x.size, twice.nnz)
    one = posteriors(t.codes, t.x[:, :1], t.new[:, :1])
    yield Check("one feature, as a vector", one, lda(t.y, t.x[:, 0]).predict_proba(t.new[:, 0]))
    fitted = lda(t.y, x["u"])
    yield Check("one feature, as a Series", one, fitted.predict_proba(new["u"]))
    yield Check("one feature, in a row of others", one[:1], fitted.predict_proba(new.iloc[0]))
    yield Check("one feature, as a number", one[:1], fitted.predict_proba(t.new[0, 0]))


@by_definition(case, "OBJ-1")
def snapshots(t: Trial) -> Checks:
    """A model keeps its own copy of the data, so that a later change to them changes nothing."""
    expected = posteriors(t.codes, t.x, t.x)
    with folder() as place:
        np.save(place / "x.npy", t.x)
        tables = {"an array": t.x.copy(), "a writable map": np.load(place / "x.npy", "c")}
        tables["a frame"] = pd.DataFrame(tables["an array"], copy=False)
        fits = {name: lda(t.y, table) for name, table in tables.items()}
        fits["sparse rows of one"] = lda(t.y, [sparse.csr_array(row[None]) for row in t.x])
        fits["a read-only map"] = lda(t.y, np.load(place / "x.npy", "r")[:, :])
        tables["an array"][0], tables["a writable map"][0] = 0, 0
        found = {name: fitted.predict_proba() for name, fitted in fits.items()}
        del tables, fits  # some systems cannot remove a file that is mapped
    for name, values in found.items():
        yield Check(name, expected, values)


@by_definition(case, "OBJ-2 GEN-1")
def features_by_name(t: Trial) -> Checks:
    """New features are matched by name, in an order that is not its own inverse."""
    y, x, new = frames(t)
    fitted, expected = lda(y, x), posteriors(t.codes, t.x, t.new)
    predict = partial(fitted.predict_proba, allow_shift=True)
    turned = new.iloc[:, TURN]
    yield Check("columns in another order", expected, predict(turned))
    yield Check("among other columns", expected, predict(turned.assign(note="x", a=1.5)))
    yield Check("no names", expected, predict(t.new))
    yield Check("column numbers for names", expected, predict(pd.DataFrame(t.new)))
    for name, row in (
        ("an array", t.new[0]),
        ("a sparse vector", sparse.coo_array(t.new[0])),
        ("a Series", turned.assign(note="x").iloc[0]),
        ("a dict", turned.iloc[0].to_dict()),
    ):
        yield Check(f"one row, as {name}", expected[:1], predict(row))
    square = lda(y, t.x.reshape(-1, 2, 2))
    yield Check("one row, as a matrix", expected[:1], square.predict_proba(t.new[0].reshape(2, 2)))
    numbered, later = pd.DataFrame(t.x), pd.DataFrame(t.new)
    found = lda(t.y, numbered).predict_proba(later[TURN], allow_shift=True)
    yield Check("column numbers in another order", expected, found)
    found = lda(t.y, numbered[TURN]).predict_proba(later, allow_shift=True)
    yield Check("in another order in training", expected, found)
    yield Check("names only in the new rows", expected, lda(t.y, t.x).predict_proba(new))
    yield Check("and numbers in training", expected, lda(t.y, numbered).predict_proba(new))
    found = lda(t.y, t.x[:, :2]).predict_proba(pd.Series(t.new[0, :2]))
    yield Check(
        "one row of two, as a Series", posteriors(t.codes, t.x[:, :2], t.new[:1, :2]), found
    )
    twins, later = (rows.set_axis(list("ghgk"), axis=1) for rows in (x, new))
    yield Check("repeated names, in order", expected, lda(y, twins).predict_proba(later))
    yield Check("beside others", expected, lda(y, twins).predict_proba(later.assign(a=1)))


@by_definition(case, "OBJ-2")
def required_features(t: Trial) -> Checks:
    """A model that uses only some features needs only those, by name or by position.

    Add two constant features, which screening leaves out.
    """
    y, x, new = frames(t)
    expected = posteriors(t.codes, t.x, t.new)
    x, padded = (np.insert(rows, [0, 2], 7, axis=1) for rows in (t.x, t.new))
    names = ["c", "u", "v", "d", "w", "z"]
    options = {"preprocess": ("screen", 4), "calibrate": False}
    fitted = lda(y, pd.DataFrame(x, columns=names), **options)
    for name, rows in (
        ("by name", new.iloc[:, TURN]),
        ("with a gap in another", pd.DataFrame(padded, columns=names).assign(c=np.nan)),
        ("all, by position", padded),
        ("those alone, by position", t.new),
        ("those alone, sparse", sparse.csr_array(t.new)),
    ):
        yield Check(name, expected, fitted.predict_proba(rows))
    yield Check("one row of those alone", expected[:1], fitted.predict_proba(t.new[0]))
    numbered = pd.DataFrame(t.new, columns=[1, 2, 4, 5]).iloc[:, TURN]
    yield Check("by their numbers", expected, lda(y, x, **options).predict_proba(numbered))
    names = ["g", "h", "g", "d", "g", "k"]
    twins, later = pd.DataFrame(x, columns=names), pd.DataFrame(padded, columns=names)
    fitted = lda(y, twins, **options)
    yield Check("among all of their name", expected, fitted.predict_proba(later.drop(columns="d")))
    yield Check(
        "those alone, of one name", expected, fitted.predict_proba(later.iloc[:, [1, 2, 4, 5]])
    )
    none = hs.fit(y, twins, "nsc", threshold=99).predict_proba(pd.DataFrame({"other": ["x"]}))
    yield Check("no feature, so the priors", [t.prior], none)
    counts, later = (np.where(rows > 1.2, rows, 0) for rows in (t.x, t.new))
    padded, spread = (sparse.csr_array(np.pad(rows, ((0, 0), (9, 0)))) for rows in (counts, later))
    expected, fitted = posteriors(t.codes, counts, later), lda(y, padded, **options)
    yield Check("mostly zeros", expected, fitted.predict_proba(spread, allow_shift=True))
    yield Check(
        "mostly zeros, those alone",
        expected,
        fitted.predict_proba(sparse.csr_array(later), allow_shift=True),
    )


@by_definition(case, "OBJ-2")
def options_by_feature(t: Trial) -> Checks:
    """Weights are matched to features by name."""
    y, x, new = frames(t)
    weights = np.array([0, 2, 0.5, 1])
    means = np.array([t.x[t.codes == k].mean(axis=0) for k in range(3)])
    fit: Any = partial(hs.fit, y, x, "distance", covariance="identity", calibrate=False)
    expected = (weights * (t.new[:, None] - means) ** 2).sum(axis=2)
    named = pd.Series(weights, NAMES).iloc[TURN]
    for name, given in (
        ("a Series", named),
        ("a dict", dict(named)),
        ("no names", pd.Series(weights)),
    ):
        yield Check(name, expected, fit(weights=given).distances(new))


@as_given(case, "OBJ-2 OBJ-7")
def unmatched_features(t: Trial) -> Checks:
    """New rows that cannot be matched are refused, with the cause and the remedy."""
    y, x, new = frames(t)
    predict = lda(y, x).predict
    yield same("names of the new rows", new.index, predict(new.iloc[:, TURN]).index)
    for name, mentions, rows in (
        (
            "a feature absent",
            "lack 'v', which the model needs. Features are matched by name. Add",
            new.drop(columns="v"),
        ),
        ("transposed, with names", "seem to be in rows", new.T),
        ("transposed", "4 features, and the new data have 6. Transpose", t.new.T),
        ("a feature short", "have 3. Give the same features", t.new[:, :3]),
        ("a name twice", "Several columns are named 'u'", pd.concat([new, new["u"]], axis=1)),
        ("ragged", "different lengths", [[1, 2, 3, 4], [1, 2]]),
        ("a number", "must be a table", 1.5),
        ("a gap", "Row 'n0', column 'w' is missing", new.assign(w=np.nan)),
    ):
        yield refuses(name, mentions, partial(predict, rows))
    twins = x.set_axis(list("ghgk"), axis=1)
    yield refuses(
        "repeated names, moved", "named 'g'", partial(lda(y, twins).predict, twins.iloc[:, TURN])
    )
    screened = lda(t.y, np.insert(t.x, 0, 7, axis=1), preprocess=[("screen", 4)], calibrate=False)
    yield refuses(
        "too few of those needed", "of which it needs 4", partial(screened.predict, t.new[:, :3])
    )
    gappy = np.insert(t.new, 0, 7, axis=1) * [1, 1, np.nan, 1, 1]
    yield refuses("a gap, by its place", "Row 0, column 2 is", partial(screened.predict, gappy))
    named = pd.DataFrame(gappy, columns=list("abcde"))
    yield refuses("a gap, by its name", "column 'c' is", partial(screened.predict, named))
    yield refuses("a misspelt option", "Did you mean 'batch'?", partial(predict, new, bach=1))
    for weights in ([1, 2, 3], [1, -1, 1, 1], [1, np.inf, 1, 1], list("abcd")):
        fit = partial(hs.fit, y, x, "distance", weights=weights)
        yield refuses(f"weights {weights}", "a finite number of at least 0 for each", fit)
    imputing = lda(y, x, missing="impute", calibrate=False)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AbsentFeatureWarning)
        try:
            found = imputing.predict_proba(new[["z", "u", "w"]]).shape[0]
        except HdlssError:
            found = 0
    yield Check("an absent feature is imputed", len(new), found)
    yield Check("with a warning that names it", [True], ["'v'" in str(w.message) for w in caught])
    yield refuses("but not all of them", "lack 'u'", partial(imputing.predict, new.add_prefix("x")))
    yield same("complete rows need no warning", new.index, imputing.predict(new).index)


@as_given(case, "OBJ-7 GEN-4")
def unusable_tables(t: Trial) -> Checks:
    """Features that are no usable numbers are refused, by their row and column."""
    y, x, _ = frames(t)

    def with_cell(value: Any) -> pd.DataFrame:
        changed = x.astype({"w": object}) if isinstance(value, str) else x.copy()
        changed.loc["s3", "w"] = value
        return changed

    for name, mentions, table in (
        ("a gap", "Row 's3', column 'w' is missing; 1 row has", with_cell(np.nan)),
        (
            "a gap in a nullable column",
            "Row 's3', column 'w' is missing",
            with_cell(np.nan).astype("Float64"),
        ),
        (
            "a masked cell",
            "Row 3, column 2 is missing",
            np.ma.masked_equal(with_cell(99).to_numpy(), 99),
        ),
        ("an infinity", "column 'w' is -inf. Replace it", with_cell(-np.inf)),
        ("a huge value", "column 'w' is 2e+60. Rescale", with_cell(2e60)),
        (
            "a sparse infinity",
            "Row 3, column 22 is -inf",
            sparse.csr_array(np.pad(with_cell(-np.inf), ((0, 0), (20, 0)))),
        ),
        ("tiny values", "below 1e-60", x * 1e-62),
        ("zeros", "varies", x * 0),
        ("a word", "'w' is not numeric: row 's3' holds 'high'", with_cell("high")),
        ("categories", "'u' is not numeric", x.assign(u=pd.Categorical(["1", "2"] * 12))),
        ("coded categories", "'u' holds categories", x.assign(u=pd.Categorical([1, 2, 3] * 8))),
        ("dates", "'u' is not numeric", x.assign(u=pd.Timestamp("2020-01-01"))),
        ("no rows", "no rows", t.x[:0]),
        ("no columns", "no feature columns", x[[]]),
        ("no sparse columns", "no feature columns", sparse.csr_array((24, 0))),
        ("a lazy table", ".collect()", SimpleNamespace(collect=None)),
        ("a file's name", "use hs.read", "data.csv"),
    ):
        yield refuses(name, mentions, partial(hs.Model, y, table))
    dropping = partial(hs.Model, y, missing="drop")
    yield refuses("an infinity, when dropping", "is inf", partial(dropping, with_cell(np.inf)))
    yield refuses(
        "every row incomplete", "starting with 'w'", partial(dropping, x.assign(w=np.nan))
    )
    yield refuses(
        "the same, by position", "starting with 2", partial(dropping, t.x * [1, 1, np.nan, 1])
    )
    yield refuses("no labels", "worst features.", partial(hs.Model, [None] * 24, x, missing="drop"))
    for name, table in (("1e60", with_cell(1e60)), ("values near 1e-59", x * 1e-59)):
        yield Check(f"{name} can be used", 24, len(hs.Model(y, table).index))
    gappy = with_cell(np.nan)
    gappy.loc["s5"] = np.nan
    for missing, lost in (("drop", ["s3", "s5"]), ("impute", ["s5"])):
        yield same(
            f"rows kept by {missing!r}",
            x.index.drop(lost),
            lda(y, gappy, missing=missing).model.index,
        )


@as_given(case, "DIA-3")
def unknown_typicality(_: Trial) -> Checks:
    """A row is not called atypical while it may belong to a class that is too small to tell."""
    x = frozen_random(2).standard_normal((18, 30))
    fitted = lda(list("AB") * 8 + ["C", "C"], x, shrinkage=0.5, calibrate=False)
    new = np.vstack([x[0], x[0] + 20])
    found = fitted.atypical(new, allow_shift=True)
    yield same("an ordinary row, and a far one", [False, None], found)
