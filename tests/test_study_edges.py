"""Studies with covariates, groups or batches, in which options meet or the input is off."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, assert_raises, every_method, reloaded
from sklearn.metrics import roc_auc_score
from study_helpers import CENTROIDS, assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning
from hdlssstat.validation.designs import ages_of, alike, batches_of
from hdlssstat.validation.oracles.texts import note, refusal, rows_of

ROWS = np.arange(40)
Y = pd.Series(np.where(ROWS % 2, "case", "control"), [f"s{i}" for i in ROWS], name="status")


def noise(seed, p=80):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(40, p)), Y.index).add_prefix("g")


X = noise(0) + np.outer(ROWS % 2, np.arange(80) < 6)


def fit(x=X, **options):
    return hs.fit(Y, x, "nsc", threshold=0.5, **options)


def test_a_panel_thins_its_training_rows_and_never_a_new_one():
    random = np.random.default_rng(0)
    depths = random.uniform(0.8, 1.2, 40) * 4 ** (ROWS % 2)
    x = random.poisson(np.outer(depths, np.exp(random.normal(1, 1.5, 200))))
    fitted = hs.fit(Y, x, max_features=10)
    assert "thinned the training rows" in fitted.plan.loc["thin", "what"]
    assert_close(fitted.predict_proba(7 * x), fitted.predict_proba(x))
    assert "training rows" not in fit(x, preprocess="counts").plan.loc["thin", "what"]


def test_a_held_out_batch_is_adapted_to_as_a_new_site_is():
    batch = ROWS // 10
    own, options = batch == 0, {"max_features": 3, "priors": "equal"}
    others = hs.fit(Y[~own], X[~own], batch=batch[~own], groups=batch[~own], **options)
    held = hs.fit(Y, X, batch=batch, groups=batch, **options).loo()
    assert_close(held.posterior[own], others.adapt(X[own], mix="training").predict_proba(X[own]))


def test_a_batch_that_leaves_nothing_to_fit_has_no_left_out_figures():
    table = fit(batch=ROWS // 20, groups=ROWS % 20).error_estimate.by_batch
    assert table.filter(like="left_out").isna().all(axis=None)
    assert table["auc"].notna().all()


def test_groups_in_a_test_set_widen_its_intervals():
    fitted, new = fit(), (X + noise(4)) / 2 + noise(5) / 1.5
    plain = fitted.evaluate(Y, new).metrics
    for groups in (ROWS // 20, ROWS // 10, ROWS % 3):
        grouped = fitted.evaluate(Y, new, groups=groups).metrics
        assert (grouped["lower"] <= plain["lower"] + 1e-9).all()
        assert (grouped["lower"] < plain["lower"] - 1e-3).any()


def _study(y, x):
    codes = np.unique(y, return_inverse=True)[1]
    columns = {"groups": alike(codes, x), "batch": batches_of(codes), "covariates": ages_of(codes)}
    table = pd.DataFrame({"y": y, **columns}).add_prefix("s", axis=0)
    return {"x": pd.DataFrame(x, table.index), **{name: table[name] for name in table}}


def test_each_row_keeps_its_group_batch_and_covariate_when_others_are_dropped():
    # In training and in a test set, give five rows one gap each: in the features, the label, the
    # group, the batch and the covariate.
    t = normal_study((14, 23, 17), 3, seed=61, shift=0.7, new=20)
    gone, found = ["s1", "s6", "s12", "s19", "s27"], []
    for has_gaps in (False, True):
        own, new = (
            {
                name: values.drop(row).reindex(values.index) if has_gaps else values.drop(gone)
                for row, (name, values) in zip(gone, _study(*rows).items(), strict=True)
            }
            for rows in ((t.y, t.x), (t.new_y, t.new))
        )
        fitted = hs.fit(own.pop("y"), own.pop("x"), missing="drop", **own, **CENTROIDS)
        test, held = fitted.evaluate(new.pop("y"), new.pop("x"), **new), fitted.cross_validate(2)
        found.append([held.posterior, held.metrics, test.posterior, test.metrics, test.by_batch])
    for expected, actual in zip(*found, strict=True):
        assert_near(actual, expected, 1e-10)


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
    for model in (fitted, reloaded(fitted)):
        with pytest.warns(UnlikeRowWarning, match="'dose' is far outside"):
            model.predict(t.new[:6], covariates=new)
    assert_raises("'dose' is inf", fitted.predict, t.new[:6], covariates=new.assign(dose=np.inf))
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
