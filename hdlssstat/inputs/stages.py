"""The options that put steps before a method and adjusters after it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from hdlssstat.errors import OptionError
from hdlssstat.inputs.arguments import choice, probability, suggestion, whole
from hdlssstat.inputs.design import Design
from hdlssstat.inputs.naming import listing
from hdlssstat.postprocess.calibration import Calibrate
from hdlssstat.postprocess.cutoff import SetCutoff
from hdlssstat.postprocess.offsets import OffsetBatches
from hdlssstat.preprocess.batches import AlignBatches
from hdlssstat.preprocess.count_gaps import ImputeCounts
from hdlssstat.preprocess.counts import Counts, refuse_depth_in_one_feature
from hdlssstat.preprocess.foreign import ForeignStep
from hdlssstat.preprocess.impute import Impute
from hdlssstat.preprocess.log import Log
from hdlssstat.preprocess.panel import SelectPanel
from hdlssstat.preprocess.pca import PrincipalComponents
from hdlssstat.preprocess.screen import Screen
from hdlssstat.preprocess.standardize import Standardize
from hdlssstat.procedure.contract import Adjuster
from hdlssstat.procedure.estimators import Naming
from hdlssstat.procedure.sample import Sample, Step

_PLAIN: dict[str, Callable[[], Step]] = {"log": Log, "counts": Counts, "standardize": Standardize}
_COUNTED: dict[str, Callable[[int], Step]] = {"screen": Screen, "pca": PrincipalComponents}


def read_steps(
    preprocess: Any, design: Design, sample: Sample, panel_size: int | None, is_default: bool
) -> tuple[Step, ...]:
    """Imputation, then the steps of `preprocess`. Batches are aligned before any selection."""
    steps: list[Step] = []
    if isinstance(preprocess, str) and preprocess == "auto":
        steps = [Counts(if_recognised=True)] if is_default else []
    elif preprocess is not None:
        is_list = isinstance(preprocess, list | tuple) and not _is_counted(preprocess)
        steps = [_step(item, design.naming) for item in (preprocess if is_list else [preprocess])]
    if any(isinstance(step, Counts) for step in steps[1:]):
        raise OptionError('The step "counts" needs raw counts, so it must come first.')
    if design.batches is not None:
        normalising = takewhile(lambda step: isinstance(step, Counts | Log), steps)
        steps.insert(len(list(normalising)), AlignBatches())
    if design.has_panel:
        steps = _with_panel(steps, sample, panel_size, is_default)
    if design.missing == "impute":
        first = steps[0] if steps else None
        plain = Impute(may_draw=not design.has_panel)
        steps.insert(0, ImputeCounts(first) if isinstance(first, Counts) else plain)
    return tuple(steps)


def read_panel_size(size: Any) -> int | None:
    """None for "auto", and for no panel."""
    if isinstance(size, str):
        choice("max_features", size, ["auto"])
        return None
    return None if size is None else whole("max_features", size)


def _with_panel(
    steps: list[Step], sample: Sample, size: int | None, is_default: bool
) -> list[Step]:
    """The panel is picked before any step that needs other features to compute one.

    So counts are scaled by the panel's own total. The default method otherwise picks for itself.
    """
    if steps and isinstance(steps[0], Counts):
        counts, rest = steps[0], steps[1:]
        if size == 1:
            if counts.if_recognised:
                refuse_depth_in_one_feature(sample)
                return _with_panel(rest, sample, size, is_default)
            raise OptionError('"counts" needs a panel of at least 2 features, to compare them.')
        only_counts = is_default and counts.if_recognised
        return [SelectPanel(size, counts, only_counts), replace(counts, may_thin=False), *rest]
    by_column = Log | AlignBatches | Standardize | Screen
    place = len(list(takewhile(lambda step: isinstance(step, by_column), steps)))
    if is_default and place == len(steps):
        return steps
    return [*steps[:place], SelectPanel(size), *steps[place:]]


def read_adjusters(options: Mapping[str, Any], design: Design) -> tuple[Adjuster, ...]:
    calibrate = options["calibrate"]
    is_auto = isinstance(calibrate, str) and calibrate == "auto"
    if not (is_auto or isinstance(calibrate, bool | np.bool_)):
        raise OptionError(f'`calibrate` must be "auto", True or False, not {calibrate!r}.')
    if design.covariates is not None and not calibrate:
        raise OptionError(
            "`covariates` join the features' held-out scores in the calibration, so they cannot "
            "go with calibrate=False. Leave out one or the other."
        )
    adjusters: list[Adjuster] = [] if design.batches is None else [OffsetBatches()]
    if calibrate:
        adjusters.append(Calibrate(always=not is_auto or design.covariates is not None))
    return (*adjusters, *_cutoff(options, design))


def _cutoff(options: Mapping[str, Any], design: Design) -> list[Adjuster]:
    measures = [name for name in ("sensitivity", "specificity") if options[name] is not None]
    if not measures:
        return []
    if len(measures) > 1:
        raise OptionError("One cut-off fixes both. Give `sensitivity` or `specificity`.")
    if design.positive is None:
        classes = listing(design.labels.classes, 10)
        raise OptionError(f"`{measures[0]}` needs `positive`: which of {classes} the test is for.")
    if design.costs is not None:
        raise OptionError(f"`{measures[0]}` and `costs` both decide the calls. Give one of them.")
    target = probability(measures[0], options[measures[0]])
    return [SetCutoff(design.labels.texts[design.positive], measures[0], target)]


def _is_counted(item: Any) -> bool:
    """Whether an item is a pair of a name and a number. R's c("pca", 5) sends "5"."""
    if not (isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str)):
        return False
    return item[0] in _COUNTED or isinstance(item[1], int | float)


def _step(item: Any, naming: Naming) -> Step:
    if hasattr(item, "fit") and hasattr(item, "transform") and not isinstance(item, type):
        return ForeignStep(item, naming)
    if isinstance(item, str) and item in _PLAIN:
        return _PLAIN[item]()
    if _is_counted(item) and item[0] in _COUNTED:
        name, count = item
        is_digits = isinstance(count, str) and count.isdecimal()
        return _COUNTED[name](whole(name, int(count) if is_digits else count))
    word = item[0] if _is_counted(item) else item
    known = [*(f'"{name}"' for name in _PLAIN), *(f'("{name}", n)' for name in _COUNTED)]
    is_misspelt = isinstance(word, str) and word not in _PLAIN | _COUNTED
    raise OptionError(
        f"`preprocess` has {item!r}, which is not a step."
        + (suggestion(word, _PLAIN | _COUNTED) if is_misspelt else "")
        + f" The steps are {', '.join(known)} and scikit-learn transformers, such as "
        "RobustScaler()."
    )
