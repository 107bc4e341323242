"""Running independent tasks through joblib, with progress and reproducible arithmetic."""

import sys
from collections.abc import Callable, Iterable, Sequence

from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.threads import (
    Item,
    Result,
    in_threads,
    is_inside_task,
    one_blas_thread,
    run_task,
)

_SECONDS_BEFORE_PROGRESS = 2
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
    if is_inside_task():
        return [task(item) for item in items]
    if n_jobs == 1:
        with in_threads(task, items, threads) as results:
            return _with_progress(results, len(items), label)

    from joblib.parallel import Parallel, delayed, get_active_backend

    can_stream = get_active_backend()[0].supports_return_generator
    parallel = Parallel(n_jobs, return_as="generator" if can_stream else "list")
    with one_blas_thread():
        results = parallel(delayed(run_task)(task, 1, item) for item in items)
        return _with_progress(results, len(items), label)


def most_threads(x: Matrix) -> int:
    """How many refits to these data are sure to fit in memory at once."""
    return 1 if x.is_sparse else max(1, _CELLS_AT_ONCE // fitted_cells(x))


def fitted_cells(x: Matrix) -> int:
    """The size of a fit's arrays. One to tall data may compare every pair of rows."""
    return len(x) * max(x.shape)


def _with_progress(results: Iterable[Result], total: int, label: str) -> list[Result]:
    if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
        return list(results)
    from tqdm import tqdm

    return list(tqdm(results, label, total, leave=False, delay=_SECONDS_BEFORE_PROGRESS))
