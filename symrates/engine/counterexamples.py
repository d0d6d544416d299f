"""From the point at which a claim fails to exact values that a user can substitute."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import sympy as sp
from flint import fmpq

from symrates.engine.context import Context
from symrates.engine.solving.witness import Leaf
from symrates.growth.exponents import Junction
from symrates.growth.forms import ESCAPE, Form
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain
from symrates.regions.algebraic import exact_value, in_one_field
from symrates.regions.atoms import is_exact
from symrates.regions.point import Point

_DIGITS = 60
_LARGEST_ATOM = 10**15
_FAR = sp.Float(10) ** 100
_MULTIPLES = [sp.Rational(c) ** side for c in (1, 2, 3, "4/3", 10, 100, 10**4) for side in (1, -1)]


class Instance:
    """Exact values of the parameters and, as functions of the scale, of the kept symbols."""

    def __init__(
        self,
        context: Context,
        point: Point,
        inside: Junction,
        leaf: Leaf,
        regime: Sequence[sp.Basic] = (),
    ) -> None:
        self._context, self._leaf = context, leaf
        region = Junction(True, (point.cube, inside))
        atoms = context.space.atoms
        self._point = context.sampler.simplest(point, region)
        coordinates = map(exact_value, self._point.coordinates)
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
        self._kept = {x.quantity: self.order(Form.of(x)) for x in context.variables.kept}
        # The witness fixes only an order. `K >= 2` also needs a constant.
        conditions = [*(condition for condition, _ in context.growth), *regime]

        def faults(kept: dict[sp.Expr, sp.Expr]) -> int:
            return len(self._broken(conditions, kept))

        orders = self._kept
        if faults(orders):
            self._kept = min(
                ({x: o * c for x, o in orders.items()} for c in _MULTIPLES), key=faults
            )
        for symbol, order in orders.items() if faults(self._kept) else ():
            self._kept = min(({**self._kept, symbol: order * c} for c in _MULTIPLES), key=faults)
        if broken := self._broken(conditions, self._kept):
            raise Obstacle(f"the verdict depends on the constants in {plain(broken[0])}")
        self.values |= self._kept

    def meets(self, inside: Junction, regime: Sequence[sp.Basic]) -> bool:
        return self._point.lies_in(inside) and not self._broken(regime, self._kept)

    def _broken(
        self, conditions: Sequence[sp.Basic], kept: Mapping[sp.Expr, sp.Expr]
    ) -> list[sp.Basic]:
        """The conditions that fail far out along the scale."""
        scale = self._context.variables.scale
        far = {next(iter(scale.free_symbols)): _FAR if scale.is_Symbol else 1 / _FAR}
        gaps = {
            c: (c.lhs - c.rhs).subs(self._numbers).subs(kept).subs(far)
            for c in conditions
            if c.is_Relational
        }
        return [c for c, gap in gaps.items() if gap.is_comparable and c.func(gap, 0) == sp.false]

    def _confirm(self, region: Junction) -> None:
        """An atom such as log(2) stood for any value near its own. Try the true one."""
        space = self._context.space
        for atom in space.atoms:
            # Inner atoms come first, so a tower of powers is stopped before it is worked out.
            size = atom.evalf(subs=self._numbers)
            if not (size.is_real and abs(size) < _LARGEST_ATOM):
                raise Obstacle(f"{plain(atom)} has no value that can be worked out")
        values = [atom.subs(self._numbers) for atom in space.atoms]
        rounded = in_one_field(
            [v if v.is_Rational else sp.Rational(v.evalf(_DIGITS)) for v in values]
        )
        for turn in range(3):
            # The region must hold on both sides of each rounding.
            errors = [0 if v.is_Rational else (i + turn) % 3 - 1 for i, v in enumerate(values)]
            nudged = [
                c + fmpq(error, 10 ** (_DIGITS - 20))
                for c, error in zip(rounded, errors, strict=True)
            ]
            if not Point(space, nudged).lies_in(Junction(True, (region, space.stated))):
                inexact = " and ".join(plain(atom) for atom in space.atoms if not is_exact(atom))
                raise Obstacle(f"the answer depends on the exact value of {inexact}")

    def at(self, expression: sp.Expr) -> sp.Expr:
        return sp.powdenest(expression.subs(self._numbers).subs(self._kept), force=True)

    def order(self, form: Form) -> sp.Expr:
        """The order of a monomial along the witness."""
        value = form.at(self._leaf.values)
        escapes = {v: exponent for v, exponent in value.items() if (v.height or 0) >= ESCAPE}
        product = self._context.notation.monomial(value.without(escapes))
        for level, exponent in escapes.items():
            link = next(e for e in self._leaf.heights if e.variable.quantity == level.quantity)
            product *= sp.exp(self._context.notation.exponent(exponent) * self.order(link.outer))
        return product.subs(self._numbers)
