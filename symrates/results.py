"""What `derive`, `check` and `compare` return. Every rendering is made from these values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import sympy as sp

from symrates.problem.model import Claim, Formula, Problem, Typeset

if TYPE_CHECKING:
    from symrates.certificate import Certificate, Outcome


class _Printable(Typeset):
    def __str__(self) -> str:
        from symrates.render.terminal import text

        return text(self)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Tuning:
    """The choice of one tuned symbol: `scale^-alpha * log^log_power * loglog^loglog_power`."""

    #: A choice that attains the rate. It carries a constant where the constant matters.
    order: sp.Expr
    #: None in a uniform answer, where `order` is a min/max of monomials.
    alpha: sp.Expr | None = None
    log_power: sp.Expr | None = None
    loglog_power: sp.Expr | None = None
    #: Where the optimum is not unique: any order between these two keeps the rate, while the
    #: other symbols stay at their `order`. The ends may be 0 and oo.
    range: tuple[sp.Expr, sp.Expr] | None = None
    #: Where conditions bind, `order * C^rescaling` meets them for every large enough constant C.
    rescaling: sp.Expr | None = None


@dataclass(frozen=True)
class Term:
    """A term of the bound or of a condition, without its constant factor."""

    monomial: sp.Expr
    #: The `define` names that the term comes from, outermost first.
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class SharpConstants:
    """The minimum is asymptotic to `rate * Case.rate`, at `tuning[x] * Case.tuning[x].order`."""

    #: Where in the case this holds: on its boundary more terms may tie.
    when: sp.Basic
    rate: sp.Expr
    tuning: Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Case(Typeset):
    """The answer on one region of the parameters."""

    #: Read together with `assume`.
    when: sp.Basic
    #: "infeasible": no tuning meets `require`. "vanishing": the infimum is 0. Neither has a rate.
    outcome: Outcome
    #: `scale^-beta * log^log_power * loglog^loglog_power`; with `keep`, a (min of) sum(s).
    rate: sp.Expr | None = None
    beta: sp.Expr | None = None
    log_power: sp.Expr | None = None
    loglog_power: sp.Expr | None = None
    tuning: Mapping[sp.Symbol, Tuning] = field(default_factory=dict)
    #: The terms of the bound that set the rate.
    balance: tuple[Term, ...] = ()
    #: The `require` conditions that hold with equality, up to constants, at the tuning.
    binding: tuple[Formula, ...] = ()
    #: True if the case needs `require` to be read up to constant factors.
    up_to_constants: bool = False
    sharp: SharpConstants | None = None
    certificate: Certificate | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Gap:
    """A region that was not decided, and what stopped the proof."""

    when: sp.Basic
    reason: str


@dataclass(frozen=True)
class Derivation(_Printable):
    """Cases that, with the gaps, cover all that `assume` allows."""

    problem: Problem
    cases: tuple[Case, ...]
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True)
class Counterexample:
    """Exact values at which a claim fails."""

    #: Values of the parameters; kept symbols are given as functions of the scale.
    values: Mapping[sp.Symbol, sp.Expr]
    #: One sentence: what is too large there, or which condition fails.
    reason: str
    #: The term that exceeds the claim there, if a term does.
    term: Term | None
    claimed: sp.Expr
    #: The right rate at these values; None if there is none.
    rate: sp.Expr | None


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    verdict: Literal["tight", "loose", "false", "undecided"]
    counterexample: Counterexample | None = None
    #: For "loose", where the bound gives better; for "undecided", what stopped the proof.
    reason: str = ""


@dataclass(frozen=True)
class Check(_Printable):
    derivation: Derivation
    claims: tuple[Judgement, ...]


@dataclass(frozen=True)
class Region:
    """Which of two bounds has the smaller rate on one region."""

    when: sp.Basic
    #: "neither" arises with `keep`: each is better for some values of the kept symbols.
    better: Literal["first", "second", "equal", "neither"]
    first: sp.Expr | None
    second: sp.Expr | None


@dataclass(frozen=True)
class Comparison(_Printable):
    first: Derivation
    second: Derivation
    regions: tuple[Region, ...]
