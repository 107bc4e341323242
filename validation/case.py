"""What a case is: a requirement, an input, an oracle and a tolerance, all fixed before it runs."""

from __future__ import annotations

import inspect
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
    """Where a case's expected values come from. statements.toml says what each kind means.

    A case that mixes kinds takes the one that is least independent of us.
    """

    R = "R's packages"
    LIBRARY = "another library"
    PUBLISHED = "published value"
    R_FORMULA = "our formula in R"
    PRECISE = "50-digit arithmetic"
    WORKED = "worked example"
    NAIVE = "naive implementation"
    REFIT = "naive refitting"
    CONSTRUCTED = "known by construction"
    INVARIANT = "invariant"
    SIMULATION = "simulation"
    RECONSTRUCTION = "reconstructed study"
    BOUND = "bound that we chose"


# What this project did not work out for itself.
FROM_OTHERS = (Evidence.R, Evidence.LIBRARY, Evidence.PUBLISHED)
OUTSIDE = (*FROM_OTHERS, Evidence.SIMULATION)
# These agree only to within sampling error.
SIMULATED = (Evidence.SIMULATION, Evidence.RECONSTRUCTION)


class Cause(StrEnum):
    """Whose fault or choice a deviation is."""

    FAULT_IN_R = "R departs from the theory or from its manual"
    LIMIT_OF_R = "R takes a shortcut or meets a numerical limit"
    OUR_CHOICE = "hdlssstat chooses another convention"


@dataclass(frozen=True)
class Deviation:
    """A known difference from R, in full sentences.

    Attributes
    ----------
    difference : str
        What R does, and what hdlssstat does instead.
    impact : str
        Whose results change, and by how much.
    disposition : str
        What was decided, and what a user who must match R can do.
    """

    difference: str
    cause: Cause
    impact: str
    disposition: str


class Trial:
    """What a running case has at hand: its data, the package fitted to them, and R."""

    def __init__(self, data: Data, oracle: R) -> None:
        self.y, self.x, self.new, self.new_y = data.y, data.x, data.new, data.new_y
        self.classes, self.codes, self.counts = np.unique(
            data.y, return_inverse=True, return_counts=True
        )
        self.new_codes = self.classes.searchsorted(data.new_y)
        # Each row's number; and its number once the rows are sorted by class.
        self.place, self.rank = np.arange(len(data.y)), self.codes.argsort(kind="stable").argsort()
        self.prior = self.counts / len(data.y) if data.prior is None else np.array(data.prior)
        self._priors: dict[str, Any] = {} if data.prior is None else {"priors": data.prior}
        self.oracle = oracle

    def on(self, problem: Problem) -> Trial:
        """The same on another problem, for a case that draws several."""
        return Trial(problem.build(self.oracle), self.oracle)

    def fit(self, method: str, **options: Any) -> Any:
        return hs.fit(self.y, self.x, method, **self._priors | options)

    def r(self, code: str, **inputs: Any) -> Answer:
        """The named list that R code returns, given x, the factor y, new, prior and any inputs."""
        data = {"x": self.x, "y": self.codes + 1, "new": self.new, "prior": self.prior}
        return self.oracle.run(code, data | inputs)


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
    deviation : Deviation, optional
        Every check that has a value `in_r` must then show R outside the tolerance.
    absent : str
        What this installation lacks for the case, if anything. Both modes then leave it out.
    """

    procedure: Procedure
    requirements: tuple[str, ...]
    evidence: Evidence
    oracle: str
    tolerance: Tolerance
    problem: Problem
    stage: str = "OQ"
    live_only: str = ""
    deviation: Deviation | None = None
    absent: str = ""

    @property
    def title(self) -> str:
        """The first line of the procedure's docstring."""
        return (self.procedure.__doc__ or self.procedure.__name__).splitlines()[0].rstrip(".")

    @property
    def method(self) -> str:
        """The rest of the docstring: what the case does that its other parts do not say."""
        return " ".join((inspect.getdoc(self.procedure) or "").partition("\n")[2].split())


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
        deviation: Deviation | None = None,
        absent: str = "",
    ) -> Callable[[Procedure], Procedure]:
        def add(procedure: Procedure) -> Procedure:
            head = (procedure, tuple(requirements.split()), evidence, oracle, tolerance)
            for problem in problems:
                reason = live_only or problem.live_only
                self.append(Case(*head, problem, self.stage, reason, deviation, absent))
            return procedure

        return add

    def deviation(
        self,
        evidence: Evidence,
        requirements: str,
        arbiter: str,
        problem: Problem,
        difference: str,
        cause: Cause,
        impact: str,
        disposition: str,
        tolerance: Tolerance = DIRECT,
    ) -> Callable[[Procedure], Procedure]:
        """A difference from R, which the arbiter settles."""
        deviation = Deviation(difference, cause, impact, disposition)
        return self(requirements, evidence, arbiter, tolerance, problem, deviation=deviation)
