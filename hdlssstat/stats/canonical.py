"""The F tests of multivariate analysis of variance, from the eigenvalues of W⁻¹B."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray

MANOVA_TESTS = ("Wilks", "Pillai", "Hotelling-Lawley", "Roy")
FTest = tuple[float, float, float, float]  # the statistic, F, and its two df


def wilks(eigenvalues: FloatArray, size: int, between: int, within: int, skip: int = 0) -> FTest:
    """Λ and Rao's F, for the null that all eigenvalues after the first `skip` are zero."""
    p, q = size - skip, between - skip
    log_inverse = np.log1p(eigenvalues[skip:]).sum()
    root = np.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1.0
    df = (within - (p - q + 1) / 2) * root - (p * q - 2) / 2
    return np.exp(-log_inverse), np.expm1(log_inverse / root) * df / (p * q), p * q, df


def manova(eigenvalues: FloatArray, size: int, between: int, within: int) -> list[FTest]:
    """The four tests that the class means are equal, with the F approximations that R uses."""
    s, larger = min(size, between), max(size, between)
    pillai, hotelling = (eigenvalues / (1 + eigenvalues)).sum(), eigenvalues.sum()
    # s less Pillai's trace, without cancellation.
    shortfall = s - len(eigenvalues) + (1 / (1 + eigenvalues)).sum()
    pillai_df, hotelling_df = s * (within - size + s), s * (within - size - 1) + 2
    roy, roy_df = eigenvalues.max(initial=0), within - larger + between
    return [
        wilks(eigenvalues, size, between, within),
        (pillai, pillai / shortfall * pillai_df / (s * larger), s * larger, pillai_df),
        (hotelling, hotelling * hotelling_df / (s * s * larger), s * larger, hotelling_df),
        (roy, roy * roy_df / larger, larger, roy_df),
    ]


def hotelling(squared: float, counts: IntArray, size: int, within: int) -> FTest:
    """The test that two classes of these sizes, a squared Mahalanobis distance apart, coincide."""
    df = within - size + 1
    return squared, squared * counts.prod() / counts.sum() * df / (within * size), size, df
