"""A formula as `main + O(error)`: the part in which every constant counts, and the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symrates.engine.checking.qualifiers import is_upper_bound
from symrates.engine.checking.scope import own_symbols
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import looks_negative, node
from symrates.problem.operators import BigO, Polylog
from symrates.prose import Reason


class Expansion(NamedTuple):
    """Both parts are written trees. Either may be 0."""

    main: sp.Expr
    error: sp.Expr


def expansion_of(problem: Problem, written: sp.Expr) -> Expansion:
    """A term with a polylog or a new constant has no known factor, so it joins the error."""
    own, whole = own_symbols(problem), problem.evaluator.written_out(written)
    in_errors = set().union(*(error.body.free_symbols for error in whole.atoms(BigO)))

    def is_firm(tree: sp.Expr) -> bool:
        return not tree.has(BigO, Polylog) and tree.free_symbols <= own

    def size(value: sp.Expr) -> sp.Expr:
        """An O(...) may hide a constant of the main term, unless it names that constant."""
        constant = {*problem.constants} - in_errors
        hidden = [
            x for x in sp.Mul.make_args(value) if x.is_positive and x.free_symbols <= constant
        ]
        return value / sp.Mul(*hidden)

    def split(tree: sp.Expr) -> Expansion:
        if is_firm(tree):
            return Expansion(tree, sp.S.Zero)
        if isinstance(tree, BigO) or not tree.has(BigO):
            return Expansion(sp.S.Zero, tree)
        parts = [*map(split, tree.args)]
        if tree.is_Add:
            return Expansion(*map(_total, zip(*parts, strict=True)))
        if not any(map(all, parts)) or (tree.is_Mul and not all(main for main, _ in parts)):
            return Expansion(sp.S.Zero, tree)
        if tree.is_Mul:
            sizes = [size(problem.evaluate(factor)) for factor in tree.args]
            errors = [
                node(sp.Mul, [error, *sizes[:i], *sizes[i + 1 :]])
                for i, (_, error) in enumerate(parts)
                if error
            ]
            return Expansion(node(sp.Mul, [main for main, _ in parts]), _total(errors))
        if tree.is_Pow and is_firm(tree.exp):
            (main, error), exponent = parts[0], problem.evaluate(tree.exp)
            if exponent.is_positive or (looks_negative(exponent) and is_upper_bound(error)):
                slope = size(problem.evaluate(tree.base) ** (exponent - 1))
                return Expansion(node(sp.Pow, [main, tree.exp]), node(sp.Mul, [error, slope]))
        raise Obstacle(Reason.of("the main term of {} was not told from its error", tree))

    return split(whole)


def _total(terms: Sequence[sp.Expr]) -> sp.Expr:
    return node(sp.Add, [term for term in terms if term != 0])
