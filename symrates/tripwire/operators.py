"""The operators on Arb balls, for every numerical check. The kernel has its own, on purpose."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce

import sympy as sp
from flint import arb

#: By the name of a node's class. One with many arguments takes them two at a time.
OPERATORS: dict[str, Callable[..., arb]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Pow": operator.pow,
    "Min": arb.min,
    "Max": arb.max,
    "Abs": abs,
    "log": arb.log,
    "exp": arb.exp,
    "ceiling": arb.ceil,
    "floor": arb.floor,
    "factorial": lambda z: (z + 1).gamma(),
    "binomial": lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    "Pi": arb.pi,
    "Exp1": arb.const_e,
}


def applied(tree: sp.Basic, values: Sequence[arb]) -> arb:
    """The node's operator at the values of its arguments. It is nan if there is none to give."""
    operation = OPERATORS.get(type(tree).__name__)
    if operation is None or not all(value.is_finite() for value in values):
        return arb.nan()
    return reduce(operation, values) if len(values) > 1 else operation(*values)
