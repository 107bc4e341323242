"""Tests of multivariate normality: Mardia, Henze-Zirkler and Shapiro-Wilk."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import CACHE_CELLS, EPSILON, FloatArray, row_norms, slices
from hdlssstat.stats.testing import HypothesisTest

SKEWNESS, KURTOSIS = "Mardia skewness", "Mardia kurtosis"
HENZE_ZIRKLER, SHAPIRO_WILK = "Henze-Zirkler", "Shapiro-Wilk"
_NULL = "the rows are normal"
# Shapiro-Wilk's p-value is unreliable past this, and the others take time quadratic in the rows.
MOST_ROWS = 5000
# Past this, Henze-Zirkler's statistic and its moments cancel to nothing in double precision.
_MOST_HZ_DIMENSIONS = 30


def whitened(points: FloatArray) -> FloatArray | None:
    """Tall points, with mean zero and identity covariance (divisor n); None if it is singular."""
    if _constant(points).any():
        return None
    centred = points - points.mean(axis=0)
    left, singular, _ = np.linalg.svd(centred / centred.std(axis=0), full_matrices=False)
    return left * np.sqrt(len(points)) if singular[-1] > 1e-6 * singular[0] else None


def multivariate_tests(points: FloatArray) -> list[HypothesisTest]:
    """Mardia's skewness and kurtosis, and Henze-Zirkler."""
    count, size = points.shape
    white = None
    if count > MOST_ROWS:
        reason = f"it is run on at most {MOST_ROWS:,} rows"
    elif count < size + 2:
        # With one row more than dimensions, whitened rows form a regular simplex whatever they are.
        reason = f"{size} dimensions need {size + 2} rows, and the class has {count}"
    else:
        white, reason = whitened(points), "the class's covariance is singular"
    if white is None:
        return [
            HypothesisTest(n, _NULL, reason=reason) for n in (SKEWNESS, KURTOSIS, HENZE_ZIRKLER)
        ]
    return [_skewness(white), _kurtosis(white), _henze_zirkler(white)]


def marginal_tests(points: FloatArray, names: Sequence[str]) -> list[HypothesisTest]:
    """Shapiro-Wilk on each coordinate."""
    from scipy.stats import shapiro

    tests = []
    for name, values in zip(names, points.T, strict=True):
        title = f"{SHAPIRO_WILK}: {name}"
        if not 3 <= len(values) <= MOST_ROWS:
            reason = f"it needs 3 to {MOST_ROWS:,} rows, and the class has {len(values):,}"
            tests.append(HypothesisTest(title, _NULL, reason=reason))
        elif _constant(values):
            tests.append(HypothesisTest(title, _NULL, reason="the coordinate is constant"))
        else:
            statistic, pvalue = shapiro((values - values.mean()) / values.std())
            tests.append(HypothesisTest(title, _NULL, float(statistic), pvalue=float(pvalue)))
    return tests


def chi_square_quantiles(points: FloatArray) -> tuple[FloatArray, FloatArray] | None:
    """Expected and observed quantiles of squared Mahalanobis distance, for a Q-Q plot."""
    count, size = points.shape
    white = whitened(points) if count >= size + 2 else None
    if white is None:
        return None
    expected = special.chdtri(size, 1 - (np.arange(count) + 0.5) / count)
    return expected, np.sort(row_norms(white))


def _constant(points: FloatArray) -> np.ndarray:
    return np.ptp(points, axis=0) <= 64 * EPSILON * np.abs(points).max(axis=0)


def _skewness(white: FloatArray) -> HypothesisTest:
    count, size = white.shape
    total = 0.0
    for rows in slices(count, CACHE_CELLS // count):
        products = white[rows] @ white.T
        total += np.vdot(products * products, products)
    statistic, df = total / (6 * count), size * (size + 1) * (size + 2) / 6
    return HypothesisTest(SKEWNESS, _NULL, statistic, df, float(special.chdtrc(df, statistic)))


def _kurtosis(white: FloatArray) -> HypothesisTest:
    count, size = white.shape
    expected = size * (size + 2)
    z = float((np.mean(row_norms(white) ** 2) - expected) / np.sqrt(8 * expected / count))
    return HypothesisTest(KURTOSIS, _NULL, z, pvalue=float(2 * special.ndtr(-abs(z))))


def _henze_zirkler(white: FloatArray) -> HypothesisTest:
    """Henze and Zirkler (1990), with their lognormal approximation to the null distribution."""
    n, p = white.shape
    if p > _MOST_HZ_DIMENSIONS:
        reason = f"it is run in at most {_MOST_HZ_DIMENSIONS} dimensions"
        return HypothesisTest(HENZE_ZIRKLER, _NULL, reason=reason)
    b = ((2 * p + 1) * n / 4) ** (2 / (p + 4)) / 2  # the squared smoothing parameter
    norms = row_norms(white)
    pairs = sum(
        np.exp(-b / 2 * (norms[rows, None] + norms - 2 * white[rows] @ white.T)).sum()
        for rows in slices(n, CACHE_CELLS // n)
    )
    singles = np.exp(-b * norms / (2 * (1 + b))).sum()
    a, w = 1 + 2 * b, (1 + b) * (1 + 3 * b)
    statistic = float(pairs / n - 2 * (1 + b) ** (-p / 2) * singles + n * a ** (-p / 2))
    mean = 1 - a ** (-p / 2) * (1 + p * b / a + p * (p + 2) * b**2 / (2 * a**2))
    variance = (
        2 * (1 + 4 * b) ** (-p / 2)
        + 2 * a**-p * (1 + 2 * p * b**2 / a**2 + 3 * p * (p + 2) * b**4 / (4 * a**4))
        - 4 * w ** (-p / 2) * (1 + 3 * p * b**2 / (2 * w) + p * (p + 2) * b**4 / (2 * w**2))
    )
    log_variance = np.log1p(variance / mean**2)
    z = (np.log(statistic / mean) + log_variance / 2) / np.sqrt(log_variance)
    return HypothesisTest(HENZE_ZIRKLER, _NULL, statistic, pvalue=float(special.ndtr(-z)))
