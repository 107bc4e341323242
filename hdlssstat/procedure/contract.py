"""What a method or an adjuster must provide for resampling, summaries and saving to work with it.

Steps, the third kind of stage, are defined beside the sample that they prepare.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.folds import Fold, inner_folds, training_counts
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample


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
    counts: IntArray  # (rows, classes): the class sizes of the fit that scored each row


class Method(ABC, Generic[RuleT]):
    """A classifier's options, as a frozen record, and the way to fit it."""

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

    def selected(self, rule: RuleT) -> IntArray:
        """The features that a rule rests on; strongest first, if the method `selects`."""
        return rule.columns

    def inner_folds(self, sample: Sample) -> list[Fold]:
        """The folds on which the method is tuned, and adjusters are fitted."""
        return inner_folds(sample)

    def fit_and_hold_out(self, sample: Sample) -> tuple[RuleT, HeldOut]:
        """The rule, and held-out scores for the adjusters. A tuned method has them already."""
        folds = self.inner_folds(sample)
        held_out = HeldOut(self.refitted(sample, folds), training_counts(sample, folds))
        return self.fit(sample), held_out

    def refitted(self, sample: Sample, folds: Sequence[Fold]) -> FloatArray:
        """Log scores of each fold's test rows under the method fitted to its training part."""
        return held_out_scores(self._fit_and_score, sample, folds)

    def loo_shortcut(self, sample: Sample, rule: RuleT) -> FloatArray | None:
        """The log scores that refitting without each row would give, where a closed form exists.

        Rows that the closed form cannot do exactly are NaN, and are refitted.
        """
        return None

    def loo_is_quick(self, sample: Sample, rule: RuleT) -> bool:
        """Whether a summary can afford leave-one-out. It depends on sizes, never on a clock."""
        return refits_are_quick(sample, tuned=self.is_tuned)

    def _fit_and_score(self, training: Sample, test: Rows) -> FloatArray:
        return self.fit(training).log_scores(test.x)


class Adjustment(ABC):
    """What an adjuster learned: a frozen record."""

    @abstractmethod
    def apply(self, prediction: Prediction, rows: Rows, costs: FloatArray | None) -> Prediction:
        """The prediction, with other posteriors or other calls."""


class Adjuster(ABC):
    """The options of something that is learned after the method, from its held-out scores."""

    def is_needed(self, method: Method[RuleT], sample: Sample) -> bool:
        return True

    @abstractmethod
    def fit(self, held_out: HeldOut, sample: Sample) -> tuple[Adjustment, HeldOut]:
        """The adjustment, and the held-out scores as the next adjuster should see them."""


def refits_are_quick(sample: Sample, tuned: bool = False) -> bool:
    """Whether one refit for each row (or group) is affordable."""
    refits = len(sample) if sample.groups is None else len(set(sample.groups.tolist()))
    most_refits, most_cells = (100, 2e7) if tuned else (500, 5e8)  # about a second of work
    return refits <= most_refits and refits * len(sample) * sample.n_features <= most_cells
