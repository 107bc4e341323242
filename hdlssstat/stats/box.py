"""Box's M: whether classes share one covariance matrix."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal


def box_m(points: FloatArray, y: IntArray) -> tuple[float, float, float] | None:
    """The χ² statistic, its df and p-value; None if any class's covariance is singular."""
    size, df = points.shape[1], np.bincount(y) - 1
    if len(df) < 2 or df.min() < size:
        return None
    classes = [points[y == k] - points[y == k][0] for k in range(len(df))]
    residuals = [rows - rows.mean(axis=0) for rows in classes]
    scatter = np.stack([rows.T @ rows for rows in residuals])
    inverse_scale = reciprocal(np.sqrt(scatter.sum(axis=0).diagonal()))
    scatter *= np.outer(inverse_scale, inverse_scale)
    eigenvalues = np.linalg.eigvalsh(scatter / df[:, None, None])
    if (eigenvalues[:, 0] <= 1e-12 * eigenvalues[:, -1]).any():
        return None

    from statsmodels.stats.multivariate import test_cov_oneway

    # Its F approximation, which is not used, divides by zero for a single feature.
    with np.errstate(divide="ignore", invalid="ignore"):
        test = test_cov_oneway(scatter / df[:, None, None], df + 1)
    return max(0.0, float(test.statistic_chi2)), float(test.df_chi2), float(test.pvalue_chi2)
