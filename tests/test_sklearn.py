import numpy as np
import pytest
from helpers import assert_close, problem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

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
    expected = hs.fit(y, x, classifier._method).predict_proba(x + 1)
    assert_close(classifier.fit(x, y).predict_proba(x + 1), expected, 0)


def test_grid_search_over_a_pipeline(iris):
    pipeline = make_pipeline(StandardScaler(), wrappers.ShrunkenCentroidsClassifier())
    grid = {"shrunkencentroidsclassifier__threshold": [100, 0.5]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(iris[1], iris[0])
    assert search.best_estimator_[-1].results_.threshold == 0.5


@pytest.mark.parametrize("name", ["RankProfileClassifier", "LDAClassifier", "MFAClassifier"])
def test_transformers_feed_a_pipeline(name, iris):
    y, x = iris
    steps = getattr(wrappers, name)(), StandardScaler(), LogisticRegression()
    pipeline = make_pipeline(*steps).set_output(transform="pandas").fit(x[::2], y[::2])
    assert pipeline.score(x[1::2], y[1::2]) > 0.85


def test_training_rows_leave_themselves_out_of_their_profiles():
    y, x = problem()
    profiles = wrappers.RankProfileClassifier().fit_transform(x, y)
    assert np.array_equal(profiles, hs.fit(y, x, "rank").profiles)
