"""The figures and the cautions in a model's report, read back from its HTML file."""

import html
import re
from typing import Any
from unittest import mock

import numpy as np

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.measures import Measures
from ...oracles.splits import linear_posteriors, linear_refits
from ...problems import normal
from ..path.reading import folder
from .folds import observed, summary_splits
from .measures import THREE, alike, unequal_costs
from .printed import THREE_PLACES, shows

case = Catalogue()
_APART = normal("well apart", (14, 16), 2, seed=45, shift=4, new=20)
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


def _page(fitted: Any, cohorts: dict[str, Any]) -> str:
    """The report without its pictures, which take most of the time."""
    with folder() as place, mock.patch("hdlssstat.reports.model_plots._row", return_value=[]):
        fitted.report(place / "report.html", validation=cohorts)
        return html.unescape((place / "report.html").read_text("utf-8"))


def _cells(page: str, caption: str) -> dict[tuple[str, str], str]:
    """By row and column, the cells of the tables whose captions start so."""
    found: dict[tuple[str, str], str] = {}
    for table in re.findall(rf"<caption>{caption}.*?</table>", page, re.DOTALL):
        header, *rows = (
            re.findall(r"<t[dh] [^>]*>(.*?)</t[dh]>", row) for row in table.split("<tr>")[1:]
        )
        for name, *cells in rows:
            found |= {(name, title): cell for title, cell in zip(header[1:], cells, strict=True)}
    return found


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


@case("SUM-1", Evidence.NAIVE, "the definitions, applied to textbook LDA", THREE_PLACES, THREE)
def report_figures(t: Trial) -> Checks:
    """A model's report gives each cohort its own figures, under groups and costs.

    Give more test sets than fit across a page.
    """
    truth, costs = t.classes.searchsorted(t.new_y), unequal_costs(3)
    groups = alike(t.codes, t.x)
    fitted, observer = observed(t.y, t.x, groups=groups, costs=costs, positive="A")
    held = linear_refits(t.codes, t.x, summary_splits(fitted, observer), t.prior)
    posterior = linear_posteriors(t.codes, t.x, t.new, t.prior)
    expected = {"Internal": Measures(t.codes, held[None], True, groups, costs=costs)}
    cohorts = {}
    for name, rows in zip(
        "PQRS", (slice(None), slice(3, None), slice(40), slice(7, 43)), strict=True
    ):
        units = alike(truth[rows], t.new[rows])
        expected[name] = Measures(truth[rows], posterior[None, rows], False, units, costs=costs)
        cohorts[name] = fitted.evaluate(t.new_y[rows], observer.untagged(t.new[rows]), groups=units)
    page = _page(fitted, cohorts)
    for name, m in expected.items():
        for caption, table in _figures(m).items():
            cells = _cells(page, caption)
            values = np.concatenate([np.ravel(each) for each in table.values()])
            yield shows(f"{name}: {caption}", values, *(cells[row, name] for row in table))
        sizes = [len(m.y), len(np.unique(np.asarray(m.groups))), *np.bincount(m.y)]
        is_internal = name == "Internal"
        line = _after(
            page, "Development cohort</th><td>" if is_internal else f"{name}: {len(m.y)} rows in"
        )
        yield shows(f"{name}: its size", sizes if is_internal else sizes[1:], line.split("\n")[0])
        cells = _cells(page, "Rows in each cohort")
        flow = ("Rows analysed", "Independent groups", *(f"Of class {k}" for k in "ABC"))
        column = "Development" if is_internal else name
        yield shows(
            f"{name}: its flow", sizes, *(cells[row, column].partition("(")[0] for row in flow)
        )
    for name, text in (("Internal", page), ("P", _page(fitted, {"P": cohorts["P"]}))):
        test = expected[name].diagnostic(0)
        hits, passes = test["sensitivity"], test["specificity"]
        yield shows(f"{name}: the headline", [hits[0], passes[0]], _after(text, "<strong>"))
        counts = np.rint(100 * np.r_[hits, 1, passes])
        said = _after(text, "Of 100 samples of A").partition("). The")[0].partition("). Each")[0]
        yield shows(f"{name}: in plain words", counts, said)


@case(
    "SUM-2", Evidence.CONSTRUCTED, "test sets with labels that are wrong on purpose", EXACT, _APART
)
def report_cautions(t: Trial) -> Checks:
    """A report says when a test set misses the cut-off's own target, and judges under the priors.

    The classes lie far apart. Give half of the rows one label, which lowers the rate of that class.
    """
    half = np.arange(len(t.new_y)) % 2 == 0
    for measure, short in (("sensitivity", "B"), ("specificity", "A")):
        fitted = t.fit("lda", positive="B", **{measure: 0.9})
        cohorts = {f"more {k}": fitted.evaluate(np.where(half, k, t.new_y), t.new) for k in "AB"}
        page = _page(fitted, cohorts)
        found = [f"more {k}: The {measure} falls short of the 0.9" in page for k in "AB"]
        yield Check(f"a {measure} that falls short", [k == short for k in "AB"], found)
    # With no errors in 30 rows, the interval still reaches an error of 1%, though not one of 47%.
    for priors, is_doubted in (([0.99, 0.01], True), ("proportional", False)):
        front = _page(t.fit("lda", priors=priors), {}).partition("<h3>Contents")[0]
        yield Check(f"priors {priors}", is_doubted, "not shown to beat always calling 'A'" in front)
