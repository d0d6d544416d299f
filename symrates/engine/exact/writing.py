"""The kernel's quotients as formulas and conditions that an author would write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import permutations
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq, fmpq_mpoly

from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE
from symrates.kernel.exact.premises import Premises
from symrates.kernel.exact.ratios import RING, Ratio, degrees, grouped, unknown
from symrates.obstacles import Obstacle
from symrates.problem.nodes import looks_negative, node, power, product, substituted
from symrates.regions.polynomials import mirror

if TYPE_CHECKING:
    from symrates.engine.exact.trial import Trial

RELATIONS = {NEGATIVE: sp.Lt, NULL: sp.Eq, POSITIVE: sp.Gt, NEGATIVE | POSITIVE: sp.Ne}
RELATIONS |= {NEGATIVE | NULL: sp.Le, POSITIVE | NULL: sp.Ge}


def size(formula: sp.Basic) -> int:
    return 1 + sum(map(size, formula.args)) if formula is not sp.S.NegativeOne else 0


def expression(trial: Trial, ratio: Ratio) -> sp.Expr:
    """The shortest of a few forms: products in which each base stands once, and sums of those."""
    forms, equals = [], list(dict.fromkeys([ratio, *_other_forms(trial, ratio)]))
    if len(equals) > 1:
        # A denominator that may be 0 would split a case for nothing.
        equals = [form for form in equals if Premises.sign(trial, Ratio(form.den))] or equals
    for form in equals:
        forms.append(_product(trial, form))
        groupings = [_of_kind(trial, form.num, "exp", "root"), list(degrees(form.num))]
        for by in groupings[: 2 if len(form.den) == 1 else 1]:
            if 1 < len(terms := grouped(form.num, by)) <= 4 and not form.den.is_one():
                forms.append(sp.Add(*(_product(trial, Ratio(m * c, form.den)) for m, c in terms)))
    return min(forms, key=size)


def _other_forms(trial: Trial, ratio: Ratio) -> Iterator[Ratio]:
    """A common factor may hide behind a root: `(a - b)/(sqrt(a) - sqrt(b))`."""
    roots = [
        i for i in ratio.unknowns if trial.atoms[i].kind == "root" and trial.atoms[i].degree < 4
    ]
    if not roots or len(ratio.num) + len(ratio.den) == 2:
        return
    with suppress(Obstacle):
        num, den = ratio.num, ratio.den
        for index in roots:
            base = trial.atoms[index].arguments[0].num
            if base in RING.gens():
                values = [*RING.gens()]
                values[values.index(base)] = unknown(index) ** trial.atoms[index].degree
                num, den = num.compose(*values), den.compose(*values)
        yield Ratio(num, den)
    for part in ("num", "den"):
        with suppress(Obstacle):
            form = ratio
            for index in (index for index in roots if trial.atoms[index].degree == 2):
                form = _times_conjugate(trial, form, getattr(form, part), index)
            # The conjugate may be 0 somewhere, which does no harm if it has cancelled.
            if Premises.sign(trial, Ratio(form.den)):
                yield form


def _times_conjugate(trial: Trial, ratio: Ratio, part: fmpq_mpoly, index: int) -> Ratio:
    """The same quotient, with a square root taken out of its numerator or denominator."""
    conjugate = part - 2 * unknown(index) * part.derivative(str(unknown(index)))
    if conjugate in (part, -part):
        return ratio
    top, bottom = (trial.reduced(Ratio(p * conjugate)) for p in (ratio.num, ratio.den))
    return top / bottom


def _product(trial: Trial, ratio: Ratio) -> sp.Expr:
    if (number := ratio.number) is not None:
        return _rational(number)
    unit, exponents, rest = _powers(trial, ratio)
    parts = [sp.exp(expression(trial, rest))] if rest else []
    # Bases whose symbolic exponents agree up to sign share one power.
    shared: dict[Ratio, sp.Expr] = {}
    for base, exponent in exponents.items():
        prime, number = base.number, exponent.number
        if prime is not None and number is None:
            # 6^(a/(a + b))/6 is shorter as 6^(-b/(a + b)).
            k = int(sp.multiplicity(_rational(prime), _rational(abs(unit))))
            if len((exponent + Ratio(k)).num) <= len(exponent.num):
                exponent, unit = exponent + Ratio(k), unit / prime**k
        elif unit < 0 and number == 1 and len(base.num) > 1 and not Premises.sign(trial, base):
            base, unit = -base, -unit
        written = _polynomial(trial, base.num)
        if number is not None:
            parts.append(written ** _rational(number))
        else:
            sign = -1 if trial.sign_here(exponent) == -1 else 1
            shared[exponent * sign] = shared.get(exponent * sign, sp.S.One) * written**sign
    for exponent, bases in shared.items():
        sign = -1 if sp.numer(bases) == 1 else 1
        parts.append(power(bases**sign, _product(trial, exponent * sign)))
    body = product(parts)
    if body.is_Add and abs(unit) != 1:
        return node(sp.Mul, [_rational(unit), body])
    return product([_rational(unit), body])


def _powers(trial: Trial, ratio: Ratio) -> tuple[fmpq, dict[Ratio, Ratio], Ratio]:
    """It is a number, times each base to its exponent, times the exponential of a rest."""
    unit, factors = ratio.factors()
    exponents: dict[Ratio, Ratio] = {}
    logarithm = rest = Ratio(0)
    for factor, k in factors:
        if len(factor) == 1 and _of_kind(trial, factor, "exp", "root"):
            logarithm += trial.log_of_factor(factor) * k
        else:
            sign = -1 if trial.sign_here(Ratio(factor)) == -1 else 1
            exponents[Ratio(factor * sign)] = Ratio(k)
            unit *= sign ** abs(k)
    logs = [i for i in _of_kind(trial, logarithm.num, "log") if i not in degrees(logarithm.den)]
    for monomial, coefficient in grouped(logarithm.num, logs):
        exponent = Ratio(coefficient, logarithm.den)
        if monomial.total_degree() == 1:
            (base,) = trial.atoms[next(iter(degrees(monomial)))].arguments
            exponents[base] = exponents.get(base, Ratio(0)) + exponent
        else:
            rest += exponent * Ratio(monomial)
    return unit, exponents, rest


def _of_kind(trial: Trial, polynomial: fmpq_mpoly, *kinds: str) -> list[int]:
    return [index for index in degrees(polynomial) if trial.atoms[index].kind in kinds]


def _polynomial(trial: Trial, polynomial: fmpq_mpoly) -> sp.Expr:
    indices = degrees(polynomial)
    if len(indices) == 1 and polynomial == unknown(index := next(iter(indices))):
        return _atom(trial, index)
    if powers := _of_kind(trial, polynomial, "exp", "root"):
        return sp.Add(*(_product(trial, Ratio(m * c)) for m, c in grouped(polynomial, powers)))
    terms = []
    # Logs whose coefficients agree up to sign are written as one.
    inside: dict[Ratio, Ratio] = {}
    logs = _of_kind(trial, polynomial, "log")
    for monomial, coefficient in grouped(polynomial, logs or indices):
        if logs and monomial.total_degree() == 1:
            (argument,) = trial.atoms[next(iter(degrees(monomial)))].arguments
            sign = -1 if trial.sign_here(Ratio(coefficient)) == -1 else 1
            key = Ratio(coefficient * sign)
            inside[key] = inside.get(key, Ratio(1)) * argument**sign
        else:
            atoms = (_atom(trial, i) ** k for i, k in degrees(monomial).items())
            terms.append(sp.Mul(_product(trial, Ratio(coefficient)), *atoms))
    for first, second in permutations(list(inside), 2):
        # 2*log(a) - log(b) is log(a^2/b).
        if first in inside and second in inside and (first / second).number in (2, 3, 4):
            inside[second] *= inside.pop(first) ** int((first / second).number)
    for weight, argument in inside.items():
        sign = -1 if trial.sign_here(argument - Ratio(1)) == -1 else 1
        log = sp.log(expression(trial, argument**sign))
        terms.append(sp.Mul(sign, _product(trial, weight), log))
    return sp.Add(*terms)


def _atom(trial: Trial, index: int) -> sp.Expr:
    atom = trial.atoms[index]
    if atom.source is not None:
        return atom.source
    if atom.kind == "max" and all(trial.sign_here(a) == -1 for a in atom.arguments):
        return -node(sp.Min, [expression(trial, -a) for a in atom.arguments])
    arguments = [expression(trial, argument) for argument in atom.arguments]
    if atom.kind == "max":
        return node(sp.Max, arguments)
    if atom.degree > 1:
        return arguments[0] ** sp.Rational(1, atom.degree)
    return sp.log(*arguments) if atom.kind == "log" else sp.exp(*arguments)


def _rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def tidied(trial: Trial, formula: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """The formula with the values put in. Each part takes the shorter of its two forms."""
    if formula.is_Symbol or not formula.has(*values):
        return values.get(formula, formula)
    forms = [expression(trial, trial.value(substituted(formula, values)))]
    if not isinstance(formula, sp.Max | sp.Min):
        with suppress(Obstacle):
            forms.append(formula.func(*(tidied(trial, member, values) for member in formula.args)))
    return min(forms, key=size)


def comparison(trial: Trial, factor: fmpq_mpoly, signs: int) -> sp.Basic:
    """That a factor has one of these signs, with no minus sign on either side."""
    terms = sp.Add.make_args(_polynomial(trial, factor))
    left = sp.Add(*(term for term in terms if not looks_negative(term)))
    right = sp.Add(*(-term for term in terms if looks_negative(term)))
    if left.is_number or (size(right) < size(left) and not right.is_number):
        left, right, signs = right, left, mirror(signs)
    number, symbol = left.as_coeff_Mul()
    if symbol.is_Symbol and right.is_number:
        left, right = symbol, right / number
    return node(RELATIONS[signs], [left, right])
