"""`python -m tools.mutation`, which `make mutation` runs."""

import json
import math
import sys
from compileall import compile_dir
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hdlssstat.validation.oracles.r import LiveR, RecordedR

from .baseline import profiles, state_of
from .equivalence import Equivalence
from .mutant import Mutant
from .population import candidates, sample, source_files
from .tally import tally, totals, unreached
from .trial import CAUGHT, Bench, logged, read_log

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
        float, typer.Option(help="Call a mutant a survivor after so many seconds of cases.")
    ] = math.inf,
    live: Annotated[bool, typer.Option(help="Ask R, and not its recorded answers.")] = False,
    survivors: Annotated[bool, typer.Option(help="Try only the last run's survivors.")] = False,
    lines: Annotated[bool, typer.Option(help="Only list the lines that no case runs.")] = False,
    record: Annotated[bool, typer.Option(help="Keep the totals for validation reports.")] = False,
) -> None:
    """Run the validation cases against a random sample of mutants of the package."""
    sources = {path: (ROOT / path).read_text("utf-8") for path in source_files(ROOT, paths or ())}
    if not sources:
        raise typer.BadParameter("No code that computes a result is there. Try methods/nsc.py.")
    if record and (paths or survivors):
        raise typer.BadParameter("Only a fresh sample of all the code can be recorded.")
    OUT.mkdir(parents=True, exist_ok=True)
    oracle = LiveR() if live else RecordedR()
    threadpool_limits(1)
    measured = profiles(ROOT, OUT / ("live.pickle" if live else "recorded.pickle"), oracle, workers)
    sound = {name: profile for name, profile in measured.items() if profile.status == "passed"}
    for name in measured.keys() - sound.keys():
        print(f"Left out, as it does not pass without a mutant: {name}", file=sys.stderr)
    if lines:
        print(*(line for p in sources for line in unreached(p, sources[p], sound)), sep="\n")
        return
    population = (
        [] if survivors else [c for path in sources for c in candidates(path, sources[path])]
    )
    mutants = _last_survivors(sources) if survivors else sample(population, size, seed)
    if population:
        print(f"{len(population):,} mutants in {len(sources)} files; the sample has seed {seed}.")
    print(f"{len(sound)} cases, of {sum(p.seconds for p in sound.values()):.0f} s in all.\n")
    # Each mutant imports the package again, which is slow without its byte code.
    for folder in ("hdlssstat", "validation"):
        compile_dir(ROOT / folder, quiet=1)
    bench, equivalence = Bench(ROOT, sound, oracle, seconds), Equivalence.listed()
    # With the same code and cases, only the survivors that may yet be caught need another try.
    state, log = state_of(sound), OUT / ("again.jsonl" if survivors else "sample.jsonl")
    verdicts = [
        verdict
        for verdict in read_log(log, state)
        if verdict.mutant in mutants and (verdict.fate in CAUGHT or equivalence(verdict.mutant))
    ]
    pending = [mutant for mutant in mutants if all(mutant != v.mutant for v in verdicts)]
    trials = tqdm(bench.verdicts(pending, workers), "Mutants", len(pending), False, disable=None)
    verdicts = list(logged(chain(verdicts, trials), log, state))
    print(*tally(verdicts, equivalence), sep="\n")
    if alarm := bench.false_alarm(verdicts):
        sys.exit(f"The rate is void, as a case fails here without a mutant: {alarm}")
    if record:
        run = {"seed": seed, "population": len(population), "mode": "live" if live else "recorded"}
        figures = run | totals(verdicts, equivalence)
        (ROOT / "validation" / "mutation.json").write_text(json.dumps(figures, indent=1) + "\n")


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
