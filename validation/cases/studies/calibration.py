"""Calibration on held-out rows, against its definition and a general optimiser."""

import warnings
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import families
from ...oracles.calibration import NaiveCalibration, batch_offsets, refits
from ...oracles.gaussian import class_means
from ...oracles.measures import cutoff, log_odds
from ...oracles.witness import Witness
from ...problems import WIDE, WIDE_PRIORS, normal

case = Catalogue()
OPTIMISED = Tolerance(
    "absolute", 1e-6, "A quasi-Newton search finds a minimum to about half a double's digits."
)
BY_DEFINITION = "a new fit without each row or group, and the definition by scipy.optimize"
_NO_SIGNAL = normal("no signal", (9, 16), 30, seed=11, shift=0)
_SEPARATED = normal("separated", (5, 14), 30, seed=46, shift=2)
_PAIR = normal("a class of two", (2, 6, 11), 40, seed=64, shift=0.7)
_TENS = normal("ten families", (10, 20, 30), 12, seed=47, shift=0.5)
_IN_BATCHES = normal("three classes in batches", (7, 10, 9), 8, seed=48, shift=0.8)
_FAINT = normal("faint, in batches", (7, 10, 9), 8, seed=49, shift=0.3)
_REVERSED = normal("noise in batches", (9, 11), 8, seed=53, shift=0)


@case("CAL-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, WIDE_PRIORS, _NO_SIGNAL, _SEPARATED, _PAIR)
def posteriors(t: Trial) -> Checks:
    """Calibrated posteriors of a tuned rule, and of a given one on request."""
    count = len(t.y)
    tuned = t.fit("nsc", folds=count)
    given = t.fit("nsc", threshold=0.2, folds=count, calibrate=True)
    for name, fitted in (("tuned", tuned), ("on request", given)):
        held, sizes, new = refits(
            t.codes, t.x, t.new, np.arange(count), "nsc", threshold=fitted.threshold
        )
        expected = NaiveCalibration(t.codes, held, sizes, t.prior).posteriors(new)
        yield Check(name, expected, fitted.predict_proba(t.new))


@case("CAL-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, _TENS)
def after_selection(t: Trial) -> Checks:
    """Calibrated posteriors after screening, and of a panel, whose scores are not compressed.

    Give ten groups with the same mix of classes, which fixes the ten inner folds.
    """
    groups = families(t.codes)
    settings: dict[str, dict[str, Any]] = {
        "lda": {"shrinkage": 1, "preprocess": [("screen", 5)]},
        "auto": {"max_features": 3},
    }
    for method, options in settings.items():
        held, sizes, new = refits(t.codes, t.x, t.new, groups, method, **options)
        naive = NaiveCalibration(t.codes, held, sizes, t.prior, is_bounded=method == "auto")
        fitted = t.fit(method, groups=groups, **options)
        yield Check(method, naive.posteriors(new), fitted.predict_proba(t.new))


@case("CAL-1 DEC-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, WIDE)
def with_groups(t: Trial) -> Checks:
    """A group of one class counts once, and a row counts only against classes that its fold had.

    Make groups of one class and of two; then put a class's every row in one group.
    """
    rank = t.codes.argsort(kind="stable").argsort()
    spread = np.cumsum([1, 3, 3, 2, 4, 1, 4, 2, 1, 5, 3]).searchsorted(rank, "right")
    for name, groups in (("groups", spread), ("a class in one group", np.maximum(spread, 2))):
        held, sizes, new = refits(t.codes, t.x, t.new, groups, "nsc", threshold=0.3)
        naive = NaiveCalibration(t.codes, held, sizes, t.prior, groups=groups)
        options = {"threshold": 0.3, "folds": 12, "groups": groups, "calibrate": True}
        fitted = t.fit("nsc", positive="C", specificity=0.7, **options)
        yield Check(f"{name}: posteriors", naive.posteriors(new), fitted.predict_proba(t.new))
        rows = np.isfinite(held[np.arange(len(held)), t.codes])
        odds = log_odds(naive.posteriors(held[rows], sizes=sizes), 2)
        expected = cutoff(odds, t.codes[rows] == 2, "specificity", 0.7)
        yield Check(f"{name}: a cut-off on them", expected, fitted.positive_cutoff)


@case("CAL-1", Evidence.REFIT, BY_DEFINITION, OPTIMISED, _IN_BATCHES, _FAINT, _REVERSED)
def with_batches(t: Trial) -> Checks:
    """Each batch's offset, then calibration against its own mix of classes, then a cut-off."""
    place = np.arange(len(t.y))
    batch, new_batch = np.where(place % 4 == 3, t.codes, place % 4), np.arange(len(t.new)) % 3
    x, new = t.x + batch[:, None], t.new + new_batch[:, None]

    def scores(kept: np.ndarray, rows: np.ndarray, their_batch: np.ndarray) -> np.ndarray:
        witness = Witness()
        steps = hs.fit(
            t.y[kept], x[kept], "nsc", threshold=0, folds=2, batch=batch[kept], preprocess=[witness]
        )
        rule = hs.fit(t.y[kept], witness.fitted[0], "nsc", threshold=0.1, priors="equal")
        # A row of a small batch may be far from the others once they are aligned without it.
        with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
            prepared = witness.prepared(steps, rows, batch=their_batch)
            return np.log(rule.predict_proba(prepared, allow_shift=True).to_numpy())

    held = np.vstack([scores(place != row, x[[row]], batch[[row]]) for row in place])
    offsets, sizes = batch_offsets(t.codes, held, batch), t.counts * (1 - 1 / len(x))
    held, scored = held + offsets[batch], scores(place >= 0, new, new_batch) + offsets[new_batch]
    options: dict[str, Any] = {"threshold": 0.1, "folds": len(x), "batch": batch}
    plain = hs.fit(t.y, x, "nsc", **options).predict_proba(new, batch=new_batch)
    yield Check("with offsets", special.softmax(scored + np.log(t.prior), axis=1), plain)
    naive = NaiveCalibration(t.codes, held, sizes, t.prior, batch=batch)
    fitted = hs.fit(t.y, x, "nsc", calibrate=True, positive="B", sensitivity=0.8, **options)
    yield Check("calibrated", naive.posteriors(scored), fitted.predict_proba(new, batch=new_batch))
    held_out = naive.posteriors(held, sizes=sizes)
    expected = cutoff(log_odds(held_out, 1), t.codes == 1, "sensitivity", 0.8)
    yield Check("the cut-off", expected, fitted.positive_cutoff)
    loss = -np.log(held_out[place, t.codes]).mean()
    yield Check("a permutation test's statistic", loss, fitted.permutation_test(1).statistic)


@case("SEL-1", Evidence.NAIVE, "the calibration's definition", OPTIMISED, WIDE)
def stretched_parts(t: Trial) -> Checks:
    """Calibration stretches each feature's part in a call as it does the gap between the scores."""
    rows = np.vstack([t.new, t.x.mean(axis=0)])
    held, sizes, new = refits(t.codes, t.x, rows, np.arange(len(t.y)), "nsc", threshold=0)
    naive = NaiveCalibration(t.codes, held, sizes, t.prior)
    against, called = np.argsort(naive.posteriors(new), axis=1)[:, -2:].T

    def gaps(scores: np.ndarray) -> np.ndarray:
        return np.choose(called, scores.T) - np.choose(against, scores.T)

    means = class_means(t.codes, t.x)
    sd = np.sqrt(((t.x - means[t.codes]) ** 2).sum(axis=0) / (len(t.y) - 3))
    parts = (rows - t.x.mean(axis=0)) * (means[called] - means[against]) / (sd + np.median(sd)) ** 2
    parts *= (gaps(naive.from_features(new)) / gaps(naive.leant(new)))[:, None]
    found = t.fit("nsc", threshold=0, folds=len(t.y), calibrate=True).explain(rows)
    yield Check("parts", parts, found)
    baseline = gaps(np.log(naive.posteriors(new))) - parts.sum(axis=1)
    yield Check("baseline", baseline, found.attrs["odds"]["baseline"])
