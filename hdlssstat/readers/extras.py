"""The optional libraries that read binary formats."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from hdlssstat.errors import DataError, HdlssError, MissingExtraError


@contextmanager
def library(module: str, extra: str, kind: str) -> Iterator[Any]:
    """A library, for a block in which its failure means that the file is not of its `kind`."""
    try:
        imported = import_module(module)
    except ImportError:
        raise MissingExtraError(
            f"Reading {kind} needs the {extra!r} extra: pip install 'hdlssstat[{extra}]'."
        ) from None
    try:
        yield imported
    except (HdlssError, MemoryError):
        raise
    except Exception as error:
        raise DataError(
            f"It cannot be read as {kind} ({error or type(error).__name__}). It may be damaged, "
            "or have the wrong ending to its name. Save the data again, with nothing else."
        ) from error
