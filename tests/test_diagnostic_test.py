"""Cut-offs, costs, prediction sets and explanations."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, staggered
from study_helpers import CENTROIDS, assert_near, assert_same, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import ages_of, batches_of, families, shifted, unequal_costs
from hdlssstat.validation.oracles.measures import log_odds, type_6_quantile
from hdlssstat.validation.oracles.splits import linear_posteriors, linear_refits, splits_by


@pytest.mark.parametrize("kind", [int, bool])
def test_a_cut_off_for_labels_of_0_and_1_is_for_1(kind):
    y, x = np.repeat([1, 0], 20).astype(kind), staggered((20, 20), 0.8, 0, 12, 10)[1]
    for aim in ({"sensitivity": 0.9}, {"cutoff": 0.2}):
        plain, named = (hs.fit(y, x, "lda", positive=k, **aim) for k in (None, y[0]))
        assert plain.evaluate(y, x).model_hash == named.evaluate(y, x).model_hash
    assert hs.fit(y, x, "lda").adapt(cutoff=0.2).predict(x).equals(named.predict(x))


def test_asking_for_a_cutoff_leaves_the_default_posteriors_of_many_rows_alone():
    y = np.arange(520) % 2
    x = np.random.default_rng(0).normal(size=(520, 3)) + y[:, None]
    plain, cut = hs.fit(y, x), hs.fit(y, x, positive=1, sensitivity=0.9)
    assert_close(cut.predict_proba(x), plain.predict_proba(x))


def test_costs_decide_the_calls_whichever_adjustment_comes_last():
    t = normal_study((14, 23, 17), 3, seed=61, shift=0.7, new=20)
    costs, truth = unequal_costs(3), t.classes.searchsorted(t.new_y)
    own, new = (
        {"batch": batches_of(codes), "covariates": ages_of(codes)} for codes in (t.codes, truth)
    )
    for names, calibrate in ((["batch"], False), (["batch"], True), (["covariates"], True)):
        given, about = ({name: each[name] for name in names} for each in (own, new))
        fitted = t.fit("nsc", threshold=0.1, folds=3, costs=costs, calibrate=calibrate, **given)
        for found in (fitted.evaluate(t.new_y, t.new, **about), fitted.cross_validate(2)):
            expected = (found.posterior.to_numpy() @ costs).argmin(axis=1)
            assert_same(found.predicted, t.classes[expected])
    # C is the likeliest, but calling A, B and C is expected to cost 1.9, 0.7 and 1.8.
    prior, costs, place = [0.3, 0.3, 0.4], 1 - np.eye(3), np.arange(len(t.y))
    costs[1] *= 5
    x = np.outer(place == 5, [1.0, 2])
    held = hs.fit(t.y, x, "nsc", priors=prior, costs=costs, folds=2).cross_validate(place % 2)
    assert_same(held.predicted[1::2], ["B"] * 27)  # nothing varies, and missing B costs most


def test_a_set_that_would_be_empty_holds_the_call_of_least_cost():
    t = normal_study((20, 20, 30), 2, seed=63, shift=0.6, new=40)
    groups, costs = families(t.codes), unequal_costs(3)
    held = linear_refits(t.codes, t.x, splits_by(groups, t.y), t.prior)
    posterior = linear_posteriors(t.codes, t.x, t.new, t.prior)
    limits = [type_6_quantile(log_odds(held[t.codes == k], k), 0.7) for k in range(3)]
    sets = np.column_stack([log_odds(posterior, k) for k in range(3)]) >= limits
    is_empty, called = ~sets.any(axis=1), (posterior @ costs).argmin(axis=1)
    sets[is_empty, called[is_empty]] = True
    found = t.fit("lda", groups=groups, costs=costs).predict_set(t.new, level=0.3)
    assert_same(found, sets)


def test_restating_twice_is_restating_once_and_a_row_without_a_call_is_explained(tall):
    fitted, new, priors = tall.fit("lda", calibrate=True), tall.new, [0.6, 0.3, 0.1]
    once, twice = (each.adapt(priors=priors) for each in (fitted, fitted.adapt(priors="equal")))
    assert_near(twice.predict_proba(new), once.predict_proba(new), 1e-10)
    assert_same(twice.predict_set(new), fitted.predict_set(new))
    grey = fitted.adapt(cutoff=(1e-30, 1 - 1e-15), positive="A")  # explains the likeliest class
    assert grey.explain(new).equals(fitted.explain(new))


def test_calibration_stretches_the_parts_in_batches_too():
    # The log odds must then be stretch * (uncalibrated log odds + a) + b, for one a and one b.
    t = normal_study((20, 20), 6, seed=62, shift=0.5, new=20)
    batch, new_batch = batches_of(t.codes), np.arange(len(t.new)) % 3
    x, new, parts, odds = shifted(t.x, batch), shifted(t.new, new_batch), [], []
    for calibrate in (False, True):
        fitted = hs.fit(t.y, x, batch=batch, calibrate=calibrate, **CENTROIDS)
        odds.append(log_odds(fitted.predict_proba(new, batch=new_batch).to_numpy(), 1))
        explained = fitted.explain(new, batch=new_batch).to_numpy()
        parts.append(explained.sum(axis=1) * np.sign(odds[-1]))
    stretch = parts[1] / parts[0]
    line = np.polyfit(stretch, odds[1] - stretch * odds[0], 1)
    assert_near(odds[1], stretch * odds[0] + np.polyval(line, stretch), 1e-8)


def test_an_incomplete_row_has_no_parts(tall):
    fitted, new = tall.fit("lda", missing="drop"), tall.new[:3].copy()
    new[1, 2] = np.nan
    parts = fitted.explain(new)
    assert_same(parts.notna(), [[1] * 4, [0] * 4, [1] * 4])  # rows with parts
    for _, values in parts.attrs["odds"].items():
        assert_same(pd.notna(values), [True, False, True])
    screened = tall.fit("lda", missing="drop", preprocess=["standardize", ("screen", 2)])
    # With three gaps in four features, one is in a feature that the screen keeps.
    sparser = new[:1] * [1, np.nan, np.nan, np.nan]
    assert_same(screened.explain(sparser).notna(), [[0] * 2])  # such a row alone, after steps
    assert_same(fitted.explain(new[1:2]).notna(), [[0] * 4])  # that row alone
