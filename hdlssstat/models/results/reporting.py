"""Gathering what a fitted model has already found, for its report."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hdlssstat.assessment.notes import added_value_block
from hdlssstat.errors import UndefinedError
from hdlssstat.reports import Study, read_about, read_validation, report_format, write_model_report
from hdlssstat.summary import Summary

if TYPE_CHECKING:
    from hdlssstat.models.results.results import Results


def write_report(
    results: Results[Any, Any],
    path: str | os.PathLike[str],
    validation: Any,
    about: Mapping[str, Any] | None,
) -> None:
    # The arguments are checked first, as the summary can take minutes.
    render, statements = report_format(path), read_about(about)
    external = read_validation(validation, results._model_hash)
    estimate = results._estimate
    has_added_value = estimate is not None and results.design.covariates is not None
    study = Study(
        title=results.title,
        about=statements,
        design=results.design,
        procedure=results.procedure,
        transforms=results.fitted.transforms,
        is_calibrated=results._calibration is not None,
        decision=results._decision_note(),
        required=results.required_features,
        model_hash=results._model_hash,
        sample=None if results._model is None else results._model.sample,
        summary=results.summary(),
        estimate=estimate,
        external=external,
        checks=results.checks if results._has("_checks") else None,
        diagnostics=results.diagnostics(),
        formula=_formula(results),
        selection=results.selected_features if results._selects else None,
        added_value=(added_value_block(results.added_value),) if has_added_value else (),
        tuning=tuple(results._tuning_blocks()),
        plot_kinds=tuple(results.plot_kinds()),
        draw=results.plot,
    )
    write_model_report(study, path, render)


def _formula(results: Results[Any, Any]) -> Summary | None:
    try:
        return results.formula.summary()
    except UndefinedError:
        return None
