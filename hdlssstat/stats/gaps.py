"""Whether too much of a row's score would rest on imputed values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Term, call, count, total
from hdlssstat.records import record

# A row may lack this share of the rule; or this much more than any training row did, since the
# held-out error counts rows like those.
_TOLERATED, _MARGIN = 0.4, 0.15
_ROUNDING = 1e-9


@record("gap_limits")
@dataclass(frozen=True)
class GapLimits:
    """The most that a row may lack: of the rule's weight, and of its features."""

    weight: float = _TOLERATED
    features: float = _TOLERATED

    @classmethod
    def of(cls, x: Matrix, weights: FloatArray, required: IntArray) -> GapLimits:
        worst = missing_shares(x, weights, required).max(axis=1)
        # Only a blank training row lets a blank new one through.
        return cls(
            *np.clip(worst + _MARGIN, _TOLERATED, np.where(worst > 0.999, 2, 0.999)).tolist()
        )

    def exceeded(self, shares: FloatArray) -> FloatArray:
        """For each row, the larger of its `missing_shares` that are too large; or 0."""
        return np.where(shares - _ROUNDING > [[self.weight], [self.features]], shares, 0).max(
            axis=0
        )

    def written(self, is_missing: Columns, weights: FloatArray) -> Term:
        """Whether one row lacks too much."""
        weight = total(call("if", is_gap, weights[j], 0) for j, is_gap in is_missing.items())
        features = count(is_missing.values()) / len(is_missing)
        return call("max", weight - self.weight, features - self.features) > _ROUNDING


def missing_shares(x: Matrix, weights: FloatArray, required: IntArray) -> FloatArray:
    """Of the rule's weight and of its features, the share that each row lacks: (2, rows)."""
    row, column = x.gaps
    is_required = np.isin(column, required) / max(1, len(required))
    return np.array([np.bincount(row, each, len(x)) for each in (weights[column], is_required)])
