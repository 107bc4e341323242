"""Calibration as the manual defines it, for rows without groups, by a general optimiser."""

import numpy as np
from scipy import optimize, special

from hdlssstat.numerics.arrays import FloatArray, IntArray


def calibrated(
    codes: IntArray,
    held: FloatArray,
    sizes: FloatArray,
    new: FloatArray,
    prior: FloatArray,
    covariates: tuple[FloatArray, FloatArray] | None = None,
) -> FloatArray:
    """Posteriors of new rows. Scores are less the log prior; `sizes` are the classes' in a fold.

    `covariates` are those of the training rows, and of the new ones.
    """
    counts, (n, k) = np.bincount(codes), held.shape
    targets = _smoothed(codes)
    floor = 0.8 / np.sqrt(n + 2)
    by_class = [_centred(held)[codes == j] for j in range(k)]
    middle = np.mean([rows.mean(axis=0) for rows in by_class], axis=0)
    spread = np.sqrt(np.mean([np.mean((rows - middle) ** 2) for rows in by_class]))
    if spread < 1e-9:
        return np.tile(prior, (len(new), 1))

    unit, log_counts = np.sqrt(np.mean(1 / counts)), _centred(np.log(counts))
    terms = [held / spread, np.tile(1 / sizes / unit, (n, 1))]
    strength, _ = _penalised(targets, log_counts, terms, [5, 30], [floor, 0])
    presumed = -min(1, strength**2) * log_counts
    multiplier, size_term = _penalised(targets, log_counts + presumed, terms, [5, 30], [floor, 0])

    def compressed(scores: FloatArray, rows: FloatArray | IntArray) -> FloatArray:
        leant = scores + size_term * spread / multiplier / unit / rows
        return -np.log(1 + (leant.max(axis=1)[:, None] - leant) / (0.1 * spread))

    shaped = compressed(held, sizes)
    scale = np.sqrt(np.mean(_centred(shaped) ** 2))
    own, other = covariates or (held[:, :0], new[:, :0])
    terms, new_terms, sds = _by_class(own, other, k)
    slope, *rest = _penalised(
        targets,
        log_counts + presumed,
        [shaped / scale, *terms],
        [5, *sds],
        [floor] + [-np.inf] * len(sds),
    )
    scores = slope * compressed(new, counts) / scale + np.tensordot(rest, new_terms, 1)
    return special.softmax(scores + presumed + np.log(prior), axis=1)


def covariates_alone(
    codes: IntArray, covariates: FloatArray, new: FloatArray, prior: FloatArray
) -> FloatArray:
    """Posteriors of new rows by the same penalised regression, with no score in it."""
    terms, new_terms, sds = _by_class(covariates, new, len(prior))
    offset = np.log(np.bincount(codes))
    found = _penalised(_smoothed(codes), offset, terms, sds, [-np.inf] * len(sds))
    return special.softmax(np.tensordot(found, new_terms, 1) + np.log(prior), axis=1)


def _smoothed(codes: IntArray) -> FloatArray:
    n, k = len(codes), codes.max() + 1
    return (np.eye(k)[codes] * (n + 1) + 1 / k) / (n + 2)


def _by_class(
    own: FloatArray, new: FloatArray, k: int
) -> tuple[list[FloatArray], list[FloatArray], list[float]]:
    """Each class's intercept and slopes, as terms of training and of new rows; and their SDs."""

    def terms(rows: FloatArray) -> list[FloatArray]:
        # A missing value stands at the mean.
        standard = np.nan_to_num((rows - np.nanmean(own, axis=0)) / np.nanstd(own, axis=0))
        columns = [np.ones(len(rows)), *standard.T]
        return [np.outer(column, one) for column in columns for one in np.eye(k)]

    return terms(own), terms(new), [0.7] * k + [1.5] * (k * own.shape[1])


def _centred(values: FloatArray) -> FloatArray:
    return values - values.mean(axis=-1, keepdims=True)


def _penalised(
    targets: FloatArray,
    offset: FloatArray,
    terms: list[FloatArray],
    sds: list[float],
    floors: list[float],
) -> FloatArray:
    """The terms' coefficients that minimise the log loss, each under a normal prior and a floor."""

    def loss(b: FloatArray) -> tuple[float, FloatArray]:
        logs = special.log_softmax(offset + np.tensordot(b, terms, 1), axis=1)
        slope = np.array([np.sum((np.exp(logs) - targets) * term) for term in terms])
        return np.sum((b / sds) ** 2) / 2 - np.sum(targets * logs), slope + b / np.square(sds)

    bounds, stop = optimize.Bounds(floors, np.inf), {"ftol": 0, "gtol": 1e-10}
    start = np.ones(len(terms))
    return optimize.minimize(loss, start, jac=True, bounds=bounds, options=stop).x
