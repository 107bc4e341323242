"""Labels, and what else is given row by row or class by class."""

from enum import Enum, IntEnum
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from few_rows import CLASSES, CODES, NEW, X, Y, assert_same, frames, lda, posteriors
from helpers import assert_agrees, assert_raises
from numpy.testing import assert_array_equal
from scipy import sparse

import hdlssstat as hs

Grade = Enum("Grade", {"LOW": 3, "HIGH": 2, "MID": 1})
Stage = IntEnum("Stage", {"C": 1, "B": 2, "A": 3})


def rolled(values):
    """The rows in an order that is not its own inverse."""
    return values.iloc[np.roll(np.arange(len(values)), 5)]


def test_calls_are_the_users_own_labels_in_sorted_or_declared_order():
    called = posteriors(CODES, X, NEW).argmax(axis=1)
    for labels, order in (
        ([30, 4, 200], [1, 0, 2]),  # whole numbers
        ([0.5, 1.5, -1.0], [2, 0, 1]),  # fractions
        (["z", "NA", ""], [2, 1, 0]),  # text
        (list(Grade), [1, 0, 2]),  # an Enum
        (list(Stage)[::-1], [2, 1, 0]),  # an IntEnum
    ):
        fitted = lda(pd.Series([labels[k] for k in CODES], dtype=object), X)
        assert list(fitted.classes) == [labels[k] for k in order]
        assert list(fitted.predict(NEW)) == [labels[k] for k in called]
    assert lda(CODES.astype(object), X).predict(NEW).dtype.kind == "i"  # numbers stay numbers
    for is_ordered in (True, False):
        y = pd.Series(pd.Categorical(Y, ["C", "unused", "A", "B"], is_ordered), name="grade")
        calls = lda(y, X).predict(NEW)
        expected = ["grade", is_ordered, "C", "A", "B", *CLASSES[called]]
        assert_same([calls.name, calls.cat.ordered, *calls.cat.categories, *calls], expected)
    for given in (
        list(Y),
        Y.astype("S"),
        Y[:, None],
        pd.DataFrame({"y": Y}),
        SimpleNamespace(shape=Y.shape, to_pandas=pd.Series(Y).copy),  # another library's series
    ):
        assert_same(lda(given, X).predict(NEW), CLASSES[called])
    assert_same([lda(Y, X).predict(NEW).name], [None])  # no name
    masked = lda(np.ma.masked_array(CODES, np.arange(24) == 2), X, missing="drop")
    assert masked.nobs == 23  # a masked label is missing
    gappy = np.where(np.arange(6)[:, None] == 1, np.nan, NEW)
    fitted = lda(CODES, X, missing="drop")
    assert_same(fitted.predict(gappy), [called[0], None, *called[2:]])
    test = fitted.evaluate([str(k) for k in called], NEW)
    assert test.n_errors == 0  # test labels as text
    assert_raises("not trained on 7", fitted.evaluate, [0, 1, 7] * 2, NEW)
    alike = hs.Model(np.array(["a b", "A  b", "c"])[CODES], X).design.labels.lookalikes()
    assert_array_equal(alike, [["A  b", "a b"]])  # labels that the summary says look alike


def test_labels_that_are_no_classes_or_are_also_features_are_refused():
    y, x, _ = frames()
    codes = pd.Series(CODES, y.index, name="code")
    for mentions, data in (
        ("one class, 'A'", (["A"], x[:1])),
        ("24 rows have 24 distinct", (x.index, x)),
        ("13 distinct", (np.arange(24) % 13, x)),
        ("Labels must be classes", (X[:, 0], x)),
        ("11 distinct", (np.arange(12) % 11, x[:12])),
        ("mix numbers with text", ([1, "1", 2] * 8, x)),
        ("24 by 4 table. The order is labels", (sparse.csr_array(X), y)),
        ("24 by 2 table. The order is labels", (X[:, :2].tolist(), y)),
        ("but they are 5", (5, x)),
        ("23 labels for a table of 24 rows by 4 columns. Give one", (Y[1:], x)),
        ("transpose the table", (Y, X.T)),
        ("Row 's2' has no label (1 in all)", (y.mask(y.index == "s2"), x)),
        ("has no label (24 in all)", (pd.Categorical([None] * 24, pd.Index([])), x)),
    ):
        assert_raises(mentions, hs.Model, *data)
    assert_raises("among the covariates", hs.Model, y, x, covariates=y.rename("copy"))
    assert_raises("24 by 2 table", hs.Model, y, x, groups=X[:, :2])
    almost = codes.mask(codes.index == "s0", 9)
    for model in (
        partial(hs.Model, np.arange(24) % 12, x),  # 12 numbers in 24 rows
        partial(hs.Model, np.arange(12) % 10, x[:12]),  # 10 numbers in 12 rows
        partial(hs.Model, pd.Categorical(np.arange(24) % 13), x),  # 13 categories
        partial(hs.Model, (np.arange(24) % 13).astype(str), x),  # 13 texts
        partial(hs.Model, codes, x.assign(code=almost)),  # another feature of that name
        partial(hs.Model, codes, x, covariates=almost),  # another covariate of that name
    ):
        assert model().index[0] == "s0"


def test_a_column_that_equals_the_label_is_refused_unless_chance_would_give_one_in_100_studies():
    # Of classes of 3 rows there are 20 labellings, and of classes of 5 there are 252.
    for size, most_refused in ((3, 1), (5, 2)):
        y, genotype = np.arange(2 * size) % 2, np.arange(2 * size) // size
        x = np.column_stack([y, *[genotype] * most_refused])
        assert len(hs.Model(y, x).index) == len(y)
        x[0, -1] = 7  # and so no longer a column that could have equalled the label
        assert_raises("label 0 is also among the features", hs.Model, y, x)


def test_labels_are_matched_to_rows_by_name_or_else_by_position():
    y, x, new = frames()
    expected = posteriors(CODES, X, NEW)
    spare = pd.concat([rolled(y), pd.Series({"other": "A"})])
    nested = pd.MultiIndex.from_product([range(12), ["left", "right"]])
    for data in (
        (rolled(y).to_frame(), x),  # labels as a frame
        (spare, x),  # labels to spare
        (rolled(y.set_axis(nested)), x.set_axis(nested)),  # names of two levels
        (y.set_axis(Y), x.set_axis(Y)),  # equal names that repeat
        (y, x.reset_index(drop=True)),  # names on the labels alone
        (y.reset_index(drop=True), x),  # names on the rows alone
        (y.set_axis(np.arange(24)[::-1]), X),  # row numbers beside an array
        (Y, x.set_axis(np.arange(24)[::-1])),  # an array beside row numbers
    ):
        assert_agrees(expected, lda(*data).predict_proba(new, allow_shift=True))


def test_groups_and_folds_are_matched_by_name_and_a_doubtful_match_is_refused():
    y, x, _ = frames()
    for mentions, data in (
        ("no row named 's0'", (y.rename({"s0": "other"}), x)),
        ("repeat the row names 's1'", (y.rename({"s0": "s1"}), x)),
        ("by number or by position", (rolled(pd.Series(Y)), pd.DataFrame(X))),
        ("by number or", (rolled(pd.Series(Y)), pd.DataFrame(X, dtype=pd.SparseDtype(float, 0)))),
        ("25 labels", (pd.Series([*Y, "A"]), pd.DataFrame(X))),
    ):
        assert_raises(mentions, hs.Model, *data)
    assert_same(lda(y, X).predict().index, y.index)  # rows take the labels' names
    unread = hs.fit(y, x, "nsc", threshold=99)  # which needs no feature
    assert_raises("by number or", unread.evaluate, rolled(pd.Series(Y)), pd.DataFrame(X))
    pairs, folds = (pd.Series(np.arange(24) // size, y.index) for size in (2, 6))
    fitted = lda(y, x, groups=rolled(pairs))
    found = fitted.cross_validate(folds=rolled(30 - 10 * folds)).fold
    assert_array_equal(np.ravel(found), 4 - folds)  # folds, in the order of their numbers
    for mentions, given in (
        ("splits the group of row 's2'", np.arange(24) // 3),
        ("at least two", [1] * 24),
        ("20 folds for a table of 24 rows", np.arange(20)),
        ("give every row a fold", folds.mask(folds == 0)),
    ):
        assert_raises(mentions, fitted.cross_validate, folds=given)
    assert_array_equal(np.ravel(fitted.cross_validate(folds=folds // 2).fold), folds // 2 + 1)
    assert_raises("the same in each repeat", fitted.cross_validate, folds, 2)
    gappy = pairs.mask(y.index == "s3")
    for option in ("groups", "batch"):
        mentions = f"Row 's3' has no {option.removesuffix('s')}"
        assert_raises(mentions, lda, y, x, **{option: gappy})
    fitted = lda(y, x, groups=gappy, missing="drop")
    facts = [fitted.design.n_dropped, fitted.design.n_groups]
    assert_array_equal(facts, [1, 12])  # rows left out, and groups
    assert_array_equal(fitted.model.row_names.dropped, y["s3"] == CLASSES)  # of each class
    declared = y.astype(pd.CategoricalDtype(["B", "C", "A"]))
    lost = [*y.index[y == "B"][:2], y.index[y == "C"][0]]
    model = hs.Model(declared, x.drop(lost).reindex(x.index), missing="drop")
    assert_array_equal(model.row_names.dropped, [2, 1, 0])  # of classes in declared order
    for given in (folds, folds.to_numpy(), rolled(folds.drop("s3")), list(folds.drop("s3"))):
        found = fitted.cross_validate(folds=given).fold
        assert_array_equal(np.ravel(found), folds.drop("s3") + 1)
    assert_raises("are in one group", fitted.evaluate, y[:2], x[:2], groups=[1, 1])
    assert fitted.evaluate(y[:1], x[:1], groups=[1]).nobs == 1  # one test row


def test_priors_and_costs_are_matched_to_classes_in_any_form():
    prior, grid = [0.2, 0.3, 0.5], np.vstack([X, (X[1:] + X[:-1]) / 2])
    expected = posteriors(CODES, X, NEW, prior)
    for y, given in (
        (Y, pd.Series([0.3, 0.5, 0.2], list("BCA"))),
        (Y, pd.Series(prior)),  # a Series with no names
        (CODES + 1.0, {"2": 0.3, "3": 0.5, "1": 0.2}),  # text for numeric labels
        (CODES.astype(str), {1.0: 0.3, 2.0: 0.5, 0.0: 0.2}),  # numbers for text labels
        (pd.Categorical(2 - CODES, [2, 1, 0]), pd.Series(prior[::-1])),
    ):
        assert_agrees(expected, lda(y, X, priors=given).predict_proba(NEW))
    assert_agrees([1 / 3] * 3, lda(Y, X, priors="equal").priors)  # equal priors
    nearly = np.multiply(prior, 1 + 9e-7)
    assert_agrees(prior, lda(Y, X, priors=nearly).priors)  # priors rounded in the seventh place
    matrix = np.array([[0, 40, 1], [0.1, 0, 9], [30, 0.5, 0.2]])
    plain = posteriors(CODES, X, grid)
    frame = pd.DataFrame(matrix, CLASSES, CLASSES).iloc[[1, 2, 0], [2, 0, 1]]
    misses = np.array([[0, 50, 50], [0.5, 0, 0.5], [0, 0, 0]])
    for given, costs in ((frame.to_dict("index"), matrix), ({"B": 0.5, "C": 0, "A": 50}, misses)):
        fitted = lda(Y, X, costs=given)
        calls = np.searchsorted(CLASSES, fitted.predict(grid))
        assert_agrees((plain @ costs).argmin(axis=1), calls)
    assert_agrees(plain, fitted.predict_proba(grid))  # posteriors under costs
    assert set(lda(Y, X, costs=[0, 0, 1]).predict(grid)) == {"C"}  # a call that costs nothing


def test_priors_and_costs_that_do_not_fit_the_classes_are_refused():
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
        ("positive", "a", "`positive` names 'a'"),
        ("positive", np.int64(7), "`positive` names 7,"),
    ):
        assert_raises(mentions, lda, Y, X, **{option: given})
    for priors in ("proportional", "equal", [0.2, 0.3, 0.5]):
        assert hs.Model(Y, X, priors=priors).design.priors_given == (priors != "proportional")


def test_a_cut_off_is_for_the_class_that_is_named_or_else_for_one_or_true():
    for y, options, expected in (
        (CODES % 2, {}, None),
        (pd.Categorical(CODES % 2, [1, 0]), {"cutoff": 0.3}, 0),
        (Y == "B", {"sensitivity": 0.8}, 1),
        (Y == "B", {"positive": "FALSE"}, 0),  # as R and Excel spell it
    ):
        assert hs.Model(y, X, **options).design.positive == expected
