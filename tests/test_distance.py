import numpy as np
import pytest
from helpers import assert_close, class_covariances, problem, refit_posteriors
from scipy import special
from scipy.spatial.distance import cdist, pdist

import hdlssstat as hs
from hdlssstat.errors import OptionError, UndefinedError

GOOD = [(15, 25, 82), (20, 20, 88), (18, 30, 75), (25, 15, 90), (22, 22, 85)]
BAD = [(8, 55, 50), (10, 48, 58), (6, 60, 45), (12, 42, 62), (9, 50, 55)]


@pytest.mark.parametrize("method", ["distance", "lda"])
def test_the_credit_example(method):
    fitted = hs.fit(["1 good"] * 5 + ["2 bad"] * 5, GOOD + BAD, method)
    assert_close(fitted.discriminant_function, [0.23706799, 0.99880692, 1.6500603], 5e-8)
    assert_close(fitted.cutoff, 153.94786, 5e-6)
    assert_close(fitted.predict_proba([16, 35, 70])["1 good"], 0.5763214438, 5e-11)
    assert (fitted.resubstitution().n_errors, fitted.loo().n_errors) == (0, 1)
    assert "Fewer than 5 rows for each of the 3 features" in " ".join(fitted.summary().notes)


def leading_inverse(covariance, count):
    values, vectors = np.linalg.eigh(covariance)
    return vectors[:, -count:] / values[-count:] @ vectors[:, -count:].T


def pinv(covariance):
    return np.linalg.pinv(covariance, 1e-10)


def weighted(covariance):
    roots = np.sqrt(np.arange(len(covariance)))
    shrunk = 0.7 * covariance + 0.3 * np.diag(covariance.diagonal())
    return np.linalg.inv(shrunk) * np.outer(roots, roots)


@pytest.mark.parametrize("p", [4, 40])
@pytest.mark.parametrize(
    ("options", "precision"),
    [
        ({"shrinkage": 0}, lambda own, pooled: pinv(pooled)),
        ({"shrinkage": 0, "covariance": "separate"}, lambda own, pooled: pinv(own)),
        ({"covariance": "identity"}, lambda own, pooled: np.eye(len(own))),
        ({"covariance": "diagonal"}, lambda own, pooled: np.diag(1 / pooled.diagonal())),
        ({"components": 3}, lambda own, pooled: leading_inverse(pooled, 3)),
        ({"shrinkage": 0.3, "weights": ...}, lambda own, pooled: weighted(pooled)),
        ({"kernel": "linear"}, lambda own, pooled: np.eye(len(own))),
    ],
)
def test_distances_follow_their_formulas(p, options, precision):
    options = {name: np.arange(p) if value is ... else value for name, value in options.items()}
    y, x = problem(p=p)
    x *= np.linspace(1, 3, p)
    new = problem(p=p, seed=1)[1]
    separate, pooled = class_covariances(y, x)
    gaps = [new - x[y == k].mean(axis=0) for k in "abc"]
    expected = np.column_stack(
        [(d @ precision(s, pooled) * d).sum(axis=1) for d, s in zip(gaps, separate, strict=True)]
    )
    fitted = hs.fit(y, x, "distance", **options)
    assert_close(fitted.distances(new), expected, 1e-9)
    textbook = hs.fit(y, x, "distance", calibrate=False, **options)
    assert_close(textbook.predict_proba(new), special.softmax(-expected / 2, axis=1), 1e-9)
    refits = refit_posteriors(y, x, method="distance", **options)
    assert_close(fitted.loo().posterior, refits)
    assert "Error rate" in str(fitted.summary())


def test_priors_count_only_when_given():
    x, y = [0, 1, 2, 4, 6], list("AAABB")
    assert_close(hs.fit(y, x, "distance").predict_proba([3]), [[0.5, 0.5]])
    assert_close(hs.fit(y, x, "distance", priors=[0.9, 0.1]).predict_proba([3]), [[0.9, 0.1]])


@pytest.mark.parametrize("form", ["identity", "diagonal"])
def test_the_bias_correction(form):
    y, x = problem()
    separate, pooled = class_covariances(y, x)
    scale = pooled.diagonal() if form == "diagonal" else 1
    bias = [(s.diagonal() / scale).sum() / n for s, n in zip(separate, (9, 7, 8), strict=True)]
    plain, corrected = (
        hs.fit(y, x, "distance", covariance=form, correct_bias=flag) for flag in (False, True)
    )
    assert_close(corrected.distances(x), plain.distances(x) - bias)


def test_boxs_m_chooses(iris):
    assert hs.fit(*iris, "distance", covariance="test").covariance == "separate"
    x = np.random.default_rng(0).normal(size=(20, 2))
    alike = hs.fit(np.repeat([0, 1], 20), np.vstack([x, x + 1]), "distance", covariance="test")
    assert alike.covariance == "pooled"
    wide = hs.fit(*problem(), "distance", covariance="test")
    assert "cannot be run" in " ".join(wide.summary().notes)


@pytest.mark.parametrize("name", ["rbf", "laplacian", "polynomial", "function"])
def test_kernel_distances(name):
    y, x = problem(p=20)
    new = x[:5] + 0.5
    kernel = {
        "rbf": lambda a, b: np.exp(-((a - b) ** 2).sum() / np.median(pdist(x, "sqeuclidean"))),
        "laplacian": lambda a, b: np.exp(-np.abs(a - b).sum() / np.median(pdist(x, "cityblock"))),
        "polynomial": lambda a, b: (1 + a @ b / (x**2).sum(axis=1).mean()) ** 3,
        "function": lambda a, b: (a @ b) ** 2,
    }[name]
    expected = [
        cdist(new, new, kernel).diagonal()
        - 2 * cdist(new, x[y == k], kernel).mean(axis=1)
        + cdist(x[y == k], x[y == k], kernel).mean()
        for k in "abc"
    ]
    options = {"method": "distance", "kernel": kernel if name == "function" else name}
    fitted = hs.fit(y, x, **options)
    assert_close(fitted.distances(new), np.transpose(expected))
    assert_close(fitted.loo().posterior, refit_posteriors(y, x, **options))


def test_what_does_not_apply_is_refused():
    with pytest.raises(OptionError, match="no covariance to shrink"):
        hs.fit(*problem(), "distance", covariance="identity", shrinkage=0.5)
    with pytest.raises(OptionError, match="`kernel` takes no"):
        hs.fit(*problem(), "distance", covariance="separate", kernel="rbf")
    with pytest.raises(UndefinedError, match="two classes"):
        _ = hs.fit(*problem(), "distance").cutoff


@pytest.mark.parametrize("factor", [1e-12, 1e-3, 1e9])
def test_the_calibrated_euclidean_rule_has_no_units(factor):
    y, x = problem(shift=0.5)
    options = {"covariance": "identity", "priors": [0.5, 0.3, 0.2]}
    scaled = hs.fit(y, factor * x, "distance", **options).predict_proba(factor * (x + 0.3))
    assert_close(scaled, hs.fit(y, x, "distance", **options).predict_proba(x + 0.3), 1e-6)
