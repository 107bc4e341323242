"""What, other than biology, could make a result look good."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hdlssstat.inputs.design import Design, RowNames
from hdlssstat.inputs.naming import counted, listing, quoted
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.preprocess.counts import (
    LibraryScaling,
    count_cells,
    has_reads,
    looks_like_counts,
    may_be_normalised_reads,
    row_totals,
)
from hdlssstat.preprocess.depths import telling_depths
from hdlssstat.procedure.sample import Sample, Transform
from hdlssstat.stats import association
from hdlssstat.stats.association import PLAINLY_TIED

_PAIRS_SHOWN = 3


class Check(NamedTuple):
    fired: bool
    pvalue: float
    finding: str


def run_checks(
    design: Design, raw: Sample, transforms: tuple[Transform, ...], rows: RowNames
) -> pd.DataFrame:
    is_normalised = any(isinstance(transform, LibraryScaling) for transform in transforms)
    checks = {
        "replicates": _replicates(design, rows.replicates),
        "depth": _depth(raw, is_normalised, design.has_panel),
        "batch": _batch(raw),
        "missingness": _missingness(raw, rows.dropped),
    }
    return pd.DataFrame(list(checks.values()), pd.Index(list(checks), name="check"))


def batch_remarks(design: Design, y: IntArray, batch: IntArray, names: pd.Index) -> list[str]:
    """What the alignment of a test set's batches assumed, where that may be wrong."""
    mixes = association.class_mixes(y, batch, len(design.counts))
    first_new = 0 if design.batches is None else len(design.batches)
    present, remarks = np.unique(batch), []
    if len(known := present[present < first_new]):
        remarks.append(
            f"Taken for training batches of the same name: {listing(names[known])}. If they are "
            "other runs, give them other names."
        )
    new = present[present >= first_new]
    if lopsided := [place for place in new if _is_lopsided(mixes[place], design.counts)]:
        remarks.append(
            "A new batch is aligned as if it had the training mix of classes, and that is not so "
            f"of {listing(names[lopsided])}. Its calls and posteriors are pulled toward that mix. "
            "Rely on the AUC within batches, which needs a batch that holds two classes."
        )
    return remarks


def _is_lopsided(mix: IntArray, counts: IntArray) -> bool:
    return (
        np.count_nonzero(mix) == 1
        or association.independence(np.stack([counts, mix])) < PLAINLY_TIED
    )


def _replicates(design: Design, sets: list[IntArray]) -> Check:
    if design.n_replicates is None:
        return Check(False, np.nan, "Replicates were not looked for.")
    if design.n_replicates == 0:
        return Check(False, np.nan, "No replicates were found that a split could part.")
    # Places, not names: those are often patients' ids, and a saved model holds this finding.
    pairs = "; ".join(f"{rows[0] + 1} and {rows[1] + 1}" for rows in sets[:_PAIRS_SHOWN])
    return Check(
        True,
        np.nan,
        f"{design.n_replicates:,} rows are replicates: copies or near-copies of another, such as "
        f"rows {pairs} (counting from 1). Each set was kept in one fold, which leaves "
        f"{design.n_groups:,} independent groups. If they are different subjects, pass "
        "groups=False.",
    )


def _depth(raw: Sample, is_normalised: bool, has_panel: bool) -> Check:
    if not (looks_like_counts(raw.x) or (is_normalised and has_reads(count_cells(raw.x).data))):
        zeros = _zeros(raw)
        if zeros.fired or not is_normalised:
            return zeros
    remedy = "It was removed in every fold."
    if not is_normalised:
        panel = ", with a panel of at least 2 features" if has_panel else ""
        remedy = f'The classifier may have learned that alone: pass preprocess=["counts"]{panel}.'
    depths = row_totals(raw.x) / _observed_shares(raw)
    telling = telling_depths(depths, raw.y)
    if telling is depths:
        return _by_class(raw, depths, "Sequencing depth", "{:,.0f}", remedy)
    widest = quoted(raw.classes[(np.bincount(raw.y, telling) / raw.counts).argmax()])
    finding = f"Sequencing depth is tied to class: it varies most in {widest}. {remedy}"
    return Check(True, association.kruskal_wallis(telling, raw.y), finding)


def _zeros(raw: Sample) -> Check:
    """Reads that were normalised have lost their totals, but their zeros still show the depth."""
    if not may_be_normalised_reads(raw.x):
        return Check(False, np.nan, "The data do not look like sequencing counts.")
    zeros = np.concatenate([(block == 0).mean(axis=1) for _, block in raw.x.row_blocks()])
    shares = zeros / _observed_shares(raw)
    remedy = (
        "If the data are normalised reads, such as TPM or abundances, the classifier may have "
        "learned only sequencing depth. That can be removed from raw counts alone."
    )
    return _by_class(raw, shares, "The share of zeros", "{:.1%}", remedy)


def _observed_shares(raw: Sample) -> FloatArray:
    return np.maximum(1 - _gap_shares(raw), 1 / raw.n_features)


def _gap_shares(raw: Sample) -> FloatArray:
    return np.bincount(raw.x.gaps[0], minlength=len(raw)) / raw.n_features


def _batch(raw: Sample) -> Check:
    if raw.rows.batch is None:
        return Check(False, np.nan, "No batches were given.")
    mixes = association.class_mixes(raw.y, raw.rows.batch, raw.n_classes)
    pvalue = association.independence(mixes)
    if pvalue >= PLAINLY_TIED:
        return Check(False, pvalue, "The batches have much the same mix of classes.")
    accuracy = mixes.max(axis=1).sum() / len(raw)
    finding = (
        f"Batch is tied to class: the batch alone would call {accuracy:.0%} "
        "of rows rightly. So rows were compared only with others of their batch."
    )
    if lone := int(np.sum(np.count_nonzero(mixes, axis=1) == 1)):
        finding += f" {counted(lone, 'batch holds', 'batches hold')} one class, and can show none."
    return Check(True, pvalue, finding)


def _missingness(raw: Sample, dropped: IntArray) -> Check:
    """Of gaps in the features, gaps in the covariates and rows left out: the most tied to class."""
    shares = {"cells": _gap_shares(raw)}
    if raw.rows.covariates is not None:
        shares["covariates"] = np.isnan(raw.rows.covariates).mean(axis=1)
    remedy = "Find out why: the pattern of gaps may itself tell the classes apart."
    found = [
        _by_class(raw, values, f"The share of missing {name}", "{:.1%}", remedy)
        for name, values in shares.items()
        if values.any()
    ]
    if dropped.any():
        found.append(_dropped_rows(raw, dropped))
    none = Check(False, np.nan, "No value is missing.")
    return min(found, key=lambda check: check.pvalue, default=none)


def _dropped_rows(raw: Sample, dropped: IntArray) -> Check:
    pvalue = association.independence(np.stack([raw.counts, dropped]))
    if pvalue >= PLAINLY_TIED:
        return Check(False, pvalue, "Rows with missing values come from all classes alike.")
    shares = dropped / (dropped + raw.counts)
    return Check(
        True,
        pvalue,
        f"Missing values are tied to class: {shares.max():.0%} of the rows of "
        f"{quoted(raw.classes[shares.argmax()])} were left out, and {shares.min():.0%} of "
        f'{quoted(raw.classes[shares.argmin()])}. Consider missing="impute".',
    )


def _by_class(raw: Sample, values: FloatArray, subject: str, form: str, remedy: str) -> Check:
    pvalue = association.kruskal_wallis(values, raw.y)
    if pvalue >= PLAINLY_TIED:
        if (within := association.within_batches(values, raw.y, raw.rows.batch)) < PLAINLY_TIED:
            return Check(True, within, f"{subject} is tied to class within batches. {remedy}")
        return Check(False, pvalue, f"{subject} is much the same in every class.")
    means = np.bincount(raw.y, values) / raw.counts
    ends = (
        f"{form.format(means[k])} in {quoted(raw.classes[k])}"
        for k in (means.argmax(), means.argmin())
    )
    return Check(True, pvalue, f"{subject} is tied to class: {' against '.join(ends)}. {remedy}")
