"""What these cases share: a small study with names, and files that hold it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import Check
from ...case import Checks, Trial
from ...oracles.texts import refusal
from ...problems import normal

FILES = Path(__file__).parents[2] / "files"
FEW = normal("few", (7, 9, 8), 4, seed=31, new=2)
NAMES = ["u", "v", "w", "z"]
_STUDY_IN_R = """dimnames(x) <- list(paste0("s", seq_along(y) - 1), c("u", "v", "w", "z"))
tumour <- LETTERS[y]; d <- data.frame(tumour, x); turn <- function(n) c(2:n, 1)
dir.create(place <- tempfile()); at <- function(name) file.path(place, name)
"""
_FILES_FROM_R = """
bytes <- function(name) as.integer(readBin(at(name), "raw", file.size(at(name))))
files <- sapply(dir(place), bytes, simplify = FALSE); unlink(place, TRUE); files"""


def frames(t: Trial) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    """The labels, the training rows and the new rows, all with names."""
    x = pd.DataFrame(t.x, columns=NAMES).add_prefix("s", axis=0)
    new = pd.DataFrame(t.new, columns=NAMES).add_prefix("n", axis=0)
    return pd.Series(t.y, x.index, name="tumour"), x, new


def turned(table: Any, axis: int = 0) -> Any:
    """The rows or the columns, in an order that is not its own inverse."""
    return table.take(np.roll(range(table.shape[axis]), -1), axis=axis)


@contextmanager
def folder() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def written_by_r(t: Trial, code: str) -> Iterator[Path]:
    """A folder of what R writes `at` each name, given the matrix x, `tumour` and their frame d."""
    with folder() as place:
        for name, content in t.r(_STUDY_IN_R + code + _FILES_FROM_R).items():
            (place / name).write_bytes(content.astype(np.uint8).tobytes())
        yield place


def holds(path: Path, y: pd.Series, x: pd.DataFrame, label: Any = "tumour", **how: Any) -> Checks:
    """The file gives these labels and features; and, to a model, the features in its own order."""
    data, wanted = hs.read(path, label, **how), turned(x, axis=1)
    yield Check(f"{path.name}: names and numbers", _cells(x), _cells(data.exog))
    yield Check(f"{path.name}: labels", _cells(y), _cells(data.endog))
    new = hs.read(path, features=wanted.columns, long=how.get("long"))
    yield Check(f"{path.name}: as new data", _cells(wanted), _cells(new.exog))


def _cells(values: Any) -> list[str]:
    """Each cell with its row, its column, and every bit of its value."""
    columns = values.items() if isinstance(values, pd.DataFrame) else [("label", values)]
    return [
        f"{row}, {name}: {value!r}"
        for name, column in columns
        for row, value in zip(column.index, np.asarray(column).tolist(), strict=True)
    ]


def refuses(quantity: str, mentions: str, action: Callable[[], Any]) -> Check:
    message = refusal(action)
    return Check(quantity, mentions, mentions if mentions in message else message or "accepted")
