"""Whether the held-out rows show that a classifier is of use, for the question that was asked."""

from typing import NamedTuple

import numpy as np

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.wording import auc_title, interval_text
from hdlssstat.inputs.naming import listing, quoted
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.stats.intervals import Estimate

_FAIR_AUC = 0.7  # below it, discrimination is conventionally called poor


class Verdict(NamedTuple):
    is_shown: bool  # that the classifier knows something
    notes: list[str]


def verdict(estimate: Assessment, prior: FloatArray, has_cutoff: bool = False) -> Verdict:
    """The calls are judged by their expected cost under the priors, and the scores by their AUC.

    A cut-off does not aim at few errors, and is not judged by them.
    """
    names, y = estimate.labels.texts, estimate.y
    costs = 1 - np.eye(len(names)) if estimate.costs is None else estimate.costs
    counts = np.bincount(y, minlength=len(names))
    risk = estimate._intervals().weighted_mean(estimate.losses, prior[y] / counts[y], costs.max())
    guesses = prior @ costs
    measure = "error" if estimate.costs is None else "cost"
    if not np.allclose(prior, counts / len(y)):
        measure += " under the priors"
    rival = f"always calling {quoted(names[guesses.argmin()])} ({measure} {guesses.min():.3f})"

    auc, notes = estimate._auc, list(estimate._auc_notes)
    beats_guessing, ranks = risk.upper < guesses.min(), auc.lower > 0.5
    size = interval_text(risk) + " if each row without a call is a miss" * bool(estimate.n_uncalled)
    calls = f"The calls, with {measure} {size},"
    if estimate.batch is not None and not ranks:
        beats_guessing = False
        notes.append(
            "Nothing is shown to separate the classes within batches, where the AUC is "
            f"{interval_text(auc)}. These data do not show that the classifier is better "
            "than guessing."
        )
    elif ranks and not (beats_guessing or has_cutoff):
        notes.append(f"{_strength(auc, len(names))} {calls} are not shown to beat {rival}.")
    elif ranks and auc.lower < _FAIR_AUC:
        notes.append(_strength(auc, len(names)))
    elif beats_guessing and auc.lower <= 0.5:
        notes.append(
            f"The evidence is thin. {calls} beat {rival}, but the AUC of {interval_text(auc)} "
            "is not shown to be above chance."
        )
    elif not (beats_guessing or ranks):
        notes.append(
            f"These data do not show that the classifier is better than {rival}: its {measure} is "
            f"{size}, and its AUC is {interval_text(auc)}."
            + " Nor do they rule out a useful classifier."
            * (auc.upper >= _FAIR_AUC)
        )
    if ranks and estimate._positive is not None and not estimate._test_auc.lower > 0.5:
        beats_guessing = ranks = False
        area = f"{auc_title(estimate)} is {interval_text(estimate._test_auc)}"
        notes.insert(
            0, f"Some classes are told apart, but perhaps not the positive one: the {area}."
        )
    never = np.setdiff1d(np.flatnonzero(counts > 1), estimate.prediction.called)
    if len(never) and not has_cutoff:
        notes.append(
            f"No held-out row was called {listing(np.array(names)[never])}. If missing that class "
            'matters, pass priors="equal", a higher cost for it in `costs`, or `positive` with '
            "`sensitivity`."
        )
    return Verdict(bool(beats_guessing or ranks), notes)


def _strength(auc: Estimate, n_classes: int) -> str:
    """What may be said of scores that beat chance: only what holds over the whole interval."""
    if auc.lower >= _FAIR_AUC:
        words = "separate the classes"
    elif auc.upper < _FAIR_AUC:
        words = "are better than chance, but only weakly"
    else:
        words = "are better than chance, but perhaps only weakly"
    area = "AUC" if n_classes == 2 else "AUC over all pairs of classes"
    return f"The scores {words}: the {area} is {interval_text(auc)}."


def overconfidence_notes(estimate: Assessment, prior: FloatArray) -> list[str]:
    """Whether held-out rows, weighted by the priors, were missed more than posteriors allow."""
    prediction, y = estimate.prediction, estimate.y
    weights = prior[y] / np.bincount(y)[y]
    sureness = np.take_along_axis(prediction.posterior, prediction.leading[..., None], -1)
    implied = 1 - np.average(sureness.mean(axis=(0, 2)), weights=weights)
    error = estimate._intervals().weighted_mean(1.0 * (prediction.leading != y), weights, 1)
    if implied >= error.lower:
        return []
    return [
        f"The posteriors are too sure: they imply an error of {implied:.3f}, and held-out rows "
        f"had {error.estimate:.3f}. They are the textbook's; calibrate=True corrects them."
    ]
