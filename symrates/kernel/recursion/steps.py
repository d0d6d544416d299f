"""A stretch of steps, and what is true of a coefficient at every one of them."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cache, cached_property, reduce
from itertools import product
from operator import or_
from typing import TYPE_CHECKING

import sympy as sp

from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE
from symrates.growth.forms import NAMED, Form, Variable
from symrates.growth.terms import NOUGHT, UNIT, Term, number
from symrates.kernel.recursion.germs import Germs, Growth
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import substituted
from symrates.problem.operators import Index, Sum
from symrates.problem.plain import plain
from symrates.regions.space import bit

if TYPE_CHECKING:
    from symrates.kernel.algebra import Algebra

# How far an index lies past the first. No fact names it, so a sign holds for all its values.
LATER = sp.Dummy("s", positive=True)
_LOG_OF_LATER = Form.of(Variable(LATER, "kept", None, frozenset([LATER])))


class Steps:
    """The whole t with `first <= t < end`."""

    def __init__(
        self,
        algebra: Algebra,
        t: Index,
        first: sp.Expr,
        end: sp.Expr,
        *,
        may_start_late: bool = False,
    ) -> None:
        """Where no start is given, the recursion may be meant only from some constant index on."""
        self.may_start_late = may_start_late
        self.algebra, self.t, self.first, self.end = algebra, t, first, end
        self.germs = Germs(algebra, t)

    def at(self, formula: sp.Expr, index: sp.Expr) -> Term:
        return self.algebra.term(substituted(formula, {self.t: index}))

    def sum(self, summand: sp.Expr) -> Sum:
        index = Index(self.t.name, positive=True) if self.first.is_positive else self.t
        return Sum(summand.xreplace({self.t: index}), index, self.first, self.end - 1)

    def size_of_sum(self, summand: sp.Expr) -> Term:
        return self.algebra.term(self.sum(summand))

    # How many there are.

    @cached_property
    def count(self) -> Term:
        """Their number, up to a constant factor. A positive whole n is of the order of n + 5."""
        count = self.end - self.first
        shift, main = count.as_coeff_Add()
        exact = self.algebra.term(count)
        if exact.sign < 0 and main.is_Symbol and shift == -1 and self.is_whole:
            return NOUGHT  # a whole positive index is at least 1
        if exact.sign < 0 or (
            exact and not self.is_whole and self.algebra.sign([exact, -UNIT]) < 0
        ):
            raise Undefined(f"the sequence starts at {plain(self.first)}, after {plain(self.end)}")
        if exact and shift and (shift < 0 or (main.is_Symbol and self.is_whole)):
            return self.algebra.term(main) if main.is_positive else exact
        return exact

    @cached_property
    def is_whole(self) -> bool:
        """If not, an index such as T/2 stands for a whole number next to it."""
        count, tuned = (
            substituted(self.end - self.first, self.algebra.values),
            self.algebra.setting.tuned,
        )
        whole = {x: sp.Dummy(integer=True, positive=True) for x in count.free_symbols - tuned}
        return bool(count.xreplace(whole).is_integer)

    def require_whole(self) -> None:
        if not self.is_whole:
            raise Obstacle(
                f"the index {plain(self.end)} may not be whole, and each step changes the order"
            )

    @cached_property
    def are_many(self) -> bool:
        """Whether their number outgrows every function of the constants, the named ones too."""
        from symrates.kernel.orders import Orders

        orders, setting = Orders(self.algebra, lambda _: []), self.algebra.setting
        return bool(self.count) and orders.outweighs(
            orders.size(self.count), (setting.level(NAMED),)
        )

    @cached_property
    def log(self) -> Term:
        """The order of the log of their number, and at least a constant."""
        algebra = self.algebra
        return algebra.log(self.count if self.are_many else algebra.summed([number(2), self.count]))

    @cached_property
    def log_log(self) -> Term:
        algebra = self.algebra
        return algebra.log(self.log if self.are_many else algebra.summed([number(2), self.log]))

    def size(self, growth: Growth) -> Term:
        """The order of a growth at the last step, if the first is a constant."""
        return self.count**growth.power * (self.log**growth.logs if growth.logs else UNIT)

    # What a formula depends on.

    def moving(self, *formulas: sp.Expr) -> frozenset[sp.Symbol]:
        """The symbols that the hidden factors may not depend on, once the tuning is put in."""
        varying, values = self.algebra.setting.varying, self.algebra.values
        symbols = (x for formula in formulas for x in varying(formula))
        return frozenset().union(*(varying(values.get(x, x)) for x in symbols))

    def are_settled(self, symbols: frozenset[sp.Symbol]) -> bool:
        """Whether the symbols may be held fixed while the number of steps grows."""
        setting = self.algebra.setting
        return not symbols or (symbols <= {*setting.named, setting.large} and self.are_many)

    # Signs.

    @cached_property
    def general(self) -> Algebra:
        """An algebra that knows LATER. It keeps its own ties, so that no proof cuts on one."""
        algebra, setting = self.algebra, copy.copy(self.algebra.setting)
        setting.logs = {**setting.logs, LATER: _LOG_OF_LATER}
        setting.varying, setting.readings = cache(setting._varying), {}
        general = type(algebra)(setting, algebra.point, algebra.values, algebra.signs)
        general.units = dict(algebra.units)
        return general

    def later_signs(self, formula: sp.Expr) -> int:
        """A set that includes its sign at each real index after the first, up to the last."""
        from symrates.kernel.algebra import UnknownSign

        if formula.has(sp.Min, sp.Max) and formula.is_positive:
            return POSITIVE
        indices = [self.first + LATER]
        if formula.free_symbols & self.end.free_symbols:
            # A schedule such as 1 - t/T is made for its steps alone.
            last = self.end - 1
            indices = [last, (self.first + last * LATER) / (1 + LATER)]
        try:
            later = (self.general.terms(substituted(formula, {self.t: x})) for x in indices)
            return reduce(or_, map(self.general.signs, later))
        except UnknownSign as unknown:
            if not any(LATER in member.form.symbols for member in unknown.terms):
                raise
        except Undefined:
            pass  # the formula may be one of ours, so that says nothing of the bound
        return ANY_SIGN

    def holds_later(self, formula: sp.Expr, *, strictly: bool = False) -> bool:
        """Whether it is positive, or not negative, at every real index after the first."""
        return not self.later_signs(formula) & (NEGATIVE | NULL if strictly else NEGATIVE)

    def is_positive(self, formula: sp.Expr, *, strictly: bool = True) -> bool:
        """True proves that it is positive, or not negative, at every index from the first on."""
        allowed = POSITIVE if strictly else POSITIVE | NULL
        opening = substituted(formula, {self.t: self.first})
        try:
            terms = self.algebra.terms(opening)
        except Undefined:
            return False
        if self.algebra.signs(terms) & ~allowed and not bit(self.algebra.sign(terms)) & allowed:
            return False
        if not formula.has(self.t) or not self.later_signs(formula) & ~allowed:
            return True
        return not self.later_signs(formula - formula.xreplace({self.t: self.first})) & NEGATIVE

    def never_rises(self, formula: sp.Expr) -> bool:
        """True proves it of a formula that is not negative."""
        t = self.t
        if _is_plainly_monotone(formula, t, -1):
            return True
        if isinstance(formula, sp.Min | sp.Max):
            return all(map(self.never_rises, formula.args))
        if formula.is_Pow and formula.has(sp.Min, sp.Max) and formula.exp.is_positive:
            base, power = formula.args
            return not power.has(t) and self.is_positive(base) and self.never_rises(base)
        if formula.is_Mul and formula.has(sp.Min, sp.Max):
            return all(self.is_positive(x) and self.never_rises(x) for x in formula.args)
        if not formula.has(sp.Min, sp.Max, sp.floor, sp.ceiling):
            self.require_value(formula)
            slope = sp.Add(*(x.diff(t) / x for x in sp.Mul.make_args(formula)))
            if self.holds_later(-slope):
                return True
        return self.is_positive(formula - formula.xreplace({t: t + 1}), strictly=False)

    def require_positive(self, formula: sp.Expr, what: str, *, strictly: bool = True) -> None:
        if not self.is_positive(formula, strictly=strictly):
            raise Obstacle(
                f"{what}, {plain(formula)}, was not proved to be "
                f"{'positive' if strictly else 'at least 0'}"
                + (f" for every {self.t} >= {plain(self.first)}" if formula.has(self.t) else "")
            )

    def require_value(self, formula: sp.Expr) -> None:
        """Each base, divisor and argument of a log in it must be positive, or else harmless."""
        for part in formula.atoms(sp.Pow, sp.log):
            inner, is_log = part.args[0], not part.is_Pow
            if inner.has(self.t) and (is_log or not (part.exp.is_Integer and part.exp > 0)):
                try:
                    self.at(part, self.first)
                except Undefined:
                    raise Obstacle(
                        f"{plain(part)} has no value at {self.t} = {plain(self.first)}, where the "
                        "recursion starts: start it later"
                    ) from None
                if self.later_signs(inner) != POSITIVE and not self.is_positive(inner):
                    self.require_positive(inner, f"the argument of {plain(part)}")

    def pieces(self, formula: sp.Expr) -> Iterator[tuple[Term, sp.Expr]]:
        """The formula as a sum of positive multiples of functions of t, with all else taken out."""
        for multiple, shape in pieces_of(formula, self.t):
            if size := self.algebra.term(multiple):
                yield abs(size), shape * size.sign


def _is_plainly_monotone(formula: sp.Expr, t: Index, direction: int) -> bool:
    if formula == t or not formula.has(t):
        return formula != t or direction > 0
    if isinstance(formula, sp.Add | sp.Min | sp.Max):
        return all(_is_plainly_monotone(part, t, direction) for part in formula.args)
    if formula.is_Pow and formula.exp.is_Rational and formula.base.is_positive:
        return _is_plainly_monotone(formula.base, t, direction * sp.sign(formula.exp))
    multiple, rest = formula.as_independent(t, as_Add=False)
    return bool(rest != formula and multiple.is_positive) and _is_plainly_monotone(
        rest, t, direction
    )


@cache
def pieces_of(formula: sp.Expr, t: Index) -> list[tuple[sp.Expr, sp.Expr]]:
    if not formula.has(t):
        return [(formula, sp.S.One)]
    if formula.is_Add and not any(part.could_extract_minus_sign() for part in formula.args):
        return [piece for part in formula.args for piece in pieces_of(part, t)]
    if formula.is_Mul:
        choices = product(*(pieces_of(factor, t) for factor in formula.args))
        return [(sp.Mul(*(m for m, _ in c)), sp.Mul(*(s for _, s in c))) for c in choices]
    return [sp.factor_terms(formula).as_independent(t, as_Add=False)]
