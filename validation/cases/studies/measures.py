"""Every measure of an assessment, with ties, groups, repeats, costs, batches and empty cells."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.measures import Measures, log_odds
from ...oracles.splits import linear_posteriors, linear_refits, splits_by
from ...problems import normal
from .general import refuses
from .printed import THREE_PLACES, partly_defined, rows_of, says, shows

case = Catalogue()
TWO = normal("two, unrounded", (19, 27), 2, seed=41, shift=0.9, new=24).changed(
    "two classes with ties",
    "Classes of 19 and 27 rows, and 24 new rows of each, in two whole-number features.",
    np.round,
)
THREE = normal("three, unrounded", (14, 23, 17), 2, seed=42, shift=1.1, new=15).changed(
    "three classes with ties",
    "Classes of 14, 23 and 17 rows, and 15 new rows of each, in two whole-number features.",
    np.round,
)
_DEFINITIONS = "the definitions, applied to textbook LDA refitted on the folds that are reported"
ITERATED = Tolerance(
    "absolute", 1e-6, "Standard errors come from an iteration's last step but one."
)


class Assessed(NamedTuple):
    name: str
    expected: Measures
    actual: Any
    positive: int | None  # as it was asked for

    @property
    def target(self) -> int | None:
        """Of 0/1 labels, 1 is positive unless another is named."""
        is_binary = list(self.actual.confusion.index) == [0, 1]
        return 1 if self.positive is None and is_binary else self.positive


def alike(codes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Groups of one to four neighbours in a class and a feature, which tend to err together."""
    sizes = np.resize([3, 1, 4, 2], len(codes))
    return np.repeat(np.arange(len(codes)), sizes)[np.lexsort((x[:, 0], codes)).argsort()]


def unequal_costs(n_classes: int) -> np.ndarray:
    return np.array([[0, 1.5, 4], [2.5, 0, 1], [1, 3, 0]])[:n_classes, :n_classes]


def _test_sets(t: Trial) -> Iterator[Assessed]:
    truth, place = t.classes.searchsorted(t.new_y), np.arange(len(t.new))
    posterior = linear_posteriors(t.codes, t.x, t.new, t.prior)
    called, every = posterior.argmax(axis=1), place >= 0
    is_right = called == truth
    fits = {k: t.fit("lda", positive=None if k is None else t.classes[k]) for k in (None, 0)}
    settings: list[tuple[str, int | None, Any, Any]] = [
        ("a test set", None, every, None),
        ("its first 23 rows", 0, place < 23, None),
        ("in groups that err together", 0, every, alike(truth, t.new)),
        ("in groups that do not", None, every, truth.argsort(kind="stable").argsort() % 7),
        ("rows called rightly", 0, is_right, None),
        ("the same in groups", None, is_right, place // 3),
        ("all but one called rightly", 0, is_right | (place == is_right.argmin()), None),
        ("rows missed", 0, ~is_right, None),
        ("all but one missed", 0, ~is_right | (place == is_right.argmax()), None),
        ("rows called positive", 0, called == 0, None),
        ("no false positive", 0, (called != 0) | (truth == 0), None),
        ("cases only", 0, truth == 0, None),
        ("no case", 0, truth != 0, None),
        ("one case", 0, (truth != 0) | (place == truth.argmin()), None),
    ]
    for name, positive, rows, groups in settings:
        groups = None if groups is None else groups[rows]
        expected = Measures(truth[rows], posterior[None, rows], False, groups)
        actual = fits[positive].evaluate(t.new_y[rows], t.new[rows], groups=groups)
        yield Assessed(name, expected, actual, positive)


def _cross_validations(t: Trial) -> Iterator[Assessed]:
    groups, costs = alike(t.codes, t.x), unequal_costs(len(t.classes))
    settings: list[tuple[str, int | None, int, Any, Any]] = [
        ("3 repeats", None, 3, None, None),
        ("2 repeats in groups", 1, 2, groups, None),
        ("2 repeats with costs", 0, 2, None, costs),
        ("held out in groups, with costs", None, 1, groups, costs),
    ]
    for name, positive, repeats, units, table in settings:
        label = None if positive is None else t.classes[positive]
        held = t.fit("lda", positive=label, groups=units, costs=table).cross_validate(3, repeats)
        refits = [linear_refits(t.codes, t.x, splits_by(f, t.y), t.prior) for f in held.fold]
        expected = Measures(t.codes, np.array(refits), True, units, costs=table)
        yield Assessed(name, expected, held, positive)
    # Labels that the features say nothing of, and labels that they give away.
    place = np.arange(len(t.y))
    for name, y, x in (
        ("held out at chance", place // 2 % len(t.classes), t.x),
        ("held out without error", t.codes, t.x + 7 * np.outer(t.codes, [1, 0])),
    ):
        refits = [linear_refits(y, x, splits_by(place, y), np.bincount(y) / len(y))]
        yield Assessed(name, Measures(y, np.array(refits), True), hs.fit(y, x, "lda").loo(), None)


def _assessed(t: Trial) -> list[Assessed]:
    return [*_test_sets(t), *_cross_validations(t)]


def _class_rates(m: Measures) -> np.ndarray:
    """Each class's sensitivity and specificity."""
    sides = [(m.called == k, m.y == k) for k in range(m.n_classes)]
    return np.array([[m.share(hit, own)[0], m.share(~hit, ~own)[0]] for hit, own in sides])


def _confusion(m: Measures) -> list[list[int]]:
    classes = range(m.n_classes)
    return [[np.sum((m.y == j) & (m.called == k)) for k in classes] for j in classes]


@case(
    "MET-1 MET-2 MET-3 MET-4 MET-6 MET-8 NEW-3", Evidence.NAIVE, _DEFINITIONS, REFITTED, TWO, THREE
)
def measures(t: Trial) -> Checks:
    """Counts, rates and scores with their limits, on test sets and under cross-validation.

    Assess the whole test set, the same in groups, and parts of it that leave a cell empty. Then
    cross-validate with repeats, groups and costs.
    """
    for assessed in _assessed(t):
        name, m, actual, _ = assessed
        totals = {
            "nobs": len(m.y),
            "n_errors": m.missed.sum() / len(m.posterior),
            "error_rate": m.missed.mean(),
            "baseline_error": 1 - np.bincount(m.y).max() / len(m.y),
            "balanced_error": m.balanced_error,
            "mean_cost": m.losses.mean(),
            "brier": m.brier,
            "log_loss": m.log_losses.mean(),
            "calibration_error": m.calibration_error,
            "auc": m.auc()[0],
        }
        found = [getattr(actual, measure) for measure in totals]
        yield from partly_defined(f"{name}: counts and means", list(totals.values()), found)
        yield Check(f"{name}: confusion", _confusion(m), actual.confusion)
        rates = np.column_stack([actual.sensitivity, actual.specificity])
        yield from partly_defined(f"{name}: by class", _class_rates(m), rates)
        yield Check(f"{name}: interval", m.share(m.missed)[1:], actual.conf_int())
        rows = {"error": m.share(m.missed), "auc": m.auc()}
        if assessed.target is not None:
            rows = m.diagnostic(assessed.target)
        table = actual.metrics.filter(regex="^(?!calibration)", axis=0)
        yield Check(f"{name}: metrics listed", True, list(table.index) == list(rows))
        yield from partly_defined(f"{name}: metrics", list(rows.values()), table)


@case("MET-1 MET-8", Evidence.NAIVE, _DEFINITIONS, REFITTED, THREE)
def rows(t: Trial) -> Checks:
    """Each row's posteriors, call and loss in each repeat, and the list of rows missed."""
    for name, m, held, _ in _cross_validations(t):
        yield Check(f"{name}: posteriors", np.concatenate(m.posterior), held.posterior)
        yield Check(f"{name}: losses", m.losses, held.losses)
        if not m.missed.any():
            continue
        repeat, row = np.nonzero(m.missed)
        true, called, table = m.y[row], m.called[repeat, row], held.misclassified
        index = np.column_stack([repeat, row]) if len(m.posterior) > 1 else row
        yield Check(f"{name}: rows missed", index, table.index.tolist())
        named = [held.confusion.index.get_indexer(table[side]) for side in ("true", "predicted")]
        yield Check(f"{name}: their classes and calls", [true, called], named)
        expected = [m.posterior[repeat, row, true], m.posterior[repeat, row, called]]
        found = table[["posterior_true", "posterior_predicted"]].T
        yield Check(f"{name}: the posteriors of those", expected, found)


@case("MET-6 MET-8", Evidence.NAIVE, _DEFINITIONS, ITERATED, TWO)
def calibration(t: Trial) -> Checks:
    """Calibration in the large and its slope, with groups, repeats and separated classes."""
    for assessed in _assessed(t):
        if assessed.target is not None and assessed.name != "held out without error":
            rows = assessed.expected.calibration(assessed.target)
            found = assessed.actual.metrics.loc[list(rows)]
            yield from partly_defined(assessed.name, list(rows.values()), found)


def _roc(m: Measures, k: int) -> np.ndarray:
    odds, is_case = log_odds(m.posterior, k).round(9), m.y == k
    cuts = sorted(set(odds.ravel()), reverse=True)
    points = [
        (special.expit(cut), np.mean(odds[:, is_case] >= cut), np.mean(odds[:, ~is_case] < cut))
        for cut in cuts
    ]
    return np.array([(np.inf, 0, 1), *points])


def _risk_groups(m: Measures, k: int) -> list[tuple[Any, ...]]:
    """Groups of about 15 rows, but from 2 to 10 of them. Rows that tie stay together."""
    risks, count = m.posterior[..., k].mean(axis=0).round(12), min(max(len(m.y) // 15, 2), 10)
    group = (risks[:, None] > np.quantile(risks, np.arange(1, count) / count)).sum(axis=1)
    owns = (group == each for each in sorted(set(group)))
    return [(own.sum(), risks[own].mean(), *m.share(m.y == k, own)) for own in owns]


@case("MET-7 MET-8", Evidence.NAIVE, _DEFINITIONS, REFITTED, TWO, THREE)
def curves(t: Trial) -> Checks:
    """ROC points, net benefit and risk groups, with ties, groups, repeats and several classes."""
    for assessed in [*list(_test_sets(t))[:3], *list(_cross_validations(t))[:3]]:
        (name, m, actual, _), k = assessed, assessed.target
        if k is None:
            for own, label in enumerate(t.classes):
                yield from partly_defined(
                    f"{name}: ROC of {label}", _roc(m, own), actual.roc.loc[label]
                )
            continue
        yield from partly_defined(f"{name}: ROC", _roc(m, k), actual.roc)
        risks, is_case = m.posterior[..., k], m.y == k
        benefits = [
            [
                np.mean(treated & is_case) - np.mean(treated & ~is_case) * u / (1 - u)
                for treated in (risks >= u, True, False)
            ]
            for u in np.linspace(0.01, 0.99, 99)
        ]
        yield Check(f"{name}: net benefit", benefits, actual.net_benefit)
        in_clinic = [
            [
                0.07 * treated[:, is_case].mean() - 0.93 * treated[:, ~is_case].mean() * u / (1 - u)
                for treated in (risks >= u, risks >= 0, risks < 0)
            ]
            for u in np.linspace(0.01, 0.99, 99)
        ]
        yield Check(f"{name}: net benefit at 7%", in_clinic, actual.net_benefit_at(0.07))
        yield Check(f"{name}: risk groups", _risk_groups(m, k), actual.risk_calibration)


@case("MET-7", Evidence.NAIVE, "equal groups of textbook LDA's risks", REFITTED, TWO)
def many_risks(t: Trial) -> Checks:
    """A large test set's risks fall in ten groups."""
    place = np.arange(200)
    truth, new = t.codes[place % len(t.y)], t.x[place % len(t.y)] + place[:, None] / 301
    expected = Measures(truth, linear_posteriors(t.codes, t.x, new, t.prior)[None], False)
    actual = t.fit("lda").evaluate(t.classes[truth], new, positive="B")
    yield Check("risk groups", _risk_groups(expected, 1), actual.risk_calibration)


@case("MET-6 MET-7", Evidence.CONSTRUCTED, "what the rows or the options lack", EXACT, THREE)
def undefined(t: Trial) -> Checks:
    """A measure that needs a positive class, a second class or batches says so."""
    fitted, own = t.fit("lda"), t.new_y == "B"
    test, one_class = fitted.evaluate(t.new_y, t.new), fitted.evaluate(t.new_y[own], t.new[own])
    no_case = t.fit("lda", positive="B").evaluate(t.new_y[~own], t.new[~own])
    pair = hs.fit([0, 0, 0, 1, 1, 1], [[-2], [-1], [0], [0], [1], [2]], "lda")
    far = pair.evaluate([0, 1, 0, 1], [[-9], [9], [-10], [10]], allow_shift=True)
    yield Check("calibration, where every risk is 0 or 1", np.ones((2, 3)), far.metrics[-2:].isna())
    yield refuses("net benefit", "`positive`", lambda: test.net_benefit)
    yield refuses("risk groups", "`positive`", lambda: test.risk_calibration)
    yield refuses("a prevalence", "`positive`", lambda: test.at_prevalence(0.1))
    yield refuses("ROC of one class", "both positive rows and others", lambda: one_class.roc)
    yield refuses("ROC with no case", "both positive rows and others", lambda: no_case.roc)
    yield refuses("batches", "No batches", lambda: test.by_batch)


@case("SUM-1", Evidence.NAIVE, _DEFINITIONS, THREE_PLACES, TWO, THREE)
def printed(t: Trial) -> Checks:
    """The figures that an assessment's summary prints."""
    tests = list(_test_sets(t))
    for name, m, actual, positive in [*tests[:3], tests[-3], *list(_cross_validations(t))[:4]]:
        summary, (error, lower, upper) = actual.summary(), m.share(m.missed)
        expected: dict[str, Any] = {
            "Error rate": (error, error * len(m.y), len(m.y)),
            "95% interval": (lower, upper),
            "Majority-class error": 1 - np.bincount(m.y).max() / len(m.y),
            "Balanced error": m.balanced_error,
            "AUC of all pairs" if positive is not None and len(t.classes) > 2 else "AUC": m.auc()[
                0
            ],
            "95% interval of AUC": m.auc()[1:],
            "Brier score, 0 to 2": m.brier,
            "Log loss": m.log_losses.mean(),
            "Calibration error": m.calibration_error,
        } | ({} if m.costs is None else {"Mean cost": m.losses.mean()})
        shown = rows_of(summary, "Performance")
        yield Check(f"{name}: figures named", True, set(shown) == set(expected))
        texts = (shown[title][0] for title in expected)
        yield shows(f"{name}: performance", np.hstack(list(expected.values())), *texts)
        cells = np.ravel([rows_of(summary, "Confusion")[label] for label in t.classes])
        yield shows(f"{name}: confusion", np.c_[_confusion(m), _class_rates(m)], *cells)
        repeats = [len(m.posterior)] if len(m.posterior) > 1 else []
        yield shows(f"{name}: repeats summed", repeats, summary.blocks[1].title)
        test = rows_of(summary, f"As a test for {t.classes[positive or 0]}")
        limits = {} if positive is None else m.diagnostic(positive) | m.calibration(positive)
        yield shows(f"{name}: as a test", list(limits.values())[1:], *np.ravel(list(test.values())))
        in_short = repr(actual).rpartition(": error")[2]
        yield shows(f"{name}: in short", (error, len(m.y), lower, upper), in_short)
        reasons = [note.startswith("The AUC is undefined") for note in summary.notes]
        yield Check(f"{name}: notes", True, reasons == [True] * int(np.isnan(m.auc()[0])))


@case("SUM-1", Evidence.NAIVE, "textbook LDA's calls", THREE_PLACES, TWO)
def many_classes(t: Trial) -> Checks:
    """Beyond eight classes, the summary lists the 15 that are most often missed."""
    for count in (8, 9, 17):
        y = np.arange(4 * count) % count
        x = (
            np.resize(t.x, (len(y), 2))
            + np.outer(y, [1.3, 0.4])
            + np.sin(np.arange(len(y)))[:, None]
        )
        m = Measures(y, linear_posteriors(y, x, x, np.full(count, 1 / count))[None], False)
        summary, rates = hs.fit(y, x, "lda").resubstitution().summary(), _class_rates(m)
        if count == 8:
            yield says("8 classes: in full", summary.blocks[1].title, "Confusion")
            continue
        worst = sorted(range(count), key=lambda k: rates[k, 0])[:15]
        expected = [(k, 4, 4 * (1 - rates[k, 0]), *rates[k]) for k in worst]
        yield shows(f"{count} classes", expected, *np.ravel(summary.blocks[1].rows))
        yield shows(f"{count} classes: title", (15, count) * (count > 15), summary.blocks[1].title)
