"""From the point at which a claim fails to exact values that a user can substitute."""

from __future__ import annotations

import sympy as sp
from flint import fmpq

from symrates.certificate.exponents import Junction
from symrates.certificate.inequalities import ESCAPE, Form
from symrates.engine.algebraic import exact_value
from symrates.engine.atoms import is_exact
from symrates.engine.context import Context
from symrates.engine.failures import Obstacle
from symrates.engine.point import Point
from symrates.engine.witness import Leaf
from symrates.render.plain import plain

_DIGITS = 60
_FAR = sp.Float(10) ** 12
_MULTIPLES = [sp.Integer(c) ** side for c in (1, 2, 3, 10, 100, 10**4) for side in (1, -1)]


class Instance:
    """Exact values of the parameters and, as functions of the scale, of the kept symbols."""

    def __init__(self, context: Context, point: Point, inside: Junction, leaf: Leaf | None) -> None:
        self._context, self._leaf = context, leaf
        region = Junction(True, (point.cube, inside))
        atoms = context.space.atoms
        simplest = context.sampler.simplest(point, region)
        self.lies_in = simplest.lies_in
        coordinates = map(exact_value, simplest.coordinates)
        self._numbers = {a: c for a, c in zip(atoms, coordinates, strict=True) if a.is_Symbol}
        if not all(map(is_exact, atoms)):
            self._confirm(region)
        decisive = {
            symbol
            for factor in point.cube
            for atom, degree in zip(atoms, factor.polynomial.degrees(), strict=False)
            for symbol in (atom.free_symbols if degree else ())
        }
        shown = decisive | set(context.problem.parameters)
        self.values = {symbol: c for symbol, c in self._numbers.items() if symbol in shown}
        self._kept = {x.quantity: self.order(Form.of(x)) for x in context.variables.kept if leaf}
        for symbol in self._kept:
            self._kept[symbol] *= max(_MULTIPLES, key=lambda c: self._conditions_met(symbol, c))
        self.values |= self._kept

    def _conditions_met(self, symbol: sp.Symbol, multiple: sp.Expr) -> int:
        """The witness fixes only an order. `K >= 2` also needs a constant."""
        context = self._context
        scale = context.variables.scale
        far = {next(iter(scale.free_symbols)): _FAR if scale.is_Symbol else 1 / _FAR}
        kept = {**self._kept, symbol: self._kept[symbol] * multiple}
        conditions = [c for c, _ in context.growth if c.has(symbol) and c.is_Relational]
        gaps = ((c.lhs - c.rhs).subs(self._numbers).subs(kept).subs(far) for c in conditions)
        return sum(
            bool(gap.is_comparable and c.func(gap, 0) == sp.true)
            for c, gap in zip(conditions, gaps, strict=True)
        )

    def _confirm(self, region: Junction) -> None:
        """An atom such as log(2) stood for any value near its own. Try the true one."""
        space = self._context.space
        true = [sp.Rational(atom.subs(self._numbers).evalf(_DIGITS)) for atom in space.atoms]
        for direction in range(3):
            nudged = [
                fmpq(c.p, c.q)
                + (
                    0
                    if atom.subs(self._numbers).is_Rational
                    else fmpq((i + direction) % 3 - 1, 10**40)
                )
                for i, (atom, c) in enumerate(zip(space.atoms, true, strict=True))
            ]
            stated = Junction(True, (region, space.stated))
            if not Point(space, nudged).lies_in(stated):
                inexact = " and ".join(plain(atom) for atom in space.atoms if not is_exact(atom))
                raise Obstacle(f"the answer depends on the exact value of {inexact}")

    def at(self, expression: sp.Expr) -> sp.Expr:
        return sp.powdenest(expression.subs(self._numbers).subs(self._kept), force=True)

    def order(self, form: Form) -> sp.Expr:
        """The order of a monomial along the witness."""
        assert self._leaf is not None
        value = form.substitute(
            {v: self._leaf.values.get(v, Form()) for v in form if v.kind != "level"}
        )
        escapes = {v: exponent for v, exponent in value.items() if (v.height or 0) >= ESCAPE}
        product = self._context.notation.monomial(value.without(escapes))
        for level, exponent in escapes.items():
            link = next(e for e in self._leaf.regimes if e.variable.quantity == level.quantity)
            product *= sp.exp(self._context.notation.exponent(exponent) * self.order(link.outer))
        return product.subs(self._numbers)
