"""What, other than biology, could make a result look good."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.errors import DataError
from hdlssstat.inputs.design import Design, RowNames
from hdlssstat.inputs.naming import counted, listing, quoted
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.profile import Profile, detection_limits
from hdlssstat.preprocess.reads import Reads
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.stats.association import (
    SIGNIFICANT,
    Association,
    associations,
    categorical_association,
    centred_ranks,
    class_mixes,
)

CHECK_TITLES = {
    "replicates": "Replicates",
    "depth": "Sequencing depth against class",
    "level": "Row totals against class",
    "limit": "Lowest values against class",
    "batch": "Batch against class",
    "label": "The label among the features",
    "missingness": "Missing values against class",
}
_PAIRS_SHOWN = 3
_PERCENTILE_FEATURES = 100  # with fewer, the first percentile of a row is one feature's value
_AMPLE_CLASS = 5  # in fewer rows, a feature may be constant by chance
# Depth that stays in the data is refused once its AUC is shown to be above this.
_TOLERATED_AUC = 0.6
# They show a detection limit where there is one, but markers among them move them too.
_LOWEST = "The level of a row's lowest values"
_UNCORRECTED = "The classifier may have learned that alone."
_MAY_BE_REAL = "That may be real, or may come from how the samples were handled."


class Check(NamedTuple):
    finding: str
    fired: bool = False
    pvalue: float = np.nan
    auc: float = np.nan


def run_checks(
    design: Design, raw: Sample, rows: RowNames, profile: Profile, procedure: Procedure[Any]
) -> pd.DataFrame:
    """Every row's total and detection limit are tested. The profile only says what they mean."""
    totals, limits = _totals_and_limits(raw, profile)
    removal = "It was removed in every fold."
    is_scaled = procedure.normalise is not None and not profile.is_depth_limited
    if profile.is_rounded or (procedure.thin is None and not is_scaled):
        removal = f"{_UNCORRECTED} {_remedy(profile, design.has_panel)}"
    hint = ' If the values are sequencing counts, pass preprocess=["counts"].'
    is_counted = profile.form is not None or is_scaled
    checks = {
        "replicates": _replicates(design, rows.replicates),
        "depth": Check("The values do not look like sequencing reads."),
        "level": _nuisance(raw, totals, "A row's total", _MAY_BE_REAL + hint * profile.is_whole),
        "limit": _nuisance(raw, limits, _LOWEST, _MAY_BE_REAL),
        "batch": _batch(raw),
        "missingness": _missingness(raw, rows.dropped),
        "label": _label(raw, design.features.index),
    }
    if raw.n_features < _PERCENTILE_FEATURES and not profile.are_reads:
        finding = "A row has too few features to show a detection limit."
        checks["limit"] = checks["limit"]._replace(finding=finding, fired=False)
    if is_counted:
        checks["depth"] = _nuisance(raw, totals, "Sequencing depth", removal)
        checks["level"] = Check("A row's total is its depth.")
        if checks["depth"].fired and checks["limit"].fired:
            finding = f"{_LOWEST} is tied to class, as it follows depth."
            checks["limit"] = checks["limit"]._replace(finding=finding)
    elif profile.is_depth_limited:
        sign = "the share of zeros" if profile.is_rounded else "the detection limit"
        checks["depth"] = _nuisance(raw, limits, f"Sequencing depth, as {sign} shows it,", removal)
        checks["limit"] = Check("A row's lowest values show its depth.")
    table = pd.DataFrame(list(checks.values()), pd.Index(list(checks), name="check"))
    return table[["fired", "pvalue", "auc", "finding"]]


def uncorrected(checks: pd.DataFrame) -> list[str]:
    """The findings of nuisances that were left in the data, and may be all that was learned."""
    return [finding for finding in checks["finding"] if _UNCORRECTED in finding]


def refuse_depth(raw: Sample, profile: Profile) -> None:
    """Raise if the data are reads whose depth tells the classes apart. It will not be removed."""
    if not profile.are_reads:
        return
    totals, limits = _totals_and_limits(raw, profile)
    # The standard error of an AUC near chance, for the smallest class.
    error = np.sqrt((len(raw) + 1) / (12 * raw.counts.min() * (len(raw) - raw.counts.min())))
    bar = _TOLERATED_AUC if profile.form is None else 0
    for found in _tests(raw, limits if profile.form is None else totals):
        is_plain = found.auc > min(bar + special.ndtri(1 - SIGNIFICANT) * error, 0.9)
        if found.pvalue < SIGNIFICANT and is_plain:
            raise DataError(
                f"Sequencing depth alone tells the classes apart (AUC {found.auc:.2f}), and cannot "
                f"be removed from these {profile.name}. {_remedy(profile, True)} To fit the values "
                "as they are, pass preprocess=[]."
            )


def _remedy(profile: Profile, has_panel: bool) -> str:
    if profile.form is None:
        return (
            "Give the counts that these values were computed from. If they are no reads, give all "
            "rows one detection limit: make every value under the highest limit missing."
        )
    if has_panel:
        return 'Give raw counts, with preprocess=["counts"] and a panel of at least 2 features.'
    return 'Pass preprocess=["counts"].'


def _totals_and_limits(raw: Sample, profile: Profile) -> tuple[FloatArray, FloatArray]:
    """Of the counts, where they can be recovered. A total allows for its row's gaps."""
    x = raw.x
    if profile.form is not None:
        amounts = Matrix(profile.form.possible_amounts(x))
        x = Matrix(Reads.of(profile.form, x).counts_of(amounts).by_row.rint())
    sums = np.concatenate([np.nansum(block, axis=1) for _, block in x.row_blocks()])
    totals = sums / np.maximum(1 - _gap_shares(raw), 1 / raw.n_features)
    # Totals that were made equal still differ by rounding.
    scale = np.abs(x.central_row()).sum(where=~np.isnan(x.central_row()))
    is_level = np.ptp(totals) <= 1e-6 * scale
    limits, zeros = detection_limits(x)
    # Rounding makes every row's limit one, and then only its zeros show its depth.
    return (0 * totals if is_level else totals), (zeros if profile.is_rounded else limits)


def _tests(raw: Sample, values: FloatArray) -> list[Association]:
    """With batches, rows are compared within them alone, as they are for the model's AUC."""
    tests = associations(values, raw.y, raw.batch)
    return [each for each in tests if each.kind == "within batches"] or tests


def _nuisance(raw: Sample, values: FloatArray, subject: str, remedy: str, form: str = "") -> Check:
    """The one check of a number that each row has."""
    if np.ptp(values) == 0:
        return Check(f"{subject} is the same in every row.", False, 1.0, 0.5)
    tests = _tests(raw, values)
    found = next((each for each in tests if each.pvalue < SIGNIFICANT), None)
    if found is None:
        return Check(f"{subject} is much the same in every class.", False, *tests[0][1:])
    how = " within batches"
    if found.kind == "spread":
        extremes = np.bincount(raw.y, np.abs(centred_ranks(values))) / raw.counts
        how = f": it varies most in {quoted(raw.classes[extremes.argmax()])}"
    elif found.kind == "level":
        means = np.bincount(raw.y, values) / raw.counts
        form = form or (",.0f" if np.abs(means).min() >= 100 else ".3g")
        ends = (
            f"{means[k]:{form}} in {quoted(raw.classes[k])}" for k in np.argsort(-means)[[0, -1]]
        )
        how = f": {' against '.join(ends)}"
    return Check(f"{subject} is tied to class{how}. {remedy}", True, *found[1:])


def _replicates(design: Design, sets: list[IntArray]) -> Check:
    if design.n_replicates is None:
        return Check("Replicates were not looked for.")
    if design.n_replicates == 0:
        return Check("No replicates were found that a split could part.")
    # Places, not names: those are often patients' ids, and a saved model holds this finding.
    pairs = "; ".join(f"{rows[0] + 1} and {rows[1] + 1}" for rows in sets[:_PAIRS_SHOWN])
    return Check(
        f"{design.n_replicates:,} rows are replicates: copies or near-copies of another, such as "
        f"rows {pairs} (counting from 1). Each set was kept in one fold, which leaves "
        f"{design.n_groups:,} independent groups. If they are different subjects, pass "
        "groups=False.",
        fired=True,
    )


def _label(raw: Sample, names: pd.Index) -> Check:
    """The label itself is refused. A recoding of it cannot be told from a perfect marker."""
    found = names[raw.moments.varying & (raw.moments.within == 0)]
    if len(found) == 0 or raw.counts.min() < _AMPLE_CLASS:
        return Check("No feature looks like a recoding of the label.")
    finding = "never varies within a class. Check that it is not the label, or derived from it."
    return Check(f"{listing(found)} {finding}", fired=True, auc=1.0)


def _gap_shares(raw: Sample) -> FloatArray:
    return np.bincount(raw.x.gaps[0], minlength=len(raw)) / raw.n_features


def _batch(raw: Sample) -> Check:
    if raw.batch is None:
        return Check("No batches were given.")
    mixes = class_mixes(raw.y, raw.batch, raw.n_classes)
    found = categorical_association(mixes)
    if found.pvalue >= SIGNIFICANT:
        return Check("The batches have much the same mix of classes.", False, *found[1:])
    accuracy = mixes.max(axis=1).sum() / len(raw)
    finding = (
        f"Batch is tied to class: the batch alone would call {accuracy:.0%} "
        "of rows rightly. So rows were compared only with others of their batch."
    )
    if lone := int(np.sum(np.count_nonzero(mixes, axis=1) == 1)):
        finding += f" {counted(lone, 'batch holds', 'batches hold')} one class, and can show none."
    return Check(finding, True, *found[1:])


def _missingness(raw: Sample, dropped: IntArray) -> Check:
    """Of gaps in the features, gaps in the covariates and rows left out: the most tied to class."""
    shares = {"cells": _gap_shares(raw)}
    if (covariates := raw.rows.context.covariates) is not None:
        shares["covariates"] = np.isnan(covariates).mean(axis=1)
    remedy = "Find out why: the pattern of gaps may itself tell the classes apart."
    found = [
        _nuisance(raw, values, f"The share of missing {name}", remedy, ".1%")
        for name, values in shares.items()
        if values.any()
    ]
    if dropped.any():
        found.append(_dropped_rows(raw, dropped))
    return min(found, key=lambda check: check.pvalue, default=Check("No value is missing."))


def _dropped_rows(raw: Sample, dropped: IntArray) -> Check:
    found = categorical_association(np.stack([raw.counts, dropped]))
    if found.pvalue >= SIGNIFICANT:
        return Check("Rows with missing values come from all classes alike.", False, *found[1:])
    shares = dropped / (dropped + raw.counts)
    return Check(
        f"Missing values are tied to class: {shares.max():.0%} of the rows of "
        f"{quoted(raw.classes[shares.argmax()])} were left out, and {shares.min():.0%} of "
        f'{quoted(raw.classes[shares.argmin()])}. Consider missing="impute".',
        True,
        *found[1:],
    )
