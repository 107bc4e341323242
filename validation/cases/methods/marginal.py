"""Marginal Fisher analysis. Only its limiting case has a reference in R."""

from typing import Any

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import gaussian, naive
from ...problems import TIED, WIDE, WIDE_PRIORS, normal
from ..common import named

case = Catalogue()
_EIGENVECTORS = Tolerance(
    "relative", 1e-8, "An eigenvector loses digits as its eigenvalue nears the next one."
)
_SUMS = "scipy.linalg.eigh on sums over the graphs' edges"
_DECIMALS = TIED.changed(
    "tied tenths", "The tied problem, in tenths about 7.", lambda x: x / 10 + 7
)


def _scatters(t: Trial, penalty: str, k1: int, k2: int) -> list[np.ndarray]:
    """Sums over the edges of the intrinsic and the penalty graph. Ties for last place all count."""
    distances, rows = cdist(t.x, t.x).round(9), t.place

    def closest(owner: np.ndarray, same_class: bool, count: int) -> np.ndarray:
        allowed, edges = ((t.y[:, None] == t.y) == same_class) & (rows[:, None] != rows), set()
        allowed &= same_class | (distances > 0)
        for key in set(owner):
            own = allowed & (owner == key)[:, None]
            reach = np.sort(distances[own])[:count].max()
            edges |= {frozenset(pair) for pair in np.argwhere(own & (distances <= reach))}
        gaps = np.array([t.x[i] - t.x[j] for i, j in edges])
        return gaps.T @ gaps

    return [closest(rows, True, k1), closest(t.y if penalty == "class" else rows, False, k2)]


def fisher_score(y: np.ndarray, x: np.ndarray) -> float:
    """The between- over the within-class sum of squares."""
    fitted = np.stack([x[y == label].mean(axis=0) for label in y])
    return float(((fitted - x.mean(axis=0)) ** 2).sum() / ((x - fitted) ** 2).sum())


@case("MFA-1", Evidence.NAIVE, _SUMS, _EIGENVECTORS, WIDE, WIDE_PRIORS, TIED, _DECIMALS)
def eigenproblem(t: Trial) -> Checks:
    """The projection under each penalty graph, and the classifier on it."""
    (n, p), centre = t.x.shape, t.x.mean(axis=0)
    rank = min(p, n - 1)
    settings: list[dict[str, Any]] = [
        {},
        {"penalty": "sample", "ridge": 0.01, "n_components": 3},
        {"k1": 3, "k2": 2},
        {"k2": 1},
        {"k1": 99, "k2": 7, "penalty": "sample", "n_components": 1},
    ]
    for options in settings:
        penalty, name = options.get("penalty", "class"), named("mfa", options)
        k2 = options.get("k2", 20 if penalty == "class" else 5)
        within, between = _scatters(t, penalty, options.get("k1", 5), k2)
        epsilon = options.get("ridge", (rank / n) ** 2) * np.trace(within) / rank
        values, vectors = linalg.eigh(between, within + epsilon * np.eye(p))
        kept = min(options.get("n_components", 2 * len(t.classes)), np.linalg.matrix_rank(between))
        axes = naive.largest_positive((vectors / linalg.norm(vectors, axis=0))[:, ::-1][:, :kept])
        training, new = (t.x - centre) @ axes, (t.new - centre) @ axes
        sigmas = gaussian.shrunken(t.codes, training)[0]
        posteriors = naive.gaussian_posteriors(t.codes, training, sigmas, new, t.prior)
        scores = [fisher_score(t.y, rows) for rows in (t.x, training)]
        fit = t.fit("mfa", calibrate=False, groups=False, **options)
        yield Check(f"{name}: ε", epsilon, fit.epsilon)
        yield Check(f"{name}: eigenvalues", values[::-1][:kept], fit.eigenvalues)
        yield Check(f"{name}: projection", [axes, axes], [fit.projection, fit.params])
        yield Check(f"{name}: embedding", new, fit.transform(t.new))
        yield Check(f"{name}: Fisher scores", scores, fit.fisher_score)
        yield Check(f"{name}: posteriors", posteriors, fit.predict_proba(t.new))


_BALANCED = normal("three of 15", (15, 15, 15), 5, seed=13)


@case("MFA-1", Evidence.R, "MASS::lda", _EIGENVECTORS, _BALANCED)
def complete_graphs(t: Trial) -> Checks:
    """With every pair of rows as neighbours, and classes of one size, the axes are LDA's."""
    r = t.r(
        """fit <- MASS::lda(x, y)
list(axes = fit$scaling, posterior = predict(fit, new)$posterior)"""
    )
    options = {"k1": 99, "k2": 9999, "ridge": 1e-12, "n_components": 2, "calibrate": False}
    fitted, axes = t.fit("mfa", **options), r["axes"] / linalg.norm(r["axes"], axis=0)
    yield Check("axes, up to sign and length", axes, naive.signed_like(fitted.projection, axes))
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
