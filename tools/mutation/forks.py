"""Tasks in forked processes, which start warm and cannot harm the one that started them."""

import gc
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

import psutil

Item = TypeVar("Item")
Result = TypeVar("Result")

_MORE_MEMORY = 3 * 2**30
# For a task that waits for ever: it would never use up its processor time.
_CLOCK_SECONDS = 900
_SLOWDOWN, _GRACE_SECONDS = 10, 10


def each_in_a_fork(
    task: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[tuple[Item, Result | int]]:
    """Each item with its result as it is ready, or with the exit code of a process that died."""
    context = multiprocessing.get_context("fork")
    running: dict[Any, tuple[Item, Any]] = {}

    def finished() -> tuple[Item, Result | int]:
        pipe: Any = wait(list(running))[0]
        item, process = running.pop(pipe)
        with pipe:
            try:
                result = pipe.recv()
            except EOFError:
                result = None
        process.join()
        return item, process.exitcode if result is None else result

    with tempfile.TemporaryDirectory() as scratch:
        for item in items:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_run, args=(task, item, sender, scratch))
            process.start()
            sender.close()
            running[receiver] = item, process
            if len(running) == workers:
                yield finished()
        while running:
            yield finished()


def allow_seconds(seconds: float) -> None:
    """End this process with SIGPROF, once it has used that much more processor time."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)


def allow_for(usual_seconds: float) -> None:
    """The same, for work that takes about that long without a mutant."""
    allow_seconds(_GRACE_SECONDS + _SLOWDOWN * usual_seconds)


def _run(task: Callable[[Item], object], item: Item, pipe: Connection, scratch: str) -> None:
    gc.freeze()  # or the first collection would copy all of the parent's memory
    # A mutant may write where it should not, or print without end.
    tempfile.tempdir = tempfile.mkdtemp(dir=scratch)
    os.chdir(tempfile.tempdir)
    sys.stdout = sys.stderr = tempfile.TemporaryFile("w")  # noqa: SIM115
    most = psutil.Process().memory_info().vms + _MORE_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(_CLOCK_SECONDS)
    pipe.send(task(item))
    # Idle worker processes would otherwise keep this one alive.
    for worker in psutil.Process().children():
        worker.kill()
    os._exit(0)
