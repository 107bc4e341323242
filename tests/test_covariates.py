"""Covariates are always in the model, and the features are judged by what they add."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method
from sklearn.metrics import log_loss, roc_auc_score

import hdlssstat as hs


def clinic(seed, rows, signal=0.0, p=2000):
    random, y = np.random.default_rng(seed), np.arange(rows) % 2
    x = random.normal(size=(rows, p))
    x[:, :20] += signal * y[:, None]
    sex = random.choice(["female", "male"], rows)
    return y, x, pd.DataFrame({"age": 50 + 20 * y + 10 * random.normal(size=rows), "sex": sex})


@every_method
def test_noise_features_do_not_drown_a_covariate(method):
    losses = []
    for seed in range(3):
        (y, x, clinical), (truth, new, later) = clinic(seed, 60), clinic(10 + seed, 200)
        fitted = hs.fit(y, x, method, covariates=clinical[["age"]])
        found = fitted.evaluate(truth, new, covariates=later).auc
        losses.append(roc_auc_score(truth, later["age"]) - found)
    assert np.mean(losses) < 0.02


def test_added_value_tells_useful_features_from_noise():
    useful, noise = (
        hs.fit(y, x, "nsc", covariates=clinical)
        for y, x, clinical in (clinic(0, 200, 1.5, 200), clinic(0, 200, 0, 200))
    )
    assert useful.added_value.loc["log_loss", "upper"] < 0 < useful.added_value.loc["auc", "lower"]
    assert noise.added_value.loc["auc", "lower"] <= 0 <= noise.added_value.loc["auc", "upper"]
    assert_close(*(fit.added_value["covariates_alone"] for fit in (useful, noise)))
    y, risk = np.arange(200) % 2, noise.error_estimate.posterior[1]
    assert_close(noise.added_value["with_features"], [roc_auc_score(y, risk), log_loss(y, risk)])


def test_covariates_are_matched_by_name_and_have_no_units():
    y, x, clinical = clinic(0, 40, 0.5, 50)
    months = clinical.assign(age=12 * clinical["age"] + 3)
    assert_close(
        hs.fit(y, x, "lda", covariates=months).predict_proba(x, covariates=months.iloc[:, ::-1]),
        hs.fit(y, x, "lda", covariates=clinical).predict_proba(x, covariates=clinical),
        1e-7,
    )


def test_covariates_do_not_count_toward_a_panel():
    y, x, clinical = clinic(0, 40, 1, 50)
    fitted = hs.fit(y, x, covariates=clinical, max_features=3)
    assert len(fitted.required_features) == 3
    assert {"age", "sex[male]"} <= set(fitted.formula.weights.index)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: None, "uses the covariates 'age', 'sex'"),
        (lambda table: table[["age"]], "lacks 'sex'"),
        (lambda table: table.assign(sex="unknown"), "'unknown'"),
        (lambda table: table.assign(age=np.nan), "missing"),
    ],
)
def test_new_rows_need_the_covariates(change, message):
    y, x, clinical = clinic(0, 20, 0, 30)
    fitted = hs.fit(y, x, "lda", covariates=clinical)
    with pytest.raises(hs.errors.HdlssError, match=message):
        fitted.predict(x, covariates=change(clinical))


def test_a_comparison_takes_names_and_pairs_its_measures():
    y, x, _ = clinic(0, 40, 1, 200)
    found = hs.compare(y, x, {"centroids": "nsc", "profiles": "rank"}, folds=4)
    first, second = found.table.index
    assert {first, second} == {"centroids", "profiles"}
    areas = [roc_auc_score(y, found.assessments[name].posterior[1]) for name in (first, second)]
    assert_close(found.differences.loc[(first, second, "auc"), "difference"], areas[0] - areas[1])
