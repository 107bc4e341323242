"""Putting a saved model to the samples of a file, as `predict` and `evaluate` do."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.cli.columns import read_with
from hdlssstat.cli.messages import tell, with_flags
from hdlssstat.cli.options import Labels, Layout
from hdlssstat.errors import DataError, ModelFileError, OptionError, UnlikeRowWarning
from hdlssstat.inputs.arguments import choice
from hdlssstat.inputs.naming import counted, label_text, listing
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
    aside: Sequence[str] = (),
) -> tuple[FileData, dict[str, Any], dict[str, pd.Series]]:
    """The columns that the model needs, the keywords that go with them, and those set aside."""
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
    keywords = labels.keywords | {"covariates": names, "features": wanted}
    table, columns = read_with(path, layout, keywords, [n for n in aside if n not in required])
    columns |= {name: table.exog[name] for name in aside if name in required}
    description = with_flags(table.description)
    if design.features.names is None:
        description += " The model's features have no names, so they are matched by position."
    tell(description)
    covariates = table.covariates
    if covariates is not None and design.covariates is not None:
        covariates = covariates.set_axis(design.covariates.columns, axis=1)
    return table, {"batch": table.batch, "covariates": covariates}, columns


def evaluate(
    results: Results[Any, Any], table: FileData, about: dict[str, Any], options: dict[str, Any]
) -> Assessment:
    return results.evaluate(table.endog, table.exog, groups=table.groups, **about, **options)


def evaluate_cohorts(
    results: Results[Any, Any],
    table: FileData,
    about: dict[str, Any],
    options: dict[str, Any],
    cohort: pd.Series,
) -> dict[str, Assessment]:
    """Each cohort's samples as a test set."""
    if cohort.isna().any():
        raise DataError(f"{listing(cohort.index[cohort.isna()])} have no cohort. Fill them in.")
    per_row = {"new_labels": table.endog, "new": table.exog, "groups": table.groups, **about}

    def among(rows: Any) -> dict[str, Any]:
        return {k: v[rows] if hasattr(v, "index") else v for k, v in per_row.items()}

    return {
        label_text(name): results.evaluate(**among((cohort == name).to_numpy()), **options)
        for name in cohort.unique()
    }


def calls(
    results: Results[Any, Any], new: pd.DataFrame, min_gap: float, about: Any
) -> tuple[pd.Series, pd.DataFrame, pd.Series]:
    """Each sample's class, its posteriors, and why it has no call."""
    with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
        predicted = results.predict(new, min_gap=min_gap, **about)
    with warnings.catch_warnings(action="ignore"):
        posterior, unlike = results.predict_proba(new, **about), results.unlike(new, **about)
    unlike = unlike.mask(predicted.isna() & (unlike == ""), "two posteriors are within --min-gap")
    has_reason = unlike != ""
    for flagged, text in (
        (has_reason & predicted.isna(), "given no call; the last column says why"),
        (has_reason & predicted.notna(), "unlike the training samples; the last column says how"),
    ):
        if flagged.any():
            tell(f"Warning: {counted(int(flagged.sum()), 'sample is', 'samples are')} {text}.")
    return predicted, posterior, unlike
