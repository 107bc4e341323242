"""The report of one fitted model. It holds no value of a feature and no name of a row."""

from __future__ import annotations

import os
from collections.abc import Callable

import numpy as np
import pandas as pd

from hdlssstat.assessment.verdict import verdict
from hdlssstat.atomic import atomic_write
from hdlssstat.procedure.folds import fold_numbers
from hdlssstat.reports import model_facts, provenance
from hdlssstat.reports.document import (
    Banner,
    Bullets,
    Document,
    Facts,
    Part,
    Section,
    Signatures,
    Text,
)
from hdlssstat.reports.model_plots import pictures
from hdlssstat.reports.study import Study
from hdlssstat.reports.summary_tables import block_parts, frame_parts
from hdlssstat.stats import metrics
from hdlssstat.summary import Block, cell
from hdlssstat.version import __version__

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


def write_model_report(
    study: Study, path: str | os.PathLike[str], render: Callable[[Document], bytes]
) -> None:
    with atomic_write(path) as file:
        file.write(render(_Report(study).document()))


class _Report:
    def __init__(self, study: Study) -> None:
        self.study, self.design = study, study.design
        self.sample, self.estimate = study.sample, study.estimate

    def document(self) -> Document:
        study, design, sample = self.study, self.design, self.sample
        data = _NO_ROWS if sample is None else model_facts.data_digest(sample, design)
        now, model = provenance.utc_now(), study.model_hash
        identity = [
            ("Outcome", design.labels.name or "y"),
            ("Method", study.title),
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
        front: list[Part] = [Facts(identity), Bullets(study.summary.notes)]
        # The signed page must say which model it is about.
        footer = f"hdlssstat {__version__} · model {model[:16]} · {now}"
        return Document("Model report", study.title, self._banner(), front, sections, footer)

    def _banner(self) -> Banner:
        estimate = self.estimate
        if estimate is None:
            return Banner("No held-out error", "The notes below say why.", "open")
        low, high = estimate.conf_int()
        return Banner(
            f"Held-out error {estimate.error_rate:.3f} (95% interval {low:.3f} to {high:.3f})",
            f"Rows missed under {estimate.scheme}: {estimate.n_errors:.6g} of {estimate.nobs:,}. "
            f"Always calling the largest class has error {estimate.baseline_error:.3f}.",
            "plain" if verdict(estimate, self.design.prior).is_shown else "open",
        )

    def _data(self) -> list[Part]:
        design, nobs = self.design, int(self.design.counts.sum())
        constant = (
            _NO_ROWS
            if self.sample is None
            else cell((self.sample.moments.total_variance == 0).sum())
        )
        policy = "refused" if design.missing == "raise" else "left out"
        facts = [
            ("Rows fitted", cell(nobs)),
            ("Rows with a missing value", f"{design.n_dropped:,} (such rows are {policy})"),
            ("Groups", "none given" if design.n_groups is None else cell(design.n_groups)),
            ("Features", cell(design.features.count)),
            ("Constant features", constant),
        ]
        shares = design.counts / nobs
        columns = {"Rows": design.counts, "Share": shares, "Prior": design.prior}
        return [Facts(facts), *frame_parts("Classes", pd.DataFrame(columns, self._classes))]

    def _specification(self) -> list[Part]:
        procedure, costs = self.study.procedure, self.design.costs
        options = list(model_facts.options(procedure.method))
        parts = [
            *block_parts(self.study.blocks("settings")[0], "Settings in use"),
            Facts(options or [("Options", "the method has none")], "Every option of the method"),
        ]
        if costs is not None:
            table = pd.DataFrame(costs, self._classes, self._classes)
            parts += frame_parts("Costs: true class by predicted class", table)
        return parts

    def _folds(self) -> list[Part]:
        method, sample, estimate = self.study.procedure.method, self.sample, self.estimate
        scheme = "none" if estimate is None else estimate.scheme
        facts = [("Seed", str(self.design.seed)), ("Held-out scheme", scheme)]
        listed = {}
        if estimate is not None and estimate.fold is not None and "-fold" in scheme:
            for number, folds in enumerate(estimate.fold, 1):
                listed[f"Held-out folds, repeat {number}"] = folds
        if method.is_tuned and sample is not None:
            inner = fold_numbers(method.inner_folds(sample), len(sample))
            listed["Inner folds of the final fit"] = inner
        for name, folds in listed.items():
            if len(folds) > _MOST_LISTED_ROWS:
                facts.append((name, f"{folds.max()}; too many rows to list"))
            else:
                facts.append((f"{name}, row by row", " ".join(map(str, folds))))
        note = (
            "Folds are stratified by class and keep each group whole. They depend on the seed and "
            "the order of the rows. Leave-one-out has one fold for each row or group. Each "
            "held-out fit that tunes itself draws new inner folds from its own training rows."
        )
        return [Facts(facts), Text(note)]

    def _tuning(self) -> list[Part]:
        parts: list[Part] = [
            Text(
                "The fit tunes itself by cross-validation. That tuning was redone inside every "
                "held-out fit, so the held-out error counts it."
                if self.study.procedure.method.is_tuned
                else "No option was chosen by cross-validation. Whatever the fit estimates was "
                "estimated again inside every held-out fit."
            )
        ]
        tables = [part for block in self.study.tuning for part in block_parts(block)]
        return [*parts, *pictures(self.study, "path", "members"), *tables]

    def _performance(self) -> list[Part]:
        if self.estimate is None:
            return [Text("There is none. The notes on the first page say why.")]
        blocks = self.study.blocks("performance")
        tables = [part for block in blocks for part in block_parts(block)]
        return tables + pictures(self.study, "confusion", "roc", "probabilities")

    def _calibration(self) -> list[Part]:
        if self.estimate is None:
            return [Text("It needs held-out predictions, and there are none.")]
        rows, stated, right = metrics.reliability(
            np.tile(self.estimate.y, self.estimate.repeats), self.estimate.posterior.to_numpy()
        )
        lines = []
        for count, mean, share in zip(rows, stated, right, strict=True):
            low, high = metrics.exact_interval(share * count, count, 0.05)
            lines.append((cell(mean), cell(count), cell(share), f"{low:.3f} to {high:.3f}"))
        header = ("Mean largest posterior", "Rows", "Share right", "95% interval")
        block = Block("Held-out rows, in tenths of their largest posterior", header, tuple(lines))
        return [*block_parts(block), *pictures(self.study, "calibration")]

    def _rule(self) -> list[Part]:
        study = self.study
        view = "profiles" if "profiles" in study.plot_kinds else "scores"
        return [
            *(part for block in study.blocks("method") for part in block_parts(block)),
            *self._selection(),
            *pictures(study, "centroids", "contributions", view),
        ]

    def _selection(self) -> list[Part]:
        table = self.study.selection
        if table is None:
            return [Text("The method selects no features: it uses all that vary.")]
        if len(table) == 0:
            return [Text("No feature was selected.")]
        shown = f"first {_MOST_FEATURES} of " if len(table) > _MOST_FEATURES else ""
        title = f"Selected features ({shown}{len(table):,})"
        note = "Stability is the share of half-samples in which the fit selects the feature."
        return frame_parts(title, table.iloc[:_MOST_FEATURES].rename_axis("Feature"), note)

    def _diagnostics(self) -> list[Part]:
        summary = self.study.diagnostics.summary()
        tables = [part for block in summary.blocks for part in block_parts(block)]
        return [*tables, Bullets(summary.notes), *pictures(self.study, "qq")]

    @property
    def _classes(self) -> pd.Index:
        return pd.Index(np.array(self.design.labels.texts, dtype=object), name="Class")
