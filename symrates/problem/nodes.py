"""Unevaluated SymPy nodes that keep their arguments in the order given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cmp_to_key
from typing import Any, TypeAlias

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
FUNCTION_NAMES = {head: name for name, head in FUNCTIONS.items()}
RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "!=": sp.Ne}
#: Each `rel_op` of SymPy, as it reads from right to left.
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}

Packed: TypeAlias = sp.Basic | tuple[Any, ...]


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


def packed(tree: sp.Basic) -> Packed:
    """The tree as nested tuples, which `pickle` and `copy` leave as they are."""
    return (tree.func, *map(packed, tree.args)) if tree.args else tree


def unpacked(tree: Packed) -> sp.Basic:
    return node(tree[0], [*map(unpacked, tree[1:])]) if isinstance(tree, tuple) else tree


def comparisons(condition: sp.Basic) -> Iterator[Relational]:
    if isinstance(condition, Relational):
        yield condition
    else:
        for part in condition.args:
            yield from comparisons(part)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """`base**exponent`. SymPy takes milliseconds to find that a symbolic power stays as it is."""
    if base.is_Pow and base.base.is_Symbol and base.base.is_positive:
        return power(base.base, base.exp * exponent)
    is_plain = base.is_Symbol or isinstance(base, sp.log | sp.Add | sp.Mul | sp.Min | sp.Max)
    is_symbolic = exponent.free_symbols and not exponent.has(sp.log)
    if is_symbolic and (is_plain or (base.is_Integer and base > 1)):
        return sp.Pow(base, exponent, evaluate=False)
    return base**exponent


def product(factors: Sequence[sp.Expr]) -> sp.Expr:
    """`Mul(*factors)`, without raising each base to its power again when no two share a base."""
    flat = [f for factor in factors for f in sp.Mul.make_args(factor)]
    inert = [factor for factor in flat if _is_inert(factor)]
    rest = [factor for factor in flat if not _is_inert(factor) and not factor.is_Rational]
    scalar, others = sp.Mul(*rest).as_coeff_Mul()
    symbolic = inert + [factor for factor in sp.Mul.make_args(others) if factor != 1]
    coefficient = sp.Mul(scalar, *(factor for factor in flat if factor.is_Rational))
    bases = {factor.base if factor.is_Pow else factor for factor in symbolic}
    if not inert or not coefficient.is_Rational or not coefficient or len(bases) < len(symbolic):
        return sp.Mul(*factors)
    symbolic.sort(key=cmp_to_key(sp.Basic.compare))
    return sp.Mul._from_args(symbolic if coefficient == 1 else [coefficient, *symbolic])


def _is_inert(factor: sp.Expr) -> bool:
    """Whether it is a power that no factor with another base can change."""
    return bool(factor.is_Pow and factor.exp.free_symbols and factor.base.free_symbols)
