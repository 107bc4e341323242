"""R as an oracle: live through rpy2, or replayed from what it once returned."""

import json
import shutil
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from hdlssstat.atomic import atomic_write
from hdlssstat.errors import HdlssError, MissingExtraError

Answer = dict[str, Any]
PACKAGES = ("pamr", "MASS", "klaR", "pROC", "robustbase")
RECORDED = Path(__file__).parents[1] / "recorded"
_FROM_CONDA = " ".join(f"r-{name.lower()}" for name in PACKAGES)
# Runs a case's code on its inputs, silently and from a fixed seed.
_RUNNER = """function(code, inputs) {
  if (!is.null(inputs$y)) {
    inputs$y <- factor(inputs$y)
    colnames(inputs$x) <- colnames(inputs$new) <- paste0("V", seq_len(ncol(inputs$x)))
  }
  set.seed(1)
  run <- function() eval(parse(text = code), list2env(inputs, parent = globalenv()))
  capture.output(answer <- suppressMessages(suppressWarnings(run())))
  lapply(answer, function(v) if (is.character(v)) v else structure(as.double(v), dim = dim(v)))
}"""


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
            from rpy2 import robjects
        except Exception as error:  # without R, what rpy2 raises depends on the platform
            if shutil.which("R") is None:
                command = f"micromamba install -c conda-forge rpy2 {_FROM_CONDA}"
                raise _lacking("R, which is not on the PATH", f"run `{command}`") from error
            what = f"rpy2, which does not load ({' '.join(str(error).split())})"
            raise _lacking(what, "run `pip install rpy2`") from error
        self._robjects, self._runner = robjects, robjects.r(_RUNNER)
        self.answers: dict[str, Answer] = {}
        self.versions = {"R": robjects.r("as.character(getRversion())")[0]}
        absent = [n for n in PACKAGES if not robjects.r(f'system.file(package = "{n}")')[0]]
        if absent:
            command = f"install.packages(c({', '.join(map(json.dumps, absent))}))"
            raise _lacking(f"{', '.join(absent)} in R", f"run `{command}` there")
        for name in PACKAGES:
            self.versions[name] = robjects.r(f'packageDescription("{name}")$Version')[0]

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        from rpy2.rinterface_lib.embedded import RRuntimeError

        key = fingerprint(code, inputs)
        if key not in self.answers:
            sent = {name: self._to_r(values) for name, values in inputs.items()}
            try:
                answer = self._runner(code, self._robjects.ListVector(sent))
            except RRuntimeError as error:
                raise NoAnswerError(f"R stopped: {' '.join(str(error).split())}") from None
            self.answers[key] = {name: self._from_r(value) for name, value in answer.items()}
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

    def _to_r(self, values: Any) -> Any:
        array = np.asarray(values, np.float64)
        vector = self._robjects.FloatVector(array.ravel(order="F"))
        shape = self._robjects.IntVector(array.shape)
        return self._robjects.r["array"](vector, shape) if array.ndim > 1 else vector

    def _from_r(self, vector: Any) -> Any:
        is_text = isinstance(vector, self._robjects.StrVector)
        values = np.array(list(vector) if is_text else vector.memoryview())
        shape = self._robjects.r["dim"](vector)
        if shape is self._robjects.NULL:
            return values[0] if len(values) == 1 else values
        return values.ravel(order="K").reshape(tuple(shape), order="F")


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
