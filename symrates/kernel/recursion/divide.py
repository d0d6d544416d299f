"""`W(n) <= sum of a_i*W(b_i*n + O(1)) + f(n)`, by the theorem of Akra and Bazzi.

With p such that the sum of `a_i*b_i^p` is 1, the worst W(n) has the order of

    n^p * (1 + integral of f(u)/u^(p + 1) from 1 to n).

That sum falls as p rises, so a power can be compared with p even where p has no closed form.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import mpmath
import sympy as sp

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.terms import UNIT, Term
from symrates.kernel.recursion.germs import Growth
from symrates.kernel.recursion.reading import Division
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


class Part(NamedTuple):
    count: Term
    share: Term


def conquered(algebra: Algebra, division: Division, size: sp.Expr) -> Term:
    steps = Steps(algebra, division.n, sp.S.Zero, size)
    if not steps.count.form.symbols:
        raise Obstacle(f"{division.sequence}({plain(size)}) may be a base case")
    if moving := steps.moving(*(x for part in division.parts for x in part)):
        raise Obstacle(
            f"no rule is uniform in {min(moving, key=str)}, which sets the number or the size of "
            "the parts"
        )
    parts = parts_of(steps, division)
    power = critical_power(algebra, parts)
    bases = [algebra.term(base) for base in division.bases] or [UNIT]
    if any(base.sign < 0 for base in bases):
        raise Obstacle("a base case is negative")
    # The multiples of n^p, and the terms that outgrow it.
    leaves, above = [base for base in bases if base], []
    for multiple, shape in steps.pieces(division.work):
        symbols = steps.moving(shape)
        if not steps.are_settled(symbols):
            raise Obstacle(f"no rule follows {plain(shape)} uniformly in {min(symbols, key=str)}")
        coefficient, growth, _ = steps.germs.lead(steps.germs.of(shape))
        if coefficient.sign <= 0:
            raise Obstacle(
                f"the work {plain(multiple_of(steps, multiple, shape))} is not positive for large "
                f"{division.n}"
            )
        if size_above := _above_the_leaves(steps, parts, power, growth):
            above.append(multiple * coefficient * size_above)
        elif symbols:
            raise Obstacle(f"no rule follows {plain(shape)} uniformly in {min(symbols, key=str)}")
        else:
            leaves.append(multiple)
    leaves = [x for x in leaves if not any(steps.are_settled(_symbols(x, y, steps)) for y in above)]
    if leaves and power is None:
        raise Obstacle(_no_closed_form(algebra, division, parts))
    return algebra.summed([*above, *(leaf * steps.count**power for leaf in leaves)])


def multiple_of(steps: Steps, multiple: Term, shape: sp.Expr) -> sp.Expr:
    return steps.algebra.setting.expression(multiple) * shape


def _symbols(leaf: Term, above: Term, steps: Steps) -> frozenset[sp.Symbol]:
    own = steps.count.form.symbols
    return (leaf / above).form.only(lambda v: not v.symbols <= own).symbols | (
        leaf.form.symbols & own
    )


def parts_of(steps: Steps, division: Division) -> list[Part]:
    germs, parts = steps.germs, []
    for argument, count in division.parts:
        share, growth, rest = germs.lead(germs.of(argument))
        if (
            count.has(division.n)
            or germs.compare(growth, Growth(ONE))
            or any(germs.compare(g, Growth(ONE, -2 * ONE)) > 0 for g in rest.sizes)
            or share.sign <= 0
            or steps.algebra.sign([share, -UNIT]) >= 0
        ):
            raise Obstacle(
                f"the rule takes a fixed number of parts, each a fixed share below 1 of "
                f"{division.n}, and {plain(count * division.sequence(argument))} is not such"
            )
        if (many := steps.algebra.term(count)).sign <= 0:
            raise Obstacle(
                f"the coefficient of {plain(division.sequence(argument))} is not positive"
            )
        parts.append(Part(many, share))
    return parts


def _excess(algebra: Algebra, parts: Sequence[Part], power: Exponent) -> int:
    """The sign of p minus this power."""
    return algebra.sign([*(count * share**power for count, share in parts), -UNIT])


def _above_the_leaves(
    steps: Steps, parts: Sequence[Part], power: Exponent | None, work: Growth
) -> Term | None:
    """The order that work of this growth causes, if that outgrows n^p."""
    algebra = steps.algebra
    if power is None:
        side = _excess(algebra, parts, work.power)
    else:
        side = algebra.point.sign(power - work.power)
    if side < 0:
        return steps.size(work)
    if side > 0 or (logs := algebra.point.sign(work.logs + 1)) < 0:
        return None
    if logs:
        return steps.size(work.times(Growth(ZERO, ONE)))
    return steps.size(Growth(work.power)) * steps.log_log


def critical_power(algebra: Algebra, parts: Sequence[Part]) -> Exponent | None:
    """p, if a closed form is found."""
    expression = algebra.setting.expression
    for power in _simple_powers([(expression(a), expression(b)) for a, b in parts]):
        terms = [*(count * share**power for count, share in parts), -UNIT]
        if not algebra.cancelled(algebra.expanded(terms))[1]:
            return power
    counts: dict[Term, list[Term]] = {}
    for count, share in parts:
        counts.setdefault(share, []).append(count)
    for share, many in counts.items():
        a, b = expression(*many), expression(share)
        if len(counts) == 1:
            return algebra.point.exponent(sp.log(a) / sp.log(1 / b))
        if len(counts) == 2 and share**2 in counts:
            # A quadratic in share^-p.
            root = (a + sp.sqrt(a**2 + 4 * expression(*counts[share**2]))) / 2
            return algebra.point.exponent(sp.log(root) / sp.log(1 / b))
    return None


def _simple_powers(parts: Sequence[tuple[sp.Expr, sp.Expr]]) -> Iterator[Exponent]:
    """Guesses, which the caller checks exactly."""
    if all(x.is_number for part in parts for x in part):
        guess = Fraction(_root(parts)).limit_denominator(12)
        yield ONE * guess.numerator / guess.denominator
    else:
        yield from (ONE, ZERO)


def _root(parts: Sequence[tuple[sp.Expr, sp.Expr]]) -> float:
    numbers = [(mpmath.mpf(a.evalf()), mpmath.mpf(b.evalf())) for a, b in parts]
    # The log of the sum is convex and falls, so Newton's method converges from any start.
    return float(
        mpmath.findroot(
            lambda p: mpmath.log(sum(a * b**p for a, b in numbers)),
            0,
            solver="newton",
            verify=False,
        )
    )


def _no_closed_form(algebra: Algebra, division: Division, parts: Sequence[Part]) -> str:
    p = algebra.setting.problem.fresh_symbol("p", "q")
    pairs = [(algebra.setting.expression(a), algebra.setting.expression(b)) for a, b in parts]
    equation = plain(sp.Add(*(a * b**p for a, b in pairs)))
    value = (
        f" (about {_root(pairs):.4f})" if all(x.is_number for pair in pairs for x in pair) else ""
    )
    return (
        f"the order is {division.n}^{p}, where {p} solves {equation} = 1{value}, and no closed "
        "form "
        f"was found for {p}"
    )
