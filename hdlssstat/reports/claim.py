"""The first page of a model's report: what is claimed, for whom, and on what evidence."""

import re
from collections.abc import Iterable

import numpy as np

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import uncorrected
from hdlssstat.assessment.verdict import overconfidence_notes, verdict
from hdlssstat.assessment.wording import span_text
from hdlssstat.inputs.naming import counted
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.reports import plain_words
from hdlssstat.reports.cohorts import EXTERNAL, INTERNAL, Cohort
from hdlssstat.reports.document import Banner, Bullets, Facts, Part, shortened
from hdlssstat.reports.measures import accuracy_tables
from hdlssstat.reports.study import Study

# Longer statements and lists would push the evidence off the page. They are given in full later.
_LONGEST_USE, _LONGEST_STATEMENT = 320, 110
_MOST_FEATURES, _MOST_CLASSES = 20, 8


def banner(study: Study) -> Banner:
    if study.leading is None:
        return Banner("No held-out error", "The note below says why.", "open")
    found, lead = study.leading.found, "Held-out"
    if study.leading.name == INTERNAL:
        basis = "Each of the study's own samples was called by a model that was built without it."
        if not study.external:
            lacking = "separate test set" if study.pooled else "external validation"
            basis += f" This report has no {lacking}."
        is_shown = study.verdict.is_shown and not any(_doubts(study, f) for _, f in study.external)
        is_shown &= study.checks is None or not uncorrected(study.checks)
        if study.adaptation:
            lead, is_shown = "Before adaptation, held-out", False
            basis = f"The model has since been adapted, and its calls may differ. {basis}"
    else:
        basis = f"The model, unchanged, was applied to {counted(found.nobs, 'other sample')}."
        lead, is_shown = "External", not _doubts(study, found)
    if found.n_uncalled:
        basis += f" No call was made on {found.n_uncalled:,.9g} of {found.nobs:,} rows."
    tone, positive = "plain" if is_shown else "open", study.positive
    if positive is None or not 0 < np.mean(found.y == positive) < 1:
        headline = f"{lead} error {found.error_rate:.3f}"
        limits = f"(95% interval {span_text(found._estimate('error'))})"
        return Banner(f"{headline} {limits}", f"{plain_words.of_a_classifier(found)} {basis}", tone)
    hits, passes = (found._estimate(name).estimate for name in ("sensitivity", "specificity"))
    return Banner(
        f"{lead} sensitivity {hits:.3f} and specificity {passes:.3f}",
        f"{plain_words.of_a_test(found, found.labels.texts[positive])} {basis}",
        tone,
    )


def first_page(study: Study) -> list[Part]:
    """The model and its cohorts, its accuracy, and whatever should temper trust in that."""
    parts = [Facts(_facts(study)), *accuracy_tables(study)]
    for caption, items in (
        ("What this means", plain_words.meaning(study)),
        ("Cautions", [*map(_without_advice, cautions(study))]),
    ):
        if items:
            parts.append(Bullets(items, caption))
    return parts


def cautions(study: Study) -> list[str]:
    """What a reader of the first page alone must not miss."""
    whose = "Before adaptation: " if study.adaptation else f"{INTERNAL}: " * bool(study.external)
    notes = [*study.adaptation[1:], *(whose + note for note in internal_cautions(study))]
    if study.checks is not None:
        notes += list(study.checks.loc[study.checks["fired"], "finding"])
    for name, found in study.external:
        notes += [f"{name}: {note}" for note in (*found._notes(), *_doubts(study, found))]
    return notes


def internal_cautions(study: Study) -> list[str]:
    """Those of the held-out rows."""
    notes = list(study.verdict.notes)
    if study.estimate is not None and study.leading is study.cohorts[0]:
        notes += study.estimate._no_call_notes
    if study.estimate is not None and not study.is_calibrated:
        notes += overconfidence_notes(study.estimate, study.fitted_prior)
    return notes


def _without_advice(note: str) -> str:
    """A sentence that names an option is for the analyst, who has it in the summary."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", note)
    return " ".join([first, *(text for text in others if not re.search(r"\w=|`", text))])


def features_needed(study: Study) -> str:
    """How many columns new data must hold, which can be far more than were selected."""
    needed, count = len(study.required), study.design.features.count
    if study.design.features.terms is not None:
        return f"New data must hold {counted(needed, 'column')}"
    if needed == count:
        return f"New data must hold all {counted(count, 'feature')}"
    return f"New data must hold {needed:,} of the {count:,} features"


def _doubts(study: Study, found: Assessment) -> list[str]:
    """How a test set fails to bear the model out."""
    doubts, aim = [], study.aim
    if np.ptp(found.y) == 0:
        doubts.append("All rows are of one class, so they test that class alone.")
    elif not verdict(found, _counts(found) / found.nobs).is_shown:
        doubts.append("These rows do not show that the model is better than guessing.")
    return doubts + [
        f"The {measure} falls short of the {target:g} that the cut-off was set for: "
        "its whole interval is below that."
        for measure, target in ({} if aim is None else aim.targets).items()
        if found._on_target(measure).upper < target
    ]


def _facts(study: Study) -> list[tuple[str, str]]:
    design = study.design
    outcome = f"{design.labels.name or 'y'}, with {len(design.counts)} classes."
    development = _rows(study, design.counts, design.n_groups)
    facts = [
        ("Authors", _stated(study, "authors")),
        ("Intended use", _stated(study, "intended_use", _LONGEST_USE) or "Not stated."),
        ("Outcome", _joined([outcome, _stated(study, "outcome")])),
        ("Development cohort", _joined([development, _stated(study, "development_cohort")])),
        ("Validation cohort", _validation(study)),
        ("Panel" if design.has_panel else "Features needed", _inputs(study)),
        ("Cut-off" if study.has_cutoff else "Decision", study.plain_decision),
    ]
    return [(name, text) for name, text in facts if text]


def _stated(study: Study, key: str, longest: int = _LONGEST_STATEMENT) -> str:
    text = " ".join(study.about.get(key, "").split())
    if len(text) <= longest:
        return text
    return f"{shortened(text, longest)} (in full in the appendix)"


def _validation(study: Study) -> str:
    if not study.external and study.pooled:
        return "No separate one. Each batch in turn was left out of the fit, and used to test it."
    if not study.external:
        return f"None. Only the {INTERNAL.lower()} estimate supports the claim."
    lines = [_test_set(study, cohort) for cohort in study.external]
    return _joined([*lines, _stated(study, "validation_cohort")])


def _test_set(study: Study, cohort: Cohort) -> str:
    name, found = cohort
    rows = _rows(study, _counts(found), None if found.groups is None else found.groups.max() + 1)
    return rows if name == EXTERNAL else f"{name}: {rows}"


def _rows(study: Study, counts: IntArray, groups: int | None) -> str:
    text = counted(int(counts.sum()), "row")
    if groups is not None:
        text += f" in {counted(int(groups), 'independent group')}"
    if len(counts) > _MOST_CLASSES:
        return f"{text}, with {counts.min():,} to {counts.max():,} in a class."
    pairs = zip(study.design.labels.texts, counts, strict=True)
    return f"{text} ({', '.join(f'{name}: {count:,}' for name, count in pairs)})."


def _inputs(study: Study) -> str:
    text = features_needed(study)
    if 0 < len(study.required) <= _MOST_FEATURES:
        text += f": {', '.join(map(str, study.required))}"
    if study.design.covariates is not None:
        names = list(map(str, study.design.covariates.columns))
        listed = shortened(", ".join(names), _LONGEST_STATEMENT)
        text += f"; and {counted(len(names), 'covariate')}: {listed}"
    return f"{text}."


def _counts(found: Assessment) -> IntArray:
    return np.bincount(found.y, minlength=len(found.labels.classes))


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, lines))
