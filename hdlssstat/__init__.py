"""Classification when features far outnumber samples, with honest error estimates.

Start with ``hs.fit(labels, features).summary()``.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names are imported on first use, so that the command line starts without NumPy or pandas.
_HOMES = {
    "fit": "models.registry",
    "Model": "models.model",
    "Results": "models.results",
    "Assessment": "models.assessment",
    "RankProfile": "models.rank",
    "ShrunkenCentroids": "models.nsc",
}
_MODULES = ("datasets", "errors", "simulate")

__all__ = [
    "Assessment",
    "Model",
    "RankProfile",
    "Results",
    "ShrunkenCentroids",
    "datasets",
    "errors",
    "fit",
    "simulate",
]

if TYPE_CHECKING:
    from hdlssstat import datasets, errors, simulate
    from hdlssstat.models.assessment import Assessment
    from hdlssstat.models.model import Model
    from hdlssstat.models.nsc import ShrunkenCentroids
    from hdlssstat.models.rank import RankProfile
    from hdlssstat.models.registry import fit
    from hdlssstat.models.results import Results


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
