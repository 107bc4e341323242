"""The numbered requirements and the report's fixed wording, read from their TOML files."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Requirement:
    """One thing that the package must do."""

    id: str
    area: str
    statement: str
    formula: str
    source: str
    risk: str


def requirements() -> list[Requirement]:
    tables = [_read(f"requirements/{group}.toml") for group in ("methods", "studies", "path")]
    return [
        Requirement(key, table["areas"][key.split("-")[0]], **fields)
        for table in tables
        for key, fields in table["requirements"].items()
    ]


def statements() -> dict[str, Any]:
    return _read("statements.toml")


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / name).read_text("utf-8"))
