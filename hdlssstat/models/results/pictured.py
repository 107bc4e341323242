"""The tables behind the overview, the markers and the heat map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, OptionError, UndefinedError
from hdlssstat.inputs.arguments import whole
from hdlssstat.inputs.matching import aligned
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.inputs.newdata import NewRows
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.training import TrainingData, needed
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import class_moments
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import raw_columns_by_step
from hdlssstat.stats.components import first_components, log_unit, standardised

_MOST_ROWS = 2000  # in the overview, whose work grows as their cube
_FLATTERED = "These rows' labels chose the features, which exaggerates the differences."


@dataclass(frozen=True, eq=False)
class Pictured:
    """Labelled rows before and after a model's steps: its training rows, or new ones."""

    locked: Locked[Any]
    raw: Rows
    prepared: Matrix
    y: IntArray
    batches: pd.Index | None
    is_training: bool
    n_dropped: int = 0

    @classmethod
    def of_training(cls, data: TrainingData) -> Pictured:
        raw, locked = data.model.sample, data.locked
        return cls(locked, raw.rows, data.sample.x, raw.y, locked.design.batches, True)

    @classmethod
    def of_new(cls, locked: Locked[Any], new: NewRows, labels: Any) -> Pictured:
        truth = aligned(labels, new.table, "labels")
        is_shown = new.usable & truth.notna().to_numpy()
        if is_shown.sum() < 2:
            raise DataError("A plot needs two rows that have a label and no missing value.")
        kept, y = np.flatnonzero(is_shown[new.usable]), locked.design.labels.encode(truth[is_shown])
        rows = needed(new.raw).take(kept), new.rows.take(kept).x
        return cls(locked, *rows, y, new.batches, False, int(np.sum(~is_shown)))

    def overview(self) -> tuple[dict[str, pd.DataFrame], pd.DataFrame, str]:
        """Each stage's two components, what to mark the rows by, and a title."""
        rows = np.unique(np.linspace(0, len(self.y) - 1, _MOST_ROWS).round().astype(np.intp))
        steps, stages = self.locked.fitted.preparation, {"As given": self.raw.x}
        if steps:
            stages["After preprocessing"] = self.prepared
        points = {}
        for name, x in stages.items():
            found, shares = first_components(x.detach(rows))
            titles = [f"Component {j} ({share:.0%})" for j, share in enumerate(shares, 1)]
            points[name] = pd.DataFrame(found, columns=titles)
        title = f"Principal components of {self._rows_text}"
        title += f", {len(rows):,} of them shown." if len(rows) < len(self.y) else "."
        if not steps:
            title += " There is no preprocessing."
        elif self.is_training and any(step.selects for step in self.locked.procedure.preparation):
            title += f" {_FLATTERED}"
        return points, self._marks.iloc[rows].reset_index(drop=True), title

    def features(self, chosen: IntArray, named: Any, top: Any) -> tuple[pd.DataFrame, str]:
        """Some features' values as the method saw them, indexed by class; and a title.

        Without `chosen` features, those that differ most between the classes stand in.
        """
        names, title = self.locked.features, f"{self._rows_text[0].upper()}{self._rows_text[1:]}"
        if named is not None:
            columns, title = self._named(named), f"{title}."
        else:
            columns = (chosen if len(chosen) else self._most_different)[: whole("top", top)]
            count = counted(len(columns), "feature")
            if len(chosen) == 0:
                title += f": the {count} of largest F, as the model picks out none."
            elif len(columns) < len(chosen):
                title += f": the first {len(columns)} of {len(chosen):,} chosen features."
            else:
                title += f": the {count} chosen."
            title += f" {_FLATTERED}" * (self.is_training or len(chosen) == 0)
        values = self.prepared.dense_in_order(columns)
        origins = raw_columns_by_step(self.locked.fitted.preparation, self.raw.x.shape[1])[-1]
        if (
            origins is not None
            and (gaps := np.isnan(self.raw.x.dense_in_order(origins[columns]))).any()
        ):
            values = np.where(gaps, np.nan, values)
            title += f" Not drawn: {counted(int(gaps.sum()), 'missing value')}."
        index = pd.CategoricalIndex(self._classes)
        return pd.DataFrame(values, index, [label_text(name) for name in names[columns]]), title

    @property
    def value_title(self) -> str:
        is_changed = any(step.changes_values for step in self.locked.fitted.preparation)
        return "Value after preprocessing" if is_changed else "Value"

    @property
    def _rows_text(self) -> str:
        text = counted(len(self.y), "training row" if self.is_training else "new row")
        return text + f" ({self.n_dropped:,} left out for missing values)" * bool(self.n_dropped)

    @property
    def _classes(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.y, self.locked.design.labels.texts)

    @property
    def _marks(self) -> pd.DataFrame:
        """Each row's class, batch and nuisances."""
        marks, x, batch = {"Class": self._classes}, self.raw.x, self.raw.context.batch
        if batch is not None and self.batches is not None:
            marks["Batch"] = pd.Categorical.from_codes(batch, list(map(label_text, self.batches)))
        totals, zeros, gaps = np.hstack(
            [
                [np.nansum(block, axis=1), (block == 0).mean(axis=1), np.isnan(block).mean(axis=1)]
                for _, block in x.row_blocks()
            ]
        )
        # Rows that were scaled to one total still show their depth in what they failed to detect.
        if (
            np.ptp(np.quantile(totals, [0.1, 0.9])) > 0.05 * np.abs(totals).mean()
            or not zeros.any()
        ):
            marks["Row total"] = totals
        else:
            marks["Share of zeros"] = zeros
        if gaps.any():
            marks["Share missing"] = gaps
        return pd.DataFrame(marks)

    @property
    def _most_different(self) -> IntArray:
        present, y = np.unique(self.y, return_inverse=True)
        used = self.locked.fitted.rule.columns
        if len(used) == 0:
            raise UndefinedError("The model uses no feature. Name some to draw, in `features`.")
        shares = class_moments(self.prepared.select(used), y, len(present)).between_share
        return used[np.argsort(-shares, kind="stable")]

    def _named(self, named: Any) -> IntArray:
        wanted = list(dict.fromkeys([named] if np.ndim(named) == 0 else named))
        columns = self.locked.features.get_indexer_for(wanted)
        known = columns >= 0
        if not self.is_training:
            known &= np.isin(columns, self.locked.fitted.rule.columns)
        if not (len(wanted) and known.all()):
            kind = "features" if self.is_training else "features that its rule uses"
            raise OptionError(
                f"`features` must name some of the model's {kind}, as they are after "
                f"preprocessing, not {listing(wanted) or 'nothing'}."
            )
        return columns


def marker_tables(values: pd.DataFrame) -> tuple[list[pd.DataFrame], list[float]]:
    """For each feature: the quartiles of each class, and the unit of a logarithmic axis or NaN."""
    columns = [column for _, column in values.items()]
    by_class = (column.groupby(level=0, observed=False) for column in columns)
    quartiles = [each.quantile([0.25, 0.5, 0.75]).unstack() for each in by_class]
    return quartiles, [log_unit(column.to_numpy()) for column in columns]


def heat_table(values: pd.DataFrame) -> pd.DataFrame:
    """Standardised values, with the rows by class and the features by the class that is highest."""
    array = values.to_numpy(copy=True)
    for column in array.T:
        if not np.isnan(unit := log_unit(column)):
            column[:] = np.arcsinh(column / unit)
    table = pd.DataFrame(standardised(array), values.index, values.columns)
    means = table.groupby(level=0, observed=True).mean().fillna(-np.inf).to_numpy()
    by_class = np.argsort(table.index.codes, kind="stable")
    return table.iloc[by_class, np.argsort(means.argmax(axis=0), kind="stable")]
