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
# By the first word of its tag, the slot of format 3 for each stage that has one of its own.
_SLOTS = {
    "impute": "impute",
    "impute_counts": "impute",
    "thin": "thin",
    "libraries": "normalise",
    "log": "log",
    "batches": "align",
    "panel": "select",
    "batch_offsets": "offset",
    "calibrate": "calibrate",
    "calibration": "calibrate",
    "cutoff": "cutoff",
}
_ORDER = ("impute", "thin", "normalise", "log", "align", "steps", "select")
_REPLANNED = ("impute", "impute_counts", "counts")
_COUNTS = {"type": "reads.form"}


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


def _from_format_2(file: ModelFile) -> ModelFile:
    """Lists of stages go into named slots, and what was stored beside the rule into one record."""
    old = _rewritten(file.document, _record_of_format_2)
    procedure, fitted, stored = old["procedure"], old["fitted"], old["stored"]
    transforms = [part for each in fitted.pop("transforms") for part in _counts_in_two(each)]
    fitted |= _in_slots([*transforms, *fitted.pop("adjustments")])
    for transform in transforms:
        transform.pop("target", None)  # by which an alignment took in new batches
    procedure |= _steps_of_format_2(procedure, transforms) | _in_slots(procedure.pop("adjusters"))
    if "checks" in stored:
        table, no_value = stored["checks"], {"type": "float", "text": "nan"}
        table["columns"]["items"].insert(2, "auc")
        table["data"].insert(2, [no_value] * len(table["index"]["items"]))
    if "ends" in stored:
        stored["covariate_ranges"] = stored.pop("ends")
    if "cohort_alignment" in stored:
        stored["reference"] = {
            "type": "site.reference",
            "target": stored.pop("cohort_alignment")["target"],
        }
    if "impute" in fitted and "weights" in stored:
        # It is not known how many gaps a training row had, unless none had any or one had all.
        limit = (
            2 if stored.get("calls_blank_rows") else 0.999 if fitted["impute"]["n_gaps"] else 0.4
        )
        stored["gap_limits"] = {"type": "gap_limits", "weight": limit, "features": limit}
    stored.pop("calls_blank_rows", None)
    parts = {name: old[name] for name in ("results", "design", "procedure", "fitted")}
    training = {"type": "training"} | stored
    return ModelFile(parts | {"training": training}, file.arrays)


def _record_of_format_2(record: Json) -> Json:
    if record["type"] == "calibration":
        record["shift"] = record.pop("lean")
    elif record["type"] == "cutoff":
        targets = [[record.pop("measure"), record.pop("target")]]
        record["targets"] = {"type": "dict", "items": targets}
    elif "is_censored" in record:
        record["censoring"] = float(record.pop("is_censored"))
    return record


def _counts_in_two(transform: Json) -> list[Json]:
    """One transform both thinned counts and scaled them."""
    if transform["type"] != "counts.transform":
        return [transform]
    reads = {"type": "reads", "form": _COUNTS}
    thinning, scaling = (
        {key: transform[key] for key in keys} for keys in (("keys", "cap"), ("size", "width"))
    )
    return [
        {"type": "thin.transform", "reads": reads} | thinning,
        {"type": "libraries.transform", "reads": reads} | scaling,
    ]


def _steps_of_format_2(procedure: Json, transforms: list[Json]) -> Json:
    """Today's steps for the same options. Format 2 also listed steps that did not run."""
    steps, learned = procedure.pop("steps"), {each["type"] for each in transforms}
    slots: Json = {}
    panel = next((step for step in steps if step["type"] == "panel.step"), None)
    for step in steps:
        if step["type"] == "impute_counts":
            is_drawn = "impute_counts.transform" in learned
            slots["impute"] = {"type": "impute_counts" if is_drawn else "impute_with_draws"}
        elif step["type"] == "impute":
            slots["impute"] = {"type": "impute_with_draws" if step["may_draw"] else "impute"}
        elif step["type"] == "counts" and "libraries.transform" in learned:
            slots["thin"] = {"type": "thin_training" if panel else "thin", "form": _COUNTS}
            slots["normalise"] = {"type": "libraries", "form": _COUNTS, "n_references": panel and 1}
            slots["inferred"] = "sequencing counts" if step["if_recognised"] else None
    others = [step for step in steps if step["type"] not in _REPLANNED]
    if panel is not None and not panel["only_counts"]:
        place = len(others) if panel["counts"] else others.index(panel)
        others.insert(place, {"type": "panel.step", "size": panel["size"]})
    return slots | _in_slots([step for step in others if step is not panel])


def _in_slots(stages: list[Json]) -> Json:
    """Each stage in its own slot, unless a later one is in use: the order must not change."""
    slots: Json = {}
    for stage in stages:
        own = _SLOTS.get(stage["type"].partition(".")[0], "steps")
        if "of a panel" in stage.get("reason", ""):
            own = "select"
        if own in _ORDER and (own == "steps" or slots.keys() & _ORDER[_ORDER.index(own) :]):
            slots.setdefault("mix" if "select" in slots else "steps", []).append(stage)
        else:
            slots[own] = stage
    return slots


def _rewritten(value: Any, change: Callable[[Json], Json]) -> Any:
    """A copy of some JSON, with `change` applied to every object that has a type."""
    if isinstance(value, list):
        return [_rewritten(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _rewritten(item, change) for key, item in value.items()}
    return change(copy) if "type" in copy else copy


_MIGRATIONS = {1: _from_format_1, 2: _from_format_2}
