"""Cases of a study: its folds, its adjusted predictions and its measures."""

# In the order of the report.
MODULES = (
    "subjects",
    "spurious",
    "covariates",
    "panels",
    "selection",
    "calibration",
    "decisions",
    "folds",
    "resampling",
    "study_folds",
    "permutations",
    "metrics",
    "accuracy",
    "measures",
    "comparisons",
    "summaries",
    "diagnostics",
    "typicality",
    "general",
    "presented",
    "estimators",
    "new_data",
    "honesty",
    "traps",
)
