"""How often each 95% interval holds the truth, and how wide it is.

    python benchmarks/intervals.py [--keep FOLDER]

Each simulated study gives a held-out assessment, and one on a test set of the same design. The
truth is the fitted rule's performance on 6,000 new rows. The width is the mean width over 3.92
standard deviations of the estimate. For a test set they are taken about each rule's own truth.

With --keep, the studies are saved, and later runs score them again without refitting.
"""

import argparse
import pickle
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

import hdlssstat as hs
from hdlssstat.assessment.comparison import added_value

MEASURES = ["error", "auc", "sensitivity", "specificity"]
POPULATION, SHIFTED = 6000, 5
FIRST_SEED = 100  # the intervals' constants were chosen on seeds from 0


class Setting(NamedTuple):
    """Each class but the first has five features of its own shifted."""

    subjects: tuple[int, ...]  # in each class
    shift: float
    p: int = 50
    replicates: int = 1  # a subject's rows share half their variance
    covariate: float | None = None  # its shift
    method: str = "nsc"
    draws: int = 400


SETTINGS = {
    "30 + 30, no signal": Setting((30, 30), 0),
    "30 + 30, weak": Setting((30, 30), 0.45),
    "30 + 30, strong": Setting((30, 30), 0.9),
    "30 + 30, near 1": Setting((30, 30), 1.5),
    "12 + 12, weak": Setting((12, 12), 0.7),
    "100 + 100, weak": Setting((100, 100), 0.45),
    "100 + 100, near 1": Setting((100, 100), 1.4),
    "72 + 8, no signal": Setting((72, 8), 0, draws=2000),
    "72 + 8, strong": Setting((72, 8), 1),
    "72 + 8, near 1": Setting((72, 8), 1.6),
    "15 + 15 groups of 3, no signal": Setting((15, 15), 0, replicates=3),
    "15 + 15 groups of 3, strong": Setting((15, 15), 1, replicates=3),
    "3 classes of 20, no signal": Setting((20,) * 3, 0),
    "3 classes of 20, near 1": Setting((20,) * 3, 1.5),
    "4 classes of 8 to 40, strong": Setting((40, 25, 15, 8), 0.9),
    "6 classes of 58, weak": Setting((58,) * 6, 0.3),
    "6 classes of 20 to 130, weak": Setting((130, 80, 57, 35, 25, 20), 0.35),
    "30 + 30, 500 features": Setting((30, 30), 0.9, p=500),
    "Idle covariate, no signal": Setting((11, 52), 0, covariate=0, draws=200),
    "Idle covariate, strong": Setting((30, 30), 0.9, covariate=0, draws=200),
    "Good covariate, no signal": Setting((30, 30), 0, covariate=1.2, draws=200),
    "Good covariate, strong": Setting((30, 30), 0.9, covariate=1.2, draws=200),
    "Good covariate, groups": Setting((15, 15), 1.5, replicates=3, covariate=1.2, draws=200),
    "30 + 30, no signal, `auto`": Setting((30, 30), 0, method="auto", draws=100),
    "30 + 30, strong, `auto`": Setting((30, 30), 0.9, method="auto", draws=100),
}


def draw(setting, random, subjects, replicates):
    """Labels, features, and the keywords that go with them."""
    group = np.repeat(np.arange(sum(subjects)), replicates)
    y = np.repeat(np.arange(len(subjects)), subjects)[group]
    shared = random.normal(size=(sum(subjects), setting.p + 1))[group]
    x = (shared[:, 1:] + random.normal(size=(len(y), setting.p))) / np.sqrt(2)
    x += setting.shift * (np.arange(setting.p) // SHIFTED + 1 == y[:, None])
    about = {"groups": group} if replicates > 1 else {}
    if setting.covariate is not None:
        about["covariates"] = shared[:, :1] + setting.covariate * y[:, None]
    return y, x, about


def studies(setting, seed):
    """For each study: the truth, and its assessments."""
    random, classes = np.random.default_rng(seed), len(setting.subjects)
    labels, population, context = draw(setting, random, [POPULATION // classes] * classes, 1)
    # With proportional priors a rare class is never called, and the rates have no spread.
    options = {"priors": "equal"} | ({"threshold": 1} if setting.method == "nsc" else {})
    for _ in range(setting.draws):
        y, x, about = draw(setting, random, setting.subjects, setting.replicates)
        fitted = hs.fit(y, x, setting.method, **options, **about)
        whole = fitted.evaluate(labels, population, **context)
        rates = whole.sensitivity.to_numpy()
        truth = {
            "error": np.average(1 - rates, weights=setting.subjects),
            "auc": whole.auc,
            "sensitivity": rates[1],
            "specificity": rates[0],
        }
        y, x, about = draw(setting, random, setting.subjects, setting.replicates)
        found = {"Held out": fitted.error_estimate, "Test set": fitted.evaluate(y, x, **about)}
        if setting.covariate is not None:
            truth["added"] = whole.auc - special.ndtr(setting.covariate / np.sqrt(2))
            found["alone"] = fitted._training.resampling.covariates_alone
        yield truth, found


def limits(truth, found):
    """Each interval of a study, beside its truth."""
    if "alone" in found:
        gain = added_value(found["alone"], found["Held out"], np.full(2, 0.5)).loc["auc"]
        yield "Held out", "added", truth["added"], *gain[["difference", "lower", "upper"]]
        return
    for scheme, one in found.items():
        for measure, row in one.metrics.filter(MEASURES, axis=0).iterrows():
            yield scheme, measure, truth[measure], *row


def scored(rows):
    """Coverage, and the width in brackets."""
    scheme, _ = rows.name
    covers = rows["truth"].between(rows["lower"], rows["upper"]).mean()
    spread = (rows["estimate"] - rows["truth"] * (scheme == "Test set")).std()
    return f"{covers:.3f} ({(rows['upper'] - rows['lower']).mean() / (3.92 * spread):.1f})"


def kept(setting, seed, folder):
    if folder is None:
        return list(studies(setting, seed))
    path = folder / f"{seed}.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps(list(studies(setting, seed))))
    return pickle.loads(path.read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    folder, cells = parser.parse_args().keep, {}
    warnings.simplefilter("ignore", hs.errors.HdlssWarning)
    for seed, (name, setting) in enumerate(SETTINGS.items(), FIRST_SEED):
        rows = [row for study in kept(setting, seed, folder) for row in limits(*study)]
        columns = ["scheme", "measure", "truth", "estimate", "lower", "upper"]
        measured = pd.DataFrame(rows, columns=columns).groupby(columns[:2])
        cells[name] = measured[columns[2:]].apply(scored)
    table = pd.DataFrame(cells).T
    for scheme, measures in (
        ("Held out", MEASURES),
        ("Test set", MEASURES),
        ("Held out", ["added"]),
    ):
        print(f"\n| {scheme} | {' | '.join(measures)} |\n{'|---' * (len(measures) + 1)}|")
        for name, row in table[scheme][measures].dropna(how="all").fillna("").iterrows():
            print(f"| {name} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
