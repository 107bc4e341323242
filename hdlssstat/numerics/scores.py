"""From log scores to posteriors and decisions."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray

# Posteriors this close in ratio differ by rounding alone, and count as tied.
_TIE = 1e-11


def log_posterior(scores: FloatArray) -> FloatArray:
    """Normalise log scores along the last axis, by log-sum-exp."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def posterior(scores: FloatArray) -> FloatArray:
    """Class probabilities from log scores."""
    return np.exp(log_posterior(scores))


def decide(scores: FloatArray, costs: FloatArray | None = None) -> IntArray:
    """The most probable class, or the one of least expected cost. Ties go to the first.

    `costs[i, j]` is the cost of calling a row of class i class j.
    """
    if costs is None:
        return np.argmax(scores >= scores.max(axis=-1, keepdims=True) - _TIE, axis=-1)
    risk = posterior(scores) @ costs
    return np.argmax(risk <= risk.min(axis=-1, keepdims=True) * (1 + _TIE), axis=-1)


def losses(y: IntArray, called: IntArray, costs: FloatArray | None) -> np.ndarray:
    """The cost of each call; without costs, whether it is wrong."""
    return called != y if costs is None else costs[y, called]
