"""The tool that measures the validation suite's power, on code small enough to check by eye."""

import signal
import sys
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
from mutation.trial import Verdict, logged, reaching, read_log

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
    return Profile("passed", seconds, {PATH: frozenset(lines)}, {}, {}, [])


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


def test_the_rate_is_given_with_and_without_the_equivalent_mutants():
    fates = ["wrong value", "exception", "timeout", "survived", "not reached"]
    verdicts = [Verdict(Mutant(PATH, 1, "a", fate, "number"), fate) for fate in fates]
    reasons = Equivalence(
        [
            {"path": PATH, "before": "a", "after": fate, "reason": "no matter"}
            for fate in ("survived", "timeout")
        ]
    )
    text = "\n".join(tally(verdicts, reasons))
    assert "Caught: 3 of 5, 60.0% (95% interval 23.1% to 88.2%)" in text
    assert "Without the 1 listed as equivalent: 3 of 4, 75.0%" in text
    figures = totals(verdicts, reasons)
    assert [figures[k] for k in ("sampled", "caught", "caught_by_crash", "equivalent")] == [
        5,
        3,
        2,
        1,
    ]


def test_a_kind_of_equivalent_mutant_covers_only_what_it_matches():
    listed = Equivalence([{"path": "toy/", "within": r"\d+ \* CELLS", "reason": "a block's size"}])
    before = "f(2 * CELLS, 2)"
    assert listed(Mutant(PATH, 1, before, "f(3 * CELLS, 2)", "number")) == "a block's size"
    assert not listed(Mutant(PATH, 1, before, "f(2 * CELLS, 3)", "number"))
    assert not listed(Mutant("other.py", 1, before, "f(3 * CELLS, 2)", "number"))


def test_verdicts_are_kept_only_while_the_code_and_cases_stay(tmp_path):
    verdicts = [Verdict(mutant, "timeout") for mutant in mutants().values()]
    assert list(logged(verdicts, tmp_path / "log", "first")) == read_log(tmp_path / "log", "first")
    assert read_log(tmp_path / "log") == verdicts
    assert read_log(tmp_path / "log", "second") == []


def test_every_equivalent_mutant_has_a_reason():
    for entry in Equivalence.listed().entries:
        assert set(entry) - {"before", "after", "within"} == {"path", "reason"}
