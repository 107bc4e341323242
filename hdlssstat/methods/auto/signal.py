"""Saying in words what separates the classes, from how the ensemble's members did."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import special

from hdlssstat.methods.auto import members as kinds
from hdlssstat.methods.auto.ensemble import MemberScore
from hdlssstat.numerics.moments import ClassMoments

# In nats of held-out log likelihood. On noise the best member gains this much about one time in 15.
_CONVINCING = 6.0
NO_SIGNAL = "No member clearly beats the class proportions: there may be no signal."
# A richer account of the signal must gain this much more than the plainer one.
_BETTER = 2.0


def describe_signal(scores: Sequence[MemberScore], moments: ClassMoments) -> str:
    """One sentence, naming every kind of signal that comes close to the strongest."""
    gain: dict[str, float] = defaultdict(lambda: -np.inf)
    for score in scores:
        gain[score.signal] = max(gain[score.signal], score.evidence)
    if max(gain.values()) < _CONVINCING:
        return NO_SIGNAL
    location = max(gain[kinds.FEW], gain[kinds.MANY])
    found = {_which_means(moments): location}
    # A shift in the rows' level also moves their shape.
    if gain[kinds.SHAPE] > max(gain[kinds.SPREAD], location) + _BETTER:
        found["the shape of each row's values (tails or skew)"] = gain[kinds.SHAPE]
    else:
        found["how widely each row's values spread"] = gain[kinds.SPREAD]
    # The local members see those signals too, so they must do much better than their specialists.
    is_curved = gain[kinds.SUBTYPES] > 1.5 * max(*found.values(), gain[kinds.PROFILE], 0) + _BETTER
    if is_curved and gain[kinds.COVARIANCES] < gain[kinds.SUBTYPES] + _BETTER:
        return "The classes are curved or made of subtypes: rows are like their neighbours."
    if gain[kinds.COVARIANCES] > max(found.values()) + _BETTER:
        found["their covariances"] = gain[kinds.COVARIANCES]
    best = max(found.values())
    if gain[kinds.PROFILE] > 3 * max(best, 0):
        return "The classes differ in their pattern of distances to each other."
    named = [words for words in sorted(found, key=lambda k: -found[k]) if found[words] > 0.6 * best]
    return f"The classes differ in {', and in '.join(named)}."


def _which_means(moments: ClassMoments) -> str:
    """They are few if a tenth of the features, each clear on its own, hold most of the signal."""
    shares = moments.between_share[moments.varying]
    if len(shares) < 20:
        return "their means"
    between, within = len(moments.counts) - 1, max(3, moments.residual_df)
    f = shares / np.maximum(1 - shares, 1e-12) * within / between
    excess = f - within / (within - 2)
    clear = special.fdtrc(between, within, f) < 1 / len(f)
    # The sum over the other features is noisy, so only what exceeds its noise counts.
    rest = excess[~clear].sum() - 2 * np.sqrt(2 * len(f) / between)
    is_few = 0 < clear.sum() <= len(f) / 10 and excess[clear].sum() > rest
    return f"the means of {'a few' if is_few else 'many'} features"
