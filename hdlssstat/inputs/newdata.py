"""New rows, checked and matched to a model's design."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, UnknownOptionError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.covariates import usable_covariates
from hdlssstat.inputs.design import Design, aligned, aligned_covariates, present
from hdlssstat.inputs.naming import listing
from hdlssstat.inputs.subjects import number_new_batches
from hdlssstat.inputs.table import Table, as_frame
from hdlssstat.numerics.arrays import BoolArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.rows import Rows


class About(TypedDict, total=False):
    """The keywords that go with new rows, which `Results.predict` describes."""

    batch: Any
    covariates: Any
    allow_shift: bool


@dataclass(frozen=True, eq=False)
class NewRows:
    """`rows` holds only those rows of the user's table that are `usable`."""

    table: Table
    usable: BoolArray
    rows: Rows
    batches: pd.Index | None = None  # what the rows' batch numbers stand for
    unmixed: Matrix | None = None  # the rows before a step mixed their features

    @classmethod
    def read(
        cls, design: Design, new: Any, required: IntArray, about: About, calls_blanks: bool
    ) -> NewRows:
        """Only the `required` features need be there, or be numbers."""
        table, unmeasured = design.features.match(new, required, design.missing == "impute")
        usable = table.complete_rows(design.missing) | calls_blanks
        covariates = None
        if design.covariates is not None:
            given = named_columns(about.get("covariates"), new)
            if given is None:
                given = _within(new, design.covariates.columns)
            elif isinstance(given, pd.Series) and len(table.index) == 1:
                given = design.covariates.one_row(given)
            numbers = design.covariates.table(aligned_covariates(given, table), table.index)
            covariates = numbers.values
            usable &= usable_covariates(numbers, design.missing)
        elif about.get("covariates") is not None:
            raise DataError("The model was fitted without `covariates`. Leave them out.")
        names, batch = None, named_columns(about.get("batch"), new)
        if batch is not None:
            if np.ndim(batch) == 0:
                batch = [batch] * len(usable)
            batch = aligned(batch, table, "batches")
            usable &= present(batch, table, "batch", design.missing)
            names, batch = number_new_batches(batch[usable], design.batches)
        x = Matrix(table.values, None if usable.all() else np.flatnonzero(usable))
        covariates = None if covariates is None else covariates[usable]
        rows = Rows(design.features.widened(x, required), covariates, batch, unmeasured)
        return cls(table, usable, rows, names)

    @property
    def index(self) -> pd.Index:
        return self.table.index

    def spread(self, values: np.ndarray, filler: Any) -> np.ndarray:
        """A value for each usable row, as one for each row of the table."""
        if self.usable.all():
            return values
        every = np.full((len(self.usable), *values.shape[1:]), filler, values.dtype)
        every[self.usable] = values
        return every


def require_known(about: About) -> None:
    known = About.__optional_keys__
    for name in about.keys() - known:
        raise UnknownOptionError(f"New rows have no option {name!r}.{suggestion(name, known)}")


def named_columns(value: Any, data: Any) -> Any:
    """The column or columns of the data that an option names; or the option, if it names none."""
    frame = as_frame(data) if isinstance(value, str | list) else None
    if frame is None:
        return value
    names = [value] if isinstance(value, str) else value
    is_named = all(isinstance(name, str) and name in frame.columns for name in names)
    return frame[value] if is_named else value


def _within(new: Any, columns: pd.Index) -> pd.DataFrame:
    """Covariates that came among the new data's own columns."""
    frame = as_frame(new)
    if frame is None or columns.inferred_type != "string" or not columns.isin(frame.columns).all():
        raise DataError(
            f"The model uses the covariates {listing(columns)}. Pass them for the new rows too, "
            "as `covariates`."
        )
    return frame[columns]
