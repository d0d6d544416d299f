"""Operators that have no exact closed form, but lie within constant factors of one.

Each rule gives a term with the sign of the node. The ratio of the two stays between positive limits
that depend on the parameters and the constants alone.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import sympy as sp
from flint import fmpq
from sympy.core.function import AppliedUndef

from symrates.growth.exponents import NEGATIVE, ONE
from symrates.growth.terms import NOUGHT, UNIT, Term, collected, number, product, scaled
from symrates.kernel import ranged, recursion
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import node as unevaluated
from symrates.problem.operators import Ranged
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

_HALF = fmpq(1, 2)
_LONGEST_PRODUCT = 8


def comparable(algebra: Algebra, node: sp.Expr) -> Term:
    rule = next((rule for head, rule in RULES.items() if isinstance(node, head)), None)
    if isinstance(node, Ranged) and node.has(AppliedUndef):
        rule = recursion.size_of
    if rule is None:
        raise Obstacle(f"no rule gives the order of {plain(node)}")
    size = rule(algebra, node)
    if not size or _is_short_binomial(node):
        return size
    quantity = _substituted(algebra, node) * size.sign
    return algebra.setting.atom(quantity, "comparable", (abs(size),)) * size.sign


def bounded_power(algebra: Algebra, node: sp.Pow, base: Term) -> Term | None:
    """Under a bounded exponent, as in `factorial(p)^(1/p)`, a constant factor stays one."""
    exponent = algebra.terms(node.exp)
    if any(
        algebra.signs(collected([UNIT, *scaled(exponent, side)])) & NEGATIVE for side in (1, -1)
    ):
        return None
    while rough := base.form.only(lambda variable: variable.kind == "comparable"):
        base *= product(v.arguments[0] ** c for v, c in rough.items()) / Term(ONE, rough)
    size = algebra.exp(scaled(exponent, algebra.log(base)))
    return algebra.setting.atom(_substituted(algebra, node), "comparable", (size,))


def log_with_counts(algebra: Algebra, node: sp.log) -> Term | None:
    """The log of a product, with that of each factorial or binomial set apart.

    Stirling's factor would hide its sign. In the scale alone that is no loss, and keeps a constant.
    """
    counts: list[sp.Expr] = []
    rest: list[sp.Expr] = []
    for factor in sp.Mul.make_args(node.args[0]):
        is_count = isinstance(factor, sp.factorial | sp.binomial) and not _is_short_binomial(factor)
        sizes = algebra.setting.varying(factor.args[-1]) if is_count else frozenset()
        (counts if sizes - {algebra.setting.problem.scale_symbol} else rest).append(factor)
    if not counts or any(factor.has(sp.factorial, sp.binomial) for factor in rest):
        return None
    logs = [comparable(algebra, unevaluated(sp.log, [count])) for count in counts]
    others = [algebra.term(unevaluated(sp.log, [unevaluated(sp.Mul, rest)]))] if rest else []
    return algebra.summed([*logs, *others])


def _log_of_count(algebra: Algebra, node: sp.log) -> Term:
    """log(z!) is about (z - 1)*log(1 + z), and log(binomial(n, k)) about k*log((1 + n)/(1 + k)).

    For the second, k is at most n/2. Both follow from the integral of the digamma function.
    """
    (count,) = node.args
    n, k = algebra.term(count.args[0]), algebra.term(count.args[-1])
    rest = algebra.summed([n, -k])
    if k.sign < 0 or rest.sign < 0:
        raise Undefined(f"{plain(count)} has an argument that is negative, or out of range")
    if isinstance(count, sp.factorial):
        return algebra.summed([k, -UNIT]) * algebra.log(algebra.summed([UNIT, k]))
    if not (k and rest):
        return NOUGHT
    few, many = (k, rest) if algebra.sign([n, k * -2]) >= 0 else (rest, k)
    return few * algebra.log(algebra.positive([UNIT, many / algebra.positive([UNIT, few])]))


def _substituted(algebra: Algebra, tree: sp.Basic) -> sp.Basic:
    if tree in algebra.values:
        return _substituted(algebra, algebra.values[tree])
    return (
        unevaluated(tree.func, [_substituted(algebra, a) for a in tree.args]) if tree.args else tree
    )


def _factorial(algebra: Algebra, node: sp.factorial) -> Term:
    z = algebra.term(node.args[0])
    if z.sign < 0:
        raise Undefined(f"{plain(node)} is the factorial of a negative value")
    return _stirling(algebra, z) if z else UNIT


def _stirling(algebra: Algebra, z: Term) -> Term:
    """z! is within a factor of 3 of `sqrt(1 + z) * (z/e)^z`, for z > 0."""
    return algebra.summed([UNIT, z]) ** _HALF * algebra.exp([z * algebra.log(z), -z])


def _is_short_binomial(node: sp.Expr) -> bool:
    return isinstance(node, sp.binomial) and node.args[1] in range(_LONGEST_PRODUCT + 1)


def _binomial(algebra: Algebra, node: sp.binomial) -> Term:
    """A short one is exactly a polynomial. The others follow from Stirling, for 0 <= k <= n."""
    n, k = map(algebra.term, node.args)
    if _is_short_binomial(node):
        steps = range(int(node.args[1]))
        return product(algebra.summed([n, number(-i)]) * fmpq(1, i + 1) for i in steps)
    rest = algebra.summed([n, -k])
    if k.sign < 0 or rest.sign < 0:
        raise Undefined(f"{plain(node)} needs its lower argument between 0 and the upper")
    if not (k and rest):
        return UNIT
    if not k.form.symbols:
        return algebra.summed([UNIT, n]) ** algebra.exponent(k)
    if algebra.sign([n, -(k * k)]) >= 0:
        # n*(n - 1)*...*(n - k + 1) is within a constant factor of n^k.
        return algebra.exp([k * algebra.log(n)]) / _stirling(algebra, k)
    whole, first, second = (algebra.summed([UNIT, part]) for part in (n, k, rest))
    entropy = [k * algebra.log(n / k), rest * algebra.log(n / rest)]
    return (whole / first / second) ** _HALF * algebra.exp(entropy)


RULES: dict[type, Callable[[Algebra, Any], Term]] = {
    sp.log: _log_of_count,
    sp.factorial: _factorial,
    sp.binomial: _binomial,
    Ranged: ranged.size_of,
    AppliedUndef: recursion.size_of,
}
