"""Marginal Fisher analysis. It has no reference in R, so the oracle is its dense eigenproblem."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...problems import UNEQUAL_PRIORS, WIDE

case = Catalogue()
_EIGENVECTORS = Tolerance(
    "relative", 1e-8, "An eigenvector loses digits as its eigenvalue nears the next one."
)
_K1, _K2, _COMPONENTS = 3, 7, 3


def _edges(t: Trial, penalty: str) -> tuple[set[frozenset[int]], set[frozenset[int]]]:
    """The intrinsic and the penalty graph."""
    distances, rows = cdist(t.x, t.x), range(len(t.y))
    pairs = sorted(((i, j) for i in rows for j in rows if i != j), key=lambda ij: distances[ij])

    def closest(owner: np.ndarray, same_class: bool, count: int) -> set[frozenset[int]]:
        allowed = [(i, j) for i, j in pairs if (t.y[i] == t.y[j]) == same_class]
        lists = ([pair for pair in allowed if owner[pair[0]] == key] for key in set(owner))
        return {frozenset(pair) for own in lists for pair in own[:count]}

    each_row = np.array(rows)
    return closest(each_row, True, _K1), closest(
        t.y if penalty == "class" else each_row, False, _K2
    )


def fisher_score(y: np.ndarray, x: np.ndarray) -> float:
    """The between- over the within-class sum of squares."""
    fitted = np.stack([x[y == label].mean(axis=0) for label in y])
    return float(((fitted - x.mean(axis=0)) ** 2).sum() / ((x - fitted) ** 2).sum())


@case(
    "MFA-1 MFA-2",
    Evidence.NAIVE,
    "scipy.linalg.eigh on sums over the graphs' edges",
    _EIGENVECTORS,
    UNEQUAL_PRIORS,
    WIDE,
)
def eigenproblem(t: Trial) -> Checks:
    """The projection under each penalty graph, and the classifier on it."""
    (n, p), centre = t.x.shape, t.x.mean(axis=0)
    rank = min(p, n - 1)
    for penalty, ridge in (("class", None), ("sample", 0.01)):
        gaps = (np.array([t.x[i] - t.x[j] for i, j in graph]) for graph in _edges(t, penalty))
        within, between = (gap.T @ gap for gap in gaps)
        epsilon = (ridge or (rank / n) ** 2) * np.trace(within) / rank
        values, vectors = linalg.eigh(between, within + epsilon * np.eye(p))
        axes = (vectors / linalg.norm(vectors, axis=0))[:, ::-1][:, :_COMPONENTS]
        training, new = (t.x - centre) @ axes, (t.new - centre) @ axes
        sigmas = [naive.covariances(t.codes, training)[1]] * len(t.classes)
        posteriors = naive.gaussian_posteriors(t.codes, training, sigmas, new, t.prior)
        scores = [fisher_score(t.y, rows) for rows in (t.x, training)]
        graphs = {"k1": _K1, "k2": _K2, "penalty": penalty}
        fit = t.fit("mfa", n_components=_COMPONENTS, ridge=ridge, calibrate=False, **graphs)
        both = [naive.signed_like(table, axes) for table in (fit.projection, fit.params)]
        yield Check(f"{penalty}: ε", epsilon, fit.epsilon)
        yield Check(f"{penalty}: eigenvalues", values[::-1][:_COMPONENTS], fit.eigenvalues)
        yield Check(f"{penalty}: projection, up to sign", [axes, axes], both)
        yield Check(f"{penalty}: embedding", new, naive.signed_like(fit.transform(t.new), new))
        yield Check(f"{penalty}: Fisher scores", scores, fit.fisher_score)
        yield Check(f"{penalty}: posteriors", posteriors, fit.predict_proba(t.new))
