"""What `simulate` returns. A risk is an excess risk: the squared L2 distance from the target."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import sympy as sp

from symrates.display import Displayed
from symrates.measure.verdict import Verdict
from symrates.problem import Problem
from symrates.render.figures.inline import Picture, plotted
from symrates.results import Case


@dataclass(frozen=True)
class Exponent:
    value: float
    #: At 95% confidence.
    interval: tuple[float, float]


@dataclass(frozen=True)
class BoundRow:
    """The full bound at one size, at the lambda that minimises it."""

    lam: float
    value: float
    #: The mean risk of RLS at that lambda.
    risk: float
    #: In how many of the repeats the risk was at most the bound.
    held: int


@dataclass(frozen=True)
class SizeRow:
    size: int
    #: The derived lambda, the mean risk there, and the 10% and 90% quantiles of the risk.
    lam: float
    risk: float
    spread: tuple[float, float]
    #: The lambda of least mean risk, and that risk.
    best_lam: float
    best_risk: float
    #: None where the bound has no minimum at this size, or has no value at all.
    bound: BoundRow | None


@dataclass(frozen=True)
class Coverage:
    """How the full bound fared, over the sizes at which it has a minimum."""

    held: int
    runs: int
    #: 1 - eta; None if the bound has no constant eta.
    promised: float | None
    #: Whether it failed more often than eta allows, beyond chance.
    broken: bool
    #: Constants that were set below the test problem's own. The bound then promises nothing.
    understated: tuple[str, ...]
    #: The least and greatest ratio of the bound to the mean risk at the bound's own lambda.
    bound_to_risk: tuple[float, float]
    #: Likewise of that risk to the risk at the best lambda.
    risk_to_best: tuple[float, float]


@dataclass(frozen=True)
class Simulation(Displayed, renderer="simulation", brief="verdict beta measured_beta"):
    #: With its parameters set, and its derived case.
    problem: Problem
    case: Case
    r: sp.Expr
    p: sp.Expr
    #: The test problem's true kappa, M, C_r and C_p, rounded up.
    constants: Mapping[str, float]
    seed: int
    repeats: int
    rows: tuple[SizeRow, ...]
    #: The derived exponent of lambda, and the constant before its order. The constant is 1
    #: unless so small a lambda could not be solved.
    alpha: float
    lambda_factor: float
    #: The exponent under test: the derived `case.beta`, unless another was given.
    beta: float
    #: At the derived lambda: the slope over these sizes; the same with the rate's log factor
    #: divided out, if it has one; and the limit, without that factor or the finite-size drift.
    raw: Exponent
    log_free: Exponent | None
    corrected: Exponent
    #: At the best lambda, less the drift. `best_alpha` is None if the minimum was not bracketed.
    best: Exponent
    best_alpha: Exponent | None
    verdict: Verdict
    reason: str
    #: None if the bound could not be evaluated; `bound_note` then says why.
    coverage: Coverage | None
    bound_note: str

    @property
    def measured_beta(self) -> float:
        return self.corrected.value

    @property
    def raw_beta(self) -> float:
        return self.raw.value

    @property
    def advantage(self) -> tuple[float, float]:
        """The risk at the derived lambda over that at the best, at the first and the last size."""
        first, last = self.rows[0], self.rows[-1]
        return first.risk / first.best_risk, last.risk / last.best_risk

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, title: bool = True
    ) -> Picture | None:
        """Draw the risks, the derived slope and the bound: inline, or to .png, .pdf or .svg."""
        from symrates.render.figures.simulation import draw

        return plotted(partial(draw, self, title=title), path)
