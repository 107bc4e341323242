"""The sections of a model's report on how well it did in each cohort."""

from dataclasses import replace

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.notes import added_value_block
from hdlssstat.reports import measures
from hdlssstat.reports.document import Part, Text
from hdlssstat.reports.model_plots import Plot, pictures
from hdlssstat.reports.study import Study
from hdlssstat.reports.summary_tables import block_parts

_NONE = "It needs held-out predictions or a test set, and there are none. The first page says why."


def performance(study: Study) -> list[Part]:
    if not study.cohorts:
        return [Text(_NONE)]
    parts = [Text(_basis(study)), *_roc(study)]
    for name, found in study.cohorts:
        blocks = [found._confusion_block()]
        if found.batch is not None:
            blocks.append(found._batch_block())
        for block in blocks:
            parts += block_parts(replace(block, title=f"{name}. {block.title}"))
    if len(study.design.counts) > 2:
        parts += measures.class_tables(study)
    if study.named_positive is not None:
        parts += measures.prevalence_tables(study)
    parts += measures.score_tables(study)
    if study.added_value is not None:
        parts += block_parts(added_value_block(study.added_value))
    plots = [Plot(found.plot_probabilities, name) for name, found in study.cohorts]
    return [*parts, *pictures(plots, "Each point is one row, marked by the class it was called.")]


def calibration(study: Study) -> list[Part]:
    if not study.cohorts:
        return [Text(_NONE)]
    parts: list[Part] = [
        Text(
            "The posteriors were calibrated on held-out training rows, and again in every fold."
            if study.is_calibrated
            else "The posteriors are the method's own, and were not calibrated."
        ),
        *measures.calibration_tables(study),
    ]
    caption = "A calibrated model's points lie near the dotted diagonal."
    if study.positive is None:
        plots = [Plot(found.plot_calibration, name) for name, found in study.cohorts]
        absent = "Net benefit is for one class against the rest, and no positive class was named."
        if (name := _plotted_class(study)) is not None:
            caption = f"The risk is that of {name}. {caption}"
        return [*parts, *pictures(plots, caption), Text(absent)]
    caption = (
        f"The risk is that of {study.design.labels.texts[study.positive]}. {caption} Acting on "
        "the risk helps where the model's net benefit is above both other lines."
    )
    for name, found in study.cohorts:
        parts += pictures(_risk_plots(name, found), caption)
    return parts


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
    if any(found.batch is not None for _, found in study.external):
        text += " A test set's batches were first aligned with the training rows, without labels."
    return text


def _roc(study: Study) -> list[Part]:
    caption = "ROC curves of each class against the rest."
    if (name := _plotted_class(study)) is not None:
        caption = f"ROC curves for {name}. The point marks the calls that the model made."
    return pictures([Plot(found.plot_roc, name) for name, found in study.cohorts], caption)


def _plotted_class(study: Study) -> str | None:
    shown = study.cohorts[0].found._plotted._positive
    return None if shown is None else study.design.labels.texts[shown]


def _risk_plots(name: str, found: Assessment) -> list[Plot]:
    return [
        Plot(found.plot_calibration, f"Calibration: {name}"),
        Plot(found.plot_net_benefit, f"Net benefit: {name}"),
    ]
