"""Folds and label permutations that respect classes and groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.sample import Sample

FEW_FOLDS = 5
# Batches are levelled too if a fit then does without at most this many times its test rows.
_MOST_LEVELLED = 2
# Beyond this many rows, a fifth of them can be spared as well as a tenth, at half the cost.
_TEN_FOLD_ROWS = 150
# Beyond this many cells, ten whole refits take seconds, and gain about 1% in log loss over five.
_TEN_FOLD_CELLS = 10**6
# This many held-out rows settle a few weights, so large samples run only some inner folds.
_ENOUGH_ROWS = 200
# Where each fit takes seconds, as many as a typical study has must do.
_ENOUGH_COSTLY_ROWS = 75


class Fold(NamedTuple):
    """The rows to predict, and all the rows that their fit must do without."""

    test: IntArray
    absent: IntArray

    @classmethod
    def of(cls, test: IntArray) -> Fold:
        """The fold that trains on every other row."""
        return cls(test, test)


def single_folds(sample: Sample) -> list[Fold]:
    """One fold for each row, or for each group if there are groups."""
    return folds_by(_units(sample))


def single_fold_numbers(sample: Sample) -> IntArray:
    """Which of those folds, from 1, tests each row."""
    return _units(sample) + 1


def folds_by(key: IntArray) -> list[Fold]:
    """One fold for each value of a key."""
    return [Fold.of(rows) for rows in _rows_by(key)]


def batch_folds(sample: Sample) -> list[Fold]:
    """One fold for each batch. Its fit also does without other rows of the batch's groups."""
    units = _units(sample)
    return [
        Fold(rows, np.flatnonzero(np.isin(units, units[rows])))
        for rows in _rows_by(_batches(sample))
    ]


def inner_folds(sample: Sample, enough: int | None = None, is_thrifty: bool = False) -> list[Fold]:
    """The folds that supply held-out scores from within a fit.

    `is_thrifty` says that each is a whole refit, which picks no features and no penalty.
    Large samples stop once they have held out `enough` rows, and a fair part of that in each class.
    """
    is_costly = len(sample) > _TEN_FOLD_ROWS or (is_thrifty and sample.x.size > _TEN_FOLD_CELLS)
    count = FEW_FOLDS if is_costly or sample.is_aside else 10
    # A class of one row has no spread, and a rule fitted to it is no guide to the final one.
    folds = levelled_folds(sample, count, least=2)
    # The covariates' effects are learned from these rows alone.
    if sample.holds_out_all or sample.rows.context.covariates is not None:
        return folds
    enough = enough or (
        _ENOUGH_COSTLY_ROWS if sample.is_large and not sample.x.is_sparse else _ENOUGH_ROWS
    )
    held = np.cumsum([np.bincount(sample.y[f.test], minlength=sample.n_classes) for f in folds], 0)
    wanted = np.minimum(sample.counts, enough // (2 * sample.n_classes))
    is_enough = (held.sum(axis=1) >= min(enough, len(sample))) & (held >= wanted).all(axis=1)
    return folds[: is_enough.argmax() + 1]


def levelled_folds(sample: Sample, count: int, least: int = 1) -> list[Fold]:
    """Stratified folds whose training parts all have the same class sizes.

    Otherwise a row's own class is the one that its fit is short of, and rules in many dimensions
    lean against a smaller class: on noise, four rows a class are missed three times in four. So a
    fold that tests fewer of a class than another does leaves as many more unused. With groups, a
    group's rows in a class count as one. Levelling takes no class below `least` rows.
    """
    folds = stratified_folds(sample, count)
    strata = _strata(sample, len(folds))
    n_strata = int(strata.max()) + 1
    cells, cell_of = np.unique(_units(sample) * n_strata + strata, return_inverse=True)
    stratum = cells % n_strata
    tested = np.zeros((len(folds), len(cells)), dtype=bool)
    tested[fold_numbers(folds, len(sample)) - 1, cell_of] = True
    held = np.array([np.bincount(stratum[own], minlength=n_strata) for own in tested])
    shortfalls = np.minimum(held.max(axis=0), np.bincount(stratum) - least) - held
    random, levelled = np.random.default_rng([sample.seed, 0, 2]), []
    for fold, is_absent, shortfall in zip(folds, tested, shortfalls, strict=True):
        others = random.permutation(np.flatnonzero(~is_absent))
        for k in np.flatnonzero(shortfall > 0):
            is_absent[others[stratum[others] == k][: shortfall[k]]] = True
        levelled.append(Fold(fold.test, np.flatnonzero(is_absent[cell_of])))
    return levelled


def _strata(sample: Sample, count: int) -> IntArray:
    """Each class in each batch, since a batch's mix moves its scores too; or else each class."""
    classes = _by_appearance(sample.y)
    _, strata, sizes = np.unique(
        _batches(sample) * sample.n_classes + classes, return_inverse=True, return_counts=True
    )
    is_affordable = np.ceil(sizes / count).sum() <= _MOST_LEVELLED * len(sample) / count
    return strata if is_affordable else classes


def thinned_folds(sample: Sample, folds: Sequence[Fold], share: float) -> list[Fold]:
    """The same tests, with about that share of each class, or of its groups, left to train on."""
    units, random = _units(sample), np.random.default_rng([sample.seed, 0, 3])
    main_class, thinned = _class_counts(sample, units)[:, sample.precedence].argmax(axis=1), []
    for fold in folds:
        left = random.permutation(np.unique(np.delete(units, fold.absent)))
        by_class = (left[main_class[left] == k] for k in range(sample.n_classes))
        unused = np.concatenate([own[max(2, round(share * len(own))) :] for own in by_class])
        thinned.append(
            Fold(fold.test, np.union1d(fold.absent, np.flatnonzero(np.isin(units, unused))))
        )
    return thinned


def training_rows(folds: Sequence[Fold], rows: int) -> FloatArray:
    """One for each row that a fold trains on, and zero for the others: (folds, rows)."""
    training = np.ones((len(folds), rows))
    for own, fold in zip(training, folds, strict=True):
        own[fold.absent] = 0
    return training


def training_counts(sample: Sample, folds: Sequence[Fold]) -> FloatArray:
    """The mean size of each class in the folds' training parts."""
    absent = [np.bincount(sample.y[fold.absent], minlength=sample.n_classes) for fold in folds]
    return sample.counts - np.mean(absent, axis=0)


def fold_numbers(folds: Sequence[Fold], rows: int) -> IntArray:
    """The fold, from 1, that tests each row; 0 for a row in none."""
    numbers = np.zeros(rows, np.intp)
    for number, fold in enumerate(folds, 1):
        numbers[fold.test] = number
    return numbers


def stratified_folds(sample: Sample, count: int, repeat: int = 0) -> list[Fold]:
    """At most `count` folds, each with a fair share of every class.

    They depend on the seed, the order of the rows and `repeat`, and not on the classes' names.
    """
    random = np.random.default_rng([sample.seed, repeat])
    if sample.groups is None:
        shuffled = random.permutation(len(sample))
        classes, batches = _by_appearance(sample.y)[shuffled], _batches(sample)[shuffled]
        # If the classes took the batches in one order, a small batch's rows would share folds.
        turns = random.random((sample.n_classes, batches.max() + 1))[classes, batches]
        dealt = shuffled[np.lexsort((turns, classes))]
        return [Fold.of(np.sort(dealt[start::count])) for start in range(min(count, len(sample)))]
    units = _units(sample)
    content = (_class_counts(sample, units) / sample.counts).take(sample.precedence, axis=1)
    shuffled = random.permutation(len(content))
    load = np.zeros((min(count, len(content)), sample.n_classes))
    fold_of = np.empty(len(content), np.intp)
    # Largest groups first, each to the fold that has least of its classes, then least in all.
    for unit in shuffled[np.argsort(-content.sum(axis=1)[shuffled], kind="stable")]:
        fold_of[unit] = np.lexsort((load.sum(axis=1), load @ content[unit]))[0]
        load[fold_of[unit]] += content[unit]
    return folds_by(fold_of[units])


def permuted_labels(sample: Sample, draw: int) -> IntArray:
    """Labels shuffled in a way that the null hypothesis cannot tell from the real ones.

    Groups of one class trade labels with each other as wholes. Groups of several classes shuffle
    labels among their own rows. No label leaves its batch.
    """
    random = np.random.default_rng([sample.seed, draw, 1])
    units, batches = _units(sample), _batches(sample)
    if sample.groups is None:
        return _shuffled_within(sample.y, batches, random)
    content = _class_counts(sample, units)
    pure = np.count_nonzero(content, axis=1) == 1
    label = content.argmax(axis=1)
    # Groups trade labels only with groups that were run in the same batches.
    runs = np.zeros((len(content), batches.max() + 1), dtype=bool)
    runs[units, batches] = True
    kinds = np.unique(runs[pure], axis=0, return_inverse=True)[1]
    label[pure] = _shuffled_within(label[pure], kinds, random)
    y = label[units]
    for rows, is_pure in zip(_rows_by(units), pure, strict=True):
        if not is_pure:
            y[rows] = _shuffled_within(sample.y[rows], batches[rows], random)
    return y


def require_two_units(sample: Sample) -> None:
    """Raise if holding out a group would leave nothing to learn from."""
    if _units(sample).max() == 0:
        raise DataError(
            "All rows are in one group, so no row can be held out. Give each patient its own "
            "group, or pass groups=False."
        )


def _shuffled_within(values: IntArray, strata: IntArray, random: np.random.Generator) -> IntArray:
    shuffled = values.copy()
    for rows in _rows_by(strata):
        shuffled[rows] = random.permutation(values[rows])
    return shuffled


def _batches(sample: Sample) -> IntArray:
    return _by_appearance(np.zeros(len(sample), np.intp) if sample.batch is None else sample.batch)


def _units(sample: Sample) -> IntArray:
    return np.arange(len(sample)) if sample.groups is None else _by_appearance(sample.groups)


def _by_appearance(codes: IntArray) -> IntArray:
    """Classes, batches or groups, numbered as they first appear, so that names do not matter."""
    return pd.factorize(codes)[0]


def _class_counts(sample: Sample, units: IntArray) -> IntArray:
    counts = np.zeros((units.max() + 1, sample.n_classes), np.intp)
    np.add.at(counts, (units, sample.y), 1)
    return counts


def _rows_by(key: IntArray) -> list[IntArray]:
    order = np.argsort(key, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(key[order])) + 1)
