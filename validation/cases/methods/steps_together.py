"""Gaps among batches and among counts, panels of counts, and kinds of feature at a site."""

from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.rows import Rows

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...oracles import steps
from ...oracles.panel import NaivePanel
from ...oracles.witness import Watched, Witness
from ...problems import drawn_by_case, frozen_random

case = Catalogue()
_DEFINITION = "the definition, a row or a feature at a time"
_TABLES = drawn_by_case("tables with two flaws", "24 or 39 rows in two classes, and new rows.")
_CODES = np.arange(24) % 2


def _form(draw: int, x: np.ndarray) -> object:
    return sparse.csr_array(x) if draw % 2 else x


def _with_gaps(draw: int, x: np.ndarray) -> list[np.ndarray]:
    """In later draws, one class has more gaps."""
    chance = 0.1 + 0.25 * (draw >= 2) * np.resize(_CODES, len(x))[:, None]
    return np.split(np.where(frozen_random(draw).rand(*x.shape) < chance, np.nan, x), [24])


@case("PRE-2 PRE-4", Evidence.NAIVE, _DEFINITION, DIRECT, _TABLES)
def gaps_in_batches(_: Trial) -> Checks:
    """Gaps are filled from their own batch.

    Their number goes with the batch, and with the class within some batches. In two tables of
    three they are the lowest values. Fit a panel to every fourth.
    """
    batches = np.r_[np.repeat(range(5), [20, 11, 5, 2, 1]), 0, 0, 1, 1, 2, 3, 4]
    codes, (batch, new_batch) = np.arange(46) % 2, np.split(batches, [39])
    for draw in range(12):
        random = frozen_random(10 + draw)
        x = random.standard_normal((46, 30)) + draw % 3 * random.standard_normal((2, 30))[codes]
        shares = random.uniform(0, 0.2, (5, 1)) + random.choice([0, 0, 0, 0.1], (5, 2))
        chance = shares[batches, codes, None] + draw % 3 * 0.3 * (x < -0.8)
        chance[:39, :2], chance[39:, :2] = 0, 0.5  # two features have gaps only in new rows
        x += random.standard_normal((5, 30))[batches] / 2
        x, new = np.split(np.where(random.rand(46, 30) < chance, np.nan, x.round(3)), [39])
        size, training, tested = 4 * (draw % 4 == 0), x.copy(), new.copy()
        filled = steps.imputer(codes[:39], x, batch, size=size)
        for b in range(5):
            training[b == batch] = filled(x[b == batch], source=x[b == batch])
            tested[b == new_batch] = filled(new[b == new_batch], source=x[b == batch])
        expected = np.vstack(steps.aligned(codes[:39], training, batch, tested, new_batch))
        options = {"missing": "impute", "batch": batch, "max_features": size or None}
        fitted = Watched(codes[:39], _form(draw, x), **options)
        if size:  # whose new rows get no draws
            yield Check("a panel", expected[:39, fitted.results.required_features], fitted.training)
            continue
        found = fitted.stacked(_form(draw, new), batch=new_batch)
        yield Check(f"table {draw + 1}", expected, found)


@case("PRE-2 PRE-3", Evidence.NAIVE, f"{_DEFINITION}, and scipy.stats.binom", DIRECT, _TABLES)
def gaps_in_counts(_: Trial) -> Checks:
    """A missing count is drawn at its row's depth."""
    for draw in range(4):
        depths = 400 * (1 + 2 * np.resize(_CODES, 35))
        x, new = _with_gaps(draw, reads(frozen_random(20 + draw), depths, 40))
        if draw == 3:  # libraries of no read, and of one
            x[0], x[2] = 0 * x[0], 0 * x[2] + (np.arange(40) == 0)
        filled = steps.count_imputer(_CODES, x)
        expected = np.vstack(steps.libraries(_CODES, filled(x), filled(new)))
        fitted = Watched(_CODES, _form(draw, x), "counts", missing="impute")
        yield Check(f"table {draw + 1}", expected, fitted.stacked(_form(draw, new)))
        site = new[:, ::-1]
        fitted.results = fitted.results.adapt(site, mix="training")
        expected = steps.libraries(_CODES, filled(x), filled(site, site))[1]
        yield Check(f"table {draw + 1}: at another site", expected, fitted.prepared(site))


@case("PRE-3 PRE-4", Evidence.NAIVE, f"{_DEFINITION}, and scipy.stats", DIRECT, _TABLES)
def hidden_depth(_: Trial) -> Checks:
    """Depth that is tied to class only in its spread, or only within batches, is thinned too."""
    random = frozen_random(30)
    depths = np.resize([600, 300, 600, 1200], 35) + random.randint(0, 50, 35)
    x, new = np.split(reads(random, depths, 60), [24])
    fitted = Watched(_CODES, x, "counts")
    yield Check("thinned counts", np.vstack(steps.libraries(_CODES, x, new)), fitted.stacked(new))
    finding = fitted.results.checks.loc["depth", "finding"]
    yield Check("the check names that class", True, "varies most in '1'" in finding)
    batch = np.repeat([0, 1], 12)
    for name, codes, depths in (
        ("hidden by the mix", np.repeat([0, 1, 0, 1], [3, 9, 9, 3]), [300, 600, 900, 1800]),
        ("opposite", np.repeat([0, 1, 0, 1], 6), [300, 900, 900, 300]),
    ):
        random = frozen_random(32)
        x = reads(random, np.array(depths)[2 * batch + codes] + random.randint(0, 50, 24), 60)
        fitted = Watched(codes, x, "counts", batch=batch)
        thinned = steps.libraries(codes, x, x, batch=batch)[0]
        yield Check(name, steps.aligned(codes, thinned, batch, thinned, batch)[0], fitted.training)
        finding = fitted.results.checks.loc["depth", "finding"]
        yield Check(f"{name}: the check", True, "tied to class within batches" in finding)


@case("PRE-3", Evidence.INVARIANT, "the same reads, given as counts", DIRECT, _TABLES)
def other_forms(_: Trial) -> Checks:
    """Reads that were scaled or logged are thinned as their counts are.

    Give the first three forms again, as sparse matrices with gaps.
    """
    random = frozen_random(33)
    counts = reads(random, np.resize([1500, 4000], 35) + random.randint(0, 200, 35), 600)
    shares, lengths = counts / counts.sum(axis=1, keepdims=True), random.lognormal(7, 0.6, 600)
    gaps = np.where(random.rand(*counts.shape) < 0.02, np.nan, 0)

    def prepared(x: Any, **options: Any) -> np.ndarray:
        return Watched(_CODES, x[:24], "counts", **options).stacked(x[24:])

    expected, filled = prepared(counts), prepared(counts + gaps, missing="impute")
    for name, x in {
        "proportions": shares,
        "log CPM": np.log2(1 + 1e6 * shares),
        "TPM": 1e6 * shares / lengths / (shares / lengths).sum(axis=1, keepdims=True),
        "centred log ratios": np.log1p(counts) - np.log1p(counts).mean(axis=1, keepdims=True),
    }.items():
        yield Check(name, expected, prepared(x))
        # A filled zero of a log ratio is inexact, which seeds other draws.
        if name != "centred log ratios":
            found = prepared(_form(1, x + gaps), missing="impute")
            yield Check(f"{name}, with gaps", filled, found)
    for unit in (1e-6, 2, 10):
        yield Check(f"counts times {unit}", expected, prepared(unit * counts))
    yield Check("log counts in other units", expected, prepared(np.log10(1 + 0.37 * counts)))
    # Filtering leaves rows without a zero, and with few of their least count.
    deep = random.poisson(np.outer(np.resize([1, 2], 35), random.uniform(9, 30, 600))) + 1.0
    voom = np.log2(1e6 * (deep + 0.5) / (deep.sum(axis=1, keepdims=True) + 1))
    yield Check("voom, after filtering", prepared(deep), prepared(voom))
    unseen = (prepared(np.c_[x, np.full(35, np.nan)], missing="impute") for x in (deep, voom))
    yield Check("a feature never seen gets no reads", *unseen)
    thin = np.pad(counts + gaps, [(0, 0), (0, 900)])
    found = prepared(sparse.csr_array(thin), missing="impute")
    yield Check("mostly zeros, with gaps", prepared(thin, missing="impute"), found)
    # Unasked, the default thins scaled reads and leaves them on their scale.
    default = hs.fit(_CODES, 1e6 * shares[:24], groups=False).fitted
    yield Check("features that one thinned value needs", range(600), default.inputs(np.arange(1)))
    thinned = np.expm1(expected[24:])
    found = default.prepare(Rows(Matrix(1e6 * shares[24:]))).x.dense()
    yield Check("CPM, by default", 1e6 * thinned / thinned.sum(axis=1, keepdims=True), found)


@case("PRE-3", Evidence.NAIVE, "whole matrices, inverted for each candidate", DIRECT, _TABLES)
def panel_of_counts(_: Trial) -> Checks:
    """A panel of counts is scaled by the features whose total is the steadiest share.

    They are among the 200 that most rows have, and a patient who lacks one gets no call.
    """
    for draw, (ratio, size) in enumerate(((1, 5), (2, 5), (1, 5), (3, 30))):
        depths = ratio**_CODES
        x = reads(frozen_random(40 + draw), 4000 * depths, 260)
        x[:, 1:9] *= 1 + _CODES[:, None]
        x[:, -50:] = depths[:, None] * (x[:, -50:] > 0)  # steady, but rare
        if draw == 1:  # libraries of no read, and of one
            x[0], x[2] = 0, np.arange(260) == 0
        if draw == 2:  # a feature of one read or two, and 60 that just miss being among the 200
            x[:, 9], x[:, 200:] = 1 + np.arange(24) // 12, np.c_[:24] % 10 == np.arange(60) % 10
        counts, reference = steps.thinned_libraries(_CODES, x, x, is_capped=False)[0], list[int]()
        counts = counts[counts.any(axis=1)]
        common = sorted(range(260), key=lambda j: (-sum(counts[:, j] > 0), -counts[:, j].sum()))
        while len(reference) < max(1, size // 10):
            totals = {j: counts[:, [*reference, j]].sum(axis=1).clip(1) for j in common[:200]}
            spreads = {j: np.log(own / counts.sum(axis=1)).std() for j, own in totals.items()}
            reference.append(min(spreads.keys() - reference, key=spreads.__getitem__))
        training, new = steps.libraries(_CODES, x, x, reference)
        varying = np.flatnonzero(np.ptp(training, axis=0) > 1e-9)
        order = NaivePanel(_CODES, training[:, varying], training.min()).order
        markers = np.sort(varying[order(size - len(reference))])
        fitted = Watched(_CODES, x, "counts", max_features=size)
        required = fitted.results.required_features
        yield Check(f"table {draw + 1}: features", np.union1d(markers, reference), required)
        found = fitted.stacked(x[:, required])
        yield Check(f"table {draw + 1}: values", np.vstack([training, new])[:, markers], found)
    panel = hs.fit(_CODES, x, max_features=30, missing="impute", preprocess=["counts"])
    reasons = panel.unlike(np.where(np.eye(260), np.nan, x[0]))
    yield Check("gaps that stop a call", sorted(reference), np.flatnonzero(reasons != ""))


@case("PRE-4", Evidence.NAIVE, _DEFINITION, DIRECT, _TABLES)
def kinds_at_a_site(_: Trial) -> Checks:
    """A site's skewed amounts are only multiplied, and an indicator is left as it is.

    The features' SDs are 0.49 and 0.51 of their means in training, and at the site 0.24 and 0.26.
    The fifth has a negative value in training, and the sixth at the site. The seventh is 0 or 1.
    """
    x, new = np.split(frozen_random(51).uniform(size=(36, 7)), [24])
    x, new = (
        level * (1 + shares * (rows - rows.mean(axis=0)) / rows.std(axis=0))
        for rows, level, shares in (
            (x**2, 1, [0.49, 0.51, 0.51, 0.51, 2, 0.6, 1]),
            (new**2, 3, [0.5, 0.5, 0.24, 0.26, 0.5, 2, 1]),
        )
    )
    x[:, 6], new[:, 6] = x[:, 6] > 1, new[:, 6] > 1
    fitted = hs.fit(_CODES, x, "nsc", threshold=0)
    faulty, moved = new.copy(), new[2:].copy()
    faulty[[0, 1], [0, 4]] = 9999  # two wild cells, for which their features' medians stand in
    new[[0, 1], [0, 4]] = np.median(faulty[:, [0, 4]], axis=0)
    moved[:, :6] = steps.at_site(x[:, :6], new[:, :6], new[2:, :6], multiplied=[1, 3])
    expected = fitted.predict_proba(moved, allow_shift=True)
    found = fitted.adapt(faulty, mix="training").predict_proba(new[2:])
    differences = (np.diff(np.log(each[1] / each[0])) for each in (expected, found))
    yield Check("differences in the rows' log odds", *differences)


@case("PRE-4", Evidence.NAIVE, _DEFINITION, DIRECT, _TABLES)
def batches_that_folds_lack(_: Trial) -> Checks:
    """Where an inner fold keeps under two rows of a batch, all its rows set that batch's lines."""
    batch, witness = np.repeat(range(4), [2, 3, 5, 14]), Witness()
    x, groups = frozen_random(52).standard_normal((24, 5)) + batch[:, None], np.arange(24) // 4
    hs.fit(_CODES, x, "lda", batch=batch, groups=groups, preprocess=[witness], calibrate=True)
    expected = steps.aligned(0 * _CODES, x, batch, x, batch)[0]  # with no class effect
    for own in (groups == group for group in range(6)):
        known = own & (np.bincount(batch[~own], minlength=4)[batch] > 1)
        kept = _CODES[~own], x[~own], batch[~own]
        expected[known] = steps.aligned(*kept, x[known], batch[known])[1]
    found = np.vstack(witness.applied[:6])
    yield Check("held-out rows", np.sort(expected, axis=0), np.sort(found, axis=0))


@case("PRE-1", Evidence.INVARIANT, "the whole sample's prepared rows", EXACT, _TABLES)
def shared_by_inner_folds(_: Trial) -> Checks:
    """Inner folds redo each step, but for those that the manual says they share."""
    counts = reads(frozen_random(53), 400 * (1 + 2 * np.resize(_CODES, 35)), 40)
    counts[1, 1] = 0.5  # the least value, which sets the floor of the logarithms
    even, uneven = (_with_gaps(draw, counts)[0] for draw in (0, 2))
    for name, x, before, is_shared in (
        ("medians, and logarithms", even, ["log"], True),
        ("draws", uneven, [], False),
        ("thinned counts, with draws", uneven, ["counts"], True),
        ("standardising", even, ["standardize"], False),
    ):
        witness = Witness()
        options: dict[str, Any] = {"missing": "impute", "groups": False, "folds": 3}
        hs.fit(_CODES, x, "nsc", preprocess=[*before, witness], **options)
        whole, rows = witness.fitted[0], np.vstack(witness.fitted[1:4])
        yield Check(name, is_shared, all((row == whole).all(axis=1).any() for row in rows))
