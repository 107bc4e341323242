import numpy as np
import pytest
from helpers import assert_close, problem
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import hdlssstat as hs
from hdlssstat.errors import OptionError, UnknownOptionError
from hdlssstat.sklearn import LDAClassifier


def test_every_method_runs_on_the_same_folds():
    y, x = problem((10, 10, 10), shift=0.4)
    methods = ["lda", ("nsc", {"threshold": 1}), LDAClassifier(priors="equal", seed=3)]
    found = hs.compare(y, x, methods, folds=4, seed=3).assessments
    assert list(found) == ["lda", "nsc(threshold=1)", "LDAClassifier"]
    assert_close(found["LDAClassifier"].posterior, found["lda"].posterior)
    alone = hs.fit(y, x, "nsc", threshold=1, seed=3).cross_validate(4)
    assert_close(found["nsc(threshold=1)"].posterior, alone.posterior, 0)


def test_the_paired_test_is_mcnemars():
    y, x = problem((25, 25), shift=0.5)
    comparison = hs.compare(y, x, {"good": "lda", "blind": ("nsc", {"threshold": 99})})
    good, blind = (comparison.assessments[k].predicted == y for k in ("good", "blind"))
    wins, losses = sum(good & ~blind), sum(blind & ~good)
    test = comparison.paired_tests.loc[("good", "blind")]
    assert_close(test[:3], [wins, losses, stats.binomtest(wins, wins + losses).pvalue], 1e-14)


def test_with_groups_the_paired_test_counts_groups():
    y, x = problem((8, 8), shift=2)
    rows = np.repeat(np.arange(16), 3)
    methods = ["lda", ("nsc", {"threshold": 999})]
    tests = hs.compare(y[rows], x[rows], methods, groups=rows, folds=4).paired_tests
    assert tests["first_better"].iloc[0] == 8


def test_scikit_learn_classifiers(iris):
    by_name = make_pipeline(make_column_transformer(("passthrough", ["petal_width"])), SVC())
    methods = [by_name, RandomForestClassifier(3, class_weight={"setosa": 2})]
    first, second = (hs.compare(*iris, methods, folds=3) for _ in range(2))
    assert first.table.equals(second.table)
    assert first.table["error"].max() < 0.1
    assert np.isnan(first.table.loc["SVC", "log_loss"])
    assert first.summary().blocks[0].as_frame().set_index("").loc["SVC", "AUC"] == "-"
    assert_close(first.plot().axes[0].lines[0].get_xdata(), first.table["error"])


def test_one_method_and_all_methods():
    assert hs.compare(*problem(), "lda").paired_tests.empty
    every = hs.compare(*problem(), folds=3).table.index
    assert sorted(every) == ["auto", "distance", "lda", "logistic", "mfa", "nsc", "qda", "rank"]


def test_misplaced_options_are_refused():
    with pytest.raises(UnknownOptionError, match="as a pair"):
        hs.compare(*problem(), ["nsc"], threshold=1)
    with pytest.raises(OptionError, match="holds for all methods"):
        hs.compare(*problem(), [("nsc", {"seed": 1})])
