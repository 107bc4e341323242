"""The simulated problems, drawn again from their descriptions and the same random numbers."""

import warnings
from functools import partial

import numpy as np
from study_helpers import assert_near

import hdlssstat as hs
from hdlssstat.validation.oracles.texts import refusal


def assert_drawn(data, rows, classes, n, n_test):
    for size, y, x in ((n, data.endog, data.exog), (n_test, data.test_endog, data.test_exog)):
        assert_near(x, np.concatenate([rows(k, size) for k in range(classes)]), 1e-10)
        assert_near(y, np.arange(classes * size) // size, 1e-10)


def located(kinds, shift=0, scale=1, outliers=0, p=6, seed=0):
    random = np.random.default_rng(seed)
    direction = random.standard_normal(p)
    mean = shift * direction / np.sqrt(direction @ direction)
    root = np.linalg.cholesky(0.1 ** np.abs(np.subtract.outer(range(p), range(p))))
    draws = {
        "n": random.standard_normal,
        "t": partial(random.standard_t, 5),
        "c": lambda size: random.chisquare(5, size) - 5,
    }
    spoilt = iter([outliers])

    def rows(k, count):
        x = draws[kinds[k]]((count, p)) @ root.T
        far = slice(next(spoilt, 0))
        x[far] = (5 * scale - 4) * x[far] + 5 * mean
        return scale ** (k % 2) * x + (k >= len(kinds) / 2) * mean

    return rows


# Each class's distribution (normal, t or χ²), the shift, the scale and the outliers.
SCENARIOS = {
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


def test_each_named_scenario():
    assert_drawn(hs.simulate.location_scale(), located("nn", p=1000), 2, 50, 50)
    for name, settings in SCENARIOS.items():
        data = hs.simulate.scenario(name, n=7, n_test=2, p=6, seed=3)
        assert_drawn(data, located(*settings, seed=3), len(settings[0]), 7, 2)
    data = hs.simulate.scenario("normal-both", shift=2, p=6)  # which replaces the scenario's own
    assert_drawn(data, located("nn", 2, 1.1), 2, 50, 50)


def shifted_rows(random, informative=10, shift=1, p=1000):
    mean = np.r_[np.full(informative, shift), np.zeros(p - informative)]
    return lambda k, count: k * mean + random.standard_normal((count, p))


def shaped(random, p=1000):
    draws = random.standard_normal, lambda size: random.standard_t(5, size) / np.sqrt(5 / 3)
    return lambda k, count: draws[k]((count, p))


def networks(random, nodes=40, modularity=0.02, rewiring=0.03):
    pairs = [(i, j) for i in range(nodes) for j in range(i + 1, nodes)]
    template = random.random(len(pairs)) < 0.3

    def rows(k, count):
        stack = np.zeros((count, nodes, nodes))
        redrawing, drawing = random.random((2, count, len(pairs)))
        for place, (i, j) in enumerate(pairs):
            density = 0.3 + k * (modularity if 2 * i // nodes == 2 * j // nodes else -modularity)
            is_redrawn = redrawing[:, place] < 0.3 + k * rewiring
            stack[:, i, j] = np.where(is_redrawn, drawing[:, place] < density, template[place])
        return stack + stack.mT

    return rows


def spirals(random, noise=0.15, padding=3, p=10):
    def rows(k, count):
        turn = random.random(count)
        point = (k + 1) * (1 + turn) / 2 * np.exp(4j * np.pi * turn)
        curve = np.column_stack([point.real, point.imag, 2 * k + 2 * turn])
        curve += noise * random.standard_normal((count, 3))
        return np.hstack([curve, padding * random.standard_normal((count, p - 3))])

    return rows


def test_sparse_shifts_shapes_networks_and_spirals():
    generators = [
        ("sparse_shift", shifted_rows, 2, 50, {"informative": 2, "shift": 3, "p": 4}),
        ("shape", shaped, 2, 50, {"p": 1}),
        ("networks", networks, 2, 50, {"nodes": 6, "modularity": 0.3, "rewiring": 0.7}),
        ("spirals", spirals, 3, 100, {"noise": 2, "padding": 0.5, "p": 4}),
    ]
    for name, plain, classes, n, options in generators:
        draw = getattr(hs.simulate, name)
        assert_drawn(draw(), plain(np.random.default_rng(0)), classes, n, n)
        data = draw(n=3, n_test=2, seed=4, **options)
        assert_drawn(data, plain(np.random.default_rng(4), **options), classes, 3, 2)


def test_error_rates_and_the_limits_of_the_options():
    draw = partial(hs.simulate.sparse_shift, informative=1, n=3, n_test=9, p=2)
    errors = hs.simulate.error_rates(draw, method="rank")
    for seed in range(4):
        data = draw(seed=seed)
        with warnings.catch_warnings(action="ignore", category=hs.errors.UnlikeRowWarning):
            calls = hs.fit(data.endog, data.exog, "rank").predict(data.test_exog, allow_shift=True)
        assert errors[seed] == np.mean(calls != data.test_endog)
    assert len(errors) == 100
    serial = hs.simulate.error_rates(partial(hs.simulate.scenario, "t5-scale"), 3, method="rank")
    assert_near(hs.simulate.error_rates("t5-scale", 3, n_jobs=2, method="rank"), serial)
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
        assert len(small(**{option: accepted}).test_endog) == 0
        assert option in refusal(partial(small, **{option: refused}))
