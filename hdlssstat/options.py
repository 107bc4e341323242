"""The options that every method takes, declared once.

The models, `fit`, `compare`, the command line and the scikit-learn classifiers all read them from
here. Nothing heavy is imported, so that the command line can show its help at once.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict, get_type_hints


@dataclass(frozen=True)
class Option:
    """An option's default, and what the command line says of it."""

    default: Any
    help: str
    metavar: str
    per_row: bool = False  # it has a value for each row, and so may name a column of the data


class SharedOptions(TypedDict, total=False):
    """The keywords that `Model` describes."""

    priors: Annotated[
        Any,
        Option(None, "'equal', or as in A=0.2,B=0.8. By default the classes' shares.", "PRIORS"),
    ]
    costs: Annotated[Any, Option(None, "The cost of missing each class, as in A=1,B=5.", "COSTS")]
    missing: Annotated[
        Literal["raise", "drop", "impute"],
        Option(
            "raise",
            "Stop at a missing value (the default), drop its sample, or fill it in.",
            "raise|drop|impute",
        ),
    ]
    preprocess: Annotated[
        Any,
        Option("auto", "Steps redone in every fold, as in log,screen=500; or 'none'.", "STEPS"),
    ]
    max_features: Annotated[
        int | Literal["auto"] | None,
        Option(None, "Use a panel of at most this many features; 'auto' chooses.", "N|auto"),
    ]
    include: Annotated[Any, Option(None, "Features that the panel must hold, as in A,B.", "NAMES")]
    positive: Annotated[Any, Option(None, "The class that the test is for.", "CLASS")]
    sensitivity: Annotated[
        float | None, Option(None, "Set a cut-off to find this share of the positives.", "SHARE")
    ]
    specificity: Annotated[
        float | None, Option(None, "Set a cut-off to clear this share of the others.", "SHARE")
    ]
    confidence: Annotated[
        float | None, Option(None, "Meet those targets in this share of studies.", "SHARE")
    ]
    cutoff: Annotated[
        Any, Option(None, "Call positive from this risk; or LOW,HIGH for a grey zone.", "RISK")
    ]
    calibrate: Annotated[
        bool | Literal["auto"],
        Option(
            "auto",
            "Calibrate the posteriors; by default unless the rule is an untuned textbook one.",
            "true|false",
        ),
    ]
    groups: Annotated[
        Any,
        Option(
            None,
            "Samples that share a value here stay in one fold; 'none' if all are independent.",
            "COLUMN",
            True,
        ),
    ]
    batch: Annotated[Any, Option(None, "The run, plate or site of each sample.", "COLUMN", True)]
    covariates: Annotated[
        Any,
        Option(None, "Columns such as age,stage that are always in the model.", "COLUMNS", True),
    ]
    seed: Annotated[int, Option(0, "Fixes the folds; 0 by default.", "N")]
    n_jobs: Annotated[int, Option(1, "Parallel workers; 1 by default, -1 for every core.", "N")]


SHARED_OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(SharedOptions, include_extras=True).items()
}
DEFAULTS = {name: option.default for name, option in SHARED_OPTIONS.items()}
PER_ROW = [name for name, option in SHARED_OPTIONS.items() if option.per_row]
