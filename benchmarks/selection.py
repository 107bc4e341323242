"""Whether q-values control the false discovery rate, and whether a panel's size is well chosen.

python benchmarks/selection.py [q_values | sizes ...] [--draws N]
"""

import argparse
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.metrics import roc_auc_score

import hdlssstat as hs
from hdlssstat.assessment.selection import feature_q_values
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.batches import AlignBatches
from hdlssstat.preprocess.panel import SIZES, panel_path

NOISES = {
    "normal": lambda z, random: z,
    "skewed": lambda z, random: np.exp(1.5 * z),
    "heavy tails": lambda z, random: z + random.standard_t(2, z.shape) / 2,
    "60% zeros": lambda z, random: np.exp(z) * (z > 0.25),
    "95% zeros": lambda z, random: np.exp(z) * (z > 1.645),
    "counts": lambda z, random: random.poisson(np.exp(0.7 * z + random.normal(1, 2, z.shape[1]))),
}
# Class sizes, the shift in standard deviations, and what the rows share.
DESIGNS = {
    "30 + 30": ((30, 30), 1.0, None),
    "10 + 70": ((10, 70), 1.5, None),
    "7 + 13 + 19": ((7, 13, 19), 2.0, None),
    "5 + 5": ((5, 5), 8.0, None),
    "20 + 20 groups": ((20, 20), 1.5, "groups"),
    "30 + 30 in batches": ((30, 30), 1.25, "batch"),
}
FEATURES, SHIFTED, LEVEL = 2000, 40, 0.05


def study(noise, design, shifted, seed):
    """The first features are higher in the first class. Its groups have more rows, too."""
    (counts, shift, shared), random = DESIGNS[design], np.random.default_rng(seed)
    y, options = np.repeat(np.arange(len(counts)), counts), {"groups": False}
    z = random.normal(size=(len(y), FEATURES))
    if shared == "groups":
        groups = np.repeat(np.arange(len(y)), random.integers(1, 4, len(y)) + (y == 0))
        y, options = y[groups], {"groups": groups}
        z = 0.8 * z[groups] + 0.6 * random.normal(size=(len(y), FEATURES))
    if shared == "batch":
        options["batch"] = batch = random.binomial(3, np.where(y == 0, 0.35, 0.65))
        z += 0.5 * random.normal(size=(4, FEATURES))[batch]
    z[y == 0, :shifted] += shift
    return y, NOISES[noise](z, random), options


def discoveries(noise, design, shifted, seed):
    """The false discovery proportion and the power, and the same for plain F tests."""
    y, x, options = study(noise, design, shifted, seed)
    model = hs.Model(y, x, preprocess=None, **options)
    sample = model.sample.prepared([AlignBatches()] if "batch" in options else [])
    pvalues = stats.f_oneway(*(x[y == k] for k in np.unique(y))).pvalue
    plain = stats.false_discovery_control(np.nan_to_num(pvalues, nan=1))
    for q in (feature_q_values(sample), plain if DESIGNS[design][2] is None else None):
        if q is None:
            yield from (np.nan, np.nan)
        else:
            found = q < LEVEL
            yield from (found[shifted:].sum() / max(1, found.sum()), found[:SHIFTED].mean())


def q_values(draws):
    """At q < 0.05, among 2,000 features of which 40, or none, differ."""
    table = {}
    for design, noise in product(DESIGNS, NOISES):
        some, none = (
            np.mean([list(discoveries(noise, design, count, seed)) for seed in range(draws)], 0)
            for count in (SHIFTED, 0)
        )
        table[design, noise] = [*some[:2], none[0], *some[2:], none[2]]
    measures = ["FDR", "power", "FDR if none"]
    return pd.DataFrame(table, [*measures, *(f"F test: {name}" for name in measures)]).T


class Signal(NamedTuple):
    counts: tuple
    p: int
    shifted: int
    shift: float
    correlation: float = 0.0  # within blocks of ten features
    is_skewed: bool = False


SIGNALS = {
    "weak: 50 at 0.4": Signal((50, 50), 1000, 50, 0.4),
    "weak: 30 at 0.5": Signal((30, 30), 500, 30, 0.5),
    "weak: 100 at 0.3": Signal((100, 100), 2000, 100, 0.3),
    "weak: 20 at 0.5": Signal((40, 40), 1000, 20, 0.5),
    "weak: correlated": Signal((50, 50), 1000, 50, 0.45, correlation=0.5),
    "weak: skewed, unequal": Signal((30, 70), 500, 40, 0.45, is_skewed=True),
    "weak: three classes": Signal((30, 30, 30), 500, 60, 0.5),
    "moderate: 2 at 1": Signal((50, 50), 1000, 2, 1.0),
    "moderate: 8 at 0.8": Signal((50, 50), 1000, 8, 0.8),
    "strong: 1 at 3": Signal((30, 30), 1000, 1, 3.0),
    "strong: 3 at 1.5": Signal((50, 50), 1000, 3, 1.5),
    "strong: 30 at 2": Signal((30, 30), 1000, 30, 2.0),
}


def rows_of(signal, counts, random):
    y = np.repeat(np.arange(len(counts)), counts)
    blocks = random.normal(size=(len(y), signal.p // 10)).repeat(10, axis=1)
    x = np.sqrt(1 - signal.correlation) * random.normal(size=blocks.shape)
    x += np.sqrt(signal.correlation) * blocks
    columns = np.arange(signal.shifted) * (signal.p // signal.shifted)
    x[:, columns] += signal.shift * (y[:, None] == np.arange(signal.shifted) % len(counts))
    return y, np.exp(x) if signal.is_skewed else x


def auc(y, log_scores):
    """The mean, over classes, of the AUC against the rest."""
    posterior = special.softmax(log_scores, axis=1)
    return np.mean([roc_auc_score(y == k, posterior[:, k]) for k in np.unique(y)])


def sizes(draws):
    """The AUC on new rows of the size that is chosen, and of the size that is best on average."""
    table = {}
    for name, signal in SIGNALS.items():
        new_y, new = rows_of(signal, [500] * len(signal.counts), np.random.default_rng(draws))
        by_size, chosen = [], []
        for seed in range(draws):
            y, x = rows_of(signal, signal.counts, np.random.default_rng(seed))
            fitted = hs.fit(y, x, max_features="auto", groups=False)
            # A path's first k features, and their rule, are those of max_features=k.
            scores = panel_path(fitted.model.sample, SIZES[-1], None).scores(Matrix(new), SIZES)
            by_size.append([auc(new_y, each) for each in scores])
            chosen.append(len(fitted.required_features))
        means = np.mean(by_size, axis=0)
        own = np.mean(np.array(by_size)[np.arange(draws), SIZES.searchsorted(chosen)])
        table[name] = [
            SIZES[means.argmax()],
            means.max(),
            np.median(chosen),
            own,
            means.max() - own,
        ]
    return pd.DataFrame(table, ["best size", "its AUC", "median size", "AUC", "shortfall"]).T


if __name__ == "__main__":
    parts = {"q_values": q_values, "sizes": sizes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int, default=40)
    arguments = parser.parse_args()
    for part in arguments.parts:
        print(parts[part].__doc__, parts[part](arguments.draws).round(3).to_string(), sep="\n")
