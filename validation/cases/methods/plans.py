"""What the default classifier infers from the values, and the plan that it shows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.profile import profile

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import reads
from ...oracles.tallies import kind_of
from ...oracles.texts import refusal
from ...oracles.witness import Watched
from ...problems import drawn_by_case, frozen_random

case = Catalogue()


def _deep_reads(random: Any) -> Iterator[tuple[str, np.ndarray, str]]:
    """Filtered to abundant features, so that only their variance shows them to be counts."""
    raw, scaled = "sequencing counts", "logarithms of reads scaled by depth"
    means = np.outer(random.lognormal(0, 0.3, 20), random.lognormal(3, 2.2, 2000))
    for least, shape in ((20, 10), (20, 100), (60, 100), (15, 4)):
        counts = random.poisson(means * random.gamma(shape, 1 / shape, means.shape))
        counts = counts[:, counts.mean(axis=0) > least]
        name, depths = f"counts above {least}, dispersed by 1/{shape}", counts.sum(axis=1)[:, None]
        yield name, counts, raw
        yield f"{name}, logged", np.log2(1 + counts).round(2), f"logarithms of {raw}"
        yield f"{name}, as voom", np.log2(1e6 * (counts + 0.5) / (depths + 1)), scaled


def _tables() -> Iterator[tuple[str, np.ndarray, str]]:
    """Each with its name, and with what it is by construction."""
    random, raw = frozen_random(38), "sequencing counts"
    counts = reads(random, random.randint(2000, 6000, 20), 800)
    depths, gain = counts.sum(axis=1, keepdims=True), random.lognormal(0, 0.3, (20, 1))
    per_length = counts / random.lognormal(7, 0.6, 800)
    tpm = 1e6 * per_length / per_length.sum(axis=1, keepdims=True)
    scaled, levels = "reads scaled by depth", random.lognormal(4.5, 0.8, 800)
    yield "counts", counts, raw
    yield "counts with a fraction", counts + 0.5 * np.eye(20, 800, 3) * (depths == depths[0]), raw
    yield "estimated counts", counts * np.where(np.arange(800) % 4, 1, 0.93), raw
    yield "counts in other units", counts * 0.37, raw
    yield "counts with no ones", random.poisson(gain * levels), raw
    yield "log counts", np.log2(1 + counts).round(3), f"logarithms of {raw}"
    yield "percentages", (100 * counts / depths).round(5), scaled
    yield "log CPM", np.log2(1 + 1e6 * counts / depths), f"logarithms of {scaled}"
    yield "voom", np.log2(1e6 * (counts + 0.5) / (depths + 1)), f"logarithms of {scaled}"
    yield "TPM", tpm.round(2), f"{scaled} and length"
    yield "log TPM", np.log10(1 + tpm), f"logarithms of {scaled} and length"
    yield "roots of CPM", np.sqrt(counts / depths), "scaled reads whose counts are lost"
    yield "whole CPM", np.rint(1e6 * counts / depths), "scaled reads whose counts are lost"
    yield from _deep_reads(random)
    intensities = np.rint(gain * levels * random.lognormal(0, 0.2, (20, 800)))
    noise = random.standard_normal((20, 800))
    for name, x in {
        "49 counts": counts[:, :49],
        "whole intensities": intensities,
        "intensities with a floor": intensities.clip(60),
        "spectra": (intensities + random.normal(-40, 30, (20, 800))).clip(0).round(),
        "genotypes with a miscode": np.where(
            np.eye(20, 800) * (depths == depths[0]), 9, counts % 3
        ),
        "scores": counts % 6,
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


@case(
    "PRE-5",
    Evidence.CONSTRUCTED,
    "how each table was made",
    EXACT,
    drawn_by_case("tables like reads", "Tables of 20 rows: reads in many forms, and look-alikes."),
)
def recognition(_: Trial) -> Checks:
    """What each table is taken for, and what reads cannot be used for.

    Give every third table as a sparse matrix, and put gaps in the next.
    """
    codes = np.arange(20) % 2
    for number, (name, x, expected) in enumerate(_tables()):
        gappy = np.where(frozen_random(1).rand(*x.shape) < 0.03, np.nan, x)
        own = (x, sparse.csr_array(x), gappy)[number % 3]
        yield Check(name, expected, hs.AutoClassifier(codes, own, missing="impute").profile.name)
    even, tied = (reads(frozen_random(39), 300 + depth * codes, 50) for depth in (0, 600))
    said = refusal(lambda: hs.fit(codes, tied, max_features=1))
    yield Check("one count that is tied to depth is refused", True, "at least 2 features" in said)
    fitted = hs.fit(codes, even, max_features=1, calibrate=False)
    yield Check("one count, with even depths", 1, len(fitted.required_features))
    lost = np.sqrt(reads(frozen_random(40), 300 + 900 * codes, 200) / (300 + 900 * codes[:, None]))
    said = refusal(lambda: hs.fit(codes, lost))
    yield Check("depth that cannot be removed is refused", True, "cannot be removed" in said)
    said = refusal(lambda: Watched(codes, even - 0.5, "counts"))
    yield Check("a negative count is refused", True, "cannot be negative" in said)


def _whole_numbers(random: Any, number: int) -> np.ndarray:
    """Their variance is a multiple of their mean plus one of its square. Most then get a flaw."""
    rows, width = random.choice([5, 12, 24]), random.choice([50, 90])
    level, spread, depth, linear, square = np.exp(
        random.uniform([0, -1.5, -5, -1, -9], [5, 0.5, -1, 3.5, -1])
    )
    means = np.outer(random.lognormal(0, depth, rows), level * random.lognormal(0, spread, width))
    variances = (linear if number % 2 else 1) * means + square * means**2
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


@case(
    "PRE-5",
    Evidence.NAIVE,
    "each sign of a tally, worked out by itself",
    EXACT,
    drawn_by_case("whole numbers", "Tables of 5 to 24 rows, from counts to rounded measurements."),
)
def doubtful_tables(_: Trial) -> Checks:
    """Tables that are nearly like counts are taken for counts from the stated limits on.

    Vary their level, depths and variance. Give some a floor, a ceiling, zeros or gaps.
    """
    random = frozen_random(42)
    tables = [_whole_numbers(random, number) for number in range(400)]
    million = reads(random, np.full(9, 10**6), 60)
    tables += [million + missed * (np.arange(60) == 0) for missed in (0, 1, -30, 30, 31)]
    found = [profile(Matrix(x)).name for x in tables]
    yield Check("what each is taken for", [*map(kind_of, tables)], found)


@case(
    "PRE-5",
    Evidence.INVARIANT,
    "the fit with the plan's stages given as options",
    EXACT,
    drawn_by_case("three tables", "Counts of unequal depths, their logarithms, and genotypes."),
)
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
