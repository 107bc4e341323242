"""Naming things in messages."""

from collections.abc import Iterable
from enum import Enum
from typing import Any

import numpy as np


def quoted(value: Any) -> str:
    """A label or name as Python would write it, without NumPy's wrappers."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def listing(values: Iterable[Any], most: int = 5) -> str:
    """The first few values, and how many more there are."""
    items = list(values)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """'1 row', '2 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def label_text(label: Any) -> str:
    """A class label as text. R sends the label 1 as 1.0."""
    if isinstance(label, Enum):
        return str(label.value) if isinstance(label, int | str) else label.name
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)
