"""The command line, from a file to its calls, against MASS and pamr."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.cli import main

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import normal
from .reading import FEW, folder, frames, turned

case = Catalogue()
# With this many rows, the summary gives the error by leave-one-out.
_AMPLE = normal("ample", (20, 22, 24), 4, seed=33)
_FIT = "fit train.csv --label tumour --method lda"
_PREDICT = "predict model.hdlss new.tsv"


class _Printed(NamedTuple):
    out: str

    @property
    def record(self) -> Any:
        return json.loads(self.out)

    def column(self, name: str) -> list[str]:
        return [row[name] for row in csv.DictReader(io.StringIO(self.out))]

    @property
    def posteriors(self) -> np.ndarray:
        return np.array([self.column(f"posterior_{label}") for label in "ABC"], float).T


def _run(command: str) -> _Printed:
    """What the `hdlssstat` program prints, given these arguments."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(command.split())
    if status:
        raise RuntimeError(err.getvalue())
    out.seek(0)
    return _Printed(out.read())


@contextmanager
def _study(t: Trial, **more: Any) -> Iterator[None]:
    """In a new folder: training rows with decimal commas, and new rows in columns, reordered."""
    with folder() as place, chdir(place):
        y, x, new = frames(t)
        table = x.assign(tumour=y, **more)
        Path("train.csv").write_text(table.to_csv(sep=";", decimal=",", index_label="sample"))
        genes = pd.concat([pd.DataFrame([t.new_y], ["tumour"], new.index), turned(new.T)])
        genes.to_csv("new.tsv", sep="\t", index_label="gene")
        yield


@case("CLI-1", Evidence.R, "MASS::lda and pamr", DIRECT, _AMPLE)
def against_r(t: Trial) -> Checks:
    """The commands fit, predict, evaluate and compare give R's posteriors, calls and errors.

    Write the training rows with decimal commas, and the new rows in columns with their features in
    another order. Save the model, and read the commands' CSV and JSON.
    """
    r = t.r(
        """fit <- MASS::lda(x, y, prior = c(0.2, 0.3, 0.5)); test <- predict(fit, new)
left <- MASS::lda(x, y, prior = c(0.2, 0.3, 0.5), CV = TRUE)
centroids <- pamr::pamr.train(list(x = t(x), y = y), offset.percent = 25)
list(posterior = test$posterior, called = test$class, held_out = table(y, left$class),
     own = left$posterior[cbind(seq_along(y), y)], tested = table(truth, test$class),
     shrunken = pamr::pamr.predict(centroids, t(new), 0.5, type = "posterior"))""",
        truth=np.searchsorted(t.classes, t.new_y),
    )
    priors = "--priors B=0.3,C=0.5,A=0.2"
    with _study(t):
        fit = _run(f"{_FIT} {priors} --save model.hdlss --json").record
        as_csv, as_json = _run(_PREDICT), _run(f"{_PREDICT} --json").record["predictions"]
        tested = _run("evaluate model.hdlss new.tsv --label tumour --json").record
        compared = _run(
            f"compare train.csv --label tumour {priors} --methods lda,qda --folds 66 --json"
        )
        options = "--method nsc --option threshold=0.5 --option offset-percent=25"
        _run(f"fit train.csv --label tumour {options} --save model.hdlss")
        shrunken = _run(_PREDICT)
    yield Check("posteriors, as CSV", r["posterior"], as_csv.posteriors)
    yield Check(
        "as JSON", r["posterior"], [[row["posterior"][k] for k in "ABC"] for row in as_json]
    )
    for name, calls in (
        ("CSV", as_csv.column("predicted")),
        ("JSON", [p["predicted"] for p in as_json]),
    ):
        yield Check(f"calls, as {name}", r["called"], np.searchsorted(t.classes, calls) + 1)
    yield Check(
        "rows, features and priors",
        [66, 4, 0.3],
        [fit["nobs"], fit["n_features"], fit["priors"]["B"]],
    )
    for name, expected, found in (
        ("held-out", r["held_out"], fit["error_estimate"]),
        ("test", r["tested"], tested),
    ):
        yield Check(
            f"{name} confusion",
            expected,
            [[found["confusion"][i][j] for j in "ABC"] for i in "ABC"],
        )
        yield Check(f"{name} error", 1 - np.trace(expected) / expected.sum(), found["error_rate"])
    loss, rows = (
        -np.log(r["own"]).mean(),
        {row["method"]: row for row in compared.record["methods"]},
    )
    yield Check("held-out log loss", loss, fit["error_estimate"]["log_loss"])
    yield Check("in a comparison", loss, rows["lda"]["log_loss"])
    yield Check("shrunken centroids", r["shrunken"], shrunken.posteriors)


@case("CLI-1", Evidence.INVARIANT, "hs.fit with the same options", EXACT, FEW)
def options(t: Trial) -> Checks:
    """Each flag has the effect of the option of that name."""
    y, x, new = frames(t)
    places = pd.Series(np.arange(24), y.index)
    extra = {"family": places // 2, "run": places % 2, "age": places % 7 * 1.5}
    gone = [f"--exclude {name}" for name in extra]
    settings: list[tuple[str, dict[str, Any]]] = [
        (
            "--costs B=40,C=1,A=1 --priors equal --seed 3",
            {"costs": [1, 40, 1], "priors": "equal", "seed": 3},
        ),
        (
            '--priors {"B":0.3,"C":0.5,"A":0.2} --groups family',
            {"priors": [0.2, 0.3, 0.5], "groups": extra["family"]},
        ),
        (
            "--preprocess standardize,screen=2 --calibrate false",
            {"preprocess": ["standardize", ("screen", 2)], "calibrate": False},
        ),
        (
            "--positive B --sensitivity 0.7 --groups none",
            {"positive": "B", "sensitivity": 0.7, "groups": False},
        ),
        (
            "--option shrinkage=.5 --preprocess none --missing drop",
            {"shrinkage": 0.5, "missing": "drop"},
        ),
        (
            "--batch run --covariates age",
            {"batch": extra["run"], "covariates": extra["age"].rename("age")},
        ),
    ]
    for flags, given in settings:
        fitted, about = hs.fit(y, x, "lda", **given), {}
        unused = " ".join(flag for flag in gone if flag.split()[1] not in flags.split())
        with _study(t, **extra):
            printed = _run(f"{_FIT} {flags} {unused} --save model.hdlss").out
            command = f"{_PREDICT} --min-gap 0.9"
            if "batch" in given:
                about = {"batch": [1, 0] * 3, "covariates": pd.DataFrame({"age": np.arange(6.0)})}
                sheet = about["covariates"].assign(run=about["batch"], id=new.index)
                turned(sheet).to_csv("sheet.csv", index=False)
                command += " --sample-sheet sheet.csv --batch run"
            done = _run(command)
        summary = str(fitted.summary()).splitlines()
        yield Check(f"{flags}: the summary", summary, printed.splitlines()[-len(summary) :])
        yield Check("its posteriors", fitted.predict_proba(new, **about), done.posteriors)
        calls = fitted.predict(new, min_gap=0.9, **about).fillna("")
        yield Check(
            "its samples and calls",
            [new.index, calls],
            [done.column("sample"), done.column("predicted")],
        )
