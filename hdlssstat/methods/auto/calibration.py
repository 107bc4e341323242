"""The held-out log loss of every member, each at its own best multiplier."""

from __future__ import annotations

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.postprocess.calibration import centred, smoothed_labels
from hdlssstat.stats.logistic import RULED_OUT

_MOST_STEPS, _CONVERGED = 100, 1e-11
_PRIOR_PRECISION = 0.01


class LogLoss:
    """Log loss on the held-out rows, each of which chooses among the classes its fold knew.

    The labels are smoothed by Laplace's rule of succession, so that a few rows, perfectly
    separated, cannot justify infinite confidence.
    """

    def __init__(
        self, y: IntArray, known: np.ndarray, log_prior: FloatArray, weights: FloatArray
    ) -> None:
        self.known, self.weights = known, weights
        self.targets = smoothed_labels(y, known, weights)
        self.null_loss = float(self.loss(log_prior))

    def standardised(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each member's scores, centred in each row and of unit size; and one over that size."""
        scores = centred(scores, self.known)
        sizes = np.sqrt((scores**2).sum(axis=(1, 2)) / max(1, self.known.sum()))
        # Scores that differ by rounding alone are no opinion.
        factors = (sizes > 1e-9) / np.maximum(sizes, 1e-9)
        return scores * factors[:, None, None], factors

    def loss(self, scores: FloatArray) -> FloatArray:
        """The total log loss of (..., rows, classes) scores."""
        return -(self._log_posterior(scores) * self.targets).sum(axis=-1) @ self.weights

    def multipliers(self, scores: FloatArray) -> FloatArray:
        """For each (rows, classes) in a stack, the b ≥ 0 that gives b·scores least loss.

        Newton's steps are kept within a bracket, as the loss is nearly flat for separated classes.
        """
        b = np.zeros(len(scores))
        low, high = np.zeros(len(b)), np.full(len(b), np.inf)
        observed = (scores * self.targets).sum(axis=2)
        for _ in range(_MOST_STEPS):
            weighted = np.exp(self._log_posterior(b[:, None, None] * scores)) * scores
            expected = weighted.sum(axis=2)
            slope = (expected - observed) @ self.weights + _PRIOR_PRECISION * b
            curvature = (
                (weighted * scores).sum(axis=2) - expected**2
            ) @ self.weights + _PRIOR_PRECISION
            low, high = np.where(slope < 0, b, low), np.where(slope > 0, b, high)
            newton = np.maximum(b - slope / curvature, 0)
            before, b = b, np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
            if np.abs(b - before).max() < _CONVERGED:
                break
        return b

    def _log_posterior(self, scores: FloatArray) -> FloatArray:
        return log_posterior(np.where(self.known, scores, RULED_OUT))
