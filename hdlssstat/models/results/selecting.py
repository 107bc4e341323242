"""The features that a fitted model selected."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment import selection
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.naming import counted
from hdlssstat.models.results.assessing import Assessing
from hdlssstat.models.results.base import MethodT
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.contract import RuleT

_ESTABLISHED = 0.05


class Selecting(Assessing[MethodT, RuleT]):
    """The list of selected features, with what supports each."""

    @property
    def selected_features(self) -> pd.DataFrame:
        """A row for each selected feature, strongest first, with the method's own figures for it.

        `stability` is the share of half-samples in which the whole procedure selects the feature
        again. `q_value` is the least false discovery rate, over all the features, at which its
        F test calls it different between classes.
        """
        if not self._selects:
            raise UndefinedError(
                "This model selects no features: it uses all that vary. See `params`, or select "
                'with method="nsc" or preprocess=[("screen", n)].'
            )
        order = self._ranking
        table = self._selection_table(order).set_axis(self._features[order].rename("feature"))
        for name in ("stability", "q_value"):
            values = getattr(self, f"_{name}")[order] if self._has(f"_{name}") else np.nan
            table.insert(table.shape[1], name, values, allow_duplicates=True)
        return table

    def _selection_notes(self) -> list[str]:
        if not (self._selects and len(self._ranking)):
            return []
        q_values = self._q_value[self._ranking]
        if np.isnan(q_values).all():
            return []
        found = np.count_nonzero(q_values < _ESTABLISHED)
        return [
            f"Of the {counted(len(q_values), 'selected feature')}, {found:,} "
            f"{'has' if found == 1 else 'have'} a q-value below {_ESTABLISHED}"
            + ("." if found else ": chance alone could give this list.")
        ]

    def _selection_table(self, order: IntArray) -> pd.DataFrame:
        """The method's own figures for these of its features."""
        return pd.DataFrame(index=order)

    @property
    def _selects(self) -> bool:
        narrowed = self._features.isin(self.feature_names).all() and (
            len(self._features) < len(self.feature_names)
        )
        return self.method.selects or narrowed or any(s.selects for s in self.procedure.steps)

    @cached_property
    def _ranking(self) -> IntArray:
        """The selected features. Where the method has no order for them, it is by q-value."""
        selected = self.method.selected(self.rule)
        if self.method.selects or not self._has("_q_value"):
            return selected
        return selected[np.argsort(self._q_value[selected], kind="stable")]

    @cached_property
    def _stability(self) -> FloatArray:
        return self._of_prepared(lambda: selection.stability(self.procedure, self._sample))

    @cached_property
    def _q_value(self) -> FloatArray:
        return self._of_prepared(lambda: selection.feature_q_values(self._sample))

    def _of_prepared(self, by_raw_feature: Any) -> FloatArray:
        """Mixtures of features, such as principal components, are not the same from fit to fit."""
        columns = selection.raw_columns(self._sample)
        if columns is None or not self._selects:
            return np.full(len(self._features), np.nan)
        return by_raw_feature()[columns]
