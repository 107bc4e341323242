"""Other libraries' tables, labels, estimators and workers."""

import enum

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_close, problem, reloaded
from sklearn.feature_selection import RFE

import hdlssstat as hs
from hdlssstat import sklearn as estimators

Y, X = problem()
FRAME = pd.DataFrame(X).add_prefix("g")
Grade = enum.Enum("Grade", ["b", "c", "a"])
TABLES = {
    "two levels": lambda frame: frame.set_axis(
        pd.MultiIndex.from_tuples([(name[:2], name) for name in frame]), axis=1
    ),
    "nested rows": lambda frame: frame.set_axis(pd.MultiIndex.from_product([range(3), range(8)])),
    "arrow": pa.table,
    "arrow with row names": lambda frame: pa.table(frame.rename(index="s{}".format)),
    "polars": pl.from_pandas,
    "nullable": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
}
LABELS = {
    "enum": [Grade[label] for label in Y],
    "polars enum": pl.Series(Y.tolist(), dtype=pl.Enum(["c", "a", "b"])),
    "arrow dictionary": pa.array(Y).dictionary_encode(),
    "categorical": pd.Categorical(Y, ["c", "a", "b"]),
    "bytes": Y.astype("S"),
}


@pytest.mark.parametrize("method", ["lda", "nsc"])  # one rule reads every feature, and one a few
@pytest.mark.parametrize("kind", TABLES)
def test_any_labelled_table_is_matched_by_name(method, kind):
    fitted = hs.fit(Y, TABLES[kind](FRAME), method)
    expected = hs.fit(Y, FRAME, method).predict_proba(FRAME)
    for model in (fitted, reloaded(fitted)):
        assert_close(model.predict_proba(TABLES[kind](FRAME.iloc[:, ::-1])), expected)


@pytest.mark.parametrize("kind", LABELS)
def test_any_labels_give_the_plain_result(kind):
    fitted, plain = hs.fit(LABELS[kind], X, "lda"), hs.fit(Y, X, "lda")
    assert_close(reloaded(fitted).predict_proba(X)[["a", "b", "c"]], plain.predict_proba(X))
    assert fitted.evaluate(LABELS[kind], X + 0.7).n_errors == plain.evaluate(Y, X + 0.7).n_errors


def test_a_lazy_table_is_refused_with_the_remedy():
    with pytest.raises(hs.errors.DataError, match=r"\.collect\(\)"):
        hs.fit(Y, pl.from_pandas(FRAME).lazy())


@pytest.mark.parametrize("name", ["LDA", "ShrunkenCentroids", "Distance", "MFA"])
@pytest.mark.parametrize("labels", [Y, Y == "a"], ids=["three classes", "two"])
def test_coefficients_give_the_uncalibrated_scores(name, labels):
    fitted = getattr(estimators, f"{name}Classifier")(calibrate=False).fit(X, labels)
    linear, scores = X @ fitted.coef_.T + fitted.intercept_, fitted.decision_function(X)
    expected = scores[:, None] if scores.ndim == 1 else scores - scores.mean(axis=1, keepdims=True)
    assert_close(linear, expected, 1e-8 * np.abs(expected).max())


@pytest.mark.parametrize("options", [{}, {"preprocess": ["standardize"]}])
@pytest.mark.parametrize("name", ["LDA", "ShrunkenCentroids", "Auto"])
def test_recursive_elimination_keeps_the_markers(name, options):
    y, x = np.arange(60) % 2, np.random.default_rng(0).normal(size=(60, 12))
    x[:, [3, 7]] += 2 * y[:, None]
    own = {"threshold": 0.5} if name == "ShrunkenCentroids" else {}
    classifier = getattr(estimators, f"{name}Classifier")(**own, **options)
    selector = RFE(classifier, n_features_to_select=2, step=5)
    assert list(selector.fit(x, y).get_support(indices=True)) == [3, 7]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_every_joblib_backend_gives_the_serial_result(backend):
    with joblib.parallel_config(backend=backend):
        found = hs.fit(Y, X, "lda", n_jobs=2).cross_validate(3)
    assert_close(found.posterior, hs.fit(Y, X, "lda").cross_validate(3).posterior, 0)
