"""What each case runs and costs without a mutant. It is measured again when its files change."""

import pickle
import sys
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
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

    status: str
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


def profiles(root: Path, store: Path, oracle: Any, workers: int) -> dict[str, Profile]:
    cases = cases_by_name()
    kept: dict[str, Profile] = pickle.loads(store.read_bytes()) if store.exists() else {}
    known = {name: kept[name] for name in cases if name in kept and _holds(kept[name], root)}
    for name in cases:
        if name in kept:
            _warm(kept[name], oracle)
    stale = [name for name in cases if name not in known]
    measured = each_in_a_fork(partial(_measure, root, cases, oracle), stale, workers)
    try:
        for name, profile in tqdm(measured, "Baseline", len(stale), leave=False, disable=None):
            if isinstance(profile, int):
                sys.exit(f"The process of {name} died with exit code {profile}.")
            known[name] = profile
            _warm(profile, oracle)
    finally:
        store.write_bytes(pickle.dumps(known))
    return known


def state_of(profiles: dict[str, Profile]) -> str:
    """A hash of all the code that the cases run."""
    files = {pair for profile in profiles.values() for pair in profile.hashes.items()}
    return sha256(repr(sorted(files)).encode()).hexdigest()


def _measure(root: Path, cases: dict[str, Any], oracle: Any, name: str) -> Profile:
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
    hashes = {path: _hash(root / path) for path in lines}
    return Profile(status, seconds, lines, hashes, answers, imports)


def _holds(profile: Profile, root: Path) -> bool:
    unchanged = all(_hash(root / path) == known for path, known in profile.hashes.items())
    return unchanged and profile.status == "passed"


def _warm(profile: Profile, oracle: Any) -> None:
    """Do once, here, what every fork would otherwise do again."""
    oracle.answers.update(profile.answers)
    for module in profile.imports:
        with suppress(ImportError), warnings.catch_warnings(action="ignore"):
            import_module(module)


@cache
def _hash(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest() if file.exists() else ""
