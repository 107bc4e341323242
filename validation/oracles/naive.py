"""The definitions written out plainly: dense matrices, loops, and a fresh fit for every fold."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs
from hdlssstat.numerics.arrays import FloatArray, IntArray

from .gaussian import class_means, log_densities


def covariances(codes: IntArray, x: FloatArray) -> tuple[list[FloatArray], FloatArray]:
    """Each class's covariance, and the pooled one."""
    own = [np.cov(x[codes == k], rowvar=False) for k in np.unique(codes)]
    df = np.bincount(codes) - 1
    return own, np.tensordot(df, own, 1) / df.sum()


def gaussian_posteriors(
    codes: IntArray, x: FloatArray, sigmas: Sequence[FloatArray], new: FloatArray, prior: FloatArray
) -> FloatArray:
    """Posteriors of normal classes about their sample means, with the given covariances."""
    return special.softmax(log_densities(codes, x, sigmas, new) + np.log(prior), axis=1)


def profiles(
    codes: IntArray, within: FloatArray, between: FloatArray, ranks: bool = True
) -> tuple[FloatArray, FloatArray]:
    """Training and new profiles, from dissimilarities among training rows and from new rows."""
    if ranks:
        within, between = (
            np.array([0.5 + (within < d).sum(axis=0) + (within == d).sum(axis=0) / 2 for d in rows])
            for rows in (within, between)
        )
    # A row leaves itself out, unless it is all that its class has.
    classes = np.unique(codes)
    others = ~np.eye(len(codes), dtype=bool) | (np.bincount(codes)[codes] == 1)
    training = [
        [row[keep & (codes == k)].mean() for k in classes]
        for row, keep in zip(within, others, strict=True)
    ]
    return np.array(training), np.array([[r[codes == k].mean() for k in classes] for r in between])


def landmark_profiles(
    codes: IntArray, chosen: IntArray, distances: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The same, from the dissimilarities of the training rows and then of new ones to a few."""
    own, every = profiles(codes[chosen], distances[chosen], distances)
    every[chosen] = own
    return every[: len(codes)], every[len(codes) :]


def profile_scores(
    codes: IntArray, training: FloatArray, new: FloatArray, pooling: float
) -> FloatArray:
    """QDA on profiles, each class borrowing `pooling` rows' worth of the pooled covariance.

    If that is singular, it gets a ridge of a millionth of the profiles' mean variance.
    """
    residuals, dfs = training - class_means(codes, training)[codes], np.bincount(codes) - 1
    pooled, spread = residuals.T @ residuals / dfs.sum(), training.var(axis=0).mean()
    if np.linalg.eigvalsh(pooled)[0] < 1e-10 * spread:
        pooled += 1e-6 * spread * np.eye(len(pooled))
    sigmas = [
        (residuals[codes == k].T @ residuals[codes == k] + pooling * pooled) / (df + pooling)
        for k, df in enumerate(dfs)
    ]
    return log_densities(codes, training, sigmas, new)


def profile_posteriors(
    codes: IntArray, training: FloatArray, new: FloatArray, prior: FloatArray, pooling: float
) -> FloatArray:
    return special.softmax(profile_scores(codes, training, new, pooling) + np.log(prior), axis=1)


def contrasts(
    codes: IntArray, x: FloatArray, percent: float = 50, s0: float | None = None
) -> tuple[FloatArray, FloatArray, float]:
    """Of shrunken centroids: each class's d, each feature's s + s0, and s0."""
    means, counts = class_means(codes, x), np.bincount(codes)
    spread = np.sqrt(((x - means[codes]) ** 2).sum(axis=0) / (len(x) - len(means)))
    spread[spread < 1e-12 * x.std(axis=0)] = 0
    if s0 is None:
        s0 = float(np.percentile(spread, percent) or np.percentile(spread[spread > 0], percent))
    errors = np.sqrt(1 / counts - 1 / len(x))[:, None] * (spread + s0)
    return (means - x.mean(axis=0)) / errors, spread + s0, s0


def centroid_scores(
    codes: IntArray, x: FloatArray, new: FloatArray, threshold: Any, percent: float = 50
) -> tuple[FloatArray, FloatArray]:
    """Log scores under equal priors, and each feature's part in separating the centroids."""
    varying, counts = np.ptp(x, axis=0) > 0, np.bincount(codes)
    d, scale, _ = contrasts(codes, x[:, varying], percent)
    unit = np.sqrt(1 / counts - 1 / len(x))[:, None]
    offsets = unit * np.sign(d) * np.maximum(np.abs(d) - threshold, 0)
    rows, parts = (new - x.mean(axis=0))[:, varying] / scale, np.zeros(x.shape[1])
    parts[varying] = counts @ (offsets * unit * d)
    return rows @ offsets.T - (offsets**2).sum(axis=1) / 2, parts


def forced_posteriors(fitted: Any, rows: Any) -> Any:
    """Also of rows that are unlike the training rows, and without the warning that says so."""
    with warnings.catch_warnings(action="ignore", category=hs.errors.UnlikeRowWarning):
        return fitted.predict_proba(rows, allow_shift=True)


def refitted(
    y: np.ndarray,
    x: FloatArray,
    held_out: Iterable[Any],
    method: str,
    priors: Any,
    groups: IntArray | None = None,
    **options: Any,
) -> FloatArray:
    """Each fold's posteriors, from a new call of `hs.fit` that never sees the fold."""
    posteriors = np.full((len(y), len(priors)), np.nan)
    for rows in map(np.atleast_1d, held_out):
        left = None if groups is None else np.delete(groups, rows)
        training = np.delete(y, rows), np.delete(x, rows, axis=0)
        fitted = hs.fit(*training, method, priors=list(priors), groups=left, **options)
        posteriors[rows] = forced_posteriors(fitted, x[rows])
    return posteriors


def signed_like(axes: Any, expected: FloatArray) -> FloatArray:
    """Columns whose signs are arbitrary, turned to point as the expected ones do."""
    values = np.asarray(axes)
    return values * np.sign((values * expected).sum(axis=0))


def largest_positive(axes: FloatArray) -> FloatArray:
    """Columns turned so that the largest weight of each is positive."""
    return axes * np.sign([max(column, key=abs) for column in axes.T])
