"""Whether the summary's estimate and interval tell the truth: python benchmarks/honesty.py [PART].

Each part is a seeded simulation, in which a large test set gives the fitted rule's true error.
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

import hdlssstat as hs
from hdlssstat.stats.metrics import exact_interval

METHODS = ["auto", "rank", "nsc", "lda", "qda", "distance", "mfa"]


def trial(method, rows, p, shift, seed, with_loo=False):
    """Ten features are shifted. `rows` is for each of two classes."""
    data = hs.simulate.sparse_shift(shift=shift, n=rows, n_test=500, p=p, seed=seed)
    fitted = hs.fit(data.endog, data.exog, method)
    true = fitted.evaluate(data.test_endog, data.test_exog).error_rate
    found = fitted.loo() if with_loo else fitted.error_estimate
    low, high = found.conf_int()
    plain = exact_interval(found.n_errors, found.nobs, 0.05)
    return {
        "method": method,
        "rows": 2 * rows,
        "shift": shift,
        "true": true,
        "estimate": found.error_rate,
        "covers": low <= true <= high,
        "width": (high - low) / (plain[1] - plain[0]),
    }


def trials(settings):
    return pd.DataFrame(Parallel(-1)(delayed(trial)(*setting) for setting in settings))


def cliff(draws=40, p=30):
    """From half a row to five rows a feature, with the neighbours of each point of full rank."""
    sizes = [8, 15, 16, 17, 23, 30, 31, 32, 45, 60, 61, 62, 75]
    found = trials(
        (m, n, p, 0.8, 1000 * n + s) for m in METHODS for n in sizes for s in range(draws)
    )
    means = found.groupby(["rows", "method"])[["true", "estimate"]].mean().unstack()
    print("True error", means["true"].round(3), sep="\n")
    print("Estimate less true error", (means["estimate"] - means["true"]).round(3), sep="\n")


def coverage(draws=50, p=300, with_loo=False):
    """20 to 100 rows, with no signal, a weak one and a strong one."""
    methods = METHODS[1:] if with_loo else METHODS
    grid = [(n, shift) for n in ((10, 20) if with_loo else (10, 20, 50)) for shift in (0, 0.9, 1.6)]
    found = trials(
        (m, n, p, shift, 1000 * place + s, with_loo)
        for m in methods
        for place, (n, shift) in enumerate(grid)
        for s in range(draws)
    )
    for by in ("rows", "shift"):
        print(found.pivot_table("covers", "method", by, margins=True).round(3))
    print(
        "Width, over the binomial interval's:",
        found["width"].agg(["mean", "max"]).round(2).tolist(),
    )


def loo_coverage():
    coverage(with_loo=True)


def tiny(draws=100):
    """Noise, with four rows a class."""
    found = trials((m, 4, 500, 0, s) for m in METHODS for s in range(draws))
    print(found.groupby("method")["estimate"].agg(["mean", "sem"]).round(3))


PARTS = {part.__name__: part for part in (tiny, cliff, coverage, loo_coverage)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        print(f"\n{name}")
        PARTS[name]()
