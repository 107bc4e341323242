"""Rows as a fitted procedure meets them: everything about them but their class."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from hdlssstat.deferred import Deferred
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Context:
    """What each row carries beside its features. Batches and groups are numbered from 0."""

    batch: IntArray | None = None
    covariates: FloatArray | None = None
    groups: Deferred[IntArray | None] = Deferred()

    def take(self, rows: IntArray) -> Context:
        parts = self.batch, self.covariates, self.groups
        return Context(*(None if part is None else part[rows] for part in parts))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Rows:
    """Features, and what their rows carry."""

    x: Matrix
    context: Context = field(default_factory=Context)
    unmeasured: IntArray | None = None  # columns that new data lack altogether, given as NaN

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: IntArray) -> Rows:
        return Rows(self.x.take(rows), self.context.take(rows), self.unmeasured)

    def with_features(self, x: Matrix) -> Rows:
        return replace(self, x=x)
