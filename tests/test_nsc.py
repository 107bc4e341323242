import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, half_sample_shares, problem, refit_posteriors
from scipy import special

import hdlssstat as hs
from hdlssstat.errors import OptionError

OPTIONS = [
    {},
    {"offset_percent": 15},
    {"sign_contrast": "negative"},
    {"threshold_scale": {"a": 1, "b": 2, "c": 0.7}},
    {"threshold_scale": "adaptive"},
    {"hetero": "b"},
    {"standardize": False},
]


def test_khan_as_published(khan):
    fitted = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
    assert len(fitted.selected_features) == 43
    assert fitted.evaluate(khan.test_endog, khan.test_exog).n_errors == 0
    assert fitted.s0 == pytest.approx(0.5495135730821735, abs=1e-12)  # from pamr 1.57
    assert fitted.path["threshold"].iloc[-1] == pytest.approx(7.594518, abs=5e-7)


def test_shrinkage_by_hand():
    x = np.array([[0, 2, 4, 6], [0, 2, 0, 2]]).T
    fitted = hs.ShrunkenCentroids(list("AABB"), x).fit(threshold=0.5)
    assert_close(fitted.centroids[0], [1.7071, 4.2929], 5e-5)
    assert list(fitted.selected_features.index) == [0]


def test_large_scores_are_not_clipped():
    gene = np.array([-101, -100, -99, 47, 48, 49, 51, 52, 53])
    fitted = hs.fit(np.repeat(list("ABC"), 3), np.column_stack([gene, gene]), "nsc", threshold=0)
    assert_close(fitted.predict_proba([52, 52]), [[0, *special.softmax([-4, 0])]])


def test_ties_go_to_the_first_class_and_near_ties_do_not():
    fitted = hs.fit(list("AAABBB"), [-2, -1, 0, 0, 1, 2], "nsc", threshold=0)
    assert list(fitted.predict([0, 4e-6, -4e-6])) == ["A", "B", "A"]


def test_a_threshold_for_each_feature_follows_the_formula():
    y, x = problem()
    frame = pd.DataFrame(x).add_prefix("g")
    thresholds = pd.Series(np.linspace(0, 2, 30), frame.columns)
    counts, means = pd.Series(y).value_counts().sort_index().to_numpy(), frame.groupby(y).mean()
    s = np.sqrt(((frame - means.loc[y].to_numpy()) ** 2).sum() / (24 - 3))
    s += s.median()
    m = np.sqrt(1 / counts - 1 / 24)[:, None]
    d = (means - frame.mean()) / s / m
    centroids = frame.mean() + np.sign(d) * (d.abs() - thresholds).clip(lower=0) * s * m
    scores = -(((x[:, None] - centroids.to_numpy()) / s.to_numpy()) ** 2).sum(axis=2) / 2
    fitted = hs.fit(y, frame, "nsc", threshold=thresholds[::-1])
    assert_close(fitted.centroids, centroids)
    assert_close(fitted.predict_proba(frame), special.softmax(scores + np.log(counts), axis=1))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("threshold", [0.5, None])
def test_folds_fit_the_model_that_was_asked_for(options, threshold):
    y, x = problem((6, 5, 4), p=15, shift=0.8)
    options = {"method": "nsc", "threshold": threshold, "folds": 3, **options}
    assert_close(hs.fit(y, x, **options).loo().posterior, refit_posteriors(y, x, **options))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_path_is_what_each_threshold_gives(options):
    y, x = problem(p=700, shift=0.4)
    path = hs.fit(y, x, "nsc", **options).path
    for step in path.iloc[::6].itertuples():
        fixed = hs.fit(y, x, "nsc", threshold=step.threshold, **options)
        assert len(fixed.selected_features) == step.n_features
        assert fixed.cross_validate(10).log_loss == pytest.approx(step.cv_log_loss)
        assert fixed.resubstitution().error_rate == step.training_error


def test_the_chosen_threshold_is_the_largest_with_fewest_errors(khan):
    fitted = hs.fit(khan.endog, khan.exog, "nsc")
    path = fitted.path
    assert fitted.threshold == path["threshold"][path["cv_error"] == path["cv_error"].min()].max()


@pytest.mark.slow
def test_tuning_does_not_flatter_the_error_on_noise():
    fits = [
        hs.fit(np.arange(20) % 2, np.random.default_rng(seed).normal(size=(20, 100)), "nsc")
        for seed in range(60)
    ]
    # The standard error of each mean is about 0.02.
    assert np.mean([fitted.error_estimate.error_rate for fitted in fits]) == pytest.approx(
        0.5, abs=0.06
    )
    assert np.mean([fitted.path["cv_error"].min() for fitted in fits]) < 0.42


def test_stability_counts_the_half_samples_that_keep_a_feature():
    y, x = problem((5, 5), p=20)
    fitted = hs.fit(y, x, "nsc", threshold=0.8)
    stability = fitted.selected_features["stability"]
    assert_close(stability, half_sample_shares(fitted, y, x, method="nsc", threshold=0.8))
    assert stability.min() < 1


def test_the_fdr_tracks_the_true_share_of_false_features():
    data = hs.simulate.sparse_shift(informative=100, shift=1.2, n=20)
    fitted = hs.fit(data.endog, data.exog, "nsc", threshold=0.9)
    table = fitted.fdr(50).set_index("threshold")
    truth = np.mean(fitted.selected_features.index >= 100)
    assert truth > 0.2
    assert table.loc[0.9, "fdr"] == pytest.approx(truth, abs=0.08)
    assert table.attrs["null_share"] == pytest.approx(0.9, abs=0.07)


def test_close_calls_are_left_indeterminate():
    fitted = hs.fit(list("AAABBB"), [-2, -1, 0, 0, 1, 2], "nsc", threshold=0)
    # The log odds are x / 2, so the gap between the posteriors is tanh(x / 4).
    edge = 4 * np.arctanh(0.3)
    called = fitted.predict([-edge - 0.01, edge - 0.01, edge + 0.01], min_gap=0.3)
    assert list(called.fillna("?")) == ["A", "?", "B"]


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": -1},
        {"threshold": [1, 2]},
        {"threshold": "cv"},
        {"offset_percent": 101},
        {"sign_contrast": "up"},
        {"hetero": "z"},
        {"threshold_scale": [1, 0, 1]},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        hs.fit(*problem(), "nsc", **options)
