"""Studies in which something other than biology can separate the classes.

python benchmarks/traps.py [PART] [--method NAME] [--draws N] [--trap NAME]
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import hdlssstat as hs

ROWS, FEATURES, SHIFTED = 60, 1000, 40
METHODS = ["auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"]


def effect(y, signal):
    """The first features move apart by `signal`, half of them each way."""
    columns = np.arange(FEATURES)
    return np.outer(y - 0.5, signal * (columns < SHIFTED) * (-1) ** columns)


def depth(random, signal, trapped):
    """Shallow counts, with one class sequenced twice as deep."""
    y, level = np.arange(ROWS) % 2, random.lognormal(0, 1, FEATURES)
    library = (2.0**y if trapped else 1) * random.lognormal(0, 0.2, ROWS)
    return y, random.poisson(np.outer(library, level) * np.exp(0.7 * effect(y, signal))), {}


def in_form(name, convert):
    """The trap of depth, with the counts in another form."""

    def trap(random, signal, trapped):
        y, counts, options = depth(random, signal, trapped)
        return y, convert(counts.astype(float), random.lognormal(7.5, 0.7, FEATURES)), options

    trap.__name__ = name
    return trap


def per_million(values):
    return 1e6 * values / values.sum(axis=1, keepdims=True)


def centred_log_ratios(counts, _):
    return np.log1p(counts) - np.log1p(counts).mean(axis=1, keepdims=True)


READS = [
    depth,
    in_form("nearly_whole", lambda counts, lengths: counts * np.where(lengths > 3000, 0.9, 1)),
    in_form("proportions", lambda counts, _: per_million(counts) / 1e6),
    in_form("log_cpm", lambda counts, _: np.log2(1 + per_million(counts)).round(3)),
    in_form("tpm", lambda counts, lengths: per_million(counts / lengths).round(2)),
    in_form("log_tpm", lambda counts, lengths: np.log2(1 + per_million(counts / lengths))),
    in_form("log_ratios", centred_log_ratios),
]


def copies(random, signal, trapped):
    """Each of 30 subjects is measured three times, with noise of SD 0.2, or else once."""
    y = np.arange(ROWS // 2) % 2
    x = random.normal(size=(len(y), FEATURES)) + effect(y, 1.25 * signal)
    subject = np.repeat(np.arange(len(y)), 3 if trapped else 1)
    return y[subject], x[subject] + 0.2 * random.normal(size=(len(subject), FEATURES)), {}


def batch(random, signal, trapped):
    """Two batches that differ in every feature, with 80% of each from one class."""
    site, place = np.divmod(np.arange(ROWS), ROWS // 2)
    y = np.where(place < 0.8 * ROWS / 2, site, 1 - site)
    x = random.normal(size=(ROWS, FEATURES)) + effect(y, signal)
    if not trapped:
        return y, x, {}
    return y, x + 0.5 * random.normal(size=(2, FEATURES))[site], {"batch": site}


def small_batches(random, signal, trapped):
    """15 batches of four rows, each three parts one class."""
    site, place = np.divmod(np.arange(ROWS), 4)
    y = (site + (place == 0)) % 2
    x = random.normal(size=(ROWS, FEATURES)) + effect(y, signal)
    return (
        (y, x + random.normal(size=(15, FEATURES))[site], {"batch": site})
        if trapped
        else (y, x, {})
    )


def gaps(random, signal, trapped, shares=(0.3, 0.3)):
    """30% of the cells are missing."""
    y = np.arange(ROWS) % 2
    x = random.normal(size=(ROWS, FEATURES)) + effect(y, signal)
    if trapped:
        x[random.random(x.shape) < np.array(shares)[y, None]] = np.nan
    return y, x, {"missing": "impute"}


def uneven_gaps(random, signal, trapped):
    """20% of the cells are missing in one class, and 40% in the other."""
    return gaps(random, signal, trapped, (0.2, 0.4))


TRAPS = [*READS, copies, batch, small_batches, gaps, uneven_gaps]


def held_out(trap, method, signal, trapped, seed):
    y, x, options = trap(np.random.default_rng(seed), signal, trapped)
    if trap in READS and method != "auto":
        options["preprocess"] = ["counts"]
    found = hs.fit(y, x, method, **options).error_estimate
    return {"trap": trap.__name__, "trapped": trapped, "auc": found.auc, "error": found.error_rate}


def run(function, settings):
    return pd.DataFrame(Parallel(-1)(delayed(function)(*setting) for setting in settings))


def null(method, draws):
    """The summary's AUC when there is no signal."""
    found = run(held_out, ((t, method, 0, True, s) for t in TRAPS for s in range(draws)))
    return found.groupby("trap", sort=False)["auc"].agg(["mean", "sem"])


def signal(method, draws, size=1.0):
    """The summary's error with a real signal, with the trap and without."""
    cases = ((t, method, size, on, s) for t in TRAPS for on in (False, True) for s in range(draws))
    table = run(held_out, cases).pivot_table("error", "trap", "trapped", sort=False)
    return table.assign(rise=table[True] - table[False])


def covariate_loss(method, seed):
    random, y = np.random.default_rng(seed), np.arange(560) % 2
    x, marker = random.normal(size=(len(y), 5000)), pd.DataFrame({"marker": 2.0 * y})
    marker += random.normal(size=marker.shape)
    fitted = hs.fit(y[:ROWS], x[:ROWS], method, covariates=marker[:ROWS])
    test = fitted.evaluate(y[ROWS:], x[ROWS:], covariates=marker[ROWS:].reset_index(drop=True))
    cases, controls = (marker["marker"].to_numpy()[ROWS:][y[ROWS:] == k] for k in (1, 0))
    alone = np.mean(cases[:, None] > controls)
    held = -fitted.added_value.loc["auc", "difference"]
    return {"method": method, "test set": alone - test.auc, "held out": held}


def covariate(method, draws):
    """The AUC that 5,000 noise features take from a covariate whose own AUC is 0.92."""
    found = run(covariate_loss, ((m, s) for m in METHODS for s in range(draws)))
    return found.groupby("method", sort=False).mean()


PARTS = {part.__name__: part for part in (null, signal, covariate)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--method", default="auto", choices=METHODS)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--trap", choices=[trap.__name__ for trap in TRAPS])
    given = parser.parse_args()
    TRAPS = [trap for trap in TRAPS if given.trap in (None, trap.__name__)]
    for name in given.parts:
        print(name, PARTS[name](given.method, given.draws).round(3), sep="\n", flush=True)
