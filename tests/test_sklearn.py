"""The scikit-learn classifiers keep that library's conventions, and work in its tools."""

from functools import partial
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, assert_raises, problem
from joblib import cpu_count
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks
from study_helpers import assert_near, assert_same

import hdlssstat as hs
import hdlssstat.sklearn as wrappers
from hdlssstat.models.registry import own_options
from hdlssstat.options import PER_ROW, SHARED_OPTIONS

CLASSIFIERS = [getattr(wrappers, name)() for name in wrappers.__all__]


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(CLASSIFIERS)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_a_classifier_is_its_method_with_every_option(classifier):
    y, x = problem()
    options = {*SHARED_OPTIONS, *own_options(classifier._method)} - set(PER_ROW)
    assert set(classifier.get_params()) == options
    assert all(p.kind == p.KEYWORD_ONLY for p in signature(type(classifier)).parameters.values())
    for name in ("fit", "predict", "predict_proba", "predict_log_proba", "decision_function"):
        assert classifier.get_metadata_routing().consumes(name, ABOUT) == set(ABOUT)
    expected = hs.fit(y, x, classifier._method).predict_proba(x + 1)
    assert_close(classifier.fit(x, y).predict_proba(x + 1), expected, 0)


@pytest.mark.parametrize("name", ["RankProfileClassifier", "LDAClassifier", "MFAClassifier"])
def test_transformers_feed_a_pipeline(name, iris):
    y, x = iris
    steps = getattr(wrappers, name)(), StandardScaler(), LogisticRegression()
    pipeline = make_pipeline(*steps).set_output(transform="pandas").fit(x[::2], y[::2])
    assert pipeline.score(x[1::2], y[1::2]) > 0.85


def study():
    rng, y, site = np.random.default_rng(0), np.arange(60) % 2, np.repeat(["Kiel", "Leeds"], 30)
    x = rng.normal(size=(60, 4)) + 0.8 * y[:, None] + 2 * (site == "Kiel")[:, None]
    about = {"batch": site, "covariates": rng.normal(60 + 5 * y, 8)}
    return pd.DataFrame(x, columns=list("abcd")), y, about


X, Y, ABOUT = study()
FOLDS = KFold(3, shuffle=True, random_state=0)
_search = partial(GridSearchCV, wrappers.LDAClassifier(), {"shrinkage": [0.5]})


def _fold_by_fold():
    """The held-out accuracy and AUC of each fold, with no scikit-learn classifier."""
    for train, test in FOLDS.split(X):
        old, new = ({name: v[rows] for name, v in ABOUT.items()} for rows in (train, test))
        res = hs.fit(Y[train], X.to_numpy()[train], "lda", shrinkage=0.5, **old)
        risks = res.predict_proba(X.to_numpy()[test], **new).iloc[:, 1]
        yield np.mean((risks > 0.5) == Y[test]), roc_auc_score(Y[test], risks)


def test_a_search_routes_batches_and_covariates_or_says_how_to_keep_them():
    search = _search(cv=FOLDS, error_score="raise")
    for name, values in ABOUT.items():
        assert_raises("enable_metadata_routing", search.fit, X, Y, **{name: values})
    with config_context(enable_metadata_routing=True):
        search.fit(X, Y, **ABOUT)
    assert search.best_score_ == pytest.approx(np.mean(list(_fold_by_fold()), axis=0)[0])


def test_named_columns_reach_any_scorer_without_routing():
    table = X.assign(site=ABOUT["batch"], age=ABOUT["covariates"])
    search = _search(cv=FOLDS, scoring="roc_auc").fit(table, Y, batch="site", covariates=["age"])
    assert search.best_score_ == pytest.approx(np.mean(list(_fold_by_fold()), axis=0)[1])
    assert search.best_estimator_.n_features_in_ == 4
    with pytest.warns(UserWarning, match="feature names"):
        assert_same(search.best_estimator_.predict(X.values, **ABOUT), search.predict(table))
    fit = wrappers.LDAClassifier().fit
    assert_raises("a column that X lacks", fit, table, Y, batch="site", covariates=["age", "sxe"])
    assert fit(pd.DataFrame(X.values), Y, groups=list(range(60))).n_features_in_ == 4  # no names


def test_rows_without_their_batch_are_scored_only_if_that_is_allowed():
    fitted = wrappers.RankProfileClassifier(calibrate=False).fit(X, Y, batch=ABOUT["batch"])
    for method in ("transform", "predict", "predict_proba", "predict_log_proba"):
        assert_raises("needs the `batch`", getattr(fitted, method), X)
    with pytest.warns(hs.errors.HdlssWarning, match="batch"):
        assert fitted.score(X, fitted.results_.predict(X, allow_shift=True), allow_shift=True) == 1


def test_a_pipeline_routes_to_transform_and_predict():
    res = hs.fit(Y, X, "lda", **ABOUT)
    with config_context(enable_metadata_routing=True):
        last = make_pipeline(FunctionTransformer(), wrappers.LDAClassifier()).fit(X, Y, **ABOUT)
        assert_close(last.predict_proba(X, **ABOUT), res.predict_proba(X, **ABOUT))
        assert np.array_equal(last.predict(X, **ABOUT), res.predict(X, **ABOUT))
        first = make_pipeline(wrappers.LDAClassifier(), FunctionTransformer())
        assert_close(first.fit_transform(X, Y, **ABOUT), res.transform(X, **ABOUT))
        assert_close(first.transform(X, **ABOUT), res.transform(X, **ABOUT))


@pytest.mark.parametrize(
    ("options", "shift"),
    [
        ({}, 0),
        ({"positive": 1, "cutoff": 0.2}, np.log(4)),
        ({"positive": 0, "cutoff": 0.2}, -np.log(4)),
        ({"costs": {0: 1, 1: 5}}, np.log(5)),
        ({"costs": [[1, 3], [7, 2]]}, np.log(5 / 2)),
        ({"positive": 1, "cutoff": (0.1, 0.8)}, np.log(9 / 4) / 2),  # amid the grey zone
    ],
)
def test_the_decision_function_is_zero_where_the_call_changes(options, shift):
    fitted = wrappers.LDAClassifier(**options).fit(X, Y)
    scores = fitted.decision_function(X)
    assert_close(scores, np.diff(fitted.predict_log_proba(X))[:, 0] + shift, 1e-9)
    is_called = pd.notna(calls := fitted.predict(X))
    assert np.array_equal(scores[is_called] > 0, calls[is_called])


def test_the_decision_function_settles_a_tie_as_the_call_does():
    fitted = wrappers.LDAClassifier().fit(np.c_[[-3, -2, -1, 1, 2, 3]], [1, 1, 1, 0, 0, 0])
    assert fitted.predict([[0]]) == 1 and fitted.decision_function([[0]]) > 0


@pytest.mark.parametrize(
    "options", [{"positive": "virginica", "cutoff": 0.01}, {"costs": [1, 1, 50]}]
)
def test_the_largest_decision_score_is_the_call(iris, options):
    y, x = iris
    fitted = wrappers.LDAClassifier(**options).fit(x, y)
    calls = fitted.predict(x)
    assert np.array_equal(fitted.classes_[fitted.decision_function(x).argmax(axis=1)], calls)
    assert (fitted.classes_[fitted.predict_proba(x).argmax(axis=1)] != calls).any()


def test_n_jobs_is_taken_as_in_scikit_learn():
    for n_jobs, workers in ((None, 1), (-1, -1), (-2, max(1, cpu_count() - 1))):
        fitted = wrappers.LDAClassifier(n_jobs=n_jobs).fit(X, Y)
        assert fitted.results_.model.sample.n_jobs == workers


def test_groups_batches_and_covariates_are_matched_by_position(tall):
    def about(count):
        place = np.arange(count)
        return {"batch": pd.Series(place % 2), "covariates": pd.DataFrame({"age": place % 7})}

    def renumbered(options):
        return {name: value.set_axis(value.index[::-1]) for name, value in options.items()}

    training = about(len(tall.y)) | {"groups": pd.Series(tall.place // 3)}
    new = about(len(tall.new))
    expected = tall.fit("nsc", folds=3, **training).predict_proba(tall.new, **new)
    training, new = renumbered(training), renumbered(new)
    x, rows = (pd.DataFrame(each).add_prefix("g") for each in (tall.x, tall.new))
    fitted = wrappers.ShrunkenCentroidsClassifier(folds=3).fit(x, tall.y, **training)
    assert_near(fitted.predict_proba(rows, **new), expected, 1e-10)
    assert_near(fitted.decision_function(rows, **new), np.log(expected), 1e-10)
    assert list(expected.idxmax(axis=1)) == list(fitted.predict(rows, **new))
    expected = tall.fit("lda").predict_proba(tall.new).to_numpy()
    gappy = np.vstack([tall.new, np.full(4, np.nan)])
    fitted = wrappers.LDAClassifier(missing="drop").fit(tall.x, tall.codes)
    assert_near(fitted.predict_log_proba(gappy)[:-1], np.log(expected), 1e-10)
    assert np.isnan(fitted.predict_log_proba(gappy)[-1]).all()
    assert_same(pd.isna(fitted.predict(gappy)), np.arange(16) == 15)  # and no call
    y, x = [*tall.y, tall.y[0]], np.vstack([tall.x, tall.x[0]])
    profiles, plain = wrappers.RankProfileClassifier().fit(x, y), hs.fit(y, x, "rank")
    expected = np.vstack([plain.transform()[:3], plain.transform(tall.new)])
    assert_near(profiles.transform(np.vstack([tall.x[:3], tall.new])), expected, 1e-10)


def test_types_names_and_tags_are_scikit_learns(tall):
    x, y = pd.DataFrame(tall.x, columns=list("pqrs")), tall.codes.astype(np.int16)
    for rows, labels in ((tall.x, tall.y), (x, y)):
        fitted = wrappers.LDAClassifier().fit(rows, labels)
        assert fitted.classes_.dtype == fitted.predict(rows).dtype == labels.dtype
    assert_same(fitted.results_.feature_names, list("pqrs"))
    assert_same(fitted.get_feature_names_out(), ["ldaclassifier0", "ldaclassifier1"])
    assert fitted.predict_proba(x).flags.writeable and fitted.transform(x).flags.writeable
    truth, gappy = np.where(np.arange(len(x)) % 4, tall.y, "other"), x.copy()
    gappy.iloc[1, 0], weights = np.nan, np.arange(len(x))
    dropping = wrappers.LDAClassifier(missing="drop").fit(x, tall.y)
    is_right = (dropping.predict(x) == truth) & (weights != 1)  # a row with no call is missed
    assert_same(dropping.score(gappy, truth, weights), np.average(is_right, weights=weights))
    assert dropping.score(gappy[1:2], ["other"]) == 0
    for options, is_set in (({}, False), ({"metric": "precomputed", "missing": "drop"}, True)):
        tags = get_tags(wrappers.RankProfileClassifier(**options)).input_tags
        assert (tags.sparse, tags.allow_nan, tags.pairwise) == (True, is_set, is_set)
    rules = [
        wrappers.ShrunkenCentroidsClassifier(threshold=0),
        wrappers.ShrunkenCentroidsClassifier(threshold=0, hetero="B"),
        wrappers.LDAClassifier(preprocess=StandardScaler()),
        wrappers.LDAClassifier(prediction="predictive"),
    ]
    assert_same([hasattr(rule.fit(tall.x, tall.y), "coef_") for rule in rules], [1, 0, 0, 0])
    for mentions, rows in (("same order", x[list("qprs")]), ("X contains NaN", gappy)):
        with pytest.raises(ValueError, match=mentions):
            fitted.predict(rows)


@pytest.mark.parametrize(("fitted", "scored"), [(bool, int), (int, bool), (int, float)])
def test_the_score_takes_true_for_one(fitted, scored):
    x, y = np.c_[[1, 2, 3, 7, 8, 9]], np.repeat([0, 1], 3)
    model = wrappers.LDAClassifier().fit(x, y.astype(fitted))
    assert model.score(x, np.array([0, 0, 1, 1, 1, 1]).astype(scored)) == 5 / 6
