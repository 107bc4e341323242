"""A model's measures of performance as tables, with a column for each cohort."""

from dataclasses import replace

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.outcomes import BRIER_CONVENTION
from hdlssstat.assessment.wording import BRIER_TITLE, METRIC_TITLES, auc_subject, interval_text
from hdlssstat.reports.cohorts import INTERNAL, side_by_side
from hdlssstat.reports.document import Part
from hdlssstat.reports.study import Study
from hdlssstat.stats.intervals import Estimate
from hdlssstat.summary import cell

_OF_A_TEST = ("sensitivity", "specificity", "ppv", "npv")
_PREVALENCES = (0.01, 0.1, 0.5)
_MOST_CLASSES_ON_FIRST_PAGE = 6


def accuracy_tables(study: Study) -> list[Part]:
    """The measures that make up the claim."""
    if not study.cohorts:
        return []
    found, names = [each for _, each in study.cohorts], study.design.labels.texts
    notes = [] if study.estimate is None else [f"{INTERNAL}: {study.estimate.scheme}."]
    rows = [("Rows", *(cell(each.nobs) for each in found))]
    if any(each.n_uncalled for each in found):
        rows.append(("Rows with no call", *(f"{each.n_uncalled:,.9g}" for each in found)))
    if study.positive is not None:
        notes += [_positive_note(study)]
        if len(names) > 2:
            notes.append("The error rates count every class.")
        rows += _metric_rows(study, *_OF_A_TEST)
    elif len(names) <= _MOST_CLASSES_ON_FIRST_PAGE:
        rows += _class_rows(study, "Sensitivity")
    rows += _metric_rows(study, "auc", "error")
    if study.design.labels.ordered:
        rows += _metric_rows(study, "weighted_kappa")
    if batched := [name for name, each in study.cohorts if each.batch is not None]:
        notes.append(f"The AUC compares rows within batches in: {', '.join(batched)}.")
    return _tables(study, "Accuracy, with 95% intervals", rows, " ".join(notes))


def class_tables(study: Study) -> list[Part]:
    """Each of several classes against the rest."""
    rows = _class_rows(study, "Sensitivity") + _class_rows(study, "Specificity")
    for k, name in enumerate(study.design.labels.texts):
        areas = (replace(each, positive=k)._test_auc for _, each in study.cohorts)
        rows.append((f"AUC for {name}", *map(interval_text, areas)))
    return _tables(study, "Each class against the rest, with 95% intervals", rows)


def score_tables(study: Study) -> list[Part]:
    """The measures that the first page leaves out."""
    found = [each for _, each in study.cohorts]
    rows = [
        *([] if study.positive is None else _metric_rows(study, "lr_positive", "lr_negative")),
        ("Majority-class error", *(cell(each.baseline_error) for each in found)),
        ("Balanced error", *(cell(each.balanced_error) for each in found)),
        (BRIER_TITLE, *(f"{each.brier:.3f}" for each in found)),
        ("Log loss", *(f"{each.log_loss + 0.0:.3f}" for each in found)),
    ]
    if study.design.costs is not None:
        rows.append(("Mean cost", *(cell(each.mean_cost) for each in found)))
    return _tables(
        study, "Other measures", rows, f"{_positive_note(study)} {BRIER_CONVENTION}".strip()
    )


def prevalence_tables(study: Study) -> list[Part]:
    """A study's share of cases is seldom the clinic's."""
    tables = {p: [each.at_prevalence(p) for _, each in study.cohorts] for p in _PREVALENCES}
    rows = [
        (f"{title} at {p:.0%}", *(interval_text(Estimate(*t.loc[name])) for t in tables[p]))
        for name, title in (("ppv", "Positive"), ("npv", "Negative"))
        for p in _PREVALENCES
    ]
    caption = "Predictive values at other prevalences, with 95% intervals"
    return _tables(study, caption, rows, _positive_note(study))


def calibration_tables(study: Study) -> list[Part]:
    errors = (f"{each.calibration_error:.3f}" for _, each in study.cohorts)
    rows = [("Calibration error", *errors)]
    note = "The calibration error is the mean gap between the largest posterior and how often "
    note += "it is right."
    if study.positive is not None:
        rows[:0] = _metric_rows(study, "calibration_in_the_large", "calibration_slope")
        note = (
            f"{_positive_note(study)} "
            "Calibration in the large is ideally 0, and is negative if the risks are too high. "
            f"The slope is ideally 1, and is below 1 if they are too extreme. {note}"
        )
    return _tables(study, "Calibration", rows, note)


def _positive_note(study: Study) -> str:
    names = study.design.labels.texts
    rest = " against all others" if len(names) > 2 else ""
    return "" if study.positive is None else f"The positive class is {names[study.positive]}{rest}."


def _tables(study: Study, caption: str, rows: list[tuple[str, ...]], note: str = "") -> list[Part]:
    return side_by_side(caption, [name for name, _ in study.cohorts], rows, note)


def _metric_rows(study: Study, *names: str) -> list[tuple[str, ...]]:
    def text(found: Assessment, name: str) -> str:
        return interval_text(found._estimate(name)).replace("inf", "∞")

    titles = METRIC_TITLES | {"auc": f"AUC {auc_subject(study.cohorts[0].found)}"}
    return [(titles[name], *(text(each, name) for _, each in study.cohorts)) for name in names]


def _class_rows(study: Study, measure: str) -> list[tuple[str, ...]]:
    def text(found: Assessment, k: int) -> str:
        return interval_text(found._proportion(measure.lower(), k))

    return [
        (f"{measure} for {name}", *(text(each, k) for _, each in study.cohorts))
        for k, name in enumerate(study.design.labels.texts)
    ]
