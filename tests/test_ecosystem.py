"""Other libraries' tables, labels, estimators and workers."""

import enum

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_close, assert_raises, problem, reloaded
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import hdlssstat as hs
from hdlssstat import sklearn as estimators
from hdlssstat.errors import ModelFileError, UnknownOptionError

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


SAVABLE = [
    LogisticRegression(),
    LinearDiscriminantAnalysis(),
    LinearSVC(random_state=0),
    RidgeClassifier(),
    DecisionTreeClassifier(random_state=0),
    RandomForestClassifier(7, random_state=0),
    ExtraTreesClassifier(7, random_state=0),
]


@pytest.mark.parametrize("classifier", SAVABLE, ids=lambda c: type(c).__name__)
@pytest.mark.parametrize("counts", [(9, 11), (8, 7, 9)])
def test_it_is_saved_with_its_own_scores(classifier, counts):
    y, x = problem(counts, p=8)
    new = x + np.random.default_rng(0).normal(size=x.shape)
    fitted = hs.fit(pd.Categorical(y, sorted(set(y), reverse=True)), x, classifier)
    loaded, own = reloaded(fitted), fitted.estimator
    assert_close(loaded.predict_proba(new), fitted.predict_proba(new), 0)
    assert str(loaded.summary()) == str(fitted.summary())
    if hasattr(own, "predict_proba"):
        assert_close(loaded.predict_proba(new)[own.classes_], own.predict_proba(new), 1e-12)
    else:
        assert np.mean(loaded.predict(new).to_numpy() == own.predict(new)) > 0.8


@pytest.mark.parametrize(
    "classifier", [SVC(), KNeighborsClassifier(), make_pipeline(StandardScaler(), LinearSVC())]
)
def test_any_other_is_refused_by_name_and_still_reported(classifier, tmp_path):
    fitted = hs.fit(*problem(), classifier)
    with pytest.raises(ModelFileError, match=f"{type(classifier).__name__}.* classifier. .*Forest"):
        fitted.save(tmp_path / "model")
    fitted.report(tmp_path / "report.html")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_margins_become_calibrated_posteriors():
    y, x = problem((240, 240), p=20, shift=0.4)
    test = hs.fit(y[:80], x[:80], SVC()).evaluate(y[80:], x[80:])
    assert test.posterior.iloc[:, 0].nunique() == 400
    assert test.posterior.max(axis=1).mean() == pytest.approx(1 - test.error_rate, abs=0.06)


def test_a_whole_study_with_a_forest():
    y, x = problem((20, 20), p=40)
    x[::9, 3] = np.nan
    options = {"missing": "impute", "max_features": 4, "positive": "b", "sensitivity": 0.9}
    forest = RandomForestClassifier(5)
    fitted = hs.fit(y, x, forest, batch=np.arange(40) // 20, **options)
    assert len(fitted.required_features) <= 4
    assert fitted.error_estimate.auc > 0.8
    assert not hasattr(forest, "estimators_")
    site = reloaded(fitted).adapt(2 * x + 5, labels=y)
    assert site.evaluate(y, 2 * x + 5).error_rate < 0.2


def test_a_lazy_table_no_classifier_an_unknown_option_and_a_second_prior_are_refused():
    assert_raises("Pass its .collect()", hs.fit, Y, pl.from_pandas(FRAME).lazy())
    for wrong in (LinearRegression(), SVC):
        assert_raises("not a classifier", hs.fit, Y, X, wrong)
    with pytest.raises(UnknownOptionError, match="on the classifier itself"):
        hs.fit(*problem(), SVC(), C=2)
    balanced = LogisticRegression(class_weight="balanced")
    assert_raises("class_weight", hs.fit, Y, X, balanced, priors="equal")


def test_a_call_is_explained_from_the_training_mean():
    y, x = problem((10, 10), p=4)
    fitted = hs.fit(y, x + 100, LinearDiscriminantAnalysis())
    assert_close(fitted.explain(x.mean(axis=0) + 100), 0)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.77])
def test_restated_risks_keep_the_calls_of_scores_that_tie_with_the_cut_off(share):
    y, x = problem((60, 60), p=10, shift=0.4)
    fitted = hs.fit(y[:60], x[:60], KNeighborsClassifier(7), positive="b", sensitivity=0.8)
    restated = fitted.adapt(priors={"b": share, "a": 1 - share})
    assert list(restated.predict(x[60:])) == list(fitted.predict(x[60:]))
