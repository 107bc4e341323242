"""Preparing new rows for a model, checking them against its training rows, and calling them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdlssstat.assessment import unlike
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.checks import batch_remarks
from hdlssstat.errors import DataError, HdlssWarning
from hdlssstat.inputs.arguments import flag
from hdlssstat.inputs.design import require_labels_first
from hdlssstat.inputs.matching import aligned, present
from hdlssstat.inputs.newdata import About, NewRows, require_known
from hdlssstat.inputs.subjects import number_test_groups
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.training import Training, TrainingData, needed
from hdlssstat.numerics.arrays import BoolArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.stats.overlap import row_hashes

_WIDE = 100  # features


@dataclass(frozen=True, eq=False)
class Intake:
    """What every call on new rows does first."""

    locked: Locked[Any]
    training: Training | TrainingData

    def read(self, new: Any, about: Mapping[str, Any], required: IntArray | None = None) -> NewRows:
        """New rows as the method sees them."""
        locked = self.locked
        required = locked.required if required is None else required
        found = NewRows.read(locked.design, new, required, about, self.training.calls_blank_rows)
        if not found.usable.any():
            return found
        rows = locked.fitted.prepare(found.rows)
        if locked.design.batches is None and rows.context.batch is not None:
            return replace(found, rows=needed(self.training.cohort_alignment).apply(rows))
        return replace(found, rows=rows, unmixed=locked.fitted.unmixed(found.rows))

    def warn(self, new: NewRows, about: About) -> None:
        """Of whatever makes the rows' predictions doubtful."""
        for doubt in self.doubts(new) + unlike.row_warnings(self.unlike(new, about), new.index):
            warnings.warn(doubt, stacklevel=4)  # the line that called the model

    def doubts(self, new: NewRows) -> list[HdlssWarning]:
        """What the table as a whole lacks."""
        design, lacking = self.locked.design, new.rows.unmeasured
        doubts: list[HdlssWarning] = []
        if lacking is not None and (weights := self.training.weights) is not None:
            share = float(weights[lacking].sum())
            doubts.append(unlike.absence_warning(design.features.index[lacking], share))
        if design.batches is not None and new.rows.context.batch is None:
            doubts.append(unlike.batch_warning())
        return doubts

    def unlike(self, new: NewRows, about: About) -> np.ndarray:
        """How each row is unlike the training rows. A wide table on another scale is refused."""
        design, training = self.locked.design, self.training
        if not new.usable.any() or training.scale is None:
            return np.full(len(new.usable), "", dtype=object)
        departures = training.scale.departures(new.rows.x)
        # In a few features, a whole table may rightly lie outside the training rows' range.
        is_wide = design.features.count >= min(design.counts.sum(), _WIDE)
        if is_wide and not flag("allow_shift", about.get("allow_shift", False)):
            unlike.refuse_another_scale(departures)
            if new.unmixed is not None and training.unmixed_scale is not None:
                unlike.refuse_another_scale(training.unmixed_scale.departures(new.unmixed))
        reasons, values = (
            unlike.reasons(departures, self.locked.features),
            new.rows.context.covariates,
        )
        if design.covariates and values is not None and training.covariate_ranges is not None:
            wild = unlike.wild_covariates(
                values, training.covariate_ranges, design.covariates.names
            )
            reasons = np.where(reasons == "", wild, reasons)
        return new.spread(reasons, "")

    def predict(self, new: NewRows) -> Prediction:
        if not new.usable.any():
            return Prediction.of(np.empty((0, len(self.locked.design.counts))))
        return self.locked.fitted.predict_prepared(new.rows)

    def evaluate(
        self, labels: Any, new: Any, groups: Any, positive: Any, about: About
    ) -> Assessment:
        require_labels_first(labels, "evaluate(y, X)")
        require_known(about)
        design, rows = self.locked.design, self.read(new, {**about, "groups": groups})
        truth = aligned(labels, rows.table, "labels")
        keep = rows.usable & present(truth, rows.table, "label", design.missing)
        if not keep.any():
            raise DataError(
                'Every row of the test set has a missing value. Fit with missing="impute".'
            )
        labelled = np.flatnonzero(keep[rows.usable])
        y, context = design.labels.encode(truth[keep]), rows.rows.context.take(labelled)
        remarks = [str(doubt) for doubt in self.doubts(rows)]
        if context.batch is not None and rows.batches is not None:
            remarks += batch_remarks(design, y, context.batch, rows.batches)
        return Assessment(
            scheme="test set",
            labels=design.labels,
            index=rows.index[keep],
            y=y,
            prediction=Prediction.stacked([self.predict(rows).take(labelled)]),
            costs=design.costs,
            groups=None if context.groups is None else number_test_groups(context.groups),
            batches=rows.batches,
            batch=context.batch,
            remarks=tuple(remarks),
            positive=design.positive
            if positive is None
            else design.labels.require("positive", positive),
            n_seen=self._count_seen(rows, keep),
            n_dropped=int(np.count_nonzero(~keep)),
            n_unlike=int(np.count_nonzero(self.unlike(rows, about)[keep] != "")),
            model_hash=self.locked.digest,
        )

    def _count_seen(self, new: NewRows, keep: BoolArray) -> int:
        """How many new rows were training rows."""
        if self.training.row_hashes is None or len(self.locked.required) == 0:
            return 0
        hashes = row_hashes(Matrix(new.table.values, np.flatnonzero(keep)))
        return int(np.count_nonzero(np.isin(hashes, self.training.row_hashes)))
