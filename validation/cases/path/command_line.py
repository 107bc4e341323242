"""The command line, from a file to its calls, against MASS and pamr."""

import csv
import io
import json
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.cli import main
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import frozen_random, normal
from ..studies.printed import says
from .fitting import FEW, NAMES, TURN, as_given, by_definition, frames, lda, posteriors
from .reading import FILES, folder, lines, same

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
        """A row that got no call has zeros."""
        columns = (self.column(f"posterior_{label}") for label in "ABC")
        return np.array([[text or 0 for text in column] for column in columns], float).T


def _texts(cells: Any) -> list[str]:
    return ["" if pd.isna(cell) else cell for cell in cells]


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


@by_definition(case, "CLI-2")
def reading_flags(t: Trial) -> Checks:
    """Each flag that says how to read a file is obeyed, in a file that needs it."""
    y, x, new = frames(t)
    labels = y.mask(y.index == "s1", y.str.lower()).mask(y.index == "s2", "NA")
    awkward = x.assign(tumour=labels, crème=np.arange(24) * 37 % 101)
    serial = np.arange(24.0)
    with _study(t, tube=serial.astype(int)):
        text = "a~b~c~d~e~f\n1~2~3~4~5~6\n" + awkward.to_csv(sep="~", index=False)
        Path("awkward.txt").write_bytes(text.encode("cp1252"))
        flags = "--skip 2 --separator ~ --encoding cp1252 --ids crème --similar-labels merge"
        flags += " --na-labels missing --missing drop --label tumour --method lda"
        _run(f"fit awkward.txt {flags} --save model.hdlss")
        tidied = _run(_PREDICT).posteriors
        # With the features' names on both sides, only the flag can say where the samples are.
        pd.DataFrame(t.new[:4], NAMES, NAMES).to_csv("square.csv")
        sides = [
            _run(f"predict model.hdlss square.csv --samples {side}").posteriors
            for side in ("rows", "columns")
        ]
        _run(f"{_FIT} --no-ids --save model.hdlss")
        numbered = hs.load("model.hdlss").predict_proba(new.assign(tube=serial[:6]))
        Path("two.RData").write_bytes((FILES / "two.RData").read_bytes())
        flags = "--label tumour --method nsc --option threshold=0 --calibrate false --json"
        chosen = _run(f"fit two.RData --table train {flags}").record
    kept = y.index != "s2"
    expected = partial(posteriors, t.codes[kept], t.x[kept])
    yield Check("a file that needs six flags", expected(t.new), tidied)
    yield Check("--samples", [expected(t.new[:4]), expected(t.new[:4].T)], sides)
    wider = np.column_stack([t.x, serial]), np.column_stack([t.new, serial[:6]])
    yield Check("--no-ids", posteriors(t.codes, *wider), numbered)
    yield Check("--table", 8, chosen["nobs"])


@as_given(case, "CLI-2")
def flags_that_switch(t: Trial) -> Checks:
    """Flags that replace a default reach the saved model, and a shifted table needs its flag."""
    wide = pd.DataFrame(frozen_random(1).standard_normal((12, 30))).add_prefix("g")
    wide = wide.add_prefix("s", axis=0).rename_axis("sample")
    with _study(t):
        flags = "--max-features 2 --positive C --specificity 0.6 --option priors=equal"
        _run(f"{_FIT} {flags} --groups none --save model.hdlss")
        panel = hs.load("model.hdlss")
        wide.assign(tumour=list("AB") * 6).to_csv("wide.csv")
        (wide + 1000).assign(tumour=list("AB") * 6).to_csv("shifted.csv")
        flags = "--label tumour --preprocess none --calibrate false"
        _run(f"fit wide.csv {flags} --save model.hdlss")
        steps = hs.load("model.hdlss").procedure.steps
        statuses = [
            _run(f"{command} model.hdlss shifted.csv {more} {flag}").status
            for command, more in (("predict", ""), ("evaluate", "--label tumour"))
            for flag in ("", "--allow-shift")
        ]
    yield Check("--max-features", 2, len(panel.required_features))
    notes = " ".join(panel.summary().notes)
    yield says("--specificity", notes, "is called 'C' if", "for a specificity of 0.6")
    yield Check("a shared option, by --option", [1 / 3] * 3, panel.priors)
    yield same("--groups none seeks no replicates", [None], [panel.design.n_replicates])
    yield same("--preprocess none, with the default method", [], steps)
    yield Check("predict and evaluate, without and with --allow-shift", [1, 0, 1, 0], statuses)


@case("CLI-2", Evidence.INVARIANT, "hs.fit and hs.compare with the same options", DIRECT, FEW)
def study_flags(t: Trial) -> Checks:
    """Batches and covariates reach every column that `predict` writes, and `compare` too.

    Set the batches so far apart that the calls depend on them. Give the covariates, the samples and
    the methods in no sorted order, and make one cell wild.
    """
    y, x, _ = frames(t)
    places = pd.Series(np.arange(24), y.index)
    clinic = pd.DataFrame({"weight": places * 3.0 % 5, "age": places % 7 * 1.5})
    about: dict[str, Any] = {"batch": places % 2, "covariates": clinic}
    x = x + np.outer(places % 2, [60, -60, 30, 0])
    new = x.assign(v=x["v"].mask(places == 3, 9999))
    fitted, methods = lda(y, x, **about), ["qda", "lda", "distance"]
    with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
        calls, expected = fitted.predict(new, **about), fitted.predict_proba(new, **about)
    compared = hs.compare(y, x, methods, folds=2, batch=about["batch"]).table
    adjusted = hs.compare(y, x, ["lda"], folds=2, **about).table
    with folder() as place, chdir(place):
        for name, rows in (("train", x), ("new", new)):
            table = rows.join(clinic).assign(tumour=y, run=about["batch"])
            table.to_csv(f"{name}.csv", index_label="sample")
        _run(f"{_FIT} --batch run --covariates weight,age --save model.hdlss")
        as_csv = _run("predict model.hdlss new.csv --batch run")
        as_json = _run("predict model.hdlss new.csv --batch run --json").record["predictions"]
        command = "compare train.csv --label tumour --batch run --folds 2 --json"
        found = _run(f"{command} --exclude weight --exclude age --methods {','.join(methods)}")
        both = _run(f"{command} --covariates weight,age --methods lda")
    yield Check("posteriors", expected.fillna(0), as_csv.posteriors)
    for name, column in (("CSV", as_csv.column), ("JSON", pd.DataFrame(as_json).__getitem__)):
        yield Check(f"samples, as {name}", list(y.index), list(column("sample")))
        yield Check(
            "their calls", list(calls.astype(object).fillna("")), _texts(column("predicted"))
        )
        yield Check("the wild one", places == 3, [bool(text) for text in _texts(column("unlike"))])
    for name, table, done in (("batches", compared, found), ("covariates", adjusted, both)):
        losses = {row["method"]: row["log_loss"] for row in done.record["methods"]}
        actual = [losses.get(method, np.nan) for method in table.index]
        yield Check(f"a comparison with {name}", table["log_loss"], actual)


@by_definition(case, "CLI-2")
def order_of_classes(t: Trial) -> Checks:
    """Classes that are not in sorted order keep their own posteriors and priors in the output."""
    y, x, _ = frames(t)
    declared = y.astype(pd.CategoricalDtype(["B", "C", "A"]))
    with _study(t, grade=np.array([2, 10, 100])[t.codes]):
        lda(declared, x).save("model.hdlss")
        as_csv, as_json = _run(_PREDICT), _run(f"{_PREDICT} --json").record["predictions"]
        fit = _run("fit train.csv --label grade --exclude tumour --method lda --json").record
    expected = posteriors(t.codes, t.x, t.new)
    yield Check("as CSV", expected, as_csv.posteriors)
    yield Check("as JSON", expected, [[row["posterior"][k] for k in "ABC"] for row in as_json])
    yield Check("classes that are numbers", [2, 10, 100], fit["classes"])
    yield Check("their priors", t.counts / 24, [fit["priors"][k] for k in ("2", "10", "100")])


@as_given(case, "CLI-2")
def flags_of_reports(t: Trial) -> Checks:
    """`--about`, `--cohort` and the test set reach a report, and `--data` reaches validation.

    Record what each command asks for, in place of writing the report or running this suite again.
    """
    with _study(t), mock.patch.object(hs.Results, "report") as report:
        _run(f"{_FIT} --save model.hdlss --report fit.html --about title=First")
        flags = "--report test.pdf --about intended-use=Triage --cohort Leeds"
        _run(f"evaluate model.hdlss new.tsv --label tumour {flags}")
        with mock.patch("hdlssstat.validation.validate") as validate:
            _run("validate --out checked --recorded --data train.csv --label tumour")
    first, second = (call.kwargs for call in report.call_args_list)
    statements = [first.get("about", {}).get("title"), second.get("about", {}).get("intended_use")]
    yield same("statements", "First Triage", statements)
    sizes = [(name, test.nobs) for name, test in second.get("validation", {}).items()]
    yield Check("the cohort and its size", "[('Leeds', 6)]", repr(sizes))
    asked = validate.call_args.kwargs
    yield same("what validation is given", [True, True], [asked["recorded"], "data" in asked])
    yield Check("its data", t.x, asked["data"].exog)


@as_given(case, "CLI-2")
def spelling_of_flags(t: Trial) -> Checks:
    """A class keeps its spelling, even if another is the same number; False may have a capital."""
    with _study(t, grade=np.array(["1.1", "1.10", "other"])[t.codes]):
        flags = "--label grade --exclude tumour --method lda --positive 1.10 --calibrate False"
        done = _run(f"fit train.csv {flags}")
    yield Check("the positive class", True, "AUC for 1.10 against" in done.out)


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
    yield Check(
        "a row with a gap gets no call", "n1,,,,,a value is missing", gap.out.splitlines()[2]
    )
    yield Check("and a warning", True, "1 sample is given no call" in gap.err)
    yield Check(
        "a wild cell is named", new.index == "n1", ["'v'" in text for text in wild.column("unlike")]
    )
    yield Check("an id that a spreadsheet would run", "'=1+1", wild.column("sample")[0])
    yield Check("the version", f"hdlssstat {hs.__version__}", version.strip())
    yield Check("verify, with no report", [1, False], [verified.status, verified.record["passed"]])
