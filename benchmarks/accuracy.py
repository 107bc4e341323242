"""The accuracy study: our methods and their peers, on simulations and on real data.

    python benchmarks/accuracy.py [DATA ...] [--methods auto,pamr] [--out FOLDER] [--no-simulations]

DATA are files or folders of them: CompCancer's NAME_database.txt, or the same gzipped; and NAME.npz
with arrays `x`, `y` and perhaps `groups`, such as further.py writes. On NAME.npz the peers get
logarithms where a careful user would take them. Results are kept in --out, one file for each method
and problem, and a run does only those that are missing there.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from peers import OURS, PEERS, WITHOUT_PROBABILITIES, filled, prepared
from sklearn import datasets

import hdlssstat as hs
from hdlssstat.stats.metrics import calibration_error


def spectra(seed, rows=60, test_rows=300):
    """A faint narrow band in one class, under broad bands, a baseline and a gain that all vary."""
    random, axis = np.random.default_rng(seed), np.linspace(0, 1, 1000)
    y = np.arange(rows + test_rows) % 2
    bands = np.exp(-(((axis - random.random((15, 1))) / 0.04) ** 2) / 2)
    x = random.normal(1, 0.3, (len(y), 17)) @ np.vstack([bands, axis, np.ones(len(axis))])
    x += np.outer(y, 0.03 * np.exp(-(((axis - 0.5) / 0.015) ** 2) / 2))
    x = x * random.normal(1, 0.1, (len(y), 1)) + random.normal(0, 0.002, x.shape)
    return hs.datasets.Dataset(y[:rows], x[:rows], y[rows:], x[rows:])


PAPER = {
    name: partial(hs.simulate.scenario, name)
    for name in (*hs.simulate.SCENARIOS, *hs.simulate.OUTLIER_SCENARIOS)
}
SIMULATIONS = PAPER | {
    "sparse-shift": hs.simulate.sparse_shift,
    "shape": hs.simulate.shape,
    "networks": hs.simulate.networks,
    "spectra": spectra,
}
ORDINARY = ("iris", "wine", "breast_cancer")
REPEATS, PEER_REPEATS, SPLITS = 100, 20, 10
# A file belongs to the last collection whose pattern it matches.
COLLECTIONS = {
    "CompCancer": "*_database.txt*",
    "studies": "*.npz",
    "further sets": "further__*.npz",
}
BEST_PEER = "the best peer of each set, with hindsight"
LEAST_TRAINING_ROWS = 3  # of each class, when whole groups are held out


def simulated(name, repeats):
    for seed in range(repeats):
        data = SIMULATIONS[name](seed=seed)
        x, new = (values.reshape(len(values), -1) for values in (data.exog, data.test_exog))
        yield data.endog, x, data.test_endog, new, None


def thirds(labels, x, repeats=SPLITS, groups=None):
    """Fixed splits, each holding out a third of every class, or a third of the groups."""
    y = np.unique(labels, return_inverse=True)[1]
    random = np.random.RandomState(2008)
    for _ in range(repeats):
        test = held_rows(y, random) if groups is None else held_groups(y, groups, random)
        training_groups = None if groups is None else groups[~test]
        yield y[~test], x[~test], y[test], x[test], training_groups


def held_rows(y, random):
    classes = (random.permutation(np.flatnonzero(y == k)) for k in range(y.max() + 1))
    held = np.concatenate([rows[: max(1, round(len(rows) / 3))] for rows in classes])
    return np.isin(np.arange(len(y)), held)


def held_groups(y, groups, random):
    names = np.unique(groups)
    while True:
        test = np.isin(groups, random.permutation(names)[: round(len(names) / 3)])
        if np.bincount(y[~test], minlength=y.max() + 1).min() >= LEAST_TRAINING_ROWS:
            return test


def is_study(problem):
    return isinstance(problem, Path) and problem.suffix == ".npz"


def splits(problem, repeats):
    if is_study(problem):
        study = dict(np.load(problem))
        return thirds(study["y"], study["x"].astype(float), groups=study.get("groups"))
    if isinstance(problem, Path):
        data = hs.read(problem, "header")
        return thirds(data.endog.to_numpy(str), data.exog.to_numpy())
    if problem in ORDINARY:
        x, y = getattr(datasets, f"load_{problem}")(return_X_y=True)
        return thirds(y, x, repeats)
    return simulated(problem, repeats)


def classify(method, prepare, y, x, new, groups):
    if method in OURS:
        has_gaps = np.isnan(x).any() or np.isnan(new).any()
        return OURS[method](y, x, new, groups=groups, missing="impute" if has_gaps else "raise")
    return PEERS[method](y, *prepare(x, new))


def error_rate(y, posterior):
    return np.mean((posterior.argmax(axis=1) != y) | np.isnan(posterior).any(axis=1))


def measure(method, problem, file):
    warnings.simplefilter("ignore")  # the peers' convergence warnings
    parts = splits(problem, REPEATS if method in OURS else PEER_REPEATS)
    predict = partial(classify, method, prepared if is_study(problem) else filled)
    pairs = [(truth, predict(y, x, new, groups)) for y, x, truth, new, groups in parts]
    truth, posterior = map(np.concatenate, zip(*pairs, strict=True))
    figures = dict.fromkeys(["error", "log loss", "calibration error"], np.nan)
    answered = np.isfinite(posterior).all(axis=1)
    # A peer may refuse a set, but a row that one of our methods leaves unanswered is an error.
    if answered.all() or method in OURS:
        figures["error"] = np.mean([error_rate(y, own) for y, own in pairs])
        if method not in WITHOUT_PROBABILITIES:
            right = posterior[np.arange(len(truth)), truth][answered]
            figures["log loss"] = -np.log(np.fmax(right, 1e-15)).mean()
            figures["calibration error"] = calibration_error(truth[answered], posterior[answered])
    pd.Series(figures).to_json(file)


def on_noise(method, rows, seed):
    x = np.random.default_rng(seed).normal(size=(rows, 500))
    return hs.fit(np.arange(rows) % 2, x, method).error_estimate.error_rate


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}")


def sets_in(places, pattern):
    paths = (path for place in places for path in (place, *place.rglob("*")) if path.match(pattern))
    named = {path.name.split("_database")[0].removesuffix(".npz"): path for path in paths}
    # Sets of several cohorts measure transfer, which random splits do not.
    return {name: named[name] for name in sorted(named) if not name.startswith("cohorts__")}


def show_means(title, found):
    """Each method's means, and the paired difference of auto from it, over the sets it accepts."""
    errors = found["error"].unstack(0)
    if peers := [method for method in errors if method in PEERS]:
        errors[BEST_PEER] = errors[peers].min(axis=1)
    table = found.groupby(level=0).mean().reindex(errors.columns)
    table["error"], table["sets"] = errors.mean(), errors.count()
    if "auto" in errors:
        differences = errors.drop(columns="auto").rsub(errors["auto"], axis=0)
        table["auto minus it"], table["standard error"] = differences.mean(), differences.sem()
    show(title, table.sort_values("error"))


def show_noise(jobs):
    noise = {
        (method, rows): Parallel(jobs)(
            delayed(on_noise)(method, rows, seed) for seed in range(REPEATS)
        )
        for method in ("auto", "nsc")
        for rows in (20, 60)
    }
    show("The summary's error on noise", pd.DataFrame(noise).agg(["mean", "sem"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", type=Path)
    parser.add_argument("--methods", type=lambda text: text.split(","))
    parser.add_argument("--out", type=Path, default=Path("build/accuracy"))
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--no-simulations", action="store_true", help="score DATA alone")
    arguments = parser.parse_args()
    real, collections = {}, {}
    for title, pattern in COLLECTIONS.items():
        sets = sets_in(arguments.data, pattern)
        real |= sets
        collections |= dict.fromkeys(sets, title)
    if (arguments.data or arguments.no_simulations) and not real:
        parser.error("DATA holds no file named NAME_database.txt or NAME.npz.")
    built_in = () if arguments.no_simulations else (*SIMULATIONS, *ORDINARY)
    problems = {name: name for name in built_in} | real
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
    errors = found["error"].unstack(0).loc[list(problems), list(found.index.unique(0))]
    if built_in:
        errors.loc["mean of the ten"] = errors.loc[list(hs.simulate.SCENARIOS)].mean()
    show("Test error", errors)
    if built_in:
        show_noise(arguments.jobs)
    for title, part in found.groupby(lambda key: collections.get(key[1])):
        show_means(f"Means over {title}", part)


if __name__ == "__main__":
    main()
