"""Tests, metrics and intervals, computed from arrays. statsmodels is imported on first use."""
