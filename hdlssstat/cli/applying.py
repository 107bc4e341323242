"""Putting a saved model to the samples of a file, as `predict` and `evaluate` do."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hdlssstat.cli.messages import tell, with_flags
from hdlssstat.cli.options import Labels, Layout
from hdlssstat.errors import ModelFileError, OptionError, UnlikeRowWarning
from hdlssstat.inputs.arguments import choice
from hdlssstat.inputs.naming import counted, label_text
from hdlssstat.models.registry import load
from hdlssstat.models.results import Results
from hdlssstat.readers import FileData
from hdlssstat.readers.request import ModelFeatures


def open_model(path: Path, missing: str | None) -> Results[Any, Any]:
    results = load(path)
    terms = results.design.features.terms
    if terms and (terms.levels or terms.computed is not None):
        raise ModelFileError(
            f"{path} comes from a formula with categories or computed terms, which the command "
            "line does not evaluate. Predict from Python or R."
        )
    if missing not in (None, results.design.missing):
        design = replace(results.design, missing=choice("missing", missing, ("raise", "drop")))
        return type(results)(replace(results._locked, design=design), results._training)
    return results


def reference_rows(
    results: Results[Any, Any], path: Path, layout: Layout, labels: Labels
) -> dict[str, Any]:
    """A site's samples, as keywords of `adapt`."""
    if labels.batch or labels.groups or labels.covariates:
        raise OptionError("A site's samples need no --batch, --groups or --covariates.")
    table = read_for(results, path, layout, labels, with_covariates=False)[0]
    return {"rows": table.exog, "labels": table.endog}


def read_for(
    results: Results[Any, Any],
    path: Path,
    layout: Layout,
    labels: Labels,
    with_covariates: bool = True,
) -> tuple[FileData, dict[str, Any]]:
    """The columns that the model needs, and the keywords that go with them."""
    design = results.design
    wanted, known, required = None, results.feature_names, results.required_features
    if design.features.names is not None and len(required):
        # Features that share a name are told apart by their order, so all of them are read.
        wanted = ModelFeatures(known[known.isin(required)], known, design.missing == "impute")
    names = (
        list(map(label_text, design.covariates.columns))
        if design.covariates and with_covariates
        else []
    )
    table = layout.read(path, **labels.keywords | {"covariates": names}, features=wanted)
    description = with_flags(table.description)
    if design.features.names is None:
        description += " The model's features have no names, so they are matched by position."
    tell(description)
    covariates = table.covariates
    if covariates is not None and design.covariates is not None:
        covariates = covariates.set_axis(design.covariates.columns, axis=1)
    return table, {"batch": table.batch, "covariates": covariates}


def calls(
    results: Results[Any, Any], new: pd.DataFrame, min_gap: float, about: Any
) -> tuple[pd.Series, pd.DataFrame, pd.Series]:
    """Each sample's class, its posteriors, and why it has no call."""
    with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
        predicted = results.predict(new, min_gap=min_gap, **about)
    with warnings.catch_warnings(action="ignore"):
        posterior, unlike = results.predict_proba(new, **about), results.unlike(new, **about)
    has_reason = unlike != ""
    for flagged, text in (
        (has_reason & predicted.isna(), "given no call; the last column says why"),
        (has_reason & predicted.notna(), "unlike the training samples; the last column says how"),
    ):
        if flagged.any():
            tell(f"Warning: {counted(int(flagged.sum()), 'sample is', 'samples are')} {text}.")
    return predicted, posterior, unlike
