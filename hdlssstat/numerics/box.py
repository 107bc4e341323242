"""Box's M: whether classes share one covariance matrix."""

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal


def box_m(points: FloatArray, y: IntArray) -> tuple[float, float, float] | None:
    """The χ² statistic, its df and p-value; None if any class's covariance is singular."""
    size, df = points.shape[1], np.bincount(y) - 1
    if df.min() < size:
        return None
    classes = [points[y == k] - points[y == k][0] for k in range(len(df))]
    residuals = [rows - rows.mean(axis=0) for rows in classes]
    scatter = np.stack([rows.T @ rows for rows in residuals])
    inverse_scale = reciprocal(np.sqrt(scatter.sum(axis=0).diagonal()))
    scatter *= np.outer(inverse_scale, inverse_scale)
    eigenvalues = np.linalg.eigvalsh(scatter / df[:, None, None])
    if (eigenvalues[:, 0] <= 1e-12 * eigenvalues[:, -1]).any():
        return None
    pooled = np.linalg.slogdet(scatter.sum(axis=0) / df.sum())[1]
    m = df.sum() * pooled - df @ np.log(eigenvalues).sum(axis=1)
    correction = ((1 / df).sum() - 1 / df.sum()) * (2 * size**2 + 3 * size - 1)
    statistic = max(0.0, float(m * (1 - correction / (6 * (size + 1) * (len(df) - 1)))))
    freedom = size * (size + 1) * (len(df) - 1) / 2
    return statistic, freedom, float(special.chdtrc(freedom, statistic))
