"""Options that every method shares: batches, covariates, steps, and the ranges of numbers."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import frozen_random
from ..studies.general import refuses
from ..studies.printed import says
from .fitting import FEW, TURN, as_given, frames, lda
from .reading import same

case = Catalogue()


def _clinical(index: pd.Index) -> pd.DataFrame:
    places = np.arange(len(index))
    stage = np.array(["II", "I", "III"])[places % 3]
    return pd.DataFrame({"stage": stage, "age": 40.0 + places * 7 % 11}, index)


@case("OBJ-4", Evidence.INVARIANT, "the fit to plain arrays, coded by the case", DIRECT, FEW)
def covariates_by_name(t: Trial) -> Checks:
    """Covariates are matched by the names of their rows and columns, and categories are coded."""
    y, x, new = frames(t)
    own, later = _clinical(x.index), _clinical(new.index)

    def coded(table: pd.DataFrame) -> np.ndarray:
        levels = (table["stage"] == level for level in ("I", "II", "III"))
        return np.column_stack([table["age"], *levels])

    plain = lda(t.y, t.x, covariates=coded(own))
    expected = plain.predict_proba(t.new, covariates=coded(later)).to_numpy()
    fitted = lda(y, x, covariates=own.iloc[np.roll(np.arange(24), 5)])
    turned = later.iloc[[1, 2, 3, 4, 5, 0], ::-1].assign(other=1)
    for name, rows, given in (
        ("in another order", new, turned),
        ("by position", t.new, later.to_numpy()),
        ("among the new columns", new.join(later), None),
        ("named from the new columns", new.join(later), ["age", "stage"]),
    ):
        yield Check(name, expected, fitted.predict_proba(rows, covariates=given))
    found = fitted.predict_proba(new.iloc[0], covariates=later.iloc[0])
    yield Check("for one row", expected[:1], found)
    plain = lda(t.y, t.x, covariates=own["age"].tolist())
    expected = plain.predict_proba(t.new, covariates=later["age"].tolist()).to_numpy()
    fitted = lda(y, x, covariates=own["age"])
    yield Check("one covariate", expected, fitted.predict_proba(new, covariates=turned["age"]))
    yield Check(
        "for one row", expected[:1], fitted.predict_proba(new[:1], covariates=later["age"][:1])
    )
    ages, gone = own["age"].mask(y.index == "s3"), ["s3", "s7"]
    fitted = lda(y, x.drop("s7").reindex(x.index), covariates=ages, missing="drop")
    plain = lda(y.drop(gone), x.drop(gone), covariates=ages.drop(gone))
    expected = plain.predict_proba(new, covariates=later["age"]).drop(["n1", "n4"])
    ages, gappy = later["age"].mask(new.index == "n1"), new.drop("n4").reindex(new.index)
    found = fitted.predict_proba(gappy, covariates=ages).dropna()
    yield Check("less the rows with gaps", expected, found)


@case("OBJ-4", Evidence.INVARIANT, "the fit to plain arrays, coded by the case", DIRECT, FEW)
def several_covariates(t: Trial) -> Checks:
    """Of several numbers and several sets of categories, each keeps its own name and effect."""
    y, x, new = frames(t)

    def clinical(index: pd.Index) -> tuple[pd.DataFrame, np.ndarray]:
        table, places = _clinical(index), np.arange(len(index))
        sex = pd.Categorical(np.where(places % 4, "f", "m"), ["m", "f"])
        table = table.assign(sex=sex, weight=places * 3.0 % 5)[["weight", "stage", "age", "sex"]]
        stages = (table["stage"] == level for level in ("I", "II", "III"))
        coded = [table["weight"], table["age"], *stages, sex == "m", sex == "f"]
        return table, np.column_stack(coded)

    (own, coded), (later, coded_later) = clinical(x.index), clinical(new.index)
    plain, fitted = lda(t.y, t.x, covariates=coded), lda(y, x, covariates=own)
    expected = plain.predict_proba(t.new, covariates=coded_later)
    found = fitted.predict_proba(new, covariates=later.iloc[:, TURN])
    yield Check("new columns in another order", expected, found)
    names = ["weight", "age", "stage[I]", "stage[II]", "stage[III]", "sex[m]", "sex[f]"]
    yield Check("effects, by name", plain.covariate_effects, fitted.covariate_effects.loc[names])


@case("OBJ-4", Evidence.INVARIANT, "the fit to plain arrays", DIRECT, FEW)
def batches_by_name(t: Trial) -> Checks:
    """Batches are matched by the names of their rows, and by their own names in new rows."""
    y, x, new = frames(t)
    runs, later = pd.Series([2.0, 1.0, 1.0] * 8, y.index), pd.Series([1, 2, 2] * 2, new.index)
    x, new = x.add(runs, axis=0), new.add(later, axis=0)
    options = {"calibrate": False, "missing": "drop"}
    plain = lda(t.y, x.to_numpy(), batch=list("baa") * 8, **options)
    expected = plain.predict_proba(new.to_numpy(), batch=list("abb") * 2).to_numpy()
    predict = lda(y, x, batch=runs.iloc[np.roll(np.arange(24), 5)], **options).predict_proba
    yield Check("in another order", expected, predict(new, batch=later.iloc[[1, 2, 3, 4, 5, 0]]))
    yield Check("named from the new columns", expected, predict(new.assign(run=later), batch="run"))
    yield Check("one for all rows", expected[1:3], predict(new[1:3], batch="2"))
    found = predict(new[:5].reindex(new.index), batch=later.mask(new.index == "n0"))
    yield Check("less the rows with gaps", expected[1:5], found.dropna())


@as_given(case, "OBJ-4 OBJ-7")
def unusable_batches_and_covariates(t: Trial) -> Checks:
    """Batches and covariates that cannot be used are refused, in training and in new rows."""
    y, x, new = frames(t)
    own, later = _clinical(x.index), _clinical(new.index)
    gappy = own.assign(age=own["age"].mask(y.index == "s3"))
    for name, mentions, given in (
        ("no columns", "has no columns", own[[]]),
        ("a name twice", "the same name", own.set_axis(["a", "a"], axis=1)),
        ("names without data", "not all are columns", ["age", "stage"]),
        ("one name without data", "must be a table", "age"),
        ("an empty list", "0 rows of covariates", []),
        ("a gap", "Row 's3', column 'age' is missing", gappy),
        ("ids", "like an id", list(x.index)),
    ):
        yield refuses(name, mentions, partial(hs.Model, y, x, covariates=given))
    model = hs.Model(y, x, covariates=gappy, missing="impute")
    yield Check("a gap, when imputing", 24, len(model.index))
    yield same("their names", "age stage[I] stage[II] stage[III]", model.design.covariates.names)  # type: ignore[union-attr]
    yield Check("text for each row", 24, len(hs.Model(y, x, covariates=list(own["stage"])).index))
    predict = lda(y, x, covariates=own).predict
    for name, mentions, rows, given in (
        ("none for new rows", "uses the covariates 'stage', 'age'", new, None),
        ("none beside an array", "uses the covariates", t.new, None),
        ("one lacking", "lacks 'stage'", new, later[["age"]]),
        ("one lacking, by position", "lacks 'stage'", new, np.ones((6, 1))),
        ("a new category", "'IV', not seen", new, later.assign(stage="IV")),
    ):
        yield refuses(name, mentions, partial(predict, rows, covariates=given))
    yield refuses(
        "not in the model",
        "without `covariates`",
        partial(lda(y, x).predict, new, covariates=later),
    )
    yield refuses(
        "a class alone in a batch", "holds both 'B' and", partial(hs.Model, y, x, batch=y == "B")
    )
    predict = lda(y, x, batch=list("qp") * 12, calibrate=False).predict
    yield refuses("a new batch", "not know the batch 'r'", partial(predict, new, batch="r"))
    yield refuses("the known ones", "It knows 'p', 'q'", partial(predict, new, batch="r"))
    yield same("one row of a known batch", new.index[:1], predict(new[:1], batch="p").index)


@as_given(case, "OBJ-9 PRE-5")
def order_of_stages(t: Trial) -> Checks:
    """The plan has the documented stages in order, and says which of them were inferred."""
    random, runs = frozen_random(0), list("ppqq") * 6
    counts = random.poisson(random.lognormal(0.5, 1, 60), (24, 60))
    settings: list[tuple[str, dict[str, Any], str]] = [
        ("lda", {}, "method"),
        ("lda", {"preprocess": None}, "method"),
        ("lda", {"preprocess": "log"}, "log method"),
        ("lda", {"preprocess": ("log", "standardize")}, "log step method"),
        ("lda", {"preprocess": ["pca", "3"]}, "step method"),
        ("lda", {"preprocess": [("screen", 5), ("pca", 2.0)]}, "step step method"),
        ("lda", {"preprocess": StandardScaler()}, "step method"),
        (
            "lda",
            {"preprocess": ["counts", "standardize"], "batch": runs, "missing": "impute"},
            "impute thin normalise align step method offset",
        ),
        (
            "lda",
            {"preprocess": ["log", ("screen", 5)], "batch": runs},
            "log align step method offset",
        ),
        (
            "lda",
            {"preprocess": [("screen", 9), "standardize"], "batch": runs},
            "align step step method offset",
        ),
        (
            "lda",
            {"preprocess": ["log", ("screen", 5), ("pca", 2)], "max_features": 3},
            "log step select step method",
        ),
        (
            "lda",
            {"preprocess": ["counts", "standardize"], "max_features": 2},
            "thin normalise step select method",
        ),
        ("lda", {"max_features": "auto"}, "select method"),
        ("auto", {}, "thin* normalise* method"),
        ("auto", {"preprocess": ["counts"]}, "thin normalise method"),
        ("auto", {"max_features": 3}, "thin* normalise* method"),
        ("auto", {"max_features": 3, "preprocess": ["log"]}, "log method"),
        ("auto", {"max_features": 3, "preprocess": [("pca", 2)]}, "select step method"),
        (
            "lda",
            {"batch": runs, "positive": "B", "sensitivity": 0.7, "calibrate": True},
            "align method offset calibrate cutoff",
        ),
        ("nsc", {"threshold": 1, "calibrate": "auto"}, "method"),
        ("nsc", {"threshold": 1, "calibrate": "auto", "covariates": t.x}, "method calibrate"),
    ]
    for method, options, expected in settings:
        options.setdefault("calibrate", False)
        plan = hs.fit(t.y, counts, method, **options).plan
        stages = [stage + "*" * why.startswith("inferred") for stage, why in plan["why"].items()]
        shown = (k if k in ("batch", "covariates") else f"{k}={v}" for k, v in options.items())
        yield same(", ".join([method, *shown]), expected, stages)
    yield same("measurements", "method calibrate", hs.fit(t.y, t.x, max_features=1).plan.index)


@as_given(case, "OBJ-7 OBJ-9")
def ranges_of_options(t: Trial) -> Checks:
    """An option outside its range, or at odds with another, is refused; its limits are accepted."""
    refusals: tuple[tuple[dict[str, Any], str], ...] = (
        ({"shrinkage": -0.01}, "from 0 to 1"),
        ({"shrinkage": 1.01}, "from 0 to 1"),
        ({"shrinkage": True}, "from 0 to 1"),
        ({"seed": -1}, "whole number of at least 0"),
        ({"seed": 0.5}, "whole number"),
        ({"seed": np.nan}, "whole number"),
        ({"n_jobs": 0}, "whole number of at least 1"),
        ({"n_jobs": -2}, "whole number of at least 1"),
        ({"missing": "Drop"}, "Did you mean 'drop'?"),
        ({"max_features": 0}, "whole number of at least 1"),
        ({"max_features": "all"}, "one of 'auto'"),
        ({"calibrate": "yes"}, "True or False"),
        ({"calibrate": False, "covariates": t.x[:, 0]}, "cannot go with calibrate=False"),
        ({"sensitivity": 0.5}, "`sensitivity` needs `positive`"),
        ({"positive": "A", "sensitivity": 0}, "between 0 and 1"),
        ({"positive": "A", "specificity": 1}, "between 0 and 1"),
        ({"positive": "A", "sensitivity": 0.5, "costs": [1, 2, 3]}, "both decide the calls"),
        ({"preprocess": ["log", "counts"]}, "must come first"),
        ({"preprocess": ["counts"], "max_features": 1}, "at least 2 features"),
        ({"preprocess": "standardise"}, "Did you mean 'standardize'?"),
        ({"preprocess": ("scren", 5)}, "Did you mean 'screen'?"),
        ({"preprocess": "screen"}, "which is not a step. The steps"),
        ({"preprocess": ("log", 2)}, "which is not a step. The steps"),
        ({"preprocess": ("screen", 0)}, "whole number of at least 1"),
        ({"preprocess": ("pca", "x")}, "whole number"),
        ({"preprocess": StandardScaler}, "not a step"),
        ({"preprocess": [5]}, "not a step"),
    )
    for options, mentions in refusals:
        name = ", ".join(f"{k}={v!r}" for k, v in options.items() if k != "covariates")
        yield refuses(name, mentions, partial(lda, t.y, t.x, **options))
    nsc = partial(hs.fit, t.y, t.x, "nsc")
    yield refuses("threshold=-1", "of at least 0", partial(nsc, threshold=-1))
    yield refuses("ranks=1", "True or False", partial(hs.fit, t.y, t.x, "rank", ranks=1))
    for options in ({"shrinkage": 0}, {"shrinkage": 1}, {"seed": 5.0}, {"calibrate": np.False_}):
        yield Check(f"{options} can be used", 24, lda(t.y, t.x, **options).nobs)
    yield Check("every core", -1, hs.Model(t.y, t.x, n_jobs=-1).sample.n_jobs)
    many = pd.DataFrame(np.ones((1, 7)), columns=list("abcdefg"))
    predict = lda(t.y, pd.DataFrame(np.tile(t.x, 2)[:, :7], columns=many.columns)).predict
    for kept, mentions in (
        (2, "'c', 'd', 'e', 'f', 'g', which"),
        (1, "'e', 'f' and 1 more, which"),
    ):
        yield refuses(
            f"{7 - kept} absent features", mentions, partial(predict, many.iloc[:, :kept])
        )


@as_given(case, "OBJ-4")
def replicates_join_groups(t: Trial) -> Checks:
    """Copies of a row join their groups, unless every row is said to be its own subject."""
    x = frozen_random(1).standard_normal((24, 200))
    copies = np.flatnonzero(t.codes == 1)[[0, 3, 6]]
    x[copies] = x[copies[0]]
    for name, given in (("no groups", np.arange(24)), ("pairs", np.arange(24) // 2)):
        model = hs.Model(t.y, x, groups=None if name == "no groups" else given)
        joined = pd.factorize(np.where(np.isin(given, given[copies]), -1, given))[0]
        yield Check(name, joined, model.sample.groups)
        yield Check("the rows that were joined", 3, model.design.n_replicates)
    model = hs.Model(t.y, x, groups=False)
    yield same("groups=False", [None, None], [model.sample.groups, model.design.n_replicates])
    labels = pd.Series([None, None, *t.y])
    fitted = lda(labels, np.vstack([-x[:2], x]), missing="drop", shrinkage=0.5, calibrate=False)
    places = f"rows {copies[0] + 3} and {copies[1] + 3} "
    yield says("their places count dropped rows", fitted.checks.at["replicates", "finding"], places)


@as_given(case, "OBJ-9")
def foreign_steps(t: Trial) -> Checks:
    """A scikit-learn step is shown the user's own labels and the names of their features."""
    seen = []

    class Witness(StandardScaler):  # type: ignore[misc]
        def fit(self, x: Any, y: Any = None) -> Any:
            seen.append([*x.columns, *y])
            return super().fit(x)

    _, x, _ = frames(t)
    for name, labels, expected in (
        ("whole numbers", 10 - t.codes, 10 - t.codes),
        ("fractions, as text", t.codes + 0.5, (t.codes + 0.5).astype(str)),
    ):
        lda(labels, x, preprocess=Witness(), calibrate=False)
        yield same(name, [*x.columns, *expected], seen.pop())
