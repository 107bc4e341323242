"""The folds that the package draws, seen from outside and held to their required properties."""

from fractions import Fraction
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.limits import lowered
from ...oracles.measures import Measures
from ...oracles.splits import Observer, Split, linear_refits
from ...problems import UNBALANCED, drawn_by_case, frozen_random, normal
from .general import refuses

case = Catalogue()
_RULES = "the rules that folds must keep, applied to the rows that each fit was seen to get"
_THIRTY = normal("thirty", (13, 17), 2, seed=43)


def observed(y: Any, x: Any, method: str = "lda", **options: Any) -> tuple[Any, Observer]:
    """A fit whose steps report to an observer."""
    observer = Observer(len(y))
    options = {"groups": False, "preprocess": [observer], **options}
    return hs.fit(y, observer.tagged(x), method, **options), observer


def summary_splits(fitted: Any, observer: Observer) -> list[Split]:
    """Those of the summary's estimate, without the smaller ones that each makes within itself."""
    fold, seen = fitted.error_estimate.fold[0], observer.seen()
    tests = (np.flatnonzero(fold == number).tolist() for number in range(1, fold.max() + 1))
    alike = ([split for split in seen if split.test.tolist() == test] for test in tests)
    return [max(splits, key=lambda split: len(split.training)) for splits in alike]


def _partition(fold: Any) -> set[frozenset[int]]:
    return {frozenset(np.flatnonzero(fold == number).tolist()) for number in set(fold)}


def _is_even(fold: Any, strata: Any) -> bool:
    """Whether each stratum's counts in the folds are within one of each other."""
    counts = [[np.sum((fold == f) & (strata == s)) for f in set(fold)] for s in set(strata)]
    return bool(np.ptp(counts, axis=1).max() <= 1)


def _sizes(splits: list[Split], strata: Any, units: Any = None) -> list[list[int]]:
    """The rows, or the groups, that each training part has in each stratum."""
    units = np.arange(len(strata)) if units is None else units
    return [
        [len(set(units[s.training][strata[s.training] == k])) for k in sorted(set(strata))]
        for s in splits
    ]


def _is_held_out(splits: list[Split], units: Any) -> bool:
    """Whether no row is tested twice, and no fit learns from a group that it is tested on."""
    tested = np.concatenate([split.test for split in splits])
    apart = all(not set(units[split.test]) & set(units[split.training]) for split in splits)
    return apart and len(set(tested)) == len(tested)


@case("EST-2", Evidence.INVARIANT, _RULES, EXACT, UNBALANCED)
def stratified(t: Trial) -> Checks:
    """Folds share out each class, and each repeat and each seed draws others."""
    (fitted, observer), place = observed(t.y, t.x), np.arange(len(t.y))
    observer.seen()
    held = fitted.cross_validate(7, 3)
    reported = [fold == number for fold in held.fold for number in range(1, 8)]
    seen = observer.seen()
    yield Check("rows tested are those reported", reported, [np.isin(place, s.test) for s in seen])
    yield Check("all others are trained on", reported, [~np.isin(place, s.training) for s in seen])
    yield Check("each row is tested in each repeat", [3] * len(place), np.sum(reported, axis=0))
    yield Check("classes are shared out", True, all(_is_even(f, t.codes) for f in held.fold))
    yield Check("folds are of one size", True, all(_is_even(f, 0 * place) for f in held.fold))
    other = t.fit("lda", seed=1).cross_validate(7, 2).fold
    folds = set.union(*map(_partition, [*held.fold, *other]))
    yield Check("different folds in 3 repeats, and 2 with another seed", 35, len(folds))
    yield Check("the same seed gives the same", held.fold, t.fit("rank").cross_validate(7, 3).fold)
    yield Check("by default", "10-fold cross-validation", fitted.cross_validate().scheme)
    yield Check("with repeats", "7-fold cross-validation, 3 repeats", held.scheme)
    schemes = [t.fit("lda").cross_validate(3, repeats).scheme for repeats in (1, 2)]
    yield Check(
        "with fewer", ["3-fold cross-validation", "3-fold cross-validation, 2 repeats"], schemes
    )
    single = fitted.cross_validate(99)
    yield Check("more folds than rows", place + 1, np.sort(single.fold[0]))
    yield Check("their name", "60-fold cross-validation", single.scheme)
    batch = place % 4
    fold = t.fit("nsc", threshold=0, folds=2, batch=batch).cross_validate(3).fold[0]
    yield Check("each class in each batch is shared out", True, _is_even(fold, 4 * t.codes + batch))


def _dealt(codes: Any, groups: Any, count: int) -> Any:
    """Largest groups first, each to the fold that has least of its classes, then least in all."""
    sizes = np.bincount(codes)
    content = {
        group: np.array(
            [Fraction(int(sum(codes[groups == group] == k)), int(n)) for k, n in enumerate(sizes)]
        )
        for group in set(groups)
    }
    loads, fold = [0 * content[groups[0]]] * count, np.empty(len(codes), int)
    for group in sorted(content, key=lambda group: -sum(content[group])):
        merits = [(load @ content[group], sum(load)) for load in loads]
        fold[groups == group] = best = merits.index(min(merits))
        loads[best] = loads[best] + content[group]
    return fold


@case("EST-2", Evidence.NAIVE, "the rule by which groups are dealt", EXACT, UNBALANCED)
def by_group(t: Trial) -> Checks:
    """Groups stay whole, and are dealt so that each fold has a fair share of every class."""
    place = np.arange(len(t.y))
    # No two groups make up the same share of the classes, so the rule leaves nothing to chance.
    ends = np.cumsum([1, 2, 4, 7, 3, 6, 1, 5, 4, 2, 8, 3, 9])
    groups = ends.searchsorted(t.codes.argsort(kind="stable").argsort(), "right")
    fitted = t.fit("lda", groups=groups)
    for count in (2, 3, 5):
        found = _partition(fitted.cross_validate(count).fold[0])
        yield Check(f"{count} folds", True, found == _partition(_dealt(t.codes, groups, count)))
    each = fitted.cross_validate(20)
    yield Check("more folds than groups", True, _partition(each.fold[0]) == _partition(groups))
    yield Check("their name", "14-fold cross-validation by group", each.scheme)
    yield Check("leaving one out", "leave-one-group-out", fitted.loo().scheme)
    pairs = t.codes.argsort(kind="stable").argsort() // 2
    repeats = t.fit("lda", groups=pairs).cross_validate(3, 3).fold
    yield Check("different folds in 3 repeats", 9, len(set.union(*map(_partition, repeats))))
    yield Check(
        "pairs, summed over folds", [30] * 3, [len({*zip(pairs, f, strict=True)}) for f in repeats]
    )
    given = t.fit("nsc").cross_validate(7 - place % 3 * 2)
    yield Check("given folds, in their order", 3 - place % 3, given.fold[0])
    yield Check("their name", "nested 3-fold cross-validation on given folds", given.scheme)
    yield refuses(
        "given folds that split a group", "splits", lambda: fitted.cross_validate(place % 3)
    )
    yield refuses("given folds, repeated", "`repeats`", lambda: fitted.cross_validate(groups, 2))
    yield refuses("one fold", "`folds`", lambda: fitted.cross_validate(1))
    yield refuses("one group", "one group", lambda: t.fit("lda", groups=0 * place))


@case("EST-5", Evidence.INVARIANT, _RULES, EXACT, UNBALANCED)
def levelled(t: Trial) -> Checks:
    """The summary's folds test each row once, and all train on the same class sizes."""
    place = np.arange(len(t.y))
    rank = t.codes.argsort(kind="stable").argsort()
    tiny = np.select([rank < 1, rank < 3, rank < 6], [3, 4, 5], t.codes)
    two_batches, many = (place % 7 < 3).astype(int), rank % 5
    # Each has its classes, its options, and the strata that are levelled.
    settings: dict[str, tuple[Any, dict[str, Any], Any]] = {
        "rows": (t.codes, {}, t.codes),
        "classes of 1, 2 and 3 rows": (tiny, {}, tiny),
        "groups of one class": (t.codes, {"groups": rank // 2 * 3 + t.codes}, t.codes),
        "within two batches": (t.codes, {"batch": two_batches}, 2 * t.codes + two_batches),
        "within four, the most that it can afford": (
            t.codes,
            {"batch": rank % 4},
            4 * t.codes + rank % 4,
        ),
        "too many batches for that": (t.codes, {"batch": many}, t.codes),
    }
    for name, (y, options, strata) in settings.items():
        splits, units = summary_splits(*observed(y, t.x, **options)), options.get("groups", place)
        yield Check(f"{name}: tested", place, np.sort(np.concatenate([s.test for s in splits])))
        yield Check(f"{name}: held out", True, _is_held_out(splits, units))
        whole, sizes = _sizes([Split(place, y)], strata, units)[0], _sizes(splits, strata, units)
        tested = np.max(_sizes([Split(s.test, y) for s in splits], strata, units), axis=0)
        most = tested if options.get("groups") is not None else np.ceil(np.divide(whole, 10))
        # A class's only row is left out of no fit but its own.
        expected = [
            [
                max(n - m, 1) if n > 1 else k not in strata[s.test]
                for k, n, m in zip(sorted(set(strata)), whole, most, strict=True)
            ]
            for s in splits
        ]
        yield Check(f"{name}: sizes in training", expected, sizes)
        yield Check(f"{name}: folds", 10, len(splits))
    plain, renamed = (summary_splits(*observed(y, t.x)) for y in (t.codes, (t.codes + 1) % 3))
    yield Check(
        "under other class names", *([s.training for s in each] for each in (plain, renamed))
    )


@case(
    "EST-5",
    Evidence.INVARIANT,
    _RULES,
    EXACT,
    drawn_by_case("noise", "21 to 350 rows in 2 features."),
)
def inner(_: Trial) -> Checks:
    """Calibration has ten levelled folds, or five beyond 150 rows, and stops at 200 rows.

    Draw noise with each set of class sizes. A cut-off or a covariate must have every row held out.
    """
    age = {"covariates": np.arange(300.0) % 7}
    settings: list[tuple[tuple[int, ...], dict[str, Any], int, int]] = [
        ((2, 3, 16), {}, 10, 10),
        ((63, 87), {}, 10, 10),
        ((63, 88), {}, 5, 5),
        ((100, 150), {}, 5, 4),
        ((125, 210), {}, 5, 3),
        ((120, 210), {}, 5, 4),
        ((80, 270), {}, 5, 4),
        ((85, 265), {}, 5, 3),
        ((10, 290), {}, 5, 5),
        ((55, 95, 200), {}, 5, 3),
        ((150, 150), age, 5, 5),
    ]
    for counts, options, dealt, run in settings:
        y, name = np.repeat(np.arange(len(counts)), counts), f"classes of {counts}"
        x = frozen_random(0).standard_normal((len(y), 2))
        splits = observed(y, x, calibrate=True, **options)[1].seen()[1:]
        name += "".join(f", with {option}" for option in list(options)[-1:])
        yield Check(f"{name}: folds", run, len(splits))
        yield Check(f"{name}: held out", True, _is_held_out(splits, np.arange(len(y))))
        expected = [
            [max(n - np.ceil(n / dealt), 2 - np.sum(y[s.test] == k)) for k, n in enumerate(counts)]
            for s in splits
        ]
        yield Check(f"{name}: sizes in training", expected, _sizes(splits, y))
    splits = observed(y, x, calibrate=True, positive=0, sensitivity=0.8)[1].seen()[1:]
    yield Check("with a cut-off: rows held out", 300, len({row for s in splits for row in s.test}))


@case("EST-5 DEC-1", Evidence.INVARIANT, _RULES, EXACT, _THIRTY)
def fewer_folds(t: Trial) -> Checks:
    """Large data have five folds in the summary and stop at 75 inner rows; a cut-off has five.

    Lower the number of cells beyond which data are large.
    """
    for limit, folds in ((60, 10), (59, 5)):
        with lowered(_LARGE_CELLS=limit):
            yield Check(
                f"60 cells, a limit of {limit}", folds, t.fit("lda").error_estimate.fold.max()
            )
    y, x = np.arange(150) % 3, frozen_random(0).standard_normal((150, 2))
    with lowered(_LARGE_CELLS=1):
        yield Check("inner folds of 15 rows", 5, len(observed(y, x, calibrate=True)[1].seen()) - 1)
    cutoff: dict[str, Any] = {"positive": 0, "sensitivity": 0.8}
    # A tuned rule's cut-off comes from five more folds, in each of which it is tuned again.
    y = np.r_[t.codes[:-2], 2, 2]
    seen = observed(y, t.x, "nsc", folds=2, calibrate=False, **cutoff)[1].seen()
    nested = [split for split in seen[1:] if len(split.training) > 0.6 * len(y)]
    yield Check("a tuned rule's cut-off: held out", True, _is_held_out(nested, np.arange(len(y))))
    left = [n - np.ceil(n / 5) for n in np.bincount(y)[:2]]
    expected = [[*left, 2 - np.sum(y[s.test] == 2)] for s in nested]
    yield Check(
        "its folds, and their sizes in training",
        [5, *np.ravel(expected)],
        [len(nested), *np.ravel(_sizes(nested, y))],
    )


@case(
    "EST-3 EST-5",
    Evidence.NAIVE,
    "textbook LDA, on the rows that each fit was seen to get",
    REFITTED,
    UNBALANCED,
)
def summary_estimate(t: Trial) -> Checks:
    """The summary's posteriors are those of refits to its levelled training parts."""
    fitted, observer = observed(t.y, t.x)
    expected = linear_refits(t.codes, t.x, summary_splits(fitted, observer), t.prior)
    yield Check("posteriors", expected, fitted.error_estimate.posterior)


@case(
    "EST-8",
    Evidence.NAIVE,
    "textbook LDA, on the rows that each fit was seen to get",
    REFITTED,
    UNBALANCED,
)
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
        full = np.array(_sizes(parts[-1], t.codes, units))
        if groups is None:
            yield Check("rows: sizes in full", [t.counts - np.ceil(t.counts / 5)] * 5, full)
        expected = [np.maximum(2, np.round(share * full)) for share in wanted]
        yield Check(f"{name}: sizes", expected, [_sizes(part, t.codes, units) for part in parts])
        yield Check(f"{name}: held out", True, all(_is_held_out(part, units) for part in parts))
        successive = zip(seen, seen[5:], strict=False)
        is_within = [
            {*a.training} <= {*b.training} and {*a.test} == {*b.test} for a, b in successive
        ]
        yield Check(f"{name}: each part lies within the next", True, all(is_within))
        rows = []
        for part in parts:
            m = Measures(t.codes, linear_refits(t.codes, x, part, t.prior)[None], True, groups)
            size = round(np.mean([len(split.training) for split in part]))
            rows.append(
                (size, *m.share(m.missed), m.balanced_error, m.auc()[0], m.log_losses.mean())
            )
        columns = ["rows", "error", "lower", "upper", "balanced_error", "auc", "log_loss"]
        yield Check(f"{name}: the curve", rows, curve.reset_index()[columns])


@case("EST-8", Evidence.WORKED, "QDA's need of 5 rows a class in 4 features", EXACT, UNBALANCED)
def too_few_to_learn(t: Trial) -> Checks:
    """A size that is too small for the method is left out, unless it is the largest."""
    fitted = t.fit("qda", shrinkage=0)
    # Full training parts have 9, 15 and 23 rows of the classes.
    yield Check("sizes", [6 + 10 + 16, 47], fitted.learning_curve([0.3, 0.68, 1]).index)
    yield refuses("none is enough", "cannot be fitted", lambda: fitted.learning_curve([0.2, 0.3]))
    yield refuses("a share above one", "`shares`", lambda: fitted.learning_curve([1.5]))
