"""The options that put steps before a method and adjusters after it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hdlssstat.errors import OptionError
from hdlssstat.inputs.arguments import suggestion, whole
from hdlssstat.postprocess.calibration import Calibrate
from hdlssstat.preprocess.foreign import ForeignStep
from hdlssstat.preprocess.log import Log
from hdlssstat.preprocess.pca import PrincipalComponents
from hdlssstat.preprocess.screen import Screen
from hdlssstat.preprocess.standardize import Standardize
from hdlssstat.procedure.contract import Adjuster
from hdlssstat.procedure.estimators import Naming
from hdlssstat.procedure.sample import Step

_PLAIN: dict[str, Callable[[], Step]] = {"log": Log, "standardize": Standardize}
_COUNTED: dict[str, Callable[[int], Step]] = {"screen": Screen, "pca": PrincipalComponents}


def read_steps(preprocess: Any, naming: Naming) -> tuple[Step, ...]:
    """The steps of a list, or one step given alone."""
    if preprocess is None:
        return ()
    is_list = isinstance(preprocess, list | tuple) and not _is_counted(preprocess)
    return tuple(_step(item, naming) for item in (preprocess if is_list else [preprocess]))


def read_adjusters(options: Mapping[str, Any]) -> tuple[Adjuster, ...]:
    calibrate = options["calibrate"]
    if isinstance(calibrate, str) and calibrate == "auto":
        return (Calibrate(always=False),)
    if not isinstance(calibrate, bool | np.bool_):
        raise OptionError(f'`calibrate` must be "auto", True or False, not {calibrate!r}.')
    return (Calibrate(always=True),) if calibrate else ()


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
