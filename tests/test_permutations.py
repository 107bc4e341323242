"""The permutation test: the labels that it draws, its statistic and its p-value."""

import numpy as np
import pytest
from helpers import problem
from study_helpers import assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.validation.cases.studies.folds import permuted
from hdlssstat.validation.oracles.calibration import NaiveCalibration, refits
from hdlssstat.validation.oracles.splits import labellings, observed
from hdlssstat.validation.oracles.texts import rows_of


def _in_batches(fitted, observer, draws):
    """The labellings seen. Alignment hides the tags of an inner fit with fewer than ten rows."""
    fitted.permutation_test(draws, folds=3)
    seen = (split for split in observer.seen() if len(split.labels) >= 10)
    return np.array(labellings(seen, observer.rows))


def _counts(labels, key):
    """For each labelling, the rows of the second class that each value of the key has."""
    return np.array([labels[..., key == value].sum(axis=-1) for value in sorted(set(key))]).T


def test_labels_move_freely_or_by_whole_groups_and_never_out_of_their_batch():
    t = normal_study((10, 14), 2, seed=45, shift=4)
    y, x = np.sort(t.codes), t.x[t.codes.argsort(kind="stable")]
    _, free = permuted(y, x, 15)
    assert len(np.unique(free, axis=0)) == 15  # rows: different labellings
    assert_same(free.sum(axis=1), [y.sum()] * 15)  # rows: class sizes
    assert_same(np.ptp(free, axis=0), [1] * len(y))  # rows: each has had both labels
    assert_same(permuted(y, x, 3)[1], free[:3])  # rows: the same seed
    assert not (free[:3] == permuted(y, x, 3, seed=1)[1]).all(1).any()  # rows: another seed

    centroids = {"method": "nsc", "threshold": 0, "folds": 2}
    batch = np.where(t.place < 10, t.place < 7, t.place < 14).astype(int)
    fitted, observer = observed(y, x, batch=batch, **centroids)
    within = _in_batches(fitted, observer, 40)
    assert_same(_counts(within, batch), [_counts(y, batch)] * len(within))
    assert_same(np.ptp(within, axis=0), [1] * len(y))  # batches: each row has had both labels

    # Groups 0 to 7 are of one class and of unequal sizes; groups 8 and 9 have both classes.
    groups = np.array([0, 1, 1, 2, 2, 2, 3, 8, 8, 9, 4, 4, 5, 5, 5, 6, 7, 7, 7, 8, 8, 9, 9, 9])
    for batch in (None, np.where(groups < 8, groups, t.place) % 2):
        fitted, observer = observed(y, x, groups=groups, batch=batch, **centroids)
        drawn = _in_batches(fitted, observer, 19)
        runs = 0 * t.place if batch is None else batch
        first = np.unique(groups, return_index=True)[1]
        is_pure, wholes = groups < 8, drawn[:, first[:8]]
        assert_same(drawn[:, is_pure], wholes[:, groups[is_pure]])
        expected = [_counts(y[first[:8]], runs[first[:8]])] * len(drawn)
        assert_same(_counts(wholes, runs[first[:8]]), expected)
        cells = (2 * groups + runs)[~is_pure]
        expected = [_counts(y[~is_pure], cells)] * len(drawn)
        assert_same(_counts(drawn[:, ~is_pure], cells), expected)
        is_mixed = [len(set(y[2 * groups + runs == cell])) > 1 for cell in 2 * groups + runs]
        assert_same(np.ptp(drawn, axis=0) == 1, is_pure | is_mixed)  # the rows that can move


def test_a_calibrated_models_statistic_is_the_log_loss_of_its_inner_folds():
    # Give one row a class of its own. No fold can score it, so it has its prior.
    t = normal_study((10, 14), 2, seed=44, shift=0.35)
    codes = np.r_[2, t.codes[1:]]
    fitted, observer = observed(codes, t.x, "nsc", threshold=0.1, folds=len(t.y), calibrate=True)
    observer.seen()
    test, losses, prior = fitted.permutation_test(2), [], np.bincount(codes) / len(codes)
    for y in labellings(observer.seen(), len(codes)):
        held, sizes, _ = refits(y, t.x, t.new, t.place, "nsc", threshold=0.1)
        posterior = NaiveCalibration(y, held, sizes, prior).posteriors(held, sizes=sizes)
        losses.append(-np.log(np.where(y == 2, prior[2], posterior[t.place, y])).mean())
    assert_near([test.statistic, *test.null_distribution], losses, absolute=1e-6)
    in_folds = fitted.permutation_test(1, folds=2)
    costly = t.fit("lda", costs=[1, 2]).permutation_test(1)
    assert [each.measure for each in (test, in_folds, costly)] == ["log loss", "error", "cost"]
    assert "10-fold" in costly.scheme  # an uncalibrated model's folds


@pytest.mark.parametrize(("seed", "shift"), [(44, 0.35), (45, 4)])
def test_the_p_value_counts_the_real_labels_and_every_tie(seed, shift):
    test = normal_study((10, 14), 2, seed=seed, shift=shift).fit("lda").permutation_test(folds=2)
    null = test.null_distribution
    pvalue = (1 + np.sum(null.round(9) <= round(test.statistic, 9))) / (1 + len(null))
    assert len(null) == 99  # permutations by default
    shown = rows_of(test.summary(), "")
    names = ("Observed error", "p-value", "Permutations", "Mean permuted error")
    expected = (test.statistic, pvalue, len(null), null.mean())
    assert_shows(expected, *(shown[name][0] for name in names))


def test_the_permutation_test_finds_signal_and_holds_its_level():
    assert hs.fit(*problem(), "nsc", folds=3).permutation_test(19, folds=3).pvalue == 0.05
    noise = [hs.fit(*problem((8, 8), 5, seed, shift=0), "nsc", threshold=0) for seed in range(40)]
    assert 0.4 < np.mean([fitted.permutation_test(9, folds=4).pvalue for fitted in noise]) < 0.75
