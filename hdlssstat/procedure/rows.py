"""Rows as a fitted procedure meets them: everything about them but their class."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Rows:
    """Features, and for each row any covariates and the number of its batch."""

    x: Matrix
    covariates: FloatArray | None = None
    batch: IntArray | None = None
    unmeasured: IntArray | None = None  # columns that new data lack altogether, given as NaN

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: IntArray) -> Rows:
        return Rows(
            self.x.take(rows),
            None if self.covariates is None else self.covariates[rows],
            None if self.batch is None else self.batch[rows],
            self.unmeasured,
        )

    def with_features(self, x: Matrix) -> Rows:
        return replace(self, x=x)
