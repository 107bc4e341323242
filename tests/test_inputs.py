"""What the validation suite, which covers users' objects, cannot see from inside."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem

import hdlssstat as hs
from hdlssstat.errors import DataError, OptionError


def quick(*data, **options):
    return hs.fit(*data, method="nsc", threshold=0.1, **options)


def test_repeated_feature_names_are_never_guessed_at():
    y, x = problem(p=3)
    frame = pd.DataFrame(x, columns=["g", "h", "g"])
    fitted = quick(y, frame)
    assert_close(fitted.predict_proba(frame), quick(y, x).predict_proba(x))
    assert "Several features are named 'g'" in " ".join(fitted.summary().notes)
    with pytest.raises(DataError, match="Several columns are named 'g'"):
        fitted.predict(frame.iloc[:, [1, 0, 2]])


def test_a_dot_over_20_000_columns_needs_no_formula_engine(monkeypatch):
    monkeypatch.delattr("formulaic.model_matrix")
    y, x = problem(p=20_000)
    frame = pd.DataFrame(x).add_prefix("g").assign(y=y)
    assert len(hs.ShrunkenCentroids.from_formula("y ~ .", frame).design.features.names) == 20_000


def test_what_reticulate_loses_is_never_misread(monkeypatch, iris):
    monkeypatch.setitem(sys.modules, "rpytools", sys)
    labels, x = list(iris[0]), (10 * iris[1]).to_numpy(np.int32, copy=True)
    with pytest.raises(DataError, match="bare R vector"):
        hs.fit(["NA", *labels[1:]], x, "lda")
    with pytest.raises(OptionError, match="named list"):
        hs.fit(labels, x, "lda", priors=[0.8, 0.1, 0.1])
    x[1, 1], codes = -(2**31), [-(2**31)] + [1] * 49 + [2] * 100
    fitted = hs.fit(codes, x, "lda", missing="drop")
    assert (fitted.nobs, list(fitted.classes)) == (148, [1, 2])


def test_under_reticulate_text_is_not_held_by_arrow():
    code = (
        "import sys; sys.modules['rpytools'] = sys; import hdlssstat as hs, pandas as pd; hs.fit; "
        "assert pd.get_option('mode.string_storage') == 'python'"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_label_is_not_a_feature(iris):
    frame = iris[1].assign(status=(iris[0] == "setosa").astype(int))
    with pytest.raises(DataError, match="would predict itself"):
        hs.fit(frame["status"], frame, "lda")
    assert "'status' never varies" in " ".join(hs.fit(iris[0], frame, "lda").summary().notes)
