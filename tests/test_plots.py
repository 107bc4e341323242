import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method_lasso_slow, problem

import hdlssstat as hs
from hdlssstat.errors import UndefinedError

NAMES = ["_a", "$x_{1}^\\$", "<b>"]


@every_method_lasso_slow
@pytest.mark.parametrize("classes", [NAMES[:2], pytest.param(NAMES, marks=pytest.mark.slow)])
def test_every_plot_draws_on_the_given_axes_whatever_the_names(method, classes):
    codes, x = problem([12] * len(classes), p=4, shift=2)
    frame = pd.DataFrame(x, columns=["$\\bad{$", "_g", "HLA-DRB1", "1007_s_at"])
    y = pd.Series(codes).map(dict(zip("abc", classes, strict=False)))
    plain = hs.fit(y, frame, method)
    panel = hs.fit(y, frame, method, max_features=2, positive=classes[1])
    for kind in (None, *plain.plot_kinds()):
        fitted = panel if kind in ("panel", "net_benefit") else plain
        figure, ax = plt.subplots(dpi=30)
        assert fitted.plot(kind, ax) is figure
        assert ax.has_data()
        figure.savefig(io.BytesIO())
        plt.close(figure)


def test_the_profile_plot_shows_the_profiles_and_the_real_boundary():
    y, x = problem((15, 15), shift=0.4)
    fitted = hs.fit(y, x, "rank")
    ax = fitted.plot().axes[0]
    boundary, first, _ = ax.collections
    assert_close(first.get_offsets(), fitted.profiles[y == "a"])
    scores = fitted.rule.scores_of_profiles(boundary.get_paths()[0].vertices)
    assert np.abs(scores[:, 0] - scores[:, 1]).max() < 0.3


def test_the_path_plot_shows_the_path(khan):
    fitted = hs.fit(khan.endog, khan.exog, "nsc")
    assert_close(fitted.plot().axes[0].lines[0].get_ydata(), fitted.path["cv_error"])


def test_nothing_to_plot_is_said():
    with pytest.raises(UndefinedError, match="No feature survives"):
        hs.fit(*problem(), "nsc", threshold=99).plot_centroids()


@pytest.mark.parametrize("counts", [(12, 14), (9, 7, 8)])
def test_the_posterior_plot_has_one_point_for_each_row(counts):
    y, x = problem(counts, shift=0.3)
    found = hs.fit(y, x, "lda").loo()
    wanted = ["b"] * len(y) if len(counts) == 2 else y
    heights = np.array([found.posterior.loc[row, name] for row, name in enumerate(wanted)])
    marks = found.plot_probabilities().axes[0].collections
    for name, points in zip(np.unique(y), marks, strict=True):
        assert_close(np.sort(points.get_offsets()[:, 1]), np.sort(heights[found.predicted == name]))


def test_the_confusion_plot_shows_the_rows_that_got_no_call():
    y, x = problem((30, 30), shift=0.4)
    fitted = hs.fit(y[:40], x[:40], "lda", positive="a", cutoff=(0.2, 0.8))
    ax = fitted.evaluate(y[40:], x[40:]).plot_confusion().axes[0]
    counts = np.reshape([int(text.get_text()) for text in ax.texts], (2, 3))
    assert ax.get_xticklabels()[-1].get_text() == "No call"
    assert counts[:, -1].sum() == fitted.predict(x[40:]).isna().sum() > 0


def test_the_roc_plot_marks_the_calls_that_were_made():
    y, x = problem((30, 30), shift=0.4)
    fitted = hs.fit(y[:40], x[:40], "lda", positive="a", sensitivity=0.8)
    called, case = fitted.predict(x[40:]).to_numpy() == "a", y[40:] == "a"
    point = fitted.evaluate(y[40:], x[40:]).plot_roc().axes[0].lines[-1]
    assert_close(point.get_xydata(), [[called[~case].mean(), called[case].mean()]])


@pytest.mark.parametrize(("options", "measure"), [({}, "error"), ({"sensitivity": 0.8}, "auc")])
def test_the_learning_curve_shows_what_the_model_aims_at(options, measure):
    fitted = hs.fit(*problem((20, 20), shift=0.4), "lda", positive="a", **options)
    line = fitted.plot_learning_curve().axes[0].lines[0]
    assert_close(line.get_ydata(), fitted.learning_curve()[measure])
