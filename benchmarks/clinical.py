"""Whether a diagnostic test keeps what it states: panels, cut-offs and prediction sets.

    python benchmarks/clinical.py [DATA ...]

With DATA, as for accuracy.py, it compares prediction sets with MAPIE's. Without, it simulates.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import COLLECTIONS, sets_in, show, splits
from joblib import Parallel, delayed
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hdlssstat as hs

LEVEL, SET_SPLITS, DRAWS, CUTOFF_DRAWS = 0.9, 2, 60, 300
FITS = {
    "auto": {},
    "panel": {"max_features": 10},
    "nsc": {"method": "nsc"},
    "lda": {"method": "lda"},
}


def shuffled_panel(seed):
    khan = hs.datasets.khan()
    y = np.random.default_rng(seed).permutation(khan.endog.to_numpy() == "EWS")
    return hs.fit(y, khan.exog.to_numpy(), max_features=10).error_estimate.auc


def true_sensitivity(options, shift, seed):
    """The cut-off is set from 20 cases and 20 controls, in which 10 of 500 features are shifted."""
    data = hs.simulate.sparse_shift(shift=shift, n=20, n_test=300, p=500, seed=seed)
    positive = max(data.endog)
    fitted = hs.fit(data.endog, data.exog, positive=positive, sensitivity=LEVEL, **options)
    called = fitted.predict(data.test_exog).to_numpy()
    return np.mean(called[np.asarray(data.test_endog) == positive] == positive)


def our_sets(y, x, new, groups):
    missing = "impute" if np.isnan(x).any() or np.isnan(new).any() else "raise"
    return hs.fit(y, x, groups=groups, missing=missing).predict_set(new, level=LEVEL).to_numpy()


def mapie_sets(y, x, new, groups):
    """Cross-conformal sets over ridge logistic regression, on logarithms if the data are skewed."""
    from mapie.classification import CrossConformalClassifier

    if np.nanmin(x) >= 0 and np.nanmax(x) > 100:
        x, new = np.log1p(x), np.log1p(new.clip(0))
    x, new = map(SimpleImputer(strategy="median").fit(x).transform, (x, new))
    ridge = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    fitted = CrossConformalClassifier(ridge, confidence_level=LEVEL, cv=folds)
    return fitted.fit_conformalize(x, y).predict_set(new)[1][..., 0]


def set_figures(path):
    warnings.simplefilter("ignore")
    found = []
    for y, x, truth, new, groups in list(splits(path, SET_SPLITS))[:SET_SPLITS]:
        figures = {}
        for name, function in (("ours", our_sets), ("MAPIE", mapie_sets)):
            sets = function(y, x, new, groups)
            covered = pd.Series(sets[np.arange(len(truth)), truth])
            figures |= {
                (name, "coverage"): covered.mean(),
                (name, "by class"): covered.groupby(truth).mean().mean(),
                (name, "size"): sets.sum(axis=1).mean(),
                (name, "empty"): np.mean(~sets.any(axis=1)),
            }
        found.append(pd.Series(figures))
    return pd.DataFrame(found).mean()


def compare_sets(places):
    paths = {k: v for pattern in COLLECTIONS.values() for k, v in sets_in(places, pattern).items()}
    paths = {name: path for name, path in paths.items() if not name.startswith("cohorts")}
    table = pd.DataFrame(Parallel(-1)(map(delayed(set_figures), paths.values())), list(paths))
    show("Sets at 90%", table)
    show("Means", table.mean().unstack())


def simulate():
    areas = pd.Series(Parallel(-1)(map(delayed(shuffled_panel), range(DRAWS))))
    show("The summary's AUC of a ten-gene panel on shuffled labels", areas.agg(["mean", "sem"]))
    found = {
        (name, shift): Parallel(-1)(
            delayed(true_sensitivity)(options, shift, seed) for seed in range(CUTOFF_DRAWS)
        )
        for name, options in FITS.items()
        for shift in (0.7, 1.5)
    }
    show("True sensitivity when 0.9 is asked for", pd.DataFrame(found).agg(["mean", "sem"]).T)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare_sets([Path(place) for place in sys.argv[1:]])
    else:
        simulate()
