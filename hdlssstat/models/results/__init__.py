"""What every fitted model can do. `Results` holds a model, and calls the other modules on it."""

from hdlssstat.models.results.results import MethodT, Results

__all__ = ["MethodT", "Results"]
