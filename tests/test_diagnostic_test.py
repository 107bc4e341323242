"""Cut-offs, diagnostic accuracy, prediction sets, explanations and external validation."""

import numpy as np
import pytest
from helpers import assert_close, every_method, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_curve

import hdlssstat as hs


def cohort(seed, counts=(20, 20), shift=0.8, p=100):
    names = np.array(["control", "disease", "rare"])[: len(counts)]
    codes = np.repeat(np.arange(len(counts)), counts)
    x = np.random.default_rng(seed).normal(size=(len(codes), p))
    x += shift * (np.arange(p) // 10 == codes[:, None] - 1)
    return names[codes], x


@pytest.fixture(scope="module")
def external():
    """A test set's assessment, which of its rows are cases, their risks, and their calls."""
    fitted = hs.fit(*cohort(0), "lda", positive="disease", sensitivity=0.9)
    y, x = cohort(1, (70, 30))
    risk, called = fitted.predict_proba(x)["disease"].to_numpy(), fitted.predict(x) == "disease"
    return fitted.evaluate(y, x), y == "disease", risk, called.to_numpy()


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_cut_off_delivers_its_target_on_new_rows(measure):
    test = cohort(999, (300, 300))
    fits = (hs.fit(*cohort(s), "lda", positive="disease", **{measure: 0.9}) for s in range(40))
    found = [fit.evaluate(*test).metrics.loc[measure, "estimate"] for fit in fits]
    assert 0.88 < np.mean(found) < 0.94


def test_calls_follow_the_stored_cut_off():
    y, x = cohort(0, (15, 15, 15))
    fitted, new = hs.fit(y, x, positive="rare", specificity=0.95), cohort(1, (30, 30, 30))[1]
    reached = fitted.predict_proba(new)["rare"] >= fitted.positive_cutoff
    assert reached.equals((fitted.predict(new) == "rare").rename("rare"))
    assert 0 < reached.sum() < len(new)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "disease", "sensitivity": 0.99}, "needs at least 99 rows of 'disease'"),
        ({"sensitivity": 0.9}, "needs `positive`"),
        ({"positive": "Disease"}, "'Disease'.*'disease'"),
        ({"positive": "disease", "sensitivity": 90}, "sensitivity"),
        ({"positive": "disease", "sensitivity": 0.9, "cutoff": 0.3}, "cutoff"),
    ],
)
def test_a_cut_off_that_cannot_be_set_is_refused(options, message):
    with pytest.raises(hs.errors.HdlssError, match=message):
        hs.fit(*cohort(0), "lda", **options)


def test_test_set_measures_are_counts_with_exact_intervals(external):
    found, case, _, called = external
    for name, hits in {
        "sensitivity": called[case],
        "specificity": ~called[~case],
        "ppv": case[called],
        "npv": ~case[~called],
    }.items():
        exact = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
        assert_close(found.metrics.loc[name], [hits.mean(), *exact])


def test_predictive_values_at_a_prevalence_follow_bayes(external):
    found, case, _, called = external
    true, false = called[case].mean(), called[~case].mean()
    expected = [
        0.1 * true / (0.1 * true + 0.9 * false),
        0.9 * (1 - false) / (0.9 * (1 - false) + 0.1 * (1 - true)),
    ]
    table = found.at_prevalence(0.1).loc[["ppv", "npv"]]
    assert_close(table["estimate"], expected)
    assert (table["lower"] < table["estimate"]).all() and (table["estimate"] < table["upper"]).all()


def test_the_roc_points_and_net_benefit_are_the_textbook_ones(external):
    found, case, risk, _ = external
    false, true, _ = roc_curve(case, risk, drop_intermediate=False)
    assert_close(found.roc[["sensitivity", "specificity"]], np.column_stack([true, 1 - false]))
    treated = risk >= 0.2
    benefit = np.mean(treated & case) - np.mean(treated & ~case) / 4
    assert_close(found.net_benefit.loc[0.2], [benefit, 0.3 - 0.7 / 4, 0])
    bins = found.risk_calibration
    assert_close(bins["rows"] @ bins[["predicted", "observed"]], [risk.sum(), 30])


def test_copies_of_test_rows_in_groups_do_not_narrow_the_intervals():
    fitted, (y, x) = hs.fit(*cohort(0), "lda", positive="disease"), cohort(1, (40, 40))
    rows = np.repeat(np.arange(80), 4)

    def widths(found):
        return (found.metrics["upper"] - found.metrics["lower"])[["error", "auc", "sensitivity"]]

    once = widths(fitted.evaluate(y, x))
    assert_close(widths(fitted.evaluate(y[rows], x[rows], groups=rows)) / once, 1, 0.05)
    assert (widths(fitted.evaluate(y[rows], x[rows])) < 0.6 * once).all()


def test_evaluation_notices_training_rows_and_changes_nothing(tmp_path):
    (y, x), (truth, new) = cohort(0), cohort(1)
    fitted = hs.fit(y, x, max_features=5)
    fitted.save(tmp_path / "before.hdlss")
    found = fitted.evaluate(np.r_[truth, y[:7]], np.vstack([new, x[:7]]))
    assert found.n_seen == 7 and "7 of the 47 rows were training rows" in found.summary().notes[0]
    assert fitted.adapt(new, labels=truth).evaluate(truth, new).n_seen == 0
    fitted.save(tmp_path / "after.hdlss")
    assert (tmp_path / "before.hdlss").read_bytes() == (tmp_path / "after.hdlss").read_bytes()


def test_sets_cover_a_rare_class_too():
    y, x = cohort(999, (200, 200, 200))
    covered = []
    for seed in range(12):
        sets = hs.fit(*cohort(seed, (40, 40, 12)), "lda").predict_set(x, level=0.9)
        covered.append([sets.loc[y == name, name].mean() for name in sets])
        assert sets.sum(axis=1).mean() < 2.6
    assert np.mean(covered, axis=0).min() > 0.87


@given(low=st.floats(0.05, 0.5), high=st.floats(0.9, 0.99))
def test_sets_grow_with_the_level_and_are_never_empty(low, high):
    y, x = problem((12, 12, 12), shift=0.4)
    fitted = hs.fit(y, x, "nsc", threshold=0.5)
    small, large = (fitted.predict_set(x + 0.2, level=level) for level in (low, high))
    assert small.any(axis=1).all()
    assert (large | ~small).all(axis=None)
    assert large.to_numpy().sum() > small.to_numpy().sum()


@pytest.mark.parametrize(
    ("method", "options"),
    [("lda", {}), ("nsc", {"threshold": 0.3}), ("distance", {}), ("auto", {"max_features": 5})],
)
def test_a_part_is_the_change_in_log_odds_from_the_feature_alone(method, options):
    y, x = cohort(0, p=12)
    fitted, new = hs.fit(y, x, method, **options), cohort(1, (1, 1), p=12)[1][:1]
    parts = fitted.explain(new).iloc[0]
    called = fitted.predict(new).item()
    moved = new.copy()
    moved[0, parts.abs().idxmax()] += 0.01

    def odds(rows):
        return np.log(1 / (1 / fitted.predict_proba(rows)[called].item() - 1))

    change = fitted.explain(moved).iloc[0] - parts
    assert np.count_nonzero(change.abs() > 1e-12) == 1
    assert_close(change.sum(), odds(moved) - odds(new))


def test_a_rule_that_is_no_sum_of_terms_has_no_explanation():
    y, x = cohort(0)
    with pytest.raises(hs.errors.UndefinedError):
        hs.fit(y, x, "rank").explain(x)


@every_method
def test_the_learning_curve_falls_as_rows_are_added(method):
    curve = hs.fit(*cohort(0, (50, 50), 1), method).learning_curve([0.15, 1])
    assert list(curve.index) == [12, 80]
    assert curve.loc[80, "log_loss"] < curve.loc[12, "log_loss"]


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_cut_off_between_distant_classes_gives_nothing_away(measure):
    fitted = hs.fit(*cohort(0, shift=6), "lda", positive="disease", **{measure: 0.8})
    assert fitted.evaluate(*cohort(1, (100, 100), shift=6)).n_errors == 0


def test_asking_for_a_cutoff_leaves_the_default_posteriors_of_many_rows_alone():
    y = np.arange(520) % 2
    x = np.random.default_rng(0).normal(size=(520, 3)) + y[:, None]
    plain, cut = hs.fit(y, x), hs.fit(y, x, positive=1, sensitivity=0.9)
    assert_close(cut.predict_proba(x), plain.predict_proba(x))
