"""Exported tests and printed formulas give the software's answers, or are refused."""

import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import reloaded
from sklearn.linear_model import LogisticRegression

import hdlssstat as hs
from hdlssstat.errors import OptionError, UndefinedError
from hdlssstat.validation.cases.path import exportable as e
from hdlssstat.validation.cases.path.exportable import linear, study

ODD_NAMES = ["=1+1", 'a"b\\', "IL-1β", "x`y", "@cmd\nquit()", "7"]


def with_costs():
    classes = ("=A1", 'b"', "ç")
    y, x = study(classes=classes, width=6)
    costs = pd.DataFrame([[0, 1, 9], [1, 0, 1], [1, 4, 0]], classes, classes)
    res = hs.fit(y, x.set_axis(ODD_NAMES, axis=1), max_features=6, costs=costs)
    return res, study(1, classes=classes, width=6)[1].set_axis(ODD_NAMES, axis=1), {}


def with_a_row_of_zeros():
    (y, x), new = study(), np.exp(study(1)[1])
    new.iloc[0] = 0
    return hs.fit(y, np.exp(x), max_features=4), new, {}


WITH_FORMULA = [e.plain, e.imputed_with_a_grey_zone, e.adapted, e.adapted_without_steps]
WITH_FORMULA += [e.near_a_million, e.of_counts, e.of_logged_counts, e.of_logs]
WITH_FORMULA += [linear("logistic", penalty=0.05)]
MODELS = [*WITH_FORMULA, e.in_batches, e.with_covariates, with_costs, with_a_row_of_zeros]
MODELS += [linear("lda"), linear("nsc", threshold=1, positive="b", cutoff=0.2), linear("mfa")]
MODELS += [linear(LogisticRegression())]


def answers(res, new, about):
    calls, risks = e.answers(res, new, **about)
    return calls, risks.replace(-1, np.nan).to_numpy()


def inputs(res, new, about):
    return pd.concat([new[res.required_features], about.get("covariates")], axis=1)


@pytest.mark.exports
@pytest.mark.parametrize("build", MODELS)
def test_the_r_function_gives_the_softwares_answers(build, tmp_path):
    res, new, about = build()
    res.export(tmp_path / "test.R")
    table = inputs(res, new, about).assign(site=about.get("batch", ""))
    table.to_csv(tmp_path / "new.csv", index=False, float_format="%.17g")
    script = f"""options(warn = 2); source("test.R")
        new <- read.csv("new.csv", check.names = FALSE, encoding = "UTF-8")
        found <- hdlss_test(new{", new$site" * ("batch" in about)})
        stopifnot(identical(is.na(found$call), found$reason != ""))
        writeLines(ifelse(is.na(found$call), "", enc2utf8(found$call)), "calls", useBytes = TRUE)
        writeBin(unlist(found[-(1:2)], use.names = FALSE), "risks")"""
    (tmp_path / "run.R").write_text(script)
    subprocess.run(["Rscript", "--vanilla", "run.R"], cwd=tmp_path, check=True)
    calls, risks = answers(res, new, about)
    assert (tmp_path / "calls").read_text("utf-8").splitlines() == calls
    found = np.fromfile(tmp_path / "risks").reshape(risks.shape, order="F")
    np.testing.assert_allclose(found, risks, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """Each model's workbook, filled in with its new rows and opened in LibreOffice."""
    folder, cases = tmp_path_factory.mktemp("workbooks"), {}
    for build in MODELS:
        res, new, about = cases[build] = build()
        res.export(folder / f"{build.__name__}.xlsx")
        book = openpyxl.load_workbook(folder / f"{build.__name__}.xlsx")
        sheet, table = book["Patients"], inputs(res, new, about)
        if "batch" in about:
            table = table.assign(batch=about["batch"])
        for heading in sheet[1][1 : 1 + table.shape[1]]:
            for row, value in enumerate(table[heading.value], start=2):
                sheet.cell(row, 1, f"patient {row}")
                sheet.cell(row, heading.column, None if pd.isna(value) else value)
        sheet.cell(len(new) + 2, 2, "<LOD")
        book.save(folder / f"{build.__name__}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    subprocess.run([*command, *folder.glob("*.xlsx")], cwd=folder, check=True)
    return folder / "done", cases


@pytest.mark.exports
@pytest.mark.parametrize("build", MODELS)
def test_the_workbook_gives_the_softwares_answers(build, recalculated):
    folder, cases = recalculated
    res, new, about = cases[build]
    book = openpyxl.load_workbook(folder / f"{build.__name__}.xlsx", data_only=True, read_only=True)
    header, *rows = book["Patients"].values
    verdict = book["About"]["A2"].value
    book.close()
    found, (calls, risks) = pd.DataFrame(rows, columns=header), answers(res, new, about)
    assert found["Call"].fillna("").tolist() == calls + [""] * (len(found) - len(calls))
    own = found[[f"Risk of {k}" for k in res.classes]][: len(new)].apply(pd.to_numeric)
    np.testing.assert_allclose(own, risks, rtol=0, atol=1e-9)
    assert found["Reason for no call"][len(new)] == "a value is not a number"
    assert verdict == "Every check row agrees."


@pytest.mark.parametrize("build", WITH_FORMULA)
def test_the_printed_formula_gives_the_softwares_risks(build):
    res, new, _ = build()
    tables = {
        block.title[:6]: pd.DataFrame(block.rows, columns=block.header).set_index("")
        for block in res.formula.summary().blocks
    }
    scales, weights = tables["Step 1"].astype(float), tables["Step 2"].astype(float)
    x = new[scales.index].fillna(scales.get("if missing", {}))
    r = {"ifelse": np.where, "isna": np.isnan, "pmax": np.maximum, "asinh": np.arcsinh}
    r |= {"exp": np.exp, "log": np.log, "log1p": np.log1p}
    for name, text in tables["Step 0"]["x"].items() if "Step 0" in tables else []:
        code = text.replace("is.na", "isna").replace("`", "")
        x[name] = eval(code, r, dict(new.items()))
    with np.errstate(divide="ignore"):
        z = (x - scales["a"]) / scales["b"]
        z = np.tanh(np.log1p(z.clip(lower=-1)) / scales["c"]) if "c" in scales else z
    odds = np.exp((z @ weights[:-1] + weights.iloc[-1]).clip(upper=700))
    risks = answers(res, new, {})[1][:, res.classes.get_indexer(weights.columns)]
    scored = ~np.isnan(risks[:, 0])
    assert scored.sum() > 55
    by_hand = odds.div(1 + odds.sum(axis=1), axis=0)
    np.testing.assert_allclose(by_hand[scored], risks[scored], rtol=0, atol=1e-7)


def test_a_panel_with_batches_has_no_one_formula():
    res = e.in_batches()[0]
    with pytest.raises(UndefinedError, match=r"each batch has its own constants.*`export`"):
        _ = res.formula
    assert "Step 1" not in str(res.summary())
    assert res.params.shape == (4, 2)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "not linear"),
        ({"method": "qda"}, "not linear"),
        ({"method": "nsc", "threshold": 1, "hetero": "case"}, "not linear"),
        ({"method": "lda", "preprocess": [("pca", 3)]}, "principal components"),
    ],
)
def test_a_model_that_cannot_be_written_whole_is_refused(options, reason, tmp_path):
    with pytest.raises(UndefinedError, match=f"cannot be written out whole: .*{reason}"):
        hs.fit(*study(), **options).export(tmp_path / "test.xlsx")
    assert not list(tmp_path.iterdir())


def test_too_many_features_and_other_formats_are_refused(tmp_path):
    res = hs.fit(*study(width=300), "lda")
    with pytest.raises(UndefinedError, match="needs 300 features"):
        res.export(tmp_path / "test.R")
    with pytest.raises(OptionError, match=r"\.xlsx for a workbook or \.R"):
        res.export(tmp_path / "test.csv")


def test_names_stay_text_and_the_hash_is_in_both_files(tmp_path):
    res = with_costs()[0]
    res.export(tmp_path / "test.xlsx")
    res.export(tmp_path / "test.R")
    book, code = openpyxl.load_workbook(tmp_path / "test.xlsx"), (tmp_path / "test.R").read_text()
    assert [cell.value for cell in book["Patients"][1][1:7]] == ODD_NAMES
    assert {cell.data_type for cell in book["Patients"][1]} == {"s"}
    assert not any(line.startswith("quit") for line in code.splitlines())
    model_hash = res.evaluate(["ç"], with_costs()[1][:1]).model_hash
    assert model_hash in code
    assert any(model_hash in text for (text,) in book["About"].values)


@pytest.mark.parametrize("build", MODELS)
def test_the_check_rows_have_calls_and_no_calls(build, tmp_path):
    res = build()[0]
    reloaded(res).export(tmp_path / "loaded.R")
    res.export(tmp_path / "test.R")
    code = (tmp_path / "test.R").read_text()
    assert code == (tmp_path / "loaded.R").read_text()
    (calls,) = (line for line in code.splitlines() if line.startswith("  calls <- "))
    assert "NA" in calls
    assert len(set(calls[13:-1].split(", "))) >= 3
