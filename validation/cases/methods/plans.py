"""What the default classifier infers from the values, and the plan that it shows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.profile import detection_limits, profile
from hdlssstat.preprocess.reads import Form, Reads

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...oracles.tallies import kind_of
from ...oracles.texts import refusal
from ...oracles.witness import Watched
from ...problems import drawn_by_case, frozen_random

case = Catalogue()
_RAW, _SCALED = "sequencing counts", "reads scaled by depth"
_LOST, _PER_LENGTH = "scaled reads whose counts are lost", f"{_SCALED} and length"
_LOG_COUNTS, _LOGGED = f"logarithms of {_RAW}", f"logarithms of {_SCALED}"
_TABLES = drawn_by_case("tables like reads", "Reads in many forms, and look-alikes.")
_AT_LIMITS = drawn_by_case("tables at a limit", "Rows and tables with so many of each value.")
_WORTH, _DEPTHS = 8.0 ** -(np.arange(60) * 7 % 60 / 60), np.geomspace(90, 900, 10)[:, None]


def _deep_reads(random: Any) -> Iterator[tuple[str, np.ndarray, str]]:
    """Filtered to abundant features, so that only their variance shows them to be counts."""
    means = np.outer(random.lognormal(0, 0.3, 20), random.lognormal(3, 2.2, 2000))
    for least, shape in ((20, 10), (20, 100), (60, 100), (15, 4)):
        counts = random.poisson(means * random.gamma(shape, 1 / shape, means.shape))
        counts = counts[:, counts.mean(axis=0) > least]
        name, depths = f"counts above {least}, dispersed by 1/{shape}", counts.sum(axis=1)[:, None]
        yield name, counts, _RAW
        yield f"{name}, logged", np.log2(1 + counts).round(2), _LOG_COUNTS
        yield f"{name}, as voom", np.log2(1e6 * (counts + 0.5) / (depths + 1)), _LOGGED


def _tables() -> Iterator[tuple[str, np.ndarray, str]]:
    """Each with its name, and with what it is by construction."""
    random = frozen_random(38)
    counts = reads(random, random.randint(2000, 6000, 20), 800)
    depths, gain = counts.sum(axis=1, keepdims=True), random.lognormal(0, 0.3, (20, 1))
    per_length = counts / random.lognormal(7, 0.6, 800)
    tpm = 1e6 * per_length / per_length.sum(axis=1, keepdims=True)
    levels = random.lognormal(4.5, 0.8, 800)
    yield "counts", counts, _RAW
    yield "counts with a fraction", counts + 0.5 * np.eye(20, 800, 3) * (depths == depths[0]), _RAW
    yield "estimated counts", counts * np.where(np.arange(800) % 4, 1, 0.93), _RAW
    yield "counts in other units", counts * 0.37, _RAW
    yield "counts with no ones", random.poisson(gain * levels), _RAW
    yield "log counts", np.log2(1 + counts).round(3), _LOG_COUNTS
    yield "percentages", (100 * counts / depths).round(5), _SCALED
    yield "log CPM", np.log2(1 + 1e6 * counts / depths), _LOGGED
    yield "voom", np.log2(1e6 * (counts + 0.5) / (depths + 1)), _LOGGED
    yield "TPM", tpm.round(2), _PER_LENGTH
    yield "log TPM", np.log10(1 + tpm), f"logarithms of {_PER_LENGTH}"
    yield "roots of CPM", np.sqrt(counts / depths), _LOST
    yield "floored CPM", (1e6 * counts / depths).clip(300), _LOST
    yield "whole CPM", np.rint(1e6 * counts / depths), _LOST
    split = np.where(np.arange(800) % 5 < 2, frozen_random(2).uniform(0.5, 1, counts.shape), 1)
    yield "many estimated counts, times ten", 10 * counts * split, _RAW
    yield "4,800 counts", np.tile(counts, 6), _RAW
    yield "log CPM, plus 2", np.log2(2 + 1e6 * counts / depths), _LOGGED
    yield from _deep_reads(random)
    intensities = np.rint(gain * levels * random.lognormal(0, 0.2, (20, 800)))
    noise = random.standard_normal((20, 800))
    small = frozen_random(3).poisson(0.5, (20, 800))
    for name, x in {
        "49 counts": counts[:, :49],
        "whole intensities": intensities,
        "intensities with a floor": intensities.clip(60),
        "spectra": (intensities + random.normal(-40, 30, (20, 800))).clip(0).round(),
        "genotypes with a miscode": np.where(np.eye(20, 800, 799), 9, counts % 3),
        "genotypes beside a measurement": np.c_[counts[:, :59] % 3, counts[:, 60] + 0.5],
        "scores": counts % 6,
        "scores about zero": small.clip(0, 3) - 1.5,
        "small counts, centred in each feature": small - small.mean(axis=0),
        "small counts plus a half": small + 0.5,
        **{f"levels {a} to {b}": a + intensities % (b - a + 1) for a, b in ((0, 1), (1, 5))},
        "pixels": frozen_random(4).randint(0, 256, (20, 200)),
        "calls, with -1 for none": np.where(noise < 0.3, -1, noise),
        "half whole": np.rint(9 + noise) + np.arange(800) % 2 * frozen_random(3).rand(20, 800),
        "rounded normal values": random.normal(8, 1, (20, 800)).round(1),
        "sparse signed scores": noise[:, :150] * (random.rand(20, 150) < 0.2),
        "log intensities": (np.log2(levels) + 0.3 * noise + np.log(gain)).round(2),
        "log ratios": (8 + random.lognormal(-1.4, 0.4, 800) * noise).round(2),
        "floored logarithms": np.log2(intensities.clip(60)).round(2),
        "one variance": np.rint(levels + 50 + 9 * noise),
        "tenfold variance": np.rint(9 * levels + np.sqrt(90 * levels) * noise),
        "half the variance": random.binomial(np.rint(2 * gain * levels).astype(int), 0.5),
    }.items():
        yield name, x, "measurements"
    yield "small counts, less their row's mean", small - small.mean(axis=1, keepdims=True), _LOST


@case("PRE-5", Evidence.CONSTRUCTED, "how each table was made", EXACT, _TABLES)
def recognition(_: Trial) -> Checks:
    """What each table is taken for, and what reads cannot be used for.

    Give every third table as a sparse matrix, and put gaps in the next.
    """
    codes = np.arange(20) % 2
    for number, (name, x, expected) in enumerate(_tables()):
        gappy = np.where(frozen_random(1).rand(*x.shape) < 0.03, np.nan, x)
        own = (x, sparse.csr_array(x), gappy)[number % 3]
        found, cells = hs.AutoClassifier(codes, own, missing="impute").profile, x[x > 0]
        yield Check(name, expected, found.name)
        signs = [np.mean(cells % 1 == 0) > 0.5, name == "whole CPM"]
        yield Check(f"{name}: whole, and rounded", signs, [found.is_whole, found.is_rounded])
    even, tied = (reads(frozen_random(39), 300 + depth * codes, 50) for depth in (0, 600))
    said = refusal(lambda: hs.fit(codes, tied, max_features=1))
    yield Check("one count that is tied to depth is refused", True, "at least 2 features" in said)
    fitted = hs.fit(codes, even, max_features=1, calibrate=False)
    yield Check("one count, with even depths", 1, len(fitted.required_features))
    lost = np.sqrt(reads(frozen_random(40), 300 + 900 * codes, 200) / (300 + 900 * codes[:, None]))
    said = refusal(lambda: hs.fit(codes, lost))
    yield Check("depth that cannot be removed is refused", True, "cannot be removed" in said)
    for name, x in (("count", even), ("logarithm", np.log2(1 + even))):
        said = refusal(partial(hs.fit, codes, np.where(np.eye(20, 50, 49), -0.5, x)))
        yield Check(f"a negative {name} is refused", True, "these data have -0.5." in said)
    said = refusal(partial(Watched(codes, x, "counts").prepared, even))
    yield Check("counts are refused for logarithms", True, "Take the same logarithm" in said)


def _whole_numbers(random: Any, number: int) -> np.ndarray:
    """Their variance is a multiple of their mean plus one of its square. Most then get a flaw."""
    rows, width = random.choice([5, 12, 24]), random.choice([51, 90])
    logs = random.uniform([0, -1.5, -5, -1, -9], [5, 0.5, -1, 3.5, -1])
    level, spread, depth, linear, square = np.exp(logs)
    means = np.outer(random.lognormal(0, depth, rows), level * random.lognormal(0, spread, width))
    variances = (linear if number % 2 else 1) * means + square * means**2
    variances *= random.lognormal(0, number % 3 / 4, width)
    x = np.rint(random.gamma(means**2 / variances, variances / means))
    low, high = np.quantile(x, random.uniform([0, 0.9], [0.12, 1]), method="lower")
    flawed = (
        x.clip(low),
        np.where(x <= low, low * (random.rand(*x.shape) < 0.7), x),
        x.clip(max=high),
        x * (x > level * random.lognormal(-1, 0.5, (rows, 1))),
        np.rint(x / max(1, level / 2)) * (np.arange(width) < random.randint(22, 28)),
        np.where(random.rand(*x.shape) < 0.1, np.nan, x),
    )
    return flawed[number % 11] if number % 11 < len(flawed) else x


@case("PRE-5", Evidence.NAIVE, "each sign of a tally, worked out by itself", EXACT, _TABLES)
def doubtful_tables(_: Trial) -> Checks:
    """Tables that are nearly like counts are taken for counts from the stated limits on.

    Vary the level, depths and variance of tables of 5 to 24 rows. Give some a floor, a ceiling,
    zeros or gaps.
    """
    random = frozen_random(42)
    tables = [_whole_numbers(random, number) for number in range(400)]
    million, first = reads(random, np.full(10, 10**6), 60), np.arange(60) == 0
    tables += [million + missed * first for missed in (0, np.c_[:10] % 2, 1, -30, 30, 31)]
    found = [profile(Matrix(x)).name for x in tables]
    yield Check("what each is taken for", [*map(kind_of, tables)], found)


def _cells(sizes: Any, count: int, rest: Any = np.nan) -> np.ndarray:
    """So many of each value, and then the rest."""
    values = np.repeat(list(sizes), list(sizes.values()))
    return np.r_[values, np.resize(rest, count - len(values))]


def _table(sizes: dict[float, int]) -> np.ndarray:
    """The rest of its 1,000 cells count up from 11, and the rows take turns at the greatest."""
    ordered = _cells(sizes, 1000, np.arange(11, 1000)).reshape(10, 100)
    return np.column_stack([np.roll(column, j) for j, column in enumerate(ordered.T)])


def _few_single_reads() -> np.ndarray:
    """Of 10 rows, 6 have a read of each of the first 23 features, and one has of the next."""
    turn, columns = frozen_random(43).rand(10, 60).argsort(axis=0), np.arange(60)
    rare = turn < np.where(columns == 23, 1, 6)
    return np.where(columns < 24, rare, np.where(turn, 1 + turn % 3, columns))


@case("PRE-5", Evidence.WORKED, "the cells on each side of a limit, counted", EXACT, _AT_LIMITS)
def limits_of_reads(_: Trial) -> Checks:
    """Of two tables on either side of a limit, only the first has the form."""
    counts, tpm = _table({0: 300, 1: 300, 2: 200, 3: 99}), _few_single_reads() * _WORTH / _DEPTHS
    rows, columns = np.indices(counts.shape)
    floored = [_table({1: k, 2: 20, 3: 200, 4: 200}) for k in (70, 71)]
    two_rows = np.where(rows == 0, counts + columns % 3, (rows == 1) & (columns < 9))
    decimals = [np.log2(1 + np.where(columns < k, counts, counts == 1)) for k in (11, 10)]
    blurred = [tpm * np.where(np.arange(60) < k, 1, 1 + np.sin(_DEPTHS) / 3) for k in (54, 53)]
    limits = {
        "any reads": (_RAW, [counts, 0 * counts]),
        "a floor": (_RAW, floored),
        "a floor, logged": (_LOG_COUNTS, [np.log1p(x) for x in floored]),
        "one common value": (_RAW, [_table({0: 50, 1: k, 2: 20}) for k in (70, 71)]),
        "a ceiling": (_RAW, [_table({0: 600, 1: 300, 2: 100 - k, 3: k}) for k in (13, 14)]),
        "a peak of 3": (_RAW, [_table({0: 600, 1: 300, 2: 100 - k, 3: k}) for k in (3, 2)]),
        "ones against nines": (_RAW, [_table({0: 500, 1: k, 9: 20}) for k in (61, 60)]),
        "ones against all": (_RAW, [_table({0: 500, 1: k, 2: 5}) for k in (6, 5)]),
        "negative cells": (_RAW, [_table({-1: k, 1: 400, 2: 300}) for k in (8, 10)]),
        "two rows with reads": (_RAW, [two_rows, two_rows * (rows == 0)]),
        "rows with a unit of 1": (_RAW, [counts * (1 + (rows < k)) for k in (4, 5)]),
        "rows with another unit": (_RAW, [0.37 * counts * (1 + (rows < k)) for k in (0, 1)]),
        "features with decimals": (_LOG_COUNTS, decimals),
        "24 rare features": (_PER_LENGTH, [tpm, tpm[:, 1:]]),
        "features with a unit": (_PER_LENGTH, blurred),
    }
    for name, (form, tables) in limits.items():
        yield Check(name, [True, False], [profile(Matrix(x)).name == form for x in tables])
    # Each row has some zeros, and then counts up from 1.
    x = [_cells({0: 1} | dict.fromkeys(range(1, k + 1), 1), 120) for k in (0, 1, 99, 100)]
    expected = [[0, 1, 1, 2], [1, 1 / 2, 1 / 100, 1 / 101]]
    yield Check("detection limits, and zeros", expected, detection_limits(Matrix(np.array(x))))


@case("PRE-3", Evidence.CONSTRUCTED, "the counts that each was made from", DIRECT, _AT_LIMITS)
def recovery(_: Trial) -> Checks:
    """The counts behind rows that barely show their unit, or their pseudocount."""
    for name, unit, added, sizes in (
        ("half are whole", 0.5, 0, {1: 20, 2: 10, 4: 10}),
        ("two thirds are even", 0.37, 0, {1: 10, 2: 20}),
        ("all are even", 2, 0, {1: 20, 2: 10}),
        ("no reads", 1, 0, {0: 9}),
        ("just enough zeros", 1, 2.3, {0: 10, 1: 30, 2: 5}),
        ("just two zeros", 1, 2.3, {0: 2, 1: 6}),
        ("filtered", 0.37, 0.3, {2: 9, 3: 30, 4: 9}),
        ("filtered, and few", 1, 1, {1: 1, 2: 2, 3: 2}),
    ):
        counts, form = _cells(sizes, 90)[None], Form(2, None, None) if added else Form(unit=None)
        x = Matrix(np.log2(unit * (counts + added)) if added else unit * counts)
        yield Check(name, np.nan_to_num(counts), Reads(form).counts(x).dense())
    # New rows of TPM have few single reads or none, and reads of a feature of the median length.
    counts, worth = np.c_[_few_single_reads(), np.zeros(10)], np.r_[_WORTH, np.median(_WORTH)]
    rare = ({1: 1, 2: 3}, {0.5: 1, 1: 4}, {0: 1}, {0: 1})
    new = np.array([np.r_[_cells(sizes, 24, 0), 1 + np.arange(37) % 3] for sizes in rare])
    tpm = Matrix(counts * worth / _DEPTHS)
    found = Reads.of(profile(tpm).form or Form(), tpm).counts(Matrix(new * worth / _DEPTHS[6:]))
    yield Check("new rows of TPM", new, found.dense())
    counts = reads(frozen_random(44), np.full(9, 900))
    for x, form in ((2 * counts, Form(None, 0, 2)), (np.log2(1 + counts).round(2), Form(2, 1, 1))):
        yield Check("base, pseudocount and unit", True, profile(Matrix(x)).form == form)


@case("PRE-5", Evidence.INVARIANT, "the fit with its stages given as options", EXACT, _TABLES)
def shown_is_run(_: Trial) -> Checks:
    """The plan names what was inferred, and the fit is the one that it describes."""
    codes = np.arange(20) % 2
    counts = reads(frozen_random(41), 500 + 40 * np.arange(20) + 900 * codes)
    for name, x, steps, inferred in (
        ("counts", counts, ["counts"], ["thin", "normalise"]),
        ("logarithms", np.log1p(counts), ["counts"], ["thin", "normalise"]),
        ("genotypes", counts % 3, [], []),
    ):
        default, given = hs.fit(codes, x), hs.fit(codes, x, preprocess=steps)
        reasons = default.plan["why"].str.partition(":")[0]
        yield Check(f"{name}: stages", [*inferred, "method", "calibrate"], default.plan.index)
        yield Check(f"{name}: reasons", ["inferred"] * len(inferred) + ["given"] * 2, reasons)
        yield Check(f"{name}: posteriors", given.predict_proba(x), default.predict_proba(x))
        yield Check(f"{name}: all is given", True, given.plan["why"].str.startswith("given").all())
