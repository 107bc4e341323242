"""Stepwise selection of features by Wilks' Λ, as in SAS's STEPDISC."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, reciprocal, row_norms
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

# A feature with less than this share of its variation left unexplained adds nothing.
_TOLERANCE = 1e-8
# Partial Λs this close in ratio differ by rounding alone, and the first feature is taken.
_TIE = 1e-9


@record("stepwise.move")
@dataclass(frozen=True)
class Move:
    """One feature entering or leaving."""

    feature: int
    entered: bool
    partial_wilks: float
    f: float
    pvalue: float


@record("stepwise")
@dataclass(frozen=True)
class Stepwise:
    """Features enter while their partial F is significant at `level`, and leave when it is not.

    The best feature always enters. By default at most half the residual df are used.
    """

    level: float = 0.15
    most: int | None = None

    def select(self, sample: Sample) -> tuple[list[int], tuple[Move, ...]]:
        """The features chosen, and the steps that led to them."""
        df = sample.moments.residual_df
        most = max(1, min(self.most or df // 2, df))
        sums = _Sums(sample)
        steps: list[Move] = []
        seen = set()
        while frozenset(sums.chosen) not in seen:
            seen.add(frozenset(sums.chosen))
            if len(sums.chosen) > 1:
                wilks = sums.to_remove()
                step = _move(
                    sample, sums.chosen[wilks.argmax()], False, wilks.max(), len(wilks) - 1
                )
                if step.pvalue > self.level:
                    steps.append(step)
                    sums.chosen.remove(step.feature)
                    continue
            if len(sums.chosen) == most:
                break
            wilks = sums.to_enter()
            best = int(np.argmax(wilks <= wilks.min() * (1 + _TIE)))
            step = _move(sample, best, True, wilks[best], len(sums.chosen))
            if sums.chosen and not step.pvalue <= self.level:
                break
            steps.append(step)
            sums.chosen.append(best)
            if wilks[best] < _TOLERANCE:
                break
        return sorted(sums.chosen), tuple(steps)


def _move(sample: Sample, feature: int, entered: bool, wilks: float, others: int) -> Move:
    between, within = sample.n_classes - 1, sample.moments.residual_df - others
    f = (1 / wilks - 1) * within / between if wilks > 0 else np.inf
    return Move(feature, entered, float(wilks), float(f), float(special.fdtrc(between, within, f)))


class _Sums:
    """Within-class and total cross-products of the chosen features with all the features."""

    def __init__(self, sample: Sample) -> None:
        self.chosen: list[int] = []
        self.moments = moments = sample.moments
        self.scale = reciprocal(np.sqrt(moments.within + moments.between) * moments.varying)
        self.residuals = Residuals(
            sample.x, sample.y, moments.means, np.ones(len(sample)), self.scale
        )
        self.rows: dict[int, FloatArray] = {}

    def to_enter(self) -> FloatArray:
        """Each feature's partial Λ, given the chosen; infinite for one that cannot enter."""
        left = np.stack([self.moments.within * self.scale**2, self.scale > 0])
        if self.chosen:
            sums = self._sums()
            explained = np.linalg.solve(np.linalg.cholesky(sums[:, :, self.chosen]), sums)
            left -= row_norms(explained.swapaxes(1, 2))
        within, total = left
        return np.where(total > _TOLERANCE, np.maximum(within, 0) * reciprocal(total), np.inf)

    def to_remove(self) -> FloatArray:
        """Each chosen feature's partial Λ, given the others."""
        within, total = np.linalg.inv(self._sums()[:, :, self.chosen])
        return total.diagonal() / within.diagonal()

    def _sums(self) -> FloatArray:
        moments, residuals = self.moments, self.residuals
        for j in set(self.chosen) - set(self.rows):
            own = residuals.x.dense(np.array([j]))[:, 0] - moments.means[residuals.y, j]
            within = residuals.combine(own[None] * self.scale[j])[0]
            between = moments.counts * moments.shifts[:, j] * self.scale[j] @ moments.shifts
            self.rows[j] = np.stack([within, within + between * self.scale])
        return np.stack([self.rows[j] for j in self.chosen], axis=1)
