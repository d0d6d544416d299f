"""Unevaluated SymPy nodes that keep their arguments in the order given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import sympy as sp
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

FUNCTIONS = {
    "log": sp.log,
    "exp": sp.exp,
    "min": sp.Min,
    "max": sp.Max,
    "ceil": sp.ceiling,
    "floor": sp.floor,
}
RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "!=": sp.Ne}


def node(head: type, args: Sequence[sp.Basic]) -> sp.Basic:
    """`head(*args)`, exactly as given."""
    if head not in (sp.Min, sp.Max, sp.And, sp.Or):
        return head(*args, evaluate=False)
    if len(args) == 1:
        return args[0]
    # Even with evaluate=False these four sort their arguments, and And and Or simplify them.
    made = sp.Basic.__new__(head, *args)
    made._argset = frozenset(args)
    return made


def negated(tree: sp.Expr) -> sp.Expr:
    if tree.is_Rational:
        return -tree
    first, *rest = sp.Mul.make_args(tree)
    if first.is_Rational and first.p > 0:
        return node(sp.Mul, [-first, *rest])
    return node(sp.Mul, [sp.S.NegativeOne, first, *rest])


def is_condition(tree: sp.Basic) -> bool:
    return isinstance(tree, Relational | sp.And | sp.Or | BooleanAtom)


def renamed(tree: sp.Basic, rename: Callable[[sp.Symbol], sp.Symbol]) -> sp.Basic:
    """The same tree on other symbols. `xreplace` would evaluate it."""
    if tree.is_Symbol:
        return rename(tree)
    return node(tree.func, [renamed(arg, rename) for arg in tree.args]) if tree.args else tree


def comparisons(condition: sp.Basic) -> Iterator[Relational]:
    if isinstance(condition, Relational):
        yield condition
    else:
        for part in condition.args:
            yield from comparisons(part)
