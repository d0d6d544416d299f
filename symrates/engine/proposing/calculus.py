"""Monomials as functions of one tuned symbol: which way they move, and where two of them meet.

Besides powers, a monomial may hold logs and exponentials of that symbol. A log moves more slowly
than any power, and an exponential faster.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from flint import fmpq

from symrates.engine.context import Context
from symrates.growth.exponents import ONE, ZERO, Exponent
from symrates.growth.forms import (
    SCALE,
    Form,
    Order,
    Variable,
    extreme,
    largest,
    mapped,
)
from symrates.growth.rows import Constraint, at_most, exceeds
from symrates.growth.terms import UNIT, Term, Terms, is_difference, number, term
from symrates.kernel.branch import Branch
from symrates.obstacles import Obstacle
from symrates.problem.nodes import substituted
from symrates.problem.plain import plain
from symrates.regions.refutation import is_contradictory

_ONE = Form()
#: The trend of a monomial that falls and then rises.
VALLEY = 2


@dataclass(frozen=True)
class Style:
    """The choices that an estimate leaves open. Each style is tried in turn."""

    #: Whether to write an exponent log(n^2/log(n)) as 2*log(n).
    plain: bool = True
    #: A factor on each exponent that is solved for.
    stretch: fmpq = ONE
    #: A difference P - N is kept above this share of P.
    margin: fmpq = ONE / 2
    #: A strict condition must hold with this factor to spare.
    room: int = 1
    #: Whether a crossing that may lie beyond an end of the range is held to that end.
    capped: bool = False
    #: Whether a condition such as exp(x) <= 1 + x + x^2 is taken to hold for small exponents.
    near_zero: bool = False


class Calculus:
    def __init__(self, context: Context, background: Branch, style: Style) -> None:
        """`background` holds what is known of the symbols that are not tuned."""
        self.context, self.point, self.style = context, background.point, style
        self.facts, self._rows = background.facts, background.rows
        self.algebra, self.orders = background.facts.algebra, background.facts.orders
        #: For an exponential whose exponent was simplified, the exponential that it stands for.
        self.originals: dict[Variable, Form] = {}
        #: Sums whose unknown sign kept an exact value from being worked out.
        self.open_signs: list[Terms] = []

    # Orders.

    def order(self, order: Order) -> Order:
        return mapped(order, lambda form: self.orders.order(Term(ONE, form)))

    def refutes(self, constraints: Iterable[Constraint]) -> bool:
        given = [*constraints, *self._rows]
        return is_contradictory(self.point, given + self.orders.background(given))

    def dominates(self, large: Order, small: Order, given: Iterable[Constraint] = ()) -> bool:
        """Whether small = O(large)."""
        return self.refutes([*exceeds(self.order(small), self.order(large)), *given])

    def level(self, form: Form) -> Form | None:
        """Its order, if that is a product of powers of the scale and its logs."""
        if all(v.kind == "level" for v in form):
            return form
        if self.context.is_tuned(form):
            return None
        order = self.orders.named(self.orders.order(Term(ONE, form)))
        return order if order.is_known else None

    def bare(self, form: Form) -> Form:
        """Without constant factors, and with log(2*n + 1) as log(n)."""
        total = form.only(lambda v: not v.arguments and (v.symbols or v.kind == "part"))
        for variable, exponent in form.items():
            if variable.arguments and variable.symbols:
                own = Form.of(variable)
                total += (own if (known := self.level(own)) is None else known) * exponent
        return total

    def leading(self, form: Form) -> Form:
        """Without constant factors, and with each sum as its term that outweighs the others."""
        form = self.bare(form)
        for variable in [v for v in form if v.kind == "sum" and not is_difference(v.arguments)]:
            terms = [self.leading(member.form) for member in variable.arguments]
            if main := [t for t in terms if self.dominates(t, largest(terms))]:
                form = form.substitute({variable: main[0]})
        return form

    def resolved(self, order: Order, *, constants: bool = False) -> Order:
        """Each min and max without the members that the scale alone rules out.

        With `constants` those are compared too, and the cases split on them.
        """
        if isinstance(order, Form):
            return order
        members = [self.resolved(member, constants=constants) for member in order.members]
        side = ONE if order.largest else -ONE

        def beats(first: Order, second: Order) -> bool:
            if not (isinstance(first, Form) and isinstance(second, Form)) or first is second:
                return False
            gap = (first - second) * side
            if self._explodes(gap):
                return True
            known = self.level(gap.varying)
            if known is not None and (lead := self.point.level(known)):
                return bool(lead > 0)
            is_number = all(v.kind == "prime" and isinstance(c, fmpq) for v, c in gap.items())
            is_compared = is_number or (constants and not gap.symbols)
            return is_compared and self.algebra.sign([term(gap), -UNIT]) > 0

        # Where the facts contradict each other, each member beats the others.
        kept = [m for m in members if not any(beats(other, m) for other in members)] or members
        if constants and len({m.varying if isinstance(m, Form) else m for m in kept}) == 1:
            return kept[0]  # they tie
        return extreme(kept, largest=order.largest)

    def as_term(self, order: Order) -> Term:
        if isinstance(order, Form):
            return term(order)
        return self.algebra.extreme([self.as_term(m) for m in order.members], order.largest)

    # Logs.

    def slow(self, order: Order) -> Form:
        """log(2 + M), which has the order of log(M) wherever M is at least 2."""
        order = self.resolved(mapped(order, self._without_own_log))
        members = order.members if not isinstance(order, Form) and order.largest else [order]
        large = [self.as_term(m) for m in members if m]
        if [[v.kind for v in member.form] for member in large] == [["exp"]]:
            inner = self.algebra.log(large[0])
            if inner.sign > 0 and self._grows(inner.form):
                return inner.logarithm
        return self.log(number(2), *large)

    def tidied(self, form: Form) -> Form:
        """With log(1 + c*M) as log(1 + M), which has the same order."""
        for variable in [v for v in form if v.kind == "log" and v.symbols]:
            parts = [t for v in variable.arguments[0].form if v.kind == "sum" for t in v.arguments]
            is_plain = list(variable.arguments[0].logarithm.values()) == [1]
            if is_plain and len(parts) == 2 and UNIT in parts and not is_difference(parts):
                whole = self.algebra.summed(Term(ONE, t.form.varying) for t in parts)
                form = form.substitute({variable: self.algebra.log(whole).logarithm})
        for variable in [v for v in form if v.kind == "exp" and v.symbols]:
            with suppress(Obstacle):
                form = form.substitute({variable: self._linearised(variable)})
        return self.bare(form)

    def _linearised(self, exponential: Variable) -> Form:
        """(1 + u)^T as exp(u*T), if u^2*T is bounded."""
        (w,) = exponential.arguments
        for log in (v for v, c in w.form.varying.items() if v.kind == "log" and c == 1):
            (y,) = log.arguments
            near = self.algebra.positive([y, -UNIT])
            if self.dominates(_ONE, largest([near.form, (near * w).form])):
                u = min(near, near / y, key=lambda u: sum(v.kind == "sum" for v in u.form))
                return self.algebra.exp([w * u / Term.of(log)]).logarithm
        return Form.of(exponential)

    def _without_own_log(self, form: Form) -> Form:
        """log(2 + M*log(2 + M)^k) has the order of log(2 + M)."""
        form = self.bare(form)
        for variable in (v for v in form if v.kind == "log"):
            rest = form.without([variable])
            inside = (t.form.varying for v in variable.arguments[0].form for t in v.arguments)
            if rest and rest in inside:
                return rest
        return form

    def _grows(self, form: Form) -> bool:
        known = self.level(form.varying)
        return known is not None and self.point.level(known) > 0

    def _explodes(self, form: Form) -> bool:
        """Whether it holds an exponential of the scale alone, and tends to infinity."""
        is_exponential = any(variable.kind == "exp" for variable in form.varying)
        if not is_exponential or form.symbols != {self.context.problem.scale_symbol}:
            return False
        return self.refutes(at_most(self.order(form), _ONE))

    def log(self, *terms: Term) -> Form:
        """The log of a sum that exceeds 1: its leading term, if the scale alone decides that."""
        varying = [member for member in terms if member.form.symbols]
        if len(varying) == 1 < len(terms) and self._explodes(varying[0].form):
            terms = (varying[0],)
        whole = self.algebra.summed(terms)
        known = self.level(whole.form.varying)
        if known is None:
            return self.algebra.log(whole).logarithm
        levels = [level for level, power in known.items() if self.point.peek(power)]
        if not levels:
            return self.bare(self.algebra.log(whole).logarithm)
        leading = max(levels, key=lambda level: level.height or 0)
        degree = known[leading]
        inside = Form.of(leading) if self.style.plain else known * (ONE / degree)
        return (self.algebra.constant(degree) * self.algebra.log(Term(ONE, inside))).logarithm

    # As functions of x.

    def holding(self, form: Form, x: Variable) -> Form:
        """Its logs, exponentials and the like that depend on x."""
        return form.only(lambda v: v.arguments and x.symbols <= v.symbols) if x.symbols else _ONE

    def trend(self, form: Form, x: Variable) -> int:
        """1 if it rises with x, -1 if it falls, 0 if it ignores x, or VALLEY."""
        inside = self.holding(form, x)
        fast = inside.only(lambda v: v.kind == "exp")
        if not fast and x in form and (sign := self.point.peek(form[x])):
            return sign
        shallowest = min(map(_depth, inside), default=0)
        signs = {
            self.point.peek(c) * self.trend(argument.form, x)
            for v, c in (fast or inside.only(lambda v: _depth(v) == shallowest)).items()
            for argument in v.arguments
        } - {0}
        return signs.pop() if len(signs) == 1 and signs <= {1, -1} else VALLEY if signs else 0

    def put(self, form: Form, x: Variable, value: Form) -> Form:
        """The monomial at x = value."""
        total = form.without(inside := self.holding(form, x)).substitute({x: value})
        for variable, exponent in inside.items():
            arguments = [self.put(a.logarithm, x, value) for a in variable.arguments]
            if variable.kind == "log":
                inner = (t for v in variable.arguments[0].form for t in v.arguments)
                parts = [self.put(t.logarithm, x, value) for t in inner]
                is_slow = number(2).logarithm in parts
                rest = extreme(parts, largest=True)
                own = self.slow(rest) if is_slow else self.log(*map(term, parts))
            elif variable.kind == "exp":
                own = self.algebra.exp([term(arguments[0])]).logarithm
            elif variable.kind == "sum":
                own = self.algebra.summed(map(term, arguments)).logarithm
            else:
                own = self.as_term(extreme(arguments, largest=variable.kind == "max")).logarithm
            total += own * exponent
        return total

    def put_exactly(self, form: Form, x: Variable, value: Form) -> Term:
        """As `put`, once simplified exponentials are restored. The result may be 0."""
        restored = self.holding(form, x).only(self.originals.__contains__)
        rest = term(self.put(form - restored, x, value))
        if not restored:
            return rest
        written = self.context.expression
        formula = written(term(restored.substitute(self.originals)))
        return rest * self.algebra.term(substituted(formula, {x.quantity: written(term(value))}))

    def at(self, order: Order, tuning: Mapping[Variable, Order]) -> Order:
        """With each tuned symbol replaced by its own min or max of monomials."""
        for x, value in tuning.items():
            order = mapped(
                order,
                lambda form: (
                    mapped(value, lambda leaf: self.put(form, x, leaf), reverses=trend == -1)  # noqa: B023
                    if (trend := self.trend(form, x))  # noqa: B023
                    else form.without([x])  # noqa: B023
                ),
            )
        return order

    def root(self, form: Form, x: Variable, *, generous: bool = False) -> Form:
        """A value of x at which the monomial is about 1.

        If `generous`, an exponential may be made smaller than it need be by a power of its log.
        """
        inside = self.holding(form, x)
        fast = inside.only(lambda v: v.kind == "exp")
        power = form[x] if x in form and self.point.peek(form[x]) else ZERO
        rest = form.without([x, *inside])
        if len(fast) == 2:
            return self._between_exponentials(form, fast, x)
        if len(fast) == 1:
            return self._against_exponential(form, fast, x, generous)
        if power and not fast:
            # Freeze the logs, solve, and put that value into them.
            first = rest * (-ONE / power)
            return first + self.put(inside, x, first) * (-ONE / power)
        if len(inside) == 1 and (slow := next(iter(inside))).kind == "log":
            wanted = self.algebra.exp([term(rest * (-ONE / inside[slow]))]).logarithm
            parts = [t.logarithm for v in slow.arguments[0].form for t in v.arguments]
            moving = [part for part in parts if self.trend(part, x)]
            if len(moving) == 1:
                return self.root(moving[0] - wanted, x)
        raise self._too_hard(form, x)

    def _too_hard(self, form: Form, x: Variable) -> Obstacle:
        what = " and ".join(plain(v.quantity) for v in self.holding(form, x))
        return Obstacle(f"no closed form was found for the {x.quantity} that balances {what}")

    def _exponent(self, variable: Variable, multiple: Exponent) -> Form:
        return (self.algebra.constant(multiple) * variable.arguments[0]).logarithm

    def _against_exponential(self, form: Form, fast: Form, x: Variable, generous: bool) -> Form:
        """Solve W^k * exp(W) = M for W, and then W for x."""
        ((variable, multiple),) = fast.items()
        form *= ONE * self.point.peek(multiple)
        w = self._exponent(variable, multiple)
        power = form.get(x, ZERO)
        if not self.point.peek(w.get(x, ZERO)):
            if list(self.holding(w, x).values()) == [1]:
                # Beside x^k for a large k, a fixed power of x costs a constant factor at most.
                level = self.algebra.log(term(-form.without([x, variable])))
                if level.sign > 0 and not self.holding(level.form, x):
                    return self.root(w - level.logarithm, x)
            # In exp(c/log(x)) against x, the power is itself exp(log(x)).
            if not (self.point.peek(power) and self.holding(w, x)):
                raise self._too_hard(form, x)
            side = ONE * self.trend(self.holding(w, x).only(lambda v: v.kind == "log"), x)
            side *= self.point.peek(next(iter(self.holding(w, x).values())))
            log = self.slow(Form.of(x, side)) + self.algebra.constant(power).logarithm
            return self.root(w - log, x)
        k = power / w[x]
        m = -(form.without([variable]) - w * k)
        if self.holding(m, x):
            first = self.root(w - self.slow(m.without(self.holding(m, x))), x)
            m = self.put(m, x, first)
        if not self.point.peek(k):
            is_large = self.level(m.varying) is None and self._exceeds_one(m)
            wanted = self.algebra.log(term(m)).logarithm if is_large else self.log(UNIT, term(m))
        elif self.point.peek(k) > 0:
            inside = m * (ONE / k) - (_ONE if generous else self.slow(m))
            wanted = self.algebra.constant(k).logarithm + self.log(UNIT, term(inside))
        else:
            wanted = self.log(number(2), term(m - self.slow(m) * k))
        return self.root(w - wanted - number(self.style.stretch).logarithm, x)

    def _exceeds_one(self, form: Form) -> bool:
        try:
            return not self.context.is_tuned(form) and self.algebra.sign([term(form), -UNIT]) > 0
        except Obstacle:
            return False

    def _between_exponentials(self, form: Form, fast: Form, x: Variable) -> Form:
        """Either the two exponents agree, or one of them does not matter."""
        first, second = (self._exponent(v, c) for v, c in fast.items())
        is_opposed = len({self.point.peek(c) for c in fast.values()}) == 2
        roots = [self.root(first - second, x)] if is_opposed else []
        if is_opposed and form.without(fast).varying and not self.style.plain:
            with suppress(Obstacle):
                return self._quadratic_root(form, fast, x, roots[0])
        if not is_opposed or form.without(fast).varying:
            roots += [self.root(form.without([v]), x) for v in fast]

        def misses(root: Form) -> tuple[bool, bool]:
            ratio = self.level(self.put(form, x, root).varying)
            return ratio is None, any(v.height == SCALE for v in ratio or ())

        return min(roots, key=misses)

    def _quadratic_root(self, form: Form, fast: Form, x: Variable, near: Form) -> Form:
        """Solve `a*y - b/y + c = 0` for y, a power of x. Here c is the log of the other factors."""
        rising, falling = sorted(fast, key=lambda v: -self.point.peek(fast[v]))
        a, b = (self._exponent(v, fast[v]) for v in (rising, falling))
        if x not in a or x in a + b or self.holding(a, x) or self.holding(b, x):
            raise self._too_hard(form, x)
        c = self.algebra.log(term(self.bare(self.put(form.without(fast), x, near))))
        both = term(a + b) ** (ONE / 2)
        if self.dominates(both.form, (c * c).form):
            # To first order, which is near enough, each exponent moves by half of c.
            return self.root(a - self.algebra.summed([both, c * fmpq(-1, 2)]).logarithm, x)
        radical = self.algebra.summed([c * c, both * both * 4]) ** (ONE / 2)
        return self.root(a - (self.algebra.summed([radical, -c]) / number(2)).logarithm, x)

    def bottom(self, form: Form, x: Variable) -> Form:
        """The x at which a valley is lowest: where the slopes of its two exponents cancel."""
        fast = self.holding(form, x).only(lambda v: v.kind == "exp")
        slopes = [
            self._exponent(v, c * v.arguments[0].form[x])
            for v, c in fast.items()
            if x in v.arguments[0].form
        ]
        if len(slopes) != 2 or len(fast) != 2:
            raise self._too_hard(form, x)
        return self.root(slopes[0] - slopes[1], x)


def _depth(variable: Variable) -> int:
    inner = (_depth(v) for argument in variable.arguments for v in argument.form)
    return (variable.kind == "log") + max(inner, default=0)
