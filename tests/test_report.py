import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from helpers import every_method_lasso_slow, problem, reloaded
from pypdf import PdfReader
from scipy import sparse

import hdlssstat as hs
from hdlssstat.reports.document import Banner, Column, Document, Section, Table
from hdlssstat.reports.formats import FORMATS
from hdlssstat.storage import model_digest

CLASSES = ["<b>a</b>", "=1+1", "x_{1}^\\", "胶质瘤"]
FEATURES = ["HLA-DRB1", "1007_s_at", "TNF-α&amp;β", "$x$", "한글"]
ZONE = {"positive": "b", "cutoff": (0.2, 0.5)}


class Page(HTMLParser):
    """The text that a browser shows, and the tags and addresses in the page."""

    def __init__(self, path):
        super().__init__()
        self.texts, self.tags, self.addresses = [], set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def text_of(tmp_path, no_plots):
    """A model's report as one string."""

    def write(results, **options):
        results.report(tmp_path / "model.html", **options)
        return "|".join(filter(str.strip, Page(tmp_path / "model.html").texts))

    return write


@every_method_lasso_slow
@pytest.mark.slow
def test_every_method_and_its_saved_copy(method, tmp_path):
    fitted = hs.fit(*problem(), method)
    for results, name in ((fitted, "fitted.html"), (reloaded(fitted), "l.html")):
        results.report(tmp_path / name)
        page = Page(tmp_path / name)
        text = "|".join(page.texts)
        assert f"Held-out error {fitted.error_estimate.error_rate:.3f}" in text
        assert model_digest(fitted) in text
        assert ("does not carry its training rows" in text) == (results is not fitted)
        assert sum(address.startswith("data:image/png") for address in page.addresses) >= 3
        assert all(address.startswith(("data:", "#")) for address in page.addresses)


@pytest.mark.parametrize(
    ("method", "options", "shown"),
    [
        ("nsc", {"threshold": np.linspace(0, 1, 4)}, "4 values, SHA-256"),
        ("nsc", {"threshold": 99}, "No feature was selected"),
        ("nsc", {"threshold_scale": [1, 2, 3], "hetero": "b"}, "a: 1.0, b: 2.0, c: 3.0"),
        ("rank", {"metric": lambda a, b: abs(a - b).max()}, "the function <lambda>"),
        ("lda", {"estimator": "t", "nu": 7}, "estimation.nu|7.0"),
        ("lda", {"costs": {"a": 5, "b": 1, "c": 1}}, "Costs: true class by predicted class"),
        ("lda", {"groups": np.arange(24) // 2}, "cross-validation by group"),
        ("lda", {"stepwise": 2}, "Feature|Stability|q-value|"),
        ("qda", {"shrinkage": 0, "groups": np.arange(24) // 12}, "No held-out error"),
        ("lda", {"costs": [5, 1, 1]}, "A sample is given the class of least expected cost"),
        ("lda", ZONE, "is at least 0.5. From 0.2 up to that, it gets no call.|"),
        ("lda", ZONE, "0.5 (log odds 0), and gets no call if it is below that but at least 0.2 ("),
        ("lda", {"positive": "b", "cutoff": 0.5}, "(log odds 0). The cut-off was set by hand."),
        ("lda", {"positive": "b", "specificity": 0.8}, "This aims at a specificity of 80%."),
        ("logistic", {"penalty": 0.1}, "The penalty's path|Step|Penalty|Features"),
        ("logistic", {"penalty": 0.1, "l1_ratio": 0}, "0.1, ridge|"),
        ("logistic", {"penalty": 0.1, "costs": [2, 1, 1]}, "costs of calling are: a as b, 2;"),
        ("distance", {"kernel": "rbf", "gamma": 0.25}, "kernel.gamma|0.25"),
    ],
)
def test_options_are_stated(method, options, shown, text_of):
    assert shown in text_of(hs.fit(*problem(p=4), method, **options))


def test_text_stays_text(tmp_path):
    y, x = problem((8, 8, 8, 8), p=5)
    labels = pd.Series(y).map(dict(zip("abcd", CLASSES, strict=True)))
    fitted = hs.fit(labels, pd.DataFrame(x, columns=FEATURES), "nsc", threshold=0)
    for name in ("model.html", "model.pdf"):
        fitted.report(tmp_path / name)
    page = Page(tmp_path / "model.html")
    printed = [sheet.extract_text() for sheet in PdfReader(tmp_path / "model.pdf").pages]
    assert "b" not in page.tags
    assert all(f"model {model_digest(fitted)[:16]}" in text for text in printed)
    for name in CLASSES + FEATURES:
        assert name in page.texts
        assert name in "\n".join(printed)


@pytest.mark.parametrize("method", ["nsc", "lda", "rank", "auto"])
def test_no_value_and_no_row_name(method, text_of):
    y, x = problem((9, 8, 1), p=4)
    frame = pd.DataFrame(np.round(x + 7000, 3), [f"donor{i}" for i in range(len(y))])
    text = text_of(hs.fit(y, frame, method, groups=frame.index))
    assert "Rows given|18|" in text
    assert "donor" not in text
    assert not re.search(r"\b(7,?00|6,?99)\d\.", text)


def test_the_data_hash_follows_the_data(text_of):
    def digest(y, x):
        return re.search(r"Data SHA-256\|(\w{64})", text_of(hs.fit(y, x, "lda")))[1]

    y, x = problem(p=3)
    nudged = x.copy()
    nudged[5, 1] = np.nextafter(x[5, 1], 9)
    assert digest(y, x) == digest(y, sparse.csr_array(x)) == digest(y, np.asfortranarray(x))
    assert len({digest(y, x), digest(y, nudged), digest(y[::-1], x)}) == 3


def test_missing_rows_and_folds_are_stated(text_of):
    y, x = problem()
    x[[2, 3], 0] = np.nan
    text = text_of(hs.fit(y, x, "nsc", missing="drop", folds=2, seed=5))
    assert "|Seed|5|" in text
    folds = re.search(r"final fit, row by row\|([\d ]+)", text)[1].split()
    assert sorted(folds) == ["1"] * 11 + ["2"] * 11


def rendered(sections, folder):
    document = Document("Title", "Subtitle", Banner("Headline", "Text"), [], sections, "Footer")
    for suffix, render in FORMATS.items():
        (folder / f"report{suffix}").write_bytes(render(document))


def test_steps_and_bands_are_shown_and_no_heading_ends_a_page(tmp_path):
    columns, steps = [Column("Name"), Column("Value", kind="number")], ["Fit <it>.", "Compare."]
    bands = {n: [["Band"], *[["a", "1"]] * n] for n in range(1, 25)}
    tables = {n: Table(columns, rows, f"T{n}", steps=steps) for n, rows in bands.items()}
    rendered([Section(f"Heading{n}", [table]) for n, table in tables.items()], tmp_path)
    pages = [" ".join(p.extract_text().split()) for p in PdfReader(tmp_path / "report.pdf").pages]
    shown = "|".join(filter(str.strip, Page(tmp_path / "report.html").texts))
    for n in range(1, 25):
        start = f"Heading{n} T{n} 1. Fit <it>. 2. Compare. Name Value Band a 1"
        assert sum(start in page for page in pages) == 1
        assert f"Heading{n}|T{n}|Fit <it>.|Compare.|Name|Value|Band|a|1|" in shown


def test_formats_agree_and_pages_are_counted(tmp_path):
    rows = [[f"row{i}", "ह" if i == 7 else "passed"] for i in range(150)]
    table = Table([Column("Name"), Column("Result", kind="status")], rows)
    rendered([Section("Long", [table], new_page=True), Section("Last", [])], tmp_path)
    pages = [page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages]
    names = [row[0] for row in rows]
    assert re.findall(r"row\d+", "".join(pages)) == names
    assert [t for t in Page(tmp_path / "report.html").texts if t.startswith("row")] == names
    stored = json.loads((tmp_path / "report.json").read_bytes())
    assert stored["sections"][0]["parts"][0]["rows"] == rows
    assert "[U+0939]" in pages[1]
    assert re.search(rf"Page 2 of\s+{len(pages)}\b", pages[1])
    assert re.search(rf"Last\s+{len(pages)}\b", pages[0])
