"""A test that has left the package gives the calls and the risks that it gave there."""

import shutil
import subprocess
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.exported import followed, r_code
from ...problems import drawn_by_case, normal
from . import exportable
from .exportable import answers
from .reading import folder

case = Catalogue()
_live_case = partial(case, live_only="exported tests, which another program must run")
_PATIENTS = normal("patients", (30, 30), 8, seed=34, shift=0.5, new=15)
_EXPORTED = Tolerance("absolute", 1e-9, "The exported file asks this much of its own check rows.")
_PRINTED = Tolerance("absolute", 1e-7, "The printed constants are rounded.")
_OFFICE = "LibreOffice, calculating the exported formulas"
_LACKING = (
    "" if shutil.which("soffice") else "exported workbooks, as LibreOffice is not on the PATH"
)
# Commas, UTF-8, every digit, and the second sheet.
_AS_CSV = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,false,false,false,2"


def _named(rows: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(rows).add_prefix("g")


def _with_gaps(rows: np.ndarray) -> pd.DataFrame:
    return _named(rows).mask(np.eye(len(rows), rows.shape[1]) == 1)


def _panel(t: Trial) -> Any:
    """Three markers, with gaps imputed, and no call between two cut-offs."""
    aims: dict[str, Any] = {"positive": "A", "sensitivity": 0.85, "specificity": 0.85}
    return hs.fit(t.y, _with_gaps(t.x), max_features=3, missing="impute", **aims)


@_live_case("EXP-1", Evidence.R, "base R, running the exported function", _EXPORTED, _PATIENTS)
def r_function(t: Trial) -> Checks:
    """The R function of a panel, of one adapted to a site, and of a lasso.

    The new rows include a gap, a wild value and a blank row.
    """
    new, panel = t.new.copy(), _panel(t)
    first = int(panel.required_features[0][1:])
    new[0, first], new[1, first], new[2] = np.nan, 1e6, np.nan
    site = panel.adapt(_named(2 * t.x + 3), labels=t.y, priors={"A": 0.2, "B": 0.8})
    lasso = hs.fit(t.y, _named(t.x), "logistic", missing="drop", calibrate=False)
    models = {"panel": (panel, new), "site": (site, 2 * new + 3), "lasso": (lasso, new)}
    for name, (model, rows) in models.items():
        with folder() as place:
            model.export(place / "test.R")
            r = t.r(
                f"""source(r"({(place / "test.R").as_posix()})", local = TRUE)
found <- hdlss_test(setNames(data.frame(rows), paste0("g", 0:7))); risks <- as.matrix(found[3:4])
list(calls = ifelse(is.na(found$call), "", found$call),
     risks = replace(risks, is.na(risks), -1))""",
                rows=rows,
            )
        calls, risks = answers(model, _named(rows))
        yield Check(f"{name}: calls", r["calls"], calls)
        yield Check(f"{name}: risks", r["risks"], risks)


@_live_case("EXP-1", Evidence.LIBRARY, _OFFICE, _EXPORTED, _PATIENTS, absent=_LACKING)
def workbook(t: Trial) -> Checks:
    """The workbook of a panel, on its made-up patients: some of each call, and some of none."""
    panel = _panel(t)
    with folder() as place:
        panel.export(place / "test.xlsx")
        office = ["soffice", f"-env:UserInstallation={(place / 'profile').as_uri()}", "--headless"]
        command = [*office, "--convert-to", _AS_CSV, "test.xlsx"]
        subprocess.run(command, cwd=place, check=True, capture_output=True, timeout=120)
        sheet = pd.read_csv(place / "test-Check.csv")
    calls, risks = answers(panel, sheet[panel.required_features])
    yield Check("calls", list(sheet["Call"].fillna("")), calls)
    yield Check("the kinds of call", ["", "A", "B"], sorted(set(calls)))
    yield Check("risks", sheet[["Risk of A", "Risk of B"]].fillna(-1), risks)


@case("EXP-1", Evidence.NAIVE, "the printed steps, followed by hand", _PRINTED, _PATIENTS)
def printed_formula(t: Trial) -> Checks:
    """The printed formula of a panel, from the digits on the page."""
    panel, new = _panel(t), _with_gaps(t.new)
    scales, weights = (
        pd.DataFrame(block.rows, columns=block.header).set_index("").astype(float)
        for block in panel.formula.summary().blocks[:2]
    )
    z = (new[scales.index].fillna(scales["if missing"]) - scales["a"]) / scales["b"]
    z = np.tanh(np.log1p(z.clip(lower=-1)) / scales["c"]) if "c" in scales else z
    odds = np.exp(z @ weights[:-1] + weights.iloc[-1])
    yield Check("risks", odds / (1 + odds), answers(panel, new)[1][weights.columns])


_STAGES = drawn_by_case(
    "every stage",
    "Twelve models of 90 rows. Their new rows have gaps and wild cells. They come again scaled, "
    "moved and spread by rising amounts, and with one value ever farther out.",
)


@case("EXP-1", Evidence.NAIVE, "the exported R code, followed line by line", _EXPORTED, _STAGES)
def every_stage(_: Trial) -> Checks:
    """The R function of models with gaps, counts, logarithms, batches, covariates and cut-offs."""
    builds = [
        *(exportable.plain, exportable.imputed_with_a_grey_zone, exportable.in_batches),
        *(exportable.adapted, exportable.adapted_without_steps, exportable.with_covariates),
        *(exportable.of_counts, exportable.of_logged_counts, exportable.of_logs),
        exportable.linear("logistic", penalty=0.02),
        exportable.linear("lda", costs=[1, 4, 2]),
        exportable.linear("nsc", threshold=1, positive="b", cutoff=0.2),
    ]
    for build in builds:
        model, rows, about = build()
        code = r_code(model)
        ramp, means = np.linspace(-1, 1, len(rows))[:, None], rows.mean(axis=1).to_numpy()[:, None]
        is_far, spread = rows.columns == model.required_features[0], (rows - means) * 20**ramp
        changes = [rows * 30**ramp, rows + 9 * ramp, means + spread, rows + 50 * ramp * is_far]
        if "counts" in build.__name__:  # which are neither negative nor huge
            changes = [rows * 2**ramp]
        elif build is exportable.of_logs:
            changes = [each.clip(0) for each in changes]
        for number, new in enumerate([rows, *changes]):
            name = f"{build.__name__} {number + 1}"
            calls, risks = followed(code, pd.concat([new, about.get("covariates")], axis=1), about)
            found = answers(model, new, **about)
            yield Check(f"{name}: calls", calls, found[0])
            yield Check(f"{name}: risks", risks, found[1])
