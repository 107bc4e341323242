"""Labels, and what else is given row by row or class by class."""

from enum import Enum, IntEnum
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.inputs.reticulate import values_from_r

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from ..studies.general import refuses
from .fitting import as_given, by_definition, frames, lda, posteriors
from .reading import same

case = Catalogue()
Grade = Enum("Grade", {"LOW": 3, "HIGH": 2, "MID": 1})
Stage = IntEnum("Stage", {"C": 1, "B": 2, "A": 3})


def _rolled(values: Any) -> Any:
    """The rows in an order that is not its own inverse."""
    return values.iloc[np.roll(np.arange(len(values)), 5)]


@as_given(case, "OBJ-3")
def kinds_of_label(t: Trial) -> Checks:
    """Calls are the user's own labels, and classes are in sorted or in declared order."""
    called = posteriors(t.codes, t.x, t.new).argmax(axis=1)
    for name, labels, order in (
        ("whole numbers", [30, 4, 200], [1, 0, 2]),
        ("fractions", [0.5, 1.5, -1.0], [2, 0, 1]),
        ("text", ["z", "NA", ""], [2, 1, 0]),
        ("an Enum", list(Grade), [1, 0, 2]),
        ("an IntEnum", list(Stage)[::-1], [2, 1, 0]),
    ):
        fitted = lda(pd.Series([labels[k] for k in t.codes], dtype=object), t.x)
        yield Check(f"{name}: classes", True, list(fitted.classes) == [labels[k] for k in order])
        yield Check(
            f"{name}: calls", True, list(fitted.predict(t.new)) == [labels[k] for k in called]
        )
    yield Check(
        "numbers stay numbers", "i", lda(t.codes.astype(object), t.x).predict(t.new).dtype.kind
    )
    for is_ordered in (True, False):
        y = pd.Series(pd.Categorical(t.y, ["C", "unused", "A", "B"], is_ordered), name="grade")
        calls = lda(y, t.x).predict(t.new)
        expected = ["grade", is_ordered, "C", "A", "B", *t.classes[called]]
        yield same(
            f"categories, ordered={is_ordered}",
            expected,
            [calls.name, calls.cat.ordered, *calls.cat.categories, *calls],
        )
    for name, given in (
        ("a list", list(t.y)),
        ("bytes", t.y.astype("S")),
        ("a column", t.y[:, None]),
        ("a frame of one column", pd.DataFrame({"y": t.y})),
        (
            "another library's series",
            SimpleNamespace(shape=t.y.shape, to_pandas=pd.Series(t.y).copy),
        ),
    ):
        yield same(name, t.classes[called], lda(given, t.x).predict(t.new))
    yield same("no name", [None], [lda(t.y, t.x).predict(t.new).name])
    masked = lda(np.ma.masked_array(t.codes, np.arange(24) == 2), t.x, missing="drop")
    yield Check("a masked label is missing", 23, masked.nobs)
    gappy = np.where(np.arange(6)[:, None] == 1, np.nan, t.new)
    fitted = lda(t.codes, t.x, missing="drop")
    yield same(
        "no call for a row with a gap", [called[0], None, *called[2:]], fitted.predict(gappy)
    )
    yield Check("and no posteriors", np.isnan(gappy[:, :3]), fitted.predict_proba(gappy).isna())
    test = fitted.evaluate([str(k) for k in called], t.new)
    yield Check("test labels as text", 0, test.n_errors)
    yield refuses(
        "an unknown test label", "not trained on 7", partial(fitted.evaluate, [0, 1, 7] * 2, t.new)
    )
    alike = hs.Model(np.array(["a b", "A  b", "c"])[t.codes], t.x).design.labels.lookalikes()
    yield Check("labels that the summary says look alike", [["A  b", "a b"]], alike)


@as_given(case, "OBJ-3 OBJ-7")
def unusable_labels(t: Trial) -> Checks:
    """Labels that are no classes, or that are also among the features, are refused."""
    y, x, _ = frames(t)
    codes = pd.Series(t.codes, y.index, name="code")
    for name, mentions, data in (
        ("one class", "one class, 'A'", (["A"] * 24, x)),
        ("all distinct", "24 rows have 24 distinct", (x.index, x)),
        ("13 numbers in 24 rows", "13 distinct", (np.arange(24) % 13, x)),
        ("11 numbers in 12 rows", "11 distinct", (np.arange(12) % 11, x[:12])),
        ("numbers and text", "mix numbers with text", ([1, "1", 2] * 8, x)),
        ("features first", "24 by 4 table. The order is labels", (x, y)),
        ("two columns first", "24 by 2 table. The order is labels", (t.x[:, :2].tolist(), y)),
        ("one value", "but they are 5", (5, x)),
        ("too few", "23 labels for a table of 24 rows by 4 columns. Give one", (t.y[1:], x)),
        ("transposed features", "transpose the table", (t.y, t.x.T)),
        ("a missing label", "Row 's2' has no label (1 in all)", (y.mask(y.index == "s2"), x)),
        ("also a feature", "'code' is also among the features", (codes, x.assign(code=codes))),
    ):
        yield refuses(name, mentions, partial(hs.Model, *data))
    yield refuses("also a covariate", "among the covariates", partial(hs.Model, y, x, covariates=y))
    yield refuses("groups as a table", "24 by 2 table", partial(hs.Model, y, x, groups=t.x[:, :2]))
    almost = codes.mask(codes.index == "s0", 9)
    for name, model in (
        ("12 numbers in 24 rows", partial(hs.Model, np.arange(24) % 12, x)),
        ("10 numbers in 12 rows", partial(hs.Model, np.arange(12) % 10, x[:12])),
        ("13 categories", partial(hs.Model, pd.Categorical(np.arange(24) % 13), x)),
        ("13 texts", partial(hs.Model, (np.arange(24) % 13).astype(str), x)),
        ("another feature of that name", partial(hs.Model, codes, x.assign(code=almost))),
        ("another covariate of that name", partial(hs.Model, codes, x, covariates=almost)),
    ):
        yield Check(f"{name} can be used", "s0", model().index[0])


@by_definition(case, "OBJ-4 GEN-1")
def rows_by_name(t: Trial) -> Checks:
    """Labels are matched to rows by name, in an order that is not its own inverse."""
    y, x, new = frames(t)
    expected = posteriors(t.codes, t.x, t.new)
    spare = pd.concat([_rolled(y), pd.Series({"other": "A"})])
    nested = pd.MultiIndex.from_product([range(12), ["left", "right"]])
    for name, data in (
        ("labels in another order", (_rolled(y), x)),
        ("rows in another order", (y, _rolled(x))),
        ("labels as a frame", (_rolled(y).to_frame(), x)),
        ("labels to spare", (spare, x)),
        ("names of two levels", (_rolled(y.set_axis(nested)), x.set_axis(nested))),
        ("equal names that repeat", (y.set_axis(t.y), x.set_axis(t.y))),
        ("names on the labels alone", (y, x.reset_index(drop=True))),
        ("names on the rows alone", (y.reset_index(drop=True), x)),
        ("row numbers beside an array", (y.set_axis(np.arange(24)[::-1]), t.x)),
        ("an array beside row numbers", (t.y, x.set_axis(np.arange(24)[::-1]))),
    ):
        yield Check(name, expected, lda(*data).predict_proba(new, allow_shift=True))
    keep = ~y.index.isin(["s1", "s4"])
    fitted = lda(_rolled(y.mask(y.index == "s1")), x.mask(x == x.at["s4", "v"]), missing="drop")
    yield Check(
        "less a label and a row",
        posteriors(t.codes[keep], t.x[keep], t.new),
        fitted.predict_proba(new),
    )


@as_given(case, "OBJ-4 OBJ-7")
def groups_and_folds(t: Trial) -> Checks:
    """Groups, batches and folds are matched to rows by name; a doubtful match is refused."""
    y, x, _ = frames(t)
    for name, mentions, data in (
        ("another name", "no row named 's0'", (y.rename({"s0": "other"}), x)),
        ("a name twice", "repeat the row names 's1'", (y.rename({"s0": "s1"}), x)),
        ("row numbers", "by number or by position", (_rolled(pd.Series(t.y)), pd.DataFrame(t.x))),
        (
            "sparse rows",
            "by number or",
            (_rolled(pd.Series(t.y)), pd.DataFrame(t.x, dtype=pd.SparseDtype(float, 0))),
        ),
        ("numbered labels to spare", "25 labels", (pd.Series([*t.y, "A"]), pd.DataFrame(t.x))),
    ):
        yield refuses(name, mentions, partial(hs.Model, *data))
    yield same("rows take the labels' names", y.index, lda(y, t.x).predict().index)
    pairs, folds = (pd.Series(np.arange(24) // size, y.index) for size in (2, 6))
    fitted = lda(y, x, groups=_rolled(pairs))
    held_out = np.ravel(fitted.loo().fold)
    yield Check("each pair is held out together", pairs, pd.factorize(held_out)[0])
    found = fitted.cross_validate(folds=_rolled(30 - 10 * folds)).fold
    yield Check("folds, in the order of their numbers", 4 - folds, np.ravel(found))
    for name, mentions, given in (
        ("folds that split a pair", "splits the group of row 's2'", np.arange(24) // 3),
        ("one fold", "at least two", [1] * 24),
        ("a row with no fold", "give every row a fold", folds.mask(folds == 0)),
    ):
        yield refuses(name, mentions, partial(fitted.cross_validate, folds=given))
    yield Check("two folds", folds // 2 + 1, np.ravel(fitted.cross_validate(folds=folds // 2).fold))
    gappy = pairs.mask(y.index == "s3")
    for option in ("groups", "batch"):
        mentions = f"Row 's3' has no {option.removesuffix('s')}"
        yield refuses(f"a gap in {option}", mentions, partial(lda, y, x, **{option: gappy}))
    fitted = lda(y, x, groups=gappy, missing="drop")
    yield same("that row left out", y.index.drop("s3"), fitted.loo().predicted.index)
    facts = [fitted.design.n_dropped, fitted.design.n_groups]
    yield Check("rows left out, and groups", [1, 12], facts)
    yield Check("of each class", t.classes == y["s3"], fitted.model.row_names.dropped)
    declared = y.astype(pd.CategoricalDtype(["B", "C", "A"]))
    lost = [*y.index[y == "B"][:2], y.index[y == "C"][0]]
    model = hs.Model(declared, x.drop(lost).reindex(x.index), missing="drop")
    yield Check("of classes in declared order", [2, 1, 0], model.row_names.dropped)
    for name, given in (("every row", folds), ("the rows fitted", _rolled(folds.drop("s3")))):
        found = fitted.cross_validate(folds=given).fold
        yield Check(f"folds for {name}", folds.drop("s3") + 1, np.ravel(found))
    yield refuses(
        "test rows of one group",
        "are in one group",
        partial(fitted.evaluate, y[:2], x[:2], groups=[1, 1]),
    )
    yield Check("one test row", 1, fitted.evaluate(y[:1], x[:1], groups=[1]).nobs)


@by_definition(case, "OBJ-5 GEN-1")
def priors_and_costs(t: Trial) -> Checks:
    """Priors and costs are matched to classes by name; calls have the least expected cost."""
    prior, grid = [0.2, 0.3, 0.5], np.vstack([t.x, (t.x[1:] + t.x[:-1]) / 2])
    expected = posteriors(t.codes, t.x, t.new, prior)
    for name, y, given in (
        ("a dict", t.y, {"B": 0.3, "C": 0.5, "A": 0.2}),
        ("a Series", t.y, pd.Series([0.3, 0.5, 0.2], list("BCA"))),
        ("a list", t.y, prior),
        ("a Series with no names", t.y, pd.Series(prior)),
        ("text for numeric labels", t.codes + 1.0, {"2": 0.3, "3": 0.5, "1": 0.2}),
        ("numbers for text labels", t.codes.astype(str), {1.0: 0.3, 2.0: 0.5, 0.0: 0.2}),
        (
            "a count that is the labels",
            pd.Categorical(2 - t.codes, [2, 1, 0]),
            pd.Series(prior[::-1]),
        ),
    ):
        yield Check(f"priors as {name}", expected, lda(y, t.x, priors=given).predict_proba(t.new))
    yield Check("by default, the classes' shares", t.counts / 24, lda(t.y, t.x).priors)
    yield Check("equal priors", [1 / 3] * 3, lda(t.y, t.x, priors="equal").priors)
    nearly = np.multiply(prior, 1 + 9e-7)
    yield Check("priors rounded in the seventh place", prior, lda(t.y, t.x, priors=nearly).priors)
    matrix, plain = (
        np.array([[0, 40, 1], [0.1, 0, 9], [30, 0.5, 0.2]]),
        posteriors(t.codes, t.x, grid),
    )
    frame = pd.DataFrame(matrix, t.classes, t.classes).iloc[[1, 2, 0], [2, 0, 1]]
    misses = np.array([[0, 50, 50], [0.5, 0, 0.5], [0, 0, 0]])
    for name, given, costs in (
        ("a frame", frame, matrix),
        ("a dict of dicts", frame.to_dict("index"), matrix),
        ("an array", matrix, matrix),
        ("the cost of each miss", {"B": 0.5, "C": 0, "A": 50}, misses),
    ):
        fitted = lda(t.y, t.x, costs=given)
        calls = np.searchsorted(t.classes, fitted.predict(grid))
        yield Check(f"calls, with costs as {name}", (plain @ costs).argmin(axis=1), calls)
        test = fitted.evaluate(t.new_y, t.new)
        best = (posteriors(t.codes, t.x, t.new) @ costs).argmin(axis=1)
        yield Check(
            "their mean cost",
            costs[np.searchsorted(t.classes, t.new_y), best].mean(),
            test.mean_cost,
        )
    yield Check("posteriors under costs", plain, fitted.predict_proba(grid))


@as_given(case, "OBJ-5 OBJ-7")
def unusable_priors_and_costs(t: Trial) -> Checks:
    """Priors and costs that do not fit the classes are refused."""
    for option, given, mentions in (
        ("priors", {"A": 0.5, "B": 0.5}, "no value for 'C'"),
        ("priors", {"A": 0.3, "B": 0.3, "D": 0.4}, "names 'D'"),
        ("priors", [0.5, 0.5], "one value for each of the 3 classes"),
        ("priors", 0.5, "one value for each"),
        ("priors", [0.2, 0.3, 0.499], "add up to 0.999"),
        ("priors", [0, 0.5, 0.5], "above 0"),
        ("priors", "Equal", "Did you mean 'equal'?"),
        ("costs", [1, -1, 1], "not negative"),
        ("costs", [0, 0, 0], "some must be above zero"),
        ("costs", [[0, np.inf, 1]] * 3, "finite"),
        ("costs", ["high", "low", "low"], "must be numbers"),
        ("positive", "D", "`positive` names 'D'"),
    ):
        yield refuses(f"{option}={given!r}", mentions, partial(lda, t.y, t.x, **{option: given}))
    for priors, word in (
        ("proportional", "proportional"),
        ("equal", "given"),
        ([0.2, 0.3, 0.5], "given"),
    ):
        given = hs.Model(t.y, t.x, priors=priors).design.priors_given
        yield Check(f"priors={priors!r} count as given", word == "given", given)


@as_given(case, "OBJ-8")
def from_plain_reticulate(t: Trial) -> Checks:
    """What reticulate loses on the way from R is noticed; R's missing values, by any route."""
    whole, codes = (100 * t.x).astype(np.int32), t.codes.astype(np.int32)
    whole[1, 1] = codes[4] = -(2**31)
    labels = ["NA" if k == "A" else k for k in t.y]
    checks = []
    with values_from_r(True):
        kept = hs.Model(codes, whole, missing="drop").index
        checks.append(same("integer NAs are missing", np.delete(np.arange(24), [1, 4]), kept))
        checks.append(
            refuses("NA in a bare vector", "bare R vector", partial(hs.Model, labels, t.x))
        )
        checks.append(
            same("NA in a frame", "B C NA", lda(pd.DataFrame({"y": labels}), t.x).classes)
        )
        plain = lda(t.codes.astype(np.int32), t.x).classes.dtype
        checks.append(same("integers without NA keep their type", "int32", [plain.name]))
        checks.append(same("numbers without NA", [0, 1, 2], lda(t.codes.tolist(), t.x).classes))
        bare = partial(hs.Model, t.y, t.x, costs=[1, 1, 2])
        checks.append(refuses("costs without names", "named list", bare))
        checks.append(Check("equal costs need none", 24, lda(t.y, t.x, costs=[1, 1, 1]).nobs))
    yield from checks
    with values_from_r(False):
        labels[6] = "NA_character_"
        model = hs.Model(labels, whole, costs=[1, 1, 2], missing="drop")
    yield same('from Python, only "NA" is a value', np.delete(np.arange(24), [1, 6]), model.index)
