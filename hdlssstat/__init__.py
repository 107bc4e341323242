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
    "LDA": "models.lda",
    "QDA": "models.qda",
    "DistanceDiscriminant": "models.distance",
    "MFA": "models.mfa",
    "AutoClassifier": "models.auto",
    "compare": "models.compare",
    "load": "storage",
    "read": "files",
}
_MODULES = ("datasets", "errors", "simulate")

__all__ = [
    "LDA",
    "MFA",
    "QDA",
    "Assessment",
    "AutoClassifier",
    "DistanceDiscriminant",
    "Model",
    "RankProfile",
    "Results",
    "ShrunkenCentroids",
    "compare",
    "datasets",
    "errors",
    "fit",
    "load",
    "read",
    "simulate",
]

if TYPE_CHECKING:
    from hdlssstat import datasets, errors, simulate
    from hdlssstat.files import read
    from hdlssstat.models.assessment import Assessment
    from hdlssstat.models.auto import AutoClassifier
    from hdlssstat.models.compare import compare
    from hdlssstat.models.distance import DistanceDiscriminant
    from hdlssstat.models.lda import LDA
    from hdlssstat.models.mfa import MFA
    from hdlssstat.models.model import Model
    from hdlssstat.models.nsc import ShrunkenCentroids
    from hdlssstat.models.qda import QDA
    from hdlssstat.models.rank import RankProfile
    from hdlssstat.models.registry import fit
    from hdlssstat.models.results import Results
    from hdlssstat.storage import load


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
