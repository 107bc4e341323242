"""An assessment's figures, as the tables of a summary or a report."""

import numpy as np

from hdlssstat.assessment.accuracy import Accuracy
from hdlssstat.assessment.wording import BRIER_TITLE, METRIC_TITLES, interval_text, span_text
from hdlssstat.stats.intervals import Estimate
from hdlssstat.summary import Block, cell

_MOST_COLUMNS, _MOST_ROWS = 8, 15
_ROOM_FOR_NAMES = 50  # characters, beyond which the confusion table numbers its columns


def measures_block(found: Accuracy, title: str, is_brief: bool = False) -> Block:
    is_of_pairs = found._positive is not None and len(found.labels.classes) > 2
    area = "AUC of all pairs" if is_of_pairs else "AUC"
    called = found.nobs - found.n_uncalled
    left = [
        (
            "Error rate",
            f"{cell(found.error_rate)} ({found.n_errors:.6g} of {called:,.9g})",
        ),
        ("95% interval", span_text(found._estimate("error"))),
        ("Majority-class error", found.baseline_error),
        ("Balanced error", found.balanced_error),
    ]
    right = [
        (area + " within batches" * (found.batch is not None), found.auc),
        ("95% interval of AUC", span_text(found._auc)),
        (BRIER_TITLE, f"{found.brier:.3f}"),
        ("Log loss", f"{found.log_loss + 0.0:.3f}"),
    ]
    if not is_brief:
        right.append(("Calibration error", f"{found.calibration_error:.3f}"))
    if found.labels.ordered:
        left.append((METRIC_TITLES["weighted_kappa"], interval_text(found.kappa())))
    if found.n_uncalled:
        left.append(("No call", f"{found.n_uncalled:.6g} of {found.nobs:,}"))
    if found.costs is not None:
        left.append(("Mean cost", found.mean_cost))
    return Block.from_pairs(title, left, right)


def diagnostic_block(found: Accuracy, positive: int) -> Block:
    rows = tuple(
        (METRIC_TITLES[name], cell(limits[0]), span_text(Estimate(*limits)))
        for name, *limits in found._metrics.drop(
            ["error", "weighted_kappa"], errors="ignore"
        ).itertuples()
    )
    title = f"As a test for {found.labels.texts[positive]}"
    return Block(title, ("", "Estimate", "95% interval"), rows)


def batch_block(found: Accuracy) -> Block:
    titles = {"rows": "Rows", "error": "Error", "auc": "AUC"}
    titles |= {"left_out_error": "Error, left out", "left_out_auc": "AUC, left out"}
    table = found.by_batch.filter(titles).rename(columns=titles).rename_axis(None)
    title = "Within each batch"
    if found.transfer is not None:
        title += ", and with the batch left out whole"
    if len(table) > _MOST_ROWS:
        title += f" (first {_MOST_ROWS} of {len(table)})"
    return Block.from_frame(title, table[:_MOST_ROWS])


def confusion_block(found: Accuracy, most_rows: int = _MOST_ROWS) -> Block:
    names = found.labels.texts
    rates = np.column_stack([found.sensitivity, found.specificity])
    if len(names) <= min(most_rows, _MOST_COLUMNS):
        title, header, counts = "Confusion: true class by predicted class", names, found._counts
        shown = np.arange(len(names))
        if len("  ".join(names)) + max(map(len, names)) > _ROOM_FOR_NAMES:
            header = tuple(f"({k + 1})" for k in shown)
            names = tuple(map(" ".join, zip(header, names, strict=True)))
    else:
        shown = np.argsort(rates[:, 0], kind="stable")[:most_rows]
        title = "The classes, most often missed first"
        title += f" ({len(shown)} of {len(names)})" * (len(shown) < len(names))
        header = ("Rows", "Missed")
        rows = found._counts.sum(axis=1)
        counts = np.column_stack([rows, rows - found._counts.diagonal()])
    if found.n_uncalled:
        header, counts = (*header, "No call"), np.column_stack([counts, found._uncalled])
    if found.repeats > 1:
        title += f", summed over {found.repeats} repeats"
    lines = ((names[k], *map(cell, counts[k]), *map(cell, rates[k])) for k in shown)
    return Block(title, ("", *header, "Sensitivity", "Specificity"), tuple(lines))
