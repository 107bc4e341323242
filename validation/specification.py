"""What the suite reads from its own data files: requirements, fixed wording and earlier records."""

import json
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
MUTATION = FOLDER / "mutation.json"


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


def changelog() -> str:
    """In a checkout the file is a link to the project's changelog, which a wheel has a copy of."""
    return (FOLDER / "CHANGELOG.md").read_text("utf-8")


def mutation_measurement() -> dict[str, Any] | None:
    """What `make mutation` measured, if this build carries that."""
    return json.loads(MUTATION.read_bytes()) if MUTATION.exists() else None


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / name).read_text("utf-8"))
