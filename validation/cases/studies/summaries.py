"""The verdict of a summary, and the figures of a model's report, read back from their text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import THREE_WITH_TIES, alike, families, unequal_costs
from ...oracles.measures import Measures
from ...oracles.splits import linear_posteriors, linear_refits, observed, splits_by, summary_splits
from ...oracles.texts import note, report_cells, report_page
from ...problems import normal
from ..common import THREE_PLACES, shows

case = Catalogue()
_THREE = normal("noise, three classes", (20, 40, 30), 2, seed=59, shift=0)
_CROWDED = normal("crowded", (20, 30), 20, seed=60, shift=0)
_LEFT_OUT = "textbook LDA without each row or group, and the definitions"
# Written out, as titles taken from the package would hide two that were swapped.
_TITLES = {
    "error": "Error rate",
    "auc": "AUC for A against the rest",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
}


def _after(page: str, words: str) -> str:
    """From these words to the end of their cell or paragraph."""
    return page.partition(words)[2].partition("</")[0]


def _figures(m: Measures) -> dict[str, dict[str, Any]]:
    """For each table, its rows as a test for the class A."""
    test = m.diagnostic(0)
    by_class = {}
    for k, name in enumerate("ABC"):
        by_class[f"Sensitivity for {name}"] = m.share(m.called == k, m.y == k)
        by_class[f"AUC for {name}"] = m.auc(k)
        by_class[f"Specificity for {name}"] = m.share(m.called != k, m.y != k)
    odds = {f"{p:.0%}": p / (1 - p) for p in (0.01, 0.1, 0.5)}
    ratios = np.array(test["lr_positive"]), np.array(test["lr_negative"])[[0, 2, 1]]
    return {
        "Accuracy, with": {_TITLES[name]: test[name] for name in test if name[:2] != "lr"}
        | {"Rows": len(m.y)},
        "Each class against": by_class,
        "Predictive values at": {
            **{f"Positive at {p}": 1 - 1 / (1 + o * ratios[0]) for p, o in odds.items()},
            **{f"Negative at {p}": 1 / (1 + o * ratios[1]) for p, o in odds.items()},
        },
        "Other measures": {
            **{_TITLES[name]: test[name] for name in ("lr_positive", "lr_negative")},
            "Majority-class error": 1 - np.bincount(m.y).max() / len(m.y),
            "Balanced error": m.balanced_error,
            "Brier score, 0 to 2": m.brier,
            "Log loss": m.log_losses.mean(),
            "Mean cost": m.losses.mean(),
        },
        "Calibration": {
            "Calibration in the large": m.calibration(0)["calibration_in_the_large"],
            "Calibration slope": m.calibration(0)["calibration_slope"],
            "Calibration error": m.calibration_error,
        },
    }


@case("SUM-1", Evidence.NAIVE, "the definitions, on textbook LDA", THREE_PLACES, THREE_WITH_TIES)
def report_figures(t: Trial) -> Checks:
    """A model's report gives each cohort its own figures, under groups and costs.

    Give more test sets than fit across a page.
    """
    truth, groups, costs = t.new_codes, alike(t.codes, t.x), unequal_costs(3)
    fitted, observer = observed(t.y, t.x, groups=groups, costs=costs, positive="A")
    held = linear_refits(t.codes, t.x, summary_splits(fitted, observer), t.prior)
    posterior = linear_posteriors(t.codes, t.x, t.new, t.prior)
    expected = {"Internal": Measures(t.codes, held[None], True, groups, costs=costs)}
    cohorts = {}
    parts = {"P": slice(None), "Q": slice(3, None), "R": slice(40), "S": slice(7, 43)}
    for name, rows in parts.items():
        units = alike(truth[rows], t.new[rows])
        expected[name] = Measures(truth[rows], posterior[None, rows], False, units, costs=costs)
        cohorts[name] = fitted.evaluate(t.new_y[rows], observer.untagged(t.new[rows]), groups=units)
    page = report_page(fitted, cohorts)
    for name, m in expected.items():
        for caption, table in _figures(m).items():
            cells = report_cells(page, caption)
            values = np.concatenate([np.ravel(each) for each in table.values()])
            yield shows(f"{name}: {caption}", values, *(cells[row, name] for row in table))
        sizes = [len(m.y), len(np.unique(np.asarray(m.groups))), *np.bincount(m.y)]
        is_internal = name == "Internal"
        start = "Development cohort</th><td>" if is_internal else f"{name}: {len(m.y)} rows in"
        line = _after(page, start).split("\n")[0]
        yield shows(f"{name}: its size", sizes if is_internal else sizes[1:], line)
        cells = report_cells(page, "Rows in each cohort")
        flow = ("Rows analysed", "Independent groups", *(f"Of class {k}" for k in "ABC"))
        column = "Development" if is_internal else name
        texts = (cells[row, column].partition("(")[0] for row in flow)
        yield shows(f"{name}: its flow", sizes, *texts)
    for name, text in (("Internal", page), ("P", report_page(fitted, {"P": cohorts["P"]}))):
        test = expected[name].diagnostic(0)
        hits, passes = test["sensitivity"], test["specificity"]
        yield shows(f"{name}: the headline", [hits[0], passes[0]], _after(text, "<strong>"))
        counts = np.rint(100 * np.r_[hits, 1, passes])
        said = _after(text, "Of 100 samples of A").partition("). The")[0].partition("). Each")[0]
        yield shows(f"{name}: in plain words", counts, said)


def _studies(t: Trial, shifts: Any, **options: Any) -> Iterator[tuple[Measures, Any, Any]]:
    """The classes are moved apart in the first feature, by each amount in turn."""
    groups, prior = options.get("groups"), np.array(options.get("priors", t.prior))
    units = t.place if groups is None else groups
    for shift in shifts:
        x = t.x + shift * t.x[:, 0].std() * np.outer(t.codes, np.eye(t.x.shape[1])[0])
        held = linear_refits(t.codes, x, splits_by(units, t.y), prior)
        expected = Measures(t.codes, held[None], True, groups, costs=options.get("costs"))
        yield expected, prior, hs.fit(t.y, x, "lda", **options).summary()


@case("SUM-1", Evidence.NAIVE, _LEFT_OUT, THREE_PLACES, _THREE)
def verdict(t: Trial) -> Checks:
    """The verdict and its figures, as the classes move apart, under priors, costs and groups."""
    settings: dict[str, dict[str, Any]] = {
        "by default": {},
        "priors": {"priors": [0.2, 0.3, 0.5]},
        "costs, in groups": {"costs": unequal_costs(3), "groups": families(t.codes)},
    }
    for name, options in settings.items():
        for step, (m, prior, summary) in enumerate(_studies(t, (0, 0.8, 1.3, 2, 3), **options)):
            risk = m.risk(m.losses, prior, m.cost_table.max())
            auc = m.auc()
            guesses = prior @ m.cost_table
            beats, separates = risk[2] < guesses.min(), auc[1] > 0.5
            if separates:
                expected = [] if beats else [*auc, *risk, guesses.min()]
            else:
                expected = [*risk, guesses.min(), *auc] if beats else [guesses.min(), *risk, *auc]
            text = note(summary, "always calling")
            yield shows(f"{name}, step {step}: figures", expected, text)
            measure = "error" if m.costs is None else "cost"
            rival = f"{str(t.classes[guesses.argmin()])!r} ({measure}"
            never = [repr(str(label)) in note(summary, "No held-out row") for label in t.classes]
            stated = ["scores separate" in text, rival in text, "under the priors" in text, *never]
            is_said = not (beats and separates)
            wanted = [auc[1] >= 0.7 and not beats, is_said, "priors" in options and is_said]
            wanted += [j not in m.called for j in range(3)]
            yield Check(f"{name}, step {step}: words", wanted, stated)


@case("SUM-1", Evidence.NAIVE, _LEFT_OUT, THREE_PLACES, _CROWDED)
def too_sure(t: Trial) -> Checks:
    """Textbook posteriors are called too sure if they imply an error below the interval."""
    for name, options in (
        ("by default", {}),
        ("priors and costs", {"priors": [0.6, 0.4], "costs": unequal_costs(2)}),
    ):
        for step, (m, prior, summary) in enumerate(_studies(t, (0, 1, 2, 4), **options)):
            doubts = 1 - np.choose(m.called[0], m.posterior[0].T)
            implied = prior @ [doubts[t.codes == k].mean() for k in (0, 1)]
            error, lower, _ = m.risk(1.0 * m.missed, prior, 1)
            expected = (implied, error) if implied < lower else ()
            yield shows(f"{name}, step {step}", expected, note(summary, "too sure"))
