"""Missing values and sequencing counts: the tables that a method is given in their place."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.witness import Witness
from ...problems import Data, Problem, frozen_random, normal

case = Catalogue()


def with_gaps(x: np.ndarray) -> np.ndarray:
    """Every seventh cell is missing, along diagonals."""
    rows, columns = np.indices(x.shape)
    return np.where((rows + 2 * columns) % 7 == 0, np.nan, x)


def _drawn(name: str, description: str, draw: Any) -> Problem:
    """Two classes of 30 rows, and 30 new ones of each. `draw` gets a generator and the classes."""
    codes = np.arange(60) % 2

    def build(_: Any) -> Data:
        random, y = frozen_random(21), np.array(["A", "B"])[codes]
        return Data(y, draw(random, codes), y, draw(random, codes))

    return Problem(name, f"Two classes of 30 rows, and 30 new rows of each. {description}", build)


def _censored(random: Any, codes: np.ndarray) -> np.ndarray:
    shifts = np.outer(2 * codes - 1, np.resize([0.6, -0.6], 40))
    x = np.round(random.standard_normal(shifts.shape) + shifts, 3)
    # The same number of gaps in each row, so that the number says nothing about the class.
    return np.where(x.argsort(axis=1).argsort(axis=1) < 6, np.nan, x)


def _gaps_by_class(random: Any, codes: np.ndarray) -> np.ndarray:
    x = np.round(random.standard_normal((len(codes), 200)), 6)
    return np.where(random.uniform(size=x.shape) < 0.05 + 0.3 * codes[:, None], np.nan, x)


def reads(random: Any, depths: np.ndarray, features: int = 200) -> np.ndarray:
    """Counts with no signal, in libraries of exactly these sizes."""
    shares = 1 / np.arange(1, features + 1)
    return np.array([random.multinomial(n, shares / shares.sum()) for n in depths], np.float64)


_GAPS = normal("complete", (14, 19, 23), 7, seed=20).changed(
    "random gaps", "Classes of 14, 19 and 23 rows in 7 features, with a gap in each row.", with_gaps
)
_CENSORED = _drawn("detection limit", "Of 40 shifted features, a row lacks its 6 least.", _censored)
GAPS_BY_CLASS = _drawn(
    "gaps by class", "Of 200 noise features, 5% are missing in A and 35% in B.", _gaps_by_class
)
_EVEN_DEPTHS = _drawn(
    "even depths",
    "Counts of 200 features with no signal, in libraries of 500 to 3,400 reads in both classes.",
    lambda random, codes: reads(random, 500 + 100 * (np.arange(len(codes)) // 2)),
)
DEPTH_BY_CLASS = _drawn(
    "depth by class",
    "Counts of 200 features with no signal, in libraries of about 600 reads in A and 2,400 in B.",
    lambda random, codes: reads(random, (570 + np.arange(len(codes))) * (1 + 3 * codes)),
)
_FILL = """fill <- function(m, values) ifelse(is.na(m), values[col(m)], m)
medians <- apply(x, 2, median, na.rm = TRUE)
"""


@case("PRE-3", Evidence.R_FORMULA, "median and MASS::lda", DIRECT, _GAPS)
def medians(t: Trial) -> Checks:
    """Gaps take the training median: in training, in new rows, and where a feature is absent."""
    r = t.r(
        _FILL
        + """fit <- MASS::lda(fill(x, medians), y); lacking <- new; lacking[, 3] <- NA
list(posterior = predict(fit, fill(new, medians))$posterior, gaps = sum(is.na(x)),
     lacking = predict(fit, fill(lacking, medians))$posterior)"""
    )
    x, new = (pd.DataFrame(rows).add_prefix("V") for rows in (t.x, t.new))
    fitted = hs.fit(t.y, x.assign(empty=np.nan), "lda", missing="impute")
    yield Check("posteriors", r["posterior"], fitted.predict_proba(new))
    yield Check("one row by itself", r["posterior"][:1], fitted.predict_proba(new[:1]))
    with warnings.catch_warnings(record=True, action="always") as said:
        yield Check("without V2", r["lacking"], fitted.predict_proba(new.drop(columns="V2")))
    yield Check("a warning names V2", True, any("V2" in str(each.message) for each in said))
    notes = " ".join(fitted.summary().notes)
    yield Check("the summary counts the gaps", True, f"filled {r['gaps']:.0f} missing" in notes)
    yield Check("it names the empty feature", True, "no observed value: 'empty'" in notes)


@case("PRE-3", Evidence.R_FORMULA, "min", DIRECT, _CENSORED)
def least_values(t: Trial) -> Checks:
    """Values that were too low to detect take their feature's least value."""
    r = t.r(
        _FILL
        + """least <- apply(x, 2, min, na.rm = TRUE)
list(x = fill(x, least), new = fill(new, ifelse(colSums(is.na(x)) > 0, least, medians)))"""
    )
    witness = Witness()
    fitted = t.fit("rank", missing="impute", preprocess=[witness])
    yield Check("training rows", r["x"], witness.fitted[0])
    yield Check("new rows", r["new"], witness.prepared(fitted, t.new))


@case(
    "PRE-3",
    Evidence.INVARIANT,
    "the classes, which differ in nothing but their gaps",
    Tolerance("absolute", 0.06, "Three standard errors of a difference in SD over 6,000 cells."),
    GAPS_BY_CLASS,
)
def drawn_values(t: Trial) -> Checks:
    """Where one class has more gaps, its rows are left no tamer than the other's."""
    witness = Witness()
    new = witness.prepared(t.fit("rank", missing="impute", preprocess=[witness]), t.new)
    is_gap = np.isnan(t.new)
    yield Check("observed cells", t.new[~is_gap], new[~is_gap])
    yield Check(
        "SD of B's cells, against A's", new[t.new_y == "A"].std(), new[t.new_y == "B"].std()
    )


@case("PRE-4", Evidence.R_FORMULA, "rowSums, median and log1p", DIRECT, _EVEN_DEPTHS)
def library_sizes(t: Trial) -> Checks:
    """Counts are brought to the median training library, and logged."""
    r = t.r(
        """scaled <- function(m) log1p(m / rowSums(m) * median(rowSums(x)))[1:8, ]
list(x = scaled(x), new = scaled(new), deep = scaled(7 * new))"""
    )
    witness = Witness()
    fitted = t.fit("rank", preprocess=["counts", witness])
    yield Check("training rows", r["x"], witness.fitted[0][:8])
    yield Check("new rows", r["new"], witness.prepared(fitted, t.new[:8]))
    yield Check("seven times as deep", r["deep"], witness.prepared(fitted, 7 * t.new[:8]))


@case(
    "PRE-4",
    Evidence.INVARIANT,
    "the classes, which differ in nothing but depth",
    Tolerance("absolute", 0.03, "Four standard errors of a difference in shares of 6,000 cells."),
    DEPTH_BY_CLASS,
)
def thinning(t: Trial) -> Checks:
    """Where depth is tied to class, the deeper class is left with as many zeros as the other."""
    witness = Witness()
    fitted = t.fit("rank", preprocess=["counts", witness])
    for name, rows in (("training", witness.fitted[0]), ("new", witness.prepared(fitted, t.new))):
        shallow, deep = (np.mean(rows[t.y == label] == 0) for label in "AB")
        yield Check(f"{name} rows: B's share of zeros, against A's", shallow, deep)


@case(
    "PRE-4 PAN-1",
    Evidence.INVARIANT,
    "the classes, which differ in nothing but depth",
    Tolerance("absolute", 0.03, "Four standard errors of a difference in shares of 6,000 cells."),
    DEPTH_BY_CLASS,
)
def thinning_a_panel(t: Trial) -> Checks:
    """The same holds of the rows that a panel is fitted to."""
    witness = Witness()
    t.fit("rank", preprocess=["counts", witness], max_features=200, calibrate=False)
    shallow, deep = (np.mean(witness.fitted[0][t.y == label] == 0) for label in "AB")
    yield Check("B's share of zeros, against A's", shallow, deep)


def _first_rows(problem: Problem) -> Problem:
    def build(oracle: Any) -> Data:
        data = problem.build(oracle)
        return replace(data, y=data.y[:20], x=data.x[:20])

    return Problem(f"{problem.name}, 20 rows", f"The first 20 rows of {problem.name}.", build)


@case(
    "PRE-4", Evidence.INVARIANT, "the fit with `preprocess` given", EXACT, _first_rows(_EVEN_DEPTHS)
)
def recognised(t: Trial) -> Checks:
    """The default classifier removes depth from counts and their logarithms, and not genotypes."""
    tables = {
        "counts": (t.x, ["counts"]),
        "logs": (np.log1p(t.x), ["counts"]),
        "0, 1, 2": (t.x % 3, []),
    }
    for name, (x, steps) in tables.items():
        expected = hs.fit(t.y, x, preprocess=steps).predict_proba(x[:5])
        yield Check(f"{name}: posteriors", expected, hs.fit(t.y, x).predict_proba(x[:5]))
