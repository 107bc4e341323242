"""The first lines of a model's summary: the answer to "does it work?"."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import CHECK_TITLES
from hdlssstat.assessment.pooling import pooled_if_possible
from hdlssstat.assessment.verdict import Verdict
from hdlssstat.assessment.wording import auc_title, interval_text
from hdlssstat.inputs.design import Design
from hdlssstat.inputs.naming import counted
from hdlssstat.stats.intervals import Estimate
from hdlssstat.summary import cell


def fitted_to(design: Design, n_required: int) -> str:
    labels, count = design.labels, design.features.count
    task = f"{len(labels.classes)} classes apart"
    if len(labels.classes) == 2:
        first, second = (
            labels.texts[::-1] if labels.positive(design.positive) == 1 else labels.texts
        )
        task = f"{first} from {second}"
    used = counted(count, "feature")
    if n_required < count:
        used = f"{n_required:,} of {used}"
    if design.covariates is not None:
        used += f" and {counted(len(design.covariates.columns), 'covariate')}"
    return f"Fitted to {counted(int(design.counts.sum()), 'row')}, to tell {task} by {used}."


def held_out(estimate: Assessment, judged: Verdict, notes: Sequence[str]) -> list[str]:
    """How well it does, and whether that beats chance."""
    lines = [
        f"Held out, the error is {interval_text(estimate._estimate('error'))}, and the "
        f"{auc_title(estimate)} is {interval_text(estimate._test_auc)}."
    ]
    if estimate._positive is not None:
        hits, passes = (
            interval_text(estimate._estimate(m)) for m in ("sensitivity", "specificity")
        )
        lines[0] += f" The sensitivity is {hits}, and the specificity {passes}."
    if estimate.n_uncalled:
        lines[0] += f" No call was made on {estimate.n_uncalled:,.9g} rows."
    if (pooled := pooled_if_possible(estimate)) is not None:
        rates, rows = pooled._rates
        areas = rates[rows > 0]  # a batch of one class has none
        count, found = len(areas), f"pooled AUC {interval_text(pooled._effects.mean)}"
        if count == 2:  # too few for a pooled interval to say anything
            found = "AUC {:.3f} and {:.3f}".format(*areas)
        lines.append(f"Each of {count} batches left out whole: {found}.")
    doubt = f"note {notes.index(judged.notes[0]) + 1}" if judged.notes else ""
    if not judged.is_shown:
        return [*lines, f"It is not shown to beat chance: see {doubt}."]
    return [*lines, f"It beats chance, but see {doubt}." if doubt else "It beats chance."]


def added_value(added: pd.DataFrame) -> str:
    """What the features add, as the covariates alone may be why a model does well."""
    alone, _, *difference = added.loc["auc"]
    gain = Estimate(*difference)
    verb = "add" if gain.lower > 0 else "are not shown to add"
    verb += " to chance" if alone < 0.5 else " to that"
    return (
        f"The covariates alone have an AUC of {cell(alone)}. The features {verb}: the gain is "
        f"{interval_text(gain)}."
    )


def fired(checks: pd.DataFrame, notes: Sequence[str]) -> str:
    """Each check that fired, with the AUC of its nuisance alone, to set beside the model's."""
    found = [
        f"{CHECK_TITLES[name].lower()} ({'' if np.isnan(auc) else f'AUC {auc:.3f} alone; '}"
        f"note {notes.index(finding) + 1})"
        for name, auc, finding in checks.loc[checks["fired"], ["auc", "finding"]].itertuples()
    ]
    return f"Check fired: {'; '.join(found)}." if found else "No check of the data fired."
