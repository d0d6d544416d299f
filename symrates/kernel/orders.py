"""A term up to constant factors: one rule for each operator.

Products add logs and sums take their largest term, so `(h^s + 1/sqrt(n*h))^2` has the size of the
larger of `h^(2s)` and `1/(n*h)`. The rest stays an unknown, with rows that define it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import TypeAlias

from flint import fmpq

from symrates.growth.exponents import ONE, Exponent
from symrates.growth.forms import (
    CONSTANT,
    FINITE,
    LOG,
    LOG_LOG,
    NAMED,
    SCALE,
    Form,
    Order,
    Variable,
    largest,
    leaves_of,
    smallest,
)
from symrates.growth.rows import Choice, Constraint, Row, any_of, at_most, equal, rows_of
from symrates.growth.terms import UNIT, Term, Terms, sides
from symrates.kernel.algebra import Algebra
from symrates.kernel.taylor import cancellation
from symrates.obstacles import Obstacle

#: A quantity is within constant factors of the largest of these monomials.
Size: TypeAlias = tuple[Form, ...]
_ONE = Form()
# A product with more terms than this names its sums instead of multiplying them out.
_MOST_TERMS = 32


class Orders:
    def __init__(self, algebra: Algebra, margins: Callable[[Variable], list[Constraint]]) -> None:
        """`margins` gives what the facts say of the size of a difference."""
        self._algebra, self._margins = algebra, margins
        self._setting, self._point = algebra.setting, algebra.point
        #: The size of each quantity that has been read.
        self.sizes: dict[Variable, Size] = {}
        #: The "part" or "slow" variable that stands for an order.
        self.unknowns: dict[object, Variable] = {}
        self._definitions: dict[Variable, Callable[[], list[Constraint]]] = {}
        self._rows: dict[Variable, list[Constraint]] = {}
        #: The monomial of each "slow" variable.
        self.inner: dict[Variable, Form] = {}

    def size(self, *terms: Term) -> Size:
        """The size of the sum of their absolute values."""
        return _pruned([form for member in terms for form in self._product(member.form)])

    def order(self, *terms: Term) -> Order:
        return largest(self.size(*terms))

    def _product(self, monomial: Form) -> Size:
        total: Size = (Form({v: c for v, c in monomial.items() if v.symbols and not v.arguments}),)
        for variable, exponent in monomial.items():
            if not (variable.symbols and variable.arguments):
                continue
            if variable not in self.sizes:
                self.sizes[variable] = self._rule(variable)
            size = self.sizes[variable]
            if len(size) > 1 and (
                len(size) * len(total) > _MOST_TERMS
                or not self._point.is_positive([exponent], strictly=False)
            ):
                size = (self.named(largest(size)),)
            total = tuple(a + b * exponent for a in total for b in size)
        return total

    def _rule(self, variable: Variable) -> Size:
        kind, arguments = variable.kind, variable.arguments
        if kind == "sum":
            return self._sum(variable)
        if kind in ("max", "floor", "comparable"):  # the argument of a floor is above 1
            return self.size(*arguments)
        if kind == "ceil":
            return self.size(UNIT, *arguments)
        if kind == "min":
            return (self.named(smallest(map(self.order, arguments))),)
        if kind == "log":
            return self._log(*arguments)
        if kind == "exp":
            return self._exp(variable)
        return (Form.of(variable),)

    def named(self, order: Order) -> Form:
        """One monomial for a min or a max."""
        if isinstance(order, Form):
            return order
        leaves = list(leaves_of(order))
        if all((leaf - leaves[0]).is_known for leaf in leaves):
            members = [self.named(member) for member in order.members]
            side = ONE if order.largest else -ONE
            chosen = max(members, key=lambda member: self._point.level(member - leaves[0]) * side)
            if all(self._point.is_negative((m - chosen) * side, strictly=False) for m in members):
                return chosen
        if order not in self.unknowns:
            quantity = partial(self._setting.notation.order, order, sums=True)
            symbols = frozenset().union(*(leaf.symbols for leaf in leaves))
            part = self.unknowns[order] = Variable(quantity, "part", None, symbols)
            self._definitions[part] = partial(equal, Form.of(part), order, "definition", part)
        return Form.of(self.unknowns[order])

    def outweighs(self, large: Size, small: Size, *, strictly: bool = True) -> bool:
        """Whether the levels alone show that `small` is o(large), or else O(large)."""
        attempt = self._point.fork()
        for form in small:
            gaps = [gap for gap in (form - other for other in large) if gap.is_known]
            if not gaps or not attempt.is_negative(min(gaps, key=attempt.level), strictly=strictly):
                return False
        self._point.remember(attempt.cube)
        return True

    # Differences.

    def _sum(self, variable: Variable) -> Size:
        plus, minus = sides(variable.arguments)
        if not minus or self.outweighs(self.size(*plus), self.size(*minus)):
            return self.size(*plus)
        if found := cancellation(self._algebra, variable.arguments):
            near = self.named(smallest([_ONE, self.order(found.near)])) * (ONE * found.power)
            return tuple(form + near for form in self.size(found.factor))
        self._definitions[variable] = partial(self._difference, variable)
        return (Form.of(variable),)

    def _difference(self, variable: Variable) -> list[Constraint]:
        """If d = P - N is positive, then P has the size of the larger of d and N."""
        rows = self._margins(variable)
        factor, rest = self._algebra.cancelled(variable.arguments)
        for plus, minus in dict.fromkeys(
            [sides(variable.arguments), sides(tuple(t * factor for t in rest))]
        ):
            whole = largest([Form.of(variable), *self.size(*minus)])
            rows += equal(self.order(*plus), whole, "definition", variable)
        return rows

    # Logs and exponentials.

    def _log(self, argument: Term) -> Size:
        """For y > 1, log(y) has the size of the smaller of y - 1 and 1 + log(y)."""
        (closed,) = self._algebra.approximated((argument,), UNIT)
        with suppress(Obstacle):
            # A constant factor in y does not change the size of a log that grows.
            if closed != argument and self.outweighs(
                size := self.size(self._algebra.log(closed)), (_ONE,)
            ):
                return size
        size = self.size(argument)
        far = self.slow(self.named(largest(size)))
        if self.outweighs(size, (_ONE,)):
            return (far,)
        near = self._algebra.positive([argument, -UNIT])
        return (self.named(smallest([self.order(near), far])),)

    def slow(self, inner: Form) -> Form:
        """The size of 1 + log(m), for a monomial m that is at least a positive constant."""
        if inner.is_known:
            leading = (
                v for v in sorted(inner, key=_height, reverse=True) if self._point.sign(inner[v])
            )
            if (level := next(leading, None)) is None:
                return _ONE
            if level.height in (SCALE, LOG):
                return self._setting.level(_height(level) - 1)
            inner = Form.of(level)
        if inner not in self.unknowns:
            quantity = partial(self._setting.notation.slow, inner)
            slow = self.unknowns[inner] = Variable(quantity, "slow", None, inner.symbols)
            self.inner[slow] = inner
        return Form.of(self.unknowns[inner])

    def _exp(self, variable: Variable) -> Size:
        """For w > 0, 1 + log(exp(w)) has the size of the larger of 1 and w."""
        size = self.size(*variable.arguments)
        if self.outweighs((_ONE,), size, strictly=False):
            return (_ONE,)

        def definition() -> list[Constraint]:
            whole = self.named(largest([*size, _ONE]))
            rows = equal(self.slow(Form.of(variable)), whole, "definition", variable)
            for factor, exponent in variable.arguments[0].form.varying.items():
                with suppress(Obstacle):
                    rows += self._perturbed(variable, factor, exponent)
            return rows

        self._definitions[variable] = definition
        return (Form.of(variable),)

    def _perturbed(
        self, variable: Variable, factor: Variable, exponent: Exponent
    ) -> list[Constraint]:
        """Compare exp(w) with exp(w0), where w0 has a factor of w replaced by its main term."""
        if (found := self._main_term(factor)) is None:
            return []
        main, error, side = found
        (w,) = variable.arguments
        simpler = self._algebra.exp([w * (main / Term.of(factor)) ** exponent])
        ours, theirs = Form.of(variable), self.named(self.order(simpler))
        bound = partial(at_most, role="definition", source=variable)
        relative, absolute = self.order(*error), self.order(*(w * e for e in error))
        epsilon = self._setting.space.epsilon
        rows = any_of(
            [
                bound(_ONE, relative),
                bound(absolute, _ONE) + bound(ours, theirs) + bound(theirs, ours),
                bound(_ONE, absolute, strict=True)
                + bound(theirs * (1 - epsilon), ours)
                + bound(ours, theirs * (1 + epsilon)),
            ]
        )
        side *= self._point.sign(exponent)
        return rows + (bound(*(theirs, ours)[::side]) if side else [])

    def _main_term(self, factor: Variable) -> tuple[Term, Terms, int] | None:
        """A positive term m, and terms e such that the factor is m*(1 + O(e)) once e tends to 0.

        The last entry is 1 if the factor is never below m, -1 if it is never above it, and else 0.
        """
        terms = factor.arguments
        if factor.kind in ("ceil", "floor"):
            return terms[0], (UNIT / terms[0],), 1 if factor.kind == "ceil" else -1
        if factor.kind == "log" and self.outweighs(self.size(*terms), (_ONE,)):
            terms = self._algebra.log_terms(terms[0])
            inner = factor.arguments[0]
            if len(terms) == 1 and len(inner.form) == 1 and next(iter(inner.form)).kind == "sum":
                if (found := self._main_term(next(iter(inner.form)))) is None:
                    return None
                main = found[0] ** next(iter(inner.form.values()))
                terms = self._algebra.log(main), self._algebra.log(inner / main)
        elif factor.kind == "log":
            # 1 - 1/y <= log(y) <= y - 1, and they differ by a share of y - 1.
            (y,) = terms
            near = self._algebra.positive([y, -UNIT])
            is_inverse = any(v.kind == "sum" for v in near.form if v in y.form)
            return (near / y, (near,), 1) if is_inverse else (near, (near,), -1)
        elif factor.kind != "sum":
            return None
        plus = [member for member in terms if member.sign > 0]
        if len(terms) < 2 or not plus:
            return None
        main = max(plus, key=lambda member: max(map(self._point.level, self.size(member))))
        others = [member / main for member in terms if member and member is not main]
        signs = {member.sign for member in others}
        return main, tuple(map(abs, others)), sum(signs)

    # The rows that go with a list of constraints.

    def background(self, constraints: Iterable[Constraint]) -> list[Constraint]:
        """The definitions of the unknowns in the constraints, and what is true of their logs."""
        rows: list[Constraint] = []
        seen: dict[Variable, None] = {}
        pending = [v for row in rows_of(constraints) for v in row.form]
        for variable in pending:
            if variable not in seen:
                seen[variable] = None
                if variable in self._definitions:
                    self._rows[variable] = self._definitions.pop(variable)()
                more = self._rows.get(variable, [])
                rows += more
                pending += [v for row in rows_of(more) for v in row.form]
                pending += self.inner.get(variable, ())
        return [*rows, *self._ceilings(seen), *self._axioms(seen)]

    def _ceilings(self, variables: Iterable[Variable]) -> Iterator[Row]:
        """A function of constants is fixed while the scale grows."""
        setting = self._setting
        for variable in variables:
            if variable.height is None and variable.symbols <= {setting.large, *setting.named}:
                ceiling = setting.level(FINITE if variable.symbols == {setting.large} else NAMED)
                yield from (Row(Form.of(variable, s), ceiling, False, "axiom") for s in (ONE, -ONE))

    def _axioms(self, variables: Iterable[Variable]) -> Iterator[Constraint]:
        """Logs are monotone, and below every power. Epsilon is as small as the sequence needs."""
        epsilon, level = self._setting.space.epsilon, self._setting.level
        row = partial(Row, role="axiom")
        logs = [(self.inner[v], Form.of(v)) for v in variables if v in self.inner]
        for inner, outer in logs:
            yield from (row(_ONE, inner), row(_ONE, outer), row(outer, inner * epsilon**3))
            if inner == level(CONSTANT) or not inner.is_known:
                yield Choice(((row(inner, _ONE),), (row(_ONE, outer, True),)))
            elif _height(next(iter(inner))) == LOG_LOG:
                yield row(level(NAMED) * (ONE / epsilon), outer)
        heights = (SCALE, LOG) if logs and SCALE in self._setting.levels else ()
        ladder = [(level(height), level(height - 1)) for height in heights]
        for (inner, outer), (other_inner, other_outer) in permutations([*ladder, *logs], 2):
            if not (outer.is_known and other_outer.is_known):
                # Either the first log is O(the second), or it outgrows it.
                bounded = (row(outer, other_outer), row(inner, other_inner * (ONE / epsilon)))
                larger = (row(other_outer, outer, True), row(other_inner, inner * epsilon**2))
                yield Choice((bounded, larger))


def _height(level: Variable) -> int:
    return level.height or 0


def _pruned(forms: list[Form]) -> Size:
    """Of monomials that differ by numerical powers of levels alone, the largest."""
    if len(forms) < 2:
        return tuple(forms)
    best: dict[Form, Form] = {}
    for form in forms:
        key = Form({v: c for v, c in form.items() if not (v.height and type(c) is fmpq)})
        rival = best.setdefault(key, form)
        if rival is not form and (gap := form - rival) and gap[max(gap, key=_height)] > 0:
            best[key] = form
    return tuple(best.values())
