"""A small panel of features in order of entry, and LDA on it.

The features are screened, and each survivor is put on a bounded scale. Their covariance within
classes is modelled as a few factors plus a diagonal. Then the feature that most lowers the overlap
between pairs of classes enters, one at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    indicator,
    reciprocal,
    row_norms,
)
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import record

# The features that pass the screen. Only these are ever dense.
_CANDIDATES = 1000
# The candidates that are scored on every pair of classes, which bounds the cost of many classes.
_SHORTLIST = 100
# The logarithm is nearly linear below this share of a feature's mean, measured from the origin.
_KNEE = 0.2
# In standard deviations: where tanh flattens a feature, so that no outlier decides a call.
_CLIP = 3.0
# Eigenvalues under this multiple of their median are taken for sampling noise.
_NOISE = 2.0
# The least share of an eigenvalue left in the factors, so that near-copies still look redundant.
_KEPT = 0.25
# The most that a feature's weight is raised or lowered for its spread.
_MOST_TRUST = 2.0
# It keeps the rule finite if no class varies. A bounded feature's variance is near 0.1.
_LEAST_VARIANCE = 1e-6
# A near-copy shares this much of a feature's variance within classes, and beside that feature
# keeps less than the second share of its own D².
_NEAR_COPY, _LITTLE_LEFT = 0.8, 0.25
_ROUNDING = 1e-9


@record("panel.scale")
@dataclass(frozen=True, eq=False)
class BoundedScale:
    """tanh(ln(1 + (x - centre) / unit) / width); -1 for an x too low to have a logarithm."""

    centre: FloatArray
    unit: FloatArray
    width: FloatArray

    @classmethod
    def of(cls, values: FloatArray, origin: float) -> BoundedScale:
        """`origin` is the least value of any feature: zero for counts and intensities."""
        mean = values.mean(axis=0)
        unit = (1 + _KNEE) * (mean - origin)
        logs = np.log1p((values - mean) / unit)
        # Centring on the geometric mean spares the formula a constant.
        shift = unit * np.expm1(logs.mean(axis=0))
        return cls(mean + shift, unit + shift, _CLIP * logs.std(axis=0))

    def apply(self, values: FloatArray) -> FloatArray:
        with np.errstate(divide="ignore"):
            return np.tanh(
                np.log1p(np.maximum((values - self.centre) / self.unit, -1)) / self.width
            )

    def take(self, columns: IntArray) -> BoundedScale:
        return BoundedScale(self.centre[columns], self.unit[columns], self.width[columns])


@dataclass(frozen=True, eq=False)
class Path:
    """Its first j features are the panel that asking for j would have given."""

    columns: IntArray
    scale: BoundedScale
    means: FloatArray  # (classes, features), on that scale
    covariance: FloatArray
    least: int  # the first so many features are in every panel

    def discriminant(self, size: int) -> tuple[FloatArray, FloatArray]:
        """LDA's weights (features, classes) and intercepts for the first `size` features."""
        size = max(size, self.least)
        means = self.means[:, :size].T
        weights = np.linalg.solve(self.covariance[:size, :size], means)
        return weights, -(means * weights).sum(axis=0) / 2

    def scores(self, x: Matrix, sizes: IntArray) -> FloatArray:
        """Log likelihoods, up to a constant in each row: (sizes, rows, classes)."""
        z = self.scale.apply(x.dense_in_order(self.columns))
        rules = (self.discriminant(size) for size in sizes)
        return np.stack(
            [z[:, : len(weights)] @ weights + intercepts for weights, intercepts in rules]
        )


def forward_path(x: Matrix, y: IntArray, varying: IntArray, length: int, held: IntArray) -> Path:
    """Those `held`, and then others up to `length` in all, never a copy of one that has entered."""
    members, origin = indicator(y, int(y.max()) + 1), float(x.stored().min())
    candidates = np.union1d(_screen(x, members, varying, origin, max(_CANDIDATES, length)), held)
    candidates = x.in_value_order(candidates)  # since ties go to the first
    values = x.dense_in_order(candidates)
    scale = BoundedScale.of(values, origin)
    z = scale.apply(values)
    means = (members / members.sum(axis=0)).T @ z
    # A widely spread feature is trusted more, as less of its spread is measurement noise.
    trust = np.clip(np.sqrt(scale.width / np.median(scale.width)), 1 / _MOST_TRUST, _MOST_TRUST)
    factors, diagonal = _factor_model((z - means[y]) * trust, max(len(y) - len(means), 1))
    factors, diagonal = factors / trust, diagonal / trust**2
    copies_of, shares = _copy_finder(z, means, y), members.mean(axis=0)
    first = np.flatnonzero(np.isin(candidates, held))
    path = _forward(copies_of, means, factors, diagonal, shares, max(length, len(held)), first)
    covariance = factors[:, path].T @ factors[:, path] + np.diag(diagonal[path])
    return Path(candidates[path], scale.take(path), means[:, path], covariance, len(held))


def _screen(
    x: Matrix, members: FloatArray, varying: IntArray, origin: float, size: int
) -> IntArray:
    """The features that best tell some class from the rest, with an equal share for each class.

    They are judged by their square roots, which tame skew cheaply.
    """
    if len(varying) <= size:
        return varying
    sums, squares = (each.take(varying, axis=-1) for each in _root_sums(x, members, origin))
    mean = sums.sum(axis=0) / len(members)
    excess = sums - np.outer(members.sum(axis=0), mean)
    merit = excess**2 * reciprocal(np.maximum(squares - len(members) * mean**2, 0))
    share = max(size // len(merit), 1)
    bar = np.partition(merit, -share, axis=1)[:, [-share]]
    # Single precision lets merits that are equal in exact arithmetic tie.
    best = (merit / np.maximum(bar, _ROUNDING)).max(axis=0).astype(np.float32)
    reached = x.in_value_order(varying[best >= np.partition(best, -size)[-size]])
    return reached[_largest(best[varying.searchsorted(reached)], size)]


def _root_sums(x: Matrix, members: FloatArray, origin: float) -> tuple[FloatArray, FloatArray]:
    """The square roots' sums by class, and their sums of squares, about some constant each."""
    if x.is_sparse:
        roots = x.mapped(lambda values, _: np.sqrt(values - origin) - np.sqrt(-origin)).stored()
        return members.T @ roots, roots.power(2).sum(axis=0)
    sums, squares = np.empty((members.shape[1], x.shape[1])), np.empty(x.shape[1])
    for part in x.column_slices():
        roots = x.dense(part) - origin
        np.sqrt(roots, out=roots)
        roots -= roots[0].copy()  # which keeps the digits of features that are far from the origin
        sums[:, part], squares[part] = members.T @ roots, row_norms(roots.T)
    return sums, squares


def _factor_model(residuals: FloatArray, df: int) -> tuple[FloatArray, FloatArray]:
    """The covariance within classes, as factors.T @ factors + diag(diagonal).

    The median is added to the diagonal, so that a variance that is small by chance wins no place.
    """
    root = residuals / np.sqrt(df)
    is_wide = root.shape[0] <= root.shape[1]
    values, vectors = np.linalg.eigh(root @ root.T if is_wide else root.T @ root)
    noise = _NOISE * np.median(values[-df:])
    values = np.maximum(values, _ROUNDING**2)
    loadings = vectors.T @ root if is_wide else vectors.T * np.sqrt(values)[:, None]
    factors = loadings * np.sqrt(np.clip(1 - noise / values, _KEPT, 1))[:, None]
    diagonal = np.maximum(row_norms(root.T) - row_norms(factors.T), 0)
    return factors, diagonal + max(np.median(diagonal), _LEAST_VARIANCE)


def _copy_finder(z: FloatArray, means: FloatArray, y: IntArray) -> Callable[[int], BoolArray]:
    """Which features say again what one has said, as a second probe for a gene does.

    The factor model would count them as independent measurements.
    """
    residuals, norms = z - means[y], np.sqrt(row_norms(z.T))
    unit = reciprocal(np.sqrt(row_norms(residuals.T)))
    residuals, contrasts = residuals * unit, (means - means.mean(axis=0)) * unit

    def copies_of(feature: int) -> BoolArray:
        is_exact = np.abs(z[:, feature] @ z) >= (1 - _ROUNDING) * norms[feature] * norms
        r = residuals[:, feature] @ residuals
        left = row_norms((contrasts - np.outer(contrasts[:, feature], r)).T)
        adds_little = left < _LITTLE_LEFT * (1 - r**2) * row_norms(contrasts.T)
        return is_exact | ((r**2 > _NEAR_COPY) & adds_little)

    return copies_of


def _forward(
    copies_of: Callable[[int], BoolArray],
    means: FloatArray,
    factors: FloatArray,
    diagonal: FloatArray,
    shares: FloatArray,
    length: int,
    held: IntArray,
) -> IntArray:
    """Greedily lower Σ π_a π_b exp(-D²_ab / 8) over pairs of classes; D is Mahalanobis's distance.

    Means and variances are kept conditional on the features so far, by one Cholesky row a step.
    """
    first, second = np.triu_indices(len(means), 1)
    log_overlap = np.log(shares[first] * shares[second])
    variances = row_norms(factors.T) + diagonal
    cholesky = np.zeros((min(length, len(diagonal)), len(diagonal)))
    free, path = np.ones(len(diagonal), dtype=bool), list[int]()
    while len(path) < length and (free.any() or len(path) < len(held)):
        options = np.setdiff1d(held, path) if len(path) < len(held) else np.flatnonzero(free)
        whitened = means[:, options] / np.sqrt(variances[options])
        short = _shortlist(whitened, first, second, np.exp(log_overlap - log_overlap.max()))
        left = (
            log_overlap[:, None] - (whitened[:, short][first] - whitened[:, short][second]) ** 2 / 8
        )
        loss = np.logaddexp.reduce(left)
        best = np.argmax(loss <= loss.min() + _ROUNDING)
        chosen, log_overlap = options[short[best]], left[:, best]

        deviation = np.sqrt(variances[chosen])
        row = (factors[:, chosen] @ factors - cholesky[:, chosen] @ cholesky) / deviation
        means, variances = means - np.outer(means[:, chosen] / deviation, row), variances - row**2
        cholesky[len(path)] = row
        path.append(chosen)
        free &= ~copies_of(chosen)
    return np.array(path, np.intp)


def _shortlist(
    whitened: FloatArray, first: IntArray, second: IntArray, overlap: FloatArray
) -> IntArray:
    """The features that lower the overlap most, to first order: no pair is scored by itself."""
    links = np.zeros((len(whitened), len(whitened)))
    links[first, second] = links[second, first] = overlap
    slope = (whitened * ((np.diag(links.sum(axis=0)) - links) @ whitened)).sum(axis=0)
    return _largest(slope.astype(np.float32), _SHORTLIST)


def _largest(values: FloatArray, count: int) -> IntArray:
    """The places, in order, of the `count` largest values. Ties go to the first."""
    count = min(count, len(values))
    bar = np.partition(values, -count)[-count]
    is_kept = values > bar
    is_kept[np.flatnonzero(values == bar)[: count - np.count_nonzero(is_kept)]] = True
    return np.flatnonzero(is_kept)
