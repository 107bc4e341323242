"""A fitted model to and from its file."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

from hdlssstat.inputs.design import Design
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
        return Contents(document["results"], design, procedure, fitted, stored, source)


def model_digest(model: Storable) -> str:
    """A SHA-256 of the model's design, options and all it learned. Saving does not change it."""
    if model.source is not None:
        return model.source.model_hash
    encoder = Encoder(name_code=True)
    return digest(_hashed_parts(model, encoder), encoder.arrays)


def _hashed_parts(model: Storable, encoder: Encoder) -> dict[str, Any]:
    return {name: encoder.encode(getattr(model, name)) for name in HASHED[FORMAT_VERSION]}
