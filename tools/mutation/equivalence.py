"""Mutants that no case can catch, as they change no result. equivalent/ lists them."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .mutant import Mutant


@dataclass(frozen=True)
class Equivalence:
    """Each entry has the `path` or its start, a `reason`, and either of two descriptions.

    `before` and `after` are one mutant's lines, as they are printed. `within` is a regular
    expression, and stands for every mutant that changes only what it matches; `where` is another,
    which the lines must then contain.
    """

    entries: list[dict[str, str]]

    @classmethod
    def listed(cls) -> Self:
        files = sorted((Path(__file__).parent / "equivalent").glob("*.toml"))
        tables = (tomllib.loads(file.read_text("utf-8")) for file in files)
        return cls([entry for table in tables for entry in table.get("mutant", [])])

    def __call__(self, mutant: Mutant) -> str:
        """The reason why it is equivalent; empty if it is not listed."""
        path, *sides = mutant.change
        for entry in self.entries:
            if "within" in entry:
                matches = len({re.sub(entry["within"], "", side).strip() for side in sides}) == 1
                matches &= bool(re.search(entry.get("where", ""), sides[0]))
            else:
                matches = sides == [entry["before"], entry["after"]]
            if matches and path.startswith(entry["path"]):
                return entry["reason"]
        return ""
