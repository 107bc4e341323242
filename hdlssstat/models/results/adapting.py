"""A new locked model from an old one: for another site, another population or another cut-off."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.assessment.paired import REVERSED
from hdlssstat.errors import AbsentFeatureWarning, DataError, OptionError, UndefinedError
from hdlssstat.inputs.design import Adaptation, Site
from hdlssstat.inputs.labels import read_priors
from hdlssstat.inputs.matching import aligned
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.inputs.newdata import NewRows
from hdlssstat.inputs.planner import given_cutoff
from hdlssstat.methods.site import LEAST_ROWS, SiteLines, at_site
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.training import Training, TrainingData, needed
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.postprocess.shifts import Shift
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.procedure import Fitted
from hdlssstat.procedure.rows import Rows
from hdlssstat.stats.gaps import missing_shares
from hdlssstat.stats.intervals import Intervals
from hdlssstat.stats.overlap import training_hashes
from hdlssstat.summary import Summary

# Priors are typed with few digits.
_SAME_MIX = 0.02


class Request(NamedTuple):
    """The arguments of `Results.adapt`."""

    rows: Any
    labels: Any
    mix: Any
    name: Any
    priors: Any
    cutoff: Any
    positive: Any


def adapted(locked: Locked[Any], training: Training | TrainingData, given: Request) -> Locked[Any]:
    rows = given.rows
    if rows is None and any(each is not None for each in (given.labels, given.mix, given.name)):
        raise OptionError("`labels`, `mix` and `name` describe a site's rows. Pass the rows too.")
    if rows is None and given.priors is None and given.cutoff is None:
        raise OptionError("Give a site's rows, or `priors`, or a `cutoff`.")
    earlier = locked.design.adaptation or Adaptation(locked.digest)
    new = Locked(replace(locked.design, adaptation=earlier), locked.procedure, locked.fitted)
    if given.positive is not None or given.cutoff is not None:
        new = _with_positive(new, given.positive, given.cutoff)
    if rows is not None:
        new = _for_site(new, training, given)
    if given.cutoff is not None:
        aim = given_cutoff(given.cutoff, new.design)
        fitted = replace(new.fitted, cutoff=aim.among(new.design.labels.texts))
        new = Locked(new.design, replace(new.procedure, cutoff=aim), fitted)
    if given.priors is not None:
        new = _for_population(new, given.priors)
    return new


def _with_positive(locked: Locked[Any], label: Any, cutoff: Any) -> Locked[Any]:
    labels, own = locked.design.labels, locked.design.positive
    positive = labels.positive(own) if label is None else labels.require("positive", label)
    if locked.cutoff is not None and cutoff is None and positive != own:
        raise OptionError("The model's cut-off is for another `positive` class. Give a `cutoff`.")
    return replace(locked, design=replace(locked.design, positive=positive))


def _for_site(
    locked: Locked[Any], training: Training | TrainingData, given: Request
) -> Locked[Any]:
    design, reference = locked.design, needed(training.reference)
    if len(locked.procedure.method.measured(locked.fitted.rule)) == 0:
        raise UndefinedError("The model uses no features, so it has none to adapt to a site.")
    found = NewRows.read(replace(design, covariates=None), given.rows, locked.required, {})
    y = _known_classes(locked, found, given.labels, given.mix)
    # Without a stated mix, a row whose class is not known could be of any.
    is_used = (y >= 0) | (given.mix is not None)
    if training.gap_limits is not None:
        shares = missing_shares(found.rows.x, needed(training.weights), locked.required)
        is_used &= training.gap_limits.exceeded(shares) == 0
    used, y = found.rows.take(np.flatnonzero(is_used)), y[is_used]
    if len(y) < LEAST_ROWS:
        raise DataError(
            f"Adapting needs at least {LEAST_ROWS} reference rows, each with its values and a "
            f"label or a stated `mix`, and there {'is' if len(y) == 1 else 'are'} {len(y)}."
        )
    labelled, usual = (
        np.bincount(y[y >= 0], minlength=len(design.counts)),
        design.counts / design.counts.sum(),
    )
    stated = usual if given.mix is None else _stated_mix(locked, given.mix)
    mix = (labelled + np.count_nonzero(y < 0) * stated) / len(y)
    if reference.effects is None and not np.allclose(mix, usual):
        raise UndefinedError(
            "This model's file does not say how the classes differ, so it can be adapted only with "
            'mix="training". Fit the model again from the data.'
        )
    site = Site(
        name=None if given.name is None else label_text(given.name),
        n_rows=len(y),
        n_labelled=int(labelled.sum()),
        mix=mix,
        row_hashes=training_hashes(
            Matrix(found.table.values, np.flatnonzero(found.usable)[is_used])
        ),
        units=training.units and training.units.at_site(used.x),
    )
    fitted = at_site(locked.fitted, reference, used, mix, usual, float(np.mean(y >= 0)))
    _refuse_reversed(fitted, used.take(np.flatnonzero(y >= 0)), y[y >= 0])
    if len(unseen := locked.features[needed(cast(SiteLines, fitted.site).unseen)]):
        warnings.warn(
            f"The reference rows lack {counted(len(unseen), 'feature')} ({listing(unseen)}), or "
            "all have one value there. The adapted model ignores such a feature as far as the site "
            "differs. Adapt on rows in which it was measured.",
            AbsentFeatureWarning,
            stacklevel=4,  # the line that called `adapt`
        )
    adaptation = replace(needed(design.adaptation), site=site)
    return Locked(replace(design, adaptation=adaptation), locked.procedure, fitted)


def _refuse_reversed(fitted: Fitted[Any], rows: Rows, y: IntArray) -> None:
    """Adapting keeps the order of each feature's values, so it cannot turn a scale round."""
    if len(np.unique(y)) < 2:
        return
    scores = Prediction.of(fitted.rule.log_scores(fitted.prepare(rows).x)).log_posterior
    area = Intervals(None, 1, REVERSED).auc(y, scores[None], None)
    if area.upper < 0.5:
        raise DataError(
            f"The model ranks the reference rows the wrong way round: their AUC is "
            f"{area.estimate:.3f}. Check their labels. If the site's values fall as the amounts "
            "rise, as Ct values do, change their sign first."
        )


def _known_classes(locked: Locked[Any], found: NewRows, labels: Any, mix: Any) -> np.ndarray:
    """Each usable row's class, or -1."""
    y = np.full(len(found.usable), -1)
    if labels is None and mix is None:
        raise OptionError(
            "A site's own difference cannot be told from a different mix of classes. Give the "
            'rows\' `labels`, or their `mix`, such as {"case": 0.1, "control": 0.9} or "training".'
        )
    if labels is not None:
        values = aligned(
            [labels] * len(y) if np.isscalar(labels) else labels, found.table, "labels"
        )
        is_known = np.asarray(pd.notna(values.array))
        y[is_known] = locked.design.labels.encode(values[is_known])
    return y[found.usable]


def _stated_mix(locked: Locked[Any], mix: Any) -> FloatArray:
    design = locked.design
    if isinstance(mix, str) and mix == "training":
        return design.counts / design.counts.sum()
    shares = np.full(len(design.counts), np.nan)
    if hasattr(mix, "items"):
        # A class that is not named is absent.
        shares[:] = 0
        for label, share in mix.items():
            shares[design.labels.require("mix", label)] = pd.to_numeric(share, errors="coerce")
    if not ((shares >= 0).all() and abs(shares.sum() - 1) < 0.01):
        raise OptionError(
            f'`mix` must be "training", or give each class a share by name, adding up to 1, '
            f"not {mix!r}."
        )
    return shares / shares.sum()


def _for_population(locked: Locked[Any], priors: Any) -> Locked[Any]:
    """By Bayes' rule. A cut-off that was set for a target moves with the risks, to keep it."""
    design, fitted, cutoff = locked.design, locked.fitted, locked.cutoff
    prior = read_priors(priors, design.labels, design.counts)
    values = np.log(prior / design.prior) + (
        0 if locked.restated is None else locked.restated.values
    )
    if cutoff is not None and cutoff.positive is not None and locked.aim is not None:
        if np.ptp(np.delete(np.log(prior / design.prior), cutoff.positive)) > _SAME_MIX:
            raise OptionError(
                "These `priors` change the mix of the other classes, so no cut-off would keep the "
                "model's calls and its target. Give a `cutoff` too, or fit with these priors."
            )
        before, after = special.logit([design.prior[cutoff.positive], prior[cutoff.positive]])
        cutoff = cutoff.moved(after - before)
    return Locked(
        replace(design, prior=prior, priors_given=True),
        locked.procedure,
        replace(fitted, restate=Shift(values), cutoff=cutoff),
    )


def describe(locked: Locked[Any]) -> list[str]:
    """What an adapted model was adapted on, in words."""
    design = locked.design
    if design.adaptation is None:
        return []
    site, found = design.adaptation.site, []
    if site is not None:
        mix = ", ".join(
            f"{k} = {share:.3g}" for k, share in zip(design.labels.texts, site.mix, strict=True)
        )
        found.append(
            f"It was adapted to {'a new site' if site.name is None else repr(site.name)} on "
            f"{counted(site.n_rows, 'reference row')}, {site.n_labelled:,} of them labelled, whose "
            f"mix of classes was taken as {mix}."
        )
    if locked.restated is not None:
        pairs = (f"{k} = {p:.3g}" for k, p in zip(design.labels.texts, design.prior, strict=True))
        found.append(f"Its risks are restated for the priors {', '.join(pairs)}.")
    origin = design.adaptation.original[:16]
    return [f"This model was adapted from the one whose hash starts {origin}.", *found]


def adapted_summary(locked: Locked[Any], original: Summary) -> Summary:
    """The original's formula is left out, lest it be applied."""
    blocks = tuple(
        replace(block, title=f"{block.title} (before adaptation)" if block.title else block.title)
        for block in original.blocks
        if block.role != "formula"
    )
    first = (
        *describe(locked),
        "All that follows, but for the last note, describes the model before it was adapted. To "
        "see how this one does, `evaluate` it on other rows than those it was adapted on.",
    )
    # Its own decision comes last, so that the first lines still point to the right notes.
    notes = (*original.notes, f"As adapted: {locked.decision}")
    return Summary(f"{original.title}, adapted", blocks, notes, (*first, *original.lead))
