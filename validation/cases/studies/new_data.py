"""New rows: the features that they need, and the limits on their scale, cells, gaps and units."""

import warnings
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.exported import followed, r_code
from ...oracles.gaussian import class_means
from ...oracles.likeness import NaiveScale, NaiveUnits, telling_rows
from ...oracles.naive import forced_posteriors
from ...oracles.texts import figures, note, refusal
from ...problems import WIDE, drawn_by_case, frozen_random, normal
from ..common import says, shows

case = Catalogue()
_LIMITS = "the limits on a row's level, spread and distance, by their definitions"
_WAYS = ("moved up", "moved down", "spread more", "spread less", "features exchanged")
_NOTHING = drawn_by_case("whole numbers", "Tables of 40 rows with few distinct values.")
_LEVELS = normal("one level", (9, 12), 30, seed=56, shift=0.3).changed(
    "features at many levels",
    "Classes of 9 and 12 rows in 30 features, with means from −1.4 to 1.4 and SDs near 0.3.",
    lambda x: x / 5 + np.linspace(-1.4, 1.4, 30),
)
_THOUSAND = normal("", (9, 12), 1000, seed=56, shift=0.3, new=1).changed(
    "a thousand features", "The same in 1,000 features.", lambda x: x / 5 + np.linspace(-1, 1, 1000)
)
_STRAGGLERS = _LEVELS.changed(
    "stragglers",
    "The same, with a high, a low, a widely and a narrowly spread row at the end.",
    lambda x: np.vstack([x[:-4], x[-4] + 0.6, x[-3] - 0.6, x[-2] * 2.1, x[-1] / 5]),
)
_DEFINITION = "the manual's limits, worked out row by row"
_MARKERS = normal("eight markers", (20, 24), 8, seed=75, shift=0.6, new=15)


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
    spread = ("more widely" in reason) - ("less widely" in reason)
    return [level, spread, "than in training" in reason]


def _departures(t: Trial, rows: np.ndarray, amount: float) -> list[np.ndarray]:
    """Rows moved up and down, spread more and less widely, and with their features exchanged."""
    middle, sd = rows.mean(axis=1, keepdims=True), t.x.std(axis=0)
    exchanged = rows + amount * (rows[:, ::-1] - rows)
    spread = [middle + (rows - middle) * factor**amount for factor in (7, 1 / 150)]
    return [rows + 3.6 * amount * sd, rows - 3.6 * amount * sd, *spread, exchanged]


@case("NEW-1", Evidence.NAIVE, _LIMITS, EXACT, _LEVELS, _THOUSAND)
def rows_on_another_scale(t: Trial) -> Checks:
    """A row is flagged from each stated limit on, and the reason names the departure.

    Move a row in five ways, each in 60 steps.
    """
    naive, fitted = NaiveScale(t.x), t.fit("nsc", threshold=0)
    steps = [_departures(t, t.new[:1], amount) for amount in np.linspace(0, 1, 60)]
    for name, rows in zip(_WAYS, np.concatenate(steps, axis=1), strict=True):
        expected = [(*sides[:2], sides.any()) for sides in naive.sides(rows)]
        yield Check(name, expected, [_sides_named(reason) for reason in fitted.unlike(rows)])


@case("EXP-1", Evidence.INVARIANT, "the fitted model's own risks", DIRECT, _LEVELS)
def exported_limits(t: Trial) -> Checks:
    """Exported with unequal classes, a calibrated rule gives its risks up to the same limits."""
    steps = [_departures(t, t.new[:1], amount) for amount in np.linspace(0, 1, 60)]
    x, new = (pd.DataFrame(r).add_prefix("g") for r in (t.x, np.reshape(steps, (300, -1))))
    fitted = hs.fit(t.y, x, "nsc", threshold=0, calibrate=True)
    expected = forced_posteriors(fitted, new).mask(fitted.unlike(new) != "", -1)
    yield Check("risks, with −1 for none", expected, followed(r_code(fitted), new, {})[1])


@case("NEW-1", Evidence.NAIVE, _LIMITS, EXACT, _LEVELS, _STRAGGLERS)
def tables_on_another_scale(t: Trial) -> Checks:
    """A wide table is refused once most of its rows, and at least two, pass a stated limit.

    Move a table in five ways, each in 70 steps. Then move only some of its rows.
    """
    naive, fitted = NaiveScale(t.x), t.fit("nsc", threshold=0)

    def compared(name: str, tables: Any) -> Check:
        expected = [(*sides[:2], sides.any()) for sides in map(naive.shared_sides, tables)]
        with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
            found = [_sides_named(refusal(partial(fitted.predict, table))) for table in tables]
        return Check(name, expected, found)

    steps = [_departures(t, t.new[:5], amount) for amount in np.linspace(0, 1, 70)]
    yield from map(compared, _WAYS, np.swapaxes(steps, 0, 1))
    yield compared("four rows, judged one by one", [step[0][:4] for step in steps[::5]])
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
        new, reach = x[3:10].copy(), NaiveScale(x).reach(7) * x[:, 7].std(ddof=1)
        new[:4, 7] = x[:, 7].mean() + reach * np.array([0.999, 1.001, -1.001, -0.999])
        new[4, 0], new[5, -1], new[6, 0] = 1, 1000, -1
        fitted = hs.fit(t.y, form(x), "nsc", threshold=0)
        named = [(*figures(reason), -1)[0] for reason in fitted.unlike(form(new))]
        yield Check(f"{name}: cells named", [-1, 7, 7, -1, 0, -1, 0], named)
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

    Evaluate on the training rows: in 100 and 101 features, with few values that are not zero; and
    in 2 to 14 features of whole numbers or halves.
    """
    y, tables = np.arange(40) % 2, dict[str, Any]()
    for width, (value, least) in product((100, 101), ((0.25, 4), (1, 30))):
        filled = (np.arange(width) - 3 * np.arange(40)[:, None]) % width < least - y[:, None]
        tables[f"{least} values of {value}, or one less, in {width}"] = value * filled
    for width, spread in [*product(range(2, 5), (12, 60, 900)), *product(range(5, 15), [1.2])]:
        x = np.round(spread * frozen_random(width).standard_normal((40, width)))
        tables[f"{width} features with an SD of {spread}"] = x + y[:, None] / 2 * (width == 5)
    for name, x in tables.items():
        found = hs.fit(y, x, "lda", groups=False, calibrate=False).evaluate(y, x, allow_shift=True)
        yield Check(name, telling_rows(x).sum(), found.n_seen)
    x = np.arange(20_100.0)[:, None]
    y = np.arange(len(x)) % 2
    test = hs.fit(y, x, "lda").evaluate(y[:4], x[:4], allow_shift=True)
    yield Check("one feature without ties", 4, test.n_seen)


@case("NEW-1", Evidence.NAIVE, _DEFINITION, EXACT, _MARKERS)
def gaps(t: Trial) -> Checks:
    """A row gets no call once it lacks too much of the rule's weight, or of its features.

    Try every pattern of gaps, after training in which one row lacks 0, 3 or 7 of eight features,
    and none or all of five.
    """
    for width, lacking in ((8, 0), (8, 3), (8, 7), (5, 0), (5, 5)):
        x, masks = t.x[:, :width].copy(), np.array(list(product((False, True), repeat=width)))
        x[0, :lacking] = np.nan
        filled = np.where(np.isnan(x), np.nanmedian(x, axis=0), x)
        weights = t.counts @ (class_means(t.codes, filled) - filled.mean(0)) ** 2 / filled.var(0)
        shares = np.c_[weights / weights.sum(), np.full(width, 1 / width)]
        limits = np.clip(np.isnan(x[0]) @ shares + 0.15, 0.4, 2 if lacking == width else 0.999)
        # A constant feature, which the rule does not read, keeps any row from being blank.
        x, new = (np.insert(rows, 0, 1, axis=1) for rows in (x, np.where(masks, np.nan, x[1])))
        reasons = hs.fit(t.y, x, "qda", missing="impute").unlike(new)
        expected = (masks @ shares > limits).any(axis=1)
        yield Check(f"after {lacking} gaps of {width}", expected, reasons.str.contains("imputed"))


@case("NEW-1 NEW-4", Evidence.NAIVE, _DEFINITION, EXACT, _MARKERS)
def units(t: Trial) -> Checks:
    """Rows, and whole tables, are in other units from the stated limits on; also at a new site.

    Take small amounts, with a loading for each row, and zeros. One feature has five values above
    zero, all in one class; one has four; and one hardly varies. Scale rows and tables by factors
    from 1/90 to 90. Of 200 features, every second counts.
    """

    def amounts(z: np.ndarray, y: np.ndarray) -> np.ndarray:
        rows, columns = np.indices(z.shape)
        first = np.where(y == "A", np.cumsum(y == "A"), 9)[:, None]
        is_seen = np.where(columns < 2, first <= 5 - columns, (rows + columns) % 4 > 0)
        spread = np.where(columns == 2, 0.01, 0.5)
        return np.exp(spread * (z + 2 * np.sin(rows)) - 0.3 * columns - 1) * is_seen

    x, new, factors = amounts(t.x, t.y), amounts(t.new, t.new_y), np.geomspace(1 / 90, 90, 150)
    fitted, naive = hs.fit(t.y, x, "lda", preprocess=["log"]), NaiveUnits.of(t.codes, x)
    site, wide = new * np.linspace(3, 9, 8), np.tile(x, 25)
    many = hs.fit(t.y, wide, "nsc", threshold=0, preprocess=["log"], groups=False)
    for name, model, limits, rows in (
        ("as fitted", fitted, naive, new),
        ("adapted", fitted.adapt(site, mix="training"), naive.at_site(site), site),
        ("200 features", many, NaiveUnits.of(t.codes, wide), wide[:2]),
    ):
        scaled = np.vstack(np.multiply.outer(factors, rows[:8]))
        found = model.unlike(scaled).str.contains("times")
        yield Check(f"{name}: rows", [limits.differs([row]) for row in scaled], found)
    for count in (1, 2, 9):
        tables = np.multiply.outer(factors[:: 20 if count == 1 else 3], new[:count])
        with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
            said = ["times" in refusal(partial(fitted.predict, table)) for table in tables]
        expected = [count > 1 and naive.differs(table) for table in tables]
        yield Check(f"tables of {count}", expected, said)
    yield says("a failed assay", fitted.unlike(0 * new[:1]).iloc[0], "every value is zero")


@case("NEW-4", Evidence.NAIVE, _DEFINITION, EXACT, _MARKERS)
def wild_reference_rows(t: Trial) -> Checks:
    """Adapting does without a wild reference row, and gives a lone wild cell its column's median.

    Put the row or the cell just within its limit and just beyond, at sites of several sizes and
    spreads. Then give a second row the same cell, which is then no longer lone.
    """
    fitted, sd = hs.fit(t.y, t.x / 9, "lda"), t.x.std(axis=0, ddof=1) / 9

    def are_alike(*cohorts: np.ndarray) -> bool:
        sites = (fitted.adapt(rows, mix="training") for rows in cohorts)
        return np.allclose(*(site.predict_proba(cohorts[0][2:]) for site in sites))

    places = (slice(None), 1), (3, 1), (3, 2)
    for count, spread, (column, rows) in product((8, 30), (0.5, 1.5), places):
        x = spread * t.new[:count] / 9 + np.arange(8)
        x[:rows, column] = 1e6
        middle = np.median(x, axis=0)
        usual = max(0.8, np.median((np.abs(x - middle) / sd).mean(axis=1)))
        limit = 50 * usual if column == 3 else max(4 * usual, count**0.5)
        found = []
        for share in (0.99, 1.01):
            x[:rows, column] = (middle + share * limit * sd)[column]
            found.append(are_alike(x, np.where(x > middle + 30 * sd, middle, x)[column != 3 :]))
        kind = "a row" if column != 3 else f"a cell in {rows}"
        yield Check(f"{kind} of {count} rows, spread by {spread}", [False, rows == 1], found)
