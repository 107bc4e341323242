"""The parts of a summary that do not depend on the method."""

from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.plan import INFERRED
from hdlssstat.assessment.wording import span_text
from hdlssstat.inputs.design import Design
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.procedure.sample import Sample
from hdlssstat.stats.intervals import Estimate
from hdlssstat.summary import Block, cell
from hdlssstat.version import __version__

_MOST_COVARIATES, _MOST_CLASSES = 15, 6


def data_block(design: Design, settings: list[tuple[str, Any]]) -> Block:
    """The data and then the method's settings, in two columns."""
    equal = np.ptp(design.prior) == 0
    data: list[tuple[str, Any]] = [
        ("Outcome", design.labels.name or "y"),
        ("Rows", int(design.counts.sum())),
        ("Features", design.features.count),
        ("Classes", len(design.counts)),
        ("Priors", ("equal" if equal else "given") if design.priors_given else "proportional"),
    ]
    if design.batches is not None:
        data.insert(2, ("Batches", len(design.batches)))
    if design.n_groups is not None:
        data.insert(2, ("Groups", design.n_groups))
    pairs = [*data, *settings, ("Seed", str(design.seed))]
    half = (len(pairs) + 1) // 2
    return Block.from_pairs("", pairs[:half], pairs[half:]).in_role("settings")


def plan_notes(plan: pd.DataFrame) -> list[str]:
    """What was done to the features before the method saw them, and what of that was inferred."""
    steps = plan.loc[:"method"].iloc[:-1].drop("group", errors="ignore")
    if steps.empty:
        return []
    inferred = steps[steps["why"].str.contains(INFERRED)].drop_duplicates("why")
    return [
        f"Preprocessing {'; then '.join(steps['what'])}. It was redone inside every fold.",
        *(
            f"Inferred from the data: {why.partition(INFERRED)[2]}."
            + f" If that is wrong, {change}." * why.startswith(INFERRED)
            for why, change in zip(inferred["why"], inferred["change"], strict=True)
        ),
    ]


def added_value_block(added: pd.DataFrame) -> Block:
    rows = tuple(
        (
            title,
            *map(cell, added.loc[measure].iloc[:3]),
            span_text(Estimate(*added.loc[measure].iloc[2:])),
        )
        for measure, title in (("auc", "AUC"), ("log_loss", "Log loss"))
    )
    header = ("", "Covariates alone", "With features", "Difference", "95% interval")
    title = "What the features add to the covariates, or to chance if that is better"
    return Block(title, header, rows, role="performance")


def covariate_blocks(added: pd.DataFrame, effects: pd.DataFrame, against: str) -> list[Block]:
    shown = effects.iloc[:_MOST_COVARIATES, :_MOST_CLASSES].rename(columns=label_text)
    return [
        added_value_block(added),
        Block.from_frame(f"Covariates: log odds against {against}, for one unit", shown),
    ]


def covariate_note(has_categories: bool) -> str:
    shrunk = (
        "The covariates' log odds are shrunk toward zero for prediction, so do not quote them as "
        "adjusted odds ratios."
    )
    return shrunk + " Two categories differ by the difference of their rows." * has_categories


def release_notes(written_by: str | None) -> list[str]:
    """For a rule that an earlier release fitted, whose data R has kept."""
    if written_by in (None, __version__):
        return []
    return [
        f"The rule is the one that hdlssstat {written_by} saved. Its held-out figures come from "
        f"refits by {__version__} with the same options, which may fit a little differently."
    ]


def data_notes(
    design: Design, raw: Sample, sample: Sample, names: pd.Index, references: pd.Index
) -> list[str]:
    """What a reader should know about the data before trusting the numbers."""
    notes = []
    if design.priors_given and np.ptp(design.prior) > 0:
        pairs = (f"{k} = {p:.3g}" for k, p in zip(sample.classes, design.prior, strict=True))
        notes.append(f"Priors: {', '.join(pairs)}.")
    if design.costs is not None:
        notes.append("Each row is given the class of least expected cost, not the most probable.")
    if design.n_dropped:
        notes.append(f"Left out for missing values: {counted(design.n_dropped, 'row')}.")
    covariates = sample.rows.context.covariates
    if covariates is not None and (gappy := int(np.isnan(covariates).any(axis=1).sum())):
        lacking = counted(gappy, "row lacks", "rows lack")
        notes.append(f"{lacking} a covariate, and took its mean in the training rows.")
    if len(references):
        notes.append(f"The panel also needs {listing(references)}, by which depth is measured.")
    # A lone reference is constant only because each row was scaled by it.
    constant = names[~sample.moments.varying & ~names.isin(references)]
    if design.missing == "impute":
        empty = design.features.index[
            np.bincount(raw.x.gaps[1], minlength=raw.n_features) == len(raw)
        ]
        constant = constant[~constant.isin(empty)]
        notes += [f"Left out for having no observed value: {listing(empty)}."] * (len(empty) > 0)
    if len(constant):
        notes.append(
            f"{counted(len(constant), 'feature is', 'features are')} constant, and cannot tell "
            f"classes apart: {listing(constant)}."
        )
    if not names.is_unique:
        notes.append(
            f"Several features are named {listing(names[names.duplicated()].unique())}. All were "
            "used, and new data must have its columns in the same order."
        )
    lone = [name for name, count in zip(sample.classes, sample.counts, strict=True) if count == 1]
    if lone:
        notes.append(
            f"Only one row is in {listing(lone)}. Held out, it has no class to go to, so it counts "
            "as missed and makes the log loss infinite."
        )
    if sample.groups is not None:
        spans = np.bincount(np.unique([sample.y, sample.groups], axis=1)[0])
        confined = np.array(sample.classes)[(spans == 1) & (sample.counts > 1)]
        if len(confined):
            notes.append(
                f"All rows of {listing(confined)} are in one group. Held out together, they have "
                "no class to go to, so they count as missed."
            )
    if not all(text.strip() for text in sample.classes):
        notes.append("A blank label was taken as a class. If it means unknown, make it missing.")
    notes += [
        f"{listing(texts)} differ only in case or spacing, and were taken as different classes."
        for texts in design.labels.lookalikes()
    ]
    return notes
