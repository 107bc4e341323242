"""The promises hold with each option of a real study, in every method."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, problem, reloaded
from scipy import sparse
from study_helpers import peak_bytes

import hdlssstat as hs
from hdlssstat.models.registry import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::hdlssstat.errors.UnlikeRowWarning")
OPTIONS = ["gaps", "uneven gaps", "counts", "batch", "covariates", "panel", "cut-off", "all"]
SLOW = pytest.mark.slow
every_option = pytest.mark.parametrize("option", OPTIONS)
# The steps are the same in every method, so the quick run has the default and one named method.
every_option_and_method = pytest.mark.parametrize(
    ("option", "method"),
    [
        pytest.param(o, m, marks=() if m == "auto" or (m == "lda" and o != "all") else SLOW)
        for o in OPTIONS
        for m in MODELS
    ],
)


def study(option, size=6, p=60):
    """Labels, features, the options, and the options that have a value for each row."""
    y, x = problem((size, size), p=p, shift=0.5)
    random, is_case = np.random.default_rng(1), y == "b"
    options, by_row = {}, {}
    if option in ("counts", "all"):
        x = random.poisson(np.exp(0.5 * x + 1) * (1 + is_case[:, None])).astype(float)
        options["preprocess"] = ["counts"]
    if option in ("gaps", "uneven gaps", "all"):
        share = 0.1 + 0.3 * is_case[:, None] * (option == "uneven gaps")
        x[random.random(x.shape) < share] = np.nan
        options["missing"] = "impute"
    if option in ("batch", "all"):
        by_row["batch"] = np.array(["north", "south"])[np.argsort(np.argsort(y)) % 2]
    if option in ("covariates", "all"):
        by_row["covariates"] = random.normal(size=(len(y), 2)) + is_case[:, None]
    if option in ("panel", "all"):
        options["max_features"] = 4
    if option in ("cut-off", "all"):
        options |= {"positive": "b", "sensitivity": 0.8}
    return y, x, options, by_row


def take(by_row, rows):
    return {name: values[rows] for name, values in by_row.items()}


@cache
def fitted_study(method, option):
    """A fit and its study. Fewer rows make fewer folds at every depth."""
    y, x, options, by_row = study(option, size=5 if option == "all" and method != "auto" else 6)
    return hs.fit(y, x, method, **options, **by_row), y, x, options, by_row


@every_option_and_method
@pytest.mark.slow
def test_leave_one_out_equals_refitting(method, option):
    fitted, y, x, options, by_row = fitted_study(method, option)
    loo = fitted.loo()
    # A new row with many gaps might get no call, so these are the three with the fewest.
    for row in np.argsort(np.isnan(x).sum(axis=1), kind="stable")[[0, 1, 2]]:
        keep = np.arange(len(y)) != row
        refit = hs.fit(y[keep], x[keep], method, priors="equal", **options, **take(by_row, keep))
        about = {"allow_shift": True, **take(by_row, ~keep)}
        assert_close(loo.posterior.iloc[[row]], refit.predict_proba(x[~keep], **about))
        assert loo.predicted.iloc[row] == refit.predict(x[~keep], **about).item()


@every_option_and_method
@pytest.mark.slow
def test_a_saved_model_answers_alike(method, option):
    fitted, y, x, _, by_row = fitted_study(method, option)
    loaded = reloaded(fitted)
    assert str(loaded.summary()) == str(fitted.summary())
    for name in ("predict", "predict_proba", "predict_set"):
        assert getattr(loaded, name)(x, **by_row).equals(getattr(fitted, name)(x, **by_row))
    assert loaded.checks.equals(fitted.checks)
    assert loaded.evaluate(y, x, **by_row).n_seen == fitted.evaluate(y, x, **by_row).n_seen


@pytest.mark.parametrize("method", ["auto", "lda", "rank"])
@every_option
def test_a_row_is_predicted_alike_alone_and_in_any_column_order(method, option):
    y, x, options, by_row = study(option)
    frame = pd.DataFrame(x).add_prefix("g")
    together = hs.fit(y, frame, method, **options, **by_row).predict_proba(frame, **by_row)
    order = np.random.default_rng(0).permutation(frame.shape[1])
    shuffled = hs.fit(y, frame.iloc[:, order], method, **options, **by_row)
    for row in range(3):
        alone = shuffled.predict_proba(frame.iloc[[row]], **take(by_row, [row]))
        assert_close(alone, together.iloc[[row]])


@pytest.mark.parametrize("method", ["auto", "nsc", "distance"])
@every_option
def test_sparse_input_gives_the_dense_answer(method, option):
    y, x, options, by_row = study(option)
    x[np.random.default_rng(2).random(x.shape) < 0.6] = 0
    dense = hs.fit(y, x, method, **options, **by_row).predict_proba(x, **by_row)
    thin = sparse.csr_array(x)
    assert_close(hs.fit(y, thin, method, **options, **by_row).predict_proba(thin, **by_row), dense)


@pytest.mark.parametrize(
    ("method", "option"), [*(("distance", o) for o in OPTIONS), *((m, "") for m in MODELS)]
)
def test_wide_sparse_input_is_never_made_dense(method, option):
    y, _, options, by_row = study(option, size=150)
    x = sparse.random_array((300, 100_000), density=5e-4 if option else 2e-4, rng=0, format="csr")
    x.data = np.ceil(5 * x.data) if option else x.data
    if "missing" in options:
        x.data[::20] = np.nan
    fit = partial(hs.fit, y, x, method, **options, **by_row)
    peak = peak_bytes(lambda: fit().predict(x[:50], **take(by_row, slice(50))))
    assert peak < 0.4 * 8 * 300 * 100_000
