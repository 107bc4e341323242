"""Posteriors, and the class that each row is given. Every call in the package is made here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.records import record

# Posteriors this close in ratio differ by rounding alone, and count as tied.
TIE = 1e-11
NO_CALL = -1


@record("prediction")
@dataclass(frozen=True, eq=False)
class Prediction:
    """Both arrays may have leading axes, for repeats or for the candidates of a tuning."""

    log_posterior: FloatArray  # (..., rows, classes)
    called: IntArray  # (..., rows)
    precedence: IntArray | None = None  # the classes in the order that they win ties, if not theirs

    @classmethod
    def of(
        cls,
        log_scores: FloatArray,
        costs: FloatArray | None = None,
        precedence: IntArray | None = None,
    ) -> Prediction:
        """Call the most probable class, or the one of least expected cost.

        `costs[i, j]` is the cost of calling a row of class i class j.
        """
        logs = log_posterior(log_scores)
        if costs is None:
            is_best = logs >= logs.max(axis=-1, keepdims=True) - TIE
        else:
            risk = np.exp(logs) @ costs
            is_best = risk <= risk.min(axis=-1, keepdims=True) * (1 + TIE)
        return cls(logs, _first(is_best, precedence), precedence)

    def rescored(self, log_scores: FloatArray, costs: FloatArray | None) -> Prediction:
        """The same rows called from other scores, with ties settled as before."""
        return Prediction.of(log_scores, costs, self.precedence)

    @classmethod
    def stacked(cls, repeats: Sequence[Prediction]) -> Prediction:
        return cls(
            np.stack([one.log_posterior for one in repeats]),
            np.stack([one.called for one in repeats]),
        )

    @property
    def posterior(self) -> FloatArray:
        return np.exp(self.log_posterior)

    def take(self, rows: BoolArray | IntArray) -> Prediction:
        return Prediction(self.log_posterior[..., rows, :], self.called[..., rows], self.precedence)

    @property
    def runners_up(self) -> IntArray:
        """For each row, the most probable class other than the one called."""
        is_called = self.called[..., None] == np.arange(self.log_posterior.shape[-1])
        logs = np.where(is_called, -np.inf, np.nan_to_num(self.log_posterior))
        return _first(logs >= logs.max(axis=-1, keepdims=True) - TIE, self.precedence)

    @property
    def leading(self) -> IntArray:
        """The class that is called; or in a grey zone, the most probable."""
        return np.where(self.called == NO_CALL, self.log_posterior.argmax(axis=-1), self.called)

    def with_cutoff(self, positive: int, reached: BoolArray) -> Prediction:
        """Rows that reached a cut-off are called `positive`; others, the likeliest of the rest."""
        others = replace(self, called=np.full(len(reached), positive)).runners_up
        return replace(self, called=np.where(reached, positive, others))

    def decisive_calls(self, min_gap: float) -> IntArray:
        """The calls, with `NO_CALL` where the two largest posteriors are within `min_gap`."""
        second, first = np.sort(self.posterior, axis=1)[:, -2:].T
        return np.where(first - second < min_gap, NO_CALL, self.called)

    def losses(self, y: IntArray, costs: FloatArray | None = None) -> FloatArray:
        """The cost of each call; without costs, one if it is wrong. No call costs the most."""
        if costs is None:
            return (self.called != y).astype(np.float64)
        return np.column_stack([costs, costs.max(axis=1)])[y, self.called]


def _first(is_best: BoolArray, precedence: IntArray | None) -> IntArray:
    order = np.arange(is_best.shape[-1]) if precedence is None else precedence
    return order[is_best[..., order].argmax(axis=-1)]
