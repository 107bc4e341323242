"""Every built-in case, in the order of the report."""

from importlib import import_module

from ..case import Case

_MODULES = (
    "centroids",
    "profiles",
    "gaussians",
    "estimators",
    "tables",
    "distances",
    "marginal",
    "preprocessing",
    "gaps_and_counts",
    "batches",
    "subjects",
    "covariates",
    "panels",
    "calibration",
    "decisions",
    "resampling",
    "study_folds",
    "metrics",
    "accuracy",
    "diagnostics",
    "general",
    "new_data",
    "conditioning",
    "analyses",
    "simulations",
    "honesty",
    "traps",
    "automatic",
    "own_data",
    "deviations",
    "deviant_densities",
)


def built_in_cases() -> list[Case]:
    return [case for name in _MODULES for case in import_module(f".{name}", __name__).case]
