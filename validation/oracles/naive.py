"""The definitions written out plainly: dense matrices, loops, and a fresh fit for every fold."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs
from hdlssstat.numerics.arrays import FloatArray, IntArray


def covariances(codes: IntArray, x: FloatArray) -> tuple[list[FloatArray], FloatArray]:
    """Each class's covariance, and the pooled one."""
    own = [np.cov(x[codes == k], rowvar=False) for k in np.unique(codes)]
    df = np.bincount(codes) - 1
    return own, np.tensordot(df, own, 1) / df.sum()


def gaussian_posteriors(
    codes: IntArray, x: FloatArray, sigmas: Sequence[FloatArray], new: FloatArray, prior: FloatArray
) -> FloatArray:
    """Posteriors of normal classes about their sample means, with the given covariances."""
    scores = np.empty((len(new), len(prior)))
    for k, sigma in enumerate(sigmas):
        gaps = new - x[codes == k].mean(axis=0)
        squared = (gaps * np.linalg.solve(sigma, gaps.T).T).sum(axis=1)
        scores[:, k] = np.log(prior[k]) - (squared + np.linalg.slogdet(sigma)[1]) / 2
    return special.softmax(scores, axis=1)


def profiles(
    codes: IntArray, within: FloatArray, between: FloatArray, ranks: bool = True
) -> tuple[FloatArray, FloatArray]:
    """Training and new profiles, from dissimilarities among training rows and from new rows."""
    if ranks:
        within, between = (
            np.array([0.5 + (within < d).sum(axis=0) + (within == d).sum(axis=0) / 2 for d in rows])
            for rows in (within, between)
        )
    classes, others = np.unique(codes), ~np.eye(len(codes), dtype=bool)
    training = [
        [row[keep & (codes == k)].mean() for k in classes]
        for row, keep in zip(within, others, strict=True)
    ]
    return np.array(training), np.array([[r[codes == k].mean() for k in classes] for r in between])


def profile_posteriors(
    codes: IntArray, training: FloatArray, new: FloatArray, prior: FloatArray, pooling: float
) -> FloatArray:
    """QDA on profiles, each class borrowing `pooling` rows' worth of the pooled covariance."""
    own, pooled = covariances(codes, training)
    pairs = zip(np.bincount(codes) - 1, own, strict=True)
    sigmas = [(df * sigma + pooling * pooled) / (df + pooling) for df, sigma in pairs]
    return gaussian_posteriors(codes, training, sigmas, new, prior)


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
        posteriors[rows] = fitted.predict_proba(x[rows])
    return posteriors


def signed_like(axes: Any, expected: FloatArray) -> FloatArray:
    """Columns whose signs are arbitrary, turned to point as the expected ones do."""
    values = np.asarray(axes)
    return values * np.sign((values * expected).sum(axis=0))
