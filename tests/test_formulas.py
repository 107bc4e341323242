"""Formulas: the columns that they make, in training and from new rows."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from few_rows import CODES, X, Y, assert_same, frames, lda, posteriors
from helpers import assert_agrees, assert_close, assert_raises, problem

import hdlssstat as hs


def clinic():
    """The features, with awkward names, a positive number, categories and ids."""
    y, x, _ = frames()
    table = x.set_axis(["u", "a.b", "HLA-DRB1", "f(x)"], axis=1).rename_axis("id")
    site = ["north", "east", "south", "east"] * 6
    return table.assign(age=np.arange(24) % 7 + 1.0, site=site, id=x.index, tumour=y)


def test_a_formula_gives_the_rule_of_the_columns_that_it_describes():
    data = clinic()
    u, ab, hla, fx, age = data.iloc[:, :5].to_numpy().T
    north, south = (data["site"] == level for level in ("north", "south"))
    new = data.drop(columns="tumour").iloc[[4, 1, 2], [1, 2, 3, 4, 5, 6, 0]]
    for formula, columns in (
        (". - id", [u, ab, hla, fx, age, north, south]),
        (". - id - `HLA-DRB1` - site - f(x) - 1", [u, ab, age]),
        ("0 + age + a.b", [age, ab]),
        (". - (id + site - (age - u))", [ab, hla, fx, age]),
        ("-u + (u + age) + (a.b)", [age, ab]),
        ("age + log(age) + I(u - 1)", [age, np.log(age), u - 1]),
        ("I(age^2) + sqrt(age) + log1p(age)", [age**2, age**0.5, np.log1p(age)]),
        ("age + age * `HLA-DRB1`", [age, hla, age * hla]),
        ("age * u - u", [age, age * u]),
        ("(age + u):(age) - age:u + log(age)", [age, np.log(age)]),
        ("site + I(u * (site == 'a-b+c') + age)", [north, south, age]),
    ):
        x = np.column_stack(columns)
        found = lda(f"tumour ~ {formula}", data=data).predict_proba(new, allow_shift=True)
        assert_agrees(posteriors(CODES, x, x[[4, 1, 2]]), found)
    x = np.column_stack([u, np.log(age), north, south])
    fitted = lda("tumour ~ u + log(age) + site", data)
    declared = data.assign(site=pd.Categorical(data["site"], ["south", "east", "north"]))
    shares = pd.DataFrame({"east": ~(north | south), "north": north}).groupby(CODES).mean()
    found = lda("tumour ~ u + site", declared).means[["site[T.east]", "site[T.north]"]]
    assert_agrees(shares, found)  # class means of categories in declared order
    assert_agrees(posteriors(CODES, x, x[:1]), fitted.predict_proba(data.iloc[0]))  # one row
    gappy = data.copy()
    gappy.loc["s1", "age"] = gappy.loc["s2", "site"] = np.nan
    fitted, keep = lda("tumour ~ u + log(age) + site", gappy, missing="drop"), np.r_[0, 3:24]
    assert_agrees(posteriors(CODES[keep], x[keep], x[keep]), fitted.predict_proba())
    twins = pd.concat([data[["u", "tumour", "a.b"]], data["age"].rename("u")], axis=1)
    x = np.column_stack([u, ab, age])
    assert_agrees(posteriors(CODES, x, x), lda("tumour ~ .", twins).predict_proba())  # a name twice
    for term, x in (("age", np.c_[age]), ("log(age)", np.c_[np.log(age)])):
        found = lda(f"tumour ~ {term}", data).predict_proba(data.iloc[0])
        assert_agrees(posteriors(CODES, x, x[:1]), found)  # one feature, in a row


def test_a_formula_names_its_features_and_needs_only_the_columns_that_it_uses():
    data = clinic()
    fitted = lda("tumour ~ site + log(age) + u + u:age", data)
    assert_same(fitted.feature_names, ["u", "site[T.north]", "site[T.south]", "log(age)", "u:age"])
    assert_same(fitted.required_features, "site u age")  # columns needed
    few = data[["tumour", "u", "age"]]
    declared = few.assign(dose=pd.Categorical([2.0, 1.0] * 12, [2.0, 1.0]))
    assert_same(lda("tumour ~ .", declared).feature_names, "u age dose[T.1]")  # declared categories
    digits = few.assign(dose=["1", "2.5", "4"] * 8, sex=list("fm") * 12)
    assert_same(lda("tumour ~ .", digits).feature_names, "u age dose sex[T.m]")  # numbers as text
    twelve = few.assign(ward=list("abcdefghijkl") * 2)
    assert hs.Model.from_formula("tumour ~ .", twelve).sample.n_features == 13  # twelve categories
    rare = few.assign(sex=["f", "m", "f", *[None] * 21])
    model = hs.Model.from_formula("tumour ~ .", rare, missing="impute")
    assert_same(model.design.features.index, "u age sex[T.m]")  # two categories in three rows
    big = 30 * (CODES == 1) + data["age"] + 9
    separated = data.assign(mark=np.where(CODES == 0, "yes", "no"), big=big)
    for terms, needed in (
        ("mark + log(age) + site", "mark"),
        ("u + site + log(big)", "big"),
        ("big + site + log(age)", "big"),
    ):
        options = {"threshold": 0, "preprocess": ("screen", 1), "calibrate": False}
        fitted = hs.fit(f"tumour ~ {terms}", separated, "nsc", **options)
        columns = list(fitted.required_features)
        assert_same(columns, needed)
        assert_same(fitted.predict(separated[columns]), fitted.predict())


def test_options_may_name_columns_which_a_dot_then_leaves_out():
    data = clinic().assign(id=np.arange(24) // 2).rename(columns={"tumour": "class"})
    named = {"groups": "id", "batch": "site", "covariates": ["age"]}
    given = {option: data[columns] for option, columns in named.items()}
    expected = hs.fit(data["class"], data.iloc[:, :4], "nsc", **given).predict_proba()
    assert_agrees(expected, hs.fit("class ~ .", data=data, method="nsc", **named).predict_proba())


def test_a_formula_that_is_malformed_leaks_or_would_lose_a_row_is_refused():
    data = clinic().assign(ward=list("abcdefghijklm") + ["a"] * 11, dose=["1", "high"] * 12)
    data["sex"], data["note"] = [None, *["f", "m"] * 11, "f"], [*"abc", *[None] * 21]
    for formula, mentions in (
        ("tumour ~ id", "'id' has 24 different values in 24 rows"),
        ("tumour ~ note", "3 different values in 3 rows"),
        ("tumour ~ ward", '"label ~ . - ward"'),
        ("tumour ~ dose", "'dose' is not numeric: row 's1' holds 'high'"),
        ("tumour ~ agee", "Did you mean 'age'?"),
        ("tumour ~ `a-b`", "names 'a-b'"),
        ("tumour ~ age + tumour", "also among the features"),
        ("age ~ u + log(age)", "also among the features"),
        ("tumour ~ scale(age)", "learns from all rows"),
        ("tumour ~ nonsense(age)", "cannot be evaluated"),
        ("tumour ~ u - log(age)", "subtracts log(age)"),
        ("tumour ~ sqrt(age) - log(age)", "subtracts log(age)"),
        ("tumour ~ age + sex", "Row 's0'"),
        ("tumour ~ age + C(sex)", "Row 's0'"),
        ("tumour ~ log(age - 2)", "Row 's0'"),
        ("tumour + age", "not a formula"),
        ("~ age", "not a formula"),
        ("tumour ~", "not a formula"),
        ("tumour ~ age ~ u", "not a formula"),
    ):
        assert_raises(mentions, hs.Model.from_formula, formula, data)
    for formula, mentions in (
        ("age + site", "'west', not seen"),
        ("age + C(site)", "cannot be evaluated"),
    ):
        predict = lda(f"tumour ~ {formula}", data).predict
        assert_raises(mentions, predict, data.assign(site="west"))
    assert_raises("'patient', which is not a column", lda, "tumour ~ u", data, groups="patient")
    assert_raises("needs `data`", lda, "tumour ~ u", X)


def test_a_dot_over_20_000_columns_needs_no_formula_engine(monkeypatch):
    monkeypatch.delattr("formulaic.model_matrix")
    y, x = problem(p=20_000)
    frame = pd.DataFrame(x).add_prefix("g").assign(y=y)
    assert len(hs.ShrunkenCentroids.from_formula("y ~ .", frame).design.features.names) == 20_000


@pytest.fixture
def frame():
    """Fractions, whole numbers, text and logicals, with a gap in two of them."""
    place = np.arange(24)
    table = pd.DataFrame({"y": Y, "a": np.exp(X[:, 0]), "b": X[:, 1], "age": 40 + place % 7})
    table = table.assign(sex=list("ffm") * 8, smoker=place % 4 == 0)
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
    frame["sex"] = pd.Categorical(frame["sex"], ["m", "f"])
    typed = pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype)
    found = hs.fit("y ~ a * sex", typed, "lda", missing="drop")
    assert "sex[T.f]" in found.params.index
    assert_close(found.params, hs.fit("y ~ a * sex", frame, "lda", missing="drop").params)
