"""Results, taken apart into vectors that R puts together again."""

import io
import json
from contextlib import suppress

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.assessment.accuracy import AS_A_TEST_FOR
from hdlssstat.stats.testing import HypothesisTest
from hdlssstat.storage.codec import Encoder

SCORES = (
    "nobs",
    "n_errors",
    "n_uncalled",
    "error_rate",
    "baseline_error",
    "balanced_error",
    "mean_cost",
    "auc",
    "brier",
    "log_loss",
    "calibration_error",
    "n_dropped",
    "n_unlike",
    "n_seen",
    "n_reference",
)
ASSESSMENT_TABLES = ("metrics", "roc", "net_benefit", "risk_calibration", "by_batch")


def texts(values):
    return [str(value) for value in values]


def matrix(table):
    names = [texts(table.index.get_level_values(-1)), texts(table.columns)]
    return {"values": table.to_numpy(np.float64, na_value=np.nan), "names": names}


def columns(table):
    """A table whose index becomes its first columns."""
    # Positions that only count rows mean nothing in R.
    counters = [
        level
        for level, name in enumerate(table.index.names)
        if name is None and table.index.get_level_values(level).dtype.kind == "i"
    ]
    table = table.reset_index(counters, drop=True) if counters else table
    if table.index.names != [None] or table.index.dtype.kind != "i":
        names = [name or "name" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    return {"values": [vector(cells) for _, cells in table.items()], "names": texts(table.columns)}


def vector(cells):
    if cells.dtype.kind in "fiub":
        return cells.to_numpy()
    return texts(cells.astype(object).fillna(""))


def data_frame(table):
    """A table of numbers alone keeps a text index as its row names."""
    is_numbers = all(kind.kind in "fiu" for kind in table.dtypes)
    if is_numbers and table.index.nlevels == 1 and table.index.dtype.kind == "O":
        parts = columns(table.reset_index(drop=True)) | {"rows": texts(table.index)}
    else:
        parts = columns(table)
    if str(table.columns.name).startswith(AS_A_TEST_FOR):
        parts["heading"] = table.columns.name
    return parts


def class_numbers(labels, classes):
    """Counted from one, with zero for a missing label."""
    return classes.astype(object).get_indexer(list(labels)).astype(np.int32) + 1


def printed(summary):
    """A summary as text for the console, and as cells for a knitted document."""
    blocks = [
        {
            "title": block.title,
            "header": list(block.header),
            "columns": [list(column) for column in zip(*block.rows, strict=True)],
            "right": block.numeric,
        }
        for block in summary.blocks
        if block.rows
    ]
    layout = {"title": summary.title, "blocks": blocks, "notes": list(summary.notes)}
    layout["lead"] = list(summary.lead)
    return {"text": summary.as_text(), "layout": layout}


def stored(record):
    """A record as text and bytes, which saveRDS() keeps, for its plots and for reports."""
    encoder = Encoder()
    text = json.dumps(encoder.encode(record))
    arrays = []
    for array in encoder.arrays:
        file = io.BytesIO()
        np.save(file, array, allow_pickle=False)
        arrays.append(bytearray(file.getvalue()))
    return {"record": text, "arrays": arrays}


def assessment(found):
    tables = {}
    for name in ASSESSMENT_TABLES:
        with suppress(hs.errors.UndefinedError):  # some need batches, or a positive class
            tables[name] = data_frame(getattr(found, name))
    return {
        "scheme": found.scheme,
        **{name: getattr(found, name) for name in SCORES},
        "conf_int": np.array(found.conf_int()),
        "delong_conf_int": np.array(found.delong_conf_int()),
        "sensitivity": found.sensitivity.to_numpy(),
        "specificity": found.specificity.to_numpy(),
        "confusion": found.confusion.to_numpy(np.int32),
        "positive": None if found._positive is None else found._positive + 1,
        "observed": class_numbers(found.observed, found.labels.classes),
        "class": class_numbers(found.predicted, found.labels.classes),
        "posterior": matrix(found.posterior),
        "fold": None if found.fold is None else found.fold.ravel().astype(np.int32),
        "tables": tables,
        "stored": stored(found),
        **printed(found.summary()),
    }


def tagged(value):
    """Any public result, with the kind of R object to make of it."""
    match value:
        case pd.DataFrame():
            kind, parts = "data_frame", data_frame(value)
        case pd.Series():
            kind, parts = "named", {"values": vector(value), "names": texts(value.index)}
        case pd.Index():
            kind, parts = "texts", texts(value)
        case np.ndarray():
            kind, parts = "vector", value
        case hs.Assessment():
            kind, parts = "assessment", assessment(value)
        case hs.Formula():
            fields = ("scales", "weights", "intercepts", "reference")
            kind, parts = "tables", _fields(value, fields) | printed(value.summary())
        case hs.PermutationTest():
            fields = ("measure", "statistic", "pvalue", "null_distribution", "scheme")
            kind, parts = "tables", _fields(value, fields) | printed(value.summary())
        case HypothesisTest():
            kind, parts = "data_frame", columns(pd.DataFrame([vars(value)]))
        case _:
            kind, parts = "vector", value.item() if isinstance(value, np.generic) else value
    return {"kind": kind, "parts": parts}


def _fields(value, names):
    return {"fields": {name: tagged(getattr(value, name)) for name in names}}


def conclusion(found):
    return {
        "passed": found.passed,
        "verdict": found.verdict,
        "concerns": found.concerns,
        "facts": dict(found.facts),
        "text": str(found),
    }
