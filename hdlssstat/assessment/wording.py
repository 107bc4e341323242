"""What measures are called, and how their figures are written."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import Accuracy
from hdlssstat.stats.intervals import Estimate
from hdlssstat.summary import cell
from hdlssstat.summary.noted import NotedTable

LEFT_OUT = "leave-one-batch-out"
BRIER_TITLE = "Brier score, 0 to 2"
METRIC_TITLES = {
    "error": "Error rate",
    "auc": "AUC",
    "weighted_kappa": "Weighted kappa",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "calibration_in_the_large": "Calibration in the large",
    "calibration_slope": "Calibration slope",
}


def interval_text(found: Estimate) -> str:
    """As in "0.912 (0.801 to 0.975)"."""
    if np.isnan(found.estimate):
        return cell(found.estimate)
    return f"{found.estimate:.3f} ({span_text(found)})"


def span_text(found: Estimate) -> str:
    return cell(found.lower) if np.isnan(found.lower) else f"{found.lower:.3f} to {found.upper:.3f}"


def p_clause(pvalue: float) -> str:
    return "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.3f}"


def auc_subject(found: Accuracy) -> str:
    """Which classes the AUC of `metrics` tells apart."""
    names, positive = found.labels.texts, found._positive
    if positive is not None:
        rest = names[1 - positive] if len(names) == 2 else "the rest"
        return f"for {names[positive]} against {rest}"
    return pairs_subject(names)


def pairs_subject(names: Sequence[str]) -> str:
    """The same for the AUC of an assessment as a whole, which singles out no class."""
    return f"between {names[0]} and {names[1]}" if len(names) == 2 else "over all pairs of classes"


def auc_title(found: Accuracy) -> str:
    return f"AUC {auc_subject(found)}" + " within batches" * (found.batch is not None)


def noted(table: pd.DataFrame, found: Accuracy, notes: Iterable[str]) -> pd.DataFrame:
    """A table about an assessment. Its `attrs` say which, so that a report can take it."""
    table = NotedTable(table if found._positive is None else found._headed(table))
    table.attrs = {
        "notes": list(notes),
        "basis": f"{found.nobs:,} rows ({found.scheme})",
        "auc": f"AUC {auc_subject(found)}",
        "model_hash": found.model_hash,
        "brier": found.brier,  # held-out rows have no hash, and are known by this
    }
    return table
