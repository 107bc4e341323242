"""A model as it is locked: all that decides a new row's call, and all that its hash covers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, cast

import pandas as pd
from scipy import special

from hdlssstat.inputs.design import Design
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.postprocess.calibration import Calibration
from hdlssstat.postprocess.cutoff import Cutoff, SetCutoff
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.procedure import Fitted, Procedure
from hdlssstat.storage import ModelFile, model_digest


@dataclass(frozen=True, eq=False)
class Locked(Generic[RuleT]):
    """`source` is the file that the model was loaded from, if it was."""

    design: Design
    procedure: Procedure[RuleT]
    fitted: Fitted[RuleT]
    source: ModelFile | None = None

    @cached_property
    def digest(self) -> str:
        return model_digest(self)

    @cached_property
    def features(self) -> pd.Index:
        """The names of the features that the method saw."""
        names = self.design.features.index
        for transform in self.fitted.preparation:
            names = transform.names(names)
        return names

    @cached_property
    def required(self) -> IntArray:
        """The raw columns that new data must hold."""
        return self.fitted.inputs(self.fitted.rule.columns)

    @property
    def selects(self) -> bool:
        """Whether the method or a step picked out some of the features."""
        names = self.design.features.index
        is_narrowed = len(self.features) < len(names) and self.features.isin(names).all()
        steps = self.procedure.preparation
        return self.procedure.method.selects or is_narrowed or any(each.selects for each in steps)

    @property
    def calibration(self) -> Calibration | None:
        return cast(Calibration | None, self.fitted.calibrate)

    @property
    def cutoff(self) -> Cutoff | None:
        return cast(Cutoff | None, self.fitted.cutoff)

    @property
    def aim(self) -> SetCutoff | None:
        """The sensitivity or specificity that the cut-off was set for."""
        return cast(SetCutoff | None, self.procedure.cutoff)

    @property
    def reference_class(self) -> int:
        """The class that log odds are measured against: the first that is not the positive one."""
        return 1 if self.design.positive == 0 else 0

    @property
    def decision(self) -> str:
        """How a call follows from the posteriors."""
        if self.cutoff is None or self.aim is None:
            is_plain = self.design.costs is None
            best = "most probable class" if is_plain else "class of least expected cost"
            return f"A row is given the {best}."
        odds = self.cutoff.log_odds
        return (
            f"A row is called {self.aim.positive!r} if that posterior is at least "
            f"{special.expit(odds):.6g} (log odds {odds:.6g}). The cut-off was set from held-out "
            f"scores for a {self.aim.measure} of {self.aim.target:g}, and again in every fold."
        )
