"""The types that a saved model may hold, each under a tag that is part of the file format."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, TypeVar

Record = TypeVar("Record", bound=type)

RECORDS: dict[str, type] = {}


def record(tag: str) -> Callable[[Record], Record]:
    """Let a frozen dataclass be saved under `tag`.

    The class may be renamed or moved freely. Changing its tag or its fields needs a migration.
    """

    def register(kind: Record) -> Record:
        RECORDS[tag] = kind
        return kind

    return register


def unsaved() -> Any:
    """A field that is neither saved nor hashed. A loaded record has None there."""
    return field(default=None, repr=False)
