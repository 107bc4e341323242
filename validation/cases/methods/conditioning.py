"""Badly conditioned problems: NIST's reference data sets, and ours in 50-digit arithmetic."""

import numpy as np

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...problems import UNBALANCED, typed

case = Catalogue()
_NINE_LOST = Tolerance(
    "relative", 1e-5, "A condition of 1e9 may cost 9 of a double's 16 digits, and rounding 2 more."
)
_STORED = Tolerance(
    "relative", 1e-3, "A double holds these values to 0.00006, and they differ by tenths."
)
_SHIFTED = UNBALANCED.changed(
    "offset by 1e9", "The unbalanced problem, with 1e9 added to every value.", lambda x: x + 1e9
)
_SQUEEZED = UNBALANCED.changed(
    "nearly collinear",
    "The unbalanced problem, with one feature so near another that the covariance's condition "
    "number is about 1e9.",
    lambda x: np.column_stack([x[:, :-1], x[:, 0] + 2 * 10**-4.5 * x[:, -1]]),
)
_SILICON = typed(
    "NIST SiRstv",
    "Resistivities from five instruments: NIST's Statistical Reference Dataset SiRstv.",
    [196],
    A=[196.3052, 196.1240, 196.1890, 196.2569, 196.3403],
    B=[196.3042, 196.3825, 196.1669, 196.3257, 196.0422],
    C=[196.1303, 196.2005, 196.2889, 196.0343, 196.1811],
    D=[196.2795, 196.1748, 196.1494, 196.1485, 195.9885],
    E=[196.2119, 196.1051, 196.1850, 196.0052, 196.2090],
)
_SIMON_LESAGE = typed(
    "NIST SmLs07",
    "Nine groups of 21 values with 13 constant leading digits: NIST's data set SmLs07.",
    [1e12],
    **{
        name: [(1e13 + tenths + step) / 10 for step in [0, *[-1, 1] * 10]]
        for name, tenths in zip("ABCDEFGHI", [4, *[3, 5] * 4], strict=True)
    },
)


def _certified(t: Trial, f: float, r_squared: float, residual_sd: float) -> Checks:
    fitted = t.fit("lda")
    table = fitted.univariate.iloc[0]
    yield Check("F", f, table["F"])
    yield Check("R²", r_squared, table["r_squared"])
    yield Check("residual SD", residual_sd, table["pooled_sd"])
    yield Check("F from Wilks' Λ", f, fitted.manova.loc["Wilks", "F"])


@case("NUM-2 TAB-1", Evidence.PUBLISHED, "NIST's certified values", DIRECT, _SILICON)
def lower_difficulty(t: Trial) -> Checks:
    """NIST's analysis of variance of lower difficulty."""
    return _certified(t, 1.18046237440255, 0.190999039051129, 0.104076068334656)


@case("NUM-2", Evidence.PUBLISHED, "NIST's certified values", _STORED, _SIMON_LESAGE)
def higher_difficulty(t: Trial) -> Checks:
    """NIST's analysis of variance of higher difficulty."""
    return _certified(t, 21, 0.482758620689655, 0.1)


def _gaussian(t: Trial) -> Checks:
    for method in ("lda", "qda"):
        expected = precise.gaussian_posteriors(t.codes, t.x, t.new, t.prior, method == "lda")
        yield Check(f"{method}: posteriors", expected, t.fit(method).predict_proba(t.new))


@case("NUM-2", Evidence.PRECISE, "mpmath", _NINE_LOST, _SHIFTED)
def far_from_origin(t: Trial) -> Checks:
    """Data whose leading digits are constant."""
    yield from _gaussian(t)
    expected = precise.centroid_posteriors(t.codes, t.x, t.new, t.prior, 0.5)
    yield Check("nsc: posteriors", expected, t.fit("nsc", threshold=0.5).predict_proba(t.new))
    yield Check("univariate F", precise.anova_f(t.codes, t.x), t.fit("lda").univariate["F"])


@case("NUM-2", Evidence.PRECISE, "mpmath", _NINE_LOST, _SQUEEZED)
def nearly_collinear(t: Trial) -> Checks:
    """Features that are nearly collinear."""
    yield from _gaussian(t)
    yield Check("Box's M", precise.box_m(t.codes, t.x)[0], t.fit("qda").box_m.statistic)
