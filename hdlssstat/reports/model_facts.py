"""What identifies a fitted model: its data's hash, and its options."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from hdlssstat.inputs.design import Design
from hdlssstat.procedure.sample import Sample


def data_digest(sample: Sample, design: Design) -> str:
    """The SHA-256 of the rows fitted: names of classes and features, labels, groups and values,
    and any covariates and batches.

    It depends on the rows' order, but not on their names or on how the values were stored.
    """
    groups = None if sample.groups is None else sample.groups.tolist()
    names = list(map(str, design.features.index))
    digest = sha256(json.dumps([sample.classes, names, sample.y.tolist(), groups]).encode())
    for _, block in sample.x.row_blocks():
        digest.update(_canonical(block))
    for extra in (sample.rows.context.covariates, sample.batch):
        if extra is not None:
            digest.update(_canonical(extra))
    return digest.hexdigest()


def options(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every option of a method, with nested ones under dotted names."""
    if hasattr(value, "transformer"):
        yield name, " ".join(repr(value.transformer).split())
    elif is_dataclass(value):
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


def _canonical(values: np.ndarray) -> bytes:
    # Adding zero turns -0.0 into 0.0, which sparse storage cannot tell apart.
    return np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes()
