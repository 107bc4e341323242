"""Refusing work that cannot fit in memory, before it starts."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

from hdlssstat.errors import DataError, TooLargeError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# Any file may expand to this many bytes, and a larger one to this many times its size. Measured
# data shrink about 3 times, and mostly empty counts about 50 times.
FREE_EXPANSION, LARGEST_RATIO = 100_000_000, 250


@cache
def machine_bytes() -> int:
    """Physical memory, or the limit of the container or the Slurm job where that is lower."""
    return min([int(psutil.virtual_memory().total), *_group_limits(), *_slurm_limits()])


def _group_limits() -> Iterator[int]:
    """The limits of this process's control group and of those above it, in versions 1 and 2."""
    for line in _read(_OWN_GROUPS).splitlines() or ["0::/"]:
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            if (limit := _read(_GROUPS / controllers / folder / name).strip()).isdecimal():
                yield int(limit)


def _slurm_limits() -> Iterator[int]:
    """Slurm gives megabytes, and 0 for all of a node's memory."""
    names = ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    texts = (os.environ.get(f"SLURM_{name}", "") for name in names)
    per_node, per_cpu, cpus = (int(text) if text.isdecimal() else 0 for text in texts)
    if megabytes := per_node or per_cpu * cpus:
        yield megabytes * 2**20


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Raise unless `needed` bytes fit in this machine."""
    if needed > machine_bytes():
        raise TooLargeError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{machine_bytes() / 1e9:,.1f} GB. {remedy}"
        )


def require_modest_expansion(expanded: float, stored: int, remedy: str) -> None:
    """Raise if a file of `stored` bytes expands past the limit, or past this machine's memory."""
    limit = max(FREE_EXPANSION, LARGEST_RATIO * stored)
    if expanded > limit:
        raise DataError(
            f"It expands to more than {limit / 1e6:,.0f} MB, the limit for a file of its size "
            f"({FREE_EXPANSION / 1e6:.0f} MB, or {LARGEST_RATIO} times the file). {remedy}"
        )
    require_memory(expanded, "Opening the file", "Open it on a larger machine.")
