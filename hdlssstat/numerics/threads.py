"""Running tasks on the threads that the BLAS would have used.

Each task gets one BLAS thread, so its sums are taken in the same order however many run at once.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# The threads that the running task may use; None outside any task.
_allowed: ContextVar[int | None] = ContextVar("allowed_threads", default=None)
_limits: list[Any] = []
_lock = Lock()


@contextmanager
def in_threads(
    task: Callable[[Item], Result], items: Iterable[Item], most: int
) -> Iterator[Iterable[Result]]:
    """The results, in order, of at most `most` tasks at a time. A lone task gets every thread."""
    allowed = _allowed.get() or _blas_threads()
    with one_blas_thread():
        if min(most, allowed) == 1:
            yield map(partial(run_task, task, allowed), items)
            return
        pool = ThreadPoolExecutor(min(most, allowed))
        try:
            yield pool.map(partial(run_task, task, 1), items)
        finally:
            pool.shutdown(cancel_futures=True)


def fill_in_threads(fill: Callable[[slice], None], parts: Iterable[slice]) -> None:
    """`fill(part)` for each part. No two may write to the same cell."""
    listed = list(parts)
    if len(listed) == 1:
        fill(listed[0])
    elif listed:
        with in_threads(fill, listed, len(listed)) as filled:
            list(filled)


def run_task(task: Callable[[Item], Result], threads: int, item: Item) -> Result:
    token = _allowed.set(threads)
    try:
        with one_blas_thread():
            return task(item)
    finally:
        _allowed.reset(token)


def is_inside_task() -> bool:
    return _allowed.get() is not None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so only the last caller to leave restores the first's."""
    with _lock:
        _limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


def _blas_threads() -> int:
    """As many as the user allows, through OMP_NUM_THREADS and its like, or as there are cores."""
    return min((pool["num_threads"] for pool in _blas().info()), default=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
