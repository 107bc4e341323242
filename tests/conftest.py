import gc

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_limits

import hdlssstat as hs
from hdlssstat.reports import model_plots
from hdlssstat.validation.oracles.r import RecordedR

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


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
