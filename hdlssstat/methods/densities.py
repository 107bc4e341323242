"""Three estimates of a normal log density, from Mahalanobis distances (Ripley, 1996, ch. 2)."""

from __future__ import annotations

from typing import Literal

import numpy as np
from scipy import special

from hdlssstat.errors import DataError
from hdlssstat.methods.gaussians import DensityTerms, Gaussians
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.sample import Sample

Density = Literal["plug-in", "predictive", "debiased"]
PLUG_IN: Density = "plug-in"


def log_densities(gaussians: Gaussians, x: Matrix, prediction: str) -> FloatArray:
    """Each class's log density at each row, up to a constant."""
    counts = gaussians.counts.astype(np.float64)
    terms = DensityTerms(gaussians.distances(x), gaussians.log_determinants, counts, gaussians.df)
    return _log_densities(terms, len(gaussians.columns), prediction)


def left_out_log_densities(gaussians: Gaussians, sample: Sample, prediction: str) -> FloatArray:
    """The same for each training row under the fit without it; NaN where a refit is needed."""
    terms, size = gaussians.left_out(sample), len(gaussians.columns)
    if terms.df.min() < _least_df(size, prediction):
        return np.full(terms.distances.shape, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):  # a class's only row is refitted
        return _log_densities(terms, size, prediction)


def require_theory(gaussians: Gaussians, prediction: str) -> None:
    """Raise unless the covariances have the Wishart distribution that the prediction assumes."""
    size = len(gaussians.columns)
    least = _least_df(size, prediction)
    if prediction != "plug-in" and not (gaussians.is_classical and gaussians.df.min() >= least):
        raise DataError(
            f"prediction={prediction!r} needs covariances of full rank, each with at least "
            f"{least:,} degrees of freedom for these {size:,} features. Use fewer features, or "
            'prediction="plug-in".'
        )


def _least_df(size: int, prediction: str) -> int:
    return size + 2 if prediction == "debiased" else size


def _log_densities(terms: DensityTerms, size: int, prediction: str) -> FloatArray:
    """The last two forms take the unbiased covariance, with divisor `df`."""
    squared, counts, df = terms.distances, terms.counts, terms.df
    if prediction == "plug-in":
        return -(squared + terms.log_determinants) / 2
    if prediction == "predictive":
        # Geisser's (1964) multivariate t.
        narrowing = counts / ((counts + 1) * df)
        constant = special.gammaln((df + 1) / 2) - special.gammaln((df + 1 - size) / 2)
        constant = constant + (size * np.log(narrowing) - terms.log_determinants) / 2
        return constant - (df + 1) / 2 * np.log1p(narrowing * squared)
    # Unbiased estimates of the distance and of the log determinant, from Wishart moments.
    distinct, position = np.unique(df, return_inverse=True)
    digammas = special.digamma((distinct[:, None] - np.arange(size)) / 2).sum(axis=1)
    bias = digammas[position].reshape(df.shape) - size * np.log(df / 2)
    return -((df - size - 1) / df * squared - size / counts + terms.log_determinants - bias) / 2
