"""A locked test elsewhere: adapted to a site or a population, with a grey zone, or exported."""

import re
import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import hdlssstat as hs
from hdlssstat.errors import AbsentFeatureWarning
from hdlssstat.numerics import symbolic
from hdlssstat.numerics.symbolic import Term

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import families
from ...oracles import gaussian
from ...oracles.exported import r_code
from ...oracles.site import site_posteriors
from ...problems import normal
from ..common import NO_DATA

case = Catalogue()
_STUDY = normal("for a locked test", (24, 28), 4, seed=71, shift=0.4, new=30)
_SITE = normal("for a new site", (20, 40), 5, seed=83, shift=0.6, new=30)
_NESTED = ["IF(1,2,IF(3,4,5))", "when(1, 2, when(3, 4, 5))"]


@case("NEW-4 DEC-1", Evidence.R, "MASS::lda", DIRECT, _STUDY)
def restated(t: Trial) -> Checks:
    """Other priors act by Bayes' rule, and a given grey zone leaves its rows without a call."""
    risks = t.r("list(risks = predict(MASS::lda(x, y), new)$posterior[, 2])")["risks"]
    fitted, odds = t.fit("lda"), risks / (1 - risks) * (0.1 / 0.9) / (28 / 24)
    rare = fitted.adapt(priors={"A": 0.9, "B": 0.1})
    yield Check("risks at a prevalence of 10%", odds / (1 + odds), rare.predict_proba(t.new)["B"])
    for targets in ({"sensitivity": 0.8}, {"sensitivity": 0.9, "specificity": 0.9}):
        aimed = t.fit("lda", positive="B", **targets)
        calls = (each.predict(t.new) for each in (aimed, aimed.adapt(priors=[0.9, 0.1])))
        yield Check("a target's calls there", *([own == "B", own.isna()] for own in calls))
    zoned, is_grey = fitted.adapt(cutoff=(0.3, 0.7), positive="B"), abs(risks - 0.5) < 0.2
    yield Check("the zone's ends", [0.3, 0.7], [zoned.negative_cutoff, zoned.positive_cutoff])
    yield Check("rows without a call", is_grey, zoned.predict(t.new).isna())
    yield Check("their number", is_grey.sum(), zoned.evaluate(t.new_y, t.new).n_uncalled)
    yield Check("the original's risks", risks, fitted.predict_proba(t.new)["B"])


def _densities(method: str, y: np.ndarray, x: np.ndarray, new: np.ndarray) -> np.ndarray:
    return gaussian.log_densities(y, x, gaussian.shrunken(y, x, method == "lda")[0], new)


@case("NEW-4", Evidence.NAIVE, "the definition, and refits without each group", REFITTED, _SITE)
def at_a_site(t: Trial) -> Checks:
    """A site's risks, from labelled reference rows, from a stated mix, and from both.

    Give the site its own gain and level in each feature, and mostly rows of the first class. Make
    two features skewed amounts, of which one reaches zero. Fit LDA to all, and QDA to the others.
    """
    rows = (t.new_y == "A") | (np.arange(len(t.new)) % 3 == 0)
    known, x = t.new_y[rows], (1.3 * t.new + np.linspace(-1, 2, t.x.shape[1]))[rows]
    own, mix = t.x / (1 + 0.2 * t.codes[:, None]), np.array([0.9, 0.1])
    own[:, :2], x[:, :2] = np.exp(own[:, :2] / 2 + np.outer(t.codes, [0, 1])), np.exp(x[:, :2] / 3)
    own[own[:, 0].argmin(), 0] = 0
    half, groups = np.arange(len(x)) % 2 == 0, families(t.codes)
    stated, counts = {"A": 0.9, "B": 0.1}, known[:, None] == t.classes
    settings = [("lda", 0, half | True), ("lda", 0, half & False), ("qda", 2, half)]
    for method, first, is_known in settings:
        ours, theirs, held = own[:, first:], x[:, first:], np.empty((len(own), 2))
        for test in (groups == g for g in set(groups)):
            held[test] = _densities(method, t.codes[~test], ours[~test], ours[test])
        shares = np.where(is_known[:, None], counts, mix).mean(axis=0)
        rule = partial(_densities, method, t.codes, ours)
        expected = site_posteriors(t.codes, ours, rule, held, theirs, shares, is_known.mean())
        labels = np.where(is_known, known.astype(object), np.nan)
        site = hs.fit(t.y, ours, method, groups=groups).adapt(theirs, labels=labels, mix=stated)
        yield Check(f"{method}, {is_known.sum()} labels", expected, site.predict_proba(theirs))
    # A class of one row has no held-out scores, so the class means count in full.
    lone = hs.fit(np.r_[["C"], t.y[1:]], t.x, "lda")
    found = lone.adapt(t.x[1:][t.y[1:] == "A"], labels="A").predict_proba(t.new)
    yield Check("one class's training rows are no other site", lone.predict_proba(t.new), found)


@case("EXP-1", Evidence.LIBRARY, "scikit-learn's LDA", DIRECT, _STUDY)
def exported_check_rows(t: Trial) -> Checks:
    """An exported file's check rows have the right risks, and none if they are gappy or wild."""
    text = r_code(t.fit("lda", estimator="mle"))
    found = {
        place: np.array(re.sub("[()]", "", values).replace("NA", "nan").split(","), float)
        for place, values in re.findall(r"(?:rows\[\[(\d+)]]|  risks) <- c\((.*)\)", text)
    }
    risks, rows = found.pop("").reshape(2, -1).T, np.transpose([found[k] for k in sorted(found)])
    rule = LinearDiscriminantAnalysis(solver="lsqr").fit(t.x, t.y)
    yield Check("risks", rule.predict_proba(rows[:-3]), risks[:-3])
    yield Check("no risks: a gap, a wild value, a blank row", np.ones((3, 2)), np.isnan(risks[-3:]))


@case("EXP-1", Evidence.WORKED, "each language's syntax, by hand", EXACT, NO_DATA)
def formulas(_: Trial) -> Checks:
    """Names, numbers and choices are written as a spreadsheet and R must have them."""
    program = symbolic.Program()
    program.number("dose")
    program.category("site", ["A"])
    yield Check("inputs are text", [False, True], [each.is_text for each in program.inputs])
    for term, expected in (
        (Term.of('a "é~'), ['"a ""é~"', r'"a \U{22}\U{e9}~"']),
        (Term.of(1) - -1e-20, ["(1-(-1E-20))", "(1 - (-1e-20))"]),
        (symbolic.total([]), ["(0)", "(0)"]),
        (symbolic.first([(Term.of(1), 2), (Term.of(3), 4)], 5), _NESTED),
    ):
        yield Check(expected[1], expected, [term.sheet, term.r])


@case("NEW-4", Evidence.WORKED, "the manual's rule, by hand", DIRECT, _SITE)
def unseen_at_a_site(t: Trial) -> Checks:
    """A feature that a site has not shown fades out as far as the site differs.

    The reference rows have one value of the first feature, and one row has the second. Two rows
    have the third, which is enough. They also have one value of the next two, in which 10 and 11
    training rows tie, so that only the first is continuous. Adapting again replaces the site.
    """
    x, rows = np.tile(t.x, 3), np.tile(t.new + 1, 3)
    x[:10, 3] = x[:11, 4] = 0
    fitted, reference = hs.fit(t.y, x, "nsc", threshold=0, missing="impute"), rows.copy()
    reference[:, [0, 3, 4]], reference[1:, 1], reference[2:, 2] = 0, np.nan, np.nan
    with warnings.catch_warnings(action="ignore", category=AbsentFeatureWarning):
        site = fitted.adapt(reference, labels=t.new_y)
        again = fitted.adapt(3 * rows, labels=t.new_y).adapt(reference, labels=t.new_y)
    yield Check("adapted twice", site.predict_proba(rows), again.predict_proba(rows))
    lines: Any = site.fitted.site
    faded = x.mean(axis=0) + (1 - lines.strength) * (rows - x.mean(axis=0))
    yield Check("features", [0, 1, 3], lines.unseen)
    yield Check("their values", faded[:, :2], (rows * lines.slopes + lines.intercepts)[:, :2])
