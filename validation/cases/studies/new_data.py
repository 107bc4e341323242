"""New rows: the features that they need, and the checks of their scale and cells."""

import warnings
from dataclasses import replace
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
from ...oracles.likeness import NaiveScale, rare_rows
from ...problems import KHAN, WIDE, Data, Problem, drawn_by_case, frozen_random, normal
from .general import refuses
from .printed import THREE_PLACES, figures, note, refusal, says, shows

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


@case("NEW-2", Evidence.CONSTRUCTED, "the change that was made to the rows", EXACT, KHAN)
def another_scale(t: Trial) -> Checks:
    """A table on another scale is refused unless allowed, and an ordinary one is not."""
    fitted = t.fit("nsc", threshold=1)
    yield refuses("antilogarithms", "another scale", lambda: fitted.predict(2**t.new))
    yield refuses("plus 8", "far higher", lambda: fitted.predict(t.new + 8))
    yield refuses("less 8", "far lower", lambda: fitted.evaluate(t.new_y, t.new - 8))
    allowed = fitted.evaluate(t.new_y, t.new + 8, allow_shift=True)
    yield Check("rows flagged when it is allowed", len(t.new), allowed.n_unlike)
    yield Check("ordinary rows flagged", 0, fitted.evaluate(t.new_y, t.new).n_uncalled)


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


@case("NEW-2", Evidence.NAIVE, _LIMITS, EXACT, _LEVELS)
def rows_on_another_scale(t: Trial) -> Checks:
    """A row is flagged from each stated limit on, and the reason names the departure.

    Move a row in five ways, each in 60 steps.
    """
    naive, fitted = NaiveScale(t.x), t.fit("nsc", threshold=0)
    steps = [_departures(t, t.new[:1], amount) for amount in np.linspace(0, 1, 60)]
    for name, rows in zip(_WAYS, np.concatenate(steps, axis=1), strict=True):
        expected = [(*sides[:2], sides.any()) for sides in naive.sides(rows)]
        yield Check(name, expected, [_sides_named(reason) for reason in fitted.unlike(rows)])


@case("NEW-2", Evidence.NAIVE, _LIMITS, EXACT, _LEVELS, _STRAGGLERS)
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


@case("NEW-2", Evidence.CONSTRUCTED, "the change that was made to the rows", EXACT, _LEVELS)
def narrow_tables(t: Trial) -> Checks:
    """With under 100 features and more rows than features, a shifted table is only flagged."""
    for rows, features, is_wide in ((20, 19, 0), (20, 20, 1), (110, 99, 0), (110, 100, 1)):
        x = frozen_random(0).standard_normal((rows, features))
        fitted = hs.fit(np.arange(rows) % 2, x, "nsc", threshold=0)
        message = refusal(partial(fitted.evaluate, np.arange(6) % 2, x[:6] + 9))
        yield Check(f"{rows} rows by {features}: refused", is_wide, "another scale" in message)
    # Of 1,000 features, the summaries read every other one in the order of their spreads.
    for features, expected in ((999, [True, True]), (1000, [True, False])):
        x = np.outer(np.linspace(-1, 1, 12), np.linspace(2, 1, features))
        is_moved = np.arange(features)[::-1] % 2 == [[0], [1]]
        reasons = hs.fit(np.arange(12) // 6, x, "nsc", threshold=0, groups=False).unlike(
            9 * is_moved
        )
        yield Check(f"{features} features, half of them moved", expected, reasons != "")
    fitted = t.fit("lda")
    yield refuses("coordinates too", "another scale", lambda: fitted.transform(t.new + 9))
    nothing = t.fit("nsc", threshold=99).unlike(t.new + 9)
    yield Check("a rule that reads no feature", [""] * len(t.new), nothing)


@case("NEW-2", Evidence.NAIVE, "each training cell's z-score among the others", EXACT, WIDE)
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


@case(
    "NEW-1 PRE-3",
    Evidence.NAIVE,
    "each feature's share in the rule, by its definition",
    THREE_PLACES,
    WIDE,
)
def absent_features(t: Trial) -> Checks:
    """New data that lack features are scored with a warning of how much of the rule is absent."""
    x, new = (pd.DataFrame(rows[:, :6]).add_prefix("V") for rows in (t.x, t.new))
    between = x.groupby(t.codes).transform("mean").var() / x.var()
    screened = between.nlargest(5)
    lacking = list(screened.index[3:])
    for name, steps, share in (
        ("by the share of variance between classes", [], between[lacking].sum() / between.sum()),
        ("after screening", [("screen", 5)], screened[lacking].sum() / screened.sum()),
        ("alike, if a step mixes them", [("pca", 2)], 2 / 6),
    ):
        fitted = hs.fit(t.y, x, "rank", missing="impute", preprocess=steps)
        summary = fitted.evaluate(t.new_y, new.drop(columns=lacking)).summary()
        yield shows(name, (2, round(100 * share, 1)), note(summary, "The new data lack"))
    half = partial(fitted.evaluate, t.new_y, new.iloc[:, :3], allow_shift=True)
    yield refuses("half of the features, even if forced", "50% of the rule", half)


@case("NEW-1 GEN-4", Evidence.CONSTRUCTED, "the rows that were spoilt", EXACT, WIDE)
def rows_left_out(t: Trial) -> Checks:
    """Test rows that lack a feature or a label are counted."""
    new, labels = t.new.copy(), t.new_y.astype(object)
    new[:4, 0], labels[3:6] = np.nan, None
    test = hs.fit(t.y, t.x, "lda", missing="drop").evaluate(labels, new)
    yield Check("rows left out, and rows assessed", [6, len(new) - 6], [test.n_dropped, test.nobs])
    yield Check("which", np.arange(6, len(new)), test.posterior.index)
    yield shows("the summary", 6, note(test.summary(), "Left out"))
    fitted, units = t.fit("lda", missing="drop"), np.arange(len(new)) // 2.0
    units[-1] = np.nan
    grouped = fitted.evaluate(labels, new, groups=units)
    yield Check("with a group missing too", [7, 8], [grouped.n_dropped, grouped.nobs])
    expected = fitted.predict_proba(t.new[6:-1])
    yield Check("their posteriors", expected, grouped.posterior)
    yield Check(
        "groups=False", test.conf_int(), fitted.evaluate(labels, new, groups=False).conf_int()
    )
    yield Check(
        "incomplete rows have no posteriors", [0] * 4, fitted.predict_proba(new[:4]).count(axis=1)
    )
    yield Check("nor typicalities", [0] * 4 + [3], fitted.typicality(new[:5]).count(axis=1))
    yield Check("even alone", [0], fitted.typicality(new[:1]).count(axis=1))
    yield refuses("no row is left", "Every row", lambda: fitted.evaluate(labels[:6], new[:6]))


@case(
    "NEW-3 SUM-2", Evidence.CONSTRUCTED, "the rows that were put among the test rows", EXACT, WIDE
)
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


@case("NEW-3", Evidence.NAIVE, "the chance of a coincidence, by its definition", EXACT, _NOTHING)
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


@case(
    "NEW-3 BAT-2 SUM-2", Evidence.CONSTRUCTED, "the batches that the rows were put in", EXACT, WIDE
)
def batch_remarks(t: Trial) -> Checks:
    """A test set's summary names the batches taken for training ones, or says it has none."""
    names = np.array(["north", "south", "east"])
    fitted = t.fit("nsc", threshold=0, folds=2, batch=names[np.arange(len(t.y)) % 3])
    evaluate = partial(fitted.evaluate, t.new_y, t.new)
    summary = evaluate(batch=names[np.arange(len(t.new)) % 2]).summary()
    taken = note(summary, "Taken for training")
    yield Check("batches named", [1, 1, 0], [f"'{name}'" in taken for name in names])
    yield Check("no note of a missing batch", "", note(summary, "given none"))
    yield says("without batches", note(evaluate().summary(), "given none"), "`batch`")
    yield refuses("an unknown batch", "`adapt`", partial(evaluate, batch="west"))
