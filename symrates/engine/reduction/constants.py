"""The signs of constant factors. A factor that may vanish or change sign splits the cases."""

from __future__ import annotations

import math

import sympy as sp

from symrates.obstacles import Undefined
from symrates.problem.plain import plain
from symrates.regions.atoms import atoms_of
from symrates.regions.point import Point


def constant_sign(point: Point, node: sp.Expr) -> int:
    if node.is_Rational:
        return (node.p > 0) - (node.p < 0)
    if isinstance(node, sp.exp) or (node.is_Atom and node.is_positive):
        return 1
    if node.is_Mul:
        return math.prod([constant_sign(point, factor) for factor in node.args])
    if node.is_Pow:
        return _power_sign(point, node)
    if isinstance(node, sp.log):
        if constant_sign(point, node.args[0]) <= 0:
            raise Undefined(f"{plain(node)} is the log of a value that is not positive")
        return constant_sign(point, node.args[0] - 1)
    if node.is_number and (node.is_positive or node.is_negative):
        return 1 if node.is_positive else -1
    if isinstance(node, sp.Min | sp.Max):
        choose = min if isinstance(node, sp.Min) else max
        return choose(constant_sign(point, member) for member in node.args)
    if node.is_Add and not set(atoms_of([node])).issubset(point.space.atoms):
        signs = {constant_sign(point, term) for term in node.args}
        if signs >= {1, -1}:
            return point.sign(point.exponent(node))
        return sum(signs)
    return point.sign(point.exponent(node))


def _power_sign(point: Point, node: sp.Pow) -> int:
    base = constant_sign(point, node.base)
    if base > 0:
        return 1
    if base < 0:
        if not node.exp.is_Integer:
            raise Undefined(f"{plain(node)} is a fractional power of a negative value")
        return -1 if node.exp % 2 else 1
    power = constant_sign(point, node.exp)
    if power < 0:
        raise Undefined(f"there is a division by zero: {plain(node.base)} = 0")
    return 1 - power
