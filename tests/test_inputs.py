"""Labels, tables, priors, costs and formulas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import DataError, OptionError


def quick(*data, **options):
    return hs.fit(*data, method="nsc", threshold=0.1, **options)


@pytest.mark.parametrize("classes", [[3, 1, 2], [True, False], [0.5, 1.5], ["z", "NA", ""]])
def test_predictions_are_the_users_own_labels(classes):
    y = np.repeat(classes, 6)
    x = 9 * np.repeat(np.eye(len(classes)), 6, axis=0) + problem((len(y),), p=len(classes))[1]
    predicted = quick(y, x).predict(x)
    assert list(predicted) == list(y)
    assert predicted.dtype == pd.Series(y).dtype


def test_labels_for_other_rows_are_refused():
    y, x = problem()
    names = [f"s{i}" for i in range(len(y))]
    with pytest.raises(DataError, match="no row named 's0'"):
        quick(pd.Series(y, ["other", *names[1:]]), pd.DataFrame(x, names))


def test_one_new_row_in_any_form():
    y, x = problem(p=3)
    frame = pd.DataFrame(x, columns=list("uvw"))
    fitted = quick(y, frame)
    expected = fitted.predict_proba(frame[:1])
    for row in (x[0], list(x[0]), frame.iloc[0][::-1], frame.iloc[0].to_dict()):
        assert_close(fitted.predict_proba(row), expected)


def test_repeated_feature_names_are_never_guessed_at():
    y, x = problem(p=3)
    frame = pd.DataFrame(x, columns=["g", "h", "g"])
    fitted = quick(y, frame)
    assert_close(fitted.predict_proba(frame), quick(y, x).predict_proba(x))
    assert "Several features are named 'g'" in " ".join(fitted.summary().notes)
    with pytest.raises(DataError, match="Several columns are named 'g'"):
        fitted.predict(frame.iloc[:, [1, 0, 2]])


def test_nullable_sparse_and_masked_containers():
    y, x = problem(p=3)
    expected = quick(y, x).centroids
    frame = pd.DataFrame(x)
    for table in (frame.astype("Float64"), frame.astype(pd.SparseDtype(float, 0)), x.tolist()):
        assert_close(quick(y, table).centroids, expected)
    with pytest.raises(DataError, match="is missing"):
        quick(y, np.ma.masked_greater(x, 2))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "message"), [(-np.inf, "logarithm"), (1e200, "Rescale")])
def test_unusable_numbers_are_refused_even_when_dropping(container, value, message):
    y, x = problem()
    x[3, 4] = value
    with pytest.raises(DataError, match=f"Row 3, column 4.*{message}"):
        quick(y, container(x), missing="drop")


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"a": 0.5, "b": 0.5}, "no value for 'c'"),
        ({"a": 0.3, "b": 0.3, "d": 0.4}, "names 'd'"),
        ([0.5, 0.5], "one value for each"),
        ([1, 1, 1], "add up to 3"),
        ([0, 0.5, 0.5], "above 0"),
    ],
)
def test_bad_priors(priors, message):
    with pytest.raises(OptionError, match=message):
        quick(*problem(), priors=priors)


def test_priors_named_by_text_match_numeric_labels():
    fitted = quick(np.arange(24.0) % 2, problem()[1], priors={"1": 0.9, "0": 0.1})
    assert list(fitted.priors) == [0.1, 0.9]


def test_costs_move_the_calls_and_not_the_posteriors():
    y, x = problem((15, 15), p=2, shift=0.3)
    plain, costly = quick(y, x), quick(y, x, costs={"b": 1, "a": 1.2})
    posterior = plain.predict_proba(x)
    assert_close(costly.predict_proba(x), posterior)
    assert list(costly.predict(x) == "a") == list(1.2 * posterior["a"] > posterior["b"])
    assert (costly.predict(x) != plain.predict(x)).any()
    matrix = pd.DataFrame([[0, 1], [1.2, 0]], ["b", "a"], ["b", "a"])
    assert quick(y, x, costs=matrix).predict(x).equals(costly.predict(x))


@pytest.fixture
def clinic():
    y, x = problem(p=3)
    frame = pd.DataFrame(np.exp(x), columns=["Sepal.Length", "HLA-DRB1", "age"])
    sex, patient = ["f", "m"] * 12, [f"p{i}" for i in range(24)]
    return frame.assign(tumour=y, sex=sex, patient=patient)


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        (". - patient", ["Sepal.Length", "HLA-DRB1", "age", "sex[T.m]"]),
        (". - patient - `HLA-DRB1` - sex - 1", ["Sepal.Length", "age"]),
        ("age + Sepal.Length", ["age", "Sepal.Length"]),
        ("age + log(age) + I(age - 1)", ["age", "log(age)", "I(age - 1)"]),
        ("age + age * `HLA-DRB1`", ["age", "HLA-DRB1", "age:HLA-DRB1"]),
    ],
)
def test_formula_terms(clinic, terms, names):
    fitted = quick(f"tumour ~ {terms}", data=clinic)
    assert list(fitted.feature_names) == names
    assert_close(fitted.predict_proba(clinic.drop(columns="tumour")), fitted.predict_proba())


def test_a_formula_equals_its_columns(clinic):
    columns = np.column_stack([clinic.sex == "m", np.log(clinic.age)])
    by_formula = quick("tumour ~ sex + log(age)", data=clinic)
    assert_close(
        by_formula.predict_proba(clinic[:1]),
        quick(clinic.tumour, columns).predict_proba(columns[:1]),
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("tumour ~ .", "'patient'.*like an id"),
        ("tumour ~ agee", "Did you mean 'age'"),
        ("tumour ~ age + tumour", "also among the features"),
        ("tumour ~ scale(age)", "learns from all rows"),
        ("tumour ~ nonsense(age)", "cannot be evaluated"),
        ("tumour + age", "not a formula"),
    ],
)
def test_bad_formulas(clinic, formula, message):
    with pytest.raises(DataError, match=message):
        quick(formula, data=clinic)


def test_formulas_drop_no_row_in_silence(clinic):
    clinic.loc[3, "sex"] = None
    for terms in ("age + sex", "age + C(sex)"):
        with pytest.raises(DataError, match="Row 3"):
            quick(f"tumour ~ {terms}", data=clinic)


def test_an_unseen_category_is_named(clinic):
    with pytest.raises(DataError, match="'x', not seen in training"):
        quick("tumour ~ age + sex", data=clinic).predict(clinic.assign(sex="x"))


def test_the_group_column_is_not_a_feature(clinic):
    fitted = quick("tumour ~ .", data=clinic.assign(patient=np.arange(24) // 2), groups="patient")
    assert "patient" not in fitted.feature_names
    assert fitted.design.n_groups == 12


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


def test_a_bracket_passes_its_minus_sign_on(iris):
    frame = iris[1].assign(y=iris[0])
    fitted = hs.fit("y ~ . - (sepal_length + sepal_width)", data=frame, method="lda")
    assert list(fitted.feature_names) == ["petal_length", "petal_width"]
    for subtracted in ("c(sepal_length, sepal_width)", "log(sepal_width)"):
        with pytest.raises(DataError, match="not among its terms"):
            hs.fit(f"y ~ . - {subtracted}", data=frame, method="lda")


def test_a_caret_is_a_power(iris):
    age = np.arange(150) % 7
    frame = pd.DataFrame({"y": iris[0], "age": age})
    fitted = hs.fit("y ~ I(age^2) + sqrt(age)", data=frame, method="lda")
    assert_close(fitted.model.sample.x.dense(), np.column_stack([age**2, age**0.5]))


def test_row_numbers_in_another_order_are_ambiguous(iris):
    y, x = (part.sample(frac=1, random_state=0) for part in iris)
    with pytest.raises(DataError, match="by number or by position"):
        hs.fit(y, x.reset_index(drop=True), "lda")


def test_column_numbers_in_another_order_are_matched(iris):
    y, x = iris[0], pd.DataFrame(iris[1].to_numpy())
    expected = hs.fit(y, x, "lda").predict_proba(x)
    assert_close(hs.fit(y, x, "lda").predict_proba(x[[3, 2, 1, 0]]), expected)
    assert_close(hs.fit(y, x[[3, 2, 1, 0]], "lda").predict_proba(x), expected)


def test_the_label_is_not_a_feature(iris):
    frame = iris[1].assign(status=(iris[0] == "setosa").astype(int))
    with pytest.raises(DataError, match="would predict itself"):
        hs.fit(frame["status"], frame, "lda")
    assert "'status' never varies" in " ".join(hs.fit(iris[0], frame, "lda").summary().notes)
