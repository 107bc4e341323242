"""Rules that saved models hold, and that nothing fits any more."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, slices
from hdlssstat.numerics.distances import distances_between
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import record


@record("auto.neighbours")
@dataclass(frozen=True, eq=False)
class NeighbourRule:
    """Scores of minus the log of the mean Manhattan distance to each class's three nearest rows."""

    reference: Matrix
    y: IntArray

    @property
    def columns(self) -> IntArray:
        return np.arange(self.reference.shape[1])

    def log_scores(self, x: Matrix) -> FloatArray:
        parts = slices(len(x), 16 * CACHE_CELLS // len(self.y))
        return np.concatenate([self._scores(x.take(rows)) for rows in parts])

    def _scores(self, x: Matrix) -> FloatArray:
        distances = distances_between(x, self.reference, "manhattan")
        by_class = (distances[:, self.y == k] for k in range(self.y.max() + 1))
        means = np.column_stack([np.sort(own)[:, :3].mean(axis=1) for own in by_class])
        # The offset keeps an exact duplicate from scoring infinitely.
        means += 0.1 * means.mean(axis=1, keepdims=True)
        return -np.log(np.where(means == 0, 1, means))
