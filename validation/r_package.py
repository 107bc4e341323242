"""The R package: where it is installed, and whether this run qualifies it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from .oracles.connection import Connection

_IS_QUALIFIED = ContextVar("is_qualified", default=False)
_WHERE = """version <- function(name) packageDescription(name)$Version
list(folder = find.package("hdlssstat"), version = version("hdlssstat"),
     R = as.character(getRversion()), reticulate = version("reticulate"))"""


@dataclass(frozen=True)
class RPackage:
    """`versions` holds its own under "version", and those of R and reticulate."""

    folder: Path
    versions: dict[str, str]


@contextmanager
def included() -> Iterator[None]:
    """A block in which `validate` and `verify` take in the R package. That package enters it."""
    token = _IS_QUALIFIED.set(True)
    try:
        yield
    finally:
        _IS_QUALIFIED.reset(token)


def is_qualified() -> bool:
    return _IS_QUALIFIED.get()


def find() -> RPackage | None:
    """The package that R has loaded, or would load. None without it, or without R."""
    try:
        found = {name: str(text) for name, text in Connection().run(_WHERE, {}).items()}
    except Exception:  # without R, what rpy2 raises depends on the platform
        return None
    return RPackage(Path(found.pop("folder")), found)
