"""The ensemble's local member, for classes that are curved or made of subtypes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices
from hdlssstat.numerics.distances import distances_between, distances_within, rows_differ
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import Method
from hdlssstat.procedure.folds import Fold, training_rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

_NEIGHBOURS = 3
# Members that compare a row with every reference row keep at most this many.
MOST_REFERENCE_ROWS = 1000


@record("auto.neighbours")
@dataclass(frozen=True, eq=False)
class NeighbourRule:
    """Scores of minus the log of the mean Manhattan distance to each class's nearest rows."""

    reference: Matrix
    y: IntArray

    @property
    def columns(self) -> IntArray:
        return np.arange(self.reference.shape[1])

    def log_scores(self, x: Matrix) -> FloatArray:
        parts = slices(len(x), 16 * CACHE_CELLS // len(self.y))
        blocks = (x.take(rows) for rows in parts)
        return np.concatenate(
            [self.of_distances(distances_between(b, self.reference, "manhattan")) for b in blocks]
        )

    def of_distances(self, distances: FloatArray) -> FloatArray:
        """NaN marks a row that is left out."""
        means = np.empty((len(distances), self.y.max() + 1))
        for k in range(means.shape[1]):
            nearest = np.sort(distances[:, self.y == k], axis=1)[:, :_NEIGHBOURS]
            counts = np.count_nonzero(~np.isnan(nearest), axis=1)
            means[:, k] = np.nansum(nearest, axis=1) / np.where(counts > 0, counts, np.nan)
        # The offset keeps an exact duplicate from scoring infinitely.
        means += 0.1 * means.mean(axis=1, keepdims=True)
        return -np.log(np.where(means == 0, 1, means))


@dataclass(frozen=True, eq=False)
class Neighbours(Method[NeighbourRule]):
    """It has no options."""

    def fit(self, sample: Sample) -> NeighbourRule:
        if len(sample) <= MOST_REFERENCE_ROWS:
            return NeighbourRule(sample.x, sample.y)
        rows = reference_rows(sample)
        return NeighbourRule(sample.x.take(rows), sample.y[rows])

    def loo_is_quick(self, sample: Sample, rule: NeighbourRule) -> bool:
        return len(sample) <= MOST_REFERENCE_ROWS

    def loo_shortcut(self, sample: Sample, rule: NeighbourRule) -> FloatArray:
        distances = distances_within(sample.x, "manhattan").copy()
        np.fill_diagonal(distances, np.nan)
        return rule.of_distances(distances)

    def fold_shortcut(
        self, sample: Sample, rule: NeighbourRule, folds: Sequence[Fold]
    ) -> FloatArray | None:
        if not self.loo_is_quick(sample, rule):
            return None
        distances = distances_within(sample.x, "manhattan")
        seen = np.full(distances.shape, np.nan)
        is_learnable = rows_differ(training_rows(folds, len(sample)), sample.x, "manhattan")
        for test, absent in compress(folds, is_learnable):
            seen[test] = distances[test]
            seen[np.ix_(test, absent)] = np.nan
        return rule.of_distances(seen)


def reference_rows(sample: Sample) -> IntArray:
    """A random choice of rows that takes from each class in turn, so small classes stay whole."""
    shuffled = np.random.default_rng(sample.seed).permutation(len(sample))
    by_class = np.concatenate([shuffled[sample.y[shuffled] == k] for k in sample.precedence])
    turns = np.concatenate([np.arange(count) for count in sample.counts[sample.precedence]])
    most = max(MOST_REFERENCE_ROWS, sample.n_classes)
    return np.sort(by_class[np.argsort(turns, kind="stable")[:most]])
