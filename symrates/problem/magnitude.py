"""Refuse arithmetic that would make a number too long, before SymPy starts on it."""

from __future__ import annotations

from collections.abc import Sequence
from math import lcm, log10

import sympy as sp

from symrates.errors import InputError
from symrates.problem import limits

_LARGEST = 10**limits.DIGITS


def digits(number: sp.Rational) -> float:
    return log10(max(abs(number.p), number.q))


def check_operation(head: type[sp.Basic], args: Sequence[sp.Expr]) -> None:
    """Check `head(*args)` before it is evaluated."""
    if head is sp.Pow:
        _check_power(*args)
    elif head is sp.exp:
        _check_exponential(args[0])
    elif head in (sp.factorial, sp.binomial) and all(arg.is_number for arg in args):
        top, bottom = _rough(args[0]), _rough(args[-1])
        factors = top if head is sp.factorial else min(bottom, _rough(args[0] - args[1]))
        _at_most(factors * _rough(sp.log(top + 1, 10)))
    elif head is sp.Mul:
        powers = [power for arg in args for power in _numeric_powers(arg)]
        _check_roots(powers)
        _at_most(sum(digits(base) for base, _ in powers))
    elif head is sp.Add:
        coefficients = [t.as_coeff_Mul()[0] for arg in args for t in sp.Add.make_args(arg)]
        _at_most(sum(log10(q) for q in {c.q for c in coefficients}))


def check_result(value: sp.Basic) -> None:
    for term in sp.Add.make_args(value):
        for base, _ in _numeric_powers(term):
            _at_most(digits(base))
    if value.args and value.is_number:
        if _tower(value) > limits.NUMBER_TOWER:
            raise InputError(
                f"roots, logs and exp of a number are nested more than {limits.NUMBER_TOWER} deep"
            )
        if _rough(value) > _LARGEST:
            raise _too_long()


def _tower(number: sp.Basic) -> int:
    raises = number.is_Function or (number.is_Pow and not number.exp.is_Integer)
    return max(map(_tower, number.args), default=0) + raises


class RootBudget:
    """Each root of a long number is slow, so a problem may take only so many."""

    def __init__(self) -> None:
        self._numbers: set[sp.Rational] = set()
        self._digits = 0.0

    def spend(self, base: sp.Expr, exponent: sp.Expr) -> None:
        number = base.as_coeff_Mul()[0]
        if exponent.is_Integer or number in self._numbers:
            return
        if self._digits + digits(number) > limits.ALL_ROOT_DIGITS:
            raise InputError(
                f"the numbers under roots have more than {limits.ALL_ROOT_DIGITS:,} digits in all"
            )
        self._numbers.add(number)
        self._digits += digits(number)


def check_exponents(value: sp.Expr) -> None:
    for factor in sp.Mul.make_args(value):
        exponent = factor.exp if factor.is_Pow else sp.S.One
        if exponent.is_Rational and abs(exponent.p) > limits.EXPONENT * exponent.q:
            raise InputError(f"this makes an exponent of more than {limits.EXPONENT:,}")


def _rough(number: sp.Expr) -> sp.Expr:
    return abs(number.evalf(3))


def _numeric_powers(product: sp.Expr) -> list[tuple[sp.Rational, sp.Expr]]:
    pairs = [(f.base, f.exp) if f.is_Pow else (f, sp.S.One) for f in sp.Mul.make_args(product)]
    return [(base, power) for base, power in pairs if base.is_Rational and digits(base)]


def _check_power(base: sp.Expr, exponent: sp.Expr) -> None:
    for factor in sp.Mul.make_args(base):
        if factor is sp.E or isinstance(factor, sp.exp):
            _check_exponential(factor.as_base_exp()[1] * exponent)
    powers = [(number, power * exponent) for number, power in _numeric_powers(base)]
    for number, power in powers:
        _at_most(_rough(power.as_coeff_Add()[0]) * digits(number))
    _check_roots(powers)
    if base.is_number and exponent.is_number and not exponent.is_Rational and base != 0:
        _at_most(_rough(exponent) * _rough(sp.log(_rough(base), 10)))


def _check_roots(powers: list[tuple[sp.Rational, sp.Expr]]) -> None:
    orders = [(base, power.as_coeff_Add()[0].q) for base, power in powers]
    roots = [(base, order) for base, order in orders if order > 1]
    if not roots:
        return
    if sum(digits(base) for base, _ in roots) > limits.ROOT_DIGITS:
        raise InputError(f"a number under a root has more than {limits.ROOT_DIGITS} digits")
    if any(log10(order) > limits.ORDER_DIGITS for _, order in roots):
        raise InputError(f"the exponent of a number has more than {limits.ORDER_DIGITS} decimals")
    if _work(roots) > limits.DIGITS:
        _at_most(_work([root for root in roots if _is_uneven(root[0])]))


def _work(roots: list[tuple[sp.Rational, int]]) -> sp.Expr:
    """Digits needed: SymPy writes 12^(p/q) as the q-th root of 2^i*3^j, i and j below q."""
    return sp.Float(sum(digits(base) for base, _ in roots)) * lcm(*(order for _, order in roots))


def _factors(number: sp.Rational) -> dict[int, int]:
    return sp.factorrat(abs(number), limit=2**15, use_rho=False, use_pm1=False)


def _is_uneven(number: sp.Rational) -> bool:
    """Whether its primes have different multiplicities. Otherwise any root of it is cheap."""
    return len(set(_factors(number).values())) > 1


def prime_by_prime(base: sp.Expr, exponent: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """Cheap powers whose product is base^exponent, for a costly one such as (5000*h)^0.3333."""
    number, rest = base.as_coeff_Mul()
    if not exponent.is_Rational or exponent.q == 1 or not 0 < digits(number) <= limits.ROOT_DIGITS:
        return None
    if _work([(number, exponent.q)]) <= limits.DIGITS or not _is_uneven(number):
        return None
    primes = [(sp.Integer(prime), times * exponent) for prime, times in _factors(number).items()]
    return [*primes, (rest if number > 0 else -rest, exponent)]


def _check_exponential(argument: sp.Expr) -> None:
    for term in sp.Add.make_args(argument):
        if term.is_number and term.evalf(3) > limits.DIGITS * 2.302:
            raise _too_long()
    # SymPy turns exp(c*log(b)) into b^c, also where c*log(b) is deep inside the argument.
    for product in argument.atoms(sp.Mul):
        logs = [factor for factor in product.args if isinstance(factor, sp.log)]
        for logarithm in logs:
            _check_power(logarithm.args[0], product.as_coeff_Mul()[0])


def _at_most(length: float) -> None:
    if length > limits.DIGITS:
        raise _too_long()


def _too_long() -> InputError:
    return InputError(f"this makes a number of more than {limits.DIGITS:,} digits")
