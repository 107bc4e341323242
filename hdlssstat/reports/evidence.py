"""Comparisons, subgroups and pooled cohorts in a model's report."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import MAIN_MEASURES
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.pooling import Pooled
from hdlssstat.assessment.wording import METRIC_TITLES, interval_text
from hdlssstat.errors import OptionError
from hdlssstat.inputs.naming import label_text
from hdlssstat.reports.document import Column, Part, Table
from hdlssstat.reports.model_plots import Plot, picture
from hdlssstat.stats.intervals import Estimate
from hdlssstat.summary import p_text

Evidence: TypeAlias = pd.DataFrame | Pooled
_DIFFERENCE, _LIMITS = ["difference", "lower", "upper"], ["estimate", "lower", "upper"]


def read_evidence(
    evidence: Any, model_hash: str, estimate: Assessment | None
) -> dict[str, Evidence]:
    """Each item by its heading, checked to be of a known kind, and if a table, of this model."""
    remedy = 'Pass what compare, by or pool gave, as in {"By sex": external.by(sex)}.'
    if not isinstance(evidence, Mapping | None):
        raise OptionError(f"`evidence` must map headings to results. {remedy}")
    for name, item in (evidence or {}).items():
        if isinstance(item, Pooled):
            continue
        if not (isinstance(item, pd.DataFrame) and _is_whole(item)):
            raise OptionError(f"{name!r} of `evidence` is not a whole result. {remedy}")
        if not _is_of_model(item, model_hash, estimate):
            raise OptionError(
                f"{name!r} of `evidence` is of another model or other folds. Call compare or by on "
                "this model's `error_estimate`, on its `left_out`, or on what `evaluate` gives."
            )
    return {str(name): item for name, item in (evidence or {}).items()}


def evidence_parts(name: str, item: Evidence) -> list[Part]:
    if isinstance(item, Pooled):
        notes = " ".join(item.summary().notes[1:])
        caption = f"{name}. Squares are sized by weight; the bar is for a new cohort. {notes}"
        return picture(Plot(item.plot, kind="forest"), caption, (8, 1.3 + 0.3 * len(item.table)))
    columns, rows = _differences(item) if is_comparison(item) else _subgroups(item)
    note = " ".join([f"Of the {item.attrs['basis']}.", *item.attrs["notes"]])
    return [Table(columns, rows, name, note, 0.7 if is_comparison(item) else 1)]


def is_comparison(table: pd.DataFrame) -> bool:
    return "difference" in table


def _is_whole(table: pd.DataFrame) -> bool:
    columns = _DIFFERENCE if is_comparison(table) else [*_LIMITS, "rows", "uncalled", "pvalue"]
    is_indexed = table.index.nlevels == 2 - is_comparison(table)
    return "basis" in table.attrs and is_indexed and set(columns) <= set(table)


def _is_of_model(table: pd.DataFrame, model_hash: str, estimate: Assessment | None) -> bool:
    if table.attrs["model_hash"] is not None or estimate is None:
        return bool(table.attrs["model_hash"] == model_hash)
    own = [estimate] if estimate.transfer is None else [estimate, estimate.left_out]
    return any(np.isclose(table.attrs["brier"], each.brier, 1e-6, 0) for each in own)


def _title(table: pd.DataFrame, measure: str) -> str:
    return table.attrs["auc"] if measure == "auc" else METRIC_TITLES[measure]


def _differences(table: pd.DataFrame) -> tuple[list[Column], list[list[str]]]:
    columns = [Column(""), Column("This model less the other (95% interval)", 1, "number")]
    return columns, [
        [_title(table, measure), interval_text(Estimate(*found))]
        for measure, *found in table[_DIFFERENCE].itertuples()
    ]


def _subgroups(table: pd.DataFrame) -> tuple[list[Column], list[list[str]]]:
    measures = [name for name in MAIN_MEASURES if name in table.index.get_level_values(1)]
    counts = {"rows": "Rows"} | ({"uncalled": "No call"} if table["uncalled"].any() else {})
    rows = []
    for name, part in table.groupby(level=0, sort=False):
        own = part.droplevel(0)
        sizes = (f"{own[key].iloc[0]:,.9g}" for key in counts)
        found = (interval_text(Estimate(*own.loc[measure, _LIMITS])) for measure in measures)
        rows.append([label_text(name), *sizes, *found])
    pvalues = (p_text(own["pvalue"].get(measure, np.nan)) for measure in measures)
    columns = [
        Column("", 0.7),
        *(Column(title, 0.4, "number") for title in counts.values()),
        *(Column(_title(table, measure), 1.1, "number") for measure in measures),
    ]
    return columns, [*rows, ["p-value", *[""] * len(counts), *pvalues]]
