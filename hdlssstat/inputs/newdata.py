"""New rows, checked and matched to a model's design."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, UnknownOptionError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.context import GivenContext
from hdlssstat.inputs.design import Design
from hdlssstat.inputs.naming import listing
from hdlssstat.inputs.subjects import number_new_batches
from hdlssstat.inputs.table import Table, as_frame
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.options import PER_ROW
from hdlssstat.procedure.rows import Context, Rows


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
    raw: Rows | None = None  # the same before the steps, once those have prepared `rows`

    @classmethod
    def read(
        cls,
        design: Design,
        new: Any,
        required: IntArray,
        about: Mapping[str, Any],
    ) -> NewRows:
        """Only the `required` features need be there, or be numbers."""
        table, unmeasured = design.features.match(new, required, design.missing == "impute")
        usable = table.complete_rows(design.missing) | (design.missing == "impute")
        given = GivenContext.read(
            _by_row(design, new, about, len(usable)), table, design.missing, design.covariates
        )
        usable &= given.usable
        names = batch = None
        if given.batch is not None:
            names = pd.Index([]) if design.batches is None else design.batches
            if design.site is not None:
                names = pd.Index([] if design.site.name is None else [design.site.name])
            batch = number_new_batches(given.batch[usable], names, design.site is not None)
        if design.site is not None:
            names = batch = None  # every row is that site's
        context = Context(
            batch,
            None if given.covariates is None else given.covariates[usable],
            None if given.groups is None else pd.factorize(given.groups[usable])[0],
        )
        x = Matrix(table.values, None if usable.all() else np.flatnonzero(usable))
        return cls(
            table, usable, Rows(design.features.widened(x, required), context, unmeasured), names
        )

    @classmethod
    def whole(cls, rows: Rows, index: pd.Index) -> NewRows:
        """Rows that are all usable, and prepared already."""
        return cls(Table(rows.x.values, index, None), np.ones(len(rows), dtype=bool), rows)

    @property
    def index(self) -> pd.Index:
        return self.table.index

    def without(self, rows: BoolArray) -> NewRows:
        """These of the table's rows are no longer usable."""
        if not (rows & self.usable).any():
            return self
        kept = np.flatnonzero(~rows[self.usable])
        return replace(self, usable=self.usable & ~rows, rows=self.rows.take(kept), raw=None)

    def spread(self, values: np.ndarray, filler: Any) -> np.ndarray:
        """A value for each usable row, as one for each row of the table."""
        if self.usable.all():
            return values
        every = np.full((len(self.usable), *values.shape[1:]), filler, values.dtype)
        every[self.usable] = values
        return every

    def frame(self, compute: Callable[[Matrix], FloatArray], columns: Sized) -> pd.DataFrame:
        """`compute` of the usable rows, with NaN for the others."""
        values = compute(self.rows.x) if self.usable.any() else np.empty((0, len(columns)))
        return pd.DataFrame(self.spread(values, np.nan), self.index, columns)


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


def _by_row(design: Design, new: Any, about: Mapping[str, Any], count: int) -> dict[str, Any]:
    """The options that have a value for each row, which may name columns or give one for all."""
    given = {name: named_columns(about.get(name), new) for name in PER_ROW}
    if given["batch"] is not None and np.ndim(given["batch"]) == 0:
        given["batch"] = [given["batch"]] * count
    if design.covariates is None:
        if given["covariates"] is not None:
            raise DataError("The model was fitted without `covariates`. Leave them out.")
    elif given["covariates"] is None:
        given["covariates"] = _within(new, design.covariates.columns)
    elif isinstance(given["covariates"], pd.Series) and count == 1:
        given["covariates"] = design.covariates.one_row(given["covariates"])
    return given


def _within(new: Any, columns: pd.Index) -> pd.DataFrame:
    """Covariates that came among the new data's own columns."""
    frame = as_frame(new)
    if frame is None or columns.inferred_type != "string" or not columns.isin(frame.columns).all():
        raise DataError(
            f"The model uses the covariates {listing(columns)}. Pass them for the new rows too, "
            "as `covariates`."
        )
    return frame[columns]
