"""Several classifiers on the same folds."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from study_helpers import Study, assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import THREE_WITH_TIES, with_gaps
from hdlssstat.validation.oracles.measures import Measures
from hdlssstat.validation.oracles.splits import estimator_refits, linear_refits, splits_by
from hdlssstat.validation.oracles.texts import note, refusal, rows_of


def test_a_methods_own_option_replaces_the_shared_one():
    t = normal_study((20, 20, 30), 12, seed=67, shift=0.35)
    own, common = [("screen", 2)], [("pca", 3)]
    methods = {"own": ("lda", {"preprocess": own}), "common": "lda"}
    compared = hs.compare(t.y, t.x, methods, folds=2, preprocess=common, seed=3)
    for name, steps in (("own", own), ("common", common)):
        expected = t.fit("lda", preprocess=steps, seed=3).cross_validate(2).posterior
        assert_near(compared.assessments[name].posterior, expected, 1e-10)


def test_an_infinite_log_loss_adds_nothing_to_a_difference(tall):
    codes = np.r_[3, tall.codes[1:]]
    first = make_column_transformer(("passthrough", [0]))
    methods = {"all": "lda", "one": ("lda", {"preprocess": [first]})}
    found = hs.compare(codes, tall.x, methods, folds=tall.place)
    prior = np.bincount(codes) / len(codes)
    every, one = (
        Measures(codes, linear_refits(codes, x, splits_by(tall.place, codes), prior)[None], True)
        for x in (tall.x, tall.x[:, :1])
    )
    limits = found.table[["log_loss", "log_loss_lower", "log_loss_upper"]]
    assert_close(limits, [(np.inf, np.nan, np.nan)] * 2, 1e-8)
    gaps = np.r_[0, every.log_losses[1:] - one.log_losses[1:]]
    expected = every.mean(gaps, max(every.inflation, one.inflation))
    assert_near(found.differences.loc["all", "one", "log_loss"], expected, 1e-8)


def test_a_foreign_classifier_gets_the_names_labels_gaps_and_seed(tall):
    y, x, fold, gappy = tall.y, tall.x, tall.place % 3, with_gaps(tall.x)

    def assert_held_out_as(plain, estimator, y, x, kept=slice(None), **options):
        """The estimator in a comparison, against the `plain` one that scikit-learn refits."""
        found = hs.compare(y, x, {"it": estimator}, folds=fold, **options).assessments["it"]
        assert_near(found.posterior, estimator_refits(plain, y[kept], x[kept], fold[kept]), 1e-10)

    by_name = make_pipeline(make_column_transformer(("passthrough", ["s", "q"])), GaussianNB())
    assert_held_out_as(by_name, by_name, y, pd.DataFrame(x, columns=list("pqrs")))
    weighted = RidgeClassifier(class_weight={10: 5})
    assert_held_out_as(weighted, weighted, 10 - 3 * tall.codes, x)
    for own, used in ((None, 3), (5, 5)):
        trees = (ExtraTreeClassifier(random_state=seed) for seed in (used, own))
        assert_held_out_as(*trees, y, x, seed=3)
    imputing = make_pipeline(SimpleImputer(strategy="constant"), GaussianNB())
    for missing in ("raise", "impute"):
        assert_held_out_as(imputing, imputing, y, gappy, missing=missing)
    tree = make_pipeline(DecisionTreeClassifier(max_depth=2, random_state=0))
    assert_held_out_as(tree, tree, y, gappy)
    # It gets no gaps if it is told to impute, or is given steps, or is told to drop rows.
    filled = partial(make_pipeline, SimpleImputer(strategy="median"))
    assert_held_out_as(filled(tree), tree[0], y, gappy, missing="impute")
    assert_held_out_as(filled(GaussianNB()), imputing, y, gappy, missing="impute", preprocess=[])
    assert_held_out_as(imputing, imputing, y, gappy, np.isfinite(gappy).all(axis=1), missing="drop")


def test_methods_are_named_as_given_and_an_unfair_comparison_is_refused():
    t = Study(THREE_WITH_TIES)

    def names(methods, x=t.x, **options):
        return list(hs.compare(t.y, x, methods, folds=2, **options).assessments)

    age = t.place % 9.0
    listed = ["lda", "lda", ("nsc", {"threshold": 1, "folds": 2}), ("mine", "qda")]
    piped = make_pipeline(SimpleImputer(), GaussianNB())
    listed += [["lda", {"covariates": age}], piped, RidgeClassifier()]
    expected = ["lda", "lda 2", "nsc(threshold=1, folds=2)", "mine", "lda(covariates)"]
    assert names(listed) == [*expected, "GaussianNB", "RidgeClassifier"]
    assert_same(names("lda") + names(GaussianNB()), ["lda", "GaussianNB"])
    assert_same(names(["lda", "qda"], names=["x", "y"]), ["x", "y"])
    assert " ".join(sorted(names(None))) == "auto distance lda logistic mfa nsc qda rank"
    frame = pd.DataFrame(t.x, columns=["p", "q"]).assign(y=t.y)
    found = hs.compare("y ~ p", data=frame, methods=["lda", ("lda", {"calibrate": True})])
    assert found.scheme == "10-fold cross-validation"  # ten folds by default
    alone = hs.fit(t.y, t.x[:, :1], "lda").cross_validate()
    assert_same(found.assessments["lda"].predicted, alone.predicted)  # from a formula
    for given in (["x"], ["x", "x"], ["x", "x", "y"]):
        assert "`names`" in refusal(partial(names, ["lda", "qda"], names=given))
    assert hs.compare(t.y, t.x, "lda", folds=2).paired_tests.empty
    for options in ({"calibrate": True}, {"covariates": age}):  # which give it probabilities
        assert not hs.compare(t.y, t.x, RidgeClassifier(), folds=2, **options).calls_only
    assert "empty" in refusal(lambda: names([]))
    for shared in ("priors", "costs", "missing", "groups", "batch", "seed", "n_jobs"):
        assert "`compare` itself" in refusal(partial(names, [("lda", {shared: 1})]))
    assert "as a pair" in refusal(lambda: names(["nsc"], threshold=1))
    assert "itself" in refusal(lambda: names([(GaussianNB(), {"alpha": 1})]))
    assert "not a classifier" in refusal(lambda: names([SimpleImputer()]))
    assert "not a classifier" in refusal(lambda: names([GaussianNB]))
    assert "missing" in refusal(lambda: names(GaussianNB(), with_gaps(t.x)))
    gappy = [("lda", {"covariates": np.where(age, age, np.nan)}), "qda"]
    assert "other rows" in refusal(lambda: names(gappy, missing="drop"))
    singular = {"mine": ("qda", {"shrinkage": 0})}
    assert "In 'mine'" in refusal(lambda: names(singular, t.x[:, [0, 1, 1]]))


def test_the_lower_limit_of_a_log_loss_stops_at_zero(tall):
    x = tall.x + 4 * tall.codes[:, None]
    x[0] = x[tall.codes == (tall.codes[0] + 1) % 3].mean(axis=0)
    held = linear_refits(tall.codes, x, splits_by(tall.place, tall.y), tall.prior)
    m = Measures(tall.codes, held[None], True)
    found = hs.compare(tall.y, x, "lda", folds=tall.place).table.loc["lda"]
    limits = 0, m.mean(m.log_losses, m.inflation)[2]
    assert_near(found[["log_loss_lower", "log_loss_upper"]], limits, 1e-8)


@pytest.mark.parametrize("costs", [None, [1, 2, 3]])
def test_the_summary_prints_the_table(costs):
    methods = {"calls only": RidgeClassifier(), "linear": "lda", "weak": ("nsc", {"threshold": 1})}
    found = hs.compare(*problem(shift=0.5), methods, folds=3, costs=costs)
    loss = "mean_cost" if costs else "balanced_error"
    table = found.table[["error", "lower", "upper", loss, "auc", "log_loss"]]
    pvalues = [np.nan, *found.paired_tests.loc[table.index[0], "adjusted"].clip(0.001)]
    shown = rows_of(found.summary(), "Held-out")
    assert_shows(table.assign(p=pvalues), *np.ravel([shown[name] for name in table.index]))
    assert_shows(1 - 9 / 24, note(found.summary(), "largest class"))
    assert_close(found.plot().axes[0].lines[0].get_xdata(), table["error"])
