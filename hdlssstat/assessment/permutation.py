"""Whether a classifier does better than it would on shuffled labels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hdlssstat.errors import UndefinedError
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.postprocess.calibration import Calibrate
from hdlssstat.procedure.folds import permuted_labels, stratified_folds
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.procedure.workers import run_each
from hdlssstat.summary import Block, Summary


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """A held-out loss, beside those of the same procedure on shuffled labels.

    Attributes
    ----------
    statistic : float
        The loss on the real labels.
    null_distribution : ndarray
        The same for each permutation.
    measure : str
        What the loss is: "error", "cost" or "log loss".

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
    measure: str
    scheme: str

    @property
    def pvalue(self) -> float:
        """(1 + permutations that did as well) / (1 + permutations); never zero."""
        as_good = np.count_nonzero(self.null_distribution <= self.statistic * (1 + 1e-12))
        return float((1 + as_good) / (1 + len(self.null_distribution)))

    def summary(self) -> Summary:
        """The observed and permuted losses, and the p-value.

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
        left = [(f"Observed {self.measure}", self.statistic), ("p-value", f"{self.pvalue:.4g}")]
        right = [("Permutations", len(null)), (f"Mean permuted {self.measure}", float(null.mean()))]
        note = f"Null: the labels are unrelated to the features. {self.scheme}"
        return Summary("Permutation test", (Block.from_pairs("", left, right),), (note,))

    def __repr__(self) -> str:
        return self.summary().as_text()


def permutation_test(
    procedure: Procedure[Any], sample: Sample, priors_given: bool, draws: int, folds: int, name: str
) -> PermutationTest:
    """Cross-validate on the real labels and on `draws` permutations of them."""
    aside = _aside(sample, draws)
    if procedure.cutoff is not None and procedure.cutoff.has_grey_zone:
        procedure = replace(procedure, cutoff=None)
        aside += " Every row was given its likeliest class, without the grey zone."
    loss = partial(_cross_validated_loss, procedure, folds)
    observed, *null = _losses(loss, sample, priors_given, draws, procedure.threads(sample))
    scheme = f"The whole fit, tuning included, was redone under {name} for each permutation."
    measure = "error" if sample.costs is None else "cost"
    return PermutationTest(observed, np.array(null), measure, scheme + aside)


def inner_permutation_test(
    procedure: Procedure[Any], sample: Sample, priors_given: bool, draws: int
) -> PermutationTest:
    """The same with one fit for each labelling, judged on the folds that calibrate it.

    Those folds flatter a fit, but every labelling alike, so the test keeps its level.
    """
    aside = _aside(sample, draws)
    loss = partial(_inner_log_loss, replace(procedure, calibrate=Calibrate(True), cutoff=None))
    observed, *null = _losses(loss, sample, priors_given, draws, procedure.threads(sample))
    scheme = (
        "The whole fit was redone for each permutation, and judged on the folds that tune and "
        "calibrate it. They flatter every labelling alike, so the p-value is valid; but the log "
        "loss is no estimate for new rows."
    )
    return PermutationTest(observed, np.array(null), "log loss", scheme + aside)


def _aside(sample: Sample, draws: int) -> str:
    """What the test leaves out, and how far the study's design limits it."""
    unchanged = sum((permuted_labels(sample, draw) == sample.y).all() for draw in range(draws))
    if unchanged == draws:
        raise UndefinedError(
            "No permutation changed any label. Labels may move only within a batch and among "
            "like groups, and this design leaves them no room. Rely on `error_estimate`."
        )
    text = ""
    if unchanged:
        least = (1 + unchanged) / (1 + draws)
        text += f" The design leaves few ways to permute, so p could not be below {least:.3g}."
    if sample.rows.context.covariates is not None:
        # Shuffling would credit the features with the covariates' link to the labels.
        text += " The covariates were left out; `added_value` says what the features add to them."
    return text


def _losses(
    loss: Callable[[Sample], float], sample: Sample, priors_given: bool, draws: int, threads: int
) -> list[float]:
    context = replace(sample.rows.context, covariates=None)
    sample = replace(sample, rows=replace(sample.rows, context=context))
    task = partial(_relabelled_loss, loss, sample, priors_given)
    return run_each(task, [None, *range(draws)], sample.n_jobs, "Permuting", threads)


def _relabelled_loss(
    loss: Callable[[Sample], float], sample: Sample, priors_given: bool, draw: int | None
) -> float:
    if draw is not None:
        sample = sample.with_labels(permuted_labels(sample, draw))
        if not priors_given:
            # Groups of unequal size change the class proportions as they trade labels.
            sample = replace(sample, prior=sample.counts / len(sample))
    return loss(sample)


def _cross_validated_loss(procedure: Procedure[Any], folds: int, sample: Sample) -> float:
    prediction = procedure.cross_predict(sample, stratified_folds(sample, folds))
    return float(prediction.losses(sample.y, sample.costs).mean())


def _inner_log_loss(procedure: Procedure[Any], sample: Sample) -> float:
    """A row that no inner fold could score has its class's prior."""
    losses, prepared = -sample.log_prior[sample.y], sample.prepared(procedure.preparation)
    if prepared.is_learnable:
        held_out = procedure.fit_and_hold_out(prepared)[1][-1]
        rows = held_out.usable(sample)
        logs = log_posterior(held_out.scores[rows])
        losses[rows] = -logs[np.arange(len(logs)), sample.y[rows]]
    return float(losses.mean())
