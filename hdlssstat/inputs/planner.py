"""The one place that chooses a procedure's stages and puts them in order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlssstat.errors import OptionError
from hdlssstat.inputs.arguments import choice, probability, suggestion, whole
from hdlssstat.inputs.design import Design
from hdlssstat.inputs.naming import counted, label_text, listing, quoted
from hdlssstat.methods.auto.ensemble import Ensemble
from hdlssstat.methods.panel import Panel
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.postprocess.calibration import AddCovariates, Calibrate
from hdlssstat.postprocess.cutoff import GivenCutoff, SetCutoff
from hdlssstat.postprocess.offsets import OffsetBatches
from hdlssstat.preprocess.batches import AlignBatches
from hdlssstat.preprocess.count_gaps import ImputeCounts
from hdlssstat.preprocess.foreign import ForeignStep
from hdlssstat.preprocess.impute import Impute, ImputeWithDraws
from hdlssstat.preprocess.libraries import ScaleLibraries
from hdlssstat.preprocess.log import Log
from hdlssstat.preprocess.panel import SIZES, SelectPanel
from hdlssstat.preprocess.pca import PrincipalComponents
from hdlssstat.preprocess.profile import Profile
from hdlssstat.preprocess.reads import Form
from hdlssstat.preprocess.screen import Screen
from hdlssstat.preprocess.standardize import Standardize
from hdlssstat.preprocess.thinning import Thin, ThinTraining
from hdlssstat.procedure.contract import Adjuster, Method
from hdlssstat.procedure.estimators import Naming
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Step

_PLAIN: dict[str, Callable[[], Step]] = {"log": Log, "standardize": Standardize}
_COUNTED: dict[str, Callable[[int], Step]] = {"screen": Screen, "pca": PrincipalComponents}
_WORDS = ["counts", *_PLAIN, *_COUNTED]
# A panel of counts gives one place in so many to reference features, by which depth is measured.
_PLACES_PER_REFERENCE = 10


@dataclass(frozen=True)
class Choices:
    """What the shared options ask for, once checked."""

    is_inferred: bool  # whether `preprocess` is left to the profile
    counts: bool
    log: bool
    steps: tuple[Step, ...]
    imputes: bool
    aligns: bool
    has_panel: bool
    panel_size: int | None  # None is chosen by cross-validation
    include: BoolArray | None  # for each feature: whether the panel must hold it
    calibrate: bool | None  # None is left to the method
    has_covariates: bool
    cutoff: Adjuster | None

    @classmethod
    def read(cls, options: Mapping[str, Any], design: Design) -> Choices:
        preprocess, size = options["preprocess"], options["max_features"]
        is_inferred = isinstance(preprocess, str) and preprocess == "auto"
        is_list = isinstance(preprocess, list | tuple) and not _is_counted(preprocess)
        items = [] if is_inferred or preprocess is None else [preprocess]
        items = list(preprocess) if is_list else items
        counts, log = _take_first(items, "counts"), _take_first(items, "log")
        if isinstance(size, str):
            choice("max_features", size, ["auto"])
        size = None if isinstance(size, str | None) else whole("max_features", size)
        steps = tuple(_step(item, design.naming) for item in items)
        return cls(
            is_inferred=is_inferred,
            counts=counts,
            log=log,
            steps=steps,
            imputes=design.missing == "impute",
            aligns=design.batches is not None,
            has_panel=design.has_panel,
            panel_size=size,
            include=_included(options["include"], design, size, steps),
            calibrate=_is_calibrated(options["calibrate"], design),
            has_covariates=design.covariates is not None,
            cutoff=_cutoff(options, design),
        )


def plan(
    profile: Callable[[], Profile], choices: Choices, method: Method[Any] | None
) -> Procedure[Any]:
    """The stages around a method. Only the default method, None, has any inferred for it."""
    found = profile() if choices.counts or (choices.is_inferred and method is None) else Profile()
    size, references = choices.panel_size, None
    form, is_scaled = _reads(found, choices)
    is_thinned = form is not None and (found.form is not None or found.is_whole)
    if is_scaled and choices.has_panel:
        references = max(1, (size or 0) // _PLACES_PER_REFERENCE)
        size = size and size - references
        if size and choices.include is not None and choices.include.sum() > size:
            raise OptionError(
                f"A panel of counts gives {references} of its places to reference features, which "
                "leaves too few for `include`. Raise `max_features`."
            )
    impute: Step = ImputeCounts(form) if form and is_thinned else ImputeWithDraws()
    thin = ThinTraining if choices.has_panel else Thin
    mixing = next((k for k, step in enumerate(choices.steps) if step.mixes), len(choices.steps))
    steps, mix = choices.steps, choices.steps[:0]
    if choices.has_panel:
        # Draws would make the panel need every feature, and so would a mixture made before it.
        impute, steps, mix = Impute(size or int(SIZES[-1])), steps[:mixing], steps[mixing:]
    last = method or (Panel(size) if choices.has_panel else Ensemble())
    own_panel = last.for_panel(size, choices.include) if choices.has_panel and not mix else None
    return Procedure(
        impute=impute if choices.imputes else None,
        thin=thin(form) if form and is_thinned else None,
        normalise=ScaleLibraries(form, references) if form and is_scaled else None,
        log=Log() if choices.log else None,
        align=AlignBatches() if choices.aligns else None,
        steps=steps,
        select=SelectPanel(size, choices.include) if choices.has_panel and not own_panel else None,
        mix=mix,
        method=own_panel or last,
        offset=OffsetBatches() if choices.aligns else None,
        calibrate=_calibration(choices, last),
        cutoff=choices.cutoff,
        inferred=found.name if choices.is_inferred and method is None else None,
    )


def _reads(found: Profile, choices: Choices) -> tuple[Form | None, bool]:
    """The form of the reads whose depth can be removed, and whether they still need scaling."""
    form = found.form or (Form() if choices.counts else None)
    if form is None or (form.is_normalised and (choices.has_panel or not choices.counts)):
        return form, False
    # One count cannot be told from its depth, nor a few logarithms from their row's pseudocount.
    if choices.has_panel and (choices.panel_size == 1 or form.pseudocount is None):
        if choices.counts:
            raise OptionError('"counts" needs raw counts, and a panel of at least 2 features.')
        return None, False
    return form, True


def _take_first(items: list[Any], word: str) -> bool:
    """Whether a list starts with a word, which it then loses."""
    is_first = bool(items) and isinstance(items[0], str) and items[0] == word
    del items[:is_first]
    return is_first


def _included(
    include: Any, design: Design, size: int | None, steps: tuple[Step, ...]
) -> BoolArray | None:
    wanted: list[Any] = (
        [] if include is None else [include] if np.isscalar(include) else list(include)
    )
    if not wanted:
        return None
    if not design.has_panel:
        raise OptionError("`include` names features of a panel. Give `max_features` too.")
    if any(step.selects and not step.mixes for step in steps):
        raise OptionError(
            "A screen could drop a feature that `include` names. Leave the screen out: a panel "
            "screens by itself."
        )
    names, wanted = design.features.index.map(label_text), [label_text(name) for name in wanted]
    for name in wanted:
        if name not in names:
            raise OptionError(
                f"`include` names {quoted(name)}, which is not a feature.{suggestion(name, names)}"
            )
    is_held = np.asarray(names.isin(wanted))
    if size is not None and is_held.sum() > size:
        raise OptionError(
            f"`include` names {counted(int(is_held.sum()), 'feature')}, and they count towards "
            f"`max_features`, which is {size}. Raise it."
        )
    return is_held


def _calibration(choices: Choices, method: Method[Any]) -> Adjuster | None:
    if choices.calibrate is False:
        return None
    is_textbook = choices.calibrate is None and not choices.has_panel
    is_textbook &= not any(step.selects for step in choices.steps)
    if choices.has_covariates and method.fits_covariates and is_textbook:
        return AddCovariates()
    return Calibrate(always=bool(choices.calibrate) or choices.has_covariates)


def _is_calibrated(calibrate: Any, design: Design) -> bool | None:
    is_auto = isinstance(calibrate, str) and calibrate == "auto"
    if not (is_auto or isinstance(calibrate, bool | np.bool_)):
        raise OptionError(f'`calibrate` must be "auto", True or False, not {calibrate!r}.')
    if design.covariates is not None and not calibrate:
        raise OptionError(
            "`covariates` join the features' held-out scores in the calibration, so they cannot "
            "go with calibrate=False. Leave out one or the other."
        )
    return None if is_auto else bool(calibrate)


def given_cutoff(cutoff: Any, design: Design) -> GivenCutoff:
    risks = tuple(probability("cutoff", risk) for risk in np.ravel(cutoff).tolist())
    if not (len(risks) == 1 or (len(risks) == 2 and risks[0] < risks[1])):
        raise OptionError(
            f"`cutoff` must be one risk, or a lower and a higher one, not {cutoff!r}."
        )
    return GivenCutoff(_positive("cutoff", design), risks)


def _cutoff(options: Mapping[str, Any], design: Design) -> Adjuster | None:
    measures = [name for name in ("sensitivity", "specificity") if options[name] is not None]
    confidence = options["confidence"]
    if measures and options["cutoff"] is not None:
        raise OptionError(f"`{measures[0]}` and `cutoff` both set the cut-off. Give one of them.")
    if confidence is not None and not measures:
        raise OptionError("`confidence` is in a target. Give `sensitivity` or `specificity` too.")
    if not measures:
        return None if options["cutoff"] is None else given_cutoff(options["cutoff"], design)
    return SetCutoff(
        _positive(measures[0], design),
        {name: probability(name, options[name]) for name in measures},
        None if confidence is None else probability("confidence", confidence),
    )


def _positive(option: str, design: Design) -> str:
    """The class that a cut-off is for."""
    if design.positive is None:
        classes = listing(design.labels.classes, 10)
        raise OptionError(f"`{option}` needs `positive`: which of {classes} the test is for.")
    if design.costs is not None:
        raise OptionError(f"`{option}` and `costs` both decide the calls. Give one of them.")
    return design.labels.texts[design.positive]


def _is_counted(item: Any) -> bool:
    """Whether an item is a pair of a name and a number. R's c("pca", 5) sends "5"."""
    if not (isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str)):
        return False
    return item[0] in _COUNTED or isinstance(item[1], int | float)


def _step(item: Any, naming: Naming) -> Step:
    if hasattr(item, "fit") and hasattr(item, "transform") and not isinstance(item, type):
        return ForeignStep(item, naming)
    if isinstance(item, str) and item == "counts":
        raise OptionError('The step "counts" needs raw counts, so it must come first.')
    if isinstance(item, str) and item in _PLAIN:
        return _PLAIN[item]()
    if _is_counted(item) and item[0] in _COUNTED:
        name, count = item
        is_digits = isinstance(count, str) and count.isdecimal()
        return _COUNTED[name](whole(name, int(count) if is_digits else count))
    word = item[0] if _is_counted(item) else item
    known = (f'("{name}", n)' if name in _COUNTED else f'"{name}"' for name in _WORDS)
    is_misspelt = isinstance(word, str) and word not in _WORDS
    raise OptionError(
        f"`preprocess` has {item!r}, which is not a step."
        + (suggestion(word, _WORDS) if is_misspelt else "")
        + f" The steps are {', '.join(known)} and scikit-learn transformers, such as "
        "RobustScaler()."
    )
