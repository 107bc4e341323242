"""Held-out log loss, and the multipliers and weights of members that make it least."""

from __future__ import annotations

from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.newton import minimise
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.postprocess.calibration import centred, smoothed_labels
from hdlssstat.stats.logistic import RULED_OUT

# In the logarithm of a weight, so that none overflows or vanishes.
_LONGEST_STEP, _LEAST_LOG_RATIO = 3.0, -30.0
_PRIOR_PRECISION = 0.01


class LogLoss:
    """Log loss on the held-out rows, each of which chooses among the classes its fold knew.

    The labels are smoothed by Laplace's rule of succession, so that a few rows, perfectly
    separated, cannot justify infinite confidence.
    """

    def __init__(
        self, y: IntArray, known: np.ndarray, offset: FloatArray, weights: FloatArray
    ) -> None:
        self.known, self.offset, self.weights = known, offset, weights
        self.targets = smoothed_labels(y, known, weights)

    def standardised(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each member's scores, centred in each row and of unit size; and one over that size."""
        scores = centred(scores, self.known)
        sizes = np.sqrt((scores**2).sum(axis=(1, 2)) / max(1, self.known.sum()))
        # Scores that differ by rounding alone are no opinion.
        factors = (sizes > 1e-9) / np.maximum(sizes, 1e-9)
        return scores * factors[:, None, None], factors

    def loss(self, scores: FloatArray) -> FloatArray:
        """The total log loss of (..., rows, classes) scores."""
        return self._total(self._log_posterior(scores))

    def multipliers(self, scores: FloatArray) -> FloatArray:
        """For each (rows, classes) in a stack, the b ≥ 0 that gives b·scores least loss."""
        observed, squares = np.vecdot(scores, self.targets), scores**2

        def objective(b: FloatArray) -> tuple[float, Any]:
            logs = self._log_posterior(b[:, None, None] * scores)

            def derivatives() -> tuple[FloatArray, FloatArray]:
                posterior = np.exp(logs)
                expected = np.vecdot(posterior, scores)
                variance = (np.vecdot(posterior, squares) - expected**2) @ self.weights
                slope = (expected - observed) @ self.weights + _PRIOR_PRECISION * b
                return slope, np.diag(variance + _PRIOR_PRECISION)

            return float(self._total(logs).sum() + _PRIOR_PRECISION * b @ b / 2), derivatives

        return minimise(objective, np.zeros(len(scores)))

    def stacked(self, scores: FloatArray, start: FloatArray, stiffness: float) -> FloatArray:
        """The weights w > 0 whose sum of a stack of scores has least loss, held near `start`.

        The penalty is stiffness * Σ (w log(w / start) - w), which is least at `start`. The problem
        is convex in w. Its steps are taken as factors, so the weights stay positive.
        """
        observed = np.vecdot(scores, self.targets)

        def objective(log_ratios: FloatArray) -> tuple[float, Any]:
            weights = start * np.exp(log_ratios)
            logs = self._log_posterior(np.einsum("m,mik->ik", weights, scores))

            def derivatives() -> tuple[FloatArray, FloatArray]:
                posterior = np.exp(logs)
                expected = np.vecdot(scores, posterior)
                slope = (expected - observed) @ self.weights + stiffness * log_ratios
                spread = (scores - expected[..., None]) * np.sqrt(posterior * self.weights[:, None])
                spread = spread.reshape(len(start), -1)
                curvature = spread @ spread.T * weights
                curvature += stiffness * np.eye(len(start))
                return weights * slope, weights[:, None] * curvature

            return float(self._total(logs) + stiffness * weights @ (log_ratios - 1)), derivatives

        floors = np.full(len(start), _LEAST_LOG_RATIO)
        return start * np.exp(minimise(objective, floors, _LONGEST_STEP))

    def _total(self, logs: FloatArray) -> FloatArray:
        return -np.vecdot(logs, self.targets) @ self.weights

    def _log_posterior(self, scores: FloatArray) -> FloatArray:
        return log_posterior(np.where(self.known, scores + self.offset, RULED_OUT))
