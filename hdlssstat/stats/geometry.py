"""What the distances between rows say about dimension, location and spread."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator


def effective_dimension(squared: FloatArray) -> float:
    """tr(Σ)² / tr(Σ²) from one class's squared Euclidean distances; NaN below four rows.

    Numerator and denominator are each U-statistics, so unbiased for any distribution.
    """
    n = len(squared)
    if n < 4 or not squared.any():
        return np.nan
    squared = squared / squared.mean()
    sums = squared.sum(axis=1)
    total = sums.sum()
    disjoint_pairs = total**2 - 4 * sums @ sums + 2 * np.vdot(squared, squared)
    trace_squared = disjoint_pairs / (4 * n * (n - 1) * (n - 2) * (n - 3))
    centred = squared - (sums[:, None] + sums) / (n - 2) + total / ((n - 1) * (n - 2))
    np.fill_diagonal(centred, 0)
    trace_of_square = np.vdot(centred, centred) / (4 * n * (n - 3))
    return float(trace_squared / trace_of_square) if trace_of_square > 1e-20 else np.inf


def mean_distances(distances: FloatArray, y: IntArray, n_classes: int) -> FloatArray:
    """The mean dissimilarity between distinct rows of each two classes; NaN within one row."""
    members = indicator(y, n_classes)
    counts = members.sum(axis=0)
    pairs = np.outer(counts, counts) - np.diag(counts)
    totals = members.T @ distances @ members
    return (totals + totals.T) / 2 / np.where(pairs, pairs, np.nan)


def location_and_scale(means: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Split each pair's excess distance, over that within its tighter class, in two.

    For squared Euclidean distance the parts estimate |μ_k - μ_l|² and |tr Σ_k - tr Σ_l|.
    """
    within = means.diagonal()
    return means - (within[:, None] + within) / 2, np.abs(within[:, None] - within) / 2
