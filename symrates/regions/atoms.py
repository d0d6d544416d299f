"""SymPy expressions as rational functions of *atoms*: symbols, and what is not rational in them.

An atom such as `2^d` or `log(2)` is a further unknown, tied to its arguments by a few true facts.
What holds for every value that the facts allow holds for the real one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import sympy as sp
from sympy.logic.boolalg import Boolean

from symrates.problem import nodes
from symrates.problem.numbers import LARGEST, between, enclosure
from symrates.problem.operators import Ranged, Sum

# Larger powers stay atoms, since expanding them costs more than it tells.
LARGEST_POWER = 12
# Enough to see that log(log(x)) > 0 for x >= 3, and log(log(log(x))) > 0 for x >= 16.
_LOG_MARKS = [(sp.Rational(x), sp.Rational(log)) for x, log in (("2.72", "1.0006"), (16, "2.77"))]


def is_rational_power(node: sp.Basic) -> bool:
    return bool(node.is_Pow and node.exp.is_Integer and abs(node.exp.p) <= LARGEST_POWER)


def arguments_of(node: sp.Basic) -> tuple[sp.Basic, ...]:
    """A sum or an integral is one opaque unknown, since its index is no parameter."""
    return () if isinstance(node, Ranged) else node.args


def atoms_of(trees: Iterable[sp.Basic]) -> Iterator[sp.Expr]:
    """Each atom after the atoms of its arguments."""
    for node in trees:
        if node.is_Rational:
            continue
        yield from atoms_of(arguments_of(node))
        structure = node.is_Add or node.is_Mul or is_rational_power(node)
        condition = isinstance(node, Boolean) and not node.is_Symbol
        if not (structure or condition):
            yield node


def _compare(left: sp.Expr | int, operator: str, right: sp.Expr | int) -> sp.Basic:
    return sp.Rel(left, right, operator, evaluate=False)


def _any_of(*alternatives: list[sp.Basic]) -> sp.Basic:
    return nodes.node(sp.Or, [nodes.node(sp.And, a) for a in alternatives])


def _same_sign(first: sp.Expr, second: sp.Expr) -> sp.Basic:
    return _any_of(*([_compare(first, op, 0), _compare(second, op, 0)] for op in ("<", "==", ">")))


def _near_its_value(number: sp.Expr) -> list[sp.Basic]:
    if ends := between(number, 11):
        low, high = (sp.Rational(int(end.p), int(end.q)) for end in ends)
        return [_compare(number, ">", low), _compare(number, "<", high)]
    if (ball := enclosure(number)) is None:
        return []
    # The exact fraction of a very large or very small number is too long to work with.
    size = number if ball > 0 else -number
    if abs(ball) > 1:
        return [_compare(size, ">", int(LARGEST) // 2)]
    return [_compare(size, ">", 0), _compare(size * int(LARGEST), "<", 2)]


def facts_about(atom: sp.Expr) -> list[sp.Basic]:
    """They hold wherever the atom's arguments have values."""
    if atom.is_Symbol:
        return [_compare(atom, ">", 0)] if atom.is_positive else []
    facts = _near_its_value(atom) if atom.is_number and not atom.has(Ranged) else []
    if isinstance(atom, sp.Min | sp.Max):
        members = atom.args
        facts += [_compare(atom, "<=" if isinstance(atom, sp.Min) else ">=", m) for m in members]
        facts.append(_any_of(*([_compare(atom, "==", m)] for m in members)))
    elif isinstance(atom, sp.floor | sp.ceiling):
        gap = atom.args[0] - atom if isinstance(atom, sp.floor) else atom - atom.args[0]
        facts += [_compare(gap, ">=", 0), _compare(gap, "<", 1)]
        facts.append(_any_of([_compare(atom, "<=", 0)], [_compare(atom, ">=", 1)]))
        facts.append(_any_of([_compare(atom, "<=", -1)], [_compare(atom, ">=", 0)]))
    elif isinstance(atom, sp.log):
        (x,) = atom.args
        inside = [_same_sign(atom, x - 1), _compare(atom, "<=", x - 1)]
        for mark, below in _LOG_MARKS:
            inside.append(_any_of([_compare(x, "<", mark)], [_compare(atom, ">", below)]))
            inside.append(_any_of([_compare(x, ">", 1 / mark)], [_compare(atom, "<", -below)]))
        facts.append(_any_of([_compare(x, "<=", 0)], [*inside, _compare(atom * x, ">=", x - 1)]))
    elif isinstance(atom, sp.exp):
        (x,) = atom.args
        facts += [_compare(atom, ">", 0), _compare(atom, ">=", 1 + x), _same_sign(atom - 1, x)]
    elif isinstance(atom, Sum) and atom.low.is_Integer and atom.has_positive_terms:
        has_terms = (atom.high - atom.low).is_extended_nonnegative
        facts.append(_compare(atom, ">" if has_terms else ">=", 0))
    elif atom.is_Pow:
        base, power = atom.args
        inside = [_compare(atom, ">", 0), _same_sign(atom - 1, (base - 1) * power)]
        # Several higher roots of numbers, held exactly, would need a number field of huge degree.
        highest = 2 if atom.is_number else LARGEST_POWER
        if power.is_Rational and abs(power.p) <= LARGEST_POWER and power.q <= highest:
            inside.append(_compare(sp.Pow(atom, power.q, evaluate=False), "==", base**power.p))
        vanishes = _any_of([_compare(power, "<=", 0)], [_compare(atom, "==", 0)])
        at_zero = [_compare(base, "==", 0), vanishes]
        facts.append(_any_of([_compare(base, "<", 0)], at_zero, [_compare(base, ">", 0), *inside]))
    return facts


def is_exact(atom: sp.Expr) -> bool:
    """Whether its facts leave the atom no value but its true one."""
    return bool(atom.is_Symbol or isinstance(atom, sp.Min | sp.Max))
