"""Reading what each row carries beside its features: its group, its batch and its covariates."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.covariates import Covariates, as_covariate_frame
from hdlssstat.inputs.matching import aligned, present
from hdlssstat.inputs.table import Table
from hdlssstat.numerics.arrays import BoolArray, FloatArray


@dataclass(frozen=True, eq=False)
class GivenContext:
    """The user's values, matched to the rows of a table. `usable` rows have all that they need."""

    usable: BoolArray
    groups: pd.Series | None
    batch: pd.Series | None
    covariates: FloatArray | None
    coding: Covariates | None  # how the covariates became numbers

    @classmethod
    def read(
        cls, given: Mapping[str, Any], table: Table, missing: str, coding: Covariates | None = None
    ) -> GivenContext:
        """Training rows settle the coding of the covariates, and new rows follow it."""
        usable, vectors = np.ones(len(table.index), dtype=bool), {}
        for name, noun, plural in (("groups", "group", "groups"), ("batch", "batch", "batches")):
            if given.get(name) is not None and given[name] is not False:
                vectors[name] = aligned(given[name], table, plural)
                usable &= present(vectors[name], table, noun, missing)
        values = None
        if given.get("covariates") is not None:
            frame = as_covariate_frame(given["covariates"], len(table.index))
            places = pd.Series(np.arange(len(frame)), frame.index)
            frame = frame.iloc[aligned(places, table, "rows of covariates").to_numpy()]
            coding = coding or Covariates.of(frame)
            numbers = coding.table(frame, table.index)
            # Under "impute" every row can be used, but an infinite value is still refused.
            usable &= numbers.complete_rows(missing) | (missing == "impute")
            values = numbers.values.astype(np.float64)
        return cls(usable, vectors.get("groups"), vectors.get("batch"), values, coding)
