"""Reaching a running R: the one that hosts this Python through reticulate, or else rpy2's."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Answer = dict[str, Any]
# It gives what the runner returns: the text of an error, or each part's name, values and shape.
_Transport = Callable[[str, dict[str, np.ndarray]], list[Any]]
# Runs code on its inputs, silently and from a fixed seed. This R may be the user's own, so the code
# sees neither their variables nor their options, and their random numbers are left as they were.
_RUNNER = """evalq(envir = as.environment("package:stats"), function(code, inputs) {
  inputs <- lapply(inputs, function(v) if (length(dim(v)) > 1) v else as.vector(v))
  if (!is.null(inputs[["y"]])) {
    inputs$y <- factor(inputs$y)
    colnames(inputs$x) <- colnames(inputs$new) <- paste0("V", seq_len(ncol(inputs$x)))
  }
  theirs <- options(contrasts = c("contr.treatment", "contr.poly"), na.action = "na.omit",
                    OutDec = ".", digits = 7, scipen = 0, warn = 0)
  seed <- globalenv()$.Random.seed
  on.exit({
    options(theirs)
    if (is.null(seed)) set.seed(NULL) else assign(".Random.seed", seed, globalenv())
    sample.int(1, 0)  # draws nothing, but makes the generator take up that state
  })
  set.seed(1, "default", "default", "default")
  scope <- list2env(inputs, parent = as.environment("package:stats"))
  run <- function() suppressMessages(suppressWarnings(eval(parse(text = code), scope)))
  capture.output(answer <- tryCatch(run(), error = conditionMessage))
  if (!is.list(answer)) return(list(as.character(answer)[1]))
  flat <- function(v) if (is.character(v)) enc2utf8(as.vector(v)) else as.double(v)
  unname(Map(function(name, v) list(name, flat(v), as.double(dim(v))), names(answer), answer))
})"""


class RStoppedError(Exception):
    """R raised an error."""


class Connection:
    """Runs R code on numbers, and gives back the named list that it returns."""

    def __init__(self) -> None:
        self._call = _through_reticulate() if is_hosted() else _through_rpy2()

    def run(self, code: str, inputs: Mapping[str, Any]) -> Answer:
        """A vector of one value becomes that value."""
        arrays = {name: np.array(values, np.float64, ndmin=1) for name, values in inputs.items()}
        answer = {}
        for part in self._call(code, arrays):
            if isinstance(part, str):
                raise RStoppedError(" ".join(part.split()))
            name, values, shape = (np.array(item, ndmin=1) for item in part)
            if len(shape):
                values = values.reshape(shape.astype(int), order="F")
            answer[str(name[0])] = values[0] if values.shape == (1,) and not len(shape) else values
        return answer


def is_hosted() -> bool:
    """Whether R started this Python. reticulate then gives it an object `r` that runs R code."""
    return "rpytools" in sys.modules and type(_host()).__name__ == "R"


def _host() -> Any:
    return getattr(sys.modules["__main__"], "r", None)


def _through_reticulate() -> _Transport:
    return _host()[_RUNNER]


def _through_rpy2() -> _Transport:
    # This layer converts nothing, so a converter such as numpy2ri cannot change what crosses.
    from rpy2 import rinterface as r

    r.initr()
    runner = r.evalr(_RUNNER)

    def sent(array: np.ndarray) -> Any:
        values = r.FloatSexpVector.from_memoryview(array.ravel(order="F").data)
        return r.baseenv["array"](values, r.IntSexpVector(array.shape))

    def received(vector: Any) -> Any:
        is_text = isinstance(vector, r.StrSexpVector)
        return list(vector) if is_text or not len(vector) else np.array(vector.memoryview())

    def call(code: str, arrays: dict[str, np.ndarray]) -> list[Any]:
        inputs = r.baseenv["list"](**{name: sent(array) for name, array in arrays.items()})
        return [
            part[0] if isinstance(part, r.StrSexpVector) else list(map(received, part))
            for part in runner(code, inputs)
        ]

    return call
