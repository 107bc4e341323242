"""What a saved model may contain.

These names and the records' fields are the file format. Changing one needs a new
`FORMAT_VERSION` and a migration; the saved models among the tests fail until it has one.
"""

from typing import Any

from hdlssstat.data.design import Design
from hdlssstat.data.features import Features
from hdlssstat.data.formula import Terms
from hdlssstat.data.labels import Labels
from hdlssstat.inference.testing import HypothesisTest
from hdlssstat.inference.typicality import Envelope
from hdlssstat.methods import distance, gaussians, kernel, lda, mfa, nsc, qda, rank, stepwise
from hdlssstat.methods.auto import ensemble, members, neighbours, ridge, scales
from hdlssstat.models.assessment import Assessment
from hdlssstat.models.auto import AutoResults
from hdlssstat.models.diagnostics import Diagnostics
from hdlssstat.models.distance import DistanceResults
from hdlssstat.models.lda import LDAResults
from hdlssstat.models.mfa import MFAResults
from hdlssstat.models.nsc import ShrunkenCentroidsResults
from hdlssstat.models.qda import QDAResults
from hdlssstat.models.rank import RankProfileResults
from hdlssstat.models.results import Results
from hdlssstat.numerics.covariance import Covariance
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.numerics.small_qda import ClassGaussians
from hdlssstat.render.summary import Block, Summary

FORMAT, FORMAT_VERSION = "hdlssstat model", 1

RESULTS: dict[str, type[Results[Any, Any]]] = {
    "auto": AutoResults,
    "rank": RankProfileResults,
    "nsc": ShrunkenCentroidsResults,
    "lda": LDAResults,
    "qda": QDAResults,
    "distance": DistanceResults,
    "mfa": MFAResults,
}

_DESIGN = (Design, Features, Labels, Terms)
_OPTIONS = (
    distance.Nearest,
    gaussians.Estimation,
    kernel.Kernel,
    lda.Linear,
    mfa.Marginal,
    nsc.Centroids,
    qda.Quadratic,
    rank.Profiles,
    stepwise.Stepwise,
)
_RULES = (
    distance.DistanceRule,
    gaussians.Gaussians,
    kernel.KernelMeans,
    lda.LinearRule,
    mfa.MarginalRule,
    nsc.CentroidRule,
    nsc.Contrasts,
    qda.QuadraticRule,
    rank.ProfileRule,
    rank.Profiler,
    stepwise.Step,
    ClassGaussians,
    Covariance,
    Residuals,
)
_ENSEMBLE = (
    ensemble.AutoRule,
    ensemble.Ensemble,
    ensemble.Standing,
    members.Member,
    ridge.RidgeRule,
    scales.Clipped,
    scales.Logarithmic,
    scales.RowScores,
    scales.RowShape,
    scales.Standardised,
    neighbours.NeighbourRule,
)
_FINDINGS = (Assessment, Block, Diagnostics, Envelope, HypothesisTest, Summary)
RECORDS: dict[str, type] = {
    kind.__name__: kind for kind in (*_DESIGN, *_OPTIONS, *_RULES, *_ENSEMBLE, *_FINDINGS)
}
