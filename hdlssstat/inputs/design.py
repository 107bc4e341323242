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
from hdlssstat.inputs.context import GivenContext
from hdlssstat.inputs.covariates import Covariates
from hdlssstat.inputs.features import Features
from hdlssstat.inputs.labels import Labels, find_classes, read_costs, read_priors, shape_of
from hdlssstat.inputs.leaks import refuse_label
from hdlssstat.inputs.matching import aligned, present
from hdlssstat.inputs.naming import quoted
from hdlssstat.inputs.subjects import Subjects, read_batches
from hdlssstat.inputs.table import Table, as_table, is_default_index
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.hashing import Words
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.estimators import Naming
from hdlssstat.procedure.folds import Fold, folds_by, require_two_units
from hdlssstat.procedure.rows import Context, Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.units import Units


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


@record("site")
@dataclass(frozen=True, eq=False)
class Site:
    """The reference rows that a model was adapted on."""

    name: str | None
    n_rows: int
    n_labelled: int
    mix: FloatArray
    row_hashes: Words
    units: Units | None


@record("adaptation")
@dataclass(frozen=True, eq=False)
class Adaptation:
    """What a model was made from by `adapt`."""

    original: str  # the hash of the model that was fitted
    site: Site | None = None


@record("design")
@dataclass(frozen=True, eq=False, kw_only=True)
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
    seed: int
    # Rows that were grouped unasked; None if none were looked for.
    n_replicates: Deferred[int | None] = Deferred()
    batches: pd.Index | None = None
    covariates: Covariates | None = None
    positive: int | None = None
    has_panel: bool = False
    adaptation: Adaptation | None = None

    @property
    def site(self) -> Site | None:
        return None if self.adaptation is None else self.adaptation.site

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
    given = GivenContext.read(options, table, missing)
    keep &= given.usable
    _require_rows(keep, table)

    labels, y = find_classes(outcome[keep])
    x = Matrix(table.values, None if keep.all() else np.flatnonzero(keep))
    features = Features(x.shape[1], table.columns, table.item_shape)
    refuse_label(x, features.index, labels, y, "features")
    covariates = None if given.covariates is None else given.covariates[keep]
    if given.coding is not None:
        _refuse_label_as_covariate(given.coding, Matrix(covariates), labels, y)
    groups = None if given.groups is None else pd.factorize(given.groups[keep])[0]
    batches, batch = (
        (None, None) if given.batch is None else read_batches(given.batch[keep], labels, y)
    )
    subjects = Subjects(groups, x, batch, y, is_searched=options["groups"] is not False)
    rows = Rows(x, Context(batch, covariates, subjects.groups))
    counts, priors, positive = np.bincount(y), options["priors"], options["positive"]
    positive = None if positive is None else labels.require("positive", positive)
    if any(options[name] is not None for name in ("sensitivity", "specificity", "cutoff")):
        positive = labels.positive(positive)
    design = Design(
        labels=labels,
        features=features,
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
        covariates=given.coding,
        positive=positive,
        has_panel=options["max_features"] is not None,
    )
    sample = Sample(rows, y, labels.texts, design.prior, design.costs, seed, n_jobs)
    sample.require_variation()
    if groups is not None:
        require_two_units(sample)
    names = outcome.index if is_default_index(table.index) else table.index
    lost = outcome[~keep].astype(object).value_counts().to_dict()
    dropped = np.array([lost.get(label, 0) for label in labels.classes], np.intp)
    return design, sample, RowNames(replace(table, index=names), keep, dropped, subjects)


def _refuse_label_as_covariate(coding: Covariates, x: Matrix, labels: Labels, y: IntArray) -> None:
    refuse_label(x, coding.names, labels, y, "covariates")
    for name, levels in coding.levels.items():
        if set(labels.texts) <= set(levels):
            own = coding.names.get_indexer([f"{name}[{text}]" for text in labels.texts])
            codes = Matrix(x.dense()[:, own] @ np.arange(len(own))[:, None])
            refuse_label(codes, pd.Index([name]), replace(labels, name=str(name)), y, "covariates")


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


def read_folds(folds: Any, names: RowNames, sample: Sample) -> list[Fold]:
    """Folds from the fold of each row, with or without the rows that were left out of the fit."""
    if len(folds) == len(sample):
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
    shape = shape_of(endog)
    if np.prod(shape[1:]) > 1:
        raise DataError(
            f"The first argument must be the labels, but it is a {shape[0]:,} by {shape[1]:,} "
            f"table. The order is labels, then features: {call}."
        )
