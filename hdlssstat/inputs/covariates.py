"""Covariates, such as age and stage, as numbers. Each category gets a column."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.formula import category_indicators, find_levels, select_columns
from hdlssstat.inputs.naming import listing
from hdlssstat.inputs.r_missing import frame_with_gaps
from hdlssstat.inputs.table import Table, as_frame, as_table, is_default_index
from hdlssstat.records import record


@record("covariates")
@dataclass(frozen=True, eq=False)
class Covariates:
    """The columns that were given, and the categories of those that have them."""

    columns: pd.Index
    levels: dict[Any, list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Covariates:
        if frame.shape[1] == 0:
            raise DataError("`covariates` has no columns. Give some, or leave it out.")
        if not frame.columns.is_unique:
            raise DataError("Several covariates have the same name. Make the names unique.")
        return cls(frame.columns, find_levels(frame, frame.columns, "`covariates`."))

    @property
    def names(self) -> pd.Index:
        """Of the numeric columns."""
        plain = [name for name in self.columns if name not in self.levels]
        coded = [f"{name}[{level}]" for name, levels in self.levels.items() for level in levels]
        return pd.Index([*map(str, plain), *coded])

    def one_row(self, values: pd.Series) -> Any:
        """A row of a table of covariates, such as `clinical.loc[name]`, as a table again."""
        is_row = self.columns.inferred_type == "string" and self.columns.isin(values.index).all()
        return pd.DataFrame([values.to_dict()]) if is_row else values

    def table(self, frame: pd.DataFrame, rows: pd.Index) -> Table:
        """The numbers, with NaN for a missing value."""
        if is_default_index(frame.columns) and frame.shape[1] == len(self.columns):
            frame = frame.set_axis(self.columns, axis=1)
        absent = self.columns[~self.columns.isin(frame.columns)]
        if len(absent):
            raise DataError(f"`covariates` lacks {listing(absent)}, which the model needs.")
        frame = select_columns(frame, self.columns).set_axis(rows)
        parts = [frame.drop(columns=list(self.levels))]
        parts += [category_indicators(frame[name], levels) for name, levels in self.levels.items()]
        numbers = pd.concat(parts, axis=1, ignore_index=True)
        return as_table(numbers.set_axis(self.names, axis=1), copy=True)


def as_covariate_frame(covariates: Any, rows: int) -> pd.DataFrame:
    """A table, or the values of one covariate, as a DataFrame."""
    is_text = isinstance(covariates, list) and all(isinstance(each, str) for each in covariates)
    if is_text and covariates and len(covariates) != rows:
        raise DataError(
            f"`covariates` is {listing(covariates)}: not all are columns of the data, nor is there "
            "one for each row. Check the names, which need a formula's `data`, or pass a table."
        )
    frame = as_frame(covariates.to_frame() if isinstance(covariates, pd.Series) else covariates)
    if frame is None and np.ndim(covariates) not in (1, 2):
        raise DataError(
            "`covariates` must be a table with a row for each sample. Columns can be named only "
            "with a formula's `data`."
        )
    return frame_with_gaps(pd.DataFrame(covariates)).infer_objects() if frame is None else frame
