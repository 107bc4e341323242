"""A locked model is right for one new patient, at another site, or it makes no call."""

import errno
import os
import warnings
import zipfile
from functools import partial
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from helpers import every_method, marked, problem, reloaded, report_of
from scipy.stats import binomtest
from study_helpers import assert_shows

import hdlssstat as hs
from hdlssstat import errors
from hdlssstat.methods.site import Reference
from hdlssstat.preprocess.batches import Target
from hdlssstat.validation.cases.path.command_line import run
from hdlssstat.validation.oracles.texts import note, refusal

RARE = {"case": 0.05, "control": 0.95}


def cohort(seed, cases=40, controls=40, width=60, effect=1.5):
    y = np.repeat(["case", "control"], [cases, controls])
    return y, pd.DataFrame(marked(y == "case", width, 8, effect, seed)[1]).add_prefix("p")


def elsewhere(x):
    return 1.5 * x + np.linspace(2, -1, x.shape[1])


def error(res, y, x):
    return np.mean(res.predict(x).astype(str) != y)


@pytest.fixture(scope="module")
def res():
    return hs.fit(*cohort(0), "lda", positive="case")


@every_method
def test_controls_alone_adapt_any_method(method):
    res, (y, x) = hs.fit(*cohort(0), method), cohort(1, 100, 100)
    site = res.adapt(elsewhere(cohort(2, 0, 40)[1]), labels="control")
    assert error(site, y, elsewhere(x)) < error(res, y, x) + 0.06


@pytest.mark.parametrize("options", [{"max_features": 8}, {"method": "logistic"}])
def test_a_site_with_larger_units_is_adapted_to(options):
    res, (known, rows), (y, x) = hs.fit(*cohort(0), **options), cohort(2, 10, 10), cohort(1)
    assert "p1" in res.required_features
    for units in (100, [1, 1000] + [1] * 58):
        assert error(res.adapt(rows * units, labels=known), y, x * units) < error(res, y, x) + 0.04


def test_adapting_again_forgets_the_earlier_sites_values_for_gaps():
    (y, x), new = cohort(0), cohort(1)[1].assign(p0=np.nan)
    res = hs.fit(y, x, max_features=8, missing="impute")
    again = reloaded(res.adapt(x - 4, labels=y)).adapt(x, labels=y)
    np.testing.assert_allclose(again.predict_proba(new), res.predict_proba(new))


@pytest.mark.parametrize("options", [{"max_features": 8}, {"method": "logistic"}, {}])
def test_a_feature_that_the_reference_rows_lack_is_not_read_unadapted(options):
    res, (y, x) = hs.fit(*cohort(0), missing="impute", **options), cohort(1, 100, 100)
    controls = cohort(2, 0, 30)[1] + 6
    for rows in (controls.drop(columns="p1"), controls.assign(p1=np.nan), controls.assign(p1=0)):
        with pytest.warns(errors.AbsentFeatureWarning, match="lack 1 feature .'p1'") as caught:
            site = res.adapt(rows, labels="control")
        assert caught[0].filename == __file__
        assert error(site, y, x + 6) < error(res, y, x) + 0.04


@pytest.mark.filterwarnings("ignore::hdlssstat.errors.UnlikeRowWarning")
@pytest.mark.parametrize("factor", [1, 3])
def test_controls_alone_cost_nothing_on_skewed_amounts(factor):
    losses = []
    for seed in range(0, 18, 3):
        (y, x), (truth, new) = cohort(seed, effect=1), cohort(seed + 1, 300, 300, effect=1)
        fitted, controls = hs.fit(y, np.exp(x), max_features=5), cohort(seed + 2, 0, 40)[1]
        site = fitted.adapt(factor * np.exp(controls), labels="control")
        losses.append(error(site, truth, factor * np.exp(new)) - error(fitted, truth, np.exp(new)))
    assert np.mean(losses) < 0.01


def test_indicators_that_a_site_codes_otherwise_are_adapted():
    (y, x), (truth, new) = cohort(0, width=12), cohort(1, width=12)
    site = hs.fit(y, 1.0 * (x > 0.7)).adapt(1.0 + (new > 0.7), labels=truth)
    assert error(site, truth, 1.0 + (new > 0.7)) < 0.15


def test_controls_alone_keep_markers_that_are_a_hundred_times_as_high_in_cases():
    (y, x), (truth, new) = cohort(0, effect=8), cohort(1, effect=8)
    fitted = hs.fit(y, np.exp(0.6 * x), max_features=3)
    site = fitted.adapt(2 * np.exp(0.6 * cohort(2, 0, 30)[1]), labels="control")
    assert error(site, truth, 2 * np.exp(0.6 * new)) == 0


def test_rows_without_a_label_are_used_only_with_a_mix(res):
    y, x = cohort(1, 10, 10)
    some = pd.Series(y).where(np.arange(20) % 2 == 0)
    moved = elsewhere(x)
    partly, known = res.adapt(moved, labels=some), res.adapt(moved[::2], labels=y[::2])
    pd.testing.assert_frame_equal(partly.predict_proba(moved), known.predict_proba(moved))
    lead = res.adapt(moved, labels=some, mix="training").summary().lead
    assert "20 reference rows, 10 of them labelled" in lead[1]


def test_adapting_is_accepted_up_to_each_limit_and_refused_with_the_cause(res):
    (y, x), three = cohort(1, 10, 10), problem((20, 20, 20), p=4)
    aimed = hs.fit(*three, "lda", positive="a", sensitivity=0.8)
    idle, imputing = (hs.fit(y, x, "nsc", threshold=at, missing="impute") for at in (99, 0))
    for model, rows, options, words in (
        (res, None, {"positive": "case"}, "Give a site's rows"),
        (res, None, {"name": "Leeds", "cutoff": 0.2}, "Pass the rows too"),
        (res, x, {}, "cannot be told from a different mix"),
        (res, x[:5], {"labels": "case"}, ""),
        (res, x[:4], {"labels": "case"}, "at least 5 reference rows"),
        (imputing, pd.concat([x[:5], x.iloc[5:6, :9]]), {"labels": [None, *y[:5]]}, "there are 4"),
        (hs.fit(y, x[["p0"]], "lda", covariates=x[["p9"]]), x, {"labels": y}, ""),
        (idle, x, {"labels": y}, "uses no features"),
        (res, 30 - x, {"labels": y}, "wrong way round"),
        (res, x, {"mix": {"case": 0.333, "control": 0.66}}, ""),
        (res, x, {"mix": {"case": 0.5, "control": 0.52}}, "adding up to 1"),
        (res, x, {"mix": {"case": -0.1, "control": 1.1}}, "`mix` must be"),
        (res, x, {"mix": {"case": "half", "control": 1}}, "`mix` must be"),
        (res, x, {"mix": "equal"}, "`mix` must be"),
        (aimed, None, {"priors": [0.1, 0.453, 0.447], "positive": "a"}, ""),
        (aimed, None, {"priors": [0.1, 0.46, 0.44]}, "mix of the other classes"),
        (aimed, None, {"priors": [0.1, 0.8, 0.1], "cutoff": 0.2, "positive": "b"}, ""),
        (aimed, None, {"priors": "equal", "positive": "b"}, "another `positive` class"),
    ):
        message = refusal(partial(model.adapt, rows, **options))
        assert words in message and bool(words) == bool(message)
    assert "does not know the batch 'new'" in refusal(partial(res.predict, x, batch="new"))
    assert aimed.adapt(priors=[0.1, 0.8, 0.1], cutoff=0.2).negative_cutoff == pytest.approx(0.2)


def test_a_mix_counts_though_an_earlier_file_does_not_say_what_the_features_are():
    # The classes have means of 4 and 6 and variances of 2, so together a variance of 3.
    target = Target(*np.c_[[5.0, 3.0]], np.array([True]), np.array([5.0]))
    found = Reference(target, effects=np.c_[[-1.0, 1]]).of_mix(np.array([0, 1]), np.full(2, 0.5))
    assert (found.mean, found.variance) == (6, 2)


def test_an_adapted_panel_needs_only_its_features_and_keeps_its_record():
    res, (y, x) = hs.fit(*cohort(0), max_features=4), cohort(1)
    x = elsewhere(x)[res.required_features]
    site, unsaved = (m.adapt(x[::2], labels=y[::2], name="Leeds") for m in (reloaded(res), res))
    found = reloaded(site).evaluate(y, x)
    assert found.model_hash == unsaved.evaluate(y, x).model_hash
    assert found.model_hash != res.evaluate(*cohort(1)).model_hash
    assert "adapted on 40 of the 80 rows" in " ".join(found.summary().notes)
    assert not any("adapted on" in note for note in site.evaluate(y[1::2], x[1::2]).summary().notes)
    assert "Leeds" in report_of(site, validation=found)
    assert site.error_estimate.scheme.endswith("before adaptation")
    with pytest.raises(errors.UndefinedError, match="adapted"):
        site.loo()


def test_a_batch_that_is_misspelt_or_not_given_is_refused_with_the_known_names():
    res = hs.fit(*cohort(0), "lda", batch=np.resize(["North", "South"], 80))
    for model, name in product((res, res.adapt(priors=RARE)), ("south", "South ", None, False)):
        with pytest.raises(errors.DataError, match=r"knows 'North', 'South'.*`adapt`"):
            model.predict(cohort(1)[1], batch=name)


@pytest.mark.parametrize(
    ("names", "same"), [([1, 2], 2.0), (pd.to_datetime(["2024-01-05", "2024-02-09"]), "2024-02-09")]
)
def test_a_batch_of_the_same_value_is_matched(names, same):
    res, x = hs.fit(*cohort(0), "lda", batch=pd.Series(list(names) * 40)), cohort(1)[1]
    assert res.predict_proba(x, batch=same).equals(res.predict_proba(x, batch=names[1]))


@pytest.mark.parametrize("options", [{}, {"max_features": 6}, {"method": "nsc"}])
def test_a_row_of_zeros_gets_no_call_unless_zeros_are_usual(options):
    y, x = cohort(0)
    amounts = np.exp(x.to_numpy() + 2)
    for rows in (amounts, np.random.default_rng(0).poisson(amounts)):
        reasons = reloaded(hs.fit(y, rows, **options)).unlike(rows[:2] * [[0], [1]])
        assert reasons.tolist() == ["every value is zero", ""]
    if "max_features" in options:
        assert hs.fit(y, (x > 1.5) * 1.0, **options).predict(0 * x[:1]).item() == "control"


@pytest.mark.parametrize("method", ["rank", "auto"])
def test_other_rows_of_a_batch_or_a_site_are_not_told_by_their_spread(method):
    """The classes differ in spread, by less than a batch's own rows do from later ones."""
    random, y, batch = np.random.default_rng(0), np.arange(360) % 2, np.arange(360) // 2 % 4
    x = random.normal(size=(360, 1500)) * (1 + 0.12 * y[:, None])
    moved = x + random.normal(size=(4, 1500))[batch]
    fitted = hs.fit(y[:64], moved[:64], method, batch=batch[:64])
    assert fitted.evaluate(y[64:], moved[64:], batch=batch[64:]).error_rate < 0.15
    truth, new = y[batch == 0], moved[batch == 0]
    site = hs.fit(y[:64], x[:64], method).adapt(new[16:26], labels=truth[16:26])
    assert site.evaluate(truth[26:], new[26:]).error_rate < 0.15


def test_percentages_for_fractions_are_refused_or_get_no_call():
    def fractions(seed):
        y, x = cohort(seed)
        x = np.exp(2 * x) * (np.random.default_rng(seed).random(x.shape) < 0.6)
        return y, x.div(x.sum(axis=1), axis=0)

    res = hs.fit(*fractions(0), max_features=10, batch=np.resize(["a", "b"], 80))
    assert res.model.profile.form is None
    x = fractions(1)[1]
    assert res.predict(x, batch="a").notna().all()
    with pytest.raises(errors.ShiftError, match="times higher"):
        res.predict(100 * x, batch="a")


def test_a_grey_zone_has_no_call_and_measures_leave_it_out():
    aims = {"positive": "case", "sensitivity": 0.95, "specificity": 0.95}
    res, (y, x) = hs.fit(*cohort(0, effect=0.7), "lda", **aims), cohort(1, effect=0.7)
    calls, found, is_grey = res.predict(x), res.evaluate(y, x), res.unlike(x).str.contains("grey")
    assert calls.isna().tolist() == is_grey.tolist() and 0 < is_grey.sum() < 80
    hits = (calls == "case")[(y == "case") & ~is_grey].mean()
    assert found.metrics.loc["sensitivity", "estimate"] == pytest.approx(hits)
    assert found.baseline_error == pytest.approx(0.5 - abs(np.mean(y[~is_grey] == "case") - 0.5))
    values = [(y[calls == name] == name).mean() for name in ("case", "control")]
    for table in (found.metrics, found.at_prevalence(0.5)):
        assert table.loc[["ppv", "npv"], "estimate"].tolist() == pytest.approx(values)
        assert table.loc["error"].tolist()[1:] == pytest.approx(found.conf_int())
    assert "Rows with no call" in report_of(res, validation=found)
    tests = (binomtest(int(np.sum(calls[y == k] != other)), 40) for k, other in permutations(RARE))
    figures = [(each.statistic, *each.proportion_ci()) for each in tests]
    assert_shows(figures, note(found.summary(), "grey zone").partition("With them")[2])
    repeated = res.cross_validate(3, 2)  # in which a row may be called only once
    assert repeated.at_prevalence(0.5).iat[0, 0] == pytest.approx(repeated.error_rate)


def test_a_model_file_holds_no_patients_row(tmp_path):
    (y, x), random = cohort(0, 15, 15, width=200), np.random.default_rng(1)
    x = x.mask(random.random(x.shape) < np.where(y == "case", 0.35, 0.05)[:, None])
    batch, age = np.resize(["a", "b"], 30), pd.DataFrame({"age": random.uniform(40, 80, 30)})
    batch[[0, 29]] = "c"
    res = hs.fit(y, x, "nsc", missing="impute", batch=batch, covariates=age)
    with warnings.catch_warnings(action="error", category=errors.TrainingRowsWarning):
        res.save(tmp_path / "model.hdlss")
    with zipfile.ZipFile(tmp_path / "model.hdlss") as file:
        arrays = [np.load(file.open(name)) for name in file.namelist() if name.endswith(".npy")]
    stored = np.concatenate([each.ravel() for each in arrays if each.dtype.kind == "f"])
    assert not np.isin(age, stored).any()
    # A feature's median or extreme is some patient's value, but nothing says whose.
    summaries = [rows.agg(["min", "median", "max"]) for rows in (x, *(x[batch == b] for b in "ab"))]
    assert not np.isin(np.setdiff1d(x, summaries), stored).any()


@pytest.mark.parametrize(("writer", "name"), [("save", "a.csv"), ("export", "a.xlsx")])
def test_a_file_that_may_hold_patients_is_not_replaced(res, tmp_path, writer, name):
    (path := tmp_path / name).write_text("patients")
    with pytest.raises(errors.OptionError, match="It exists"):
        getattr(res, writer)(path)
    assert path.read_text() == "patients"


@pytest.mark.parametrize(
    ("method", "cases", "cause"), [("rank", 9, "compares"), ("lda", 1, "one row")]
)
def test_saving_a_rule_that_holds_rows_says_so(tmp_path, method, cases, cause):
    with pytest.warns(errors.TrainingRowsWarning, match=f"patients' values, as.*{cause}") as caught:
        hs.fit(*cohort(0, cases, 9, 8), method).save(tmp_path / "model.hdlss")
    assert caught[0].filename == __file__


def test_a_full_disk_loses_no_summary_and_names_the_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    y, x = cohort(0)
    x.assign(group=y).to_csv(data := tmp_path / "train.csv", index=False)
    monkeypatch.setattr(os, "fsync", full)
    printed = run(f"fit {data} --label group --method lda --save {tmp_path}/m.hdlss", status=1)
    assert "Held-out performance" in printed.out
    assert "m.hdlss: No space left on device" in printed.err


def test_the_command_line_adapts_and_exports(tmp_path):
    res, (y, x) = hs.fit(*cohort(0), max_features=4), cohort(1, 0, 30)
    first, second, out = (tmp_path / name for name in ("a.hdlss", "b.hdlss", "b.R"))
    res.save(first)
    x = elsewhere(x)
    x.assign(group=y).to_csv(data := tmp_path / "site.csv", index=False)
    words = "--priors case=0.05,control=0.95 --cutoff 0.01,0.2 --positive case"
    for known, same in (("label group", {"labels": y}), ("mix control=1", {"mix": {"control": 1}})):
        run(f"adapt {first} {data} --{known} {words} --save {second}")
        site = res.adapt(x, priors=RARE, cutoff=(0.01, 0.2), positive="case", **same)
        np.testing.assert_allclose(hs.load(second).predict_proba(x), site.predict_proba(x))
    run(f"export {second} {out}")
    assert "hdlss_test" in out.read_text()


def test_an_adapted_models_report_does_not_claim_the_originals_figures(res):
    text = report_of(res.adapt(cohort(1)[1] + 3, mix="training", priors=RARE, cutoff=0.01))
    assert "Before adaptation, held-out sensitivity" in text
    assert "It was redone inside every fold" not in text
    # Nor do restated priors judge the calls that were held out.
    assert "under the priors" not in report_of(res.adapt(priors={"case": 0.001, "control": 0.999}))


def test_the_positive_class_of_a_new_cut_off_reaches_the_held_out_figures(res):
    for model in (res, hs.fit(*cohort(0), "lda")):
        found = model.adapt(cutoff=0.3, positive="control").error_estimate
        assert found.metrics.loc["sensitivity", "estimate"] == found.sensitivity["control"]
        assert found.metrics.columns.name == "as a test for control"


def test_a_permutation_test_leaves_out_a_grey_zone_and_says_how_little_can_move():
    # Only the first batch holds both classes, so a permutation swaps its two labels or none.
    y, x = marked(np.arange(20) % 2, 3, 3, shift=4)
    zone, batch = {"cutoff": (1e-9, 1 - 1e-9)}, np.r_[2, 2, y[2:]]
    plain, grey = (hs.fit(y, x, "lda", batch=batch, **o).permutation_test(9, 4) for o in ({}, zone))
    least = (1 + np.sum(plain.null_distribution == plain.statistic)) / 10
    assert grey.statistic == plain.statistic and plain.scheme.endswith(f"not be below {least}.")
    assert grey.scheme.startswith(f"{plain.scheme} Every row was given its likeliest class")
