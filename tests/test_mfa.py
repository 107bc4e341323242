import numpy as np
import pytest
from helpers import assert_close, problem
from scipy import linalg
from scipy.spatial.distance import cdist

import hdlssstat as hs


def plain_laplacians(y, x, k1, k2, penalty):
    n, distances = len(y), cdist(x, x)
    within, between = np.zeros((2, n, n))
    for i in range(n):
        nearest = np.argsort(distances[i])[1:]
        within[i, nearest[y[nearest] == y[i]][:k1]] = 1
        if penalty == "sample":
            between[i, nearest[y[nearest] != y[i]][:k2]] = 1
    for k in np.unique(y) if penalty == "class" else []:
        pairs = [(distances[i, j], i, j) for i in range(n) for j in range(n) if y[i] == k != y[j]]
        for _, i, j in sorted(pairs)[:k2]:
            between[i, j] = 1
    graphs = [np.maximum(graph, graph.T) for graph in (within, between)]
    return [np.diag(graph.sum(axis=1)) - graph for graph in graphs]


@pytest.mark.parametrize("penalty", ["class", "sample"])
@pytest.mark.parametrize("p", [6, 50])
@pytest.mark.parametrize("ridge", [None, 1e-3])
def test_against_the_dense_eigenproblem(penalty, p, ridge):
    y, x = problem(p=p)
    fitted = hs.fit(
        y, x, "mfa", n_components=4, k1=3, k2=6, penalty=penalty, ridge=ridge, calibrate=False
    )
    centred = x - x.mean(axis=0)
    within, between = (centred.T @ lap @ centred for lap in plain_laplacians(y, x, 3, 6, penalty))
    rank = min(p, len(y) - 1)
    epsilon = (ridge or (rank / len(y)) ** 2) * within.trace() / rank
    values, vectors = linalg.eigh(between, within + epsilon * np.eye(p))
    assert fitted.epsilon == pytest.approx(epsilon, rel=1e-12)
    np.testing.assert_allclose(fitted.eigenvalues, values[::-1][:4], rtol=1e-9)
    vectors = (vectors / np.linalg.norm(vectors, axis=0))[:, ::-1][:, :4]
    vectors *= np.sign((vectors * fitted.projection.to_numpy()).sum(axis=0))
    assert_close(fitted.projection, vectors, 1e-9)
    embedded = centred @ vectors
    assert_close(fitted.transform(x), embedded)
    assert_close(
        fitted.predict_proba(x), hs.fit(y, embedded, "lda", calibrate=False).predict_proba(embedded)
    )


def fisher_score(y, x):
    within = sum(((x[y == k] - x[y == k].mean(axis=0)) ** 2).sum() for k in np.unique(y))
    return ((x - x.mean(axis=0)) ** 2).sum() / within - 1


@pytest.mark.parametrize(("n_components", "gain"), [(None, 1.3), (2, 3)])
def test_the_spirals_fisher_score_rises(n_components, gain):
    data = hs.simulate.spirals()
    fitted = hs.fit(data.endog, data.exog, "mfa", n_components=n_components)
    before = fisher_score(data.endog, data.exog)
    after = fisher_score(data.endog, fitted.transform().to_numpy())
    assert_close(fitted.fisher_score, [before, after])
    assert after > gain * before


def test_asking_for_more_components_than_exist_is_noted():
    fitted = hs.fit(*problem(p=3), "mfa", n_components=5)
    assert fitted.transform().shape[1] == 3
    assert "Only 3 components" in " ".join(fitted.summary().notes)
