"""The named slots for what comes before a method, in the order in which they run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

Stage = TypeVar("Stage")


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation(Generic[Stage]):
    """Steps, or what they learned. A slot that is not used is empty."""

    impute: Stage | None = None
    thin: Stage | None = None
    normalise: Stage | None = None
    log: Stage | None = None
    align: Stage | None = None
    steps: tuple[Stage, ...] = ()
    select: Stage | None = None
    mix: tuple[Stage, ...] = ()  # steps that mix features, and so must wait for the panel
    site: Stage | None = None  # only an adapted model has one

    def by_slot(self) -> Iterator[tuple[str, Stage]]:
        for name, held in self._slots().items():
            yield from ((name, stage) for stage in (held if isinstance(held, tuple) else [held]))

    @property
    def preparation(self) -> tuple[Stage, ...]:
        """Every one of them, in order."""
        return tuple(stage for _, stage in self.by_slot())

    def in_slots(self, others: Iterable[Any]) -> dict[str, Any]:
        """One thing for each stage, in order, under the name of that stage's slot."""
        left = iter(others)
        return {
            name: tuple(next(left) for _ in held) if isinstance(held, tuple) else next(left)
            for name, held in self._slots().items()
        }

    def _slots(self) -> dict[str, Any]:
        slots = {field.name: getattr(self, field.name) for field in fields(Preparation)}
        return {name: held for name, held in slots.items() if held is not None}
