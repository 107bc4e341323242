"""Made-up patients with the software's answers, by which an exported test checks itself."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hdlssstat.models.results.new_rows import Intake
from hdlssstat.models.results.training import needed
from hdlssstat.numerics.arrays import FloatArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.libraries import LibraryScaling
from hdlssstat.preprocess.reads import MOST_READS
from hdlssstat.procedure.prediction import NO_CALL
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import raw_columns_by_step

TOLERANCE = 1e-9
_CANDIDATES, _OF_EACH_CALL = 40, 2
# Raw values are sought as _TINY × sinh(t), for t within this of zero.
_TINY, _REACH = 1e-12, 64.0


class CheckRows(NamedTuple):
    inputs: list[list[Any]]  # a list for each of the test's inputs; NaN for a gap
    calls: list[str]  # empty for none
    risks: FloatArray  # (rows, classes)


def check_rows(intake: Intake) -> CheckRows:
    """A few rows of each call, one with a gap, one with a wild value, and a blank one."""
    locked, random = intake.locked, np.random.default_rng(0)
    design = locked.design
    values = _ordinary_values(intake, random)
    values[-3, 0], values[-2, 0], values[-1] = np.nan, 1e9 * (1 + abs(values[-2, 0])), np.nan
    values = np.array([[float(f"{v:.9g}") for v in row] for row in _as_given(intake, values)])
    about: dict[str, Any] = {}
    if design.covariates is not None:
        about["covariates"] = _covariates(intake, random)
    if design.batches is not None and design.site is None:
        about["batch"] = pd.Series(np.resize(design.batches, len(values)))
    if design.missing == "raise":
        intake = replace(intake, locked=replace(locked, design=replace(design, missing="drop")))
    every = np.zeros((len(values), design.features.count))
    every[:, locked.required] = values
    new = intake.read(pd.DataFrame(every, columns=design.features.index), about)
    new = new.without(np.any(np.array(intake.refusals(new, {"allow_shift": True})) != "", axis=0))
    found = intake.predict(new)
    called = new.spread(found.called, NO_CALL)
    is_kept = pd.Series(called).groupby(called).cumcount().to_numpy() < _OF_EACH_CALL
    is_kept[-3:] = True
    inputs = pd.concat([pd.DataFrame(values), *about.values()], axis=1, ignore_index=True)[is_kept]
    return CheckRows(
        [inputs[column].tolist() for column in inputs],
        ["" if k == NO_CALL else design.labels.texts[k] for k in called[is_kept]],
        new.spread(found.posterior, np.nan)[is_kept],
    )


def _ordinary_values(intake: Intake, random: np.random.Generator) -> FloatArray:
    """Amounts that the steps bring near the training means. Each step keeps their order."""
    locked, scale = intake.locked, needed(intake.training.scale)
    fitted, width = locked.fitted, locked.design.features.count
    columns = fitted.rule.columns
    noise = random.normal(size=(_CANDIDATES, len(columns))) * reciprocal(scale.inverse_sd[columns])
    origins = needed(raw_columns_by_step(fitted.preparation, width)[-1])[columns]
    low = np.full(noise.shape, 0.0 if fitted.log or fitted.normalise or intake.units else -_REACH)
    high, raw = np.full(noise.shape, _REACH), np.full((_CANDIDATES, width), 1000.0)
    for _ in range(45):
        middle = (low + high) / 2
        raw[:, origins] = _TINY * np.sinh(middle)
        prepared = fitted.prepare(Rows(Matrix(_as_given(intake, raw))))
        is_above = prepared.x.dense(columns) > scale.centre[columns] + noise
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    return np.where(np.abs(raw) < _TINY, 0, raw)[:, locked.required]


def _as_given(intake: Intake, amounts: FloatArray) -> FloatArray:
    """A model of logged counts takes logarithms, and none that is too large for a count."""
    scaling = intake.locked.fitted.normalise
    if not isinstance(scaling, LibraryScaling):
        return amounts
    possible = np.minimum(amounts, MOST_READS / 2)
    return scaling.reads.form.values(possible, Matrix(possible), np.arange(len(possible)))


def _covariates(intake: Intake, random: np.random.Generator) -> pd.DataFrame:
    """In the order of the test's inputs: numbers, then categories."""
    covariates = needed(intake.locked.design.covariates)
    plain = [name for name in covariates.columns if name not in covariates.levels]
    least, most = needed(intake.training.covariate_ranges)[:, : len(plain)]
    shares = random.integers(0, 11, (_CANDIDATES, len(plain))) / 10
    table = pd.DataFrame(least + shares * (most - least), columns=plain)
    for name, levels in covariates.levels.items():
        table[name] = random.choice(levels, _CANDIDATES)
    return table
