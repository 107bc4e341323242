"""Flaws of a study that are each harmless alone, and must stay so together."""

import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import hdlssstat as hs

Y = np.arange(360) % 2
TRAINING, TEST = slice(60), slice(60, None)
LOPSIDED = np.where(np.arange(360) // 2 % 4 == 0, Y, 1 - Y)  # each batch is three parts one class


def reads(random, depths, effect=0.0, p=1000):
    level = random.lognormal(0, 2, p)
    noise = np.exp(0.3 * random.normal(size=(len(depths), p)) + effect)
    return random.poisson(np.outer(depths, level / level.sum()) * noise).astype(float)


def gaps_in_batches(random):
    batch = np.arange(len(Y)) // 2 % 2
    x = random.normal(size=(len(Y), 400)) + 2 * random.normal(size=(2, 400))[batch]
    x[random.random(x.shape) < np.array([0.05, 0.2])[Y, None]] = np.nan
    return x, {"batch": batch}


def gaps_that_batches_hide(random):
    x = random.normal(size=(len(Y), 400))
    x[random.random(x.shape) < (0.05 + 0.1 * Y + 0.15 * LOPSIDED)[:, None]] = np.nan
    return x, {"batch": LOPSIDED}


def depth_that_batches_hide(random):
    return reads(random, 10_000 * (1 + Y) * (1 + 2 * LOPSIDED)), {"batch": LOPSIDED}


def gaps_in_deeper_counts(random):
    x = reads(random, 20_000 * (1 + 2 * Y))
    return np.where(random.random(x.shape) < 0.1, np.nan, x), {}


def cases_from_two_runs(random):
    return reads(random, 20_000 * np.resize([1, 0.5, 1, 2], len(Y))), {}


def estimated_counts(random):
    x = reads(random, 20_000 * (1 + Y))
    x[:, :100] *= random.uniform(0.9, 1.1, (len(Y), 100))
    return x, {}


IN_BATCHES = [gaps_in_batches, gaps_that_batches_hide, depth_that_batches_hide]
OF_COUNTS = [gaps_in_deeper_counts, cases_from_two_runs, estimated_counts]


@pytest.mark.parametrize("study", IN_BATCHES + OF_COUNTS)
@pytest.mark.slow
def test_no_signal_is_found(study):
    areas = []
    for seed in range(4):
        x, about = study(np.random.default_rng(seed))
        own, new = ({k: v[rows] for k, v in about.items()} for rows in (TRAINING, TEST))
        fitted = hs.fit(Y[TRAINING], x[TRAINING], missing="impute", **own)
        areas.append(fitted.evaluate(Y[TEST], x[TEST], **new).auc)
    assert abs(np.mean(areas) - 0.5) < 0.1
    assert fitted.checks.loc["missingness" if np.nanmin(x) < 0 else "depth", "fired"]


def test_a_panel_of_counts_sees_genes_that_all_rise():
    errors = []
    for seed in range(4):
        effect = 0.7 * np.outer(Y, np.arange(500) < 20)
        x = reads(np.random.default_rng(seed), np.full(len(Y), 10**5), effect, 500)
        fitted = hs.fit(Y[TRAINING], x[TRAINING], max_features=10)
        errors.append(fitted.evaluate(Y[TEST], x[TEST]).error_rate)
    assert np.mean(errors) < 0.2


@pytest.mark.parametrize("is_batched", [False, True])
def test_the_q_values_of_a_panel_of_counts_allow_for_depth_and_batch(is_batched):
    random, y = np.random.default_rng(0), Y[TRAINING]
    batch = np.where(np.arange(60) < 48, y, 1 - y) if is_batched else None
    effect = 0.5 * random.normal(size=(2, 1000))[batch] if is_batched else np.log(2) * y[:, None]
    fitted = hs.fit(y, reads(random, np.full(60, 10**5), effect), max_features=10, batch=batch)
    assert fitted.selected_features["q_value"].min() > 0.05


def test_a_class_with_more_replicates_gives_no_false_discoveries():
    groups, found = np.repeat(np.arange(40), np.where(np.arange(40) < 10, 1, 3)), 0
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=(len(groups), 2000))
        fitted = hs.fit(groups < 10, x, "nsc", threshold=0.01, groups=groups)
        found += fitted.selected_features["q_value"].min() < 0.05
    assert found <= 2


@pytest.mark.parametrize("seed", range(3))
def test_replicates_that_differ_in_gain_are_found(seed):
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(20), 3)
    bands = np.exp(-(((np.linspace(0, 1, 500) - random.random((15, 1))) / 0.04) ** 2) / 2)
    x = (random.normal(1, 0.3, (20, 15)) @ bands)[subject] * random.normal(1, 0.1, (60, 1))
    checks = hs.fit(subject % 2, x + 0.002 * random.normal(size=x.shape), "lda").checks
    assert "leaves 20 independent groups" in checks.loc["replicates", "finding"]


def shifted(seed, shift, p=200):
    x = np.random.default_rng(seed).normal(8, 1, (len(Y), p))
    return x + shift * np.outer(Y, np.arange(p) < 10)


def test_a_faulty_row_gives_no_draws_to_its_cohort():
    x = shifted(0, 2.5)
    x[np.random.default_rng(1).random(x.shape) < np.array([0.05, 0.2])[Y, None]] = np.nan
    fitted, cohort = hs.fit(Y[TRAINING], x[TRAINING], missing="impute"), x[TEST][:30].copy()
    cohort[0] = 2 ** cohort[0]
    assert np.flatnonzero(fitted.adapt(cohort, mix="training").unlike(cohort) != "").tolist() == [0]


def test_the_cases_of_a_rare_class_are_no_faults():
    y = np.arange(400) % 20 == 0
    x = np.random.default_rng(0).normal(size=(400, 100)) + 8 * np.outer(y, np.arange(100) < 3)
    fitted = hs.fit(y[:200], x[:200], max_features=1)
    assert np.mean(fitted.adapt(x[200:], mix="training").predict(x[200:]) != y[200:]) < 0.02


def test_a_detection_limit_is_not_taken_from_a_small_plate():
    x, plate = shifted(0, 1.5), np.arange(len(Y)) % 60 // 6
    x += 0.7 * np.outer(Y, np.random.default_rng(1).normal(size=200))
    x[x < 8.5] = np.nan
    fitted = hs.fit(Y[TRAINING], x[TRAINING], "lda", missing="impute", batch=plate[TRAINING])
    assert fitted.evaluate(Y[TEST], x[TEST], batch=plate[TEST]).error_rate < 0.05


def test_labels_that_cannot_move_have_no_permutation_test():
    pair = np.arange(40) // 2
    fitted = hs.fit(Y[:40], shifted(0, 3)[:40], "lda", groups=pair, batch=(pair + Y[:40]) % 2)
    with pytest.raises(hs.errors.UndefinedError, match="No permutation changed"):
        fitted.permutation_test(19)


def idle(seed, count=10):
    return np.random.default_rng([seed, 1]).normal(size=(len(Y), count))


def test_idle_covariates_give_no_certainty():
    sure = []
    for seed in range(10):
        x, covariates = shifted(seed, 0), idle(seed)
        fitted = hs.fit(Y[:40], x[:40], "lda", covariates=covariates[:40])
        sure.append(fitted.predict_proba(x[TEST], covariates=covariates[TEST]).max(axis=1) > 0.9)
    assert np.mean(sure) < 0.1


def test_a_sensitivity_is_met_with_many_covariates():
    found = []
    for seed in range(20):
        x, covariates = shifted(seed, 0.7), idle(seed) + np.outer(Y, np.eye(10)[0]) * 1.5
        options = {"positive": 1, "sensitivity": 0.9, "covariates": covariates[:40]}
        fitted = hs.fit(Y[:40], x[:40], "lda", **options)
        calls = fitted.predict(x[TEST], covariates=covariates[TEST])
        found.append(calls[Y[TEST] == 1].mean())
    assert np.mean(found) > 0.86


def test_a_permutation_test_does_not_credit_the_features_with_a_covariate():
    y, x = Y[:40], shifted(0, 0)[:40]
    with_age = hs.fit(y, x, "lda", covariates=idle(0, 1)[:40] + 3 * y[:, None]).permutation_test(19)
    assert with_age.pvalue == hs.fit(y, x, "lda").permutation_test(19).pvalue > 0.05


def test_a_classifier_that_is_certain_can_be_calibrated():
    methods = [SVC(kernel="linear"), DecisionTreeClassifier()]
    found = hs.compare(Y[:60], shifted(0, 3)[:60], methods, folds=5, preprocess=[("screen", 20)])
    assert found.table["error"].max() < 0.2
