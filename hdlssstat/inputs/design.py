"""Labels, features and groups, checked and joined into a training sample."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.deferred import Deferred
from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.arguments import choice, whole, workers
from hdlssstat.inputs.covariates import Covariates, as_covariate_frame, usable_covariates
from hdlssstat.inputs.features import Features
from hdlssstat.inputs.labels import Labels, as_vector, find_classes, read_costs, read_priors
from hdlssstat.inputs.naming import listing, quoted
from hdlssstat.inputs.reticulate import with_missing_labels
from hdlssstat.inputs.subjects import Subjects, read_batches
from hdlssstat.inputs.table import Table, as_table, is_default_index
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.estimators import Naming
from hdlssstat.procedure.folds import Fold, folds_by, require_two_units
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record


@dataclass(frozen=True, eq=False)
class RowNames:
    """The table that was given for training, and which of its rows were fitted."""

    table: Table
    kept: BoolArray
    dropped: IntArray  # how many of each class were not
    subjects: Subjects

    @property
    def replicates(self) -> list[IntArray]:
        """Sets of near-copies, by their places in the user's table."""
        places = np.flatnonzero(self.kept)
        return [places[rows] for rows in self.subjects.replicates]

    @property
    def index(self) -> pd.Index:
        """The names of the rows that were fitted."""
        return self.table.index if self.kept.all() else self.table.index[self.kept]

    def only_kept(self) -> RowNames:
        return replace(self, table=replace(self.table, index=self.index), kept=self.kept[self.kept])


@record("design")
@dataclass(frozen=True, eq=False)
class Design:
    """All that a model knows about its data, short of the rows themselves."""

    labels: Labels
    features: Features
    counts: IntArray
    prior: FloatArray
    priors_given: bool
    costs: FloatArray | None
    missing: str
    n_dropped: int
    n_groups: Deferred[int | None] = Deferred()
    seed: int = 0
    # Rows that were grouped unasked; None if none were looked for.
    n_replicates: Deferred[int | None] = Deferred()
    batches: pd.Index | None = None
    covariates: Covariates | None = None
    positive: int | None = None
    has_panel: bool = False

    @property
    def naming(self) -> Naming:
        """scikit-learn takes only text and whole numbers as classes."""
        labels = self.labels
        own = labels.classes if labels.classes.dtype.kind in "iub" else labels.texts
        return Naming(dict(zip(labels.texts, own, strict=True)), self.features.index)


def build_design(
    endog: Any, exog: Any, options: Mapping[str, Any]
) -> tuple[Design, Sample, RowNames]:
    """The design, the sample, and the names of the sample's rows."""
    missing = choice("missing", options["missing"], ("raise", "drop", "impute"))
    seed, n_jobs = whole("seed", options["seed"], 0), workers(options["n_jobs"])
    require_labels_first(endog)
    table = as_table(exog, copy=True)
    outcome = aligned(endog, table, "labels")
    keep = table.complete_rows(missing) & present(outcome, table, "label", missing)
    by_row = {}
    for name, noun, plural in (("groups", "group", "groups"), ("batch", "batch", "batches")):
        if options[name] is not None and options[name] is not False:
            by_row[name] = aligned(options[name], table, plural)
            keep &= present(by_row[name], table, noun, missing)
    covariates = values = None
    if options["covariates"] is not None:
        frame = aligned_covariates(options["covariates"], table)
        covariates = Covariates.of(frame)
        numbers = covariates.table(frame, table.index)
        values = numbers.values.astype(np.float64)
        keep &= usable_covariates(numbers, missing)
        _refuse_label_as_covariate(outcome, frame)
    _require_rows(keep, table)

    labels, y = find_classes(outcome if keep.all() else outcome[keep])
    x = Matrix(table.values, None if keep.all() else np.flatnonzero(keep))
    _refuse_label_as_feature(outcome, table)
    groups = pd.factorize(by_row["groups"][keep])[0] if "groups" in by_row else None
    batches, batch = (
        read_batches(by_row["batch"][keep], labels, y) if "batch" in by_row else (None, None)
    )
    rows = Rows(x, None if values is None else values[keep], batch)
    subjects = Subjects(groups, rows, y, is_searched=options["groups"] is not False)
    counts, priors, positive = np.bincount(y), options["priors"], options["positive"]
    design = Design(
        labels=labels,
        features=Features(x.shape[1], table.columns, table.item_shape),
        counts=counts,
        prior=read_priors(priors, labels, counts),
        priors_given=not (isinstance(priors, str) and priors == "proportional"),
        costs=read_costs(options["costs"], labels),
        missing=missing,
        n_dropped=len(keep) - len(y),
        n_groups=subjects.n_groups,
        seed=seed,
        n_replicates=subjects.n_replicates,
        batches=batches,
        covariates=covariates,
        positive=None if positive is None else labels.require("positive", positive),
        has_panel=options["max_features"] is not None,
    )
    sample = Sample(
        rows, y, labels.texts, design.prior, design.costs, subjects.groups, seed, n_jobs
    )
    sample.require_variation()
    if groups is not None:
        require_two_units(sample)
    names = outcome.index if is_default_index(table.index) else table.index
    lost = {} if keep.all() else outcome[~keep].astype(object).value_counts().to_dict()
    dropped = np.array([lost.get(label, 0) for label in labels.classes], np.intp)
    return design, sample, RowNames(replace(table, index=names), keep, dropped, subjects)


def _require_rows(keep: BoolArray, table: Table) -> None:
    if keep.any():
        return
    gaps = np.bincount(Matrix(table.values).gaps[1], minlength=1)
    worst = int(gaps.argmax())
    name = quoted(worst if table.columns is None else table.columns[worst])
    raise DataError(
        'Every row has a missing value. Pass missing="impute", or leave out the worst features'
        + (f", starting with {name}." if gaps.any() else ".")
    )


def aligned_covariates(covariates: Any, table: Table) -> pd.DataFrame:
    """A row of covariates for each row of the table, matched by name where both have names."""
    frame = as_covariate_frame(covariates, len(table.index))
    places = aligned(pd.Series(np.arange(len(frame)), frame.index), table, "rows of covariates")
    return frame.iloc[places.to_numpy()]


def read_folds(folds: Any, names: RowNames, sample: Sample) -> list[Fold]:
    """Folds from the fold of each row, with or without the rows that were left out of the fit."""
    if len(folds) == len(sample) < len(names.kept):
        names = names.only_kept()
    numbers = aligned(folds, names.table, "folds")[names.kept]
    key = pd.factorize(numbers, sort=True)[0]
    if (key < 0).any() or key.max() == 0:
        raise OptionError("`folds` must give every row a fold, and there must be at least two.")
    if sample.groups is not None:
        spread = pd.Series(key).groupby(sample.groups).transform("nunique").to_numpy()
        if (spread > 1).any():
            raise OptionError(
                f"`folds` splits the group of row {quoted(names.index[spread.argmax()])}, which "
                "would flatter the error. Give all the rows of a group one fold."
            )
    return folds_by(key)


def require_labels_first(endog: Any, call: str = "hs.fit(y, X)") -> None:
    """Catch the (X, y) order of other libraries."""
    shape = endog.shape if hasattr(endog, "shape") else np.array(endog, dtype=object).shape
    if len(shape) > 1 and np.prod(shape[1:]) > 1:
        raise DataError(
            f"The first argument must be the labels, but it is a {shape[0]:,} by {shape[1]:,} "
            f"table. The order is labels, then features: {call}."
        )


def _refuse_label_as_feature(outcome: pd.Series, table: Table) -> None:
    if table.columns is None or outcome.name is None or outcome.name not in table.columns:
        return
    columns = np.sort(table.columns.get_indexer_for([outcome.name]))
    if (
        (Matrix(table.values).dense(columns) == outcome.to_numpy(object, na_value=np.nan)[:, None])
        .all(axis=0)
        .any()
    ):
        raise DataError(
            f"The label {quoted(outcome.name)} is also among the features, so it would predict "
            f"itself. Leave it out: X.drop(columns={quoted(outcome.name)})."
        )


def _refuse_label_as_covariate(outcome: pd.Series, frame: pd.DataFrame) -> None:
    if outcome.name is None or outcome.name not in frame.columns:
        return
    own, labels = (v.to_numpy(object, na_value=None) for v in (frame[outcome.name], outcome))
    if (own == labels).all():
        raise DataError(
            f"The label {quoted(outcome.name)} is also among the covariates, so it would predict "
            "itself. Leave it out of `covariates`."
        )


def aligned(values: Any, table: Table, what: str) -> pd.Series:
    """One value for each row of the table, matched by row name where both have names."""
    vector = with_missing_labels(as_vector(values, what), what, isinstance(values, list))
    rows, columns = len(table.index), table.values.shape[1]
    own, wanted = vector.index.to_flat_index(), table.index.to_flat_index()
    if len(vector) == rows and own.equals(wanted):
        return vector
    both_named = not (is_default_index(own) or is_default_index(wanted))
    if own.is_unique and wanted.isin(own).all():
        if both_named:
            return vector.iloc[own.get_indexer(wanted)]
        if isinstance(values, pd.Series | pd.DataFrame) and table.is_frame and len(vector) == rows:
            raise DataError(
                f"The {what} and the features have the same row numbers in different orders, so "
                "they could be matched by number or by position. Pass y.loc[X.index] for the "
                "first, or y.to_numpy() for the second."
            )
    if len(vector) != rows:
        raise DataError(
            f"There are {len(vector):,} {what} for a table of {rows:,} rows by {columns:,} "
            + (
                "columns. Samples go in rows: transpose the table (X.T)."
                if columns == len(vector)
                else "columns. Give one for each row."
            )
        )
    if both_named:
        cause = (
            f"the {what} have no row named {listing(wanted[~wanted.isin(own)])}"
            if own.is_unique
            else f"the {what} repeat the row names {listing(own[own.duplicated()].unique())}"
        )
        raise DataError(
            f"Rows are matched by name, and {cause}. Make the two indexes agree, or pass the "
            f"{what} as a plain array to match by position."
        )
    return vector


def present(vector: pd.Series, table: Table, what: str, missing: str) -> BoolArray:
    """The rows that have a value; an error for any other if `missing` is "raise"."""
    known = np.asarray(pd.notna(vector.array))
    if missing == "raise" and not known.all():
        raise DataError(
            f"Row {quoted(table.index[known.argmin()])} has no {what} "
            f'({np.count_nonzero(~known):,} in all). Fill them in, or pass missing="drop".'
        )
    return known
