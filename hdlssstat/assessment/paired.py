"""One assessment against another of the same rows, or against a single marker."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import Accuracy
from hdlssstat.assessment.rows import paired, value_of_each_row
from hdlssstat.assessment.wording import auc_title, noted, p_clause
from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.arguments import choice, number
from hdlssstat.inputs.naming import counted, quoted
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.stats.association import centred_ranks
from hdlssstat.stats.intervals import UNDEFINED, Estimate, Intervals

# A score is taken to run the other way only on evidence this strong.
REVERSED = 0.001


def compare(own: Accuracy, other: Any, cutoff: Any, direction: Any) -> pd.DataFrame:
    """The table of `Assessment.compare`."""
    if isinstance(other, Accuracy):
        if cutoff is not None or direction is not None:
            raise OptionError("`cutoff` and `direction` are for a marker. Leave them out.")
        first, second = paired(own, other)
        blocked: dict[str, str] = {}
    elif hasattr(type(other), "error_estimate"):
        raise OptionError(
            "A fitted model is not an assessment. Pass its `error_estimate`, or what its "
            "`evaluate` gives."
        )
    else:
        first, (second, blocked) = own, _as_assessment(own, other, cutoff, direction)
    auc, notes = _auc_difference(first, second)
    calls, call_notes = _call_differences(first, second, blocked)
    table = pd.DataFrame([auc, *calls.values()], pd.Index(["auc", *calls], name="metric"))
    if first._is_flattered or second._is_flattered:
        notes.append("A model was fitted or adapted to some of these rows, which flatter it.")
    return noted(table.rename(columns={"estimate": "difference"}), first, notes + call_notes)


def paired_intervals(first: Accuracy, second: Accuracy) -> Intervals:
    """Those of the assessment whose held-out errors are the more correlated."""
    return max(first._intervals(), second._intervals(), key=lambda each: each.inflation)


def _auc_difference(first: Accuracy, second: Accuracy) -> tuple[Estimate, list[str]]:
    rows = first._is_scored & second._is_scored
    if not rows.any():
        return UNDEFINED, ["The AUC is undefined: no row has a score from both."]
    notes = []
    if lacking := first.nobs - int(rows.sum()):
        notes.append(
            f"The AUCs leave out {counted(lacking, 'row')} that one or both could not score."
        )
    first, second = first._take(rows), second._take(rows)
    (y, own), (_, other) = first._contrast, second._contrast
    found, pvalue = paired_intervals(first, second).auc_difference(y, own, other, first.batch)
    if np.isnan(pvalue):
        return found, notes + first._why_no_auc_interval
    area = first._test_auc.estimate
    sizes = f"is {area:.3f} against {area - found.estimate:.3f} ({p_clause(pvalue)})"
    return found, [f"The {auc_title(first)} {sizes}.", *notes]


def _call_differences(
    first: Accuracy, second: Accuracy, blocked: dict[str, str]
) -> tuple[dict[str, Estimate], list[str]]:
    """Of the rows that both called: each alone would have chosen its own easy rows."""
    both, intervals = first._is_called & second._is_called, paired_intervals(first, second)
    found = {}
    for name in first._main_measures[1:]:
        (own, among), (other, among_other) = first._hits(name), second._hits(name)
        found[name] = (
            UNDEFINED if name in blocked else intervals.paired(own, other, among & among_other)
        )
    notes = list(dict.fromkeys(blocked.values()))
    if len(blocked) < len(found) and not both.all():
        notes.append(
            f"The calls are compared on the {both.mean(axis=0).sum():,.6g} of {first.nobs:,} rows "
            f"that both called. The first made no call on {first.n_uncalled:,.6g}, and the second "
            f"on {second.n_uncalled:,.6g}."
        )
    return found, notes + [
        f"The {name} is undefined: it needs rows that both called, and has none."
        for name, estimate in found.items()
        if np.isnan(estimate.estimate) and name not in blocked
    ]


def _as_assessment(
    own: Accuracy, values: Any, cutoff: Any, direction: Any
) -> tuple[Accuracy, dict[str, str]]:
    """A marker as a classifier of the same rows, and why it cannot give some measures."""
    positive, marker = own._require_positive(), _numbers(own, values)
    way = choice("direction", "higher" if direction is None else direction, ("higher", "lower"))
    sign = 1 if way == "higher" else -1
    known, others = ~np.isnan(marker), np.arange(len(own.labels.classes)) != positive
    # Ranks have the marker's AUC whatever its units.
    odds = np.full(own.nobs, np.nan)
    odds[known] = sign * centred_ranks(marker[known]) / known.sum()
    blocked = {}
    if cutoff is not None:
        reached = sign * marker >= sign * number("cutoff", cutoff, -np.inf)
    else:
        reached = marker == (way == "higher")
        if not np.isin(marker[known], (0, 1)).all():
            reason = "The marker makes no calls, so only the AUC is compared. Give it a `cutoff`."
            blocked = dict.fromkeys(("error", "sensitivity", "specificity"), reason)
    if others.sum() > 1:
        blocked.setdefault("error", "A marker tells one class from the rest, and so has no error.")
    called = np.where(known, np.where(reached, positive, others.argmax()), NO_CALL)
    scores = np.where(others, 0 * odds[:, None], odds[:, None])
    found = replace(own, prediction=Prediction(scores[None], called[None]), fold=None)
    if direction is None:
        _refuse_reversed(found._scored)
    return found, blocked


def _numbers(own: Accuracy, values: Any) -> FloatArray:
    vector = value_of_each_row(values, own, "values of the marker")
    if isinstance(vector.dtype, pd.CategoricalDtype) and vector.dtype.ordered:
        vector = vector.cat.codes.where(vector.notna()) + 1
    numbers = pd.to_numeric(vector.astype(object), errors="coerce")
    if (unread := numbers.isna() & vector.notna()).any():
        raise DataError(
            f"A marker must be numbers, or true and false, and this one holds "
            f"{quoted(vector[unread].iloc[0])}. Recode it, leaving unknown values missing."
        )
    if numbers.isna().all():
        raise DataError("Every value of the marker is missing. Check that it is the right column.")
    return numbers.to_numpy(np.float64, na_value=np.nan)


def _refuse_reversed(marker: Accuracy) -> None:
    """A marker that is read the wrong way round would make any model look good."""
    area = marker._intervals(REVERSED).auc(*marker._contrast, marker.batch)
    if area.upper < 0.5:
        name = quoted(marker.labels.texts[marker._require_positive()])
        raise OptionError(
            f"The marker is lower in {name} than in other rows: its AUC is {area.estimate:.3f}. "
            'If low values mark that class, pass direction="lower"; if not, direction="higher".'
        )
