"""What supports a list of selected features: their stability, and their q-values."""

from typing import Any

import numpy as np
from scipy import sparse, stats

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import differences
from ...oracles.splits import Observer
from ...oracles.witness import Witness
from ...problems import normal

case = Catalogue()
_GENES = normal("for selection", (8, 12, 10), 14, seed=57, shift=0.45)
_BY_FEATURE = "least squares on each feature's ranks and values, with scipy's distributions"


def _f_tests(codes: Any, x: Any) -> Any:
    return stats.f_oneway(*(x[codes == k] for k in set(codes))).pvalue


def _q_values(y: Any, x: Any, **options: Any) -> Any:
    """In the order of the columns."""
    fitted = hs.fit(y, x, "nsc", threshold=0, folds=2, **options)
    return fitted.selected_features["q_value"].sort_index()


@case("SEL-1", Evidence.NAIVE, _BY_FEATURE, DIRECT, _GENES)
def q_values(t: Trial) -> Checks:
    """All features count as tests, even those screened out; a group's rows in a class, as one."""
    expected = differences.q_values(t.codes, t.x)
    yield Check("beside a constant", expected, _q_values(t.y, np.c_[t.x, np.zeros(len(t.y))]))
    strongest = np.sort(np.argsort(_f_tests(t.codes, t.x))[:6])
    table = t.fit("lda", preprocess=[("screen", 6)]).selected_features
    yield Check("after screening", strongest, np.sort(table.index))
    yield Check("their q-values, least first", np.sort(expected[strongest]), table["q_value"])
    found = _q_values(t.y, 50 * np.exp(t.x / 4), preprocess=["log", ("screen", 6), "standardize"])
    yield Check("of logarithms, where a step takes them", expected[strongest], found)
    groups = np.arange(len(t.y)) // 3
    expected = differences.q_values(t.codes, t.x, groups)
    yield Check("in groups", expected, _q_values(t.y, t.x, groups=groups))


@case("SEL-1", Evidence.NAIVE, _BY_FEATURE, DIRECT, _GENES)
def awkward_q_values(t: Trial) -> Checks:
    """Skewed, tied and rare features, dense or sparse, in classes of unequal or tiny size."""
    rank = t.codes.argsort(kind="stable").argsort()
    for name, y, groups in (
        ("unequal", 1 * (t.codes > 0), None),
        ("in pairs", 1 * (t.codes > 0), rank // 2),
        ("tiny", np.digitize(rank, [2, 5]), None),
    ):
        z = stats.zscore(t.x) + np.outer(y < y.max(), np.resize([1, 4], 14))
        places = z.argsort(axis=0).argsort(axis=0)
        x = np.exp(z) * (places >= [0, 0, 2, 2, 5, 10, 15, 20, 22, 24, 25, 26, 27, 28])
        signed = np.ceil(x) * np.resize([1, 1, -1], 14)
        for kind, values in (("skewed", x), ("signed", signed), ("from −1 up", np.ceil(x) - 1)):
            expected = differences.q_values(y, values, groups)
            for form in (np.array, sparse.csr_array):
                found = _q_values(y, form(values), groups=False if groups is None else groups)
                yield Check(f"{name}, {kind}, as {form.__name__}", expected, found)


@case("SEL-1", Evidence.NAIVE, _BY_FEATURE, REFITTED, _GENES)
def q_values_in_batches(t: Trial) -> Checks:
    """With batches, the test is of class after batch."""
    pair = t.codes.argsort(kind="stable").argsort() // 2
    batch = np.where(pair % 4 == 3, t.codes, pair % 4)
    x, witness = np.c_[t.x + batch[:, None], np.zeros(len(t.y))], Witness()
    steps = hs.fit(t.y, x, "nsc", threshold=0, folds=2, batch=batch, preprocess=[witness])
    aligned = witness.prepared(steps, x, batch=batch)[:, :-1]
    for name, groups in (("rows", None), ("pairs", pair)):
        expected = differences.q_values(t.codes, aligned, groups, batch)
        yield Check(name, expected, _q_values(t.y, x, batch=batch, groups=groups))


@case("SEL-1", Evidence.CONSTRUCTED, "the features that were copied", DIRECT, _GENES)
def copied_features(t: Trial) -> Checks:
    """A lasso selects the first of two copies alone, and an elastic net selects both."""
    for ratio, copies in ((1, [0]), (0.5, [0, 1])):
        fitted = hs.fit(t.codes == 0, np.tile(t.x, 2), "logistic", penalty=0.05, l1_ratio=ratio)
        copy, feature = np.divmod(np.sort(fitted.required_features), 14)
        yield Check(f"l1_ratio={ratio}", np.repeat(copies, len(set(feature))), copy)


class _Selector(Observer):
    """It tells the package which columns it passes on."""

    def fit(self, x: Any, y: Any) -> Observer:
        self.width = x.shape[1]
        return super().fit(x, y)

    def get_support(self, indices: bool) -> Any:
        return np.arange(self.rows, self.width)


@case("SEL-1", Evidence.NAIVE, "F tests in each half that a fit was seen to get", DIRECT, _GENES)
def stability(t: Trial) -> Checks:
    """Stability is the share of 20 stratified half-samples in which a feature is selected."""
    observer = _Selector(len(t.y))
    fitted = hs.fit(t.y, observer.tagged(t.x), "lda", preprocess=[observer, ("screen", 5)])
    observer.seen()
    table = fitted.selected_features
    halves = [split.training for split in observer.seen() if len(split.training) < len(t.y)]
    yield Check("different halves", 20, len({tuple(half) for half in halves}))
    yield Check("class sizes", [t.counts / 2] * 20, [np.bincount(t.codes[half]) for half in halves])
    yield Check("halves that each row is in", [10] * len(t.y), np.bincount(np.concatenate(halves)))
    chosen = [np.argsort(_f_tests(t.codes[half], t.x[half]))[:5] for half in halves]
    shares = np.bincount(np.ravel(chosen), minlength=t.x.shape[1]) / 20
    yield Check("stability", shares[table.index - len(t.y)], table["stability"])
