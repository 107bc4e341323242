"""Values made comparable for a picture, and their first principal components."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, reciprocal
from hdlssstat.numerics.matrix import Matrix

# One wild cell would otherwise take a whole axis, or a whole colour scale.
MOST_DEVIATIONS = 3
_SKEWED = 1.5


def standardised(values: FloatArray) -> FloatArray:
    """Each column in standard deviations from its mean, up to a limit. A gap stays a gap."""
    return _deviations(values).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)


def log_unit(values: FloatArray) -> float:
    """For skewed amounts, the value below which a logarithmic axis turns linear; else NaN."""
    values = values[~np.isnan(values)]
    if len(values) == 0 or values.min() < 0 or np.mean(_deviations(values) ** 3) < _SKEWED:
        return np.nan
    unit = float(10 ** np.floor(np.log10(np.quantile(values[values > 0], 0.1))))
    return unit if values.max() >= 100 * unit else np.nan


def first_components(x: Matrix) -> tuple[FloatArray, FloatArray]:
    """The rows on two principal components of the standardised features, and each one's share.

    A gap counts as its feature's mean.
    """
    products = np.zeros((len(x), len(x)))
    for columns in x.column_slices():
        block = np.nan_to_num(standardised(x.dense(columns)))
        block -= block.mean(axis=0)
        products += block @ block.T
    variances, directions = np.linalg.eigh(products)
    variances = variances[:-3:-1].clip(0)
    points = directions[:, :-3:-1] * np.sqrt(variances)
    # An eigenvector's sign is arbitrary; fixing it keeps plots the same everywhere.
    points *= np.where((points**3).sum(axis=0) < 0, -1, 1)
    return points, variances / max(np.trace(products), np.finfo(float).tiny)


def _deviations(values: FloatArray) -> FloatArray:
    counts = np.maximum(1, (~np.isnan(values)).sum(axis=0))
    centred = values - np.nansum(values, axis=0) / counts
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return centred * reciprocal(np.atleast_1d(np.sqrt(np.nansum(centred**2, 0) / counts) * varies))
