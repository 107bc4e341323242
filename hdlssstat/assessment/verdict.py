"""Whether the held-out rows show that a classifier is of use, for the question that was asked."""

from typing import NamedTuple

import numpy as np

from hdlssstat.assessment.assessment import Assessment, interval_text
from hdlssstat.inputs.naming import listing, quoted
from hdlssstat.numerics.arrays import FloatArray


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

    notes, beats_guessing = [], risk.upper < guesses.min()
    separates = estimate._auc.lower > 0.5
    if estimate.batch is not None and not separates:
        beats_guessing = False
        notes.append(
            "Nothing is shown to separate the classes within batches, where the AUC is "
            f"{interval_text(estimate._auc)}. These data do not show that the classifier is better "
            "than guessing."
        )
    elif separates and not (beats_guessing or has_cutoff):
        notes.append(
            f"The scores separate the classes: the AUC is {interval_text(estimate._auc)}. The "
            f"calls, with {measure} {interval_text(risk)}, are not yet shown to beat {rival}."
        )
    elif not (beats_guessing or separates):
        notes.append(
            f"These data do not show that the classifier is better than {rival}: the intervals of "
            f"its {measure} and of its AUC both reach chance."
        )
    never = np.setdiff1d(np.flatnonzero(counts > 1), estimate.prediction.called)
    if len(never) and not has_cutoff:
        notes.append(
            f"No held-out row was called {listing(np.array(names)[never])}. If missing that class "
            'matters, pass priors="equal", a higher cost for it in `costs`, or `positive` with '
            "`sensitivity`."
        )
    return Verdict(bool(beats_guessing or separates), notes)


def overconfidence_notes(estimate: Assessment, prior: FloatArray) -> list[str]:
    """Whether held-out rows, weighted by the priors, were missed more than posteriors allow."""
    prediction, y = estimate.prediction, estimate.y
    weights = prior[y] / np.bincount(y)[y]
    sureness = np.take_along_axis(prediction.posterior, prediction.called[..., None], -1)
    implied = 1 - np.average(sureness.mean(axis=(0, 2)), weights=weights)
    error = estimate._intervals().weighted_mean(prediction.losses(y), weights, 1)
    if implied >= error.lower:
        return []
    return [
        f"The posteriors are too sure: they imply an error of {implied:.3f}, and held-out rows "
        f"had {error.estimate:.3f}. They are the textbook's; calibrate=True corrects them."
    ]
