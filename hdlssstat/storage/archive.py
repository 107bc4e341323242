"""The file around a saved model, and its version."""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat import __version__
from hdlssstat.atomic import atomic_write
from hdlssstat.errors import DataError, HdlssError, ModelFileError
from hdlssstat.models.results import Results
from hdlssstat.numerics.memory import require_memory
from hdlssstat.storage.codec import Decoder, Encoder
from hdlssstat.storage.schema import FORMAT, FORMAT_VERSION, RESULTS

_DOCUMENT = "model.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(results: Results[Any, Any], path: str | os.PathLike[str]) -> None:
    """Write a fitted model, with its summary."""
    encoder = Encoder()
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "results": next(name for name, kind in RESULTS.items() if isinstance(results, kind)),
        **_fitted_parts(results, encoder),
        "stored": {name: encoder.encode(value) for name, value in _stored(results).items()},
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(document, allow_nan=False, separators=(",", ":"))
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for number, array in enumerate(encoder.arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Results[Any, Any]:
    """Open a model written by `Results.save`. Nothing in the file is run as code.

    It predicts and summarises as before. What needs the training data, such as `loo()`, is refused.
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, str(path))
        except HdlssError:
            raise
        except _DAMAGE as error:
            raise ModelFileError(
                f"{str(path)!r} is damaged, or is not an hdlssstat model ({error}). Use a file "
                "written by `save`, or restore it from a copy."
            ) from None


def model_digest(results: Results[Any, Any]) -> str:
    """A SHA-256 of the model's design, options and fitted rule. Saving does not change it."""
    encoder = Encoder(name_code=True)
    digest = hashlib.sha256(json.dumps(_fitted_parts(results, encoder)).encode())
    for array in encoder.arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _fitted_parts(results: Results[Any, Any], encoder: Encoder) -> dict[str, Any]:
    return {name: encoder.encode(getattr(results, name)) for name in ("design", "method", "rule")}


def _stored(results: Results[Any, Any]) -> dict[str, Any]:
    stored = {}
    for name in results.kept_on_save:
        with suppress(DataError):  # the summary says why there is no held-out error
            stored[name.lstrip("_")] = getattr(results, name)
    if "error_estimate" in stored:
        # Row names are often patients' ids, and a model travels farther than its data.
        estimate = stored["error_estimate"]
        stored["error_estimate"] = replace(estimate, index=pd.RangeIndex(estimate.nobs))
    return stored


def _read(archive: zipfile.ZipFile, path: str) -> Results[Any, Any]:
    size = sum(member.file_size for member in archive.infolist())
    require_memory(size, f"Opening {path!r}", "Open it on a larger machine.")
    document = json.loads(archive.read(_DOCUMENT))
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']!r}")
    if document["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path!r} was written by hdlssstat {document['written_by']} in format "
            f"{document['format_version']}, which is newer than this release reads "
            f"({FORMAT_VERSION}). Upgrade hdlssstat."
        )
    if (member := archive.testzip()) is not None:
        raise ValueError(f"{member} fails its checksum")

    def read_array(number: int) -> np.ndarray:
        with archive.open(f"arrays/{number}.npy") as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    decoder = Decoder(read_array)
    design, method, rule = (decoder.decode(document[key]) for key in ("design", "method", "rule"))
    results = RESULTS[document["results"]](design, method, rule, None)
    attributes = {name.lstrip("_"): name for name in results.kept_on_save}
    for name, value in document["stored"].items():
        vars(results)[attributes[name]] = decoder.decode(value)
    return results
