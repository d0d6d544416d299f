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
from flint import fmpq

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.terms import UNIT, Term, Terms, collected
from symrates.kernel.recursion.germs import Growth
from symrates.kernel.recursion.kinds import Division
from symrates.kernel.recursion.steps import Steps
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra


class Part(NamedTuple):
    many: Term
    share: Term


def conquered(algebra: Algebra, division: Division, size: sp.Expr) -> Term:
    steps = Steps(algebra, division.n, sp.S.Zero, size)
    if not algebra.term(size).form.symbols:
        raise Obstacle(f"{division.sequence}({plain(size)}) may be a base case")
    if moving := steps.moving(*(x for part in division.parts for x in part)):
        raise Obstacle(
            f"no rule is uniform in {min(moving, key=str)}, which sets the number or the size of "
            "the parts"
        )
    tree = tree_of(steps, division)
    bases = [algebra.term(base) for base in reached_bases(division)] or [UNIT]
    if any(base.sign < 0 for base in bases):
        raise Obstacle("a base case is negative")
    if not steps.is_whole and algebra.sign([algebra.term(size), -UNIT]) < 0:
        return algebra.summed(bases)
    # The multiples of the leaves' order; and the multiples of larger orders, with those orders.
    leaves, above = [], []
    for multiple, shape in steps.pieces(division.work):
        symbols = steps.moving(shape)
        coefficient, growth, _ = steps.germs.lead(steps.germs.of(shape))
        if coefficient.sign <= 0:
            raise Obstacle(
                f"the work {plain(division.work)} is not positive for large {division.n}"
            )
        order = tree.above_the_leaves(growth)
        if symbols and not (order and steps.are_settled(symbols)):
            raise Obstacle(f"no rule follows {plain(shape)} uniformly in {min(symbols, key=str)}")
        if order:
            above.append((multiple * coefficient, order))
        else:
            leaves.append(multiple)

    def is_within(x: Term, others: Sequence[Term]) -> bool:
        return any(steps.are_settled((x / y).form.symbols) for y in others)

    roots = [y for y, _ in above]
    bases_that_count = [x for x in bases if x and not is_within(x, roots)]
    for x in (x for x in bases_that_count if not is_within(x, leaves)):
        if not all(other and is_within(x, [other]) for other in bases):
            raise Obstacle("the base cases differ in order, and not every n leads to each of them")
    leaves = [*bases_that_count, *(x for x in leaves if not is_within(x, roots))]
    return algebra.summed(
        [*(y * order for y, order in above), *(x * tree.leaves() for x in leaves)]
    )


def reached_bases(division: Division) -> list[sp.Expr]:
    """The bounds on the base cases. Where n is halved, the way down ends at 1 and never meets 0."""
    parts = (part for part, _ in division.parts)
    ends_at_one = 1 in dict(division.bases) and not any(
        may_reach_zero(x, division.n) for x in parts
    )
    return [base for index, base in division.bases if index > 0 or not ends_at_one]


def may_reach_zero(part: sp.Expr, n: sp.Symbol) -> bool:
    """From some n >= 2. A part that is not rounded, such as n/3, may be meant rounded down."""
    least = part.xreplace({n: sp.Integer(2)})
    return not (least.is_Rational and least >= 1 and _never_falls(part, n))


def _never_falls(part: sp.Expr, n: sp.Symbol) -> bool:
    """From one whole n to the next, by its form."""
    if part == n or not part.has(n):
        return True
    if part.is_Pow:
        return part.base == n and bool(part.exp.is_positive)
    if part.is_Mul:
        number, rest = part.as_coeff_Mul()
        return number > 0 and not rest.is_Mul and _never_falls(rest, n)
    # n - floor(n/2): what is rounded gains at most 1 at a time.
    if isinstance(taken := (n - part).as_coeff_Add()[1], sp.floor | sp.ceiling):
        slope = taken.args[0].diff(n)
        return bool(slope.is_Rational and slope <= 1)
    is_rising = isinstance(part, sp.Add | sp.floor | sp.ceiling | sp.Min | sp.Max)
    return is_rising and all(_never_falls(member, n) for member in part.args)


def tree_of(steps: Steps, division: Division) -> Shares | Roots:
    (argument, _), *others = division.parts
    is_root = (
        not others
        and steps.algebra.point.sign(steps.germs.lead(steps.germs.of(argument)).growth.power - 1)
        < 0
    )
    return (Roots if is_root else Shares)(steps, division)


class Shares:
    """Each part is a share of n."""

    def __init__(self, steps: Steps, division: Division) -> None:
        self._steps, self._division, self.parts = steps, division, parts_of(steps, division)
        self.power = critical_power(steps.algebra, self.parts)

    def leaves(self) -> Term:
        algebra = self._steps.algebra
        power = self.power if self.power is not None else self._named_power()
        if power is None:
            raise Obstacle(_no_closed_form(algebra, self._division, self.parts))
        return self._steps.count**power

    def _excess(self, power: Exponent) -> Terms:
        return collected([*(a * b**power for a, b in self.parts), -UNIT])

    def _named_power(self) -> Exponent | None:
        """A parameter that `assume` defines by the equation for p."""
        algebra = self._steps.algebra
        equations = (c for c in algebra.setting.fixed if isinstance(c, sp.Eq))
        known = [set(algebra.terms(x)) for c in equations for x in (c.lhs - c.rhs, c.rhs - c.lhs)]
        names = map(algebra.point.exponent, algebra.setting.problem.parameters)
        return next((p for p in names if set(self._excess(p)) in known), None)

    def side(self, work: Growth) -> int:
        """The sign of p minus the power of the work."""
        if self.power is not None and not (isinstance(work.power, fmpq) and work.power.q == 1):
            return self._steps.algebra.point.sign(self.power - work.power)
        return self._steps.algebra.sign(self._excess(work.power))

    def above_the_leaves(self, work: Growth) -> Term | None:
        """The order that work of this growth causes, if that outgrows n^p."""
        steps, side = self._steps, self.side(work)
        if side < 0:
            return steps.size(work)
        if side > 0 or (logs := steps.algebra.point.sign(work.logs + 1)) < 0:
            return None
        if logs:
            return steps.size(work.times(Growth(ZERO, ONE)))
        return steps.size(Growth(work.power)) * steps.log_log


class Roots:
    """`W(n) <= a*n^s*W(n^b) + f(n)`. In log(n), W/n^(s/(1 - b)) has a parts of share b."""

    def __init__(self, steps: Steps, division: Division) -> None:
        self._steps, algebra, germs = steps, steps.algebra, steps.germs
        ((argument, count),) = division.parts
        part, many = (germs.lead(germs.of(formula)) for formula in (argument, count))
        if (
            part.coefficient != UNIT
            or many.coefficient.sign <= 0
            or algebra.point.sign(part.growth.power) <= 0
            or any(
                algebra.point.sign(lead.growth.logs)
                or any(
                    algebra.point.sign(g.power - lead.growth.power) >= 0 for g in lead.rest.sizes
                )
                for lead in (part, many)
            )
        ):
            raise Obstacle(
                f"the rule takes a power of {division.n} times a term at a root of {division.n}, "
                f"and {plain(count * division.sequence(argument))} is not such"
            )
        share = algebra.constant(part.growth.power)
        logs = critical_power(algebra, [Part(many.coefficient, share)])
        self.growth = Growth(many.growth.power / (1 - part.growth.power), logs)

    def leaves(self) -> Term:
        return self._steps.size(self.growth)

    def above_the_leaves(self, work: Growth) -> Term | None:
        steps = self._steps
        side = steps.germs.compare(work, self.growth)
        return None if side < 0 else steps.size(work) * (UNIT if side else steps.log_log)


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
        guess = Fraction(numerical_power(parts)).limit_denominator(12)
        yield ONE * guess.numerator / guess.denominator
    else:
        yield from (ONE, ZERO)


def numerical_power(parts: Sequence[tuple[sp.Expr, sp.Expr]]) -> float:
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
        f" (about {numerical_power(pairs):.4f})"
        if all(x.is_number for pair in pairs for x in pair)
        else ""
    )
    return (
        f"the order is {division.n}^{p}, where {p}{value} has no closed form that was found: name "
        f'it with assume = ["{equation} = 1"]'
    )
