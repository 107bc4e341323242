"""The command line, from a file to its calls, against MASS and pamr."""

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


class Printed(NamedTuple):
    out: str
    err: str

    @property
    def record(self) -> Any:
        return json.loads(self.out, parse_constant=_refuse)

    @property
    def table(self) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.out), index_col="sample", float_precision="round_trip")

    @property
    def posteriors(self) -> pd.DataFrame:
        return self.table.filter(like="posterior").sort_index(axis=1)


def _refuse(constant: str) -> None:
    raise ValueError(f"Strict JSON has no {constant}.")


def run(command: str, status: int = 0) -> Printed:
    """What the `hdlssstat` program prints, given these arguments, if it ends with this status."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        found = main(command.split())
    if found != status:
        raise RuntimeError(f"Exit status {found}. {err.getvalue()}")
    out.seek(0)
    return Printed(out.read(), err.getvalue())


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
        truth=t.new_codes,
    )
    priors = "--priors B=0.3,C=0.5,A=0.2"
    with _study(t):
        fit = run(f"{_FIT} {priors} --save model.hdlss --json").record
        as_csv, as_json = run(_PREDICT), run(f"{_PREDICT} --json").record["predictions"]
        tested = run("evaluate model.hdlss new.tsv --label tumour --json").record
        methods = "--methods lda,qda --folds 66"
        compared = run(f"compare train.csv --label tumour {priors} {methods} --json").record
        options = "--method nsc --option threshold=0.5 --option offset-percent=25"
        run(f"fit train.csv --label tumour {options} --save model.hdlss")
        shrunken = run(_PREDICT)
    yield Check("posteriors, as CSV", r["posterior"], as_csv.posteriors)
    by_name = [[row["posterior"][k] for k in "ABC"] for row in as_json]
    yield Check("as JSON", r["posterior"], by_name)
    printed = {"CSV": list(as_csv.table["predicted"]), "JSON": [p["predicted"] for p in as_json]}
    for name, calls in printed.items():
        yield Check(f"calls, as {name}", r["called"], np.searchsorted(t.classes, calls) + 1)
    facts = [fit["nobs"], fit["n_features"], fit["priors"]["B"]]
    yield Check("rows, features and priors", [66, 4, 0.3], facts)
    for name, expected, found in (
        ("held-out", r["held_out"], fit["error_estimate"]),
        ("test", r["tested"], tested),
    ):
        confusion = [[found["confusion"][i][j] for j in "ABC"] for i in "ABC"]
        yield Check(f"{name} confusion", expected, confusion)
        yield Check(f"{name} error", 1 - np.trace(expected) / expected.sum(), found["error_rate"])
    loss, rows = -np.log(r["own"]).mean(), {row["method"]: row for row in compared["methods"]}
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
            printed = run(f"{_FIT} {flags} {unused} --save model.hdlss").out
            command = f"{_PREDICT} --min-gap 0.9"
            if "batch" in given:
                about = {"batch": [1, 0] * 3, "covariates": pd.DataFrame({"age": np.arange(6.0)})}
                sheet = about["covariates"].assign(run=about["batch"], id=new.index)
                turned(sheet).to_csv("sheet.csv", index=False)
                command += " --sample-sheet sheet.csv --batch run"
            done = run(command)
        summary = str(fitted.summary()).splitlines()
        yield Check(f"{flags}: the summary", summary, printed.splitlines()[-len(summary) :])
        yield Check("its posteriors", fitted.predict_proba(new, **about), done.posteriors)
        calls = fitted.predict(new, min_gap=0.9, **about).fillna("")
        found = done.table["predicted"].astype(object).fillna("")
        yield Check("its samples and calls", [new.index, calls], [found.index, found])
