"""What a method or an adjuster must provide for resampling, summaries and saving to work with it.

Steps, the third kind of stage, are defined beside the sample that they prepare.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Program, Term
from hdlssstat.procedure.folds import Fold, inner_folds, training_counts
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample

# A fit to fewer cells spends its time in Python, where threads only wait for each other.
THREADED_CELLS = 300_000
SUMMARY_FOLDS = 10


class Rule(Protocol):
    """A fitted classifier: a frozen record of arrays."""

    @property
    def columns(self) -> IntArray:
        """The features that the scores depend on, in order."""

    def log_scores(self, x: Matrix) -> FloatArray:
        """Log posteriors up to a constant in each row: (rows, classes)."""


RuleT = TypeVar("RuleT", bound=Rule)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Log scores of the training rows from inner folds. A row in no fold is NaN."""

    scores: FloatArray  # (rows, classes)
    counts: FloatArray  # (classes,): their mean sizes in the fits that gave the scores
    is_bounded: bool = False  # whether even a far row's scores stay within the usual range
    is_calibrated: bool = False  # whether they are nearly log posteriors already, as a pool's are
    slopes: FloatArray | None = None  # (covariates, classes), of a rule that `fits_covariates`
    # Of a tuned method: the scores under the tuning that some of the rows would choose.
    retuned: Callable[[BoolArray], FloatArray] | None = None
    is_heeded: BoolArray | bool = True  # the rows that an adjuster may learn from

    def usable(self, sample: Sample) -> BoolArray:
        """Of those, the rows that were held out of a fit that still had their class."""
        return np.isfinite(self.scores[np.arange(len(sample)), sample.y]) & self.is_heeded


class Method(ABC, Generic[RuleT]):
    """A classifier's options, as a frozen record, and the way to fit it."""

    # Whether its users expect leave-one-out error, as MASS and SAS give it.
    is_classical: ClassVar[bool] = False

    @abstractmethod
    def fit(self, sample: Sample) -> RuleT:
        """Learn a rule from the sample, and from nothing else."""

    @property
    def is_tuned(self) -> bool:
        """Whether `fit` runs a cross-validation of its own."""
        return False

    @property
    def selects(self) -> bool:
        """Whether `fit` picks out features."""
        return False

    @property
    def calls_user_code(self) -> bool:
        """Whether an option is a function or an estimator."""
        return False

    @property
    def fits_covariates(self) -> bool:
        """Whether the rule, given in full, has its own effects for any covariates."""
        return False

    def for_panel(self, size: int | None, include: BoolArray | None) -> Method[RuleT] | None:
        """The method that picks such a panel by itself; None if a step must pick it first."""
        return None

    def gains_from_threads(self, rows: int, features: int) -> bool:
        """Whether refits to data of this shape are quicker side by side."""
        return features > rows and rows * features >= THREADED_CELLS

    def needs_calibration(self, sample: Sample) -> bool:
        """False for a rule that is given in full, whose posteriors are then the textbook's."""
        return True

    def selected(self, rule: RuleT) -> IntArray:
        """The features that a rule rests on; strongest first, if the method `selects`."""
        return rule.columns

    def reselected(self, rule: RuleT, half: Sample) -> IntArray:
        """The features that it selects from half of the rows that gave the rule."""
        return self.selected(self.fit(half))

    def importance(self, rule: RuleT, sample: Sample) -> FloatArray:
        """Each feature's part in separating the classes, on any scale."""
        return sample.moments.between_share

    def measured(self, rule: RuleT) -> IntArray:
        """The columns in which new rows are checked against the training rows."""
        return rule.columns

    def outer_fold_count(self, rule: RuleT) -> int:
        """How many folds the summary's error takes."""
        return SUMMARY_FOLDS

    def inner_folds(self, sample: Sample) -> list[Fold]:
        """The folds on which the method is tuned, and adjusters are fitted."""
        chooses = self.is_tuned or self.selects or sample.is_selected
        return inner_folds(sample, is_thrifty=not chooses)

    def fit_and_hold_out(self, sample: Sample) -> tuple[RuleT, HeldOut]:
        """The rule, and held-out scores for the adjusters. A tuned method has them already."""
        rule, folds = self.fit(sample), self.inner_folds(sample)
        return rule, HeldOut(self.refitted(sample, folds), training_counts(sample, folds))

    def refitted(self, sample: Sample, folds: Sequence[Fold]) -> FloatArray:
        """Log scores of each fold's test rows under the method fitted to its training part."""
        return held_out_scores(self._fit_and_score, sample, folds)

    def loo_shortcut(self, sample: Sample, rule: RuleT) -> FloatArray | None:
        """The log scores that refitting without each row would give, where a closed form exists.

        Rows that the closed form cannot do exactly are NaN, and are refitted.
        """
        return None

    def loo_is_quick(self, sample: Sample, rule: RuleT) -> bool:
        """Whether `loo_shortcut` applies, and costs no more than a few fits."""
        return False

    def fold_shortcut(
        self, sample: Sample, rule: RuleT, folds: Sequence[Fold]
    ) -> FloatArray | None:
        """What `refitted` would give, from all the folds at once. Rows it cannot do are NaN."""
        return None

    def _fit_and_score(self, training: Sample, test: Rows) -> FloatArray:
        return self.fit(training).log_scores(test.x)


class Adjustment(ABC):
    """What an adjuster learned: a frozen record."""

    @abstractmethod
    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        """The prediction, with other posteriors or other calls."""

    def written(self, scores: list[Term], program: Program) -> list[Term]:
        """What it makes of one patient's log scores, in formulas. Calls are written elsewhere."""
        return scores


class Adjuster(ABC):
    """The options of something that is learned after the method, from its held-out scores."""

    needs_scores: ClassVar[bool] = True

    @property
    def has_grey_zone(self) -> bool:
        """Whether it may leave a row without a call."""
        return False

    def require_rows(self, sample: Sample) -> None:
        """Raise if the sample is too small for it."""
        return

    def is_needed(self, method: Method[RuleT], sample: Sample) -> bool:
        return True

    @abstractmethod
    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Adjustment, HeldOut]:
        """The adjustment, and the held-out scores as the next adjuster should see them."""
