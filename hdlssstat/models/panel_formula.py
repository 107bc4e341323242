"""A linear rule, whole, as tables of constants."""

from __future__ import annotations

from dataclasses import astuple, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from hdlssstat.errors import UndefinedError
from hdlssstat.methods.logistic import LogisticRule
from hdlssstat.methods.panel import PanelRule
from hdlssstat.methods.site import SiteLines
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.new_rows import ALL_ZERO, Intake
from hdlssstat.models.results.training import needed
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Program, Term
from hdlssstat.postprocess.shifts import Shift
from hdlssstat.procedure.rows import Rows
from hdlssstat.summary.formula import Formula

Linear = PanelRule | LogisticRule


class _OneLine(Program):
    """It names no step, so each term is whole."""

    def let(self, title: str, term: Any) -> Term:
        return Term.of(term)


def panel_formula(intake: Intake) -> Formula:
    locked: Locked[Linear] = intake.locked
    design, rule, site = locked.design, locked.fitted.rule, cast(SiteLines, locked.fitted.site)
    if design.batches is not None and design.site is None:
        raise UndefinedError(
            "There is no one formula, as each batch has its own constants. `export` writes them "
            "all out, and `adapt` gives a model for one site, which has a formula."
        )
    names, inputs = locked.features[rule.features].rename("feature"), _inputs(locked)
    (a, b), c = centre_and_unit(locked), astuple(rule.scale)[2:]
    limits = _limits(intake)
    if site is not None:
        limits = (limits - site.intercepts[rule.features]) / site.slopes[rule.features]
    scales = pd.DataFrame(dict(zip("abc", (a, b, *c), strict=False)), names)
    if design.missing == "impute" and not inputs:
        blank = Rows(Matrix(np.full((1, design.features.count), np.nan)))
        filled = replace(locked.fitted, site=None).prepare(blank).x
        scales["if_missing"] = filled.dense_in_order(rule.features)[0]
    shares = rule.importance(len(locked.features))[rule.features]
    return Formula(
        scales,
        *panel_weights(locked),
        reference=design.labels.classes[locked.reference_class],
        notes=_notes(locked),
        inputs=pd.Series(inputs, names if inputs else None, dtype=object),
        limits=pd.DataFrame({"low": limits[0], "high": limits[1], "share": shares}, names),
        no_call=_no_call(intake),
        model_hash=locked.digest,
    )


def centre_and_unit(locked: Locked[Any]) -> tuple[FloatArray, FloatArray]:
    """Those of each feature's scale, in the values of any site that the model was adapted to."""
    rule, site = locked.fitted.rule, cast(SiteLines | None, locked.fitted.site)
    if site is None:
        return rule.scale.centre, rule.scale.unit
    slopes, intercepts = site.slopes[rule.features], site.intercepts[rule.features]
    return (rule.scale.centre - intercepts) / slopes, rule.scale.unit / slopes


def panel_weights(locked: Locked[Any]) -> tuple[pd.DataFrame, pd.Series]:
    """The weights and the intercepts, against the reference class."""
    fitted, calibration, design = locked.fitted, locked.calibration, locked.design
    rule, classes = fitted.rule, design.labels.classes
    names = locked.features[rule.features].rename("feature")
    weights, intercepts = pd.DataFrame(rule.weights, names, classes), rule.intercepts
    if isinstance(fitted.offset, Shift):
        intercepts = intercepts + fitted.offset.values
    if calibration is not None:
        weights = weights * calibration.multiplier
        intercepts = calibration.multiplier * (intercepts + calibration.shift)
        intercepts += calibration.intercepts - calibration.centre @ calibration.slopes
        if design.covariates is not None:
            slopes = pd.DataFrame(calibration.slopes, design.covariates.names, classes)
            weights = pd.concat([weights, slopes])
    if locked.restated is not None:
        intercepts = intercepts + locked.restated.values
    base = locked.reference_class
    return (
        weights.sub(weights.iloc[:, base], axis=0),
        pd.Series(intercepts - intercepts[base], classes, name="intercept"),
    )


def _inputs(locked: Locked[Linear]) -> list[str]:
    """Each x as the steps make it, or nothing if they leave the values as they are."""
    steps, names, program = (
        replace(locked.fitted, site=None).preparation,
        locked.design.features.index,
        _OneLine(),
    )
    columns = {j: Term("", f"`{names[j]}`") for j in locked.required.tolist()}
    program.is_missing = {j: Term("", f"is.na({x.r})") for j, x in columns.items()}
    try:
        for step in steps:
            columns = step.written(columns, program)
        if len(locked.required) > 2 * len(locked.fitted.rule.features) + 1:
            raise UndefinedError(f"each value is computed from {len(locked.required):,} features")
    except UndefinedError as cause:
        raise UndefinedError(f"There is no whole formula: {cause}. Use `predict`.") from None
    if not any(step.changes_values for step in steps):
        return []
    return [columns[j].r.replace("when(", "ifelse(") for j in locked.fitted.rule.features]


def _limits(intake: Intake) -> np.ndarray:
    scale, features = needed(intake.training.scale), intake.locked.fitted.rule.features
    with np.errstate(divide="ignore"):
        return scale.centre[features] + np.outer([-1, 1], scale.reach / scale.inverse_sd[features])


def _notes(locked: Locked[Linear]) -> tuple[str, ...]:
    design, calibration = locked.design, locked.calibration
    posterior = (
        "Each class's posterior is exp(its score) over the sum of exp(score) for all classes."
    )
    if isinstance(locked.fitted.rule, PanelRule):
        posterior += " Where 1 + (x - a) / b is not above 0, z is -1."
    notes = [posterior, locked.decision]
    if design.covariates is not None:
        notes.append("A covariate's z is its value; that of a category is 1 or 0.")
        if design.missing == "impute" and calibration is not None:
            means = zip(design.covariates.names, calibration.centre, strict=True)
            listed = ", ".join(f"{name} = {mean:.10g}" for name, mean in means)
            notes.append(f"A missing covariate takes its training mean: {listed}.")
    if design.costs is not None and locked.cutoff is None:
        texts = design.labels.texts
        costs = (
            f"{texts[i]} as {texts[j]}, {cost:.10g}"
            for (i, j), cost in np.ndenumerate(design.costs)
            if cost
        )
        notes.append(f"The costs of calling are: {'; '.join(costs)}.")
    return tuple(notes)


def _no_call(intake: Intake) -> str:
    limits, gaps = intake.training.gap_limits, "a value is missing"
    if limits is not None:
        gaps = (
            f"the missing features' shares add up to more than {limits.weight:.10g}, or they are "
            f"more than {limits.features:.10g} of the features"
        )
    zeros = f"if {ALL_ZERO}, " * intake.training.refuses_zeros
    return (
        f"Make no call if an x is beyond its limits, {zeros}or if {gaps}. `predict` and `export` "
        "also check each row's units, level and spread, and its covariates' ranges."
    )
