"""The permutation test: the labels that it draws, its errors and its p-value."""

from typing import Any

import numpy as np

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.calibration import NaiveCalibration
from ...oracles.measures import Measures
from ...oracles.splits import labellings, linear_refits, splits_by
from ...problems import normal
from .calibration import BY_DEFINITION, OPTIMISED, refits
from .folds import observed
from .measures import unequal_costs
from .printed import THREE_PLACES, rows_of, says, shows

case = Catalogue()
_WEAK = normal("weak signal", (10, 14), 2, seed=44, shift=0.35)
_STRONG = normal("strong signal", (10, 14), 2, seed=45, shift=4)


def _drawn(y: Any, x: Any, draws: int, folds: int = 2, **options: Any) -> tuple[Any, Any]:
    """A test, and the labels other than the real ones that its fits were seen to get."""
    fitted, observer = observed(y, x, **options)
    observer.seen()
    test = fitted.permutation_test(draws, folds=folds)
    seen = labellings(observer.seen(), len(y))
    return test, np.array([labels for labels in seen if (labels != y).any()])


def _in_batches(fitted: Any, observer: Any, draws: int) -> np.ndarray:
    """The labellings seen. Alignment hides the tags of an inner fit with fewer than ten rows."""
    fitted.permutation_test(draws, folds=3)
    seen = (split for split in observer.seen() if len(split.labels) >= 10)
    return np.array(labellings(seen, observer.rows))


def _counts(labels: Any, key: Any) -> Any:
    """For each labelling, the rows of the second class that each value of the key has."""
    return np.array([labels[..., key == value].sum(axis=-1) for value in sorted(set(key))]).T


@case(
    "EST-4 BAT-3",
    Evidence.INVARIANT,
    "the rules that permutations must keep, applied to the labels that each fit was seen to get",
    EXACT,
    _STRONG,
)
def exchanges(t: Trial) -> Checks:
    """Labels move freely among rows, as wholes among groups, and never out of their batch."""
    y, x, place = np.sort(t.codes), t.x[t.codes.argsort(kind="stable")], np.arange(len(t.y))
    _, free = _drawn(y, x, 15)
    yield Check("rows: different labellings", 15, len(np.unique(free, axis=0)))
    yield Check("rows: class sizes", [y.sum()] * 15, free.sum(axis=1))
    yield Check("rows: each has had both labels", [1] * len(y), np.ptp(free, axis=0))
    yield Check("rows: the same seed", free[:3], _drawn(y, x, 3)[1])
    yield Check("rows: another seed", False, (free[:3] == _drawn(y, x, 3, seed=1)[1]).all(1).any())

    centroids: dict[str, Any] = {"method": "nsc", "threshold": 0, "folds": 2}
    batch: Any = np.where(place < 10, place < 7, place < 14).astype(int)
    fitted, observer = observed(y, x, batch=batch, **centroids)
    within = _in_batches(fitted, observer, 12)
    yield Check(
        "batches: class sizes in each", [_counts(y, batch)] * len(within), _counts(within, batch)
    )
    yield Check("batches: each row has had both labels", [1] * len(y), np.ptp(within, axis=0))

    # Groups 0 to 7 are of one class and of unequal sizes; groups 8 and 9 have both classes.
    groups = np.array([0, 1, 1, 2, 2, 2, 3, 8, 8, 9, 4, 4, 5, 5, 5, 6, 7, 7, 7, 8, 8, 9, 9, 9])
    for name, batch in (
        ("groups", None),
        ("groups in batches", np.where(groups < 8, groups, place) % 2),
    ):
        fitted, observer = observed(y, x, groups=groups, batch=batch, **centroids)
        drawn = _in_batches(fitted, observer, 19)
        runs = 0 * place if batch is None else batch
        first = np.unique(groups, return_index=True)[1]
        is_pure, wholes = groups < 8, drawn[:, first[:8]]
        yield Check(
            f"{name}: those of one class stay so", wholes[:, groups[is_pure]], drawn[:, is_pure]
        )
        expected = [_counts(y[first[:8]], runs[first[:8]])] * len(drawn)
        yield Check(f"{name}: groups of each class", expected, _counts(wholes, runs[first[:8]]))
        cells = (2 * groups + runs)[~is_pure]
        expected = [_counts(y[~is_pure], cells)] * len(drawn)
        yield Check(
            f"{name}: mixed ones keep their labels", expected, _counts(drawn[:, ~is_pure], cells)
        )
        can_move = [
            own or len(set(y[2 * groups + runs == cell])) > 1
            for own, cell in zip(is_pure, 2 * groups + runs, strict=True)
        ]
        yield Check(f"{name}: all that may move have moved", can_move, np.ptp(drawn, axis=0) == 1)


@case(
    "EST-4",
    Evidence.NAIVE,
    "textbook LDA without each row or group, under the labels that the fits were seen to get",
    DIRECT,
    _WEAK,
)
def errors(t: Trial) -> Checks:
    """The observed and the permuted errors, under costs, given priors and unequal groups."""
    rank = t.codes.argsort(kind="stable").argsort()
    groups = np.cumsum([1, 1, 2, 6, 1, 1, 2, 2, 8]).searchsorted(rank, "right")
    settings: dict[str, dict[str, Any]] = {
        "rows": {},
        "costs": {"costs": unequal_costs(2)},
        "groups": {"groups": groups},
        "groups and priors": {"groups": groups, "priors": [0.6, 0.4]},
    }
    for name, options in settings.items():
        test, drawn = _drawn(t.codes, t.x, 5, len(t.y), **options)
        losses = []
        for y in (t.codes, *drawn):
            prior = np.array(options.get("priors", np.bincount(y) / len(y)))
            held = linear_refits(y, t.x, splits_by(options.get("groups", rank), y), prior)
            losses.append(Measures(y, held[None], True, costs=options.get("costs")).losses.mean())
        yield Check(name, losses, [test.statistic, *test.null_distribution])


@case("EST-4", Evidence.REFIT, BY_DEFINITION, OPTIMISED, _WEAK)
def log_losses(t: Trial) -> Checks:
    """A calibrated model's statistic is the log loss of its inner folds, under each labelling.

    Give one row a class of its own. No fold can score it, so it has its prior.
    """
    codes, place = np.r_[2, t.codes[1:]], np.arange(len(t.y))
    fitted, observer = observed(codes, t.x, "nsc", threshold=0.1, folds=len(t.y), calibrate=True)
    observer.seen()
    test, losses, prior = fitted.permutation_test(2), [], np.bincount(codes) / len(codes)
    for y in labellings(observer.seen(), len(codes)):
        held, sizes, _ = refits(y, t.x, t.new, place, "nsc", threshold=0.1)
        posterior = NaiveCalibration(y, held, sizes, prior).posteriors(held, sizes=sizes)
        losses.append(-np.log(np.where(y == 2, prior[2], posterior[place, y])).mean())
    yield Check("log losses", losses, [test.statistic, *test.null_distribution])
    tests = (
        test,
        fitted.permutation_test(1, folds=2),
        t.fit("lda", costs=[1, 2]).permutation_test(1),
    )
    yield Check(
        "measures named", True, [each.measure for each in tests] == ["log loss", "error", "cost"]
    )
    yield says("an uncalibrated model's folds", tests[2].scheme, "10-fold")


@case(
    "EST-4",
    Evidence.WORKED,
    "a count of the permutations that did as well",
    THREE_PLACES,
    _WEAK,
    _STRONG,
)
def p_value(t: Trial) -> Checks:
    """The p-value counts the real labels and every tie, and the summary prints it."""
    test = t.fit("lda").permutation_test(folds=2)
    null = test.null_distribution
    pvalue = (1 + np.sum(null.round(9) <= round(test.statistic, 9))) / (1 + len(null))
    yield Check("permutations by default", 99, len(null))
    yield Check("p-value", pvalue, test.pvalue)
    shown = rows_of(test.summary(), "")
    names = ("Observed error", "p-value", "Permutations", "Mean permuted error")
    expected = (test.statistic, pvalue, len(null), null.mean())
    yield shows("the summary", expected, *(shown[name][0] for name in names))
