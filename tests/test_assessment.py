"""Metrics, intervals, folds and the permutation test."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import hdlssstat as hs
from hdlssstat.errors import DataError
from hdlssstat.procedure.folds import permuted_labels, stratified_folds


@pytest.mark.parametrize("counts", [(20, 12), (14, 10, 12)])
def test_metrics_agree_with_scikit_learn_and_scipy(counts):
    y, x = problem(counts, shift=0.3)
    loo = hs.fit(y, x, "nsc", threshold=0.2).loo()
    called, posterior = loo.predicted, loo.posterior.to_numpy()
    scores = posterior[:, 1] if len(counts) == 2 else posterior
    assert 0 < loo.error_rate == pytest.approx(1 - metrics.accuracy_score(y, called))
    assert loo.balanced_error == pytest.approx(1 - metrics.balanced_accuracy_score(y, called))
    assert loo.auc == pytest.approx(metrics.roc_auc_score(y, scores, multi_class="ovo"))
    assert loo.log_loss == pytest.approx(metrics.log_loss(y, posterior))
    assert loo.brier == pytest.approx(metrics.brier_score_loss(y, posterior, scale_by_half=False))
    assert loo.baseline_error == pytest.approx(1 - counts[0] / len(y))
    assert_close(loo.confusion, metrics.confusion_matrix(y, called))
    assert_close(loo.sensitivity, metrics.recall_score(y, called, average=None))
    assert loo.specificity["a"] == pytest.approx(metrics.recall_score(y != "a", called != "a"))
    exact = stats.binomtest(loo.n_errors, len(y)).proportion_ci(0.9)
    assert loo.conf_int(0.1)[0] < exact.low < exact.high < loo.conf_int(0.1)[1]
    test = hs.fit(y, x, "nsc", threshold=0.2).evaluate(y[::-1], x)
    assert_close(test.conf_int(0.1), stats.binomtest(test.n_errors, len(y)).proportion_ci(0.9))
    assert list(loo.misclassified.index) == list(np.flatnonzero(called != y))


def test_repeats_do_not_narrow_the_interval():
    fitted = hs.fit(*problem((20, 20), shift=0.2), "nsc", threshold=0)
    once, often = fitted.cross_validate(5), fitted.cross_validate(5, repeats=8)
    assert often.posterior.shape == (320, 2)
    assert_close(often.posterior.loc[0], once.posterior)
    assert len(np.unique(often.fold, axis=0)) == 8
    assert np.ptp(often.conf_int()) > 0.8 * np.ptp(once.conf_int())


def test_identical_replicates_are_worth_one_row_each():
    y, x = problem((12, 12), p=3, shift=0.2)
    patients = np.repeat(np.arange(24), 5)
    copied = hs.fit(y[patients], x[patients], "lda", groups=patients).loo()
    single = hs.fit(y, x, "lda").loo()
    assert 0 < single.n_errors == copied.n_errors / 5
    assert_close(copied.conf_int(), single.conf_int())


def test_a_test_set_may_lack_a_class_but_not_add_one():
    y, x = problem()
    fitted = hs.fit(y, x, "rank")
    assert np.isnan(fitted.evaluate(y[y != "c"], x[y != "c"]).sensitivity["c"])
    with pytest.raises(DataError, match="not trained on 'z'"):
        fitted.evaluate(np.where(y == "c", "z", y), x)


@given(
    counts=st.lists(st.integers(2, 15), min_size=2, max_size=4),
    folds=st.integers(2, 12),
    group_size=st.sampled_from([None, 1, 2, 3]),
)
def test_folds_partition_the_rows_and_respect_classes_and_groups(counts, folds, group_size):
    y, x = problem(counts, p=2)
    groups = group_size and np.arange(len(y)) // group_size
    sample = hs.Model(y, x, groups=groups).sample
    parts = [fold.test for fold in stratified_folds(sample, folds)]
    assert sorted(np.concatenate(parts)) == list(range(len(y)))
    assert len(parts) == min(folds, len(y) if groups is None else len(set(groups)))
    if group_size in (None, 1):
        shares = [np.bincount(sample.y[rows], minlength=len(counts)) for rows in parts]
        assert np.ptp(shares, axis=0).max() <= 1
    else:
        assert sum(len(set(groups[rows])) for rows in parts) == len(set(groups))


def test_permutations_keep_patients_whole_and_pairs_paired():
    x, patients = problem((12, 12))[1], np.arange(24) // 2
    whole = hs.Model(patients % 2, x, groups=patients).sample
    paired = hs.Model(np.arange(24) % 2, x, groups=patients).sample
    for sample, totals in ((whole, {0, 2}), (paired, {1})):
        shuffled = permuted_labels(sample, 0)
        assert set(shuffled.reshape(12, 2).sum(axis=1)) == totals
        assert (shuffled != sample.y).any()


def test_the_permutation_test_finds_signal_and_holds_its_level():
    assert hs.fit(*problem(), "nsc", folds=3).permutation_test(19, folds=3).pvalue == 0.05
    noise = [hs.fit(*problem((8, 8), 5, seed, shift=0), "nsc", threshold=0) for seed in range(40)]
    assert 0.4 < np.mean([fitted.permutation_test(9, folds=4).pvalue for fitted in noise]) < 0.75


@pytest.mark.parametrize("method", ["nsc", "lda"])
def test_given_folds_are_the_ones_used(method):
    y, x = problem()
    folds, priors = np.resize(["north", "south", "west"], 24), [0.3, 0.3, 0.4]
    found = hs.fit(y, x, method, priors=priors).cross_validate(folds)
    for name in set(folds):
        refit = hs.fit(y[folds != name], x[folds != name], method, priors=priors)
        assert_close(found.posterior[folds == name], refit.predict_proba(x[folds == name]))
    assert found.fold.tolist() == [[1, 2, 3] * 8]


def test_given_folds_are_matched_by_name_and_may_include_dropped_rows():
    y, x = problem()
    frame = pd.DataFrame(x).add_prefix("row", axis=0)
    frame.iloc[5, 0] = np.nan
    fitted, folds = hs.fit(y, frame, "lda", missing="drop"), pd.Series(range(24), frame.index) % 4
    expected = [(folds.drop("row5") + 1).tolist()]
    for form in (folds[::-1], folds.to_numpy(), folds.drop("row5").tolist()):
        assert fitted.cross_validate(form).fold.tolist() == expected


def test_given_folds_that_would_mislead_are_refused():
    fitted = hs.fit(*problem(), "lda", groups=np.arange(24) // 2)
    for folds, repeats, message in (
        (np.arange(24) % 2, 1, "splits the group of row 0"),
        (np.zeros(24), 1, "at least two"),
        (np.arange(20), 1, "20 folds for a table of 24 rows"),
        (np.arange(24) // 6, 2, "the same in each repeat"),
    ):
        with pytest.raises(hs.errors.HdlssError, match=message):
            fitted.cross_validate(folds, repeats)
