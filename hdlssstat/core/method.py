"""What a method must provide for resampling, summaries and saving to work with it."""

from abc import ABC, abstractmethod
from typing import Generic, Protocol, TypeVar

from hdlssstat.core.sample import Sample
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix


class Rule(Protocol):
    """A fitted classifier: a frozen dataclass of arrays."""

    def log_scores(self, x: Matrix) -> FloatArray:
        """Log posteriors up to a constant in each row: (rows, classes)."""


RuleT = TypeVar("RuleT", bound=Rule)


class Method(ABC, Generic[RuleT]):
    """A classifier's options, as a frozen dataclass, and the way to fit it."""

    @abstractmethod
    def fit(self, sample: Sample) -> RuleT:
        """Learn a rule from the sample, and from nothing else."""

    @property
    def is_tuned(self) -> bool:
        """Whether `fit` runs a cross-validation of its own."""
        return False

    def loo_shortcut(self, sample: Sample, rule: RuleT) -> FloatArray | None:
        """The log scores that refitting without each row would give, where a closed form exists.

        Rows that the closed form cannot do exactly are NaN, and are refitted.
        """
        return None

    def loo_is_quick(self, sample: Sample, rule: RuleT) -> bool:
        """Whether a summary can afford leave-one-out. It depends on sizes, never on a clock."""
        return refits_are_quick(sample, tuned=self.is_tuned)


def refits_are_quick(sample: Sample, tuned: bool = False) -> bool:
    """Whether one refit for each row (or group) is affordable."""
    refits = len(sample) if sample.groups is None else len(set(sample.groups.tolist()))
    cells = refits * len(sample) * sample.n_features
    return refits <= 100 and cells <= 2e7 if tuned else refits <= 500 and cells <= 5e8
