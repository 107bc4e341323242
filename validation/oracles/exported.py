"""An exported R function, followed line by line where there is no R."""

import re
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

_FUNCTIONS = {name: getattr(np, name) for name in ("abs", "exp", "log", "log1p", "sqrt", "tanh")}
_FUNCTIONS |= {
    "asinh": np.arcsinh,
    "when": np.where,
    "pmax": lambda *values: reduce(np.maximum, values),
    "pmin": lambda *values: reduce(np.minimum, values),
    "c": lambda *values: np.array(values),
    "is_known": pd.notna,
    "is_blank": pd.isna,
    "same": lambda a, b: a == b,
    "NA_real_": -1,
}
_SPELLINGS = {
    r"!is\.na": "is_known",
    r'\((\w+) %in% c\(NA, ""\)\)': r"is_blank(\1)",
    r"is\.element": "same",
    r"\[(\w+) \+ 1]": r"[\1.astype('i8')]",
    r"as\.character\(column(.*)\)$": r"number\1",
    r"rep_len\(as\.character\(batch\).*": "batch",
}


def r_code(fitted: Any) -> str:
    with TemporaryDirectory() as folder:
        fitted.export(path := Path(folder, "test.R"))
        return path.read_text("ascii")


def followed(code: str, table: pd.DataFrame, about: dict[str, Any]) -> tuple[Any, Any]:
    """The calls, with an empty text for none, and the risks, with −1 for none."""
    for in_r, in_python in _SPELLINGS.items():
        code = re.sub(in_r, in_python, code, flags=re.MULTILINE)
    scope = {"__builtins__": {}, "number": lambda name: table[name].to_numpy()} | about | _FUNCTIONS
    (risks,) = re.findall(r"^    (when.*NA_real_\)),$", code, re.MULTILINE)
    with np.errstate(all="ignore"):
        for name, term in re.findall(r"^  ([xv]\d+|call) <- (.*)", code, re.MULTILINE):
            scope[name] = eval(term, scope)
        return scope["call"], np.column_stack(eval(risks, scope))
