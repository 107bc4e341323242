"""Every measure of an assessment, with ties, groups, repeats, costs, batches and empty cells."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import THREE_WITH_TIES, TWO_WITH_TIES, alike, unequal_costs
from ...oracles.measures import Measures, log_odds
from ...oracles.splits import linear_posteriors, linear_refits, splits_by
from ...oracles.texts import rows_of
from ..common import THREE_PLACES, partly_defined, shows
from .comparisons import MARKER

case = Catalogue()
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


def _test_sets(t: Trial, scale: Any = 1) -> Iterator[Assessed]:
    """A `scale` on the features gives a rival's assessments of the same rows."""
    truth, place = t.new_codes, np.arange(len(t.new))
    called, every = linear_posteriors(t.codes, t.x, t.new, t.prior).argmax(axis=1), place >= 0
    posterior = linear_posteriors(t.codes, t.x, new := scale * t.new, t.prior)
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
        ("two cases", 0, (truth != 0) | (np.cumsum(truth == 0) <= 2), None),
        ("two groups of cases", 0, every, np.where(truth, 2 + place, place % 2)),
        ("one group of cases", 0, every, np.where(truth, 1 + place, 0)),
        ("one case", 0, (truth != 0) | (place == truth.argmin()), None),
    ]
    for name, positive, rows, groups in settings:
        groups = None if groups is None else groups[rows]
        expected = Measures(truth[rows], posterior[None, rows], False, groups)
        actual = fits[positive].evaluate(t.new_y[rows], new[rows], groups=groups, allow_shift=True)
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
    for name, y, x in (
        ("held out at chance", t.place // 2 % len(t.classes), t.x),
        ("held out without error", t.codes, t.x + 7 * np.outer(t.codes, [1, 0])),
    ):
        refits = [linear_refits(y, x, splits_by(t.place, y), np.bincount(y) / len(y))]
        yield Assessed(name, Measures(y, np.array(refits), True), hs.fit(y, x, "lda").loo(), None)


@case("MET-1", Evidence.NAIVE, _DEFINITIONS, REFITTED, TWO_WITH_TIES, THREE_WITH_TIES)
def measures(t: Trial) -> Checks:
    """Counts, rates and scores with their limits, on test sets and under cross-validation.

    Assess the whole test set, the same in groups, and parts of it that leave a cell empty. Then
    cross-validate with repeats, groups and costs.
    """
    for assessed in (*_test_sets(t), *_cross_validations(t)):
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
        yield Check(f"{name}: confusion", m.confusion, actual.confusion)
        rates = np.column_stack([actual.sensitivity, actual.specificity])
        yield from partly_defined(f"{name}: by class", m.class_rates, rates)
        yield Check(f"{name}: interval", m.share(m.missed)[1:], actual.conf_int())
        rows = {"error": m.share(m.missed), "auc": m.auc()}
        if assessed.target is not None:
            rows = m.diagnostic(assessed.target)
        table = actual.metrics.filter(regex="^(?!calibration)", axis=0)
        yield Check(f"{name}: metrics listed", True, list(table.index) == list(rows))
        yield from partly_defined(f"{name}: metrics", list(rows.values()), table)
        delong = m.delong(assessed.target)[1:]
        yield from partly_defined(f"{name}: DeLong's limits", delong, actual.delong_conf_int())
        yield from _each_row(name, m, actual)


def _each_row(name: str, m: Measures, actual: Any) -> Checks:
    yield Check(f"{name}: posteriors", np.concatenate(m.posterior), actual.posterior)
    yield Check(f"{name}: losses and misses", [m.losses, m.missed], [actual.losses, actual.missed])
    yield Check(f"{name}: repeats", len(m.posterior), actual.repeats)
    if m.held_out and m.missed.any():
        (repeat, row), table = np.nonzero(m.missed), actual.misclassified
        index = np.column_stack([repeat, row]) if len(m.posterior) > 1 else row
        yield Check(f"{name}: rows missed", index, table.index.tolist())
        sides = m.y[row], m.called[repeat, row]
        named = [actual.confusion.index.get_indexer(table[side]) for side in ("true", "predicted")]
        yield Check(f"{name}: their classes and calls", sides, named)
        found = table[["posterior_true", "posterior_predicted"]].T
        yield Check(f"{name}: their risks", [m.posterior[repeat, row, k] for k in sides], found)


@case("CMP-1", Evidence.NAIVE, _DEFINITIONS, REFITTED, TWO_WITH_TIES)
def paired(t: Trial) -> Checks:
    """Paired differences in AUC, error and sensitivity, on the same test sets.

    Make rivals by hiding one feature from the rule, by hiding both, and by reversing both.
    """
    for rival, scales in (("weaker", (1, [1, 0])), ("blind", (1, 0)), ("reversed", (-1, 1))):
        for own, other in zip(*(_test_sets(t, scale) for scale in scales), strict=True):
            a, b = own.expected, other.expected
            rows = {"auc": a.gain(b), "error": a.extra_error(b, a.y >= 0)}
            if own.target is not None:
                rows["sensitivity"] = b.extra_error(a, a.y == own.target)
            found = own.actual.compare(other.actual).loc[list(rows)]
            yield from partly_defined(f"{own.name}: {rival}", list(rows.values()), found)


@case("MET-1", Evidence.NAIVE, _DEFINITIONS, ITERATED, TWO_WITH_TIES)
def calibration(t: Trial) -> Checks:
    """Calibration in the large and its slope, with groups, repeats and separated classes."""
    for assessed in (*_test_sets(t), *_cross_validations(t)):
        if assessed.target is not None and assessed.name != "held out without error":
            rows = assessed.expected.calibration(assessed.target)
            found = assessed.actual.metrics.loc[list(rows)]
            yield from partly_defined(assessed.name, list(rows.values()), found)


@case("MET-1", Evidence.WORKED, "log odds that equal the marker", DIRECT, MARKER)
def certain_calls(t: Trial) -> Checks:
    """For the calibration error, a posterior of one is in the top tenth."""
    found = t.fit("lda").evaluate(list("AAB"), [[3], [50], [50]], allow_shift=True)
    yield Check("calibration error", (special.expit(3) + 1 + 1 - 2) / 3, found.calibration_error)


def _roc(m: Measures, k: int) -> np.ndarray:
    odds, is_case = log_odds(m.posterior, k).round(9), m.y == k
    cuts = sorted(set(odds.ravel()), reverse=True)
    points = [
        (special.expit(cut), np.mean(odds[:, is_case] >= cut), np.mean(odds[:, ~is_case] < cut))
        for cut in cuts
    ]
    return np.array([(np.inf, 0, 1), *points])


def _weights(is_case: np.ndarray, prevalence: float = 0.07) -> np.ndarray:
    return np.where(is_case, prevalence / is_case.sum(), (1 - prevalence) / np.sum(~is_case))


def _benefits(risks: np.ndarray, is_case: np.ndarray, prevalence: float, least: float) -> Any:
    """Of treating from the least risk up, of treating all, and of treating none."""
    gains = _weights(is_case, prevalence) * np.where(is_case, 1, -least / (1 - least))
    return np.mean(risks >= least, axis=0) @ gains, gains.sum(), 0


@case("MET-7", Evidence.NAIVE, _DEFINITIONS, REFITTED, THREE_WITH_TIES)
def curves(t: Trial) -> Checks:
    """ROC points, net benefit and risk groups, with ties, groups, repeats and several classes."""
    for assessed in [*list(_test_sets(t))[:3], *list(_cross_validations(t))[:3]]:
        (name, m, actual, _), k = assessed, assessed.target
        if k is None:
            for own, label in enumerate(t.classes):
                found = actual.roc.loc[label]
                yield from partly_defined(f"{name}: ROC of {label}", _roc(m, own), found)
            continue
        yield from partly_defined(f"{name}: ROC", _roc(m, k), actual.roc)
        risks, is_case = m.posterior[..., k], m.y == k
        tables = {is_case.mean(): actual.net_benefit, 0.07: actual.net_benefit_at(0.07)}
        for share, found in tables.items():
            expected = [_benefits(risks, is_case, share, u) for u in np.linspace(0.01, 0.99, 99)]
            yield Check(f"{name}: net benefit at {share:.0%}", expected, found)
        yield Check(f"{name}: risk groups", m.risk_groups(k), actual.risk_calibration)
        hit, odds = m.called == k, 0.07 / 0.93
        ppv = 1 - 1 / (1 + odds * np.array(m.ratio(hit, is_case)))
        npv = 1 / (1 + odds * np.array(m.ratio(~hit, is_case)))[[0, 2, 1]]
        error = m.risk(1.0 * m.missed, np.bincount(m.y, _weights(is_case)), 1)
        found = actual.at_prevalence(0.07).loc[["ppv", "npv", "sensitivity", "error"]]
        yield Check(f"{name}: at 7%", [ppv, npv, m.share(hit, is_case), error], found)


@case("SUM-1", Evidence.NAIVE, _DEFINITIONS, THREE_PLACES, THREE_WITH_TIES)
def printed(t: Trial) -> Checks:
    """The figures that an assessment's summary prints."""
    tests = list(_test_sets(t))
    for name, m, actual, positive in [*tests[:3], tests[11], *list(_cross_validations(t))[:4]]:
        summary, (error, lower, upper) = actual.summary(), m.share(m.missed)
        expected: dict[str, Any] = {
            "Error rate": (error, error * len(m.y), len(m.y)),
            "95% interval": (lower, upper),
            "Majority-class error": 1 - np.bincount(m.y).max() / len(m.y),
            "Balanced error": m.balanced_error,
            "AUC" if positive is None else "AUC of all pairs": m.auc()[0],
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
        yield shows(f"{name}: confusion", np.c_[m.confusion, m.class_rates], *cells)
        repeats = [len(m.posterior)] if len(m.posterior) > 1 else []
        yield shows(f"{name}: repeats summed", repeats, summary.blocks[1].title)
        test = rows_of(summary, f"As a test for {t.classes[positive or 0]}")
        limits = {} if positive is None else m.diagnostic(positive) | m.calibration(positive)
        yield shows(f"{name}: as a test", list(limits.values())[1:], *np.ravel(list(test.values())))
        in_short = repr(actual).rpartition(": error")[2]
        yield shows(f"{name}: in short", (error, len(m.y), lower, upper), in_short)
        reasons = [note.startswith("The AUC is undefined") for note in summary.notes]
        yield Check(f"{name}: notes", True, reasons == [True] * int(np.isnan(m.auc()[0])))


@case("MET-1", Evidence.NAIVE, "Fleiss, Cohen and Everitt's variance", DIRECT, THREE_WITH_TIES)
def kappa(t: Trial) -> Checks:
    """Weighted kappa's limits and the error at a prevalence, where wild rows get no call."""
    posterior = linear_posteriors(t.codes, t.x, t.new, t.prior)
    truth, powers = t.new_codes, {"linear": 1, "quadratic": 2}
    fitted = hs.fit(pd.Categorical(t.y, ordered=True), t.x, "lda", positive="B")
    is_right = truth == posterior.argmax(axis=1)
    parts = {"all": truth >= 0, "two classes": truth > 0, "right": is_right}
    for (name, rows), groups in product(parts.items(), (None, alike(truth, t.new))):
        units = None if groups is None else groups[rows]
        m = Measures(truth[rows], posterior[None, rows], False, units)
        test = fitted.evaluate(t.new_y, np.where(rows[:, None], t.new, 1e6), groups=groups)
        name += "" if groups is None else ", in groups"
        for weights, power in powers.items():
            yield Check(f"{name}: {weights}", m.kappa(power), test.kappa(weights)[1:])
        error = m.risk(1.0 * m.missed, np.bincount(m.y, _weights(truth == 1)[rows]), 1)
        yield Check(f"{name}: error at 7%", error, test.at_prevalence(0.07).loc["error"])


@case("MET-7", Evidence.NAIVE, "400 weighted curves, from NumPy's seed 0", REFITTED, TWO_WITH_TIES)
def roc_band(t: Trial) -> Checks:
    """The band around a ROC curve is a Bayesian bootstrap of rows, or of groups."""
    from matplotlib.figure import Figure

    fitted, groups = t.fit("lda", groups=False), pd.factorize(alike(t.codes, t.x))[0]
    test, held = fitted.evaluate(t.new_y, t.new), t.fit("lda", groups=groups).loo()
    grid = np.linspace(0, 1, 101)
    for found, y, units in ((test, t.new_y, np.arange(len(t.new))), (held, t.y, groups)):
        m = Measures(t.classes.searchsorted(y), found.posterior.to_numpy()[None], found is held)
        odds = log_odds(m.posterior[0], 1).round(9)
        reached = odds[:, None] >= np.r_[np.inf, np.unique(odds)[::-1]]
        weights = np.random.default_rng(0).gamma(1 / m.inflation, size=(400, max(units) + 1))
        false, true = (weights[:, units] * (m.y == k) @ reached for k in (0, 1))
        curves = [np.interp(grid, f / f[-1], s / s[-1]) for f, s in zip(false, true, strict=True)]
        band = found.plot_roc(ax=Figure().subplots()).axes[0].collections[0]
        edges = pd.DataFrame(band.get_paths()[0].vertices).groupby(0)[1].agg(["min", "max"])
        yield Check(found.scheme, np.quantile(curves, [0.025, 0.975], axis=0).T, edges)
