"""A fitted procedure as a table: each stage that ran, why it ran, and how to change it."""

from typing import Any

import pandas as pd

from hdlssstat.inputs.design import Design
from hdlssstat.inputs.naming import counted
from hdlssstat.postprocess.calibration import AddCovariates
from hdlssstat.postprocess.cutoff import SetCutoff
from hdlssstat.procedure.procedure import Fitted, Procedure

INFERRED = "inferred: "
# The option behind each slot.
_OPTIONS = {"impute": "missing", "align": "batch", "select": "max_features", "site": "adapt"}


def plan_table(
    design: Design, procedure: Procedure[Any], fitted: Fitted[Any], title: str
) -> pd.DataFrame:
    """`title` is the method's name in words."""
    rows = []
    if design.n_replicates:
        why = f"{INFERRED}{design.n_replicates:,} rows are copies or near-copies of another"
        rows.append(("group", "kept replicates in one fold", why, "pass groups=False"))
    for slot, transform in fitted.by_slot():
        why, change = _given(_OPTIONS.get(slot, "preprocess"))
        if slot in ("thin", "normalise") and procedure.inferred is not None:
            why, change = f"{INFERRED}the values are {procedure.inferred}", "pass preprocess=[]"
        elif reason := transform.inference():
            why = f"{why}; {INFERRED}{reason}"
        rows.append(
            ("step" if slot in ("steps", "mix") else slot, transform.describe(), why, change)
        )
    used = counted(len(fitted.rule.columns), "feature")
    what = f"{title}, on {used}"
    rows.append(("method", what, "given: `method`, or its default", "pass another `method`"))
    adjustments = {
        "offset": ("gave each batch's scores an offset, from held-out rows", "batch")
        if design.site is None
        else ("gave the site's scores an offset, from its reference rows", "adapt"),
        "calibrate": ("added the covariates' effects, as the rule fitted them", "covariates")
        if isinstance(procedure.calibrate, AddCovariates)
        else (
            "calibrated the posteriors on held-out rows"
            + ", together with the covariates" * (design.covariates is not None),
            "calibrate" if design.covariates is None else "covariates",
        ),
        "restate": ("restated the risks for another population", "priors"),
        "cutoff": ("set a cut-off on held-out rows", "` and `".join(procedure.cutoff.targets))
        if isinstance(procedure.cutoff, SetCutoff)
        else ("applied the cut-off that was given", "cutoff"),
    }
    rows += [
        (slot, what, *_given(option))
        for slot, (what, option) in adjustments.items()
        if getattr(fitted, slot) is not None
    ]
    return pd.DataFrame(rows, columns=["stage", "what", "why", "change"]).set_index("stage")


def _given(option: str) -> tuple[str, str]:
    if option == "calibrate":
        return "given: `calibrate`, which is on by default for this rule", "pass calibrate=False"
    return f"given: `{option}`", f"leave out or alter `{option}`"
