"""Rank profiles where rounding, ties or tiny classes could change a rank."""

from typing import Any

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist

import hdlssstat as hs
from hdlssstat.numerics.matrix import Matrix

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...problems import SMALL, TIED, typed
from .profiles import DEFINITION, TINY_CLASSES, plain_posteriors, plain_profiles

case = Catalogue()
_TWO_PAIRS = typed(
    "two pairs", "A = 0, 1 and B = 4, 5; predict just above 2.5.", [2.500001], A=[0, 1], B=[4, 5]
)


def _profiles(fitted: Any, new: Any) -> np.ndarray:
    return np.vstack([fitted.profiles, fitted.transform(new, allow_shift=True)])


@case("RNK-3", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, TIED)
def ties(t: Trial) -> Checks:
    """Ties in Hamming distance, in stacks of matrices, and in decimals far from the origin."""
    expected = plain_posteriors(t, lambda a, b: np.count_nonzero(a != b))
    yield Check("Hamming", expected, t.fit("rank", metric="hamming").predict_proba(t.new))
    stacked = hs.fit(t.y, t.x.reshape(-1, 2, 3), "rank")
    yield Check("stack of matrices", expected, stacked.predict_proba(t.new.reshape(-1, 2, 3)))
    x, new = (1000 + np.tile(rows, 5) / 10 for rows in (t.x, t.new))
    actual = hs.fit(t.y, x, "rank").predict_proba(new)
    yield Check("tenths about 1,000", plain_posteriors(t, "sqeuclidean"), actual)


@case("RNK-3", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, TIED)
def ties_under_rounding(t: Trial) -> Checks:
    """Ties that rounding would split, and huge whole numbers that it would join."""
    x, new = (np.tile(rows, 5) for rows in (t.x, t.new))
    metric: Any
    change: Any
    for name, metric, change in (
        ("Manhattan, tenths about -1e6", "manhattan", lambda rows: rows / 10 - 1e6),
        ("tenths about -1e6", "sqeuclidean", lambda rows: rows / 10 - 1e6),
        ("Manhattan, tenths about 1e9", "manhattan", lambda rows: rows / 10 + 1e9),
        ("tenths about 1e9", "sqeuclidean", lambda rows: rows / 10 + 1e9),
        ("sparse tenths", "sqeuclidean", lambda rows: sparse.csr_array(rows / 10)),
        ("whole numbers about 2⁵¹", "sqeuclidean", lambda rows: rows + 2.0**51),
    ):
        expected = plain_profiles(t, metric.replace("manhattan", "cityblock"))
        fitted = hs.fit(t.y, change(x), "rank", metric=metric, groups=False)
        yield Check(name, np.vstack(expected), _profiles(fitted, change(new)))
    tenths = [cdist(rows / 10 + 0.3, t.x / 10 + 0.3, "cityblock") for rows in (t.x, t.new)]
    fitted = hs.fit(t.y, tenths[0], "rank", metric="precomputed")
    yield Check(
        "precomputed", np.vstack(plain_profiles(t, "cityblock")), _profiles(fitted, tenths[1])
    )
    x, new = (np.column_stack([rows, np.full(len(rows), 2)]) for rows in (t.x, t.new))
    exact = (cdist(rows, x, "correlation").round(10) for rows in (x, new))
    fitted = hs.fit(t.y, x / 10 + 1e6, "rank", metric="correlation")
    expected = naive.profiles(t.codes, *exact)
    yield Check("correlation", np.vstack(expected), _profiles(fitted, new / 10 + 1e6))


@case("RNK-1 GEN-5", Evidence.NAIVE, "the definition, in exact whole numbers", DIRECT, SMALL)
def close_pairs(t: Trial) -> Checks:
    """Rows in two clusters so far apart that inner products lose the distances within them."""
    x, new = (np.rint(10 * rows) for rows in (t.x, t.new))
    for rows in (x, new):
        rows[::2, 0] += 2e7
        rows[::2, 1:] = rows[::2, 1:] % 3
    expected = np.vstack(naive.profiles(t.codes, *(cdist(r, x, "sqeuclidean") for r in (x, new))))
    for name, form in (("dense", np.asarray), ("sparse", sparse.csr_array)):
        rows, others = (form(np.pad(values, [(0, 0), (0, 30)])) for values in (x, new))
        fitted = hs.fit(t.y, rows, "rank", groups=False)
        yield Check(name, expected, _profiles(fitted, others))


@case("RNK-1 RNK-3 EST-1", Evidence.NAIVE, DEFINITION, REFITTED, TINY_CLASSES)
def unusual_tables(t: Trial) -> Checks:
    """Unranked and asymmetric dissimilarities, with classes of one and two rows."""

    def uphill(a: np.ndarray, b: np.ndarray) -> float:
        return float((np.exp(a - b) - 1 - (a - b)).sum())

    for ours, theirs in (("correlation",) * 2, ("manhattan", "cityblock"), (uphill, uphill)):
        fitted = t.fit("rank", metric=ours, ranks=False)
        name = ours if isinstance(ours, str) else "a function"
        yield Check(name, np.vstack(plain_profiles(t, theirs, False)), _profiles(fitted, t.new))
    counted = hs.fit(t.y, t.x > 0, "rank", metric="hamming", ranks=False)
    within, between = (cdist(rows > 0, t.x > 0, "cityblock") for rows in (t.x, t.new))
    expected = np.vstack(naive.profiles(t.codes, within, between, False))
    yield Check("hamming", expected, _profiles(counted, t.new > 0))
    table, held = cdist(t.x, t.x, uphill), np.zeros((len(t.y), len(t.classes)))
    for row, others in enumerate(~np.eye(len(t.y), dtype=bool)):
        present, y = np.unique(t.codes[others], return_inverse=True)
        own = naive.profiles(y, table[others][:, others], table[[row]][:, others])
        held[row, present] = naive.profile_posteriors(y, *own, t.prior[present], len(present) + 2)
    given = hs.fit(t.y, table, "rank", metric="precomputed")
    yield Check("leave-one-out, precomputed", held, given.loo().posterior)
    yield Check("leave-one-out, a function", held, t.fit("rank", metric=uphill).loo().posterior)


@case("RNK-2", Evidence.REFIT, "a fit without each row", REFITTED, SMALL)
def one_far_row(t: Trial) -> Checks:
    """Leave-one-out with one far row: where all the others are equal, and in a class of two."""
    pair = np.where(np.arange(len(t.y)) < 2, 2, np.arange(len(t.y)) % 2)
    for name, y, others in (("the others equal", t.y, 0 * t.x), ("a class of two", pair, t.x)):
        fitted = hs.fit(y, np.vstack([t.x[0] + 9, others[1:]]), "rank", groups=False)
        refits = fitted.cross_validate(np.arange(len(y)))
        yield Check(name, refits.posterior[:1], fitted.loo().posterior[:1])


@case("RNK-2", Evidence.NAIVE, DEFINITION, REFITTED, _TWO_PAIRS)
def singular_profiles(t: Trial) -> Checks:
    """Profiles whose pooled covariance is singular get a small ridge."""
    training, new = plain_profiles(t, "sqeuclidean", False)
    scores = naive.profile_scores(t.codes, training, new, 4)
    actual = t.fit("rank", ranks=False, groups=False).predict_proba(t.new)
    yield Check("posteriors", special.softmax(scores, axis=1), actual)
    for unit in (1e-6, 1e6):
        fitted = hs.fit(t.y, unit * t.x, "rank", ranks=False, groups=False)
        yield Check(
            f"in units of {unit:g}",
            special.softmax(scores, axis=1),
            fitted.predict_proba(unit * t.new),
        )
    # Where one class's rows are all the same, the covariance lacks one direction only.
    x, new = np.array([[0], [0], [0], [1], [1.5]]), np.array([[0.62], [0.65]])
    y = np.array([0, 0, 0, 1, 1])
    own = naive.profiles(y, (x - x.T) ** 2, (new - x.T) ** 2, False)
    actual = hs.fit(y, x, "rank", ranks=False, groups=False).rule.log_scores(Matrix(new))
    expected = naive.profile_scores(y, *own, 4) + np.log([0.6, 0.4])
    yield Check("log odds, with one direction lacking", np.diff(expected), np.diff(actual))


@case("RNK-1 RNK-2 EST-1", Evidence.REFIT, "a new fit without each row", REFITTED, TIED)
def copies_left_out(t: Trial) -> Checks:
    """Leave-one-out among copies of rows, which tie with a row's rank against itself."""
    x = np.vstack([t.x[:-6], t.x[:6]])
    expected = naive.refitted(t.y, x, range(len(x)), "rank", t.prior)
    yield Check("posteriors", expected, hs.fit(t.y, x, "rank", groups=False).loo().posterior)


@case("RNK-2 GEN-3", Evidence.INVARIANT, "the plain fit", REFITTED, SMALL)
def profile_units(t: Trial) -> Checks:
    """Whether distance profiles count as singular does not depend on the data's units."""
    for pooling in (0, None):
        expected = t.fit("rank", ranks=False, pooling=pooling).predict_proba(t.new)
        for unit in (1e-6, 1e6):
            fitted = hs.fit(t.y, unit * t.x, "rank", ranks=False, pooling=pooling)
            yield Check(
                f"pooling {pooling}, times {unit:g}", expected, fitted.predict_proba(unit * t.new)
            )
