"""Cases of a study: its folds, its adjusted predictions and its measures."""

# In the order of the report.
MODULES = (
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
    "honesty",
    "traps",
)
