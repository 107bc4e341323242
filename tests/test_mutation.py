"""The tool that measures the validation suite's power, on code small enough to check by eye."""

import signal
import sys
from functools import partial
from importlib import import_module

import pytest

if sys.platform == "win32":
    pytest.skip("Mutants run in forked processes.", allow_module_level=True)

from mutation.baseline import Profile
from mutation.equivalence import Equivalence
from mutation.forks import allow_seconds, each_in_a_fork
from mutation.mutant import Mutant
from mutation.population import candidates, sample
from mutation.tally import tally, totals, unreached
from mutation.tests import first_failing_test, measure_tests
from mutation.trial import Bench, Verdict, logged, reaching, read_log

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

PATH = "toy/spread.py"
SOURCE = '''LEAST = 2


def spread(values: tuple[float, 1]) -> float:
    """The range."""
    if not values:
        raise ValueError(f"There are {1 + 1} too few.")
    return max(values, default=LEAST) - min(values)


def plot_spread(values):
    return 3 * spread(values)
'''


def mutants():
    return {m.after.strip(): m for m in sample(list(candidates(PATH, SOURCE)), 100, seed=0)}


def profile(seconds, *lines):
    return Profile(seconds, {PATH: frozenset(lines)}, {}, {}, [])


def test_only_what_computes_a_result_is_mutated():
    assert set(mutants()) == {
        "LEAST = None",
        "LEAST = 3",
        "if values:",
        "return max(values, default=LEAST) + min(values)",
        "return max(values, ) - min(values)",
    }


def test_the_seed_fixes_the_sample():
    population = list(candidates(PATH, SOURCE))
    assert sample(population, 3, seed=1) == sample(population, 3, seed=1)
    assert sample(population, 3, seed=1) != sample(population, 3, seed=2)


def test_a_mutant_runs_in_its_own_process_and_leaves_the_file_alone(tmp_path, monkeypatch):
    (tmp_path / "toy").mkdir()
    (tmp_path / PATH).write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    true = import_module("toy.spread")

    def spread_under(mutant):
        mutant.install(tmp_path)
        return [import_module("toy.spread").spread((2, 7))]

    added = mutants()["return max(values, default=LEAST) + min(values)"]
    assert list(each_in_a_fork(spread_under, [added], 1)) == [(added, [9])]
    assert true.spread((2, 7)) == 5
    assert (tmp_path / PATH).read_text() == SOURCE


def test_an_endless_loop_is_ended():
    def spin(seconds):
        allow_seconds(seconds)
        while True:
            pass

    assert list(each_in_a_fork(spin, [0.05], 1)) == [(0.05, -signal.SIGPROF)]


def test_only_the_cases_that_reach_a_mutant_are_run_and_the_cheapest_first():
    profiles = {"slow": profile(9, 6, 8), "quick": profile(1, 6, 8), "empty": profile(0.1, 6, 7)}
    found = mutants()
    added = found["return max(values, default=LEAST) + min(values)"]
    assert reaching(added, SOURCE, profiles) == ["quick", "slow"]
    assert reaching(found["LEAST = 3"], SOURCE, profiles) == ["empty", "quick", "slow"]
    assert [line.split(": ")[0] for line in unreached(PATH, SOURCE, {"": profiles["empty"]})] == [
        f"{PATH}:8-8",
        f"{PATH}:11-12",
    ]


def test_a_survivor_is_found_again_after_an_edit():
    moved = mutants()["if values:"].found_in("\n\n" + SOURCE)
    assert moved.applied_to("\n\n" + SOURCE) == "\n\n" + SOURCE.replace("not values", "values")
    assert moved.found_in("LEAST = 2\n") is None


def test_each_rate_is_given_with_and_without_the_equivalent_mutants():
    fates = ["wrong value", "exception", "timeout", "survived", "not reached", "survived"]
    paths = [f"hdlssstat/{name}/a.py" for name in ["stats", "readers"] * 3]
    by_cases = [
        Verdict(Mutant(path, 1, "a", str(n), "number"), fate)
        for n, (path, fate) in enumerate(zip(paths, fates, strict=True))
    ]
    by_tests = [Verdict(by_cases[4].mutant, "failed test"), Verdict(by_cases[5].mutant, "survived")]
    listed = Equivalence(
        [{"path": "hdlssstat/", "before": "a", "after": n, "reason": "no matter"} for n in "23"]
    )
    figures = totals(by_cases, by_tests, listed)
    assert figures["core"] == {"sampled": 3, "caught": 2, "equivalent": 0}
    assert figures["validation"] == {"sampled": 6, "caught": 3, "equivalent": 1}
    assert figures["together"] == {"sampled": 6, "caught": 4, "equivalent": 1}
    assert figures["caught_by_crash"] == 2
    text = "\n".join(tally(by_cases, by_tests, listed))
    assert "overall\n  raw: 3 of 6, 50.0% (95% interval 18.8% to 81.2%)" in text
    assert "without the 1 equivalent: 4 of 5, 80.0%" in text


def test_a_mutant_meets_only_the_passing_tests_that_reach_it(tmp_path, monkeypatch):
    checks = {
        "test_range": "spread((2, 7)) == 5",
        "test_weak": "spread((0, 7)) == 7",
        "test_broken": "spread((1, 2)) == 9",
        "test_idle": "spread.__doc__",
    }
    source = "".join(f"def {name}():\n    assert {check}\n" for name, check in checks.items())
    files = {PATH: SOURCE, "tests/test_toy.py": f"from toy.spread import spread\n{source}"}
    for name, text in (files | {"pytest.ini": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("toy", "toy.spread"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    measure = partial(measure_tests, tmp_path, "toy")
    [(_, sound)] = each_in_a_fork(measure, ["tests/test_toy.py"], 1)
    bench = Bench(tmp_path, sound, partial(first_failing_test, tmp_path), 10)
    changes = ["+ min(values)", "max(values, ) - min(values)"]
    tried = [next(m for after, m in mutants().items() if after.endswith(c)) for c in changes]
    assert [(verdict.fate, verdict.note) for verdict in bench.verdicts(tried, 1)] == [
        ("failed test", "tests/test_toy.py::test_range"),
        ("survived", "2 of 2"),
    ]


def test_a_kind_of_equivalent_mutant_covers_only_what_it_matches():
    listed = Equivalence([{"path": "toy/", "within": r"\d+ \* CELLS", "reason": "a block's size"}])
    before = "f(2 * CELLS, 2)"
    assert listed(Mutant(PATH, 1, before, "f(3 * CELLS, 2)", "number")) == "a block's size"
    assert not listed(Mutant(PATH, 1, before, "f(2 * CELLS, 3)", "number"))
    assert not listed(Mutant("other.py", 1, before, "f(3 * CELLS, 2)", "number"))
    listed.entries[0]["where"] = r"^g\("
    assert not listed(Mutant(PATH, 1, before, "f(3 * CELLS, 2)", "number"))


def test_verdicts_are_kept_only_while_the_code_and_cases_stay(tmp_path):
    verdicts = [Verdict(mutant, "timeout") for mutant in mutants().values()]
    assert list(logged(verdicts, tmp_path / "log", "first")) == read_log(tmp_path / "log", "first")
    assert read_log(tmp_path / "log") == verdicts
    assert read_log(tmp_path / "log", "second") == []


def test_every_equivalent_mutant_has_a_reason():
    for entry in Equivalence.listed().entries:
        assert set(entry) - {"before", "after", "within", "where"} == {"path", "reason"}
