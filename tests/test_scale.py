"""Workers, and work that is too large."""

import sys
import threading

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import assert_close, every_method, marked, problem
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import FunctionTransformer
from study_helpers import Study, assert_near, peak_bytes
from threadpoolctl import threadpool_info, threadpool_limits

import hdlssstat as hs
from hdlssstat.errors import TooLargeError
from hdlssstat.numerics import memory
from hdlssstat.numerics.threads import one_blas_thread
from hdlssstat.procedure.workers import run_each
from hdlssstat.validation.oracles.limits import lowered, small_blocks
from hdlssstat.validation.oracles.witness import Watched
from hdlssstat.validation.problems import MOSTLY_ZEROS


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


@pytest.mark.parametrize(
    ("method", "options", "remedy"),
    [("rank", {}, "landmarks"), ("mfa", {}, "lda"), ("distance", {"kernel": "rbf"}, "kernel")],
)
def test_work_that_cannot_fit_is_refused_with_its_size(method, options, remedy, monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8e9)
    x = np.random.default_rng(0).normal(size=(100_000, 3))
    with pytest.raises(TooLargeError, match=rf"needs about \d+\.\d GB.*{remedy}"):
        hs.fit(np.arange(100_000) % 2, x, method, **options)


@pytest.mark.parametrize("method", ["auto", "lda", "mfa"])
def test_threads_give_the_serial_answer(method):
    fitted, posteriors = hs.fit(*marked(np.arange(30) % 2, 12_000, 30), method), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            posteriors.append(fitted.cross_validate(3).posterior)
    assert_close(*posteriors, 0)


def test_tasks_have_one_blas_thread_and_run_side_by_side_only_as_far_as_the_blas_may():
    for n_jobs in (1, 2):
        assert run_each(blas_threads, range(3), n_jobs, "") == [{1}] * 3
    meeting = threading.Barrier(2)
    with threadpool_limits(2):
        assert sorted(run_each(lambda _: meeting.wait(60), range(2), 1, "", threads=8)) == [0, 1]
    with threadpool_limits(1):
        homes = run_each(lambda _: threading.current_thread(), range(4), 1, "", threads=8)
    assert set(homes) == {threading.current_thread()}


def test_progress_is_shown_only_for_long_work_that_someone_may_be_watching(monkeypatch, capsys):
    def is_shown(**limits):
        with lowered(**limits):
            run_each(abs, range(3), 1, "Refitting")
        return "Refitting" in capsys.readouterr().err

    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    assert not is_shown(_SECONDS_BEFORE_PROGRESS=0)
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    assert is_shown(_SECONDS_BEFORE_PROGRESS=0) and not is_shown()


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


def test_a_users_own_code_never_runs_in_another_thread(wide):
    seen = set()

    def noted(value):
        seen.add(threading.get_ident())
        return value

    class Noted(DummyClassifier):
        def fit(self, x, y):
            return noted(super().fit(x, y))

    with lowered(THREADED_CELLS=1, _blas_threads=lambda: 2):
        wide.fit("rank", metric=lambda a, b: noted(abs(a - b).sum()), landmarks=6).cross_validate(2)
        wide.fit("distance", kernel=lambda a, b: noted(a @ b), calibrate=False).cross_validate(2)
        wide.fit("rank", preprocess=[FunctionTransformer(noted)]).cross_validate(2)
        hs.compare(wide.y, wide.x, [Noted(), "rank"], folds=2)
    assert len(seen) == 1


def test_gaps_and_logarithms_of_a_table_in_several_blocks(small):
    x, places = 2.0**small.x, np.linspace(0, 13_999, small.x.shape[1]).astype(int)
    x[[3, 12, 20], [17, 0, 9]] = np.nan
    padded = np.ones((len(x), 14_000))
    padded[:, places] = x
    whole, cut = (Watched(small.codes, rows, "log", missing="impute") for rows in (x, padded))
    assert_near(cut.training[:, places], whole.training, 1e-8)
    assert_near(whole.prepared(x[[3]]), whole.training[[3]], 1e-8)


def test_new_rows_may_be_stored_otherwise_than_the_training_rows():
    t = Study(MOSTLY_ZEROS)
    new = np.vstack([t.new, t.x[:3], (1 + 1e-6) * t.x[3:6]])
    settings = [("rank", {"ranks": False}), ("distance", {"kernel": "rbf"})]
    settings += [(name, {}) for name in ("lda", "qda", "distance", "mfa")]
    for method, options in settings:
        expected = t.fit(method, groups=False, calibrate=False, **options).predict_proba(new)
        for x, rows in ((t.x, sparse.csr_array(new)), (sparse.csr_array(t.x), new)):
            fitted = hs.fit(t.y, x, method, groups=False, calibrate=False, **options)
            assert_near(fitted.predict_proba(rows), expected, 1e-8)


def test_the_checks_of_rows_are_the_same_in_blocks(wide):
    y, x = np.r_[wide.new_y, wide.y[-4:]], np.vstack([wide.new, wide.x[-4:]])
    low = wide.x.copy()
    low[0, 0] -= 30 * wide.x[:, 0].std()
    wild = np.tile(wide.new[0], (12, 1))
    wild[:, 1] += 2.0 ** np.arange(12) * wide.x[:, 1].std()

    def measured():
        fitted = wide.fit("nsc", threshold=0)
        reasons = hs.fit(wide.y, low, "nsc", threshold=0).unlike(wild)
        return {
            "normality": hs.fit(wide.y, wide.x[:, :2], "qda").diagnostics().normality["statistic"],
            "typicality": fitted.typicality(wide.new),
            "wild cells": [len(reason) for reason in reasons],
            "rows seen": fitted.evaluate(y, x).n_seen,
        }

    whole = measured() | {"rows seen": 4}
    with small_blocks():
        cut = measured()
    for name, expected in whole.items():
        assert_near(cut[name], expected, 1e-10)


@every_method
@pytest.mark.slow
def test_fifty_thousand_features_need_little_memory(method):
    y, x = problem((25, 25, 25, 25), p=50_000)
    assert peak_bytes(lambda: hs.fit(y, x, method).predict(x)) < 4e8
