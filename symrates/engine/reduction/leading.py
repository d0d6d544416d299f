"""The leading term of a formula, constant included, when each tuned symbol is `c * order`.

A leading constant is a `Form` too: a product of powers of the unknown c's, which the tuned
variables stand for, and of known constants. Where terms tie it is their sum, which gets a variable.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from symrates.engine.context import Context
from symrates.engine.reduction.constants import constant_sign
from symrates.engine.reduction.logarithms import is_one_plus, next_level
from symrates.growth.exponents import ONE, Exponent, RationalFunction
from symrates.growth.forms import LOG, Form, Variable
from symrates.obstacles import Obstacle
from symrates.problem.plain import plain
from symrates.regions.atoms import atoms_of
from symrates.regions.point import Point

# Factoring a longer number would take longer than it is worth.
_LARGEST_FACTORED = 10**12


class Lead(NamedTuple):
    order: Form
    sign: int
    #: None where the order is known but the constant is not.
    constant: Form | None


class Leading:
    def __init__(self, context: Context, point: Point, orders: Mapping[Variable, Form]) -> None:
        self._context, self._point, self._orders = context, point, orders
        self._known: dict[sp.Basic, Lead] = {}
        #: Each of these variables is the largest of some sums of constants.
        self.sums: dict[Variable, list[list[Form]]] = {}

    def of(self, node: sp.Expr) -> Lead:
        if node not in self._known:
            self._known[node] = self._find(node)
        return self._known[node]

    def compare(self, form: Form) -> int:
        if not form.is_known:
            raise Obstacle("which term leads depends on the kept symbols")
        return self._point.compare(form)

    def ratio(self, condition: sp.Basic) -> sp.Expr | None:
        """The limit of the smaller side over the larger, if that is a plain positive number."""
        if not isinstance(condition, sp.Le | sp.Lt | sp.Ge | sp.Gt):
            return None
        try:
            small, large = self.of(condition.lts), self.of(condition.gts)
            if small.sign != large.sign or self.compare(small.order - large.order):
                return None
        except Obstacle:
            return None
        if small.constant is None or large.constant is None:
            return None
        ratio = self._context.notation.monomial(
            (small.constant - large.constant) * (ONE * small.sign)
        )
        is_plain = all(variable.kind == "other" for variable in small.constant - large.constant)
        return ratio if is_plain and ratio.is_number and small.sign else None

    def _find(self, node: sp.Expr) -> Lead:
        context = self._context
        if not context.varying(node):
            return self.constant(node)
        if node.is_Symbol:
            if (meaning := context.meaning(node)) is not None:
                return self.of(meaning)
            form = context.variables.logs[node]
            return Lead(
                form.substitute(self._orders), 1, form if context.is_tuned(node) else Form()
            )
        if node.is_Pow and not context.varying(node.exp):
            return self._power(self.of(node.base), context.problem.evaluate(node.exp))
        if node.is_Mul:
            total = Lead(Form(), 1, Form())
            for order, sign, constant in map(self.of, node.args):
                both = (
                    None
                    if constant is None or total.constant is None
                    else total.constant + constant
                )
                total = Lead(total.order + order, total.sign * sign, both)
            return total
        if node.is_Add or isinstance(node, sp.Min | sp.Max):
            return self._dominant(node)
        if isinstance(node, sp.log):
            return self._log(node.args[0])
        if isinstance(node, sp.ceiling | sp.floor):
            inner = self.of(node.args[0])
            if (growth := self.compare(inner.order)) > 0:
                return inner
            if growth < 0 and inner.sign > 0 and isinstance(node, sp.ceiling):
                return Lead(Form(), 1, Form())
        if isinstance(node, sp.exp):
            inner = self.of(node.args[0])
            if self.compare(inner.order) < 0:
                return Lead(Form(), 1, Form())
            beyond_logs = self.compare(inner.order - context.variables.level(LOG)) > 0
            if inner.sign < 0 and beyond_logs:
                return Lead(Form(), 0, Form())
        raise Obstacle(f"{plain(node)} has no simple leading term")

    def constant(self, node: sp.Expr) -> Lead:
        """A constant, split into positive factors so that like factors can be collected."""
        context, point = self._context, self._point
        value = context.problem.evaluate(node)
        if not (sign := constant_sign(point, value)):
            return Lead(Form(), 0, Form())
        if node.is_Mul:
            return Lead(Form(), sign, sum((self.factors(f) for f in node.args), Form()))
        if node.is_Pow and self._is_exponent(power := context.problem.evaluate(node.exp)):
            return self._power(self.constant(node.base), power)
        if value.is_Rational or (value.is_Add and self._is_exponent(value)):
            return Lead(Form(), sign, self.number(point.exponent(value) * sign))
        # A constant keeps its `define` name, unless it is a plain number.
        if node not in context.problem.define or value.is_number:
            node = value
        if sign < 0:
            node = (
                sp.log(1 / node.args[0])
                if isinstance(node, sp.log) and not node.is_number
                else -node
            )
        return Lead(Form(), sign, self._base(node))

    def _is_exponent(self, value: sp.Expr) -> bool:
        """Whether it is a rational function of the parameters, or their min or max."""
        atoms = (atom for atom in atoms_of([value]) if not isinstance(atom, sp.Min | sp.Max))
        return all(atom.is_Symbol and atom in self._context.space.atoms for atom in atoms)

    def factors(self, node: sp.Expr) -> Form:
        return self.constant(node).constant or Form()

    def number(self, positive: Exponent) -> Form:
        """A positive exponent as a constant: a product of powers of primes and polynomials."""
        form = Form()
        for factor, power in self._context.space.factorise(positive)[1]:
            polynomial = self._context.space.polynomial(factor.polynomial)
            polynomial *= self._point.sign(polynomial)
            form += self._base(self._context.notation.exponent(polynomial)) * (ONE * power)
            positive /= polynomial**power
        assert not isinstance(positive, RationalFunction)
        for integer, direction in ((positive.p, ONE), (positive.q, -ONE)):
            primes = integer.factor() if integer < _LARGEST_FACTORED else [(integer, 1)]
            for prime, power in primes:
                form += self._base(sp.Integer(int(prime))) * (direction * power)
        return form

    def _base(self, quantity: sp.Expr) -> Form:
        return Form.of(self._context.variables.named(quantity, "other"))

    def _power(self, base: Lead, power: sp.Expr) -> Lead:
        exponent = self._point.exponent(power)
        if not base.sign and self._point.sign(exponent) <= 0:
            raise Obstacle("a negligible term stands in a denominator")
        sign = abs(base.sign) if power.is_Integer and power.p % 2 == 0 else base.sign
        constant = None if base.constant is None else base.constant * exponent
        return Lead(base.order * exponent, sign, constant)

    def _dominant(self, node: sp.Expr) -> Lead:
        point, is_min = self._point, isinstance(node, sp.Min)
        leads = [self.of(member) for member in node.args]
        if not node.is_Add and any(lead.sign <= 0 for lead in leads):
            raise Obstacle(f"{plain(node)} has no simple leading term")
        leads = [lead for lead in leads if lead.sign]
        if not leads:
            return Lead(Form(), 0, Form())
        top = (min if is_min else max)(leads, key=lambda lead: point.level(lead.order))
        tied = [lead for lead in leads if not self.compare(lead.order - top.order)]
        if any(lead.sign != top.sign for lead in tied):
            raise Obstacle(f"the terms of {plain(node)} cancel")
        constants = [lead.constant for lead in tied if lead.constant is not None]
        if len(tied) == 1:
            return top
        if is_min or len(constants) < len(tied):
            return top._replace(constant=None)
        groups = [self._collected(constants)] if node.is_Add else [[c] for c in constants]
        if len(groups) == 1 and len(groups[0]) == 1:
            return top._replace(constant=groups[0][0])
        variable = Variable(node, "part")
        self.sums[variable] = groups
        return top._replace(constant=Form.of(variable))

    def _collected(self, terms: list[Form]) -> list[Form]:
        """Terms that differ only in their known constants become one."""
        groups: dict[Form, list[Form]] = {}
        for term in terms:
            unknown = Form({v: c for v, c in term.items() if v.kind != "other"})
            groups.setdefault(unknown, []).append(term - unknown)
        return [
            unknown
            + (known[0] if len(known) == 1 else self.factors(self._context.notation.sum(known)))
            for unknown, known in groups.items()
        ]

    def _log(self, argument: sp.Expr) -> Lead:
        value = self._context.problem.evaluate(argument)
        if is_one_plus(value):
            excess = self.of(value - 1)
            if self.compare(excess.order) < 0:
                return excess
        for side in (1, -1) if not self._context.is_tuned(value) else ():
            # The log of a kept symbol stands in the rate as it is.
            if kept := self._context.variables.find(sp.log(value**side, evaluate=False), "log"):
                return Lead(Form.of(kept), side, Form())
        inner = self.of(argument)
        level = next_level(self._point, inner.order) if inner.order.is_known else None
        if level is None or inner.sign <= 0:
            raise Obstacle(f"log({plain(argument)}) has no simple leading term")
        sign, height = level
        multiple = inner.order[self._context.variables.levels[height + 1]]
        return Lead(self._context.variables.level(height), sign, self.number(multiple * sign))
