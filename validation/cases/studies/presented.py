"""How results are handed over: the labels of tables, and the figures that only a plot shows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import hdlssstat as hs

from ...agreement import EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.measures import Measures, log_odds
from ...oracles.splits import linear_posteriors, linear_refits, splits_by
from ...problems import SMALL, UNBALANCED, WIDE
from .calibration import refits
from .measures import TWO, alike

case = Catalogue()


def _layout(table: Any) -> str:
    """As in "metric: estimate lower upper", or "true: predicted = A B" for named columns."""
    rows = " ".join(str(name) for name in table.index.names if name)
    if isinstance(table, pd.Series):
        return f"{rows}: {table.name}"
    title = f"{table.columns.name} = " if table.columns.name else ""
    return f"{rows}: {title}{' '.join(map(str, table.columns))}"


@case("GEN-8", Evidence.CONSTRUCTED, "the manual, and the names that were given", EXACT, SMALL)
def labels(t: Trial) -> Checks:
    """Each table has its documented columns, and the user's names for its rows."""
    x, new = (
        pd.DataFrame(rows).add_prefix("g").add_prefix(stem, axis=0).rename_axis("id")
        for rows, stem in ((t.x, "old"), (t.new, "new"))
    )
    about: dict[str, Any] = {"batch": np.arange(len(x)) % 2, "covariates": np.arange(len(x)) % 5}
    study: Any = hs.fit(t.y, x, max_features=2, positive="B", **about)
    plain, compared = (
        hs.fit(t.y, x, "nsc", threshold=0),
        hs.compare(t.y, x, ["nsc", "rank"], folds=2),
    )
    held, repeated, test = (
        study.cross_validate(2),
        plain.cross_validate(2, 2),
        plain.evaluate(t.new_y, new),
    )
    formula = study.adapt(x, labels=t.y).formula
    limits, each_batch = "lower upper", "error balanced_error auc"
    tables: list[tuple[str, Any]] = [
        ("true: predicted = A B C", held.confusion),
        (": sensitivity", held.sensitivity),
        (": specificity", held.specificity),
        ("id: true predicted posterior_true posterior_predicted", held.misclassified),
        ("repeat id: A B C", repeated.posterior),
        (f"metric: as a test for B = estimate {limits}", held.metrics),
        (": as a test for B = threshold sensitivity specificity", held.roc),
        ("class: threshold sensitivity specificity", repeated.roc),
        ("threshold: as a test for B = model treat_all treat_none", held.net_benefit),
        (f": as a test for B = rows predicted observed {limits}", held.risk_calibration),
        (
            f"batch: rows {each_batch} left_out_{each_batch.replace(' ', ' left_out_')}",
            held.by_batch,
        ),
        ("check: fired pvalue auc finding", study.checks),
        (": subject class test statistic df pvalue adjusted reason", plain.diagnostics().normality),
        ("feature: importance stability q_value substitutes", study.selected_features),
        ("feature: a b c", formula.scales),
        (": intercept", formula.intercepts),
        (": importance", study.feature_importance),
        (": prior", study.priors),
        ("id: unlike", plain.unlike(new)),
        ("id: atypical", plain.atypical(new)),
        ("first second: first_better second_better pvalue adjusted", compared.paired_tests),
        ("method: error", compared.table["error"]),
    ]
    yield Check("labels", [text for text, _ in tables], [_layout(table) for _, table in tables])
    calls = ("predict", "predict_proba", "predict_set", "explain", "typicality", "unlike")
    found = [getattr(plain, call)(new).index for call in calls] + [test.predicted.index]
    yield Check("names of new rows", [new.index] * 7, found)
    found = [held.observed.index, plain.predict().index, repeated.predicted.loc[1].index]
    yield Check("names of training rows", [x.index] * 3, found)
    schemes = (
        test,
        plain.resubstitution(),
        plain.loo(),
        t.fit("nsc", folds=2, calibrate=False).loo(),
        held,
    )
    expected = [
        "test set",
        "resubstitution",
        "leave-one-out",
        "nested leave-one-out",
        "nested 2-fold cross-validation",
    ]
    yield Check("schemes", expected, [each.scheme for each in schemes])
    kept: dict[str, Any] = {
        "metrics": lambda: held.metrics,
        "panel_path": lambda: study.panel_path,
        "learning_curve": lambda: plain.learning_curve([1]),
    }
    for name, table in kept.items():
        before, changed = table().fillna(0).to_numpy(copy=True), table()
        changed.iloc[0, 0] = 99
        yield Check(f"{name}, after a change to what was returned", before, table().fillna(0))


def _band(m: Measures, units: Any) -> np.ndarray:
    """400 weighted ROC curves, whose weights are those that NumPy's seed 0 gives."""
    odds, is_case = log_odds(m.posterior, 1).round(9), m.y == 1
    reached = (odds[..., None] >= np.unique(odds)[::-1]).sum(axis=0)
    weights = np.random.default_rng(0).gamma(1 / m.inflation, size=(400, max(units) + 1))[:, units]
    false, true = (np.c_[np.zeros(400), weights * side @ reached] for side in (~is_case, is_case))
    grid = np.linspace(0, 1, 101)
    curves = [np.interp(grid, f / f[-1], s / s[-1]) for f, s in zip(false, true, strict=True)]
    return np.vstack([grid, np.quantile(curves, [0.025, 0.975], axis=0)])


@case("MET-7", Evidence.NAIVE, "a Bayesian bootstrap of textbook LDA's risks", REFITTED, TWO)
def roc_band(t: Trial) -> Checks:
    """The band around a plotted ROC curve, on a test set and for repeats in groups."""
    truth, groups = t.classes.searchsorted(t.new_y), pd.factorize(alike(t.codes, t.x))[0]
    test = Measures(truth, linear_posteriors(t.codes, t.x, t.new, t.prior)[None], False)
    held = t.fit("lda", groups=groups).cross_validate(3, 2)
    posterior = np.array(
        [linear_refits(t.codes, t.x, splits_by(f, t.y), t.prior) for f in held.fold]
    )
    for name, expected, actual in (
        ("test set", _band(test, np.arange(len(truth))), t.fit("lda").evaluate(t.new_y, t.new)),
        ("held out", _band(Measures(t.codes, posterior, True), groups), held),
    ):
        outline = pd.DataFrame(actual.plot_roc().axes[0].collections[0].get_paths()[0].vertices)
        edges = outline.groupby(0)[1].agg(["min", "max"]).reset_index()
        yield Check(name, expected, edges.T)


@case("DIA-1", Evidence.NAIVE, "Mahalanobis distances, and scipy.stats.chi2", REFITTED, UNBALANCED)
def quantile_plot(t: Trial) -> Checks:
    """The points of a Q-Q plot, for each class that has two more rows than features."""
    place = np.cumsum(t.codes == 0)
    for count in (5, 6):
        rows = (t.codes > 0) | (place <= count)
        drawn = hs.fit(t.y[rows], t.x[rows], "lda").plot_qq().axes[0].collections
        expected = []
        for own in (t.x[rows & (t.codes == k)] for k in range(count < 6, 3)):
            gaps = own - own.mean(axis=0)
            squared = np.diag(gaps @ np.linalg.inv(np.cov(own.T, ddof=0)) @ gaps.T)
            shares = (np.arange(len(own)) + 0.5) / len(own)
            expected.append(np.c_[stats.chi2.ppf(shares, 4), np.sort(squared)])
        found = np.vstack([points.get_offsets() for points in drawn])
        yield Check(f"with {count} rows of A", np.vstack(expected), found)


@case("DIA-1", Evidence.REFIT, "the principal axes of refitted scores", REFITTED, WIDE)
def score_plot(t: Trial) -> Checks:
    """Plotted scores are held out, and each axis is skewed to the right."""
    held = refits(t.codes, t.x, t.new, np.arange(len(t.y)), "nsc", threshold=0.3).held
    contrasts = held - held.mean(axis=1, keepdims=True)
    points = (contrasts - contrasts.mean(axis=0)) @ np.linalg.eigh(np.cov(contrasts.T))[1][
        :, [2, 1]
    ]
    points *= np.sign(stats.skew(points)) / np.sqrt(len(points))
    drawn = t.fit("nsc", threshold=0.3, folds=len(t.y)).plot_scores().axes[0].collections
    found = np.vstack([each.get_offsets() for each in drawn])
    yield Check("points", points[t.codes.argsort(kind="stable")], found)
