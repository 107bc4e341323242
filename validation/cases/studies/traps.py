"""The ways in which a study with no signal can seem to have one, and what a test promises.

These are small versions of benchmarks/traps.py and clinical.py, and catch only gross faults.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case, frozen_random
from ..methods.gaps_and_counts import reads

case = Catalogue("PQ")
_Y = np.arange(40) % 2
_SLOW = "the longer simulations of held-out estimates, which are slow"


def _noise(random: Any) -> np.ndarray:
    return random.standard_normal((len(_Y), 200))


def _in_batches(random: Any) -> dict[str, Any]:
    batch = np.where(np.arange(len(_Y)) < 32, _Y, 1 - _Y)
    return {"exog": _noise(random) + _noise(random)[batch], "batch": batch}


def _with_gaps(random: Any) -> dict[str, Any]:
    is_gap = random.uniform(size=(len(_Y), 200)) < 0.1 + 0.3 * _Y[:, None]
    return {"exog": np.where(is_gap, np.nan, _noise(random)), "missing": "impute"}


_TRAPS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "twice the depth": lambda r: {"exog": reads(r, r.randint(800, 1200, len(_Y)) * (1 + _Y))},
    "near-copies": lambda r: {"exog": _noise(r)[np.arange(len(_Y)) % 20] + _noise(r) / 10},
    "80% in their own batch": _in_batches,
    "more gaps": _with_gaps,
    "a panel of five": lambda r: {"exog": _noise(r), "max_features": 5},
}


@case(
    "EST-9",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance("absolute", 0.15, "Three standard errors of a mean of 8 AUCs whose SD is 0.14."),
    drawn_by_case("traps", "8 draws of each trap: two classes of 20 rows in 200 noise features."),
)
def traps(_: Trial) -> Checks:
    """The default classifier finds nothing in depth, replicates, batches, gaps or a panel."""
    for name, draw in _TRAPS.items():
        studies = (draw(frozen_random(seed)) for seed in range(8))
        fits = (hs.fit(_Y, study.pop("exog"), **study) for study in studies)
        yield Check(f"{name}: mean AUC", 0.5, np.mean([fit.cross_validate(3).auc for fit in fits]))


@case(
    "DEC-1 DEC-2",
    Evidence.SIMULATION,
    "the level that was asked for, on 400 new rows",
    Tolerance("absolute", 0.06, "An excess of 0.02, and three standard errors over 25 draws."),
    drawn_by_case(
        "20 cases", "25 draws of two classes of 20 rows; 10 of 100 features are shifted."
    ),
    live_only=_SLOW,
)
def promised_rates(_: Trial) -> Checks:
    """A cut-off's sensitivity and a prediction set's coverage hold on new rows."""
    rates = []
    for seed in range(25):
        data = hs.simulate.sparse_shift(n=20, p=100, shift=0.7, n_test=200, seed=seed)
        truth = np.asarray(data.test_endog)
        options = {"threshold": 1, "positive": truth[0], "sensitivity": 0.9}
        fitted = hs.fit(data.endog, data.exog, "nsc", **options)
        sets = fitted.predict_set(data.test_exog, level=0.9)
        covered = sets.to_numpy()[truth[:, None] == sets.columns.to_numpy()]
        called = fitted.predict(data.test_exog).to_numpy() == truth
        rates.append([called[truth == truth[0]].mean(), covered.mean()])
    yield Check("mean sensitivity and coverage", [0.9, 0.9], np.mean(rates, axis=0))
