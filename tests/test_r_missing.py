"""R's missing values are missing in any container, and what reticulate loses is noticed."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from few_rows import CODES, X, Y, assert_same, lda
from helpers import assert_close, assert_raises
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import DataError
from hdlssstat.inputs.reticulate import values_from_r

NA_INTEGER = -(2**31)
WHOLE, ALTERNATE = (100 * X).astype(np.int32), np.arange(24) % 2


class MissingText:
    """Like rpy2's, it is no string, and prints as R does."""

    def __repr__(self):
        return "NA_character_"


def with_gap(values, gap, kind=None):
    values = np.array(values, kind)
    values[(3,) * values.ndim] = gap
    return values


def mapped(x, folder):
    np.save(folder / "x.npy", x)
    return np.load(folder / "x.npy", mmap_mode="r")


TABLES = {
    "array": lambda x, _: x,
    "floats": lambda x, _: x.astype(float),
    "objects": lambda x, _: x.astype(object),
    "lists": lambda x, _: x.tolist(),
    "frame": lambda x, _: pd.DataFrame(x).astype({0: float}),
    "nullable": lambda x, _: pd.DataFrame(x).astype("Int32"),
    "records": lambda x, _: pd.DataFrame(x).add_prefix("g").to_records(index=False),
    "sparse": lambda x, _: sparse.csr_array(x),
    "mapped": mapped,
}
VECTORS = {
    "integers": lambda codes: with_gap(codes, NA_INTEGER, np.int32),
    "floats": lambda codes: with_gap(codes, NA_INTEGER, float),
    "list": lambda codes: with_gap(codes, NA_INTEGER).tolist(),
    "logical": lambda codes: pd.Series(with_gap(codes % 2 > 0, NA_INTEGER, object)),
    "text": lambda codes: with_gap(codes.astype(str), MissingText(), object),
    "printed text": lambda codes: pd.Series(with_gap(codes, MissingText(), object)).astype(str),
    "categories": lambda codes: pd.Categorical(with_gap(codes, NA_INTEGER)),
}


@pytest.mark.parametrize("container", TABLES)
def test_in_features(container, tmp_path):
    given = TABLES[container](with_gap(WHOLE, NA_INTEGER), tmp_path)
    plain = with_gap(WHOLE, np.nan, float)
    assert_raises("is missing", lda, Y, given)
    fitted, expected = (hs.fit(Y, each, "lda", missing="impute") for each in (given, plain))
    assert_close(fitted.predict_proba(given), expected.predict_proba(plain))


@pytest.mark.parametrize("container", VECTORS)
@pytest.mark.parametrize("role", ["endog", "groups", "batch", "covariates"])
def test_in_what_a_row_carries(container, role):
    given = {"endog": Y, role: VECTORS[container](ALTERNATE)}
    with pytest.raises(DataError, match=r"Row 3\b.*(has no|is missing)"):
        hs.Model(exog=WHOLE, **given)
    assert list(hs.Model(exog=WHOLE, missing="drop", **given).index) == [0, 1, 2, *range(4, 24)]


@pytest.mark.parametrize("container", ["integers", "text"])
@pytest.mark.parametrize("role", ["batch", "covariates"])
def test_in_what_a_new_row_carries(container, role):
    fitted = hs.fit(Y, WHOLE, "lda", missing="drop", **{role: ALTERNATE})
    called = fitted.predict(WHOLE, **{role: VECTORS[container](ALTERNATE)})
    assert list(np.flatnonzero(called.isna())) == [3]


def test_in_the_columns_of_a_formula():
    frame = pd.DataFrame(WHOLE, columns=list("abcd")).assign(y=Y, sex=["f", "m"] * 12)
    frame = frame.astype({"sex": object})
    frame.loc[1, "a"], frame.loc[2, "sex"] = NA_INTEGER, MissingText()
    fitted = hs.LDA.from_formula("y ~ I(a / 2) + c + sex", frame, missing="drop").fit()
    assert fitted.nobs == 22
    assert list(np.flatnonzero(fitted.predict(frame).isna())) == [1, 2]
    assert frame.loc[1, "a"] == NA_INTEGER


def test_what_reticulate_loses_is_never_misread(monkeypatch):
    labels = ["NA" if k == "A" else k for k in Y]
    monkeypatch.setitem(sys.modules, "rpytools", sys)
    with values_from_r(False):
        assert_same(lda(labels, X, costs=[1, 1, 2]).classes, "B C NA")
    assert_raises("bare R vector", lda, labels, X)
    assert_same(lda(pd.DataFrame({"y": labels}), X).classes, "B C NA")
    assert_raises("named list", lda, Y, X, priors=[0.8, 0.1, 0.1])
    assert_raises("named list", lda, Y, X, costs=[1, 1, 2])
    assert lda(list(Y), X, costs=[1, 1, 1]).nobs == 24
    assert lda(CODES.astype(np.int32), X).classes.dtype == np.int32
    assert_same(lda(with_gap(CODES, NA_INTEGER).tolist(), X, missing="drop").classes, [0, 1, 2])


def test_under_reticulate_text_is_not_held_by_arrow():
    code = (
        "import sys; sys.modules['rpytools'] = sys; import hdlssstat as hs, pandas as pd; hs.fit; "
        "assert pd.get_option('mode.string_storage') == 'python'"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
