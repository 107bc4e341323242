"""Simulated problems, drawn again from their descriptions and the same stream of random numbers."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case
from ..studies.general import refuses

case = Catalogue()
_DRAWS = drawn_by_case("draws", "One draw from each generator by default, and one with options.")
_DESCRIPTIONS = "each generator's description, with NumPy's generator at the same seed"
Rows = Callable[[int, int], Any]  # from a class and a number of rows


def _agreement(name: str, data: Any, rows: Rows, classes: int, n: int, n_test: int) -> Checks:
    for part, size, y, x in (
        ("training", n, data.endog, data.exog),
        ("test", n_test, data.test_endog, data.test_exog),
    ):
        yield Check(
            f"{name}: {part} rows", np.concatenate([rows(k, size) for k in range(classes)]), x
        )
        yield Check(f"{name}: {part} labels", np.arange(classes * size) // size, y)


def _located(
    kinds: str, shift: float = 0, scale: float = 1, outliers: int = 0, p: int = 6, seed: int = 0
) -> Rows:
    random = np.random.default_rng(seed)
    direction = random.standard_normal(p)
    mean = shift * direction / np.sqrt(direction @ direction)
    root = np.linalg.cholesky(0.1 ** np.abs(np.subtract.outer(range(p), range(p))))
    draws: dict[str, Any] = {
        "n": random.standard_normal,
        "t": partial(random.standard_t, 5),
        "c": lambda size: random.chisquare(5, size) - 5,
    }
    spoilt = iter([outliers])

    def rows(k: int, count: int) -> np.ndarray:
        x = draws[kinds[k]]((count, p)) @ root.T
        far = slice(next(spoilt, 0))
        x[far] = (5 * scale - 4) * x[far] + 5 * mean
        return scale ** (k % 2) * x + (k >= len(kinds) / 2) * mean

    return rows


# Each class's distribution (normal, t or χ²), the shift, the scale and the outliers.
_SCENARIOS: dict[str, tuple[Any, ...]] = {
    "normal-location": ("nn", 6),
    "normal-scale": ("nn", 0, 1.1),
    "normal-both": ("nn", 6, 1.1),
    "t5-location": ("tt", 6),
    "t5-scale": ("tt", 0, 1.1),
    "t5-both": ("tt", 6, 1.1),
    "chi2-scale": ("cc", 0, 1.1),
    "normal-vs-t5": ("nt",),
    "four-normal": ("nnnn", 12, 1.1),
    "four-chi2": ("cccc", 12, 1.1),
    **{f"normal-scale-{count}-outliers": ("nn", 0, 1.1, count) for count in (3, 5, 7)},
    **{f"normal-location-{count}-outliers": ("nn", 6, 1, count) for count in (3, 7)},
    **{f"normal-both-{count}-outliers": ("nn", 6, 1.1, count) for count in (3, 7)},
}


@case("SIM-1", Evidence.NAIVE, _DESCRIPTIONS, DIRECT, _DRAWS)
def scenarios(_: Trial) -> Checks:
    """Classes that differ in location and scale, in each named scenario."""
    yield from _agreement(
        "default", hs.simulate.location_scale(), _located("nn", p=1000), 2, 50, 50
    )
    for name, settings in _SCENARIOS.items():
        data = hs.simulate.scenario(name, n=7, n_test=2, p=6, seed=3)
        rows = _located(*settings, seed=3)  # type: ignore[misc]
        expected = [rows(k, size) for size in (7, 2) for k in range(len(settings[0]))]
        yield Check(name, np.vstack(expected), np.vstack([data.exog, data.test_exog]))


def _shifted(random: Any, informative: int = 10, shift: float = 1, p: int = 1000) -> Rows:
    mean = np.r_[np.full(informative, shift), np.zeros(p - informative)]
    return lambda k, count: k * mean + random.standard_normal((count, p))


def _shaped(random: Any, p: int = 1000) -> Rows:
    return lambda k, count: (
        random.standard_t(5, (count, p)) / np.sqrt(5 / 3)
        if k
        else random.standard_normal((count, p))
    )


def _networks(
    random: Any, nodes: int = 40, modularity: float = 0.02, rewiring: float = 0.03
) -> Rows:
    pairs = [(i, j) for i in range(nodes) for j in range(i + 1, nodes)]
    template = random.random(len(pairs)) < 0.3

    def rows(k: int, count: int) -> np.ndarray:
        stack, (redrawing, drawing) = (
            np.zeros((count, nodes, nodes)),
            random.random((2, count, len(pairs))),
        )
        for place, (i, j) in enumerate(pairs):
            density = 0.3 + k * (modularity if 2 * i // nodes == 2 * j // nodes else -modularity)
            is_redrawn = redrawing[:, place] < 0.3 + k * rewiring
            stack[:, i, j] = np.where(is_redrawn, drawing[:, place] < density, template[place])
        return stack + stack.mT

    return rows


def _spirals(random: Any, noise: float = 0.15, padding: float = 3, p: int = 10) -> Rows:
    def rows(k: int, count: int) -> np.ndarray:
        turn = random.random(count)
        point = (k + 1) * (1 + turn) / 2 * np.exp(4j * np.pi * turn)
        curve = np.column_stack([point.real, point.imag, 2 * k + 2 * turn])
        curve += noise * random.standard_normal((count, 3))
        return np.hstack([curve, padding * random.standard_normal((count, p - 3))])

    return rows


@case("SIM-1", Evidence.NAIVE, _DESCRIPTIONS, DIRECT, _DRAWS)
def other_generators(_: Trial) -> Checks:
    """Sparse shifts, shapes, networks and spirals."""
    generators: list[tuple[str, Any, int, int, dict[str, Any]]] = [
        ("sparse_shift", _shifted, 2, 50, {"informative": 2, "shift": 3, "p": 4}),
        ("shape", _shaped, 2, 50, {"p": 1}),
        ("networks", _networks, 2, 50, {"nodes": 6, "modularity": 0.3, "rewiring": 0.7}),
        ("spirals", _spirals, 3, 100, {"noise": 2, "padding": 0.5, "p": 4}),
    ]
    for name, plain, classes, n, options in generators:
        draw = getattr(hs.simulate, name)
        yield from _agreement(name, draw(), plain(np.random.default_rng(0)), classes, n, n)
        data, rows = (
            draw(n=3, n_test=2, seed=4, **options),
            plain(np.random.default_rng(4), **options),
        )
        yield from _agreement(f"{name}, with options", data, rows, classes, 3, 2)


@case("SIM-1", Evidence.REFIT, "a fit to each draw", EXACT, _DRAWS)
def error_rates(_: Trial) -> Checks:
    """Test errors over repeated draws, and the limits of the generators' options."""
    draw = partial(hs.simulate.sparse_shift, informative=1, n=3, n_test=9, p=2)
    with warnings.catch_warnings(action="ignore", category=hs.errors.UnlikeRowWarning):
        expected = [
            np.mean(
                hs.fit(d.endog, d.exog, "rank").predict(d.test_exog, allow_shift=True)
                != d.test_endog
            )
            for d in (draw(seed=seed) for seed in range(4))
        ]
    errors = hs.simulate.error_rates(draw, method="rank")
    yield Check("the first four", expected, errors[:4])
    yield Check("draws by default", 100, len(errors))
    for name, option, accepted, refused in (
        ("location_scale", "outliers", 2, 3),
        ("location_scale", "classes", 4, 3),
        ("location_scale", "distribution", ("t5", "chi2"), ("t5",)),
        ("sparse_shift", "informative", 0, -1),
        ("networks", "nodes", 2, 1),
        ("networks", "modularity", 0, 0.31),
        ("networks", "rewiring", 0, 0.71),
        ("spirals", "p", 3, 2),
        ("spirals", "classes", 2, 1),
    ):
        small = partial(getattr(hs.simulate, name), n=2, n_test=0)
        yield Check(f"{name}, {option}={accepted}", 0, len(small(**{option: accepted}).test_endog))
        yield refuses(f"{name}, {option}={refused}", option, partial(small, **{option: refused}))
