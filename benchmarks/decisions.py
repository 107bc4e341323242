"""How often cut-offs meet their targets in new patients, over simulated studies.

python benchmarks/decisions.py [studies]
"""

import sys

import numpy as np
import pandas as pd

import hdlssstat as hs

METHODS = {"auto": {}, "panel": {"max_features": 5}} | {m: {"method": m} for m in ("nsc", "lda")}
AIMS = {
    "confidence 0.9": {"sensitivity": 0.9, "confidence": 0.9},
    "grey zone": {"sensitivity": 0.9, "specificity": 0.9},
}


def cohort(random, each):
    y, x = np.repeat(["case", "control"], each), random.normal(size=(2 * each, 100))
    x[:each, :6] += 0.7
    return y, x


def study(seed, options):
    """The shares of new cases that are not ruled out, and of new controls not called cases."""
    random = np.random.default_rng(seed)
    res = hs.fit(*cohort(random, 50), positive="case", **options)
    y, x = cohort(random, 1500)
    calls = res.predict(x).astype(str).to_numpy()
    return np.mean(calls[y == "case"] != "control"), np.mean(calls[y == "control"] != "case")


def main(studies):
    rows = {}
    for aim, targets in AIMS.items():
        for name, options in METHODS.items():
            kept, passed = np.array([study(seed, options | targets) for seed in range(studies)]).T
            rows[aim, name] = kept.mean(), passed.mean(), np.mean(kept >= 0.9)
    columns = ["sensitivity", "specificity", "studies that reach 0.9"]
    print(pd.DataFrame(rows, index=columns).T.round(3))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
