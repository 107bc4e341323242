"""Formulas: the columns that they make, in training and from new rows."""

from functools import partial

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from ..studies.general import refuses
from .fitting import as_given, by_definition, frames, lda, posteriors
from .reading import same

case = Catalogue()


def _clinic(t: Trial) -> pd.DataFrame:
    """The features, with awkward names, a positive number, categories and ids."""
    y, x, _ = frames(t)
    table = x.set_axis(["u", "a.b", "HLA-DRB1", "f(x)"], axis=1)
    site = ["north", "east", "south", "east"] * 6
    return table.assign(age=np.arange(24) % 7 + 1.0, site=site, id=x.index, tumour=y)


@by_definition(case, "OBJ-6")
def terms(t: Trial) -> Checks:
    """A formula gives the rule of the columns that it describes, also on reordered new rows."""
    data = _clinic(t)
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
        yield Check(formula, posteriors(t.codes, x, x[[4, 1, 2]]), found)
    x = np.column_stack([u, np.log(age), north, south])
    fitted = lda("tumour ~ u + log(age) + site", data)
    means = pd.DataFrame(x[:, [0, 2, 3, 1]]).groupby(t.codes).mean()
    yield Check("class means of its columns", means, fitted.means)
    declared = data.assign(site=pd.Categorical(data["site"], ["south", "east", "north"]))
    shares = pd.DataFrame({"east": ~(north | south), "north": north}).groupby(t.codes).mean()
    found = lda("tumour ~ u + site", declared).means[["site[T.east]", "site[T.north]"]]
    yield Check("those of categories in declared order", shares, found)
    yield Check("one row", posteriors(t.codes, x, x[:1]), fitted.predict_proba(data.iloc[0]))
    gappy = data.assign(
        age=data["age"].mask(data.index == "s1"), site=data["site"].mask(data.index == "s2")
    )
    fitted, keep = lda("tumour ~ u + log(age) + site", gappy, missing="drop"), np.r_[0, 3:24]
    yield Check(
        "rows with gaps dropped",
        posteriors(t.codes[keep], x[keep], x[keep]),
        fitted.predict_proba(),
    )
    twins = pd.concat([data[["u", "tumour", "a.b"]], data["age"].rename("u")], axis=1)
    x = np.column_stack([u, ab, age])
    yield Check("a name twice", posteriors(t.codes, x, x), lda("tumour ~ .", twins).predict_proba())
    one = lda("tumour ~ age", data).predict_proba(data.iloc[0])
    yield Check("one feature, in a row", posteriors(t.codes, age[:, None], age[:1, None]), one)


@as_given(case, "OBJ-6")
def names_of_terms(t: Trial) -> Checks:
    """A formula names its features, leaves out groups, and needs only the columns that it uses."""
    data = _clinic(t)
    fitted = lda("tumour ~ site + log(age) + u + u:age", data)
    yield same(
        "features",
        ["u", "site[T.north]", "site[T.south]", "log(age)", "u:age"],
        fitted.feature_names,
    )
    yield same("columns needed", "site u age", fitted.required_features)
    few = data[["tumour", "u", "age"]]
    declared = few.assign(dose=pd.Categorical([2.0, 1.0] * 12, [2.0, 1.0]))
    yield same("declared categories", "u age dose[T.1]", lda("tumour ~ .", declared).feature_names)
    digits = few.assign(dose=["1", "2.5", "4"] * 8, sex=list("fm") * 12)
    yield same("numbers as text", "u age dose sex[T.m]", lda("tumour ~ .", digits).feature_names)
    twelve = few.assign(ward=list("abcdefghijkl") * 2)
    yield Check(
        "twelve categories", 13, hs.Model.from_formula("tumour ~ .", twelve).sample.n_features
    )
    rare = few.assign(sex=["f", "m", "f", *[None] * 21])
    model = hs.Model.from_formula("tumour ~ .", rare, missing="impute")
    yield same("two categories in three rows", "u age sex[T.m]", model.design.features.index)
    given = {"groups": "id", "batch": "site", "covariates": ["age"]}
    model = hs.Model.from_formula("tumour ~ .", data, **given)  # type: ignore[arg-type]
    yield same(
        "less groups, batch and covariates",
        ["u", "a.b", "HLA-DRB1", "f(x)"],
        model.design.features.index,
    )
    marked = data.assign(
        mark=np.where(t.codes == 0, "yes", "no"), big=30 * (t.codes == 1) + data["age"] + 9
    )
    for terms, needed in (
        ("mark + log(age) + site", "mark"),
        ("u + site + log(big)", "big"),
        ("big + site + log(age)", "big"),
    ):
        fitted = hs.fit(
            f"tumour ~ {terms}",
            marked,
            "nsc",
            threshold=0,
            preprocess=("screen", 1),
            calibrate=False,
        )
        columns = list(fitted.required_features)
        yield same(f"{terms}, screened to one", needed, columns)
        yield same("its calls from those alone", fitted.predict(), fitted.predict(marked[columns]))


@as_given(case, "OBJ-6 OBJ-7")
def unusable_formulas(t: Trial) -> Checks:
    """A formula that is malformed, leaks, or would lose a row in silence is refused."""
    data = _clinic(t).assign(ward=list("abcdefghijklm") + ["a"] * 11, dose=["1", "high"] * 12)
    data["sex"] = [None, *["f", "m"] * 11, "f"]
    for formula, mentions in (
        ("tumour ~ id", "'id' has 24 different values in 24 rows"),
        ("tumour ~ ward", '"label ~ . - ward"'),
        ("tumour ~ dose", "holds 'high'"),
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
        yield refuses(formula, mentions, partial(hs.Model.from_formula, formula, data))
    for formula, mentions in (
        ("age + site", "'west', not seen"),
        ("age + C(site)", "cannot be evaluated"),
    ):
        predict = lda(f"tumour ~ {formula}", data).predict
        yield refuses(
            f"a new category in {formula}", mentions, partial(predict, data.assign(site="west"))
        )
    yield refuses(
        "groups that are no column",
        "'patient', which is not a column",
        partial(lda, "tumour ~ u", data, groups="patient"),
    )
    yield refuses("no table", "needs `data`", partial(lda, "tumour ~ u", t.x))
