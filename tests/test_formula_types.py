"""A formula gives the same model whatever types hold the columns."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close

import hdlssstat as hs


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    y = np.tile(["case", "control"], 30)
    table = pd.DataFrame({"y": y, "a": rng.normal(5 + (y == "case")), "b": rng.normal(size=60)})
    table["age"] = rng.integers(30, 80, 60)
    table["sex"] = rng.choice(["f", "m"], 60)
    table["smoker"] = rng.random(60) < 0.5
    table.loc[3, "a"] = table.loc[8, "sex"] = np.nan
    return table


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
@pytest.mark.parametrize(
    "formula",
    ["y ~ .", "y ~ a * sex + b", "y ~ log(a) + I(age^2) + C(sex)", "y ~ a + b:smoker + age:b"],
)
def test_nullable_and_arrow_columns_give_the_plain_result(frame, backend, formula):
    typed = frame.convert_dtypes(dtype_backend=backend)
    plain = hs.fit(formula, frame, "lda", missing="drop")
    found = hs.fit(formula, typed, "lda", missing="drop")
    assert list(found.params.index) == list(plain.params.index)
    expected = plain.predict_proba(frame[10:])
    for res, new in ((found, typed), (found, frame), (plain, typed)):
        assert_close(res.predict_proba(new[10:]), expected)


def test_arrow_categories_keep_their_order(frame):
    import pyarrow as pa

    frame["sex"] = pd.Categorical(frame["sex"], ["m", "f"])
    typed = pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype)
    found = hs.fit("y ~ a * sex", typed, "lda", missing="drop")
    assert "sex[T.f]" in found.params.index
    assert_close(found.params, hs.fit("y ~ a * sex", frame, "lda", missing="drop").params)
