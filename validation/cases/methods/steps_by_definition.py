"""Every cell that imputation, thinning and alignment give, on many small tables."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...oracles import steps
from ...oracles.texts import refusal
from ...oracles.witness import Watched
from ...problems import drawn_by_case, frozen_random

case = Catalogue()
_DEFINITION = "the definition, a row or a feature at a time"
_FORMS: tuple[Any, ...] = (np.asarray, sparse.csr_array)
_GAPPY = drawn_by_case("tables with gaps", "35 tables of 24 rows in 30 features, and new rows.")
_COUNTS = drawn_by_case("tables of counts", "12 tables of 24 libraries, and new libraries.")
_IN_BATCHES = drawn_by_case("tables in batches", "14 tables in batches of 10, 17, 2 and 1 rows.")


def _classes(draw: int) -> np.ndarray:
    return np.resize([0, 1, 1, 0, 1] if draw % 2 else [0, 1, 2, 2, 1, 2], 24)


def _gappy(draw: int) -> tuple[np.ndarray, np.ndarray]:
    """24 training rows and 4 new ones."""
    random, codes = frozen_random(draw), np.resize(_classes(draw), 28)
    x = random.standard_normal((28, 30)) + 0.7 * random.standard_normal((3, 30))[codes]
    chance = 0.05 + draw % 5 * 0.04 * codes[:, None] + draw % 7 * 0.1 * (x < -0.3)
    x[:, 20:] *= random.uniform(size=(28, 10)) < np.linspace(0, 0.7, 10)
    x[random.uniform(size=x.shape) < chance] = np.nan
    # In training, one feature is never seen, one once, one all but once, and four always.
    x[:24, 0], x[:24, [1, 3, 4]] = np.nan, random.standard_normal((24, 3))
    x[1:24, 3] = x[0, 4] = np.nan
    x[:24, -3:] = np.nan_to_num(x[:24, -3:])
    return x[:24].round(3), x[24:].round(3)


@case("PRE-2", Evidence.NAIVE, _DEFINITION, DIRECT, _GAPPY)
def imputation(_: Trial) -> Checks:
    """Medians, least values and draws, in training rows and new ones.

    Tie gaps to class at five strengths, and to low values at seven. Give every third table as a
    sparse matrix. Leave a feature out of the others' new rows.
    """
    for draw in range(35):
        codes, (x, new) = _classes(draw), _gappy(draw)
        if draw % 3:
            fitted = Watched(codes, pd.DataFrame(x).add_prefix("g"), missing="impute")
            rows = fitted.prepared(pd.DataFrame(new).add_prefix("g").drop(columns="g2"))
        else:
            x, new = (np.pad(rows, [(0, 0), (0, 30)]) for rows in (x, new))
            fitted = Watched(codes, sparse.csr_array(x), missing="impute")
            rows = fitted.prepared(sparse.csr_array(new))
        filled = steps.imputer(codes, x)
        expected = np.vstack([filled(x), filled(new, absent=[2] if draw % 3 else [])])
        yield Check(f"table {draw + 1}", expected, np.vstack([fitted.training, rows]))
    # Draws depend on all of a row's gaps, so need every feature. A panel draws only in training.
    even, tied = (
        hs.fit(_classes(draw), _gappy(draw)[0], "nsc", threshold=1, missing="impute")
        for draw in (0, 4)
    )
    surviving = np.flatnonzero(np.ptp(even.params, axis=1))
    yield Check("features required, without draws", surviving, even.required_features)
    yield Check("features required, with draws", np.arange(1, 30), tied.required_features)
    codes, x = _classes(4), _gappy(4)[0]
    panel = hs.fit(codes, x, "lda", missing="impute", max_features=2, calibrate=False)
    means = steps.imputer(codes, x, size=2)(x)[codes == 2].mean(axis=0)
    yield Check("a panel's means", means[panel.means.columns], panel.means.loc[2])
    censored = Watched(_classes(6), _gappy(6)[0], missing="impute").results
    whys = [fitted.plan.loc["impute", "why"] for fitted in (even, tied, panel, censored)]
    found = [["has more gaps" in why, "too low to detect" in why] for why in whys]
    yield Check("uneven gaps, and low ones, in the plan", [[0, 0], [1, 0], [1, 0], [0, 1]], found)


def _libraries(draw: int) -> np.ndarray:
    random, codes = frozen_random(draw), np.resize(_classes(draw), 28)
    depths = random.randint(300, 500, 28) * (1 + [0, 0.08, 0.2, 2][draw % 4] * codes)
    x = reads(random, depths.astype(int), 40)
    x[[5, 26]] *= draw % 3 > 0
    x[7] = x[7] if draw % 3 else np.arange(40) == 0
    x[:, 2::4] *= 1.3 if draw % 5 == 1 else 1
    return np.pad(x, [(0, 0), (0, 30)])


@case("PRE-3", Evidence.NAIVE, f"{_DEFINITION}, and scipy.stats.binom", DIRECT, _COUNTS)
def thinned_counts(_: Trial) -> Checks:
    """Thinned, scaled and logged counts, in training rows and new ones.

    Tie depth to class at four strengths. Give some tables tiny libraries, and some fractions.
    """
    for draw in range(12):
        codes, (x, new), form = _classes(draw), np.split(_libraries(draw), [24]), _FORMS[draw % 2]
        fitted = Watched(codes, form(x), "counts")
        actual = np.vstack([fitted.training, fitted.prepared(form(new))])
        yield Check(f"table {draw + 1}", np.vstack(steps.libraries(codes, x, new)), actual)


def _in_batches(draw: int, batch: np.ndarray, codes: np.ndarray) -> np.ndarray:
    random = frozen_random(draw)
    x = random.standard_normal((len(batch), 12)) + 0.5 * codes[:, None]
    x += 0.4 * random.standard_normal((batch.max() + 1, 12))[batch]
    if draw % 4:
        x = np.exp(x * [0, 0.6, 1, 1.3][draw % 4])
    if draw >= 4:
        x *= random.uniform(size=x.shape) < np.linspace(0.1, 0.7 if draw < 8 else 0.3, 12)
    x[:, 0], x[:, 2], x[:, 3] = 0, 0.3 + batch / 10, np.arange(len(x)) % 10 == 0
    x[batch == 1, -1] = 0 if draw >= 8 else 2
    x[27] = x[28 if draw == 4 else 27]  # a batch without spread
    x = x.round(4)
    if draw == 0:  # within batches, one feature hardly varies, and one only in new rows
        x[:, 4], x[:, 5] = 1 + x[:, 4] / 3e6, np.r_[1, 0, -5, 0][batch] + (np.arange(44) >= 30)
    return x


@case("PRE-4", Evidence.NAIVE, _DEFINITION, DIRECT, _IN_BATCHES)
def alignment(_: Trial) -> Checks:
    """Aligned features that are symmetric or skewed, and full or largely zeros."""
    batch, new_batch = np.repeat(range(4), [10, 17, 2, 1]), np.repeat(range(4), [5, 5, 2, 2])
    for draw in range(14):
        codes, form = np.resize(_classes(draw), 30), _FORMS[draw >= 6]
        x = _in_batches(draw, np.r_[batch, new_batch], np.resize(codes, 44))
        if draw >= 12:  # in training, the mean is once the median, and then exactly 1.5 times
            x = np.resize([1.0, 3, 3, 1] if draw == 12 else [2.0, 2, 2, 6], (44, 10))
        x, new = np.split(x, [30])
        fitted = Watched(codes, form(x), batch=batch)
        actual = np.vstack([fitted.training, fitted.prepared(form(new), batch=new_batch)])
        expected = np.vstack(steps.aligned(codes, x, batch, new, new_batch))
        yield Check(f"table {draw + 1}", expected, actual)
    flat = (np.c_[x, (batch + 1) * (1 + noise * x[:, :9].T).T] for noise in (0, 2e-16))
    exact, rounded = (Watched(codes, each, batch=batch).training for each in flat)
    yield Check("beside features that vary within batches by rounding alone", exact, rounded)
    said = refusal(partial(fitted.prepared, new, batch=9))
    yield Check("an unknown batch is refused", True, "`adapt`" in said)
