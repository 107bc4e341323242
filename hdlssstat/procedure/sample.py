"""The training data, and the steps that prepare them for a method.

A prepared sample remembers its raw rows and its steps, so cutting a fold from it redoes them.
Otherwise a method's own tuning would see features that were chosen with the held-out rows' labels.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, OptionError, UndefinedError
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import ClassMoments, class_moments, moments_without
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.procedure.rows import Rows

_LARGE_CELLS = 5e7


class Transform(ABC):
    """What a step learned: a frozen record. By default each column comes from the same column."""

    must_be_shared: ClassVar[bool] = False  # by inner folds, along with the steps before it

    @property
    def is_shared_by_inner_folds(self) -> bool:
        """Whether inner folds are cut from its output, unless they must redo an earlier step."""
        return False

    @property
    def changes_values(self) -> bool:
        """Whether a value that was measured in a new row may come out as another."""
        return True

    @property
    def essential(self) -> IntArray:
        """The few input columns, if any, on which every output column rests."""
        return np.empty(0, np.intp)

    @abstractmethod
    def apply(self, rows: Rows) -> Rows:
        """The rows, with their features transformed."""

    @abstractmethod
    def describe(self) -> str:
        """What was done, as a clause for the summary, such as "took logarithms"."""

    def completed_by(self, whole: Transform) -> Transform:
        """As an inner fold's held-out rows meet it, given what the whole sample taught its step."""
        return self

    def inference(self) -> str:
        """What the step took the data to show, where that changed what it did."""
        return ""

    def written(self, columns: Columns, program: Program) -> Columns:
        """The output columns that follow from these input columns, in formulas for one patient."""
        raise UndefinedError(f"its preprocessing {self.describe()}")

    def inputs(self, columns: IntArray) -> IntArray:
        """The input columns that are needed to compute these output columns, in order."""
        return columns

    def names(self, inputs: pd.Index) -> pd.Index:
        """The names of the output columns."""
        return inputs

    def carry(self, values: FloatArray) -> FloatArray | None:
        """A value for each input column, as one for each output; None if columns are mixed."""
        return values


class Step:
    """The options of something that is learned from the training rows before the method is."""

    # Whether it picks features by their labels, which makes a rule fitted to them too sure.
    selects: ClassVar[bool] = False
    mixes: ClassVar[bool] = False  # whether an output column may need several input columns
    calls_user_code: ClassVar[bool] = False
    centres_batches: ClassVar[bool] = False  # whether only its batch means can leak into a fold

    def fit(self, sample: Sample) -> Transform:
        """Learn from the sample, and from nothing else. A step defines this or `fit_apply`."""
        raise NotImplementedError

    def fit_apply(self, sample: Sample) -> tuple[Transform, Rows]:
        """The transform, and the training rows as the next stage should see them."""
        transform = self.fit(sample)
        return transform, transform.apply(sample.rows)


def transformed(rows: Rows, transforms: Sequence[Transform]) -> Rows:
    for transform in transforms:
        rows = transform.apply(rows)
    return rows


def raw_columns_by_step(transforms: Sequence[Transform], width: int) -> list[IntArray | None]:
    """Before and after each transform, the raw column that each column is; None once mixed."""
    found: list[Any] = [np.arange(width)]
    for transform in transforms:
        found.append(None if found[-1] is None else transform.carry(found[-1]))
    return found


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows, their classes, and what stays fixed when rows are left out.

    Every class has at least one row. `classes` holds names for messages and class-wise options.
    """

    rows: Rows
    y: IntArray
    classes: tuple[str, ...]
    prior: FloatArray
    costs: FloatArray | None = None  # true classes by called classes
    seed: int = 0
    n_jobs: int | None = 1
    # Whether its fit only informs another, as for stability, and so takes fewer folds.
    is_aside: bool = False
    holds_out_all: bool = False  # whether a cut-off needs every row's held-out scores
    # For the training part of a fold: the sample it was cut from, and the rows that left.
    cut_from: tuple[Sample, IntArray] | None = None
    # For a prepared sample: the sample before the steps that its folds redo, those steps, and what
    # every step learned.
    raw: Sample | None = None
    steps: tuple[Step, ...] = ()
    transforms: tuple[Transform, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def x(self) -> Matrix:
        return self.rows.x

    @property
    def batch(self) -> IntArray | None:
        return self.rows.context.batch

    @property
    def groups(self) -> IntArray | None:
        return self.rows.context.groups

    @property
    def n_features(self) -> int:
        return self.x.shape[1]

    @property
    def is_large(self) -> bool:
        """Whether refits take minutes, so that fewer of them are made."""
        return self.x.size > _LARGE_CELLS

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.y, minlength=self.n_classes)

    @cached_property
    def precedence(self) -> IntArray:
        """The classes in order of first appearance, which settles ties without their names."""
        return pd.unique(self.y)

    @property
    def log_prior(self) -> FloatArray:
        return np.log(self.prior)

    @property
    def weights(self) -> FloatArray:
        """What each row counts for in a population whose classes have their priors.

        A class within one row of its prior's share counts as having it. Otherwise the absence of a
        held-out row would weigh in favour of its own class.
        """
        counts = np.clip(self.prior * len(self), self.counts - 1, self.counts + 1)
        return (self.prior / counts)[self.y]

    @property
    def independence(self) -> FloatArray:
        """What each row is worth: a group of one class, such as replicates, counts once."""
        if self.groups is None:
            return np.ones(len(self))
        sizes = np.bincount(self.groups)[self.groups]
        cells = self.groups * self.n_classes + self.y
        return np.where(np.bincount(cells)[cells] == sizes, 1 / sizes, 1.0)

    @cached_property
    def moments(self) -> ClassMoments:
        """Class moments; a fold updates those of the sample it was cut from."""
        if self.cut_from is None:
            return class_moments(self.x, self.y, self.n_classes)
        whole, gone = self.cut_from
        return moments_without(whole.moments, whole.x, whole.y, gone)

    @cached_property
    def is_learnable(self) -> bool:
        """Whether there are classes to tell apart, and something to tell them by."""
        return self.n_classes > 1 and self.x.varies()

    @property
    def unprepared(self) -> Sample:
        """The sample before the steps that its folds redo, under this one's priors."""
        if self.raw is None:
            return self
        return self.raw if self.raw.prior is self.prior else replace(self.raw, prior=self.prior)

    @property
    def is_selected(self) -> bool:
        """Whether a step picked the features by their labels."""
        return any(step.selects for step in self.steps)

    def prepared(self, steps: Sequence[Step]) -> Sample:
        """The sample after each step in turn has been fitted to it and applied."""
        sample = self
        for step in steps:
            if not sample.is_learnable:
                break
            transform, rows = step.fit_apply(sample)
            is_shared = transform.is_shared_by_inner_folds and not sample.steps
            is_shared |= transform.must_be_shared and not sample.is_selected
            sample = replace(
                sample,
                rows=rows,
                cut_from=None,
                raw=None if is_shared else sample.unprepared,
                steps=() if is_shared else (*sample.steps, step),
                transforms=(*sample.transforms, transform),
            )
        return sample

    def without(self, rows: IntArray) -> Sample:
        """The sample less some rows, and less any class that they empty, prepared afresh."""
        if self.raw is not None:
            return self.unprepared.without(rows).prepared(self.steps)
        kept = np.delete(np.arange(len(self)), rows)
        present, y = np.unique(self.y[kept], return_inverse=True)
        return Sample(
            rows=self.rows.take(kept),
            y=y,
            classes=tuple(self.classes[k] for k in present),
            prior=self.prior[present] / self.prior[present].sum(),
            costs=None if self.costs is None else self.costs[np.ix_(present, present)],
            seed=self.seed,
            cut_from=(self, rows),
            transforms=self.transforms,
        )

    def with_labels(self, y: IntArray) -> Sample:
        """The same rows under other labels, prepared afresh, as a permutation test needs."""
        return replace(self.unprepared, y=y, cut_from=None, n_jobs=1).prepared(self.steps)

    def with_features(self, x: Matrix) -> Sample:
        """The same rows described by other features, which are then taken as given."""
        rows = self.rows.with_features(x)
        return replace(self, rows=rows, cut_from=None, n_jobs=1, raw=None, steps=(), transforms=())

    def by_feature(self, option: str, values: FloatArray) -> FloatArray:
        """An option's value for each raw feature, as one for each of this sample's."""
        for transform in self.transforms:
            carried = transform.carry(values)
            if carried is None:
                raise OptionError(
                    f"`{option}` has a value for each feature, but a step in `preprocess` mixes "
                    "the features. Leave out one or the other."
                )
            values = carried
        return values

    def require_variation(self) -> None:
        if not self.x.varies():
            raise DataError(
                "No feature varies: every row is the same"
                + (" after preprocessing" if self.steps else "")
                + ", so nothing can tell the classes apart. Check that the right columns were "
                "passed."
            )
