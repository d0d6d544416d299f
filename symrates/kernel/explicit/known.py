"""What some conditions imply, with every constant counted and at every size.

A difference is not negative if each negative term is paid for by shares of the positive terms, and
no positive term is spent more than once.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE, SINGLE_SIGNS
from symrates.growth.terms import (
    Term,
    Terms,
    collected,
    is_difference,
    scaled,
    sides,
    symbols_of,
)
from symrates.kernel.algebra import Algebra, UnknownSign
from symrates.kernel.explicit.definitions import Definitions
from symrates.kernel.explicit.means import Small
from symrates.kernel.explicit.shares import Effort, Shares
from symrates.kernel.literal import Comparison, is_absurd, variables_of
from symrates.kernel.setting import Setting
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import conjuncts
from symrates.problem.operators import UpToConstant
from symrates.problem.plain import plain
from symrates.regions.point import Point
from symrates.regions.space import SIGNS, bit, mirror

_LITERAL = SIGNS | {"<~": SIGNS["<="], ">~": SIGNS[">="], "~": SIGNS["=="]}
_OPERATORS = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.Abs, sp.Min, sp.Max, sp.ceiling, sp.floor)


class ExactAlgebra(Algebra):
    """Refuses the operators that the kernel knows only up to constant factors."""

    def _read(self, node: sp.Expr) -> Term:
        if node.args and not isinstance(node, _OPERATORS):
            raise Obstacle(f"no rule bounds {plain(node)} with explicit constants")
        return super()._read(node)


class Known:
    def __init__(
        self,
        setting: Setting,
        point: Point,
        given: Iterable[sp.Basic] = (),
        values: Mapping[sp.Expr, sp.Expr] | None = None,
        cuts: Sequence[Comparison] = (),
        *,
        effort: Effort = Effort.BY_CELLS,
    ) -> None:
        """`values` are put in for tuned symbols."""
        self.setting, self.point, self.effort = setting, point, effort
        names = {name: part.value for name, part in setting.problem.define.items()}
        self.algebra = ExactAlgebra(setting, point, {**names, **(values or {})}, self.signs)
        #: The monomials that the conditions keep at or below 1.
        self.small: list[Small] = []
        self.definitions = Definitions(self)
        self.shares = Shares(self)
        #: Sums whose sign is needed before some condition can be read.
        self.questions: list[Terms] = []
        #: Whether the conditions are seen to contradict each other.
        self.is_void = False
        self._comparisons: list[Comparison] = []
        self._stated: dict[frozenset[Term], int] = {}
        self._asked: dict[tuple[Terms, bool], int] = {}
        for cut in cuts:
            self.add(cut)
        everything = (*setting.fixed, *setting.assumed, *given)
        unread = [c for whole in everything for c in conjuncts(whole)]
        while (waiting := [c for c in unread if not self._read(c)]) and waiting != unread:
            unread, self.questions = waiting, []

    def _read(self, condition: sp.Basic) -> bool:
        """False if it must wait for a sign. To leave a condition out is always safe."""
        self.is_void |= condition is sp.false
        if not condition.is_Relational or isinstance(condition, UpToConstant):
            return True
        try:
            self.add(Comparison(self.gap(condition), SIGNS[condition.rel_op]))
        except UnknownSign as unknown:
            self.questions.append(unknown.terms)
            return False
        except Undefined:
            self.is_void = True
        except Obstacle:
            pass
        return True

    def gap(self, relation: sp.Basic) -> Terms:
        left, right = map(self.algebra.terms, relation.args)
        return collected([*left, *scaled(right, -1)])

    def add(self, fact: Comparison) -> None:
        self._asked.clear()
        self.definitions.forget()
        for terms in self.algebra.same_sign(fact.terms):
            self._comparisons.append(Comparison(terms, fact.signs))
            if not is_difference(terms):
                self.is_void |= not bit(terms[0].sign if terms else 0) & fact.signs
                continue
            # Brackets that are multiplied out would only repeat what their definitions say.
            is_longer = (
                len(terms) > len(fact.terms) and terms == self.algebra.cancelled(fact.terms)[1]
            )
            for same, signs in ((terms, fact.signs), (scaled(terms, -1), mirror(fact.signs))):
                key = frozenset(same)
                self._stated[key] = self._stated.get(key, ANY_SIGN) & signs
                if not (signs & NEGATIVE or is_longer):
                    plus, minus = sides(same)
                    large, strict = self.algebra.positive(plus), not signs & NULL
                    found = [Small(self.algebra.positive(minus) / large, strict)]
                    found += [Small(member / large, True) for member in minus if len(minus) > 1]
                    self.small += [small for small in found if small not in self.small]

    # Signs.

    def signs(self, terms: Terms, /, *, quickly: bool = False) -> int:
        """A set of signs that includes each sign which the sum can have."""
        if not is_difference(terms):
            return bit(terms[0].sign if terms else 0)
        if (terms, quickly) not in self._asked:
            # A question that comes up again within its own answer is left open.
            self._asked[terms, quickly] = ANY_SIGN
            self._asked[terms, quickly] = self._signs(terms, quickly)
        return self._asked[terms, quickly]

    def _signs(self, terms: Terms, quickly: bool) -> int:
        if quickly:
            possible = self._stated.get(frozenset(terms), ANY_SIGN)
            return possible & self.shares.signs_of_pair(terms)
        possible = self._evident(terms)
        if possible in SINGLE_SIGNS:
            return possible
        for sign in (POSITIVE, NEGATIVE):
            if possible & sign and self.excludes(terms, sign | NULL):
                return possible & ~(sign | NULL)
        for sign in (POSITIVE, NEGATIVE):
            if possible & sign and self.excludes(terms, sign):
                possible &= ~sign
        return possible

    def _evident(self, terms: Terms) -> int:
        possible = ANY_SIGN
        for same in self.algebra.same_sign(terms):
            if not is_difference(same):
                return bit(same[0].sign if same else 0)
            if not symbols_of(same):
                return bit(self.algebra.constant_sign(same))
            possible &= self._stated.get(frozenset(same), ANY_SIGN)
        return possible

    def excludes(self, terms: Terms, signs: int) -> bool:
        """Whether the sum is proved to have none of these signs."""
        if not is_difference(terms):
            return not self.signs(terms) & signs
        if signs == NULL:
            return not self.signs(terms) & NULL
        if signs & POSITIVE and signs & NEGATIVE:
            return not signs & NULL and all(self.excludes(terms, s) for s in (POSITIVE, NEGATIVE))
        if signs & POSITIVE:
            return self.excludes(scaled(terms, -1), mirror(signs))
        strict = bool(signs & NULL)
        if not self._stated.get(frozenset(terms), ANY_SIGN) & signs:
            return True
        if self.shares.pay(terms, strict) or not self._evident(terms) & signs:
            return True
        others = [same for same in self.algebra.same_sign(terms) if same != terms]
        if any(self.shares.pay(same, strict) for same in (*others, *self._bracketed(terms))):
            return True
        return self.effort is Effort.THOROUGH and self._is_absurd(
            [Comparison(t, signs) for t in (terms, *others)]
        )

    def _bracketed(self, terms: Terms) -> list[Terms]:
        """The same sum with `(a + b)*x` for `a*x + b*x`, if that bracket occurs in it."""
        brackets = dict.fromkeys(v for member in terms for v in member.form if v.kind == "sum")
        found = terms
        for bracket in (v for v in brackets if not is_difference(v.arguments)):
            for member in [t for t in found if t.form.symbols & self.setting.tuned]:
                parts = scaled(bracket.arguments, factor := member / bracket.arguments[0])
                if all(part in found for part in parts):
                    rest = (t for t in found if t not in parts)
                    found = collected([*rest, factor * Term.of(bracket)])
        return [found] if found != terms else []

    def _is_absurd(self, denial: list[Comparison]) -> bool:
        """With the conditions that are tied to it by some quantity."""
        chosen = dict.fromkeys(denial)
        held = {
            c: {v for v in variables_of([c]) if v.kind != "prime"}
            for c in (*denial, *self._comparisons)
        }
        while more := [
            c for c in held if c not in chosen and any(held[c] & held[other] for other in chosen)
        ]:
            chosen |= dict.fromkeys(more)
        return is_absurd(self.point, list(chosen))

    def holds(self, condition: sp.Basic) -> bool:
        """Whether it is proved. `a <~ b` is proved as `a <= b`. Raises UnknownSign."""
        if isinstance(condition, sp.Or):
            return any(map(self.holds, condition.args))
        if isinstance(condition, sp.And):
            return all(map(self.holds, condition.args))
        if not condition.is_Relational:
            return condition is sp.true
        return self.excludes(self.gap(condition), ANY_SIGN - _LITERAL[condition.rel_op])
