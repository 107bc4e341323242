"""Mistakes on the way from a file or an object to a result, and in saving a model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..seeding import Listing


def _comma_dropped(true: Any, body: Any, line: str) -> str:
    return true(body, line.replace(",", "") if body.separator != "," else line)


def _gaps_as_zeros(true: Any, body: Any, lines: Any) -> Any:
    table = true(body, lines)
    table.numbers[np.isnan(table.numbers) & ~table.words] = 0
    return table


def _sheet_by_position(true: Any, sheet: Any, samples: Any) -> Any:
    joined, notes = true(sheet, samples)
    rows = range(len(samples.exog))
    return [column.take(rows) for column in sheet.columns] if sheet.keys else joined, notes


def _inverse_order(true: Any, frame: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    chosen = true(frame, names)
    if not names.is_unique:
        return chosen
    own = frame.loc[:, frame.columns.isin(names)]
    return own.iloc[:, names.get_indexer(own.columns)].set_axis(names, axis=1)


def _rows_in_inverse_order(true: Any, values: Any, table: Any, what: str) -> pd.Series:
    matched = true(values, table, what)
    if not isinstance(values, pd.Series) or matched.index.equals(values.index):
        return matched
    return values.iloc[matched.index.get_indexer(values.index)[: len(matched)]]


def _lost(*names: str) -> Callable[..., Any]:
    def opened(true: Any, path: Any) -> Any:
        contents = true(path)
        return contents._replace(fitted=replace(contents.fitted, **dict.fromkeys(names)))

    return opened


def _costs_not_migrated(true: Any, file: Any) -> Any:
    current = true(file)
    current.document["fitted"]["costs"] = None
    return current


def _constant_lost(true: Any, locked: Any) -> Any:
    weights, constants = true(locked)
    return weights, 0 * constants


def _priors_by_position(true: Any, name: str, text: str) -> Any:
    given = true(name, text)
    return list(given.values()) if isinstance(given, dict) else given


FAULTS: Listing = {
    "FIL-1: The decimal comma dropped": ("readers.body:Body._made_plain", _comma_dropped),
    "FIL-1: Missing cells read as zeros": ("readers.body:Body.read", _gaps_as_zeros),
    "FIL-3: A row of totals read as a sample": (
        "readers.edges:without_total",
        lambda _, table: table,
    ),
    "FIL-1: Samples always taken to be in rows": (
        "readers.orientation:find_side",
        lambda *_: "rows",
    ),
    "FIL-3: Serial numbers read as a feature": (
        "readers.identifiers:numbered_ids",
        lambda *_, **__: [],
    ),
    "FIL-3: A sample sheet joined by position": ("readers.sheet:join", _sheet_by_position),
    "FIL-2: R's integer NA read as a number": (
        "readers.rfiles:_floats",
        lambda _, item: np.where(np.isnan(item.value), np.nan, item.value).astype(np.float64),
    ),
    "FIL-2: Signs lost from a SAS transport file": (
        "readers.xport:_from_ibm",
        lambda true, cells: abs(true(cells)),
    ),
    "OBJ-1: New columns put in the inverse order": (
        "inputs.formula:select_columns",
        _inverse_order,
    ),
    "OBJ-1: Labels put in the inverse order": ("inputs.design:aligned", _rows_in_inverse_order),
    "OBJ-1: A matrix of costs transposed": (
        "inputs.labels:read_costs",
        lambda true, costs, labels: None if costs is None else true(costs, labels).T,
    ),
    "SAV-1: Costs lost on loading": ("storage.models:open_model", _lost("costs")),
    "SAV-1: Calibration lost on loading": (
        "storage.models:open_model",
        _lost("offset", "calibrate", "cutoff"),
    ),
    "SAV-2: Costs lost from a model of an earlier release": (
        "storage.migrations:migrated",
        _costs_not_migrated,
    ),
    "EXP-1: The constant lost from a printed formula": (
        "models.panel_formula:panel_weights",
        _constant_lost,
    ),
    "CLI-1: The command line's priors matched by position": (
        "cli.options:_by_class",
        _priors_by_position,
    ),
}
