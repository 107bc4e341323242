"""A locked test as a file that runs without this package."""

import os
from pathlib import Path

from hdlssstat.atomic import atomic_write
from hdlssstat.errors import OptionError
from hdlssstat.models.export.check_rows import check_rows
from hdlssstat.models.export.r_function import r_function
from hdlssstat.models.export.whole_test import Scores, whole_test
from hdlssstat.models.export.workbook import workbook
from hdlssstat.models.results.new_rows import Intake

_FORMATS = {".xlsx": workbook, ".r": r_function}


def write(intake: Intake, scores: Scores, title: str, path: str | os.PathLike[str]) -> None:
    render = _FORMATS.get(Path(path).suffix.lower())
    if render is None:
        raise OptionError(f"Name the file .xlsx for a workbook or .R for R code, not {path}.")
    # A workbook that was exported before may since have been filled with patients.
    if Path(path).expanduser().exists():
        raise OptionError(
            f"Cannot write {path}. It exists: choose another name, or remove it first."
        )
    test = whole_test(intake, scores, title)
    content = render(test, check_rows(intake))
    with atomic_write(path) as file:
        file.write(content)
