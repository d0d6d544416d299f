"""Formulas at a moderate size, in ball arithmetic. A ball that is not finite stands for no value.

A formula becomes a Python function of its variables, since a run calls it thousands of times.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import sympy as sp
from flint import arb, fmpq
from sympy.core.function import AppliedUndef

from symrates.problem.nodes import symbols_in
from symrates.problem.operators import Ranged
from symrates.tripwire import quadrature
from symrates.tripwire.operators import OPERATORS
from symrates.tripwire.quadrature import NO_VALUE
from symrates.tripwire.sizes import Unsure

BITS = 256
#: A formula as a function of the tuple of its variables.
_Compiled = Callable[[tuple[arb, ...]], arb]

_OPERATORS: dict[str, Callable[..., arb]] = {
    **OPERATORS,
    "ceiling": quadrature.ceiling,
    "floor": quadrature.floor,
    "Infinity": arb.pos_inf,
    "NegativeInfinity": arb.neg_inf,
}
#: These change their form abruptly, when one argument passes another or passes 1.
_SWITCHES = ("Min", "Max", "ceiling", "floor")
_DENIED = {
    "<": operator.ge,
    "<=": operator.gt,
    "==": lambda a, b: abs(a - b) > 1e-9 * (abs(a) + abs(b)) + 1e-11,  # it was solved in floats
    ">=": operator.lt,
    ">": operator.le,
}


class Exhausted(Unsure):
    """This size takes too much work or precision."""


class Balls:
    """Formulas at given values of the symbols, with an allowance of work."""

    def __init__(self, values: Mapping[sp.Basic, arb], allowance: int) -> None:
        self.values, self.allowance = dict(values), allowance
        #: The terms of each sequence, by its name.
        self.sequences: dict[type, Callable[[arb], arb]] = {}
        #: The latest arguments of each switch.
        self.switches: dict[sp.Basic, list[arb]] = {}

    def __call__(self, tree: sp.Basic) -> arb:
        return self._function(tree, ())(())

    def function(self, tree: sp.Basic, variables: Sequence[sp.Basic]) -> Callable[..., arb]:
        """The formula as a function of the variables. Each call counts as a unit of work."""
        inner = self._folded(tree, tuple(variables))

        def counted(*values: arb) -> arb:
            self.allowance -= 1
            if self.allowance < 0:
                raise Exhausted
            return inner(values)

        return counted

    def fails(self, condition: sp.Basic) -> bool:
        """Whether it is surely false. What holds up to a constant never is."""
        if isinstance(condition, sp.And | sp.Or):
            return (any if isinstance(condition, sp.And) else all)(map(self.fails, condition.args))
        denial = _DENIED.get(getattr(condition, "rel_op", ""))
        return denial is not None and denial(*map(self, condition.args))

    def _folded(self, tree: sp.Basic, variables: tuple[sp.Basic, ...]) -> _Compiled:
        if variables and symbols_in(tree).isdisjoint(variables):
            value = self(tree)
            return lambda _: value
        return self._function(tree, variables)

    def _function(self, tree: sp.Basic, variables: tuple[sp.Basic, ...]) -> _Compiled:
        if tree in variables:
            # The innermost sum wins, if two have the same index.
            return operator.itemgetter(len(variables) - 1 - variables[::-1].index(tree))
        if tree.is_Symbol or tree.is_Rational:
            value = self.values.get(tree, NO_VALUE) if tree.is_Symbol else arb(fmpq(tree.p, tree.q))
            return lambda _: value
        if isinstance(tree, Ranged):
            return self._over_range(tree, variables)
        kind, parts = type(tree).__name__, [self._folded(arg, variables) for arg in tree.args]
        operation: Callable[..., arb] | None = (
            self.sequences.get(tree.func)
            if isinstance(tree, AppliedUndef)
            else _OPERATORS.get(kind)
        )
        if operation is None:
            raise Unsure
        if kind in _SWITCHES:
            return self._switch(tree, operation, parts)
        if len(parts) < 2:
            return lambda values: operation(*[part(values) for part in parts])
        return reduce(lambda f, g: lambda values: operation(f(values), g(values)), parts)

    def _switch(
        self, tree: sp.Basic, operation: Callable[..., arb], parts: list[_Compiled]
    ) -> _Compiled:
        def switch(values: tuple[arb, ...]) -> arb:
            members = [part(values) for part in parts]
            is_rounding = len(members) == 1
            self.switches[tree] = [*members, arb(1)] if is_rounding else members
            return operation(*members) if is_rounding else reduce(operation, members)

        return switch

    def _over_range(self, tree: Ranged, variables: tuple[sp.Basic, ...]) -> _Compiled:
        kind, body = type(tree).__name__, self.function(tree.body, (*variables, tree.index))
        low, high = (self._folded(end, variables) for end in (tree.low, tree.high))
        if tree.body.has(AppliedUndef):
            return lambda at: quadrature.over_terms(kind, lambda t: body(*at, t), low(at), high(at))
        logs = (abs(log_of(abs(x))) for x in self.values.values())
        reach = 3 * max(filter(math.isfinite, logs), default=0) + 25
        return lambda at: quadrature.over_range(
            kind, lambda t: body(*at, t), low(at), high(at), reach
        )


def log_of(x: arb) -> float:
    """Not finite, unless x is surely positive."""
    return float(x.log().mid())
