"""Installation qualification: are these the files that were shipped, with what they need?"""

from base64 import urlsafe_b64decode
from dataclasses import dataclass, field
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from typing import Any

import hdlssstat
from hdlssstat.reports import provenance

from . import r_package

REPORT_FILES = ("validation.html", "validation.pdf", "validation.json")
_AGAINST_RECORD = "Files match the hashes that the installer recorded"
_R_PREFIX = "R/hdlssstat"


@dataclass(frozen=True)
class Inspection:
    """One check of the installation."""

    subject: str
    found: str
    status: str


@dataclass(frozen=True)
class Installation:
    """`build` is one hash of all the `files`, which map each name to its SHA-256.

    `r_package` is empty unless the run qualifies the R package. It then has that package's version
    and build, and the versions of R and reticulate; and the package's files are among `files`.
    """

    version: str
    build: str
    files: dict[str, str]
    inspections: list[Inspection]
    r_package: dict[str, str] = field(default_factory=dict)

    @property
    def has_record(self) -> bool:
        """Whether the Python package's files could be compared with an installer's record."""
        return any(
            i.subject == _AGAINST_RECORD and i.status != "no record" for i in self.inspections
        )


def file_hashes() -> dict[str, str]:
    """Of every file of the package that is running, named as in a wheel."""
    own, suite = Path(hdlssstat.__file__).parent, Path(__file__).parent
    return _hashes({"hdlssstat": own, "hdlssstat/validation": suite})


def _hashes(roots: dict[str, Path]) -> dict[str, str]:
    paths = {
        f"{prefix}/{path.relative_to(root).as_posix()}": path
        for prefix, root in roots.items()
        for path in root.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path.name not in REPORT_FILES
    }
    return {name: sha256(paths[name].read_bytes()).hexdigest() for name in sorted(paths)}


def differences(before: dict[str, str], now: dict[str, str]) -> list[str]:
    """Each name that was changed, removed or added."""
    return [
        f"{name} was {'added' if name not in before else 'changed' if name in now else 'removed'}"
        for name in sorted(before | now)
        if before.get(name) != now.get(name)
    ]


def changes_since(filed: dict[str, Any]) -> list[str]:
    """How the installation differs from the one that a report's data describe."""
    if not filed.get("r_package"):
        changes = differences(filed["files"], file_hashes())
        if r_package.is_qualified():
            changes.append("the report does not cover the R package; hdlss_validate() writes one")
        return changes
    found = r_package.find()
    if found is None:
        own = {name: digest for name, digest in filed["files"].items() if name[:2] != "R/"}
        unseen = "the report covers the R package, which is not found; run hdlss_verify() in R"
        return [*differences(own, file_hashes()), unseen]
    changes = differences(filed["files"], file_hashes() | _hashes({_R_PREFIX: found.folder}))
    return changes + [
        f"{name} was {filed['r_package'][name]}, and is now {found.versions[name]}"
        for name in ("R", "reticulate")
        if filed["r_package"][name] != found.versions[name]
    ]


def inspect_installation() -> Installation:
    files, version = file_hashes(), hdlssstat.__version__
    registered = metadata.version("hdlssstat")
    installed = provenance.dependency_versions()
    unmet = [
        f"{needed} is needed, and {installed[needed.name]} is installed"
        for needed in provenance.declared_dependencies()
        if not needed.specifier.contains(installed[needed.name], prereleases=True)
    ]
    stale = f"{version} is running, and {registered} is installed"
    mismatch = [] if registered == version else [stale]
    inspections = [
        _against_record(files),
        _inspection("The running version is the installed one", mismatch, version),
        _inspection("Dependencies have allowed versions", unmet, f"all {len(installed)} do"),
    ]
    found = r_package.find() if r_package.is_qualified() else None
    if found is None:
        return Installation(version, _build(files), files, inspections)
    in_r = _hashes({_R_PREFIX: found.folder})
    summary = f"R keeps no record to compare with. Its {len(in_r)} files are hashed as they stand."
    inspections.append(Inspection("The R package's files", summary, "no record"))
    identity, files = found.versions | {"build": _build(in_r)}, files | in_r
    return Installation(version, _build(files), files, inspections, identity)


def _build(files: dict[str, str]) -> str:
    listing = "".join(f"{digest}  {name}\n" for name, digest in files.items())
    return sha256(listing.encode()).hexdigest()


def _against_record(files: dict[str, str]) -> Inspection:
    # The record is parsed whole, as `metadata.files` passes over files that have been deleted.
    record = metadata.distribution("hdlssstat").read_text("RECORD") or ""
    entries = (line.rsplit(",", 2) for line in record.splitlines() if line.startswith("hdlssstat/"))
    shipped = {
        name: urlsafe_b64decode(digest.removeprefix("sha256=") + "=").hex()
        for name, digest, _ in entries
        if "__pycache__" not in name
    }
    if not shipped:
        found = (
            "There is no record to compare with, as when the package runs from its source folder. "
            f"Its {len(files)} files are hashed as they stand."
        )
        return Inspection(_AGAINST_RECORD, found, "no record")
    return _inspection(_AGAINST_RECORD, differences(shipped, files), f"all {len(files)} do")


def _inspection(subject: str, faults: list[str], otherwise: str) -> Inspection:
    return Inspection(subject, "; ".join(faults) or otherwise, "failed" if faults else "passed")
