"""The measures of a study that has batches."""

from functools import partial

import numpy as np
from study_helpers import CENTROIDS, assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import batches_of, families, shifted, unequal_costs
from hdlssstat.validation.oracles.measures import Measures
from hdlssstat.validation.oracles.texts import note, refusal, rows_of


def in_batches():
    t = normal_study((14, 23, 17), 3, seed=61, shift=0.7, new=20)
    return t, batches_of(t.codes), shifted(t.x, batches_of(t.codes))


def test_aucs_stay_within_batches_for_one_class_and_in_a_comparison():
    (t, batch, x), costs = in_batches(), unequal_costs(3)
    options = {"batch": batch, "costs": costs, "positive": "C"}
    methods = {f"at {at}": ("nsc", {"threshold": at, "folds": 3}) for at in (0, 1)}
    compared = hs.compare(t.y, x, methods, folds=2, **options)
    areas = []
    for name in compared.table.index:
        found = compared.assessments[name]
        m = Measures(t.codes, found.posterior.to_numpy()[None], True, None, batch, costs)
        assert_near(found.metrics.loc["auc"], m.auc(2), 1e-8)
        areas.append(m.area()[0])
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
