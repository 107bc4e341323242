"""Estimates, learning curves and permutations, on the rows that each fit was seen to get."""

from typing import Any

import numpy as np

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import unequal_costs
from ...oracles.measures import Measures
from ...oracles.splits import Split, labellings, linear_refits, observed, splits_by, summary_splits
from ...problems import UNBALANCED, normal

case = Catalogue()
_SEEN = "textbook LDA, on the rows and labels that each fit was seen to get"
_WEAK = normal("weak signal", (10, 14), 2, seed=44, shift=0.35)


def part_sizes(splits: list[Split], strata: Any, units: Any = None) -> list[list[int]]:
    """The rows, or the groups, that each training part has in each stratum."""
    units = np.arange(len(strata)) if units is None else units
    return [
        [len(set(units[s.training][strata[s.training] == k])) for k in sorted(set(strata))]
        for s in splits
    ]


def is_held_out(splits: list[Split], units: Any) -> bool:
    """Whether no row is tested twice, and no fit learns from a group that it is tested on."""
    tested = np.concatenate([split.test for split in splits])
    apart = all(not set(units[split.test]) & set(units[split.training]) for split in splits)
    return apart and len(set(tested)) == len(tested)


@case("EST-5", Evidence.NAIVE, _SEEN, REFITTED, UNBALANCED)
def summary_estimate(t: Trial) -> Checks:
    """The summary's posteriors are those of refits to its levelled training parts."""
    fitted, observer = observed(t.y, t.x)
    splits = summary_splits(fitted, observer)
    levelled = t.counts - np.ceil(t.counts / 10)
    yield Check("class sizes", [levelled] * 10, part_sizes(splits, t.codes))
    expected = linear_refits(t.codes, t.x, splits, t.prior)
    yield Check("posteriors", expected, fitted.error_estimate.posterior)


@case("EST-4", Evidence.NAIVE, _SEEN, REFITTED, UNBALANCED)
def learning_curve(t: Trial) -> Checks:
    """Each size tests the same folds, and each training part lies within the next."""
    x, place = t.x[:, :1], np.arange(len(t.y))
    pairs = t.codes.argsort(kind="stable").argsort() // 2 * 3 + t.codes
    for name, groups, shares in (("rows", None, ()), ("groups", pairs, ([1, 0.01, 0.6, 0.02],))):
        units = place if groups is None else groups
        fitted, observer = observed(t.y, x, groups=False if groups is None else groups)
        observer.seen()
        curve, seen = fitted.learning_curve(*shares), observer.seen()
        # The two least shares both leave two groups of each class, and so give one size.
        wanted = [0.01, 0.6, 1] if shares else [0.2, 0.35, 0.5, 0.75, 1]
        yield Check(f"{name}: fits", 5 * len(wanted), len(seen))
        parts = [seen[start : start + 5] for start in range(0, len(seen), 5)]
        sizes = np.array([part_sizes(part, t.codes, units) for part in parts])
        if groups is None:
            yield Check("rows: sizes in full", [t.counts - np.ceil(t.counts / 5)] * 5, sizes[-1])
        expected = [np.maximum(2, np.round(share * sizes[-1])) for share in wanted]
        yield Check(f"{name}: sizes", expected, sizes)
        yield Check(f"{name}: held out", True, all(is_held_out(part, units) for part in parts))
        steps = zip(seen, seen[5:], strict=False)
        is_within = [{*a.training} <= {*b.training} and {*a.test} == {*b.test} for a, b in steps]
        yield Check(f"{name}: each part lies within the next", True, all(is_within))
        rows = []
        for part in parts:
            m = Measures(t.codes, linear_refits(t.codes, x, part, t.prior)[None], True, groups)
            size = round(np.mean([len(split.training) for split in part]))
            scores = m.balanced_error, m.auc()[0], m.log_losses.mean()
            rows.append((size, *m.share(m.missed), *scores))
        columns = ["rows", "error", "lower", "upper", "balanced_error", "auc", "log_loss"]
        yield Check(f"{name}: the curve", rows, curve.reset_index()[columns])


def permuted(y: Any, x: Any, draws: int, folds: int = 2, **options: Any) -> tuple[Any, Any]:
    """A test, and the labels other than the real ones that its fits were seen to get."""
    fitted, observer = observed(y, x, **options)
    observer.seen()
    test = fitted.permutation_test(draws, folds=folds)
    seen = labellings(observer.seen(), len(y))
    return test, np.array([labels for labels in seen if (labels != y).any()])


@case("EST-4", Evidence.NAIVE, _SEEN, DIRECT, _WEAK)
def permutations(t: Trial) -> Checks:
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
        test, drawn = permuted(t.codes, t.x, 5, len(t.y), **options)
        losses = []
        for y in (t.codes, *drawn):
            prior = np.array(options.get("priors", np.bincount(y) / len(y)))
            held = linear_refits(y, t.x, splits_by(options.get("groups", rank), y), prior)
            losses.append(Measures(y, held[None], True, costs=options.get("costs")).losses.mean())
        yield Check(name, losses, [test.statistic, *test.null_distribution])
        as_good = np.round(losses, 9) <= round(losses[0], 9)
        yield Check(f"{name}: p-value", as_good.mean(), test.pvalue)
