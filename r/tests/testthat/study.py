"""Fit a study with every option, without R, and write each result to its folder."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hdlssstat as hs

folder = Path(sys.argv[1])
samples = pd.read_csv(folder / "samples.csv", index_col=0).assign(age=np.fromfile(folder / "age"))
x = pd.DataFrame(np.fromfile(folder / "x").reshape(len(samples), -1), samples.index)
x.columns = [f"g{j + 1}" for j in x.columns]
old, new, x, new_x = samples[:-20], samples[-20:], x[:-20], x[-20:]

shared = {
    "missing": "impute",
    "groups": old["patient"],
    "batch": old["site"],
    "covariates": old[["age", "sex"]],
    "positive": "cancer",
    "sensitivity": 0.8,
    "max_features": 4,
}
res = hs.fit(old["status"], x, **shared)
about = {"batch": new["site"], "covariates": new[["age", "sex"]]}
external = res.evaluate(new["status"], new_x, groups=new["patient"], **about)
methods = {"small": ("nsc", {"threshold": 0.5}), "genes": ("lda", {"covariates": None})}
comparison = hs.compare(old["status"], x, methods, folds=3, **shared)
counts = np.round(2 ** x.fillna(8))
options = {"preprocess": ["counts", ("screen", 9)], "positive": "healthy", "specificity": 0.8}
other = hs.fit(old["status"], counts, "lda", groups=False, calibrate=True, **options)

results = {
    "posterior": res.predict_proba(new_x, **about),
    "called": res.predict(new_x, **about) == "cancer",
    "set": res.predict_set(new_x, level=0.8, **about),
    "explain": res.explain(new_x, **about),
    "typicality": res.typicality(new_x, **about),
    "cutoff": res.positive_cutoff,
    "weights": res.adapt(new_x, mix="training").formula.weights,
    "added_value": res.added_value,
    "covariate_effects": res.covariate_effects,
    "panel_path": res.panel_path.reset_index(),
    "held_out": res.error_estimate.metrics,
    "by_batch": res.error_estimate.by_batch,
    "metrics": external.metrics,
    "at_prevalence": external.at_prevalence(0.1),
    "roc": external.roc,
    "net_benefit": external.net_benefit.reset_index(),
    "risk_calibration": external.risk_calibration,
    "comparison": comparison.table,
    "differences": comparison.differences,
    "counts": other.predict_proba(counts),
    "counts_cutoff": other.positive_cutoff,
    "learning_curve": other.learning_curve([0.6, 1]).reset_index(),
    "permutations": other.permutation_test(3, 3).null_distribution,
}
for name, values in results.items():
    np.asarray(values, np.float64).T.tofile(folder / f"{name}.result")
