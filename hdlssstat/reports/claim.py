"""The first page of a model's report: what is claimed, for whom, and on what evidence."""

from collections.abc import Iterable

import numpy as np

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.verdict import overconfidence_notes, verdict
from hdlssstat.assessment.wording import interval_text
from hdlssstat.inputs.naming import counted
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.reports import headings
from hdlssstat.reports.cohorts import EXTERNAL, INTERNAL, Cohort
from hdlssstat.reports.document import Banner, Bullets, Facts, Part, shortened
from hdlssstat.reports.measures import accuracy_tables, metric
from hdlssstat.reports.study import Study

# Longer statements and lists would push the evidence off the page. They are given in full later.
_LONGEST_USE, _LONGEST_STATEMENT = 450, 200
_MOST_FEATURES, _MOST_CLASSES = 20, 8


def banner(study: Study) -> Banner:
    """A single independent test set leads. Of several, none is picked out."""
    external = study.external
    if len(external) == 1 and not (external[0].found.n_seen or external[0].found.n_reference):
        found = study.cohorts[-1].found
        basis = f"The model, unchanged, was applied to a test set of {counted(found.nobs, 'row')}."
        return _banner(study, "External", found, basis, not _doubts(study, found))
    if study.estimate is None:
        return Banner("No held-out error", "The note below says why.", "open")
    basis = f"Each training row was predicted under {study.estimate.scheme}."
    if not external:
        basis += " This report has no external validation."
    is_shown = study.verdict.is_shown and not any(_doubts(study, f) for _, f in external)
    return _banner(study, "Held-out", study.cohorts[0].found, basis, is_shown)


def first_page(study: Study) -> list[Part]:
    """The model and its cohorts, its accuracy, and whatever should temper trust in that."""
    parts = [Facts(_facts(study)), *accuracy_tables(study)]
    if found := cautions(study):
        parts.append(Bullets(found))
    return parts


def cautions(study: Study) -> list[str]:
    """What a reader of the first page alone must not miss."""
    notes = [*study.adaptation, *study.verdict.notes]
    if study.estimate is not None:
        notes += study.estimate._no_call_notes
    if study.estimate is not None and not study.is_calibrated:
        notes += overconfidence_notes(study.estimate, study.design.prior)
    if study.checks is not None:
        notes += list(study.checks.loc[study.checks["fired"], "finding"])
    for name, found in study.external:
        notes += [f"{name}: {note}" for note in (*found._notes(), *_doubts(study, found))]
    return notes


def features_needed(study: Study) -> str:
    """How many columns new data must hold, which can be far more than were selected."""
    needed, count = len(study.required), study.design.features.count
    if study.design.features.terms is not None:
        return f"New data must hold {counted(needed, 'column')}"
    if needed == count:
        return f"New data must hold all {counted(count, 'feature')}"
    return f"New data must hold {needed:,} of the {count:,} features"


def _banner(study: Study, lead: str, found: Assessment, basis: str, is_shown: bool) -> Banner:
    tone, positive = "plain" if is_shown else "open", study.named_positive
    if found.n_uncalled:
        basis += f" No call was made on {found.n_uncalled:,.9g} of {found.nobs:,} rows."
    if positive is None or not 0 < np.mean(found.y == positive) < 1:
        low, high = found.conf_int()
        return Banner(
            f"{lead} error {found.error_rate:.3f} (95% interval {low:.3f} to {high:.3f})",
            f"{basis} Rows missed: {found._errors_text}. Always calling the "
            f"largest class has error {found.baseline_error:.3f}.",
            tone,
        )
    hits, passes = metric(found, "sensitivity"), metric(found, "specificity")
    return Banner(
        f"{lead} sensitivity {hits.estimate:.3f} and specificity {passes.estimate:.3f}",
        f"{basis} For {study.design.labels.texts[positive]}, with 95% intervals, the sensitivity "
        f"is {interval_text(hits)} and the specificity is {interval_text(passes)}.",
        tone,
    )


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
        ("Cut-off" if study.has_cutoff else "Decision", study.decision),
    ]
    return [(name, text) for name, text in facts if text]


def _stated(study: Study, key: str, longest: int = _LONGEST_STATEMENT) -> str:
    text = " ".join(study.about.get(key, "").split())
    if len(text) <= longest:
        return text
    return f"{shortened(text, longest)} (in full under “{headings.ACCOUNT}”)"


def _validation(study: Study) -> str:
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
