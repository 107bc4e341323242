"""The package's public names, which `hdlssstat` itself hands on when one is first used."""

import hdlssstat.datasets as datasets
import hdlssstat.errors as errors
import hdlssstat.simulate as simulate
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.comparison import Comparison
from hdlssstat.assessment.diagnostics import Diagnostics
from hdlssstat.assessment.permutation import PermutationTest
from hdlssstat.assessment.pooling import Pooled, pool
from hdlssstat.inputs.reticulate import keep_text_convertible
from hdlssstat.models.auto import AutoClassifier, AutoResults
from hdlssstat.models.compare import compare
from hdlssstat.models.distance import DistanceDiscriminant, DistanceResults
from hdlssstat.models.foreign import ForeignResults
from hdlssstat.models.lda import LDA, LDAResults
from hdlssstat.models.logistic import Logistic, LogisticResults
from hdlssstat.models.mfa import MFA, MFAResults
from hdlssstat.models.model import Model
from hdlssstat.models.nsc import ShrunkenCentroids, ShrunkenCentroidsResults
from hdlssstat.models.panel import PanelResults
from hdlssstat.models.qda import QDA, QDAResults
from hdlssstat.models.rank import RankProfile, RankProfileResults
from hdlssstat.models.registry import fit, load
from hdlssstat.models.results import Results
from hdlssstat.readers import read
from hdlssstat.summary import Summary
from hdlssstat.summary.formula import Formula

keep_text_convertible()

__all__ = [
    "LDA",
    "MFA",
    "QDA",
    "Assessment",
    "AutoClassifier",
    "AutoResults",
    "Comparison",
    "Diagnostics",
    "DistanceDiscriminant",
    "DistanceResults",
    "ForeignResults",
    "Formula",
    "LDAResults",
    "Logistic",
    "LogisticResults",
    "MFAResults",
    "Model",
    "PanelResults",
    "PermutationTest",
    "Pooled",
    "QDAResults",
    "RankProfile",
    "RankProfileResults",
    "Results",
    "ShrunkenCentroids",
    "ShrunkenCentroidsResults",
    "Summary",
    "compare",
    "datasets",
    "errors",
    "fit",
    "load",
    "pool",
    "read",
    "simulate",
]
