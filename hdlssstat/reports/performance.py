"""The sections of a model's report on how well it did in each cohort."""

from collections.abc import Sequence

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.notes import added_value_block
from hdlssstat.assessment.pooling import Pooled
from hdlssstat.assessment.tables import (
    batch_block,
    confusion_block,
)
from hdlssstat.assessment.wording import pairs_subject
from hdlssstat.reports import measures
from hdlssstat.reports.cohorts import Cohort
from hdlssstat.reports.document import Part, Text
from hdlssstat.reports.evidence import evidence_parts
from hdlssstat.reports.model_plots import Plot, is_crowded, pictures
from hdlssstat.reports.study import Study
from hdlssstat.reports.summary_tables import block_parts

_NONE = "It needs held-out predictions or a test set, and there are none. The first page says why."


def performance(study: Study) -> list[Part]:
    if not study.cohorts:
        return [Text(_NONE)]
    cohorts = _in_body(study)
    parts = [Text(_basis(study)), *_roc(study, cohorts), *_confusion(cohorts)]
    if study.named_positive is not None:
        parts += measures.prevalence_tables(study)
    for name, item in (*study.pooled.items(), *study.evidence.items()):
        parts += evidence_parts(name, item)
    return parts


def calibration(study: Study) -> list[Part]:
    if not study.cohorts:
        return [Text(_NONE)]
    text = (
        "The posteriors were calibrated on held-out training rows, and again in every fold."
        if study.is_calibrated
        else "The posteriors are the method's own, and were not calibrated."
    )
    if study.positive is None:
        text += " Net benefit is for one class against the rest, and no positive class was named."
    return [Text(text), *measures.calibration_tables(study), *_risks(study, _in_body(study)[-1:])]


def details(study: Study) -> list[Part]:
    """The measures and plots that the body has no room for."""
    if not study.cohorts:
        return []
    names, shown = study.design.labels.texts, [name for name, _ in _in_body(study)]
    others = [cohort for cohort in study.cohorts if cohort.name not in shown]
    parts = measures.score_tables(study)
    if len(names) > 2:
        parts += measures.class_tables(study)
    note = f"The AUC is {pairs_subject(names)}."
    if study.added_value is not None:
        parts += block_parts(added_value_block(study.added_value), note=note)
    for name, found in study.cohorts:
        if found.batch is not None:
            block = batch_block(found)
            parts += block_parts(block, f"{name}. {block.title}", note)
    for name, item in (*study.pooled.items(), *study.evidence.items()):
        if isinstance(item, Pooled):
            pooled = item.summary()
            parts += block_parts(pooled.blocks[0], f"{name}. {pooled.title}", pooled.notes[0])
    plots = [Plot(found.plot_probabilities, name) for name, found in study.cohorts]
    return [
        *parts,
        *_confusion(others),
        *_roc(study, others),
        *_risks(study, [cohort for cohort in study.cohorts if cohort.name != shown[-1]]),
        *pictures(plots, "Each point is one row, marked by the class it was called.", names),
    ]


def _in_body(study: Study) -> list[Cohort]:
    """The leading cohort; after the held-out rows, if it is a test set and the classes are few."""
    leading = study.leading or study.cohorts[0]
    if leading is study.cohorts[0] or is_crowded(study.design.labels.texts):
        return [leading]
    return [study.cohorts[0], leading]


def _confusion(cohorts: Sequence[Cohort]) -> list[Part]:
    blocks = ((name, confusion_block(found)) for name, found in cohorts)
    return [part for name, block in blocks for part in block_parts(block, f"{name}. {block.title}")]


def _risks(study: Study, cohorts: Sequence[Cohort]) -> list[Part]:
    caption = "A calibrated model's points lie near the dotted diagonal."
    if (shown := _plotted_class(study)) is not None:
        caption = f"The risk is that of {shown}. {caption}"
    if study.positive is None:
        return pictures([Plot(found.plot_calibration, name) for name, found in cohorts], caption)
    caption += " Acting on the risk helps where the model's net benefit is above both other lines."
    return pictures([plot for cohort in cohorts for plot in _risk_plots(*cohort)], caption)


def _basis(study: Study) -> str:
    text = "The main measures are on the first page."
    if study.estimate is not None:
        text += (
            f" The internal figures come from {study.estimate.scheme}: every step that learns "
            "from the data was redone without the rows that were then predicted. Their intervals "
            "are widened, because the held-out fits share training rows."
        )
    if study.external:
        text += " Each test set was scored by the final model, of which nothing was refitted."
    return text


def _roc(study: Study, cohorts: Sequence[Cohort]) -> list[Part]:
    plots = [Plot(found.plot_roc, name) for name, found in cohorts]
    if (name := _plotted_class(study)) is None:
        caption = "The ROC curve and AUC of each class against the rest."
        return pictures(plots, caption, study.design.labels.texts)
    return pictures(plots, f"The ROC curve and AUC for {name}. The point marks the model's calls.")


def _plotted_class(study: Study) -> str | None:
    shown = study.cohorts[0].found._plotted._positive
    return None if shown is None else study.design.labels.texts[shown]


def _risk_plots(name: str, found: Assessment) -> list[Plot]:
    return [
        Plot(found.plot_calibration, f"Calibration: {name}"),
        Plot(found.plot_net_benefit, f"Net benefit: {name}"),
    ]
