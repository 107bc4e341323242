"""What each method's results are called, what its summary states, and what it refuses."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import notes_of, problem, quick_summary
from study_helpers import Study, assert_near, assert_same, assert_shows, late_pair

import hdlssstat as hs
from hdlssstat.validation.oracles import differences
from hdlssstat.validation.oracles.gaussian import class_means
from hdlssstat.validation.oracles.limits import lowered
from hdlssstat.validation.oracles.texts import figures, refusal, rows_of
from hdlssstat.validation.problems import normal

THREE = normal("", (10, 10, 10), 3, seed=48, shift=1.5)
FEATURES, CLASSES, AXES = "x y z", "A B C", "LD1 LD2"
F_TEST = "F df1 df2 pvalue reason"
# For each table, its rows' and its columns' names.
TABLES = {
    "lda": {
        "means": (CLASSES, FEATURES),
        "scalings": (FEATURES, AXES),
        "structure": (FEATURES, AXES),
        "centroids": (CLASSES, AXES),
        "proportion_of_trace": (AXES, "proportion"),
        "classification_functions": (f"Constant {FEATURES}", CLASSES),
        "univariate": (FEATURES, "total_sd pooled_sd r_squared F df1 df2 pvalue"),
        "manova": ("Wilks Pillai Hotelling-Lawley Roy", f"statistic {F_TEST}"),
        "canonical": ("1 2", f"eigenvalue proportion correlation wilks {F_TEST}"),
        "class_distances": ("('A', 'B') ('A', 'C') ('B', 'C')", f"D2 {F_TEST}"),
    },
    "qda": {"log_determinants": (CLASSES, "log_determinant"), "shrinkage": (CLASSES, "0")},
    "nsc": {"centroids": (CLASSES, FEATURES), "threshold_scale": (CLASSES, "0")},
    "rank": {"profile_means": (CLASSES, CLASSES)},
    "mfa": {
        "projection": (FEATURES, "MF1 MF2 MF3"),
        "eigenvalues": ("MF1 MF2 MF3", "eigenvalue"),
        "fisher_score": ("before after", "fisher_score"),
    },
}


def test_tables_carry_their_names_and_are_copies():
    t = Study(THREE)
    x = pd.DataFrame(t.x, columns=FEATURES.split())
    for method, tables in TABLES.items():
        fitted = hs.fit(t.y, x, method, calibrate=False)
        assert_same(fitted.name, method)
        for name, expected in tables.items():
            table = getattr(fitted, name)
            before = pd.DataFrame(table).copy()
            assert tuple(" ".join(map(str, axis)) for axis in before.axes) == expected
            table.iloc[(0, 0) if table.ndim == 2 else 0] = 99
            assert pd.DataFrame(getattr(fitted, name)).equals(before)


# Options, and the settings that the summary must then state. One with no value must be absent.
STATED = [
    ("nsc", {"folds": 2}, "Chosen by: 2-fold CV; Contrasts; Standardised"),
    ("nsc", {"threshold": [0, 0, 99]}, "Threshold: by feature; Features kept: 2"),
    ("nsc", {"threshold": 0.125}, "Threshold: 0.125; Chosen by: the user; Reference class"),
    ("nsc", {"threshold": 0, "hetero": "B"}, "Reference class: B"),
    ("nsc", {"threshold": 0, "sign_contrast": "positive"}, "Contrasts: positive"),
    ("nsc", {"threshold": 0, "standardize": False}, "Standardised: no"),
    ("lda", {}, "Estimator: moment; Shrinkage: none; Shrinkage target; Prediction: plug-in"),
    ("lda", {"shrinkage": 0.125}, "Shrinkage: 0.125; Shrinkage target: diagonal"),
    ("lda", {"estimator": "t", "stepwise": 2}, "Estimator: t(5); Features selected: 2"),
    ("lda", {"n_components": 1}, "Axes used: 1"),
    ("qda", {"prediction": "debiased"}, "Prediction: debiased; Pooling"),
    ("qda", {"pooling": 0.5}, "Pooling: 0.5; Features selected"),
    ("distance", {"components": 2}, "Covariance: pooled; Components: 2"),
    ("distance", {"covariance": "diagonal", "correct_bias": True}, "Bias corrected: yes"),
    ("distance", {"weights": [1, 2, 3]}, "Feature weights: given; Components"),
    ("distance", {"covariance": "identity"}, "Bias corrected: no; Feature weights"),
    ("distance", {"kernel": "rbf", "gamma": 0.125}, "Kernel: rbf; Gamma: 0.125"),
    ("distance", {"kernel": np.inner}, "Kernel: inner; Gamma"),
    ("rank", {}, "Metric: sqeuclidean; Profile: ranks; Landmarks"),
    ("rank", {"metric": lambda a, b: abs(a - b).sum()}, "Metric: <lambda>"),
    ("rank", {"ranks": False, "landmarks": 12}, "Profile: distances; Landmarks: 12"),
    ("rank", {"pooling": 2}, "Covariance pooling: 2"),
    ("mfa", {}, "Components: 3; Neighbours k1, k2: 5, 20; Penalty graph: class"),
    ("mfa", {"penalty": "sample", "ridge": 2}, "Neighbours k1, k2: 5, 5; Relative ridge: 2"),
]


@pytest.mark.parametrize(("method", "options", "settings"), STATED)
def test_the_summary_states_each_option_in_use_and_no_other(method, options, settings):
    shown = rows_of(quick_summary(Study(THREE).fit(method, calibrate=False, **options)), "")
    for name, *value in (setting.split(": ") for setting in settings.split("; ")):
        assert list(shown.get(name, [])) == value


# For each option, values at its limits, which are accepted, and values beyond, which are not.
RANGES = [
    ("nsc", "threshold", [0], [-0.1, [1, 2], "cv"]),
    ("nsc", "offset_percent", [0, 100], [-0.1, 100.1]),
    ("nsc", "folds", [2], [1]),
    ("nsc", "sign_contrast", [], ["up"]),
    ("nsc", "hetero", [], ["Z"]),
    ("logistic", "penalty", [], [0, "auto"]),
    ("logistic", "l1_ratio", [], [1.5]),
    ("nsc", "threshold_scale", [[0.1, 1, 1]], [[0, 1, 1], "adapted"]),
    ("lda", "shrinkage", [0, 1], [-0.1, 1.1, "analytic"]),
    ("lda", "nu", [2.1], [2]),
    ("lda", "stepwise_level", [0, 1], [-0.1, 1.1]),
    ("lda", "n_components", [1, 2], [0, 3]),
    ("qda", "pooling", [0, 1], [-0.1, 1.1]),
    ("rank", "landmarks", [6], [5]),
    ("rank", "metric", ["manhattan"], ["cosine"]),
    ("mfa", "ridge", [0.1], [0]),
]
CLASHES = [
    ("lda", {"n_components": 1, "prediction": "debiased"}, "plug-in"),
    ("lda", {"shrinkage": 0.1, "prediction": "predictive"}, "cannot be combined"),
    ("lda", {"estimator": "t", "prediction": "predictive"}, "cannot be combined"),
    ("qda", {"pooling": 0.1, "prediction": "debiased"}, "cannot be combined"),
    ("distance", {"components": 2, "shrinkage": 0.1}, "not both"),
    ("distance", {"covariance": "identity", "shrinkage": 0}, "no covariance"),
    ("distance", {"covariance": "diagonal", "components": 2}, "no covariance"),
    ("distance", {"covariance": "diagonal", "target": "identity"}, "no covariance"),
    ("distance", {"correct_bias": True}, "`correct_bias` needs"),
    ("distance", {"covariance": "identity", "correct_bias": True, "estimator": "t"}, "plain means"),
    ("distance", {"kernel": "rbf", "correct_bias": True}, "takes no"),
    ("distance", {"kernel": "rbf", "covariance": "pooled"}, "takes no"),
    ("distance", {"kernel": "rbf", "weights": [1, 2, 3, 4]}, "takes no"),
    ("distance", {"kernel": "rbf", "estimator": "t"}, "takes no"),
    ("distance", {"gamma": 1}, "`kernel` too"),
    ("distance", {"degree": 2}, "`kernel` too"),
    ("distance", {"kernel": "polynomial", "degree": 999, "gamma": 99}, "infinite"),
    ("rank", {"metric": "precomputed"}, "square matrix"),
    ("rank", {"metric": "precomputed", "preprocess": ["log"]}, "no features"),
    ("rank", {"metric": lambda a, b: np.inf}, "infinite"),
]


def test_options_are_accepted_up_to_their_limits_and_refused_where_they_clash(tall):
    for method, name, accepted, refused in RANGES:
        fit = partial(tall.fit, method, calibrate=False)
        assert all(fit(**{name: value}).nobs == len(tall.y) for value in accepted)
        for value in refused:
            with pytest.raises(hs.errors.OptionError, match=name):
                fit(**{name: value})
    for method, options, cause in CLASHES:
        with np.errstate(all="ignore"):
            assert cause in refusal(partial(tall.fit, method, **options))


def test_each_printed_feature_has_its_own_q_value(weak):
    x = weak.x.copy()
    x[:, 4:] += 0.5 * weak.codes[:, None] * x[:, 4:].std(axis=0)
    q = differences.q_values(weak.codes, x)
    settings = [("nsc", {"threshold": 0.1}, "Scores of"), ("auto", {}, "matter most")]
    for method, options, title in settings:
        shown = rows_of(quick_summary(hs.fit(weak.y, x, method, **options)), title)
        found = [0 if "<" in row[-1] else float(row[-1]) for row in shown.values()]
        expected = np.where(q < 0.001, 0, q)[list(map(int, shown))]
        assert_near([int(len(shown) > 3), *found], [1, *expected], absolute=501e-6)


def test_each_printed_feature_has_its_own_stability(wide):
    fitted = wide.fit("nsc", threshold=1)
    with lowered(SUMMARY_FOLDS=2):
        listed, shown = fitted.selected_features, rows_of(fitted.summary(), "Scores of")
    assert_shows(listed["stability"].iloc[:10], *(row[-2] for row in shown.values()))


def test_a_chosen_panel_is_calibrated_as_one_of_that_size(weak):
    x, new = late_pair(weak, 3)
    chosen = hs.fit(weak.y, x, max_features="auto")
    size = len(chosen.required_features)
    assert size < x.shape[1]
    given = hs.fit(weak.y, x, max_features=size)
    assert_near(chosen.predict_proba(new), given.predict_proba(new), 1e-10)


def test_asking_for_more_components_than_exist_is_noted():
    fitted = hs.fit(*problem(p=3), "mfa", n_components=5)
    assert fitted.transform().shape[1] == 3
    assert "Only 3 components" in notes_of(fitted)


def test_each_component_is_shown_with_its_own_share_and_feature(weak):
    fitted = weak.fit("mfa", calibrate=False)
    weights = fitted.projection.to_numpy()
    scores, shown = weak.x @ weights, rows_of(quick_summary(fitted), "Components").values()
    shares = class_means(weak.codes, scores)[weak.codes].var(axis=0) / scores.var(axis=0)
    expected = np.c_[shares, np.abs(weights).argmax(axis=0)]
    assert_near([figures(*row[1:]) for row in shown], expected, absolute=501e-6)
