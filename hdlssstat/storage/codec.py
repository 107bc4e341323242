"""Frozen records, tables and arrays, to and from JSON."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import ModelFileError
from hdlssstat.methods.foreign_arrays import SAVABLE
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.records import RECORDS


class Encoder:
    """Turns a value into JSON in which every object has a `type`, and collects its arrays.

    With `name_code`, a function or a computed formula term is named instead of refused.
    """

    def __init__(self, name_code: bool = False) -> None:
        self.arrays: list[np.ndarray] = []
        self._tags = {kind: tag for tag, kind in RECORDS.items()}
        self._name_code = name_code
        # Holding each object keeps its id from being reused.
        self._matrices: dict[int, tuple[Matrix, Any]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, Enum):
            value = value.value if isinstance(value, int | str) else value.name
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "text": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list | tuple):
            return [self.encode(item) for item in value]
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"type": "array", "number": len(self.arrays) - 1}
        if isinstance(value, Matrix):
            if id(value) not in self._matrices:
                self._matrices[id(value)] = value, self._rows(value)
            return self._matrices[id(value)][1]
        name, parts = self._parts(value)
        return {"type": name} | {key: self.encode(part) for key, part in parts.items()}

    def _parts(self, value: Any) -> tuple[str, dict[str, Any]]:
        if type(value) in self._tags:
            fields = (each for each in dataclasses.fields(value) if each.repr)
            return self._tags[type(value)], {f.name: getattr(value, f.name) for f in fields}
        if isinstance(value, dict):
            return "dict", {"items": list(value.items())}
        if isinstance(value, pd.RangeIndex):
            return "range", {"bounds": (value.start, value.stop, value.step), "name": value.name}
        if isinstance(value, pd.Index):
            # Other types are inferred on reading, as each version of pandas prefers.
            exact = value.dtype.kind in "fiub" or str(value.dtype) == "string"
            dtype = str(value.dtype) if exact else None
            return "index", {"items": value.tolist(), "names": list(value.names), "dtype": dtype}
        if isinstance(value, pd.DataFrame):
            data = [c.to_numpy() if c.dtype.kind in "fiub" else list(c) for _, c in value.items()]
            return "table", {"index": value.index, "columns": value.columns, "data": data}
        if isinstance(value, pd.Interval):
            return "interval", {"left": value.left, "right": value.right, "closed": value.closed}
        if isinstance(value, pd.Timestamp):
            return "time", {"text": value.isoformat()}
        if hasattr(value, "transformer"):  # a user's own step, or what it learned
            remedy = "Use the built-in steps, or fit again from the data."
            return self._code(value.transformer, "preprocess", remedy)
        if hasattr(value, "estimator"):
            remedy = f"These can be saved, if they are not in a pipeline: {', '.join(SAVABLE)}."
            return self._code(value.estimator, "method", remedy)
        if self._name_code:
            return "code", {"name": getattr(value, "__name__", str(getattr(value, "formula", "")))}
        raise ModelFileError(
            f"A saved model holds no code and no arbitrary object, and this one has a "
            f"{type(value).__name__}. Name a built-in metric or kernel, make computed formula "
            "terms into columns of the data, and use text or numbers as labels."
        )

    def _code(self, estimator: Any, option: str, remedy: str) -> tuple[str, dict[str, Any]]:
        if not self._name_code:
            kind = "classifier" if option == "method" else "transformer"
            raise ModelFileError(
                f"A saved model holds no code, and `{option}` has {type(estimator).__name__}, "
                f"a scikit-learn {kind}. {remedy}"
            )
        learned = {
            name: part
            for name, part in sorted(vars(estimator).items())
            if isinstance(part, np.ndarray) and part.dtype.kind in "fiub"
        }
        return "code", {"name": repr(estimator), "learned": learned}

    def _rows(self, x: Matrix) -> dict[str, Any]:
        """Only the rows that the view shows."""
        if x.is_sparse:
            parts = [x.by_row.data, x.by_row.indices, x.by_row.indptr, x.shape]
        else:
            parts = [x.values if x.rows is None else x.values[x.rows]]
        return {"type": "rows", "parts": self.encode(parts)}


class Decoder:
    """The inverse of `Encoder`. It builds only the types listed here and in `RECORDS`."""

    def __init__(self, arrays: Sequence[np.ndarray]) -> None:
        self._matrices: dict[str, Matrix] = {}
        self._builders: dict[str, Callable[..., Any]] = {
            "array": lambda number: arrays[number],
            "dict": lambda items: dict(items),
            "float": lambda text: float(text),
            "index": _index,
            "interval": pd.Interval,
            "range": lambda bounds, name: pd.RangeIndex(*bounds, name=name),
            "rows": _matrix,
            "table": _table,
            "time": lambda text: pd.Timestamp(text),
            **RECORDS,
        }

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self.decode, value))
        if not isinstance(value, dict):
            return value
        if value["type"] != "rows":
            return self._build(value)
        if repr(value) not in self._matrices:
            self._matrices[repr(value)] = self._build(value)
        return self._matrices[repr(value)]

    def _build(self, value: dict[str, Any]) -> Any:
        parts = {key: self.decode(part) for key, part in value.items() if key != "type"}
        return self._builders[value["type"]](**parts)


def _index(items: tuple[Any, ...], names: tuple[Any, ...], dtype: str | None) -> pd.Index:
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(items, names=names)
    return pd.Index(list(items), dtype, name=names[0], tupleize_cols=False)


def _table(index: pd.Index, columns: pd.Index, data: tuple[Any, ...]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(data))).set_axis(index).set_axis(columns, axis=1)


def _matrix(parts: tuple[Any, ...]) -> Matrix:
    if len(parts) == 1:
        return Matrix(parts[0])
    values = sparse.csr_array(parts[:3], parts[3])
    values.check_format()  # SciPy's kernels trust the indices
    return Matrix(values)
