"""What a case is: a requirement, an input, an oracle and a tolerance, all fixed before it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

import hdlssstat as hs

from .agreement import DIRECT, Check, Tolerance
from .oracles.r import Answer, R
from .problems import Data, Problem


class Evidence(StrEnum):
    """Where a case's expected values come from."""

    R = "R"
    PUBLISHED = "published value"
    WORKED = "worked example"
    PRECISE = "50-digit arithmetic"
    REFIT = "naive refitting"
    NAIVE = "naive implementation"
    INVARIANT = "invariant"
    SIMULATION = "simulation"


class Trial:
    """What a running case has at hand: its data, the package fitted to them, and R."""

    def __init__(self, data: Data, oracle: R) -> None:
        self.y, self.x, self.new, self.new_y = data.y, data.x, data.new, data.new_y
        self.classes, self.codes, self.counts = np.unique(
            data.y, return_inverse=True, return_counts=True
        )
        self.prior = self.counts / len(data.y) if data.prior is None else np.array(data.prior)
        self._priors: dict[str, Any] = {} if data.prior is None else {"priors": data.prior}
        self._oracle = oracle

    def fit(self, method: str, **options: Any) -> Any:
        return hs.fit(self.y, self.x, method, **self._priors | options)

    def r(self, code: str, **inputs: Any) -> Answer:
        """The named list that R code returns, given x, the factor y, new, prior and any inputs."""
        data = {"x": self.x, "y": self.codes + 1, "new": self.new, "prior": self.prior}
        return self._oracle.run(code, data | inputs)


Checks = Iterable[Check]
Procedure = Callable[[Trial], Checks]


@dataclass(frozen=True, eq=False)
class Case:
    """One procedure on one problem.

    Attributes
    ----------
    stage : str
        "OQ" (operational), "PQ" (performance) or "DV" (a deviation from R).
    live_only : str
        Why the recorded mode leaves the case out, if it does.
    deviation : str
        What R does differently.
    """

    procedure: Procedure
    requirements: tuple[str, ...]
    evidence: Evidence
    oracle: str
    tolerance: Tolerance
    problem: Problem
    stage: str = "OQ"
    live_only: str = ""
    deviation: str = ""

    @property
    def title(self) -> str:
        """The first line of the procedure's docstring."""
        return (self.procedure.__doc__ or self.procedure.__name__).splitlines()[0].rstrip(".")


class Catalogue(list[Case]):
    """A module's cases. As a decorator, it adds one for each problem."""

    def __init__(self, stage: str = "OQ") -> None:
        self.stage = stage

    def __call__(
        self,
        requirements: str,
        evidence: Evidence,
        oracle: str,
        tolerance: Tolerance,
        *problems: Problem,
        live_only: str = "",
        deviation: str = "",
    ) -> Callable[[Procedure], Procedure]:
        def add(procedure: Procedure) -> Procedure:
            head = (procedure, tuple(requirements.split()), evidence, oracle, tolerance)
            for problem in problems:
                reason = live_only or problem.live_only
                self.append(Case(*head, problem, self.stage, reason, deviation))
            return procedure

        return add

    def deviation(
        self, evidence: Evidence, requirements: str, arbiter: str, problem: Problem, in_r: str
    ) -> Callable[[Procedure], Procedure]:
        """A difference from R that a direct calculation settles."""
        return self(requirements, evidence, arbiter, DIRECT, problem, deviation=in_r)
