"""A fitted model to and from its file."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from hdlssstat.errors import HdlssError
from hdlssstat.inputs.design import Design
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.procedure import Fitted, Procedure
from hdlssstat.storage.archive import FORMAT_VERSION, HASHED, ModelFile, damage_refused, digest
from hdlssstat.storage.codec import Decoder, Encoder
from hdlssstat.storage.migrations import migrated


class Storable(Protocol):
    """`source` is the file that a model was loaded from, if it was."""

    name: ClassVar[str]
    design: Design
    procedure: Procedure[Any]
    fitted: Fitted[Any]
    source: ModelFile | None


class Contents(NamedTuple):
    """What a file holds, in today's records."""

    name: str
    design: Design
    procedure: Procedure[Any]
    fitted: Fitted[Any]
    stored: dict[str, Any]
    source: ModelFile


def save(
    model: Storable, path: str | os.PathLike[str], stored: Callable[[], dict[str, Any]]
) -> None:
    """Write a model and its `stored` findings. A loaded one is written as it was read."""
    file = model.source
    if file is None:
        encoder = Encoder()
        # The model comes first, so that one that cannot be saved is refused before any slow work.
        content = {"results": model.name, **_hashed_parts(model, encoder)}
        content["stored"] = {name: encoder.encode(value) for name, value in stored().items()}
        file = ModelFile.sealed(content, encoder.arrays)
    file.write(path)


def open_model(path: str | os.PathLike[str]) -> Contents:
    source = ModelFile.read(path)
    with damage_refused(path):
        current = migrated(source)
        document, decode = current.document, Decoder(current.arrays).decode
        design, procedure, fitted = (decode(document[name]) for name in HASHED[FORMAT_VERSION])
        stored = {name: decode(value) for name, value in document["stored"].items()}
        if "checksum" not in source.document:
            _require_consistent(design, fitted, stored)
        return Contents(document["results"], design, procedure, fitted, stored, source)


def _require_consistent(design: Design, fitted: Fitted[Any], stored: dict[str, Any]) -> None:
    """Format 1 has no checksum, so an edit shows only where the parts no longer agree."""
    classes = design.labels.classes
    if "error_estimate" in stored and not stored["error_estimate"].labels.classes.equals(classes):
        raise ValueError("its parts name different classes")
    # A rule may have its own objection to a made-up row, which says nothing about the file.
    with suppress(HdlssError), np.errstate(all="ignore"):
        row = Matrix(np.linspace(1, 2, design.features.count)[None])
        scores = fitted.rule.log_scores(row)
        if not len(classes) == len(design.prior) == len(design.counts) == scores.shape[1]:
            raise ValueError("its parts differ in size")


def model_digest(model: Storable) -> str:
    """A SHA-256 of the model's design, options and all it learned. Saving does not change it."""
    if model.source is not None:
        return model.source.model_hash
    encoder = Encoder(name_code=True)
    return digest(_hashed_parts(model, encoder), encoder.arrays)


def _hashed_parts(model: Storable, encoder: Encoder) -> dict[str, Any]:
    return {name: encoder.encode(getattr(model, name)) for name in HASHED[FORMAT_VERSION]}
