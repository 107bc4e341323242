"""Cases of a study: its folds, its adjusted predictions and its measures."""

# In the order of the report.
MODULES = (
    "resampling",
    "folds",
    "subjects",
    "accuracy",
    "measures",
    "comparisons",
    "cohorts",
    "summaries",
    "calibration",
    "covariates",
    "panels",
    "selection",
    "decisions",
    "tuning",
    "new_data",
    "no_call",
    "locked_tests",
    "diagnostics",
    "typicality",
    "spurious",
    "general",
    "honesty",
    "promises",
)
