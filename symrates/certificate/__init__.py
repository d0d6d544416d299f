"""The proof of a case, as plain data. `checker` hands it to the kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import sympy as sp

if TYPE_CHECKING:
    from symrates.kernel.branch import Proof
    from symrates.kernel.questions import Question
    from symrates.results import Derivation

#: Each term of a polynomial: the power of each atom, then a numerator and a denominator.
Polynomial: TypeAlias = tuple[tuple[tuple[int, ...], int, int], ...]


@dataclass(frozen=True)
class Cell:
    """One region of the parameters on which a single argument works."""

    #: The values of the atoms at which the argument is made.
    point: tuple[sp.Expr, ...]
    #: Polynomials in the atoms, each with the set of its signs in the region.
    region: tuple[tuple[Polynomial, int], ...]
    #: One for each of the case's statements.
    proofs: tuple[Proof, ...]
    #: Where the cases split on kept symbols: all their conditions, and a proof that one holds.
    regimes: tuple[tuple[tuple[sp.Basic, ...], ...], Proof] | None = None


@dataclass(frozen=True)
class Certificate:
    """Cells that together cover the region of a case."""

    #: The parameters, and the constants on which some argument depends.
    atoms: tuple[sp.Expr, ...]
    cells: tuple[Cell, ...]
    #: Cells on which `assume` fails for every large scale.
    excluded: tuple[Cell, ...] = ()
    #: Where the bound has no optimum, a tuning that approaches it.
    approach: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    #: The constants in which the case is uniform, though they are not kept.
    named: tuple[sp.Symbol, ...] = ()
    #: For each tuned symbol with a range, the cells on which the range is proved.
    ranges: tuple[tuple[sp.Symbol, tuple[Cell, ...]], ...] = ()
    #: The cell on which the sharp constants hold, with the proof that the tuning's order is unique.
    sharp: Cell | None = None
    #: The condition for which it was made, if an exact optimum has split its case since.
    when: sp.Basic | None = None
    #: For a cost, a complexity or an excess: the wider condition for which it was derived, and
    #: a derivation whose one case has it as its rate.
    further: tuple[tuple[Question, sp.Basic, Derivation], ...] = ()
