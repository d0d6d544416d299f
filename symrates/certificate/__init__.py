"""What a proof is made of. The engine writes certificates; `checker` and the reports read them.

A certificate speaks of a *program*: the problem with each positive quantity replaced by its log,
so that products become sums and sums become maxima. For `h^(2s) + 1/(n*h)` the program has the
terms `2s*log(h)` and `-log(n) - log(h)`.

- The rate is attained: a `Witness` sets `log(h) = -log(n)/(2s+1)`, and no term exceeds the rate.
- It cannot be improved: were both terms below the rate, so would be their mean with the weights
  `1/(2s+1)` and `2s/(2s+1)`, in which `log(h)` cancels. That is a `Contradiction`, and it is the
  weighted AM-GM inequality.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

import sympy as sp

from symrates.growth.exponents import Cube, Exponent, Junction
from symrates.growth.forms import (
    Choice,
    Constraint,
    Form,
    Monomial,
    Order,
    Row,
    Variable,
)

if TYPE_CHECKING:
    from symrates.regions.notation import Notation


@dataclass(frozen=True)
class Link:
    """The quantity whose log is `outer` is `inner` itself: `u = log(X)`, or `W` in `exp(W)`.

    `variable` is the log of u, or of exp(W).
    """

    variable: Variable
    inner: Form
    outer: Form


@dataclass(frozen=True)
class Program:
    """The problem on one piece of the tuning's domain. The bound has the order of its top term."""

    terms: tuple[Monomial, ...]
    require: tuple[Constraint, ...]
    #: What `assume` says of the scale and the kept symbols, the piece, and the named parts.
    facts: tuple[Constraint, ...]
    #: What is true of logs and exponentials, for every small enough epsilon.
    axioms: tuple[Constraint, ...] = ()
    links: tuple[Link, ...] = ()
    #: What a tuning must also meet for the terms to give the bound's order from above.
    guards: tuple[Constraint, ...] = ()
    #: Why the terms say nothing here. Such a piece must be empty.
    obstacle: str = ""


@dataclass(frozen=True)
class Contradiction:
    """The rows, times their non-negative weights, add up to something false."""

    weighted: tuple[tuple[Exponent, Row], ...]


@dataclass(frozen=True)
class Split:
    """Each alternative of a choice is refuted in turn."""

    choice: Choice
    branches: tuple[Refutation, ...]


Refutation: TypeAlias = Contradiction | Split


@dataclass(frozen=True)
class Witness:
    """A value in levels for each variable of `Cell.programs[piece]`.

    The CONSTANT level is a rescaling under which the conditions that bind hold strictly.
    """

    piece: int
    values: Mapping[Variable, Form]


@dataclass(frozen=True)
class Substitution:
    """The upper bound of a uniform answer: with the tuning put in, nothing can be too large."""

    #: The program with each guarded difference replaced by its positive side.
    program: Program
    #: Refutes "the bound exceeds the rate".
    attained: Refutation
    #: Refutes "a condition fails".
    feasible: Refutation


@dataclass(frozen=True)
class Cell:
    """One region of the parameters on which a single argument works."""

    region: Cube
    programs: tuple[Program, ...]
    #: None if infeasible. If the infimum is 0, it is minus a FREE level.
    rate: Order | None
    #: The log of each tuned symbol.
    tuning: Mapping[Variable, Order]
    upper: Witness | Substitution | None
    #: For each program, refutes "feasible, with every term below the rate". Empty if the infimum
    #: is 0.
    lower: tuple[Refutation, ...]
    #: In a uniform answer, a condition on the kept symbols that is part of the case.
    regime: tuple[Constraint, ...] = ()
    #: Further signs that the argument uses. Each follows from the region and those before it.
    implied: Cube = field(default_factory=dict)


@dataclass(frozen=True)
class Certificate:
    """The proof of one case: cells that together cover its region."""

    #: What each generator of the polynomial ring stands for, epsilon last.
    generators: tuple[sp.Expr, ...]
    #: What `assume` says of the generators.
    assume: Junction
    #: The case's condition on the generators.
    when: sp.Basic
    cells: tuple[Cell, ...]
    #: Writes these exponents, forms and cubes as SymPy expressions, for the printed proof.
    notation: Notation

    def __deepcopy__(self, memo: object) -> Certificate:
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # flint's polynomials cannot be pickled, so a pickled case has None for its certificate.
        return type(None), ()


Outcome: TypeAlias = Literal["rate", "infeasible", "vanishing"]
