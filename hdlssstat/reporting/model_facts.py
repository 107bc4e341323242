"""What identifies a fitted model: its data's hash, its options, its folds and its features."""

import json
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import fields, is_dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.core.heldout import is_learnable
from hdlssstat.core.sample import Sample
from hdlssstat.core.splits import stratified_folds
from hdlssstat.data.design import Design
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray


def data_digest(sample: Sample, design: Design) -> str:
    """The SHA-256 of the rows fitted: names of classes and features, labels, groups and values.

    It depends on the rows' order, but not on their names or on how the values were stored.
    """
    groups = None if sample.groups is None else sample.groups.tolist()
    names = list(map(str, design.features.index))
    digest = sha256(json.dumps([sample.classes, names, sample.y.tolist(), groups]).encode())
    for _, block in sample.x.row_blocks():
        digest.update(_canonical(block))
    return digest.hexdigest()


def fold_numbers(sample: Sample, count: int) -> np.ndarray:
    """The fold, from 1, that holds each row out."""
    numbers = np.empty(len(sample), np.intp)
    for number, rows in enumerate(stratified_folds(sample, count), 1):
        numbers[rows] = number
    return numbers


def selection(results: Results[Any, Any]) -> pd.DataFrame | None:
    """A row for each selected feature; None if the method selects none."""
    fitted: Any = results
    if hasattr(type(results), "selected_features"):
        return fitted.selected_features
    stepwise = getattr(getattr(results.method, "estimation", None), "stepwise", None)
    return None if stepwise is None else pd.DataFrame(index=fitted.features_used)


def stability(results: Results[Any, Any], features: pd.Index, count: int) -> FloatArray:
    """For each feature, the share of folds whose training part selects it."""
    sample, part = results.model.sample, copy(results.model)
    folds = stratified_folds(sample, count)
    times = np.zeros(len(features))
    for rows in folds:
        part.sample = sample.without(rows)
        chosen = selection(results.of(part, results.method)) if is_learnable(part.sample) else None
        if chosen is not None:
            times += features.isin(chosen.index)
    return times / len(folds)


def options(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every option of a method, with nested ones under dotted names."""
    if is_dataclass(value):
        for field in fields(value):
            yield from options(getattr(value, field.name), f"{name}.{field.name}".lstrip("."))
    elif isinstance(value, Mapping):
        yield name, ", ".join(f"{key}: {item}" for key, item in value.items())
    elif isinstance(value, np.ndarray):
        yield name, f"{value.size:,} values, SHA-256 {sha256(_canonical(value)).hexdigest()}"
    elif callable(value):
        yield name, f"the function {getattr(value, '__name__', type(value).__name__)}"
    else:
        yield name, "not set: unused, or left to the data" if value is None else str(value)


def _canonical(values: FloatArray) -> bytes:
    # Adding zero turns -0.0 into 0.0, which sparse storage cannot tell apart.
    return (values + 0.0).astype("<f8").tobytes()
