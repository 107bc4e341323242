"""The report of one fitted model. It holds no value of a feature and no name of a row."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat import __version__
from hdlssstat.atomic import atomic_write
from hdlssstat.core.sample import Sample
from hdlssstat.errors import DataError, OptionError, UndefinedError
from hdlssstat.inference import metrics
from hdlssstat.methods.auto.ensemble import inner_folds
from hdlssstat.models.assessment import Assessment
from hdlssstat.models.results import SUMMARY_FOLDS, Results
from hdlssstat.render.summary import Block, cell
from hdlssstat.reporting import model_facts, provenance
from hdlssstat.reporting.document import (
    Banner,
    Bullets,
    Document,
    Facts,
    Part,
    Section,
    Signatures,
    Text,
)
from hdlssstat.reporting.formats import FORMATS
from hdlssstat.reporting.model_plots import pictures
from hdlssstat.reporting.summary_tables import block_parts, frame_parts
from hdlssstat.storage import model_digest

_MOST_FEATURES, _MOST_LISTED_ROWS = 200, 2000
_NO_ROWS = "not available, as a saved model does not carry its training rows"
_LIMITS = (
    "The held-out error describes rows drawn like the training rows. It does not cover another "
    "laboratory, platform, batch or population; only an independent test set does.",
    "Only steps inside the fit were redone without the held-out rows. Any selection of features, "
    "normalisation across rows, or choice between models made beforehand on the same rows makes "
    "the error optimistic.",
    "The interval is approximate, as held-out fits share training rows.",
    "Posteriors depend on the priors and on the method's assumptions. Read them as probabilities "
    "only as far as the calibration table supports it.",
    "A selected feature helps to predict these classes. That shows no cause, and a correlated "
    "feature may have been left out in its place.",
    "This report describes one model. It is no approval or certification for any use. The "
    "software's own evidence comes from the command hdlssstat validate.",
)


def write_model_report(results: Results[Any, Any], path: str | os.PathLike[str]) -> None:
    """Write a model's report, in the format that the path's extension names."""
    render = FORMATS.get(Path(path).suffix.lower())
    if render is None:
        raise OptionError(
            f"A report's name must end in .json, .html or .pdf, and {Path(path).name!r} does not."
        )
    with atomic_write(path) as file:
        file.write(render(_Report.of(results).document()))


@dataclass(frozen=True, eq=False)
class _Report:
    results: Results[Any, Any]
    sample: Sample | None  # None for a loaded model
    estimate: Assessment | None  # None if the model cannot be refitted without some rows

    @classmethod
    def of(cls, results: Results[Any, Any]) -> _Report:
        try:
            sample = results.model.sample
        except UndefinedError:
            sample = None
        try:
            estimate = results.error_estimate
        except (DataError, UndefinedError):
            estimate = None
        return cls(results, sample, estimate)

    def document(self) -> Document:
        results, design = self.results, self.results.design
        data = _NO_ROWS if self.sample is None else model_facts.data_digest(self.sample, design)
        now, model = provenance.utc_now(), model_digest(results)
        identity = [
            ("Outcome", design.labels.name or "y"),
            ("Method", results.title),
            ("Written", now),
            ("Software", f"hdlssstat {__version__}"),
            ("Data SHA-256", data),
            ("Model SHA-256", model),
        ]
        versions = {"hdlssstat": __version__} | provenance.system()
        libraries = ", ".join(map(" ".join, provenance.dependency_versions().items()))
        sections = [
            Section("Data", self._data(), new_page=True),
            Section("Specification", self._specification()),
            Section("Seed and folds", self._folds()),
            Section("Tuning", self._tuning()),
            Section("Held-out performance", self._performance()),
            Section("Calibration", self._calibration()),
            Section("The fitted rule and its features", self._rule()),
            Section("Diagnostics", self._diagnostics()),
            Section(
                "Software that wrote this report",
                [Facts([*versions.items(), ("Libraries", libraries)])],
            ),
            Section("Limits", [Bullets(_LIMITS)]),
            Section("Signatures", [Signatures(["Prepared by", "Reviewed by"])]),
        ]
        front: list[Part] = [Facts(identity), Bullets(results.summary().notes)]
        # The signed page must say which model it is about.
        footer = f"hdlssstat {__version__} · model {model[:16]} · {now}"
        return Document("Model report", results.title, self._banner(), front, sections, footer)

    def _banner(self) -> Banner:
        estimate = self.estimate
        if estimate is None:
            return Banner("No held-out error", "The notes below say why.", "open")
        low, high = estimate.conf_int()
        return Banner(
            f"Held-out error {estimate.error_rate:.3f} (95% interval {low:.3f} to {high:.3f})",
            f"Rows missed under {estimate.scheme}: {estimate.n_errors:.6g} of {estimate.nobs:,}. "
            f"Always calling the largest class has error {estimate.baseline_error:.3f}.",
            "open" if high >= estimate.baseline_error else "plain",
        )

    def _data(self) -> list[Part]:
        results, design = self.results, self.results.design
        constant = _NO_ROWS if self.sample is None else cell((~self.sample.moments.varying).sum())
        policy = "left out" if design.missing == "drop" else "refused"
        facts = [
            ("Rows fitted", cell(results.nobs)),
            ("Rows with a missing value", f"{design.n_dropped:,} (such rows are {policy})"),
            ("Groups", "none given" if design.n_groups is None else cell(design.n_groups)),
            ("Features", cell(design.features.count)),
            ("Constant features", constant),
        ]
        shares = design.counts / results.nobs
        columns = {"Rows": design.counts, "Share": shares, "Prior": design.prior}
        return [Facts(facts), *frame_parts("Classes", pd.DataFrame(columns, self._classes))]

    def _specification(self) -> list[Part]:
        results, costs = self.results, self.results.design.costs
        options = list(model_facts.options(results.method))
        parts = [
            *block_parts(results.summary().blocks[0], "Settings in use"),
            Facts(options or [("Options", "the method has none")], "Every option of the method"),
        ]
        if costs is not None:
            table = pd.DataFrame(costs, self._classes, self._classes)
            parts += frame_parts("Costs: true class by predicted class", table)
        return parts

    def _folds(self) -> list[Part]:
        results, sample = self.results, self.sample
        scheme = "none" if self.estimate is None else self.estimate.scheme
        facts = [("Seed", str(results.design.seed)), ("Held-out scheme", scheme)]
        counts = {"Held-out folds": SUMMARY_FOLDS} if "-fold" in scheme else {}
        if results.method.is_tuned or hasattr(results.method, "folds"):
            counts["Inner folds of the final fit"] = getattr(
                results.method, "folds", inner_folds(results.nobs)
            )
        for name, count in counts.items():
            if sample is None:
                facts.append((name, _NO_ROWS))
            elif len(sample) > _MOST_LISTED_ROWS:
                facts.append((name, f"at most {count}; too many rows to list"))
            else:
                numbers = " ".join(map(str, model_facts.fold_numbers(sample, count)))
                facts.append((f"{name}, row by row", numbers))
        note = (
            "Folds are stratified by class and keep each group whole. They depend on the seed and "
            "the order of the rows. Leave-one-out has one fold for each row or group. Each "
            "held-out fit that tunes itself draws new inner folds from its own training rows."
        )
        return [Facts(facts), Text(note)]

    def _tuning(self) -> list[Part]:
        results = self.results
        parts: list[Part] = [
            Text(
                "The fit tunes itself by cross-validation. That tuning was redone inside every "
                "held-out fit, so the held-out error counts it."
                if results.method.is_tuned
                else "No option was chosen by cross-validation. Whatever the fit estimates was "
                "estimated again inside every held-out fit."
            )
        ]
        path = getattr(results, "path", None)
        if path is not None:
            header = ["Threshold", "Features", "Training error", "CV error", "CV log loss"]
            steps = pd.RangeIndex(1, len(path) + 1, name="Step")
            table = path.set_axis(header, axis=1).set_axis(steps)
            parts += [*pictures(results, "path"), *frame_parts("The threshold path", table)]
        return parts + pictures(results, "members")

    def _performance(self) -> list[Part]:
        if self.estimate is None:
            return [Text("There is none. The notes on the first page say why.")]
        blocks = self.estimate.blocks(self.estimate.scheme.capitalize())
        tables = [part for block in blocks for part in block_parts(block)]
        return tables + pictures(self.results, "confusion", "roc", "probabilities")

    def _calibration(self) -> list[Part]:
        if self.estimate is None:
            return [Text("It needs held-out predictions, and there are none.")]
        rows, stated, right = metrics.reliability(
            self.estimate.y, self.estimate.posterior.to_numpy()
        )
        lines = []
        for count, mean, share in zip(rows, stated, right, strict=True):
            low, high = metrics.exact_interval(share * count, count, 0.05)
            lines.append((cell(mean), cell(count), cell(share), f"{low:.3f} to {high:.3f}"))
        header = ("Mean largest posterior", "Rows", "Share right", "95% interval")
        block = Block("Held-out rows, in tenths of their largest posterior", header, tuple(lines))
        return [*block_parts(block), *pictures(self.results, "calibration")]

    def _rule(self) -> list[Part]:
        results = self.results
        # The summary's other tables stand in sections of their own.
        own = results.summary().blocks[1 if self.estimate is None else 3 : -1]
        view = "profiles" if "profiles" in results.plot_kinds() else "scores"
        return [
            *(part for block in own for part in block_parts(block)),
            *self._selection(),
            *pictures(results, "centroids", "contributions", view),
        ]

    def _selection(self) -> list[Part]:
        results = self.results
        try:
            table = model_facts.selection(results)
        except UndefinedError:
            return [Text(f"The full list of selected features is {_NO_ROWS}.")]
        if table is None:
            return [Text("The method selects no features: it uses all that vary.")]
        if len(table) == 0:
            return [Text("No feature was selected.")]
        if "stability" not in table:
            known = self.sample is not None and self.estimate is not None
            shares = model_facts.stability(results, table.index, SUMMARY_FOLDS) if known else np.nan
            table = table.assign(stability=shares)
        shown = f"first {_MOST_FEATURES} of " * (len(table) > _MOST_FEATURES)
        title = f"Selected features ({shown}{len(table):,})"
        note = (
            "Stability is the share of cross-validation folds that select the feature. A dash "
            "means that the folds cannot be fitted, as with a saved model."
        )
        return frame_parts(title, table.iloc[:_MOST_FEATURES].rename_axis("Feature"), note)

    def _diagnostics(self) -> list[Part]:
        summary = self.results.diagnostics().summary()
        tables = [part for block in summary.blocks for part in block_parts(block)]
        return [*tables, Bullets(summary.notes), *pictures(self.results, "qq")]

    @property
    def _classes(self) -> pd.Index:
        return pd.Index(np.array(self.results.design.labels.texts, dtype=object), name="Class")
