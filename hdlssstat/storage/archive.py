"""The file around a saved model: its version, its checksum and the model's hash."""

from __future__ import annotations

import hashlib
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hdlssstat.atomic import atomic_write, protect
from hdlssstat.errors import DataError, HdlssError, ModelFileError
from hdlssstat.numerics.memory import require_modest_expansion
from hdlssstat.version import __version__

FORMAT, FORMAT_VERSION = "hdlssstat model", 3
# By format version, the parts of the document that the model's hash covers.
HASHED = {1: ("design", "method", "rule")} | dict.fromkeys(
    (2, 3), ("design", "procedure", "fitted")
)
_DOCUMENT = "model.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,  # an array that claims to be larger than the file
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A document and its arrays, exactly as some release wrote them."""

    document: dict[str, Any]
    arrays: Sequence[np.ndarray]

    @classmethod
    def sealed(cls, content: dict[str, Any], arrays: Sequence[np.ndarray]) -> ModelFile:
        """A file in the current format, with a checksum over all of it."""
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__}
        document = header | content
        return cls(document | {"checksum": digest(document, arrays)}, arrays)

    @property
    def model_hash(self) -> str:
        """No migration can change it, since it is taken from the document as written."""
        parts = {name: self.document[name] for name in HASHED[self.document["format_version"]]}
        return digest(parts, self.arrays[: _count_arrays(parts)])

    @property
    def holds_rows(self) -> bool:
        return '{"type": "rows"' in json.dumps(self.document)

    def write(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            text = json.dumps(self.document, allow_nan=False, separators=(",", ":"))
            archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
            for number, array in enumerate(self.arrays):
                with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> ModelFile:
        with (
            Path(path).expanduser().open("rb") as file,
            damage_refused(path),
            zipfile.ZipFile(file) as archive,
        ):
            size = sum(member.file_size for member in archive.infolist())
            _require_modest(size, os.fstat(file.fileno()).st_size, path)
            document = json.loads(archive.read(_DOCUMENT))
            _require_known_format(document, path)
            if (member := archive.testzip()) is not None:
                raise ValueError(f"{member} fails its checksum")
            arrays = [_read_array(archive, number) for number in range(_count_arrays(document))]
            # Format 1 had no checksum.
            if document["format_version"] > 1 or "checksum" in document:
                content = {key: value for key, value in document.items() if key != "checksum"}
                if document["checksum"] != digest(content, arrays):
                    raise ValueError("it was changed after it was saved")
            return cls(document, arrays)


def protect_other_files(path: str | os.PathLike[str]) -> None:
    """A model replaces only a model."""

    def is_model(file: Path) -> bool:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            return _DOCUMENT in archive.namelist()
        return False

    protect(path, "a saved model", is_model)


def digest(content: Any, arrays: Sequence[np.ndarray]) -> str:
    """The SHA-256 of some JSON, and of the arrays that it refers to."""
    total = hashlib.sha256(json.dumps(content).encode())
    for array in arrays:
        total.update(f"{array.dtype.str}{array.shape}".encode())
        total.update(np.ascontiguousarray(array).data)
    return total.hexdigest()


@contextmanager
def damage_refused(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever a malformed file raises into one clear error."""
    try:
        yield
    except HdlssError:
        raise
    except _DAMAGE as error:
        raise ModelFileError(
            f"{str(path)!r} is damaged, or is not an hdlssstat model ({error}). Use a file "
            "written by `save`, or restore it from a copy."
        ) from None


def _require_modest(expanded: int, stored: int, path: str | os.PathLike[str]) -> None:
    try:
        require_modest_expansion(expanded, stored, "Use the file as `save` wrote it.")
    except DataError as error:
        raise ModelFileError(f"{str(path)!r} is damaged, or was packed again. {error}") from None


def _require_known_format(document: dict[str, Any], path: str | os.PathLike[str]) -> None:
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']!r}")
    if document["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{str(path)!r} was written by hdlssstat {document['written_by']} in format "
            f"{document['format_version']}, which is newer than this release reads "
            f"({FORMAT_VERSION}). Upgrade hdlssstat."
        )


def _read_array(archive: zipfile.ZipFile, number: int) -> np.ndarray:
    with archive.open(f"arrays/{number}.npy") as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def _count_arrays(value: Any) -> int:
    """One more than the largest array number in some JSON. Arrays are numbered as they are met."""
    if isinstance(value, dict):
        if value.get("type") == "array":
            return int(value["number"]) + 1
        value = list(value.values())
    if not isinstance(value, list):
        return 0
    return max((_count_arrays(item) for item in value if isinstance(item, dict | list)), default=0)
