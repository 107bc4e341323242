"""The members of the ensemble: each a scale, and a classifier on that scale."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from hdlssstat.methods.auto.centroids import against_noise, scores_in_folds
from hdlssstat.methods.auto.neighbours import MOST_REFERENCE_ROWS, Neighbours, reference_rows
from hdlssstat.methods.auto.recentred import BatchedData, without_labels
from hdlssstat.methods.auto.ridge import Ridge, RidgeFit, fit_ridges
from hdlssstat.methods.auto.scales import RowShape, Scale, fit_scales
from hdlssstat.methods.auto.stack import Data
from hdlssstat.methods.auto.trimmed import fit_trimmed
from hdlssstat.methods.gaussians import AMPLE_DF, Estimation
from hdlssstat.methods.lda import Linear
from hdlssstat.methods.qda import Quadratic
from hdlssstat.methods.rank import Profiles
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.procedure.contract import THREADED_CELLS, Method, Rule
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

FEW, MANY, COVARIANCES = "few features", "many features", "covariances"
SPREAD, SHAPE, PROFILE, SUBTYPES = "spread", "shape", "distances", "subtypes"
_RIDGE, _KERNEL = Ridge("equal"), Ridge("top", "kernel")
# The members on each scale.
_RIDGES = {
    "clipped": {"Ridge LDA": _RIDGE, "Top-feature kernel LDA": _KERNEL},
    "log": {"R²-weighted LDA": Ridge("R²")},
    "row ranks": {"Ridge LDA": _RIDGE, "Top-feature kernel LDA": _KERNEL},
    "standardised": {"Tuned ridge LDA": Ridge("equal", "tuned")},
    "as given": {"Ridge LDA": _RIDGE},
}
# The prior weight of a member that suits one special kind of data, and overfits the others.
_SPECIALIST = 0.1
_RARELY_NEEDED = 0.03  # the same, where the rows' spreads and shapes mostly do its work
_FAVOURITE = 15.0  # more than all the other members together
# The columns of `RowShape` that each of its members sees.
_ROW_SUMMARIES = {SPREAD: (2, 3), SHAPE: (0, 7)}
_CENTROIDS, _NEIGHBOURS = "Shrunken centroids", "Nearest neighbours"
_PROFILES, _QDA = "Rank profiles, Manhattan", "QDA"
_TRIMMED = {f"Trimmed centroids, {label}" for label in ("clipped", "log")}
_BY_ROW = {f"Row {signal}" for signal in _ROW_SUMMARIES}
_BY_RIDGE = {f"{name}, {label}" for label, ridges in _RIDGES.items() for name in ridges}
BY_MEANS, BY_SPREAD = {*_BY_RIDGE, _CENTROIDS}, {*_BY_ROW, _QDA}
WEIGH_FEATURES = {*BY_MEANS, *_TRIMMED}
EVERY = {*WEIGH_FEATURES, *BY_SPREAD, _NEIGHBOURS, _PROFILES}
# With fewer features, a row has no distribution of values to speak of.
_ROW_FEATURES = 10
_LANDMARKS = 500
# A linear member inverts a matrix of the data's shorter side, so beyond this fewer are tried.
_COSTLY_SIDE = 800
# Log posteriors of a normal model are trusted to about here, and grow slowly beyond.
_TRUSTED = 5.0


@record("auto.member")
@dataclass(frozen=True, eq=False)
class Member:
    """A classifier under equal priors, and the scale it works on: None for the data as they are."""

    scale: Scale | None
    rule: Rule
    is_gaussian: bool = False
    sees_all_features: bool = False

    def log_scores(self, scaled: Matrix) -> FloatArray:
        return self.compressed(self.rule.log_scores(scaled))

    def compressed(self, scores: FloatArray) -> FloatArray:
        """A normal model's scores, with their tails cut so that one far row cannot dominate."""
        if not self.is_gaussian:
            return scores
        return -_TRUSTED * np.log1p(-log_posterior(scores) / _TRUSTED)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A member before it is weighed."""

    name: str
    signal: str
    member: Member
    held_out: FloatArray  # (rows, classes)
    # For a member that weighs features: each one's part in the distances between class means.
    contributions: FloatArray | None = None
    prior: float = 1.0  # its weight before any row is seen, relative to the others


def candidates(
    sample: Sample, whole: Sample, folds: Sequence[Fold], names: Set[str], batch: IntArray | None
) -> Iterator[Candidate]:
    """Those of the named members that suit the data.

    `sample` has the features that were kept for the costly members, and `whole` has all. Folds redo
    no step here. With a `batch`, those of the members `BY_MEANS` centre the batches again.
    """
    if sample.n_features < _ROW_FEATURES:
        names = names - _TRIMMED - _BY_ROW
    if names & (_TRIMMED | _BY_ROW):
        shape = RowShape(sample.moments.centre, sample.moments.total_variance)
        shape = shape if names & _BY_ROW else replace(shape, stop=1)
        summaries = shape.apply(sample.x, is_training=True).values
    trimmed, blind = [], sample if batch is None else without_labels(sample, batch)
    for label, scale in _scales(blind) if names & (_BY_RIDGE | _TRIMMED) else []:
        ridges = {k: r for k, r in _ridges_for(sample, label).items() if f"{k}, {label}" in names}
        name = f"Trimmed centroids, {label}"
        if not (ridges or name in names):
            continue
        data = _data(blind.x if scale is None else scale.apply(blind.x), sample.y, batch)
        yield from _ridges(sample, data, folds, ridges, label, scale) if ridges else ()
        if scale and name in names:
            spread = replace(shape, stop=1)
            rule, scores, parts = fit_trimmed(data, folds, scale, spread, summaries[:, 0])
            trimmed.append(Candidate(name, MANY, Member(None, rule), scores, parts))
        del data  # before the next scale's are made
    if _CENTROIDS in names:
        yield _centroids(whole, folds, batch)
    if _NEIGHBOURS in names:
        # The neighbours come first, as the profiles can use their distances.
        neighbours = _specialist(_NEIGHBOURS, SUBTYPES, Neighbours(), sample, folds)
        profiles = Profiles("manhattan", landmarks=_LANDMARKS)
        yield replace(
            _specialist(_PROFILES, PROFILE, profiles, sample, folds), prior=_RARELY_NEEDED
        )
        yield neighbours
    if names & _BY_ROW:
        yield from _by_row_summaries(sample, folds, shape, summaries)
    yield from trimmed
    if _QDA in names and sample.n_features <= _COSTLY_SIDE:
        method = Quadratic(Estimation(target="pooled"))
        quadratic = _specialist(_QDA, COVARIANCES, method, sample, folds)
        yield replace(quadratic, prior=_classical_prior(sample))


def _data(x: Matrix, y: IntArray, batch: IntArray | None) -> Data:
    return Data(x, y) if batch is None else BatchedData(x, y, batch)


def _scales(sample: Sample) -> list[tuple[str, Scale | None]]:
    scales = fit_scales(sample.x, sample.moments.centre, sample.moments.total_variance)
    if sample.n_features < _ROW_FEATURES:
        del scales["row ranks"]
    return [*scales.items(), ("as given", None)]


def _classical_prior(sample: Sample) -> float:
    """Plain LDA and QDA are specialists on wide data, and gradually the favourites on tall data."""
    ampleness = len(sample) / (AMPLE_DF * sample.n_features)
    return float(np.clip(_SPECIALIST * ampleness**3, _SPECIALIST, _FAVOURITE))


def _ridges_for(sample: Sample, label: str) -> dict[str, Ridge]:
    is_cheap = min(sample.x.shape) <= _COSTLY_SIDE
    return {name: r for name, r in _RIDGES[label].items() if is_cheap or r.weighting != "equal"}


def _ridges(
    sample: Sample,
    data: Data,
    folds: Sequence[Fold],
    ridges: dict[str, Ridge],
    label: str,
    scale: Scale | None,
) -> Iterator[Candidate]:
    fits = _ridge_fits(sample.with_features(data.x), data, folds, list(ridges.values()))
    for name, ridge in ridges.items():
        rule, scores, parts = fits[ridge]
        signal = SUBTYPES if ridge.form == "kernel" else MANY
        prior = _classical_prior(sample) if ridge.form == "tuned" else 1.0
        yield Candidate(f"{name}, {label}", signal, Member(scale, rule), scores, parts, prior)


def _ridge_fits(
    sample: Sample, data: Data, folds: Sequence[Fold], ridges: list[Ridge]
) -> dict[Ridge, RidgeFit]:
    """All share their work, unless there are more rows than a kernel can refer to."""
    kernels = [ridge for ridge in ridges if ridge.form == "kernel"]
    if len(sample) <= MOST_REFERENCE_ROWS or not kernels:
        return dict(zip(ridges, fit_ridges(data, folds, ridges), strict=True))
    fits = _ridge_fits(sample, data, folds, [ridge for ridge in ridges if ridge not in kernels])
    held_out = held_out_scores(partial(_thinned_scores, kernels), sample, folds, len(kernels))
    for ridge, fit, scores in zip(kernels, _thinned_fits(kernels, sample), held_out, strict=True):
        fits[ridge] = fit._replace(held_out=scores)
    return fits


def _thinned_fits(ridges: list[Ridge], sample: Sample) -> list[RidgeFit]:
    rows = reference_rows(sample)
    return fit_ridges(Data(sample.x.detach(rows), sample.y[rows]), [], ridges)


def _thinned_scores(ridges: list[Ridge], training: Sample, test: Rows) -> FloatArray:
    return np.stack([fit.rule.log_scores(test.x) for fit in _thinned_fits(ridges, training)])


def _by_row_summaries(
    sample: Sample, folds: Sequence[Fold], shape: RowShape, summaries: FloatArray
) -> Iterator[Candidate]:
    for signal, (start, stop) in _ROW_SUMMARIES.items():
        rows = sample.with_features(Matrix(summaries[:, start:stop]))
        if rows.moments.total_variance.max() > 1e-20:
            scale = replace(shape, start=start, stop=stop)
            yield _specialist(f"Row {signal}", signal, Linear(), rows, folds, scale)


def _centroids(sample: Sample, folds: Sequence[Fold], batch: IntArray | None) -> Candidate:
    method, scores = against_noise(sample), None
    rule = method.fit(sample)
    # Refits would spend their time in aligning batches, or on small data in Python.
    if folds and (batch is not None or sample.x.size < THREADED_CELLS):
        scores = scores_in_folds(method, _data(sample.x, sample.y, batch), folds)
    held_out = _completed(scores, method, sample, folds)
    member = Member(None, rule, sees_all_features=True)
    return Candidate(_CENTROIDS, FEW, member, held_out, method.importance(rule, sample))


def _specialist(
    name: str,
    signal: str,
    method: Method[Any],
    sample: Sample,
    folds: Sequence[Fold],
    scale: Scale | None = None,
) -> Candidate:
    rule = method.fit(sample)
    scores = None
    if folds and sample.groups is None and method.loo_is_quick(sample, rule):
        scores = method.loo_shortcut(sample, rule)
    elif folds:
        scores = method.fold_shortcut(sample, rule, folds)
    scores = _completed(scores, method, sample, folds)
    member = Member(scale, rule, is_gaussian=True)
    return Candidate(name, signal, member, member.compressed(scores), prior=_SPECIALIST)


def _completed(
    scores: FloatArray | None, method: Method[Any], sample: Sample, folds: Sequence[Fold]
) -> FloatArray:
    """Rows that have no closed form take the scores of their fold's refit."""
    if scores is None:
        return method.refitted(sample, folds)
    pending = np.isnan(scores.sum(axis=1))
    needed = [fold for fold in folds if pending[fold.test].any()]
    scores[pending] = method.refitted(sample, needed)[pending]
    return scores
