"""What LDA and QDA share as methods: stepwise selection, and scores for calibration."""

from typing import Protocol, TypeVar

from hdlssstat.methods.gaussians import Estimation, Gaussians
from hdlssstat.methods.rescaling import fit_and_rescale
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.procedure.contract import HeldOut, Method, Rule
from hdlssstat.procedure.sample import Sample


class GaussianRule(Rule, Protocol):
    @property
    def gaussians(self) -> Gaussians: ...


GaussianRuleT = TypeVar("GaussianRuleT", bound=GaussianRule)


class GaussianMethod(Method[GaussianRuleT]):
    estimation: Estimation
    is_classical = True

    @property
    def selects(self) -> bool:
        return self.estimation.stepwise is not None

    def selected(self, rule: GaussianRuleT) -> IntArray:
        return rule.gaussians.selected

    def fit_and_hold_out(self, sample: Sample) -> tuple[GaussianRuleT, HeldOut]:
        return fit_and_rescale(self, sample)
