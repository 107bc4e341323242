"""Running independent tasks through joblib, with progress and reproducible arithmetic."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from hdlssstat.numerics.matrix import Matrix

Item = TypeVar("Item")
Result = TypeVar("Result")

_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)
_SECONDS_BEFORE_PROGRESS = 2
# A fit to fewer cells spends its time in Python, where threads only wait for each other.
_LEAST_CELLS = 300_000
_CELLS_AT_ONCE = 50_000_000


def run_each(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    label: str,
    threads: int = 1,
) -> list[Result]:
    """`task(item)` for each item, in order. Tasks within tasks run serially and silently.

    Every task gets one BLAS thread wherever it runs. Workers then never oversubscribe the cores,
    and sums are taken in the same order, so results do not depend on `n_jobs`. With one job, the
    threads that the BLAS gives up run tasks instead, at most `threads` of them.
    """
    if _inside_task.get():
        return [task(item) for item in items]
    threads, run = min(threads, _blas_threads()), partial(_run, task)
    with _one_blas_thread(), ExitStack() as stack:
        results: Iterable[Result]
        if n_jobs != 1:
            from joblib.parallel import Parallel, delayed, get_active_backend

            can_stream = get_active_backend()[0].supports_return_generator
            parallel = Parallel(n_jobs, return_as="generator" if can_stream else "list")
            results = parallel(delayed(run)(item) for item in items)
        elif threads > 1:
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(run, items)
        else:
            results = map(run, items)
        return list(_with_progress(results, len(items), label))


def useful_threads(x: Matrix) -> int:
    """How many refits to these data are worth running at once, and are sure to fit in memory."""
    is_wide = x.shape[1] > len(x) and not x.is_sparse
    return max(1, _CELLS_AT_ONCE // x.size) if is_wide and x.size >= _LEAST_CELLS else 1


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


def _blas_threads() -> int:
    """As many as the user allows, through OMP_NUM_THREADS and its like, or as there are cores."""
    pools = _thread_pools().select(user_api="blas").info()
    return min((pool["num_threads"] for pool in pools), default=1)


def _one_blas_thread() -> AbstractContextManager[Any]:
    return _thread_pools().limit(limits=1, user_api="blas")


def _with_progress(results: Iterable[Result], total: int, label: str) -> Iterator[Result]:
    if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
        return iter(results)
    from tqdm import tqdm

    return iter(tqdm(results, label, total, leave=False, delay=_SECONDS_BEFORE_PROGRESS))
