import gc

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings
from sklearn.datasets import load_iris
from study_helpers import Study, normal_study
from threadpoolctl import threadpool_limits

import hdlssstat as hs
from hdlssstat.reports import model_plots
from hdlssstat.validation.oracles.r import RecordedR
from hdlssstat.validation.problems import SMALL, UNBALANCED, WIDE

matplotlib.use("Agg")
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    # Otherwise every full garbage collection walks all the imported libraries again.
    gc.freeze()


@pytest.fixture(scope="session")
def khan():
    return hs.datasets.khan()


@pytest.fixture(scope="module")
def oracle():
    with threadpool_limits(1):  # as in a whole validation
        yield RecordedR()


@pytest.fixture
def no_plots(monkeypatch):
    """A report's plots take most of its time."""
    monkeypatch.setattr(model_plots, "_row", lambda *_: [])


@pytest.fixture
def iris():
    """Labels and features of Fisher's irises."""
    bunch = load_iris(as_frame=True)
    labels = bunch.target.map(dict(enumerate(map(str, bunch.target_names)))).rename("species")
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    return labels, bunch.data.set_axis(names, axis=1)


@pytest.fixture
def tall():
    """Classes A, B and C of 12, 19 and 29 rows, in 4 features."""
    return Study(UNBALANCED)


@pytest.fixture
def weak():
    """Classes of 9, 12 and 15 rows that differ little, in 8 features."""
    return normal_study((9, 12, 15), 8, seed=81, shift=0.45)


@pytest.fixture
def small():
    """Classes of 6, 8 and 7 rows, in 18 features."""
    return Study(SMALL)


@pytest.fixture
def wide():
    """Classes of 6, 10 and 15 rows, in 40 features."""
    return Study(WIDE)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
