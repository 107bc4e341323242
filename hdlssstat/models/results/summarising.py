"""Putting a fitted model's summary together."""

from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment import lead, notes
from hdlssstat.assessment.checks import uncorrected
from hdlssstat.assessment.diagnostics import SCORES, Diagnostics
from hdlssstat.assessment.tables import (
    confusion_block,
    measures_block,
)
from hdlssstat.assessment.verdict import overconfidence_notes, verdict
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.inputs.naming import counted, label_text
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.training import TrainingData
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.summary import Block, Summary, cell, p_text

_ESTABLISHED = 0.05
_MOST_CLASSES = 6
# So that a panel's summary fits on a page, the method's own tables give way, and then its list.
_PAGE, _MOST_FEATURES, _LEAST_FEATURES = 60, 20, 5


def summary(
    title: str,
    data: TrainingData,
    plan: pd.DataFrame,
    ranking: IntArray,
    own: tuple[list[tuple[str, Any]], list[Block], list[str]],
    normality: tuple[Diagnostics, str],
) -> Summary:
    """`own` has the method's settings, tables and notes. `ranking` has the selected features."""
    locked, (settings, own_blocks, own_notes), (diagnostics, subject) = data.locked, own, normality
    design, is_classical = locked.design, locked.procedure.method.is_classical
    try:
        estimate = data.error_estimate
        judged = verdict(estimate, design.prior, locked.cutoff is not None)
        judged.notes.extend(uncorrected(data.checks))
        performance, remarks = _performance(data, is_classical and not design.has_panel)
        doubts = judged.notes
    except DataError as error:
        estimate, performance, remarks = None, [], []
        doubts = [f"There is no held-out error. {error}"]
    remarks = [
        *doubts,
        *data.checks.loc[data.checks["fired"], "finding"],
        *remarks,
        *([] if locked.cutoff is None else [locked.decision]),
        *notes.plan_notes(plan),
        *own_notes,
        *_selection_notes(data, ranking),
        *notes.release_notes(
            None if locked.source is None else locked.source.document["written_by"]
        ),
        diagnostics.verdict,
        *notes.data_notes(
            design, data.model.sample, data.sample, locked.features, _references(locked)
        ),
    ]
    said = tuple(dict.fromkeys(remarks))
    answer = ["There is no held-out error: see note 1."]
    if estimate is not None:
        answer = lead.held_out(estimate, judged, said)
        if (added := data.added_value) is not None:
            answer.insert(1, lead.added_value(added))
    first_lines = (
        lead.fitted_to(design, len(locked.required)),
        *answer[:-1],
        f"{answer[-1]} {lead.fired(data.checks, said)}",
    )
    # The tests of normality are shown where the rule rests on it.
    if (is_classical or subject != SCORES) and not design.has_panel:
        own_blocks = [*own_blocks, diagnostics._normality_block(subject)]

    settings_block = notes.data_block(design, settings)

    def with_tables(most: int, last: list[Block]) -> Summary:
        blocks = (settings_block, *performance, *_panel_blocks(data, ranking, most), *last)
        return Summary(title, blocks, said, first_lines)

    def excess(most: int, last: list[Block]) -> int:
        return max(0, len(with_tables(most, last).as_text().splitlines()) - _PAGE)

    most = min(len(ranking), _MOST_FEATURES)
    if design.has_panel and not is_classical and excess(most, own_blocks):
        own_blocks = []
    return with_tables(max(_LEAST_FEATURES, most - excess(most, own_blocks)), own_blocks)


def covariate_effects(locked: Locked[Any]) -> pd.DataFrame:
    design, base = locked.design, locked.reference_class
    if design.covariates is None or locked.calibration is None:
        raise UndefinedError("The model has no covariates. Fit with `covariates`.")
    slopes, classes = locked.calibration.slopes, design.labels.classes
    table = pd.DataFrame(slopes - slopes[:, [base]], design.covariates.names, classes)
    return table.drop(columns=classes[base])


def substitute_texts(table: pd.DataFrame | None, features: pd.Index) -> list[str]:
    if table is None:
        return [""] * len(features)
    return [", ".join(map(label_text, table["substitute"][table.index == f])) for f in features]


def _references(locked: Locked[Any]) -> pd.Index:
    """The features of a panel that its normalisation reads, whatever the rule uses."""
    scaling, none = locked.fitted.normalise, np.empty(0, np.intp)
    columns = scaling.inputs(none) if scaling and locked.design.has_panel else none
    return locked.design.features.index[columns]


def _performance(data: TrainingData, has_every_class: bool) -> tuple[list[Block], list[str]]:
    locked, design = data.locked, data.locked.design
    estimate, added = data.error_estimate, data.added_value
    tables = (
        measures_block(estimate, f"Held-out performance: {estimate.scheme}", is_brief=True),
        confusion_block(estimate) if has_every_class else confusion_block(estimate, _MOST_CLASSES),
    )
    blocks = [table.in_role("performance") for table in tables]
    remarks = [
        *estimate._no_call_notes,
        *([] if locked.calibration else overconfidence_notes(estimate, design.prior)),
    ]
    if added is not None and design.covariates is not None:
        against = design.labels.texts[locked.reference_class]
        blocks += notes.covariate_blocks(added, covariate_effects(locked), against)
        remarks.append(notes.covariate_note(bool(design.covariates.levels)))
    return blocks, remarks


def _panel_blocks(data: TrainingData, ranking: IntArray, most: int) -> list[Block]:
    if not data.locked.design.has_panel or data.stability is None or data.q_value is None:
        return []
    order, names = ranking[:most], data.locked.features
    rows = tuple(
        (str(names[j]), cell(data.stability[j]), p_text(data.q_value[j]), others or "none")
        for j, others in zip(order, substitute_texts(data.substitutes, names[order]), strict=True)
    )
    header = ("", "Stability", "q-value", "Close substitutes")
    title = "The panel" + f" (first {most} of {len(ranking)})" * (len(ranking) > most)
    return [Block(title, header, rows, (0, 3), role="panel")] if rows else []


def _selection_notes(data: TrainingData, ranking: IntArray) -> list[str]:
    """If most of the selected features may be there by chance."""
    if data.q_value is None or np.isnan(data.q_value[ranking]).all():
        return []
    found = np.count_nonzero(data.q_value[ranking] < _ESTABLISHED)
    if 2 * found > len(ranking):
        return []
    return [
        f"Of the {counted(len(ranking), 'selected feature')}, {found:,} "
        f"{'has' if found == 1 else 'have'} a q-value below {_ESTABLISHED}"
        + ("." if found else ": chance alone could give this list.")
    ]
