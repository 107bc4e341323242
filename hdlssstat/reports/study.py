"""All that a model's report is written from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.diagnostics import Diagnostics
from hdlssstat.assessment.verdict import Verdict, verdict
from hdlssstat.inputs.design import Design
from hdlssstat.postprocess.cutoff import SetCutoff
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.reports.cohorts import INTERNAL, Cohort
from hdlssstat.summary import Block, Summary

NO_ROWS = "not available, as a saved model does not carry its training rows"


@dataclass(frozen=True, eq=False)
class Study:
    """A fitted model, as its report sees it."""

    title: str
    about: Mapping[str, str]
    design: Design
    procedure: Procedure[Any]
    plan: pd.DataFrame
    is_calibrated: bool
    decision: str  # how a call follows from the posteriors
    required: pd.Index  # the columns that new data must hold
    model_hash: str
    sample: Sample | None  # before any step; None for a loaded model
    summary: Summary
    estimate: Assessment | None  # None if the model cannot be refitted without some rows
    external: tuple[Cohort, ...]
    checks: pd.DataFrame | None  # None if the model's file does not hold them
    diagnostics: Diagnostics
    formula: Summary | None
    selection: pd.DataFrame | None  # None if nothing selects features
    added_value: pd.DataFrame | None
    tuning: tuple[Block, ...]
    plot_kinds: tuple[str, ...]
    draw: Callable[[str, Any], Any]  # a kind of plot, on some axes

    @property
    def cohorts(self) -> list[Cohort]:
        """The held-out training rows, and then each test set."""
        internal = [] if self.estimate is None else [Cohort(INTERNAL, self.estimate)]
        return [*internal, *self.external]

    @property
    def positive(self) -> int | None:
        """The class that is tested for. Of two, it is the second unless another was named."""
        design = self.design
        return 1 if design.positive is None and len(design.counts) == 2 else design.positive

    @property
    def aim(self) -> SetCutoff | None:
        """The sensitivity or specificity that the cut-off was set for."""
        return cast(SetCutoff | None, self.procedure.cutoff)

    @property
    def has_cutoff(self) -> bool:
        return self.aim is not None

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the held-out rows show that the model is of use."""
        if self.estimate is None:
            return Verdict(False, [self.summary.notes[0]])  # it says why there is no estimate
        return verdict(self.estimate, self.design.prior, self.has_cutoff)

    def blocks(self, role: str) -> list[Block]:
        """The summary's tables that have a role."""
        return [block for block in self.summary.blocks if block.role == role]
