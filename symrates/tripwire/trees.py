"""A formula as a light tree, since it is evaluated many times and SymPy's own is slow to walk."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from symrates.problem.operators import Ranged

if TYPE_CHECKING:
    from symrates.tripwire.evaluation import Evaluation
    from symrates.tripwire.sizes import Number


class Run(sp.Expr):
    """The worst case of a recursion, as a part of a formula. runs.py has the kinds."""

    is_commutative = True

    def enclose(self, node: Node, at: Evaluation) -> Number:
        raise NotImplementedError


class Node:
    __slots__ = ("args", "formula", "has_range", "in_exponents", "kind", "names", "number")

    def __init__(self, formula: sp.Basic) -> None:
        self.formula = formula
        self.kind: str = "Symbol" if formula.is_Symbol else type(formula).__name__
        self.number = fmpq(formula.p, formula.q) if formula.is_Rational else None
        self.args: list[Node] = [tree_of(arg) for arg in formula.args]
        #: The names of its symbols, and of those among them that stand in an exponent.
        self.names: set[str] = {formula.name} if formula.is_Symbol else set()
        self.in_exponents: set[str] = set()
        self.has_range: bool = isinstance(formula, Ranged | Run)
        for arg in self.args:
            self.names |= arg.names
            self.has_range |= arg.has_range
            self.in_exponents |= arg.in_exponents
        if self.kind in ("Pow", "exp"):
            self.in_exponents |= self.args[-1].names

    @property
    def terms(self) -> list[Node]:
        return self.args if self.kind == "Add" else [self]

    @property
    def conjuncts(self) -> list[Node]:
        return [x for arg in self.args for x in arg.conjuncts] if self.kind == "And" else [self]


@sp.cacheit
def tree_of(formula: sp.Basic) -> Node:
    return Node(formula)
