"""Steps before the method: against R, and redone in every fold."""

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import SMALL, WIDE, drawn_by_case, frozen_random
from ..studies.resampling import AFRESH, left_out

_operational, _performance = Catalogue("OQ"), Catalogue("PQ")
_WIDE = WIDE.changed(
    "intensities", "The wide problem, as 2 to the power x.", lambda x: np.round(2.0**x, 6)
)
_SMALL = SMALL.changed("small intensities", "The small problem, plus 20.", lambda x: x + 20)


@_operational("PRE-1", Evidence.R, "log2, scale, oneway.test, prcomp and MASS::lda", DIRECT, _WIDE)
def steps(t: Trial) -> Checks:
    """Each step, followed by LDA."""
    r = t.r(
        """x <- log2(x); new <- log2(new)
new <- scale(new, colMeans(x), apply(x, 2, sd)); x <- scale(x)
f <- apply(x, 2, function(v) oneway.test(v ~ y, var.equal = TRUE)$statistic)
kept <- sort(order(-f)[1:12]); axes <- prcomp(x[, kept], rank. = 4)
list(kept = kept - 1,
     posterior = predict(MASS::lda(axes$x, y), predict(axes, new[, kept]))$posterior)"""
    )
    steps = ["log", "standardize", ("screen", 12), ("pca", 4)]
    fitted = t.fit("lda", preprocess=steps, calibrate=False)
    yield Check("features required", r["kept"], fitted.required_features)
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
    narrow = t.new[:, fitted.required_features]
    yield Check("posteriors from those alone", r["posterior"], fitted.predict_proba(narrow))


@_operational("PRE-2 EST-1", Evidence.REFIT, AFRESH, REFITTED, _SMALL)
def steps_left_out(t: Trial) -> Checks:
    """Every step is redone without each row."""
    screened = {"preprocess": ["log", ("screen", 6)]}
    reduced = {"preprocess": ["standardize", ("pca", 3)]}
    yield from left_out(t, ("nsc", screened | {"folds": 3}), ("lda", screened), ("rank", reduced))


@_performance(
    "PRE-2",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance("absolute", 0.08, "Three standard errors of a mean of 15 errors whose SD is 0.1."),
    drawn_by_case("screened noise", "15 draws of two classes of 20 rows in 2,000 noise features."),
)
def inner_folds(_: Trial) -> Checks:
    """After screening noise to 50 features, the tuning curve stays at chance."""
    y = np.arange(40) % 2
    draws = (frozen_random(seed).standard_normal((40, 2000)) for seed in range(15))
    curves = [hs.fit(y, x, "nsc", preprocess=[("screen", 50)]).path["cv_error"] for x in draws]
    yield Check("mean inner error", 0.5, np.mean(curves))


case = _operational + _performance
