"""The automatic classifier's members as they are defined: one plain fit at a time.

Nothing here calls the package or reads one of its constants.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats
from scipy.spatial.distance import cdist

from hdlssstat.numerics.arrays import FloatArray, IntArray

from . import gaussian, naive, seeded
from .gaussian import class_means

# From labels, training rows and test rows: the log scores, and each feature's part if it has one.
Classifier = Callable[[IntArray, FloatArray, FloatArray], tuple[FloatArray, Any]]


@dataclass(frozen=True)
class Limits:
    """Where large data are treated differently."""

    cells: int = 10**7
    least_features: int = 2000
    ranked_features: int = 2000
    side: int = 800
    landmarks: int = 500
    reference_rows: int = 1000


@dataclass(frozen=True, eq=False)
class Member:
    """`table` has the training rows and then the new ones, on the member's scale.

    Without groups or steps, the rows marked in `singly` are left out one at a time, not by folds.
    """

    name: str
    signal: str
    table: FloatArray
    classify: Classifier
    columns: Any = None
    prior: float = 1
    singly: Any = False


def members(codes: IntArray, x: FloatArray, new: FloatArray, limits: Limits) -> Iterator[Member]:
    n, variances, every = len(x), x.var(axis=0), np.vstack([x, new])
    most = max(limits.least_features, limits.cells // n)
    columns = np.sort([j for j in np.argsort(-variances)[:most] if np.ptp(x[:, j]) > 0])
    rows, p = every[:, columns], len(columns)
    z = (rows - rows[:n].mean(axis=0)) / rows[:n].std(axis=0, ddof=1)
    raised = rows - rows[:n].min()
    scales = {"clipped": np.tanh(z / 1.5), "log": np.arcsinh(raised / (raised[:n].mean() / 2))}
    if p >= 10:
        normal = special.ndtri((stats.rankdata(rows, axis=1) - 0.5) / p)
        scales["row ranks"] = normal - np.sort(normal, axis=1)[:, [p // 2]]
    is_costly, classical = min(n, p) > limits.side, min(15, 0.1 * max(1, n / (2 * p)) ** 3)

    scales |= {"standardised": z, "as given": rows}
    for name, scale, weighting, form in (
        ("Ridge LDA", "clipped", "equal", "linear"),
        ("Top-feature kernel LDA", "clipped", "top", "kernel"),
        ("R²-weighted LDA", "log", "R²", "linear"),
        ("Ridge LDA", "row ranks", "equal", "linear"),
        ("Top-feature kernel LDA", "row ranks", "top", "kernel"),
        ("Tuned ridge LDA", "standardised", "equal", "tuned"),
        ("Ridge LDA", "as given", "equal", "linear"),
    ):
        if scale in scales and not (is_costly and weighting == "equal"):
            signal = "subtypes" if form == "kernel" else "many features"
            classify = partial(ridge, weighting, form, limits)
            prior = classical if form == "tuned" else 1
            yield Member(f"{name}, {scale}", signal, scales[scale], classify, columns, prior)
    yield Member("Shrunken centroids", "few features", every, _centroids(x), slice(None))

    class_sizes = np.bincount(codes)[codes]
    ranks = _specialist("Rank profiles, Manhattan", "distances", rows, partial(_profiles, limits))
    yield replace(ranks, prior=0.03, singly=(class_sizes > 2) & (n <= limits.landmarks))
    nearest = _specialist("Nearest neighbours", "subtypes", rows, partial(_neighbours, limits))
    yield replace(nearest, singly=(class_sizes > 1) & (n <= limits.reference_rows))
    if p >= 10:
        summaries = row_summaries(rows, n)
        for signal, own in (("spread", [2]), ("shape", range(7))):
            linear = _specialist(f"Row {signal}", signal, summaries[:, own], partial(_normal, 1))
            is_ample = n - 1 - len(set(codes)) >= 2 * len(own)
            yield replace(linear, singly=is_ample and _is_dispensable(codes, linear.table[:n]))
        weights = row_weights(summaries[:, 0], n)
        for scale in ("clipped", "log"):
            table = np.column_stack([scales[scale], weights])
            yield Member(f"Trimmed centroids, {scale}", "many features", table, trimmed, columns)
    if p <= limits.side:
        quadratic = _specialist("QDA", "covariances", rows, partial(_normal, 0))
        is_ample = np.bincount(codes).min() - 2 >= 2 * p
        singly = np.zeros(n, dtype=bool)
        for own in (codes == k for k in set(codes) if is_ample):
            singly[own] = _is_dispensable(0 * codes[own], rows[:n][own])
        yield replace(quadratic, prior=classical, singly=singly)


def _is_dispensable(y: IntArray, x: FloatArray) -> Any:
    """Whether each row's class, and a hundredth of the scatter's determinant, remain without it."""

    def determinant(kept: np.ndarray) -> float:
        codes = np.unique(y[kept], return_inverse=True)[1]
        residuals = x[kept] - class_means(codes, x[kept])[codes]
        return float(np.linalg.det(residuals.T @ residuals))

    left = np.array([determinant(others) for others in ~np.eye(len(y), dtype=bool)])
    return (np.bincount(y)[y] > 1) & (left >= 0.01 * determinant(y >= 0))


def ridge(
    weighting: str, form: str, limits: Limits, y: IntArray, x: FloatArray, new: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """LDA with a ridge, on weighted features or in their kernel's feature space."""
    if form == "kernel":
        kept = seeded.in_turn(y, limits.reference_rows)
        y, x = y[kept], x[kept]
    counts, df = np.bincount(y), len(y) - len(set(y))
    weights, shifts = _feature_weights(weighting, limits, y, x), class_means(y, x) - x.mean(axis=0)
    weighted = (np.vstack([x, new]) - x.mean(axis=0)) * np.sqrt(weights)
    if form == "kernel":
        squares = cdist(weighted, weighted, "sqeuclidean")
        kernel = np.exp(-2 * np.sqrt(squares / squares[: len(x), : len(x)].mean() + 0.01))
        values, vectors = np.linalg.eigh(kernel)
        points = vectors * np.sqrt(np.maximum(values, 0))
    else:
        # Turned into the span of the rows, which changes no distance and keeps matrices small.
        axes, upper = np.linalg.qr(weighted.T)
        points = upper.T
    training, tested = np.split(points - points[: len(x)].mean(axis=0), [len(x)])
    means = class_means(y, training)
    scatter = (training - means[y]).T @ (training - means[y])
    unit = np.trace(scatter) / df
    size = unit * (_cross_validated_ridge(y, training / np.sqrt(unit)) if form == "tuned" else 0.15)
    inverse = np.linalg.inv(np.eye(len(scatter)) + scatter / size)
    fitted_df, lengths = len(scatter) - np.trace(inverse), (means @ inverse * means).sum(axis=1)
    # Noise makes the mean of a small class look farther from everything, so it is given back.
    noise = size * fitted_df / max(df - fitted_df, 1e-3) / counts
    scores = tested @ inverse @ means.T - (lengths - noise) / 2
    if form == "kernel":
        return scores, weights * (counts @ shifts**2)
    parts = counts @ (means @ inverse @ axes.T * np.sqrt(weights) * shifts)
    return scores / (np.average(lengths, weights=counts) if form == "tuned" else unit), parts


def _feature_weights(weighting: str, limits: Limits, y: IntArray, x: FloatArray) -> FloatArray:
    if weighting == "equal":
        return np.ones(x.shape[1])
    means, varying = class_means(y, x), x.std(axis=0) > 1e-9
    within, total = ((x - means[y]) ** 2).sum(axis=0), len(x) * x.var(axis=0) * varying
    if weighting == "R²":
        shares = np.where(varying, 1 - within / np.where(varying, total, 1), 0)
        beyond = np.sort(shares)[::-1][limits.ranked_features :]
        return np.maximum(shares - beyond.max(initial=0), 0)
    variance = within + 0.01 * total
    strengths = (means - x.mean(axis=0)) ** 2 / (variance + variance.mean() / 4)
    ranks = stats.rankdata(-strengths.astype(np.float32), "min", axis=1) - 1
    return np.where((ranks < 200) & (strengths > 1e-14), 1 / (10 + ranks), 0).max(axis=0)


def _cross_validated_ridge(y: IntArray, x: FloatArray) -> float:
    """Generalised cross-validation of a regression on class indicators, sparing one more df."""
    labels = np.eye(y.max() + 1)[y] - np.bincount(y) / len(y)
    left, roots, _ = np.linalg.svd(x, full_matrices=False)

    def criterion(size: float) -> float:
        hat = left * (roots**2 / (roots**2 + size)) @ left.T
        spare = len(y) - 2 - np.trace(hat)
        return float(((labels - hat @ labels) ** 2).sum() / spare**2) if spare > 0.01 else np.inf

    return min((10 ** (quarter / 4) for quarter in range(8, -29, -1)), key=criterion)


def row_summaries(rows: FloatArray, n: int) -> FloatArray:
    """The log mean square and six moments of each row, standardised by the other training rows."""
    found = []
    for i, row in enumerate(rows):
        others = rows[:n][np.arange(n) != i]
        variance = others.var(axis=0, ddof=1) + 0.01 * rows[:n].var(axis=0, ddof=1)
        z = (row - others.mean(axis=0)) / np.sqrt(variance)
        moments = [np.mean(np.tanh(z / 3) ** power) for power in range(1, 7)]
        found.append([np.log(np.mean(z**2) + 0.001), *moments])
    return np.array(found)


def row_weights(spreads: FloatArray, n: int) -> FloatArray:
    sd = max(stats.median_abs_deviation(spreads[:n], scale="normal"), 0.01)
    return np.clip(2 - (spreads - np.median(spreads[:n])) / sd / 3, 0.001, 1)


def trimmed(y: IntArray, x: FloatArray, new: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Nearest weighted means. The last column holds each row's weight."""
    weights, x = x[:, -1], x[:, :-1]
    totals = np.bincount(y, weights)
    means = np.array([np.average(x[y == k], 0, weights[y == k]) for k in range(len(totals))])
    trace = weights @ ((x - means[y]) ** 2).sum(axis=1) / max(1, weights.sum() - len(totals))
    noise = trace * np.bincount(y, weights**2) / totals**2
    scores = -new[:, -1:] * (cdist(new[:, :-1], means, "sqeuclidean") - noise) / 2
    return scores, totals @ (means - np.average(x, 0, weights)) ** 2


def _centroids(x: FloatArray) -> Classifier:
    spreads = x.std(axis=0)[np.ptp(x, axis=0) > 0]
    threshold = 0.75 * np.sqrt(2 * np.log(len(spreads)))
    if np.quantile(spreads, 0.9) < 30 * np.quantile(spreads, 0.1):
        return partial(naive.centroid_scores, threshold=threshold / 2)
    return partial(naive.centroid_scores, threshold=threshold, percent=0)


def _specialist(name: str, signal: str, table: FloatArray, score: Any) -> Member:
    def classify(y: IntArray, x: FloatArray, new: FloatArray) -> tuple[FloatArray, None]:
        return -5 * np.log(1 - special.log_softmax(score(y, x, new), axis=1) / 5), None

    return Member(name, signal, table, classify, prior=0.1)


def _normal(pooling: float, y: IntArray, x: FloatArray, new: FloatArray) -> FloatArray:
    x, new = (rows[:, np.ptp(x, axis=0) > 0] for rows in (x, new))
    return gaussian.log_densities(y, x, gaussian.shrunken(y, x, pooling)[0], new)


def _profiles(limits: Limits, y: IntArray, x: FloatArray, new: FloatArray) -> FloatArray:
    chosen = seeded.landmarks(y, x, limits.landmarks)
    # Rounded, so that sums of decimals tie as they do in exact arithmetic.
    distances = cdist(np.vstack([x, new]), x[chosen], "cityblock").round(7)
    return naive.profile_scores(y, *naive.landmark_profiles(y, chosen, distances), len(set(y)) + 2)


def _neighbours(limits: Limits, y: IntArray, x: FloatArray, new: FloatArray) -> FloatArray:
    kept = seeded.in_turn(y, limits.reference_rows)
    by_class = (cdist(new, x[kept][y[kept] == k], "cityblock") for k in np.unique(y))
    means = np.column_stack([np.sort(own, axis=1)[:, :3].mean(axis=1) for own in by_class])
    return -np.log(means + 0.1 * means.mean(axis=1, keepdims=True))
