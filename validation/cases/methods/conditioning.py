"""Badly conditioned problems in three grades of difficulty, as in NIST's reference data sets."""

from functools import partial

import numpy as np

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...problems import UNBALANCED

case = Catalogue()
_GRADES = {"lower": 3, "average": 6, "higher": 9}


def _gaussian(t: Trial) -> Checks:
    for method in ("lda", "qda"):
        expected = precise.gaussian_posteriors(t.codes, t.x, t.new, t.prior, method == "lda")
        yield Check(f"{method}: posteriors", expected, t.fit(method).predict_proba(t.new))


def far_from_origin(t: Trial) -> Checks:
    """Data whose leading digits are constant."""
    yield from _gaussian(t)
    expected = precise.centroid_posteriors(t.codes, t.x, t.new, t.prior, 0.5)
    yield Check("nsc: posteriors", expected, t.fit("nsc", threshold=0.5).predict_proba(t.new))
    yield Check("univariate F", precise.anova_f(t.codes, t.x), t.fit("lda").univariate["F"])


def nearly_collinear(t: Trial) -> Checks:
    """Features that are nearly collinear."""
    yield from _gaussian(t)
    yield Check("Box's M", precise.box_m(t.codes, t.x)[0], t.fit("qda").box_m.statistic)


def _nearly_repeated(gap: float, x: np.ndarray) -> np.ndarray:
    return np.column_stack([x[:, :-1], x[:, 0] + gap * x[:, -1]])


for grade, power in _GRADES.items():
    tolerance = Tolerance(
        "relative",
        10.0 ** (power - 14),
        f"A condition of about 1e{power} may cost {power} of a double's 16 digits; 2 more are "
        "allowed for accumulated rounding.",
    )
    shifted = UNBALANCED.changed(
        f"offset, {grade} difficulty",
        f"The unbalanced problem, with 1e{power} added to every value.",
        partial(np.add, 10.0**power),
    )
    squeezed = UNBALANCED.changed(
        f"collinearity, {grade} difficulty",
        f"The unbalanced problem, with one feature so near another that the covariance's condition "
        f"number is about 1e{power}.",
        partial(_nearly_repeated, 2 * 10.0 ** (-power / 2)),
    )
    case("GEN-5", Evidence.PRECISE, "mpmath", tolerance, shifted)(far_from_origin)
    case("GEN-5", Evidence.PRECISE, "mpmath", tolerance, squeezed)(nearly_collinear)
