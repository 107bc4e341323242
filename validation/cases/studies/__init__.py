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
    "panels",
    "selection",
    "decisions",
    "tuning",
    "new_data",
    "locked_tests",
    "diagnostics",
    "spurious",
    "general",
    "honesty",
)
