"""The accuracy study: our methods and their peers, on simulations and on real data.

    python benchmarks/accuracy.py [DATA_FOLDER] [--methods auto,pamr] [--out FOLDER]

DATA_FOLDER holds the CompCancer files, NAME_database.txt or the same gzipped. Results are kept in
--out, one file for each method and problem, and a run does only those that are missing there.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from peers import OURS, PEERS, WITHOUT_PROBABILITIES
from sklearn import datasets

import hdlssstat as hs
from hdlssstat.stats.metrics import calibration_error

PAPER = {
    name: partial(hs.simulate.scenario, name)
    for name in (*hs.simulate.SCENARIOS, *hs.simulate.OUTLIER_SCENARIOS)
}
SIMULATIONS = PAPER | {
    "sparse-shift": hs.simulate.sparse_shift,
    "shape": hs.simulate.shape,
    "networks": hs.simulate.networks,
}
ORDINARY = ("iris", "wine", "breast_cancer")
REPEATS, PEER_REPEATS = 100, 20


def simulated(name, repeats):
    for seed in range(repeats):
        data = SIMULATIONS[name](seed=seed)
        x, new = (values.reshape(len(values), -1) for values in (data.exog, data.test_exog))
        yield data.endog, x, data.test_endog, new


def thirds(labels, x, repeats=10):
    """Fixed splits, each holding out a third of every class."""
    y = np.unique(labels, return_inverse=True)[1]
    random = np.random.RandomState(2008)
    for _ in range(repeats):
        classes = (random.permutation(np.flatnonzero(y == k)) for k in range(y.max() + 1))
        held = np.concatenate([rows[: max(1, round(len(rows) / 3))] for rows in classes])
        test = np.isin(np.arange(len(y)), held)
        yield y[~test], x[~test], y[test], x[test]


def splits(problem, repeats):
    if isinstance(problem, Path):
        data = hs.read(problem, "header")
        return thirds(data.endog.to_numpy(str), data.exog.to_numpy())
    if problem in ORDINARY:
        x, y = getattr(datasets, f"load_{problem}")(return_X_y=True)
        return thirds(y, x, repeats)
    return simulated(problem, repeats)


def measure(method, problem, file):
    warnings.simplefilter("ignore")  # the peers' convergence warnings
    classify = (OURS | PEERS)[method]
    parts = splits(problem, REPEATS if method in OURS else PEER_REPEATS)
    pairs = [(truth, classify(y, x, new)) for y, x, truth, new in parts]
    truth, posterior = map(np.concatenate, zip(*pairs, strict=True))
    figures = dict.fromkeys(["error", "log loss", "calibration error"], np.nan)
    if np.isfinite(posterior).all():
        figures["error"] = np.mean(posterior.argmax(axis=1) != truth)
        if method not in WITHOUT_PROBABILITIES:
            right = posterior[np.arange(len(truth)), truth]
            figures["log loss"] = -np.log(np.maximum(right, 1e-15)).mean()
            figures["calibration error"] = calibration_error(truth, posterior)
    pd.Series(figures).to_json(file)


def on_noise(method, rows, seed):
    x = np.random.default_rng(seed).normal(size=(rows, 500))
    return hs.fit(np.arange(rows) % 2, x, method).error_estimate.error_rate


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--methods", type=lambda text: text.split(","))
    parser.add_argument("--out", type=Path, default=Path("build/accuracy"))
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    paths = sorted(arguments.data.rglob("*_database.txt*")) if arguments.data else []
    if arguments.data and not paths:
        parser.error(f"{arguments.data} holds no file named NAME_database.txt.")
    real = dict(sorted((path.name.split("_database")[0], path) for path in paths))
    problems = {name: name for name in (*SIMULATIONS, *ORDINARY)} | real
    arguments.out.mkdir(parents=True, exist_ok=True)
    files = {
        (method, name): arguments.out / f"{method} on {name}.json"
        for method in arguments.methods or OURS | PEERS
        for name in problems
    }
    Parallel(arguments.jobs, verbose=1)(
        delayed(measure)(method, problems[name], file)
        for (method, name), file in files.items()
        if not file.exists()
    )
    found = pd.DataFrame(
        {key: pd.read_json(file, typ="series", convert_dates=False) for key, file in files.items()}
    ).T
    errors = found["error"].unstack(0, sort=False)
    errors.loc["mean of the ten"] = errors.loc[list(hs.simulate.SCENARIOS)].mean()
    show("Test error", errors)
    noise = {
        (method, rows): Parallel(arguments.jobs)(
            delayed(on_noise)(method, rows, seed) for seed in range(REPEATS)
        )
        for method in ("auto", "nsc")
        for rows in (20, 60)
    }
    show("The summary's error on noise", pd.DataFrame(noise).agg(["mean", "sem"]))
    if real:
        by_set = found[found.index.isin(real, level=1)].groupby(level=0, sort=False)
        means = by_set.mean().assign(sets=by_set["error"].count())
        show("Means over the real sets", means.sort_values("error"))


if __name__ == "__main__":
    main()
