"""The checker's statements about signs, as SMT-LIB text, and its one question to z3."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from functools import cache

import sympy as sp
import z3
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symrates.certificate import Certificate
from symrates.certificate.exponents import (
    NEGATIVE,
    NULL,
    POSITIVE,
    Cube,
    Exponent,
    Junction,
    RationalFunction,
    by_powers_of_epsilon,
)
from symrates.certificate.inequalities import ESCAPE, Form
from symrates.certificate.smt import nonlinear_solver, smt_text

_OPERATORS = {NEGATIVE: "<", NULL: "=", POSITIVE: ">"}


class Rejected(Exception):
    """The certificate does not prove what the case says."""


def all_of(statements: Iterable[str]) -> str:
    return _joined("and", "true", "false", statements)


def one_of(statements: Iterable[str]) -> str:
    return _joined("or", "false", "true", statements)


def _joined(operator: str, neutral: str, decisive: str, statements: Iterable[str]) -> str:
    kept = [s for s in dict.fromkeys(statements) if s != neutral]
    if decisive in kept:
        return decisive
    return f"({operator} {' '.join(kept)})" if len(kept) > 1 else kept[0] if kept else neutral


class Judge:
    def __init__(self, certificate: Certificate, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        ring = fmpq_mpoly_ctx.get(("g", len(certificate.generators)), "deglex")
        self._one = ring.constant(1)
        self._generators = {
            atom: RationalFunction(generator, self._one)
            for atom, generator in zip(certificate.generators, ring.gens(), strict=True)
        }
        self._positive = [bool(g.is_Symbol and g.is_positive) for g in certificate.generators]
        self._signs = cache(self._signs_of)
        declarations = "".join(f"(declare-const {name} Real)" for name in ring.names())
        self._preamble = f"{declarations}(assert {self.region(certificate.assume)})"

    def confirm(self, region: str, statements: Sequence[str], otherwise: str) -> None:
        """The statements must hold wherever `assume` and the region do."""
        if (claim := all_of(statements)) in ("true", region):
            return
        solver = nonlinear_solver()
        solver.set("timeout", max(1, math.ceil(1000 * min(1e6, self._end - time.monotonic()))))
        solver.from_string(f"{self._preamble}(assert {region})(assert (not {claim}))")
        if (answer := solver.check()) == z3.unknown:
            raise TimeoutError
        if answer == z3.sat:
            raise Rejected(otherwise)

    def region(self, region: Cube | Junction) -> str:
        if isinstance(region, Junction):
            members = (self.region(member) for member in region.members)
            return all_of(members) if region.every else one_of(members)
        return all_of(
            one_of(
                f"({op} {smt_text(f.polynomial)} 0)"
                for bit, op in _OPERATORS.items()
                if bit & signs
            )
            for f, signs in region.items()
        )

    def exponent(self, node: sp.Expr) -> Exponent:
        if node in self._generators:
            return self._generators[node]
        if node.is_Rational:
            return fmpq(node.p, node.q)
        if node.is_Add:
            return sum(map(self.exponent, node.args))
        if node.is_Mul:
            return math.prod(map(self.exponent, node.args))
        if node.is_Pow and node.exp.is_Integer:
            return self.exponent(node.base) ** int(node.exp)
        raise Rejected(f"{node} is not an exponent")

    def condition(self, node: sp.Basic) -> str:
        if not node.is_Relational:
            members = map(self.condition, node.args)
            return (
                all_of(members) if node is sp.true or isinstance(node, sp.And) else one_of(members)
            )
        gap = self.exponent(node.lhs) - self.exponent(node.rhs)
        if node.rel_op in ("==", "!="):
            return self.vanishes(gap) if node.rel_op == "==" else f"(not {self.vanishes(gap)})"
        return self.first_positive([gap if ">" in node.rel_op else -gap], "=" not in node.rel_op)

    def _signs_of(self, exponent: Exponent) -> tuple[str, str, str]:
        """That it is defined, that it is positive, and that it is zero, for small epsilon."""
        if not isinstance(exponent, RationalFunction):
            return "true", str(exponent > 0).lower(), str(exponent == 0).lower()
        above, below = (self._leading(p) for p in (exponent.num, exponent.den))
        positive = one_of(all_of([a, b]) for a, b in zip(above[:2], below[:2], strict=True))
        return one_of(below[:2]), positive, above[2]

    def _leading(self, polynomial: fmpq_mpoly) -> tuple[str, str, str]:
        """That the lowest nonzero coefficient in epsilon is positive, is negative, or is absent."""
        positive, negative, zero = "false", "false", "true"
        for coefficient in by_powers_of_epsilon(polynomial):
            signs = {c > 0 for c in coefficient.coeffs()}
            used = zip(self._positive, coefficient.degrees(), strict=True)
            if len(signs) == 1 and all(known for known, degree in used if degree):
                above, below, on = (
                    ("true", "false", "false") if True in signs else ("false", "true", "false")
                )
            else:
                above, below, on = (f"({op} {smt_text(coefficient)} 0)" for op in "><=")
            positive = one_of([positive, all_of([zero, above])])
            negative = one_of([negative, all_of([zero, below])])
            zero = all_of([zero, on])
        return positive, negative, zero

    def vanishes(self, exponent: Exponent) -> str:
        defined, _, zero = self._signs(exponent)
        return all_of([defined, zero])

    def first_positive(self, exponents: Sequence[Exponent], strictly: bool) -> str:
        """The first nonzero exponent is positive. If there is none, `not strictly`."""
        statement = "false" if strictly else "true"
        for exponent in reversed(exponents):
            defined, positive, zero = self._signs(exponent)
            statement = one_of([positive, all_of([defined, zero, statement])])
        return statement

    def below_zero(self, form: Form, *, strictly: bool) -> str:
        if not form.is_known:
            raise Rejected("an unknown is left where only levels may stand")
        levels = sorted(form, key=lambda level: level.height or 0, reverse=True)
        escapes = [
            self.first_positive([-form[v]], False) for v in levels if (v.height or 0) >= ESCAPE
        ]
        return all_of([*escapes, self.first_positive([-form[v] for v in levels], strictly)])

    def is_zero(self, form: Form) -> str:
        return all_of(map(self.vanishes, form.values()))

    def _less_level(self, form: Form, height: int) -> list[Exponent]:
        exponents = {level.height or 0: exponent for level, exponent in form.items()}
        exponents[height] = exponents.get(height, fmpq(0)) - 1
        return [exponents[h] for h in sorted(exponents, reverse=True)]

    def is_level(self, form: Form, height: int) -> str:
        return all_of(map(self.vanishes, self._less_level(form, height)))

    def exceeds_level(self, form: Form, height: int) -> str:
        return self.first_positive(self._less_level(form, height), True)
