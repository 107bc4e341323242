"""New rows, checked and matched to a model's design."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.design import Design
from hdlssstat.inputs.table import Table
from hdlssstat.numerics.arrays import BoolArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.rows import Rows


@dataclass(frozen=True, eq=False)
class NewRows:
    """`rows` holds only those rows of the user's table that are `usable`."""

    table: Table
    usable: BoolArray
    rows: Rows

    @classmethod
    def read(cls, design: Design, new: Any, required: IntArray) -> NewRows:
        """Only the `required` features need be there, or be numbers."""
        table = design.features.match(new, required)
        usable = table.complete_rows(design.missing)
        x = Matrix(table.values, None if usable.all() else np.flatnonzero(usable))
        return cls(table, usable, Rows(design.features.widened(x, required)))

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
