"""The examples in the README and the docs run, and print what the pages show."""

import pytest
from docs_examples import ROOT, agrees, pages, pictures, refresh, refreshed, run

REMEDY = "If the new output is right, run `python tools/docs_examples.py` and reread the page."
PRINTED = "Title\nError: 0.020 (3 of 150)\nfirst 1.50\nsecond 2.5e-17\nA note that\nis long.\n"


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.stem)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    for _, shown, printed in run(page, tmp_path):
        assert shown.strip(".\n"), "All of an output is left out."
        assert agrees(shown, printed), f"Shown:\n{shown}\nPrinted:\n{printed}\n{REMEDY}"
    for picture in pictures(page):
        assert (tmp_path / picture.name).exists()


def test_every_picture_comes_from_an_example():
    linked = [picture.resolve() for page in pages() for picture in pictures(page)]
    assert sorted(linked) == sorted((ROOT / "docs" / "images").iterdir())


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (PRINTED, True),
        (PRINTED.replace("that\nis", "that   is"), True),
        (PRINTED.replace("0.020", "0.021"), True),
        (PRINTED.replace("0.020", "0.022"), False),
        (PRINTED.replace("1.50", "1.6"), False),
        (PRINTED.replace("1.50", "-1.50"), False),
        (PRINTED.replace("e-17", "e-16"), False),
        (PRINTED.replace("3 of", "4 of"), False),
        (PRINTED.replace("long", "short"), False),
        ("Title\n...\nfirst 1.50\n...\n", True),
        ("...\nis long.\n", True),
        ("...\nfirst 1.50\n...\nTitle\n...\n", False),
        ("Title\nfirst 1.50\n...\n", False),
        ("first 1.50\n...\n", False),
        ("...\nfirst 1.50\n", False),
        (PRINTED + "More\n", False),
        ("", False),
    ],
)
def test_only_spacing_elisions_and_the_last_digit_may_differ(shown, expected):
    assert agrees(shown, PRINTED) is expected


def test_a_refresh_leaves_out_the_same_parts():
    shown = "Title\nError: 0.033 (5 of 150)\n...\nsecond 9.1e-03\nAn old note.\n"
    assert refreshed(shown, PRINTED) == PRINTED.replace("first 1.50", "...")


def test_a_refresh_rewrites_outputs_and_pictures(tmp_path):
    template = (
        "```python\nprint(2 + 2)\n```\n\n```text\n{}\n```\n\n"
        "```console\n$ echo new > plot.png\n$ echo six\n{}\n```\n\n![A plot](images/plot.png)\n"
    )
    page = tmp_path / "page.md"
    page.write_text(template.format("5", "seven"))
    (tmp_path / "images").mkdir()
    refresh(page)
    assert page.read_text() == template.format("4", "six")
    assert (tmp_path / "images" / "plot.png").read_text() == "new\n"
