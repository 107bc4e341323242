"""Turning held-out scores into calibrated probabilities, by one multiplier at a time."""

from __future__ import annotations

from copy import copy

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator
from hdlssstat.numerics.scores import log_posterior

_MOST_STEPS, _CONVERGED = 100, 1e-11
_RULED_OUT = -1e4


class LogLoss:
    """Log loss on the held-out rows, each of which chooses among the classes its fold knew.

    The labels are smoothed by Laplace's rule of succession, so that a few rows, perfectly
    separated, cannot justify infinite confidence.
    """

    def __init__(
        self, y: IntArray, known: np.ndarray, log_prior: FloatArray, weights: FloatArray
    ) -> None:
        self.known, self.weights = known, weights
        smoothing = 1 / (weights.sum() + 2)
        even = known / known.sum(axis=1, keepdims=True)
        self.truth = indicator(y, known.shape[1])
        self.targets = (1 - smoothing) * self.truth + smoothing * even
        self.null_loss = float(self.loss(log_prior))

    def unsmoothed(self) -> LogLoss:
        """The same with the true classes as targets, for a multiplier that has a prior instead."""
        certain = copy(self)
        certain.targets = self.truth
        return certain

    def standardised(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each member's scores, centred in each row and of unit size; and one over that size."""
        scores = np.where(self.known, scores, 0)
        means = scores.sum(axis=-1, keepdims=True) / self.known.sum(axis=1, keepdims=True)
        centred = (scores - means) * self.known
        sizes = np.sqrt((centred**2).sum(axis=(1, 2)) / max(1, self.known.sum()))
        # Scores that differ by rounding alone are no opinion.
        factors = (sizes > 1e-9) / np.maximum(sizes, 1e-9)
        return centred * factors[:, None, None], factors

    def loss(self, scores: FloatArray) -> FloatArray:
        """The total log loss of (..., rows, classes) scores."""
        return -(self._log_posterior(scores) * self.targets).sum(axis=-1) @ self.weights

    def multipliers(
        self,
        scores: FloatArray,
        offset: FloatArray | float = 0.0,
        prior: tuple[float, float] = (0.0, 0.01),
    ) -> FloatArray:
        """For each (rows, classes) in a stack, the b ≥ 0 that gives b·scores + offset least loss.

        `prior` is the mean and precision of a normal prior on b. Newton's steps are kept within a
        bracket, since the loss is nearly flat for separated classes.
        """
        mean, precision = prior
        b = np.full(len(scores), mean)
        low, high = np.zeros(len(b)), np.full(len(b), np.inf)
        observed = (scores * self.targets).sum(axis=2)
        for _ in range(_MOST_STEPS):
            weighted = np.exp(self._log_posterior(b[:, None, None] * scores + offset)) * scores
            expected = weighted.sum(axis=2)
            slope = (expected - observed) @ self.weights + precision * (b - mean)
            curvature = ((weighted * scores).sum(axis=2) - expected**2) @ self.weights + precision
            low, high = np.where(slope < 0, b, low), np.where(slope > 0, b, high)
            newton = np.maximum(b - slope / curvature, 0)
            before, b = b, np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
            if np.abs(b - before).max() < _CONVERGED:
                break
        return b

    def _log_posterior(self, scores: FloatArray) -> FloatArray:
        return log_posterior(np.where(self.known, scores, _RULED_OUT))
