"""What every fitted model can do. Each module adds one ability to the class of the one before."""

from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.results import Results

__all__ = ["MethodT", "Results"]
