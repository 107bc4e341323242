"""Where arithmetic is hard: the smallest studies, bad conditioning, and the shared routines."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, sparse, special, stats
from scipy.spatial.distance import cdist

import hdlssstat as hs
from hdlssstat.numerics import arrays, hashing, ranks
from hdlssstat.numerics.distances import distances_between, distances_within
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.newton import minimise
from hdlssstat.numerics.residuals import Residuals

from ...agreement import DIRECT, EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive, precise
from ...oracles.gaussian import class_means
from ...oracles.limits import lowered, small_blocks
from ...problems import MOSTLY_ZEROS, SMALL, UNBALANCED, drawn_by_case, frozen_random, typed
from ..common import AFRESH, Setting, named

case = Catalogue()
_TINY = drawn_by_case("tiny classes", "Two or three classes of 2 to 4 rows, in 1 or 3 features.")
_LINE = typed(
    "a line", "A = −2, 0 and B = 0, 2, so the log odds of B are x.", [0], A=[-2, 0], B=[0, 2]
)
_THREE = typed(
    "three rows", "A = 0, B = 2, 6; a constant.", [1, -7, 3, -7], A=[[0, -7]], B=[[2, -7], [6, -7]]
)
_CROSS = typed("equal means", "A = ±1, ±3; B = ±2, ±4.", [1, 2], A=[1, -1, 3, -3], B=[2, -2, 4, -4])


@case("NSC-1 LDA-1 QDA-1 DST-1 RNK-1", Evidence.REFIT, AFRESH, REFITTED, _TINY)
def fewest_rows(_: Trial) -> Checks:
    """Each method's leave-one-out, with hardly a degree of freedom to spare."""
    settings: list[Setting] = [(name, {}) for name in ("lda", "qda", "distance", "rank")]
    settings += [("lda", {"shrinkage": 0}), ("nsc", {"threshold": 0.2})]
    for sizes, width in product([(2, 2), (2, 3), (4, 4), (2, 2, 3)], (1, 3)):
        y = np.repeat(range(len(sizes)), sizes)
        x = frozen_random(len(y)).standard_normal((len(y), width)).round(3) + y[:, None]
        prior = list(np.array(sizes) / len(y))
        for method, options in settings:
            bare: dict[str, Any] = options | {"calibrate": False}
            expected = naive.refitted(y, x, range(len(y)), method, prior, **bare)
            held = hs.fit(y, x, method, priors=prior, **bare).loo()
            yield Check(f"{sizes} in {width}: {named(method, options)}", expected, held.posterior)


@case("NSC-1 LDA-1 QDA-1 DST-1", Evidence.WORKED, "the formulas, by hand", DIRECT, _THREE)
def one_degree_of_freedom(t: Trial) -> Checks:
    """The least data that give a variance: three rows, or a pair in each class."""
    fit: Any = partial(hs.fit, calibrate=False, groups=False)
    # The pooled variance is 8, and centroids add s₀ = s to its root.
    for method, options, variance in (("lda", {}, 8), ("nsc", {"threshold": 0}, 32)):
        odds = 2 * np.exp(4 * (t.new[:, 0] - 2) / variance)
        found = fit(t.y, t.x, method, **options).predict_proba(t.new)
        yield Check(f"{method}: posteriors", odds / (1 + odds), found["B"])
    yield Check("R²", [4 / 7, 0], fit(t.y, t.x, "lda").univariate["r_squared"])
    found = fit(t.y, t.x, "distance", covariance="identity", correct_bias=True).distances(t.new)
    yield Check("d², less its bias", (t.new[:, :1] - [0, 4]) ** 2 - [8, 4], found)
    y, x, new = np.array([0, 0, 1, 1]), np.c_[[0, 1.5, 2, 6]], t.new[:, :1]
    for form in ("plug-in", "predictive"):
        expected = precise.gaussian_posteriors(y, x, new, np.ones(2), False, form)
        found = fit(y, x, "qda", shrinkage=0, prediction=form).predict_proba(new)
        yield Check(f"{form} QDA of pairs", expected, found)


@case("LDA-1 DST-1 NSC-1", Evidence.CONSTRUCTED, "symmetry", DIRECT, _CROSS)
def equal_means(t: Trial) -> Checks:
    """Where the class means coincide, a calibrated linear rule gives every row the same risks."""
    settings: list[Setting] = [("lda", {}), ("distance", {"covariance": "identity"})]
    for method, options in [*settings, ("nsc", {"threshold_scale": "adaptive"})]:
        found = t.fit(method, calibrate=True, groups=False, **options).predict_proba(t.new)
        yield Check(named(method, options), found.iloc[0], found.iloc[1])


@case("DEC-1", Evidence.WORKED, "the manual's rule, by hand", EXACT, _LINE)
def on_a_cutoff(t: Trial) -> Checks:
    """A risk that equals a cut-off reaches it, at each end of a grey zone too."""
    adapt = partial(t.fit("lda", calibrate=False, groups=False).adapt, positive="B")
    new = np.c_[[-1.001, -0.999, -0.001, 0, 0.001, 0.999, 1.001]]
    low, high = special.expit([-1, 1])
    for cutoff, expected in ((0.5, "AAABBBB"), ((low, 0.5), "A--BBBB"), ((0.5, high), "AAA---B")):
        calls = adapt(cutoff=cutoff).predict(new).astype(object).fillna("-")
        yield Check(f"calls at {np.round(cutoff, 2)}", expected, "".join(calls))


@case("CMP-1", Evidence.NAIVE, "Bonett and Price's formula", DIRECT, _LINE)
def few_discordant_rows(t: Trial) -> Checks:
    """The difference in sensitivity, for every pair of results on three cases."""
    fitted, y = t.fit("lda", calibrate=False, groups=False, positive="B"), list("AAABBB")

    def tested(hits: Any) -> Any:
        return fitted.evaluate(y, np.c_[[-1, -0.5, 0.2, *(1.5 * np.array(hits) - 0.7)]])

    for first, second in product([(0, 0, 0), (1, 0, 0), (0, 1, 1), (1, 1, 1)], repeat=2):
        gain, loss = (np.sum(np.subtract(first, second) == sign) for sign in (1, -1))
        centre, spread = (gain - loss) / 5, (gain + loss + 2) / 5
        half = stats.norm.ppf(0.975) * np.sqrt((spread - centre**2) / 5)
        expected = [(gain - loss) / 3, max(-1, centre - half), min(1, centre + half)]
        found = tested(first).compare(tested(second)).loc["sensitivity"]
        yield Check(f"{first} less {second}", expected, found[["difference", "lower", "upper"]])


_NINE_LOST = Tolerance(
    "relative", 1e-5, "A condition of 1e9 may cost 9 of a double's 16 digits, and rounding 2 more."
)
_STORED = Tolerance(
    "relative", 1e-3, "A double holds these values to 0.00006, and they differ by tenths."
)
_SHIFTED = UNBALANCED.changed(
    "offset by 1e9", "The unbalanced problem, with 1e9 added to every value.", lambda x: x + 1e9
)
_SQUEEZED = UNBALANCED.changed(
    "nearly collinear",
    "The unbalanced problem, with one feature so near another that the covariance's condition "
    "number is about 1e9.",
    lambda x: np.column_stack([x[:, :-1], x[:, 0] + 2 * 10**-4.5 * x[:, -1]]),
)
_SILICON = typed(
    "NIST SiRstv",
    "Resistivities from five instruments: NIST's Statistical Reference Dataset SiRstv.",
    [196],
    A=[196.3052, 196.1240, 196.1890, 196.2569, 196.3403],
    B=[196.3042, 196.3825, 196.1669, 196.3257, 196.0422],
    C=[196.1303, 196.2005, 196.2889, 196.0343, 196.1811],
    D=[196.2795, 196.1748, 196.1494, 196.1485, 195.9885],
    E=[196.2119, 196.1051, 196.1850, 196.0052, 196.2090],
)
_SIMON_LESAGE = typed(
    "NIST SmLs07",
    "Nine groups of 21 values with 13 constant leading digits: NIST's data set SmLs07.",
    [1e12],
    **{
        name: [(1e13 + tenths + step) / 10 for step in [0, *[-1, 1] * 10]]
        for name, tenths in zip("ABCDEFGHI", [4, *[3, 5] * 4], strict=True)
    },
)


def _certified(t: Trial, f: float, r_squared: float, residual_sd: float) -> Checks:
    fitted = t.fit("lda")
    table = fitted.univariate.iloc[0]
    yield Check("F", f, table["F"])
    yield Check("R²", r_squared, table["r_squared"])
    yield Check("residual SD", residual_sd, table["pooled_sd"])
    yield Check("F from Wilks' Λ", f, fitted.manova.loc["Wilks", "F"])


@case("NUM-2 TAB-1", Evidence.PUBLISHED, "NIST's certified values", DIRECT, _SILICON)
def lower_difficulty(t: Trial) -> Checks:
    """NIST's analysis of variance of lower difficulty."""
    return _certified(t, 1.18046237440255, 0.190999039051129, 0.104076068334656)


@case("NUM-2", Evidence.PUBLISHED, "NIST's certified values", _STORED, _SIMON_LESAGE)
def higher_difficulty(t: Trial) -> Checks:
    """NIST's analysis of variance of higher difficulty."""
    return _certified(t, 21, 0.482758620689655, 0.1)


def _gaussian(t: Trial) -> Checks:
    for method in ("lda", "qda"):
        expected = precise.gaussian_posteriors(t.codes, t.x, t.new, t.prior, method == "lda")
        yield Check(f"{method}: posteriors", expected, t.fit(method).predict_proba(t.new))


@case("NUM-2", Evidence.PRECISE, "mpmath", _NINE_LOST, _SHIFTED)
def far_from_origin(t: Trial) -> Checks:
    """Data whose leading digits are constant."""
    yield from _gaussian(t)
    expected = precise.centroid_posteriors(t.codes, t.x, t.new, t.prior, 0.5)
    yield Check("nsc: posteriors", expected, t.fit("nsc", threshold=0.5).predict_proba(t.new))
    yield Check("univariate F", precise.anova_f(t.codes, t.x), t.fit("lda").univariate["F"])


@case("NUM-2", Evidence.PRECISE, "mpmath", _NINE_LOST, _SQUEEZED)
def nearly_collinear(t: Trial) -> Checks:
    """Features that are nearly collinear."""
    yield from _gaussian(t)
    yield Check("Box's M", precise.box_m(t.codes, t.x)[0], t.fit("qda").box_m.statistic)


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
