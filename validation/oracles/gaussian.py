"""Normal classes under shrunken covariances, by the formulas and with p by p matrices."""

from collections.abc import Sequence

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray


def class_means(codes: IntArray, x: FloatArray) -> FloatArray:
    return np.stack([x[codes == k].mean(axis=0) for k in np.unique(codes)])


def shrunken(
    codes: IntArray,
    x: FloatArray,
    pooling: float = 1,
    shrinkage: float | None = None,
    target: str = "pooled",
) -> tuple[list[FloatArray], list[float]]:
    """Each class's covariance, and how far it was shrunk. LDA's `pooling` is 1.

    Every feature must vary, and none may be a combination of others.
    """
    residuals, dfs = x - class_means(codes, x)[codes], np.bincount(codes) - 1
    scatters = [residuals[codes == k].T @ residuals[codes == k] for k in range(len(dfs))]
    pooled_variances = (residuals**2).sum(axis=0) / dfs.sum()
    sigmas, targets, freedoms = [], [], []
    for own, df in zip(np.eye(len(dfs)), dfs, strict=True):
        borrowed = pooling if df else 1
        weights = (1 - borrowed) * own / max(df, 1) + borrowed / dfs.sum()
        sigmas.append(np.tensordot(weights, scatters, 1))
        freedoms.append((weights @ dfs) ** 2 / (weights**2 @ dfs))  # Satterthwaite's
        variances = _target(sigmas[-1].diagonal(), pooled_variances, target)
        targets.append(np.where(variances > 0, variances, x.var(axis=0, ddof=1) / len(x)))
    scaled = [sigma / np.sqrt(np.outer(t, t)) for sigma, t in zip(sigmas, targets, strict=True)]
    amounts = [shrinkage or 0.0] * len(dfs)
    if shrinkage is None:
        is_full = all(np.linalg.matrix_rank(s, rtol=1e-12) == len(s) for s in scaled)
        need = np.clip(2 - round(min(freedoms), 9) / x.shape[1], 0, 1) ** 2 if is_full else 1
        amounts = [need * intensity(s, df) for s, df in zip(scaled, freedoms, strict=True)]
    parts = zip(amounts, sigmas, targets, strict=True)
    return [(1 - amount) * sigma + amount * np.diag(t) for amount, sigma, t in parts], amounts


def intensity(scaled: FloatArray, df: float) -> float:
    """The oracle-approximating shrinkage of a covariance whose target is the identity."""
    p, of_square, squared = len(scaled), np.sum(scaled**2), np.trace(scaled) ** 2
    error = (1 - 2 / p) * of_square + squared
    distance = (df + 1 - 2 / p) * (of_square - squared / p)
    return float(error / distance) if distance > error > 0 else 1.0


def squared_distances(
    codes: IntArray, x: FloatArray, sigmas: Sequence[FloatArray], new: FloatArray
) -> FloatArray:
    """Mahalanobis's, from each new row to each class's mean."""
    gaps = new[None] - class_means(codes, x)[:, None]
    return np.einsum("kij,kji->ik", gaps, np.linalg.solve(sigmas, gaps.mT))


def log_densities(
    codes: IntArray, x: FloatArray, sigmas: Sequence[FloatArray], new: FloatArray
) -> FloatArray:
    return -(squared_distances(codes, x, sigmas, new) + np.linalg.slogdet(sigmas)[1]) / 2


def _target(own: FloatArray, pooled: FloatArray, name: str) -> FloatArray:
    if name == "identity":
        return np.full(len(own), own.mean())
    ratios = np.divide(own, pooled, out=np.zeros(len(own)), where=pooled > 0)
    return own if name == "diagonal" else pooled * ratios.mean()
