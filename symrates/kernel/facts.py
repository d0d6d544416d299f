"""What is known in one sub-case: the signs that the conditions fix, and the rows that they give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeAlias

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, ONE, POSITIVE, SINGLE_SIGNS
from symrates.growth.forms import CONSTANT, FINITE, Form, Variable, mapped
from symrates.growth.rows import Constraint, Role, any_of, at_most
from symrates.growth.terms import Term, Terms, collected, is_difference, scaled, sides, symbols_of
from symrates.kernel.algebra import Algebra, UnknownSign, is_binomial
from symrates.kernel.literal import Comparison, Either, Fact, is_absurd, no_less, variables_of
from symrates.kernel.orders import Orders
from symrates.kernel.setting import Setting, without_logs
from symrates.kernel.taylor import raised, remainder
from symrates.obstacles import Obstacle, Undefined
from symrates.regions.point import Point
from symrates.regions.space import SIGNS, bit, mirror

_MARGIN = fmpq(1, 1000)
FALSE = Either(())


@dataclass(frozen=True)
class Dominated:
    """`small = O(large)` for two positive terms, or if strict `small = o(large)`."""

    small: Term
    large: Term
    strict: bool = False


#: An Either may hold any of these.
Reading: TypeAlias = Fact | Dominated


def either(alternatives: list[list[Any]]) -> list[Reading]:
    possible = [tuple(a) for a in alternatives if FALSE not in a]
    if not all(possible):
        return []
    return list(possible[0]) if len(possible) == 1 else [Either(tuple(possible))]


class Facts:
    def __init__(self, setting: Setting, point: Point, values: Mapping[sp.Basic, sp.Expr]) -> None:
        self.setting, self.point = setting, point
        self.algebra = Algebra(setting, point, values, self.signs)
        self.orders = Orders(self.algebra, self._margins)
        #: Each fact, with its role and the condition that it comes from.
        self.known: list[tuple[Reading, Role, Any]] = []
        #: Sums whose sign is needed before some formula can be read.
        self.questions: list[Terms] = []
        #: What else kept a formula from being read.
        self.obstacles: list[Obstacle] = []
        self._exact: list[Fact] = []
        self._signs: dict[frozenset[Term], int] = {}
        self._asked: dict[tuple[Terms, int], int] = {}

    # Reading conditions.

    def read(self, condition: sp.Basic, *, denied: bool = False) -> list[Reading]:
        """What follows from a condition, or from its failure. What has no value is false."""
        if not condition.is_Relational:
            if not isinstance(condition, sp.And | sp.Or) and condition not in (sp.true, sp.false):
                raise Obstacle(f"{condition} is not made of comparisons, `and` and `or`")
            members = [self.read(member, denied=denied) for member in condition.args]
            if (condition is sp.true or isinstance(condition, sp.And)) == denied:
                return either(members)
            return [reading for member in members for reading in member]
        try:
            if condition.rel_op in SIGNS and (marker := self._marker(*condition.args)):
                signs = SIGNS[condition.rel_op]
                return [Comparison(marker, ANY_SIGN - signs if denied else signs)]
            if condition.rel_op in SIGNS:
                left, right = map(self.algebra.terms, without_logs(condition).args)
                signs = SIGNS[condition.rel_op]
                gap = collected([*left, *scaled(right, -1)])
                return [Comparison(gap, ANY_SIGN - signs if denied else signs)]
            pair = tuple(map(self.algebra.term, condition.args))
            pairs = {"<~": [pair], ">~": [pair[::-1]], "~": [pair, pair[::-1]]}[condition.rel_op]
            parts = [_dominated(small, large, denied) for small, large in pairs]
            return either(parts) if denied else [reading for part in parts for reading in part]
        except UnknownSign as unknown:
            self.questions.append(unknown.terms)
        except Obstacle as obstacle:
            self.obstacles.append(obstacle)
            if isinstance(obstacle, Undefined) and not denied:
                return [FALSE]
        return []

    def _marker(self, left: sp.Expr, right: sp.Expr) -> Terms:
        """If a kept symbol is compared with 0, what stands for the sign of `left - right`."""
        for side, symbol, other in ((1, left, right), (-1, right, left)):
            if other is sp.S.Zero and symbol in self.setting.logs and not symbol.is_positive:
                return scaled(self.setting.sign_marker(symbol), side)
        return ()

    def add(self, reading: Reading, role: Role, source: Any = None) -> None:
        if isinstance(reading, Either):
            open_ = [a for a in reading.alternatives if not any(map(self._is_false, a))]
            if len(open_) == 1:
                for member in open_[0]:
                    self.add(member, role, source)
                return
            reading = Either(tuple(open_))
            self.algebra.ties += [c.terms for a in open_ for c in a if isinstance(c, Comparison)]
            self._exact += _exact(reading)
        elif isinstance(reading, Comparison):
            for terms in self.algebra.same_sign(reading.terms):
                for key, signs in (
                    (terms, reading.signs),
                    (scaled(terms, -1), mirror(reading.signs)),
                ):
                    self._signs[frozenset(key)] = self._signs.get(frozenset(key), ANY_SIGN) & signs
                self._exact.append(Comparison(terms, reading.signs))
        self.known.append((reading, role, source))

    def _is_false(self, reading: Reading) -> bool:
        is_comparison = isinstance(reading, Comparison)
        return is_comparison and not self.signs(reading.terms, quickly=True) & reading.signs  # type: ignore[union-attr]

    # Signs.

    def signs(self, terms: Terms, /, *, quickly: bool = False) -> int:
        """A set of signs that includes each sign which the sum can have."""
        possible = ANY_SIGN
        for same in self.algebra.same_sign(terms) if is_difference(terms) else [terms]:
            if not is_difference(same):
                return bit(same[0].sign if same else 0)
            if not symbols_of(same):
                return bit(self.algebra.constant_sign(same))
            possible &= self._signs.get(frozenset(same), ANY_SIGN)
            if possible in SINGLE_SIGNS:
                return possible
            plus, minus = (self.orders.size(*side) for side in sides(same))
            for sign, large, small in ((POSITIVE, plus, minus), (NEGATIVE, minus, plus)):
                if self.orders.outweighs(large, small):
                    return sign
        if quickly:
            return possible
        if found := remainder(self.algebra, terms):
            return bit(found.factor.sign)
        key = terms, len(self._exact)
        if key not in self._asked:
            for sign in (NEGATIVE, POSITIVE, NULL):
                is_crossing = sign == NULL and possible & NEGATIVE and possible & POSITIVE
                if possible & sign and not is_crossing and self.excludes(Comparison(terms, sign)):
                    possible -= sign
            self._asked[key] = possible
        return self._asked[key]

    def excludes(self, comparison: Comparison) -> bool:
        """Whether the exact facts rule it out."""
        same = [Comparison(t, comparison.signs) for t in self.algebra.same_sign(comparison.terms)]
        return is_absurd(self.point, self._related(same, self._exact))

    def is_absurd(self) -> bool:
        """Whether the exact facts contradict each other."""
        return bool(self._exact) and is_absurd(self.point, self._related(self._exact, []))

    def _related(self, facts: list[Any], others: list[Fact]) -> list[Fact]:
        """The facts, with those of the others and of `assume` that are tied to them by a symbol."""
        chosen = dict.fromkeys(facts)
        symbols = {f: _symbols(f) for f in (*facts, *others, *self._fixed)}
        while True:
            reached = frozenset().union(*(symbols[fact] for fact in chosen))
            more = [f for f, own in symbols.items() if f not in chosen and own & reached]
            if not more:
                return list(chosen)
            chosen |= dict.fromkeys(more)

    @cached_property
    def _fixed(self) -> list[Fact]:
        return [f for c in self.setting.fixed for reading in self.read(c) for f in _exact(reading)]

    # Rows.

    def rows(self) -> list[Constraint]:
        return [c for reading, *origin in list(self.known) for c in self._rows(reading, *origin)]

    def _rows(self, reading: Reading, role: Role, source: Any) -> list[Constraint]:
        if isinstance(reading, Either):
            return any_of(
                [c for member in alternative for c in self._rows(member, role, source)]
                for alternative in reading.alternatives
            )
        if isinstance(reading, Dominated):
            small = self.orders.order(reading.small)
            if reading.strict and self.setting.large in symbols_of([reading.small, reading.large]):
                # The factor that O hides may depend on the large constant of the tuning.
                slack = self.setting.level(FINITE) * (ONE / self.setting.space.epsilon)
                small = mapped(small, slack.__add__)
            large = self.orders.order(reading.large)
            return at_most(small, large, role, source, strict=reading.strict)
        rest = self.algebra.cancelled(reading.terms)[1]
        is_decided = not (is_difference(rest) and symbols_of(rest))
        if is_decided and not self.signs(rest) & reading.signs:
            return any_of([])
        if is_decided and not self.algebra.units:
            return []
        return [
            constraint
            for side in (1, -1)
            if not reading.signs & bit(-side)
            for constraint in self._not_negative(scaled(reading.terms, side), role, source)
        ]

    def _not_negative(self, terms: Terms, role: Role, source: Any) -> list[Constraint]:
        """If P >= N, then N = O(P). That says more in one arrangement than in another."""
        rows: list[Constraint] = []
        for arranged in dict.fromkeys(self._consequences(terms)):
            plus, minus = sides(arranged)
            if minus:
                rows += at_most(self.orders.order(*minus), self.orders.order(*plus), role, source)
            for exponent in self._as_exponents(arranged) if self.algebra.units else ():
                # Constants count in an exponent, and exp(P - N) >= 1 keeps them.
                with suppress(Obstacle):
                    size = self.orders.order(self.algebra.exp(exponent))
                    rows += at_most(Form(), size, role, source)
        return rows

    def _as_exponents(self, terms: Terms) -> Iterator[Terms]:
        """Positive multiples of the sum in which some term is an exponent that occurs.

        From `x >= log(M)/T` comes `T*x - log(M)`, and so `exp(T*x) >= M`.
        """
        units = self.algebra.units

        def occurs(multiple: Terms) -> bool:
            return any(t.form.varying in units for t in self.algebra.expanded(multiple))

        yield from [terms] if occurs(terms) else ()
        # (1 - x)^T brings in exp(T*x) only later.
        is_awaited = any(v.kind == "log" and v.symbols for unit in units for v in unit)
        for member in terms if len(terms) == 2 else ():
            if log := member.form.only(lambda v: v.kind == "log" and v.symbols):
                multiple = scaled(terms, Term(ONE, log) / abs(member))
                yield from [multiple] if is_awaited or occurs(multiple) else ()

    def _consequences(self, terms: Terms) -> Iterator[Terms]:
        """Sums that are not negative either."""
        if is_binomial(terms) and not self.algebra.units:
            yield terms
            return
        yield from self.algebra.same_sign(terms)
        yield from self.algebra.same_sign(self.by_tuning(terms))
        yield self.algebra.with_bracket(terms)
        rough = self.algebra.approximated(terms, Term(ONE, self.setting.level(CONSTANT)))
        yield from self.algebra.same_sign(rough) if rough != terms else ()
        rest = self.algebra.cancelled(terms)[1]
        polynomial = raised(self.algebra, rest, self.vanishes) if self.algebra.units else rest
        yield from [self.algebra.cancelled(polynomial)[1]] if polynomial != rest else ()
        plus, minus = sides(terms)
        for member in minus if len(plus) == 1 < len(minus) else ():
            if any(v.kind == "exp" and v.symbols for v in (member / plus[0]).form):
                yield from self.algebra.same_sign((plus[0], -member))

    def vanishes(self, member: Term) -> bool:
        """Whether the levels alone show that it tends to 0."""
        return self.orders.outweighs((Form(),), self.orders.size(member))

    def by_tuning(self, terms: Terms) -> Terms:
        """A sum of the same sign in which `n - d - x` has the two terms `n - d` and `x`."""
        rest = self.algebra.cancelled(terms)[1]
        try:
            return self.algebra.grouped(rest, lambda v: v.symbols & self.setting.tuned, always=True)
        except UnknownSign as unknown:
            self.algebra.ties.append(unknown.terms)
            return rest

    def _margins(self, difference: Variable) -> list[Constraint]:
        """Bounds on a positive difference. If x <= 1 - 1/n, then 1 - x >= 1/n."""
        own = Form.of(difference)
        rows: list[Constraint] = []
        bound = partial(at_most, role="definition", source=difference)
        factor, terms = self.algebra.cancelled(difference.arguments)
        remainders = list(self._remainders(terms))
        for rest, signs in remainders:
            with suppress(Obstacle):
                if (value := self.algebra.summed(rest) * factor).sign > 0:
                    rows += [] if signs & NEGATIVE else bound(self.orders.order(value), own)
                    rows += [] if signs & POSITIVE else bound(own, self.orders.order(value))
        # A difference that is itself a fact seldom has a margin, so z3 is spared that question.
        if all(rest for rest, _ in remainders) and self.has_margin(difference):
            rows += bound(self.orders.order(*sides(difference.arguments)[0]), own)
        return rows

    def has_margin(self, difference: Variable) -> bool:
        """Whether P - N is kept above a share of P."""
        plus, minus = sides(difference.arguments)
        return self.excludes(no_less(minus, scaled(plus, 1 - _MARGIN)))

    def _remainders(self, terms: Terms) -> Iterator[tuple[Terms, int]]:
        """Simpler sums R, each with the signs of `terms - R`, which is a multiple of a fact."""
        tuned = self.setting.tuned & symbols_of(terms)

        def moves(*members: Term) -> bool:
            return bool(symbols_of(members) & self.setting.tuned if tuned else symbols_of(members))

        for fact in [f for f in self._exact if isinstance(f, Comparison) and len(f.terms) <= 4]:
            for ours, theirs in product(terms, fact.terms):
                if ours.form.symbols and not moves(multiple := ours / theirs):
                    rest = collected([*terms, *scaled(fact.terms, -multiple)])
                    if not (is_difference(rest) and moves(*rest)):
                        yield rest, fact.signs if multiple.sign > 0 else mirror(fact.signs)


def _dominated(small: Term, large: Term, denied: bool) -> list[Reading]:
    """`small <= C*large` for some constant C, or its denial."""
    if small.sign != large.sign or not small:
        return [] if (small.sign <= large.sign) != denied else [FALSE]
    first, second = (abs(small), abs(large))[:: small.sign]
    return [Dominated(second, first, strict=True) if denied else Dominated(first, second)]


def _exact(reading: Reading) -> list[Fact]:
    """The part of it in which constants count."""
    if isinstance(reading, Either):
        options = [[f for member in a for f in _exact(member)] for a in reading.alternatives]
        return either(options)  # type: ignore[return-value]
    return [reading] if isinstance(reading, Comparison) else []


def _symbols(fact: Fact) -> frozenset[object]:
    """The plain symbols in it. All levels count as one."""
    plain = (
        v
        for v in variables_of([fact])
        if v.kind in ("level", "tuned", "kept", "constant", "comparable")
    )
    return frozenset("level" if v.height else v for v in plain)
