"""All that a model's report is written from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.diagnostics import Diagnostics
from hdlssstat.assessment.pooling import Pooled, pooled_if_possible
from hdlssstat.assessment.verdict import Verdict, verdict
from hdlssstat.errors import OptionError
from hdlssstat.inputs.design import Design
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.postprocess.cutoff import SetCutoff
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.reports.cohorts import INTERNAL, Cohort
from hdlssstat.reports.evidence import Evidence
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
    fitted_prior: FloatArray  # that of the held-out calls, whatever the risks were restated for
    aim: SetCutoff | None  # the targets that the cut-off was set for
    is_calibrated: bool
    decision: str  # how a call follows from the posteriors
    plain_decision: str
    adaptation: list[str]  # what the model was adapted on, if it was
    required: pd.Index  # the columns that new data must hold
    model_hash: str
    sample: Sample | None  # before any step; None for a loaded model
    summary: Summary
    estimate: Assessment | None  # None if the model cannot be refitted without some rows
    external: tuple[Cohort, ...]
    evidence: Mapping[str, Evidence]  # comparisons, subgroups and pooled cohorts, by heading
    plots: tuple[str, ...]  # further kinds that the author asked for
    checks: pd.DataFrame | None  # None if the model's file does not hold them
    diagnostics: Diagnostics
    formula: Summary | None
    selection: pd.DataFrame | None  # None if nothing selects features
    added_value: pd.DataFrame | None
    params: pd.DataFrame | None
    tuning: tuple[Block, ...]
    plot_kinds: tuple[str, ...]
    draw: Callable[[str, Any], Any]  # a kind of plot, on some axes

    @cached_property
    def cohorts(self) -> list[Cohort]:
        """The held-out training rows, and then each test set; all for the same positive class."""
        internal = [] if self.estimate is None else [Cohort(INTERNAL, self.estimate)]
        return [
            Cohort(name, replace(found, positive=self.named_positive))
            for name, found in (*internal, *self.external)
        ]

    @property
    def leading(self) -> Cohort | None:
        """A single independent test set leads. Of several, none is picked out."""
        if len(self.external) == 1 and not self.external[0].found._is_flattered:
            return self.cohorts[-1]
        return None if self.estimate is None else self.cohorts[0]

    @cached_property
    def pooled(self) -> dict[str, Pooled]:
        """The AUC over the batches that were left out in turn, and over the test sets."""
        tests = dict(self.cohorts[self.estimate is not None :])
        found = {"test sets": pooled_if_possible(tests)}
        if self.estimate is not None:
            found["batches, each left out of the fit in turn"] = pooled_if_possible(
                self.cohorts[0].found
            )
        return {
            f"Over {len(each.assessments)} {name}": each
            for name, each in found.items()
            if each is not None
        }

    @property
    def named_positive(self) -> int | None:
        """The class that was named as positive, for the model or for a test set."""
        named = {self.design.positive, *(found.positive for _, found in self.external)} - {None}
        if len(named) > 1:
            raise OptionError(
                "A report is for one `positive` class, and the model and its test sets name "
                "different ones. Evaluate each test set with the same `positive` as the model."
            )
        return next(iter(named), None)

    @property
    def positive(self) -> int | None:
        """The class that is tested for."""
        return self.design.labels.positive(self.named_positive)

    @property
    def has_cutoff(self) -> bool:
        return self.procedure.cutoff is not None

    @property
    def fitted_plan(self) -> pd.DataFrame:
        """The plan without a site's step, which no fold had."""
        return self.plan.drop("site", errors="ignore")

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the held-out rows show that the model is of use."""
        if self.estimate is None:
            return Verdict(False, [self.summary.notes[0]])  # it says why there is no estimate
        return verdict(self.estimate, self.fitted_prior, self.has_cutoff)

    def blocks(self, role: str) -> list[Block]:
        """The summary's tables that have a role."""
        return [block for block in self.summary.blocks if block.role == role]
