"""From a `written` tree to its value: names substituted, arithmetic done, nothing slow asked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.magnitude import check_operation, check_result
from symrates.problem.nodes import node
from symrates.render.plain import plain


class Outline(NamedTuple):
    """What a tree would be with its names written out."""

    size: int
    depth: int
    symbols: frozenset[sp.Symbol]
    in_exponents: frozenset[sp.Symbol]


class Evaluator:
    """Values of trees in which some symbols are names for other trees."""

    def __init__(self, names: Mapping[sp.Symbol, sp.Basic]) -> None:
        self._names = names
        self._outlines: dict[sp.Basic, Outline] = {}
        self._values: dict[sp.Basic, sp.Basic] = {}

    def outline(self, tree: sp.Basic, depth: int = 0, path: tuple[sp.Symbol, ...] = ()) -> Outline:
        """Measure a tree without expanding it; refuse circles and growth past the limits."""
        found = self._outlines.get(tree)
        if depth + (found.depth if found else 0) > limits.DEPTH:
            raise InputError(
                f"with its names written out, this is nested more than {limits.DEPTH} levels deep"
            )
        if found is None:
            found = self._outlines[tree] = self._measure(tree, depth, path)
        return found

    def _measure(self, tree: sp.Basic, depth: int, path: tuple[sp.Symbol, ...]) -> Outline:
        if tree in path:
            circle = " -> ".join(name.name for name in (*path[path.index(tree) :], tree))
            raise InputError(
                f"{tree} is defined through itself ({circle}): write one of these without the next"
            )
        if tree in self._names:
            inner = self.outline(self._names[tree], depth + 1, (*path, tree))
            return inner._replace(depth=inner.depth + 1)
        if not tree.args:
            return Outline(1, 0, frozenset([tree] if tree.is_Symbol else []), frozenset())
        sizes, depths, symbols, in_exponents = zip(
            *[self.outline(arg, depth + 1, path) for arg in tree.args], strict=True
        )
        if sum(sizes) >= limits.SIZE:
            raise InputError(
                f"with its names written out, this has more than {limits.SIZE:,} operations and "
                "symbols"
            )
        exponent = symbols[1] if tree.is_Pow else frozenset()
        return Outline(
            1 + sum(sizes),
            1 + max(depths),
            frozenset().union(*symbols),
            exponent.union(*in_exponents),
        )

    def value(self, tree: sp.Basic) -> sp.Basic:
        found = self._values.get(tree)
        if found is None:
            found = self._values[tree] = self._compute(tree)
        return found

    def _compute(self, tree: sp.Basic) -> sp.Basic:
        if tree in self._names:
            return self.value(self._names[tree])
        if not tree.args:
            return tree
        head, args = tree.func, [self.value(arg) for arg in tree.args]
        if head in (sp.And, sp.Or):
            return _connective(head, args)
        if isinstance(tree, Relational | sp.Min | sp.Max):
            return head(*args, evaluate=all(arg.is_number for arg in args))
        if fault := _undefined(head, args):
            raise InputError(f"{plain(tree)} {fault}")
        check_operation(head, args)
        value = head(*args)
        check_result(value)
        if head is sp.Pow and args[1].is_Rational and not args[1].is_Integer:
            # A root of a square is an Abs to SymPy, which no later stage knows.
            bars = value.atoms(sp.Abs)
            value = value.xreplace({b: sp.Max(*b.args, -b.args[0], evaluate=False) for b in bars})
        return value


def _connective(head: type, args: list[sp.Basic]) -> sp.Basic:
    neutral, decisive = (sp.true, sp.false) if head is sp.And else (sp.false, sp.true)
    parts = [part for arg in args for part in (arg.args if arg.func is head else [arg])]
    if decisive in parts:
        return decisive
    kept = list(dict.fromkeys(part for part in parts if part is not neutral))
    return node(head, kept) if kept else neutral


def _undefined(head: type, args: list[sp.Expr]) -> str | None:
    """Why the operation has no real value, where that is plain from its arguments."""
    if head is sp.log and _sign(args[0]) in (0, -1):
        return "is the log of a value that is not positive"
    if head is sp.Pow:
        base, exponent = args
        if _sign(base) == 0 and exponent.is_nonnegative is not True:
            return "divides by zero"
        if not exponent.is_Integer and _sign(base) == -1:
            return "is a fractional power of a negative value"
    return None


def _sign(value: sp.Expr) -> int | None:
    """-1 or 0 where that is certain. Asking SymPy is slow, so ask only where a minus shows."""
    if value is sp.S.Zero:
        return 0
    suspect = value.is_number or all(t.as_coeff_Mul()[0].p < 0 for t in sp.Add.make_args(value))
    return -1 if suspect and value.is_negative else None
