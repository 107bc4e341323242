"""Where pamr or MASS gives another answer, and what an independent arbiter says."""

from functools import partial

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import Check
from ...case import Catalogue, Cause, Checks, Evidence, Trial
from ...oracles import precise
from ...problems import IRIS, KHAN, WIDE, typed

case = Catalogue("DV")
_by_refitting = partial(case.deviation, Evidence.REFIT)
_by_arithmetic = partial(case.deviation, Evidence.PRECISE)
_EACH_FOLD = "pamr.train on each fold"
_FAR_CLASS = typed(
    "far class",
    "Two equal genes; A = -101, -100, -99; B = 47, 48, 49; C = 51, 52, 53; predict (52, 52).",
    [52, 52],
    **{k: [(m + d, m + d) for d in (-1, 0, 1)] for k, m in (("A", -100), ("B", 48), ("C", 52))},
)
_FAR_ROW = typed(
    "far row", "A = 0, 1, 2 and B = 4, 5, 6, 100.", [100], A=[0, 1, 2], B=[4, 5, 6, 100]
)
_NEAR_TIE = typed(
    "near tie", "A = -2, -1, 0 and B = 0, 1, 2; predict 4e-6.", [4e-6], A=[-2, -1, 0], B=[0, 1, 2]
)
_KHAN_500 = KHAN.changed("Khan, 500 genes", "Khan's first 500 genes.", lambda x: x[:, :500])
_TINY_IRIS = IRIS.changed("tiny iris", "Iris times 1e-5.", lambda x: x * 1e-5)
_PADDED = WIDE.changed(
    "wide, padded",
    "The wide problem, with 20 constant features added.",
    lambda x: np.pad(x, [(0, 0), (0, 20)]),
)


@_by_arithmetic(
    "NSC-1",
    "mpmath",
    _FAR_CLASS,
    "pamr clips scores at ±500 before exponentiating, so two large scores tie.",
    Cause.LIMIT_OF_R,
    "Only rows with two scores beyond the limit change. pamr then gives both classes the "
    "same posterior.",
    "Accepted. No option reproduces R here.",
)
def clipped_scores(t: Trial) -> Checks:
    """Large scores in pamr."""
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
list(posterior = pamr::pamr.predict(fit, t(new), 0, type = "posterior"))"""
    )
    expected = precise.centroid_posteriors(t.codes, t.x, t.new, t.prior, 0)
    actual = t.fit("nsc", threshold=0).predict_proba(t.new)
    yield Check("posterior", expected, actual, r["posterior"])


def _cross_validated(t: Trial, in_r: str, **options: object) -> Check:
    r = t.r(
        f"""train <- function(rows) pamr::pamr.train(
  list(x = t(x[rows, ]), y = y[rows]), prior = prior, threshold = c(0.5, 1){in_r})
rows <- seq_along(y)
list(cv = pamr::pamr.cv(train(rows), list(x = t(x), y = y), folds = as.list(rows))$prob[, , 1],
     refit = t(sapply(rows, function(i)
       pamr::pamr.predict(train(-i), t(x), 0.5, type = "posterior")[i, ])))"""
    )
    actual = t.fit("nsc", threshold=0.5, **options).loo().posterior
    return Check("held-out posterior", r["refit"], actual, r["cv"])


@_by_refitting(
    "NSC-1",
    _EACH_FOLD,
    WIDE,
    "pamr.cv forgets the fit's offset.percent, sign.contrast and scale.sd, and ignores "
    "nfold. Here the offset is 90% and only positive contrasts are kept.",
    Cause.FAULT_IN_R,
    "With any of those options, the cross-validated errors differ, and so may the chosen "
    "threshold. Fits at a given threshold agree.",
    "Accepted. To reproduce a pamr model, give its threshold.",
)
def forgotten_options(t: Trial) -> Checks:
    """Options in pamr's cross-validation."""
    in_r = ', offset.percent = 90, sign.contrast = "positive"'
    yield _cross_validated(t, in_r, offset_percent=90, sign_contrast="positive")
    r = t.r(
        """data <- list(x = t(x), y = y)
list(folds = length(pamr::pamr.cv(pamr::pamr.train(data), data, nfold = 3)$folds))"""
    )
    folds = t.fit("nsc", threshold=0).cross_validate(3).fold
    yield Check("folds, when 3 are asked for", 3, len(np.unique(folds)), r["folds"])


@_by_refitting(
    "NSC-1",
    _EACH_FOLD,
    WIDE,
    "pamr.cv keeps the full sample's m_k in every fold.",
    Cause.LIMIT_OF_R,
    "Held-out posteriors differ slightly, most in small classes. Fits at a given threshold agree.",
    "Accepted, so that held-out results equal refitting. To reproduce a pamr model, give its "
    "threshold.",
)
def stale_standard_errors(t: Trial) -> Checks:
    """Standard errors in pamr's cross-validation."""
    yield _cross_validated(t, "")


@_by_refitting(
    "LDA-1",
    "MASS::lda without each row",
    _KHAN_500,
    "lda(CV = TRUE) is near chance when features outnumber rows.",
    Cause.LIMIT_OF_R,
    "MASS's leave-one-out error is far too high on wide data. Predictions of new rows agree.",
    "Accepted. To compare, refit MASS::lda without each row.",
)
def wide_left_out(t: Trial) -> Checks:
    """MASS's leave-one-out with more features than rows."""
    r = t.r(
        """cv <- MASS::lda(x, y, CV = TRUE)
refit <- sapply(seq_along(y), function(i)
  which.max(predict(MASS::lda(x[-i, ], y[-i], prior = prior), x[i, ])$posterior))
list(errors = sum(cv$class != y, na.rm = TRUE), undefined = sum(is.na(rowSums(cv$posterior))),
     refit = sum(refit != as.integer(y)))"""
    )
    # Two of these rows are near-copies, which MASS does not keep together.
    held = t.fit("lda", shrinkage=0, groups=False).loo()
    yield Check("errors in 63 rows", r["refit"], held.n_errors, r["errors"])
    yield Check("rows with no posterior", 0, held.posterior.isna().T.any().sum(), r["undefined"])


@_by_arithmetic(
    "LDA-1 QDA-1",
    "mpmath, without the row",
    _FAR_ROW,
    "lda and qda with CV = TRUE give NaN for a far row.",
    Cause.LIMIT_OF_R,
    "Only such rows change: they get a posterior, and count toward the error.",
    "Accepted. No option reproduces R here.",
)
def far_row(t: Trial) -> Checks:
    """MASS's leave-one-out on a far row."""
    for method in ("lda", "qda"):
        r = t.r(f"list(b = MASS::{method}(x, y, CV = TRUE)$posterior[7, 2])")
        rest = t.codes[:-1], t.x[:-1]
        expected = precise.gaussian_posteriors(*rest, t.new, t.prior, method == "lda")[0, 1]
        actual = t.fit(method).loo().posterior.iloc[-1, 1]
        yield Check(f"{method}: last row's P(B)", expected, actual, r["b"])


@_by_arithmetic(
    "LDA-1",
    "mpmath",
    _NEAR_TIE,
    "MASS breaks near-ties at random, so one row gets different classes.",
    Cause.OUR_CHOICE,
    "Only rows whose two largest posteriors agree to about five digits can be called "
    "differently. The posteriors agree.",
    "Accepted, so that a call can be repeated. The larger posterior wins, and an exact tie "
    "goes to the class that comes first in the training rows.",
)
def near_ties(t: Trial) -> Checks:
    """Near-ties in MASS."""
    r = t.r(
        'list(b = mean(predict(MASS::lda(x, y), new[rep(1, 200), , drop = FALSE])$class == "2"))'
    )
    first, second = precise.gaussian_posteriors(t.codes, t.x, t.new, t.prior, True)[0]
    calls = t.fit("lda").predict(np.repeat(t.new, 200, axis=0))
    yield Check("share of B in 200 calls", float(second > first), (calls == "B").mean(), r["b"])


@_by_arithmetic(
    "NUM-2",
    "mpmath",
    _TINY_IRIS,
    "lda has an absolute tolerance, and refuses data in small units as constant.",
    Cause.OUR_CHOICE,
    "Data that MASS refuses are fitted. No result that MASS gives changes.",
    "Accepted. To compare, rescale the data or lower tol in MASS.",
)
def small_units(t: Trial) -> Checks:
    """Small units in MASS."""
    r = t.r(
        """list(posterior = tryCatch(predict(MASS::lda(x, y), new[71, ])$posterior[2],
                          error = function(e) "an error"))"""
    )
    expected = precise.gaussian_posteriors(t.codes, t.x, t.new[[70]], t.prior, True)[0, 1]
    actual = t.fit("lda").predict_proba(t.new).iloc[70, 1]
    yield Check("row 71's P(versicolor)", expected, actual, r["posterior"])


@_by_refitting(
    "LDA-1 NSC-1",
    "R, with everything in order",
    WIDE,
    "pamr, and MASS after a fit to a matrix, match new features by position; MASS matches "
    "them by name after a fit to a formula. MASS takes priors in the order of the classes, "
    "whatever their names. hdlssstat matches both by name.",
    Cause.OUR_CHOICE,
    "Results differ only where named priors or columns are out of order, and then they can "
    "differ wholly.",
    "Accepted. Priors and columns without names are taken by position, as in R.",
)
def names(t: Trial) -> Checks:
    """Names in pamr and MASS."""
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
at <- function(rows) pamr::pamr.predict(fit, t(rows), 0, type = "posterior")
under <- function(p) predict(MASS::lda(x, y, prior = p), new)$posterior
list(ordered = at(new), reversed = at(new[, ncol(x):1]),
     listed = under(c(0.1, 0.2, 0.7)), named = under(c("3" = 0.7, "2" = 0.2, "1" = 0.1)))"""
    )
    fitted = hs.fit(t.y, pd.DataFrame(t.x).add_prefix("g"), "nsc", threshold=0)
    actual = fitted.predict_proba(pd.DataFrame(t.new).add_prefix("g").iloc[:, ::-1])
    yield Check("pamr: posterior, features reversed", r["ordered"], actual, r["reversed"])
    actual = t.fit("lda", shrinkage=0, priors={"C": 0.7, "B": 0.2, "A": 0.1}).predict_proba(t.new)
    yield Check("lda: posterior, priors reversed", r["listed"], actual, r["named"])


@_by_arithmetic(
    "NSC-1",
    "mpmath, without the constant features",
    _PADDED,
    "pamr counts constant features in the percentile that gives s0, so adding one changes "
    "the fit. This is a difference of definition: hdlssstat leaves them out.",
    Cause.OUR_CHOICE,
    "With constant features, s0 is larger than pamr's, which changes the contrasts and the "
    "features that a threshold keeps.",
    "Accepted. To compare, drop the constant features before pamr.train.",
)
def constant_features(t: Trial) -> Checks:
    """Constant features in pamr's offset."""
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
list(posterior = pamr::pamr.predict(fit, t(new), 0.5, type = "posterior"))"""
    )
    x, new = (rows[:, t.x.any(axis=0)] for rows in (t.x, t.new))
    expected = precise.centroid_posteriors(t.codes, x, new, t.prior, 0.5)
    actual = t.fit("nsc", threshold=0.5).predict_proba(t.new)
    yield Check("posterior", expected, actual, r["posterior"])
