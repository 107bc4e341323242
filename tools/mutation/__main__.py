"""`python -m tools.mutation`, which `make mutation` runs."""

import json
import sys
from compileall import compile_dir
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hdlssstat.validation.oracles.r import LiveR, RecordedR

from .baseline import cases_by_name, measure_case, profiles, state_of
from .equivalence import Equivalence
from .mutant import Mutant
from .population import candidates, sample, source_files
from .tally import tally, totals, unreached
from .tests import files_of_tests, first_failing_test, measure_tests
from .trial import CAUGHT, Bench, Verdict, first_failing_case, logged, read_log

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / "build" / "mutation"


def main(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Only these, such as methods or models/nsc.py.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the sample.")] = 1,
    size: Annotated[int, typer.Option(min=1, help="How many mutants to draw.")] = 300,
    workers: Annotated[int, typer.Option(min=1, help="How many to try at a time.")] = 1,
    seconds: Annotated[
        float, typer.Option(help="The most seconds of cases, and again of tests, for one mutant.")
    ] = 30,
    tests: Annotated[bool, typer.Option(help="Try the tests on what the cases miss.")] = True,
    test_file: Annotated[
        list[str] | None, typer.Option(help="Only this file of tests. It may be repeated.")
    ] = None,
    live: Annotated[bool, typer.Option(help="Ask R, and not its recorded answers.")] = False,
    survivors: Annotated[bool, typer.Option(help="Try only the last run's survivors.")] = False,
    lines: Annotated[bool, typer.Option(help="Only list the lines that no case runs.")] = False,
    record: Annotated[bool, typer.Option(help="Keep the totals for validation reports.")] = False,
) -> None:
    """Run the validation cases, and then the tests, against a random sample of mutants."""
    sources = {path: (ROOT / path).read_text("utf-8") for path in source_files(ROOT, paths or ())}
    if not sources:
        raise typer.BadParameter("No code that computes a result is there. Try methods/nsc.py.")
    if record and (paths or survivors or test_file or not tests):
        raise typer.BadParameter("Only a fresh sample of all the code and tests can be recorded.")
    OUT.mkdir(parents=True, exist_ok=True)
    threadpool_limits(1)
    # Each mutant imports the package again, which is slow without its byte code.
    for folder in ("hdlssstat", "validation", "tests"):
        compile_dir(ROOT / folder, quiet=1)
    mode = "live" if live else "recorded"
    bench = _case_bench(LiveR() if live else RecordedR(), OUT / f"{mode}.pickle", seconds, workers)
    if lines:
        print(
            *(line for p in sources for line in unreached(p, sources[p], bench.profiles)), sep="\n"
        )
        return
    population = (
        [] if survivors else [c for path in sources for c in candidates(path, sources[path])]
    )
    mutants = _last_survivors(sources) if survivors else sample(population, size, seed)
    if population:
        print(f"{len(population):,} mutants in {len(sources)} files; the sample has seed {seed}.")
    equivalence, name = Equivalence.listed(), "again" if survivors else "sample"
    by_cases = _verdicts(bench, mutants, OUT / f"{name}.jsonl", workers)
    missed = [v.mutant for v in by_cases if v.fate not in CAUGHT and not equivalence(v.mutant)]
    by_tests = []
    if tests and missed:
        files = files_of_tests(ROOT, test_file or ())
        sound = profiles(
            ROOT, OUT / "tests.pickle", partial(measure_tests, ROOT, "hdlssstat"), files, workers
        )
        bench = Bench(ROOT, sound, partial(first_failing_test, ROOT), seconds)
        by_tests = _verdicts(bench, missed, OUT / f"{name}-tests.jsonl", workers)
    print(*tally(by_cases, by_tests, equivalence), sep="\n")
    if record:
        run = {"seed": seed, "population": len(population), "mode": mode}
        figures = run | totals(by_cases, by_tests, equivalence)
        (ROOT / "validation" / "mutation.json").write_text(json.dumps(figures, indent=1) + "\n")


def _case_bench(oracle: LiveR | RecordedR, store: Path, seconds: float, workers: int) -> Bench:
    cases = cases_by_name()
    sound = profiles(ROOT, store, partial(measure_case, ROOT, cases, oracle), list(cases), workers)
    for profile in sound.values():
        oracle.answers.update(profile.answers)
    return Bench(ROOT, sound, partial(first_failing_case, oracle), seconds)


def _verdicts(bench: Bench, mutants: list[Mutant], log: Path, workers: int) -> list[Verdict]:
    """While the code and the limit stay the same, those in the log need no other try."""
    state = f"{state_of(bench.profiles)} {bench.seconds}"
    known = {
        verdict.mutant: verdict for verdict in read_log(log, state) if verdict.mutant in mutants
    }
    pending = [mutant for mutant in dict.fromkeys(mutants) if mutant not in known]
    total = sum(profile.seconds for profile in bench.profiles.values())
    print(f"{len(pending)} mutants meet {len(bench.profiles)} checks of {total:.0f} s.", flush=True)
    trials = tqdm(bench.verdicts(pending, workers), "Mutants", len(pending), False, disable=None)
    found = {v.mutant: v for v in logged(chain(known.values(), trials), log, state)}
    if alarm := bench.false_alarm(list(found.values())):
        sys.exit(f"The rate is void, as this fails without a mutant: {alarm}")
    return [found[mutant] for mutant in mutants]


def _last_survivors(sources: dict[str, str]) -> list[Mutant]:
    """Those of the last sample that are still in the code, and are not listed as equivalent."""
    if not (OUT / "sample.jsonl").exists():
        raise typer.BadParameter("No sample has been tried yet. Run without --survivors first.")
    old = [v.mutant for v in read_log(OUT / "sample.jsonl") if v.fate not in CAUGHT]
    found = (mutant.found_in(sources[mutant.path]) for mutant in old if mutant.path in sources)
    equivalence = Equivalence.listed()
    return [mutant for mutant in found if mutant and not equivalence(mutant)]


if __name__ == "__main__":
    typer.run(main)
