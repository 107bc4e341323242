"""How often each normality test of a profile rejects at the 5% level: its size and its power.

python benchmarks/diagnostics.py
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import hdlssstat as hs

REPEATS = 400
# The first two have normal data. In the others the profiles are far from their normal limit.
SETTINGS = {
    "normal, p = 1,000": {},
    "normal, shifted and scaled": {"shift": 6, "scale": 1.1},
    "t(5), p = 1,000": {"distribution": "t5"},
    "normal, p = 10": {"p": 10},
    "3 outliers in one class": {"shift": 6, "outliers": 3},
}


def rejections(options, seed):
    data = hs.simulate.location_scale(n_test=0, seed=seed, **options)
    checks = hs.fit(data.endog, data.exog, "rank").diagnostics()
    tests = checks.normality[checks.normality["class"] == "0"]
    names = tests["test"].str.split(":").str[0]
    rates = (tests["pvalue"] < 0.05).groupby([tests["subject"], names], sort=False).mean()
    for subject, box in checks.box_m.items():
        rates[subject, "Box's M"] = box.pvalue < 0.05
    rates["both", "verdict"] = checks.pvalue < 0.05
    return rates.astype(float)


if __name__ == "__main__":
    table = {}
    for name, options in SETTINGS.items():
        draws = Parallel(-1)(delayed(rejections)(options, seed) for seed in range(REPEATS))
        table[name] = pd.Series(np.mean(draws, axis=0), draws[0].index)
    print(pd.DataFrame(table).sort_index(level=0, sort_remaining=False).round(2).to_string())
