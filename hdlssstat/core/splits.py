"""Folds and label permutations that respect classes and groups."""

import numpy as np

from hdlssstat.core.sample import Sample
from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import IntArray

Folds = list[IntArray]


def single_folds(sample: Sample) -> Folds:
    """One fold for each row, or for each group if there are groups."""
    return _rows_by(_units(sample))


def stratified_folds(sample: Sample, count: int, repeat: int = 0) -> Folds:
    """The test rows of at most `count` folds, each with a fair share of every class.

    They depend on the seed, the order of the rows and `repeat`, and on nothing else.
    """
    random = np.random.default_rng([sample.seed, repeat])
    if sample.groups is None:
        shuffled = random.permutation(len(sample))
        dealt = shuffled[np.argsort(sample.y[shuffled], kind="stable")]
        return [np.sort(dealt[start::count]) for start in range(min(count, len(sample)))]
    units = _units(sample)
    content = _class_counts(sample, units) / sample.counts
    shuffled = random.permutation(len(content))
    load = np.zeros((min(count, len(content)), sample.n_classes))
    fold_of = np.empty(len(content), np.intp)
    # Largest groups first, each to the fold that has least of its classes, then least in all.
    for unit in shuffled[np.argsort(-content.sum(axis=1)[shuffled], kind="stable")]:
        fold_of[unit] = np.lexsort((load.sum(axis=1), load @ content[unit]))[0]
        load[fold_of[unit]] += content[unit]
    return _rows_by(fold_of[units])


def permuted_labels(sample: Sample, draw: int) -> IntArray:
    """Labels shuffled in a way that the null hypothesis cannot tell from the real ones.

    Groups of one class trade labels with each other as wholes. Groups of several classes shuffle
    labels among their own rows.
    """
    random = np.random.default_rng([sample.seed, draw, 1])
    if sample.groups is None:
        return random.permutation(sample.y)
    units = _units(sample)
    content = _class_counts(sample, units)
    pure = np.count_nonzero(content, axis=1) == 1
    label = content.argmax(axis=1)
    label[pure] = random.permutation(label[pure])
    y = label[units]
    for rows, is_pure in zip(_rows_by(units), pure, strict=True):
        if not is_pure:
            y[rows] = random.permutation(sample.y[rows])
    return y


def require_two_units(sample: Sample) -> None:
    """Raise if holding out a group would leave nothing to learn from."""
    if _units(sample).max() == 0:
        raise DataError(
            "All rows are in one group, so no row can be held out. Give each patient (or batch) "
            "its own group, or leave `groups` out."
        )


def _units(sample: Sample) -> IntArray:
    """Groups numbered in order of first appearance, so that their names do not matter."""
    if sample.groups is None:
        return np.arange(len(sample))
    _, first, code = np.unique(sample.groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[code]


def _class_counts(sample: Sample, units: IntArray) -> IntArray:
    counts = np.zeros((units.max() + 1, sample.n_classes), np.intp)
    np.add.at(counts, (units, sample.y), 1)
    return counts


def _rows_by(key: IntArray) -> Folds:
    order = np.argsort(key, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(key[order])) + 1)
