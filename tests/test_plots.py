"""Each plot draws the figures that it is named for, whatever the names of classes and features."""

import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, assert_raises, every_method_lasso_slow, named, problem, reloaded
from scipy import sparse, stats
from sklearn.decomposition import PCA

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


def test_the_centroids_plots_show_the_path_and_give_each_class_its_turn():
    # One class stands out in the first four features, and another less so in the next four.
    y, x = problem([12] * 3, p=8, shift=0)
    x += np.c_[9 * (y == "a"), 4 * (y == "b")].repeat(4, axis=1)
    fitted = hs.fit(y, x, "nsc", threshold=0.5)
    assert_close(fitted.plot().axes[0].lines[0].get_ydata(), fitted.path["cv_error"])
    shown = fitted.plot("centroids", top=4).axes[0].get_yticklabels()
    assert sorted(int(label.get_text()) // 4 for label in shown) == [0, 0, 1, 1]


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


FLATTERED = "labels chose the features"


def titles(figure):
    return " ".join(" ".join(ax.get_title() for ax in figure.axes).split())


def genes(seed=0):
    return named(*problem((12, 14), 20, seed))


def test_the_overview_is_the_principal_components_before_and_after():
    y, x = problem((20, 20))
    batch = np.arange(40) % 2
    x += 5 * batch[:, None]
    figure = hs.fit(y, x, "lda", batch=batch).plot("overview")
    expected = PCA(2).fit_transform(stats.zscore(x))
    assert_close(np.abs(figure.axes[0].collections[0].get_offsets()), np.abs(expected[y == "a"]))
    assert figure.axes[2].get_title() == "As given, by batch"
    before, after = (
        stats.ttest_ind(*(dots.get_offsets()[:, 0] for dots in ax.collections)).pvalue
        for ax in figure.axes[2:4]
    )
    assert before < 1e-20 < 0.05 < after
    assert_close(figure.axes[4].collections[0].get_array(), x.sum(axis=1))
    assert FLATTERED in titles(hs.fit(y, x, "lda", preprocess=[("screen", 3)]).plot("overview"))


def test_markers_are_each_class_s_values_and_no_imputed_one():
    y, x = genes()
    x.iloc[np.argmax(y == "a")] *= np.where(np.arange(20) == 3, np.nan, 1)
    figure = hs.fit(y, x, "lda", missing="impute").plot("markers", features=["g3", "g1"])
    for ax, name in zip(figure.axes, ("g3", "g1"), strict=False):
        own = x[name][y == "a"].dropna()
        assert ax.get_title() == name
        assert_close(ax.collections[0].get_offsets()[:, 0].compressed(), own)
        assert_close(ax.patches[0].get_bbox().intervalx, own.quantile([0.25, 0.75]))
    assert "Not drawn: 1 missing value" in titles(figure)
    assert FLATTERED not in titles(figure)


def test_the_heat_map_is_the_panel_by_sample():
    y, x = genes()
    fitted = hs.fit(y, x, max_features=3)
    ax = fitted.plot("heatmap").axes[0]
    shown = [label.get_text() for label in ax.get_yticklabels()]
    assert set(shown) == set(fitted.required_features)
    expected = stats.zscore(x[shown].to_numpy())[np.argsort(y, kind="stable")].clip(-3, 3)
    assert_close(ax.collections[0].get_array(), expected.T)


@every_method_lasso_slow
def test_a_picture_says_when_its_labels_chose_the_features(method):
    (y, x), (new_y, new) = genes(), genes(seed=1)
    plain, panel = hs.fit(y, sparse.csr_array(x), method), hs.fit(y, x, method, max_features=2)
    assert FLATTERED in titles(plain.plot("markers", top=1))
    assert FLATTERED not in titles(plain.plot("overview"))
    loaded = reloaded(panel)
    assert FLATTERED in titles(panel.plot("heatmap"))
    test_set = loaded.plot("heatmap", labels=new_y, new=new[panel.required_features])
    assert titles(test_set) == "26 new rows: the 2 features chosen."
    with pytest.raises(UndefinedError, match="training data"):
        loaded.plot("markers")


def test_what_cannot_be_drawn_is_refused():
    plot = hs.fit(*genes(), "nsc", threshold=99).plot
    assert_raises("No feature survives", plot, "centroids")
    assert_raises("'absent'", plot, "markers", features=["g1", "absent"])
    assert_raises("both its `labels`", plot, "markers", new=genes()[1])
    assert_raises("both its `labels`", plot, "markers", batch="a")


@pytest.mark.parametrize(
    "kind", ["overview", "markers", "heatmap", "confusion", "roc", "probabilities"]
)
def test_twelve_long_names_neither_overlap_nor_leave_the_figure(kind):
    codes = np.repeat(np.arange(12), [30, 3, 3, 9] * 3)
    x = np.random.default_rng(0).normal(size=(len(codes), 4)) + codes[:, None] % [2, 3, 4, 5]
    y = [f"Poorly differentiated adenocarcinoma, type {k}" for k in codes]
    names = [f"s__Fusobacterium_nucleatum_subspecies_animalis_{j}" for j in range(4)]
    figure = hs.fit(y, pd.DataFrame(x, columns=names), "nsc", threshold=0).plot(kind)
    figure.draw_without_rendering()
    legends = [ax.get_legend() for ax in figure.axes if ax.get_legend()]
    texts = [text for legend in legends for text in legend.get_texts()]
    for ax in figure.axes:
        texts += [ax.title, *ax.get_xticklabels(), *ax.get_yticklabels()]
    boxes = [text.get_window_extent().padded(-1) for text in texts if len(text.get_text()) > 12]
    assert len(boxes) > 12
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    figure.savefig(svg := io.StringIO(), format="svg")
    assert "type 11" in svg.getvalue()
