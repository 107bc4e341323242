"""What a fitted model holds."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import pandas as pd
from scipy import special

from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.design import Design
from hdlssstat.models.model import Model
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.postprocess.calibration import Calibration
from hdlssstat.postprocess.cutoff import Cutoff, SetCutoff
from hdlssstat.procedure.contract import Method, RuleT
from hdlssstat.procedure.procedure import Fitted, Procedure
from hdlssstat.procedure.sample import Sample
from hdlssstat.storage import ModelFile, model_digest

MethodT = TypeVar("MethodT", bound=Method[Any])


class FittedModel(Generic[MethodT, RuleT]):
    """The design, the procedure and what it learned; and the data, unless it came from a file."""

    name: ClassVar[str]  # as in method="nsc"
    title: ClassVar[str]

    def __init__(
        self,
        design: Design,
        procedure: Procedure[RuleT],
        fitted: Fitted[RuleT],
        model: Model | None = None,
        source: ModelFile | None = None,
    ) -> None:
        self.design = design
        self.procedure = procedure
        self.fitted = fitted
        self.source = source
        self._model = model

    @classmethod
    def _of(cls, model: Model, method: MethodT) -> Self:
        """Fit a method, with the model's steps before it and its adjusters after."""
        procedure = model._procedure(method)
        sample = model.sample.prepared(procedure.steps)
        sample.require_variation()
        fitted, held_out = procedure.fit_and_hold_out(sample)
        results = cls(model.design, procedure, fitted, model)
        results._sample = sample
        if held_out:
            results._inner_scores = held_out[0].scores
        return results

    @property
    def model(self) -> Model:
        """The model that was fitted, with its data."""
        if self._model is None:
            raise UndefinedError(
                "This needs the training data, which a saved model does not carry. "
                "Fit the model again from the data."
            )
        return self._model

    @property
    def method(self) -> MethodT:
        """The method's options."""
        return cast(MethodT, self.procedure.method)

    @property
    def rule(self) -> RuleT:
        """What the method learned, without the steps before it or the adjustments after."""
        return self.fitted.rule

    @property
    def classes(self) -> pd.Index:
        """The classes, in the order of every table."""
        return self.design.labels.classes

    @property
    def feature_names(self) -> pd.Index:
        """The names of the training features, or their positions if they had none."""
        return self.design.features.index

    @property
    def required_features(self) -> pd.Index:
        """The columns that new data must hold."""
        return self.design.features.inputs(self._required)

    @property
    def nobs(self) -> int:
        """The number of rows fitted."""
        return int(self.design.counts.sum())

    @property
    def priors(self) -> pd.Series:
        """The prior probability of each class."""
        return pd.Series(self.design.prior, self.classes, name="prior", copy=True)

    @property
    def positive_cutoff(self) -> float:
        """The posterior of the `positive` class from which a row is called that class."""
        if self._cutoff is None:
            raise UndefinedError(
                "The model has no cut-off. Fit with `sensitivity` or `specificity`."
            )
        return float(special.expit(self._cutoff.log_odds))

    def __repr__(self) -> str:
        return (
            f"<{self.title}: {self.nobs:,} rows, {self.design.features.count:,} features, "
            f"{len(self.classes)} classes; see .summary()>"
        )

    @cached_property
    def _sample(self) -> Sample:
        """The training rows as the method saw them."""
        return self.model.sample.prepared(self.procedure.steps)

    @cached_property
    def _inner_scores(self) -> FloatArray:
        """The method's log scores of the training rows, from its inner folds."""
        return self.method.fit_and_hold_out(self._sample)[1].scores

    @cached_property
    def _features(self) -> pd.Index:
        """The names of the features that the method saw."""
        names = self.feature_names
        for transform in self.fitted.transforms:
            names = transform.names(names)
        return names

    @cached_property
    def _model_hash(self) -> str:
        return model_digest(self)

    @cached_property
    def _required(self) -> IntArray:
        return self.fitted.inputs(self.rule.columns)

    @property
    def _calibration(self) -> Calibration | None:
        return next((a for a in self.fitted.adjustments if isinstance(a, Calibration)), None)

    @property
    def _reference_class(self) -> int:
        """The class that log odds are measured against: the first that is not the positive one."""
        return 1 if self.design.positive == 0 else 0

    @property
    def _cutoff(self) -> Cutoff | None:
        return next((a for a in self.fitted.adjustments if isinstance(a, Cutoff)), None)

    def _decision_note(self) -> str:
        """How a call follows from the posteriors."""
        if self._cutoff is None:
            best = (
                "most probable class"
                if self.design.costs is None
                else "class of least expected cost"
            )
            return f"A row is given the {best}."
        aim = next(each for each in self.procedure.adjusters if isinstance(each, SetCutoff))
        return (
            f"A row is called {aim.positive!r} if that posterior is at least "
            f"{self.positive_cutoff:.6g} (log odds {self._cutoff.log_odds:.6g}). The cut-off "
            f"was set from held-out scores for a {aim.measure} of {aim.target:g}, "
            "and again in every fold."
        )

    def _has(self, attribute: str) -> bool:
        """Whether something that needs the training rows was stored, or can be computed."""
        return self._model is not None or attribute in vars(self)
