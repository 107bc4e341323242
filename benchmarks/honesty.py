"""Whether estimates, intervals, posteriors and warnings tell the truth.

    python benchmarks/honesty.py [PART ...] [--data FOLDER] [--splits N]

In the simulations, a large test set gives the fitted rule's true error. The parts `log_loss` and
`refusals` need real studies under FOLDER: the CompCancer files, NAME_database.txt or the same
gzipped. `refusals` also takes any NAME.npz with arrays `y` and `x`, unless it has several batches.
"""

import argparse
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy import thirds
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import hdlssstat as hs
from hdlssstat.preprocess.impute import Imputation
from hdlssstat.stats.metrics import exact_interval

METHODS = ["auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"]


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
    coverage(draws=20, with_loo=True)


def tiny(draws=100):
    """Noise, with four rows a class."""
    found = trials((m, 4, 500, 0, s) for m in METHODS for s in range(draws))
    print(found.groupby("method")["estimate"].agg(["mean", "sem"]).round(3))


def gappy_noise(kind, seed):
    random, y = np.random.default_rng(seed), np.arange(40) % 2
    x, batch = random.normal(size=(40, 3000)), None
    rate = random.uniform(0, 0.5, (40, 1)) if kind == "uneven rows" else 0.25
    if kind == "batches":
        batch = np.arange(40) // 10
        x += random.normal(size=(4, 3000))[batch]
    x[x < -0.7 if kind == "low values" else random.random(x.shape) < rate] = np.nan
    return y, x, batch


def inner_auc(y, x, batch):
    scores = hs.fit(y, x, "lda", missing="impute", batch=batch)._training.inner_scores
    return roc_auc_score(y, scores[:, 1] - scores[:, 0])


def sharing():
    """The inner folds' AUC on noise, when they share the filling of gaps and when they redo it."""
    found = []
    for kind, seed in product(("even", "uneven rows", "low values", "batches"), range(50)):
        shared = inner_auc(*(data := gappy_noise(kind, seed)))
        with patch.object(Imputation, "is_shared_by_inner_folds", False):
            found.append((kind, shared, inner_auc(*data)))
    table = pd.DataFrame(found, columns=["gaps", "shared", "redone"])
    print(table.eval("difference = shared - redone").groupby("gaps").agg(["mean", "sem"]).round(3))


def study(path):
    """Labels and features, with medians for missing values; None for several cohorts."""
    if path.suffix != ".npz":
        data = hs.read(path, "header")
        return data.endog.to_numpy(str), data.exog.to_numpy()
    with np.load(path) as arrays:
        if "batch" in arrays:
            return None
        x = pd.DataFrame(arrays["x"].astype(float))
        return arrays["y"], x.fillna(x.median()).fillna(0).to_numpy()


def scored(path, splits):
    found = []
    for y, x, truth, new, _ in thirds(*study(path), splits):
        for method in ("nsc", "logistic", "lda", "qda", "distance", "mfa"):
            for calibrate in ("auto", False):
                test = hs.fit(y, x, method, calibrate=calibrate).evaluate(truth, new)
                found.append((method, f"calibrate={calibrate}", test.error_rate, test.log_loss))
    return pd.DataFrame(found, columns=["method", "option", "error", "log loss"])


def log_loss(folder, splits):
    """Means over the CompCancer sets, with a third of each class held out."""
    paths = sorted(folder.rglob("*_database.txt*"))
    found = pd.concat(Parallel(-1)(delayed(scored)(path, splits) for path in paths))
    print(f"{len(paths)} sets, {splits} splits of each")
    print(found.pivot_table(index="method", columns="option").round(3))


def is_refused(fitted, truth, new):
    try:
        fitted.evaluate(truth, new)
    except hs.errors.ShiftError:
        return True
    return False


def checked(path, splits):
    """For rules on all features and on few: the held-out table, whole and one class at a time."""
    data, found = study(path), []
    for y, x, truth, new, _ in thirds(*data, splits) if data else []:
        for threshold in (0, None):
            fitted = hs.fit(y, x, "nsc", threshold=threshold, calibrate=False)
            tables = [truth >= 0, *(truth == k for k in np.unique(truth))]
            refused = sum(is_refused(fitted, truth[rows], new[rows]) for rows in tables)
            flagged = (fitted.unlike(new) != "").sum()
            found.append((path.name, len(tables), refused, len(new), flagged))
    return found


def refusals(folder, splits):
    """Ordinary held-out tables that are refused as shifted, and rows that are flagged."""
    paths = sorted([*folder.rglob("*_database.txt*"), *folder.rglob("*.npz")])
    parts = Parallel(-1)(delayed(checked)(path, splits) for path in paths)
    columns = ["set", "tables", "refused", "rows", "flagged"]
    found = pd.DataFrame([row for part in parts for row in part], columns=columns)
    totals = found.groupby("set").sum()
    print(f"{len(totals)} sets, {splits} splits of each")
    print(totals.query("refused + flagged > 0"), totals.sum(), sep="\n")


SIMULATIONS = {part.__name__: part for part in (tiny, cliff, coverage, loo_coverage, sharing)}
STUDIES = {part.__name__: part for part in (log_loss, refusals)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(SIMULATIONS | STUDIES))
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_args()
    possible = SIMULATIONS | (STUDIES if arguments.data else {})
    if not set(arguments.parts) <= set(possible):
        parser.error(f"The parts are {', '.join(SIMULATIONS)}; with --data, {', '.join(STUDIES)}.")
    for name in arguments.parts or possible:
        print(f"\n{name}")
        if name in STUDIES:
            STUDIES[name](arguments.data, arguments.splits)
        else:
            SIMULATIONS[name]()


if __name__ == "__main__":
    main()
