"""The types that a saved model may hold, each under a tag that is part of the file format."""

from collections.abc import Callable
from typing import TypeVar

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
