"""The automatic classifier, for users."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.core.options import whole
from hdlssstat.data.naming import label_text
from hdlssstat.methods.auto import members as kinds
from hdlssstat.methods.auto.ensemble import AutoRule, Ensemble
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.render.summary import Block, cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_FEATURES = 8
# In nats of held-out log likelihood. The best of the members on noise seldom gains this much.
_CONVINCING = 4.0
# A richer account of the signal must gain this much more than the plainer one.
_BETTER = 2.0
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

    @property
    def signal(self) -> str:
        """A sentence on what separates the classes, from the kinds of member that predict well."""
        gains = pd.DataFrame(map(asdict, self.rule.standings)).groupby("signal")["evidence"].max()
        few, many, means, covariances, spread, shape, profile = (
            gains.get(kind, -np.inf) for kind in kinds.SIGNALS
        )
        if gains.max() < _CONVINCING:
            return "No member clearly beats the class proportions: there may be no signal."
        where = "the means of a few features" if few > many else "the means of many features"
        location = max(few, many, means)
        found = {
            "their means" if np.isfinite(means) else where: location,
            "the shape of each row's values (tails or skew)"
            if shape > spread + _BETTER
            else "how widely each row's values spread": max(spread, shape),
        }
        if covariances > location + _BETTER:
            found["their covariances"] = covariances
        best = max(found.values())
        if best < _CONVINCING or profile > 3 * best:
            return "The classes differ in their pattern of distances to each other."
        first, *others = (
            k for k in sorted(found, key=lambda k: -found[k]) if found[k] > 0.6 * best
        )
        return f"The classes differ in {first}" + "".join(f", and in {k}" for k in others) + "."

    @property
    def feature_importance(self) -> pd.Series:
        """Each feature's part in separating the class means, over the linear members.

        It adds up to those members' weight: the others use no feature in particular.
        """
        return pd.Series(self.rule.importance, self.feature_names, name="importance", copy=True)

    @property
    def selected_features(self) -> pd.DataFrame:
        """The fewest features that hold half the importance, and at least ten if there are ten.

        `marks` is the class in which a feature stands out most. The table is empty if
        the linear members have under a tenth of the weight.
        """
        importance, moments = self.rule.importance, self._sample.moments
        order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
        count = max(10, 1 + np.cumsum(importance[order]).searchsorted(importance.sum() / 2))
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
        if len(top) and max(s.evidence for s in self.rule.standings) >= _CONVINCING:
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
