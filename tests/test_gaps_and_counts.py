"""Missing cells and sequencing counts."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, notes_of, problem

import hdlssstat as hs


def gappy(seed=0):
    y, x = problem((10, 10), seed=seed)
    x[np.random.default_rng(seed).random(x.shape) < 0.1] = np.nan
    return y, pd.DataFrame(x).add_prefix("g")


def test_rows_with_a_few_gaps_are_called_and_the_summary_counts_the_cells():
    (y, x), new = gappy(), gappy(1)[1]
    fitted = hs.fit(y, x, "nsc", threshold=0.5, missing="impute")
    assert (fitted.unlike(new) == "").mean() > 0.9
    assert_close(fitted.predict_proba(new.iloc[3]), fitted.predict_proba(new.iloc[[3]]))
    assert f"filled {x.isna().sum().sum()} missing cells" in notes_of(fitted)


def test_a_feature_with_no_value_is_left_out():
    y, x = gappy()
    fitted = hs.fit(y, x.assign(empty=np.nan), "lda", missing="impute")
    assert "empty" not in fitted.required_features
    expected = hs.fit(y, x, "lda", missing="impute").predict_proba(x)
    assert_close(fitted.predict_proba(x.assign(empty=1e6)), expected)


@pytest.mark.parametrize("levels", [[0, 1], [0, 1, 2], [1, 2, 3, 4, 5], range(256)])
def test_genotypes_scores_and_pixels_are_not_taken_for_counts(levels):
    x = np.random.default_rng(0).choice(levels, (20, 200))
    assert hs.fit(np.arange(20) % 2, x).fitted.preparation == ()


@pytest.mark.parametrize("seed", [1, 10, 18])
def test_genotypes_beside_a_measurement_are_not_taken_for_logarithms_of_counts(seed):
    random, y = np.random.default_rng(seed), np.arange(12) % 2
    x = np.digitize(random.normal(size=60) + random.normal(size=(12, 60)), [-0.5, 1]) * 1.0
    x[:, 0] = y * (random.integers(1, 50, 12) + 0.5 * (seed == 1))
    assert hs.AutoClassifier(y, x).profile.name == "measurements"


def test_a_panel_does_not_learn_which_class_has_more_gaps():
    random, areas = np.random.default_rng(0), []
    y = np.arange(460) % 2
    for _ in range(6):
        x = random.poisson(random.lognormal(size=(460, 300))).astype(float)
        x[random.random(x.shape) < np.where(y, 0.5, 0.1)[:, None]] = np.nan
        panel = hs.fit(y[:60], x[:60], missing="impute", max_features=10)
        areas.append(panel.evaluate(y[60:], x[60:], allow_shift=True).auc)
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)
    assert "one class has more gaps" in panel.plan.loc["impute", "why"]


def test_a_panel_keeps_its_sensitivity_and_q_values_though_cases_have_more_gaps():
    random, hits = np.random.default_rng(0), []
    y = np.arange(480) % 2
    for _ in range(8):
        x = random.normal(size=(480, 150)) + np.outer(y, np.repeat([1.2, -1.2, 0], [20, 30, 100]))
        x[(x < -1) | (random.random(x.shape) < 0.2 * y[:, None])] = np.nan
        panel = hs.fit(y[:80], x[:80], missing="impute", max_features=5, sensitivity=0.9)
        hits.append(panel.evaluate(y[80:], x[80:], allow_shift=True).sensitivity[1])
    assert np.mean(hits) == pytest.approx(0.9, abs=0.06)
    options = {"missing": "impute", "batch": np.arange(80) // 40, "include": list(range(50, 90))}
    idle = hs.fit(y[:80], x[:80], max_features=40, **options).selected_features["q_value"]
    assert (idle < 0.05).sum() <= 1
