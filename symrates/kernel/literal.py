"""Contradictions between exact inequalities, in which every constant counts.

Two methods are tried. Taking logs makes inequalities between monomials linear, whatever their
exponents. z3 decides polynomial inequalities, in which each log, exponential or power with a
symbolic exponent is a further unknown.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import TypeAlias

import sympy as sp
from flint import fmpq

from symrates.growth.exponents import NEGATIVE, NULL, ONE, POSITIVE
from symrates.growth.forms import Form, Variable, largest
from symrates.growth.rows import Constraint, any_of, at_most
from symrates.growth.terms import UNIT, Term, Terms, collected, number, scaled, sides
from symrates.kernel import farkas
from symrates.obstacles import Rejected
from symrates.problem.numbers import Interval, between
from symrates.regions.point import Point
from symrates.regions.refutation import Search
from symrates.regions.smt import is_unsatisfiable

_LINEAR_STEPS, _Z3_STEPS = 60, 60_000
# z3 gets no fact of a higher degree. With many unknowns it would run for seconds, and fail.
_HIGHEST_DEGREE, _FEW_UNKNOWNS, _HIGHEST_WITH_MANY = 24, 9, 6
# Each level is at least this many times the level below, and the lowest is at least this.
_LARGE = 1000
_DIGITS, _SMALLEST = 8, fmpq(1, 10**30)
_ONE_LOG = Variable(sp.E, "level", 1)
_SMT = {1: "(< {} 0)", 2: "(= {} 0)", 3: "(<= {} 0)", 4: "(> {} 0)", 6: "(>= {} 0)"}
_SMT |= {0: "false", 5: "(not (= {} 0))", 7: "true"}


@dataclass(frozen=True)
class Comparison:
    """The sum has one of these signs."""

    terms: Terms
    signs: int


@dataclass(frozen=True)
class Either:
    """All the facts of some alternative hold."""

    alternatives: tuple[tuple[Fact, ...], ...]


Fact: TypeAlias = Comparison | Either


def no_less(large: Iterable[Term], small: Iterable[Term], *, strict: bool = False) -> Comparison:
    return Comparison(collected([*large, *scaled(small, -1)]), POSITIVE | (0 if strict else NULL))


def comparisons_of(facts: Iterable[Fact]) -> Iterator[Comparison]:
    for fact in facts:
        if isinstance(fact, Comparison):
            yield fact
        elif isinstance(fact, Either):
            for alternative in fact.alternatives:
                yield from comparisons_of(alternative)


def variables_of(facts: Iterable[Fact]) -> dict[Variable, None]:
    """Their quantities, with those inside them."""
    found: dict[Variable, None] = {}
    pending = [member for fact in comparisons_of(facts) for member in fact.terms]
    while pending:
        for variable in pending.pop().form:
            if variable not in found:
                found[variable] = None
                pending += variable.arguments if variable.kind != "comparable" else ()
    return found


def is_absurd(point: Point, facts: Sequence[Fact]) -> bool:
    """True proves that no values meet all the facts, anywhere on the point's cube."""
    variables = variables_of(facts)
    facts = [*facts, *(fact for v in variables for fact in definition(v)), *_monotone(variables)]
    attempt = point.fork()
    rows = [*(c for fact in facts for c in _in_logs(fact)), *_logs_of_numbers(facts)]
    if refutation := Search(attempt, rows, _LINEAR_STEPS).refutation:
        try:
            farkas.check(attempt, rows, refutation)
        except Rejected:
            return False
        point.remember(attempt.cube)
        return True
    # Logs decide inequalities between monomials in plain symbols completely.
    is_plain = all(len(c.terms) <= 2 for c in comparisons_of(facts))
    return (
        not (is_plain and not any(v.arguments for v in variables)) and _Polynomials(facts).clash()
    )


def _one_of(*comparisons: Comparison) -> Either:
    return Either(tuple((comparison,) for comparison in comparisons))


def definition(variable: Variable) -> list[Fact]:
    """True inequalities between a positive quantity and its arguments."""
    v, arguments, kind = Term.of(variable), variable.arguments, variable.kind
    if kind == "sum":
        return [Comparison(collected([-v, *arguments]), NULL)]
    if kind in ("min", "max"):
        pairs = [([a], [v]) if kind == "min" else ([v], [a]) for a in arguments]
        return [*(no_less(*p) for p in pairs), _one_of(*(no_less(*p[::-1]) for p in pairs))]
    if kind in ("ceil", "floor"):
        above, below = ([v], arguments) if kind == "ceil" else (arguments, [v])
        return [
            no_less(above, below),
            no_less([*below, UNIT], above, strict=True),
            _one_of(Comparison((v, -UNIT), NULL), no_less([v], [number(2)])),
        ]
    if kind == "log":
        (y,) = arguments
        facts: list[Fact] = [
            no_less([y], [UNIT, v, v * v * fmpq(1, 2)]),
            no_less([v * y, UNIT], [y]),
        ]
        for mark, low, high in ((2, 693, 694), (fmpq(272, 100), 1000, 1001), (16, 2772, 2773)):
            below_mark, above_mark = no_less([number(mark)], [y]), no_less([y], [number(mark)])
            facts.append(_one_of(below_mark, no_less([v * 1000], [number(low)], strict=True)))
            facts.append(_one_of(above_mark, no_less([number(high)], [v * 1000], strict=True)))
        return facts
    if kind == "exp":
        (w,) = arguments
        return [no_less([v], [UNIT, w, w * w * fmpq(1, 2)]), no_less([UNIT, v * w], [v])]
    return [no_less([v], [number(_LARGE)])] if kind == "level" else []


def _monotone(variables: Iterable[Variable]) -> Iterator[Fact]:
    for first, second in permutations([v for v in variables if v.arguments or v.height], 2):
        a, b = Term.of(first), Term.of(second)
        if first.kind == second.kind and first.kind in ("log", "exp", "ceil", "floor"):
            strict = first.kind in ("log", "exp")
            larger = no_less(first.arguments, second.arguments, strict=True)
            yield Either(
                ((larger, no_less([a], [b], strict=strict)), (_not(larger), no_less([b], [a])))
            )
        elif first.height and second.height and first.height > second.height:
            yield no_less([a], [b * _LARGE])


def _not(comparison: Comparison) -> Comparison:
    return Comparison(comparison.terms, (NEGATIVE | NULL | POSITIVE) - comparison.signs)


@cache
def _enclosures(value: sp.Expr) -> tuple[Interval, Interval] | None:
    """Rationals around a short number of moderate size, and around its log."""
    if not value.is_number or sp.count_ops(value) > 3:
        return None
    own, log = between(value, _DIGITS), between(sp.log(value, evaluate=False), _DIGITS)
    return (own, log) if own and log and _SMALLEST < own[0] < 1 / _SMALLEST else None


def _numbers(variables: Iterable[Variable]) -> Iterator[tuple[Variable, Interval, Interval]]:
    for variable in variables:
        is_constant = not variable.symbols and variable.kind != "comparable"
        if is_constant and (found := _enclosures(variable.quantity)):
            yield variable, *found


# In logs. Here a row is an exact inequality, and no quantity is a level.


@cache
def _unknown(level: Variable) -> Variable:
    return Variable(level.quantity, "other")


def _log(positive: Term) -> Form:
    return Form({_unknown(v) if v.height else v: c for v, c in positive.logarithm.items()})


def _in_logs(fact: Fact) -> list[Constraint]:
    """If P >= N, then each term of N is at most the largest term of P times their number."""
    if isinstance(fact, Either):
        return any_of([c for member in a for c in _in_logs(member)] for a in fact.alternatives)
    if fact.signs == NEGATIVE | POSITIVE:
        return any_of(_in_logs(Comparison(fact.terms, sign)) for sign in (NEGATIVE, POSITIVE))
    rows: list[Constraint] = [] if fact.terms or fact.signs & NULL else any_of([])
    for excluded, (large, small) in (
        (NEGATIVE, sides(fact.terms)),
        (POSITIVE, sides(fact.terms)[::-1]),
    ):
        strict = len(small) > 1 or not fact.signs & NULL
        top = largest(_log(member * len(large)) for member in large)
        for member in small if not fact.signs & excluded else ():
            rows += at_most(_log(member), top, "given", strict=strict)
    return rows


def _logs_of_numbers(facts: Sequence[Fact]) -> list[Constraint]:
    terms = [member for fact in comparisons_of(facts) for member in fact.terms]
    counts = [number(k) for k in range(2, 1 + max(len(c.terms) for c in comparisons_of(facts)))]
    rows: list[Constraint] = []
    variables = dict.fromkeys(v for member in terms + counts for v in member.logarithm)
    for variable, _, log in _numbers(variables):
        low, high = (Form.of(_ONE_LOG, end) for end in log)
        rows += at_most(low, Form.of(variable)) + at_most(Form.of(variable), high)
    return rows


class _Polynomials:
    """The facts in SMT-LIB. Each unknown is a root of a quantity, so that all powers are whole."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._roots: dict[Variable, int] = {}
        for member in (t for fact in comparisons_of(facts) for t in fact.terms):
            for variable, c in member.form.items():
                root = int(c.q) if isinstance(c, fmpq) else 1
                self._roots[variable] = math.lcm(self._roots.get(variable, 1), root)
        self._names: dict[object, str] = {}
        self._highest = _HIGHEST_DEGREE if len(self._roots) <= _FEW_UNKNOWNS else _HIGHEST_WITH_MANY

    def clash(self) -> bool:
        facts = list(self._facts)
        for variable, (low, high), _ in _numbers(self._roots):
            v = Term.of(variable)
            if variable.kind == "prime":
                facts.append(Comparison((v, number(-int(variable.quantity))), NULL))
            else:
                facts += [no_less([v], [number(low)]), no_less([number(high)], [v])]
        text = "".join(f"(assert {self._text(fact)})" for fact in facts)
        text += "".join(f"(assert (> {name} 0))" for name in self._names.values())
        return is_unsatisfiable(list(self._names.values()), text, _Z3_STEPS)

    def _text(self, fact: Fact) -> str:
        if isinstance(fact, Either):
            options = (f"(and true {' '.join(map(self._text, a))})" for a in fact.alternatives)
            return f"(or false {' '.join(options)})"
        monomials = [self._powers(member.form) for member in fact.terms]
        names = dict.fromkeys(name for powers in monomials for name in powers)
        lowest = {name: min(powers.get(name, 0) for powers in monomials) for name in names}
        common = math.lcm(*(int(member.coefficient.q) for member in fact.terms))
        products = []
        for member, powers in zip(fact.terms, monomials, strict=True):
            degrees = {name: powers.get(name, 0) - lowest[name] for name in names}
            if sum(degrees.values()) > self._highest:
                return "true"
            whole = (member.coefficient * common).p
            factors = "".join(f" {name}" * degree for name, degree in degrees.items())
            products.append(f"(* 1 {whole if whole > 0 else f'(- {-whole})'}{factors})")
        return _SMT[fact.signs].format(f"(+ 0 {' '.join(products)})")

    def _powers(self, form: Form) -> dict[str, int]:
        powers = {}
        for variable, c in form.items():
            if isinstance(c, fmpq):
                key, degree = (variable, ONE), int(c * self._roots[variable])
            else:
                degree = 1 if c.num.leading_coefficient() > 0 else -1
                key = variable, c * degree
            powers[self._names.setdefault(key, f"v{len(self._names)}")] = degree
        return powers
