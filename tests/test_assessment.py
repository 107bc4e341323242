"""An assessment's measures and intervals, for the right class and at their edges."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, notes_of, report_of, staggered
from scipy import stats
from study_helpers import Study, assert_near, assert_same

import hdlssstat as hs
from hdlssstat.errors import OptionError, UndefinedError
from hdlssstat.stats.intervals import Intervals
from hdlssstat.validation.designs import THREE_WITH_TIES, TWO_WITH_TIES
from hdlssstat.validation.oracles.measures import Measures
from hdlssstat.validation.oracles.splits import linear_posteriors
from hdlssstat.validation.oracles.texts import refusal

pytestmark = pytest.mark.filterwarnings("ignore::hdlssstat.errors.UnlikeRowWarning")

# With equal priors the boundary is at 0: three of four cases are found, and one of two controls.
TRAINING, TEST = np.c_[[3, 2, 1, -1, -2, -3]], np.c_[[2.5, 1.5, 0.5, -0.5, 0.7, -2.5]]
study = partial(staggered, p=30, width=5)


def small(case="case", control="control", **options):
    """A model, and its test labels."""
    fitted = hs.fit([case] * 3 + [control] * 3, TRAINING, "lda", calibrate=False, **options)
    return fitted, [case] * 4 + [control] * 2


def test_no_class_is_taken_as_positive():
    fitted, truth = small()
    found = fitted.evaluate(truth, TEST)
    assert list(found.metrics.index) == list(found.compare(found).index)[::-1] == ["error", "auc"]
    assert set(found.roc.index.get_level_values("class")) == {"case", "control"}
    for ask in (
        lambda: found.net_benefit,
        lambda: found.risk_calibration,
        lambda: found.at_prevalence(0.1),
        lambda: found.net_benefit_at(0.1),
        found.plot_net_benefit,
        lambda: found.compare(TEST[:, 0]),
        lambda: hs.pool({"A": found, "B": found}, "sensitivity"),
    ):
        with pytest.raises(UndefinedError, match="`positive`: which of 'case', 'control'"):
            ask()
    for plot in (found.plot_roc, found.plot_calibration, found.plot_probabilities):
        ax = plot().axes[0]
        assert "control" in ax.get_title() + ax.get_title("left") + ax.get_ylabel()


@pytest.mark.parametrize(
    ("case", "control", "named"),
    [(1, 0, None), (1.0, 0.0, None), ("1", "0", None), (True, False, None), ("TRUE", "FALSE", None),
     ("case", "control", "case"), (0, 1, 0)],
)  # fmt: skip
def test_every_table_is_for_the_positive_class_and_names_it(case, control, named):
    fitted, truth = small(case, control)
    found = fitted.evaluate(truth, TEST, positive=named)
    assert_close(found.metrics.loc[["sensitivity", "specificity"], "estimate"], [3 / 4, 1 / 2])
    tables = [found.metrics, found.roc, found.net_benefit, found.risk_calibration]
    for table in (*tables, found.at_prevalence(0.1), found.net_benefit_at(0.1)):
        assert table.columns.name == f"as a test for {str(case).removesuffix('.0')}"
    name = "calibration_in_the_large"  # the odds of a case fall from 2 to 1/9
    assert_close(found.at_prevalence(0.1).loc[name], found.metrics.loc[name] - np.log(18))


def test_one_is_positive_wherever_it_stands_among_the_categories():
    y = pd.Categorical([1, 1, 1, 0, 0, 0], categories=[1, 0])
    found = hs.fit(y, TRAINING, "lda", calibrate=False).evaluate([1, 1, 1, 1, 0, 0], TEST)
    assert found.metrics.loc["sensitivity", "estimate"] == 3 / 4


def test_a_report_takes_the_positive_class_from_its_test_set():
    fitted, truth = small()
    page = report_of(fitted, validation=fitted.evaluate(truth, TEST))
    assert "Positive predictive value" not in page
    tests = {name: fitted.evaluate(truth, TEST, positive=name) for name in ("case", "control")}
    page = report_of(fitted, validation=tests["case"])
    assert "The positive class is case." in page
    assert "External sensitivity 0.750 and specificity 0.500" in page
    with pytest.raises(OptionError, match="one `positive` class"):
        report_of(fitted, validation=tests)


def test_the_auc_interval_covers_just_below_one():
    y, random, truth = np.repeat([0, 1], 25), np.random.default_rng(0), 0.98
    shift, covered = np.sqrt(2) * stats.norm.ppf(truth), []
    for _ in range(400):
        scores = np.c_[np.zeros(50), random.normal(size=50) + shift * y][None]
        intervals = Intervals(None, 1, 0.05)
        both = intervals.auc(y, scores, None), intervals.delong(y, scores, None)
        covered.append([each.lower <= truth <= each.upper for each in both])
    ours, delong = np.mean(covered, axis=0)
    assert delong < 0.85 < 0.93 <= ours


@pytest.mark.slow
def test_the_auc_interval_of_six_classes_covers_and_is_not_too_wide():
    population, found = study([800] * 6, 0.35, 0), []
    for seed in range(1, 201):
        y, x = study([130, 80, 57, 35, 25, 20], 0.35, seed)
        fitted = hs.fit(y, x, "nsc", threshold=0.5, calibrate=False)
        found.append([fitted.evaluate(*population).auc, *fitted.error_estimate.metrics.loc["auc"]])
    truth, estimate, lower, upper = np.transpose(found)
    assert np.mean((lower <= truth) & (truth <= upper)) >= 0.93
    assert np.mean(upper - lower) < 1.5 * 3.92 * estimate.std()


def test_covariates_below_chance_earn_the_features_nothing():
    baselines = []
    for seed in range(8):
        y, x = study([11, 52], 0, seed)
        fitted = hs.fit(y, x[:, 2:], "nsc", threshold=1, covariates=x[:, :2])
        auc, loss = fitted.added_value.loc["auc"], fitted.added_value.loc["log_loss"]
        assert_close(auc["difference"], auc["with_features"] - max(0.5, auc["covariates_alone"]))
        least = min(stats.entropy([11, 52]), loss["covariates_alone"])
        assert_close(loss["difference"], loss["with_features"] - least)
        assert auc["lower"] < 0 < loss["upper"]
        baselines.append(auc["covariates_alone"])
    assert min(baselines) < 0.35 < 0.5 < max(baselines)


@pytest.mark.parametrize(
    ("counts", "shift", "words"),
    [
        ([15, 15], 0, "Nor do they rule out a useful classifier"),
        ([2700, 300], 0.15, "better than chance, but only weakly"),
        ([1500, 1500], 0.22, "better than chance, but only weakly"),
        ([100, 100], 0.4, "better than chance, but perhaps only weakly"),
        ([950, 50], 0.6, "The scores separate the classes"),
    ],
)
def test_the_verdict_fits_the_size_of_the_effect(counts, shift, words):
    # The best possible AUCs are 0.5, 0.59, 0.64, 0.74 and 0.83.
    notes = notes_of(hs.fit(*study(counts, shift, 0, p=5), "lda"))
    assert words in notes
    assert ("separate the classes" in notes) == ("separate" in words)


def test_a_large_test_sets_risks_fall_in_ten_groups():
    t = Study(TWO_WITH_TIES)
    place = np.arange(200)
    truth, new = t.codes[place % len(t.y)], t.x[place % len(t.y)] + place[:, None] / 301
    expected = Measures(truth, linear_posteriors(t.codes, t.x, new, t.prior)[None], False)
    actual = t.fit("lda").evaluate(t.classes[truth], new, positive="B")
    assert_near(actual.risk_calibration, expected.risk_groups(1), 1e-8)


def test_a_measure_that_lacks_a_class_or_batches_says_so():
    t = Study(THREE_WITH_TIES)
    fitted, own = t.fit("lda"), t.new_y == "B"
    test, one_class = fitted.evaluate(t.new_y, t.new), fitted.evaluate(t.new_y[own], t.new[own])
    no_case = t.fit("lda", positive="B").evaluate(t.new_y[~own], t.new[~own])
    pair = hs.fit([0, 0, 0, 1, 1, 1], [[-2], [-1], [0], [0], [1], [2]], "lda")
    far = pair.evaluate([0, 1, 0, 1], [[-9], [9], [-10], [10]], allow_shift=True)
    assert_same(far.metrics[-2:].isna(), np.ones((2, 3)))  # calibration, where every risk is 0 or 1
    for ask in (lambda: one_class.roc, lambda: no_case.roc, lambda: no_case.net_benefit_at(0.1)):
        assert "both positive rows and others" in refusal(ask)
    assert "it needs positive rows and others." in notes_of(no_case)
    assert no_case.at_prevalence(0.1).loc["error"].isna().all()
    assert all("No batch" in refusal(partial(getattr, test, k)) for k in ("by_batch", "left_out"))


def test_the_intervals_of_a_rule_without_features_reach_its_known_rates():
    y, x = np.repeat([0, 1], 30), np.random.default_rng(3).normal(size=(60, 50))
    fitted = hs.fit(y, x, "nsc", threshold=1)
    assert set(fitted.predict(x)) == {0}
    found = fitted.error_estimate.metrics
    assert found.loc["sensitivity", "estimate"] > 0.2  # some folds keep a feature
    assert found.loc["sensitivity", "lower"] == 0
    assert found.loc["specificity", "upper"] == 1


def test_each_interval_has_the_level_that_was_asked_for():
    # The cases outscore 1, 1, 1/2 and 1/2 of the controls, which 1/2 and all of the cases outscore.
    found, margin = small()[0].evaluate(small()[1], TEST), stats.norm.ppf(0.75) * (1 / 12) ** 0.5
    assert_close(found.delong_conf_int(0.5), [0.75 - margin, 0.75 + margin])
    assert_close(found.conf_int(0.2), stats.binomtest(2, 6).proportion_ci(0.8))
    assert "`alpha`" in refusal(lambda: found.delong_conf_int(1.5))


def test_weighted_kappa_is_among_the_metrics_given_an_order_and_two_classes():
    codes = np.arange(80) % 4
    y = pd.Categorical.from_codes(codes, ["low", "mid", "high", "worst"], ordered=True)
    x = np.c_[codes + 0.8 * np.random.default_rng(0).normal(size=80)]
    fitted = hs.fit(y, x, "lda")
    found, one_class = fitted.evaluate(y, x), fitted.evaluate(y[::4], x[::4])
    assert_close(found.metrics.loc["weighted_kappa"], found.kappa("quadratic"))
    assert f"{found.kappa().estimate:.3f} ({found.kappa().lower:.3f}" in str(found.summary())
    assert np.isnan(one_class.kappa()).all() and "kappa is undefined" in notes_of(one_class)
    assert "ordered=True" in refusal(small()[0].loo().kappa)
