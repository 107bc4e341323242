"""What a summary or a plan says of the model is so."""

import numpy as np
import pandas as pd
import pytest
from helpers import marked, report_of

import hdlssstat as hs

Y, X = marked(np.arange(60) % 2, 20, 3)


def test_a_batch_of_one_class_is_not_counted_among_those_with_an_auc():
    batch = np.repeat(["a", "b", "c"], 20)
    y = np.where(batch == "c", 0, Y)
    res = hs.fit(y, X, "nsc", threshold=0, batch=batch)
    a, b, c = res.error_estimate.by_batch["left_out_auc"]
    assert np.isnan(c)
    assert f"Each of 2 batches left out whole: AUC {a:.3f} and {b:.3f}." in res.summary().lead


def test_the_reference_of_a_panel_of_counts_is_named_and_is_not_called_constant():
    random = np.random.default_rng(0)
    means = np.outer(random.lognormal(0, 0.3, 60), random.lognormal(2, 1.3, 100))
    res = hs.fit(Y, pd.DataFrame(random.poisson(means)).add_prefix("g"), max_features=3)
    (reference,) = set(res.required_features) - set(res.selected_features.index)
    about_it = [note for note in res.summary().notes if repr(reference) in note]
    assert about_it == [f"The panel also needs {reference!r}, by which depth is measured."]


@pytest.mark.parametrize("calibrate", ["auto", True])
def test_the_plan_says_calibrated_only_if_the_posteriors_were(calibrate):
    age = pd.DataFrame({"age": np.arange(60) % 7})
    res = hs.fit(Y, X, "logistic", penalty=0.05, covariates=age, calibrate=calibrate)
    assert ("calibrated" in res.plan.loc["calibrate", "what"]) is (calibrate is True)


@pytest.mark.parametrize(
    ("of_age", "of_features", "words"), [(3, 0, "are not shown to add"), (0, 2, "add to")]
)
def test_the_lead_says_whether_the_features_add_to_the_covariates(of_age, of_features, words):
    noise = np.random.default_rng(0).normal(size=(60, 6))
    age = pd.DataFrame({"age": noise[:, 0] + of_age * Y})
    res = hs.fit(Y, noise[:, 1:] + of_features * Y[:, None], "lda", covariates=age)
    assert f"The features {words}" in " ".join(res.summary().lead)
    assert f"The features {words}" in report_of(res)


def test_an_error_that_counts_the_grey_zone_says_so():
    noise = np.random.default_rng(0).normal(size=(60, 3))
    summary = hs.fit(Y, noise, "lda", cutoff=(0.001, 0.999)).summary()
    assert "to 1.000) if each row without a call is a miss" in summary.notes[0]
    assert "nan" not in str(summary).split()
