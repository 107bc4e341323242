"""The promises that every method keeps, also on inputs that trip up other tools."""

import html

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, every_method_lasso_slow, notes_of, problem
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from study_helpers import assert_loo_is_refitting, refit_posteriors

import hdlssstat as hs
from hdlssstat.errors import DataError

UNTUNED = {"nsc": {"threshold": 0.4}, "logistic": {"penalty": 0.05}}


def awkward(name):
    y, x = problem((6, 5, 6), p=20, shift=0.4)
    if name == "narrow":
        return problem((8, 7, 7), p=3, shift=0.6)
    if name == "ties":
        return y, np.round(x / 1.5)
    if name == "decimal ties":
        return y, np.round(x[:, :3]) / 10 + 7
    if name == "duplicates":
        x[[3, 4, 9]] = x[0]
    if name == "tiny classes":
        return problem((7, 3, 2, 1), p=20, shift=0.4)
    if name == "one far row":
        x[2, 5] = 1e7
    if name == "rare feature":
        x[:, 0] = np.arange(len(x)) == 4
    return y, x


@every_method_lasso_slow
@pytest.mark.parametrize(
    "data",
    ["narrow", "ties", "decimal ties", "duplicates", "tiny classes", "one far row", "rare feature"],
)
@pytest.mark.slow
def test_leave_one_out_equals_refitting(method, data):
    y, x = awkward(data)
    for options in [{}, UNTUNED[method]] if method in UNTUNED else [{}]:
        assert_loo_is_refitting(y, x, method=method, **options)


@every_method_lasso_slow
def test_leave_one_out_takes_groups_whole(method):
    y, x = problem((8, 8), p=20, shift=0.4)
    groups = np.random.default_rng(1).permutation(16) // 2
    loo = hs.fit(y, x, method, groups=groups).loo()
    assert "leave-one-group-out" in loo.scheme
    assert_close(loo.posterior, refit_posteriors(y, x, groups, method=method))


@every_method
def test_labels_follow_posteriors_even_far_from_the_data(method):
    y, x = problem()
    new = np.vstack([x + 0.3, 1e6 * x[:3]])
    fitted = hs.fit(y, x, method)
    with pytest.warns(hs.errors.UnlikeRowWarning, match="3 rows are unlike"):
        posterior = fitted.predict_proba(new, allow_shift=True)
        called = fitted.predict(new, allow_shift=True)
    assert_close(posterior.sum(axis=1), 1, 1e-12)
    assert list(called) == list(posterior.idxmax(axis=1))


@every_method_lasso_slow
@given(
    exponent=st.integers(-12, 12),
    offset=st.sampled_from([0, -3, 1e4]),
    p=st.sampled_from([3, 40]),
    seed=st.integers(0, 99),
)
def test_units_change_nothing(method, exponent, offset, p, seed):
    y, x = problem(p=p, seed=seed, shift=0.5)
    new = problem(p=p, seed=seed + 1)[1]
    factor = 1.7 * 10.0**exponent
    moved = hs.fit(y, (x + offset) * factor, method).predict_proba((new + offset) * factor)
    assert_close(moved, hs.fit(y, x, method).predict_proba(new), 1e-6)


@pytest.mark.parametrize("method", [m for m in every_method.args[1] if m != "auto"])
@given(seed=st.integers(0, 99), rounded=st.booleans(), p=st.sampled_from([3, 40]))
def test_row_order_changes_no_untuned_fit(method, seed, rounded, p):
    y, x = problem(p=p, seed=seed, shift=0.5)
    x = np.round(x) if rounded else x
    order = np.random.default_rng(seed).permutation(len(y))
    options = UNTUNED.get(method, {}) | {"calibrate": False}
    shuffled = hs.fit(y[order], x[order], method, **options)
    expected = hs.fit(y, x, method, **options).predict_proba(x + 0.5)
    assert_close(shuffled.predict_proba(x + 0.5), expected)


@every_method_lasso_slow
def test_sparse_input_gives_the_dense_answer(method):
    y, x = problem(p=60, shift=0.7)
    x *= np.random.default_rng(0).random(x.shape) < 0.3
    x[:, :5] = 0
    dense, thin = hs.fit(y, x, method), hs.fit(y, sparse.csc_matrix(x), method)
    new = x[::-1] * 1.1
    assert_close(thin.predict_proba(sparse.coo_array(new)), dense.predict_proba(new))
    assert_close(thin.predict_proba(new), dense.predict_proba(sparse.csr_array(new)))
    assert_close(thin.cross_validate(3).posterior, dense.cross_validate(3).posterior)


@every_method
def test_a_read_only_memory_map_is_not_copied(method, tmp_path):
    y, x = problem()
    np.save(tmp_path / "x.npy", x.astype(np.float32))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    fitted = hs.fit(y, mapped, method)
    assert np.shares_memory(fitted.model.sample.x.values, mapped)
    assert_close(fitted.predict_proba(x), hs.fit(y, mapped.astype(float), method).predict_proba(x))


@every_method_lasso_slow
def test_workers_change_nothing_and_nor_does_editing_a_table(method):
    y, x = problem()
    serial, parallel = (hs.fit(y, x, method, n_jobs=n) for n in (1, 2))
    table = serial.params
    table.iloc[:] = 0
    assert_close(parallel.predict_proba(x), serial.predict_proba(x), 0)
    assert_close(parallel.cross_validate(4).posterior, serial.cross_validate(4).posterior, 0)


@every_method_lasso_slow
@pytest.mark.parametrize("value", [0, 0.1])
def test_a_constant_feature_changes_nothing_and_is_named(method, value, iris):
    y, x = iris[0][::2], iris[1][::2]
    padded = x.assign(blank=value)
    fitted = hs.fit(y, padded, method)
    assert_close(fitted.predict_proba(padded), hs.fit(y, x, method).predict_proba(x))
    assert "'blank'" in notes_of(fitted)


@every_method
def test_a_row_like_no_class_is_flagged(method):
    random = np.random.default_rng(0)
    x = 0.1 * random.normal(size=(40, 2)) + np.repeat([[0], [5]], 20, axis=0)
    fitted = hs.fit(np.repeat(["a", "b"], 20), x, method)
    assert list(fitted.atypical([[0, 5], [0, 0], [5, 5]])) == [True, False, False]


@every_method
def test_a_missing_cell_in_new_data(method):
    y, x = problem(p=3, seed=2, shift=3)
    frame = pd.DataFrame(x, columns=["g1", "g2", "g3"])
    new = frame[:3].set_axis(["p", "q", "r"])
    strict = hs.fit(y, frame, method)
    new.loc["q", strict.required_features[-1]] = np.nan
    with pytest.raises(DataError, match=f"Row 'q', column '{strict.required_features[-1]}'"):
        strict.predict(new)
    lenient = hs.fit(y, frame, method, missing="drop")
    assert list(lenient.predict(new).isna()) == [False, True, False]
    assert_close(lenient.predict_proba(new).iloc[[0, 2]], lenient.predict_proba(x[[0, 2]]))
    assert lenient.predict_proba(new.loc[["q"]]).isna().all(axis=None)


@every_method_lasso_slow
def test_dropping_incomplete_rows_equals_never_having_them(method):
    y, x = problem()
    labels, holed = y.astype(object), x.copy()
    labels[2], holed[5, 1] = None, np.nan
    fitted = hs.fit(labels, holed, method, missing="drop")
    clean = hs.fit(np.delete(y, [2, 5]), np.delete(x, [2, 5], axis=0), method)
    assert_close(fitted.error_estimate.posterior, clean.error_estimate.posterior)
    assert 5 not in fitted.error_estimate.posterior.index
    assert "missing values: 2 rows" in notes_of(fitted)


@every_method_lasso_slow
def test_one_row_in_a_class_counts_as_missed(method):
    y, x = problem((20, 20, 1), p=5, shift=3)
    fitted = hs.fit(y, x, method)
    assert fitted.loo().sensitivity["c"] == 0
    assert "Only one row is in 'c'" in notes_of(fitted)


@every_method
@pytest.mark.parametrize("counts", [(2, 2), (2, 1), (3, 2, 2)])
@pytest.mark.parametrize("p", [1, 50])
def test_the_smallest_problems_still_give_a_summary(method, counts, p):
    y, x = problem(counts, p=p)
    fitted = hs.fit(y, x, method)
    assert_close(fitted.error_estimate.posterior.sum(axis=1), 1)
    assert "Error rate" in str(fitted.summary())


@every_method
def test_a_feature_that_alone_separates_the_classes_is_used(method):
    y = np.repeat(["a", "b"], 10)
    x = np.column_stack([y == "b", 0.1 * np.random.default_rng(0).normal(size=20)])
    assert hs.fit(y, x, method).loo().error_rate == 0


@every_method_lasso_slow
def test_text_stays_text(method):
    classes = ["<b>a</b>", "=1+1", "x_{1}^\\", "胶质瘤"]
    _, x = problem((6, 6, 6, 6), p=2)
    frame = pd.DataFrame(x + np.repeat(range(4), 6)[:, None], columns=["HLA-DRB1", "1007_s_at"])
    summary = hs.fit(np.repeat(classes, 6), frame, method).summary()
    for name in classes:
        assert name in summary.as_text()
        assert html.escape(name) in summary.as_html()
    assert "<b>" not in summary.as_html()
    assert r"x\_\{1\}\textasciicircum{}\textbackslash{}" in summary.as_latex()


@every_method
@pytest.mark.parametrize("p", [5, 300])
def test_a_gross_training_row_is_flagged_and_hides_no_other(method, p):
    y, x = problem((15, 15), p=p)
    x[0] *= 1000
    fitted = hs.fit(y, x, method)
    assert fitted.atypical()[0]
    assert fitted.atypical().sum() <= 2
    if p == 300:
        assert fitted.atypical(5 * x[1:]).all()


def test_an_unknown_typicality_flags_nothing():
    y, x = problem((10, 10, 2), shift=5)
    flags = hs.fit(y, x, "nsc", missing="drop").atypical(np.vstack([x[y == "c"], x[0] * np.nan]))
    assert flags.isna().all()
