"""The rows that each fit was seen to get; and undeclared replicates, which folds keep together."""

from typing import Any

import numpy as np
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import unequal_costs
from ...oracles import naive
from ...oracles.likeness import ranks_within, replicate_sets
from ...oracles.limits import lowered
from ...oracles.measures import Measures
from ...oracles.splits import Split, labellings, linear_refits, observed, splits_by, summary_splits
from ...oracles.texts import figures
from ...problems import UNBALANCED, drawn_by_case, frozen_random, normal
from ..common import AFRESH, says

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
    x, pairs = t.x[:, :1], t.rank // 2 * 3 + t.codes
    for name, groups, shares in (("rows", None, ()), ("groups", pairs, ([1, 0.01, 0.6, 0.02],))):
        units = t.place if groups is None else groups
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
    groups = np.cumsum([1, 1, 2, 6, 1, 1, 2, 2, 8]).searchsorted(t.rank, "right")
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
            held = linear_refits(y, t.x, splits_by(options.get("groups", t.rank), y), prior)
            losses.append(Measures(y, held[None], True, costs=options.get("costs")).losses.mean())
        yield Check(name, losses, [test.statistic, *test.null_distribution])
        as_good = np.round(losses, 9) <= round(losses[0], 9)
        yield Check(f"{name}: p-value", as_good.mean(), test.pvalue)


_SUBJECTS = normal("subjects", (9, 11), 120, seed=24, shift=0.15)


@case("EST-5", Evidence.REFIT, AFRESH, REFITTED, _SUBJECTS)
def replicates(t: Trial) -> Checks:
    """A copy and three near-copies are held out with their originals, unless groups=False."""
    subject = np.r_[t.place, 2, 5, 5, 11]
    y, x = t.y[subject], t.x[subject]
    x[-3:] += 0.1 * frozen_random(0).standard_normal(x[-3:].shape)
    sets = [np.flatnonzero(subject == each) for each in range(len(t.y))]
    options: dict[str, Any] = {"threshold": 0.2, "priors": list(t.prior)}
    found: Any = hs.fit(y, x, "nsc", **options)
    expected = naive.refitted(y, x, sets, "nsc", t.prior, subject, threshold=0.2)
    yield Check("each subject left out", expected, found.loo().posterior)
    fold = found.error_estimate.fold[0]
    yield Check("the summary's folds keep them together", fold[subject], fold)
    finding = found.checks.loc["replicates", "finding"]
    yield Check("the summary counts 7 rows", True, finding.startswith("7 rows are replicates"))
    yield Check("and says so", True, finding in found.summary().notes)
    rows = np.arange(len(y))
    expected = naive.refitted(y, x, rows, "nsc", t.prior, rows, threshold=0.2)
    unjoined = hs.fit(y, x, "nsc", groups=False, **options)
    yield Check("each row left out, with groups=False", expected, unjoined.loo().posterior)
    check = unjoined.checks.loc["replicates"]
    yield Check("no check fires", False, check["fired"])
    yield says("which is said", check["finding"], "not looked for")


def _found(y: Any, x: Any, **options: Any) -> list[float]:
    """The rows that are replicates and the groups that are left, as the check states them."""
    fitted = hs.fit(y, x, "nsc", threshold=99, folds=2, missing="impute", **options)
    check = fitted.checks.loc["replicates"]
    stated = figures(check["finding"])
    return [stated[0], stated[-1]] if check["fired"] else [0, len(y)]


def _joined(sets: list[frozenset[int]], rows: int) -> list[int]:
    links = np.zeros((rows, rows))
    for own in sets:
        links[np.ix_(list(own), list(own))] = 1
    return [links.any(axis=0).sum(), connected_components(links)[0]]


_DRAWN = drawn_by_case("replicated noise", "Rows of 60 to 1,300 normal features, some run again.")


@case("EST-5", Evidence.NAIVE, "every set of a row and its nearest neighbours", EXACT, _DRAWN)
def near_copies(_: Trial) -> Checks:
    """Rows are replicates up to the stated distance, which is less in few dimensions.

    Run eight subjects again, each with its own amount of noise, and raise the noise in steps. Do
    so in many dimensions and in six, with gaps, and in batches.
    """
    random, subject = frozen_random(0), np.r_[np.arange(23), np.arange(8)]
    y, batch = subject % 2, np.r_[np.arange(27) % 2, 2, 2, 3, 3]
    noise = random.standard_normal((31, 90)) * np.r_[np.zeros(23), np.linspace(0.7, 1, 8)][:, None]
    wide = random.standard_normal((23, 90))
    smooth = random.standard_normal((23, 6)) @ random.standard_normal((6, 90)) / 2.5
    gaps = np.where(random.uniform(size=noise.shape) < np.linspace(0, 0.5, 31)[:, None], np.nan, 0)
    late = 1 * (np.arange(31) > 25)
    gained = (wide[subject] + 3) * np.repeat([1, 2], [23, 8])[:, None]
    settings: dict[str, tuple[Any, Any, float]] = {
        "many dimensions": (wide[subject] + np.linspace(-1, 1, 23)[subject, None] / 3, None, 0.55),
        "six dimensions": (smooth[subject], None, 0.03),
        "with gaps": (wide[subject] + gaps, None, 0.5),
        "in batches": (wide[subject] + 2 * wide[batch % 2], batch, 0.45),
        "at another gain": (gained, batch % 2, 0.7),
        "a batch of five": (wide[subject] + 2 * wide[late], late, 0.4),
    }
    for name, (exact, runs, middle) in settings.items():
        expected, actual = [], []
        for x in (exact + amount * noise for amount in middle * np.geomspace(0.6, 1.6, 7)):
            standardised = stats.zscore(x, axis=1, nan_policy="omit")
            sets = replicate_sets(y, x) + replicate_sets(y, standardised, 1 / 9)
            if runs is not None:
                # Batches of under five rows are ranked together.
                joined = np.where(np.bincount(runs)[runs] < 5, 9, runs)
                sets += replicate_sets(y, ranks_within(x, joined))
            expected.append(_joined(sets, len(y)))
            actual.append(_found(y, x, batch=runs))
        yield Check(f"{name}: replicates, and groups left", expected, actual)


@case("EST-5", Evidence.CONSTRUCTED, "the rows that were run again", EXACT, _DRAWN)
def levels(_: Trial) -> Checks:
    """Rows that differ mostly in their gain or level are not replicates; true ones are found.

    Draw 20 studies of each kind, with 12 to 31 rows. Leave a gap in every other one.
    """
    curve = 1 + np.sin(np.linspace(0, 3, 200))
    found: dict[str, list[float]] = {"gain": [], "gain and baseline": [], "level": [], "true": []}
    for rows in range(12, 32):
        random, y = frozen_random(rows), np.arange(rows) % 2
        noise, level = random.standard_normal((2, rows, 200)), random.standard_normal((rows, 1))
        noise[0, 3, 5] = np.nan if rows % 2 else 0
        spectra = np.outer(np.exp(random.standard_normal(rows)), curve)
        repeated = (noise[1] + level / 2)[np.r_[0, 0, 2:rows]] + noise[0] / 10
        studies = [spectra + noise[0] / 20, spectra + level / 5 + noise[0] / 50]
        studies += [noise[0] + 10 * level, repeated]
        for counts, x in zip(found.values(), studies, strict=True):
            counts.append(_found(y, x)[0])
    for name, counts in found.items():
        yield Check(f"{name}: rows that are replicates", [2 * (name == "true")] * 20, counts)


@case("EST-5", Evidence.CONSTRUCTED, "the rows that were run again", EXACT, _DRAWN)
def limits(_: Trial) -> Checks:
    """The search keeps to its stated limits on width, cluster size and information."""
    random = frozen_random(1)

    def planted(sizes: list[int], others: int = 30, noise: float = 0.2, width: int = 80) -> Any:
        subject = np.repeat(np.arange(len(sizes) + others), sizes + [1] * others)
        x = random.standard_normal((subject.max() + 1, width))[subject]
        return subject % 2, x + noise * random.standard_normal(x.shape)

    studies = {
        "a set of 4": (planted([4]), 4, 31),
        "a set of 5 may be a subtype": (planted([5]), 0, 35),
        "unless each class has three sets": (planted([5, 2, 2, 2, 2, 2]), 15, 36),
        "as five sets are too few": (planted([5, 2, 2, 2, 2]), 8, 39),
        "a set of 20": (planted([20, 2, 2, 2, 2, 2], 60), 30, 66),
        "a set of 21": (planted([21, 2, 2, 2, 2, 2], 60), 10, 86),
        "half of a class": ((np.arange(63) < 6, planted([3], 60)[1]), 3, 61),
        "most of a class": ((np.arange(63) < 5, planted([3], 60)[1]), 0, 63),
        "unless they are all but copies": ((np.arange(63) < 5, planted([3], 60, 0.001)[1]), 3, 61),
        "copies in 50 features": (planted([6], 9, 0, 50), 6, 10),
        "copies in 49": (planted([6], 9, 0, 49), 0, 15),
        "four rows a feature": (planted([2], 198, 0, 50), 2, 199),
        "one row more": (planted([2], 199, 0, 50), 0, 201),
    }
    for name, ((y, x), rows, groups) in studies.items():
        yield Check(name, [rows, groups], _found(y, x))
    for most, noise, rows in ((24, 0.2, 4), (23, 0.2, 0), (23, 0, 4)):
        y, x = planted([2, 2], 20, noise)
        with lowered(_MOST_ROWS=most):  # beyond which only exact copies are sought
            yield Check(f"noise of {noise} in 24 rows, limit {most}", rows, _found(y, x)[0])
    for count, rows in ((19, 2), (20, 4)):
        thin = x * (random.uniform(size=x.shape) < 0.3)
        thin[:2], thin[2:4] = x[0] * (np.arange(80) < count), x[2] * (np.arange(80) > 40)
        thin[1] += 0.0  # zeros of either sign are equal
        forms = {"dense": thin, "sparse": sparse.csr_array(thin), "shifted": thin + 5}
        for name, form in forms.items():
            yield Check(f"{name} copies with {count} unusual values", rows, _found(y, form)[0])
    thin[12:, 40:] = np.nan
    yield Check("the same where half of the rows have gaps", 4, _found(y, thin)[0])
    yield Check("already in one group", 2, _found(y, x, groups=np.r_[0, np.arange(23)])[0])
    # Of very many features, the more variable are compared; of sparse ones, the fullest.
    random, y = frozen_random(2), np.arange(14) % 2
    is_strong = np.arange(1300) % 2 == 1
    x = random.standard_normal((14, 1300)) * np.where(is_strong, 30, 1)
    x[2, is_strong] = x[0, is_strong]
    x[5, ~is_strong] = x[3, ~is_strong]
    x[7, ~is_strong] = x[3, ~is_strong]
    yield Check("rows equal in the more variable half", [2, 13], _found(y, x))
    sds = np.repeat([0.1, 0.01, 0.001, 0], [1100, 1000, 2100, 4200])
    more = frozen_random(3).standard_normal((14, 8400)) * sds
    more[2, :2100], more[5, :1100] = more[0, :2100], more[3, :1100]
    yield Check("but not those equal in only half of that half", [2, 13], _found(y, more))
    x *= is_strong | (random.uniform(size=x.shape) < 0.1)
    x[2, ~is_strong] = 0
    x[0, ~is_strong] = 99 * random.standard_normal(650)
    yield Check("rows equal in the fullest", [2, 13], _found(y, sparse.csr_array(x)))
