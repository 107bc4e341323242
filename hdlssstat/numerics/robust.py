"""Robust class centres, and the weight of each row in the covariance about them."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import special

from hdlssstat.errors import SingularCovarianceError
from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, reciprocal, row_norms

_CONVERGED, _MOST_STEPS = 1e-12, 5000
_INLIER_SHARE = 0.975


class Weighting(NamedTuple):
    """Class k's scatter is Σ mass_i r_i r_iᵀ over its rows, and is worth `divisors[k]` rows."""

    centres: FloatArray
    mass: FloatArray
    divisors: FloatArray


def student_t(points: FloatArray, y: IntArray, nu: float) -> Weighting:
    """The maximum-likelihood centres and common scatter of multivariate t classes, by EM."""
    members = indicator(y, int(y.max()) + 1)
    origin = np.stack([np.median(points[y == k], axis=0) for k in range(members.shape[1])])
    points = points - origin[y]
    mass = np.ones(len(y))
    for _ in range(_MOST_STEPS):
        centres = (members.T * mass) @ points / (mass @ members)[:, None]
        residuals = points - centres[y]
        # The weights average one at the optimum, and dividing by their sum gets there sooner.
        squared = _mahalanobis(residuals, mass / mass.sum(), "t")
        before, mass = mass, (nu + points.shape[1]) / (nu + squared)
        if np.abs(mass / before - 1).max() < _CONVERGED:
            break
    return Weighting(origin + centres, mass, members.sum(axis=0))


def minimum_determinant(points: FloatArray, y: IntArray, seed: int) -> Weighting:
    """The reweighted MCD (Rousseeuw and Van Driessen, 1999) of rows less their class medians."""
    from sklearn.covariance import fast_mcd

    (count, size), n_classes = points.shape, int(y.max()) + 1
    medians = np.stack([np.median(points[y == k], axis=0) for k in range(n_classes)])
    centred = points - medians[y]
    _mahalanobis(centred, np.ones(count), "mcd")
    # The search draws random subsets, so rows are sorted first: their order then cannot matter.
    order = np.lexsort(centred.T)
    scaled = centred[order] / np.abs(centred[order]).mean(axis=0)
    core = np.zeros(count, dtype=bool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # singular subsets are refused below
        core[order] = fast_mcd(scaled, random_state=seed % 2**32)[2]
    weights = core * _consistency(core.mean(), size) / (core.sum() - 1)
    squared = _mahalanobis(centred - centred[core].mean(axis=0), weights, "mcd")
    inliers = squared <= special.chdtri(size, 1 - _INLIER_SHARE)
    kept = inliers @ indicator(y, n_classes)
    centres = medians + indicator(y, n_classes).T * inliers @ centred * reciprocal(kept)[:, None]
    return Weighting(centres, inliers * _consistency(_INLIER_SHARE, size), np.maximum(0, kept - 1))


def _consistency(share: float, size: int) -> float:
    """How much too small the covariance of the innermost `share` of a normal sample is."""
    return float(share / special.chdtr(size + 2, special.chdtri(size, 1 - share)))


def _mahalanobis(residuals: FloatArray, weights: FloatArray, estimator: str) -> FloatArray:
    """Squared distances under the covariance Σ weights_i r_i r_iᵀ."""
    weighted = residuals * np.sqrt(weights)[:, None]
    scale = np.sqrt(row_norms(weighted.T))
    if scale.all():
        _, roots, axes = np.linalg.svd(weighted / scale, full_matrices=False)
        if roots[-1] > 1e-6 * roots[0]:
            return row_norms((residuals / scale) @ axes.T / roots)
    raise SingularCovarianceError(
        f"estimator={estimator!r} finds a singular covariance: too many rows are tied, or some "
        'features are collinear. Drop such features, or use estimator="moment".'
    )
