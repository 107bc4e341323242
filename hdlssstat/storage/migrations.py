"""Turning the document of an older format into the current one, before anything is decoded.

Migrations see only JSON and arrays, so the classes are free to change.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from hdlssstat.procedure.prediction import Prediction
from hdlssstat.storage.archive import FORMAT_VERSION, ModelFile

Json = dict[str, Any]

# Format 1 tagged each record with the name of its class.
_TAGS = {
    "Assessment": "assessment",
    "AutoRule": "auto.rule",
    "Block": "summary.block",
    "CentroidRule": "nsc.rule",
    "Centroids": "nsc",
    "ClassGaussians": "class_gaussians",
    "Clipped": "auto.clipped",
    "Contrasts": "nsc.contrasts",
    "Covariance": "covariance",
    "Design": "design",
    "Diagnostics": "diagnostics",
    "DistanceRule": "distance.rule",
    "Ensemble": "auto",
    "Envelope": "envelope",
    "Estimation": "gaussians.estimation",
    "Features": "features",
    "Gaussians": "gaussians",
    "HypothesisTest": "hypothesis_test",
    "Kernel": "kernel",
    "KernelMeans": "kernel.means",
    "Labels": "labels",
    "Linear": "lda",
    "LinearRule": "lda.rule",
    "Logarithmic": "auto.logarithmic",
    "Marginal": "mfa",
    "MarginalRule": "mfa.rule",
    "Member": "auto.member",
    "Nearest": "distance",
    "NeighbourRule": "auto.neighbours",
    "ProfileRule": "rank.rule",
    "Profiler": "rank.profiler",
    "Profiles": "rank",
    "Quadratic": "qda",
    "QuadraticRule": "qda.rule",
    "Residuals": "residuals",
    "RidgeRule": "auto.ridge",
    "RowScores": "auto.row_scores",
    "RowShape": "auto.row_shape",
    "Standardised": "auto.standardised",
    "Standing": "auto.member_score",
    "Step": "stepwise.move",
    "Stepwise": "stepwise",
    "Summary": "summary",
    "Terms": "formula",
}


def migrated(file: ModelFile) -> ModelFile:
    """The same model in the current format."""
    for version in range(file.document["format_version"], FORMAT_VERSION):
        file = _MIGRATIONS[version](file)
    return file


def _from_format_1(file: ModelFile) -> ModelFile:
    """A method and its rule become a procedure with no steps and no adjusters."""
    arrays = list(file.arrays)
    old = _rewritten(file.document, lambda record: _record_of_format_1(record, arrays))
    if "summary" in old["stored"]:
        _assign_roles(old["stored"]["summary"]["blocks"], "error_estimate" in old["stored"])
    document = {
        "format_version": 2,
        "results": old["results"],
        "design": old["design"],
        "procedure": {"type": "procedure", "steps": [], "method": old["method"], "adjusters": []},
        "fitted": {
            "type": "fitted",
            "transforms": [],
            "rule": old["rule"],
            "adjustments": [],
            "costs": old["design"]["costs"],
        },
        "stored": old["stored"],
    }
    return ModelFile(document, arrays)


def _record_of_format_1(record: Json, arrays: list[np.ndarray]) -> Json:
    def added(array: np.ndarray) -> Json:
        arrays.append(array)
        return {"type": "array", "number": len(arrays) - 1}

    name = record["type"]
    if name == "AutoRule":
        record["screened"], record["member_scores"] = record.pop("columns"), record.pop("standings")
    elif name == "Block":
        record["text_columns"] = _text_columns(record["header"], record["rows"])
    elif name == "Assessment":
        costs = record["costs"] and arrays[record["costs"]["number"]]
        calls = Prediction.of(arrays[record.pop("log_scores")["number"]], costs)
        record["prediction"] = {
            "type": "prediction",
            "log_posterior": added(calls.log_posterior),
            "called": added(calls.called),
        }
    return record | {"type": _TAGS.get(name, name)}


def _text_columns(header: list[str], rows: list[list[str]]) -> list[int]:
    """The alignment that format 1 gave a table, so that a stored summary reads as it did."""
    if not header:
        return list(range(0, len(rows[0]), 2))
    is_figure = [all(row[j][:1] in "0123456789-<>(i" for row in rows) for j in range(len(header))]
    return [j for j in range(len(header)) if j == 0 or not is_figure[j]]


def _assign_roles(blocks: list[Json], has_estimate: bool) -> None:
    """Format 1 told a summary's tables apart by their positions."""
    blocks[0]["role"], blocks[-1]["role"] = "settings", "diagnostics"
    for block in blocks[1:3] if has_estimate else []:
        block["role"] = "performance"


def _rewritten(value: Any, change: Callable[[Json], Json]) -> Any:
    """A copy of some JSON, with `change` applied to every object that has a type."""
    if isinstance(value, list):
        return [_rewritten(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _rewritten(item, change) for key, item in value.items()}
    return change(copy) if "type" in copy else copy


_MIGRATIONS = {1: _from_format_1}
