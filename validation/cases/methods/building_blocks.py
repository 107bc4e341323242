"""The routines that the methods share, against NumPy's and SciPy's own."""

from typing import Any

import numpy as np
from scipy import optimize, sparse, stats
from scipy.spatial.distance import cdist

from hdlssstat.numerics import arrays, hashing, ranks
from hdlssstat.numerics.distances import distances_between, distances_within
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.newton import minimise
from hdlssstat.numerics.residuals import Residuals

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.gaussian import class_means
from ...oracles.limits import lowered, small_blocks
from ...problems import MOSTLY_ZEROS, SMALL, frozen_random

case = Catalogue()


def _algebra(t: Trial, form: Any) -> Checks:
    x, means, ones = Matrix(form(t.x)), class_means(t.codes, t.x), np.ones(t.x.shape[1])
    residuals = Residuals(x, t.codes, means + 1, t.codes + 1.0, ones)
    plain = (t.x - means[t.codes] - 1) * (t.codes + 1)[:, None]
    yield Check("products", (t.new - 1) @ plain.T, residuals.products(Matrix(t.new), ones))
    yield Check("combinations", t.x.T @ plain, residuals.combine(t.x.T))
    yield Check("a function of each cell", np.exp(t.x), x.mapped(lambda v, _: np.exp(v)).dense())
    gappy = Matrix(form(np.where(t.x == t.x.max(), np.nan, t.x)))
    yield Check("filled cells", t.x * (t.x < t.x.max()), gappy.filled_cells().toarray())
    yield Check("one gap filled", t.x, gappy.filled(t.x.max()).dense())
    yield Check("rows vary", [True, False], [x.varies(), x.take(np.array([1, 1])).varies()])
    copies = Matrix(form(np.tile(t.x[:, :2], 20))).in_value_order(np.arange(40))
    yield Check("copies keep their order", [2] * 19, np.diff(copies[:20]))
    yield Check("a third are zeros", True, Matrix(form(np.c_[0, 1, 1])).has_many_zeros)
    # Near copies, and whole numbers whose products a double cannot hold, would lose their digits.
    near = np.vstack([t.x, t.x[::3] * (1 + 1e-6)]) * 1000
    whole = np.rint(np.pi * 1e6 * t.x) + 6e7 * (t.codes[:, None] * (np.arange(t.x.shape[1]) == 0))
    for name, rows in (("near copies", near), ("whole numbers", whole)):
        exact, own = cdist(rows, rows, "sqeuclidean"), Matrix(form(rows))
        within = distances_within(own, "sqeuclidean")
        between = distances_between(own, Matrix(form(rows[::-1])), "sqeuclidean")[:, ::-1]
        for found in (within, between):
            yield Check(f"log distances, {name}", np.log1p(exact), np.log1p(found))
    yield Check("exact below 2⁵³", True, (within == exact)[exact < 2**53].all())


@case("NUM-1", Evidence.LIBRARY, "NumPy and scipy.spatial, on a dense array", DIRECT, MOSTLY_ZEROS)
def algebra(t: Trial) -> Checks:
    """Residuals, gaps and distances of a dense or a sparse table, whole or in small blocks."""
    for form in (np.array, sparse.csr_array):
        for size, limits in (("whole", lowered(_LONG_ROW=9)), ("in blocks", small_blocks())):
            with limits:
                checks = list(_algebra(t, form))
            for c in checks:
                yield Check(f"{form.__name__}, {size}: {c.quantity}", c.expected, c.actual)


@case("NUM-2", Evidence.LIBRARY, "NumPy, scipy.stats and scipy.optimize.nnls", DIRECT, SMALL)
def functions(t: Trial) -> Checks:
    """The package's quicker versions of standard functions."""
    values, tied = np.outer([-1, 1], np.geomspace(1e-3, 1e149, 40)), np.rint(t.x)
    yield Check("asinh", np.arcsinh(values), arrays.asinh(values))
    for count in (1, 2, 9):
        found = [arrays.percentile(t.x[0, :count], percent) for percent in (0, 30, 100)]
        yield Check(f"percentiles of {count}", np.percentile(t.x[0, :count], [0, 30, 100]), found)
    yield Check("midranks", stats.rankdata(tied, axis=0), ranks.column_ranks(tied))
    among = ranks.ranks_among(stats.rankdata(tied.T, axis=1), t.codes > 0)[:, t.codes > 0]
    yield Check("among some rows", stats.rankdata(tied[t.codes > 0], axis=0).T, among)
    sizes = np.geomspace(1e-60, 1e60, len(t.x))[:, None]
    largest = np.sign([max(row, key=abs) for row in t.x])
    yield Check("signs of the largest weights", largest, arrays.orient(sizes * t.x))
    uniform, trials, chance = np.meshgrid(np.arange(0.013, 1, 0.05), [1, 7, 40], [0.1, 0.5, 0.8])
    draws = hashing.binomial_quantiles(uniform.ravel(), trials.ravel(), chance.ravel())
    expected = stats.binom.ppf(np.where(chance > 0.5, 1 - uniform, uniform), trials, chance)
    yield Check("binomial draws, counted from the rarer side", expected.ravel(), draws)
    for seed in range(30):
        a, b = t.x[:, :12] + 3 * t.x[:, [12]], frozen_random(seed).standard_normal(len(t.x))

        def squares(w: Any, a: Any = a, b: Any = b) -> Any:
            return np.sum((a @ w - b) ** 2) / 2, lambda: (a.T @ (a @ w - b), a.T @ a)

        yield Check("bounded least squares", optimize.nnls(a, b)[0], minimise(squares, 0 * a[0]))
