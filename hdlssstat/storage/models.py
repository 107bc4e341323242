"""A fitted model to and from its file."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np

from hdlssstat.errors import HdlssError
from hdlssstat.inputs.design import Design
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.procedure import Fitted, Procedure
from hdlssstat.storage.archive import (
    FORMAT_VERSION,
    HASHED,
    ModelFile,
    damage_refused,
    digest,
    protect_other_files,
)
from hdlssstat.storage.codec import Decoder, Encoder
from hdlssstat.storage.migrations import migrated


class Storable(Protocol):
    """`source` is the file that a model was loaded from, if it was."""

    @property
    def source(self) -> ModelFile | None: ...


class Contents(NamedTuple):
    """What a file holds, in today's records."""

    name: str
    design: Design
    procedure: Procedure[Any]
    fitted: Fitted[Any]
    training: Any
    source: ModelFile


def save(
    name: str, model: Storable, training: Callable[[], Any], path: str | os.PathLike[str]
) -> bool:
    """Write a model and the record of its training, and say whether it holds training rows.

    A loaded one is written as it was read.
    """
    protect_other_files(path)
    file = model.source
    if file is None:
        encoder = Encoder()
        # The model comes first, so that one that cannot be saved is refused before any slow work.
        content = {"results": name, **_hashed_parts(model, encoder)}
        file = ModelFile.sealed(content | {"training": encoder.encode(training())}, encoder.arrays)
    file.write(path)
    return file.holds_rows


def open_model(path: str | os.PathLike[str]) -> Contents:
    source = ModelFile.read(path)
    with damage_refused(path):
        current = migrated(source)
        document, decode = current.document, Decoder(current.arrays).decode
        design, procedure, fitted = (decode(document[name]) for name in HASHED[FORMAT_VERSION])
        training = decode(document["training"])
        if "checksum" not in source.document:
            _require_consistent(design, fitted, training.error_estimate)
        return Contents(document["results"], design, procedure, fitted, training, source)


def _require_consistent(design: Design, fitted: Fitted[Any], estimate: Any) -> None:
    """Format 1 has no checksum, so an edit shows only where the parts no longer agree."""
    classes = design.labels.classes
    if estimate is not None and not estimate.labels.classes.equals(classes):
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
