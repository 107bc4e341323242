"""Results as text, CSV and JSON."""

import csv
import io
import json
import math
import re
import textwrap
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import MAIN_MEASURES
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.outcomes import BRIER_CONVENTION
from hdlssstat.assessment.pooling import Pooled
from hdlssstat.cli.messages import with_flags
from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import label_text
from hdlssstat.models.results import Results
from hdlssstat.summary import WIDTH
from hdlssstat.summary.tables import numbered_lines

# In much of Europe, a spreadsheet starts a new cell at a semicolon.
_FORMULA_START = re.compile(r'(^|;)(?=[ "]*[=+\-@])')
_NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]*")
_INDENT = " " * 13
_METRICS = (
    *("scheme", "nobs", "n_errors", "n_uncalled", "error_rate", "baseline_error", "balanced_error"),
    *("auc", "brier", "log_loss", "calibration_error"),
    *("n_dropped", "n_unlike", "n_seen", "n_reference"),
)


def print_description(description: str) -> None:
    """How the file was read, shown before the long work starts."""
    lines = textwrap.wrap(with_flags(description), WIDTH, break_on_hyphens=False)
    print(*lines, "", sep="\n", flush=True)


def print_plan(plan: pd.DataFrame) -> None:
    """Each stage that ran, why it did, and how to change it."""
    print("Plan")
    for stage, what, why, change in plan.itertuples():
        reason = f"{why[0].upper()}{why[1:]}. To change it, {change}."
        for start, text in ((f"  {stage:<11}", f"{what[0].upper()}{what[1:]}."), (_INDENT, reason)):
            print(
                textwrap.fill(
                    with_flags(text),
                    WIDTH,
                    initial_indent=start,
                    subsequent_indent=_INDENT,
                    break_on_hyphens=False,
                )
            )
    print(flush=True)


def print_evidence(results: Mapping[str, Any]) -> None:
    """Comparisons, subgroups and pooled cohorts, each under its heading."""
    for heading, found in results.items():
        if isinstance(found, Pooled):
            print("", found, sep="\n")
            continue
        is_main = found.index.get_level_values("metric").isin(MAIN_MEASURES)
        notes = (with_flags(n.replace("`cutoff`", "--marker-cutoff")) for n in found.attrs["notes"])
        print("", heading, found[is_main].round(3).to_string(), *numbered_lines(notes), sep="\n")


def evidence_record(results: Mapping[str, Any]) -> dict[str, Any]:
    records = {}
    for heading, found in results.items():
        if isinstance(found, Pooled):
            table, more = found.table, {"heterogeneity": found.heterogeneity.to_dict()}
            more |= {"measure": found.measure, "notes": found.summary().notes}
        else:
            table, more = found, {"notes": found.attrs["notes"]}
            table = table.rename_axis(["subgroup", "metric"][-table.index.nlevels :])
        records[heading] = {"table": table.reset_index().to_dict("records"), **more}
    return {"evidence": records}


def as_json(value: Any) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_plain(value), indent=2, allow_nan=False)


def assessment_record(assessment: Assessment) -> dict[str, Any]:
    """The figures of an assessment, unrounded."""
    record = {name: getattr(assessment, name) for name in _METRICS}
    confusion = assessment.confusion.to_dict("index")
    positive = assessment._positive
    return record | {
        "brier_convention": BRIER_CONVENTION,
        "positive": None if positive is None else assessment.labels.classes[positive],
        "conf_int": assessment.conf_int(),
        "confusion": confusion,
        "metrics": assessment.metrics.to_dict("index"),
    }


def fit_record(method: str, results: Results[Any, Any]) -> dict[str, Any]:
    """A fitted model's main figures, and its summary as it is printed."""
    try:
        estimate = assessment_record(results.error_estimate)
    except DataError:
        estimate = None  # The summary's notes say why.
    return {
        "method": method,
        "nobs": results.nobs,
        "n_features": len(results.feature_names),
        "classes": list(results.classes),
        "priors": results.priors.to_dict(),
        "plan": results.plan.reset_index().to_dict("records"),
        "checks": results.checks.to_dict("index"),
        "error_estimate": estimate,
        "summary": asdict(results.summary()),
    }


def table_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A record for each row of a table of methods."""
    return [{"method": name, **row} for name, row in table.to_dict("index").items()]


def prediction_records(
    predicted: pd.Series, posterior: pd.DataFrame, unlike: pd.Series
) -> list[dict[str, Any]]:
    """A record for each sample."""
    keys = "sample", "predicted", "posterior", "unlike"
    rows = zip(predicted.index, predicted, posterior.to_dict("records"), unlike, strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]


def predictions_csv(predicted: pd.Series, posterior: pd.DataFrame, unlike: pd.Series) -> str:
    """A line for each sample, with every digit of its posteriors."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    titles = (_inert(f"posterior_{label_text(k)}") for k in posterior)
    writer.writerow(["sample", "predicted", *titles, "unlike"])
    rows = zip(predicted.index, predicted, posterior.to_numpy(), unlike, strict=True)
    for name, label, row, reason in rows:
        numbers = ("" if math.isnan(value) else repr(value) for value in row.tolist())
        writer.writerow([_inert(name), _inert(label), *numbers, _inert(reason)])
    return text.getvalue()


def holds_predictions(path: Path) -> bool:
    """Whether a file starts as those of predict do, in CSV or JSON."""
    with path.open("rb") as file:
        return file.read(100).startswith((b"sample,predicted,", b'{\n  "read": '))


def _inert(value: Any) -> str:
    """Text that a spreadsheet would run gets the apostrophe that marks it as text."""
    text = "" if pd.isna(value) else re.sub(r"\s", " ", label_text(value))
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub(r"\1'", text)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {label_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    return None if pd.isna(value) else str(value)
