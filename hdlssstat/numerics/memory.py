"""Refusing work that cannot fit in memory, before it starts."""

from functools import cache
from pathlib import Path

import psutil

from hdlssstat.errors import TooLargeError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def machine_bytes() -> int:
    """Physical memory, or the container's limit where that is lower."""
    physical = int(psutil.virtual_memory().total)
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(physical, int(limit)) if limit.isdigit() else physical


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Raise unless `needed` bytes fit in this machine."""
    if needed > machine_bytes():
        raise TooLargeError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{machine_bytes() / 1e9:,.1f} GB. {remedy}"
        )
