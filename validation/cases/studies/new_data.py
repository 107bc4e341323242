"""New rows: the features that they need, and the checks of their scale and cells."""

import warnings
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.likeness import NaiveScale, rare_rows
from ...oracles.texts import figures, note, refusal
from ...problems import WIDE, Data, Problem, drawn_by_case, frozen_random, normal
from .printed import shows

case = Catalogue()
_LIMITS = "the limits on a row's level, spread and distance, by their definitions"
_WAYS = ("moved up", "moved down", "spread more", "spread less", "features exchanged")
_NOTHING = drawn_by_case("whole numbers", "Tables of 12 and 40 rows with few distinct values.")
_LEVELS = normal("one level", (9, 12), 30, seed=56, shift=0.3).changed(
    "features at many levels",
    "Classes of 9 and 12 rows in 30 features, with means from −1.4 to 1.4 and SDs near 0.3.",
    lambda x: x / 5 + np.linspace(-1.4, 1.4, 30),
)


def _with_stragglers(oracle: Any) -> Data:
    data = _LEVELS.build(oracle)
    x = data.x.copy()
    x[0], x[1], x[2], x[3] = x[0] + 0.6, x[1] - 0.6, x[2] * 1.9, x[3] / 5
    return replace(data, x=x)


_STRAGGLERS = Problem(
    "stragglers",
    "The same, with a high, a low, a widely and a narrowly spread row.",
    _with_stragglers,
)


@case("NEW-1", Evidence.R, "pamr.train and pamr.predict", DIRECT, WIDE)
def required(t: Trial) -> Checks:
    """The selected features alone give the whole table's posteriors."""
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
at <- function(type) pamr::pamr.predict(fit, t(new), 1, type = type)
list(kept = at("nonzero") - 1, posterior = at("posterior"))"""
    )
    fitted, kept = t.fit("nsc", threshold=1), r["kept"].astype(int)
    yield Check("features required", kept, fitted.required_features)
    yield Check("posteriors from those alone", r["posterior"], fitted.predict_proba(t.new[:, kept]))
    gappy = np.where(np.isin(np.arange(t.x.shape[1]), kept), t.new, np.nan)
    yield Check("with all others missing", r["posterior"], fitted.predict_proba(gappy))


def _sides_named(reason: str) -> list[int]:
    """The level's and the spread's sides, as a reason words them; and whether it gives any."""
    level = ("far higher" in reason) - ("far lower" in reason)
    return [
        level,
        ("more widely" in reason) - ("less widely" in reason),
        "than in training" in reason,
    ]


def _departures(t: Trial, rows: np.ndarray, amount: float) -> list[np.ndarray]:
    """Rows moved up and down, spread more and less widely, and with their features exchanged."""
    middle, sd = rows.mean(axis=1, keepdims=True), t.x.std(axis=0)
    exchanged = rows + amount * (rows[:, ::-1] - rows)
    spread = [middle + (rows - middle) * factor**amount for factor in (7, 1 / 150)]
    return [rows + 3.6 * amount * sd, rows - 3.6 * amount * sd, *spread, exchanged]


@case("NEW-1", Evidence.NAIVE, _LIMITS, EXACT, _LEVELS)
def rows_on_another_scale(t: Trial) -> Checks:
    """A row is flagged from each stated limit on, and the reason names the departure.

    Move a row in five ways, each in 60 steps.
    """
    naive, fitted = NaiveScale(t.x), t.fit("nsc", threshold=0)
    steps = [_departures(t, t.new[:1], amount) for amount in np.linspace(0, 1, 60)]
    for name, rows in zip(_WAYS, np.concatenate(steps, axis=1), strict=True):
        expected = [(*sides[:2], sides.any()) for sides in naive.sides(rows)]
        yield Check(name, expected, [_sides_named(reason) for reason in fitted.unlike(rows)])


@case("NEW-1", Evidence.NAIVE, _LIMITS, EXACT, _LEVELS, _STRAGGLERS)
def tables_on_another_scale(t: Trial) -> Checks:
    """A wide table is refused once most of its rows, and at least two, pass a stated limit.

    Move a table in five ways, each in 25 steps. Then move only some of its rows.
    """
    naive, fitted = NaiveScale(t.x), t.fit("nsc", threshold=0)

    def compared(name: str, tables: Any) -> Check:
        expected = [(*sides[:2], sides.any()) for sides in map(naive.shared_sides, tables)]
        with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
            found = [_sides_named(refusal(partial(fitted.predict, table))) for table in tables]
        return Check(name, expected, found)

    steps = [_departures(t, t.new[:5], amount) for amount in np.linspace(0, 1, 25)]
    yield from map(compared, _WAYS, np.swapaxes(steps, 0, 1))
    yield compared("four rows, judged one by one", [step[0][:4] for step in steps[::2]])
    shares = ((1, 1), (2, 2), (2, 3), (2, 4), (3, 5), (3, 6), (4, 6))
    yield compared("some rows", [t.new[:n] + 9 * (np.arange(n) < k)[:, None] for k, n in shares])


@case("NEW-1", Evidence.NAIVE, "each training cell's z-score among the others", EXACT, WIDE)
def wild_cell(t: Trial) -> Checks:
    """A cell is wild from its stated limit on, and its row is named, counted and not called.

    Do so too with a far cell in training, above and below, and in a sparse table. The last feature
    varies in one row only, and so has no limit.
    """
    is_kept = (np.add(*np.indices(t.x.shape)) % 3 == 0) | (np.arange(t.x.shape[1]) == 7)
    for name, far, form in (
        ("a high cell", 9, np.array),
        ("a low cell", -14, np.array),
        ("sparse, a high cell", 9, sparse.csr_array),
        ("sparse, a low cell", -14, sparse.csr_array),
        ("ordinary", 0, np.array),
    ):
        x = t.x * (1 if form is np.array else is_kept)
        x[0, 7], x[:, 0], x[:, -1] = x[0, 7] + far, x[:, 0] * 1e-7, np.eye(len(x))[2]
        new, reach = x[3:10].copy(), NaiveScale(x).reach(7)
        new[:4, 7] = x[:, 7].mean() + reach * x[:, 7].std(ddof=1) * np.array(
            [0.999, 1.001, -1.001, -0.999]
        )
        new[4, 0], new[5, -1], new[6, 0] = 1, 1000, -1
        fitted = hs.fit(t.y, form(x), "nsc", threshold=0)
        named = [figures(reason) for reason in fitted.unlike(form(new))]
        yield Check(
            f"{name}: cells named", [-1, 7, 7, -1, 0, -1, 0], [(*found, -1)[0] for found in named]
        )
    for is_forced, counts in ((False, [4, 0]), (True, [0, 4])):
        test = fitted.evaluate(t.y[3:10], new, allow_shift=is_forced)
        yield Check("rows not called, and rows forced", counts, [test.n_uncalled, test.n_unlike])
    for (rows, wild), is_forced in product(((new, 4), (new[4:5], 1)), (False, True)):
        with warnings.catch_warnings(record=True, action="always") as caught:
            called = fitted.predict(rows, allow_shift=is_forced).count()
        yield Check("rows called", len(rows) - (0 if is_forced else wild), called)
        yield Check("warnings", [True], [each.category is UnlikeRowWarning for each in caught])
        expected = (4, 1, 7, 2, 7, 4, 0) if rows is new else (1, 0, 0)
        yield shows("their count, rows and cells", expected, str(caught[0].message))


@case("NEW-1", Evidence.CONSTRUCTED, "the rows that were put among the test rows", EXACT, WIDE)
def training_rows(t: Trial) -> Checks:
    """Training rows in a test set are counted, and evaluating changes nothing."""
    y, x = np.r_[t.new_y, t.y[:4]], np.vstack([t.new, t.x[:4]])
    for name, options in (("all features", {}), ("a panel of three", {"max_features": 3})):
        fitted = t.fit("lda", **options)
        before = fitted.predict_proba(t.new)
        yield Check(f"{name}: among new rows", 0, fitted.evaluate(t.new_y, t.new).n_seen)
        yield Check(f"{name}: with four put in", 4, fitted.evaluate(y, x).n_seen)
        yield Check(f"{name}: in single precision", 4, fitted.evaluate(y, x.astype("f4")).n_seen)
        fitted.evaluate(y, x, groups=np.arange(len(y)) // 2)
        yield Check(f"{name}: posteriors afterwards", before, fitted.predict_proba(t.new))
    yield shows("the summary", (4, 19), note(fitted.evaluate(y, x).summary(), "training rows"))
    yield Check("a rule that reads no feature", 0, t.fit("nsc", threshold=99).evaluate(y, x).n_seen)
    for unit in (1e-12, 1e12):
        fitted = hs.fit(t.y, unit * t.x, "nsc", threshold=0)
        yield Check(f"in units of {unit:g}", 4, fitted.evaluate(y, unit * x).n_seen)
    gappy = np.where(np.add(*np.indices(t.x.shape)) % 9 == 0, np.nan, t.x * (t.x > -1))
    fitted = hs.fit(t.y, gappy, "nsc", threshold=0, missing="impute")
    yield Check("with gaps, and zeros of either sign", 31, fitted.evaluate(t.y, gappy + 0.0).n_seen)
    yield Check("not with zeros for the gaps", 0, fitted.evaluate(t.y, np.nan_to_num(gappy)).n_seen)


@case("NEW-1", Evidence.NAIVE, "the chance of a coincidence, by its definition", EXACT, _NOTHING)
def coincidences(_: Trial) -> Checks:
    """A row that could equal a training row by chance is not counted as one.

    Evaluate on the training rows: in 101 features, with few values that are not zero; and in 1 to
    14 features of whole numbers.
    """
    y = np.arange(12) % 2
    filled = (np.arange(101) - 9 * np.arange(12)[:, None]) % 101
    for values, least in ((0.25, 4), (1, 30)):
        x = values * (filled < least - (np.arange(12) < 5)[:, None])
        fitted = hs.fit(
            y, x, "nsc", threshold=0, standardize=False, groups=False, preprocess=[("pca", 2)]
        )
        yield Check(f"7 rows with {least} values of {values}", 7, fitted.evaluate(y, x).n_seen)
    y, expected, actual = np.arange(40) % 2, [], []
    for width, spread in [*product(range(2, 5), (12, 60, 900)), *product(range(5, 15), [1.2])]:
        x = np.round(spread * frozen_random(width).standard_normal((len(y), width)))
        expected.append(rare_rows(x).sum())
        actual.append(hs.fit(y, x, "lda").evaluate(y, x).n_seen)
    yield Check("rows whose values are rare", expected, actual)
    x = np.arange(20_100.0)[:, None]
    y = np.arange(len(x)) % 2
    test = hs.fit(y, x, "lda").evaluate(y[:4], x[:4], allow_shift=True)
    yield Check("one feature without ties", 4, test.n_seen)
