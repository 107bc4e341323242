"""The least that each method can be given: one feature, one axis, or a class of one row."""

from functools import partial
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import gaussian, naive
from ...problems import TWO_CLASSES, normal
from ..studies.general import refuses
from ..studies.resampling import AFRESH, left_out

case = Catalogue()


@case("NSC-1 LDA-1 QDA-1 MFA-1", Evidence.NAIVE, "the formulas", DIRECT, TWO_CLASSES)
def one_feature(t: Trial) -> Checks:
    """Each method on one feature, beside another that is constant."""
    x, new = (np.insert(rows[:, :1], 0, 7, axis=1) for rows in (t.x, t.new))
    fit: Any = partial(hs.fit, t.y, x, calibrate=False)
    for method, pooling in (("lda", 1), ("qda", 0), ("mfa", 1)):
        sigmas = gaussian.shrunken(t.codes, x[:, 1:], pooling)[0]
        expected = naive.gaussian_posteriors(t.codes, x[:, 1:], sigmas, new[:, 1:], t.prior)
        yield Check(f"{method}: posteriors", expected, fit(method).predict_proba(new))
    scores = naive.centroid_scores(t.codes, x, new, 0.1)[0] + np.log(t.prior)
    actual = fit("nsc", threshold=0.1).predict_proba(new)
    yield Check("nsc: posteriors", special.softmax(scores, axis=1), actual)
    yield Check("nsc: s0, unstandardised", 0, fit("nsc", threshold=0, standardize=False).s0)
    linear = fit("lda")
    tables = np.column_stack([linear.structure, linear.univariate[["F", "pvalue"]]])
    yield Check("the constant one has no structure or F", [[1] * 3, [0] * 3], np.isnan(tables))
    single: Any = hs.fit(t.y, t.x, "mfa", k2=1, calibrate=False)
    yield Check("mfa: components from one pair across the margin", 1, len(single.eigenvalues))


@case("EST-1 LDA-1", Evidence.REFIT, AFRESH, REFITTED, normal("two rows", (2, 3, 12), 2, seed=57))
def class_of_two(t: Trial) -> Checks:
    """Closed forms of leave-one-out, where a class is left with one row."""
    forms: Any = (
        {},
        {"estimator": "mle"},
        {"prediction": "predictive"},
        {"prediction": "debiased"},
    )
    return left_out(t, *(("lda", options) for options in forms), ("distance", {}))


@case("EST-1 QDA-1", Evidence.REFIT, AFRESH, REFITTED, normal("one row", (1, 8, 9), 2, seed=58))
def class_of_one(t: Trial) -> Checks:
    """A class of one row has no posterior when it is left out, and no covariance of its own."""
    methods: dict[str, dict[str, Any]] = {"lda": {}, "distance": {}, "nsc": {"threshold": 0.1}}
    lone, others = t.codes == 0, t.codes > 0
    for method, options in methods.items():
        expected = naive.refitted(t.y, t.x, np.flatnonzero(others), method, t.prior, **options)
        rest = hs.fit(t.y[others], t.x[others], method, priors="proportional", **options)
        expected[lone] = np.insert(rest.predict_proba(t.x[lone]), 0, 0, axis=1)
        actual = t.fit(method, priors=list(t.prior), **options).loo().posterior
        yield Check(f"{method}: posteriors", expected, actual)
    yield refuses("qda without shrinkage", "rank 0", partial(t.fit, "qda", shrinkage=0))
    borrowed = t.fit("qda", shrinkage=0, pooling=0.1).log_determinants
    sigmas = gaussian.shrunken(t.codes, t.x, 0.1, 0)[0]
    yield Check("qda with pooling: log determinants", np.linalg.slogdet(sigmas)[1], borrowed)
