"""The sections of a model's report on its data, and on how it was made from them."""

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import CHECK_TITLES
from hdlssstat.assessment.notes import plan_notes
from hdlssstat.reports import claim
from hdlssstat.reports.cohorts import side_by_side
from hdlssstat.reports.document import Bullets, Column, Facts, Part, Table, Text
from hdlssstat.reports.feature_tables import MOST_IN_BODY, selection_parts
from hdlssstat.reports.model_plots import own_pictures
from hdlssstat.reports.study import NO_ROWS, Study
from hdlssstat.reports.summary_tables import block_parts, frame_parts
from hdlssstat.summary import cell, p_text

_MISSING = {
    "raise": "A missing value is refused, in training and in new data.",
    "drop": "A row with a missing value is left out of the fit, and in new data gets no call.",
    "impute": "Missing values are filled in from the training rows, in new data too.",
}


def flow(study: Study) -> list[Part]:
    """From the rows that were given to those that were analysed, in every cohort."""
    design = study.design
    labels = [
        "Rows given",
        "Left out for missing values",
        "Rows analysed",
        *(f"Of class {name}" for name in design.labels.texts),
        "Independent groups",
        "Batches",
    ]
    batches = None if design.batches is None else len(design.batches)
    development = _flow(design.n_dropped, design.counts, design.n_groups, batches)
    columns = [development, *(_test_set_flow(found) for _, found in study.external)]
    if study.external:
        labels += ["Unlike the training rows", "Also training rows"]
        development += ["-", "-"]
    names = ["Development", *(name for name, _ in study.external)]
    note = "Rows that were removed before the data reached the software are not counted here."
    return side_by_side("Rows in each cohort", names, zip(labels, *columns, strict=True), note)


def checks(study: Study) -> list[Part]:
    """What could make the result spurious, and the summary's notes that have no other place."""
    if study.checks is None:
        parts: list[Part] = [Text("The checks were not saved with this model.")]
    else:
        columns = [
            Column("Check", 24),
            Column("Result", 13, "status"),
            Column("p-value", 9, "number"),
            Column("AUC alone", 9, "number"),
            Column("Finding", 45),
        ]
        rows = [
            (
                CHECK_TITLES.get(name, name),
                "flagged" if fired else "not flagged",
                p_text(p),
                cell(auc),
                finding,
            )
            for name, fired, p, auc, finding in study.checks.itertuples()
        ]
        parts = [Table(columns, rows, "What could make the internal result spurious")]
    placed = {
        *claim.cautions(study),
        *claim.internal_cautions(study),
        *plan_notes(study.fitted_plan),
        *(() if study.formula is None else study.formula.notes),
        study.decision,
        study.diagnostics.verdict,
    }
    notes = [
        note
        for note in study.summary.notes
        if not (note.startswith("Preprocessing ") or any(text in note for text in placed))
    ]
    heading = f"Notes on the data and the fit{_before(study)}:"
    return [*parts, Text(heading), Bullets(notes)] if notes else parts


def preprocessing(study: Study) -> list[Part]:
    sample = study.sample
    constant = NO_ROWS if sample is None else cell((sample.moments.total_variance == 0).sum())
    facts = [
        ("Features given", cell(study.design.features.count)),
        ("Constant features", constant),
        ("Missing values", _MISSING[study.design.missing]),
    ]
    columns = [
        Column("Stage", 12),
        Column("What it did", 42),
        Column("Why", 28),
        Column("To change it", 18),
    ]
    note = "Each stage was learned from the training rows alone, and again inside every fold."
    note += " What `adapt` added or changed was not." * bool(study.adaptation)
    return [Facts(facts), Table(columns, list(study.plan.itertuples(name=None)), "The plan", note)]


def model(study: Study) -> list[Part]:
    """What the model needs and does, in brief."""
    needs = f"{study.title}. {claim.features_needed(study)}."
    steps = plan_notes(study.fitted_plan)[:1]
    parts: list[Part] = [Text(" ".join([needs, *steps, *study.adaptation, study.decision]))]
    if study.design.has_panel:
        parts += selection_parts(study, "The panel", MOST_IN_BODY)
    return parts


def rule(study: Study) -> list[Part]:
    """The rule: as a formula where it has one, and otherwise by the method's own tables."""
    settings = block_parts(study.blocks("settings")[0], study.title + _before(study))
    parts = [*settings, *_priors_and_costs(study)]
    blocks = study.blocks("method") if study.formula is None else study.formula.blocks
    parts += [part for block in blocks for part in block_parts(block)]
    if study.formula is not None:
        return [*parts, Bullets(study.formula.notes)]
    if not blocks and study.params is not None:  # the summary had no room for them
        parts += frame_parts("The method's parameters", study.params)
    pointer = (
        f"{study.decision} These tables describe the rule. To apply it takes the fitted model, "
        "whose hash is on the first page."
    )
    return [*parts, Text(pointer), *own_pictures(study, "centroids", "contributions", "profiles")]


def _before(study: Study) -> str:
    return ", before adaptation" * bool(study.adaptation)


def _flow(dropped: int, counts: np.ndarray, groups: int | None, batches: int | None) -> list[str]:
    nobs = int(counts.sum())
    return [
        *map(cell, (nobs + dropped, dropped, nobs)),
        *(f"{count:,} ({count / nobs:.0%})" for count in counts),
        *("none given" if count is None else cell(count) for count in (groups, batches)),
    ]


def _test_set_flow(found: Assessment) -> list[str]:
    counts = np.bincount(found.y, minlength=len(found.labels.classes))
    groups, batches = (
        None if codes is None else len(np.unique(codes)) for codes in (found.groups, found.batch)
    )
    flags = map(cell, (found.n_unlike, found.n_seen))
    return [*_flow(found.n_dropped, counts, groups, batches), *flags]


def _priors_and_costs(study: Study) -> list[Part]:
    design = study.design
    classes = pd.Index(np.array(design.labels.texts, dtype=object), name="Class")
    parts = []
    if design.priors_given:
        shares = design.counts / design.counts.sum()
        table = pd.DataFrame({"Share of the rows": shares, "Prior": design.prior}, classes)
        parts += frame_parts("Priors", table)
    if design.costs is not None:
        table = pd.DataFrame(design.costs, classes, classes)
        parts += frame_parts("Costs: true class by predicted class", table)
    return parts
