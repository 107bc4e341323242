"""The features a model was trained on, and how new data are matched to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.formula import Terms, select_columns
from hdlssstat.inputs.table import Table, as_frame, as_table, is_default_index
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import record


@record("features")
@dataclass(frozen=True, eq=False)
class Features:
    """`names` is None where the training columns had none."""

    count: int
    names: pd.Index | None
    item_shape: tuple[int, ...]
    terms: Terms | None = None

    @property
    def index(self) -> pd.Index:
        """The names, or else the positions."""
        return pd.RangeIndex(self.count) if self.names is None else self.names

    def inputs(self, required: IntArray) -> pd.Index:
        """The columns of the data that these features are, or that a formula makes them from."""
        names = self.index[required]
        return names if self.terms is None else self.terms.only(names).inputs

    def match(self, new: Any, required: IntArray, may_lack: bool) -> tuple[Table, IntArray | None]:
        """The `required` features of new rows, in order; and any that the rows lack, given as NaN.

        They are matched by name where both sides have names. Otherwise the rows may have all the
        training features, or only the required ones.
        """
        names = self.index[required]
        if isinstance(new, pd.Series) and (self.count > 1 or self._is_one_row(new)):
            new = new.to_frame().T.infer_objects()
        frame, lacking = as_frame(new), None
        if may_lack and frame is not None and self.names is not None:
            inputs = self.inputs(required).unique()
            absent = inputs[~inputs.isin(frame.columns)]
            # Data that lack everything have other names, or are the wrong way round.
            if 0 < len(absent) < len(inputs):
                blank = pd.DataFrame(np.nan, frame.index, absent)
                new = frame = pd.concat([frame, blank], axis=1)
                lacking = required[names.isin(absent)]
        return self._matched(new, frame, required), lacking

    def _matched(self, new: Any, frame: pd.DataFrame | None, required: IntArray) -> Table:
        names = self.index[required]
        if frame is not None and len(required) == 0:
            return Table(np.empty((len(frame), 0)), frame.index, names, is_frame=True)
        if frame is not None and self._can_match(frame.columns, names):
            return as_table(self._by_name(frame, required), copy=False)
        if frame is None:
            new = self._as_rows(new, len(required))
        table = as_table(new, copy=False)
        rows, count = table.values.shape
        if count == self.count:
            return table if count == len(required) else table.select(required)
        if count != len(required):
            needs = f", of which it needs {len(required):,}" if len(required) < self.count else ""
            remedy = (
                "Transpose them: samples go in rows."
                if rows == self.count
                else "Give the same features as in training."
            )
            raise DataError(
                f"The model has {self.count:,} features{needs}, and the new data have {count:,}. "
                + remedy
            )
        return table

    def widened(self, x: Matrix, required: IntArray) -> Matrix:
        """The required features in their training positions, with zeros for those never read."""
        if len(required) == self.count:
            return x
        if x.is_sparse:
            rows = x.by_row
            parts = rows.data, required[rows.indices], rows.indptr
            return Matrix(sparse.csr_array(parts, (len(x), self.count)))
        # Pages of zeros that are never written take no memory.
        values = np.zeros((len(x), self.count), order="F")
        values[:, required] = x.dense()
        return Matrix(values)

    def _by_name(self, frame: pd.DataFrame, required: IntArray) -> pd.DataFrame:
        names = self.index[required]
        if self.terms is not None:
            frame = self.terms.only(names).expand(frame)
        if self.index.is_unique or frame.columns.equals(names):
            return select_columns(frame, names)
        # Columns that share a name are told apart by their order among all of that name.
        namesakes = np.flatnonzero(self.index.isin(names))
        return select_columns(frame, self.index[namesakes]).iloc[
            :, namesakes.searchsorted(required)
        ]

    def _can_match(self, columns: pd.Index, required: pd.Index) -> bool:
        """Whether both sides have names. The same column numbers in another order count too."""
        if self.names is not None and not is_default_index(columns):
            return True
        return len(columns) in (self.count, len(required)) and bool(required.isin(columns).all())

    def _is_one_row(self, new: pd.Series) -> bool:
        inputs = self.terms.inputs if self.terms else self.names
        return inputs is not None and bool(inputs.isin(new.index).all())

    def _as_rows(self, new: Any, n_required: int) -> Any:
        """A lone row (or lone network) as a table of one row."""
        try:
            shape = np.shape(new)
        except ValueError:
            return new
        lone = shape in ((self.count,), (n_required,)) or (shape == () and self.count == 1)
        return np.reshape(new, (1, -1)) if lone or (shape and shape == self.item_shape) else new

    def in_order(self, option: str, values: Any) -> FloatArray:
        """One number of at least zero for each feature: by name if they have names."""
        if isinstance(values, Mapping | pd.Series):
            values = pd.Series(values)
            if not is_default_index(values.index):
                row = pd.DataFrame(values.to_numpy()[None], columns=values.index)
                values = select_columns(row, self.index).to_numpy()[0]
        numbers = np.asarray(values)
        valid = numbers.dtype.kind in "fiu" and np.isfinite(numbers).all() and numbers.min() >= 0
        if numbers.shape != (self.count,) or not valid:
            raise OptionError(
                f"`{option}` needs a finite number of at least 0 for each of the "
                f"{self.count:,} features; it has {numbers.size:,} values."
            )
        return numbers.astype(np.float64)
