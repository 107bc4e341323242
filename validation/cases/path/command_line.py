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
from .fitting import FEW, NAMES, TURN, as_given, frames, lda
from .reading import folder, lines

case = Catalogue()
# With this many rows, the summary gives the error by leave-one-out.
_AMPLE = normal("ample", (20, 22, 24), 4, seed=33)
_FIT = "fit train.csv --label tumour --method lda"
_PREDICT = "predict model.hdlss new.tsv"


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def record(self) -> Any:
        return json.loads(self.out)

    def column(self, name: str) -> list[str]:
        return [row[name] for row in csv.DictReader(io.StringIO(self.out))]

    @property
    def posteriors(self) -> np.ndarray:
        return np.array([self.column(f"posterior_{label}") for label in "ABC"], float).T


def _run(command: str) -> Done:
    """What the `hdlssstat` program does with these arguments."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(command.split())
    out.seek(0)
    return Done(status, out.read(), err.getvalue())


@contextmanager
def _study(t: Trial, **more: Any) -> Iterator[None]:
    """In a new folder: training rows with decimal commas, and new rows in columns, reordered."""
    with folder() as place, chdir(place):
        y, x, new = frames(t)
        table = x.assign(tumour=y, **more)
        Path("train.csv").write_text(table.to_csv(sep=";", decimal=",", index_label="sample"))
        rows = ([NAMES[j], *t.new[:, j]] for j in TURN)
        genes = lines(["gene", *new.index], ["tumour", *t.new_y], *rows, separator="\t")
        Path("new.tsv").write_text(genes)
        yield


@case("CLI-1", Evidence.R, "MASS::lda and pamr", DIRECT, _AMPLE)
def against_r(t: Trial) -> Checks:
    """`fit`, `predict`, `evaluate` and `compare` give R's posteriors, calls and errors.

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


@case("CLI-2", Evidence.INVARIANT, "hs.fit with the same options", EXACT, FEW)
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
        fitted, about = lda(y, x, **given), {}
        unused = " ".join(flag for flag in gone if flag.split()[1] not in flags.split())
        with _study(t, **extra):
            printed = _run(f"{_FIT} {flags} {unused} --save model.hdlss").out
            command = f"{_PREDICT} --min-gap 0.9"
            if "batch" in given:
                about = {"batch": [1, 0] * 3, "covariates": pd.DataFrame({"age": np.arange(6.0)})}
                sheet = about["covariates"].assign(run=about["batch"], id=new.index)
                sheet.iloc[[1, 2, 3, 4, 5, 0]].to_csv("sheet.csv", index=False)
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


@case("CLI-2", Evidence.INVARIANT, "evaluate and hs.compare with the same options", DIRECT, FEW)
def assessing_options(t: Trial) -> Checks:
    """`evaluate` passes on its groups, batches and covariates, and `compare` its folds and costs.

    Make the test set's groups of the rows that are missed and of those that are not, which widens
    its intervals.
    """
    y, x, _ = frames(t)
    places = pd.Series(np.arange(24), y.index)
    about = {"batch": places % 2, "covariates": (places % 7 * 1.5).rename("age")}
    fitted, new = lda(y, x, **about), x + 0.25
    calls = fitted.predict(new, **about)
    truth = calls.mask(places < 8, calls.map({"A": "B", "B": "C", "C": "A"}))
    extra = {"family": places // 2, "run": about["batch"], "age": about["covariates"]}
    test = fitted.evaluate(truth, new, groups=extra["family"], **about)
    options: dict[str, Any] = {"groups": extra["family"], "costs": [1, 4, 1], "seed": 3}
    compared = hs.compare(y, x, ["lda", "distance"], folds=3, repeats=2, **options).table
    with _study(t, **extra):
        new.assign(tumour=truth, **extra).to_csv("test.csv", index_label="sample")
        _run(f"{_FIT} --batch run --covariates age --exclude family --save model.hdlss")
        flags = "--label tumour --groups family --json"
        tested = _run(f"evaluate model.hdlss test.csv {flags} --batch run").record
        flags += " --exclude run --exclude age --costs A=1,B=4,C=1 --seed 3"
        found = _run(f"compare train.csv {flags} --methods lda,distance --folds 3 --repeats 2")
    yield Check("the test set's interval", test.conf_int(), tested["conf_int"])
    yield Check("its measures", test.metrics, pd.DataFrame(tested["metrics"]).T)
    for name in ("nobs", "n_errors", "baseline_error", "balanced_error", "brier", "log_loss"):
        yield Check(name, getattr(test, name), tested[name])
    table = pd.DataFrame(found.record["methods"]).set_index("method")
    yield Check("the comparison", compared, table.loc[compared.index, compared.columns])


@as_given(case, "CLI-2")
def spelling_of_flags(t: Trial) -> Checks:
    """A class keeps its spelling, even if another is the same number; False may have a capital."""
    with _study(t, grade=np.array(["1.1", "1.10", "other"])[t.codes]):
        flags = "--label grade --exclude tumour --method lda --positive 1.10 --calibrate False"
        done = _run(f"fit train.csv {flags}")
    yield Check("the positive class", True, "As a test for 1.10" in done.out)


@as_given(case, "CLI-3")
def failures(t: Trial) -> Checks:
    """A failure is one line and a status, no input is overwritten, and doubtful rows are marked."""
    checks = []
    with _study(t):
        before, new = Path("train.csv").read_bytes(), frames(t)[2]
        _run(f"{_FIT} --save model.hdlss")
        new.assign(v=new["v"].mask(new.index == "n1")).to_csv("gap.csv")
        new.assign(v=new["v"].mask(new.index == "n1", 9999)).rename({"n0": "=1+1"}).to_csv(
            "wild.csv"
        )
        for command, status, mentions in (
            ("fit absent.csv --label y", 1, "absent.csv: No such file"),
            ("fit train.csv", 1, "--label COLUMN"),
            (f"{_FIT} --option shrinkge=1", 1, "Did you mean 'shrinkage'"),
            (f"{_FIT} --option shrinkage", 1, "NAME=VALUE"),
            (f"{_FIT} --priors 0.5,0.5", 1, "--priors takes a number for each class"),
            (f"{_FIT} --ids sample --no-ids", 1, "not both"),
            (f"{_FIT} --decimal .", 1, "name the decimal mark: --decimal"),
            (f"{_FIT} --save train.csv", 1, "is read by this command"),
            (f"{_FIT} --save new.tsv", 1, "does not hold a saved model"),
            (f"{_FIT} --save absent/model.hdlss", 1, "There is no folder"),
            (f"{_PREDICT} --out train.csv", 1, "does not hold predictions"),
            ("predict model.hdlss gap.csv", 1, "--missing drop"),
            (f"{_FIT} --seed x", 2, "--seed"),
        ):
            done = _run(command)
            last = "".join(done.err.splitlines()[-1:])
            said = mentions if last.startswith("Error: ") and mentions in last else done.err
            checks.append(Check(command, [mentions, status], [said, done.status]))
        checks.append(
            Check("the data are untouched", True, Path("train.csv").read_bytes() == before)
        )
        statuses = [_run(f"{_PREDICT} --out calls.csv").status for _ in range(2)]
        checks.append(Check("an output replaces its own kind", [0, 0], statuses))
        checks.append(
            Check(
                "a file has what is printed",
                True,
                Path("calls.csv").read_text() == _run(_PREDICT).out,
            )
        )
        gap, wild = (
            _run("predict model.hdlss gap.csv --missing drop"),
            _run("predict model.hdlss wild.csv"),
        )
        version, verified = _run("--version").out, _run("verify . --json")
    yield from checks
    yield Check("a row with a gap gets no call", "n1,,,,,", gap.out.splitlines()[2])
    yield Check("and a warning", True, "1 sample is given no call" in gap.err)
    yield Check(
        "a wild cell is named", new.index == "n1", ["'v'" in text for text in wild.column("unlike")]
    )
    yield Check("an id that a spreadsheet would run", "'=1+1", wild.column("sample")[0])
    yield Check("the version", f"hdlssstat {hs.__version__}", version.strip())
    yield Check("verify, with no report", [1, False], [verified.status, verified.record["passed"]])
