"""R as an oracle: live, or replayed from what it once returned."""

import json
import shutil
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from hdlssstat.atomic import atomic_write
from hdlssstat.errors import HdlssError, MissingExtraError

from .connection import Answer as Answer
from .connection import Connection, RStoppedError

PACKAGES = ("pamr", "MASS", "klaR", "pROC", "glmnet", "metafor", "robustbase")
RECORDED = Path(__file__).parents[1] / "recorded"
_FROM_CONDA = " ".join(f"r-{name.lower()}" for name in PACKAGES)
_VERSIONS = f"""packages <- c({", ".join(map(json.dumps, PACKAGES))})
version <- function(p) if (nzchar(system.file(package = p))) packageDescription(p)$Version else ""
c(list(R = as.character(getRversion())), sapply(packages, version, simplify = FALSE))"""


class NoAnswerError(HdlssError):
    """The oracle gave no expected value, so its case was not run."""


class R(Protocol):
    """`versions` are those of R and its packages; `recorded_on` is empty for a live R."""

    versions: dict[str, str]
    recorded_on: str

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        """The named list that the code returns. A vector of one value becomes that value."""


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


class LiveR:
    """An R in this process. It answers each question once, and remembers."""

    recorded_on = ""

    def __init__(self) -> None:
        try:
            self._r = Connection()
        except Exception as error:  # without R, what rpy2 raises depends on the platform
            if shutil.which("R") is None:
                command = f"micromamba install -c conda-forge rpy2 {_FROM_CONDA}"
                raise _lacking("R, which is not on the PATH", f"run `{command}`") from error
            what = f"rpy2, which does not load ({' '.join(str(error).split())})"
            raise _lacking(what, "run `pip install rpy2`") from error
        self.answers: dict[str, Answer] = {}
        found = self._r.run(_VERSIONS, {})
        self.versions = {name: str(version) for name, version in found.items()}
        if absent := [name for name in PACKAGES if not self.versions[name]]:
            command = f"install.packages(c({', '.join(map(json.dumps, absent))}))"
            raise _lacking(f"{', '.join(absent)} in R", f"run `{command}` there")

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        key = fingerprint(code, inputs)
        if key not in self.answers:
            try:
                self.answers[key] = self._r.run(code, inputs)
            except RStoppedError as error:
                raise NoAnswerError(f"R stopped: {error}") from None
        return self.answers[key]

    def record(self, when: str, folder: Path = RECORDED) -> None:
        """Store every answer so far, for `RecordedR`."""
        arrays = {
            f"{key}.{name}": value
            for key, answer in self.answers.items()
            for name, value in answer.items()
        }
        with atomic_write(folder / "answers.npz") as file:
            np.savez_compressed(file, **arrays)
        with atomic_write(folder / "origin.json") as file:
            origin = {"recorded_on": when, "versions": self.versions}
            file.write(json.dumps(origin, indent=1).encode() + b"\n")


class RecordedR:
    """Stored answers. Each is found by its code and inputs, so none can serve another question."""

    def __init__(self, folder: Path = RECORDED) -> None:
        origin = json.loads((folder / "origin.json").read_bytes())
        self.versions: dict[str, str] = origin["versions"]
        self.recorded_on: str = origin["recorded_on"]
        self.answers: dict[str, Answer] = {}
        with np.load(folder / "answers.npz") as arrays:
            for path, values in arrays.items():
                key, name = path.split(".", 1)
                self.answers.setdefault(key, {})[name] = values[()]

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        key = fingerprint(code, inputs)
        if key not in self.answers:
            raise NoAnswerError("No R output was recorded for this code and input.")
        return self.answers[key]
