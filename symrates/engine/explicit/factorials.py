"""Whoever writes k! or binomial(n, k) means whole numbers, so no others refute a claim."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symrates.problem.model import Problem


class Factorials:
    """The arguments of the factorials and binomials in a problem and in a claim about it."""

    def __init__(self, problem: Problem, *claimed: sp.Basic) -> None:
        trees = (*(formula.value for formula in problem.stated), *claimed)
        calls = (call for tree in trees for call in tree.atoms(sp.factorial, sp.binomial))
        self._arguments = {x for call in calls for x in call.args if x.free_symbols}
        terms = (term.as_coeff_Mul()[1] for x in self._arguments for term in sp.Add.make_args(x))
        #: The symbols that stand as n and k do in (n - 2*k)!, and not as a does in (a*n)!.
        self.counts = {x for x in terms if x.is_Symbol}

    def are_whole(self, values: Mapping[sp.Basic, sp.Expr]) -> bool:
        there = (x.xreplace(values) for x in self._arguments)
        return all(x.free_symbols or x.is_Integer for x in there)
