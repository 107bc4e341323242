"""Putting a fitted model's summary together."""

from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment import notes
from hdlssstat.assessment.diagnostics import Diagnostics
from hdlssstat.assessment.verdict import overconfidence_notes, verdict
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.inputs.naming import counted, label_text
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.training import TrainingData
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.summary import Block, Summary, cell, p_text

_ESTABLISHED = 0.05
_MOST_FEATURES = 20
_LEFT_OUT = (
    "A batch that is left out is adapted to without its labels, as if it had the others' mix of "
    "classes. Where its mix differs, its error shows the cost of that; its AUC hardly does."
)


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
    performance, remarks = _performance(data)
    blocks = [
        notes.data_block(locked.design, settings),
        *performance,
        *_panel_blocks(data, ranking),
        *own_blocks,
        diagnostics._normality_block(subject),
    ]
    remarks += [
        *([] if locked.cutoff is None else [locked.decision]),
        *data.checks.loc[data.checks["fired"], "finding"],
        *notes.plan_notes(plan),
        *own_notes,
        *_selection_notes(data, ranking),
        *notes.release_notes(
            None if locked.source is None else locked.source.document["written_by"]
        ),
        diagnostics.verdict,
        *notes.data_notes(locked.design, data.model.sample, data.sample, locked.features),
    ]
    return Summary(title, tuple(blocks), tuple(dict.fromkeys(remarks)))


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


def _performance(data: TrainingData) -> tuple[list[Block], list[str]]:
    locked, design = data.locked, data.locked.design
    try:
        estimate, added = data.error_estimate, data.added_value
    except DataError as error:
        return [], [f"There is no held-out error. {error}"]
    title, is_calibrated = f"Held-out performance: {estimate.scheme}", bool(locked.calibration)
    blocks = list(estimate._blocks(title, notes.fired_checks(data.checks)))
    remarks = [
        notes.method_note(locked.procedure.method.is_tuned, is_calibrated),
        *estimate._no_call_notes,
        *([] if estimate.transfer is None else [_LEFT_OUT]),
        *verdict(estimate, design.prior, locked.cutoff is not None).notes,
        *([] if is_calibrated else overconfidence_notes(estimate, design.prior)),
    ]
    if added is not None and design.covariates is not None:
        against = design.labels.texts[locked.reference_class]
        blocks += notes.covariate_blocks(added, covariate_effects(locked), against)
        remarks.append(notes.covariate_note(bool(design.covariates.levels)))
    return blocks, remarks


def _panel_blocks(data: TrainingData, ranking: IntArray) -> list[Block]:
    if not data.locked.design.has_panel or data.stability is None or data.q_value is None:
        return []
    order, names = ranking[:_MOST_FEATURES], data.locked.features
    rows = tuple(
        (str(names[j]), cell(data.stability[j]), p_text(data.q_value[j]), others or "none")
        for j, others in zip(order, substitute_texts(data.substitutes, names[order]), strict=True)
    )
    header = ("", "Stability", "q-value", "Close substitutes")
    return [Block("The panel", header, rows, (0, 3), role="panel")] if rows else []


def _selection_notes(data: TrainingData, ranking: IntArray) -> list[str]:
    if data.q_value is None or np.isnan(data.q_value[ranking]).all():
        return []
    found = np.count_nonzero(data.q_value[ranking] < _ESTABLISHED)
    return [
        f"Of the {counted(len(ranking), 'selected feature')}, {found:,} "
        f"{'has' if found == 1 else 'have'} a q-value below {_ESTABLISHED}"
        + ("." if found else ": chance alone could give this list.")
    ]
