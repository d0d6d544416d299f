"""A formula over NumPy arrays, with its derivatives by the chain rule. No code is generated."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symrates.errors import InputError
from symrates.problem.messages import shown
from symrates.problem.plain import plain


class _Operation(NamedTuple):
    value: Callable[..., Any]
    #: The derivative in the i-th argument, from the arguments, the value and i.
    slope: Callable[[Sequence[Any], Any, int], Any] = lambda args, value, i: 0.0


def _folding(pair: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *args: reduce(pair, args)


def _power_slope(args: Sequence[Any], value: Any, i: int) -> Any:
    base, exponent = args
    if i == 1:
        return value * np.log(np.where(base == 0, 1.0, base))
    return exponent * value / base


def _special(name: str) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*args)

    return call


def _binomial_slope(args: Sequence[Any], value: Any, i: int) -> Any:
    (n, k), digamma = args, _special("digamma")
    return value * (digamma(args[i] + 1) - digamma(n - k + 1)) * (-1) ** i


_OPERATIONS: dict[type, _Operation] = {
    sp.Add: _Operation(_folding(operator.add), lambda args, value, i: 1.0),
    sp.Mul: _Operation(
        _folding(operator.mul),
        lambda args, value, i: reduce(operator.mul, [*args[:i], *args[i + 1 :]] or [1.0]),
    ),
    sp.Pow: _Operation(operator.pow, _power_slope),
    sp.exp: _Operation(np.exp, lambda args, value, i: value),
    sp.log: _Operation(np.log, lambda args, value, i: 1 / args[0]),
    sp.Abs: _Operation(np.abs, lambda args, value, i: np.sign(args[0])),
    sp.Min: _Operation(_folding(np.minimum), lambda args, value, i: args[i] == value),
    sp.Max: _Operation(_folding(np.maximum), lambda args, value, i: args[i] == value),
    # Rounding error must not turn ceil(log(8)/log(2)) into 4.
    sp.ceiling: _Operation(lambda x: np.ceil(x - 1e-14 * abs(x))),
    sp.floor: _Operation(lambda x: np.floor(x + 1e-14 * abs(x))),
    sp.factorial: _Operation(
        lambda x: _special("gamma")(x + 1),
        lambda args, value, i: value * _special("digamma")(args[0] + 1),
    ),
    sp.binomial: _Operation(_special("binom"), _binomial_slope),
    sp.And: _Operation(_folding(np.logical_and)),
    sp.Or: _Operation(_folding(np.logical_or)),
    sp.Lt: _Operation(operator.lt),
    sp.Le: _Operation(operator.le),
    sp.Gt: _Operation(operator.gt),
    sp.Ge: _Operation(operator.ge),
    sp.Eq: _Operation(operator.eq),
    sp.Ne: _Operation(lambda a, b: (a < b) | (a > b)),  # false for a missing value
}


class Step(NamedTuple):
    node: sp.Basic
    #: The earlier steps that are its arguments.
    arguments: tuple[int, ...]
    #: The names of the inputs that it depends on.
    names: frozenset[str]


class Program:
    """The nodes of a formula in the order of evaluation, with the formula itself last."""

    def __init__(self, tree: sp.Basic, definitions: Mapping[str, sp.Basic]) -> None:
        self.steps: list[Step] = []
        seen: dict[sp.Basic, int] = {}

        def add(node: sp.Basic) -> int:
            if node.is_Symbol and node.name in definitions:
                return add(definitions[node.name])
            if node not in seen:
                if node.args and node.func not in _OPERATIONS:
                    raise InputError(f"{shown(plain(node))} cannot be evaluated over a table")
                arguments = tuple(map(add, node.args))
                own = frozenset([node.name] if node.is_Symbol else [])
                seen[node] = len(self.steps)
                names = own.union(*(self.steps[i].names for i in arguments))
                self.steps.append(Step(node, arguments, names))
            return seen[node]

        add(tree)
        #: The inputs, in reading order.
        self.names = [step.node.name for step in self.steps if step.node.is_Symbol]
        self._numbers = {
            i: np.float64(bool(node) if node in (sp.true, sp.false) else float(node))
            for i, (node, arguments, names) in enumerate(self.steps)
            if not arguments and not names
        }

    @np.errstate(all="ignore")
    def values(self, inputs: Mapping[str, Any]) -> list[Any]:
        """Of every step, with nan where one has no real value. The inputs broadcast."""
        values: list[Any] = []
        for i, (node, arguments, names) in enumerate(self.steps):
            if arguments:
                values.append(_OPERATIONS[node.func].value(*(values[j] for j in arguments)))
            else:
                values.append(inputs[node.name] if names else self._numbers[i])
        return values

    @np.errstate(all="ignore")
    def derivatives(self, values: list[Any], names: Collection[str], factor: Any) -> dict[str, Any]:
        """`factor` times the derivative of the formula in each of these inputs."""
        totals, found = {len(self.steps) - 1: factor}, {}
        for i, (node, arguments, _) in reversed(list(enumerate(self.steps))):
            if (total := totals.pop(i, None)) is None:
                continue
            if node.is_Symbol:
                found[node.name] = total
            args = [values[j] for j in arguments]
            for place, j in enumerate(arguments):
                if not self.steps[j].names.isdisjoint(names):
                    slope = _OPERATIONS[node.func].slope(args, values[i], place)
                    part = total if node.is_Add else total * slope
                    totals[j] = totals[j] + part if j in totals else part
        return found
