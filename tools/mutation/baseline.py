"""What each case or test runs and costs without a mutant, kept until its files change."""

import pickle
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from coverage import Coverage
from tqdm import tqdm

from .forks import each_in_a_fork


@dataclass(frozen=True)
class Profile:
    """`lines` and `hashes` are by path. `answers` are R's, and `imports` other packages."""

    seconds: float
    lines: dict[str, frozenset[int]]
    hashes: dict[str, str]
    answers: dict[str, Any]
    imports: list[str]


def cases_by_name() -> dict[str, Any]:
    """Those of both modes. The suite is imported only now, as a mutant may have been installed."""
    from hdlssstat.validation.cases import built_in_cases

    named: dict[str, Any] = {}
    for case in built_in_cases():
        module = case.procedure.__module__.partition(".cases.")[2]
        name = f"{module}.{case.procedure.__name__} ({case.problem.name})"
        while name in named:
            name += "'"
        named[name] = case
    return {name: case for name, case in named.items() if not (case.live_only or case.absent)}


def outcome_of(case: Any, oracle: Any) -> Any:
    from hdlssstat.validation.runner import run_cases

    return run_cases({"case": case}, oracle)[0]


def profiles(
    root: Path,
    store: Path,
    measure: Callable[[str], dict[str, Profile]],
    units: Sequence[str],
    workers: int,
) -> dict[str, Profile]:
    """A unit is a case, or a file of tests. `measure` gives those of its parts that pass."""
    kept: dict[str, dict[str, Profile]] = pickle.loads(store.read_bytes()) if store.exists() else {}
    known = {unit: kept[unit] for unit in units if _holds(kept.get(unit, {}), root)}
    for unit in units:
        _warm(kept.get(unit, {}))
    stale = [unit for unit in units if unit not in known]
    measured = each_in_a_fork(measure, stale, workers)
    try:
        for unit, parts in tqdm(measured, "Baseline", len(stale), leave=False, disable=None):
            if isinstance(parts, int) or not parts:
                print(f"Left out, as it does not pass without a mutant: {unit}", file=sys.stderr)
            else:
                known[unit] = parts
                _warm(parts)
    finally:
        store.write_bytes(pickle.dumps(kept | known))
    return {name: profile for parts in known.values() for name, profile in parts.items()}


def state_of(profiles: Mapping[str, Profile]) -> str:
    """A hash of all the code that they run."""
    files = {pair for profile in profiles.values() for pair in profile.hashes.items()}
    return sha256(repr(sorted(files)).encode()).hexdigest()


def measure_case(root: Path, cases: dict[str, Any], oracle: Any, name: str) -> dict[str, Profile]:
    modules, answered = set(sys.modules), set(oracle.answers)
    coverage = Coverage(data_file=None, config_file=False, include=f"{root}/*")
    start = time.process_time()
    with coverage.collect():
        status = outcome_of(cases[name], oracle).status
    seconds = time.process_time() - start
    data = coverage.get_data()
    lines = {
        Path(file).relative_to(root).as_posix(): frozenset(data.lines(file) or ())
        for file in data.measured_files()
    }
    lines = {
        path: run for path, run in lines.items() if run and not path.startswith((".", "tools"))
    }
    answers = {key: answer for key, answer in oracle.answers.items() if key not in answered}
    imports = [module for module in sys.modules if module not in modules]
    profile = Profile(seconds, lines, hashes_of(root, lines), answers, imports)
    return {name: profile} if status == "passed" else {}


def hashes_of(root: Path, paths: Iterable[str]) -> dict[str, str]:
    return {path: _hash(root / path) for path in paths}


def _holds(parts: dict[str, Profile], root: Path) -> bool:
    return bool(parts) and all(p.hashes == hashes_of(root, p.hashes) for p in parts.values())


def _warm(parts: dict[str, Profile]) -> None:
    """Import once, here, what every fork would otherwise import again."""
    for module in sorted({module for profile in parts.values() for module in profile.imports}):
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            import_module(module)


@cache
def _hash(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest() if file.exists() else ""
