"""Fits within a fit, which must keep every option of the study and redo every step."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.compose import make_column_transformer
from study_helpers import assert_near, assert_same, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import ages_of, families, reads, unequal_costs
from hdlssstat.validation.oracles import naive
from hdlssstat.validation.oracles.calibration import NaiveCalibration, refits
from hdlssstat.validation.oracles.splits import (
    Observer,
    linear_posteriors,
    linear_refits,
    observed,
    splits_by,
)
from hdlssstat.validation.oracles.texts import refusal
from hdlssstat.validation.problems import frozen_random


def test_the_class_size_term_counts_only_the_rows_that_inner_fits_had():
    t = normal_study((7, 13, 22), 5, seed=71, shift=0.9)
    fitted, observer = observed(t.y, t.x, calibrate=True)
    splits, even = [split for split in observer.seen() if len(split.test)], np.ones(3) / 3
    held = np.log(linear_refits(t.codes, t.x, splits, even))
    calibration = NaiveCalibration(t.codes, held, np.array([6, 11, 19]), t.prior)
    expected = calibration.posteriors(np.log(linear_posteriors(t.codes, t.x, t.new, even)))
    assert_near(fitted.predict_proba(observer.untagged(t.new)), expected, absolute=1e-6)


def test_a_panel_of_counts_is_picked_again_in_each_inner_fold():
    # Draw counts with no signal, in libraries of one size.
    t = normal_study((10, 20), 6, seed=72, shift=0.5)
    x, new = (reads(frozen_random(seed), np.full(len(t.y), 3000), 20) for seed in (0, 1))
    groups = families(t.codes)
    options = {"threshold": 0, "preprocess": ["counts"], "max_features": 4}
    held, sizes, scored = refits(t.codes, x, new, groups, "nsc", **options)
    expected = NaiveCalibration(t.codes, held, sizes, t.prior).posteriors(scored)
    fitted = hs.fit(t.y, x, "nsc", groups=groups, **options)
    assert_near(fitted.predict_proba(new), expected, absolute=1e-6)


def test_a_refit_of_a_long_table_has_the_inner_folds_of_a_new_fit():
    t = normal_study((130, 190), 3, seed=73, shift=0.4)
    test, ages = t.place % 16 == 0, ages_of(t.codes)
    for options in ({}, {"positive": "A", "sensitivity": 0.8}, {"covariates": ages}):
        shared = {"calibrate": True, "priors": list(t.prior), "seed": 5}
        by_row = {"covariates": ages} if "covariates" in options else {}
        own, about = ({k: v[rows] for k, v in by_row.items()} for rows in (~test, test))
        refit = hs.fit(t.y[~test], t.x[~test], "lda", **shared | options | own)
        held = t.fit("lda", **shared | options).cross_validate(test)
        assert_near(held.posterior[test], refit.predict_proba(t.x[test], **about), 1e-8)


def test_each_permutation_for_the_fdr_screens_afresh_and_keeps_groups_whole():
    t = normal_study((10, 20), 6, seed=72, shift=0.5)
    x, pairs = np.hstack([t.x, t.x**2, t.x * t.x[:, ::-1] + t.x]), families(t.codes, 30) // 2

    def screened(codes):
        r = np.asarray(np.corrcoef(codes, x.T))[0, 1:]
        return x[:, np.argsort(-np.abs(r))[:4]]

    observer = Observer(len(x))
    steps = [observer, ("screen", 4)]
    fitted = hs.fit(t.codes, observer.tagged(x), "nsc", threshold=0, groups=pairs, preprocess=steps)
    observer.seen()
    table = fitted.fdr(9)
    drawn = [split.labels for split in observer.seen()]
    assert len(drawn) == 9  # times that the steps were fitted
    parted = [np.sum(np.bincount(pairs, labels) == 1) for labels in drawn]
    assert parted == [0] * 9  # groups that were parted
    d, _, s0 = naive.contrasts(t.codes, screened(t.codes))
    null = np.array([naive.contrasts(y, screened(y), s0=s0)[0] for y in drawn])
    low, high = np.quantile(null, [0.25, 0.75])
    share = min(1, 2 * np.mean((low < d) & (d < high)))
    limits = np.linspace(0, np.abs(d).max(), 30)[:-1]
    called = (np.abs(d).max(axis=0)[:, None] > limits).sum(axis=0)
    by_chance = np.median((np.abs(null).max(axis=1)[..., None] > limits).sum(axis=1), axis=0)
    assert_near(table["fdr"], np.minimum(1, share * by_chance / called), 1e-10)


def test_a_fold_that_lacks_a_class_calls_among_the_others(tall):
    prior, costs = np.array([0.5, 0.2, 0.3]), unequal_costs(3)
    fitted = tall.fit("lda", priors=list(prior), costs=costs)
    fold = np.where(tall.codes == 0, 0, tall.place % 3)
    held = fitted.cross_validate(fold)
    expected = linear_refits(tall.codes, tall.x, splits_by(fold, tall.y), prior)
    assert_near(held.posterior, expected, 1e-8)  # without A: posteriors
    risks = np.where(expected > 0, expected @ costs, np.inf)
    assert_same(held.predicted, tall.classes[risks.argmin(axis=1)])
    held = fitted.cross_validate(tall.codes == 1)
    assert_near(held.posterior[tall.codes != 1], [[0, 1, 0]] * 41, 1e-8)
    x = np.outer(tall.place == 5, [1.0, 2])
    for steps in ([], ["standardize"]):
        flat = hs.fit(tall.y, x, "nsc", priors=list(prior), costs=costs, preprocess=steps, folds=2)
        held = flat.cross_validate(tall.place % 2)
        assert_near(held.posterior[1::2], [prior] * 30, 1e-8)
        assert set(held.predicted[1::2]) == {tall.classes[(prior @ costs).argmin()]}
    # The one feature that this step keeps varies in one row only.
    first = make_column_transformer(("passthrough", [0]))
    flat = hs.fit(tall.y, np.c_[x, tall.x], "rank", priors=list(prior), preprocess=[first])
    held = flat.cross_validate(tall.place % 2)
    assert_near(held.posterior[1::2], [prior] * 30, 1e-8)  # nothing varies after a step
    expected = linear_posteriors(tall.codes, tall.x, tall.x, prior)
    assert_near(fitted.resubstitution().posterior, expected, 1e-8)


def test_a_threshold_for_each_feature_follows_it_through_a_screen(small):
    limits = pd.Series(np.linspace(0, 1, small.x.shape[1]))
    strengths = stats.f_oneway(*(small.x[small.codes == k] for k in range(3))).statistic
    kept = np.sort(np.argsort(-strengths)[:7])
    plain = hs.fit(small.y, small.x[:, kept], "nsc", threshold=limits[kept].to_numpy())
    options = {"preprocess": [("screen", 7)], "calibrate": False}
    fitted = small.fit("nsc", threshold=limits.to_numpy(), **options)
    assert_near(fitted.predict_proba(small.new), plain.predict_proba(small.new[:, kept]), 1e-8)
    x, named = pd.DataFrame(small.x).add_prefix("g"), limits.add_prefix("g")
    assert hs.fit(small.y, x, "nsc", threshold=named, **options).threshold.equals(named.iloc[kept])
    assert "mixes" in refusal(lambda: small.fit("nsc", threshold=limits, preprocess=[("pca", 3)]))


def test_a_fold_that_lacks_a_class_keeps_the_others_threshold_scales():
    t = normal_study((20, 20, 30), 12, seed=67, shift=0.35)
    test, scales = (t.y == "A") | (families(t.codes) < 2), {"B": 0.5, "C": 2}
    fitted = t.fit("nsc", threshold=0.5, threshold_scale={"A": 1, **scales})
    refit = hs.fit(t.y[~test], t.x[~test], "nsc", threshold=0.5, threshold_scale=scales)
    found = fitted.cross_validate(test).posterior[test]
    assert_near(found[["B", "C"]], refit.predict_proba(t.x[test]), 1e-8)
