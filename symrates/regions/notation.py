"""Exponents, monomials and regions as SymPy expressions, in the form a person would write."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cmp_to_key, partial
from itertools import starmap

import sympy as sp
from flint import fmpq, fmpq_mpoly

from symrates.growth.exponents import (
    NEGATIVE,
    NULL,
    POSITIVE,
    Cube,
    Exponent,
    Factor,
    RationalFunction,
)
from symrates.growth.forms import LOG, LOG_LOG, Form, Order, leaves_of, mapped
from symrates.problem.nodes import looks_negative, node, power, product
from symrates.regions.atoms import atoms_of
from symrates.regions.polynomials import complexity
from symrates.regions.space import SIGNS, Space, mirror

_OPERATORS = {signs: operator for operator, signs in SIGNS.items()}


def _in_order(head: type[sp.Add | sp.Mul], number: sp.Expr, members: list[sp.Expr]) -> sp.Expr:
    """What SymPy would make of a number and members that do not combine, at a tenth of the cost."""
    members = sorted(members, key=cmp_to_key(sp.Basic.compare))
    return head._from_args(members if number is head.identity else [number, *members], True)


def _rational(number: fmpq) -> sp.Expr:
    return sp.Rational(int(number.p), int(number.q))


def _monomial(generators: Sequence[sp.Expr], powers: Sequence[int]) -> sp.Expr:
    present = [(g, sp.Integer(int(k))) for g, k in zip(generators, powers, strict=True) if k]
    whole = product([*starmap(power, present)])
    return whole if all(g.is_Symbol for g, _ in present) else _on_same_atoms(whole, present)


def _on_same_atoms(
    whole: sp.Expr, powers: Sequence[tuple[sp.Expr, sp.Expr]], number: sp.Expr = sp.S.One
) -> sp.Expr:
    """A number times powers: as SymPy has worked it out, unless that has changed the atoms.

    Nothing would tie exp(2*a) to exp(a), and the space does not know that 2^(1/4)*2^(3/4) is 2.
    """
    if {*atoms_of([whole])} == {*atoms_of(dict(powers))}:
        return whole
    factors = [number] * (number != 1) + [g if k == 1 else node(sp.Pow, [g, k]) for g, k in powers]
    return factors[0] if len(factors) == 1 else node(sp.Mul, factors)


def _exponential(exponent: sp.Expr) -> sp.Expr:
    """exp(n*log(2)) reads better as 2^n."""
    factors = sp.Mul.make_args(exponent)
    logs = [factor for factor in factors if factor.has(sp.log)]
    if len(logs) == 1 and isinstance(logs[0], sp.log) and logs[0].is_number:
        return power(logs[0].args[0], exponent / logs[0])
    return sp.exp(exponent)


def _size(polynomial: fmpq_mpoly) -> int:
    """How many symbols it takes to write."""
    return sum(max(1, sum(k > 0 for k in powers)) for powers in polynomial.monoms())


def polynomial_expression(polynomial: fmpq_mpoly, generators: Sequence[sp.Expr]) -> sp.Expr:
    terms = [(_rational(c), _monomial(generators, k)) for k, c in polynomial.terms()]
    whole = sp.Add(*(c * monomial for c, monomial in terms))
    if {*atoms_of([whole])} == {*atoms_of([monomial for _, monomial in terms])}:
        return whole
    # A coefficient has made SymPy work out a power such as exp(a)^2, which is another atom.
    members = [
        c if m == 1 else m if c == 1 else node(sp.Mul, [c, *sp.Mul.make_args(m)]) for c, m in terms
    ]
    return node(sp.Add, members) if members[1:] else members[0]


class Notation:
    def __init__(self, space: Space) -> None:
        self._space = space
        self.generators = space.generators
        self._has_symbols_only = all(generator.is_Symbol for generator in self.generators)
        self._monomial = cache(partial(_monomial, self.generators))
        self._expression = cache(lambda factor, sign: self._polynomial(factor.polynomial * sign))
        self.exponent = cache(self._exponent)
        self.monomial = cache(self._form)
        self.literal = cache(self._literal)

    def _polynomial(self, polynomial: fmpq_mpoly) -> sp.Expr:
        if not self._has_symbols_only:
            return polynomial_expression(polynomial, self.generators)
        terms = [(_rational(c), self._monomial(powers)) for powers, c in polynomial.terms()]
        constant = terms.pop()[0] if terms and terms[-1][1] is sp.S.One else sp.S.Zero
        members = [_in_order(sp.Mul, c, list(sp.Mul.make_args(monomial))) for c, monomial in terms]
        return _in_order(sp.Add, constant, members)

    def _exponent(self, exponent: Exponent) -> sp.Expr:
        if not isinstance(exponent, RationalFunction):
            return _rational(exponent)
        if exponent.den.is_one() and exponent.num.total_degree() == 1:
            return self._polynomial(exponent.num)
        above, upper = self._factored(exponent.num)
        below, lower = self._factored(exponent.den)
        content = above / below
        # Without a factor of known sign in front, the minus reads better inside the brackets.
        for i, (factor, sign, k) in enumerate(upper):
            if content < 0 and k % 2 and self._reads_better_negated(factor.polynomial * sign):
                content, upper[i] = -content, (factor, -sign, k)
        powers = [*upper, *((factor, sign, -k) for factor, sign, k in lower)]
        bases = [(self._expression(factor, sign), sp.Integer(k)) for factor, sign, k in powers]
        factors = [*starmap(power, bases)]
        is_flat = len(factors) > 1 or not (factors[0].is_Add or factors[0].is_Mul)
        if self._has_symbols_only and is_flat:
            return _in_order(sp.Mul, _rational(content), factors)
        whole = sp.Mul(_rational(content), sp.Mul(*factors))
        return whole if self._has_symbols_only else _on_same_atoms(whole, bases, _rational(content))

    def _factored(self, polynomial: fmpq_mpoly) -> tuple[Exponent, list[tuple[Factor, int, int]]]:
        """A number, and each factor with a sign and its power. The sign is that under `assume`."""
        content, oriented = polynomial.leading_coefficient(), []
        for factor, k in self._space.polynomials.factorise(polynomial)[1]:
            sign = 1 if self._space.known(factor) & POSITIVE else -1
            oriented.append((factor, sign, k))
            content /= (factor.polynomial.leading_coefficient() * sign) ** k
        return content, oriented

    def _reads_better_negated(self, polynomial: fmpq_mpoly) -> bool:
        signs = self._space.possible_signs(self._space.polynomial(polynomial))
        return bool(signs & NEGATIVE) and any(c < 0 for c in polynomial.coeffs())

    def _form(self, form: Form) -> sp.Expr:
        powers = []
        for variable, exponent in form.items():
            base = variable.quantity
            if variable.kind == "level" and base.is_Pow:
                base, exponent = base.base, -exponent
            elif variable.kind == "exp" and isinstance(base, sp.exp):
                powers.append(_exponential(base.exp * self.exponent(exponent)))
                continue
            elif variable.kind == "exp" and (other := self._other_base(base, exponent)):
                powers.append(other)
                continue
            elif variable.kind == "exp" and base.is_Pow and sp.denom(base.base).is_Add:
                # The kernel holds (1 - x)^T as a negative power of (1/(1 - x))^T.
                above, below = sp.fraction(base.base)
                inverse = sp.Add(*(term / above for term in below.args))
                powers.append(power(inverse, base.exp * self.exponent(-exponent)))
                continue
            powers.append(power(base, self.exponent(exponent)))
        return product(powers)

    def _other_base(self, exponential: sp.Expr, multiple: Exponent) -> sp.Expr | None:
        """The kernel holds b^n as a power of a^n, with the exponent log(b)/log(a)."""
        if not exponential.is_Pow:
            return None
        own, count = exponential.args
        if looks_negative(count):
            own, count = 1 / own, -count
        share, log = (self.exponent(multiple) * sp.log(own)).as_coeff_Mul()
        if not isinstance(log, sp.log) or log.args[0] == own:
            return None
        (base,) = log.args
        is_inverse = share < 0 and sp.numer(base) == 1
        return power(1 / base, -share * count) if is_inverse else power(base, share * count)

    def slow(self, form: Form) -> sp.Expr:
        return sp.log(1 + self.monomial(form), evaluate=False)

    def sum(self, forms: Iterable[Form]) -> sp.Expr:
        return sp.Add(*map(self.monomial, forms))

    def order(self, order: Order, *, sums: bool = False) -> sp.Expr:
        """With `sums`, a maximum is written as a sum, which has the same order."""
        if isinstance(order, Form):
            return self.monomial(order)
        if order.largest and sums:
            # A log or an exponential that all the terms share is written once.
            first, *others = leaves_of(order)
            common = first.only(lambda v: all(other.get(v) == first[v] for other in others))
            common = common.only(lambda v: v.arguments or v.height in (LOG, LOG_LOG))
            rest = (mapped(member, lambda form: form - common) for member in order.members)
            return product(
                [self.monomial(common), sp.Add(*(self.order(m, sums=True) for m in rest))]
            )
        members = [self.order(member, sums=sums) for member in order.members]
        return node(sp.Max if order.largest else sp.Min, members)

    def region(self, cubes: Sequence[Cube]) -> sp.Basic:
        alternatives = []
        for cube in cubes:
            factors = sorted(cube, key=lambda f: (complexity(f), str(f.polynomial)))
            literals = [self.literal(factor, cube[factor]) for factor in factors]
            if not literals:
                return sp.true
            alternatives.append(node(sp.And, literals))
        return node(sp.Or, alternatives) if alternatives else sp.false

    def _literal(self, factor: Factor, signs: int) -> sp.Basic:
        """`4*s >= d`, or `gamma >= 2*s/(2*s + 1)` where solving for a symbol is shorter."""
        polynomial = factor.polynomial
        possible = signs & self._space.known(factor)
        if possible == NULL or signs == NEGATIVE | POSITIVE:
            signs = possible or signs
        solved = []
        for i, degree in enumerate(polynomial.degrees()):
            slope = self._space.polynomial(polynomial.derivative(i))
            if degree == 1 and (sign := self._space.possible_signs(slope)) in (POSITIVE, NEGATIVE):
                rest = polynomial.subs({i: 0})
                length = 1 + _size(rest) + _size(polynomial.derivative(i))
                solved.append((length, i, self._space.polynomial(-rest) / slope, sign))
        symbols = sum(degree > 0 for degree in polynomial.degrees())
        best = min(solved, key=lambda entry: entry[:2], default=None)
        # `x*(2*a + 1) <= 1` is solved for x, unless some symbol stands alone in the expanded form.
        has_lone_symbol = any(polynomial.derivative(i).is_constant() for _, i, _, _ in solved)
        has_sum = best and not has_lone_symbol and len(polynomial.derivative(best[1])) > 1
        if best and (symbols == 1 or best[0] < _size(polynomial) + bool(has_sum)):
            _, i, root, sign = best
            left, right = self.generators[i], self.exponent(root)
            signs = signs if sign == POSITIVE else mirror(signs)
        else:
            above = self._space.ring.from_dict({k: c for k, c in polynomial.terms() if c > 0})
            left, right = self._polynomial(above), self._polynomial(above - polynomial)
            if right.is_Symbol and not left.is_Symbol:
                left, right, signs = right, left, mirror(signs)
        return sp.Rel(left, right, _OPERATORS[signs], evaluate=False)
