"""The scikit-learn classifiers take and give scikit-learn's shapes."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils import get_tags
from study_helpers import Study, assert_near, assert_same

import hdlssstat as hs
from hdlssstat import sklearn as estimators
from hdlssstat.validation.problems import UNBALANCED


def test_groups_batches_and_covariates_are_matched_by_position():
    t = Study(UNBALANCED)

    def about(count):
        place = np.arange(count)
        return {"batch": pd.Series(place % 2), "covariates": pd.DataFrame({"age": place % 7})}

    def renumbered(options):
        return {name: value.set_axis(value.index[::-1] + 100) for name, value in options.items()}

    training = about(len(t.y)) | {"groups": pd.Series(t.place // 3)}
    new = about(len(t.new))
    expected = t.fit("nsc", folds=3, **training).predict_proba(t.new, **new)
    fitted = estimators.ShrunkenCentroidsClassifier(folds=3).fit(t.x, t.y, **renumbered(training))
    new = renumbered(new)
    assert_near(fitted.predict_proba(t.new, **new), expected, 1e-10)
    assert_near(fitted.decision_function(t.new, **new), np.log(expected), 1e-10)
    assert list(expected.idxmax(axis=1)) == list(fitted.predict(t.new, **new))
    expected = t.fit("lda").predict_proba(t.new).to_numpy()
    x, rows = (sparse.coo_array(each) for each in (t.x, t.new))
    assert_near(estimators.LDAClassifier().fit(x, t.y).predict_proba(rows), expected, 1e-10)
    gappy = np.vstack([t.new, np.full(4, np.nan)])
    fitted = estimators.LDAClassifier(missing="drop").fit(t.x, t.codes)
    assert_near(fitted.predict_log_proba(gappy)[:-1], np.log(expected), 1e-10)
    assert np.isnan(fitted.predict_log_proba(gappy)[-1]).all()
    assert_same(pd.isna(fitted.predict(gappy)), np.arange(16) == 15)  # and no call
    profiles = estimators.RankProfileClassifier().fit(np.vstack([t.x, t.x[0]]), [*t.y, t.y[0]])
    plain = hs.fit([*t.y, t.y[0]], np.vstack([t.x, t.x[0]]), "rank")
    expected = np.vstack([plain.transform()[:3], plain.transform(t.new)])
    assert_near(profiles.transform(np.vstack([t.x[:3], t.new])), expected, 1e-10)


def test_types_names_and_tags_are_scikit_learns():
    t = Study(UNBALANCED)
    x, y = pd.DataFrame(t.x, columns=list("pqrs")), t.codes.astype(np.int16)
    fitted = estimators.LDAClassifier().fit(x, y)
    assert_same([str(a.dtype) for a in (fitted.classes_, fitted.predict(x))], ["int16"] * 2)
    texts = estimators.LDAClassifier().fit(t.x, t.y)
    assert_same([str(a.dtype) for a in (texts.classes_, texts.predict(t.x))], [str(t.y.dtype)] * 2)
    assert_same(fitted.results_.feature_names, list("pqrs"))
    assert_same(fitted.get_feature_names_out(), ["ldaclassifier0", "ldaclassifier1"])
    assert fitted.predict_proba(x).flags.writeable and fitted.transform(x).flags.writeable
    truth, gappy = np.where(np.arange(len(x)) % 4, t.y, "other"), x.copy()
    gappy.iloc[1, 0], weights = np.nan, np.arange(len(x))
    dropping = estimators.LDAClassifier(missing="drop").fit(x, t.y)
    is_right = (dropping.predict(x) == truth) & (weights != 1)  # a row with no call is missed
    assert_same(dropping.score(gappy, truth, weights), np.average(is_right, weights=weights))
    assert dropping.score(gappy[1:2], ["other"]) == 0
    options = estimators.QDAClassifier().get_params().keys()
    assert options & {"pooling", "costs", "groups", "threshold"} == {"pooling", "costs"}
    for options, is_set in (({}, False), ({"metric": "precomputed", "missing": "drop"}, True)):
        tags = get_tags(estimators.RankProfileClassifier(**options)).input_tags
        assert (tags.sparse, tags.allow_nan, tags.pairwise) == (True, is_set, is_set)
    rules = [
        estimators.ShrunkenCentroidsClassifier(threshold=0),
        estimators.ShrunkenCentroidsClassifier(threshold=0, hetero="B"),
        estimators.LDAClassifier(preprocess=["standardize"]),
        estimators.LDAClassifier(prediction="predictive"),
    ]
    assert_same([hasattr(rule.fit(t.x, t.y), "coef_") for rule in rules], [1, 0, 0, 0])
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(x[list("qprs")])
    with pytest.raises(ValueError, match="inf"):
        fitted.predict(x.assign(p=np.inf))
    with pytest.raises(ValueError, match=r"(?i)label"):
        estimators.LDAClassifier().fit(t.x, t.x[:, 0])


@pytest.mark.parametrize(("fitted", "scored"), [(bool, int), (int, bool), (int, float)])
def test_the_score_takes_true_for_one(fitted, scored):
    x, y = np.c_[[1, 2, 3, 7, 8, 9]], np.repeat([0, 1], 3)
    model = estimators.LDAClassifier().fit(x, y.astype(fitted))
    assert model.score(x, np.array([0, 0, 1, 1, 1, 1]).astype(scored)) == 5 / 6
