"""Parquet files."""

import io
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.naming import label_text
from hdlssstat.readers.cells import Grid, typed_grid
from hdlssstat.readers.extras import library
from hdlssstat.readers.request import Request


def read_parquet(content: bytes, request: Request) -> Grid:
    """The table. An index that pandas stored with it holds the row names."""
    with library("pyarrow.parquet", "parquet", "a Parquet file") as parquet:
        frame = parquet.ParquetFile(io.BytesIO(content)).read().to_pandas()
    if frame.index.nlevels > 1:
        frame = frame.reset_index(list(range(1, frame.index.nlevels)), allow_duplicates=True)
    index = frame.index
    counts_rows = isinstance(index, pd.RangeIndex) and index.name is None
    row_names = None if counts_rows else (str(index.name or ""), _values(index))
    # Taking the floats as one block is many times faster than column by column.
    is_float = np.array([isinstance(k, np.dtype) and k.kind == "f" for k in frame.dtypes], bool)
    floats = iter(frame.loc[:, is_float].to_numpy(np.float64).T)
    others = (_values(column) for _, column in frame.loc[:, ~is_float].items())
    columns = [next(floats if each else others) for each in is_float]
    names = list(map(label_text, frame.columns))
    return typed_grid(names, columns, row_names, "It is a Parquet file.", request)


def _values(column: pd.Series | pd.Index) -> Any:
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu"
    if plain or isinstance(column.dtype, pd.CategoricalDtype):
        return column.values
    return column.to_numpy(object)
