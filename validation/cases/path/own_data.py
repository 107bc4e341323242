"""The user's own data: the methods against pamr and MASS, and the default against refits."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.numerics.memory import require_memory
from hdlssstat.reports.model_facts import data_digest

from ...agreement import DIRECT, REFITTED, Check, Tolerance
from ...case import Case, Catalogue, Checks, Evidence, Trial
from ...designs import families
from ...oracles import seeded
from ...oracles.auto_pool import automatic
from ...oracles.naive import forced_posteriors
from ...problems import Data, Problem, frozen_random

OWN_DATA = "your data"
# MASS::lda forms matrices of features by features.
_MOST_FEATURES_IN_MASS = 3000
_FOLDS, _NAIVE_ROWS, _NAIVE_FEATURES = 3, 100, 200
_DEFINITION = "the definition: each member refitted for each fold, and SciPy's optimisers"
_SEARCHED = Tolerance(
    "absolute", 1e-5, "Two searches find the weights, on data whose conditioning is not known."
)
_REFITS = "a fresh fit without the rows of each fold"
_UNKNOWN = Tolerance(
    "relative", 1e-6, "The data's conditioning is not known beforehand, so six digits are asked."
)


def _genotypes(_: Any) -> Data:
    y, x = np.repeat(["A", "B"], 10), frozen_random(0).randint(0, 3, (20, 100)).astype(np.float64)
    return Data(y, x, y, x)


# The same procedures on a built-in input, so that every run exercises them.
case = Catalogue()
GENOTYPES = Problem(
    "genotypes",
    "Two classes of 10 rows of 100 random counts from 0 to 2, some with equal means (seed 0).",
    _genotypes,
)


def cases_on(endog: Any, exog: Any) -> list[Case]:
    """Shrunken centroids, LDA and the default; and QDA, if each covariance has full rank."""
    model = hs.Model(endog, exog, missing="drop")
    sample = model.sample
    require_memory(80 * len(sample) * sample.n_features, "Sending the data to R", "Use a subset.")
    # R refuses features that are constant within classes, or counts them in s0 (a deviation).
    used = np.flatnonzero(sample.moments.within > 0)
    data = Data(sample.y, sample.x.dense(used), sample.y, sample.x.dense(used))
    description = (
        f"{len(sample):,} rows of {sample.n_classes} classes in {len(used):,} features. Left out: "
        f"{model.design.n_dropped:,} incomplete rows, and {sample.n_features - len(used):,} "
        f"features that are constant within classes. SHA-256 {data_digest(sample, model.design)}."
    )
    whole = problem = Problem(OWN_DATA, description, lambda _: data)
    own = Catalogue("PQ")
    if len(used) > 1:  # pamr cannot take one feature
        own("NSC-1", Evidence.R, "pamr.train, pamr.predict", _UNKNOWN, problem)(centroids)
    if len(used) > _MOST_FEATURES_IN_MASS:
        spread = np.argsort(-data.x.var(axis=0), kind="stable")[:_MOST_FEATURES_IN_MASS]
        description = f"The {len(spread):,} features of your data that vary most, for MASS."
        problem = problem.changed(f"{OWN_DATA}, reduced", description, lambda x: x[:, spread])
    own("LDA-1", Evidence.R, "MASS::lda", _UNKNOWN, problem)(linear)
    classes = (data.x[data.y == k] for k in range(sample.n_classes))
    if sample.counts.min() > len(used) and all(map(_has_full_rank, classes)):
        own("QDA-1", Evidence.R, "MASS::qda", _UNKNOWN, problem)(quadratic)
    few = "the default classifier on your data, as a class has fewer than 3 rows"
    absent = few if sample.counts.min() < _FOLDS else ""
    own("AUT-1", Evidence.REFIT, _REFITS, _UNKNOWN, whole, absent=absent)(default_classifier)
    description = (
        f"Of your data, up to {_NAIVE_ROWS} rows, taken from each class in turn, in the "
        f"{min(len(used), _NAIVE_FEATURES)} features that vary most."
    )
    part = Problem(f"{OWN_DATA}, in part", description, lambda _: _part_of(data))
    own("AUT-1", Evidence.NAIVE, _DEFINITION, _SEARCHED, part, absent=absent)(default_by_definition)
    return own


def _part_of(data: Data) -> Data:
    """As much as the plain calculation of the default classifier can do in a few seconds."""
    turns = pd.Series(data.y).groupby(data.y).cumcount()
    rows = np.sort(np.argsort(turns.to_numpy(), kind="stable")[:_NAIVE_ROWS])
    spread = np.sort(np.argsort(-data.x[rows].var(axis=0), kind="stable")[:_NAIVE_FEATURES])
    y, x = data.y[rows], data.x[rows][:, spread]
    return Data(y, x, y, x)


def _has_full_rank(rows: np.ndarray) -> bool:
    varies = bool(np.ptp(rows, axis=0).all())
    return varies and np.linalg.cond(np.atleast_2d(np.corrcoef(rows.T))) < 1e10


@case("NSC-1", Evidence.R, "pamr.train, pamr.predict", DIRECT, GENOTYPES)
def centroids(t: Trial) -> Checks:
    """Shrunken centroids at six thresholds; posteriors only where pamr does not clip its scores."""
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
deltas <- max(fit$threshold) * c(0, 0.1, 0.25, 0.5, 0.75, 0.95)
along <- function(what) sapply(deltas, what, simplify = "array")
at <- function(delta, type) pamr::pamr.predict(fit, t(x), delta, type = type)
unit <- function(v) (v - fit$centroid.overall) / fit$sd
top <- function(C) apply(crossprod(C, unit(t(x))) - colSums(C^2) / 2, 2, max)
reach <- apply(abs(sweep(unit(fit$centroids), 2, fit$se.scale, "/")), 1, max)
list(decided = along(function(d) abs(reach - d) > 1e-10 * max(reach)),
     deltas = deltas, shrunk = along(function(d) unit(at(d, "centroid"))),
     posterior = along(function(d) at(d, "posterior")),
     unclipped = along(function(d) abs(top(unit(at(d, "centroid")))) < 450))"""
    )
    fits = [t.fit("nsc", threshold=delta, folds=2) for delta in r["deltas"]]
    tables = (fit.selected_features[t.classes] for fit in fits)
    scores = np.dstack([table.reindex(fits[0].feature_names, fill_value=0) for table in tables])
    yield Check("standardised shrunken centroids", r["shrunk"], scores)
    # Counts can put a feature exactly on a threshold, where only rounding keeps or drops it.
    ours, decided = scores.swapaxes(1, 2), r["decided"] == 1
    theirs = r["shrunk"].swapaxes(1, 2)
    yield Check("features selected", theirs[decided].any(axis=1), ours[decided].any(axis=1))
    posteriors = np.stack([fit.predict_proba() for fit in fits], axis=1)
    usable = r["unclipped"] == 1
    yield Check("posteriors", r["posterior"].swapaxes(1, 2)[usable], posteriors[usable])


@case("LDA-1", Evidence.R, "MASS::lda", DIRECT, GENOTYPES)
def linear(t: Trial) -> Checks:
    """LDA without shrinkage; R is given standardised features, as its tolerance is absolute."""
    r = t.r('predict(MASS::lda(scale(x), y, tol = 1e-6), scale(x))[c("posterior", "x")]')
    fitted = t.fit("lda", shrinkage=0)
    yield Check("posteriors", r["posterior"], fitted.predict_proba())
    # Lengths do not depend on the signs of the axes, or on the order of two that tie.
    lengths = [np.linalg.norm(scores, axis=1) for scores in (r["x"], fitted.transform())]
    yield Check("lengths of the discriminant scores", *lengths)


def quadratic(t: Trial) -> Checks:
    """QDA without shrinkage."""
    r = t.r("fit <- MASS::qda(x, y)\nlist(posterior = predict(fit, x)$posterior, ldet = fit$ldet)")
    fitted = t.fit("qda", shrinkage=0)
    yield Check("posteriors", r["posterior"], fitted.predict_proba())
    yield Check("log determinants", r["ldet"], fitted.log_determinants)


@case("AUT-1", Evidence.REFIT, _REFITS, REFITTED, GENOTYPES)
def default_classifier(t: Trial) -> Checks:
    """The default classifier's held-out posteriors, in three folds that the case deals out."""
    folds = families(t.codes, _FOLDS)
    fit = partial(hs.fit, priors=t.prior, groups=False)
    expected = np.empty((len(t.y), len(t.classes)))
    for held_out in (folds == fold for fold in range(_FOLDS)):
        expected[held_out] = forced_posteriors(fit(t.y[~held_out], t.x[~held_out]), t.x[held_out])
    yield Check("posteriors", expected, fit(t.y, t.x).cross_validate(folds=folds).posterior)


def default_by_definition(t: Trial) -> Checks:
    """The default classifier's weights and posteriors, calculated a second time."""
    expected = automatic(t.codes, t.x, t.x, t.prior, seeded.levelled(t.codes, 10))
    fitted = t.fit("auto", groups=False, preprocess=[])
    yield Check("weights of the members", expected.members["weight"], fitted.members["weight"])
    yield Check("posteriors", expected.posteriors, fitted.predict_proba())
