"""What follows from some conditions, for all real values of the symbols and with every constant.

A comparison is the sign of a product of irreducible factors. z3 decides it from true facts about
those factors and their unknowns:

- a factor `P*exp(a) - Q*exp(b)` has the sign of `log(P) + a - log(Q) - b`, and conversely;
- a difference of two monomials has the sign of the difference of their logs, which is linear;
- roots and maxima obey their definitions, and a number lies in its Arb ball;
- exp increases, and lies above its tangents;
- `3*(y^2 - 1)/(y^2 + 4*y + 1) <= log(y) <= (y - 1/y)/2` for y >= 1.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Self

import sympy as sp
from flint import arb, fmpq, fmpq_mpoly

from symrates.deadline import Deadline
from symrates.growth.exponents import ANY_SIGN, NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.quantities import Atom, Quantities
from symrates.kernel.exact.ratios import SIZE, Ratio, degrees, grouped, unknown
from symrates.obstacles import Obstacle
from symrates.precision import precision
from symrates.problem.nodes import comparisons, conjuncts, node
from symrates.regions.polynomials import mirror
from symrates.regions.smt import is_unsatisfiable
from symrates.regions.space import SIGNS

_SMT = {0: "false", 1: "(< {} 0)", 2: "(= {} 0)", 3: "(<= {} 0)", 4: "(> {} 0)"}
_SMT |= {5: "(not (= {} 0))", 6: "(>= {} 0)", 7: "true"}
_STEPS, _HIGHEST_DEGREE, _MOST_POINTS, _DEEPEST = 60_000, 16, 6, 2
_NAME, _LOG = re.compile(r"\b[fq]\d+"), re.compile(r"\bl[pq]\d+")
BITS = 256
Known = Callable[[sp.Expr], arb | None]


def _pi(source: sp.Expr) -> arb | None:
    return arb.pi() if source is sp.pi else None


def domain(formula: sp.Basic) -> Iterator[sp.Basic]:
    """The conditions under which it has a value, the inner ones first."""
    for member in formula.args:
        yield from domain(member)
    if isinstance(formula, sp.log) and not formula.args[0].is_positive:
        yield node(sp.Gt, [formula.args[0], sp.S.Zero])
    elif formula.is_Pow and not formula.base.is_positive:
        base, exponent = formula.args
        if exponent.as_content_primitive()[0] % 2 == 0 and not exponent.is_Integer:
            return  # u^(2*k) may be meant for a negative u too, so u >= 0 must be proved.
        if not exponent.is_Integer:
            yield node(sp.Gt if exponent.is_negative else sp.Ge, [base, sp.S.Zero])
        elif exponent < 0:
            yield node(sp.Ne, [base, sp.S.Zero])


class Premises(Quantities):
    def __init__(self, deadline: Deadline, *, thorough: bool = False) -> None:
        """If `thorough`, z3 gets more steps and more facts on logs, so a failure is slower."""
        super().__init__()
        self.deadline, self._thorough = deadline, thorough
        self._facts: list[str] = []
        #: The factor that each name `f0`, `f1`, ... stands for, and the names by factor.
        self._factors: list[fmpq_mpoly] = []
        self._names: dict[str, str] = {}
        #: By name: the signs that are proved, and a quantity that has the same sign.
        self._known: dict[str, int] = {}
        self._twins: dict[str, Ratio | None] = {}
        self._depth = 0
        self._answers: dict[str, bool] = {}

    def copy(self) -> Self:
        other = super().copy()
        other._facts, other._factors = list(self._facts), list(self._factors)
        other._names, other._known = dict(self._names), dict(self._known)
        other._twins = {name: twin for name, twin in self._twins.items() if twin is not None}
        other._answers = {}
        return other

    def given(self, *conditions: sp.Basic) -> Self:
        """These premises and more. A condition that cannot be read is left out, which is safe."""
        other = self.copy()
        unread = [c for condition in conditions for c in conjuncts(condition)]
        unread = [*dict.fromkeys(d for c in unread if c.is_Relational for d in domain(c)), *unread]
        # One condition may fix a sign that another needs, so they are read while that helps.
        while unread:
            waiting = []
            for condition in unread:
                try:
                    other._add(other._formula(condition))
                except Obstacle:
                    waiting.append(condition)
            unread = waiting if len(waiting) < len(unread) else []
        # The new facts may fix the signs that a twin lacked.
        other._twins = {name: twin for name, twin in other._twins.items() if twin is not None}
        for name in dict.fromkeys(_NAME.findall(" ".join(other._facts))):
            other.twin(other._factors[int(name[1:])])
        return other

    def grant(self, ratio: Ratio, signs: int) -> None:
        """Add the premise that its sign is one of these."""
        self._add(self._test(ratio, signs))

    def _add(self, fact: str) -> None:
        self._facts.append(fact)
        self._answers.clear()
        if name := _NAME.search(fact):
            for signs, pattern in _SMT.items():
                if fact == pattern.format(name[0]):
                    self._known[name[0]] = self._known.get(name[0], ANY_SIGN) & signs

    def proves(self, condition: sp.Basic) -> bool:
        try:
            return all(self._follows(self._formula(c)) for c in conjuncts(condition))
        except Obstacle:
            return self.is_absurd()

    def is_absurd(self) -> bool:
        return self._follows("false")

    def has_sign(self, ratio: Ratio, signs: int) -> bool:
        return self._follows(self._test(ratio, signs))

    def sign(self, ratio: Ratio) -> int | None:
        if not (ratio := self.reduced(ratio)):
            return 0
        for sign, signs in ((1, POSITIVE), (-1, NEGATIVE)):
            if self._test(ratio, signs) == "true":
                return sign
        for sign, signs in ((1, POSITIVE), (-1, NEGATIVE), (0, NULL)):
            if self._follows(test := self._test(ratio, signs)):
                self._add(test)
                return sign
        return None

    def uncovered(self, regions: Sequence[sp.Basic]) -> Iterator[tuple[Self, list[sp.Basic]]]:
        """Parts of the premises that may lie in none of the regions, each with its conditions."""
        if self.is_absurd():
            return
        if not regions:
            yield self, []
            return
        inside = self
        held: list[sp.Basic] = []
        for condition in conjuncts(regions[0]):
            try:
                fact = inside._formula(condition)
            except Obstacle:
                yield from ((p, held + rest) for p, rest in inside.uncovered(regions[1:]))
                return
            outside, inside = inside.copy(), inside.copy()
            outside._add(outside._formula(denial := denied(condition)))
            yield from ((p, [*held, denial, *rest]) for p, rest in outside.uncovered(regions[1:]))
            inside._add(fact)
            held = [*held, condition]

    # Conditions as text for z3.

    def _formula(self, condition: sp.Basic) -> str:
        if condition in (sp.true, sp.false):
            return "true" if condition is sp.true else "false"
        if isinstance(condition, sp.And | sp.Or):
            head = "and" if isinstance(condition, sp.And) else "or"
            return f"({head} {' '.join(map(self._formula, condition.args))})"
        if (signs := SIGNS.get(getattr(condition, "rel_op", ""))) is None:
            raise Obstacle("a condition holds only up to a constant")
        return self._test(self.value(condition.lhs) - self.value(condition.rhs), signs)

    def _test(self, ratio: Ratio, signs: int, *, plainly: bool = False) -> str:
        """That the sign is one of these. Factors whose sign is known are left out."""
        if not (ratio := self.reduced(ratio)):
            return "true" if signs & NULL else "false"
        unit, factors = ratio.factors()
        signs, names = signs if unit > 0 else mirror(signs), []
        for factor, power in factors:
            name = self._name(factor)
            if self._known[name] == NEGATIVE and power % 2:
                signs = mirror(signs)
            elif self._known[name] not in (NEGATIVE, POSITIVE):
                names += [name] * (2 - power % 2)
                if not plainly:
                    self.twin(factor)
        if not names:
            return "true" if signs & POSITIVE else "false"
        if len(names) == 1 and not self._known[names[0]] & ~signs:
            return "true"
        return _SMT[signs].format(names[0] if len(names) == 1 else f"(* {' '.join(names)})")

    def _name(self, factor: fmpq_mpoly) -> str:
        if (key := str(factor)) not in self._names:
            self._names[key] = name = f"f{len(self._factors)}"
            self._factors.append(factor)
            self._known[name] = self._evident_signs(factor)
        return self._names[key]

    def _evident_signs(self, factor: fmpq_mpoly) -> int:
        if (ball := self.ball(factor)) is not None:
            return POSITIVE if ball > 0 else NEGATIVE if ball < 0 else ANY_SIGN
        is_positive = all(self.atoms[index].is_positive for index in degrees(factor))
        return POSITIVE if is_positive and all(c > 0 for c in factor.coeffs()) else ANY_SIGN

    def ball(self, polynomial: fmpq_mpoly, known: Known = _pi) -> arb | None:
        """An enclosure, if it is a number once the `known` symbols have their values."""
        balls = {}
        with precision(BITS):
            for index in degrees(polynomial):
                if (ball := self._ball_of_atom(self.atoms[index], known)) is None:
                    return None
                balls[SIZE - 1 - index] = ball
            total = arb(0)
            for powers, coefficient in polynomial.terms():
                term = arb(coefficient)
                for place, ball in balls.items():
                    term *= ball ** int(powers[place])
                total += term
        return total

    def _ball_of_atom(self, atom: Atom, known: Known) -> arb | None:
        if atom.source is not None:
            return known(atom.source)
        balls = []
        for argument in atom.arguments:
            top, bottom = self.ball(argument.num, known), self.ball(argument.den, known)
            if top is None or bottom is None:
                return None
            balls.append(top / bottom)
        if atom.kind == "max":
            return balls[0].max(balls[1])
        if atom.degree > 1:
            return arb(0) if balls[0].is_zero() else balls[0].root(atom.degree)
        return balls[0].log() if atom.kind == "log" else balls[0].exp()

    # Quantities with the same sign.

    def twin(self, factor: fmpq_mpoly) -> Ratio | None:
        """A quantity with the same sign: without exponentials and roots, or else without logs."""
        name = self._name(factor)
        if name not in self._twins and self._depth < _DEEPEST:
            self._twins[name] = None
            self._depth += 1
            try:
                with suppress(Obstacle):
                    in_logs = self._in_logs(factor)
                    twin = self._without_logs(in_logs or Ratio(factor)) or in_logs
                    if twin is not None:
                        self._test(twin, POSITIVE)
                    self._twins[name] = twin
            finally:
                self._depth -= 1
        return self._twins.get(name)

    def _in_logs(self, factor: fmpq_mpoly) -> Ratio | None:
        powers = [i for i in degrees(factor) if self.atoms[i].kind in ("exp", "root")]
        for by in (powers, powers[:1]) if powers else ():
            if len(groups := grouped(factor, by)) == 2:
                first, second = (Ratio(monomial * rest) for monomial, rest in groups)
                if (sign := self.sign(first)) and self.sign(second) == -sign:
                    return (self.log(first * sign) - self.log(second * -sign)) * sign
        return None

    def _without_logs(self, ratio: Ratio) -> Ratio | None:
        """For `c*(a + k*log(P) + m*log(Q))` with numbers a, k, m: `c*(e^a*P^k*Q^m - 1)`."""
        unit, factors = ratio.factors()
        result, is_changed = Ratio(unit), False
        for factor, power in factors:
            logs = [i for i in degrees(factor) if self.atoms[i].kind == "log"]
            if logs and len(logs) == len(degrees(factor)) and factor.total_degree() == 1:
                weights = (abs(c) for c in factor.coeffs())
                if max(weights) <= _HIGHEST_DEGREE and self.ball(factor) is None:
                    result *= (self.exp(Ratio(factor)) - Ratio(1)) ** power
                    is_changed = True
                    continue
            result *= Ratio(factor) ** power
        return result if is_changed else None

    def _logs_of_sides(self, factor: fmpq_mpoly, present: Iterable[str]) -> Ratio | None:
        """`log(P) - log(Q)` for `P - Q` in positive symbols, if those logs are in the question."""
        if not all(self.atoms[index].is_positive for index in degrees(factor)):
            return None
        logged = [self.atoms[int(n[1:])] for n in present if n[0] == "q"]
        inside = [atom.arguments[0].num for atom in logged if atom.kind == "log"]
        ring = factor.context()
        sides = [
            ring.from_dict({m: c * s for m, c in factor.terms() if c * s > 0}) for s in (1, -1)
        ]
        if all(sides) and all(f in inside for side in sides for f, _ in Ratio(side).factors()[1]):
            return self.log(Ratio(sides[0])) - self.log(Ratio(sides[1]))
        return None

    # The question to z3.

    def _follows(self, goal: str) -> bool:
        if goal == "true" or (goal == "false" and not self._facts):
            return goal == "true"
        if goal not in self._answers:
            self.deadline.remaining()
            steps = _STEPS * (10 if self._thorough else 1)
            self._answers[goal] = any(
                is_unsatisfiable(names, text, steps) for names, text in self._questions(goal)
            )
        return self._answers[goal]

    def question(self) -> tuple[list[str], str]:
        """The premises for z3. The unknown with index i is `qi`."""
        return [*self._questions("false")][-1]

    def _questions(self, goal: str) -> Iterator[tuple[list[str], str]]:
        """The denial of the goal, each time with more of what is known."""
        signs = [*self._facts, f"(not {goal})"]
        algebra: list[str] = []
        names = dict.fromkeys(_NAME.findall(" ".join(signs)))
        pending = list(names)

        def note(into: list[str], *facts: str) -> None:
            into += facts
            fresh = [n for n in dict.fromkeys(_NAME.findall(" ".join(facts))) if n not in names]
            names.update(dict.fromkeys(fresh))
            pending.extend(fresh)

        def close() -> None:
            while pending:
                name = pending.pop()
                if name[0] == "q":
                    note(algebra, *self._definition(int(name[1:])))
                    continue
                note(signs, _SMT[self._known[name]].format(name))
                if (twin := self._twins.get(name)) is not None:
                    note(signs, self._same_sign(Ratio(self._factors[int(name[1:])]), twin))
                note([], self._polynomial(self._factors[int(name[1:])]))

        def text(*facts: str) -> tuple[list[str], str]:
            def spelled(name: re.Match[str]) -> str:
                factor = self._factors[int(name[0][1:])] if name[0][0] == "f" else None
                if factor is None or factor.total_degree() > _HIGHEST_DEGREE:
                    return name[0]
                return self._polynomial(factor)

            body = _NAME.sub(spelled, "".join(f"(assert {fact})" for fact in facts))
            return [*dict.fromkeys(_NAME.findall(body))], body

        close()
        kinds = {self.atoms[int(name[1:])].kind for name in names if name[0] == "q"}
        if kinds & {"log", "exp", "root"}:
            factors = [name for name in names if name[0] == "f"]
            linear = "".join(f"(assert {fact})" for name in factors for fact in self._linear(name))
            unknowns = [*factors, *dict.fromkeys(_LOG.findall(linear))]
            yield unknowns, "".join(f"(assert {s})" for s in signs) + linear
        if "log" in kinds:
            for factor in [self._factors[int(n[1:])] for n in names if n[0] == "f"]:
                with suppress(Obstacle):
                    if (logs := self._logs_of_sides(factor, list(names))) is not None:
                        note(signs, self._same_sign(Ratio(factor), logs))
            close()
        yield text(*signs, *algebra)
        points = [p for name in names if name[0] == "q" and (p := self.on_exp(int(name[1:])))]
        if 0 < len(points) <= _MOST_POINTS:
            note(algebra, *self._shape_of_exp(points))
            close()
            yield text(*signs, *algebra)
        if self._thorough and points:
            for bounds in self._rational_bounds(points[:_MOST_POINTS]):
                note([], *bounds)
                close()
                yield text(*signs, *algebra, *bounds)

    def _linear(self, name: str) -> Iterator[str]:
        """A difference of two positive monomials has the sign of the difference of their logs.

        `lq3` is the log of the unknown `q3`, and `lp3` that of the prime 3.
        """
        factor = self._factors[int(name[1:])]
        indices, terms = degrees(factor), sorted(factor.terms(), key=lambda term: -term[1])
        is_positive = (
            self.atoms[i].is_positive or self._known[self._name(unknown(i))] == POSITIVE
            for i in indices
        )
        if len(terms) != 2 or not terms[0][1] > 0 > terms[1][1] or not all(is_positive):
            return
        (above, a), (below, b) = terms
        weights = {f"lq{i}": above[SIZE - 1 - i] - below[SIZE - 1 - i] for i in indices}
        for prime, power in sp.factorrat(sp.Rational(str(-a / b)), limit=1000).items():
            weights[f"lp{prime}"] = power
            yield f"(> lp{prime} 0)"
        gap = " ".join(f"(* {_number(fmpq(int(k)))} {log})" for log, k in weights.items())
        yield from (f"(= ({side} {name} 0) ({side} (+ 0 {gap}) 0))" for side in "<>")

    def _same_sign(self, first: Ratio, second: Ratio) -> str:
        def same(signs: int) -> str:
            a, b = (self._test(ratio, signs, plainly=True) for ratio in (first, second))
            return f"(= {a} {b})"

        return f"(and {same(POSITIVE)} {same(NEGATIVE)})"

    def _definition(self, index: int) -> Iterator[str]:
        atom, name = self.atoms[index], f"q{index}"
        if atom.is_positive or atom.kind == "radical":
            yield f"({'>' if atom.is_positive else '>='} {name} 0)"
        if 1 < atom.degree <= _HIGHEST_DEGREE:
            power = unknown(index) ** atom.degree
            yield f"(= {self._polynomial(power)} {self._polynomial(atom.arguments[0].num)})"
        elif atom.kind == "max":
            gaps = [Ratio(unknown(index)) - argument for argument in atom.arguments]
            yield from (self._test(gap, POSITIVE | NULL, plainly=True) for gap in gaps)
            yield f"(or {' '.join(self._test(gap, NULL, plainly=True) for gap in gaps)})"
        elif (ball := self.ball(unknown(index))) is not None and abs(ball) < 1e30:
            for relation, end in ((">=", (ball * 2**20).lower()), ("<=", (ball * 2**20).upper())):
                whole = (end.floor() if relation == ">=" else end.ceil()).unique_fmpz()
                if whole is not None:
                    yield f"({relation} {name} {_number(fmpq(whole, 2**20))})"

    def _shape_of_exp(self, points: Sequence[tuple[Ratio, Ratio]]) -> Iterator[str]:
        """It increases, and lies above its tangents at 0 and at each of the points."""
        origin = Ratio(0), Ratio(1)
        for (a, exp_a), (b, exp_b) in combinations([origin, *points], 2):
            yield self._same_sign(a - b, exp_a - exp_b)
            if (a, exp_a) == origin or len(points) == 2:
                is_same = self._test(a - b, NULL, plainly=True)
                for gap in (exp_b - exp_a - exp_a * (b - a), exp_a - exp_b - exp_b * (a - b)):
                    yield f"(or {is_same} {self._test(gap, POSITIVE, plainly=True)})"

    def _rational_bounds(self, points: Sequence[tuple[Ratio, Ratio]]) -> Iterator[list[str]]:
        """For the quotient y of each two exponentials, the two bounds on log(y)."""
        one = Ratio(1)
        for (a, exp_a), (b, exp_b) in combinations([(Ratio(0), one), *points], 2):
            log, y = b - a, exp_b / exp_a
            gaps = log * (y * y + y * 4 + one) - (y * y - one) * 3, y * y - one - log * y * 2
            yield [self._same_sign(log, gap) for gap in gaps]

    @staticmethod
    def _polynomial(polynomial: fmpq_mpoly) -> str:
        indices = degrees(polynomial)
        terms = (
            f"(* 1 {_number(c)}{''.join(f' q{i}' * int(powers[SIZE - 1 - i]) for i in indices)})"
            for powers, c in polynomial.terms()
        )
        return f"(+ 0 {' '.join(terms)})"


def denied(condition: sp.Basic) -> sp.Basic:
    """The opposite of a condition, wherever its formulas have values."""
    if isinstance(condition, sp.And | sp.Or):
        head = sp.Or if isinstance(condition, sp.And) else sp.And
        return node(head, [denied(member) for member in condition.args])
    if not [*comparisons(condition)]:
        return sp.false if condition is sp.true else sp.true
    opposite = {"<": sp.Ge, "<=": sp.Gt, ">": sp.Le, ">=": sp.Lt, "==": sp.Ne, "!=": sp.Eq}
    return node(opposite[condition.rel_op], condition.args)


def _number(value: fmpq) -> str:
    size = f"(/ {abs(value.p)} {value.q})"
    return size if value >= 0 else f"(- {size})"
