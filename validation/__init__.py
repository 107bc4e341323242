"""Qualifying an installation: the suite, its report, and the check of a filed report."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.reticulate import values_from_r

from . import r_package
from .cases import built_in_cases
from .cases.path.from_r import ONLY_FROM_R
from .cases.path.own_data import cases_on
from .cases.path.own_file import cases_on_file
from .faults import FAULTS
from .filing import Conclusion, check_report, file_report
from .oracles.r import LiveR, RecordedR
from .qualification import Qualification

__all__ = ["Conclusion", "validate", "verify"]


def validate(
    out: str | os.PathLike[str], *, recorded: bool = False, data: Any = None
) -> Conclusion:
    """Run the suite, and write validation.html, validation.pdf and validation.json.

    Faults are seeded in the running package, so no other thread may use it meanwhile.

    Parameters
    ----------
    out : path
        The report's folder. It is made if need be. An earlier report moves to a subfolder.
    recorded : bool
        Replay stored R output. Otherwise R is run, and its absence is an error.
    data : optional
        What `hs.read` returns, or anything with `endog` and `exog`, to compare with live R too.
        R reads the file again itself where it can, and the report says so where it cannot.

    Returns
    -------
    Conclusion
        Its `passed` says whether the installation is qualified.

    Examples
    --------
    >>> from hdlssstat import validation
    >>> validation.validate("report", recorded=True).passed  # doctest: +SKIP
    True
    """
    if data is not None and recorded:
        raise OptionError("Your own data need a live R: no output is recorded for them.")
    if data is not None and data.endog is None:
        raise DataError("The data have no labels. Name the column that holds the classes.")
    oracle = RecordedR() if recorded else LiveR()
    folder, cases = _writable_folder(out), built_in_cases()
    if r_package.is_qualified():
        cases = [replace(c, absent="") if c.absent == ONLY_FROM_R else c for c in cases]
    # The cases pass Python's own values, even where R has started this Python.
    with values_from_r(False):
        if data is not None:
            cases += [*cases_on_file(data, oracle), *cases_on(data.endog, data.exog)]
        return file_report(Qualification.run(oracle, cases, FAULTS), folder)


def verify(directory: str | os.PathLike[str]) -> Conclusion:
    """Pass only if the report is unedited, says "passed", and describes this installation.

    Parameters
    ----------
    directory : path
        A folder that `validate` wrote.

    Returns
    -------
    Conclusion
        Its `concerns` list whatever has changed.

    Examples
    --------
    >>> from hdlssstat import validation
    >>> validation.verify("no-such-report").passed
    False
    """
    return check_report(Path(directory).expanduser())


def _writable_folder(out: str | os.PathLike[str]) -> Path:
    """Tried with a real file, so that minutes of work are not lost at the end."""
    folder = Path(out).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "It is a file" if folder.is_file() else error.strerror
        raise OptionError(
            f"The report cannot be written in {folder}. {cause}. Name another folder."
        ) from None
    return folder
