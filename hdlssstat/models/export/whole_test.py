"""All that leads from one patient's values to a call, as formulas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlssstat.assessment.unlike import covariate_limits
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.naming import label_text
from hdlssstat.models.results.adapting import describe
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.new_rows import ALL_ZERO, GREY_ZONE, MISSING, Intake
from hdlssstat.models.results.training import needed
from hdlssstat.numerics.symbolic import Columns, Program, Term, call, count, first, total
from hdlssstat.procedure.prediction import TIE
from hdlssstat.version import __version__

# A spreadsheet's formula has room for a sum of about this many terms.
MOST_FEATURES = 100
Scores = Callable[[Columns, Program], list[Term]]


@dataclass(frozen=True)
class WholeTest:
    """The program's inputs are the features, then any covariates, then any batch."""

    title: str
    model_hash: str
    notes: list[str]
    program: Program
    by_position: bool  # the features have no names
    has_batch: bool
    call: Term  # empty for none
    reason: Term
    is_scored: Term
    risks: dict[str, Term]


def whole_test(intake: Intake, rule: Scores, title: str) -> WholeTest:
    locked, program = intake.locked, Program()
    try:
        _require_plain_inputs(locked)
        raw = _features(intake, program)
        _covariates(intake, program)
        _batch(locked, program)
        scores = rule(_prepared(intake, raw, program), program)
    except UndefinedError as cause:
        raise UndefinedError(
            f"The model cannot be written out whole: {cause}. Fit the default method with "
            "`max_features`, or hand over the file from `save`."
        ) from None
    for adjustment in locked.fitted.adjustments:
        scores = adjustment.written(scores, program)
    classes = list(locked.design.labels.texts)
    scores = [program.let(f"Score of {k}", score) for k, score in zip(classes, scores, strict=True)]
    top = program.let("Top score", call("max", *scores))
    whole = program.let("Sum of the odds", total(call("exp", score - top) for score in scores))
    risks = [call("exp", score - top) / whole for score in scores]
    refusal = program.let(
        "Why there is no score", first([_not_numbers(program), *program.refusals], "")
    )
    is_scored = call("same", refusal, "")
    called, is_grey = _call(locked, scores, risks, program)
    reason = program.let(
        "Why there is no call", call("if", is_scored, first([(is_grey, GREY_ZONE)], ""), refusal)
    )
    return WholeTest(
        title=title,
        model_hash=locked.digest,
        notes=_notes(locked),
        program=program,
        by_position=locked.design.features.names is None,
        has_batch=program.batch is not None,
        call=call("if", call("same", reason, ""), called, ""),
        reason=reason,
        is_scored=is_scored,
        risks=dict(zip(classes, risks, strict=True)),
    )


def _require_plain_inputs(locked: Locked[Any]) -> None:
    features, needs = locked.design.features, len(locked.required)
    if not 0 < needs <= MOST_FEATURES:
        raise UndefinedError(f"it needs {needs:,} features, and a file holds 1 to {MOST_FEATURES}")
    if features.terms and (features.terms.levels or features.terms.computed is not None):
        raise UndefinedError("its formula has categories or computed terms")
    if not features.index[locked.required].is_unique:
        raise UndefinedError("some of its features share a name")


def _features(intake: Intake, program: Program) -> Columns:
    """Each one's value, with zero for a gap; and the checks that are made of raw values."""
    locked, limits, raw = intake.locked, intake.training.gap_limits, {}
    names = locked.design.features.index
    for j in locked.required.tolist():
        name = (
            label_text(names[j]) if locked.design.features.names is not None else f"Column {j + 1}"
        )
        raw[j], program.is_missing[j] = program.number(name, place=j)
    if locked.design.missing != "impute":
        program.refuse(count(program.is_missing.values()) > 0, MISSING)
    elif limits is not None:
        is_refused = limits.written(program.is_missing, needed(intake.training.weights))
        program.refuse(is_refused, "too much of the rule would rest on imputed values")
    if intake.training.refuses_zeros:
        program.refuse(count(call("abs", x) > 0 for x in raw.values()) < 1, ALL_ZERO)
    if intake.units is not None:
        program.refuse(intake.units.written(raw, program), "the values are in other units")
    return raw


def _covariates(intake: Intake, program: Program) -> None:
    design, calibration = intake.locked.design, intake.locked.calibration
    if design.covariates is None or calibration is None:
        return
    columns, levels = design.covariates.columns, design.covariates.levels
    values = [program.number(label_text(name)) for name in columns if name not in levels]
    for name, own in levels.items():
        place, is_blank = program.category(label_text(name), own)
        program.refuse(count([place > 0, is_blank]) < 1, f"the {name} is not one that is known")
        values += [
            (count([call("abs", place - k) < 0.5]), is_blank) for k in range(1, len(own) + 1)
        ]
    if design.missing != "impute":
        program.refuse(count(is_blank for _, is_blank in values) > 0, MISSING)
    ranges = intake.training.covariate_ranges
    for j, (value, is_blank) in enumerate(values):
        name, centre = design.covariates.names[j], calibration.centre[j]
        program.covariates.append(
            program.let(f"{name}, centred", call("if", is_blank, 0, value - centre))
        )
        if ranges is not None:
            low, high = covariate_limits(ranges)[:, j] - centre
            is_wild = count([program.covariates[-1] < low, program.covariates[-1] > high]) > 0
            program.refuse(is_wild, f"{name} is far outside its training range")


def _batch(locked: Locked[Any], program: Program) -> None:
    if locked.design.batches is not None and locked.design.site is None:
        program.n_batches = len(locked.design.batches)
        program.batch = program.category("batch", list(locked.design.batches))[0]
        program.refuse(program.batch < 1, "the batch is not one that is known")


def _not_numbers(program: Program) -> tuple[Term, str]:
    """Text in a spreadsheet's cell, such as "<LOD", is neither a value nor a gap."""
    cells = [each.term for each in program.inputs if not each.is_text]
    found = total(count([call("is_number", cell), call("is_blank", cell)]) for cell in cells)
    return program.let("Numbers and gaps", found) < len(cells), "a value is not a number"


def _prepared(intake: Intake, columns: Columns, program: Program) -> Columns:
    locked = intake.locked
    names = locked.design.features.index
    for slot, transform in locked.fitted.by_slot():
        before, columns, names = (
            set(columns.values()),
            transform.written(columns, program),
            transform.names(names),
        )
        columns = {
            j: x if x in before else program.let(f"{names[j]}, after {slot}", x)
            for j, x in columns.items()
        }
    columns = {j: columns[j] for j in locked.fitted.rule.columns.tolist()}
    if intake.training.scale is not None:
        intake.training.scale.written(columns, program)
    return columns


def _call(
    locked: Locked[Any], scores: list[Term], risks: list[Term], program: Program
) -> tuple[Term, Term]:
    """The class that is called, and whether the risk is in a grey zone."""
    classes, costs, cutoff = list(locked.design.labels.texts), locked.fitted.costs, locked.cutoff
    never = Term.of(0) > 1
    order = range(len(classes)) if locked.fitted.precedence is None else locked.fitted.precedence
    if cutoff is None or cutoff.positive is None:
        if costs is not None:
            losses = (
                total(risk * cost for risk, cost in zip(risks, own, strict=True)) for own in costs.T
            )
            scores = [0 - call("log", call("max", loss, 1e-300)) for loss in losses]
            scores = [
                program.let(f"Less the log cost of calling {k}", s)
                for k, s in zip(classes, scores, strict=True)
            ]
        return _best({classes[k]: scores[k] for k in order}, program)[0], never
    others = {classes[k]: scores[k] for k in order}
    positive = classes[cutoff.positive]
    own = others.pop(positive)
    other, top = _best(others, program)
    rest = call("log", total(call("exp", score - top) for score in others.values()))
    odds = program.let(f"Log odds of {positive}", own - top - rest)
    is_reached = odds > _just_below(cutoff.log_odds)
    is_grey = (
        never
        if cutoff.lower is None
        else count([odds > _just_below(cutoff.lower)]) > count([is_reached])
    )
    return call("if", is_reached, positive, other), is_grey


def _best(scores: dict[str, Term], program: Program) -> tuple[Term, Term]:
    """The first class of the greatest score, and that score."""
    top = program.let("Best score", call("max", *scores.values()))
    *earlier, last = scores
    return first([(scores[name] >= top - TIE, name) for name in earlier], last), top


def _just_below(cutoff: float) -> float:
    """Log odds are rounded to 10 decimals. This is the least that then reach the cut-off."""
    nearest = float(np.round(cutoff, 10))
    return nearest + (5e-11 if nearest < cutoff else -5e-11)


def _notes(locked: Locked[Any]) -> list[str]:
    design = locked.design
    priors = ", ".join(
        f"{k} = {p:.3g}" for k, p in zip(design.labels.texts, design.prior, strict=True)
    )
    return [
        f"Model hash (SHA-256): {locked.digest}",
        f"Written by hdlssstat {__version__}.",
        *describe(locked),
        "Give values in the units, and on the scale, of the rows that the model was "
        f"{'fitted to' if design.site is None else 'adapted on'}.",
        f"Risks are for a population with the priors {priors}.",
        locked.decision,
        "A row that lacks too much, or is unlike the training rows, gets no call and a reason.",
        "The check rows are made up. Their answers are those that hdlssstat gave.",
    ]
