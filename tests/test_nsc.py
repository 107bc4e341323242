import numpy as np
import pandas as pd
import pytest
from helpers import problem
from study_helpers import assert_loo_is_refitting, assert_near, assert_same

import hdlssstat as hs
from hdlssstat.validation.oracles.limits import lowered

OPTIONS = [
    {},
    {"offset_percent": 15},
    {"sign_contrast": "negative"},
    {"threshold_scale": {"a": 1, "b": 2, "c": 0.7}},
    {"threshold_scale": "adaptive"},
    {"hetero": "b"},
    {"standardize": False},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_folds_tune_the_model_that_was_asked_for(options):
    y, x = problem((6, 5, 4), p=15, shift=0.8)
    assert_loo_is_refitting(y, x, method="nsc", folds=3, **options)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_path_is_what_each_threshold_gives(options):
    y, x = problem(p=700, shift=0.4)
    path = hs.fit(y, x, "nsc", **options).path
    for step in path.iloc[::6].itertuples():
        fixed = hs.fit(y, x, "nsc", threshold=step.threshold, **options)
        assert len(fixed.selected_features) == step.n_features
        assert fixed.cross_validate(10).log_loss == pytest.approx(step.cv_log_loss)


def test_a_class_may_share_a_columns_name(small):
    y, x = np.array(["a", "max_threshold", "z"])[small.codes], small.x
    with lowered(SPLITS=1):
        table = hs.fit(y, x, "nsc", threshold=0).selected_features
    assert_same(table.columns[:4], ["a", "max_threshold", "z", "max_threshold"])


def test_options_by_class_follow_the_names_of_unsorted_classes(tall):
    order, scales = ["C", "A", "B"], {"A": 0.5, "B": 1, "C": 2}
    labellings = tall.y, pd.Categorical(tall.y, order)
    for options in ({"threshold_scale": scales}, {"hetero": "B"}):
        usual, other = (hs.fit(y, tall.x, "nsc", threshold=0.5, **options) for y in labellings)
        assert_near(other.predict_proba(tall.new), usual.predict_proba(tall.new)[order], 1e-10)
    usual, other = (hs.fit(y, tall.x, "rank").diagnostics().tables for y in labellings)
    assert_near(*(each["effective_dimension"].loc[order] for each in (other, usual)), 1e-10)
