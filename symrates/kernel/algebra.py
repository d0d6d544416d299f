"""A formula as an exact term: a rational number times powers of positive quantities.

Every step here is an identity. A sum, a log or a floor becomes a quantity of its own only once its
sign is known, so zero is a sign like the others, and a formula with no value raises Undefined.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import chain, combinations
from itertools import product as combinations_of
from typing import Protocol

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import NEGATIVE, NULL, ONE, POSITIVE, SINGLE_SIGNS, ZERO, Exponent
from symrates.growth.forms import LOG, LOG_LOG, SCALE, Form, Variable
from symrates.growth.terms import (
    NOUGHT,
    UNIT,
    Term,
    Terms,
    collected,
    is_difference,
    number,
    primitive,
    product,
    scaled,
    symbols_of,
)
from symrates.kernel import ranged
from symrates.kernel.comparable import bounded_power, comparable, log_with_counts
from symrates.kernel.setting import Setting
from symrates.kernel.taylor import cosh_less_one, remainder
from symrates.obstacles import Obstacle, Undefined
from symrates.problem.nodes import power
from symrates.problem.numbers import rounded, sign_of
from symrates.problem.operators import Index
from symrates.problem.plain import plain
from symrates.regions.atoms import LARGEST_POWER
from symrates.regions.point import Point

# A product is multiplied out only up to this many terms.
_MOST_TERMS = 100


class UnknownSign(Obstacle):
    """The facts leave the sign of this sum open. A proof goes on by cutting on it."""

    def __init__(self, terms: Terms) -> None:
        super().__init__("the sign of a difference or of a log is not fixed by the conditions")
        self.terms = terms


def is_rough(variable: Variable) -> bool:
    """Whether it varies, and only its order is known."""
    return variable.kind == "comparable" and bool(variable.symbols)


def is_binomial(terms: Terms) -> bool:
    """Whether it has two terms, in which no operator and no log of the scale stands."""
    variables = (v for member in terms for v in member.form)
    return len(terms) == 2 and not any(v.arguments or v.height in (LOG, LOG_LOG) for v in variables)


def _is_whole(exponent: Exponent) -> bool:
    return isinstance(exponent, fmpq) and exponent.q == 1


class SignOracle(Protocol):
    def __call__(self, terms: Terms, /, *, quickly: bool = False) -> int:
        """A set of signs that includes each sign which the sum can have."""


class Algebra:
    def __init__(
        self, setting: Setting, point: Point, values: Mapping[sp.Basic, sp.Expr], signs: SignOracle
    ) -> None:
        """`values` is the tuning that is put in, if any."""
        self.setting, self.point, self.values, self.signs = setting, point, values, signs
        #: Sums whose sign is not needed for a value, but would simplify one.
        self.ties: list[Terms] = []
        #: For each monomial m in an exponent, the constant u of the one quantity exp(u*m).
        self.units: dict[Form, Term] = {}
        self._shared = setting.readings.setdefault((type(self), *values.items()), {})
        self._terms = dict(self._shared)
        self._cancelled: dict[Terms, tuple[Term, Terms]] = {}

    def sign(self, terms: Iterable[Term]) -> int:
        terms = collected(terms)
        if (sign := SINGLE_SIGNS.get(self.signs(terms))) is None:
            raise UnknownSign(terms)
        return sign

    def term(self, node: sp.Expr) -> Term:
        if (found := self._terms.get(node)) is None:
            self.setting.deadline.remaining()
            try:
                found = self._terms[node] = self._read(node)
            except ZeroDivisionError:
                raise Undefined(f"{plain(node)} divides by zero") from None
            if found.sign > 0 and self._needs_no_sign(node):
                self._shared[node] = found
        return found

    def _needs_no_sign(self, node: sp.Expr) -> bool:
        """Whether it is made of positive parts by sums, products and powers that always exist."""
        if node in self.values:
            return self.values[node] in self._shared
        if node.is_Pow:
            is_settled = node.exp.is_Rational or node.exp in self.setting.space.settled
            return is_settled and node.base in self._shared and not self.setting.varying(node.exp)
        if node.is_Add or node.is_Mul:
            return all(member in self._shared for member in node.args)
        return bool(node.is_Rational or (node.is_Symbol and node.is_positive))

    def terms(self, node: sp.Expr) -> Terms:
        """The node as a sum, whose own sign need not be known."""
        if node in self.values:
            return self.terms(self.values[node])
        if node.is_Add:
            return self._paired(collected(t for member in node.args for t in self.terms(member)))
        return (whole,) if (whole := self.term(node)) else ()

    def _paired(self, terms: Terms) -> Terms:
        """SymPy drops the brackets of `x + (exp(x) - 1)` and `x^n + (1 - x)`. They are put back."""
        if len(terms) < 3 or not is_difference(terms):
            return terms
        pairs = (p for p in combinations(terms, 2) if is_difference(p) and self._is_bracket(*p))
        triples = combinations(terms, 3) if self.units else ()
        for inside in chain(pairs, (t for t in triples if cosh_less_one(self, t))):
            others = (t for t in terms if t not in inside)
            return self._paired(collected([*others, self.summed(inside)]))
        return terms

    def _is_bracket(self, first: Term, second: Term) -> bool:
        is_opposite = first.coefficient == -second.coefficient
        if is_opposite and [v.kind for v in first.form - second.form] == ["exp"]:
            return True
        if self._is_gap_of_roots(first, second) or remainder(self, (first, second)):
            return True
        if self.setting.is_tuned(first.form) == self.setting.is_tuned(second.form):
            return False
        signs = self.signs((first, second), quickly=True)
        self.ties += [(first, second)] if signs == POSITIVE | NULL else []
        return signs == POSITIVE

    def _is_gap_of_roots(self, first: Term, second: Term) -> bool:
        """As `sqrt(x + 1) - sqrt(x)` or `(1 + x)^s - 1`, whose leading terms cancel."""
        powers = [c for v, c in (first.form - second.form).items() if v.kind == "sum" and v.symbols]
        is_root = any(isinstance(c, fmpq) and c.q > 1 for c in powers)
        is_root |= bool(powers) and not (first.form and second.form)
        is_opposite = first.coefficient == -second.coefficient
        return is_root and is_opposite and bool(self.log_of_ratio((first, second)))

    def with_bracket(self, terms: Terms) -> Terms:
        """The same sum of three terms, with such a difference or a remainder as one of two."""
        for pair in combinations(terms, 2) if len(terms) == 3 else ():
            with suppress(Obstacle):
                if self._is_gap_of_roots(*pair) or remainder(self, pair):
                    return collected([*(t for t in terms if t not in pair), self.summed(pair)])
        return terms

    def _read(self, node: sp.Expr) -> Term:
        if node.is_Rational:
            return number(fmpq(node.p, node.q))
        if node in self.values:
            return self.term(self.values[node])
        if node.is_Symbol:
            return self._symbol(node)
        if node is sp.pi:
            return self.setting.atom(node, "constant")
        if node is sp.E or isinstance(node, sp.exp):
            return self.exp(self.terms(node.args[0]) if node.args else (UNIT,))
        if node.is_Add:
            return self.summed(self.terms(node))
        if node.is_Mul:
            return product([self.term(factor) for factor in node.args])
        if node.is_Pow:
            return self._power(node)
        if isinstance(node, sp.Abs):
            return abs(self.term(node.args[0]))
        if isinstance(node, sp.Min | sp.Max):
            return self.extreme(list(map(self.term, node.args)), isinstance(node, sp.Max))
        if isinstance(node, sp.ceiling | sp.floor):
            return self._rounded(self.term(node.args[0]), isinstance(node, sp.ceiling))
        if isinstance(node, sp.log):
            if (found := log_with_counts(self, node)) is not None:
                return found
            if (argument := self.term(node.args[0])).sign <= 0:
                raise Undefined(f"{plain(node)} is the log of a value that is not positive")
            return self.log(argument)
        return comparable(self, node)

    def _symbol(self, symbol: sp.Symbol) -> Term:
        log = self.setting.logs.get(symbol)
        if log is None and isinstance(symbol, Index):
            raise Obstacle(f"the index {symbol.name} has no value outside its range")
        if log is None:
            sign = 1 if symbol.is_positive else self.point.sign(self.point.exponent(symbol))
            if sign < 0:
                return -self.setting.atom(-symbol, "constant")
            return self.setting.atom(symbol, "constant") if sign else NOUGHT
        if not symbol.is_positive and (sign := self.sign(self.setting.sign_marker(symbol))) <= 0:
            return -self.setting.atom(-symbol, "kept") if sign else NOUGHT
        return Term(ONE, log)

    def _power(self, node: sp.Pow) -> Term:
        base, varies = self.term(node.base), self.setting.varying(node.exp)
        if base.sign < 0 and not node.exp.is_Integer:
            raise Undefined(f"{plain(node)} is a power of a negative value")
        if not base:
            if (sign := self.sign(self.terms(node.exp))) < 0:
                raise ZeroDivisionError
            return NOUGHT if sign else UNIT
        if varies and any(map(is_rough, base.form)) and (root := bounded_power(self, node, base)):
            return root
        if varies:
            return self.exp(scaled(self.terms(node.exp), self.log(base)))
        is_odd = base.sign < 0 and node.exp % 2
        return base ** self.point.exponent(node.exp) * (-1 if is_odd else 1)

    # Sums.

    def summed(self, terms: Iterable[Term]) -> Term:
        terms = collected(terms)
        if is_difference(terms) and all(self.logged(t.form.varying) for t in terms):
            return self.log(self.exp(terms))
        return self._sum(terms, self.sign)

    def positive(self, terms: Iterable[Term]) -> Term:
        """A sum that the caller knows to be positive."""
        return self._sum(collected(terms), lambda _: 1)

    def _sum(self, terms: Terms, sign_from: Callable[[Terms], int]) -> Term:
        if is_difference(terms):
            factor, rest = self.cancelled(terms)
            if len(rest) > len(terms) and is_difference(rest):
                factor, rest = primitive(terms)
        elif len(terms) > 1 and len({member.form.varying for member in terms}) == 1:
            factor, rest = Term(ONE, terms[0].form.varying), tuple(t.constant for t in terms)
        else:
            factor, rest = UNIT, terms
        if len(rest) < 2:
            return factor * rest[0] if rest else NOUGHT
        if not (sign := sign_from(rest)):
            return NOUGHT
        return factor * self.setting.applied("sum", *scaled(rest, sign)) * sign

    def cancelled(self, terms: Terms) -> tuple[Term, Terms]:
        """The sum as a positive factor times a sum with no denominator, bracket or like terms."""
        if terms not in self._cancelled:
            factor, rest = UNIT, terms
            for _ in range(3):
                if not is_difference(rest):
                    break
                content, rest = primitive(rest)
                factor, before = factor * content, rest
                if is_binomial(rest):
                    rest = self._tied(rest)
                else:
                    rest = self.grouped(self._tied(self.expanded(rest)), lambda v: v.symbols)
                if rest == before:
                    break
            self._cancelled[terms] = factor, rest
        return self._cancelled[terms]

    def _tied(self, terms: Terms) -> Terms:
        """On a boundary such as a = b, n^a and n^b are like terms."""
        for first, second in combinations(terms, 2):
            if first.sign != second.sign and self._tie(first, second):
                # All move at once, or one could pass back and forth between two others.
                moved = (Term(t.coefficient, t.form + self._tie(first, t)) for t in terms)
                return self._tied(collected(moved))
        return terms

    def _tie(self, first: Term, second: Term) -> Form:
        """The ratio of their varying parts if each exponent in it is 0 at the point; else empty."""
        gap = (first.form - second.form).varying
        differ = any(map(self.point.peek, gap.values())) or any(map(self.point.sign, gap.values()))
        return Form() if differ else gap

    def grouped(
        self, terms: Terms, by: Callable[[Variable], object], *, always: bool = False
    ) -> Terms:
        """Terms that agree in the chosen variables become one: `always`, or if signs differ."""
        groups: dict[Form, list[Term]] = {}
        for member in terms:
            key = member.form.only(by)
            groups.setdefault(key, []).append(Term(member.coefficient, member.form - key))
        if len(groups) == 1:
            return terms
        return collected(
            Term(ONE, key) * rest
            for key, group in groups.items()
            for rest in ([self.summed(group)] if always or is_difference(group) else group)
        )

    def expanded(self, terms: Iterable[Term], *, logs: bool = False) -> Terms:
        """Brackets multiplied out.

        `logs` is for exponents: log(2*n) becomes log(2) + log(n), and a difference of kept symbols
        stays whole.
        """
        return collected(part for member in terms for part in self._expand(member, logs))

    def _expand(self, whole: Term, logs: bool) -> Terms:
        brackets, rest = [], whole
        for variable, exponent in whole.form.items():
            is_whole = _is_whole(exponent) and 0 < exponent <= 8
            # A sum of constants is a mere coefficient.
            if not is_whole or (whole.form.symbols and not variable.symbols):
                continue
            is_kept = variable.symbols <= {*self.setting.problem.keep, *self.setting.named}
            if variable.kind == "sum" and not (
                logs and is_kept and variable.symbols and is_difference(variable.arguments)
            ):
                parts = self.expanded(variable.arguments, logs=logs)
            elif logs and variable.kind == "log" and variable.arguments[0].form.varying.is_known:
                parts = self.log_terms(variable.arguments[0])
            elif is_rough(variable) and (exact := ranged.closed_form(self, variable)):
                parts = self.expanded(exact, logs=logs)
            else:
                continue
            brackets += [parts] * int(exponent)
            rest /= Term(ONE, Form.of(variable, exponent))
        if math.prod(map(len, brackets)) > _MOST_TERMS:
            return (whole,)
        return tuple(product([rest, *factors]) for factors in combinations_of(*brackets))

    # Logs and exponentials.

    def log(self, argument: Term) -> Term:
        """The log of a positive term."""
        form = argument.logarithm
        if not form:
            return NOUGHT
        if exponentials := form.only(lambda v: v.kind == "exp" and (v.symbols or len(form) == 1)):
            rest = self.log(argument / Term(ONE, exponentials))
            inside = (self.constant(c) * v.arguments[0] for v, c in exponentials.items())
            return self.summed([*inside, rest])
        first = next(iter(form.values()))
        is_power = first != 1 if len(form) == 1 else first not in (1, -1)
        if is_power and all(c in (first, -first) for c in form.values()):
            return self.constant(first) * self.log(argument ** (ONE / first))
        if len(form) == 1 and (height := next(iter(form)).height) in (SCALE, LOG):
            return Term(ONE, self.setting.level(height - 1))
        sign = self.sign([argument, -UNIT])
        return self.setting.applied("log", argument**sign) * sign if sign else NOUGHT

    def log_terms(self, argument: Term) -> Terms:
        """The log of a positive term, as the sum of the logs of its factors."""
        factors = [Term(ONE, Form.of(v, c)) for v, c in argument.form.varying.items()]
        return collected(map(self.log, [argument.constant, *factors]))

    def log_of_ratio(self, difference: Terms) -> Term | None:
        """For a positive a - b, log(a/b) if that is simpler, as for exp(x) - 1 and 1 - x^s."""
        if len(difference) == 2 and is_difference(difference):
            ratio = abs(difference[0] / difference[1]) ** difference[0].sign
            powers = ratio.form.varying
            first = next(iter(powers.values()), ONE)
            is_power = first not in (1, -1) and all(
                c in (first, -first) for c in ratio.logarithm.values()
            )
            with suppress(Obstacle):
                if is_power or any(variable.kind == "exp" for variable in powers):
                    return self.log(ratio)
                # At x = 1/n, sqrt(1 - x) has become sqrt(n - 1)/sqrt(n).
                sums = [c for v, c in powers.items() if v.kind == "sum" and self.values]
                for root in (c for c in sums if not _is_whole(c)):
                    is_plain = all(isinstance(c / root, fmpq) for c in ratio.logarithm.values())
                    if is_plain and all(_is_whole(c / root) for c in sums):
                        return self.constant(root) * self.log(ratio ** (ONE / root))
        return None

    def logged(self, monomial: Form) -> Term | None:
        """X, if the monomial is log(X)."""
        if len(monomial) == 1:
            ((variable, exponent),) = monomial.items()
            if exponent == 1 and variable.kind == "log":
                return variable.arguments[0]
            if exponent == 1 and variable.height in (LOG, LOG_LOG):
                return Term(ONE, self.setting.level(variable.height + 1))
        return None

    def exp(self, terms: Iterable[Term]) -> Term:
        """Constants count in an exponent, so exp(-2*x) is the square of exp(-x)."""
        total = UNIT
        for member in self.expanded(terms, logs=True):
            monomial, constant = member.form.varying, member.constant
            if not monomial:
                base = self.logged(constant.form)
                base = base or self.setting.applied("exp", Term(ONE, constant.form))
                total *= base**constant.coefficient
            elif base := self.logged(monomial):
                total *= base ** self.exponent(constant)
            else:
                unit = self.units.setdefault(monomial, Term(ONE, constant.form))
                base = self.setting.applied("exp", unit * Term(ONE, monomial))
                total *= base ** self.exponent(constant / unit)
        return total

    def same_sign(self, terms: Terms) -> Iterator[Terms]:
        """Sums with the sign of this one: as it is, multiplied out, in logs or out of them."""
        yield terms
        rest = self.cancelled(terms)[1]
        if rest != terms:
            yield rest
        if is_binomial(terms):
            return
        for arranged in (
            dict.fromkeys([terms, rest]) if is_difference(rest) and symbols_of(rest) else ()
        ):
            # The log of a constant may have no known sign, and then this reading is left out.
            with suppress(Obstacle):
                if all(self.logged(t.form.varying) for t in arranged if t.form.symbols):
                    yield self.cancelled(collected([self.exp(arranged), -UNIT]))[1]
                    return
                if len(arranged) == 2 and (logs := self._in_logs(*arranged)):
                    yield from self.same_sign(self.cancelled(logs)[1])
                    return
                if (slope := self._slope_of_log(arranged)) is not None:
                    yield self.cancelled(collected([self.exp(t / slope for t in arranged), -UNIT]))[
                        1
                    ]
                    return

    def _slope_of_log(self, terms: Terms) -> Term | None:
        """|a|, if the sum is a*log(X) + b and only X holds a tuned symbol."""
        tuned = [member for member in terms if self.setting.is_tuned(member.form)]
        if len(tuned) == 1:
            log = tuned[0].form.only(lambda v: v.symbols & self.setting.tuned)
            return abs(tuned[0] / Term(ONE, log)) if self.logged(log) else None
        return None

    def approximated(self, terms: Terms, error: Term) -> Terms:
        """With each "comparable" quantity that is exponential replaced by its closed form.

        The sum does not fall, once `error` is large enough.
        """
        found = []
        for member in terms:
            rough = member.form.only(is_rough)
            closed = product(v.arguments[0] ** c for v, c in rough.items())
            if any(v.kind == "exp" for own in rough for v in own.arguments[0].form):
                member = member / Term(ONE, rough) * closed * error**member.sign
            found.append(member)
        return collected(found)

    def _in_logs(self, first: Term, second: Term) -> Terms:
        """For a difference with an exponential, the log of the ratio of its two sides."""
        quotient = abs(first / second) ** first.sign
        inside = quotient.form.only(lambda v: v.kind == "exp" and v.symbols)
        if inside.symbols <= {self.setting.large}:
            return ()
        outside = quotient / Term(ONE, inside)
        # The log of a lone symbol is split off, if it has a sign of its own.
        is_lone = len(moving := outside.form.varying) == 1
        is_split = is_lone and self.signs(collected([Term(ONE, moving), -UNIT])) in SINGLE_SIGNS
        logs = self.log_terms(outside) if is_split else (self.log(outside),)
        return collected([*(self.constant(c) * v.arguments[0] for v, c in inside.items()), *logs])

    # Between constant terms and exponents.

    def constant(self, exponent: Exponent) -> Term:
        if isinstance(exponent, fmpq):
            return number(exponent)
        return self.term(self.setting.notation.exponent(exponent))

    def exponent(self, constant: Term) -> Exponent:
        total = constant.coefficient
        # SymPy writes 2^a*3^a as 6^a, so that must be the one unknown.
        primes = constant.form.only(lambda variable: variable.kind == "prime")
        for c in dict.fromkeys(primes.values()):
            base = sp.Mul(*(prime.quantity for prime in primes if primes[prime] == c))
            total *= self.point.exponent(power(base, self.setting.notation.exponent(c)))
        for variable, c in constant.form.without(primes).items():
            if not (_is_whole(c) and abs(c) <= LARGEST_POWER):
                whole = power(variable.quantity, self.setting.notation.exponent(c))
                total *= self.point.exponent(whole)
            elif variable.kind == "sum":
                total *= sum(map(self.exponent, variable.arguments), ZERO) ** int(c)
            else:
                total *= self.point.exponent(variable.quantity) ** int(c)
        return total

    def constant_sign(self, terms: Terms) -> int:
        """The sign of a difference of constants. The cases split on it, unless it is a number."""
        value = self.setting.expression(*terms)
        if value.is_number and (sign := sign_of(value)) is not None:
            return sign
        if len(terms) == 2:
            # sqrt(a) - 2 has the sign of a - 4, which is the simpler condition.
            quotient = abs(terms[0] / terms[1]) ** terms[0].sign
            roots = (int(c.q) for c in quotient.form.values() if isinstance(c, fmpq))
            terms = quotient ** reduce(math.lcm, roots, 1), -UNIT
        return self.point.sign(sum(map(self.exponent, terms), ZERO))

    # Mins, maxes and rounding.

    def extreme(self, members: list[Term], is_max: bool) -> Term:
        sign = (max if is_max else min)(member.sign for member in members)
        sizes = list(dict.fromkeys(abs(member) for member in members if member.sign == sign))
        is_max = is_max == (sign > 0)
        ties = []
        for first, second in combinations(list(sizes), 2):
            gap = collected([first, -second])
            # Comparing two constants would split the cases for nothing, unless they are numbers.
            compares = symbols_of(gap) or len(gap) == 1 or self.setting.expression(*gap).is_number
            if first in sizes and second in sizes and compares:
                ratio = first / second
                if ratio.coefficient == 1 and len(ratio.form) == 1 and ratio.form.is_known:
                    # A level is at least 1, and where its power is 0 either member will do.
                    signs = POSITIVE if self.point.weak_sign(*ratio.form.values()) > 0 else NEGATIVE
                else:
                    signs = self.signs(gap, quickly=True)
                if signs & POSITIVE and signs & NEGATIVE:
                    ties.append((first, second))
                else:
                    sizes.remove(first if is_max != bool(signs & POSITIVE) else second)
        self.ties += [(a, -b) for a, b in ties if a in sizes and b in sizes]
        if len(sizes) == 1:
            return sizes[0] * sign
        return self.setting.applied("max" if is_max else "min", *sizes) * sign

    def _rounded(self, argument: Term, upwards: bool) -> Term:
        if not argument.form.symbols:
            whole = rounded(sp.ceiling if upwards else sp.floor, self.setting.expression(argument))
            if whole.is_Integer:
                return number(whole.p)
        if argument.sign < 0:
            return -self._rounded(-argument, not upwards)
        excess = (argument, -UNIT)
        if not upwards:
            sign = self.sign(excess)
            return self.setting.applied("floor", argument) if sign > 0 else number(sign + 1)
        if argument.form.symbols:
            signs = self.signs(excess, quickly=True)
            if not signs & POSITIVE:
                return UNIT
            self.ties += [excess] if signs != POSITIVE else []
        return self.setting.applied("ceil", argument)
