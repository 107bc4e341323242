"""The automatic classifier, for users."""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.arguments import whole
from hdlssstat.inputs.naming import label_text
from hdlssstat.methods.auto.ensemble import AutoRule, Ensemble
from hdlssstat.methods.auto.signal import NO_SIGNAL, describe_signal
from hdlssstat.models.model import Model
from hdlssstat.models.panel import PanelResults
from hdlssstat.models.results import Results
from hdlssstat.models.results.training import Training
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.summary import Block, cell, p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_FEATURES = 8


class AutoClassifier(Model):
    """Finds out what separates the classes.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    The log score of class k is log π_k + Σ_m w_m b_m s_mk(x), before a last calibration. Member m
    scores s_m, and its multiplier b_m minimises its held-out log loss. The weights w_m are those of
    stacking: they minimise the held-out log loss of the sum, with an entropy penalty that holds
    them near weights proportional to exp(−loss_m / 2).

    References
    ----------
    Genest and Zidek (1986). Combining probability distributions: a critique and an annotated
    bibliography. Statistical Science 1, 114-135.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.AutoClassifier(khan.endog, khan.exog).fit().nobs
    63
    """

    def fit(self) -> AutoResults | PanelResults:
        """Fit every member, calibrate each on held-out rows, and weigh them by held-out loss.

        Returns
        -------
        AutoResults
            The weighted members; with `max_features`, a `PanelResults`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> round(float(hs.AutoClassifier(khan.endog, khan.exog).fit().members["weight"].sum()), 6)
        1.0
        """
        return (PanelResults if self.design.has_panel else AutoResults)._of(self, self._plan(None))


class AutoResults(Results[Ensemble, AutoRule]):
    """A fitted ensemble.

    `selected_features` has the fewest features that hold half the importance, and the others that
    lead with them; `marks` is the class in which each stands out most. It is empty if the
    members that weigh features have under a tenth of the weight.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog)
    >>> "means" in res.signal
    True
    """

    name = "auto"
    title = "Automatic classifier"
    default_plot = "members"

    @property
    def members(self) -> pd.DataFrame:
        """Each member's weight, the signal it looks for, and its error and loss on the inner folds.

        Those folds chose the weights, so the best member's error is optimistic.
        """
        table = pd.DataFrame(map(asdict, self.rule.member_scores)).set_index("name")
        return table.drop(columns="evidence").rename_axis("member")

    @property
    def params(self) -> pd.DataFrame:
        """The members' weights."""
        return self.members[["weight"]]

    @property
    def signal(self) -> str:
        """A sentence on what separates the classes, from the kinds of member that predict well."""
        return self._saved.signal or describe_signal(self.rule.member_scores, self._sample.moments)

    @property
    def feature_importance(self) -> pd.Series:
        """Each feature's part in separating the class means, over members that weigh features.

        It adds up to those members' weight: the others use no feature in particular.
        """
        return pd.Series(self.rule.importance, self._features, name="importance", copy=True)

    def plot_members(self, ax: Axes | None = None) -> Figure:
        """Each member's weight.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog)
        >>> figure = res.plot_members()
        """
        from hdlssstat.plots import features

        weights = self.params
        return features.contributions(weights, len(weights), "Weight", ax, "Members")

    def plot_contributions(self, ax: Axes | None = None, *, top: int = 15) -> Figure:
        """The most important features.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        top : int
            How many features to show.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog)
        >>> figure = res.plot_contributions()
        """
        from hdlssstat.plots import features

        table = self.feature_importance.to_frame()
        return features.contributions(table, whole("top", top), "Importance", ax)

    def _settings(self) -> list[tuple[str, Any]]:
        return [
            ("Classifiers pooled", f"{len(self.rule.members)} of {len(self.rule.member_scores)}")
        ]

    def _tuning_blocks(self) -> list[Block]:
        members = self.members.sort_values("weight", ascending=False, kind="stable")
        rows = tuple(
            (str(name), row.signal, f"{row.weight:.3f}", cell(row.error), f"{row.log_loss:.3f}")
            for name, row in members.iterrows()
        )
        header = ("", "Looks at", "Weight", "Error", "Log loss")
        return [Block("Members, on the inner folds that chose their weights", header, rows, (0, 1))]

    def _blocks(self) -> list[Block]:
        blocks = []
        # Stability would double the wait, so it is left to `selected_features`.
        order = self._ranking
        q_values = self._training.q_value
        table = self._selection_table(order).assign(
            q_value=np.nan if q_values is None else q_values[order]
        )
        top = table.set_axis(self._features[order])[:_SUMMARY_FEATURES]
        if len(top) and self.signal != NO_SIGNAL:
            lines = tuple(
                (
                    str(name),
                    f"{row.direction} in {label_text(row.marks)}",
                    cell(row.importance, 4),
                    cell(row.r_squared),
                    p_text(row.q_value),
                )
                for name, row in zip(top.index, top.itertuples(), strict=True)
            )
            titles = ("", "Stands out as", "Importance", "R²", "q-value")
            blocks.append(Block("Features that matter most", titles, lines, (0, 1)))
        return blocks

    def _record(self) -> Training:
        return replace(super()._record(), signal=self.signal, markers=self._markers)

    def _selection_table(self, order: IntArray) -> pd.DataFrame:
        table = pd.DataFrame({"importance": self.rule.importance[order]})
        if (markers := self._saved.markers if self._data is None else self._markers) is None:
            return table
        shares, marked, is_high = markers
        directions = np.where(is_high, "high", "low")
        return table.assign(r_squared=shares, marks=self.classes[marked], direction=directions)

    @cached_property
    def _markers(self) -> tuple[FloatArray, IntArray, BoolArray]:
        """Each selected feature's R², the class in which it stands out most, and if it is high."""
        order, moments = self._ranking, self._sample.moments
        contrasts = moments.shifts[:, order] / np.sqrt(1 / moments.counts - 1 / self.nobs)[:, None]
        # Of two classes, which always stand out equally, the higher is named.
        marked = np.where(contrasts > 0, contrasts * (1 + 1e-9), -contrasts).argmax(axis=0)
        return moments.between_share[order], marked, contrasts[marked, np.arange(len(order))] > 0

    def _notes(self) -> list[str]:
        notes = [self.signal]
        kept = len(self.rule.screened)
        if kept < self._sample.moments.varying.sum():
            notes.append(
                f"For data this large, members other than the centroids see only the {kept:,} "
                "features of largest variance."
            )
        return notes
