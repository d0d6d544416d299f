"""From a `written` tree to its value: names substituted, arithmetic done, nothing slow asked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symrates.errors import InputError
from symrates.problem import limits
from symrates.problem.magnitude import (
    RootBudget,
    check_exponents,
    check_operation,
    check_result,
    prime_by_prime,
)
from symrates.problem.messages import shown
from symrates.problem.nodes import (
    fresh_index,
    is_plainly_positive,
    node,
    power,
    product,
    rebuilt,
    substituted,
    symbols_in,
)
from symrates.problem.numbers import rounded, sign_of
from symrates.problem.operators import BigO, Index, Integral, Polylog, Ranged, UpToConstant
from symrates.problem.plain import plain

_TOWERING = (sp.log, sp.exp, sp.Abs, sp.factorial, sp.binomial, Ranged)


class Outline(NamedTuple):
    """What a tree would be with its names written out."""

    size: int
    depth: int
    #: Levels of powers, logs and exponentials.
    tower: int
    symbols: frozenset[sp.Symbol]
    in_exponents: frozenset[sp.Symbol]
    #: The terms of sequences in it, such as r(t + 1).
    terms: frozenset[AppliedUndef] = frozenset()


class Evaluator:
    """Values of trees in which some symbols, or calls such as N(x), are names for other trees."""

    def __init__(
        self,
        names: Mapping[sp.Expr, sp.Basic],
        any_exponent: bool = False,
        tuned: Sequence[sp.Symbol] = (),
        signed: Sequence[sp.Expr] = (),
    ) -> None:
        #: The fixed factors that were split from a vanishing one under a root. No `signed` one is.
        self.split_off: dict[sp.Expr, None] = {}
        self._signed = signed
        self._tuned = {x.name for x in tuned}
        self._names = {name: tree for name, tree in names.items() if name.is_Symbol}
        self._functions = {f.func: (f.args, tree) for f, tree in names.items() if not f.is_Symbol}
        self._call_size = 0
        self._any_exponent = any_exponent
        self._outlines: dict[sp.Basic, Outline] = {}
        self._values: dict[sp.Basic, sp.Basic] = {}
        self._roots = RootBudget()

    def meaning(self, tree: sp.Basic) -> sp.Basic | None:
        """The written tree that a name or a defined call stands for; None for any other tree."""
        if tree.func in self._functions and tree not in self._names:
            variables, body = self._functions[tree.func]
            self._call_size += sum(1 for _ in sp.preorder_traversal(body))
            if self._call_size > limits.CALL_SIZE:
                raise InputError(
                    f"written out, the calls of functions have more than {limits.CALL_SIZE:,} "
                    "operations and symbols"
                )
            self._names[tree] = substituted(body, dict(zip(variables, tree.args, strict=True)))
        return self._names.get(tree)

    def written_out(self, tree: sp.Basic) -> sp.Basic:
        """The written tree with its names and defined calls replaced, and nothing simplified."""
        meaning = self.meaning(tree)
        return rebuilt(tree, self.written_out) if meaning is None else self.written_out(meaning)

    def outline(self, tree: sp.Basic, depth: int = 0, path: tuple[sp.Basic, ...] = ()) -> Outline:
        """Measure a tree without expanding it; refuse circles and growth past the limits."""
        found = self._outlines.get(tree)
        if depth + (found.depth if found else 0) > limits.DEPTH:
            raise InputError(
                f"with its names written out, this is nested more than {limits.DEPTH} levels deep"
            )
        if found is None:
            found = self._outlines[tree] = self._measure(tree, depth, path)
        return found

    def _measure(self, tree: sp.Basic, depth: int, path: tuple[sp.Basic, ...]) -> Outline:
        if tree.func in self._functions:
            for argument in tree.args:
                self.outline(argument, depth + 1, path)
        if (meaning := self.meaning(tree)) is not None:
            if tree in path:
                circle = " -> ".join(name.name for name in (*path[path.index(tree) :], tree))
                raise InputError(
                    f"{tree.name} is defined through itself ({circle}): "
                    "write one of these without the next"
                )
            inner = self.outline(meaning, depth + 1, (*path, tree))
            return inner._replace(depth=inner.depth + 1)
        if not tree.args:
            return Outline(1, 0, 0, frozenset([tree] if tree.is_Symbol else []), frozenset())
        sizes, depths, towers, symbols, in_exponents, terms = zip(
            *[self.outline(arg, depth + 1, path) for arg in tree.args], strict=True
        )
        if sum(sizes) >= limits.SIZE:
            raise InputError(
                f"with its names written out, this has more than {limits.SIZE:,} operations and "
                "symbols"
            )
        raises = isinstance(tree, _TOWERING) or (tree.is_Pow and tree.exp != -1)
        if max(towers) + raises > limits.TOWER:
            raise InputError(f"powers and functions are nested more than {limits.TOWER} deep here")
        index = {tree.index} if isinstance(tree, Ranged) else set()
        exponent = symbols[1] if tree.is_Pow else frozenset()
        if isinstance(tree, sp.log):
            in_exponents = (self._in_exponents_of_log(tree.args[0]),)
        return Outline(
            1 + sum(sizes),
            1 + max(depths),
            max(towers) + raises,
            frozenset().union(*symbols) - index,
            exponent.union(*in_exponents) - index,
            frozenset([tree] if isinstance(tree, AppliedUndef) else []).union(*terms),
        )

    def _in_exponents_of_log(self, argument: sp.Basic) -> frozenset[sp.Symbol]:
        """H is a factor of log(A^H/delta), as it is of H*log(A), and so no parameter."""
        if (meaning := self.meaning(argument)) is not None:
            return self._in_exponents_of_log(meaning)
        if argument.is_Mul:
            return frozenset().union(*map(self._in_exponents_of_log, argument.args))
        if argument.is_Pow:
            return (
                self._in_exponents_of_log(argument.base) | self.outline(argument.exp).in_exponents
            )
        return self.outline(argument).in_exponents

    def value(self, tree: sp.Basic) -> sp.Basic:
        found = self._values.get(tree)
        if found is None:
            found = self._values[tree] = self._compute(tree)
        return found

    def _compute(self, tree: sp.Basic) -> sp.Basic:
        if (meaning := self.meaning(tree)) is not None:
            return self.value(meaning)
        if not tree.args:
            return tree
        if isinstance(tree, Ranged):
            body, index, low, high = self.with_own_index(tree).args
            return tree.func(self.value(body), index, self.value(low), self.value(high))
        args = [self.value(arg) for arg in tree.args]
        if tree.func in (sp.And, sp.Or):
            return _connective(tree.func, args)
        if isinstance(tree, AppliedUndef):
            return tree.func(*args)
        if isinstance(tree, Polylog):
            return sp.S.One
        try:
            if isinstance(tree, BigO):
                return self._arithmetic(node(sp.Mul, tree.args), args)
            if tree.func is sp.Abs:
                return _absolute(args[0])
            if isinstance(tree, Relational | sp.Min | sp.Max):
                return _compared(tree.func, args)
            if tree.func in (sp.ceiling, sp.floor):
                return rounded(tree.func, args[0])
            return self._arithmetic(tree, args)
        except InputError:
            raise
        except (ArithmeticError, TypeError, ValueError):  # how SymPy gives up on a number
            raise InputError(f"{shown(plain(tree))} has no value that can be worked out") from None

    def with_signed_index(self, tree: Ranged) -> Ranged:
        """The same sum or the like, on an index that is positive if its limits say so."""
        low = self.value(tree.low)
        # One point does not count in an integral, and a supremum is taken to leave out an end at 0.
        is_positive = low.is_positive if tree.is_discrete else low.is_nonnegative
        if is_positive and isinstance(tree, Integral):  # it may run backwards
            is_positive = self.value(tree.high).is_extended_nonnegative
        index = Index(tree.index.name, **{"positive" if is_positive else "real": True})
        if index == tree.index:
            return tree
        index = fresh_index(index, {x.name for x in tree.body.free_symbols - {tree.index}})
        return tree.func(substituted(tree.body, {tree.index: index}), index, tree.low, tree.high)

    def with_own_index(self, tree: Ranged) -> Ranged:
        """On the index of its value. A name may bring in a symbol that would print like it."""
        tree = self.with_signed_index(tree)
        others = self.outline(tree.body).symbols - {tree.index}
        index = fresh_index(tree.index, {x.name for x in others})
        return tree.func(substituted(tree.body, {tree.index: index}), index, tree.low, tree.high)

    def _kept_together(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        """The base, in a form in which SymPy will not split sqrt(P*u) and lose where P = 0 > u.

        For v = P*u that is min(v, 2*v), which has the sign of v, and is v where the root exists.
        """
        if not (base.is_Mul and exponent.is_Rational and exponent.q > 1 and exponent.p > 0):
            return base
        if not self._moves(base) or is_plainly_positive(base):
            return base
        rest, kept = sp.sift(base.args, lambda factor: bool(factor.is_positive), binary=True)
        vanishing, signed = sp.sift(kept, lambda factor: bool(factor.is_nonnegative), binary=True)
        symbols = {x for factor in signed for x in symbols_in(factor)}
        # A log or a difference of constants is left in sight, to be assumed positive.
        is_signed = any(self._moves(x) or not x.is_positive for x in symbols)
        is_tuned = any(x.name in self._tuned for x in symbols)
        is_moved = any(map(self._moves, vanishing))
        is_signed = is_signed or sp.Mul(*signed) in self._signed
        if not (vanishing and (is_tuned or (is_signed and is_moved))):
            if is_moved and symbols:
                self.split_off[sp.Mul(*signed)] = None
            return base
        return sp.Mul(*rest, node(sp.Min, [sp.Mul(*kept), sp.Mul(2, *kept)]))

    def _moves(self, value: sp.Expr) -> bool:
        return any(isinstance(x, Index) or x.name in self._tuned for x in symbols_in(value))

    def _arithmetic(self, tree: sp.Expr, args: list[sp.Expr]) -> sp.Expr:
        if fault := _undefined(tree.func, args):
            raise InputError(f"{shown(plain(tree))} {fault}")
        if tree.is_Pow:
            self._roots.spend(*args)
            args = [self._kept_together(*args), args[1]]
        value = _applied(tree.func, args)
        if value is sp.nan:
            raise InputError(f"{shown(plain(tree))} divides by zero")
        check_result(value)
        if not self._any_exponent:
            check_exponents(value)
        is_root = tree.is_Pow and not (args[1].is_Integer or is_plainly_positive(args[0]))
        if is_root or tree.func is sp.log:
            if value.has(sp.I, sp.zoo, sp.nan):
                raise InputError(f"{shown(plain(tree))} is not a real number")
            # SymPy writes the root of a square with Abs, which a value never holds.
            bars = value.atoms(sp.Abs)
            value = value.xreplace({bar: _absolute(*bar.args) for bar in bars})
        return value


def value_of(written: sp.Basic) -> sp.Basic:
    """The value of a tree that stands outside any problem, under the same limits."""
    evaluator = Evaluator({})
    evaluator.outline(written)
    return evaluator.value(written)


def _applied(head: type[sp.Basic], args: Sequence[sp.Expr]) -> sp.Expr:
    if head is sp.Pow and (powers := prime_by_prime(*args)):
        return sp.Mul(*(_applied(sp.Pow, pair) for pair in powers))
    check_operation(head, args)
    if head is sp.Pow:
        return power(*args)
    if head in (sp.factorial, sp.binomial):
        return head(*args, evaluate=all(arg.is_Integer for arg in args))
    return product(args) if head is sp.Mul else head(*args)


def _compared(head: type[sp.Basic], args: list[sp.Expr]) -> sp.Basic:
    """A comparison, a min or a max. It is worked out if it is of numbers whose order is certain."""
    if not all(arg.is_number for arg in args):
        return head(*args, evaluate=False)
    if issubclass(head, UpToConstant) or any(arg in (sp.oo, -sp.oo) for arg in args):
        return head(*args)
    best = args[0]
    for other in args[1:]:
        if (sign := sign_of(other - best)) is None:
            return head(*args, evaluate=False)
        if issubclass(head, Relational):
            return head(0, sign)
        best = other if sign == (1 if head is sp.Max else -1) else best
    return best


def _absolute(value: sp.Expr) -> sp.Expr:
    return _compared(sp.Max, [value, -value])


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
    if head in (sp.factorial, sp.binomial) and _sign(args[0]) == -1:
        return "is the factorial of a negative value"
    if head is sp.Pow:
        base, exponent = args
        if _sign(base) == 0 and not (exponent == 0 or exponent.is_positive):
            return "divides by zero" if exponent.is_number else "may divide by zero"
        if not exponent.is_Integer and _sign(base) == -1:
            return "is a fractional power of a negative value"
    return None


def _sign(value: sp.Expr) -> int | None:
    """Its sign, where that is certain. Asking SymPy is slow, so ask only where a minus shows."""
    if value.is_number:
        return sign_of(value)
    suspect = all(t.as_coeff_Mul()[0].p < 0 for t in sp.Add.make_args(value))
    return -1 if suspect and value.is_negative else None
