"""Preparing new rows for a model, checking them against its training rows, and calling them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdlssstat.assessment import unlike
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.errors import DataError, HdlssWarning
from hdlssstat.inputs.arguments import flag
from hdlssstat.inputs.design import require_labels_first
from hdlssstat.inputs.matching import aligned, present
from hdlssstat.inputs.naming import listing
from hdlssstat.inputs.newdata import About, NewRows, require_known
from hdlssstat.inputs.subjects import number_test_groups
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.training import Training, TrainingData, needed
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.numerics.hashing import Words
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.stats.gaps import missing_shares
from hdlssstat.stats.overlap import row_hashes
from hdlssstat.stats.units import Units, count_signs

_WIDE = 100  # features
GREY_ZONE, MISSING = "its risk is in the grey zone", "a value is missing"
ALL_ZERO = "every value is zero"


@dataclass(frozen=True, eq=False)
class Intake:
    """What every call on new rows does first."""

    locked: Locked[Any]
    training: Training | TrainingData

    def read(self, new: Any, about: Mapping[str, Any], required: IntArray | None = None) -> NewRows:
        """New rows as the method sees them."""
        locked = self.locked
        required = locked.required if required is None else required
        if self._lacks_batch(about.get("batch")) and not _is_forced(about):
            raise unlike.batch_error(needed(locked.design.batches))
        found = NewRows.read(locked.design, new, required, about)
        if not found.usable.any():
            return found
        return replace(found, rows=locked.fitted.prepare(found.rows), raw=found.rows)

    def to_call(self, new: NewRows, about: About) -> NewRows:
        """Without the rows that get no call. Those, and other doubts, are warned of."""
        refused, forced = self.refusals(new, about)
        doubts = self.doubts(new) + unlike.row_warnings(refused, new.index, are_called=False)
        for doubt in doubts + unlike.row_warnings(forced, new.index, are_called=True):
            warnings.warn(doubt, stacklevel=4)  # the line that called the model
        return new.without(refused != "")

    def doubts(self, new: NewRows) -> list[HdlssWarning]:
        """What the table as a whole lacks."""
        design, lacking = self.locked.design, new.rows.unmeasured
        doubts: list[HdlssWarning] = []
        if lacking is not None and (weights := self.training.weights) is not None:
            share = float(weights[lacking].sum())
            doubts.append(unlike.absence_warning(design.features.index[lacking], share))
        if self._lacks_batch(new.rows.context.batch):
            doubts.append(unlike.batch_warning())
        return doubts

    def refusals(self, new: NewRows, about: About) -> tuple[np.ndarray, np.ndarray]:
        """Why each row cannot be scored; and why it would not be, but for `allow_shift`."""
        is_forced = _is_forced(about)
        gaps = unusual = none = np.full(len(new.usable), "", dtype=object)
        if new.raw is not None:
            gaps = new.spread(self._gaps(new.raw), "")
            unusual = new.spread(self._unusual(new.raw, new.rows, is_forced), "")
        if is_forced:
            return gaps, np.where(gaps == "", unusual, "")
        return unlike.first_reasons(gaps, unusual), none

    def reasons(self, new: NewRows) -> np.ndarray:
        """Why each row gets no call; empty if it gets one."""
        found = unlike.first_reasons(*self.refusals(new, {"allow_shift": True}))
        found[~new.usable] = MISSING
        scored = new.without(found != "")
        found[scored.spread(self.predict(scored).called == NO_CALL, False)] = GREY_ZONE
        return found

    @property
    def units(self) -> Units | None:
        site = self.locked.design.site
        return self.training.units if site is None else site.units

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
        refused, forced = self.refusals(rows, about)
        scored, context = (
            rows.without(refused != ""),
            rows.rows.context.take(np.flatnonzero(keep[rows.usable])),
        )
        if not (keep & scored.usable).any():
            raise DataError(
                f"No row of the test set could be scored. In the first, {refused[keep][0]}."
            )
        found = self.predict(scored)
        found = Prediction(
            scored.spread(found.log_posterior, np.nan), scored.spread(found.called, NO_CALL)
        )
        hashes = row_hashes(Matrix(rows.table.values, np.flatnonzero(keep)))
        remarks = [str(doubt) for doubt in self.doubts(rows)]
        if context.batch is not None and rows.batches is not None:
            known = listing(rows.batches[np.unique(context.batch)])
            remarks.append(
                f"Taken for training batches of the same name: {known}. If they are other runs, "
                "`adapt` the model to them."
            )
        return Assessment(
            scheme="test set",
            labels=design.labels,
            index=rows.index[keep],
            y=design.labels.encode(truth[keep]),
            prediction=Prediction.stacked([found.take(keep)]),
            costs=design.costs,
            groups=None if context.groups is None else number_test_groups(context.groups),
            batches=rows.batches,
            batch=context.batch,
            remarks=tuple(remarks),
            positive=design.positive
            if positive is None
            else design.labels.require("positive", positive),
            n_seen=self._count(hashes, self.training.row_hashes),
            n_reference=self._count(hashes, design.site.row_hashes if design.site else None),
            n_dropped=int(np.count_nonzero(~keep)),
            n_unlike=int(np.count_nonzero(forced[keep] != "")),
            model_hash=self.locked.digest,
        )

    def _lacks_batch(self, batch: Any) -> bool:
        design = self.locked.design
        return (
            design.batches is not None and design.site is None and (batch is None or batch is False)
        )

    def _gaps(self, raw: Rows) -> np.ndarray:
        if (limits := self.training.gap_limits) is None:
            return unlike.too_many_gaps(np.zeros(len(raw)))
        shares = missing_shares(raw.x, needed(self.training.weights), self.locked.required)
        return unlike.too_many_gaps(limits.exceeded(shares))

    def _unusual(self, raw: Rows, rows: Rows, is_forced: bool) -> np.ndarray:
        """How each row is unlike the training rows. A whole table on another scale is refused."""
        design, training, found = self.locked.design, self.training, []
        if training.refuses_zeros:
            is_empty = ~count_signs(raw.x.select(self.locked.required)).any(axis=0)
            found.append(np.where(is_empty, ALL_ZERO, "").astype(object))
        if training.scale is not None:
            departures = training.scale.departures(rows.x)
            # Components hide a change of scale, and any new row's are small beside training rows'.
            if training.unmixed_scale and (x := self.locked.fitted.unmixed(raw)) is not None:
                departures = training.unmixed_scale.departures(x)._replace(wild=departures.wild)
            found.append(unlike.reasons(departures, self.locked.features))
            # In a few features, a whole table may rightly lie outside the training rows' range.
            if design.features.count >= min(design.counts.sum(), _WIDE) and not is_forced:
                unlike.refuse_another_scale(departures)
        if self.units is not None:
            ratios, shared = self.units.departures(raw.x)
            found.append(unlike.in_other_units(ratios))
            if not is_forced:
                unlike.refuse_other_units(shared)
        values, ranges = rows.context.covariates, training.covariate_ranges
        if design.covariates and values is not None and ranges is not None:
            found.append(unlike.wild_covariates(values, ranges, design.covariates.names))
        return unlike.first_reasons(np.full(len(rows), "", dtype=object), *found)

    def _count(self, hashes: Words, known: Words | None) -> int:
        """How many new rows the model has met before."""
        if known is None or len(self.locked.required) == 0:
            return 0
        return int(np.count_nonzero(np.isin(hashes, known)))


def _is_forced(about: Mapping[str, Any]) -> bool:
    return flag("allow_shift", about.get("allow_shift", False))
