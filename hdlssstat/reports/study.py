"""All that a model's report is written from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.diagnostics import Diagnostics
from hdlssstat.inputs.design import Design
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.summary import Block, Summary


@dataclass(frozen=True, eq=False)
class Study:
    """A fitted model, as its report sees it."""

    title: str
    design: Design
    procedure: Procedure[Any]
    model_hash: str
    sample: Sample | None  # before any step; None for a loaded model
    summary: Summary
    estimate: Assessment | None  # None if the model cannot be refitted without some rows
    diagnostics: Diagnostics
    selection: pd.DataFrame | None  # None if nothing selects features
    tuning: tuple[Block, ...]
    plot_kinds: tuple[str, ...]
    draw: Callable[[str, Any], Any]  # a kind of plot, on some axes

    def blocks(self, role: str) -> list[Block]:
        """The summary's tables that have a role."""
        return [block for block in self.summary.blocks if block.role == role]
