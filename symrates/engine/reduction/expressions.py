"""From a formula to its order of magnitude, as a sum of monomials.

Products add logs and sums take the largest term, so `(h^s + 1/sqrt(n*h))^2` becomes the terms
`2s*log(h)` and `-log(n) - log(h)`. What does not expand into terms, such as a sum in a
denominator, a min or a log, gets a variable of its own in the `Piece`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Literal

import sympy as sp

from symrates.engine.linear import any_of, at_most, equal, extreme
from symrates.engine.reduction import exponentials, logarithms
from symrates.engine.reduction.constants import constant_sign
from symrates.engine.reduction.leading import Leading
from symrates.engine.reduction.margins import Standing
from symrates.engine.reduction.piece import Definition, Piece
from symrates.engine.reduction.sums import (
    UNIT,
    Signed,
    Sum,
    has_like_terms,
    is_known,
    largest,
    product,
    pruned,
    top_level,
)
from symrates.growth.forms import Choice, Constraint, Form, Monomial, Order
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.plain import plain

# A product with more terms than this names its sums instead of expanding them.
_MOST_TERMS = 32
_NONE: Mapping[sp.Symbol, sp.Expr] = {}
# The sign of a quantity matters, or only its size; or a negative value is outside the domain.
Need = Literal["sign", "size", "positive"]


class Reduction:
    def __init__(
        self, piece: Piece, *, testing: bool = False, claimed: Mapping[sp.Symbol, sp.Expr] = _NONE
    ) -> None:
        """When `testing` a tuning rather than seeking one, `require` is not taken for granted.

        Each sign that rests on it then joins `implied`, as one more condition to prove. A `claimed`
        tuning is put in exactly where constants matter: in exponentials and in differences.
        """
        self.piece, self.context, self.point = piece, piece.context, piece.point
        self.testing, self.claimed = testing, claimed
        self.implied: list[Constraint] = []
        self.evaluate = self.context.problem.evaluate
        self._values: dict[sp.Basic, Signed] = {}
        self._sides: dict[sp.Expr, int] = {}
        self._beside_one: dict[sp.Expr, Standing] = {}
        #: The variable of each exponential, and its constant factor, by what else is in it.
        self.exponentials: dict[sp.Expr, tuple[Form, sp.Expr]] = {}

    def value(self, node: sp.Expr) -> Signed:
        if node not in self._values:
            self.point.space.deadline.remaining()
            self._values[node] = self._reduce(node)
        return self._values[node]

    def size(self, node: sp.Expr, need: Need = "sign") -> tuple[int, Sum]:
        """The sign of the node on this piece, and the order of its absolute value."""
        plus, minus = self.value(node)
        if plus and minus:
            sign, size = self._dominant_side(node, plus, minus, need)
        else:
            sign, size = bool(plus) - bool(minus), plus or minus
        if need == "positive" and sign < 0:
            raise Undefined(f"{plain(node)} is negative, but must not be")
        return sign, size

    def _reduce(self, node: sp.Expr) -> Signed:
        if not self.context.varying(node):
            return Signed.of(constant_sign(self.point, self.evaluate(node)), UNIT)
        if node.is_Symbol:
            return self._symbol(node)
        if node.is_Add:
            return self._sum(node)
        if node.is_Mul:
            return self._product(node)
        if node.is_Pow and self.context.varying(node.exp):
            logarithm = sp.log(self.evaluate(node.base))
            return exponentials.reduce(self, self.evaluate(node.exp) * logarithm)
        if node.is_Pow:
            return self.power(node.base, self.evaluate(node.exp))
        if isinstance(node, sp.exp):
            return exponentials.reduce(self, self.evaluate(node.args[0]))
        if isinstance(node, sp.log):
            return logarithms.reduce(self, node.args[0])
        if isinstance(node, sp.Min | sp.Max):
            return self._extreme(node)
        return self._rounded(node)

    def _symbol(self, symbol: sp.Symbol) -> Signed:
        meaning = self.context.meaning(symbol)
        if meaning is None:
            if not symbol.is_positive and self.context.margins.may_be_negative(symbol):
                raise Obstacle(f"{symbol} is kept, so it must not be negative")
            return Signed((Monomial(self.context.variables.logs[symbol]),))
        own = (symbol.name,) if symbol in self.context.problem.define else ()
        return Signed(
            *(tuple(Monomial(t.form, own + t.names) for t in side) for side in self.value(meaning))
        )

    def _sum(self, node: sp.Add) -> Signed:
        values = [self.value(term) for term in node.args]
        plus = pruned(self.point, (term for value in values for term in value.plus))
        minus = pruned(self.point, (term for value in values for term in value.minus))
        if not (plus and minus):
            return Signed(plus, minus)
        terms = [self.evaluate(term) for term in node.args]
        if has_like_terms(terms):
            return self.value(sp.Add(*terms))
        is_claimed = self.claimed and self.context.is_tuned(node)
        if is_claimed and (exact := self._after_cancelling(terms, values)) is not None:
            return self.value(exact)
        if (factored := exponentials.without_cancellation(self, terms)) is not None:
            return self.value(factored)
        if any(value.plus and value.minus for value in values):
            return Signed(plus, minus)
        if is_known(plus + minus) and self._known_side(plus, minus):
            return Signed.of(*self._dominant_side(node, plus, minus, "sign"))
        standing = self.context.margins.standing(
            sp.Add(*(term for term, value in zip(terms, values, strict=True) if value.plus)),
            sp.Add(*(-term for term, value in zip(terms, values, strict=True) if value.minus)),
        )
        if not standing.side:
            return Signed(plus, minus)
        large, small = (plus, minus) if standing.side > 0 else (minus, plus)
        return Signed.of(standing.side, self._guarded(node, large, small, standing))

    def _after_cancelling(self, terms: list[sp.Expr], values: list[Signed]) -> sp.Expr | None:
        """The sum at a claimed tuning such as 1 - 1/n, which says more than its order does."""
        tuned = [exponentials.substituted(self, term) for term in terms]
        plus = sp.Add(*(term for term, value in zip(tuned, values, strict=True) if value.plus))
        minus = plus - (exact := sp.Add(*tuned))
        ratio = Leading(self.context, self.point, {}).ratio(sp.Le(minus, plus, evaluate=False))
        cancels = has_like_terms(tuned) or ratio == 1
        return sp.factor(exact) if cancels and exact != 0 else None

    def _guarded(self, node: sp.Expr, large: Sum, small: Sum, standing: Standing) -> Sum:
        """A difference of known sign: as large as its larger side, unless the two sides tie."""
        top, rest = largest(large), largest(small)
        self._rely_on(rest, top, standing)
        is_tested = self.testing and not standing.unconditional
        if standing.margin or (is_tested and not self.claimed):
            return large
        quantity = node if standing.side > 0 else -node
        variable = self.context.variables.named(quantity, "difference")
        form = Form.of(variable)
        whole = at_most(top, form, "part")
        self.piece.definitions[variable] = Definition(
            whole if is_tested else any_of([whole, at_most(top, rest, "part")]),
            at_most(form, top, "part"),
            whole + at_most(rest, top, "guard", strict=True),
        )
        return (Monomial(form),)

    def _known_side(self, plus: Sum, minus: Sum) -> int:
        return self.point.compare(top_level(self.point, plus) - top_level(self.point, minus))

    def _dominant_side(self, node: sp.Expr, plus: Sum, minus: Sum, need: Need) -> tuple[int, Sum]:
        if node not in self._sides:
            known = is_known(plus + minus)
            side = self._known_side(plus, minus) if known else (1, -1, 0)[self.piece.cut(node, 3)]
            self._sides[node] = side
            top, rest = (largest(plus), largest(minus))[:: side or 1]
            if not known:
                ahead = at_most(rest, top, "piece", strict=True)
                self.piece.conditions += ahead if side else equal(top, rest, "piece")
        if side := self._sides[node]:
            return side, plus if side > 0 else minus
        if need == "sign":
            raise Obstacle(
                f"the terms of {plain(node)} can cancel, and no condition keeps them apart"
            )
        # Its size is anything up to that of its terms, so no tuning here bounds it from below.
        variable = self.context.variables.named(node, "difference")
        form = Form.of(variable)
        self.piece.definitions[variable] = Definition((), at_most(form, largest(plus), "part"))
        self.piece.guards.append(Choice(()))
        return 1, (Monomial(form),)

    def _product(self, node: sp.Mul) -> Signed:
        values = [self.value(factor) for factor in node.args]
        too_many = math.prod(len(v.plus) + len(v.minus) for v in values) > _MOST_TERMS
        is_tuned = self.context.is_tuned(node)
        total = Signed(UNIT)
        for factor, value in zip(node.args, values, strict=True):
            if too_many:
                shown = None if value.minus else factor
                value = Signed(*(side and self.named(side, shown) for side in value))
            if is_tuned and not self.context.is_tuned(factor):
                value = Signed(*(tuple(Monomial(t.form) for t in side) for side in value))
            total = product(self.point, total, value)
        return total

    def named(self, terms: Sum, quantity: sp.Expr | None = None) -> Sum:
        """The sum as a single term."""
        shared = tuple(name for name in terms[0].names if all(name in t.names for t in terms))
        return (Monomial(self.piece.name(largest(terms), quantity), shared),)

    def power(self, base: sp.Expr, power: sp.Expr) -> Signed:
        need: Need = "positive" if not power.is_Integer else "sign" if power % 2 else "size"
        sign, size = self.size(base, need)
        exponent = self.point.exponent(power)
        if not size:
            if self.point.sign(exponent) < 0:
                raise Undefined(f"there is a division by zero: {plain(base)} = 0")
            return Signed() if self.point.sign(exponent) else Signed(UNIT)
        if len(size) > 1 and not self.point.is_positive([exponent], strictly=False):
            size = self.named(size, base if sign > 0 else None)
        raised = pruned(self.point, (Monomial(t.form * exponent, t.names) for t in size))
        return Signed.of(1 if need == "size" else sign, raised)

    def _extreme(self, node: sp.Min | sp.Max) -> Signed:
        sized = [self.size(member) for member in node.args]
        is_max = isinstance(node, sp.Max)
        sign = (max if is_max else min)(s for s, _ in sized)
        sizes = [size for s, size in sized if s == sign]
        if is_max == (sign > 0) or len(sizes) == 1 or not sign:
            return Signed.of(sign, pruned(self.point, (term for size in sizes for term in size)))
        smallest = extreme(map(largest, sizes), largest=False)
        return Signed.of(sign, (Monomial(self.piece.name(smallest, node if sign > 0 else None)),))

    def _rounded(self, node: sp.ceiling | sp.floor) -> Signed:
        sign, size = self.size(node.args[0])
        if not sign:
            return Signed()
        if isinstance(node, sp.ceiling) == (sign > 0):
            return Signed.of(sign, pruned(self.point, size + UNIT))
        quantity = self.evaluate(node.args[0]) * sign
        standing = self.beside_one(quantity, size)
        was_cut = any(cut.quantity == sp.log(quantity) for cut in self.piece.cuts)
        if standing.side < 0 and not standing.margin and not was_cut:
            raise Obstacle(f"{plain(node)} may be 0 or 1")
        if was_cut and self.testing:
            small, large = (Form(), largest(size))[:: standing.side]
            self.piece.guards += at_most(small, large, "guard", strict=True)
        return Signed.of(sign, size) if standing.side > 0 else Signed()

    def _rely_on(self, small: Order, large: Order, standing: Standing) -> None:
        """Keep the fact that fixed a sign. The condition that gave it may now reduce to nothing."""
        if standing.unconditional:
            self.piece.conditions += at_most(small, large, "piece")
        elif self.testing:
            self.implied += at_most(small, large, "guard")
        else:
            self.piece.conditions += at_most(small, large, "piece")
            self.piece.guards += at_most(small, large, "guard", strict=True)

    def beside_one(self, quantity: sp.Expr, size: Sum) -> Standing:
        """On which side of 1 a positive quantity lies on this piece."""
        if (mirrored := self._beside_one.get(1 / quantity)) is not None:
            return Standing(-mirrored.side, mirrored.margin, mirrored.unconditional)
        if quantity not in self._beside_one:
            if is_known(size) and (side := self._known_side(size, UNIT)):
                return Standing(side, margin=True, unconditional=True)
            standing = self.context.margins.standing(quantity, sp.S.One)
            is_cut = not standing.side
            if is_cut:
                standing = Standing((1, -1)[self.piece.cut(sp.log(quantity), 2)])
            small, large = (Form(), largest(size))[:: standing.side]
            if is_cut and self.testing:
                self.piece.conditions += at_most(small, large, "piece")
            else:
                self._rely_on(small, large, standing)
            self._beside_one[quantity] = standing
        return self._beside_one[quantity]
