"""Options that are right alone, and must stay so together."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...oracles.measures import Measures, cutoff, log_odds, type_6_quantile
from ...oracles.splits import linear_posteriors, linear_refits, splits_by
from ...problems import normal
from ..methods.batches import batches_of, shifted
from .calibration import families
from .measures import alike, unequal_costs

case = Catalogue()
_THREE = normal("for combined options", (14, 23, 17), 3, seed=61, shift=0.7, new=20)
_TWO = normal("five families in two batches", (20, 20), 6, seed=62, shift=0.5, new=20)
_TENS = normal("ten families, overlapping", (20, 20, 30), 2, seed=63, shift=0.6, new=40)
_WIDER = normal("ten families in twelve features", (20, 20, 30), 12, seed=67, shift=0.35)
_CENTROIDS: dict[str, Any] = {"method": "nsc", "threshold": 0.1, "folds": 3}


def ages_of(codes: np.ndarray) -> np.ndarray:
    return 40.0 + np.arange(len(codes)) * 7 % 11 + 3 * codes


@case("GEN-2", Evidence.INVARIANT, "the least expected cost of the posteriors", EXACT, _THREE)
def costs_decide(t: Trial) -> Checks:
    """Costs decide the calls whichever adjustment comes last, and where only the priors can."""
    costs, truth = unequal_costs(3), t.classes.searchsorted(t.new_y)
    own, new = (
        {"batch": batches_of(codes), "covariates": ages_of(codes)} for codes in (t.codes, truth)
    )
    for names, calibrate in ((["batch"], False), (["batch"], True), (["covariates"], True)):
        given, about = ({name: each[name] for name in names} for each in (own, new))
        fitted = t.fit("nsc", threshold=0.1, folds=3, costs=costs, calibrate=calibrate, **given)
        for scheme, found in (
            ("test set", fitted.evaluate(t.new_y, t.new, **about)),
            ("held out", fitted.cross_validate(2)),
        ):
            expected = (found.posterior.to_numpy() @ costs).argmin(axis=1)
            name = f"{names[0]}, calibrate={calibrate}: {scheme}"
            yield Check(name, t.classes[expected], found.predicted)
    # C is the likeliest, but calling A, B and C is expected to cost 1.9, 0.7 and 1.8.
    prior, costs, place = [0.3, 0.3, 0.4], 1 - np.eye(3), np.arange(len(t.y))
    costs[1] *= 5
    x = np.outer(place == 5, [1.0, 2])
    held = hs.fit(t.y, x, "nsc", priors=prior, costs=costs, folds=2).cross_validate(place % 2)
    yield Check("nothing varies, and missing B costs most", ["B"] * 27, held.predicted[1::2])


@case("DEC-2", Evidence.NAIVE, "textbook LDA without each group", EXACT, _TENS)
def sets_under_costs(t: Trial) -> Checks:
    """A set that would be empty holds the row's call, which under costs may be less likely."""
    groups, costs = families(t.codes), unequal_costs(3)
    held = linear_refits(t.codes, t.x, splits_by(groups, t.y), t.prior)
    posterior = linear_posteriors(t.codes, t.x, t.new, t.prior)
    limits = [type_6_quantile(log_odds(held[t.codes == k], k), 0.7) for k in range(3)]
    sets = np.column_stack([log_odds(posterior, k) for k in range(3)]) >= limits
    is_empty, called = ~sets.any(axis=1), (posterior @ costs).argmin(axis=1)
    sets[is_empty, called[is_empty]] = True
    found = t.fit("lda", groups=groups, costs=costs).predict_set(t.new, level=0.3)
    yield Check("sets", sets, found)


@case("DEC-1 BAT-1", Evidence.REFIT, "a new fit without each group", REFITTED, _TWO)
def cutoff_in_batches(t: Trial) -> Checks:
    """A tuned rule's cut-off comes from fits that have the batches' offsets and the covariates.

    Give five groups with the same mix of classes and batches, which fixes the folds.
    """
    rank = t.codes.argsort(kind="stable").argsort()
    groups, batch = rank % 5, np.isin(rank // 5, (0, 4, 5, 6)).astype(int)
    x, held = shifted(t.x, batch), np.empty((len(t.y), 2))
    by_row: dict[str, Any] = {"batch": batch, "covariates": ages_of(t.codes)}
    for own in (groups == group for group in range(5)):
        given, about = ({k: v[rows] for k, v in by_row.items()} for rows in (~own, own))
        refit = hs.fit(t.y[~own], x[~own], "nsc", groups=groups[~own], **given)
        held[own] = refit.predict_proba(x[own], **about)
    fitted = hs.fit(t.y, x, "nsc", groups=groups, positive="B", sensitivity=0.8, **by_row)
    expected = cutoff(log_odds(held, 1), t.codes == 1, "sensitivity", 0.8)
    yield Check("the cut-off", expected, fitted.positive_cutoff)


def _study(y: np.ndarray, x: np.ndarray) -> dict[str, Any]:
    codes = np.unique(y, return_inverse=True)[1]
    columns = {"groups": alike(codes, x), "batch": batches_of(codes), "covariates": ages_of(codes)}
    table = pd.DataFrame({"y": y, **columns}).add_prefix("s", axis=0)
    return {"x": pd.DataFrame(x, table.index), **{name: table[name] for name in table}}


@case("GEN-4 NEW-3", Evidence.INVARIANT, "the same without the incomplete rows", DIRECT, _THREE)
def dropped_rows(t: Trial) -> Checks:
    """Each row keeps its own group, batch and covariate when others are left out.

    In training and in a test set, give five rows one gap each: in the features, the label, the
    group, the batch and the covariate.
    """
    gone, found = ["s1", "s6", "s12", "s19", "s27"], []
    for has_gaps in (False, True):
        own, new = (
            {
                name: values.drop(row).reindex(values.index) if has_gaps else values.drop(gone)
                for row, (name, values) in zip(gone, _study(*rows).items(), strict=True)
            }
            for rows in ((t.y, t.x), (t.new_y, t.new))
        )
        fitted = hs.fit(own.pop("y"), own.pop("x"), missing="drop", **own, **_CENTROIDS)
        test, held = fitted.evaluate(new.pop("y"), new.pop("x"), **new), fitted.cross_validate(2)
        found.append(
            {
                "held-out posteriors": held.posterior,
                "held-out intervals": held.metrics,
                "test posteriors": test.posterior,
                "test intervals": test.metrics,
                "each test batch": test.by_batch,
            }
        )
    for name, expected in found[0].items():
        yield Check(name, expected, found[1][name])


@case("CVT-2", Evidence.INVARIANT, "a model in which no feature is left", REFITTED, _THREE)
def nothing_added(t: Trial) -> Checks:
    """With no feature left, covariates do as well alone, since both have the very same folds."""
    for name, groups in (("rows", None), ("groups", alike(t.codes, t.x))):
        fitted = t.fit("nsc", threshold=99, folds=3, covariates=ages_of(t.codes), groups=groups)
        table = fitted.added_value
        yield Check(name, table["with_features"], table["covariates_alone"])


@case(
    "BAT-2 CMP-2",
    Evidence.NAIVE,
    "the definitions, applied to the posteriors that are reported",
    REFITTED,
    _THREE,
)
def measures_in_batches(t: Trial) -> Checks:
    """AUCs stay within batches for one class of three and in a comparison; costs are no errors."""
    batch, costs = batches_of(t.codes), unequal_costs(3)
    options: dict[str, Any] = {"batch": batch, "costs": costs, "positive": "C"}
    methods = {f"at {at}": ("nsc", {"threshold": at, "folds": 3}) for at in (0, 1)}
    compared = hs.compare(t.y, shifted(t.x, batch), methods, folds=2, **options)
    areas = []
    for name in compared.table.index:
        found = compared.assessments[name]
        m = Measures(t.codes, found.posterior.to_numpy()[None], True, None, batch, costs)
        yield Check(f"{name}: AUC of C", m.auc(2), found.metrics.loc["auc"])
        errors = [m.missed[0, batch == k].mean() for k in range(3)]
        yield Check(f"{name}: each batch's error", errors, found.by_batch["error"])
        areas.append(m.area()[0])
    differences = compared.differences["difference"].xs("auc", level="measure")
    yield Check("difference in AUC", [areas[0] - areas[1]], differences)


@case("NSC-4", Evidence.NAIVE, "the definition, without each group", DIRECT, _WIDER)
def threshold_under_costs(t: Trial) -> Checks:
    """The threshold has the least held-out cost, which need not give the fewest errors."""
    groups = families(t.codes)
    path = np.linspace(0, np.abs(naive.contrasts(t.codes, t.x)[0]).max(), 30)
    posterior = np.empty((30, len(t.y), 3))
    for (step, at), group in product(enumerate(path), range(10)):
        own = groups == group
        scores = naive.centroid_scores(t.codes[~own], t.x[~own], t.x[own], at)[0]
        posterior[step, own] = special.softmax(scores + np.log(t.prior), axis=1)
    by_class = [np.c_[1 + each] * (1 - np.eye(3)) for each in np.eye(3)]
    for number, costs in enumerate([unequal_costs(3), *by_class], 1):
        totals = costs[t.codes, (posterior @ costs).argmin(axis=-1)].sum(axis=1)
        found = t.fit("nsc", groups=groups, costs=costs).threshold
        yield Check(f"costs {number}", path[totals == totals.min()][-1], found)


@case("NSC-3 EST-2", Evidence.REFIT, "a new fit to the other two classes", REFITTED, _WIDER)
def scales_of_absent_classes(t: Trial) -> Checks:
    """In a fold that lacks the first class, the others keep their own threshold scales."""
    test, scales = (t.y == "A") | (families(t.codes) < 2), {"B": 0.5, "C": 2}
    fitted = t.fit("nsc", threshold=0.5, threshold_scale={"A": 1, **scales})
    refit = hs.fit(t.y[~test], t.x[~test], "nsc", threshold=0.5, threshold_scale=scales)
    found = fitted.cross_validate(test).posterior[test]
    yield Check("posteriors", refit.predict_proba(t.x[test]), found[["B", "C"]])


@case("CMP-1", Evidence.INVARIANT, "hs.fit with each method's options", DIRECT, _WIDER)
def own_options_first(t: Trial) -> Checks:
    """In a comparison, a method's own option replaces the one that is given for all."""
    own, common = [("screen", 2)], [("pca", 3)]
    methods = {"own": ("lda", {"preprocess": own}), "common": "lda"}
    compared = hs.compare(t.y, t.x, methods, folds=2, preprocess=common)
    for name, steps in (("own", own), ("common", common)):
        expected = t.fit("lda", preprocess=steps).cross_validate(2).posterior
        yield Check(name, expected, compared.assessments[name].posterior)


@case("DEC-3 BAT-1", Evidence.INVARIANT, "the same rule without calibration", REFITTED, _TWO)
def explanations_in_batches(t: Trial) -> Checks:
    """Calibration stretches a row's parts as it does its log odds, with the batch's offset.

    The log odds must then be stretch * (uncalibrated log odds + a) + b, for one a and one b.
    """
    batch, new_batch = batches_of(t.codes), np.arange(len(t.new)) % 3
    x, new, parts, odds = shifted(t.x, batch), shifted(t.new, new_batch), [], []
    for calibrate in (False, True):
        fitted = hs.fit(t.y, x, batch=batch, calibrate=calibrate, **_CENTROIDS)
        odds.append(log_odds(fitted.predict_proba(new, batch=new_batch).to_numpy(), 1))
        parts.append(
            fitted.explain(new, batch=new_batch).to_numpy().sum(axis=1) * np.sign(odds[-1])
        )
    stretch = parts[1] / parts[0]
    line = np.polyfit(stretch, odds[1] - stretch * odds[0], 1)
    yield Check("log odds", stretch * odds[0] + np.polyval(line, stretch), odds[1])


@case(
    "BAT-2",
    Evidence.NAIVE,
    "the definitions, applied to the posteriors that are reported",
    REFITTED,
    _THREE,
)
def repeats_in_batches(t: Trial) -> Checks:
    """Each batch's measures are over every repeat of the cross-validation."""
    batch = batches_of(t.codes)
    found = hs.fit(t.y, shifted(t.x, batch), batch=batch, **_CENTROIDS).cross_validate(2, 3)
    posterior = found.posterior.to_numpy().reshape(3, -1, 3)
    for k in range(3):
        m = Measures(t.codes[batch == k], posterior[:, batch == k], True)
        expected = m.missed.mean(), m.balanced_error, m.area()[0]
        yield Check(
            f"batch {k}", expected, found.by_batch[["error", "balanced_error", "auc"]].iloc[k]
        )


@case("BAT-1", Evidence.INVARIANT, "the same rows, given as new ones", DIRECT, _THREE)
def own_rows_in_batches(t: Trial) -> Checks:
    """The training rows are predicted as new rows are, so their labels play no part."""
    batch = batches_of(t.codes)
    x = shifted(t.x, batch)
    fitted = hs.fit(t.y, x, batch=batch, **_CENTROIDS)
    expected = fitted.predict_proba(x, batch=batch)
    yield Check("posteriors", expected, fitted.predict_proba())
    yield Check("resubstitution", expected, fitted.resubstitution().posterior)
