"""Whether a classifier does better than it would on shuffled labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.procedure.folds import permuted_labels, stratified_folds
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.procedure.workers import run_each
from hdlssstat.summary import Block, Summary


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """A cross-validated error, beside those of the same procedure on shuffled labels.

    Attributes
    ----------
    statistic : float
        The error on the real labels, or the mean cost if the model has costs.
    null_distribution : ndarray
        The same for each permutation.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=2)
    >>> len(res.permutation_test(9).null_distribution)
    9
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
        """The observed and permuted errors, and the p-value.

        Returns
        -------
        Summary
            It prints as text, and shows as HTML in a notebook.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=2)
        >>> res.permutation_test(9).summary().title
        'Permutation test'
        """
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
    procedure: Procedure[Any],
    sample: Sample,
    priors_given: bool,
    draws: int,
    folds: int,
    scheme: str,
) -> PermutationTest:
    """Cross-validate on the real labels and on `draws` permutations of them."""
    task = partial(_loss, procedure, sample, priors_given, folds)
    means = run_each(task, [None, *range(draws)], sample.n_jobs, "Permuting")
    return PermutationTest(means[0], np.array(means[1:]), scheme)


def _loss(
    procedure: Procedure[Any], sample: Sample, priors_given: bool, folds: int, draw: int | None
) -> float:
    if draw is not None:
        sample = sample.with_labels(permuted_labels(sample, draw))
        if not priors_given:
            # Groups of unequal size change the class proportions as they trade labels.
            sample = replace(sample, prior=sample.counts / len(sample))
    prediction = procedure.cross_predict(sample, stratified_folds(sample, folds))
    return float(prediction.losses(sample.y, sample.costs).mean())
