"""The limits on gaps, units and wild reference rows, each tried from both sides."""

import warnings
from functools import partial
from itertools import product

import numpy as np

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.gaussian import class_means
from ...oracles.likeness import NaiveUnits
from ...oracles.texts import refusal
from ...problems import normal

case = Catalogue()
_DEFINITION = "the manual's limits, worked out row by row"
_MARKERS = normal("eight markers", (20, 24), 8, seed=75, shift=0.6, new=15)


@case("NEW-1", Evidence.NAIVE, _DEFINITION, EXACT, _MARKERS)
def gaps(t: Trial) -> Checks:
    """A row gets no call once it lacks too much of the rule's weight, or of its features.

    Try every pattern of gaps, after training in which one row lacks 0, 3 or 7 features.
    """
    masks = np.array(list(product((False, True), repeat=8)))
    for lacking in (0, 3, 7):
        x = t.x.copy()
        x[0, :lacking] = np.nan
        filled = np.where(np.isnan(x), np.nanmedian(x, axis=0), x)
        weights = t.counts @ (class_means(t.codes, filled) - filled.mean(0)) ** 2 / filled.var(0)
        shares = np.c_[weights / weights.sum(), np.full(8, 1 / 8)]
        limits = np.clip(np.isnan(x[0]) @ shares + 0.15, 0.4, 0.999)
        reasons = hs.fit(t.y, x, "qda", missing="impute").unlike(np.where(masks, np.nan, t.x[1]))
        expected = (masks @ shares > limits).any(axis=1)
        yield Check(f"after {lacking} gaps", expected, reasons.str.contains("imputed"))


@case("NEW-1 NEW-4", Evidence.NAIVE, _DEFINITION, EXACT, _MARKERS)
def units(t: Trial) -> Checks:
    """Rows, and whole tables, are in other units from the stated limits on; also at a new site.

    Take small amounts, with a loading for each row, and zeros. One feature has five values above
    zero, one has four, and one hardly varies. Scale rows and tables by factors from 1/90 to 90.
    """

    def amounts(z: np.ndarray) -> np.ndarray:
        rows, columns = np.indices(z.shape)
        is_seen = np.where(columns < 2, rows < 5 - columns, (rows + columns) % 4 > 0)
        spread = np.where(columns == 2, 0.01, 0.8)
        return np.exp(spread * (z + np.sin(rows)) - 0.3 * columns) * is_seen

    x, new, factors = amounts(t.x), amounts(t.new), np.geomspace(1 / 90, 90, 150)
    fitted, naive = hs.fit(t.y, x, "lda", preprocess=["log"]), NaiveUnits.of(t.codes, x)
    site = new * np.linspace(3, 9, 8)
    for name, model, limits, rows in (
        ("as fitted", fitted, naive, new),
        ("adapted", fitted.adapt(site, mix="training"), naive.at_site(site), site),
    ):
        scaled = np.vstack(np.multiply.outer(factors, rows[:8]))
        found = model.unlike(scaled).str.contains("times")
        yield Check(f"{name}: rows", [limits.differs([row]) for row in scaled], found)
    for count in (2, 9):
        tables = np.multiply.outer(factors[30:-30:2], new[:count])
        with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
            said = [refusal(partial(fitted.predict, table)) for table in tables]
        yield Check(f"{count} rows", [*map(naive.differs, tables)], ["times" in s for s in said])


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

    for count, spread, (column, rows) in product(
        (8, 30), (0.5, 1.5), ((slice(None), 1), (3, 1), (3, 2))
    ):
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
