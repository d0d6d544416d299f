"""The terms of one attempt, at one point of the parameters. What it assumes becomes a condition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from flint import fmpq

from symrates.engine.explicit.sizes import Sizes
from symrates.growth.exponents import NEGATIVE, ONE, POSITIVE, SINGLE_SIGNS
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms, collected, scaled, sides
from symrates.kernel.explicit.known import Known
from symrates.kernel.explicit.means import Mean, Small, mean
from symrates.kernel.explicit.numbers import number_above
from symrates.kernel.explicit.proof import Checker, Tuning
from symrates.obstacles import Obstacle
from symrates.problem.model import Problem
from symrates.problem.nodes import node
from symrates.problem.plain import plain
from symrates.results import Case


@dataclass(frozen=True)
class Task:
    """One case of a problem, and the kernel at one point of that case."""

    problem: Problem
    case: Case
    checker: Checker


class Draft(Known):
    """A sign that the facts leave open is taken as it is at the case's tuning, and noted."""

    def __init__(
        self, task: Task, given: Iterable[sp.Basic] = (), values: Tuning | None = None
    ) -> None:
        self.task, self.problem = task, task.problem
        #: Differences that are taken as positive, each with whether it could be negative.
        self.hoped: dict[Terms, bool] = {}
        self._is_hopeful = False
        super().__init__(task.checker.setting, task.checker.point.fork(), given, values)
        self.sizes = Sizes(self.problem.scale, self.point, self._order_of)
        self._is_hopeful = True
        self.algebra.signs = self._hopefully
        self._name_brackets()

    def _hopefully(self, terms: Terms, /, *, quickly: bool = False) -> int:
        signs = self.signs(terms, quickly=quickly)
        if quickly or signs in SINGLE_SIGNS or not self._is_hopeful:
            return signs
        plus, minus = sides(terms)
        is_negative = not signs & POSITIVE
        with suppress(Obstacle):
            is_negative |= bool(signs & NEGATIVE) and self.sizes.rank(minus) > self.sizes.rank(plus)
        is_open = bool(signs & NEGATIVE and signs & POSITIVE)
        self.hoped[scaled(terms, -1) if is_negative else terms] = is_open
        return NEGATIVE if is_negative else POSITIVE

    def excludes(self, terms: Terms, signs: int) -> bool:
        # A proof must not rest on a hope that it makes up as it goes.
        was, self._is_hopeful = self._is_hopeful, False
        try:
            return super().excludes(terms, signs)
        finally:
            self._is_hopeful = was

    def _order_of(self, x: sp.Symbol) -> Term | None:
        if x not in self.setting.tuned:
            return None
        if x not in self.task.case.tuning:
            raise Obstacle(f"{x} has no order")
        hoped = dict(self.hoped)
        order = self.algebra.term(self.task.case.tuning[x].order)
        self.hoped = hoped
        return order

    def _name_brackets(self) -> None:
        """A sum that has a name and no tuned symbol is written by that name."""
        self.named: set[Variable] = set()
        for name, part in self.problem.define.items():
            if part.value.is_Add and not self.setting.varying(part.value) & self.setting.tuned:
                with suppress(Obstacle):
                    whole = self.algebra.term(part.value)
                    (bracket, *others) = whole.form or [None]
                    if bracket and not others and bracket.symbols and whole == Term.of(bracket):
                        bracket.quantity = name
                        self.named.add(bracket)

    def is_tuned(self, whole: Term | Variable) -> bool:
        symbols = whole.symbols if isinstance(whole, Variable) else whole.form.symbols
        return bool(symbols & self.setting.tuned)

    def like_terms_joined(self, terms: Terms) -> Terms:
        """`(a + b)*x` for `a*x + b*x`, where a and b hold neither the scale nor a tuned symbol."""
        moving = {*self.setting.tuned, self.problem.scale_symbol}
        groups: dict[Form, list[Term]] = {}
        for member in terms:
            is_plain = member.sign < 0 or not self.is_tuned(member)
            key = member.form if is_plain else member.form.only(lambda v: v.symbols & moving)
            groups.setdefault(key, []).append(member / Term(ONE, key))
        return collected(
            Term(ONE, key) * self.algebra.summed(group) for key, group in groups.items()
        )

    def formula(self, *terms: Term) -> sp.Expr:
        for x in terms[0].form if len(terms) == 1 else ():
            if x.kind in ("min", "max") and terms[0] == Term.of(x):
                # SymPy's cache may hold the same members in another order.
                members = sorted(map(self.formula, x.arguments), key=lambda m: len(plain(m)))
                return node(sp.Min if x.kind == "min" else sp.Max, members)
        return self.setting.expression(*terms)

    def mean(self, p: Term, qs: Sequence[Term], facts: Iterable[Small] = ()) -> Mean | None:
        """Only one that holds at all the parameters of the case."""
        point = self.point.fork()
        was, self._is_hopeful = self._is_hopeful, False
        known = [*self.definitions.about([p, *qs]), *facts]
        self._is_hopeful = was
        found = mean(point, p, qs, known)
        if found is None or point.cube:
            return None
        factor = number_above(point, found.exact)
        return found._replace(factor=None if point.cube else factor)

    def implies(self, facts: Iterable[Small], goal: Small) -> bool:
        found = self.mean(goal.term, [UNIT], facts)
        if found is None or found.factor is None:
            return False
        return bool(found.factor < 1 or (found.factor == 1 and (found.strict or not goal.strict)))

    def needed(self, limits: Iterable[Small]) -> list[Small]:
        """Without those that follow from the others. The longest is the first to go."""
        kept = list(dict.fromkeys(limits))
        for limit in sorted(kept, key=lambda small: -len(small.term.form)):
            if self.implies([other for other in kept if other is not limit], limit):
                kept.remove(limit)
        return kept

    def apart(self, limit: Small) -> list[Small]:
        """A limit on a max is a limit on each member."""
        for x in (v for v in limit.term.form if v.kind in ("min", "max") and v.symbols):
            for bound in self.shares.bounds(limit.term, x):
                if bound.largest:
                    return [s for t in bound.terms for s in self.apart(Small(t, limit.strict))]
        return [limit]

    def condition(self, limit: Small) -> sp.Basic:
        """Solved for its one tuned symbol or else for the scale, where that is possible."""
        form, at_most, at_least = (
            limit.term.form,
            *((sp.Lt, sp.Gt) if limit.strict else (sp.Le, sp.Ge)),
        )
        moving = [v for v in form if self.is_tuned(v)]
        moving = moving or [v for v in form if self.problem.scale_symbol in v.symbols]
        moving = [v for v in moving if not v.arguments] or moving
        if len(moving) == 1 and moving[0].kind != "exp":
            (x,) = moving
            signs = self.point.space.possible_signs(form[x])
            if signs in (POSITIVE, NEGATIVE):
                end = self.formula(root(limit.term, x))
                if signs == POSITIVE and end.has(x.quantity):
                    return node(at_least, [end, x.quantity])  # not to read as an upper limit
                return node(at_most if signs == POSITIVE else at_least, [x.quantity, end])
        below = Term(
            fmpq(limit.term.coefficient.q), -form.only(lambda v: self.point.peek(form[v]) < 0)
        )
        return node(at_most, [self.formula(limit.term * below), self.formula(below)])

    def positivity(self, terms: Terms, strict: bool = True) -> Small:
        """That a difference is positive, as a ratio of its two sides."""
        plus, minus = sides(min(terms, self.algebra.cancelled(terms)[1], key=_length))
        if not plus:
            raise Obstacle("the tuning that was tried breaks a condition")
        return Small(self.algebra.positive(minus) / self.algebra.positive(plus), strict)

    def literal_signs(self, relation: sp.Basic) -> list[tuple[Terms, bool]]:
        """Sums that are not negative where it holds, each with whether it must be positive."""
        if not relation.is_Relational or relation.rel_op == "!=":
            raise Obstacle("a condition is not an inequality")
        gap, operator = self.gap(relation), relation.rel_op
        both = {">": [gap], "<": [scaled(gap, -1)]}.get(operator[0], [gap, scaled(gap, -1)])
        return [
            (terms, operator in "<>") for terms in both if self._may_fail(terms, operator in "<>")
        ]

    def _may_fail(self, terms: Terms, strict: bool) -> bool:
        return any(member.sign < 0 for member in terms) or (strict and not terms)


def _length(terms: Terms) -> tuple[int, int]:
    return len(terms), sum(v.kind == "sum" for t in terms for v in t.form)


def root(monomial: Term, x: Variable) -> Term:
    """The value of x at which the monomial is 1."""
    c = monomial.form[x]
    return Term(monomial.coefficient, monomial.form - Form.of(x, c)) ** (-ONE / c)


def nice_above(value: fmpq) -> fmpq:
    """The number itself if it is short, else the next half above it."""
    return value if value.q <= 12 else fmpq((value * 2).ceil(), 2)
