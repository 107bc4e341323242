"""scikit-learn's classifiers as the method."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem, reloaded
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import hdlssstat as hs
from hdlssstat.errors import ModelFileError, OptionError, UnknownOptionError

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
    with pytest.raises(ModelFileError, match=f"{type(classifier).__name__}.*RandomForest"):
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


def test_what_is_no_classifier_no_option_or_a_second_prior_is_refused():
    for wrong in (LinearRegression(), SVC):
        with pytest.raises(OptionError, match="not a classifier"):
            hs.fit(*problem(), wrong)
    with pytest.raises(UnknownOptionError, match="on the classifier itself"):
        hs.fit(*problem(), SVC(), C=2)
    with pytest.raises(OptionError, match="class_weight"):
        hs.fit(*problem(), LogisticRegression(class_weight="balanced"), priors="equal")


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
