"""Exported tests and printed formulas give the software's answers, or are refused."""

import re
import subprocess
from functools import cache, partial
from itertools import groupby
from numbers import Real

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import assert_close, reloaded
from sklearn.linear_model import LogisticRegression

import hdlssstat as hs
from hdlssstat.validation.cases.path import exportable as e
from hdlssstat.validation.cases.path.exportable import linear, study
from hdlssstat.validation.oracles.exported import followed
from hdlssstat.validation.oracles.texts import refusal

ODD_NAMES = ["=1+1", 'a"b\\', "IL-1β", "x`y", "@cmd\nquit()", "7"]


def with_costs():
    classes = ("=A1", 'b"', "ç")
    y, x = study(classes=classes, width=6)
    costs = pd.DataFrame([[0, 1, 9], [1, 0, 1], [1, 4, 0]], classes, classes)
    res = hs.fit(y, x.set_axis(ODD_NAMES, axis=1), max_features=6, costs=costs)
    return res, study(1, classes=classes, width=6)[1].set_axis(ODD_NAMES, axis=1), {}


WITH_FORMULA = [e.plain, e.imputed_with_a_grey_zone, e.adapted, e.adapted_without_steps]
WITH_FORMULA += [e.near_a_million, e.of_counts, e.of_logged_counts, e.of_logs]
WITH_FORMULA += [linear("logistic", penalty=0.05)]
MODELS = [*WITH_FORMULA, e.in_batches, e.with_covariates, with_costs]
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


def test_a_model_that_cannot_be_written_whole_is_refused(tmp_path):
    (y, x), fit = study(width=101), partial(hs.fit, calibrate=False)
    few, twins = x.iloc[:, :4], x.iloc[:, [0, 1]].set_axis(["p", "p"], axis=1)
    for res, reason in (
        (fit(y, few), "not linear"),
        (fit(y, few, "qda"), "not linear"),
        (fit(y, few, "nsc", threshold=1, hetero="case"), "not linear"),
        (fit(y, few, "lda", preprocess=[("pca", 3)]), "principal components"),
        (fit(y, x, "lda"), "needs 101 features"),
        (fit(y, few, "nsc", threshold=99), "needs 0 features"),
        (fit(y, twins, "lda"), "share a name"),
        (fit("y ~ p0 + log(p1)", x.assign(y=y), "lda"), "computed terms"),
        (fit("y ~ p0 + sex", x.assign(y=y, sex=list("FFM") * 30), "lda"), "categories"),
    ):
        assert reason in refusal(partial(res.export, tmp_path / "test.xlsx"))
    assert ".xlsx for a workbook or .R" in refusal(partial(res.export, tmp_path / "test.csv"))
    assert not list(tmp_path.iterdir())
    fit(y, x.iloc[:, :100], "lda").export(tmp_path / "most.R")
    fit("y ~ p0", x.assign(y=y), "lda").export(tmp_path / "least.R")


def test_a_panel_with_batches_or_components_has_no_one_formula():
    res = e.in_batches()[0]
    mixed = hs.fit(*study(), "logistic", preprocess=[("pca", 2)], penalty=0.1)
    assert "each batch has its own constants" in refusal(lambda: res.formula)
    assert "no whole formula" in refusal(lambda: mixed.formula)
    assert "Step 1" not in str(res.summary()) and res.params.shape == (4, 2)


def test_the_formulas_limits_are_where_calls_stop():
    y, x = study(width=90)
    res = hs.fit(y, x - 8, "logistic", penalty=1, l1_ratio=0, missing="impute")
    for model, rows in ((res, x - 8), (res.adapt(2 * x, labels=y), 2 * x)):
        low, high = model.formula.limits.loc["p7", ["low", "high"]]
        new = rows[:4].assign(p7=[low - 1e-6, low + 1e-6, high - 1e-6, high + 1e-6])
        assert list(model.unlike(new) != "") == [True, False, False, True]
    assert "if the missing features' shares add up to more than 0.4," in res.formula.no_call


def test_names_stay_text_and_the_hash_is_in_both_files(tmp_path):
    res = with_costs()[0]
    res.export(tmp_path / "test.xlsx")
    res.export(tmp_path / "test.R")
    book, code = openpyxl.load_workbook(tmp_path / "test.xlsx"), (tmp_path / "test.R").read_text()
    assert [cell.value for cell in book["Patients"][1][1:7]] == ODD_NAMES
    assert {cell.data_type for cell in book["Patients"][1]} == {"s"}
    assert not any(line.startswith("quit") for line in code.splitlines())
    model_hash = res.evaluate(["ç"], with_costs()[1][:1]).model_hash
    assert code.startswith(f"# {res.title}\n#\n# Model hash (SHA-256): {model_hash}\n")
    assert any(model_hash in text for (text,) in book["About"].values)


@pytest.mark.parametrize("build", MODELS)
def test_the_check_rows_have_each_call_twice_and_a_gap_a_wild_value_and_a_blank(build, tmp_path):
    res, _, about = build()
    reloaded(res).export(tmp_path / "loaded.R")
    res.export(tmp_path / "test.R")
    code = (tmp_path / "test.R").read_text()
    assert code == (tmp_path / "loaded.R").read_text()
    *columns, calls, _ = (
        found.split(", ") for found in re.findall(r"(?m)^  [rc].* <- c\((.*)\)$", code)
    )
    counts = pd.Series(calls[:-3]).value_counts().drop("NA", errors="ignore")
    assert len(counts) > 1 and counts.max() == 2 and calls[-1] == "NA"
    gaps = np.sum(np.array(columns[: len(res.required_features)]) == "NA", axis=0)
    assert list(gaps) == [0] * (len(calls) - 3) + [1, 0, len(res.required_features)]
    *ordinary, gap, wild, _ = pd.to_numeric(columns[0], "coerce")
    assert np.isnan(gap) and wild > max(ordinary)
    assert f"matrix(NA, {len(calls)}, 0)" in code and ("(rows, c(" in code) == ("batch" in about)
    assert ('as.character(column("sex"))' in code) == ("covariates" in about)


def test_features_without_names_are_read_by_their_place(tmp_path):
    y, x = study()
    res = hs.fit(y, x.to_numpy()[:, ::-1], max_features=2, covariates=x["p5"].rename("age") ** 2)
    res.export(tmp_path / "test.R")
    code, places = (tmp_path / "test.R").read_text(), [str(j + 1) for j in res.required_features]
    for pattern in (r"<- number\((.*)\)", r"rows\[\[(.*)]] <-", r"# (?:Column )?(\w+), or 0"):
        assert [key.strip('"') for key in re.findall(pattern, code)] == [*places, "age"]
    assert f", {places[-1]}))\n  rows[[" in code  # the check rows are wide enough


def test_ties_zeros_and_odd_covariates_get_the_softwares_answers(tmp_path):
    # The log odds of "a" are 4x, and the first row's class takes a tie.
    tie = hs.fit(list("zzzaaa"), pd.DataFrame({"x": [-3, -2, -1, 1, 2, 3]}), "lda")
    near = np.add.outer(np.log([1, 3 / 7, 2 / 3]), np.arange(-4, 5) * 3e-11).reshape(-1, 1) / 4
    models = [tie, *(tie.adapt(cutoff=at, positive="a") for at in (0.5, (0.3, 0.4)))]
    studies = [(model, pd.DataFrame(near, columns=["x"]), {}) for model in models]
    (y, x), ages = study(width=4), pd.DataFrame({"age": np.resize([20, 25, 30], 90)})
    amounts = hs.fit(y, (x - 4).abs() ** 4 / 1e3, "lda", covariates=ages, missing="drop")
    rows = pd.DataFrame(np.r_[np.eye(2, 4, -1) / 4, np.full((5, 4), 0.25)], columns=x.columns)
    ages = pd.DataFrame({"age": [25, 25, np.nan, -10.1, -10, 60, 60.1]})
    for k, (res, new, about) in enumerate([*studies, (amounts, rows, {"covariates": ages})]):
        res.export(path := tmp_path / f"{k}.R")
        calls, _ = followed(path.read_text(), inputs(res, new, about), {})
        assert list(calls) == answers(res, new, about)[0]
    assert list(calls == "") == [True, False, True, True, False, False, True]


SPREADSHEET = {name.upper(): getattr(np, name) for name in ("abs", "exp", "sqrt", "tanh")} | {
    "LN": np.log,
    "MIN": lambda *values: min(values),
    "MAX": lambda *values: max(values),
    "IF": lambda condition, yes, no: yes if condition else no,
    "AND": lambda *conditions: all(conditions),
    "CHOOSE": lambda place, *values: values[int(place) - 1],
    "EXACT": lambda a, b: (a or "") == (b or ""),
    "LEN": lambda value: len("" if value is None else str(value)),
    "ISNUMBER": lambda value: isinstance(value, Real),
    "N": lambda value: value if isinstance(value, Real) else 0,
    "COUNTA": lambda cells: sum(cell.value is not None for cell in cells[0]),
}


def worked_out(sheet, row):
    """A row's values by their headings, as a spreadsheet would calculate them."""

    @cache
    def value(place):
        if sheet[place].data_type != "f":
            return sheet[place].value
        code = re.sub(r"\$(\w+):\$(\w+)", r"sheet['\1:\2']", sheet[place].value[1:])
        code = re.sub(r"(?<![':\w])[A-Z]+\d+", r"value('\g<0>')", code).replace(")=", ")==")
        with np.errstate(all="ignore"):
            return eval(code, SPREADSHEET | {"sheet": sheet, "value": value})

    return pd.Series({top.value: value(f"{top.column_letter}{row}") for top in sheet[1]})


def test_a_workbook_is_laid_out_as_it_says_and_its_check_rows_can_fail(tmp_path):
    (y, x), about = study(), {"batch": np.resize(["a", "b", "c"], 90)}
    about["covariates"] = pd.DataFrame({"sex": np.resize(list("FFMM"), 90), "age": x.pop("p9")})
    res = hs.fit(y, x, max_features=2, **about)
    res.export(tmp_path / "test.xlsx")
    patients, check, notes = openpyxl.load_workbook(tmp_path / "test.xlsx")
    given = ["Sample", *res.required_features, "age", "sex", "batch"]
    for cell, entry in zip(
        patients[201], ["last", *x.loc[0, given[1:3]], 8, "F", "a"], strict=False
    ):
        cell.value = entry
    found, clinic = worked_out(patients, 201), pd.DataFrame({"age": [8], "sex": ["F"]})
    risks = res.predict_proba(x[:1], covariates=clinic, batch="a")
    assert [*found.index[:8], patients.max_row] == [*given, "Call", "Reason for no call", 201]
    assert_close(found.filter(like="Risk of"), risks.iloc[0])
    colours = [len(list(run)) for _, run in groupby(cell.fill.fgColor.rgb for cell in check[1])]
    assert colours[:3] == [len(given), 4, 4] and patients.freeze_panes == "B2"
    formats = patients.column_dimensions
    assert [k for k in formats if formats[k].number_format == "@"] == ["A", "E"]
    assert [(c.min, c.max) for c in formats.values() if c.width > 20] == [(8, 8)]  # for the reason
    rows = pd.DataFrame(worked_out(check, row) for row in range(2, check.max_row + 1))
    assert set(rows["Agrees"]) == {"yes"} and rows["age"].between(4, 12).all()
    assert notes["A1"].value == res.title and "fill in the blue" in notes["A3"].value
    assert f'COUNTIF(Check!N:N,"yes")={len(rows)},' in notes["A2"].value
    for place, change in (("K2", "s"), ("L3", 2e-9), ("M4", -2e-9)):  # the expected call and risks
        check[place].value += change
    assert [worked_out(check, row)["Agrees"] for row in (2, 3, 4)] == ["NO"] * 3
