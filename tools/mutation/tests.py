"""The tests in tests/, run inside this process so that they meet a mutant which is in memory."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from coverage import Coverage

from .baseline import Profile, hashes_of
from .forks import allow_for

# These test the suite, this tool and the docs, or repeat the validation cases.
_LEFT_OUT = ("test_validation", "test_mutation", "test_docs")


def files_of_tests(root: Path, only: Sequence[str] = ()) -> list[str]:
    """The largest first, so that the workers end together."""
    found = sorted((root / "tests").rglob("test_*.py"), key=lambda file: -file.stat().st_size)
    paths = [f.relative_to(root).as_posix() for f in found if not f.name.startswith(_LEFT_OUT)]
    return [path for path in paths if not only or path in only]


def measure_tests(root: Path, package: str, path: str) -> dict[str, Profile]:
    """Each test of one file that passes."""
    modules = set(sys.modules)
    coverage = Coverage(data_file=None, config_file=False, include=f"{root}/{package}/*")
    timer = _Timer(coverage)
    with coverage.collect():
        _pytest(root, [path], timer)
    data = coverage.get_data()
    lines: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for file in data.measured_files():
        source = Path(file).relative_to(root).as_posix()
        for line, names in data.contexts_by_lineno(file).items():
            for name in names:
                lines[name][source].add(line)
    # A test's own modules hold the package without a mutant, so they must not be kept warm.
    imports = [name for name in sys.modules.keys() - modules if not _is_under(root / "tests", name)]
    hashes = hashes_of(root, {path, *(source for run in lines.values() for source in run)})
    return {
        name: Profile(
            seconds, {p: frozenset(n) for p, n in lines[name].items()}, hashes, {}, imports
        )
        for name, seconds in timer.seconds.items()
        if name not in timer.unsound
    }


def first_failing_test(root: Path, plan: Mapping[str, Profile]) -> tuple[str, str] | None:
    """The mutant's fate, and the test that sealed it."""
    runner = _Runner(plan)
    _pytest(root, sorted({name.partition("::")[0] for name in plan}), runner, "--exitfirst")
    return ("failed test", runner.failed[0]) if runner.failed else None


@dataclass(eq=False)
class _Timer:
    coverage: Coverage
    seconds: dict[str, float] = field(default_factory=dict)
    unsound: set[str] = field(default_factory=set)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self.coverage.switch_context(item.nodeid)
        start = time.process_time()
        result = yield
        self.seconds[item.nodeid] = time.process_time() - start
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.unsound.add(report.nodeid)


@dataclass(eq=False)
class _Runner:
    plan: Mapping[str, Profile]
    failed: list[str] = field(default_factory=list)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in self.plan if name in by_name]

    def pytest_collectstart(self) -> None:
        allow_for(0)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        allow_for(self.plan[nodeid].seconds)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.failed.append(report.nodeid)

    pytest_collectreport = pytest_runtest_logreport


def _pytest(root: Path, paths: Sequence[str], plugin: object, *more: str) -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    quiet = ["--assert=plain", "--tb=no", "--capture=sys", "-p", "no:cacheprovider"]
    files = [str(root / path) for path in paths]
    pytest.main([*files, *quiet, "-m", "not slow and not exports", *more], plugins=[plugin])


def _is_under(folder: Path, module: str) -> bool:
    return str(getattr(sys.modules[module], "__dict__", {}).get("__file__")).startswith(str(folder))
