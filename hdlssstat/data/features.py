"""The features a model was trained on, and how new data are matched to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.data.formula import Terms, select_columns
from hdlssstat.data.table import Table, as_frame, as_table, is_default_index
from hdlssstat.errors import DataError, OptionError
from hdlssstat.numerics.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class Features:
    """`names` is None where the training columns had none."""

    count: int
    names: pd.Index | None
    item_shape: tuple[int, ...] = ()
    terms: Terms | None = None

    @property
    def index(self) -> pd.Index:
        """The names, or else the positions."""
        return pd.RangeIndex(self.count) if self.names is None else self.names

    def match(self, new: Any) -> Table:
        """New rows with the model's features in its order: by name where both have names."""
        if isinstance(new, pd.Series) and (self.count > 1 or self._is_one_row(new)):
            new = new.to_frame().T.infer_objects()
        frame = as_frame(new)
        if frame is not None and self._can_match(frame.columns):
            new = self.terms.expand(frame) if self.terms else select_columns(frame, self.index)
        elif frame is None and not sparse.issparse(new):
            new = self._as_rows(new)
        table = as_table(new, copy=False)
        rows, count = table.values.shape
        if count != self.count:
            raise DataError(
                f"The model has {self.count:,} features, and the new data have {count:,}. "
                + ("Transpose them: samples go in rows." if rows == self.count else "")
                + ("" if rows == self.count else "Give the same features as in training.")
            )
        return table

    def _can_match(self, columns: pd.Index) -> bool:
        """Whether both sides have names. The same column numbers in another order count too."""
        if self.names is not None and not is_default_index(columns):
            return True
        return len(columns) == self.count and bool(self.index.isin(columns).all())

    def _is_one_row(self, new: pd.Series) -> bool:
        inputs = self.terms.columns if self.terms else self.names
        return inputs is not None and len(inputs) > 0 and inputs[0] in new.index

    def _as_rows(self, new: Any) -> Any:
        """A lone row (or lone network) as a table of one row."""
        try:
            shape = np.shape(new)
        except ValueError:
            return new
        lone = shape == (self.count,) or (shape == () and self.count == 1)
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
