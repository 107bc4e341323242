"""Writing the three report files under one seal, and checking them later."""

import json
import re
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from hdlssstat.atomic import atomic_write
from hdlssstat.errors import MissingExtraError
from hdlssstat.reports.document import as_data
from hdlssstat.reports.formats import FORMATS, json_bytes

from . import report
from .installation import REPORT_FILES, changes_since, differences
from .oracles.r import LiveR
from .qualification import Qualification, current_environment

*_PAGES, _JSON = REPORT_FILES
_MOST_LINES = 20
# Names from a filed report go into R code, so nothing else may pass for one.
_PACKAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*")


@dataclass(frozen=True, repr=False)
class Conclusion:
    """What `validate` or `verify` found.

    Attributes
    ----------
    verdict : str
        "passed", "failed" or "incomplete".
    concerns : list of str
        Why it is not "passed".
    """

    verdict: str
    headline: str
    facts: list[tuple[str, str]]
    concerns: list[str]

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    def __repr__(self) -> str:
        lines = [self.headline, *(f"  {name + ':':<22} {value}" for name, value in self.facts)]
        lines += [f"  - {concern}" for concern in self.concerns[:_MOST_LINES]]
        if len(self.concerns) > _MOST_LINES:
            lines.append(f"  - and {len(self.concerns) - _MOST_LINES} more")
        return "\n".join(lines)


def file_report(run: Qualification, folder: Path) -> Conclusion:
    """The JSON file holds the content, the hashes of the other two, and a seal over all that."""
    results = run.as_data()
    printed = report.document(run, _digest(results)[:16])
    document = report.with_appendices(printed, run)
    files = {
        name: FORMATS[Path(name).suffix](printed if name.endswith(".pdf") else document)
        for name in _PAGES
    }
    hashes = {name: sha256(content).hexdigest() for name, content in files.items()}
    content = {"results": results, "document": as_data(document), "files": hashes}
    files[_JSON] = _sealed(content)
    facts = [*report.tallies(run), *_set_aside(folder)]
    for name, data in files.items():
        with atomic_write(folder / name) as file:
            file.write(data)
    facts += [("Report", str(folder / _PAGES[0])), ("Seal", _digest(content))]
    concerns = [f"{subject} ({status}). {why}" for subject, status, why in run.concerns]
    return Conclusion(run.verdict, f"Validation: {report.headline(run)}", facts, concerns)


def _set_aside(folder: Path) -> list[tuple[str, str]]:
    """Keep an earlier report: it may have been signed, and no later run has its seal."""
    names = [name for name in REPORT_FILES if (folder / name).exists()]
    if not names:
        return []
    kept = next(path for n in count(1) if not (path := folder / f"earlier-{n}").exists())
    kept.mkdir()
    for name in names:
        (folder / name).rename(kept / name)
    return [("Earlier report", f"moved to {kept}")]


def check_report(folder: Path) -> Conclusion:
    facts = []
    concerns = [f"{name} is missing" for name in REPORT_FILES if not (folder / name).is_file()]
    if not concerns:
        content = _unsealed((folder / _JSON).read_bytes())
        if content is None:
            concerns = [f"{_JSON} was changed"]
        else:
            results = content["results"]
            hashes = {name: sha256((folder / name).read_bytes()).hexdigest() for name in _PAGES}
            concerns = differences(content["files"], hashes) + _changes_since(results)
            if results["verdict"] != "passed":
                concerns.append(f'the report\'s own verdict is "{results["verdict"]}"')
            facts = [
                ("Report", f"{results['verdict']}, {results['mode']} R, {results['started']}"),
                ("Seal", _digest(content)),
            ]
    if concerns:
        return Conclusion("failed", "Verification: Failed", facts, concerns)
    headline = "Verification: Passed. The report is unedited, and the installation unchanged."
    return Conclusion("passed", headline, facts, [])


def _changes_since(results: dict[str, Any]) -> list[str]:
    changes = changes_since(results["installation"])
    now = current_environment()
    if results["mode"] == "live":
        try:
            oracle = LiveR()
            oracle.look_for(filter(_PACKAGE_NAME.fullmatch, results["environment"]["R"]))
            now["R"] = oracle.versions
        except MissingExtraError:
            changes.append("R, or a package of it that the run used, is no longer available")
    for group, versions in now.items():
        changes += [
            f"{name} was {before}, and is now {versions.get(name, 'absent')}"
            for name, before in results["environment"][group].items()
            if versions.get(name) != before
        ]
    return changes


def _digest(content: Any) -> str:
    return sha256(json_bytes(content)).hexdigest()


def _sealed(content: dict[str, Any]) -> bytes:
    return json_bytes(content | {"seal": _digest(content)})


def _unsealed(text: bytes) -> dict[str, Any] | None:
    """The content, if these are exactly the bytes that sealing it gives."""
    try:
        stored = json.loads(text)
        content = {key: stored[key] for key in ("results", "document", "files")}
        return content if _sealed(content) == text else None
    except (ValueError, KeyError, TypeError):
        return None
