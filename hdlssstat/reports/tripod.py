"""Where a model's report answers each topic of TRIPOD+AI (Collins et al., BMJ 2024)."""

from typing import NamedTuple

from hdlssstat.reports import headings as at
from hdlssstat.reports.about import HEADINGS
from hdlssstat.reports.document import Column, Part, Table, Text
from hdlssstat.reports.study import Study


class Topic(NamedTuple):
    """`sections` hold what was computed, and the `keys` of `about` what only the author knows."""

    item: str
    words: str
    sections: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()


def tripod(study: Study) -> list[Part]:
    columns = [
        Column("Item", 9),
        Column("Topic", 34),
        Column("Answered in", 35),
        Column("Only the author can answer", 25),
    ]
    rows = [_row(study, topic) for topic in _topics(study)]
    text = (
        "TRIPOD+AI is the guideline for reporting clinical prediction models. This table helps "
        "to fill in its checklist, and does not replace it. The software cannot judge whether an "
        "author's statement is complete."
    )
    return [Text(text), Table(columns, rows)]


def _row(study: Study, topic: Topic) -> tuple[str, ...]:
    if not (topic.sections or topic.keys):
        return topic.item, topic.words, "Does not apply", ""
    places = list(topic.sections)
    missing = [HEADINGS[key].lower() for key in topic.keys if key not in study.about]
    if len(missing) < len(topic.keys):
        places.append(at.ACCOUNT)
        author = f"Not given: {'; '.join(missing)}" if missing else "Given"
    else:
        author = "Not given" if missing else ""
    return topic.item, topic.words, "; ".join(places) or "-", author


def _topics(study: Study) -> list[Topic]:
    is_validated = bool(study.external)
    cohorts = ("development_cohort", *(["validation_cohort"] if is_validated else []))
    measured = (at.FIRST_PAGE, at.PERFORMANCE, at.CALIBRATION)
    has_batches = bool(study.pooled) or any(found.batch is not None for _, found in study.cohorts)
    # Without batches, only the author knows whether the rows came from several centres.
    centres = ((at.CHECKS, at.PERFORMANCE), ()) if has_batches else ((), cohorts)
    contrast = ((at.FLOW,), cohorts) if is_validated else ((), ())
    return [
        Topic("1", "Title", (), ("title",)),
        Topic("2", "Abstract", (at.FIRST_PAGE,), ("background", "interpretation")),
        Topic("3, 4", "Setting, users and aims", (), ("intended_use", "background")),
        Topic("5, 6", "Sources, dates, eligibility and treatment", (), cohorts),
        Topic("7", "Cleaning and checking the data", (at.CHECKS, at.PREPROCESSING)),
        Topic("8", "The outcome, and how it was established", (), ("outcome",)),
        Topic("9", "Predictors, and how they were measured", (at.FEATURES,), ("measurement",)),
        Topic("10", "Why this many samples", (), ("sample_size",)),
        Topic("11", "Missing data", (at.FLOW, at.PREPROCESSING)),
        Topic("12a", "How the data were divided", (at.FLOW, at.OPTIONS)),
        Topic("12b", "Transformation of the predictors", (at.PREPROCESSING, at.RULE)),
        Topic("12c", "Fitting, tuning and internal validation", (at.MODEL, at.OPTIONS, at.TUNING)),
        Topic("12d, 23b", "Variation between centres or batches", *centres),
        Topic("12e", "Choice of measures and plots", measured),
        Topic("12f, 24", "Updating the model after validation"),
        Topic("12g", "How the test set was scored", (at.PERFORMANCE,) if is_validated else ()),
        Topic("13", "Unequal classes: priors and costs", (at.FLOW, at.RULE)),
        Topic("14", "Fairness between groups of people", (), ("fairness",)),
        Topic("15", "What the model returns, and its cut-off", (at.FIRST_PAGE, at.MODEL)),
        Topic("16, 20c", "How the cohorts differ", *contrast),
        Topic("17", "Ethics and consent", (), ("ethics",)),
        Topic("18a, b", "Funding and interests", (), ("funding", "conflicts")),
        Topic("18c, d", "Protocol and registration", (), ("protocol",)),
        Topic("18e, f", "Access to data and code", (at.SOFTWARE,), ("availability",)),
        Topic("19", "Part played by patients and the public", (), ("involvement",)),
        Topic("20a, 21", "Numbers of rows and of cases", (at.FLOW,)),
        Topic("20b", "Who the participants were", (), cohorts),
        Topic("22", "The model in full", (at.RULE,), () if study.formula else ("availability",)),
        Topic("23a", "Performance, with intervals", measured),
        Topic("25", "What the results mean", (), ("interpretation",)),
        Topic("26", "Limitations", (at.LIMITS,), ("limitations",)),
        Topic("27", "Poor input, users and next steps", (at.PREPROCESSING,), ("usability",)),
    ]
