"""Textbook formulas in 50-digit arithmetic, on exactly the doubles that the package is given."""

from collections.abc import Sequence
from typing import Any

import mpmath
import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray

mp = mpmath.mp.clone()
mp.dps = 50
Precise = np.ndarray  # of mpmath numbers


def gaussian_posteriors(
    codes: IntArray,
    x: FloatArray,
    new: FloatArray,
    prior: FloatArray,
    pooled: bool,
    prediction: str = "plug-in",
) -> FloatArray:
    """LDA's (if `pooled`) or QDA's posteriors, under any of the three estimates of a density."""
    classes, p = _classes(codes, x), x.shape[1]
    scatters = [_scatter(rows) for rows in classes]
    scores = []
    for rows, own, weight in zip(classes, scatters, prior, strict=True):
        n = mp.mpf(len(rows))
        df = mp.mpf(len(x) - len(classes)) if pooled else n - 1
        covariance = (sum(scatters) if pooled else own) / df
        log_det = _log_det(covariance)
        squared = _products(_precise(new) - _mean(rows), covariance).diagonal()
        if prediction == "plug-in":
            density = -(squared + log_det) / 2
        elif prediction == "predictive":
            freedom = df - p + 1
            inflation = (n + 1) / n * df / freedom
            density = np.array([_log_t(d / inflation, freedom, p) for d in squared])
            density -= (log_det + p * mp.log(inflation)) / 2
        else:
            bias = sum(mp.digamma((df - j) / 2) + mp.log(2 / df) for j in range(p))
            density = -(squared * (df - p - 1) / df - p / n + log_det - bias) / 2
        scores.append(density + mp.log(weight))
    return _normalised(scores)


def centroid_posteriors(
    codes: IntArray, x: FloatArray, new: FloatArray, prior: FloatArray, threshold: float
) -> FloatArray:
    """Shrunken centroids' posteriors, with s0 the median standard deviation."""
    classes, overall = _classes(codes, x), _mean(_precise(x))
    spread = np.array([mp.sqrt(v / (len(x) - len(classes))) for v in _within(classes)])
    ordered = sorted(spread)
    scale = spread + (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    scores = []
    for rows, weight in zip(classes, prior, strict=True):
        unit = scale * mp.sqrt(mp.mpf(1) / len(rows) - mp.mpf(1) / len(x))
        contrasts = (_mean(rows) - overall) / unit
        shrunk = np.array([mp.sign(d) * max(abs(d) - threshold, 0) for d in contrasts])
        gaps = (_precise(new) - overall - unit * shrunk) / scale
        scores.append(-(gaps**2).sum(axis=1) / 2 + mp.log(weight))
    return _normalised(scores)


def anova_f(codes: IntArray, x: FloatArray) -> FloatArray:
    """Each feature's one-way F."""
    classes = _classes(codes, x)
    within, total = _within(classes), _within([_precise(x)])
    return ((total / within - 1) * (len(x) - len(classes)) / (len(classes) - 1)).astype(float)


def box_m(codes: IntArray, x: FloatArray) -> tuple[float, float, float]:
    """Box's χ², its degrees of freedom and its p-value."""
    classes, p = _classes(codes, x), x.shape[1]
    dfs, scatters = [mp.mpf(len(rows) - 1) for rows in classes], list(map(_scatter, classes))
    m = sum(dfs) * _log_det(sum(scatters) / sum(dfs))
    m -= sum(df * _log_det(scatter / df) for df, scatter in zip(dfs, scatters, strict=True))
    excess = sum(1 / df for df in dfs) - 1 / sum(dfs)
    statistic = m * (1 - excess * (2 * p * p + 3 * p - 1) / (6 * (p + 1) * (len(classes) - 1)))
    freedom = (len(classes) - 1) * p * (p + 1) / 2
    return float(statistic), freedom, _chi_square_tail(statistic, freedom)


def normality(x: FloatArray) -> tuple[list[float], list[float]]:
    """Mardia's skewness and kurtosis and Henze-Zirkler: the statistics, then the p-values."""
    (n, p), rows = x.shape, _precise(x)
    products = _products(rows - _mean(rows), _scatter(rows) / n)
    own = products.diagonal()
    skewness = (products**3).sum() / (6 * n)
    kurtosis = ((own**2).sum() / n - p * (p + 2)) / mp.sqrt(mp.mpf(8) * p * (p + 2) / n)
    beta = mp.root(mp.mpf(n) * (2 * p + 1) / 4, p + 4) / mp.sqrt(2)
    half, a, w = mp.mpf(p) / 2, 1 + 2 * beta**2, (1 + beta**2) * (1 + 3 * beta**2)
    pairs = sum(mp.exp(-(beta**2) * d / 2) for d in (own[:, None] + own - 2 * products).flat)
    singles = sum(mp.exp(-(beta**2) * d / (2 + 2 * beta**2)) for d in own)
    henze = pairs / n - 2 * singles / (1 + beta**2) ** half + n / a**half
    mean = 1 - (1 + p * beta**2 / a + p * (p + 2) * beta**4 / (2 * a**2)) / a**half
    variance = 2 / (1 + 4 * beta**2) ** half
    variance += 2 * (1 + 2 * p * beta**4 / a**2 + 3 * p * (p + 2) * beta**8 / (4 * a**4)) / a**p
    variance -= 4 * (1 + 3 * p * beta**4 / (2 * w) + p * (p + 2) * beta**8 / (2 * w**2)) / w**half
    location = mp.log(mean**2 / mp.sqrt(variance + mean**2))
    z = (mp.log(henze) - location) / mp.sqrt(mp.log(1 + variance / mean**2))
    pvalues = [
        _chi_square_tail(skewness, p * (p + 1) * (p + 2) / 6),
        float(2 * mp.ncdf(-abs(kurtosis))),
        float(mp.ncdf(-z)),
    ]
    return [float(skewness), float(kurtosis), float(henze)], pvalues


def _precise(values: FloatArray) -> Precise:
    return np.frompyfunc(mp.mpf, 1, 1)(values)


def _classes(codes: IntArray, x: FloatArray) -> list[Precise]:
    return [_precise(x[codes == k]) for k in np.unique(codes)]


def _mean(rows: Precise) -> Precise:
    return rows.sum(axis=0) / len(rows)


def _scatter(rows: Precise) -> Any:
    return (rows - _mean(rows)).T @ (rows - _mean(rows))


def _within(classes: Sequence[Precise]) -> Any:
    return sum(((rows - _mean(rows)) ** 2).sum(axis=0) for rows in classes)


def _products(gaps: Precise, covariance: Precise) -> Precise:
    return gaps @ np.array(mp.inverse(mp.matrix(covariance.tolist())).tolist()) @ gaps.T


def _log_det(matrix: Any) -> Any:
    return mp.log(mp.det(mp.matrix(matrix.tolist())))


def _log_t(squared: Any, freedom: Any, p: int) -> Any:
    """The standard multivariate t's log density, at a point of this squared length."""
    constant = mp.loggamma((freedom + p) / 2) - mp.loggamma(freedom / 2)
    tail = (freedom + p) * mp.log1p(squared / freedom)
    return constant - (p * mp.log(freedom * mp.pi) + tail) / 2


def _chi_square_tail(statistic: Any, freedom: float) -> float:
    return float(mp.gammainc(freedom / 2, statistic / 2, regularized=True))


def _normalised(scores: Sequence[Precise]) -> FloatArray:
    weights = np.frompyfunc(mp.exp, 1, 1)(np.column_stack(scores))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(float)
