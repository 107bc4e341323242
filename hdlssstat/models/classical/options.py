"""Checks on the covariance options that LDA, QDA and the distance rule share."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from hdlssstat.errors import OptionError
from hdlssstat.inputs.arguments import choice, number, whole
from hdlssstat.methods.densities import Density
from hdlssstat.methods.gaussians import Estimation, Estimator, Target
from hdlssstat.methods.stepwise import Stepwise
from hdlssstat.options import SharedOptions

Shrinkage = float | Literal["auto"]


class CovarianceOptions(SharedOptions, total=False):
    """The keywords that LDA, QDA and the distance rule share, for type checkers."""

    shrinkage: Shrinkage
    target: Target | None
    estimator: Estimator


class NormalOptions(CovarianceOptions, total=False):
    """The further keywords that LDA and QDA share."""

    nu: float
    prediction: Density
    stepwise: bool | int
    stepwise_level: float


def read_estimation(
    shrinkage: Any, target: str | None, estimator: str, nu: float, analytic_target: str = "diagonal"
) -> Estimation:
    """`analytic_target` is the default target when the intensity is left to the data."""
    if isinstance(shrinkage, str):
        choice("shrinkage", shrinkage, ["auto"])
        intensity, default = None, analytic_target
    else:
        intensity, default = number("shrinkage", shrinkage, 0, 1), "diagonal"
    if not number("nu", nu) > 2:
        raise OptionError(f"`nu` must be above 2, for the t to have a covariance, not {nu!r}.")
    return Estimation(
        shrinkage=intensity,
        target=choice("target", default if target is None else target, get_args(Target)),
        estimator=choice("estimator", estimator, get_args(Estimator)),
        nu=float(nu),
    )


def read_stepwise(stepwise: Any, level: float) -> Stepwise | None:
    """False, True, or the most features to select."""
    level = number("stepwise_level", level, 0, 1)
    if isinstance(stepwise, bool | np.bool_):
        return Stepwise(level) if stepwise else None
    return Stepwise(level, whole("stepwise", stepwise))


def for_prediction(estimation: Estimation, prediction: str) -> Estimation:
    """Predictive and debiased rules are functions of the scatter, whatever its divisor."""
    if choice("prediction", prediction, get_args(Density)) == "plug-in":
        return estimation
    if estimation.shrinkage or estimation.pooling or estimation.estimator in ("t", "mcd"):
        raise OptionError(
            f"prediction={prediction!r} is derived for the ordinary covariance, so it cannot be "
            'combined with shrinkage, pooling or a robust estimator. Use prediction="plug-in".'
        )
    return replace(estimation, shrinkage=0.0, estimator="moment")
