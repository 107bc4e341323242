"""The automatic classifier, for users."""

from __future__ import annotations

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.core.options import whole
from hdlssstat.data.naming import label_text
from hdlssstat.methods.auto.ensemble import AutoRule, Ensemble
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.models.signal import CONVINCING, describe_signal
from hdlssstat.render.summary import Block, cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_FEATURES = 8
_LEAST_LINEAR_WEIGHT = 0.1


class AutoClassifier(Model):
    """Finds out what separates the classes. The parameters are those of `Model`."""

    def fit(self) -> AutoResults:
        """Fit every member, calibrate each on held-out rows, and weigh them by held-out loss."""
        return AutoResults.of(self, Ensemble())


class AutoResults(Results[Ensemble, AutoRule]):
    """A fitted ensemble."""

    title = "Automatic classifier"
    default_plot = "members"
    kept_on_save = (*Results.kept_on_save, "signal")

    @property
    def members(self) -> pd.DataFrame:
        """Each member's weight, the signal it looks for, and its error and loss on the inner folds.

        Those folds chose the weights, so the best member's error is optimistic.
        """
        table = pd.DataFrame(map(asdict, self.rule.standings)).set_index("name")
        return table.drop(columns="evidence").rename_axis("member")

    @property
    def params(self) -> pd.DataFrame:
        """The members' weights."""
        return self.members[["weight"]]

    @cached_property
    def signal(self) -> str:
        """A sentence on what separates the classes, from the kinds of member that predict well."""
        return describe_signal(self.rule.standings, self._sample.moments)

    @property
    def feature_importance(self) -> pd.Series:
        """Each feature's part in separating the class means, over the linear members.

        It adds up to those members' weight: the others use no feature in particular.
        """
        return pd.Series(self.rule.importance, self.feature_names, name="importance", copy=True)

    @property
    def selected_features(self) -> pd.DataFrame:
        """The fewest features that hold half the importance, and the others that lead with them.

        `marks` is the class in which a feature stands out most. The table is empty if
        the linear members have under a tenth of the weight.
        """
        importance, moments = self.rule.importance, self._sample.moments
        order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
        leaders = min(10, int(np.sum(importance >= importance.max() / 10)))
        count = max(leaders, 1 + np.cumsum(importance[order]).searchsorted(importance.sum() / 2))
        order = order[: count * (importance.sum() >= _LEAST_LINEAR_WEIGHT)]
        contrasts = moments.shifts[:, order] / np.sqrt(1 / moments.counts - 1 / self.nobs)[:, None]
        # Of two classes, which always stand out equally, the higher is named.
        marked = (np.abs(contrasts) + 1e-9 * contrasts).argmax(axis=0)
        columns = {
            "importance": importance[order],
            "r_squared": moments.between_share[order],
            "marks": self.classes[marked],
            "direction": np.where(contrasts[marked, np.arange(len(order))] > 0, "high", "low"),
        }
        return pd.DataFrame(columns, self.feature_names[order].rename("feature"))

    def plot_members(self, ax: Axes | None = None) -> Figure:
        """Each member's weight."""
        from hdlssstat.render import feature_plots

        weights = self.params
        return feature_plots.contributions(weights, len(weights), "Weight", ax, "Members")

    def plot_contributions(self, ax: Axes | None = None, *, top: int = 15) -> Figure:
        """The most important features."""
        from hdlssstat.render import feature_plots

        table = self.feature_importance.to_frame()
        return feature_plots.contributions(table, whole("top", top), "Importance", ax)

    def _settings(self) -> list[tuple[str, Any]]:
        settings: list[tuple[str, Any]] = [
            ("Members tried", len(self.rule.standings)),
            ("Members used", len(self.rule.members)),
            ("Weighed by", "inner cross-validation"),
        ]
        return settings

    def _blocks(self) -> list[Block]:
        members = self.members.sort_values("weight", ascending=False, kind="stable")
        rows = tuple(
            (str(name), row.signal, f"{row.weight:.3f}", cell(row.error), f"{row.log_loss:.3f}")
            for name, row in members.iterrows()
        )
        header = ("", "Looks at", "Weight", "Error", "Log loss")
        blocks = [Block("Members, on the inner folds that chose their weights", header, rows)]
        top = self.selected_features[:_SUMMARY_FEATURES]
        if len(top) and max(s.evidence for s in self.rule.standings) >= CONVINCING:
            lines = tuple(
                (str(name), f"{direction} in {label_text(marks)}", cell(part, 4), cell(share))
                for name, part, share, marks, direction in top.itertuples()
            )
            titles = ("", "Stands out as", "Importance", "R²")
            blocks.append(Block("Features that matter most", titles, lines))
        return blocks

    def _notes(self) -> list[str]:
        notes = [self.signal]
        kept = len(self.rule.columns)
        if kept < self._sample.moments.varying.sum():
            notes.append(
                f"For data this large, members other than the centroids see only the {kept:,} "
                "features of largest variance."
            )
        return notes
