"""The training data as a method sees them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import ClassMoments, class_moments, moments_without


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows, their classes, and what stays fixed when rows are left out.

    Every class has at least one row. `classes` holds names for messages and class-wise options.
    """

    x: Matrix
    y: IntArray
    classes: tuple[str, ...]
    prior: FloatArray
    groups: IntArray | None = None
    seed: int = 0
    n_jobs: int | None = 1
    # For the training part of a fold: the sample it was cut from, and the rows that left.
    cut_from: tuple[Sample, IntArray] | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_features(self) -> int:
        return self.x.shape[1]

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.y, minlength=self.n_classes)

    @property
    def log_prior(self) -> FloatArray:
        return np.log(self.prior)

    @cached_property
    def moments(self) -> ClassMoments:
        """Class moments; a fold updates those of the sample it was cut from."""
        if self.cut_from is None:
            return class_moments(self.x, self.y, self.n_classes)
        whole, gone = self.cut_from
        return moments_without(whole.moments, whole.x, whole.y, gone)

    def without(self, rows: IntArray) -> Sample:
        """The sample less some rows, and less any class that they empty."""
        kept = np.delete(np.arange(len(self)), rows)
        present, y = np.unique(self.y[kept], return_inverse=True)
        return Sample(
            x=self.x.take(kept),
            y=y,
            classes=tuple(self.classes[k] for k in present),
            prior=self.prior[present] / self.prior[present].sum(),
            groups=None if self.groups is None else self.groups[kept],
            seed=self.seed,
            cut_from=(self, rows),
        )

    def with_features(self, x: Matrix) -> Sample:
        """The same rows, described by other features."""
        return replace(self, x=x, cut_from=None, n_jobs=1)

    def with_labels(self, y: IntArray) -> Sample:
        """The same rows under other labels, as a permutation test needs."""
        return replace(self, y=y, cut_from=None, n_jobs=1)
