"""Held-out log loss, and the multipliers and weights of members that make it least."""

from __future__ import annotations

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.postprocess.calibration import centred, smoothed_labels
from hdlssstat.stats.logistic import RULED_OUT

_MOST_STEPS, _CONVERGED = 100, 1e-11
_LONGEST_STEP = 3.0  # in the logarithm of a weight, so that no trial overflows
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

    def stacked(self, scores: FloatArray, start: FloatArray, stiffness: float) -> FloatArray:
        """The weights w > 0 whose sum of a stack of scores has least loss, held near `start`.

        The penalty is stiffness * Σ (w log(w / start) - w), which is least at `start`. The problem
        is convex. Newton's steps are taken as factors, so the weights stay positive.
        """

        def objective(log_ratios: FloatArray) -> float:
            weights = start * np.exp(log_ratios)
            loss = self.loss(np.tensordot(weights, scores, 1))
            return float(loss + stiffness * weights @ (log_ratios - 1))

        observed = (scores * self.targets).sum(axis=2)
        log_ratios, weights = np.zeros(len(start)), start
        value = objective(log_ratios)
        for _ in range(_MOST_STEPS):
            posterior = np.exp(self._log_posterior(np.tensordot(weights, scores, 1)))
            expected = (scores * posterior).sum(axis=2)
            slope = (expected - observed) @ self.weights + stiffness * log_ratios
            deviations = (scores - expected[..., None]) * np.sqrt(posterior * self.weights[:, None])
            curvature = np.tensordot(deviations, deviations, ((1, 2), (1, 2)))
            step = -np.linalg.solve(curvature * weights + stiffness * np.eye(len(start)), slope)
            step /= max(1, step.max() / _LONGEST_STEP)
            allowed = value + _CONVERGED * (1 + abs(value))
            while (value := objective(log_ratios + step)) > allowed:
                step /= 2
            log_ratios += step
            before, weights = weights, start * np.exp(log_ratios)
            if np.abs(weights - before).max() < _CONVERGED:
                break
        return weights

    def _log_posterior(self, scores: FloatArray) -> FloatArray:
        return log_posterior(np.where(self.known, scores, RULED_OUT))
