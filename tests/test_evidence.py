"""An assessment against another or a marker, within subgroups and batches, and pooled."""

from functools import partial

import numpy as np
import pandas as pd
from helpers import assert_close, assert_raises, notes_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn.metrics import roc_auc_score
from study_helpers import CENTROIDS, assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import batches_of, families, shifted, unequal_costs
from hdlssstat.validation.oracles.measures import Measures
from hdlssstat.validation.oracles.texts import note, refusal, rows_of

Y = np.repeat(["case", "control"], [30, 40])


def scored(y, scores, positive="case", dtype=None, grey=0, groups=None):
    """A test set's assessment by a rule whose log odds of 'case' are the scores themselves."""
    # The means are 2 apart and the pooled variance is 2.
    labels = pd.Series(["case", "case", "control", "control"], dtype=dtype)
    fitted = hs.fit(labels, np.c_[[2, 0, 0, -2]], "lda", calibrate=False, groups=False)
    if grey:
        fitted = fitted.adapt(cutoff=tuple(special.expit([-grey, grey])), positive="case")
    new = pd.DataFrame(pd.Series(scores).rename(0))
    return fitted.evaluate(np.asarray(y), new, positive=positive, groups=groups, allow_shift=True)


def scores(seed, shift=1.5):
    noise = np.random.default_rng(seed).normal(size=len(Y))
    return pd.Series(noise + shift * ((Y == "case") - 0.5)).add_prefix("s")


@given(st.integers(0, 999))
def test_swapping_mirrors_and_neither_order_nor_spelling_matters(seed):
    a, b = scored(Y, scores(seed)), scored(Y, scores(seed + 1, 1))
    table = a.compare(b)
    assert (table["lower"] <= table["difference"]).all()
    assert_close(b.compare(a), -table[["difference", "upper", "lower"]].to_numpy())
    order = np.random.default_rng(seed).permutation(len(Y))
    backwards = pd.CategoricalDtype(["control", "case"])
    other = scored(Y[order], scores(seed + 1, 1).iloc[order], dtype=backwards)
    assert_close(a.compare(other), table.to_numpy())


def test_rows_that_either_assessment_groups_are_together():
    # Pairs that overlap make chains of six rows.
    place = np.arange(len(Y))
    chains, pairs, links = place // 6, place // 2, (place + 1) // 2 + place // 6
    expected = scored(Y, scores(0), groups=chains).compare(scored(Y, scores(1), groups=chains))
    for first, second in ((pairs, links), (None, chains), (chains, None)):
        found = scored(Y, scores(0), groups=first).compare(scored(Y, scores(1), groups=second))
        assert_close(found, expected.to_numpy())


def test_a_marker_stands_in_for_a_model():
    a, marker = scored(Y, scores(0)), 1000 * np.exp(scores(1, 1))
    expected = a.compare(scored(Y, scores(1, 1))).to_numpy()
    assert_close(a.compare(marker[::-1], cutoff=1000), expected)
    assert_close(a.compare(-marker, cutoff=-1000, direction="lower"), expected)
    assert_close(a.compare(marker > 1000)[1:], expected[1:])
    alone = a.compare(marker.to_list())
    gain = roc_auc_score(Y == "case", scores(0)) - roc_auc_score(Y == "case", marker)
    assert_close(alone["difference"], [gain, np.nan, np.nan, np.nan])
    assert "only the AUC is compared" in str(alone.round(2)) and alone.index.name == "metric"
    known = marker > 200
    stage, is_high = pd.cut(marker, [0, 1000, np.inf]).where(known), (marker > 1000).where(known)
    assert_close(a.compare(stage, cutoff=2), a.compare(is_high).to_numpy())  # stages count from 1
    assert_raises("are for a marker", a.compare, a, cutoff=0)


def test_rows_without_a_call_or_a_value_are_counted():
    grey, marker = scored(Y, scores(0), grey=0.5), scores(1)
    marker.iloc[:3] = np.nan
    table, known = grey.compare(marker, cutoff=0), marker.notna().to_numpy()
    both = known & (scores(0).abs() > 0.5).to_numpy()
    missed = [((each > 0) != (Y == "case"))[both].mean() for each in (scores(0), marker)]
    areas = [roc_auc_score(Y[known] == "case", each[known]) for each in (scores(0), marker)]
    assert_close(table["difference"][:2], [areas[0] - areas[1], missed[0] - missed[1]])
    assert f"on the {both.sum()} of 70 rows" in table.attrs["notes"][-1]


def test_held_out_rows_with_repeats_and_rows_left_out():
    x = np.c_[scores(0), scores(1), scores(2)]
    x[5, 0] = np.nan
    fitted = hs.fit(Y, x, "lda", missing="drop", positive="case")
    repeated, single = fitted.cross_validate(3, 2), fitted.loo()
    gain = repeated.compare(single)["difference"]
    assert_close(gain, (repeated.metrics - single.metrics).loc[gain.index, "estimate"])
    assert_close(single.compare(x[:, 1]), single.compare(np.delete(x[:, 1], 5)).to_numpy())
    assert_raises("2 repeats and the other 3", repeated.compare, fitted.cross_validate(3, 3))


def test_what_cannot_be_compared_is_refused():
    for other, words in (
        (scored(Y[1:], scores(1)[1:]), "one has 70, and the other 69"),
        (scored(Y, scores(1).add_prefix("t")), "only one has 's0'"),
        (scored(Y[::-1], scores(1).to_numpy()), "true class differs in 60"),
        (scored(Y, scores(1), positive="control"), "different positive"),
        (hs.fit(Y == "case", np.c_[scores(1)], "lda").loo(), "different class"),
        (hs.fit(Y, np.c_[scores(1)], "lda"), "error_estimate"),
        (scores(1).to_numpy()[:9], "9 values of the marker for the 70"),
        (["<LOD"] * 70, "holds '<LOD'"),
        (scores(1) * np.nan, "Every value of the marker is missing"),
        (-scores(1), 'direction="lower"'),
    ):
        assert_raises(words, scored(Y, scores(0)).compare, other)


STATUS, SEX = np.tile(["case", "control"], 45), np.repeat(["F", "M"], [40, 50])
# The test is of no use in men.
SCORES = np.random.default_rng(0).normal(size=90) + 3 * ((STATUS == "case") - 0.5) * (SEX == "F")


def test_each_subgroup_is_a_test_set_of_its_own():
    found = scored(STATUS, pd.Series(SCORES).add_prefix("s"))
    table = found.by(pd.Series(SEX, name="sex").add_prefix("s")[::-1])
    assert table.index.names == ["sex", "metric"] and table.columns.name == "as a test for case"
    assert found.by(SEX[::-1]).index[0] == ("F", "error")
    for sex in "FM":
        alone = scored(STATUS[sex == SEX], SCORES[sex == SEX])
        assert_close(table.loc[sex, ["estimate", "lower", "upper"]], alone.metrics.to_numpy())
        assert set(table.loc[sex, "rows"]) == {alone.nobs}
    assert table.loc[("M", "auc"), "pvalue"] < 0.001


def test_no_row_goes_unseen_and_what_is_undefined_says_why():
    site = np.where(
        np.arange(90) < 4, np.nan, np.where(STATUS == "case", 1, np.arange(90) % 4 // 2 + 1)
    )
    table = scored(STATUS, SCORES, grey=0.5).by(site)
    sizes = table.xs("error", level="metric")
    assert list(sizes.index) == [1, 2, "(missing)"]
    assert sizes[["rows", "uncalled"]].sum().tolist() == [90, np.sum(np.abs(SCORES) < 0.5)]
    assert np.isnan(table.loc[(2, "auc"), ["estimate", "pvalue"]]).all()


def test_each_note_is_given_where_it_applies_and_nowhere_else():
    a, place, x = scored(Y, scores(0)), np.arange(70), np.c_[scores(0), scores(1), scores(2)]
    paired, grey = scored(Y, scores(0), groups=place // 2), scored(Y, scores(0), grey=0.5)
    fitted, most = hs.fit(Y, x, "lda"), np.where(place < 67, place % 2, None)
    three = hs.fit(np.where(place < 50, Y, "other"), x, "lda", positive="case").loo()
    area, tested = "The AUC", "differ in AUC, error rate, sensitivity and specificity,"
    for table, *expected in (
        (a.compare(scores(1).where(place > 2)), area, "leave out 3 rows", "only the AUC"),
        (fitted.loo().compare(fitted.cross_validate(2)), area),
        (fitted.loo().compare(fitted.resubstitution()), area, "flatter"),
        (fitted.evaluate(Y, x).compare(fitted.loo()), area, "flatter"),
        (scored(Y[29:32], scores(0)[29:32]).compare(scores(1), cutoff=0), "two rows in each class"),
        (scored(Y, scores(0), groups=place.clip(29)).compare(a), "is only one in 'case'."),
        (scored(Y[30:], scores(0)[30:]).compare(Y[30:] == ""), area, "sensitivity is undefined"),
        (three.compare(scores(1) > 0), "against the rest", "and so has no error"),
        (a.compare(scores(1, 0) > 0), "(p < 0.001)"),
        (a.by(0 * place), "only one subgroup"),
        (paired.by(place // 2 % 2), tested),
        (paired.by(place < 31), tested, "1 group has", "of the class 'control'", "too few groups"),
        (a.by(most), tested, "the 3 rows of no subgroup", "In the rows of no subgroup"),
        (a.by(abs(place - 39) < 11), tested, "or called, so there is no interval or test of AUC."),
        (grey.by(scores(0).abs() < 0.5), tested, "that got none", "In 'True', no row got a call"),
    ):
        assert len(table.attrs["notes"]) == len(expected)
        assert all(map(str.__contains__, table.attrs["notes"], expected))


def test_subgroups_are_at_most_thirty_and_half_as_many_as_the_rows():
    for rows, most in ((3, 2), (9, 4), (90, 30)):
        found, place = scored(STATUS[:rows], SCORES[:rows], positive=None), np.arange(rows)
        assert len(found.by(place % most)) == 2 * most
        assert_raises(f"{most + 1} distinct values", found.by, place % (most + 1))
    assert_raises("0 distinct values", found.by, place * np.nan)


COHORT = np.tile(["case", "control"], 25)


def cohort(seed, shift=1.5, **options):
    noise = np.random.default_rng(seed).normal(size=len(COHORT))
    return scored(COHORT, noise + shift * ((COHORT == "case") - 0.5), **options)


@given(st.lists(st.floats(0, 6), min_size=3, max_size=5), st.sampled_from(["auc", "sensitivity"]))
def test_the_order_of_cohorts_and_of_classes_changes_nothing(shifts, measure):
    backwards = pd.CategoricalDtype(["control", "case"])
    table = hs.pool({k: cohort(k, s) for k, s in enumerate(shifts)}, measure).table
    mixed = {k: cohort(k, s, dtype=backwards if k % 2 else None) for k, s in enumerate(shifts)}
    other = hs.pool(dict(reversed(mixed.items())), measure).table
    assert_close(other.loc[table.index], table.to_numpy())
    pooled, new = table.loc["pooled"], table.loc["prediction"]
    assert 0 <= new["lower"] <= pooled["lower"] < pooled["upper"] <= new["upper"] <= 1
    assert_close(table["weight"][:-2].sum(), 1)


def test_two_cohorts_predict_no_third_and_one_class_is_not_pooled():
    controls = scored(COHORT[1::2], -np.arange(1, 26) / 10)
    found = hs.pool({"B": cohort(1, positive=None), "A": cohort(0, grey=0.5), "Controls": controls})
    assert_close(found.table.loc[["Controls", "pooled"], ["rows", "weight"]], [[25, 0], [100, 1]])
    assert found.table.loc["prediction"].isna().all()
    assert found.table.loc["A", "uncalled"] == cohort(0, grey=0.5).n_uncalled > 0
    assert "it needs three" in notes_of(found)
    for measure, lack in (("auc", "two scored rows"), ("sensitivity", "rows of the class")):
        assert f"'Controls'. It needs {lack}" in notes_of(hs.pool(found.assessments, measure))
    assert hs.pool(found.assessments, "error").summary().title == "Pooled error rate"
    assert found.plot().axes[0].get_xlabel() == "AUC for case against control (95% interval)"


def test_the_forest_plot_shows_the_table():
    found = hs.pool({f"${k}": cohort(k) for k in range(3)})
    ax, table = found.plot().axes[0], found.table
    bars = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_close(bars, table[["lower", "upper"]][:3].to_numpy())
    assert_close(np.unique(ax.patches[0].get_xy()[:, 0]), np.sort(table.loc["pooled"][2:5]))


def test_what_cannot_be_pooled_is_refused():
    for cohorts, words in (
        ([cohort(0), cohort(1)], "by the name of their cohort"),
        ({"A": cohort(0), "B": 0.8}, "'B' is a float"),
        ({"A": cohort(0)}, "needs two cohorts"),
        (cohort(0), "has none"),
        ({"A": cohort(0), "pooled": cohort(1)}, "Rename"),
        ({1: cohort(0), "1": cohort(1)}, "read the same"),
        ({0: cohort(0), 1: cohort(1, positive="control")}, "positive"),
    ):
        assert_raises(words, hs.pool, cohorts)


def in_batches():
    t = normal_study((14, 23, 17), 3, seed=61, shift=0.7, new=20)
    return t, batches_of(t.codes), shifted(t.x, batches_of(t.codes))


def test_aucs_stay_within_batches_for_one_class_and_in_a_comparison():
    (t, batch, x), costs = in_batches(), unequal_costs(3)
    options = {"batch": batch, "costs": costs, "positive": "C"}
    methods = {f"at {at}": ("nsc", {"threshold": at, "folds": 3}) for at in (0, 1)}
    compared = hs.compare(t.y, x, methods, folds=2, **options)
    areas = []
    for found in map(compared.assessments.get, compared.table.index):
        m = Measures(t.codes, found.posterior.to_numpy()[None], True, None, batch, costs)
        assert_near(found.metrics.loc["auc"], m.auc(2), 1e-8)
        areas.append(m.area()[0])
    first = Measures(t.codes[batch == 0], m.posterior[:, batch == 0], True, costs=costs)
    assert_near(found.by_batch["balanced_error"].iloc[0], first.balanced_error, 1e-8)
    differences = compared.differences["difference"].xs("auc", level="measure")
    assert_near(differences, [areas[0] - areas[1]], 1e-8)  # difference in AUC


def test_training_rows_are_predicted_without_their_labels():
    t, batch, x = in_batches()
    fitted = hs.fit(t.y, x, batch=batch, **CENTROIDS)
    for found in (fitted.predict_proba(), fitted.resubstitution().posterior):
        assert_near(found, fitted.predict_proba(x, batch=batch), 1e-10)


def test_each_batch_is_summarised_over_every_repeat_and_left_out_whole():
    t = normal_study((20, 50), 2, seed=58, shift=0)
    groups = families(t.codes)
    batch = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 2])[groups]
    # One group has a row in another batch, so it is left out with either.
    batch[np.flatnonzero(groups == 0)[0]] = 1
    x = t.x + 1.5 * t.codes[:, None] + batch[:, None]
    fit = partial(hs.fit, method="nsc", threshold=0, folds=2, priors="equal")
    assessed, expected = fit(t.y, x, batch=batch, groups=groups).cross_validate(3, 2), []
    held = assessed.posterior.to_numpy().reshape(2, -1, 2)
    for own in (batch == number for number in range(3)):
        kept = ~np.isin(groups, groups[own])
        others = fit(t.y[kept], x[kept], batch=batch[kept], groups=groups[kept])
        left_out = others.adapt(x[own], mix="training").predict_proba(x[own]).to_numpy()
        both = (Measures(t.codes[own], p, True) for p in (held[:, own], left_out[None]))
        rates = [(m.missed.mean(), m.balanced_error, m.area()[0]) for m in both]
        expected.append([own.sum(), *np.ravel(rates)])
    assert_near(assessed.by_batch, expected, 1e-10)
    test = assessed.left_out
    assert (test.scheme, test.fold, test.repeats) == ("leave-one-batch-out", None, 1)
    assert_near(test.by_batch, np.array(expected)[:, [0, 4, 5, 6]], 1e-10)
    for each in (assessed, test):
        assert_near(hs.pool(each).table["estimate"][:3], np.array(expected)[:, 6], 1e-10)
    plain = fit(t.y, x).cross_validate(3)  # which takes the other's batches
    assert_near(plain.compare(assessed)["lower"], -assessed.compare(plain)["upper"], 1e-10)
    assert "within batches" in plain.compare(assessed).attrs["notes"][0]
    assert_near(assessed.by(batch).loc[2, "estimate"][:2], np.array(expected)[2, [1, 3]], 1e-10)
    assert_near(assessed.by(0 * batch).iloc[:, :3], assessed.metrics, 1e-10)  # one whole subgroup
    summary, whole = assessed.summary(), Measures(t.codes, held, True, groups, batch)
    cells = np.ravel(list(rows_of(summary, "left out whole").values()))
    assert_shows(np.array(expected)[:, [0, 1, 3, 4, 6]], *cells)
    shown = rows_of(summary, "Performance")
    assert_shows(whole.auc(), *shown["AUC within batches"], *shown["95% interval of AUC"])


def test_two_to_thirty_batches_are_left_out_where_a_model_remains():
    t = normal_study((20, 50), 2, seed=58, shift=0)

    def undefined(batch, method="nsc", **options):
        options = options or {"threshold": 0, "folds": 2}
        table = t.fit(method, batch=batch, **options).cross_validate(2).by_batch
        return table["left_out_error"].isna().tolist() if "left_out_error" in table else []

    assert_same([len(undefined(t.rank % n)) for n in (1, 2, 30, 31)], [0, 2, 30, 0])
    assert_same(undefined(t.rank < 40), [False, True])  # where one class would be left
    assert len(undefined((t.rank < 18) | (t.rank > 60), "qda", shrinkage=0)) == 0
    fitted = t.fit("nsc", threshold=0, folds=2, batch=t.rank % 2)
    tables = fitted.loo().by_batch, fitted.resubstitution().by_batch
    assert_same(["left_out_auc" in each for each in tables], [True, False])
    adapted = fitted.adapt(priors="equal").error_estimate
    assert adapted.left_out.scheme == "leave-one-batch-out, before adaptation"


def test_a_test_set_names_the_batches_taken_for_training_ones(wide):
    names = np.array(["north", "south", "east"])
    fitted = wide.fit("nsc", threshold=0, folds=2, batch=names[wide.place % 3])
    evaluate = partial(fitted.evaluate, wide.new_y, wide.new)
    summary = evaluate(batch=names[np.arange(len(wide.new)) % 2]).summary()
    taken = note(summary, "Taken for training")
    assert_same([f"'{name}'" in taken for name in names], [1, 1, 0])
    assert note(summary, "given none") == ""  # no note of a missing batch
    assert "`batch`" in note(evaluate(allow_shift=True).summary(), "given none")
    assert "`adapt`" in refusal(partial(evaluate, batch="west"))
