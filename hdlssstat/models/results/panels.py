"""What a model with `max_features` says about its panel."""

from __future__ import annotations

from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd

from hdlssstat.assessment import selection
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.naming import label_text
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.selecting import Selecting
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.preprocess.panel import SIZES, SelectPanel, size_scores
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.sample import Sample
from hdlssstat.summary import Block, cell, p_text
from hdlssstat.summary.formula import Formula

# A substitute shares at least half its variance with the feature that it could replace.
_LEAST_CORRELATION = np.sqrt(0.5)
_MOST_SUBSTITUTES, _SUMMARY_FEATURES = 3, 20


class Panels(Selecting[MethodT, RuleT]):
    """The panel's error against its size, and what could stand in for each of its features."""

    @property
    def formula(self) -> Formula:
        """The rule, written out to be applied by hand. The default method has one for a panel."""
        raise UndefinedError("For a formula, fit the default method with `max_features`.")

    @property
    def panel_path(self) -> pd.DataFrame:
        """The held-out error of a linear rule on panels of each size, picked afresh in each fold.

        The least of these is optimistic, having been picked from several; `error_estimate` is not.
        """
        self._require_panel()
        return self._panel_path.copy()

    @property
    def substitutes(self) -> pd.DataFrame:
        """For each feature of the panel, up to three others that are closely correlated with it."""
        self._require_panel()
        return self._substitutes.copy()

    @property
    def selected_features(self) -> pd.DataFrame:
        table = super().selected_features
        if not self.design.has_panel:
            return table
        return table.assign(substitutes=self._substitute_texts(table.index))

    selected_features.__doc__ = Selecting.selected_features.__doc__

    def _substitute_texts(self, features: pd.Index) -> list[str]:
        if not self._has("_substitutes"):
            return [""] * len(features)
        table = self._substitutes
        return [", ".join(map(label_text, table["substitute"][table.index == f])) for f in features]

    def _panel_blocks(self) -> list[Block]:
        if not (self.design.has_panel and self._selects):
            return []
        order, names = self._ranking[:_SUMMARY_FEATURES], self._features
        columns = order, self._substitute_texts(names[order])
        rows = tuple(
            (str(names[j]), cell(self._stability[j]), p_text(self._q_value[j]), others or "none")
            for j, others in zip(*columns, strict=True)
        )
        header = ("", "Stability", "q-value", "Close substitutes")
        return [Block("The panel", header, rows, (0, 3), role="panel")] if rows else []

    def _require_panel(self) -> None:
        if not self.design.has_panel:
            raise UndefinedError("The model has no panel. Fit with `max_features`.")

    @cached_property
    def _candidates(self) -> Sample:
        """The training rows as they were when the panel was picked from them."""
        steps = self.procedure.steps
        before = tuple(takewhile(lambda step: not isinstance(step, SelectPanel), steps))
        sample, rest = self.model.sample.prepared(before), steps[len(before) :]
        return rest[0].candidates(sample) if rest and isinstance(rest[0], SelectPanel) else sample

    @cached_property
    def _panel_path(self) -> pd.DataFrame:
        self._require_panel()
        sample = self._candidates
        sizes = np.union1d(
            SIZES[sample.moments.varying.sum() >= SIZES], max(1, len(self._required))
        )
        scores = size_scores(sample, sizes)
        rows = ~np.isnan(scores[0, :, 0])
        errors = Prediction.of(scores[:, rows], sample.costs).losses(sample.y[rows]).mean(axis=1)
        table = {"error": errors, "standard_error": np.sqrt(errors * (1 - errors) / rows.sum())}
        return pd.DataFrame(table, pd.Index(sizes, name="size"))

    @cached_property
    def _substitutes(self) -> pd.DataFrame:
        self._require_panel()
        sample = self._candidates
        raw: IntArray = np.asarray(selection.raw_columns(sample))
        own = np.flatnonzero(np.isin(raw, self._required))
        correlations = selection.correlations(sample, own)
        correlations[:, own] = 0
        found = [
            (raw[feature], raw[other], row[other])
            for feature, row in zip(own, correlations, strict=True)
            for other in np.argsort(-np.abs(row), kind="stable")[:_MOST_SUBSTITUTES]
            if abs(row[other]) >= _LEAST_CORRELATION
        ]
        features, others, values = np.reshape(found, (-1, 3)).T
        names = self.feature_names
        table = {"substitute": names[others.astype(np.intp)], "correlation": values}
        return pd.DataFrame(table).set_axis(names[features.astype(np.intp)].rename("feature"))
