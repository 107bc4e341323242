"""Textbook LDA without each of several folds, from the fit to all the rows."""

from collections.abc import Sequence

import numpy as np

from hdlssstat.methods.gaussians import AMPLE_DF, Gaussians
from hdlssstat.numerics.arrays import FloatArray, indicator, reciprocal, row_norms
from hdlssstat.procedure.folds import Fold, training_rows
from hdlssstat.procedure.sample import Sample


def scores_in_folds(gaussians: Gaussians, sample: Sample, folds: Sequence[Fold]) -> FloatArray:
    """Each fold's test rows under its refit; NaN unless that is unshrunk and has every class.

    LDA is the same in any coordinates. In those that whiten the whole sample, a fold's covariance
    is near the identity, and loses no digits.
    """
    (covariance,) = gaussians.covariances
    points = covariance.coordinates(sample.x, sample.moments.centre) / np.sqrt(covariance.variances)
    training = training_rows(folds, len(sample))
    members = training[:, None] * indicator(sample.y, sample.n_classes).T
    counts = members.sum(axis=2)
    means = members @ points * reciprocal(counts)[..., None]
    residuals = (points - means[:, sample.y]) * training[..., None]
    sizes = counts.sum(axis=1)
    divisors = np.maximum(1, gaussians.divisors + sizes - len(sample))
    variances, axes = np.linalg.eigh(residuals.mT @ residuals / divisors[:, None, None])
    is_exact = counts.all(axis=1) & (sizes - sample.n_classes >= AMPLE_DF * points.shape[1])
    is_exact &= variances[:, 0] > gaussians.least_share * variances[:, -1].clip(1)

    scores = np.full((len(sample), sample.n_classes), np.nan)
    for number in np.flatnonzero(is_exact).tolist():
        test, centre = folds[number].test, sample.prior @ means[number]
        whitening = axes[number] / np.sqrt(variances[number])
        shifts = (means[number] - centre) @ whitening
        linear = (points[test] - centre) @ whitening @ shifts.T
        scores[test] = linear - row_norms(shifts) / 2 + sample.log_prior
    return scores
