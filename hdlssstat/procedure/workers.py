"""Running independent tasks through joblib, with progress and reproducible arithmetic."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)
_SECONDS_BEFORE_PROGRESS = 2


def run_each(
    task: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, label: str
) -> list[Result]:
    """`task(item)` for each item, in order. Tasks within tasks run serially and silently.

    Every task gets one BLAS thread wherever it runs. Workers then never oversubscribe the cores,
    and sums are taken in the same order, so results do not depend on `n_jobs`.
    """
    if _inside_task.get():
        return [task(item) for item in items]
    with _one_blas_thread():
        if n_jobs == 1:
            results: Iterable[Result] = (_run(task, item) for item in items)
        else:
            from joblib.parallel import Parallel, delayed, get_active_backend

            jobs = (delayed(_run)(task, item) for item in items)
            can_stream = get_active_backend()[0].supports_return_generator
            results = Parallel(n_jobs, return_as="generator" if can_stream else "list")(jobs)
        return list(_with_progress(results, len(items), label))


def _run(task: Callable[[Item], Result], item: Item) -> Result:
    token = _inside_task.set(True)
    try:
        with _one_blas_thread():
            return task(item)
    finally:
        _inside_task.reset(token)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _one_blas_thread() -> AbstractContextManager[Any]:
    return _thread_pools().limit(limits=1, user_api="blas")


def _with_progress(results: Iterable[Result], total: int, label: str) -> Iterator[Result]:
    if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
        return iter(results)
    from tqdm import tqdm

    return iter(tqdm(results, label, total, leave=False, delay=_SECONDS_BEFORE_PROGRESS))
