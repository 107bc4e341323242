"""The overview, the markers and the heat map."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method_lasso_slow, named, problem, reloaded
from scipy import sparse, stats
from sklearn.decomposition import PCA

import hdlssstat as hs
from hdlssstat.errors import OptionError, UndefinedError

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


def test_the_overview_says_when_a_step_used_the_labels():
    fitted = hs.fit(*genes(), "lda", preprocess=[("screen", 3)])
    assert FLATTERED in titles(fitted.plot("overview"))


@pytest.mark.parametrize(
    ("options", "words"),
    [({"features": ["g1", "absent"]}, "'absent'"), ({"new": genes()[1]}, "both its `labels`")],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(OptionError, match=words):
        hs.fit(*genes(), "lda").plot("markers", **options)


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
