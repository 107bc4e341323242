"""R as an oracle: live, or replayed from what it once returned."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from hdlssstat.atomic import atomic_write
from hdlssstat.errors import HdlssError, MissingExtraError

from .connection import Answer as Answer
from .connection import Connection, RStoppedError

REQUIRED = ("pamr", "MASS", "klaR", "pROC")
RECORDED = Path(__file__).parents[1] / "recorded"
_FROM_CONDA = " ".join(f"r-{name.lower()}" for name in REQUIRED)
_NOT_ORACLES = {"base", "methods", "stats", "tools", "utils", "hdlssstat"}
_NAMED_PACKAGE = re.compile(r"([A-Za-z][\w.]*)::|library\(([\w.]+)\)")
_VERSION = """found <- nzchar(system.file(package = "{0}"))
list(version = if (found) utils::packageDescription("{0}")$Version else "")"""


class NoAnswerError(HdlssError):
    """The oracle gave no expected value, so its case was not run."""


class R:
    """A source of R's answers. By itself it has none, for cases that know their own truth.

    Attributes
    ----------
    versions : dict
        Those of R and of its packages that gave the answers.
    recorded_on : str
        Empty for a live R.
    replays : list of str
        An entry, such as "glmnet 5.0", each time that a live R lacked a package and the record
        answered for it.
    """

    def __init__(self) -> None:
        self.versions: dict[str, str] = {}
        self.recorded_on = ""
        self.replays: list[str] = []

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        """The named list that the code returns. A vector of one value becomes that value."""
        raise NoAnswerError("A simulation of the performance qualification cannot ask R.")


def fingerprint(code: str, inputs: Mapping[str, Any]) -> str:
    """A hash of some code and the numbers that it is given."""
    digest = sha256(code.encode())
    for name in sorted(inputs):
        values = np.asarray(inputs[name], "<f8") + 0.0
        digest.update(f"{name}{values.shape}".encode() + values.astype("<f8").tobytes())
    return digest.hexdigest()


def _lacking(what: str, remedy: str) -> MissingExtraError:
    return MissingExtraError(
        f"Validation needs {what}. Either {remedy}, or pass recorded=True to use stored R output."
    )


class LiveR(R):
    """An R in this process. It answers each question once, and remembers.

    Code that names an absent package, other than the required ones, gets its recorded answer.
    """

    def __init__(self) -> None:
        super().__init__()
        try:
            self._r = Connection()
        except Exception as error:  # without R, what rpy2 raises depends on the platform
            if shutil.which("R") is None:
                command = f"micromamba install -c conda-forge rpy2 {_FROM_CONDA}"
                raise _lacking("R, which is not on the PATH", f"run `{command}`") from error
            what = f"rpy2, which does not load ({' '.join(str(error).split())})"
            raise _lacking(what, "run `pip install rpy2`") from error
        self.answers: dict[str, Answer] = {}
        self._replayed: dict[str, Answer] = {}
        self.versions = {"R": str(self._r.run("list(v = as.character(getRversion()))", {})["v"])}
        if absent := self.look_for(REQUIRED):
            command = f"install.packages(c({', '.join(map(json.dumps, absent))}))"
            raise _lacking(f"{', '.join(absent)} in R", f"run `{command}` there")

    def look_for(self, packages: Iterable[str]) -> list[str]:
        """Add the installed packages to `versions`, and return the others."""
        absent = []
        for name in packages:
            if name in self.versions:
                continue
            if version := str(self._r.run(_VERSION.format(name), {})["version"]):
                self.versions[name] = version
            else:
                absent.append(name)
        return absent

    @cached_property
    def _record(self) -> "RecordedR":
        return RecordedR()

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        key = fingerprint(code, inputs)
        if key in self.answers:
            return self.answers[key]
        absent = self.look_for(_packages_in(code))
        if absent and key in self._record.answers:
            self.replays += [f"{name} {self._record.versions[name]}" for name in absent]
            return self._replayed.setdefault(key, self._record.answers[key])
        try:
            self.answers[key] = self._r.run(code, inputs)
        except RStoppedError as error:
            raise NoAnswerError(f"R stopped: {error}") from None
        return self.answers[key]

    def record(self, area: str, when: str, folder: Path = RECORDED) -> None:
        """Store every answer so far, for `RecordedR`. Replayed ones are kept as they were."""
        arrays = {
            f"{key}.{name}": value
            for key, answer in (self.answers | self._replayed).items()
            for name, value in answer.items()
        }
        with atomic_write(folder / f"{area}.npz") as file:
            np.savez_compressed(file, **arrays)
        with atomic_write(folder / f"{area}.json") as file:
            kept = dict(entry.split(" ", 1) for entry in self.replays)
            origin = {"recorded_on": when, "versions": self.versions | kept}
            file.write(json.dumps(origin, indent=1).encode() + b"\n")


class RecordedR(R):
    """Stored answers. Each is found by its code and inputs, so none can serve another question."""

    def __init__(self, folder: Path = RECORDED) -> None:
        super().__init__()
        origins = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
        self.recorded_on = _each_once(origin["recorded_on"] for origin in origins)
        by_area = [origin["versions"] for origin in origins]
        self.versions = {
            name: _each_once(other[name] for other in by_area if name in other)
            for versions in by_area
            for name in versions
        }
        self.answers: dict[str, Answer] = {}
        for file in sorted(folder.glob("*.npz")):
            with np.load(file) as arrays:
                for path, values in arrays.items():
                    key, name = path.split(".", 1)
                    self.answers.setdefault(key, {})[name] = values[()]

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        key = fingerprint(code, inputs)
        if key not in self.answers:
            raise NoAnswerError("No R output was recorded for this code and input.")
        return self.answers[key]


def _packages_in(code: str) -> list[str]:
    return sorted({"".join(match) for match in _NAMED_PACKAGE.findall(code)} - _NOT_ORACLES)


def _each_once(texts: Iterable[str]) -> str:
    return " and ".join(sorted(set(texts)))
