"""From log scores to log posteriors."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray


def log_posterior(scores: FloatArray) -> FloatArray:
    """Normalise log scores along the last axis, by log-sum-exp."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def row_centred(scores: FloatArray) -> FloatArray:
    """Log scores less each row's mean."""
    return scores - scores.mean(axis=1, keepdims=True)
