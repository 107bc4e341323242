"""Whether a classifier does better than it would on shuffled labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hdlssstat.core.heldout import refitted
from hdlssstat.core.method import Method
from hdlssstat.core.parallel import run_each
from hdlssstat.core.sample import Sample
from hdlssstat.core.splits import permuted_labels, stratified_folds
from hdlssstat.data.design import Design
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.scores import decide, losses
from hdlssstat.render.summary import Block, Summary


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """A cross-validated error, beside those of the same procedure on shuffled labels.

    Attributes
    ----------
    statistic : float
        The error on the real labels, or the mean cost if the model has costs.
    null_distribution : ndarray
        The same for each permutation.
    """

    statistic: float
    null_distribution: FloatArray
    scheme: str

    @property
    def pvalue(self) -> float:
        """(1 + permutations that did as well) / (1 + permutations); never zero."""
        as_good = np.count_nonzero(self.null_distribution <= self.statistic * (1 + 1e-12))
        return float((1 + as_good) / (1 + len(self.null_distribution)))

    def summary(self) -> Summary:
        """The observed and permuted errors, and the p-value."""
        null = self.null_distribution
        left = [("Observed error", self.statistic), ("p-value", f"{self.pvalue:.4g}")]
        right = [("Permutations", len(null)), ("Mean permuted error", float(null.mean()))]
        note = (
            "Null: the labels are unrelated to the features. The whole fit, tuning included, "
            f"was redone under {self.scheme} for each permutation."
        )
        return Summary("Permutation test", (Block.from_pairs("", left, right),), (note,))

    def __repr__(self) -> str:
        return self.summary().as_text()


def permutation_test(
    method: Method[Any], sample: Sample, design: Design, draws: int, folds: int, scheme: str
) -> PermutationTest:
    """Cross-validate on the real labels and on `draws` permutations of them."""
    task = partial(_loss, method, sample, design, folds)
    means = run_each(task, [None, *range(draws)], sample.n_jobs, "Permuting")
    return PermutationTest(means[0], np.array(means[1:]), scheme)


def _loss(
    method: Method[Any], sample: Sample, design: Design, folds: int, draw: int | None
) -> float:
    if draw is not None:
        sample = sample.with_labels(permuted_labels(sample, draw))
        if not design.priors_given:
            # Groups of unequal size change the class proportions as they trade labels.
            sample = replace(sample, prior=sample.counts / len(sample))
    called = decide(refitted(method, sample, stratified_folds(sample, folds)), design.costs)
    return float(losses(sample.y, called, design.costs).mean())
