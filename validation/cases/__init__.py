"""Every built-in case, in the order of the report."""

from importlib import import_module

from ..case import Case

# Each area's modules.
AREAS = {
    "methods": (
        *("centroids", "penalised", "gaussians", "few_rows", "tables", "distances", "profiles"),
        *("marginal", "parts", "automatic", "preprocessing", "steps_together", "batches", "plans"),
        *("arithmetic", "routes", "performance", "deviations", "deviant_densities"),
    ),
    "studies": (
        *("resampling", "folds", "accuracy", "measures", "comparisons", "summaries", "calibration"),
        *("selection", "decisions", "tuning", "new_data", "locked_tests", "diagnostics", "general"),
        "honesty",
    ),
    "path": (
        *("formats", "layouts", "own_file", "names", "saved_models", "exports", "command_line"),
        *("from_r", "own_data"),
    ),
}


def cases_of(area: str) -> list[Case]:
    modules = (import_module(f".{area}.{name}", __name__) for name in AREAS[area])
    return [case for module in modules for case in module.case]


def built_in_cases() -> list[Case]:
    return [case for area in AREAS for case in cases_of(area)]
