"""A model as it is locked: all that decides a new row's call, and all that its hash covers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, cast

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.inputs.design import Design
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.postprocess.calibration import Calibration
from hdlssstat.postprocess.cutoff import Cutoff, SetCutoff
from hdlssstat.postprocess.shifts import Shift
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
        """The targets that the cut-off was set for, unless it was set by hand."""
        return self.procedure.cutoff if isinstance(self.procedure.cutoff, SetCutoff) else None

    @property
    def restated(self) -> Shift | None:
        return cast(Shift | None, self.fitted.restate)

    @property
    def fitted_prior(self) -> FloatArray:
        """The priors before any restatement."""
        if self.restated is None:
            return self.design.prior
        return self.design.prior / np.exp(self.restated.values)

    @property
    def reference_class(self) -> int:
        """The class that log odds are measured against: the first that is not the positive one."""
        return 1 if self.design.positive == 0 else 0

    @property
    def decision(self) -> str:
        """How a call follows from the posteriors."""
        cutoff, aim = self.cutoff, self.aim
        if cutoff is None or cutoff.positive is None:
            is_plain = self.design.costs is None
            best = "most probable class" if is_plain else "class of least expected cost"
            return f"A row is given the {best}."
        positive = self.design.labels.texts[cutoff.positive]
        rule = (
            f"A row is called {positive!r} if that posterior is at least {_risk(cutoff.log_odds)}"
        )
        if cutoff.lower is not None:
            rule += f", and gets no call if it is below that but at least {_risk(cutoff.lower)}"
        subject = "The cut-off was" if cutoff.lower is None else "The cut-offs were"
        if aim is None:
            return f"{rule}. {subject} set by hand."
        targets = " and ".join(f"a {name} of {value:g}" for name, value in aim.targets.items())
        sure = "" if aim.confidence is None else f" with a confidence of {aim.confidence:g}"
        how = f"from held-out scores for {targets}{sure}, and again in every fold"
        return f"{rule}. {subject} set {how}."

    @property
    def plain_decision(self) -> str:
        """The same, for a reader who has the risk before them."""
        cutoff = self.cutoff
        if cutoff is None or cutoff.positive is None:
            return self.decision.replace("A row", "A sample")
        name, upper = self.design.labels.texts[cutoff.positive], special.expit(cutoff.log_odds)
        rule = f"A sample is called {name} if its risk, from 0 to 1, is at least {upper:.6g}."
        if cutoff.lower is not None:
            rule += f" From {special.expit(cutoff.lower):.6g} up to that, it gets no call."
        if self.aim is None:
            return rule
        targets = " and ".join(f"a {k} of {100 * v:g}%" for k, v in self.aim.targets.items())
        return f"{rule} This aims at {targets}."


def _risk(log_odds: float) -> str:
    return f"{special.expit(log_odds):.6g} (log odds {log_odds:.10g})"
