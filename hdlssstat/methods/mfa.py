"""Marginal Fisher analysis (Yan, Xu, Zhang, Zhang, Yang and Lin, 2007)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from hdlssstat.methods.lda import Linear, LinearRule
from hdlssstat.methods.rescaling import fit_and_rescale
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, orient, row_norms
from hdlssstat.numerics.covariance import principal_axes
from hdlssstat.numerics.distances import distances_within, tie_width
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import require_memory
from hdlssstat.procedure.contract import HeldOut, Method
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

Penalty = Literal["class", "sample"]
_DEFAULT_K2 = {"class": 20, "sample": 5}
_LEAST_RIDGE = 1e-6
# An eigenvalue below this share of the largest is zero, and its direction is arbitrary.
_NEGLIGIBLE = 1e-9


@record("mfa.rule")
@dataclass(frozen=True, eq=False)
class MarginalRule:
    """A projection, and LDA on the projected rows."""

    centre: FloatArray  # (features,)
    projection: FloatArray  # (components, features), each of unit length
    eigenvalues: FloatArray  # (components,)
    ridge: float
    epsilon: float
    classifier: LinearRule

    @property
    def columns(self) -> IntArray:
        return np.flatnonzero(self.projection.any(axis=0))

    def transform(self, x: Matrix) -> FloatArray:
        return x.project(self.centre, self.projection)

    def log_scores(self, x: Matrix) -> FloatArray:
        return self.classifier.log_scores(Matrix(self.transform(x)))


@record("mfa")
@dataclass(frozen=True, eq=False)
class Marginal(Method[MarginalRule]):
    """Options of MFA. ε is `ridge` times the mean eigenvalue of Xᵀ L_w X in the rows' span."""

    n_components: int | None = None
    k1: int = 5
    k2: int | None = None
    penalty: Penalty = "class"
    ridge: float | None = None

    @property
    def margin_pairs(self) -> int:
        """k2, whose default depends on the penalty graph."""
        return _DEFAULT_K2[self.penalty] if self.k2 is None else self.k2

    def fit(self, sample: Sample) -> MarginalRule:
        count, moments = len(sample), sample.moments
        require_memory(
            40 * count**2, f"Neighbour graphs on {count:,} rows", 'Use fewer rows, or method="lda".'
        )
        span, scale, points = principal_axes(sample.x, moments)
        if points is None:
            points = span.coordinates(sample.x, moments.centre)
        within, between = (_scatter(graph, points) for graph in self.graphs(sample))
        # The nearer the span comes to one dimension a row, the more the graphs can be overfitted.
        ridge = self.ridge or max(_LEAST_RIDGE, (span.rank / count) ** 2)
        # With no two rows of a class apart, the penalty graph gives the scale instead.
        size = np.trace(within) if np.trace(within) > _NEGLIGIBLE else np.trace(between)
        epsilon = ridge * max(size, _NEGLIGIBLE) / span.rank
        eigenvalues, axes = _largest(between, within + epsilon * np.eye(span.rank))
        kept = min(len(eigenvalues), self.n_components or 2 * sample.n_classes)
        projection = span.directions(axes[:kept]) * scale
        signs = orient(projection)
        embedded = Matrix(points @ axes[:kept].T * (scale * signs))
        return MarginalRule(
            centre=moments.centre,
            projection=projection * signs[:, None],
            eigenvalues=eigenvalues[:kept],
            ridge=float(ridge),
            epsilon=float(epsilon * scale**2),
            classifier=Linear().fit(sample.with_features(embedded)),
        )

    def fit_and_hold_out(self, sample: Sample) -> tuple[MarginalRule, HeldOut]:
        return fit_and_rescale(self, sample, tolerance=1)

    def graphs(self, sample: Sample) -> tuple[BoolArray, BoolArray]:
        """The intrinsic and penalty graphs. Rows tied for the last place are all neighbours."""
        distances = distances_within(sample.x, "sqeuclidean")
        lower = distances - tie_width(distances, sample.x, "sqeuclidean")
        same, k2 = sample.y[:, None] == sample.y, self.margin_pairs
        intrinsic = _nearest(distances, lower, same & ~np.eye(len(same), dtype=bool), self.k1)
        # No projection parts rows that coincide, and in discrete data they could take every place.
        apart = ~same & (lower > 0)
        if self.penalty == "sample":
            penalty = _nearest(distances, lower, apart, k2)
        else:
            penalty = np.zeros_like(same)
            for k in range(sample.n_classes):
                rows = sample.y == k
                pairs, floors, across = (v[rows].reshape(1, -1) for v in (distances, lower, apart))
                penalty[rows] = _nearest(pairs, floors, across, k2).reshape(-1, len(same))
        return intrinsic | intrinsic.T, penalty | penalty.T


def _nearest(distances: FloatArray, lower: FloatArray, allowed: BoolArray, count: int) -> BoolArray:
    """In each row, the `count` smallest of the allowed distances, and any that tie with them."""
    last = min(count, distances.shape[1]) - 1
    reach = np.partition(np.where(allowed, distances, np.inf), last, axis=1)[:, last, None]
    return allowed & (lower <= reach)


def _scatter(graph: BoolArray, points: FloatArray) -> FloatArray:
    """Xᵀ L X, for the graph's Laplacian L."""
    scatter = points.T @ (graph.sum(axis=1)[:, None] * points - sparse.csr_array(graph) @ points)
    return (scatter + scatter.T) / 2


def _largest(numerator: FloatArray, denominator: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The positive generalised eigenvalues, descending, and their vectors as unit rows."""
    whiten = np.linalg.inv(np.linalg.cholesky(denominator))
    values, vectors = np.linalg.eigh(whiten @ numerator @ whiten.T)
    kept = max(1, int(np.sum(values > _NEGLIGIBLE * values[-1])))
    axes = vectors.T[::-1][:kept] @ whiten
    return values[::-1][:kept], axes / np.sqrt(row_norms(axes))[:, None]
