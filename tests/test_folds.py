"""The folds and the permuted labels that the package draws, seen from outside."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
from helpers import problem
from hypothesis import given
from hypothesis import strategies as st
from study_helpers import assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import stratified_folds
from hdlssstat.validation.cases.studies.folds import is_held_out, part_sizes, permuted
from hdlssstat.validation.oracles.calibration import NaiveCalibration, refits
from hdlssstat.validation.oracles.limits import lowered
from hdlssstat.validation.oracles.splits import Split, labellings, observed, summary_splits
from hdlssstat.validation.oracles.texts import refusal, rows_of
from hdlssstat.validation.problems import frozen_random


def _is_even(fold, strata):
    """Whether each stratum's counts in the folds are within one of each other."""
    counts = [[np.sum((fold == f) & (strata == s)) for f in set(fold)] for s in set(strata)]
    return bool(np.ptp(counts, axis=1).max() <= 1)


def _partition(fold):
    return {frozenset(np.flatnonzero(fold == number).tolist()) for number in set(fold)}


def test_folds_share_out_each_class_and_each_repeat_draws_others(tall):
    (fitted, observer), place = observed(tall.y, tall.x), tall.place
    observer.seen()
    held = fitted.cross_validate(7.0, 3)  # as R sends whole numbers
    reported = [fold == number for fold in held.fold for number in range(1, 8)]
    seen = observer.seen()
    assert_same([np.isin(place, s.test) for s in seen], reported)  # rows tested are those reported
    assert_same([~np.isin(place, s.training) for s in seen], reported)  # all others are trained on
    assert_same(np.sum(reported, axis=0), [3] * len(place))  # each row is tested in each repeat
    assert all(_is_even(f, 0 * place) and _is_even(f, tall.codes) for f in held.fold)
    other = tall.fit("lda", seed=1).cross_validate(7, 2).fold
    folds = set.union(*map(_partition, [*held.fold, *other]))
    assert len(folds) == 35  # different folds in 3 repeats, and 2 with another seed
    assert_same(tall.fit("rank").cross_validate(7, 3).fold, held.fold)  # under the same seed
    assert fitted.cross_validate().scheme == "10-fold cross-validation"
    assert held.scheme == "7-fold cross-validation, 3 repeats"
    single = (mixed := tall.fit("lda", preprocess=("pca", 2), calibrate=False)).cross_validate(99)
    assert_near(mixed.loo().posterior, single.posterior, 1e-10)
    assert_same(np.sort(single.fold[0]), place + 1)  # more folds than rows
    assert single.scheme == "60-fold cross-validation"
    batch = place % 4
    fold = tall.fit("nsc", threshold=0, folds=2, batch=batch).cross_validate(3).fold[0]
    assert _is_even(fold, 4 * tall.codes + batch)  # each class in each batch is shared out


def _dealt(codes, groups, count):
    """Largest groups first, each to the fold that has least of its classes, then least in all."""
    counts = pd.crosstab(groups, codes).astype(object).map(Fraction)
    content = {group: own.to_numpy() for group, own in (counts / counts.sum()).iterrows()}
    loads, fold = [0 * content[groups[0]]] * count, np.empty(len(codes), int)
    for group in sorted(content, key=lambda group: -sum(content[group])):
        merits = [(load @ content[group], sum(load)) for load in loads]
        fold[groups == group] = best = merits.index(min(merits))
        loads[best] = loads[best] + content[group]
    return fold


def test_groups_stay_whole_and_are_dealt_fairly(tall):
    # No two groups make up the same share of the classes, so the rule leaves nothing to chance.
    ends = np.cumsum([1, 2, 4, 7, 3, 6, 1, 5, 4, 2, 8, 3, 9])
    groups = ends.searchsorted(tall.rank, "right")
    fitted = tall.fit("lda", groups=groups)
    for count in (2, 3, 5):
        found = _partition(fitted.cross_validate(count).fold[0])
        assert found == _partition(_dealt(tall.codes, groups, count))
    each = fitted.cross_validate(20)
    assert _partition(each.fold[0]) == _partition(groups)  # more folds than groups
    assert each.scheme == "14-fold cross-validation by group"
    assert fitted.loo().scheme == "leave-one-group-out"
    assert_near(fitted.loo().posterior, each.posterior, 1e-10)
    assert_same(fitted.loo().fold[0], pd.factorize(groups)[0] + 1)
    pairs = tall.rank // 2
    repeats = tall.fit("lda", groups=pairs).cross_validate(3, 3).fold
    assert len(set.union(*map(_partition, repeats))) == 9  # different folds in 3 repeats
    assert_same([len({*zip(pairs, f, strict=True)}) for f in repeats], [30] * 3)
    given = tall.fit("nsc").cross_validate(7 - tall.place % 3 * 2)
    assert_same(given.fold[0], 3 - tall.place % 3)  # given folds, in their order
    assert given.scheme == "nested 3-fold cross-validation on given folds"
    assert all("`folds`" in refusal(partial(fitted.cross_validate, n)) for n in (1, 5.5))
    assert "one group" in refusal(lambda: tall.fit("lda", groups=0 * tall.place))


def test_the_summarys_folds_all_train_on_the_same_class_sizes(tall):
    tiny = np.select([tall.rank < 1, tall.rank < 3, tall.rank < 6], [3, 4, 5], tall.codes)
    two, four = (tall.place % 7 < 3).astype(int), tall.rank % 4
    # Each has its classes, its options, and the strata that are levelled.
    for y, options, strata in (
        (tall.codes, {}, tall.codes),
        (tiny, {}, tiny),
        (tall.codes, {"groups": tall.rank // 2 * 3 + tall.codes}, tall.codes),
        (tall.codes, {"batch": two}, 2 * tall.codes + two),
        (tall.codes, {"batch": four}, 4 * tall.codes + four),
        (tall.codes, {"batch": tall.rank % 5}, tall.codes),  # too many batches to level within
    ):
        splits = summary_splits(*observed(y, tall.x, **options))
        units = options.get("groups", tall.place)
        assert_same(np.sort(np.concatenate([s.test for s in splits])), tall.place)
        assert is_held_out(splits, units)
        whole = part_sizes([Split(tall.place, y)], strata, units)[0]
        tested = np.max(part_sizes([Split(s.test, y) for s in splits], strata, units), axis=0)
        most = tested if options.get("groups") is not None else np.ceil(np.divide(whole, 10))
        # A class's only row is left out of no fit but its own.
        expected = [
            [
                max(n - m, 1) if n > 1 else k not in strata[s.test]
                for k, n, m in zip(sorted(set(strata)), whole, most, strict=True)
            ]
            for s in splits
        ]
        assert_same(part_sizes(splits, strata, units), expected)
        assert len(splits) == 10


def test_calibration_has_ten_levelled_folds_or_five_and_stops_at_200_rows():
    # A cut-off or a covariate must have every row held out.
    age = {"covariates": np.arange(300.0) % 7}
    settings = [
        ((2, 3, 16), {}, 10, 10),
        ((63, 87), {}, 10, 10),
        ((63, 88), {}, 5, 5),
        ((100, 150), {}, 5, 4),
        ((125, 210), {}, 5, 3),
        ((120, 210), {}, 5, 4),
        ((80, 270), {}, 5, 4),
        ((85, 265), {}, 5, 3),
        ((10, 290), {}, 5, 5),
        ((55, 95, 200), {}, 5, 3),
        ((150, 150), age, 5, 5),
    ]
    for counts, options, dealt, run in settings:
        y = np.repeat(np.arange(len(counts)), counts)
        x = frozen_random(0).standard_normal((len(y), 2))
        splits = observed(y, x, calibrate=True, **options)[1].seen()[1:]
        assert len(splits) == run
        assert is_held_out(splits, np.arange(len(y)))
        expected = [
            [max(n - np.ceil(n / dealt), 2 - np.sum(y[s.test] == k)) for k, n in enumerate(counts)]
            for s in splits
        ]
        assert_same(part_sizes(splits, y), expected)
    splits = observed(y, x, calibrate=True, positive=0, sensitivity=0.8)[1].seen()[1:]
    assert len({row for s in splits for row in s.test}) == 300  # with a cut-off: rows held out


def test_large_data_have_five_folds():
    # Lower the number of cells beyond which data are large.
    t = normal_study((13, 17), 2, seed=43)
    for limit, folds in ((60, 10), (59, 5)):
        with lowered(_LARGE_CELLS=limit):
            assert_same(t.fit("lda").error_estimate.fold.max(), folds)
    y, x = np.arange(150) % 3, frozen_random(0).standard_normal((150, 2))
    with lowered(_LARGE_CELLS=1):
        assert (len(observed(y, x, calibrate=True)[1].seen()) - 1) == 5  # inner folds of 15 rows


def test_over_a_million_cells_have_five_inner_folds_unless_the_fit_picks_features_or_is_tuned(tall):
    y, x = np.arange(100) % 2, frozen_random(0).standard_normal((100, 10_001))
    limit, large = (hs.Model(y, rows, groups=False).sample for rows in (x[:, 1:], x))
    for method, options, sample, folds in (
        ("lda", {}, limit, 10),
        ("lda", {}, large, 5),
        ("lda", {"stepwise": 2}, large, 10),
        ("lda", {"preprocess": ("screen", 10_001)}, large, 10),
        ("logistic", {"l1_ratio": 0}, large, 10),
    ):
        procedure = tall.fit(method, calibrate=False, **options).procedure
        assert len(procedure.method.inner_folds(sample.prepared(procedure.preparation))) == folds


def test_a_fold_keeps_the_seed_and_the_latest_priors_and_takes_other_features_as_given(tall):
    fitted = tall.fit("lda", preprocess=("screen", 2), calibrate=False, seed=5)
    sample = fitted.model.sample.prepared(fitted.procedure.preparation)
    fold = replace(sample, prior=np.array([0.1, 0.3, 0.6])).without(np.flatnonzero(tall.y == "C"))
    assert_near([fold.seed, *fold.prior], [5, 0.25, 0.75], 1e-12)
    assert not fold.without(np.flatnonzero(fold.y == 0)).is_learnable  # with one class left
    given = fold.with_features(Matrix(squares := fold.x.dense() ** 2))
    assert_same(given.without([0]).x.dense(), squares[1:])
    assert not (given.is_selected or given.transforms)


def test_a_learning_curve_leaves_out_sizes_too_small_to_fit(tall):
    fitted = tall.fit("qda", shrinkage=0)
    # Full training parts have 9, 15 and 23 rows of the classes.
    assert_same(fitted.learning_curve([0.3, 0.68, 1]).index, [6 + 10 + 16, 47])
    assert "cannot be fitted" in refusal(lambda: fitted.learning_curve([0.2, 0.3]))
    assert "`shares`" in refusal(lambda: fitted.learning_curve([1.5]))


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


def test_a_permutation_test_has_99_draws_and_prints_its_figures():
    test = normal_study((10, 14), 2, seed=44, shift=0.35).fit("lda").permutation_test(folds=2)
    shown = rows_of(test.summary(), "")
    names = ("Observed error", "p-value", "Permutations", "Mean permuted error")
    expected = (test.statistic, test.pvalue, 99, test.null_distribution.mean())
    assert_shows(expected, *(shown[name][0] for name in names))


def test_the_permutation_test_finds_signal_and_holds_its_level():
    assert hs.fit(*problem(), "nsc", folds=3).permutation_test(19, folds=3).pvalue == 0.05
    noise = [hs.fit(*problem((8, 8), 5, seed, shift=0), "nsc", threshold=0) for seed in range(40)]
    assert 0.4 < np.mean([fitted.permutation_test(9, folds=4).pvalue for fitted in noise]) < 0.75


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
