"""Writing a file whose content is known, reading it with the package, and comparing the two."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.errors import HdlssError

from ...agreement import EXACT, Check
from ...case import Catalogue, Evidence, Procedure
from ...problems import Problem, drawn_by_case
from ..studies.general import refuses

FILES = Path(__file__).parents[2] / "files"
WRITTEN = drawn_by_case("written files", "Small files that the case writes, from values it knows.")
STORED = drawn_by_case(
    "files from R",
    "Small files that R wrote, by the scripts beside them in the suite's folder files.",
)
# The sentences that every description has. Any other is a remark, which a check must expect.
_ROUTINE = re.compile(
    r"Read \S+: |It is |Samples are |The data are |(Sample ids|Labels|Groups|Batches) come from "
)
Content = str | bytes | Path
Names = str | Sequence[Any]


@dataclass(frozen=True, eq=False)
class Known:
    """What a file holds. A text of names is split at its spaces."""

    features: Names
    ids: Names
    values: Any
    labels: Names | None = None
    groups: Names | None = None
    batch: Names | None = None

    def but(self, **changes: Any) -> "Known":
        return replace(self, **changes)

    def only(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Known":
        """Some of the samples and features, by position."""

        def pick(names: Any, places: Any) -> Any:
            return None if names is None else list(np.array(_listed(names), object)[places])

        by_row = (pick(each, rows) for each in (self.labels, self.groups, self.batch))
        values = np.array(self.values, float)[rows][:, columns]
        return Known(pick(self.features, columns), pick(self.ids, rows), values, *by_row)

    def spelt_out(self) -> list[str]:
        """With every bit of each number, and the type of each label."""
        values = np.array(self.values, np.float64)
        names = (self.features, self.ids, self.labels, self.groups, self.batch)
        texts = [repr(each if each is None else _listed(each)) for each in names]
        return [_size(*values.shape), *texts, *map(repr, values.ravel().tolist())]


# One small study, with samples in rows; with samples in columns; and without its labels.
ROWS = "sample,tumour,g1,g2\ns1,a,1.5,-2\ns2,b,0.25,2000.5\ns3,a,3,4.5\ns4,b,7.125,1e-3\n"
COLUMNS = "gene,s1,s2,s3,s4\ntumour,a,b,a,b\ng1,1.5,0.25,3,7.125\ng2,-2,2000.5,4.5,1e-3\n"
GENES = COLUMNS.replace("tumour,a,b,a,b\n", "")
STUDY = Known(
    "g1 g2", "s1 s2 s3 s4", [[1.5, -2], [0.25, 2000.5], [3, 4.5], [7.125, 0.001]], "a b a b"
)
UNLABELLED = STUDY.but(labels=None)
# Its rows are in an order that is not its own inverse.
SHEET = "age;array;Tumour\n47;s2;b\n61;s3;a\n50;s4;b\n39;s1;a\n"
# The table that the scripts in FILES write.
IN_R = Known(
    "TP53 BRCA1 MYC EGFR",
    "s1 s2 s3 s4 s5 s6 s7 s8",
    (np.outer(range(1, 9), range(1, 5)) - 6) / 7,
    "b a b a b a b a",
)


def file_case(
    catalogue: Catalogue, requirements: str, problem: Problem = WRITTEN, absent: str = ""
) -> Callable[[Procedure], Procedure]:
    """Files are read without rounding, so these cases ask for exact agreement."""
    oracle = "the values that were written in the file"
    return catalogue(requirements, Evidence.CONSTRUCTED, oracle, EXACT, problem, absent=absent)


def lines(*rows: Sequence[Any], separator: str = ",") -> str:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def tabbed(text: str) -> str:
    """Bars stand for tabs, which are hard to see in the source."""
    return text.replace("|", "\t")


@contextmanager
def folder() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        yield Path(name)


def read(
    content: Content,
    label: Any = "tumour",
    name: str = "data.csv",
    sheet: Content | None = None,
    sheet_name: str = "sheet.csv",
    **options: Any,
) -> Any:
    """`hs.read` of a file, and a sample sheet, that hold this content."""
    with folder() as place:
        if sheet is not None:
            options["sample_sheet"] = _written(sheet, place / sheet_name)
        return hs.read(_written(content, place / name), label, **options)


def gives(
    quantity: str, known: Known, *file: Any, says: str | Sequence[str] = (), **options: Any
) -> Check:
    """The file gives what is `known`. Its description has what it `says`, and no other remark."""
    phrases = [says] if isinstance(says, str) else list(says)
    size, *content = known.spelt_out()
    expected = [size, f"{size}.", *phrases, "", *content]
    try:
        data = read(*file, **options)
    except HdlssError as error:
        return Check(quantity, size, f"refused: {error}")
    sentences = re.split(r"(?<=\.) (?=[A-Z`'\d])", data.description)
    unexpected = [
        sentence
        for sentence in sentences
        if not _ROUTINE.match(sentence) and not any(p in sentence or sentence in p for p in phrases)
    ]
    said = [phrase if phrase in data.description else data.description for phrase in phrases]
    groups = None if data.groups is False else data.groups
    found = Known(data.exog.columns, data.exog.index, data.exog, data.endog, groups, data.batch)
    found_size, *found_content = found.spelt_out()
    if found_size != size:
        return Check(quantity, size, found_size)
    stated = sentences[0].partition(": ")[2]
    actual = [size, stated, *said, " ".join(unexpected), *found_content]
    return Check(quantity, np.array(expected, object), np.array(actual, object))


def refused(quantity: str, mentions: str, *file: Any, **options: Any) -> Check:
    return refuses(quantity, mentions, lambda: read(*file, **options))


def same(quantity: str, expected: Any, actual: Any) -> Check:
    """Two sequences, alike in the type of each value too."""
    return Check(quantity, repr(_listed(expected)), repr(_listed(actual)))


def _written(content: Content, path: Path) -> Path:
    if isinstance(content, Path):
        return content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _listed(names: Any) -> list[Any]:
    values = names.split() if isinstance(names, str) else list(names)
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return [None if pd.isna(value) is True else value for value in plain]


def _size(rows: int, columns: int) -> str:
    return f"{rows:,} sample{'s' * (rows != 1)} by {columns:,} feature{'s' * (columns != 1)}"
