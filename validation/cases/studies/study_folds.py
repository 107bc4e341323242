"""Held-out estimates with the options of a study, against fitting afresh."""

import warnings
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import frozen_random, normal
from ..methods.batches import batches_of, shifted
from ..methods.gaps_and_counts import reads, with_gaps
from .covariates import clinical
from .resampling import AFRESH

case = Catalogue()
_STUDY = normal("small study", (8, 10), 12, seed=34, shift=0.5)
_CENTROIDS = {"method": "nsc", "threshold": 0.3, "folds": 3}


def _left_out(t: Trial, x: np.ndarray, by_row: dict[str, Any], **options: Any) -> Checks:
    """`by_row` holds the options that have a value for each row."""

    def fit(rows: np.ndarray) -> Any:
        given = {name: values[rows] for name, values in by_row.items()}
        return hs.fit(t.y[rows], x[rows], priors=list(t.prior), **given, **options)

    held, units = fit(np.ones(len(x), bool)).loo(), by_row.get("groups", np.arange(len(x)))
    posteriors, calls = np.empty((len(x), 2)), np.empty(len(x), bool)
    for own in (units == unit for unit in np.unique(units)):
        fitted = fit(~own)
        about = {name: values[own] for name, values in by_row.items() if name != "groups"}
        if "batch" in about and not np.isin(about["batch"], by_row["batch"][~own]).any():
            del about["batch"]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The model was fitted with batches")
            posteriors[own] = fitted.predict_proba(x[own], allow_shift=True, **about)
            calls[own] = fitted.predict(x[own], allow_shift=True, **about) == "B"
    yield Check("posteriors", posteriors, held.posterior)
    yield Check("calls", calls, held.predicted == "B")


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def imputation(t: Trial) -> Checks:
    """Leave-one-out with imputation."""
    return _left_out(t, with_gaps(t.x), {}, missing="impute", **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def counts(t: Trial) -> Checks:
    """Leave-one-out with counts whose depth is tied to class."""
    x = reads(frozen_random(0), (900 + 20 * np.arange(len(t.y))) * (1 + t.codes), 60)
    return _left_out(t, x, {}, preprocess=["counts"], **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def batches(t: Trial) -> Checks:
    """Leave-one-out with batches."""
    batch = batches_of(t.codes)
    return _left_out(t, shifted(t.x, batch), {"batch": batch}, **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def batches_as_groups(t: Trial) -> Checks:
    """Each batch left out as a group, and so scored as an average batch."""
    batch = np.arange(len(t.y)) % 3
    by_row = {"batch": batch, "groups": batch}
    return _left_out(t, shifted(t.x, batch), by_row, max_features=3, **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def covariates(t: Trial) -> Checks:
    """Leave-one-out with covariates."""
    return _left_out(t, t.x, {"covariates": clinical(t.y, 1)}, **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def cutoff(t: Trial) -> Checks:
    """Leave-one-out with a cut-off."""
    return _left_out(t, t.x, {}, positive="A", sensitivity=0.85, **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def panel(t: Trial) -> Checks:
    """Leave-one-out with a panel for a given rule."""
    return _left_out(t, t.x, {}, max_features=3, **_CENTROIDS)


@case("EST-7", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def all_together(t: Trial) -> Checks:
    """Each group left out, with gaps, batches, covariates, a panel and a cut-off together."""
    batch = batches_of(t.codes)
    by_row = {"batch": batch, "covariates": clinical(t.y, 1), "groups": np.arange(len(t.y)) // 2}
    options = {"missing": "impute", "max_features": "auto", "positive": "B", "specificity": 0.7}
    return _left_out(t, with_gaps(shifted(t.x, batch)), by_row, **options)
