"""The arguments that every method shares: batches, covariates, steps, and the ranges of numbers."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from few_rows import CODES, NEW, X, Y, assert_same, frames, lda
from helpers import assert_agrees, assert_raises
from numpy.testing import assert_array_equal
from sklearn.preprocessing import StandardScaler

import hdlssstat as hs
from hdlssstat.validation.problems import frozen_random

READS = frozen_random(0).poisson(frozen_random(1).lognormal(0.5, 1, 60), (24, 60))


def clinical(index):
    places = np.arange(len(index))
    stage = np.array(["II", "I", "III"])[places % 3]
    return pd.DataFrame({"stage": stage, "age": 40.0 + places * 7 % 11}, index)


def test_new_covariates_may_come_by_position_among_the_features_or_as_one_row():
    y, x, new = frames()
    own, later = clinical(x.index), clinical(new.index)
    fitted = lda(y, x, covariates=own)
    expected = fitted.predict_proba(new, covariates=later).to_numpy()
    for rows, given in (
        (NEW, later.to_numpy()),  # by position
        (new.join(later), None),  # among the new columns
        (new.join(later), ["age", "stage"]),  # named from the new columns
    ):
        assert_agrees(expected, fitted.predict_proba(rows, covariates=given))
    for given in (later.iloc[0], later.iloc[0].to_dict()):
        assert_agrees(expected[:1], fitted.predict_proba(new.iloc[0], covariates=given))
    plain = lda(Y, X, covariates=own["age"].tolist())
    expected = plain.predict_proba(NEW, covariates=later["age"].tolist()).to_numpy()
    fitted = lda(y, x, covariates=own["age"])
    assert_agrees(expected, fitted.predict_proba(new, covariates=later["age"][::-1]))  # only one
    assert_agrees(expected[:1], fitted.predict_proba(new[:1], covariates=later["age"][:1]))


def test_a_new_batch_may_be_a_column_or_one_for_all_rows_and_is_matched_as_text():
    y, x, new = frames()
    runs, later = pd.Series([2.0, 1.0, 1.0] * 8, y.index), pd.Series([1, 2, 2] * 2, new.index)
    x, new = x.add(runs, axis=0), new.add(later, axis=0)
    predict = lda(y, x, batch=runs, calibrate=False, missing="drop").predict_proba
    expected = predict(new, batch=later.astype(float)).to_numpy()
    assert_agrees(expected, predict(new.assign(run=later), batch="run"))
    assert_agrees(expected[1:3], predict(new[1:3], batch="2"))  # one for all rows
    found = predict(new[:5].reindex(new.index), batch=later.mask(new.index == "n0"))
    assert_agrees(expected[1:5], found.dropna())  # less the rows with gaps


def test_unusable_batches_and_covariates_are_refused():
    y, x, new = frames()
    own, later = clinical(x.index), clinical(new.index)
    gappy = own.assign(age=own["age"].mask(y.index == "s3"))
    for mentions, given in (
        ("has no columns", own[[]]),
        ("the same name", own.set_axis(["a", "a"], axis=1)),
        ("not all are columns", ["age", "stage"]),
        ("must be a table", "age"),
        ("0 rows of covariates", []),
        ("Row 's3', column 'age' is missing", gappy),
        ("'age' is inf", own.assign(age=np.inf)),
        ("like an id", list(x.index)),
    ):
        assert_raises(mentions, hs.Model, y, x, covariates=given)
    model = hs.Model(y, x, covariates=gappy, missing="impute")
    assert len(model.index) == 24  # a gap, when imputing
    assert_same(model.design.covariates.names, "age stage[I] stage[II] stage[III]")  # their names
    assert len(hs.Model(y, x, covariates=list(own["stage"])).index) == 24  # text for each row
    predict = lda(y, x, covariates=own).predict
    for mentions, rows, given in (
        ("uses the covariates 'stage', 'age'", new, None),
        ("uses the covariates", NEW, None),
        ("lacks 'stage'", new, later[["age"]]),
        ("lacks 'stage'", new, np.ones((6, 1))),
        ("is missing", new, later.assign(age=np.nan)),
        ("'IV', not seen", new, later.assign(stage="IV")),
    ):
        assert_raises(mentions, predict, rows, covariates=given)
    assert_raises("holds both 'B' and", hs.Model, y, x, batch=y == "B")
    plain, batched = lda(y, x), lda(y, x, batch=list("qp") * 12, calibrate=False)
    assert_raises("without `covariates`", plain.predict, new, covariates=later)
    named = plain.adapt(x, labels=y, name="p")
    for mentions, model in (
        ("It knows 'p', 'q'.", batched),
        ("It knows 'p'.", named),
        ("for rows like the training rows", plain),
        ("for rows of its site", plain.adapt(x, labels=y)),
    ):
        assert_raises(mentions, model.predict, new, batch="r")
    for model in (batched, named):
        assert_same(model.predict(new[:1], batch="p").index, new.index[:1])


def test_the_plan_has_the_documented_stages_in_order_and_says_which_were_inferred():
    batched, panel = {"batch": list("ppqq") * 6}, {"max_features": 3}
    held = panel | {"include": 7}
    counted, screen, pca = ["counts", "standardize"], ("screen", 5), ("pca", 2)
    gaps, aims = {"missing": "impute"}, {"positive": "B", "sensitivity": 0.7, "calibrate": True}
    reads, aligned = "thin normalise", "align step method offset"
    settings = [
        ("lda", {}, "method"),
        ("lda", {"preprocess": None}, "method"),
        ("lda", {"preprocess": "log"}, "log method"),
        ("lda", {"preprocess": ("log", "standardize")}, "log step method"),
        ("lda", {"preprocess": ["pca", "3"]}, "step method"),
        ("lda", {"preprocess": [("screen", 5), ("pca", 2.0)]}, "step step method"),
        ("lda", {"preprocess": StandardScaler()}, "step method"),
        ("lda", {"preprocess": counted} | batched | gaps, f"impute {reads} {aligned}"),
        ("lda", {"preprocess": ["log", screen]} | batched, f"log {aligned}"),
        ("lda", {"preprocess": [screen, "standardize"]} | batched, "align step step method offset"),
        ("lda", {"preprocess": ["log", screen, pca]} | panel, "log step select step method"),
        ("lda", {"preprocess": counted, "max_features": 2}, f"{reads} step select method"),
        ("lda", {"max_features": "auto"}, "select method"),
        ("auto", {}, "thin* normalise* method"),
        ("auto", {"preprocess": ["counts"]}, "thin normalise method"),
        ("auto", {"max_features": 3}, "thin* normalise* method"),
        ("auto", {"max_features": 3, "preprocess": ["log"]}, "log method"),
        ("auto", {"preprocess": ["standardize", pca]} | held, "step select step method"),
        ("lda", batched | aims, "align method offset calibrate cutoff"),
        ("nsc", {"threshold": 1, "calibrate": "auto", "folds": 4.0}, "method"),
        ("nsc", {"threshold": 1, "calibrate": "auto", "covariates": X}, "method calibrate"),
    ]
    for method, options, expected in settings:
        options.setdefault("calibrate", False)
        plan = hs.fit(Y, READS, method, **options).plan
        stages = [stage + "*" * why.startswith("inferred") for stage, why in plan["why"].items()]
        assert_same(stages, expected)
    assert_same(hs.fit(Y, X, max_features=1).plan.index, "method calibrate")  # measurements


def test_reads_are_thinned_if_their_counts_are_known_and_scaled_unless_they_have_been():
    cpm, estimated = 1e6 * READS / READS.sum(axis=1)[:, None], READS * np.exp(np.tile(X, 15) / 9)
    for x, size, stages, fills_by_depth in (
        (READS[:, :30], None, "thin normalise", True),  # too few to be recognised, but whole
        (estimated, None, "normalise", False),
        (cpm, None, "thin normalise", True),
        (cpm, 3, "thin select", False),
    ):
        plan = lda(Y, x, preprocess="counts", missing="impute", max_features=size).plan
        assert_same(plan.index, f"impute {stages} method calibrate")
        assert ("each row's depth" in plan.at["impute", "what"]) == fills_by_depth
    default = hs.fit(Y, cpm, calibrate=False)
    assert_same(default.plan.index, "thin method")
    assert len(default.members) > 1


def test_gaps_are_judged_for_the_largest_panel_that_may_be_chosen():
    for size, largest in ((3, 3), ("auto", 50)):
        fitted = lda(Y, X, missing="impute", max_features=size, calibrate=False)
        assert fitted.procedure.impute.size == largest


def test_a_panel_of_counts_gives_one_place_in_ten_and_at_least_one_to_references():
    fit = partial(lda, Y, READS, preprocess="counts", calibrate=False)
    for size, references in ((2, 1), (19, 1), (20, 2)):
        fitted = fit(max_features=size, include=range(size - references))
        assert f"kept the {size - references} " in fitted.plan.at["select", "what"]
        assert_raises("too few", fit, max_features=size, include=range(size - references + 1))


def test_a_lasso_keeps_its_own_effects_of_covariates_only_if_nothing_else_selects_or_calibrates():
    for options in ({}, {"calibrate": True}, {"max_features": 2}, {"preprocess": ("screen", 2)}):
        plan = hs.fit(Y, X, "logistic", penalty=0.1, covariates=NEW.ravel(), **options).plan
        assert ("as the rule fitted them" in plan.at["calibrate", "what"]) == (not options)


def test_an_option_outside_its_range_is_refused_and_its_limits_are_accepted():
    refusals = (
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
        ({"calibrate": 1}, "True or False"),
        ({"positive": "A", "sensitivity": 0.5, "cutoff": 0.3}, "both set the cut-off"),
        ({"calibrate": False, "covariates": X[:, 0]}, "cannot go with calibrate=False"),
        ({"sensitivity": 0.5}, "`sensitivity` needs `positive`: which of 'A', 'B', 'C' the"),
        ({"confidence": 0.9}, "Give `sensitivity` or `specificity` too"),
        ({"positive": "A", "cutoff": (0.3, 0.3)}, "a lower and a higher one"),
        ({"positive": "A", "cutoff": (0.1, 0.2, 0.3)}, "a lower and a higher one"),
        ({"positive": "A", "sensitivity": 0}, "between 0 and 1"),
        ({"positive": "A", "specificity": 1}, "between 0 and 1"),
        ({"positive": "A", "sensitivity": 0.5, "costs": [1, 2, 3]}, "both decide the calls"),
        ({"preprocess": ["log", "counts"]}, "must come first"),
        ({"preprocess": ["counts"], "max_features": 1}, "at least 2 features"),
        ({"preprocess": "standardise"}, "Did you mean 'standardize'?"),
        ({"preprocess": ("scren", 5)}, "Did you mean 'screen'?"),
        ({"preprocess": "screen"}, "which is not a step. The steps"),
        ({"preprocess": ["screen"]}, '"standardize", ("screen", n)'),
        ({"preprocess": ("log", 2)}, "which is not a step. The steps"),
        ({"preprocess": ("screen", 0)}, "whole number of at least 1"),
        ({"preprocess": ("pca", "x")}, "whole number"),
        ({"preprocess": StandardScaler}, "not a step"),
        ({"preprocess": [5]}, "not a step"),
    )
    for options, mentions in refusals:
        with pytest.raises(hs.errors.OptionError, match=re.escape(mentions)):
            lda(Y, X, **options)
    assert_raises("of at least 0", hs.fit, Y, X, "nsc", threshold=-1)
    assert_raises("True or False", hs.fit, Y, X, "rank", ranks=1)
    for options in ({"shrinkage": 0}, {"shrinkage": 1}, {"seed": 5.0}, {"calibrate": np.False_}):
        assert lda(Y, X, **options).nobs == 24
    assert hs.Model(Y, X, n_jobs=-1).sample.n_jobs == -1  # every core


def test_copies_of_a_row_join_their_groups_unless_each_row_is_its_own_subject():
    x = frozen_random(1).standard_normal((24, 200))
    copies = np.flatnonzero(CODES == 1)[[0, 3, 6]]
    x[copies] = x[copies[0]]
    for groups in (None, np.arange(24) // 2):
        model, given = hs.Model(Y, x, groups=groups), np.arange(24) if groups is None else groups
        joined = pd.factorize(np.where(np.isin(given, given[copies]), -1, given))[0]
        assert_array_equal(model.sample.groups, joined)
        assert model.design.n_replicates == 3  # the rows that were joined
    for joined, expected in ((copies[:2], 3), (copies, 0)):  # by groups that hold some, or all
        given = np.where(np.isin(range(24), joined), -1, range(24))
        assert hs.Model(Y, x, groups=given).design.n_replicates == expected
    labels = pd.Series([None, None, *Y])
    fitted = lda(labels, np.vstack([-x[:2], x]), missing="drop", shrinkage=0.5, calibrate=False)
    places = f"rows {copies[0] + 3} and {copies[1] + 3} "
    assert places in fitted.checks.at["replicates", "finding"]


def test_a_scikit_learn_step_sees_the_users_own_labels_and_names():
    seen = []

    class Witness(StandardScaler):
        def fit(self, x, y=None):
            seen.append([*x.columns, *y])
            return super().fit(x)

    _, x, _ = frames()
    for labels, expected in ((10 - CODES, 10 - CODES), (CODES + 0.5, (CODES + 0.5).astype(str))):
        lda(labels, x, preprocess=Witness(), calibrate=False)
        assert_same(seen.pop(), [*x.columns, *expected])


def test_unusable_arguments_are_refused_with_the_cause():
    y, x, new = frames()
    assert_raises("`fit`", hs.LDA, y, x, shrinkage=1)
    assert_raises("labels and features", hs.fit, y)
    assert_raises("labels and features", hs.fit, y, x, data=x)
    assert_raises("labels and features", hs.fit, "y ~ .", x, data=x)
    assert_raises("Did you mean 'threshold'", hs.fit, y, x, "nsc", treshold=1)
    assert_raises("belongs to method='nsc'", hs.fit, y, x, "rank", threshold=1)
    assert_raises("Did you mean 'nsc'", hs.fit, y, x, "NSC")
    assert_raises("`min_gap`", lda(y, x).predict, new, min_gap=1.5)
    assert_raises("`alpha`", lda(y, x).resubstitution().conf_int, 1.5)
