"""Held-out estimates, against fitting afresh without the held-out rows."""

from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import batches_of, clinical, families, reads, shifted, with_gaps
from ...oracles import naive
from ...oracles.splits import splits_by
from ...oracles.texts import rows_of
from ...problems import SMALL, UNEQUAL_PRIORS, frozen_random, normal
from ..common import AFRESH, Setting, left_out

case = Catalogue()
_STUDY = normal("small study", (8, 10), 12, seed=34, shift=0.5)
_CENTROIDS = {"method": "nsc", "threshold": 0.3, "folds": 3}
_TENS = normal("ten small families", (10, 10, 20), 18, seed=63, shift=0.5)
_NOISE = normal("screened noise", (16, 24), 30, seed=95, shift=0)
_AMPLE = normal("two weak features", (11, 13), 3, seed=94, shift=0.15)


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, SMALL)
def wide_left_out(t: Trial) -> Checks:
    """Leave-one-out posteriors of every method, with tuning, selection and calibration."""
    return left_out(
        t,
        ("rank", {}),
        ("rank", {"ranks": False}),
        ("rank", {"metric": "manhattan"}),
        ("rank", {"landmarks": 12}),
        ("nsc", {"threshold": 0.5}),
        ("nsc", {"folds": 3}),
        ("lda", {"stepwise": 3}),
        ("nsc", {"threshold": 0.5, "hetero": "B"}),
        ("lda", {}),
        ("qda", {}),
        ("distance", {"kernel": "rbf"}),
        ("mfa", {}),
    )


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, _AMPLE)
def tall_left_out(t: Trial) -> Checks:
    """Closed forms of leave-one-out; and refits, where an option looks at the rows."""
    forms = ({"prediction": "predictive"}, {"prediction": "debiased"}, {"estimator": "mle"})
    gaussian = [(method, options) for method in ("lda", "qda") for options in forms]
    yield from left_out(t, *gaussian, ("distance", {}), ("distance", {"covariance": "separate"}))
    plain = {"calibrate": False, "shrinkage": 0}
    chosen = [("lda", plain | {"stepwise": 1}), ("qda", plain | {"stepwise": 1})]
    yield from left_out(t, *chosen, ("distance", {"components": 2, "calibrate": False}))
    pairs = t.place // 2
    tests = (split.test for split in splits_by(pairs, t.y))
    expected = naive.refitted(t.y, t.x, tests, "lda", t.prior, pairs)
    yield Check("in groups", expected, t.fit("lda", groups=pairs).loo().posterior)


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, _TENS)
def summary_estimate(t: Trial) -> Checks:
    """The summary's estimate refits the whole procedure, tuning and calibration included.

    Give ten groups with the same mix of classes, which fixes the summary's ten folds.
    """
    groups = families(t.codes)
    fitted, folds = t.fit("nsc", folds=3, groups=groups), splits_by(groups, t.y)
    expected = naive.refitted(t.y, t.x, (f.test for f in folds), "nsc", t.prior, groups, folds=3)
    yield Check("nsc, tuned", expected, fitted.error_estimate.posterior)
    (shown,) = rows_of(fitted.summary(), "nested 10-fold cross-validation by group")["Error rate"]
    error = np.mean(expected.argmax(axis=1) != t.codes)
    yield Check("the summary's error", error.round(3), float(shown.split()[0]))


@case("EST-1", Evidence.REFIT, "a new fit for each fold that is given or reported", REFITTED, SMALL)
def cross_validation(t: Trial) -> Checks:
    """Repeated cross-validation, given folds, and held-out groups."""
    settings: list[Setting] = [("nsc", {"folds": 3, "seed": 4}), ("rank", {}), ("lda", {})]
    for method, options in settings:

        def refits(key: Any, groups: Any = None, setting: Setting = (method, options)) -> Any:
            tests = (split.test for split in splits_by(key, t.y))
            return naive.refitted(t.y, t.x, tests, setting[0], t.prior, groups, **setting[1])

        fitted = t.fit(method, **options)
        held = fitted.cross_validate(3, 2)
        yield Check(f"{method}: 3 folds", np.vstack([*map(refits, held.fold)]), held.posterior)
        different = len({tuple(fold == number) for fold in held.fold for number in (1, 2, 3)})
        yield Check(f"{method}: different folds", 6, different)
        actual = fitted.cross_validate(t.place % 3).posterior
        yield Check(f"{method}: folds given", refits(t.place % 3), actual)
        actual = t.fit(method, groups=t.place // 3, **options).loo().posterior
        yield Check(f"{method}: each group left out", refits(t.place // 3, t.place // 3), actual)


@case("EST-1", Evidence.LIBRARY, "scikit-learn's cross_val_predict", REFITTED, _NOISE)
def by_scikit_learn(t: Trial) -> Checks:
    """Gaps are filled, and features scaled and screened, within each fold and not before."""
    x, fold = with_gaps(t.x), families(t.codes, 4)
    filled = SimpleImputer(strategy="median"), StandardScaler()
    steps = make_pipeline(*filled, SelectKBest(k=3), LinearDiscriminantAnalysis(solver="lsqr"))
    expected = cross_val_predict(steps, x, t.y, cv=PredefinedSplit(fold), method="predict_proba")
    options: dict[str, Any] = {"estimator": "mle", "calibrate": False, "missing": "impute"}
    fitted = hs.fit(t.y, x, "lda", preprocess=["standardize", ("screen", 3)], **options)
    yield Check("posteriors", expected, fitted.cross_validate(fold).posterior)


@case("EST-1 MET-1", Evidence.R, "MASS::lda and qda with CV = TRUE", DIRECT, UNEQUAL_PRIORS)
def by_mass(t: Trial) -> Checks:
    """Leave-one-out posteriors, and the calls and errors that follow from them."""
    r = t.r(
        """linear <- MASS::lda(x, y, prior = prior, CV = TRUE)
list(lda = linear$posterior, qda = MASS::qda(x, y, prior = prior, CV = TRUE)$posterior,
     sides = rbind(y, linear$class) - 1, auc = pROC::multiclass.roc(y, linear$posterior)$auc,
     fitted = mean(predict(MASS::lda(x, y, prior = prior))$class != y))"""
    )
    held = t.fit("lda").loo()
    yield Check("LDA", r["lda"], held.posterior)
    yield Check("QDA", r["qda"], t.fit("qda", shrinkage=0).loo().posterior)
    sides = t.classes.searchsorted([held.observed, held.predicted])
    yield Check("true classes and calls", r["sides"], sides)
    yield Check("Hand and Till's AUC", r["auc"], held.auc)
    yield Check("with no row held out", r["fitted"], t.fit("lda").resubstitution().error_rate)


def _with_options(name: str, t: Trial, x: Any, by_row: dict[str, Any], **options: Any) -> Checks:
    """`by_row` holds the options that have a value for each row."""

    def fit(rows: np.ndarray) -> Any:
        given = {key: values[rows] for key, values in by_row.items()}
        return hs.fit(t.y[rows], x[rows], priors=list(t.prior), **given, **options)

    held, units = fit(np.ones(len(x), bool)).loo(), by_row.get("groups", np.arange(len(x)))
    posteriors, calls = np.empty((len(x), 2)), np.empty(len(x), bool)
    for own in (units == unit for unit in np.unique(units)):
        fitted = fit(~own)
        about = {key: values[own] for key, values in by_row.items() if key != "groups"}
        posteriors[own] = fitted.predict_proba(x[own], allow_shift=True, **about)
        calls[own] = fitted.predict(x[own], allow_shift=True, **about) == "B"
    yield Check(f"{name}: posteriors", posteriors, held.posterior)
    yield Check(f"{name}: calls", calls, held.predicted == "B")


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def each_option(t: Trial) -> Checks:
    """Leave-one-out with imputation, counts, batches, covariates, a cut-off and a panel in turn."""
    batch = batches_of(t.codes)
    counts = reads(frozen_random(0), (900 + 20 * t.place) * (1 + t.codes), 60)
    settings: dict[str, tuple[Any, dict[str, Any], dict[str, Any]]] = {
        "imputation": (with_gaps(t.x), {}, {"missing": "impute"}),
        "depth that is tied to class": (counts, {}, {"preprocess": ["counts"]}),
        "batches": (shifted(t.x, batch), {"batch": batch}, {}),
        "covariates": (t.x, {"covariates": clinical(t.y, 1)}, {}),
        "a cut-off": (t.x, {}, {"positive": "A", "sensitivity": 0.85}),
        "a panel": (t.x, {}, {"max_features": 3}),
    }
    for name, (x, by_row, options) in settings.items():
        yield from _with_options(name, t, x, by_row, **options, **_CENTROIDS)


@case("EST-1", Evidence.REFIT, AFRESH, REFITTED, _STUDY)
def options_together(t: Trial) -> Checks:
    """The default method with gaps, batches, covariates, a panel and a cut-off, in six groups."""
    batch, groups = batches_of(t.codes), t.place // 3
    by_row = {"batch": batch, "covariates": clinical(t.y, 1), "groups": groups}
    options = {"missing": "impute", "max_features": "auto", "positive": "B", "specificity": 0.7}
    return _with_options("all", t, with_gaps(shifted(t.x, batch)), by_row, **options)
