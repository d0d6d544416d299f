"""Functions of the index up to constant factors: a largest of least members, each a *line*.

A line is a monomial in some *leaves*: the index, its distances to the ends, exponentials of it, and
*slow* factors log(2 + line). On a log-log plot it is straight, but for the slow factors.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import product
from typing import TypeAlias

import sympy as sp

from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import Form, Variable
from symrates.growth.terms import UNIT, Term, Terms
from symrates.kernel.algebra import Algebra
from symrates.kernel.ranged.sizes import bare, greatest, least, slow
from symrates.obstacles import Obstacle

#: The largest, over its groups, of the least line of the group.
Shape: TypeAlias = tuple[Terms, ...]
_MOST_LINES = 200


def single(line: Term) -> Shape:
    return ((bare(line),),)


class Shapes:
    def __init__(self, algebra: Algebra, symbol: sp.Symbol) -> None:
        """`algebra` is the one outside, and each leaf holds `symbol`."""
        self.algebra, self.symbol = algebra, symbol
        self._slow: dict[Term, Variable] = {}

    def leaf(self, quantity: Callable[[], sp.Expr]) -> Variable:
        return Variable(quantity, "other", None, frozenset([self.symbol]))

    def moving(self, line: Term) -> Form:
        return line.form.only(lambda variable: self.symbol in variable.symbols)

    def fixed(self, line: Term) -> Term:
        return Term(ONE, line.form - self.moving(line))

    def leaves(self, lines: Iterable[Term]) -> Iterator[Variable]:
        """With those inside the slow factors."""
        for variable in (v for line in lines for v in self.moving(line)):
            yield variable
            if variable.kind == "slow":
                yield from self.leaves(variable.arguments)

    def slope(self, line: Term, leaf: Variable) -> int:
        return self.algebra.point.sign(line.form.get(leaf, ZERO))

    def largest(self, *shapes: Shape) -> Shape:
        groups = list(dict.fromkeys(group for shape in shapes for group in shape))
        lines = self._merged([group[0] for group in groups if len(group) == 1], is_max=True)
        whole = (*((line,) for line in lines), *(group for group in groups if len(group) > 1))
        if sum(map(len, whole)) > _MOST_LINES:
            raise Obstacle("its body has too many pieces")
        return whole

    def smallest(self, *shapes: Shape) -> Shape:
        def both(first: Shape, second: Shape) -> Shape:
            return self.largest(tuple(self._merged(a + b) for a, b in product(first, second)))

        return reduce(both, shapes)

    def times(self, *shapes: Shape) -> Shape:
        def both(first: Shape, second: Shape) -> Shape:
            groups = ([x * y for x in a for y in b] for a, b in product(first, second))
            return self.largest(tuple(map(self._merged, groups)))

        return reduce(both, shapes, single(UNIT))

    def power(self, shape: Shape, exponent: Exponent) -> Shape:
        groups = tuple(tuple(line**exponent for line in group) for group in shape)
        if sum(map(len, shape)) == 1 or self.algebra.point.weak_sign(exponent) > 0:
            return groups
        return self.smallest(*(tuple((line,) for line in group) for group in groups))

    def slow(self, shape: Shape) -> Shape:
        """log(2 + shape). It is monotone, so it acts on each line."""
        return self.largest(tuple(self._merged(map(self.slow_line, g)) for g in shape))

    def slow_line(self, line: Term) -> Term:
        if not (moving := self.moving(line)):
            return slow(self.algebra, line)
        if len(moving) == 1:
            # The log of a power has the order of the log of its base.
            ((leaf, exponent),) = moving.items()
            if not (sign := self.slope(line, leaf)):
                return slow(self.algebra, self.fixed(line))
            line **= ONE / (exponent * sign)
        if line not in self._slow:
            quantity, symbols = partial(self._log_of, line), frozenset([self.symbol])
            self._slow[line] = Variable(quantity, "slow", None, symbols, (line,))
        return Term.of(self._slow[line])

    def _log_of(self, line: Term) -> sp.Expr:
        return sp.log(2 + self.algebra.setting.expression(line), evaluate=False)

    def compose(self, shape: Shape, values: Mapping[Variable, Shape]) -> Shape:
        """With shapes in place of some leaves."""

        def factor(variable: Variable) -> Shape:
            if variable.kind == "slow" and variable not in values:
                return self.slow(self.compose(single(*variable.arguments), values))
            return values.get(variable) or single(Term.of(variable))

        def composed(line: Term) -> Shape:
            powers = (self.power(factor(v), c) for v, c in self.moving(line).items())
            return self.times(single(self.fixed(line)), *powers)

        return self.largest(*(self.smallest(*map(composed, group)) for group in shape))

    def _merged(self, lines: Iterable[Term], *, is_max: bool = False) -> Terms:
        """Parallel lines as one."""
        groups: dict[Form, list[Term]] = {}
        for line in lines:
            groups.setdefault(self.moving(line), []).append(self.fixed(line))
        extreme = greatest if is_max else least
        return tuple(
            Term(ONE, key) * (extreme(self.algebra, *sizes) if len(sizes) > 1 else sizes[0])
            for key, sizes in groups.items()
        )
