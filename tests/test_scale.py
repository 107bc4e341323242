"""Workers, and work that is too large."""

import threading

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import assert_close, problem
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info, threadpool_limits

import hdlssstat as hs
from hdlssstat.errors import TooLargeError
from hdlssstat.numerics import memory
from hdlssstat.numerics.threads import one_blas_thread
from hdlssstat.procedure.workers import run_each


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_dask_cluster_gives_the_serial_answer():
    y, x = problem()
    serial = hs.fit(y, x, "nsc")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            spread = hs.fit(y, x, "nsc", n_jobs=-1)
            assert_close(spread.loo().posterior, serial.loo().posterior, 0)
            null = spread.permutation_test(5, folds=3).null_distribution
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) > 0
    assert_close(null, serial.permutation_test(5, folds=3).null_distribution, 0)


def blas_threads(_):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_task_has_one_blas_thread(n_jobs):
    assert run_each(blas_threads, range(3), n_jobs, "") == [{1}] * 3


@pytest.mark.parametrize(
    ("method", "options", "remedy"),
    [("rank", {}, "landmarks"), ("mfa", {}, "lda"), ("distance", {"kernel": "rbf"}, "kernel")],
)
def test_work_that_cannot_fit_is_refused_with_its_size(method, options, remedy, monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8e9)
    x = np.random.default_rng(0).normal(size=(100_000, 3))
    with pytest.raises(TooLargeError, match=rf"needs about \d+\.\d GB.*{remedy}"):
        hs.fit(np.arange(100_000) % 2, x, method, **options)


def test_simulations_are_the_same_for_any_workers():
    draws = [hs.simulate.scenario("t5-scale", seed=seed) for seed in range(3)]
    fits = [hs.fit(d.endog, d.exog, "rank").predict(d.test_exog) != d.test_endog for d in draws]
    found = hs.simulate.error_rates("t5-scale", 3, n_jobs=2, method="rank")
    assert_close(found, np.mean(fits, axis=1), 0)


def wide_problem():
    y = np.arange(30) % 2
    x = np.random.default_rng(0).normal(size=(30, 12_000))
    x[:, :30] += y[:, None]
    return y, x


@pytest.mark.parametrize("method", ["auto", "lda", "mfa"])
def test_threads_give_the_serial_answer(method):
    fitted, posteriors = hs.fit(*wide_problem(), method), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            posteriors.append(fitted.cross_validate(3).posterior)
    assert_close(*posteriors, 0)


def test_tasks_run_side_by_side_only_as_far_as_the_blas_may():
    meeting = threading.Barrier(2)
    with threadpool_limits(2):
        assert sorted(run_each(lambda _: meeting.wait(60), range(2), 1, "", threads=8)) == [0, 1]
    with threadpool_limits(1):
        homes = run_each(lambda _: threading.current_thread(), range(4), 1, "", threads=8)
    assert set(homes) == {threading.current_thread()}


def test_a_users_function_stays_in_the_users_thread():
    homes = set()

    def noted(values):
        homes.add(threading.current_thread())
        return values

    with threadpool_limits(2):
        step = FunctionTransformer(noted)
        hs.fit(*wide_problem(), "nsc", threshold=1, preprocess=[step]).cross_validate(3)
    assert homes == {threading.current_thread()}


def test_an_error_in_a_thread_stops_the_run():
    def failing(number):
        raise hs.errors.DataError(f"task {number}")

    with threadpool_limits(2), pytest.raises(hs.errors.DataError, match="task 0"):
        run_each(failing, range(50), 1, "", threads=2)


def test_fits_in_the_users_own_threads_leave_the_blas_as_it_was():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert threadpool_info() == before
