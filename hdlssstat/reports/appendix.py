"""The appendix of a model's report: what an auditor needs to repeat the fit, and long lists."""

from dataclasses import replace
from typing import Any

from hdlssstat.procedure.folds import fold_numbers
from hdlssstat.reports import development, headings, model_facts, performance, provenance
from hdlssstat.reports.about import HEADINGS
from hdlssstat.reports.document import Bullets, Facts, Part, Section, Text
from hdlssstat.reports.feature_tables import MOST_IN_BODY, required_parts, selection_parts
from hdlssstat.reports.model_plots import own_pictures
from hdlssstat.reports.study import Study
from hdlssstat.reports.summary_tables import block_parts
from hdlssstat.reports.tripod import tripod
from hdlssstat.version import __version__

_MOST_FEATURES, _MOST_LISTED_ROWS = 200, 2000


def appendix(study: Study) -> list[Section]:
    statements = [(HEADINGS[key], text) for key, text in study.about.items()]
    shown = ("overview", *study.plots) if study.sample is not None else study.plots
    contents: dict[str, list[Part]] = {
        headings.ACCOUNT: [Facts(statements)] if statements else [],
        headings.PREPROCESSING: development.preprocessing(study),
        headings.RULE: development.rule(study),
        headings.MORE: performance.details(study),
        headings.PLOTS: own_pictures(study, *dict.fromkeys(shown)),
        headings.TRIPOD: tripod(study),
        headings.OPTIONS: [*_options(study), *_folds(study)],
        headings.TUNING: _tuning(study),
        headings.FEATURES: _features(study),
        headings.DIAGNOSTICS: _diagnostics(study),
        headings.SOFTWARE: _software(),
    }
    first, *others = (Section(title, parts) for title, parts in contents.items() if parts)
    return [replace(first, new_page=True), *others]


def _options(study: Study) -> list[Part]:
    procedure = study.procedure
    options = list(model_facts.options(procedure.method)) or [("Options", "the method has none")]
    parts: list[Part] = [Facts(options, "Every option of the method")]
    stages = [
        *procedure.by_slot(),
        ("calibrate", procedure.calibrate),
        ("cutoff", procedure.cutoff),
    ]
    facts = [_stage(slot, stage) for slot, stage in stages if stage is not None]
    return [*parts, Facts(facts, "Every option of the other stages")] if facts else parts


def _stage(slot: str, stage: Any) -> tuple[str, str]:
    options = (
        f"{name.replace('_', ' ')}: {value}".removeprefix(": ")
        for name, value in model_facts.options(stage)
    )
    return slot, "\n".join(options) or "it has no options"


def _folds(study: Study) -> list[Part]:
    method, sample, estimate = study.procedure.method, study.sample, study.estimate
    scheme = "none" if estimate is None else estimate.scheme
    facts = [("Seed", str(study.design.seed)), ("Held-out scheme", scheme)]
    listed = {}
    if estimate is not None and estimate.fold is not None and "-fold" in scheme:
        listed["Held-out folds"] = estimate.fold[0]
    if sample is not None and (method.is_tuned or study.is_calibrated or study.aim is not None):
        listed["Inner folds of the final fit"] = fold_numbers(
            method.inner_folds(sample), len(sample)
        )
    for name, folds in listed.items():
        if len(folds) > _MOST_LISTED_ROWS:
            facts.append((name, f"{folds.max()}; too many rows to list"))
        else:
            facts.append((f"{name}, row by row", " ".join(map(str, folds))))
    note = (
        "Folds are stratified by class and keep each group whole. They depend on the seed and "
        "the order of the rows. A fold's fit may leave a few more rows unused, so that every fit "
        "has the same class sizes. Leave-one-out has one fold for each row or group. Each "
        "held-out fit that tunes itself draws new inner folds from its own training rows."
    )
    return [Facts(facts, "Seed and folds"), Text(note)]


def _tuning(study: Study) -> list[Part]:
    text = (
        "The method tunes itself by cross-validation. That tuning was redone inside every "
        "held-out fit, so the held-out error counts it."
        if study.procedure.method.is_tuned
        else "No option of the method was chosen by cross-validation. Whatever the fit estimates "
        "or selects was found again inside every held-out fit."
    )
    kinds = ("panel", "path") if study.design.has_panel else ("path",)
    tables = [part for block in study.tuning for part in block_parts(block)]
    return [Text(text), *own_pictures(study, *kinds), *tables]


def _features(study: Study) -> list[Part]:
    if study.design.has_panel and len(study.required) <= MOST_IN_BODY:
        return required_parts(study)
    return [*required_parts(study), *selection_parts(study, "Selected features", _MOST_FEATURES)]


def _diagnostics(study: Study) -> list[Part]:
    summary = study.diagnostics.summary()
    tables = [part for block in summary.blocks for part in block_parts(block)]
    return [*tables, Bullets(summary.notes), *own_pictures(study, "qq")]


def _software() -> list[Part]:
    versions = {"hdlssstat": __version__} | provenance.system()
    libraries = ", ".join(map(" ".join, provenance.dependency_versions().items()))
    return [Facts([*versions.items(), ("Libraries", libraries)], "What wrote this report")]
