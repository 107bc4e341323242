import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, problem

import hdlssstat as hs
from hdlssstat.errors import UndefinedError


@every_method
@pytest.mark.parametrize("classes", [["_a", "$x_{1}^\\$"], ["_a", "$x_{1}^\\$", "<b>"]])
def test_every_plot_draws_on_the_given_axes_whatever_the_names(method, classes):
    codes, x = problem([12] * len(classes), p=4, shift=2)
    frame = pd.DataFrame(x, columns=["$\\bad{$", "_g", "HLA-DRB1", "1007_s_at"])
    fitted = hs.fit(pd.Series(codes).map(dict(zip("abc", classes, strict=False))), frame, method)
    for kind in fitted.plot_kinds():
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
