"""Matching a value for each row, such as its label, to the rows of a table."""

from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.labels import as_vector
from hdlssstat.inputs.naming import listing, quoted
from hdlssstat.inputs.r_missing import vector_with_gaps
from hdlssstat.inputs.reticulate import refuse_bare_na
from hdlssstat.inputs.table import Table, is_default_index
from hdlssstat.numerics.arrays import BoolArray


def aligned(values: Any, table: Table, what: str) -> pd.Series:
    """One value for each row of the table, matched by row name where both have names."""
    if isinstance(values, list):
        refuse_bare_na(values, what)
    vector = vector_with_gaps(as_vector(values, what))
    rows, columns = len(table.index), table.values.shape[1]
    own, wanted = vector.index.to_flat_index(), table.index.to_flat_index()
    if len(vector) == rows and own.equals(wanted):
        return vector
    both_named = not (is_default_index(own) or is_default_index(wanted))
    if own.is_unique and wanted.isin(own).all():
        if both_named:
            return vector.iloc[own.get_indexer(wanted)]
        if isinstance(values, pd.Series | pd.DataFrame) and table.is_frame and len(vector) == rows:
            raise DataError(
                f"The {what} and the features have the same row numbers in different orders, so "
                "they could be matched by number or by position. Pass y.loc[X.index] for the "
                "first, or y.to_numpy() for the second."
            )
    if len(vector) != rows:
        raise DataError(
            f"There are {len(vector):,} {what} for a table of {rows:,} rows by {columns:,} "
            + (
                "columns. Samples go in rows: transpose the table (X.T)."
                if columns == len(vector)
                else "columns. Give one for each row."
            )
        )
    if both_named:
        cause = (
            f"the {what} have no row named {listing(wanted[~wanted.isin(own)])}"
            if own.is_unique
            else f"the {what} repeat the row names {listing(own[own.duplicated()].unique())}"
        )
        raise DataError(
            f"Rows are matched by name, and {cause}. Make the two indexes agree, or pass the "
            f"{what} as a plain array to match by position."
        )
    return vector


def present(vector: pd.Series, table: Table, what: str, missing: str) -> BoolArray:
    """The rows that have a value; an error for any other if `missing` is "raise"."""
    known = np.asarray(pd.notna(vector.array))
    if missing == "raise" and not known.all():
        raise DataError(
            f"Row {quoted(table.index[known.argmin()])} has no {what} "
            f'({np.count_nonzero(~known):,} in all). Fill them in, or pass missing="drop".'
        )
    return known
