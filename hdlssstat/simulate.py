"""Simulated problems, each with a training and a test set.

`SCENARIOS` and `OUTLIER_SCENARIOS` follow Mo and Chen (arXiv:2306.15199). Their settings are
reconstructed from the paper's results, not read from it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hdlssstat.datasets import Dataset
from hdlssstat.errors import OptionError
from hdlssstat.inputs.arguments import choice, number, positive, whole, workers
from hdlssstat.models.registry import fit
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.procedure.workers import run_each

__all__ = [
    "OUTLIER_SCENARIOS",
    "SCENARIOS",
    "error_rates",
    "location_scale",
    "networks",
    "scenario",
    "shape",
    "sparse_shift",
    "spirals",
]

_NEIGHBOUR_CORRELATION = 0.1
_DRAWS: dict[str, Callable[[np.random.Generator, tuple[int, int]], FloatArray]] = {
    "normal": lambda random, size: random.standard_normal(size),
    "t5": lambda random, size: random.standard_t(5, size),
    "chi2": lambda random, size: random.chisquare(5, size) - 5,
}

SCENARIOS: dict[str, dict[str, Any]] = {
    "normal-location": {"shift": 6},
    "normal-scale": {"scale": 1.1},
    "normal-both": {"shift": 6, "scale": 1.1},
    "t5-location": {"distribution": "t5", "shift": 6},
    "t5-scale": {"distribution": "t5", "scale": 1.1},
    "t5-both": {"distribution": "t5", "shift": 6, "scale": 1.1},
    "chi2-scale": {"distribution": "chi2", "scale": 1.1},
    "normal-vs-t5": {"distribution": ("normal", "t5")},
    "four-normal": {"classes": 4, "shift": 12, "scale": 1.1},
    "four-chi2": {"classes": 4, "distribution": "chi2", "shift": 12, "scale": 1.1},
}
OUTLIER_SCENARIOS: dict[str, dict[str, Any]] = {
    f"{base}-{count}-outliers": {**SCENARIOS[base], "outliers": count}
    for base, counts in (
        ("normal-scale", (3, 5, 7)),
        ("normal-location", (3, 7)),
        ("normal-both", (3, 7)),
    )
    for count in counts
}


def scenario(name: str, **options: Any) -> Dataset:
    """Draw one of `SCENARIOS` or `OUTLIER_SCENARIOS`.

    Parameters
    ----------
    name : str
        The scenario.
    **options
        Those of `location_scale`.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.scenario("normal-scale", p=50).exog.shape
    (100, 50)
    """
    settings = SCENARIOS | OUTLIER_SCENARIOS
    return location_scale(**settings[choice("name", name, settings)] | options)


def error_rates(
    draw: str | Callable[..., Dataset], repeats: int = 100, *, n_jobs: int = 1, **options: Any
) -> FloatArray:
    """Repeat a simulation, and return the test error of each repeat.

    The data sets are `draw(seed=0)`, `draw(seed=1)` and so on. Each is fitted by `hs.fit`.

    Parameters
    ----------
    draw : str or callable
        A function such as `shape`, or the name of a scenario.
    repeats : int
        The number of draws.
    n_jobs : int
        Workers. Results do not depend on it.
    **options
        Those of `hs.fit`.

    Returns
    -------
    ndarray
        One error rate for each draw.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.error_rates("normal-scale", 3, method="rank").shape
    (3,)
    """
    task = partial(_test_error, partial(scenario, draw) if isinstance(draw, str) else draw, options)
    return np.array(run_each(task, range(whole("repeats", repeats)), workers(n_jobs), "Simulating"))


def _test_error(draw: Callable[..., Dataset], options: dict[str, Any], seed: int) -> float:
    data = draw(seed=seed)
    results = fit(data.endog, data.exog, **options)
    return results.evaluate(data.test_endog, data.test_exog, allow_shift=True).error_rate


def location_scale(
    distribution: str | Sequence[str] = "normal",
    *,
    shift: float = 0,
    scale: float = 1,
    classes: int = 2,
    outliers: int = 0,
    n: int = 50,
    n_test: int = 50,
    p: int = 1000,
    seed: int = 0,
) -> Dataset:
    """Classes that differ in their means, their spreads or both.

    Rows of the first class are A x, and rows of the second are `scale` A y + μ. The matrix A makes
    neighbouring features slightly correlated: A Aᵀ has entries 0.1^|r - c|.

    Parameters
    ----------
    distribution : {"normal", "t5", "chi2"}, or one for each class
        The distribution of the independent entries of x and y. They are not rescaled to unit
        variance, and "chi2" is χ²(5) - 5.
    shift, scale : float
        The length of μ, whose direction is random, and the second class's factor.
    classes : {2, 4}
        With 4, the classes are plain, scaled, shifted, and both scaled and shifted.
    outliers : int
        How many training rows of the first class become outliers. They get five times the second
        class's shift, and five times its excess scale.
    n, n_test : int
        Training and test rows in each class.
    p : int
        The number of features.
    seed : int
        Fixes the draw.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.location_scale(shift=6, classes=4, p=50).exog.shape
    (200, 50)
    """
    random, p = _generator(seed), whole("p", p)
    shift, scale = number("shift", shift), positive("scale", scale)
    layouts = {2: [(1, 0), (scale, 1)], 4: [(1, 0), (scale, 0), (1, 1), (scale, 1)]}
    if classes not in layouts:
        raise OptionError(f"`classes` must be 2 or 4, not {classes!r}.")
    names = [distribution] * int(classes) if isinstance(distribution, str) else list(distribution)
    if len(names) != classes or whole("outliers", outliers, 0) > whole("n", n):
        raise OptionError("Give one distribution, or one for each class, and at most n outliers.")
    direction = random.standard_normal(p)
    mean = shift * direction / np.linalg.norm(direction)

    def draw(k: int, rows: int) -> FloatArray:
        noise = _DRAWS[choice("distribution", names[k], _DRAWS)](random, (rows, p))
        factor, moved = layouts[classes][k]
        return factor * _autocorrelated(noise) + moved * mean

    data = _dataset(draw, int(classes), n, n_test)
    data.exog[: int(outliers)] = (5 * (scale - 1) + 1) * data.exog[: int(outliers)] + 5 * mean
    return data


def sparse_shift(
    *,
    informative: int = 10,
    shift: float = 1,
    n: int = 50,
    n_test: int = 50,
    p: int = 1000,
    seed: int = 0,
) -> Dataset:
    """Independent normal features, of which the first few are shifted in the second class.

    Parameters
    ----------
    informative : int
        How many features are shifted.
    shift : float
        The size of each shift, in standard deviations.
    n, n_test : int
        Training and test rows in each class.
    p : int
        The number of features.
    seed : int
        Fixes the draw.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.sparse_shift(n=30, p=200).exog.shape
    (60, 200)
    """
    random = _generator(seed)
    mean = number("shift", shift) * (
        np.arange(whole("p", p)) < whole("informative", informative, 0)
    )
    return _dataset(lambda k, rows: random.normal(k * mean, 1, (rows, len(mean))), 2, n, n_test)


def shape(*, n: int = 50, n_test: int = 50, p: int = 1000, seed: int = 0) -> Dataset:
    """Normal features against t(5) ones with the same mean and variance.

    Parameters
    ----------
    n, n_test : int
        Training and test rows in each class.
    p : int
        The number of features.
    seed : int
        Fixes the draw.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.shape(n=30, p=200).exog.shape
    (60, 200)
    """
    random, p = _generator(seed), whole("p", p)

    def draw(k: int, rows: int) -> FloatArray:
        return _DRAWS[("normal", "t5")[k]](random, (rows, p)) * np.sqrt((1, 3 / 5)[k])

    return _dataset(draw, 2, n, n_test)


def networks(
    *,
    nodes: int = 40,
    modularity: float = 0.02,
    rewiring: float = 0.03,
    n: int = 50,
    n_test: int = 50,
    seed: int = 0,
) -> Dataset:
    """Two classes of undirected networks, as stacks of adjacency matrices.

    All are noisy copies of one template of density 0.3: each pair of nodes is redrawn with
    probability 0.3. In the second class that probability is higher by `rewiring` (more spread),
    and redrawn edges are likelier by `modularity` within each half of the nodes, and less likely
    between the halves (another mean).

    Parameters
    ----------
    nodes : int
        The size of each network.
    modularity, rewiring : float
        The second class's difference in mean, and in spread.
    n, n_test : int
        Training and test rows in each class.
    seed : int
        Fixes the draw.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.networks(nodes=10).exog.shape
    (100, 10, 10)
    """
    random, nodes = _generator(seed), whole("nodes", nodes, 2)
    modularity, rewiring = (
        number("modularity", modularity, 0, 0.3),
        number("rewiring", rewiring, 0, 0.7),
    )
    first, second = np.triu_indices(nodes, 1)
    template = random.random(len(first)) < 0.3
    together = np.where((first < nodes / 2) == (second < nodes / 2), 1, -1)

    def draw(k: int, rows: int) -> FloatArray:
        redrawn = random.random((rows, len(first))) < 0.3 + k * rewiring
        fresh = random.random(redrawn.shape) < 0.3 + k * modularity * together
        stack = np.zeros((rows, nodes, nodes))
        stack[:, first, second] = stack[:, second, first] = np.where(redrawn, fresh, template)
        return stack

    return _dataset(draw, 2, n, n_test)


def spirals(
    *,
    classes: int = 3,
    noise: float = 0.15,
    padding: float = 3.0,
    n: int = 100,
    n_test: int = 100,
    p: int = 10,
    seed: int = 0,
) -> Dataset:
    """Nested three-dimensional spirals of growing radius and height.

    Parameters
    ----------
    classes : int
        The number of spirals.
    noise : float
        The standard deviation about each spiral.
    padding : float
        The standard deviation of the p - 3 features of pure noise that hide the spirals.
    n, n_test : int
        Training and test rows in each class.
    p : int
        The number of features.
    seed : int
        Fixes the draw.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.simulate.spirals().exog.shape
    (300, 10)
    """
    random, p = _generator(seed), whole("p", p, 3)
    noise, padding = number("noise", noise), number("padding", padding)

    def draw(k: int, rows: int) -> FloatArray:
        turn = random.random(rows)
        radius, angle = (1 + k) * (0.5 + turn / 2), 4 * np.pi * turn
        curve = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), 2 * (k + turn)])
        return np.hstack([random.normal(curve, noise), random.normal(0, padding, (rows, p - 3))])

    return _dataset(draw, whole("classes", classes, 2), n, n_test)


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole("seed", seed, 0))


def _dataset(draw: Callable[[int, int], FloatArray], classes: int, n: int, n_test: int) -> Dataset:
    """Classes 0, 1, ... in blocks of rows."""
    parts = []
    for rows in (whole("n", n), whole("n_test", n_test, 0)):
        parts += [
            np.repeat(np.arange(classes), rows),
            np.concatenate([draw(k, rows) for k in range(classes)]),
        ]
    return Dataset(*parts)


def _autocorrelated(noise: FloatArray) -> FloatArray:
    """Each row times the Cholesky factor of the correlation matrix, which is an AR(1) filter."""
    from scipy.signal import lfilter

    innovation = np.sqrt(1 - _NEIGHBOUR_CORRELATION**2)
    noise[:, 1:] *= innovation
    return lfilter([1], [1, -_NEIGHBOUR_CORRELATION], noise, axis=1)
