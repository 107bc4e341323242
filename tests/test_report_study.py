"""The model report as a study's record: its claim, its cohorts and its author's statements."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import every_method_lasso_slow, marked, named, problem, reloaded, report_of
from pypdf import PdfReader
from scipy import stats

import hdlssstat as hs
from hdlssstat.errors import OptionError
from hdlssstat.models.registry import MODELS
from hdlssstat.reports.about import HEADINGS
from hdlssstat.validation.cases.path.command_line import run

ROOT = Path(__file__).parents[1]


def cohort(seed, cases=20, controls=30):
    """Cases are higher in the first six of forty genes."""
    y = np.repeat(["case", "control"], [cases, controls])
    return named(y, marked(y == "case", 40, 6, seed=seed)[1])


@pytest.fixture(scope="module")
def panel():
    return hs.fit(*cohort(0), max_features=4, positive="case", sensitivity=0.9)


@pytest.fixture
def written(tmp_path, no_plots):
    """A report as data."""

    def write(results, **options):
        results.report(tmp_path / "report.json", **options)
        return json.loads((tmp_path / "report.json").read_bytes())

    return write


def parts(report, kind):
    inner = (part for section in report["sections"] for part in section["parts"])
    return [part for part in (*report["front"], *inner) if part["type"] == kind]


def table(report, caption):
    """The first table whose caption starts so, by the label of each row."""
    found = next(part for part in parts(report, "table") if part["caption"].startswith(caption))
    header = [column["title"] for column in found["columns"]]
    return pd.DataFrame(found["rows"], columns=header).set_index(header[0])


def claim(report):
    return dict(report["front"][0]["pairs"])


def cautions(report):
    return " ".join(" ".join(part.get("items", ())) for part in report["front"])


def topics(report):
    found = next(part for part in parts(report, "table") if part["columns"][0]["title"] == "Item")
    return {item: (places, author) for item, _, places, author in found["rows"]}


def exact(hits, rows):
    low, high = stats.binomtest(int(hits), int(rows)).proportion_ci()
    return f"{hits / rows:.3f} ({low:.3f} to {high:.3f})"


def test_the_claim_names_the_cohort_the_panel_and_the_cut_off(panel, written):
    found = claim(written(panel, validation=panel.evaluate(*cohort(1, 25, 35))))
    assert found["Validation cohort"] == "60 rows (case: 25, control: 35)."
    assert found["Panel"].endswith(f"features: {', '.join(panel.required_features)}.")
    assert f"{panel.positive_cutoff:.6g}" in found["Cut-off"]


def test_page_one_is_one_page_however_long_the_statements(panel, tmp_path, no_plots):
    about = {key: f"{key} " + "and so on " * 30 for key in HEADINGS}
    about["intended_use"] = "To rule out disease. " * 700 + "Finis."
    panel.report(tmp_path / "r.pdf", validation=panel.evaluate(*cohort(1)), about=about)
    first, *others = (page.extract_text() for page in PdfReader(tmp_path / "r.pdf").pages)
    for words in ("To rule out disease.", "Cut-off", "Sensitivity", "External", "Model SHA-256"):
        assert words in first
    assert "Contents" in others[0]
    assert "Finis." not in first
    assert "Finis." in "".join(others)
    assert "".join(others).count("disease.") == 700


@pytest.mark.parametrize("n_classes", [2, 6])
def test_five_pages_come_before_the_appendix(n_classes, tmp_path):
    y, x = problem([36] * n_classes, shift=0.6)
    y, half = np.char.add("Poorly differentiated carcinoma, type ", y), len(y) // 2
    options = {"positive": y[0], "sensitivity": 0.8, "batch": np.arange(half) % 3}
    fitted = hs.fit(y[:half], x[:half], max_features=10, **options)
    external = fitted.evaluate(y[half:], x[half:], batch=0)
    evidence = {"Against one": external.compare(x[half:, 0], direction="higher")}
    fitted.report(tmp_path / "r.pdf", validation=external, evidence=evidence)
    pdf = PdfReader(tmp_path / "r.pdf")
    appendix = next(entry for entry in pdf.outline if "Appendix" in entry.title)
    assert pdf.get_destination_page_number(appendix) <= 5  # counted from zero
    first = " ".join(pdf.pages[0].extract_text().split())
    assert f"Of 100 samples of {y[0]}, it finds" in first and f"AUC for {y[0]} against" in first


def test_comparisons_subgroups_and_cohorts_reach_the_report(panel, written):
    (y, x), sex = cohort(1), ["<F>", "M"] * 25
    tests = {"Leeds": panel.evaluate(y, x), "Oslo": panel.evaluate(*cohort(2))}
    gain, split = tests["Leeds"].compare(x["g0"], cutoff=0.5), tests["Leeds"].by(sex)
    report = written(panel, validation=tests, evidence={"Against g0": gain, "By sex": split})
    shown = table(report, "Against g0").iloc[0]
    assert shown.name == "AUC for case against control"
    assert shown.item() == "{:.3f} ({:.3f} to {:.3f})".format(*gain.loc["auc"])
    hits = (panel.predict(x)[:20:2] == "case").sum()
    assert table(report, "By sex").loc["<F>", "Sensitivity"] == exact(hits, 10)
    pooled = hs.pool(tests).table.loc["pooled", "estimate"]
    assert table(report, "Over 2 test sets").loc["Pooled", "AUC"] == f"{pooled:.3f}"


def test_statements_and_cohort_names_stay_text(panel, tmp_path):
    text = "<b>Тест</b> &amp; $x_{1}^\\$ 胶质瘤"
    options = {"validation": {text: panel.evaluate(*cohort(1))}, "about": {"title": text}}
    panel.report(tmp_path / "r.pdf", **options)
    page = report_of(panel, **options)
    assert "<b>" not in page
    assert "<h1>&lt;b&gt;Тест&lt;/b&gt; &amp;amp; $x_{1}^\\$ 胶质瘤</h1>" in page
    for sheet in PdfReader(tmp_path / "r.pdf").pages:
        assert text in sheet.extract_text()


def test_several_cohorts_and_the_flow_of_their_rows(written):
    y, x = cohort(0)
    x.iloc[[0, 1, 30], 3] = np.nan
    fitted = hs.fit(y, x, "lda", missing="drop")
    new_y, new = cohort(1, 10, 15)
    new.iloc[12, 0] = np.nan
    cohorts = {f"Site {k}": fitted.evaluate(new_y, new) for k in range(4)}
    report = written(fitted, validation=cohorts | {"Reused": fitted.evaluate(y[10:30], x[10:30])})
    flow = table(report, "Rows in each cohort")
    assert list(flow["Development"][:5]) == ["50", "3", "47", "18 (38%)", "29 (62%)"]
    assert list(flow["Site 2"][:5]) == ["25", "1", "24", "10 (42%)", "14 (58%)"]
    rest = table(report, "Rows in each cohort (continued)")
    assert rest.loc["Also training rows"].to_dict() == {"Site 3": "0", "Reused": "20"}
    reused = written(fitted, validation=fitted.evaluate(y[10:30], x[10:30]))
    assert "20 of the 20 rows were training rows" in cautions(reused)
    assert all(each["banner"]["headline"].startswith("Held-out") for each in (report, reused))


def test_a_failed_validation_or_a_missed_target_is_said_on_page_one(panel, written):
    y, x = cohort(1, 25, 25)
    # If every row moves towards the controls, the order of the risks stays and the cut-off fails.
    lower = x - (np.arange(40) < 6)
    for labels, rows, tone in ((y, x, "plain"), (y[::-1], x, "open"), (y, lower, "open")):
        report = written(panel, validation=panel.evaluate(labels, rows, allow_shift=True))
        assert report["banner"]["tone"] == tone
        assert ("better than guessing" in cautions(report)) == (labels is not y)


def test_a_cohort_of_one_class(panel):
    page = report_of(panel, validation=panel.evaluate(*cohort(1, 12, 0)))
    assert "All rows are of one class" in page
    assert "An ROC curve needs both" in page
    assert not re.search(r">[^<]*\bnan\b", page)


def test_a_saved_model_reports_the_same_figures(panel, written):
    external = panel.evaluate(*cohort(1))
    fitted, loaded = (written(each, validation=external) for each in (panel, reloaded(panel)))
    for caption in ("Accuracy", "The panel", "Step 2", "What could make"):
        assert table(loaded, caption).equals(table(fitted, caption))


def test_bad_statements_and_another_models_evidence_are_refused(panel, tmp_path):
    other, sex = hs.fit(*cohort(0), "lda", positive="case"), ["F", "M"] * 25
    own, foreign = (each.evaluate(*cohort(1)) for each in (panel, other))
    for option, value, message in (
        ("validation", panel.error_estimate, "comes from the training rows"),
        ("validation", panel.resubstitution(), "resubstitution"),
        ("validation", foreign, "another model"),
        ("validation", {"Oslo": own.metrics}, "'Oslo' of `validation` is a DataFrame"),
        ("validation", {"Internal": own}, "another name"),
        ("evidence", {"By sex": foreign.by(sex)}, "another model"),
        ("evidence", {"Gain": other.loo().compare(panel.error_estimate)}, "another model"),
        ("evidence", {"Men": own.by(sex).loc["M"]}, "not a whole result"),
        ("about", {"intended": "x"}, "no key 'intended'. Its keys are title, authors"),
        ("about", {"sample_size": 50}, "sample_size must be text"),
        ("about", "A title", "must map keys to text"),
        ("plots", ["rock"], "`plots` must be one of"),
    ):
        with pytest.raises(OptionError, match=message):
            panel.report(tmp_path / "r.pdf", **{option: value})
    with pytest.raises(OptionError, match=r"\.html or \.pdf"):
        panel.report(tmp_path / "r.docx")
    assert not list(tmp_path.iterdir())


def test_every_key_is_documented():
    page = (ROOT / "docs" / "reports.md").read_text("utf-8")
    for key in HEADINGS:
        assert f"`{key}`" in page
        assert f"`{key}`" in hs.Results.report.__doc__


def test_the_tripod_table_points_to_real_sections_and_to_what_is_missing(panel, written):
    bare = topics(written(panel, about={"ethics": " ", "title": None}))
    assert bare["17"] == bare["1"] == ("-", "Not given")
    assert bare["12g"][0] == "Does not apply"
    numbers = {int(number) for item in bare for number in re.findall(r"\d+", item)}
    assert numbers == set(range(1, 28))
    place, author = topics(written(panel, about={"funding": "None."}))["18a, b"]
    assert (place, author) == ("Appendix: the author's account", "Not given: conflicts of interest")

    about = dict.fromkeys(HEADINGS, "Text.")
    report = written(panel, validation=panel.evaluate(*cohort(1)), about=about)
    pointed_to = {name for places, _ in topics(report).values() for name in places.split("; ")}
    titles = {section["title"] for section in report["sections"]}
    assert pointed_to - titles == {"First page", "Does not apply"}
    assert {author for _, author in topics(report).values()} == {"Given", ""}


def test_selected_features_are_not_passed_off_as_all_that_is_needed(written):
    y, x = cohort(0)
    fitted = hs.fit(y, x.abs() * 100 // 1, "nsc", threshold=1, preprocess=["counts"])
    assert 0 < len(fitted.selected_features) < 40
    report = written(fitted)
    assert claim(report)["Features needed"] == "New data must hold all 40 features."
    listed = next(t for t in parts(report, "table") if t["caption"].startswith("Selected"))
    assert "not enough to apply the model. New data must hold all 40" in listed["note"]


# A report refits the model for its estimate, its stability and each batch left out.
@pytest.mark.parametrize(
    "method", [pytest.param(m, marks=[pytest.mark.slow] * (m != "auto")) for m in MODELS]
)
def test_every_option_with_every_method(method, written):
    (y, x), (new_y, new) = cohort(0), cohort(1)
    x.iloc[::7, 2] = np.nan
    beside = {"batch": ["p", "q"] * 25, "covariates": pd.DataFrame({"age": np.arange(50) % 7})}
    options = {"missing": "impute", "max_features": 3, "positive": "case", "specificity": 0.8}
    fitted = hs.fit(y, x, method, groups=np.arange(50) // 2, **options, **beside)
    for results in (fitted, reloaded(fitted)):
        report = written(results, validation=results.evaluate(new_y, new, **beside))
        assert set(table(report, "The panel").index) >= set(fitted.required_features)
        assert claim(report)["Panel"].endswith("1 covariate: age.")
        assert list(table(report, "External. Within each batch")["Rows"]) == ["25", "25"]
        assert list(table(report, "What the features add").index) == ["AUC", "Log loss"]
        assert "filled 8 missing cells" in json.dumps(table(report, "The plan").to_dict())
        assert "specificity: 0.8" in json.dumps(report)


@every_method_lasso_slow
def test_no_table_has_a_raw_column_name(method, written):
    tables = parts(written(hs.fit(*cohort(0), method)), "table")
    titles = {column["title"] for part in tables for column in part["columns"]}
    assert {title for title in titles if "_" in title or title.islower()} <= {
        *("case", "control", "p-value", "q-value", "95% interval"),
        *("a", "b", "low", "high", "share"),  # the words of a formula
    }


def test_a_flagged_check_reaches_page_one(written):
    y, x = cohort(0)
    batch = np.where(y == "case", "p", "q")
    batch[[0, 1, 2]], batch[[47, 48, 49]] = "q", "p"
    report = written(hs.fit(y, x, "lda", batch=batch))
    assert "the batch alone would call 88% of rows rightly" in cautions(report)
    assert table(report, "What could make").loc["Batch against class", "Result"] == "flagged"


@pytest.mark.parametrize("name", ["auto", "distance", "lda-stepwise", "mfa"])
def test_a_model_saved_in_the_first_format(name, written):
    loaded = hs.load(ROOT / "tests" / "saved" / "format-1" / f"{name}.hdlss")
    shown = table(written(loaded), "Accuracy").loc["Error rate", "Internal"]
    assert shown.startswith(f"{loaded.error_estimate.error_rate:.3f}")


def test_the_command_line_writes_statements_and_validation(tmp_path, monkeypatch, no_plots):
    monkeypatch.chdir(tmp_path)
    for name, (y, x) in {"train": cohort(0), "test": cohort(1, 11, 12)}.items():
        x.assign(status=y).to_csv(f"{name}.csv", index=False)
    Path("about.toml").write_text('title = "From a file"\nauthors = ["One", "Два"]', "utf-8-sig")
    fit = "fit train.csv --label status --method lda --save m.hdlss --report fit.html"
    run(f"{fit} --about about.toml --about intended-use=a=b")
    page = Path("fit.html").read_text("utf-8")
    assert all(text in page for text in ("<h1>From a file</h1>", "One, Два", ">a=b"))

    evaluate = "evaluate m.hdlss test.csv --label status --report e.html --missing drop"
    run(f"{evaluate} --cohort Oslo --about title=Checked")
    page = Path("e.html").read_text("utf-8")
    assert "<h1>Checked</h1>" in page
    assert "Oslo: 23 rows (case: 11, control: 12)." in page
    assert "A missing value is refused" in page
