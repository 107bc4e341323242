"""What a model's summary says: its verdict, its figures, and the conditions of its notes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.measures import Measures
from ...oracles.splits import linear_refits, splits_by
from ...problems import SMALL, normal
from .calibration import families
from .measures import unequal_costs
from .printed import THREE_PLACES, figures, note, rows_of, says, shows

case = Catalogue()
_TWO = normal("noise, two classes", (20, 50), 2, seed=58, shift=0)
_THREE = normal("noise, three classes", (20, 40, 30), 2, seed=59, shift=0)
_CROWDED = normal("crowded", (20, 30), 20, seed=60, shift=0)
_LEFT_OUT = "textbook LDA without each row or group, and the definitions"


def _studies(t: Trial, shifts: Any, **options: Any) -> Iterator[tuple[Measures, Any, Any]]:
    """The classes are moved apart in the first feature, by each amount in turn."""
    groups, prior = options.get("groups"), np.array(options.get("priors", t.prior))
    units = np.arange(len(t.y)) if groups is None else groups
    for shift in shifts:
        x = t.x + shift * t.x[:, 0].std() * np.outer(t.codes, np.eye(t.x.shape[1])[0])
        held = linear_refits(t.codes, x, splits_by(units, t.y), prior)
        expected = Measures(t.codes, held[None], True, groups, costs=options.get("costs"))
        yield expected, prior, hs.fit(t.y, x, "lda", **options).summary()


@case("MET-5 SUM-2", Evidence.NAIVE, _LEFT_OUT, THREE_PLACES, _TWO, _THREE)
def verdict(t: Trial) -> Checks:
    """The verdict and its figures, as the classes move apart, under priors, costs and groups."""
    k = len(t.classes)
    settings: dict[str, dict[str, Any]] = {
        "by default": {},
        "priors": {"priors": [0.7, 0.3] if k == 2 else [0.2, 0.3, 0.5]},
        "costs, in groups": {"costs": unequal_costs(k), "groups": families(t.codes)},
    }
    for name, options in settings.items():
        for step, (m, prior, summary) in enumerate(_studies(t, (0, 0.8, 1.3, 2, 3), **options)):
            risk, auc, guesses = (
                m.risk(m.losses, prior, m.cost_table.max()),
                m.auc(),
                prior @ m.cost_table,
            )
            beats, separates = risk[2] < guesses.min(), auc[1] > 0.5
            if separates:
                expected = [] if beats else [*auc, *risk, guesses.min()]
            else:
                expected = [*risk, guesses.min(), *auc] if beats else [guesses.min(), *risk, *auc]
            text = note(summary, "always calling")
            yield shows(f"{name}, step {step}: figures", expected, text)
            rival = (
                f"{str(t.classes[guesses.argmin()])!r} ({'error' if m.costs is None else 'cost'}"
            )
            never = [repr(str(label)) in note(summary, "No held-out row") for label in t.classes]
            stated = ["scores separate" in text, rival in text, "under the priors" in text, *never]
            is_said = not (beats and separates)
            wanted = [auc[1] >= 0.7 and not beats, is_said, "priors" in options and is_said]
            yield Check(
                f"{name}, step {step}: words",
                [*wanted, *(j not in m.called for j in range(k))],
                stated,
            )


@case("MET-5 SUM-2", Evidence.NAIVE, _LEFT_OUT, THREE_PLACES, _CROWDED)
def too_sure(t: Trial) -> Checks:
    """Textbook posteriors are called too sure if they imply an error below the interval."""
    for name, options in (
        ("by default", {}),
        ("priors and costs", {"priors": [0.6, 0.4], "costs": unequal_costs(2)}),
    ):
        for step, (m, prior, summary) in enumerate(_studies(t, (0, 1, 2, 4), **options)):
            doubts = 1 - np.choose(m.called[0], m.posterior[0].T)
            implied = prior @ [doubts[t.codes == k].mean() for k in (0, 1)]
            error, lower, _ = m.risk(1.0 * m.missed, prior, 1)
            expected = (implied, error) if implied < lower else ()
            yield shows(f"{name}, step {step}", expected, note(summary, "too sure"))


@case("MET-5 BAT-2 SUM-2", Evidence.CONSTRUCTED, "the signal that was put in", EXACT, _TWO)
def verdict_with_options(t: Trial) -> Checks:
    """With batches the verdict rests on the AUC within them; a cut-off is not judged by errors."""
    phrases = ("within batches, where", "scores separate", "do not show", "No held-out row")
    batch = np.where(np.arange(len(t.y)) % 6, t.codes, 1 - t.codes)
    cutoff = {"positive": "A", "sensitivity": 0.95}
    settings: dict[str, tuple[float, dict[str, Any], list[int]]] = {
        "batches and no signal": (0, {"batch": batch, "priors": "equal"}, [1, 0, 1, 0]),
        "batches and a strong signal": (9, {"batch": batch}, [0, 0, 0, 0]),
        "a cut-off and a signal": (2, cutoff, [0, 0, 0, 0]),
        "a cut-off that calls every row": (0, cutoff | {"threshold": 99}, [0, 0, 1, 0]),
    }
    for name, (shift, options, expected) in settings.items():
        x = t.x + shift * t.codes[:, None]
        options.setdefault("threshold", 0)
        summary = hs.fit(t.y, x, "nsc", folds=3, **options).summary()
        yield Check(name, expected, [bool(note(summary, words)) for words in phrases])
    lone = np.where(np.arange(len(t.y)) < 3, ["C", "D", "D", *t.y[3:]], t.y)
    text = note(hs.fit(lone, t.x, "lda").summary(), "No held-out row")
    yield Check(
        "never called: a class of one row, and of two",
        [False, True],
        ["'C'" in text, "'D'" in text],
    )


@case("SUM-1 BAT-2", Evidence.REFIT, "a new fit without each group or batch", THREE_PLACES, _TWO)
def batches(t: Trial) -> Checks:
    """The summary's figures within each batch, and with each left out whole."""
    groups = families(t.codes)
    batch = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 2])[groups]
    # One group has a row in another batch, so it is left out with either.
    batch[np.flatnonzero(groups == 0)[0]] = 1
    x = t.x + 1.5 * t.codes[:, None] + batch[:, None]
    options: dict[str, Any] = {"threshold": 0, "folds": 2, "priors": "equal"}

    def refit(test: np.ndarray, name: Any = None) -> Any:
        kept = ~np.isin(groups, groups[test])
        fitted = hs.fit(
            t.y[kept], x[kept], "nsc", batch=batch[kept], groups=groups[kept], **options
        )
        if name is None:
            return fitted.adapt(x[test], mix="training").predict_proba(x[test]).to_numpy()
        return fitted.predict_proba(x[test], batch=name).to_numpy()

    held, expected = np.empty((1, len(x), 2)), []
    for own in (groups == group for group in range(10)):
        held[0, own] = refit(own, batch[own])
    for own in (batch == number for number in range(3)):
        both = (Measures(t.codes[own], p, True) for p in (held[:, own], refit(own)[None]))
        expected.append(
            [own.sum(), *np.ravel([(m.missed.mean(), m.balanced_error, m.area()[0]) for m in both])]
        )
    fitted = hs.fit(t.y, x, "nsc", batch=batch, groups=groups, **options)
    assessed = fitted.cross_validate(groups)
    yield Check("by batch", expected, assessed.by_batch)
    summary, whole = assessed.summary(), Measures(t.codes, held, True, groups, batch)
    cells = np.ravel(list(rows_of(summary, "left out whole").values()))
    yield shows("as printed", np.array(expected)[:, [0, 1, 3, 4, 6]], *cells)
    shown = rows_of(summary, "Performance")
    yield shows("the AUC", whole.auc(), *shown["AUC within batches"], *shown["95% interval of AUC"])
    shown = rows_of(fitted.summary(), "")
    yield shows("groups and batches", (10, 3), *shown["Groups"], *shown["Batches"])


@case("BAT-2", Evidence.CONSTRUCTED, "the batches that the rows were put in", EXACT, _TWO)
def batches_left_out(t: Trial) -> Checks:
    """From 2 to 30 batches are left out in turn, where that leaves a model to fit."""
    rank = t.codes.argsort(kind="stable").argsort()

    def undefined(batch: Any, method: str = "nsc", **options: Any) -> Any:
        options = options or {"threshold": 0, "folds": 2}
        table = t.fit(method, batch=batch, **options).cross_validate(2).by_batch
        return table["left_out_error"].isna().tolist() if "left_out_error" in table else []

    yield Check(
        "batches left out, of 1, 2, 30 and 31",
        [0, 2, 30, 0],
        [len(undefined(rank % n)) for n in (1, 2, 30, 31)],
    )
    yield Check("where one class would be left", [False, True], undefined(rank < 40))
    yield Check(
        "where QDA would have too few rows",
        0,
        len(undefined((rank < 18) | (rank > 60), "qda", shrinkage=0)),
    )
    fitted = t.fit("nsc", threshold=0, folds=2, batch=rank % 2)
    tables = fitted.loo().by_batch, fitted.resubstitution().by_batch
    yield Check(
        "by leave-one-out, and by resubstitution",
        [True, False],
        ["left_out_auc" in each for each in tables],
    )


@case("SUM-1 SUM-2", Evidence.CONSTRUCTED, "what was done to the data", EXACT, SMALL)
def data_notes(t: Trial) -> Checks:
    """The summary counts the data, and has a note for each oddity and for no other."""
    x, place = pd.DataFrame(t.x[:, :4]).add_prefix("g"), np.arange(len(t.y))
    gappy = x.assign(g1=x["g1"].where(place > 1))
    relabelled = {name: np.where(place < 2, name, t.y) for name in (" ", "a")}
    # Each has its labels, features and options; then words of its note, and what that names.
    settings: dict[str, tuple[Any, Any, dict[str, Any], str, str]] = {
        "priors": (t.y, x, {"priors": [0.2, 0.5, 0.3]}, "Priors:", "A = 0.2, B = 0.5, C = 0.3"),
        "costs": (t.y, x, {"costs": [1, 2, 3]}, "least expected cost", ""),
        "rows left out": (t.y, gappy, {"missing": "drop"}, "Left out for missing", "2 rows"),
        "an empty feature": (
            t.y,
            x.assign(g2=np.nan),
            {"missing": "impute"},
            "no observed",
            "'g2'",
        ),
        "a constant": (t.y, x.assign(g3=1.0), {}, "constant, and cannot", "1 feature is"),
        "the label": (t.y, x.assign(g0=t.codes), {}, "never varies within", "'g0'"),
        "a repeated name": (t.y, x.set_axis(list("pqrq"), axis=1), {}, "are named", "'q'"),
        "a class of one": (np.where(place, t.y, "D"), x, {}, "Only one row", "'D'"),
        "a class in one group": (
            t.y,
            x,
            {"groups": place * (t.codes != 1) + (t.codes != 1)},
            "in one group",
            "of 'B' are",
        ),
        "a blank label": (relabelled[" "], x, {}, "blank label", ""),
        "labels alike": (relabelled["a"], x, {}, "only in case", "'A', 'a'"),
        "none": (t.y, x, {"priors": "equal"}, "Normality", "scores"),
    }
    phrases = [setting[3] for setting in settings.values()][:-1]
    for name, (y, table, options, words, named) in settings.items():
        summary = hs.fit(y, table, "nsc", threshold=0, **options).summary()
        yield Check(
            f"{name}: notes",
            [p == words for p in phrases],
            [bool(note(summary, p)) for p in phrases],
        )
        yield says(f"{name}: its note", note(summary, words), words, named)
        shown = rows_of(summary, "")
        counts = [len(y) - 2 * (table is gappy), 4, len(set(y))]
        yield Check(
            f"{name}: counts",
            counts,
            figures(*shown["Rows"], *shown["Features"], *shown["Classes"]),
        )
        priors = {"priors": "given", "none": "equal"}.get(name, "proportional")
        yield Check(f"{name}: priors", [priors], shown["Priors"])
    tuned = t.fit("nsc", folds=2, preprocess=["standardize"], seed=7).summary()
    yield says("what is redone", str(tuned), "nested 10-fold", "Preprocessing")
    yield Check("the seed", ["7"], rows_of(tuned, "")["Seed"])
    unfit = hs.fit(t.y, t.x[:, :5], "qda", shrinkage=0).summary()
    yield says(
        "too few rows to refit", note(unfit, "no held-out error"), "With rows held out", "'A'"
    )
