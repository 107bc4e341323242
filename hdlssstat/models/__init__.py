"""The models and results that users hold."""
