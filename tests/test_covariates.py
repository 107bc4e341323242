"""Covariates are always in the model, and the features are judged by what they add."""

import numpy as np
import pandas as pd
from helpers import every_method
from sklearn.metrics import roc_auc_score
from study_helpers import assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import ages_of, alike
from hdlssstat.validation.oracles.texts import note, refusal, rows_of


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


def test_with_no_feature_left_the_covariates_do_as_well_alone():
    t = normal_study((14, 23, 17), 3, seed=61, shift=0.7, new=20)
    for groups in (None, alike(t.codes, t.x)):
        fitted = t.fit("nsc", threshold=99, folds=3, covariates=ages_of(t.codes), groups=groups)
        table = fitted.added_value
        assert_near(table["covariates_alone"], table["with_features"], 1e-8)


def test_missing_covariates_are_counted_and_far_ones_flagged():
    t = normal_study((20, 30), 20, seed=26, shift=0.3)
    table = pd.DataFrame({"site": 5.0, "dose": np.resize([2, 2.25, 2.5], len(t.y))})
    table.loc[[0, 4, 9], "dose"] = np.nan
    fitted = t.fit("lda", shrinkage=1, covariates=table, missing="impute")
    assert "3 rows lack" in note(fitted.summary(), "a covariate")
    new = pd.DataFrame({"site": [5, 5, 5, 5, 5, 99], "dose": [0.49, 0.5, 4, 4.01, np.nan, 2]})
    reasons = fitted.unlike(t.new[:6], covariates=new)
    assert_same(reasons != "", [1, 0, 0, 1, 0, 0])
    assert "'dose'" in reasons[0]  # the covariate is named
    plain = t.fit("lda")
    assert "`covariates`" in refusal(lambda: plain.added_value)
    assert "`covariates`" in refusal(lambda: plain.covariate_effects)
    assert "new rows" in refusal(lambda: fitted.predict(covariates=table))
    assert "new rows" in refusal(lambda: plain.predict(batch="new"))


def test_the_summary_prints_the_added_value_and_the_effects():
    y, x, table = clinic(0, 40, 0.5, 20)
    fitted = hs.fit(y, x, "nsc", threshold=0.5, covariates=table)
    shown = rows_of(fitted.summary(), "What the features add")
    assert_shows(fitted.added_value, *shown["AUC"], *shown["Log loss"])
    effects = rows_of(fitted.summary(), "log odds against 0")
    assert_shows(fitted.covariate_effects, *(cells[0] for cells in effects.values()))
