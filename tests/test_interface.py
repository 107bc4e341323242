"""The interface explains itself: to a type checker, and in docstrings whose examples run."""

import doctest
import inspect
from pathlib import Path
from typing import get_args, get_overloads, get_type_hints

import pandas as pd
import pytest
from mypy import api as mypy

import hdlssstat as hs
import hdlssstat.sklearn
import hdlssstat.validation
from hdlssstat.models.registry import MODELS, own_options
from hdlssstat.options import SHARED_OPTIONS
from hdlssstat.summary import Block


def public_callables():
    for module in (hs, hs.simulate, hs.datasets, hdlssstat.sklearn, hdlssstat.validation):
        for item in (getattr(module, name) for name in module.__all__):
            if inspect.isfunction(item):
                yield item.__qualname__, item
            elif inspect.isclass(item) and module in (hs, hdlssstat.sklearn):
                yield f"{module.__name__}.{item.__name__}", item
                for name, member in inspect.getmembers(item, inspect.isroutine):
                    is_ours = str(getattr(member, "__module__", "")).startswith("hdlssstat")
                    if is_ours and name[0] != "_":
                        yield member.__qualname__, member


CALLABLES = dict(public_callables())


def described(item):
    """The names in a docstring's Parameters section."""
    section = inspect.getdoc(item).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    heads = [line.split(" : ")[0] for line in section.splitlines() if line[:1].strip()]
    return {word.strip("* ") for head in heads for word in head.split(",")}


@pytest.mark.parametrize("name", CALLABLES)
def test_a_public_callable_is_documented_and_its_example_runs(name, tmp_path, monkeypatch):
    item, text = CALLABLES[name], inspect.getdoc(CALLABLES[name])
    if not inspect.isclass(item):
        assert "Returns\n-------" in text
        assert described(item) == set(inspect.signature(item).parameters) - {"self"}
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0


def test_each_method_has_its_formula_and_reference_and_each_shared_option_is_described():
    for model in MODELS.values():
        assert "Notes\n" in model.__doc__ and "References\n" in model.__doc__
    assert set(SHARED_OPTIONS) == described(hs.Model) - {"endog", "exog"}


def test_the_typed_options_are_the_real_ones():
    typed = {}
    for variant in get_overloads(hs.fit)[:-1]:
        hints = get_type_hints(variant)
        typed[get_args(hints["method"])[0]] = set(get_args(hints["options"])[0].__annotations__)
    assert typed == {method: {*SHARED_OPTIONS, *own_options(method)} for method in MODELS}


def test_a_type_checker_knows_the_results_and_the_options(tmp_path, monkeypatch):
    lines = [
        "import hdlssstat as hs",
        "hs.fit([0], [[0]], method='nsc', threshold=1, priors='equal').threshold",
        "hs.fit([0], [[0]]).members",
        "hs.fit([0], [[0]], method='nsc', treshold=1)",
        "hs.fit([0], [[0]], method='lda').threshold",
        "hs.LDA([0], [[0]]).fit(estimator='robust')",
    ]
    monkeypatch.chdir(Path(hs.__file__).parents[1])
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    options += ["--no-site-packages", f"--cache-dir={tmp_path}"]
    output = mypy.run([*options, "-c", "\n".join(lines)])[0]
    errors = {line.split(":")[1] for line in output.splitlines() if ": error:" in line}
    assert errors == {"4", "5", "6"}


def test_columns_are_aligned_by_what_they_hold_not_by_their_first_letter():
    table = pd.DataFrame({"class": ["invasive", "in situ"], "rows": [12, 7]})
    assert Block.from_frame("", table).numeric == [False, False, True]
