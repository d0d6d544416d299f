"""The problem on one piece of its domain, as a min/max of monomials under limits on monomials.

The bound is estimated from above, and each condition is replaced by a sufficient one with its
constants. Neither loses more than a constant factor where the optimum is likely to lie.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any

import sympy as sp

from symrates.engine.proposing.calculus import Calculus
from symrates.growth.exponents import NEGATIVE, NULL, ONE, POSITIVE
from symrates.growth.forms import (
    Form,
    Order,
    Variable,
    inverse,
    largest,
    leaves_of,
    mapped,
    smallest,
)
from symrates.growth.rows import Constraint, any_of, at_most
from symrates.growth.terms import (
    UNIT,
    Term,
    Terms,
    collected,
    is_difference,
    number,
    scaled,
    sides,
    symbols_of,
    term,
)
from symrates.kernel.branch import Branch
from symrates.kernel.facts import Dominated, Reading
from symrates.kernel.literal import Either
from symrates.kernel.taylor import cancellation, remainder
from symrates.obstacles import Obstacle
from symrates.regions.space import bit

#: Stands for the constant of a `<~` in its limit.
ROUGH = Variable(sp.S.One, "constant")
_ONE, _TWO = Form(), number(2).logarithm
# A product with more terms than this names its sums instead of multiplying them out.
_MOST_TERMS = 40


class Relaxation:
    def __init__(
        self,
        calculus: Calculus,
        piece: Branch,
        bound: sp.Expr | None = None,
        *,
        expand: bool = True,
    ) -> None:
        """With `expand`, sums and mins of kept symbols in the bound are taken apart too."""
        self._calculus, self._facts, self._expand = calculus, piece.facts, False
        self._context, self._algebra = calculus.context, piece.facts.algebra
        #: Each row says that a monomial is at most 1.
        self.limits: list[Constraint] = []
        #: Unknowns that stand for long sums.
        self.parts: list[Variable] = []
        self._source: Any = None
        assumed = {source for _, _, source in calculus.facts.known}
        for reading, _, source in piece.facts.known:
            self._source = source
            self.limits += self._limits(reading) if self._source not in assumed else []
        self._source, self._expand = None, expand
        terms = self._algebra.terms(self._context.problem.bound.value if bound is None else bound)
        if is_difference(terms):
            factor, rest = self._algebra.cancelled(terms)
            terms = terms if is_difference(rest) else scaled(rest, factor)
        terms = self._gathered(terms)
        is_min = self._context.problem.goal == "min"
        #: What is to be made small: the bound, or under goal "max" its reciprocal. It is None if
        #: the bound is never positive here.
        self.objective: Order | None = None
        if sides(terms)[0]:
            whole = self.above(terms) if is_min else inverse(self.below(terms))
            self.objective = mapped(whole, calculus.bare)

    def _gathered(self, terms: Terms) -> Terms:
        """A difference with nothing to tune, such as sqrt(n + 1) - sqrt(n), is one quantity."""
        if is_difference(terms) and not symbols_of(terms) & self._context.tuned:
            with suppress(Obstacle):
                if (whole := self._algebra.summed(terms)).sign > 0:
                    return (whole,)
        return terms

    def _limits(self, reading: Reading) -> list[Constraint]:
        if isinstance(reading, Either):
            return any_of([c for r in a for c in self._limits(r)] for a in reading.alternatives)
        if isinstance(reading, Dominated):
            ratio = _times(self.above([reading.small]), inverse(self.below([reading.large])))
            is_tuned = self._context.tuned & symbols_of([reading.small, reading.large])
            return self._small(mapped(ratio, Form.of(ROUGH).__add__)) if is_tuned else []
        if reading.signs == NEGATIVE | POSITIVE:
            return any_of(self._limits(replace(reading, signs=s)) for s in (POSITIVE, NEGATIVE))
        if self._calculus.style.near_zero and (exponents := self._tuned_exponents(reading.terms)):
            return self._small(self.above(exponents))
        *_, simplest = self._algebra.same_sign(self._algebra.approximated(reading.terms, UNIT))
        is_opened = len(reading.terms) > 2 and any(map(self._is_small_product, reading.terms))
        is_opened = is_opened or any(map(self._has_remainder, reading.terms))
        if is_opened or len(simplest) > 3 * len(reading.terms):
            simplest = reading.terms
        elif len(simplest) > 2:
            *_, simplest = self._algebra.same_sign(self._facts.by_tuning(simplest))
            simplest = self._facts.by_tuning(simplest)
        if (paired := self._algebra.with_bracket(reading.terms)) != reading.terms:
            simplest = paired
        limits: list[Constraint] = []
        for side in (side for side in (1, -1) if not reading.signs & bit(-side)):
            plus, minus = sides(scaled(simplest, side))
            if not reading.signs & NULL:
                minus = scaled(minus, self._calculus.style.room)
            if minus:
                limits += self._small(self._ratio(minus, plus)) if plus else any_of([])
        return limits

    def _tuned_exponents(self, terms: Terms) -> list[Term]:
        variables = dict.fromkeys(v for t in terms for v in t.form)
        tuned = self._context.tuned
        return [v.arguments[0] for v in variables if v.kind == "exp" and v.symbols & tuned]

    def _has_remainder(self, member: Term) -> bool:
        """As n*(exp(x) - 1 - x), whose order is known only while it stays in its brackets."""
        sums = (v for v in member.form if v.kind == "sum" and v.symbols & self._context.tuned)
        return any(remainder(self._algebra, v.arguments) for v in sums)

    def _is_small_product(self, member: Term) -> bool:
        """As x*(exp(x) - 1), which once multiplied out no longer shows that it is small."""
        moving = [v for v in member.form if v.symbols & self._context.tuned]
        brackets = (v.arguments for v in moving if v.kind == "sum" and is_difference(v.arguments))
        return len(moving) > 1 and any(map(self._tuned_exponents, brackets))

    def _ratio(self, small: Terms, large: Terms) -> Order:
        if len(large) == 1:
            return self.above([member / large[0] for member in small])
        return _times(self.above(small), inverse(self.below(large)))

    def _small(self, order: Order) -> list[Constraint]:
        return at_most(order, _ONE, "given", self._source)

    def above(self, terms: Iterable[Term]) -> Order:
        plus, _ = sides(tuple(terms))
        return largest(self._term(member * len(plus), True) for member in plus)

    def below(self, terms: Iterable[Term]) -> Order:
        """A difference is kept above a share of its positive side."""
        plus, minus = sides(tuple(terms))
        share = self._calculus.style.margin if minus else ONE
        if minus:
            self.limits += self._small(self._ratio(minus, scaled(plus, 1 - share)))
        return largest(self._term(member * share, False) for member in plus)

    def _term(self, whole: Term, upwards: bool) -> Order:
        has_operators = any(v.arguments and v.symbols for v in whole.form)
        whole = self._without_slower_exponents(whole) if has_operators else whole
        total: Order = whole.logarithm.only(
            lambda v: (
                not v.symbols or (not v.arguments and self._calculus.point.peek(whole.form[v]))
            )
        )
        if not has_operators:
            return total
        for variable, exponent in whole.form.without(self._corrections(whole)).items():
            if (
                variable.arguments
                and variable.symbols
                and (sign := self._calculus.point.peek(exponent))
            ):
                base = self._base(variable, upwards == (sign > 0))
                factor = mapped(base, lambda form: form * exponent, reverses=sign < 0)  # noqa: B023
                if len([*leaves_of(total)]) * len([*leaves_of(factor)]) > _MOST_TERMS:
                    factor = self._named(factor, upwards)
                total = _times(total, factor)
        return total

    def _without_slower_exponents(self, whole: Term) -> Term:
        """In exp(x - x*log(x)) the second term decides."""
        (whole,) = self._algebra.approximated((whole,), UNIT)
        tuned = whole.form.only(lambda v: v.kind == "exp" and v.symbols & self._context.tuned)
        for slower, faster in permutations(tuned, 2):
            gap = (faster.arguments[0] / slower.arguments[0]).form.varying
            if gap and all(
                v.kind == "log" and self._calculus.point.peek(c) > 0 for v, c in gap.items()
            ):
                whole = Term(whole.coefficient, whole.form.without([slower]))
        return whole

    def _corrections(self, whole: Term) -> list[Variable]:
        """Exponentials such as the second in exp(-x*T)*exp(x), whose exponent is of lower order."""
        orders = self._facts.orders
        fast = [v for v in whole.form if v.kind == "exp" and v.symbols & self._context.tuned]
        # In exp(-w)*(exp(w) - 1) the first factor only cancels a part of the second.
        inside = {v for total in whole.form for member in total.arguments for v in member.form}
        fast = [v for v in fast if v not in inside]
        sizes = {v: orders.size(*v.arguments) for v in fast} if len(fast) > 1 else {}
        return [v for v in sizes if any(orders.outweighs(s, sizes[v]) for s in sizes.values())]

    def _named(self, order: Order, upwards: bool) -> Form:
        if isinstance(order, Form):
            return order
        self.parts.append(part := Variable(sp.Dummy("part"), "part"))
        ratio = _times(order, -Form.of(part))
        self.limits += at_most(ratio if upwards else inverse(ratio), _ONE, "definition")
        return Form.of(part)

    def _base(self, variable: Variable, upwards: bool) -> Order:
        own, kind, arguments = Form.of(variable), variable.kind, variable.arguments
        estimate = self.above if upwards else self.below
        if not self._context.is_tuned(own) and kind != "comparable":
            is_plain = kind in ("min", "max") or (kind == "sum" and not sides(arguments)[1])
            if kind == "exp":
                return self._calculus.algebra.exp(arguments).logarithm
            if not (self._expand and is_plain):
                return own
        if kind == "sum":
            return self._sum(arguments, estimate)
        if kind in ("min", "max"):
            return (smallest if kind == "min" else largest)(estimate([a]) for a in arguments)
        if kind == "ceil":
            return self.above([UNIT, *arguments]) if upwards else self.below([UNIT, *arguments])
        if kind == "log":
            return self._log(arguments[0], upwards)
        if kind == "exp":
            return self._exp(variable, upwards)
        return estimate(scaled(arguments, ONE / (1 if upwards or kind != "floor" else 2)))

    def _sum(self, terms: Terms, estimate: Callable[[Iterable[Term]], Order]) -> Order:
        if (found := cancellation(self._algebra, terms)) is None:
            return estimate(terms)
        if (y := self._algebra.logged(found.near.form)) and remainder(self._algebra, terms):
            # 1 - 1/y has the order of min(1, log(y)), and its y cancels against the factor.
            share = self._algebra.positive([y, -UNIT]) / y
            return estimate([found.factor * share**found.power])
        near = estimate([found.near**found.power])
        return _times(estimate([found.factor]), smallest([_ONE, near]))

    def _log(self, argument: Term, upwards: bool) -> Order:
        estimate = self.above if upwards else self.below
        near = self._algebra.positive([argument, -UNIT])
        if not any(v.kind == "sum" and v.symbols for v in argument.form):
            if not upwards:
                self.limits += self._small(self._ratio((number(2),), (argument,)))
            return self._calculus.slow(estimate([argument]))
        denominators = (v for v, c in argument.form.items() if v.kind == "sum" and c == -1)
        if any(is_difference(v.arguments) for v in denominators):
            # y <= log(1/(1 - y)) <= y/(1 - y)
            return estimate([near if upwards else near / argument])
        if not self._facts.signs(collected([near, -UNIT])) & POSITIVE:
            # y/2 <= log(1 + y) <= y
            return estimate([near if upwards else near / number(2)])
        far = self._calculus.slow(estimate([argument]))
        is_apart = self._calculus.dominates(estimate([near]), _ONE)
        return far if is_apart else smallest([estimate([near]), far])

    def _exp(self, variable: Variable, upwards: bool) -> Order:
        calculus = self._calculus
        exponent = (self.above if upwards else self.below)(variable.arguments)
        whole = mapped(exponent, lambda form: calculus.algebra.exp([term(form)]).logarithm)
        if isinstance(whole, Form) and len(whole) == 1:
            ((simpler, multiple),) = whole.items()
            # (1 - x)^T has become exp(-x*T), which is not of its order at an end of x's range.
            if simpler.kind == "exp" and _has_log(variable) and not _has_log(simpler):
                calculus.originals[simpler] = Form.of(variable, ONE / multiple)
        return whole


def _has_log(exponential: Variable) -> bool:
    return any(v.kind == "log" for v in exponential.arguments[0].form.varying)


def _times(first: Order, second: Order) -> Order:
    return mapped(first, lambda form: mapped(second, form.__add__))
